//! Matrix products that find their own memory.

use alloc::vec::Vec;
use core::ops::Range;

use core_mat::kernels::{
    Measure, matrix_vector_add, measure_columns, mirror_lower, multiply, multiply_add_lower, norm,
};
use core_mat::{ConjRef, Mat, MatMut, MatRef, Real, Scalar, threads};

use crate::door::error::Result;
use crate::door::memory::{buffer, copy, matrix, vector};
use crate::factor::cholesky::eigenvalues_exceed;
use crate::factor::pass::sum_of_parts;
use crate::factor::qr::pivoted::position_of_largest;
use crate::factor::qr::tall::{cached_rows, part_height};
use crate::tuning;

/// A·B.
pub(crate) fn product<'a, T: Scalar>(
    a: impl Into<ConjRef<'a, T>>,
    b: impl Into<ConjRef<'a, T>>,
) -> Result<Mat<T>> {
    let (a, b): (ConjRef<'_, T>, ConjRef<'_, T>) = (a.into(), b.into());
    let mut c = matrix(a.nrows(), b.ncols())?;
    multiply(c.view_mut(), a, b);
    Ok(c)
}

/// Aᴴ·B. If both are long, threads take rows of them, since the result is too small to share.
pub(crate) fn inner_products<T: Scalar>(a: MatRef<'_, T>, b: MatRef<'_, T>) -> Result<Mat<T>> {
    if a.is_empty() || b.is_empty() || a.nrows() < 32 * a.ncols().max(b.ncols()) {
        return product(a.adjoint(), b);
    }
    sum_over_rows(a.nrows(), (a.ncols(), b.ncols()), &|rows, sum| {
        multiply(sum, a.rows(rows.clone()).adjoint(), b.rows(rows));
    })
}

/// Overwrites the first columns of A with A·B, a strip of rows at a time.
pub(crate) fn multiply_in_place<T: Scalar>(a: MatMut<'_, T>, b: MatRef<'_, T>) -> Result {
    let work = threads::work([a.nrows(), b.nrows(), b.ncols()]);
    // A copy of so few rows has its columns close enough together to need no packing.
    const ROWS: usize = 96;
    let height = (cached_rows::<T>(a.ncols().max(1)) / 2).clamp(ROWS, 10 * ROWS) / ROWS * ROWS;
    threads::try_for_each(work, a.row_strips(height), |(_, part)| {
        let mut memory = buffer(ROWS * part.ncols())?;
        for (_, strip) in part.row_strips(ROWS) {
            let mut old = MatMut::from_col_stride(&mut memory, strip.nrows(), strip.ncols(), ROWS);
            old.copy_from(strip.view());
            multiply(strip.into_block(.., ..b.ncols()), old.view(), b);
        }
        Ok(())
    })
}

/// A lower bound on ‖A‖₂, from a few steps of the power method. It is seldom 20% short.
pub(crate) fn norm_from_below<T: Scalar>(a: MatRef<'_, T>) -> Result<T::Real> {
    let mut lengths = vector(a.ncols())?;
    measure_columns(&mut lengths, Measure::Squares(T::Real::ONE), a);
    let mut x = copy(a.cols(position_of_largest(&lengths)..).cols(..1))?.into_vec();
    let mut a = ConjRef::from(a);
    for _ in 0..4 {
        a = a.adjoint();
        let mut y = vector(a.nrows())?;
        matrix_vector_add(
            &mut y,
            T::from_real(T::Real::ONE / Real::max(norm(&x), T::Real::TINY)),
            a,
            &x,
        );
        x = y;
    }
    Ok(norm(&x))
}

/// The largest κ² of a matrix that is factored through its Gram matrix. Q then loses at most five bits of
/// orthogonality, which is about what a product of Householder reflectors loses.
pub(crate) const MOST_CONDITION: usize = 32;

/// Whether the Gram matrix with this lower triangle is in range, and has a condition not clearly over `most`.
/// It gets its upper triangle too.
pub(crate) fn is_conditioned<T: Scalar>(gram: &mut Mat<T>, most: usize) -> Result<bool> {
    // NaN and infinity fail this too.
    let safe = T::Real::TINY.sqrt()..T::Real::MAX * T::Real::EPSILON * T::Real::EPSILON;
    if !(0..gram.ncols()).all(|j| safe.contains(&gram[(j, j)].re())) {
        return Ok(false);
    }
    mirror_lower(gram.view_mut());
    eigenvalues_exceed(
        gram.view(),
        norm_from_below(gram.view())? / T::Real::from_usize(most),
    )
}

/// The lower triangle of AᴴA, with zeros above it.
pub(crate) fn gram<T: Scalar>(a: MatRef<'_, T>) -> Result<Mat<T>> {
    let (m, n) = a.shape();
    sum_over_rows(m, (n, n), &|rows, mut sum| {
        let height = cached_rows::<T>(n).max(4 * tuning::get().gram_rows);
        for top in rows.clone().step_by(height) {
            let block = a.rows(top..rows.end.min(top + height));
            multiply_add_lower(sum.reborrow(), T::ONE, block.adjoint(), block);
        }
    })
}

/// The sum of what `add` makes of each of some ranges that cover `0..m`. It gets a matrix of zeros
/// of the given shape to add to. The ranges depend on the shapes alone.
fn sum_over_rows<T: Scalar>(
    m: usize,
    (rows, cols): (usize, usize),
    add: &(dyn Fn(Range<usize>, MatMut<'_, T>) + Sync),
) -> Result<Mat<T>> {
    let height = part_height::<T>(m, cols);
    let parts: Vec<_> = (0..m)
        .step_by(height)
        .map(|top| top..m.min(top + height))
        .collect();
    let mut sum = matrix(rows, cols)?;
    sum_of_parts(
        sum.view_mut(),
        &parts,
        threads::work([m, rows, cols / 2 + threads::PASS]),
        add,
    )?;
    Ok(sum)
}
