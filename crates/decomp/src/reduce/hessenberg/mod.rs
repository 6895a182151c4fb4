//! Hessenberg matrices, and reducing any square matrix to one.
//!
//! ```text
//! × × × ×        × × × ×
//! × × × ×  = Q · × × × × · Qᴴ
//! × × × ×        · × × ×
//! × × × ×        · · × ×
//! ```
//!
//! No finite process can make A triangular, since that would solve any polynomial. This is as near as reflectors
//! get, and it takes a step of QR iteration from O(n³) to O(n²). The reduction costs ¹⁰⁄₃n³ flops.

#[cfg(feature = "alloc")]
mod blocked;
mod fused;
mod plain;

use core_mat::kernels::copy_scaled;
use core_mat::scratch::{self, Scratch, matrix_len, vector_len};
use core_mat::simd::{HAS_SIMD, Lanes, for_chunks};
use core_mat::{MatMut, MatRef, Scalar, dispatch};

use super::padded::{self, Padded};
use super::{is_plain, is_zero_but_for};
use crate::door::error::{Error, Result};
use crate::door::input::{check_scratch, order_of, unit_of, unscale};
use crate::door::output::set_identity;
use crate::transform::Reflectors;

/// A = Z·H·Zᴴ, with Z orthogonal or unitary, and H zero below its subdiagonal.
///
/// ```
/// use decomp::Hessenberg;
///
/// let a = [[2.0, 0.0, 1.0], [1.0, 3.0, 2.0], [4.0, 0.0, 5.0_f64]];
/// let mut scratch = [0.0; Hessenberg::<f64>::scratch_len(3)];
/// let mut form = Hessenberg::of(&a, &mut scratch)?;
///
/// // Drive double-shift steps until the last eigenvalue splits off. They are 1, 3 and 6.
/// while form.h()[(2, 1)].abs() > 1e-15 {
///     form.step(0..3, form.shifts(0..3), |_row, _h| {});
/// }
/// assert!([1.0, 3.0, 6.0].iter().any(|value| (value - form.h()[(2, 2)]).abs() < 1e-14));
/// # Ok::<(), decomp::Error>(())
/// ```
#[doc(alias = "dgehrd")]
pub struct Hessenberg<'a, T> {
    pub(crate) h: MatMut<'a, T>,
    /// A solver that wants only the eigenvalues has none. Spare rows of zeros may fill its last register.
    pub(crate) z: Option<MatMut<'a, T>>,
}

impl<'a, T: Scalar> Hessenberg<'a, T> {
    /// The scratch that [`of`](Self::of) needs for a matrix of order `n`. H and Z stay in it.
    pub const fn scratch_len(n: usize) -> usize {
        scratch::total(&[padded::len(n, n), matrix_len(n, n), reduction_len(n)])
    }

    /// Reduces `a`.
    ///
    /// # Errors
    /// If `a` is not square, an entry is not finite, H overflows, or the scratch is too short.
    pub fn of<'b>(a: impl Into<MatRef<'b, T>>, scratch: &'a mut [T]) -> Result<Self, Error> {
        let a = a.into();
        let (n, unit) = (order_of(a)?, unit_of(a)?);
        let mut scratch = check_scratch(scratch, Self::scratch_len(n))?;
        let (mut copy, z) = (Padded::new(n, n, &mut scratch), scratch.matrix(n, n));
        copy_scaled(copy.matrix(), T::Real::ONE / unit, a);
        let mut form = HessenbergReduction::in_place(copy, &mut scratch)?.with_q(Some(z));
        (0..n).try_for_each(|j| unscale(form.h.col_mut(j), unit))?;
        Ok(form)
    }

    /// The matrix H.
    pub fn h(&self) -> MatRef<'_, T> {
        self.h.view()
    }

    /// The matrix Z.
    pub fn z(&self) -> MatRef<'_, T> {
        self.z.as_ref().map_or(self.h().rows(..0), MatMut::view)
    }

    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> Hessenberg<'_, T> {
        Hessenberg {
            h: self.h.reborrow(),
            z: self.z.as_mut().map(MatMut::reborrow),
        }
    }
}

/// H, with the reflectors of Q where they made zeros.
pub(crate) struct HessenbergReduction<'a, T: Scalar> {
    a: MatMut<'a, T>,
    tau: &'a [T::Real],
}

/// The scratch that [`HessenbergReduction::in_place`] takes.
pub(crate) const fn reduction_len(n: usize) -> usize {
    vector_len(n).saturating_mul(if HAS_SIMD { 5 } else { 1 })
}

impl<'a, T: Scalar> HessenbergReduction<'a, T> {
    /// Reduces a scaled matrix.
    pub fn in_place(mut padded: Padded<'a, T>, scratch: &mut Scratch<'a, T>) -> Result<Self> {
        let a = padded.matrix();
        let (n, is_reduced) = (a.ncols(), is_zero_but_for(a.view(), |j| 0..j + 2));
        let tau = scratch.reals(if is_reduced { 0 } else { n - 2 });
        if is_reduced || is_plain(n) {
            plain::reduce(a, tau);
        } else {
            #[cfg(feature = "alloc")]
            let done = blocked::reduce(a, tau)?;
            #[cfg(not(feature = "alloc"))]
            let done = 0;
            fused::reduce(&mut padded, done, tau, scratch.reborrow());
        }
        let a = padded.into_matrix();
        Ok(Self { a, tau })
    }

    /// The reflectors. Each has β where its 1 belongs.
    fn stored(&self) -> Reflectors<'_, T> {
        let (v, tau) = (self.a.view(), self.tau);
        Reflectors { v, tau, offset: 1 }
    }

    /// C ← C·Q. Each row is reflected in a SIMD lane of its own.
    pub fn apply_q_from_right(&self, c: MatMut<'_, T>) {
        #[inline(always)]
        fn kernel<T: Scalar, V: Lanes<T>>(q: Reflectors<'_, T>, mut c: MatMut<'_, T>) {
            for (k, &tau) in q.tau.iter().enumerate() {
                if tau == T::Real::ZERO {
                    continue;
                }
                let tail = &q.v.col(k)[k + 2..];
                let (first, mut rest) =
                    c.block_mut(.., k + 1..k + 2 + tail.len()).split_first_col();
                for_chunks::<T, V>(
                    first.len(),
                    #[inline(always)]
                    |at| {
                        // Two sums take turns, so that additions overlap.
                        let mut sums: [V; 2] = [at.load(first), V::zero()];
                        for (j, &v) in tail.iter().enumerate() {
                            sums = [sums[1], V::splat(v).mul_add(at.load(rest.col(j)), sums[0])];
                        }
                        let along = (sums[0] + sums[1]).mul_parts(V::splat_parts(tau));
                        at.store(first, at.load::<T, V>(first) - along);
                        for (j, &v) in tail.iter().enumerate() {
                            let col = rest.col_mut(j);
                            at.store(col, along.neg_mul_add(V::splat(v.conj()), at.load(col)));
                        }
                    },
                );
            }
        }
        let q = self.stored();
        dispatch!(Scalar: kernel(q: Reflectors<'a, T>, c: MatMut<'a, T>))
    }

    /// H, with its zeros written out.
    pub fn into_h(mut self) -> MatMut<'a, T> {
        (0..self.tau.len()).for_each(|k| self.a.col_mut(k)[k + 2..].fill(T::ZERO));
        self.a
    }

    /// H, and Q in `z` if there is one.
    #[doc(alias = "dorghr")]
    pub fn with_q(mut self, mut z: Option<MatMut<'a, T>>) -> Hessenberg<'a, T> {
        if let Some(z) = &mut z {
            set_identity(z.reborrow());
            let n = z.ncols();
            if cfg!(feature = "alloc") && HAS_SIMD && n >= crate::tuning::get().formed_order {
                // While the reflectors have their ones, the first column of Q, which none changes, holds the β's.
                let (betas, mut q) = z.block_mut(..n, ..).split_first_col();
                for k in 0..self.tau.len() {
                    betas[k + 1] = core::mem::replace(&mut self.a[(k + 1, k)], T::ONE);
                }
                // The last reflectors come first, and meet only the last columns of the identity.
                let (all, width) = (self.stored(), crate::tuning::get().formed_reflectors);
                for k in (0..all.tau.len()).step_by(width).rev() {
                    let (v, tau) = (
                        all.v.block(k.., k..),
                        &all.tau[k..all.tau.len().min(k + width)],
                    );
                    Reflectors { v, tau, ..all }.apply(q.block_mut(k.., k..), &mut []);
                }
                (0..self.tau.len())
                    .for_each(|k| self.a[(k + 1, k)] = core::mem::take(&mut betas[k + 1]));
            } else {
                self.apply_q_from_right(z.reborrow());
            }
        }
        let h = self.into_h();
        Hessenberg { h, z }
    }
}
