//! A matrix R with RᵀR = ZᵀZ, from the Gram matrix, that is accurate in *every* direction.
//!
//! Each entry of the Gram matrix errs in proportion to the lengths of its two columns. So with the
//! columns scaled to length 1, Cholesky's R is accurate if no eigenvalue is small, however their
//! units differ. That error stays as small when other rows are added.
//!
//! A small eigenvalue means that some *weak* columns are nearly combinations of the others, and
//! squaring has lost what is left of them. Pivoting finds those columns and the combinations. A
//! second pass takes the combinations off before it squares:
//!
//! ```text
//! B = Z·Mᵀ = [ strong columns │ what is left of the weak ones ],    BᵀB = L·Lᵀ,    R = Lᵀ·M⁻ᵀ
//! ```
//!
//! This is Cholesky QR twice, but the second time only for the weak columns. If they are few, as
//! when a column is a total or dummy variables add up to 1, that costs little more than reading Z.
//! If most columns are weak, the table may have low rank: see `low_rank`.
//! For `f32` data there is no second pass: what squaring loses in `f64`, an SVD in `f32` loses too.

use alloc::vec::Vec;

use core_mat::kernels::{self, matrix_vector_add, multiply, multiply_add, multiply_add_lower};
use core_mat::profile::phase;
use core_mat::{Mat, MatMut, Real};
use decomp::Monitor;
use decomp::internal::{cholesky, invert_lower, matrix};

use super::columns::scale_both_sides;
use super::gram::{GRAM_ERROR, SINGLE_ERROR, tolerance};
use super::low_rank;
use super::moments::sum_in_stages;
use super::standardize::Standardizer;
use super::table::{Standardized, Table, converted, gather, product, scattered, thin_height};
use crate::Error;
use crate::numbers::{filled, listed, matrix_buffer, position_of_largest};
use crate::tuning;

/// A pivot under this may be all rounding error, so nothing is divided by it.
const LEAST_PIVOT: f64 = 1e-12;

/// How far a strong column's pivot is above the least eigenvalue that is accurate. A pivot is only
/// an upper bound on an eigenvalue.
const MARGIN: f64 = 16.0;

/// The square of an error that is under the rounding of a column of length 1.
const NEGLIGIBLE: f64 = f64::EPSILON * f64::EPSILON / 8.0;

/// The most that M and its inverse may magnify rounding errors.
const MOST_GROWTH: f64 = 32.0;

/// The Gram matrix of Z with its columns scaled to length 1. A column of zeros stands in as one at
/// right angles to the rest, and vanishes again when it is multiplied by its length.
pub(super) struct Cosines {
    lower: Mat<f64>,
    lengths: Vec<f64>,
    /// The least eigenvalue that is within the `tolerance`.
    least: f64,
    tolerance: f64,
}

impl Cosines {
    /// From the lower triangle of ZᵀZ, formed in the type `W` from data of the type `T`.
    pub fn new<T, W>(mut lower: Mat<f64>) -> Result<Self, Error> {
        let p = lower.ncols();
        let length = |square: f64| {
            if square > f64::TINY {
                Real::sqrt(square)
            } else {
                0.0
            }
        };
        let lengths = listed((0..p).map(|j| length(lower[(j, j)])))?;
        scale_both_sides(&mut lower, &listed(reciprocals(&lengths))?);
        (0..p).for_each(|j| lower[(j, j)] = 1.0);
        // The errors of the entries have no common sign, so their norm grows as √p.
        let error = GRAM_ERROR * Real::sqrt(p as f64)
            + if size_of::<W>() == 4 {
                SINGLE_ERROR
            } else {
                0.0
            };
        Ok(Self {
            lower,
            lengths,
            least: error / tolerance::<T>(),
            tolerance: tolerance::<T>(),
        })
    }

    /// R, if the Gram matrix alone gives it.
    pub fn factor(&self) -> Result<Option<Mat<f64>>, Error> {
        let l = self.checked_cholesky(converted(self.lower.view())?)?;
        l.map(|l| self.unscaled(&l, &listed(0..l.ncols())?))
            .transpose()
    }

    /// R to the accuracy of an SVD in `f32`, unless QR is better for these columns. It lacks what is
    /// left of the columns when the pivots run out.
    pub fn coarse_factor(&self, rows: usize) -> Result<Option<Mat<f64>>, Error> {
        let plain = self.factor()?;
        if plain.is_some() || !self.repays_pivoting(rows) {
            return Ok(plain);
        }
        let (order, l) = pivoted_cholesky(self)?;
        let (p, rank) = l.shape();
        let left = |k: usize| 1.0 - l.rows(k..=k).entries().map(|x| x * x).sum::<f64>();
        let square = |k: usize| self.lengths[order[k]] * self.lengths[order[k]];
        let lost: f64 = (rank..p).map(|k| left(k) * square(k)).sum();
        // The first σ² is at least the mean of them.
        let first = (0..p).map(square).sum::<f64>() / rank as f64;
        let allowed = 16.0 * f64::from(f32::EPSILON);
        (lost <= allowed * allowed * first)
            .then(|| self.unscaled(&l, &order))
            .transpose()
    }

    /// R, by a second pass over Z = `by`(`x`) if it takes one; unless QR is better for these columns.
    pub fn refined_factor<T: Real>(
        &self,
        x: Table<'_, T>,
        by: &Standardizer<f64>,
        monitor: Monitor<'_>,
    ) -> Result<Option<Mat<f64>>, Error> {
        let ((n, p), plain) = (x.shape(), self.factor()?);
        if plain.is_some() || !self.repays_pivoting(n) {
            return Ok(plain);
        }
        let (order, l) = phase("pivot", || pivoted_cholesky(self))?;
        let mut by = by.try_clone()?;
        let factors = by.after.iter_mut().zip(reciprocals(&self.lengths));
        factors.for_each(|(after, factor)| *after *= factor);
        let z = x.standardized(&by)?;
        if 2 * l.ncols() < p
            && let Some(r) = phase("refine", || self.low_rank_factor(&z, &order, &l, monitor))?
        {
            return Ok(Some(r));
        }
        let Some(split) = phase("eliminate", || Elimination::of(self, order, &l))? else {
            return Ok(None);
        };
        let weak = phase("refine", || split.weak_products(&z, monitor))?;
        let entry = |i: usize, j: usize| match i.checked_sub(split.strong) {
            Some(k) => weak[(k, j)],
            None => self.entry(split.order[i], split.order[j]),
        };
        let Some(mut l) = self.checked_cholesky(lower_triangle(p, entry)?)? else {
            return Ok(None);
        };
        let last = product(split.inverse.view(), l.view())?;
        l.view_mut()
            .block_mut(split.strong.., ..)
            .copy_from(last.view());
        self.unscaled(&l, &split.order).map(Some)
    }

    /// R, if the columns that have pivots are well apart and the others are their combinations.
    fn low_rank_factor<T: Real>(
        &self,
        z: &Standardized<'_, T, f64>,
        order: &[usize],
        l: &Mat<f64>,
        monitor: Monitor<'_>,
    ) -> Result<Option<Mat<f64>>, Error> {
        let leading = lower_triangle(l.ncols(), |i, j| self.entry(order[i], order[j]))?;
        if self.checked_cholesky(leading)?.is_none() {
            return Ok(None);
        }
        let found = low_rank::transposed_factor(z, &self.lengths, order, l, monitor)?;
        found.map(|l| self.unscaled(&l, order)).transpose()
    }

    /// Whether QR of this many rows would take far longer than pivoting.
    fn repays_pivoting(&self, rows: usize) -> bool {
        rows >= 4 * self.lengths.len()
    }

    fn entry(&self, i: usize, j: usize) -> f64 {
        self.lower[(i.max(j), i.min(j))]
    }

    /// The L of a lower triangle of products, if in every direction their error is within the
    /// tolerance or negligible. It is so if taking off error/tolerance leaves them definite.
    fn checked_cholesky(&self, mut products: Mat<f64>) -> Result<Option<Mat<f64>>, Error> {
        let mut shifted: Mat<f64> = converted(products.view())?;
        for j in 0..products.ncols() {
            shifted[(j, j)] += 0.5 * NEGLIGIBLE / self.tolerance - self.least * products[(j, j)];
            products[(j, j)] += NEGLIGIBLE;
            products.col_mut(j)[..j].fill(0.0);
        }
        let is_definite = |a: &mut Mat<f64>| cholesky(a.view_mut()).is_ok();
        Ok((is_definite(&mut shifted) && is_definite(&mut products)).then_some(products))
    }

    /// R, from the first columns of its transpose for the scaled columns in this `order`.
    fn unscaled(&self, transposed: &Mat<f64>, order: &[usize]) -> Result<Mat<f64>, Error> {
        let mut r = matrix(order.len(), order.len())?;
        for (k, &j) in order.iter().enumerate() {
            let pairs = r
                .col_mut(j)
                .iter_mut()
                .zip(transposed.rows(k..=k).entries());
            pairs.for_each(|(to, x)| *to = x * self.lengths[j]);
        }
        Ok(r)
    }
}

fn reciprocals(lengths: &[f64]) -> impl Iterator<Item = f64> {
    let reciprocal = |&length: &f64| if length > 0.0 { 1.0 / length } else { 0.0 };
    lengths.iter().map(reciprocal)
}

fn lower_triangle(p: usize, entry: impl Fn(usize, usize) -> f64) -> Result<Mat<f64>, Error> {
    let mut a = matrix(p, p)?;
    (0..p).for_each(|j| (j..p).for_each(|i| a[(i, j)] = entry(i, j)));
    Ok(a)
}

/// What to take off each weak column.
struct Elimination {
    /// The columns, the strong ones first.
    order: Vec<usize>,
    strong: usize,
    /// The number of leading columns that the combinations draw on.
    used: usize,
    /// The weak rows of M and M⁻¹. Both are lower triangular, with the identity's other rows.
    map: Mat<f64>,
    inverse: Mat<f64>,
}

impl Elimination {
    /// The elimination, unless the second pass would cost as much as QR, or lose accuracy.
    fn of(cosines: &Cosines, order: Vec<usize>, l: &Mat<f64>) -> Result<Option<Self>, Error> {
        let (p, used) = l.shape();
        let is_strong = |&k: &usize| l[(k, k)] * l[(k, k)] > MARGIN * cosines.least;
        let strong = (0..used).take_while(is_strong).count();
        let work = (p - strong) * (used + strong + (p - strong) / 2);
        // QR takes as long as some 0.9·p² multiply-adds a row here, and longer for a few columns.
        if strong == p || 10 * work > 9 * p * p + 200 {
            return Ok(None);
        }
        let identity = |i: usize, j: usize| f64::from(i == j);
        let multiplier = |i, j| {
            if j < used {
                l[(i, j)] / l[(j, j)]
            } else {
                identity(i, j)
            }
        };
        let mut whole = lower_triangle(p, multiplier)?;
        invert_lower(whole.view_mut());
        let map: Mat<f64> = converted(whole.rows(strong..))?;
        let mut inverse = matrix(p - strong, p)?;
        let (left, mut right) = inverse.view_mut().split_cols(strong);
        right.copy_from(map.cols(strong..));
        invert_lower(right.reborrow());
        multiply_add(left, -1.0, right.view(), map.cols(..strong));
        let split = Self {
            order,
            strong,
            used,
            map,
            inverse,
        };
        Ok((split.growth()? <= MOST_GROWTH).then_some(split))
    }

    /// The largest error, in units of ε, that rounding B leaves in a column of Z = B·M⁻ᵀ.
    fn growth(&self) -> Result<f64, Error> {
        let p = self.order.len();
        let mut errors = filled(1.0, p)?;
        for a in [&self.map, &self.inverse] {
            let row = |i: usize| a.rows(i..=i).entries().zip(&errors);
            let weak = (0..a.nrows()).map(|i| row(i).map(|(x, error)| x * x * error).sum());
            errors = listed(errors[..self.strong].iter().copied().chain(weak))?;
        }
        Ok(Real::sqrt(errors.into_iter().fold(0.0, f64::max)))
    }

    /// The last rows of the lower triangle of BᵀB: those of the weak columns.
    fn weak_products<T: Real>(
        &self,
        z: &Standardized<'_, T, f64>,
        monitor: Monitor<'_>,
    ) -> Result<Mat<f64>, Error> {
        let ((n, p), weak, strong) = (z.table.shape(), self.map.nrows(), self.strong);
        // Putting a tile in order costs more than it saves if only a few columns are weak.
        let few = 8 * weak <= p;
        let map = scattered(self.map.t(), &self.order)?;
        // The weak columns are multiplied by all of Z's in that case, and otherwise by the strong.
        let drawn = if few { p } else { strong };
        let sums = sum_in_stages(n, (weak, drawn + weak), monitor, &|rows, mut sums| {
            let (height, most) = (if few { weak } else { p }, thin_height(weak, p));
            let mut memory = matrix_buffer(height, most.min(rows.len()))?;
            z.for_tiles((rows, 0..p), most, &mut |rows, tile| {
                let mut b = memory.matrix(height, rows.len());
                let (others, left) = if few {
                    multiply(b.reborrow(), map.t(), tile.view());
                    (tile.view(), b.view())
                } else {
                    self.write_rows(b.reborrow(), tile);
                    (b.view().rows(..strong), b.view().rows(strong..))
                };
                let (with_others, with_weak) = sums.reborrow().split_cols(drawn);
                multiply_add(with_others, 1.0, left, others.t());
                multiply_add_lower(with_weak, 1.0, left, left.t());
            })
        })?;
        let place = |j: usize| {
            if few && j < strong {
                self.order[j]
            } else {
                j + drawn - strong
            }
        };
        let mut products = matrix(weak, p)?;
        (0..p).for_each(|j| products.col_mut(j).copy_from_slice(sums.col(place(j))));
        Ok(products)
    }

    /// Writes some rows of B from those of Z, both transposed. It overwrites `tile`.
    fn write_rows(&self, mut b: MatMut<'_, f64>, tile: MatMut<'_, f64>) {
        gather(b.reborrow(), tile.view(), &self.order);
        let mut used = tile.into_block(..self.used, ..);
        used.copy_from(b.view().rows(..self.used));
        b.block_mut(self.strong..self.used, ..).fill(0.0);
        multiply_add(
            b.into_block(self.strong.., ..),
            1.0,
            self.map.cols(..self.used),
            used.view(),
        );
    }
}

/// Cholesky's factorization, taking next the column of which most is left, for as long as that is
/// more than rounding error. Returns the order of the columns, and L with a column for each step.
///
/// Nothing is exchanged until the end, and a row means nothing after its own step. Each panel of
/// steps is taken off the rest in one product.
fn pivoted_cholesky(cosines: &Cosines) -> Result<(Vec<usize>, Mat<f64>), Error> {
    let (p, panel) = (cosines.lengths.len(), tuning::get().cholesky_panel);
    let (mut rest, mut l) = (converted::<f64, f64>(cosines.lower.view())?, matrix(p, p)?);
    let (mut order, mut left, mut steps) = (listed(0..p)?, filled(1.0, p)?, 0);
    for k in 0..p {
        let next = k + position_of_largest(order[k..].iter().map(|&j| left[j]));
        order.swap(k, next);
        let j = order[k];
        if left[j] < LEAST_PIVOT {
            break;
        }
        let (done, later) = l.view_mut().split_cols(k);
        let mut done = done.view().cols(k.saturating_sub(1) / panel * panel..);
        let col = later.into_col(0);
        if done.ncols() == panel {
            multiply_add_lower(rest.view_mut(), -1.0, done, done.t());
            done = done.cols(..0);
        }
        order[k..]
            .iter()
            .for_each(|&i| col[i] = rest[(i.max(j), i.min(j))]);
        matrix_vector_add(col, -1.0, done, &listed(done.rows(j..=j).entries())?);
        kernels::scale(col, 1.0 / Real::sqrt(left[j]));
        left.iter_mut()
            .zip(col)
            .for_each(|(left, x)| *left -= *x * *x);
        steps += 1;
    }
    let mut ordered = rest.into_vec();
    ordered.truncate(p * steps);
    for (k, col) in ordered.chunks_exact_mut(p).enumerate() {
        col[..k].fill(0.0);
        (k..p).for_each(|i| col[i] = l[(order[i], k)]);
    }
    Ok((order, Mat::from_col_major(ordered, p, steps)))
}
