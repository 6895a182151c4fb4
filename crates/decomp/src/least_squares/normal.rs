//! The normal equations AᴴA·X = AᴴB: forming them, and solving them for many right-hand sides.
//!
//! Scaling by powers of two changes no digit of a sum, so data of moderate size is scaled only after it
//! has been summed. One pass then finds AᴴA, AᴴB and the sizes of the columns, where there would be
//! three. That pays for the benchmark's `ridge` rows.
//!
//! Refinement in doubled precision costs ten times the products that give X. With many right-hand sides
//! it is nearly all of the time, and if A is well conditioned it only corrects the last digit or two. So
//! it is then left out. That pays for the `least-squares` row with 300 right-hand sides.

use alloc::vec::Vec;
use core::ops::Range;

use core_mat::kernels::{Measure, add_scaled, measure_columns, multiply_add, multiply_add_lower};
use core_mat::{Mat, MatMut, MatRef, Real, Scalar, threads};

use super::basis::scale_rows;
use super::shortcuts::Inverse;
use super::system::System;
use crate::door::error::{Error, Result};
use crate::door::memory::{copy, listed, matrix, matrix_buffer, vector};
use crate::factor::products::inner_products;
use crate::factor::qr::tall::even_height;
use crate::tuning;

/// The fewest right-hand sides that may go unrefined.
const MANY: usize = 32;

/// The bound on κ² up to which the errors of the normal equations are, like those of QR, a few times κ·ε.
const DIRECT: usize = 32;

/// The bound up to which they are after one correction, and lose at most two or three digits.
const CORRECTED: usize = 1024;

/// The sums over the rows, in the caller's units.
pub(super) struct Sums<T: Scalar> {
    /// The lower triangle of AᴴA, and beside it AᴴB.
    products: Mat<T>,
    /// The largest entry of each column of A, and then of B.
    pub sizes: Vec<T::Real>,
}

impl<T: Scalar<Real = R>, R: Real> Sums<T> {
    /// The sums, unless an entry is not finite, or they or the `ridge` come near the ends of the range.
    pub fn of(a: MatRef<'_, T>, b: MatRef<'_, T>, ridge: R) -> Result<Option<Self>> {
        let ((m, n), q) = (a.shape(), b.ncols());
        let mut largest = matrix::<R>(n + q, parts(m, n).len())?;
        let items = parts(m, n).zip(largest.as_mut_slice().chunks_mut(n + q));
        let products = sum((m, n, n + q), items, |(rows, largest), sum| {
            let ((mut gram, mut beside), mut sizes) = (sum.split_cols(n), vector(n + q)?);
            for rows in blocks(rows) {
                let (a, b) = (a.rows(rows.clone()), b.rows(rows));
                multiply_add_lower(gram.reborrow(), T::ONE, a.adjoint(), a);
                multiply_add(beside.reborrow(), T::ONE, a.adjoint(), b);
                measure_columns(&mut sizes[..n], Measure::Largest, a);
                measure_columns(&mut sizes[n..], Measure::Largest, b);
                (largest.iter_mut().zip(&sizes)).for_each(|(most, &size)| *most = most.max(size));
            }
            Ok(())
        })?;
        let sizes = listed(largest.view().row_iter().map(MatRef::norm_max))?;
        let most = R::MAX.sqrt().sqrt();
        let is_moderate = |size: &R| *size == R::ZERO || (R::ONE / most..most).contains(size);
        let is_safe =
            products.norm_max().is_finite() && sizes.iter().all(is_moderate) && ridge.sqrt() < most;
        Ok(is_safe.then_some(Self { products, sizes }))
    }

    /// The lower triangle of AᴴA + λ, in the system's units.
    pub fn gram(&self, system: &System<'_, T>) -> Result<Mat<T>> {
        let gram = scaled(
            self.products.cols(..system.shape().1),
            system.factors,
            system.factors,
        )?;
        Ok(with_ridge(gram, system))
    }

    /// AᴴB, in the system's units.
    pub fn gradient(&self, system: &System<'_, T>) -> Result<Mat<T>> {
        scaled(
            self.products.cols(system.shape().1..),
            system.factors,
            system.b_factors,
        )
    }

    /// X and its residual in the caller's units and in working precision, if that is the better bargain.
    pub fn solve_many(
        &self,
        system: &System<'_, T>,
        b: MatRef<'_, T>,
        inverse: &Inverse<T>,
    ) -> Result<Option<(Mat<T>, Mat<T>)>> {
        if b.ncols() < MANY || inverse.squared_condition > R::from_usize(CORRECTED) {
            return Ok(None);
        }
        let (a, l, mut residual) = (system.a, inverse.factor(), copy(b)?);
        let step = |mut x: Mat<T>, residual: &mut Mat<T>| {
            scale_rows(x.view_mut(), |i| system.factors[i]);
            l.solve(x.view_mut());
            l.adjoint().solve(x.view_mut());
            scale_rows(x.view_mut(), |i| system.factors[i]);
            multiply_add(residual.view_mut(), -T::ONE, a, x.view());
            x
        };
        let mut x = step(copy(self.products.cols(a.ncols()..))?, &mut residual);
        if inverse.squared_condition > R::from_usize(DIRECT) {
            let mut gradient = inner_products(a, residual.view())?;
            add_scaled(
                gradient.as_mut_slice(),
                T::from_real(-system.ridge),
                x.as_slice(),
            );
            add_scaled(
                x.as_mut_slice(),
                T::ONE,
                step(gradient, &mut residual).as_slice(),
            );
        }
        Ok(Some((x, residual)))
    }
}

/// The lower triangle of AᴴA + λ for data of any size, which is scaled as it is read.
pub(super) fn gram<T: Scalar>(system: &System<'_, T>) -> Result<Mat<T>> {
    let (m, n) = system.shape();
    let gram = sum((m, n, n), parts(m, n), |rows, mut sum| {
        let mut memory = matrix_buffer(block_height().min(m), n)?;
        for rows in blocks(rows) {
            let mut a = memory.matrix(rows.len(), n);
            system.rows(rows.start, a.reborrow());
            multiply_add_lower(sum.reborrow(), T::ONE, a.view().adjoint(), a.view());
        }
        Ok(())
    })?;
    Ok(with_ridge(gram, system))
}

fn with_ridge<T: Scalar>(mut gram: Mat<T>, system: &System<'_, T>) -> Mat<T> {
    (0..gram.ncols())
        .for_each(|j| gram[(j, j)] = T::from_real(gram[(j, j)].re() + system.penalty(j)));
    gram
}

fn scaled<T: Scalar>(a: MatRef<'_, T>, rows: &[T::Real], cols: &[T::Real]) -> Result<Mat<T>> {
    let mut a = copy(a)?;
    for (j, &col) in cols.iter().enumerate() {
        (a.col_mut(j).iter_mut().zip(rows)).for_each(|(x, &row)| *x = x.times(row).times(col));
    }
    Ok(a)
}

/// The n×`width` sum of what `add` makes of each of the `items`, which share m rows.
fn sum<T: Scalar, I: Send>(
    (m, n, width): (usize, usize, usize),
    items: impl ExactSizeIterator<Item = I>,
    add: impl Fn(I, MatMut<'_, T>) -> Result + Sync,
) -> Result<Mat<T>> {
    let (mut total, work) = (
        matrix(n, width)?,
        threads::work([m, n, width + threads::PASS]),
    );
    threads::sum_of_items(total.view_mut(), items, work, add).ok_or(Error::OutOfMemory)??;
    Ok(total)
}

/// The rows that each have a sum of their own.
#[inline]
fn parts(m: usize, n: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    let height = even_height(m, (m / 16).max(2 * n).max(block_height()));
    (0..m)
        .step_by(height)
        .map(move |top| top..m.min(top + height))
}

/// The rows that are used several times while they are in cache.
#[inline]
fn blocks(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let (end, height) = (rows.end, block_height());
    rows.step_by(height)
        .map(move |top| top..end.min(top + height))
}

#[inline]
fn block_height() -> usize {
    2 * tuning::get().gram_rows
}
