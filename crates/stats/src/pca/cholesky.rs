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
//! For `f32` data there is no second pass: what squaring loses in `f64`, an SVD in `f32` loses too.

use alloc::vec::Vec;

use core_mat::buffer::Buffer;
use core_mat::kernels::{
    self, matrix_vector_add, multiply_add, multiply_add_lower, multiply_lower_triangular,
};
use core_mat::profile::phase;
use core_mat::{Mat, MatMut, Real};
use decomp::Monitor;
use decomp::internal::{cholesky, invert_lower, matrix};

use super::columns::scale_both_sides;
use super::gram::{GRAM_ERROR, SINGLE_ERROR, tolerance};
use super::moments::sum_in_stages;
use super::standardize::Standardizer;
use super::table::{Standardized, Table, tile_height};
use crate::Error;
use crate::numbers::position_of_largest;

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
    pub fn new<T, W>(mut lower: Mat<f64>) -> Self {
        let p = lower.ncols();
        let length = |square: f64| {
            if square > f64::TINY {
                Real::sqrt(square)
            } else {
                0.0
            }
        };
        let lengths = Vec::from_iter((0..p).map(|j| length(lower[(j, j)])));
        scale_both_sides(&mut lower, &reciprocals(&lengths));
        (0..p).for_each(|j| lower[(j, j)] = 1.0);
        // The errors of the entries have no common sign, so their norm grows as √p.
        let error = GRAM_ERROR * Real::sqrt(p as f64)
            + if size_of::<W>() == 4 {
                SINGLE_ERROR
            } else {
                0.0
            };
        Self {
            lower,
            lengths,
            least: error / tolerance::<T>(),
            tolerance: tolerance::<T>(),
        }
    }

    /// R, if the Gram matrix alone gives it.
    pub fn factor(&self) -> Option<Mat<f64>> {
        let l = self.checked_cholesky(self.lower.clone())?;
        Some(self.unscaled(&l, &Vec::from_iter(0..l.ncols())))
    }

    /// R to the accuracy of an SVD in `f32`, unless QR is better for these columns. It lacks what is
    /// left of the columns when the pivots run out.
    pub fn coarse_factor(&self, rows: usize) -> Result<Option<Mat<f64>>, Error> {
        let plain = self.factor();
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
        Ok((lost <= allowed * allowed * first).then(|| self.unscaled(&l, &order)))
    }

    /// R, by a second pass over Z = `by`(`x`) if it takes one; unless QR is better for these columns.
    pub fn refined_factor<T: Real>(
        &self,
        x: Table<'_, T>,
        by: &Standardizer<f64>,
        monitor: Monitor<'_>,
    ) -> Result<Option<Mat<f64>>, Error> {
        let ((n, p), plain) = (x.shape(), self.factor());
        if plain.is_some() || !self.repays_pivoting(n) {
            return Ok(plain);
        }
        let Some(split) = Elimination::of(self)? else {
            return Ok(None);
        };
        let mut by = by.clone();
        let factors = by.after.iter_mut().zip(reciprocals(&self.lengths));
        factors.for_each(|(after, factor)| *after *= factor);
        let weak = phase("refine", || {
            split.weak_products(&x.standardized(&by), monitor)
        })?;
        let product = |i: usize, j: usize| match i.checked_sub(split.strong) {
            Some(k) => weak[(k, j)],
            None => self.entry(split.order[i], split.order[j]),
        };
        let Some(l) = self.checked_cholesky(lower_triangle(p, product)?) else {
            return Ok(None);
        };
        let mut whole = matrix(p, p)?;
        multiply_lower_triangular(whole.view_mut(), split.inverse.view(), l.view());
        Ok(Some(self.unscaled(&whole, &split.order)))
    }

    /// Whether QR of this many rows would take far longer than pivoting, which is not blocked.
    fn repays_pivoting(&self, rows: usize) -> bool {
        let p = self.lengths.len();
        rows / p.max(1) >= 4 + p / 100
    }

    fn entry(&self, i: usize, j: usize) -> f64 {
        self.lower[(i.max(j), i.min(j))]
    }

    /// The L of a lower triangle of products, if in every direction their error is within the
    /// tolerance or negligible. It is so if taking off error/tolerance leaves them definite.
    fn checked_cholesky(&self, mut products: Mat<f64>) -> Option<Mat<f64>> {
        let mut shifted = products.clone();
        for j in 0..products.ncols() {
            shifted[(j, j)] += 0.5 * NEGLIGIBLE / self.tolerance - self.least * products[(j, j)];
            products[(j, j)] += NEGLIGIBLE;
            products.col_mut(j)[..j].fill(0.0);
        }
        cholesky(shifted.view_mut()).ok()?;
        cholesky(products.view_mut()).ok().map(|()| products)
    }

    /// R, from the first columns of its transpose for the scaled columns in this `order`.
    fn unscaled(&self, transposed: &Mat<f64>, order: &[usize]) -> Mat<f64> {
        let mut r = Mat::zeros(order.len(), order.len());
        for (k, &j) in order.iter().enumerate() {
            let pairs = r
                .col_mut(j)
                .iter_mut()
                .zip(transposed.rows(k..=k).entries());
            pairs.for_each(|(to, x)| *to = x * self.lengths[j]);
        }
        r
    }
}

fn reciprocals(lengths: &[f64]) -> Vec<f64> {
    let reciprocal = |&length: &f64| if length > 0.0 { 1.0 / length } else { 0.0 };
    lengths.iter().map(reciprocal).collect()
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
    /// M and M⁻¹. They are lower triangular, and their first rows are the identity's.
    map: Mat<f64>,
    inverse: Mat<f64>,
}

impl Elimination {
    /// The elimination, unless the second pass would cost as much as QR, or lose accuracy.
    fn of(cosines: &Cosines) -> Result<Option<Self>, Error> {
        let (order, l) = pivoted_cholesky(cosines)?;
        let (p, used) = l.shape();
        let is_strong = |&k: &usize| l[(k, k)] * l[(k, k)] > MARGIN * cosines.least;
        let strong = (0..used).take_while(is_strong).count();
        let work = (p - strong) * (used + strong + (p - strong) / 2);
        // QR takes as long as some 0.7·p² multiply-adds a row here, and longer for a few columns.
        if strong == p || 10 * work > 7 * p * p + 200 {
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
        let mut map = lower_triangle(p, multiplier)?;
        invert_lower(map.view_mut());
        map.view_mut().block_mut(..strong, ..).set_identity();
        let mut inverse = map.clone();
        invert_lower(inverse.view_mut());
        let split = Self {
            order,
            strong,
            used,
            map,
            inverse,
        };
        Ok((split.growth() <= MOST_GROWTH).then_some(split))
    }

    /// The largest error, in units of ε, that rounding B leaves in a column of Z = B·M⁻ᵀ.
    fn growth(&self) -> f64 {
        let p = self.order.len();
        let squares = |a: &Mat<f64>, i: usize, weights: &[f64]| -> f64 {
            let row = a.rows(i..=i).entries().zip(weights);
            row.map(|(x, weight)| x * x * weight).sum()
        };
        let ones = alloc::vec![1.0; p];
        let of_b = Vec::from_iter((0..p).map(|i| squares(&self.map, i, &ones)));
        let of_z = (0..p).map(|i| squares(&self.inverse, i, &of_b));
        Real::sqrt(of_z.fold(0.0, f64::max))
    }

    /// The last rows of the lower triangle of BᵀB: those of the weak columns.
    fn weak_products<T: Real>(
        &self,
        z: &Standardized<'_, T, f64>,
        monitor: Monitor<'_>,
    ) -> Result<Mat<f64>, Error> {
        let (n, p) = z.table.shape();
        sum_in_stages(n, (p - self.strong, p), monitor, &|rows, mut sums| {
            z.for_tiles((rows, 0..p), tile_height::<f64>(p), &mut |_, tile| {
                self.add_tile(tile, sums.reborrow())
            })
        })
    }

    /// Adds the products of some rows of B, from the transpose of those of Z.
    fn add_tile(&self, mut tile: MatMut<'_, f64>, sums: MatMut<'_, f64>) {
        let ((p, count), strong, used) = (tile.shape(), self.strong, self.used);
        let (mut memory, mut row) = (Buffer::for_matrix(p - strong, count), alloc::vec![0.0; p]);
        let mut left = memory.matrix(p - strong, count);
        for i in 0..count {
            row.copy_from_slice(tile.col(i));
            let ordered = tile.col_mut(i).iter_mut().zip(&self.order);
            ordered.for_each(|(to, &j)| *to = row[j]);
        }
        let tile = tile.view();
        left.block_mut(..used - strong, ..).fill(0.0);
        left.block_mut(used - strong.., ..)
            .copy_from(tile.rows(used..));
        multiply_add(
            left.reborrow(),
            1.0,
            self.map.view().block(strong.., ..used),
            tile.rows(..used),
        );
        let (left, (with_strong, with_weak)) = (left.view(), sums.split_cols(strong));
        multiply_add(with_strong, 1.0, left, tile.rows(..strong).t());
        multiply_add_lower(with_weak, 1.0, left, left.t());
    }
}

/// Cholesky's factorization, taking next the column of which most is left, for as long as that is
/// more than rounding error. Returns the order of the columns, and L with a column for each step.
fn pivoted_cholesky(cosines: &Cosines) -> Result<(Vec<usize>, Mat<f64>), Error> {
    let p = cosines.lengths.len();
    let (mut order, mut left, mut l) = (Vec::from_iter(0..p), alloc::vec![1.0; p], matrix(p, p)?);
    for k in 0..p {
        let next = k + position_of_largest(left[k..].iter().copied());
        if left[next] < LEAST_PIVOT {
            return Ok((order, l.cols(..k).to_mat()));
        }
        order.swap(k, next);
        left.swap(k, next);
        l.view_mut().swap_rows(k, next);
        let (done, rest) = l.view_mut().into_block(k.., ..).split_cols(k);
        let (done, col) = (done.view(), rest.into_col(0));
        let entries = col.iter_mut().zip(&order[k..]);
        entries.for_each(|(x, &i)| *x = cosines.entry(i, order[k]));
        matrix_vector_add(col, -1.0, done, &Vec::from_iter(done.rows(..1).entries()));
        kernels::scale(col, 1.0 / Real::sqrt(left[k]));
        left[k..]
            .iter_mut()
            .zip(col)
            .for_each(|(left, x)| *left -= *x * *x);
    }
    Ok((order, l))
}
