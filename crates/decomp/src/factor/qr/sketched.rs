//! QR of a very tall matrix of any condition, almost all in matrix products.
//!
//! Cholesky's factor of AᴴA is the R of A, but only if A is well conditioned. So first make it so
//! (Fan, Guo and Lin; Balabanov). A *sketch* S·A, in which each row of A is added to three of a few
//! rows at random, changes the length of every A·x by less than a small factor. Then
//!
//! ```text
//! S·A = Q₁·R₁      by Householder's QR, which is cheap at that size
//! Y = A·R₁⁻¹       has nearly orthogonal columns, whatever A had
//! YᴴY = L·Lᴴ       so Q = Y·L⁻ᴴ and R = Lᴴ·R₁
//! ```
//!
//! Substitution gives Y·R₁ = A to rounding error in each column, and YᴴY shows whether Q is orthogonal.
//! If it is not, the last two steps are done once more, on Y. So chance can only make this slower or
//! make it decline a matrix, and the seed is fixed.
//!
//! Dependent columns would leave nothing to make Y from. So entry j of column j is first moved by a few
//! ε of the column's length, which is about the error of any QR and gives A full rank.
//!
//! It takes 2mn² flops for R and as many again for Q·X, where Householder's QR takes 5mn² more slowly. The `graded` and `low-rank` rows of the benchmark's
//! tall matrices pay for it.

use alloc::vec::Vec;

use core_mat::kernels::vector::add_scaled_in;
use core_mat::kernels::{copy_scaled, multiply_add_lower, norm};
use core_mat::profile::phase;
use core_mat::simd::Lanes;
use core_mat::{Mat, MatMut, MatRef, Real, Scalar, dispatch, threads};

use super::Skip;
use super::tall::{RowSource, cached_rows, even_height, least_rows};
use crate::door::error::{Error, Result};
use crate::door::memory::{buffer, copy, listed, matrix};
use crate::factor::cholesky;
use crate::factor::products::{MOST_CONDITION, is_conditioned, multiply_in_place, product};
use crate::factor::triangular::Triangular;
use crate::tuning;

/// The rows of the sketch that each row of A is added to.
const COPIES: usize = 3;

/// Whether a matrix is so tall that its sketch is a small part of the work.
pub(crate) fn is_long(m: usize, n: usize) -> bool {
    n > 0 && m / n >= tuning::get().sketch_aspect && m >= 2 * sketch_rows(n)
}

/// These stretch or shrink a vector by at most about 1 ± 1/√3.
fn sketch_rows(n: usize) -> usize {
    3 * n + 48
}

/// A = Y·L⁻ᴴ·R, where Y lies in the caller's memory.
pub(crate) struct Sketched<T: Scalar> {
    pub r: Mat<T>,
    l: Mat<T>,
}

impl<T: Scalar> Sketched<T> {
    /// Factors `scale`·A, unless the sketch fails it.
    pub fn factor(a: MatRef<'_, T>, scale: T::Real, mut y: MatMut<'_, T>) -> Result<Option<Self>> {
        let (mut r, nudges) = phase("sketch", || factor_sketch(a, scale))?;
        let load = |top: usize, mut block: MatMut<'_, T>| {
            let end = top + block.nrows();
            copy_scaled(block.reborrow(), scale, a.rows(top..end));
            (top..a.ncols().min(end)).for_each(|j| block[(j - top, j)] += T::from_real(nudges[j]));
        };
        let mut l = phase("qr", || divide(y.reborrow(), &load, r.view()))?;
        for j in (0..a.ncols()).filter(|&j| nudges[j] == T::Real::ONE) {
            r.col_mut(j).fill(T::ZERO);
        }
        for is_last in [false, true] {
            let is_safe = is_safe(l.view())?;
            if is_last && !is_safe || cholesky::factor(l.view_mut()).is_err() {
                break;
            }
            let upper = copy(l.adjoint())?;
            r = product(upper.view(), r.view())?;
            if is_safe {
                return Ok(Some(Self { r, l }));
            }
            // Y is only fairly well conditioned, so it goes through the last two steps again.
            l = phase("qr", || divide(y.reborrow(), &|_, _| (), upper.view()))?;
        }
        Ok(None)
    }

    /// Overwrites Y with Q·X, for a square X.
    pub fn expand(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) -> Result {
        let mut adjoint = copy(x.adjoint())?;
        Triangular::lower(self.l.view()).solve_right(adjoint.view_mut());
        adjoint.view_mut().conjugate();
        phase("expand", || multiply_in_place(y, adjoint.t()))
    }
}

/// R₁, and how far each diagonal entry of A is moved. A column of zeros is moved by 1, to be taken back.
fn factor_sketch<T: Scalar>(a: MatRef<'_, T>, scale: T::Real) -> Result<(Mat<T>, Vec<T::Real>)> {
    let ((m, n), rows) = (a.shape(), sketch_rows(a.ncols()));
    let work = threads::work([m, n, 4 * threads::PASS]);
    // Threads take strips of columns if there are several, and otherwise parts of the rows.
    let (height, width) = match n {
        ..=64 => (even_height(m, (m / 16).max(4 * rows)), n),
        _ => (
            m,
            n.div_ceil(threads::count(work).max(2 * n.div_ceil(80)))
                .max(16),
        ),
    };
    let mut sketch = matrix(rows, n)?;
    let add = |part: usize, sum: MatMut<'_, T>| {
        let a = a.rows(part * height..m.min((part + 1) * height));
        let strip = |(j, sum): (usize, MatMut<'_, T>)| {
            let a = a.cols(j..j + sum.ncols());
            sketch_part(sum, (a, scale), part * height)
        };
        threads::try_for_each(work, sum.col_strips(width), strip).ok()
    };
    threads::sum_of_parts(sketch.view_mut(), m.div_ceil(height), work, &add)
        .ok_or(Error::OutOfMemory)?;

    // The move must outweigh the rounding errors of those sums.
    let terms = T::Real::from_usize(COPIES * height / rows);
    let size = (T::Real::from_usize(3) + terms.sqrt() / T::Real::from_usize(4)) * T::Real::EPSILON;
    let nudges = listed((0..n).map(|j| match size * norm(sketch.col(j)) {
        nudge if nudge > T::Real::ZERO => nudge,
        _ => T::Real::ONE,
    }))?;
    for j in 0..n {
        destinations(j, rows).for_each(|(i, weight): (_, T::Real)| {
            sketch[(i, j)] += T::from_real(weight * nudges[j])
        });
    }
    let mut r = matrix(n, n)?;
    super::factor(
        sketch.view_mut(),
        &mut buffer(n)?,
        r.view_mut(),
        Skip::NOTHING,
    );
    Ok((r, nudges))
}

/// The rows of a sketch of so many `rows` that row `i` of A goes to, each with its weight. Weights of
/// many sizes keep two rows of A from cancelling exactly.
#[inline(always)]
fn destinations<T: Real>(i: usize, rows: usize) -> impl Iterator<Item = (usize, T)> {
    let (mut bits, each) = (i as u64 + 1, rows / COPIES);
    (0..COPIES).map(move |copy| {
        for _ in 0..1 + usize::from(copy == 0) {
            bits = (bits ^ bits >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
        let (place, rest) = (((bits >> 40) * each as u64) >> 24, (bits >> 24) as i16);
        let weight = T::from_f64(f64::from(rest) / 131_072.0);
        (
            copy * each + place as usize,
            weight + T::from_f64(0.45).copysign(weight),
        )
    })
}

/// Writes the sketch of `scale`·A, whose first row is row `top` of the matrix. It is summed transposed, with
/// each row in a few registers.
fn sketch_part<T: Scalar>(
    mut out: MatMut<'_, T>,
    (a, scale): (MatRef<'_, T>, T::Real),
    top: usize,
) -> Result {
    #[inline(always)]
    fn kernel<T: Real, V: Lanes<T>>(mut sum: MatMut<'_, T>, rows: MatRef<'_, T>, first: usize) {
        for k in 0..rows.ncols() {
            for (i, weight) in destinations(first + k, sum.ncols()) {
                add_scaled_in::<T, V>(sum.col_mut(i), weight, rows.col(k));
            }
        }
    }
    fn add_rows<T: Real>(sum: MatMut<'_, T>, rows: MatRef<'_, T>, first: usize) {
        dispatch!(kernel(sum: MatMut<'a, T>, rows: MatRef<'a, T>, first: usize))
    }
    let ((m, n), len) = (
        a.shape(),
        a.ncols().next_multiple_of(core_mat::simd::lanes::<T>()),
    );
    let (at_once, count) = (tuning::get().gram_rows, out.nrows());
    let mut memory = buffer(len * (at_once + count))?;
    memory.fill(T::ZERO);
    let (mut rows, mut sum) =
        MatMut::from_col_major(&mut memory, len, at_once + count).split_cols(at_once);
    for start in (0..m).step_by(at_once) {
        let block = a.rows(start..m.min(start + at_once));
        copy_scaled(rows.block_mut(..n, ..block.nrows()), scale, block.t());
        let rows = rows.block_mut(.., ..block.nrows()).into_parts();
        add_rows(sum.reborrow().into_parts(), rows.view(), top + start);
    }
    out.copy_from(sum.view().rows(..n).t());
    Ok(())
}

/// Whether Cholesky's factor of the Gram matrix with this lower triangle gives an orthogonal Q. That does
/// not depend on the lengths of the columns.
fn is_safe<T: Scalar>(gram: MatRef<'_, T>) -> Result<bool> {
    let (n, mut cosines) = (gram.ncols(), copy(gram)?);
    let factors = listed((0..n).map(|j| T::Real::ONE / gram[(j, j)].re().sqrt()))?;
    for j in 0..n {
        (cosines.col_mut(j).iter_mut().zip(&factors))
            .for_each(|(x, &f)| *x = x.times(f * factors[j]));
    }
    is_conditioned(&mut cosines, MOST_CONDITION)
}

/// Y ← Y·R⁻¹, a block of rows at a time, each of which `load` may first write. Returns the lower triangle
/// of the new YᴴY, with zeros above it.
fn divide<T: Scalar>(y: MatMut<'_, T>, load: RowSource<'_, T>, r: MatRef<'_, T>) -> Result<Mat<T>> {
    let ((m, n), mut gram) = (y.shape(), matrix(r.ncols(), r.ncols())?);
    // Adding two sums up costs less than joining two R's, so the parts may be half as high as those of a QR.
    let part = even_height(m, (least_rows::<T>(n) / 2).max(m / 16)).min(m.div_ceil(2));
    let height = cached_rows::<T>(n)
        .max(tuning::get().gram_rows)
        .next_multiple_of(48)
        .min(part);
    let parts = listed(y.row_strips(part))?.into_iter();
    let add = |(top, y): (usize, MatMut<'_, T>), mut sum: MatMut<'_, T>| {
        for (i, mut block) in y.row_strips(height) {
            load(top + i, block.reborrow());
            Triangular::upper(r).solve_right(block.reborrow());
            multiply_add_lower(sum.reborrow(), T::ONE, block.view().adjoint(), block.view());
        }
        Ok::<(), Error>(())
    };
    threads::sum_of_items(gram.view_mut(), parts, threads::work([m, n, n]), add)
        .ok_or(Error::OutOfMemory)??;
    Ok(gram)
}
