//! Bidiagonal matrices: reducing a matrix to one, and finding its singular values.
//!
//! ```text
//! × × × ×        d e · ·
//! × × × ×        · d e ·
//! × × × ×  = Q · · · d e · Pᵀ
//! × × × ×        · · · d
//! × × × ×        · · · ·
//! ```
//!
//! No finite process reaches a diagonal matrix, but n reflectors from each side get this close
//! (Golub and Kahan). What is left to iterate on is two vectors.

mod cached;
mod fused;
mod plain;
#[cfg(feature = "alloc")]
mod to_band;

use core_mat::kernels::copy_scaled;
use core_mat::profile::phase;
use core_mat::scratch::{self, Scratch, vector_len};
use core_mat::simd::{self, HAS_SIMD};
use core_mat::{MatMut, MatRef, Scalar};

use super::padded::{self, Padded};
use super::{is_plain, is_zero_but_for, phases};
use crate::door::error::{Error, Result};
use crate::door::input::{check_scratch, check_shape, unit_of, unscale};
use crate::reduce::band::{self, Chased};
use crate::transform::Reflectors;

/// An upper bidiagonal matrix, as its two diagonals.
#[derive(Debug)]
pub struct Bidiagonal<'a, T> {
    /// The n entries of the diagonal.
    pub d: &'a mut [T],
    /// The n − 1 entries above it.
    pub e: &'a mut [T],
}

#[cfg(feature = "alloc")]
impl<T: Scalar> Bidiagonal<'_, T> {
    /// The same matrix with its zeros written out.
    pub fn to_dense(&self) -> core_mat::Mat<T> {
        let mut dense = core_mat::Mat::from_diagonal(self.d);
        (0..self.e.len()).for_each(|k| dense[(k, k + 1)] = self.e[k]);
        dense
    }
}

/// A = Q·B·Pᵀ, with B upper bidiagonal and Q and P orthogonal, for A with m ≥ n. For a complex A it
/// is Q·B·Pᴴ, and B is still real.
///
/// ```
/// use decomp::{Bidiagonalization, Mat};
///
/// let a = Mat::from([[4.0, 1.0, 2.0], [2.0, 5.0, 1.0], [1.0, 2.0, 6.0_f64]]);
/// let mut scratch = vec![0.0; Bidiagonalization::<f64>::scratch_len(3, 3)];
/// let mut reduced = Bidiagonalization::of(&a, &mut scratch)?;
///
/// // Drive Golub-Kahan steps until the last singular value splits off.
/// let mut b = reduced.bidiagonal();
/// while b.e[1].abs() > 1e-15 {
///     b.step(b.shift(), |_k, _left, _right| {});
/// }
/// let found = b.d[2].abs();
/// assert!(decomp::singular_values(&a)?.iter().any(|s| (s - found).abs() < 1e-14));
/// # Ok::<(), decomp::Error>(())
/// ```
#[doc(alias = "dgebrd")]
pub struct Bidiagonalization<'a, T: Scalar> {
    d: &'a mut [T::Real],
    e: &'a mut [T::Real],
    /// What makes a complex B real: for its rows, and for its columns after the first.
    phases: [&'a [T]; 2],
    q: Reflectors<'a, T>,
    p: Reflectors<'a, T>,
    /// The second stage's reflectors for Q and P, if there were two stages.
    chased: [Option<Chased<T>>; 2],
    spare: &'a mut [T],
}

/// The scratch that [`Bidiagonalization::in_place`] takes.
pub(crate) const fn reduction_len(rows: usize, cols: usize) -> usize {
    let fused = vector_len(rows)
        .saturating_mul(4)
        .saturating_add(vector_len(fused::row_len(cols)).saturating_mul(2));
    let most = crate::tuning::TUNED.cached_rows;
    let (m, n) = (
        if rows < most { rows } else { most },
        if cols < most { cols } else { most },
    );
    let fused = fused.saturating_add(scratch::matrix_len(n, m + 1));
    vector_len(cols)
        .saturating_mul(5)
        .saturating_add(if HAS_SIMD { fused } else { 0 })
}

/// Which of Q and P will be applied, and to how many vectors.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "alloc"), expect(dead_code))]
pub(crate) struct Keep {
    pub q: bool,
    pub p: bool,
    pub vectors: usize,
}

impl<'a, T: Scalar> Bidiagonalization<'a, T> {
    /// The scratch that [`of`](Self::of) needs for a matrix of this shape.
    pub const fn scratch_len(rows: usize, cols: usize) -> usize {
        scratch::total(&[padded::len(rows, cols), reduction_len(rows, cols)])
    }

    /// Reduces `a`, which must have at least as many rows as columns. Costs 4mn² − ⁴⁄₃n³ flops.
    ///
    /// # Errors
    /// If `a` is wide, an entry is not finite, B overflows, or the scratch is too short.
    pub fn of<'b>(a: impl Into<MatRef<'b, T>>, scratch: &'a mut [T]) -> Result<Self, Error> {
        let a = a.into();
        let (m, n) = a.shape();
        check_shape("a", (m, n), (m.max(n), m.min(n)))?;
        let mut scratch = check_scratch(scratch, Self::scratch_len(m, n))?;
        let unit = unit_of(a)?;
        let mut copy = Padded::new(m, n, &mut scratch);
        copy_scaled(copy.matrix(), T::Real::ONE / unit, a);
        let reduced = Self::in_place(
            copy,
            Keep {
                q: true,
                p: true,
                vectors: n,
            },
            &mut scratch,
        )?;
        unscale(reduced.d, unit)?;
        unscale(reduced.e, unit)?;
        Ok(reduced)
    }

    /// Reduces a scaled matrix, which becomes the store for the reflectors.
    pub(crate) fn in_place(
        mut padded: Padded<'a, T>,
        keep: Keep,
        scratch: &mut Scratch<'a, T>,
    ) -> Result<Self> {
        let mut a = padded.matrix();
        let n = a.ncols();
        let (d, e) = (scratch.vector(n), scratch.vector(n.saturating_sub(1)));
        let [tau_q, real_d] = phases::taus_and_spare(n, scratch);
        let [tau_p, real_e] = phases::taus_and_spare(n, scratch);
        let spare = scratch.vector(n);
        let out = Outputs { d, e, tau_q, tau_p };
        let tuning = crate::tuning::get();
        let least = if keep.vectors > n / 4 {
            super::two_stage_vectors_bytes::<T>()
        } else {
            tuning.two_stage_singular_bytes
        };
        let width = band::width_for::<T>(a.nrows() * n, n, least);
        let is_reduced = !is_plain(n) && is_zero_but_for(a.view(), |j| j.saturating_sub(1)..j + 1);
        let chased = match width {
            _ if is_reduced => {
                (0..n).for_each(|k| out.d[k] = a[(k, k)]);
                (1..n).for_each(|k| out.e[k - 1] = a[(k - 1, k)]);
                [None, None]
            }
            #[cfg(feature = "alloc")]
            2.. => {
                let band = phase("band", || {
                    to_band::reduce(a.reborrow(), width, out.tau_q, out.tau_p)
                })?;
                phase("chase", || {
                    band::chase(band, out.d, out.e, [keep.q, keep.p])
                })?
            }
            _ if is_plain(n) => {
                phase("reduce", || plain::reduce(a.reborrow(), out, spare));
                [None, None]
            }
            _ => {
                let rows = a.nrows();
                let a = padded.with_zeros(simd::lanes::<T>()).into_block(.., ..n);
                phase("reduce", || fused::reduce(a, rows, out, scratch.reborrow()));
                [None, None]
            }
        };
        let (a, count) = (
            padded.into_matrix().into_view(),
            if is_reduced { 0 } else { n },
        );
        let ((d, rows), (e, cols)) = (phases::split(d, real_d), phases::split(e, real_e));
        for k in 0..cols.len() {
            cols[k] = phases::chained(cols[k].conj(), rows[k]);
            rows[k + 1] = phases::chained(rows[k + 1], cols[k]);
        }
        Ok(Self {
            d,
            e,
            phases: [rows, cols],
            q: Reflectors::of_qr(a, &tau_q[..count]),
            p: Reflectors {
                v: a.t(),
                tau: &tau_p[..count.saturating_sub(width)],
                offset: width,
            },
            chased,
            spare,
        })
    }

    /// The n×n matrix B. Changing it does not affect Q and P.
    pub fn bidiagonal(&mut self) -> Bidiagonal<'_, T::Real> {
        Bidiagonal {
            d: self.d,
            e: self.e,
        }
    }

    /// C ← Q·C, where Q is m×m. Applied to an identity, this forms Q or its first columns.
    ///
    /// # Panics
    /// Unless C has m rows.
    pub fn apply_q(&mut self, mut c: MatMut<'_, T>) {
        assert!(
            c.nrows() == self.q.v.nrows(),
            "Q and C differ in their number of rows"
        );
        phases::turn_rows(c.reborrow(), 0, self.phases[0]);
        if let Some(chased) = &self.chased[0] {
            chased.apply(c.block_mut(..self.d.len(), ..));
        }
        self.q.apply(c.reborrow(), self.spare);
    }

    /// C ← P·C, where P is n×n.
    ///
    /// # Panics
    /// Unless C has n rows.
    pub fn apply_p(&mut self, mut c: MatMut<'_, T>) {
        assert!(
            c.nrows() == self.d.len(),
            "P and C differ in their number of rows"
        );
        phases::turn_rows(c.reborrow(), 1, self.phases[1]);
        if let Some(chased) = &self.chased[1] {
            chased.apply(c.reborrow());
        }
        self.p.apply(c.reborrow(), self.spare);
    }
}

/// Where a reduction writes B and the τ's of its reflectors.
struct Outputs<'a, T: Scalar> {
    d: &'a mut [T],
    e: &'a mut [T],
    tau_q: &'a mut [T::Real],
    tau_p: &'a mut [T::Real],
}
