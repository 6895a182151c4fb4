//! The leading singular vectors of a table that changes a little between calls.
//!
//! A small or narrow table gets a whole SVD. Otherwise the last call's right vectors V, with a
//! few to spare, take one step of subspace iteration:
//!
//! ```text
//! Y = Z·V = U·Σ·Qᵀ,    V ← the orthonormal factor of Zᵀ·Y·Q
//! ```
//!
//! Both products are taken from a run of rows while it is in cache. The vectors converge along
//! with the fills, so a pass costs 2·n·p·k multiply-adds in place of a multiple of n·p².
//!
//! The benchmark row `impute-low-rank` pays for this file. [`decomp::TruncatedSvd`], started from the
//! last V, takes about 1.8 times as long there: each call checks the table, adds noise to its start,
//! and ends with two more products to measure its residuals.

use alloc::vec::Vec;
use core::convert::Infallible;

use core_mat::kernels::{add_scaled, dot, matrix_vector_add, multiply, multiply_add, norm, scale};
use core_mat::{Mat, MatMut, threads};
use decomp::Svd;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::Result;
use super::memory::{copy, list, matrix, product, repeated, tabulate, zeros};
use super::table::Table;
use crate::numbers::granted;
use crate::tuning;

/// The filled table, less `mean` and divided by `scale`, column by column.
#[derive(Clone, Copy)]
pub(super) struct Standardized<'a> {
    pub table: &'a Table,
    pub mean: &'a [f64],
    pub scale: &'a [f64],
}

/// An approximation Z ≈ Y·Q·Vᵀ, whose component j is Y·qⱼ·vⱼᵀ.
pub(super) struct Factors {
    pub values: Vec<f64>,
    /// Yᵀ, so that a row's scores are contiguous.
    pub scores: Mat<f64>,
    pub rotation: Mat<f64>,
    /// How far each vector moved in this step.
    pub moves: Vec<f64>,
}

/// The vectors to follow for `rank` components of a table, or `None` if a whole SVD is as cheap.
pub(super) fn width_for(rank: usize, (n, p): (usize, usize)) -> Option<usize> {
    let width = (rank + 4 + rank / 4).next_multiple_of(8);
    let is_large = threads::work([n, p, n.min(p)]) > tuning::get().whole_svd_work;
    (2 * width < n.min(p) && is_large).then_some(width)
}

impl Standardized<'_> {
    /// All the singular values and right vectors.
    pub fn decompose(self) -> Result<(Vec<f64>, Mat<f64>)> {
        let (n, p) = self.table.shape();
        let options = Svd::options();
        let svd = if self.mean.iter().all(|&m| m == 0.0) && self.scale.iter().all(|&s| s == 1.0) {
            options.right_vectors(self.table.rows.t())?
        } else {
            let mut z = matrix(p, n)?;
            for i in 0..n {
                let cells = self.table.rows.col(i).iter().zip(self.mean).zip(self.scale);
                for (z, ((x, mean), scale)) in z.col_mut(i).iter_mut().zip(cells) {
                    *z = (x - mean) / scale;
                }
            }
            options.right_vectors(z.t())?
        };
        Ok((svd.s, svd.v))
    }

    /// (Z·V)ᵀ.
    pub fn scores(self, v: &Mat<f64>) -> Result<Mat<f64>> {
        let (projector, mut scores) =
            (self.projector(v)?, matrix(v.ncols(), self.table.shape().0)?);
        projector.apply(self.table, 0, scores.view_mut());
        Ok(scores)
    }

    /// Takes the orthonormal `v` one step on.
    pub fn refine(self, v: &mut Mat<f64>) -> Result<Factors> {
        let (scores, pulled) = self.there_and_back(v)?;
        let svd = Svd::options().right_vectors(scores.t())?;
        let mut moved = product(v.view(), svd.v.view())?;
        *v = decomp::qr(&product(pulled.t(), svd.v.view())?)?.q;
        let moves = list((0..v.ncols()).map(|j| {
            if dot(v.col(j), moved.col(j)) < 0.0 {
                scale(v.col_mut(j), -1.0);
            }
            add_scaled(moved.col_mut(j), -1.0, v.col(j));
            norm(moved.col(j))
        }))?;
        Ok(Factors {
            values: svd.s,
            scores,
            rotation: svd.v,
            moves,
        })
    }

    /// Yᵀ = (Z·V)ᵀ, and Yᵀ·Z. The columns of Y sum to 0 if there is a mean, so it drops out.
    fn there_and_back(self, v: &Mat<f64>) -> Result<(Mat<f64>, Mat<f64>)> {
        let (table, (n, p), width) = (self.table, self.table.shape(), v.ncols());
        let (projector, work) = (self.projector(v)?, threads::work([n, p, 2 * width]));
        let parts = table.parts(width);
        let height = table.run_height().max(tuning::get().axes_rows);
        let (mut scores, mut pulled) = (matrix(width, n)?, matrix(width, p)?);
        let strips = list(scores.view_mut().col_strips(n.div_ceil(parts)))?.into_iter();
        let summed = threads::sum_of_items(
            pulled.view_mut(),
            strips,
            work,
            |(first, strip), mut sum| {
                for (offset, mut y) in strip.col_strips(height) {
                    let top = first + offset;
                    projector.apply(table, top, y.reborrow());
                    let z = table.rows.cols(top..top + y.ncols()).t();
                    multiply_add(sum.reborrow(), 1.0, y.view(), z);
                }
                Ok::<(), Infallible>(())
            },
        );
        let Ok(()) = granted(summed)?;
        for (j, scale) in self.scale.iter().enumerate() {
            pulled.col_mut(j).iter_mut().for_each(|x| *x /= scale);
        }
        Ok((scores, pulled))
    }

    fn projector(self, v: &Mat<f64>) -> Result<Projector> {
        let axes = tabulate(v.ncols(), v.nrows(), |k, j| v[(j, k)] / self.scale[j])?;
        let mut origin = zeros(v.ncols())?;
        matrix_vector_add(&mut origin, 1.0, axes.view(), self.mean);
        Ok(Projector { axes, origin })
    }
}

/// Vᵀ with the standardization folded in, so that the table is read as it lies.
struct Projector {
    axes: Mat<f64>,
    origin: Vec<f64>,
}

impl Projector {
    /// Fills the columns of `scores` from the rows from `top` on.
    fn apply(&self, table: &Table, top: usize, mut scores: MatMut<'_, f64>) {
        let rows = table.rows.cols(top..top + scores.ncols());
        multiply(scores.reborrow(), self.axes.view(), rows);
        for i in 0..scores.ncols() {
            (scores.col_mut(i).iter_mut().zip(&self.origin)).for_each(|(y, origin)| *y -= origin);
        }
    }
}

/// The first `width` columns of the orthonormal `v`, with random ones added if it has fewer.
pub(super) fn resized(v: &Mat<f64>, width: usize) -> Result<Mat<f64>> {
    if width <= v.ncols() {
        return copy(v.cols(..width));
    }
    let mut random = Xoshiro256PlusPlus::seed_from_u64(width as u64);
    let wider = tabulate(v.nrows(), width, |i, j| match j < v.ncols() {
        true => v[(i, j)],
        false => random.random_range(-1.0..1.0),
    })?;
    Ok(decomp::qr(&wider)?.q)
}

/// The largest singular value of the table with the means in its gaps, to about a digit.
pub(super) fn largest_singular_value(table: &mut Table) -> Result<f64> {
    table.set_fills(&table.mean_fills()?);
    let (n, p) = table.shape();
    let (mean, scale) = (&zeros(p)?, &repeated(1.0, p)?);
    let z = Standardized { table, mean, scale };
    let values = match width_for(1, (n, p)) {
        None => z.decompose()?.0,
        Some(width) => {
            let mut v = resized(&Mat::zeros(p, 0), width)?;
            (0..3).try_for_each(|_| z.refine(&mut v).map(drop))?;
            z.refine(&mut v)?.values
        }
    };
    Ok(values.first().copied().unwrap_or(0.0))
}
