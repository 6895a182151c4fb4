//! Rotating columns until they are orthogonal.
//!
//! Lengths may differ by hundreds of orders of magnitude, so their squares cannot be formed. Each
//! column is kept as a power of two, its *unit*, times a vector whose length is near 1.
//!
//! For a longer column p and a shorter q, with cosine γ and ratio of lengths ρ ≤ 1, the angle is
//!
//! ```text
//! tan θ = ρ·τ,     τ = 2γ / (1 − ρ² + √((1 − ρ²)² + 4ρ²γ²))
//! ```
//!
//! As ρ → 0 the rotation leaves p alone and turns into projecting q away from p, so nothing is
//! lost when ρ underflows. The sine also takes the sign, or the phase, of the dot product.

use core_mat::kernels::vector::{dot_in, norm_in, scale_in};
use core_mat::simd::{Lanes, for_chunks};
use core_mat::{MatMut, Real, Scalar, dispatch};

use crate::door::error::{Error, Result};

/// Columns of X, with those of the matrix W that gathers the rotations.
pub(crate) struct Columns<'a, T: Scalar> {
    pub x: MatMut<'a, T>,
    pub w: Option<MatMut<'a, T>>,
    pub units: &'a mut [T::Real],
    /// The lengths of the columns of `x` as it is stored.
    pub lengths: &'a mut [T::Real],
}

pub(crate) struct Column<'a, T: Scalar> {
    x: &'a mut [T],
    w: &'a mut [T],
    unit: T::Real,
    length: &'a mut T::Real,
}

/// The largest cosine that some rotations removed, and the largest τ that they took.
#[derive(Clone, Copy, Default)]
pub(crate) struct Progress<T> {
    pub cosine: T,
    pub turn: T,
}

impl<T: Real> Progress<T> {
    #[inline(always)]
    pub fn join(self, other: Self) -> Self {
        Self {
            cosine: self.cosine.max(other.cosine),
            turn: self.turn.max(other.turn),
        }
    }
}

/// The cosine above which two columns of `m` entries are rotated: a little over the rounding
/// error of their dot product.
pub(super) fn threshold<T: Real>(m: usize) -> T {
    T::from_usize((m.isqrt() / 4).max(2)) * T::EPSILON
}

impl<'a, T: Scalar> Columns<'a, T> {
    pub fn new(
        x: MatMut<'a, T>,
        w: Option<MatMut<'a, T>>,
        units: &'a mut [T::Real],
        lengths: &'a mut [T::Real],
    ) -> Self {
        units.fill(T::Real::ONE);
        Self {
            x,
            w,
            units,
            lengths,
        }
    }

    pub fn reborrow(&mut self) -> Columns<'_, T> {
        let w = self.w.as_mut().map(MatMut::reborrow);
        Columns {
            x: self.x.reborrow(),
            w,
            units: self.units,
            lengths: self.lengths,
        }
    }

    pub fn split(self, at: usize) -> (Self, Self) {
        let (x, w) = (
            self.x.split_cols(at),
            self.w.map(|w| w.split_cols(at)).unzip(),
        );
        let (units, lengths) = (self.units.split_at_mut(at), self.lengths.split_at_mut(at));
        (
            Self {
                x: x.0,
                w: w.0,
                units: units.0,
                lengths: lengths.0,
            },
            Self {
                x: x.1,
                w: w.1,
                units: units.1,
                lengths: lengths.1,
            },
        )
    }

    #[inline(always)]
    pub fn column(&mut self, j: usize) -> Column<'_, T> {
        let w = match &mut self.w {
            Some(w) => w.col_mut(j),
            None => &mut [],
        };
        Column {
            x: self.x.col_mut(j),
            w,
            unit: self.units[j],
            length: &mut self.lengths[j],
        }
    }

    /// Sweeps until the columns are orthogonal. They end as unit vectors or zero, and `lengths`
    /// as the true lengths.
    pub fn orthogonalize_all(mut self) -> Result {
        let (m, n) = self.x.shape();
        let noise = T::Real::from_usize(4) * threshold::<T::Real>(m);
        for _ in 0..60 {
            let Progress { cosine, turn } = self.sweep_fastest();
            // A rotation disturbs other cosines by at most its turn times a cosine.
            if cosine <= noise || cosine * turn * T::Real::from_usize(n) <= T::Real::EPSILON {
                self.rescale();
                for j in 0..n {
                    if self.lengths[j] > T::Real::ZERO {
                        core_mat::kernels::scale(
                            T::parts_mut(self.x.col_mut(j)),
                            T::Real::ONE / self.lengths[j],
                        );
                    }
                    self.lengths[j] *= self.units[j];
                }
                return Ok(());
            }
        }
        Err(Error::NoConvergence)
    }

    fn sweep_fastest(&mut self) -> Progress<T::Real> {
        #[cfg(feature = "alloc")]
        if self.x.ncols() >= 2 * crate::tuning::get().jacobi_block
            && let Some(progress) = super::blocked::sweep(self.reborrow())
        {
            return progress;
        }
        self.sweep()
    }

    /// Takes each pair in turn.
    pub fn sweep(&mut self) -> Progress<T::Real> {
        #[inline(always)]
        fn kernel<T: Scalar, V: Lanes<T>>(mut all: Columns<'_, T>) -> Progress<T::Real> {
            let (threshold, mut progress) = (threshold(all.x.nrows()), Progress::default());
            for p in 0..all.x.ncols() {
                let (mut earlier, mut later) = all.reborrow().split(p + 1);
                for q in 0..later.x.ncols() {
                    progress = progress.join(orthogonalize::<T, V>(
                        earlier.column(p),
                        later.column(q),
                        threshold,
                    ));
                }
            }
            progress
        }
        self.rescale();
        let all = self.reborrow();
        dispatch!(Scalar: kernel(all: Columns<'a, T>) -> Progress<T::Real>)
    }

    /// Measures each column afresh, and moves the power of two in its length into its unit.
    pub fn rescale(&mut self) {
        #[inline(always)]
        fn kernel<T: Scalar, V: Lanes<T>>(mut all: Columns<'_, T>) {
            for j in 0..all.x.ncols() {
                let length = norm_in::<T, V>(all.x.col(j));
                let unit = (length * all.units[j]).binade();
                // A column so short that it has lost digits to underflow counts as zero.
                let factor = if length * all.units[j] >= T::Real::TINY {
                    all.units[j] / unit
                } else {
                    T::Real::ZERO
                };
                if factor != T::Real::ONE {
                    scale_in::<T, V>(all.x.col_mut(j), T::from_real(factor));
                }
                (all.units[j], all.lengths[j]) = (unit, length * factor);
            }
        }
        let all = self.reborrow();
        dispatch!(Scalar: kernel(all: Columns<'a, T>))
    }
}

/// Rotates two columns to be orthogonal, unless their cosine is already under `threshold`.
#[inline(always)]
pub(super) fn orthogonalize<'a, T: Scalar, V: Lanes<T>>(
    a: Column<'a, T>,
    b: Column<'a, T>,
    threshold: T::Real,
) -> Progress<T::Real> {
    let (dot, lengths) = (dot_in::<T, V>(a.x, b.x), *a.length * *b.length);
    if dot.abs() <= threshold * lengths || lengths == T::Real::ZERO {
        return Progress::default();
    }
    let (p, q, dot) = if a.unit / b.unit * *a.length >= *b.length {
        (a, b, dot)
    } else {
        (b, a, dot.conj())
    };
    let (cosine, stored_ratio, unit_ratio) =
        (dot.abs() / lengths, *q.length / *p.length, q.unit / p.unit);
    let rho = Real::min(unit_ratio * stored_ratio, T::Real::ONE);
    let (gap, coupling) = (
        (T::Real::ONE - rho) * (T::Real::ONE + rho),
        T::Real::TWO * rho * cosine,
    );
    let tau = T::Real::TWO * cosine / (gap + (gap * gap + coupling * coupling).sqrt());
    let t = rho * tau;
    let c = T::Real::ONE / (T::Real::ONE + t * t).sqrt();

    let (from_p, phase) = (c * tau * stored_ratio, dot.direction());
    let from_q = phase.conj().times(from_p * unit_ratio * unit_ratio);
    rotate::<T, V>(p.x, q.x, c, from_q, phase.times(from_p));
    rotate::<T, V>(p.w, q.w, c, phase.conj().times(c * t), phase.times(c * t));
    *p.length *= (T::Real::ONE + t * rho * cosine).sqrt();
    let left = T::Real::ONE - tau * cosine;
    *q.length = if left > T::Real::from_f64(0.1) {
        *q.length * left.sqrt()
    } else {
        remeasure(T::parts(q.x))
    };
    Progress { cosine, turn: tau }
}

/// The length of a column that has mostly cancelled. If it is now too short for dot products, it
/// is given as zero, so that the column rests until the next sweep rescales it.
#[cold]
#[inline(never)]
fn remeasure<T: Real>(x: &[T]) -> T {
    let length = core_mat::kernels::norm(x);
    if length * length < T::TINY {
        T::Real::ZERO
    } else {
        length
    }
}

/// (p, q) ← (c·p + `from_q`·q, c·q − `from_p`·p).
#[inline(always)]
fn rotate<T: Scalar, V: Lanes<T>>(p: &mut [T], q: &mut [T], c: T::Real, from_q: T, from_p: T) {
    let (q, c, from_q, from_p) = (
        &mut q[..p.len()],
        V::splat_parts(c),
        V::splat(from_q),
        V::splat(-from_p),
    );
    for_chunks::<T, V>(
        p.len(),
        #[inline(always)]
        |at| {
            let (x, y): (V, V) = (at.load(p), at.load(q));
            at.store(p, c.mul_add_parts(x, from_q * y));
            at.store(q, c.mul_add_parts(y, from_p * x));
        },
    );
}
