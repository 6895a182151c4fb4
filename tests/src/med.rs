//! The MED collection of abstracts, which lies outside the repository.

use std::io;
use std::path::Path;

/// scikit-learn's singular values and mean average precisions on MED, as JSON.
pub const LSA_REFERENCE: &str = include_str!("../fixtures/med_lsa.json");

/// scikit-learn's perplexities on MED, as JSON.
pub const LDA_REFERENCE: &str = include_str!("../fixtures/med_lda.json");

/// The 1033 abstracts, from under the directory of data.
pub fn documents(data: &Path) -> io::Result<Vec<String>> {
    records(&data.join("text/med/MED.ALL"))
}

/// The 30 queries.
pub fn queries(data: &Path) -> io::Result<Vec<String>> {
    records(&data.join("text/med/MED.QRY"))
}

/// A record opens with a line `.I number`, and its text follows a line `.W`.
fn records(path: &Path) -> io::Result<Vec<String>> {
    let text = std::fs::read_to_string(path).map_err(|error| {
        io::Error::new(
            error.kind(),
            format!("cannot read {}: {error}", path.display()),
        )
    })?;
    let bodies = text
        .split("\n.I ")
        .filter_map(|record| record.split_once("\n.W"));
    Ok(bodies.map(|(_, body)| body.to_owned()).collect())
}
