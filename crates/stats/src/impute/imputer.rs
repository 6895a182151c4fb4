//! A fitted model, which fills new rows.

use core_mat::{Mat, MatRef, Real, precompiled};
use decomp::internal::matrix;

use super::columns::Columns;
use super::components::Components;
use super::normal::Normal;
use super::table::Table;
use super::{Error, Result};

/// A model of a table's rows, from [`Imputation::imputer`](super::Imputation::imputer).
#[derive(Clone, Debug, PartialEq)]
pub struct Imputer {
    pub(super) columns: Columns,
    pub(super) model: Model,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Model {
    Means,
    LowRank(Components),
    Gaussian(Normal),
}

impl Imputer {
    /// The number of columns that it takes.
    pub fn ncols(&self) -> usize {
        self.columns.all.len()
    }

    /// Fills each row of `x` from its own observed cells, and leaves the model as it is. A row
    /// with none gets the means of the fitted table. [The module](super) has an example.
    ///
    /// # Errors
    /// If `x` has another number of columns, an entry is infinite, or a fill overflows.
    #[doc(alias = "transform")]
    pub fn fill<'a, T: Real>(&self, x: impl Into<MatRef<'a, T>>) -> Result<Mat<T>> {
        let (imputer, x) = (self, x.into());
        precompiled!(fill(imputer: &'a Imputer, x: MatRef<'a, T>) -> Result<Mat<T>>)
    }
}

fn fill<T: Real>(imputer: &Imputer, x: MatRef<'_, T>) -> Result<Mat<T>> {
    let (expected, given) = (imputer.ncols(), x.ncols());
    if given != expected {
        return Err(Error::WrongColumns { expected, given });
    }
    let mut filled = checked_copy(x)?;
    let mut table = Table::new(&filled, imputer.columns.clone())?;
    let mut fills = table.mean_fills()?;
    table.set_fills(&fills);
    match &imputer.model {
        Model::Means => {}
        Model::LowRank(components) => components.fill(&table, &mut fills)?,
        Model::Gaussian(normal) => _ = normal.condition(&table, &mut fills)?,
    }
    table.write_back(&fills, &mut filled)?;
    Ok(filled)
}

/// A copy of `x`, which must hold no infinity.
pub(super) fn checked_copy<T: Real>(x: MatRef<'_, T>) -> Result<Mat<T>> {
    let mut copy = matrix(x.nrows(), x.ncols())?;
    copy.view_mut().copy_from(x);
    let (cells, is_infinite) = (copy.as_slice(), |x: &T| x.abs() > T::MAX);
    // Looking at every cell lets the usual case run in SIMD registers.
    if cells.iter().fold(false, |any, x| any | is_infinite(x)) {
        let at = cells.iter().position(is_infinite).unwrap_or(0);
        let (row, col) = (at % x.nrows(), at / x.nrows());
        return Err(Error::Infinite { row, col });
    }
    Ok(copy)
}
