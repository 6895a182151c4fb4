//! What `project` and `predict` share: a table of new rows for a saved model, and their gaps.

use std::path::{Path, PathBuf};

use stats::impute::Imputer;
use stats::{Mat, MatRef, Pca};

use super::input::{Input, Missing};
use super::model::{Model, Shape};
use crate::output::{Output, Outputs};
use crate::table::{Gaps, Options, Reader, Table};
use crate::wording::count;
use crate::{Error, Result, terminal};

/// Of a sparse file, no more columns than this pass through, since each is written out in full.
const MOST_CARRIED: usize = 100;

/// The arguments that give the rows, and the place for what the model makes of them.
#[derive(clap::Args)]
pub struct NewRows {
    /// Write the rows to a .csv, .tsv, .npy or .mtx [default: CSV on standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,

    #[command(flatten)]
    shape: Shape,

    #[command(flatten)]
    missing: Missing,

    #[command(flatten)]
    pub input: Input,
}

impl NewRows {
    /// Their output. If none is named and they are the `only` result, it is standard output.
    pub fn claim(&self, outputs: &mut Outputs, only: bool) -> Result<Option<Output>> {
        let by_default = only.then(|| Path::new("-").into());
        outputs.claim_sheet(&self.output.clone().or(by_default))
    }

    /// How to read them for `model`.
    pub fn options(&self, model: &Model) -> Result<Options> {
        model.options(&self.input.options, &self.shape)
    }

    /// Checks their table, and says whether it stays sparse. Its other columns are to pass through.
    pub fn check<'a>(&self, reader: Reader<'a>, model: &Model) -> Result<(Table<'a>, bool)> {
        let is_sparse = model.categories.is_empty() && self.missing.keeps_sparse(&reader);
        let mut table = match is_sparse {
            true => self.missing.sparse(reader)?,
            false => reader.read::<()>(self.missing.gaps(Gaps::KeepColumns))?.0,
        };
        table.carries_all = !is_sparse || table.unused().len() <= MOST_CARRIED;
        if !table.carries_all {
            terminal::note(
                "the columns outside the model are too many to write out from a sparse file",
            );
        }
        // A model of categories alone takes none of the file's numbers.
        if !model.columns.is_empty() || model.categories.is_empty() {
            model.check(&table)?;
        }
        Ok((table, is_sparse))
    }
}

/// What fills the gaps of `table` from `pca`, if it has any.
pub fn imputer_for(pca: &Pca, table: &Table) -> Result<Option<Imputer>> {
    if table.kept_gaps() == 0 {
        return Ok(None);
    }
    let imputer = Imputer::from_pca(pca).map_err(Error::other)?;
    terminal::note(format_args!(
        "filled {} from the model",
        count(table.kept_gaps(), "gap")
    ));
    Ok(Some(imputer))
}

/// `x` with its gaps filled, if there is an `imputer`.
pub fn fill(imputer: Option<&Imputer>, x: MatRef<f64>) -> Result<Option<Mat<f64>>> {
    imputer
        .map(|imputer| imputer.fill(x))
        .transpose()
        .map_err(Error::other)
}
