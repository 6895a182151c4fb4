//! The inverse of a symmetric positive definite matrix.
//!
//! A small one is *swept*: sweeping on k exchanges the roles of xₖ and yₖ in y = A·x and keeps A
//! symmetric, so after every k it holds −A⁻¹. That is three times the arithmetic of a Cholesky
//! factorization, but all of it in whole columns, and a row's few gaps leave no time for more.
//!
//! The benchmark row `impute` pays for the sweep. It takes about 1.45 times as long if every row's
//! inverse comes from a Cholesky factor, as a large one does.

use alloc::vec::Vec;

use core_mat::simd::{Kernel, Lanes, MAX_LANES};
use core_mat::{Mat, MatMut, Scalar};
use decomp::{Factors, Triangle, cholesky};

use super::memory::{copy, list, matrix, zeros};
use super::{Error, Result};
use crate::tuning;

/// A pivot under this share of its diagonal entry is rounding error.
const LEAST_PIVOT: f64 = 1e-13;

/// Room for one inverse after another.
pub(super) struct Inverse {
    entries: Vec<f64>,
    order: usize,
    stride: usize,
    /// The determinant of the latest matrix is this factor times e to this power.
    determinant: (f64, f64),
}

impl Inverse {
    /// Room for matrices up to this order.
    pub fn new(most: usize) -> Result<Self> {
        Ok(Self {
            entries: zeros((most + 1) * most.next_multiple_of(MAX_LANES))?,
            order: 0,
            stride: 0,
            determinant: (1.0, 0.0),
        })
    }

    /// Inverts the part of `a` in the rows and columns `picked`.
    #[inline(always)]
    pub fn of_part<V: Lanes<f64>>(&mut self, a: &Mat<f64>, picked: &[u32]) -> Result {
        let (order, stride) = (picked.len(), picked.len().next_multiple_of(V::LEN));
        (self.order, self.stride) = (order, stride);
        let (entries, spare) = self.entries.split_at_mut(order * stride);
        for (to, &j) in entries.chunks_exact_mut(stride.max(1)).zip(picked) {
            let from = a.col(j as usize);
            V::zero().store(&mut to[stride - V::LEN..]);
            for (to, &i) in to.iter_mut().zip(picked) {
                *to = from[i as usize];
            }
        }
        if order >= tuning::get().swept_order {
            let part = MatMut::from_col_stride(entries, order, order, stride);
            let l = factor(copy(part.view())?)?;
            self.determinant = (1.0, invert_factored(&l, part)?);
            return Ok(());
        }
        let (mut product, mut power) = (1.0, 0.0);
        for (k, &j) in picked.iter().enumerate() {
            let pivot = entries[k * stride + k];
            if pivot > LEAST_PIVOT * a[(j as usize, j as usize)] {
                match (1e-200..1e200).contains(&(product * pivot)) {
                    true => product *= pivot,
                    false => power += libm::log(pivot),
                }
                sweep::<V>(entries, k, &mut spare[..stride]);
            } else {
                return Err(Error::SingularCovariance);
            }
        }
        entries.iter_mut().for_each(|x| *x = -*x);
        self.determinant = (product, power);
        Ok(())
    }

    /// The logarithm of the determinant of the matrix that was last inverted.
    pub fn log_determinant(&self) -> f64 {
        libm::log(self.determinant.0) + self.determinant.1
    }

    /// Column `k` of the latest inverse.
    #[inline(always)]
    pub fn col(&self, k: usize) -> &[f64] {
        &self.entries[k * self.stride..][..self.order]
    }
}

/// Sweeps on `k`. The columns of `a` are as long as `pivot_col`, which is whole registers.
#[inline(always)]
fn sweep<V: Lanes<f64>>(a: &mut [f64], k: usize, pivot_col: &mut [f64]) {
    let stride = pivot_col.len();
    let from = a[k * stride..][..stride].chunks_exact(V::LEN);
    for (to, from) in pivot_col.chunks_exact_mut(V::LEN).zip(from) {
        V::load(from).store(to);
    }
    let reciprocal = 1.0 / pivot_col[k];
    for (j, col) in a.chunks_exact_mut(stride).enumerate() {
        let factor = pivot_col[j] * reciprocal;
        let pairs = col
            .chunks_exact_mut(V::LEN)
            .zip(pivot_col.chunks_exact(V::LEN));
        if j == k {
            for (to, from) in pairs {
                (V::splat(reciprocal) * V::load(from)).store(to);
            }
            col[k] = -reciprocal;
        } else {
            for (to, from) in pairs {
                V::splat(factor)
                    .neg_mul_add(V::load(from), V::load(to))
                    .store(to);
            }
            col[k] = factor;
        }
    }
}

/// The L of A = L·Lᵀ, in place of the lower triangle.
pub(super) fn factor(mut a: Mat<f64>) -> Result<Mat<f64>> {
    let least = list((0..a.nrows()).map(|k| LEAST_PIVOT * a[(k, k)]))?;
    let is_sound = cholesky::factor_in_place(a.view_mut(), Triangle::Lower).is_ok()
        && (0..a.nrows()).all(|k| a[(k, k)] * a[(k, k)] > least[k]);
    is_sound.then_some(a).ok_or(Error::SingularCovariance)
}

/// Writes the inverse of L·Lᵀ, and returns the logarithm of the determinant of L·Lᵀ.
pub(super) fn invert_factored(l: &Mat<f64>, inverse: MatMut<'_, f64>) -> Result<f64> {
    let factors = Factors::cholesky(l, Triangle::Lower)?;
    factors
        .inverse_into(inverse)
        .or(Err(Error::SingularCovariance))?;
    Ok(factors.log_determinant().log_abs)
}

/// A⁻¹, for an A with both its triangles.
pub(super) fn invert(a: &Mat<f64>) -> Result<Mat<f64>> {
    struct Whole<'a>(&'a mut Inverse, &'a Mat<f64>);
    impl Kernel<f64> for Whole<'_> {
        type Output = Result;
        #[inline(always)]
        fn run<V: Lanes<f64>>(self) -> Result {
            let all = list(0..self.1.nrows() as u32)?;
            self.0.of_part::<V>(self.1, &all)
        }
    }
    let n = a.nrows();
    let (mut inverse, mut result) = (Inverse::new(n)?, matrix(n, n)?);
    f64::dispatch(Whole(&mut inverse, a))?;
    (0..n).for_each(|j| result.col_mut(j).copy_from_slice(inverse.col(j)));
    Ok(result)
}
