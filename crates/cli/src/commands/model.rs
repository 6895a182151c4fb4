//! The files that `--save` writes: JSON, with the names of the columns, how their table was read,
//! and the library's own versioned model under `pca`, `pcr` or `imputer`.
//!
//! A key that is not needed is left out, so a model that uses nothing new opens in older programs.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use stats::impute::Imputer;
use stats::{Pca, Pcr};

use super::categories::Category;
use super::pca::Rotation;
use crate::output::{Output, Outputs};
use crate::source::{self, Source, decode};
use crate::table::{Options, Table};
use crate::wording::{count, list};
use crate::{Error, Result};

/// A fit, and what it takes to read more rows like those it was fitted on.
#[derive(Default, Serialize, Deserialize)]
pub struct Model<'a> {
    /// The names of its columns of numbers.
    pub columns: Vec<String>,
    /// The values that `--na` named.
    pub na: Vec<String>,
    /// `--log`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub log: bool,
    /// `--transpose`, and the column that it named.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub transpose: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub names_from: Option<String>,
    /// `--pivot`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pivot: Vec<String>,
    /// `--rotate`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rotate: Option<Rotation>,
    /// The column that a regression predicts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub response: Option<String>,
    /// Its columns of text, whose indicators follow the columns of numbers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub categories: Vec<Category>,
    /// The fit, which is one of these three.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pca: Option<Cow<'a, Pca>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pcr: Option<Cow<'a, Pcr>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub imputer: Option<Cow<'a, Imputer>>,
}

/// The argument that overrules a model about the shape of a file.
#[derive(clap::Args)]
pub struct Shape {
    /// Read the file as it is, even if the model was fitted with --transpose or --pivot
    #[arg(long)]
    as_is: bool,
}

impl Model<'_> {
    /// One with no fit yet, for `columns` that were read with `options`.
    pub fn new(columns: &[String], options: &Options) -> Self {
        Self {
            columns: columns.to_vec(),
            na: options.na.clone(),
            log: options.log,
            transpose: options.transpose.is_some(),
            names_from: options.transpose.clone().flatten(),
            pivot: options.pivot.clone(),
            ..Self::default()
        }
    }

    /// Writes it to `output`.
    pub fn save(&self, outputs: &mut Outputs, output: &Output) -> Result {
        outputs.write(output, |out| {
            serde_json::to_writer(&mut *out, self).map_err(io::Error::from)?;
            Ok(writeln!(out)?)
        })
    }

    /// Reads and checks the file at `path`, which `scree COMMAND --save` must have written. No
    /// output may then replace it.
    pub fn load(path: &Path, command: &'static str, outputs: &mut Outputs) -> Result<Self> {
        let source = Source::open(Some(path));
        let source =
            source.map_err(|cause| Error::other(format_args!("{}: {cause}", path.display())))?;
        outputs.spare(path);
        let refusal = |cause: String| Error::Model {
            path: source::name(Some(path)),
            command,
            cause,
        };
        let parse = || -> io::Result<Self> {
            let mut text = Vec::new();
            decode(source.pass(), None).read_to_end(&mut text)?;
            Ok(serde_json::from_slice(&text)?)
        };
        let model = parse().map_err(|cause| refusal(cause.to_string()))?;
        let (origin, next, width) = match (&model.pca, &model.pcr, &model.imputer) {
            (Some(pca), None, None) => ("pca", "project", pca.ncols()),
            (None, Some(pcr), None) => ("regress", "predict", pcr.coefficients().len()),
            (None, None, Some(imputer)) => ("impute", "impute --model", imputer.ncols()),
            _ => return Err(refusal("it must hold one of pca, pcr and imputer".into())),
        };
        let indicators = model
            .categories
            .iter()
            .flat_map(Category::indicators)
            .count();
        if origin != command {
            Err(refusal(format!(
                "it is from scree {origin}, for scree {next}"
            )))
        } else if model.columns.len() + indicators != width || indicators > 0 && origin != "regress"
        {
            Err(refusal("it has not one name for each column".into()))
        } else {
            Ok(model)
        }
    }

    /// The user's options, with the model's columns, its marks for gaps and its way of reading.
    pub fn options(&self, given: &Options, shape: &Shape) -> Result<Options> {
        if given.log && !self.log {
            return Err(Error::other("the model was fitted without --log"));
        }
        let mut options = given.clone();
        options.exactly = given.columns.is_empty().then(|| self.columns.clone());
        options.aside = self
            .categories
            .iter()
            .map(|all| all.column.clone())
            .collect();
        options.na.extend_from_slice(&self.na);
        options.log = self.log;
        if !shape.as_is && given.transpose.is_none() && given.pivot.is_empty() {
            options.transpose = self.transpose.then(|| self.names_from.clone());
            options.pivot.clone_from(&self.pivot);
        }
        Ok(options)
    }

    /// Checks that `table` has as many columns in use as the model.
    pub fn check(&self, table: &Table) -> Result {
        if table.names().len() == self.columns.len() {
            return Ok(());
        }
        Err(Error::other(format_args!(
            "the model takes {} ({}), not {}",
            count(self.columns.len(), "column"),
            list(&self.columns),
            table.names().len()
        )))
    }
}
