//! The problem in safe units.
//!
//! Each column of A and of B is divided by a power of two that brings its largest entry near 1.
//! That is exact, and is done as blocks of rows are read, so neither is copied.

use core_mat::kernels::vector::scale_in;
use core_mat::kernels::{Measure, copy_scaled_in, measure_columns};
use core_mat::scratch::{Scratch, vector_len};
use core_mat::simd::{HAS_SIMD, Lanes, for_chunks};
use core_mat::{MatMut, MatRef, Real, Scalar, dispatch, threads};

use super::LeastSquaresOptions;
use crate::door::error::{Error, Result};
use crate::door::input::{check_argument, check_shape, unit_of, unscale, unscale_by_ratio};

/// A·diag(`factors`) and B·diag(`b_factors`).
pub(super) struct System<'a, T: Scalar> {
    pub a: MatRef<'a, T>,
    /// `None` stands for zeros.
    b: Option<MatRef<'a, T>>,
    pub factors: &'a [T::Real],
    pub b_factors: &'a [T::Real],
    /// λ, in the caller's units.
    pub ridge: T::Real,
    /// How well the entries are known, as a share of their size.
    pub precision: T::Real,
    pub cutoff: T::Real,
    /// The cut-off for values that stand far below all others. It is no less.
    pub cutoff_past_gap: T::Real,
}

/// The scratch that [`System::new`] takes.
pub(super) const fn scratch_len(cols: usize, sides: usize) -> usize {
    vector_len(cols).saturating_add(vector_len(sides))
}

impl<'a, T: Scalar<Real = R>, R: Real> System<'a, T> {
    /// `sizes` are the largest entries of the columns of A and then B, if they are known to be finite.
    pub fn new(
        options: LeastSquaresOptions,
        a: MatRef<'a, T>,
        b: MatRef<'a, T>,
        sizes: Option<&[R]>,
        scratch: &mut Scratch<'a, T>,
    ) -> Result<Self> {
        let (m, n) = a.shape();
        check_shape("b", b.shape(), (m, b.ncols()))?;
        let precision = R::from_f64(options.precision).max(R::EPSILON);
        let (ridge, cutoff) = (R::from_f64(options.ridge), options.cutoff_for::<T>());
        let cutoff_past_gap = R::from_f64(options.cutoff.unwrap_or(cutoff.max(5e-15)));
        let cutoff = R::from_f64(cutoff);
        let invalid = |name, range| Err(Error::InvalidOption { name, range });
        if !(options.ridge >= 0.0 && ridge.is_finite()) {
            return invalid("the ridge", "finite and not negative");
        }
        if !(0.0..=0.25).contains(&options.precision) {
            return invalid("the precision", "from 0 to 1/4");
        }
        if !(R::ZERO..=R::ONE).contains(&cutoff) {
            return invalid("the cut-off", "from 0 to 1");
        }

        let (factors, b_factors) = (scratch.reals(n), scratch.reals(b.ncols()));
        if let Some(sizes) = sizes {
            factors.copy_from_slice(&sizes[..n]);
            b_factors.copy_from_slice(&sizes[n..]);
        } else if !largest_of_columns(a, factors) {
            unit_of(a)?;
        } else if !largest_of_columns(b, b_factors) {
            check_argument("b", b)?;
        }
        // A column of zeros has no unit of its own.
        let overall = MatRef::from(&*factors).norm_max();
        for factor in &mut *factors {
            let largest = if *factor == R::ZERO { overall } else { *factor };
            *factor = R::ONE / largest.max(ridge.sqrt()).binade();
        }
        b_factors.iter_mut().for_each(|x| *x = R::ONE / x.binade());
        Ok(Self {
            a,
            b: Some(b),
            factors,
            b_factors,
            ridge,
            precision,
            cutoff,
            cutoff_past_gap,
        })
    }

    /// The same system with only some of its right-hand sides.
    #[cfg(feature = "alloc")]
    pub fn sides(&self, range: core::ops::Range<usize>) -> Self {
        Self {
            b: self.b.map(|b| b.cols(range.clone())),
            b_factors: &self.b_factors[range],
            ..*self
        }
    }

    /// The rows that [`rows`](Self::rows) writes, with a right-hand side of zeros.
    pub fn unforced(&self) -> Self {
        Self {
            b: None,
            ridge: if self.has_wide_ridge() {
                R::ZERO
            } else {
                self.ridge
            },
            ..*self
        }
    }

    /// Whether there is a ridge that is not among the rows, since it would have more of them than A.
    pub fn has_wide_ridge(&self) -> bool {
        self.ridge > R::ZERO && self.a.nrows() < self.a.ncols()
    }

    /// An entry of A, in the safe units.
    pub fn entry(&self, i: usize, j: usize) -> T {
        self.a[(i, j)].times(self.factors[j])
    }

    /// Takes a solution and its residual back to the caller's units.
    pub fn unscale(&self, mut x: MatMut<'_, T>, mut residual: MatMut<'_, T>) -> Result {
        for (j, &b_factor) in self.b_factors.iter().enumerate() {
            unscale(residual.col_mut(j), R::ONE / b_factor)?;
            for (x, &factor) in x.col_mut(j).iter_mut().zip(self.factors) {
                unscale_by_ratio(core::slice::from_mut(x), factor, b_factor)?;
            }
        }
        Ok(())
    }

    /// The shape of A.
    pub fn shape(&self) -> (usize, usize) {
        self.a.shape()
    }

    /// The ridge on unknown `j`, in the safe units.
    pub fn penalty(&self, j: usize) -> R {
        self.ridge * self.factors[j] * self.factors[j]
    }

    /// The rows of A and, if it is not wide, the rows √λ·I that a ridge puts below them.
    pub fn height(&self) -> usize {
        let (m, n) = self.shape();
        if m >= n && self.ridge > R::ZERO {
            m + n
        } else {
            m
        }
    }

    /// Writes those rows from `top` on, as many as `block` holds.
    pub fn rows(&self, top: usize, block: MatMut<'_, T>) {
        let (m, end) = (self.a.nrows(), top + block.nrows());
        let (block, mut below) = block.split_rows(end.min(m) - top.min(m));
        load(block, self.a.rows(top.min(m)..end.min(m)), self.factors);
        if below.nrows() > 0 {
            below.fill(T::ZERO);
            let first = top.max(m) - m;
            (0..below.nrows())
                .for_each(|i| below[(i, first + i)] = T::from_real(self.penalty(first + i).sqrt()));
        }
    }

    /// Writes the rows of B from `top` on, as many as `block` holds.
    pub fn b_rows(&self, top: usize, mut block: MatMut<'_, T>) {
        let rows = top..top + block.nrows();
        match self.b {
            Some(b) => load(block, b.rows(rows), self.b_factors),
            None => block.fill(T::ZERO),
        }
    }
}

fn load<T: Scalar>(block: MatMut<'_, T>, a: MatRef<'_, T>, factors: &[T::Real]) {
    dispatch!(Scalar: load_in(block: MatMut<'a, T>, a: MatRef<'a, T>, factors: &'a [T::Real]))
}

#[inline(always)]
fn load_in<T: Scalar, V: Lanes<T>>(
    mut block: MatMut<'_, T>,
    a: MatRef<'_, T>,
    factors: &[T::Real],
) {
    if HAS_SIMD && a.is_col_major() {
        for (j, &factor) in factors.iter().enumerate() {
            let (to, from, factor) = (block.col_mut(j), a.col(j), V::splat_parts(factor));
            for_chunks::<T, V>(
                to.len(),
                #[inline(always)]
                |at| at.store(to, factor.mul_parts(at.load(from))),
            );
        }
        return;
    }
    copy_scaled_in::<T, V>(
        block.reborrow(),
        T::from_parts(T::Real::ONE, T::Real::ONE),
        a,
    );
    for (j, &factor) in factors.iter().enumerate() {
        scale_in::<T, V>(block.col_mut(j), T::from_real(factor));
    }
}

/// Finds the largest magnitude in each column, and says whether all were finite.
pub(super) fn largest_of_columns<T: Scalar>(a: MatRef<'_, T>, largest: &mut [T::Real]) -> bool {
    let work = threads::work([a.nrows(), a.ncols(), threads::PASS]);
    // Short rows are not worth cutting.
    let least = if a.is_col_major() { 1 } else { 16 };
    let width = a.ncols().div_ceil(threads::count(work)).max(least);
    threads::for_each(
        work,
        largest.chunks_mut(width).enumerate(),
        |(k, largest)| {
            let a = a.cols(k * width..k * width + largest.len());
            measure_columns(largest, Measure::Largest, a);
        },
    );
    largest.iter().all(|x| x.is_finite())
}
