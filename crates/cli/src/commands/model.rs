//! The file that `scree pca --save` writes and `scree project` reads: JSON, with the library's
//! own versioned model under `pca`.

use std::io::{self, BufReader};
use std::path::Path;

use serde::{Deserialize, Serialize};
use stats::Pca;

use crate::output::Writer;
use crate::source::{self, Source, decode};
use crate::{Error, Result};

/// A fitted PCA, and what it takes to read more rows like those it was fitted on.
#[derive(Serialize, Deserialize)]
pub struct Model {
    /// The names of its columns.
    pub columns: Vec<String>,
    /// The values that `--na` named.
    pub na: Vec<String>,
    /// The fit.
    pub pca: Pca,
}

impl Model {
    /// Writes the file.
    pub fn save(&self, out: Writer) -> Result {
        serde_json::to_writer(&mut *out, self).map_err(io::Error::from)?;
        Ok(writeln!(out)?)
    }

    /// Reads and checks the file at `path`, which is open as `source`.
    pub fn load(source: &Source, path: &Path) -> Result<Self> {
        let refusal = |cause: String| Error::Model {
            path: source::name(Some(path)),
            cause,
        };
        let bytes = source.start().map_err(|cause| refusal(cause.to_string()))?;
        let model: Self = serde_json::from_reader(BufReader::new(decode(bytes, None)))
            .map_err(|cause| refusal(cause.to_string()))?;
        if model.columns.len() != model.pca.ncols() {
            return Err(refusal("it has not one name for each column".into()));
        }
        Ok(model)
    }
}
