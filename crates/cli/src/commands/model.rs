//! The file that `scree pca --save` writes and `scree project` reads: JSON, with the library's
//! own versioned model under `pca`.

use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use stats::Pca;

use crate::output::Writer;
use crate::source::{self, Source, decode};
use crate::{Error, Result};

/// A fitted PCA, and what it takes to read more rows like those it was fitted on.
#[derive(Deserialize)]
pub struct Model {
    /// The names of its columns.
    pub columns: Vec<String>,
    /// The values that `--na` named.
    pub na: Vec<String>,
    /// The fit.
    pub pca: Pca,
}

/// Writes a [`Model`] with these fields.
pub fn save(out: Writer, pca: &Pca, columns: &[String], na: &[String]) -> Result {
    #[derive(Serialize)]
    struct Borrowed<'a> {
        columns: &'a [String],
        na: &'a [String],
        pca: &'a Pca,
    }
    serde_json::to_writer(&mut *out, &Borrowed { columns, na, pca }).map_err(io::Error::from)?;
    Ok(writeln!(out)?)
}

impl Model {
    /// Reads and checks the file at `path`, which is open as `source`.
    pub fn load(source: &Source, path: &Path) -> Result<Self> {
        let refusal = |cause: String| Error::Model {
            path: source::name(Some(path)),
            cause,
        };
        let parse = || -> io::Result<Self> {
            let mut text = Vec::new();
            decode(source.pass()?, None).read_to_end(&mut text)?;
            Ok(serde_json::from_slice(&text)?)
        };
        let model = parse().map_err(|cause| refusal(cause.to_string()))?;
        if model.columns.len() != model.pca.ncols() {
            return Err(refusal("it has not one name for each column".into()));
        }
        Ok(model)
    }
}
