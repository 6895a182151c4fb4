//! A fitted model, which fills new rows.

use alloc::boxed::Box;

use core_mat::{Mat, MatRef, Real, precompiled};

use super::blend::Blend;
use super::columns::Columns;
use super::components::Components;
use super::memory::{matrix, repeated, tabulate, zeros};
use super::normal::Normal;
use super::table::Table;
use super::{Error, Result};
use crate::Pca;

/// A model of a table's rows, from [`Imputation::imputer`](super::Imputation::imputer) or
/// [`from_pca`](Self::from_pca).
///
/// With the `serde` feature it can be saved, and then fills rows with the same bits. A
/// [blend](super::Method::Blend) holds the rows that it was fitted to, and so does its file.
#[derive(Clone, Debug, PartialEq)]
pub struct Imputer {
    pub(super) columns: Columns,
    pub(super) model: Model,
}

#[derive(Clone, Debug)]
pub(super) enum Model {
    Means,
    LowRank(Components),
    Gaussian(Normal),
    Blend(Box<Blend>),
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Means, Self::Means) => true,
            // The spare axes, from which an iteration would go on, are no part of the model.
            (Self::LowRank(a), Self::LowRank(b)) => {
                (&a.mean, &a.scale, &a.shares) == (&b.mean, &b.scale, &b.shares)
                    && a.axes.cols(..a.shares.len()) == b.axes.cols(..b.shares.len())
            }
            (Self::Gaussian(a), Self::Gaussian(b)) => a == b,
            (Self::Blend(a), Self::Blend(b)) => a == b,
            _ => false,
        }
    }
}

impl Imputer {
    /// Fills rows from a fitted PCA, so that they can be transformed. A fill is its conditional
    /// mean, if rows are normal and the discarded variance is spread evenly over the directions
    /// that were not kept (Tipping and Bishop's probabilistic PCA).
    ///
    /// ```
    /// use stats::{Pca, impute::Imputer};
    ///
    /// let pca = Pca::options().fit(&[[1.0, 10.0], [2.0, 20.0], [4.0, 40.0]])?;
    /// let filled = Imputer::from_pca(&pca)?.fill(&[[3.0, f64::NAN]])?;
    /// assert!(f64::abs(filled[(0, 1)] - 30.0) < 1e-4);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If memory runs out.
    pub fn from_pca<T: Real>(pca: &Pca<T>) -> Result<Self> {
        let (p, k) = pca.loadings().shape();
        let axes = tabulate(p, k, |j, k| pca.loadings()[(j, k)].to_f64())?;
        let components = Components {
            mean: zeros(p)?,
            scale: repeated(1.0, p)?,
            // The fills rest on I − V·D·Vᵀ, so V must be orthonormal to the last digits of `f64`.
            axes: decomp::qr(&axes)?.q,
            shares: pca.signal_shares(),
        };
        Ok(Self {
            columns: Columns::of_pca(pca)?,
            model: Model::LowRank(components),
        })
    }

    /// The number of columns that it takes.
    pub fn ncols(&self) -> usize {
        self.columns.all.len()
    }

    /// Fills each row of `x` from its own observed cells, and leaves the model as it is. A row
    /// with none gets the means of the fitted table. A slice is one row. [The module](super) has an
    /// example.
    ///
    /// # Errors
    /// If `x` has another number of columns, an entry is infinite, or a fill overflows.
    #[doc(alias = "transform")]
    pub fn fill<'a, T: Real>(&self, x: impl Into<MatRef<'a, T>>) -> Result<Mat<T>> {
        let (imputer, x) = (self, x.into().as_rows(self.ncols()));
        precompiled!(fill(imputer: &'a Imputer, x: MatRef<'a, T>) -> Result<Mat<T>>)
    }
}

fn fill<T: Real>(imputer: &Imputer, x: MatRef<'_, T>) -> Result<Mat<T>> {
    let (expected, given) = (imputer.ncols(), x.ncols());
    if given != expected {
        return Err(Error::WrongColumns { expected, given });
    }
    let mut filled = checked_copy(x)?;
    let mut table = Table::new(&filled, imputer.columns.try_clone()?)?;
    let mut fills = table.mean_fills()?;
    table.set_fills(&fills);
    match &imputer.model {
        Model::Means => {}
        Model::LowRank(components) => components.fill(&table, &mut fills)?,
        Model::Gaussian(normal) => _ = normal.condition(&table, &mut fills)?,
        Model::Blend(blend) => blend.fill(&table, &mut fills, &|_| Ok(()))?,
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
