//! A symmetric-definite pencil (A, B) in balanced units, and the check of its eigenpairs.
//!
//! Eigenpairs are right if XᵀAX = Λ and XᵀBX = I. Entry (i, j) of either product cannot be had more
//! closely than the rounding errors of its own terms. If |aₖₗ| ≤ dₖ·dₗ, those are about
//! ε·‖D·xᵢ‖·‖D·xⱼ‖, and the check holds each entry to that. So a small eigenvalue is not excused by a
//! large one, and the units of the variables do not matter.

use alloc::vec::Vec;

use core_mat::kernels::{matrix_vector_add, norm, scale};
use core_mat::{Mat, MatMut, MatRef, Real};

use crate::door::error::{Error, Result};
use crate::door::input::unscale_by_ratio;
use crate::door::memory::{copy, vector};

/// F·A·F and F·B·F, where the diagonal F holds powers of two that bring B's diagonal near 1.
pub(super) struct Pencil<T: Real> {
    /// Its largest entry is also brought near [`ceiling`].
    pub a: Form<T>,
    pub b: Form<T>,
    f: Vec<T>,
    /// The unit of F·A·F.
    unit: T,
}

/// As high as A can go with room for its products, which leaves the most range for small values.
fn ceiling<T: Real>() -> T {
    (T::MAX * T::EPSILON * T::EPSILON).binade()
}

impl<T: Real> Pencil<T> {
    /// Balances two finite matrices, and averages each with its transpose.
    pub fn new(a: MatRef<'_, T>, b: MatRef<'_, T>) -> Result<Self> {
        let mut f = vector(b.ncols())?;
        for (k, f) in f.iter_mut().enumerate() {
            *f = T::ONE / b[(k, k)].abs().sqrt().binade().max(T::MIN_POSITIVE.sqrt());
        }
        let (mut a, b) = (balanced(a, &f)?, balanced(b, &f)?);
        let unit = a.norm_max().binade();
        // Two factors, because their product may be out of range.
        if unit < T::ONE {
            scale(a.as_mut_slice(), T::ONE / unit);
        }
        scale(a.as_mut_slice(), ceiling::<T>() / unit.max(T::ONE));
        let (a, b) = (Form::new(a)?, Form::new(b)?);
        Ok(Self { a, b, f, unit })
    }

    /// Whether no error of the pairs is over `slack` times what rounding would cause.
    pub fn accepts(&self, values: &[T], x: &Mat<T>, slack: T) -> Result<bool> {
        Ok(self.a.is_diagonal(x, |i| values[i], slack)?
            && self.b.is_diagonal(x, |_| T::ONE, slack)?)
    }

    /// Turns its pairs into those of the caller's pencil.
    pub fn unbalance(&self, values: &mut [T], x: &mut Mat<T>) -> Result {
        for j in 0..x.ncols() {
            (x.col_mut(j).iter_mut().zip(&self.f)).for_each(|(x, &f)| *x *= f);
        }
        if !x.norm_max().is_finite() {
            return Err(Error::Overflow);
        }
        unscale_by_ratio(values, self.unit, ceiling())
    }
}

/// F·(A + Aᵀ)/2·F.
fn balanced<T: Real>(a: MatRef<'_, T>, f: &[T]) -> Result<Mat<T>> {
    let a = if a.is_col_major() { a } else { a.t() };
    let (mut sum, mut col) = (copy(a.t())?, vector(f.len())?);
    for j in 0..f.len() {
        MatMut::from_col_major(&mut col, f.len(), 1).copy_from(a.cols(j..=j));
        for ((x, &mirrored), &row) in sum.col_mut(j).iter_mut().zip(&col).zip(f) {
            *x = (T::HALF * *x + T::HALF * mirrored) * (row * f[j]);
        }
    }
    Ok(sum)
}

/// A symmetric M, with what the check needs to know of the size of its entries.
pub(super) struct Form<T: Real> {
    pub m: Mat<T>,
    /// The diagonal of D. Each row of D⁻¹·M·D⁻¹ has a largest entry near 1, or is zero.
    d: Vec<T>,
    /// The usual rounding error in entry (i, j) of XᵀMX, over ‖D·xᵢ‖·‖D·xⱼ‖.
    rounding: T,
}

impl<T: Real> Form<T> {
    /// Finds D by Ruiz's iteration, which halves the exponent of each row's size in a step.
    fn new(m: Mat<T>) -> Result<Self> {
        let n = m.ncols();
        let (mut inverse, mut sizes, mut spare) = (vector(n)?, vector(n)?, vector(n)?);
        inverse.fill(T::ONE);
        for _ in 0..16 {
            for j in 0..n {
                sizes[j] =
                    MatRef::from(weighted(m.col(j), &inverse, &mut spare)).norm_max() * inverse[j];
            }
            let four = T::from_usize(4);
            if (sizes.iter()).all(|&size| size == T::ZERO || (T::ONE / four..=four).contains(&size))
            {
                break;
            }
            (0..n)
                .filter(|&j| sizes[j] > T::ZERO)
                .for_each(|j| inverse[j] /= sizes[j].sqrt());
        }
        // A row of zeros has no size of its own, and counts as one of the smallest.
        let smallest = (0..n)
            .filter(|&j| sizes[j] > T::ZERO)
            .map(|j| inverse[j])
            .reduce(Real::max);
        (0..n)
            .filter(|&j| sizes[j] == T::ZERO)
            .for_each(|j| inverse[j] = smallest.unwrap_or(T::ONE));

        // A few steps of the power method come near ‖D⁻¹·M·D⁻¹‖.
        let (mut x, mut length) = (sizes, T::ONE);
        (0..n).for_each(|j| x[j] = irregular::<T>(j) / T::from_usize(n).sqrt());
        for _ in 0..3 {
            let image = times(m.view(), weighted(&x, &inverse, &mut spare))?;
            length = norm(weighted(&image, &inverse, &mut x));
            scale(&mut x, T::ONE / length.max(T::EPSILON));
        }
        let growth = T::from_usize(n).sqrt() * T::ONE.max(length);
        let (mut d, rounding) = (inverse, growth * T::EPSILON);
        d.iter_mut().for_each(|d| *d = T::ONE / *d);
        Ok(Self { m, d, rounding })
    }

    /// Whether XᵀMX has this `diagonal` and nothing else. It is tried on one irregular vector, which
    /// takes O(n²) and shows an error in any row.
    fn is_diagonal(&self, x: &Mat<T>, diagonal: impl Fn(usize) -> T, slack: T) -> Result<bool> {
        let n = x.ncols();
        let (mut sizes, mut probe) = (vector(n)?, vector(n)?);
        (0..n).for_each(|j| sizes[j] = norm(weighted(x.col(j), &self.d, &mut probe)));
        (0..n).for_each(|j| probe[j] = irregular::<T>(j) / sizes[j]);
        let image = times(x.t(), &times(self.m.view(), &times(x.view(), &probe)?)?)?;
        let error = |i: usize| (image[i] - diagonal(i) * probe[i]).abs();
        Ok((0..n).all(|i| error(i) <= slack * self.rounding * sizes[i]))
    }
}

/// Entry `j` of a vector with no pattern, whose magnitudes are from ½ to 1.
fn irregular<T: Real>(j: usize) -> T {
    let hash = (j as u32 + 1).wrapping_pow(2).wrapping_mul(0x9e37_79b9) as i32;
    let part = T::HALF * T::from_f64(f64::from(hash) / f64::from(i32::MAX));
    part + T::HALF.copysign(part)
}

/// Each entry of `x` times its weight, in `out`.
fn weighted<'a, T: Real>(x: &[T], weights: &[T], out: &'a mut [T]) -> &'a [T] {
    (out.iter_mut().zip(x).zip(weights)).for_each(|((out, &x), &weight)| *out = x * weight);
    out
}

fn times<T: Real>(m: MatRef<'_, T>, x: &[T]) -> Result<Vec<T>> {
    let mut y = vector(m.nrows())?;
    matrix_vector_add(&mut y, T::ONE, m, x);
    Ok(y)
}
