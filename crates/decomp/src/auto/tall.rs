//! A tall matrix A reduced to a square R with RᵀR = AᵀA, without a copy of A.
//!
//! R has the singular values and the right vectors of A, and stands in for it in least squares. A is a
//! [`MappedMat`], so it may be centred, scaled and weighted on the way, and the work is in `f64`.
//! [`qr_factor`] suits any matrix. [`gram_factor`] is several times as fast, and declines if it would not
//! be accurate. [`longer_vectors`] gives the singular vectors that R lacks.
//!
//! ```
//! use decomp::core_mat::{ColumnMap, Entries, MappedMat};
//! use decomp::{Mat, tall};
//!
//! let a = Mat::from_fn(100, 2, |i, j| ((i + 3 * j) % 7) as f64);
//! let map = ColumnMap::try_identity(2).unwrap();
//! let view = MappedMat::new(Entries::Dense(a.view()), &map);
//! let accuracy = tall::Accuracy { of_gram: 1e-14, relative: 1e-9, absolute: 0.0 };
//! let r = match tall::gram_factor(view, a.t() * &a, accuracy)? {
//!     Some(r) => r,
//!     None => tall::qr_factor(view, &[], None)?,
//! };
//! assert!((r.t() * &r - a.t() * &a).norm_max() < 1e-10);
//! # Ok::<(), decomp::Error>(())
//! ```

use alloc::vec::Vec;

use core_mat::buffer::Buffer;
use core_mat::kernels::{add_scaled, multiply, multiply_add, multiply_add_lower, norm, scale};
use core_mat::{MappedMat, Mat, MatMut, MatRef, Operator, Real, precompiled};

use super::rank::Rank;
use crate::door::error::{Error, Result};
use crate::door::input::{Triangle, check_argument, check_shape};
use crate::door::memory::{buffer, copy, listed, matrix};
use crate::factor::cholesky::{self, eigenvalues_exceed};
use crate::factor::factors::Factors;
use crate::factor::products;
use crate::factor::qr::owned::{Qr, qr};
use crate::factor::qr::tall::{Noise, triangular_factor};

/// The upper triangular R of the rows of `a` with those of `below` under them, by Householder's QR on
/// blocks of rows. It has no more rows than they do. To add rows to an earlier R, put that below.
///
/// Given the `lengths` of the columns, to a factor of a few, what is left of a column is dropped once it
/// is rounding error beside its length. A matrix of low rank then costs in proportion to its rank.
///
/// # Errors
/// If the shapes do not match, an entry of R is not finite, or memory runs out.
pub fn qr_factor<T: Real>(
    a: MappedMat<'_, T, f64>,
    below: &[MatRef<'_, f64>],
    lengths: Option<&[f64]>,
) -> Result<Mat<f64>, Error> {
    precompiled!(by_qr(
        a: MappedMat<'a, T, f64>,
        below: &'a [MatRef<'a, f64>],
        lengths: Option<&'a [f64]>,
    ) -> Result<Mat<f64>, Error>)
}

fn by_qr<T: Real>(
    a: MappedMat<'_, T, f64>,
    below: &[MatRef<'_, f64>],
    lengths: Option<&[f64]>,
) -> Result<Mat<f64>, Error> {
    let ((count, n), mut m) = (a.shape(), a.shape().0);
    for rows in below {
        check_shape("below", rows.shape(), (rows.nrows(), n))?;
        m += rows.nrows();
    }
    check_shape("lengths", (lengths.map_or(n, <[f64]>::len), 1), (n, 1))?;
    // With every column near length 1, what is rounding error beside the longest is so beside each.
    let units = || {
        lengths
            .into_iter()
            .flatten()
            .map(|length| length.binade())
            .enumerate()
    };
    let stack = |first: usize, mut out: MatMut<'_, f64>| {
        let (end, mut top) = (first + out.nrows(), count);
        if first < count {
            let rows = a.rows(first..end.min(count));
            rows.write(out.block_mut(..end.min(count) - first, ..));
        }
        for rows in below {
            let (from, to) = (top.max(first), end.min(top + rows.nrows()));
            if from < to {
                let mut out = out.block_mut(from - first..to - first, ..);
                out.copy_from(rows.rows(from - top..to - top));
            }
            top += rows.nrows();
        }
        units().for_each(|(j, unit)| scale(out.col_mut(j), 1.0 / unit));
    };
    let finite = |a: Mat<f64>| a.norm_max().is_finite().then_some(a).ok_or(Error::Overflow);
    let mut r = if m >= n && n > 0 {
        triangular_factor(m, n, lengths.map_or(Noise::Keep, |_| Noise::Drop), &stack)?
    } else {
        let mut all = matrix(m, n)?;
        stack(0, all.view_mut());
        qr(&finite(all)?)?.r
    };
    units().for_each(|(j, unit)| scale(r.col_mut(j), unit));
    finite(r)
}

/// What is known of a Gram matrix, and what is asked of its factor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Accuracy {
    /// A bound on the norm of the Gram matrix's error, if the columns of A had length 1.
    pub of_gram: f64,
    /// The relative error that is allowed in each σ².
    pub relative: f64,
    /// An error in σ that is allowed too, as a share of σ₁. One as small as an SVD's in `f64` always is.
    pub absolute: f64,
}

/// A pivot of unit columns under this may be all rounding error, so nothing is divided by it.
const LEAST_PIVOT: f64 = 1e-12;

/// A square R, not always triangular, from the lower triangle of AᵀA; or `None` if it would not have
/// this `accuracy`.
///
/// Each entry of a Gram matrix errs in proportion to the lengths of its two columns. So with the columns
/// scaled to length 1, Cholesky's R is accurate if no eigenvalue is small, however their units differ.
/// A small eigenvalue means that some columns are nearly combinations of the others, and squaring has
/// lost what is left of them. Unless that is negligible, a second pass over `a` measures it.
///
/// # Errors
/// If the shapes do not match, an entry is not finite, or memory runs out.
pub fn gram_factor<T: Real>(
    a: MappedMat<'_, T, f64>,
    gram: Mat<f64>,
    accuracy: Accuracy,
) -> Result<Option<Mat<f64>>, Error> {
    precompiled!(by_gram(
        a: MappedMat<'a, T, f64>,
        gram: Mat<f64>,
        accuracy: Accuracy,
    ) -> Result<Option<Mat<f64>>, Error>)
}

fn by_gram<T: Real>(
    a: MappedMat<'_, T, f64>,
    gram: Mat<f64>,
    accuracy: Accuracy,
) -> Result<Option<Mat<f64>>, Error> {
    let (m, n) = a.shape();
    check_shape("gram", gram.shape(), (n, n))?;
    for col in 0..n {
        if let Some(below) = gram.col(col)[col..].iter().position(|x| !x.is_finite()) {
            return Err(Error::NotFinite {
                row: col + below,
                col,
            });
        }
    }
    let (gram, least) = (Cosines::of(gram)?, accuracy.of_gram / accuracy.relative);
    if let Some(l) = gram.factor(least)? {
        return gram.in_units(l.view(), 0..n).map(Some);
    }
    // Small pivots need a Gram matrix from `f64`. And with few rows, QR takes hardly longer.
    if accuracy.of_gram > Real::sqrt(f64::EPSILON) || m < 4 * n {
        return Ok(None);
    }
    if accuracy.absolute * accuracy.absolute >= LEAST_PIVOT {
        let found = gram.pivoted(LEAST_PIVOT)?;
        if gram.share_left_by(&found) <= accuracy.absolute * accuracy.absolute {
            return gram
                .in_units(found.l.cols(..found.rank), found.order)
                .map(Some);
        }
    }
    let mut found = gram.pivoted(32.0 * least)?;
    let (strong, order) = (found.rank, &found.order);
    // With more weak columns than strong ones, QR is faster. Large pivots can also hide a small eigenvalue.
    if 2 * strong < n
        || strong == n
        || !eigenvalues_exceed(gram.among(&order[..strong])?.view(), least)?
    {
        return Ok(None);
    }
    match measure_weak_columns(a, &gram, &mut found, least)? {
        true => gram.in_units(found.l.view(), found.order).map(Some),
        false => Ok(None),
    }
}

/// Completes the factor of A's unit columns, of which the strong ones, A₁ = Q₁·L₁₁ᵀ, are done. Says
/// whether that was accurate.
///
/// What the weak columns leave after regression on those is Y = A₂ − A₁·B, with B = L₁₁⁻ᵀ·L₂₁ᵀ. It is
/// formed from A itself, so it has the digits that squaring lost. C = Q₁ᵀ·Y corrects L₂₁ᵀ, and L₂₂ is the
/// factor of YᵀY − CᵀC. For w weak columns, the pass takes 2·m·n·w multiply-adds.
///
/// A table with a few dependent columns pays for this: the benchmark's `pca` input with two columns
/// made from others takes four times as long by QR at 100000×100.
fn measure_weak_columns<T: Real>(
    a: MappedMat<'_, T, f64>,
    gram: &Cosines,
    Pivoted { l, order, rank }: &mut Pivoted,
    least: f64,
) -> Result<bool> {
    let (n, strong, weak) = (order.len(), *rank, order.len() - *rank);
    let (left, right) = l.view_mut().split_cols(strong);
    let (l11, mut l21) = left.split_rows(strong);
    let l11 = Factors::triangular(l11.view(), Triangle::Lower)?;
    let mut slopes = copy(l21.view())?;
    l11.solve_right_in_place(slopes.view_mut())?;

    // Y = A·W, with the columns of A as they are.
    let mut w = matrix(n, weak)?;
    for j in 0..weak {
        (0..strong).for_each(|k| w[(order[k], j)] = -slopes[(j, k)] * gram.factors[order[k]]);
        w[(order[strong + j], j)] = gram.factors[order[strong + j]];
    }
    let mut sums = matrix(n + weak, weak)?;
    let added = a.try_add_over_bands(sums.view_mut(), |band, sum| {
        let mut memory = Buffer::try_for_matrix(band.nrows(), weak)?;
        let (mut y, (with_a, with_y)) = (memory.matrix(band.nrows(), weak), sum.split_rows(n));
        multiply(y.reborrow(), band, w.view());
        multiply_add(with_a, 1.0, band.t(), y.view());
        multiply_add_lower(with_y, 1.0, y.view().t(), y.view());
        Some(())
    });
    added.ok_or(Error::OutOfMemory)?;

    let (mut correction, mut rest) = (matrix(weak, strong)?, copy(sums.rows(n..))?);
    for (k, &i) in order[..strong].iter().enumerate() {
        (0..weak).for_each(|j| correction[(j, k)] = sums[(i, j)] * gram.factors[i]);
    }
    l11.t().solve_right_in_place(correction.view_mut())?;
    (0..strong).for_each(|k| add_scaled(l21.col_mut(k), 1.0, correction.col(k)));
    multiply_add_lower(rest.view_mut(), -1.0, correction.view(), correction.t());
    // A little less than the rounding error of Y keeps this definite where nothing at all is left.
    let slopes = copy(slopes.t())?;
    for j in 0..weak {
        let rounding = 0.25 * f64::EPSILON * (1.0 + norm(slopes.col(j)));
        rest[(j, j)] = rest[(j, j)].max(0.0) + rounding * rounding;
    }
    let rest = Cosines::of(rest)?;
    let Some(l22) = rest.factor(least)? else {
        return Ok(false);
    };
    let r22 = rest.in_units(l22.view(), 0..weak)?;
    right.into_block(strong.., ..).copy_from(r22.t());
    Ok(true)
}

/// The longer singular vectors of a tall or wide A, from its `values` and its `shorter` vectors: for a tall
/// one, U = A·V·Σ⁻¹. They are formed in the operator's type.
///
/// If V came from a Gram matrix in `f64`, vectors i and j miss a right angle by about ε·σ₁²/(σᵢ·σⱼ). Where
/// that is more than is `allowed` in all, each is made orthogonal to those before it. For a value of 0 it
/// is any such vector.
///
/// # Errors
/// If the shapes do not match, an entry is not finite, or memory runs out.
pub fn longer_vectors<T: Real>(
    a: &dyn Operator<T>,
    values: &[f64],
    shorter: MatRef<'_, f64>,
    allowed: f64,
) -> Result<Mat<T>, Error> {
    precompiled!(expanded(
        a: &'a dyn Operator<T>,
        values: &'a [f64],
        shorter: MatRef<'a, f64>,
        allowed: f64,
    ) -> Result<Mat<T>, Error>)
}

fn expanded<T: Real>(
    a: &dyn Operator<T>,
    values: &[f64],
    shorter: MatRef<'_, f64>,
    allowed: f64,
) -> Result<Mat<T>, Error> {
    let ((m, n), k) = (a.shape(), values.len());
    Rank::Count(k).check(m.min(n))?;
    check_shape("shorter", shorter.shape(), (m.min(n), k))?;
    let (mut scaled, mut longer) = (matrix(m.min(n), k)?, matrix(m.max(n), k)?);
    for (j, &value) in values.iter().enumerate().filter(|&(_, &value)| value > 0.0) {
        (0..m.min(n)).for_each(|i| scaled[(i, j)] = T::from_f64(shorter[(i, j)] / value));
    }
    check_argument("shorter", scaled.view())?;
    match m > n {
        true => a
            .try_apply(longer.view_mut(), scaled.view())
            .ok_or(Error::OutOfMemory)?,
        false => a.apply_transposed(longer.view_mut(), scaled.view()),
    }
    let spread = values.last().map_or(0.0, |last| values[0] / last);
    let lost = Real::sqrt(k as f64) * spread * spread * f64::EPSILON;
    if lost <= allowed {
        Ok(longer)
    } else if lost <= 1e-3 {
        // So near to orthogonal, the R of U = Q·R follows safely from UᵀU.
        let mut l = products::gram(longer.view())?;
        cholesky::factor_in_place(l.view_mut(), Triangle::Lower)?;
        Factors::triangular(l.t(), Triangle::Upper)?.solve_right_in_place(longer.view_mut())?;
        Ok(longer)
    } else {
        let Qr { mut q, r, .. } = qr(&longer)?;
        (0..k).for_each(|j| scale(q.col_mut(j), T::ONE.copysign(r[(j, j)])));
        Ok(q)
    }
}

/// A Gram matrix as the lengths of the columns, and the cosines between them.
struct Cosines {
    /// The lower triangle, with zeros above it.
    lower: Mat<f64>,
    lengths: Vec<f64>,
    /// What gives each column the length 1.
    factors: Vec<f64>,
}

/// The first `rank` columns of a Cholesky factor of the variables in this `order`. What is left of the
/// matrix lies beside them.
struct Pivoted {
    l: Mat<f64>,
    order: Vec<usize>,
    rank: usize,
}

impl Cosines {
    /// A column of zeros stands in as one at right angles to the rest, and vanishes again when it is
    /// multiplied by its length.
    #[inline]
    fn of(mut lower: Mat<f64>) -> Result<Self> {
        let squares = (0..lower.ncols()).map(|j| lower[(j, j)]);
        let lengths = listed(squares.map(|x| if x > f64::TINY { Real::sqrt(x) } else { 0.0 }))?;
        let factors = listed(lengths.iter().map(|&x| if x > 0.0 { 1.0 / x } else { 0.0 }))?;
        for (j, factor) in factors.iter().enumerate() {
            let (above, below) = lower.col_mut(j).split_at_mut(j);
            above.fill(0.0);
            (below.iter_mut().zip(&factors[j..])).for_each(|(x, other)| *x = *x * factor * other);
            below[0] = 1.0;
        }
        Ok(Self {
            lower,
            lengths,
            factors,
        })
    }

    /// Cholesky's L, if every eigenvalue is above `least`.
    #[inline]
    fn factor(&self, least: f64) -> Result<Option<Mat<f64>>> {
        if !eigenvalues_exceed(self.lower.view(), least)? {
            return Ok(None);
        }
        let mut l = copy(self.lower.view())?;
        Ok(cholesky::factor_in_place(l.view_mut(), Triangle::Lower)
            .is_ok()
            .then_some(l))
    }

    #[inline]
    fn pivoted(&self, least: f64) -> Result<Pivoted> {
        let (n, mut l) = (self.lengths.len(), copy(self.lower.view())?);
        let (mut swaps, mut order) = (listed(0..n as u32)?, listed(0..n)?);
        let scratch = &mut buffer(cholesky::pivoted_scratch_len(n))?;
        let rank = cholesky::pivoted_in_place(l.view_mut(), &mut swaps, least, scratch)?;
        (0..rank).for_each(|k| order.swap(k, swaps[k] as usize));
        Ok(Pivoted { l, order, rank })
    }

    /// The squares of what a factor leaves of the columns, at their true lengths, over σ₁² or less.
    #[inline]
    fn share_left_by(&self, Pivoted { l, order, rank }: &Pivoted) -> f64 {
        let square = |k: usize| self.lengths[order[k]] * self.lengths[order[k]];
        let left: f64 = (*rank..order.len()).map(|k| l[(k, k)] * square(k)).sum();
        // The first σ² is at least the mean of them.
        left * *rank as f64 / (0..order.len()).map(square).sum::<f64>()
    }

    /// The lower triangle for the `picked` columns alone.
    #[inline]
    fn among(&self, picked: &[usize]) -> Result<Mat<f64>> {
        let mut part = matrix(picked.len(), picked.len())?;
        for (k, &j) in picked.iter().enumerate() {
            let pairs = part.col_mut(k).iter_mut().zip(picked).skip(k);
            pairs.for_each(|(to, &i)| *to = self.lower[(i.max(j), i.min(j))]);
        }
        Ok(part)
    }

    /// R, from a factor `l` of the cosines of the columns in this `order`.
    fn in_units(
        &self,
        l: MatRef<'_, f64>,
        order: impl IntoIterator<Item = usize>,
    ) -> Result<Mat<f64>> {
        let mut r = matrix(l.nrows(), l.nrows())?;
        for (k, j) in order.into_iter().enumerate() {
            (0..l.ncols().min(k + 1)).for_each(|i| r[(i, j)] = l[(k, i)] * self.lengths[j]);
        }
        Ok(r)
    }
}
