//! A symmetric-definite pencil (A, B) in balanced units, and the check of its eigenpairs.
//!
//! Eigenpairs are right if XᴴAX = Λ and XᴴBX = I. Entry (i, j) of either product cannot be had more
//! closely than the rounding errors of its own terms. If |aₖₗ| ≤ dₖ·dₗ, those are about
//! ε·‖D·xᵢ‖·‖D·xⱼ‖, and the check holds each entry to that. So a small eigenvalue is not excused by a
//! large one, and the units of the variables do not matter.

use alloc::vec::Vec;

use core_mat::kernels::{matrix_vector_add, norm, scale};
use core_mat::{ConjRef, Mat, MatMut, MatRef, Real, Scalar};

use crate::door::error::{Error, Result};
use crate::door::input::unscale_by_ratio;
use crate::door::memory::{listed, matrix, vector};

/// F·A·F and F·B·F, where the diagonal F holds powers of two that bring B's diagonal near 1.
pub(super) struct Pencil<T: Scalar> {
    /// Its largest entry is also brought near [`ceiling`].
    pub a: Form<T>,
    pub b: Form<T>,
    f: Vec<T::Real>,
    /// The unit of F·A·F.
    unit: T::Real,
}

/// As high as A can go with room for its products, which leaves the most range for small values.
fn ceiling<R: Real>() -> R {
    (R::MAX * R::EPSILON * R::EPSILON).binade()
}

impl<T: Scalar<Real = R>, R: Real> Pencil<T> {
    /// Balances two finite matrices, and averages each with its adjoint.
    pub fn new(a: MatRef<'_, T>, b: MatRef<'_, T>) -> Result<Self> {
        let mut f = vector(b.ncols())?;
        for (k, f) in f.iter_mut().enumerate() {
            *f = R::ONE / b[(k, k)].abs().sqrt().binade().max(R::MIN_POSITIVE.sqrt());
        }
        let (mut a, b) = (balanced(a, &f)?, balanced(b, &f)?);
        let unit = a.norm_max().binade();
        // Two factors, because their product may be out of range.
        if unit < R::ONE {
            scale(T::parts_mut(a.as_mut_slice()), R::ONE / unit);
        }
        scale(
            T::parts_mut(a.as_mut_slice()),
            ceiling::<R>() / unit.max(R::ONE),
        );
        let (a, b) = (Form::new(a)?, Form::new(b)?);
        Ok(Self { a, b, f, unit })
    }

    /// Whether no error of the pairs is over `slack` times what rounding would cause.
    pub fn accepts(&self, values: &[R], x: &Mat<T>, slack: R) -> Result<bool> {
        Ok(self.a.is_diagonal(x, |i| values[i], slack)?
            && self.b.is_diagonal(x, |_| R::ONE, slack)?)
    }

    /// Whether rounding the entries could change each of these values by as much as `error`.
    pub fn tolerates(&self, values: &[R], x: &Mat<T>, error: R) -> Result<bool> {
        let (a, b) = (self.a.sizes(x)?, self.b.sizes(x)?);
        let change = |j: usize| {
            self.a.rounding * a[j] * a[j] + self.b.rounding * b[j] * b[j] * values[j].abs()
        };
        Ok((0..values.len()).all(|j| error <= change(j)))
    }

    /// An eigenvalue of the caller's pencil, as one of this.
    pub fn balanced_value(&self, value: f64) -> f64 {
        let (unit, ceiling) = (self.unit.to_f64(), ceiling::<R>().to_f64());
        value / unit.min(1.0) * (ceiling / unit.max(1.0))
    }

    /// Turns its pairs into those of the caller's pencil.
    pub fn unbalance(&self, values: &mut [R], x: &mut Mat<T>) -> Result {
        for j in 0..x.ncols() {
            (x.col_mut(j).iter_mut().zip(&self.f)).for_each(|(x, &f)| *x = x.times(f));
        }
        if !x.norm_max().is_finite() {
            return Err(Error::Overflow);
        }
        unscale_by_ratio(values, self.unit, ceiling())
    }
}

/// F·(A + Aᴴ)/2·F.
fn balanced<T: Scalar<Real = R>, R: Real>(a: MatRef<'_, T>, f: &[R]) -> Result<Mat<T>> {
    let a = if a.is_col_major() {
        a.into()
    } else {
        a.adjoint()
    };
    let (mut sum, mut col) = (matrix::<T>(f.len(), f.len())?, vector::<T>(f.len())?);
    sum.copy_from(a.adjoint());
    for j in 0..f.len() {
        MatMut::from_col_major(&mut col, f.len(), 1).copy_from(a.cols(j..=j));
        for ((x, &mirrored), &row) in sum.col_mut(j).iter_mut().zip(&col).zip(f) {
            *x = (x.times(R::HALF) + mirrored.times(R::HALF)).times(row * f[j]);
        }
    }
    Ok(sum)
}

/// A Hermitian M, with what the check needs to know of the size of its entries.
pub(super) struct Form<T: Scalar> {
    pub m: Mat<T>,
    /// The diagonal of D. Each row of D⁻¹·M·D⁻¹ has a largest entry near 1, or is zero.
    d: Vec<T::Real>,
    /// The usual rounding error in entry (i, j) of XᴴMX, over ‖D·xᵢ‖·‖D·xⱼ‖.
    rounding: T::Real,
}

impl<T: Scalar<Real = R>, R: Real> Form<T> {
    /// Finds D by Ruiz's iteration, which halves the exponent of each row's size in a step.
    fn new(m: Mat<T>) -> Result<Self> {
        let n = m.ncols();
        let (mut inverse, mut sizes, mut spare) = (vector::<R>(n)?, vector(n)?, vector(n)?);
        inverse.fill(R::ONE);
        for _ in 0..16 {
            for j in 0..n {
                sizes[j] =
                    MatRef::from(weighted(m.col(j), &inverse, &mut spare)).norm_max() * inverse[j];
            }
            let four = R::from_usize(4);
            if (sizes.iter()).all(|&size| size == R::ZERO || (R::ONE / four..=four).contains(&size))
            {
                break;
            }
            (0..n)
                .filter(|&j| sizes[j] > R::ZERO)
                .for_each(|j| inverse[j] /= sizes[j].sqrt());
        }
        // A row of zeros has no size of its own, and counts as one of the smallest.
        let smallest = (0..n)
            .filter(|&j| sizes[j] > R::ZERO)
            .map(|j| inverse[j])
            .reduce(Real::max);
        (0..n)
            .filter(|&j| sizes[j] == R::ZERO)
            .for_each(|j| inverse[j] = smallest.unwrap_or(R::ONE));

        // A few steps of the power method come near ‖D⁻¹·M·D⁻¹‖.
        let (mut x, mut length) = (vector(n)?, R::ONE);
        (0..n).for_each(|j| x[j] = T::from_real(irregular::<R>(j) / R::from_usize(n).sqrt()));
        for _ in 0..3 {
            let image = times(m.view(), weighted(&x, &inverse, &mut spare))?;
            length = norm(weighted(&image, &inverse, &mut x));
            scale(T::parts_mut(&mut x), R::ONE / length.max(R::EPSILON));
        }
        let growth = R::from_usize(n).sqrt() * R::ONE.max(length);
        let (mut d, rounding) = (inverse, growth * R::EPSILON);
        d.iter_mut().for_each(|d| *d = R::ONE / *d);
        Ok(Self { m, d, rounding })
    }

    /// ‖D·x‖ for each column.
    fn sizes(&self, x: &Mat<T>) -> Result<Vec<R>> {
        let mut spare = vector(x.nrows())?;
        listed((0..x.ncols()).map(|j| norm(weighted(x.col(j), &self.d, &mut spare))))
    }

    /// Whether XᴴMX has this `diagonal` and nothing else. It is tried on one irregular vector, which
    /// takes O(n²) and shows an error in any row.
    fn is_diagonal(&self, x: &Mat<T>, diagonal: impl Fn(usize) -> R, slack: R) -> Result<bool> {
        let n = x.ncols();
        let (sizes, mut probe) = (self.sizes(x)?, vector(n)?);
        (0..n).for_each(|j| probe[j] = T::from_real(irregular::<R>(j) / sizes[j]));
        let image = times(
            x.adjoint(),
            &times(self.m.view(), &times(x.view(), &probe)?)?,
        )?;
        let error = |i: usize| (image[i] - probe[i].times(diagonal(i))).abs();
        Ok((0..n).all(|i| error(i) <= slack * self.rounding * sizes[i]))
    }
}

/// Entry `j` of a vector with no pattern, whose magnitudes are from ½ to 1.
fn irregular<R: Real>(j: usize) -> R {
    let hash = (j as u32 + 1).wrapping_pow(2).wrapping_mul(0x9e37_79b9) as i32;
    let part = R::HALF * R::from_f64(f64::from(hash) / f64::from(i32::MAX));
    part + R::HALF.copysign(part)
}

/// Each entry of `x` times its weight, in `out`.
fn weighted<'a, T: Scalar<Real = R>, R: Real>(x: &[T], weights: &[R], out: &'a mut [T]) -> &'a [T] {
    (out.iter_mut().zip(x).zip(weights)).for_each(|((out, &x), &weight)| *out = x.times(weight));
    out
}

fn times<'a, T: Scalar>(m: impl Into<ConjRef<'a, T>>, x: &[T]) -> Result<Vec<T>> {
    let m: ConjRef<'_, T> = m.into();
    let mut y = vector(m.nrows())?;
    matrix_vector_add(&mut y, T::ONE, m, x);
    Ok(y)
}
