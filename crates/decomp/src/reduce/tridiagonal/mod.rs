//! Symmetric tridiagonal matrices: reducing a symmetric matrix to one, and finding its eigenvalues.
//!
//! ```text
//! × × × ×        d e · ·
//! × × × ×  = Q · e d e · · Qᵀ
//! × × × ×        · e d e
//! × × × ×        · · e d
//! ```
//!
//! A reflector that cleared a whole column would undo its work when it is applied from the
//! other side. One that spares the entry below the diagonal does not.

mod cached;
mod fused;
mod plain;
#[cfg(feature = "alloc")]
mod to_band;

use core_mat::profile::phase;
use core_mat::scratch::{self, Scratch, vector_len};
use core_mat::simd::HAS_SIMD;
use core_mat::{MatMut, MatRef, Scalar};

use super::padded::{self, Padded};
use super::{is_plain, is_zero_but_for, phases};
use crate::door::error::{Error, Result};
use crate::door::input::{Triangle, check_scratch, load_symmetric, order_of, unscale};
use crate::reduce::band::{self, Chased};
use crate::transform::Reflectors;

/// A symmetric tridiagonal matrix, as its two distinct diagonals.
#[derive(Debug)]
pub struct Tridiagonal<'a, T> {
    /// The n entries of the diagonal.
    pub d: &'a mut [T],
    /// The n − 1 entries beside it.
    pub e: &'a mut [T],
}

#[cfg(feature = "alloc")]
impl<T: Scalar> Tridiagonal<'_, T> {
    /// The same matrix with its zeros written out.
    ///
    /// ```
    /// let t = decomp::Tridiagonal { d: &mut [1.0, 2.0], e: &mut [3.0] };
    /// assert_eq!(t.to_dense(), decomp::Mat::from([[1.0, 3.0], [3.0, 2.0]]));
    /// ```
    pub fn to_dense(&self) -> core_mat::Mat<T> {
        let mut dense = core_mat::Mat::from_diagonal(self.d);
        (0..self.e.len())
            .for_each(|k| (dense[(k, k + 1)], dense[(k + 1, k)]) = (self.e[k].conj(), self.e[k]));
        dense
    }
}

/// A = Q·T·Qᵀ, with T tridiagonal and Q orthogonal, for a symmetric A. For a Hermitian one it is
/// Q·T·Qᴴ, and T is still real.
///
/// ```
/// use decomp::{Triangle, Tridiagonalization};
///
/// let a = [[2.0, 1.0, 1.0], [1.0, 3.0, 2.0], [1.0, 2.0, 5.0_f64]];
/// let mut scratch = [0.0; Tridiagonalization::<f64>::scratch_len(3)];
/// let mut reduced = Tridiagonalization::of(&a, Triangle::Both, &mut scratch)?;
///
/// // Drive QR steps until the last eigenvalue splits off.
/// let mut t = reduced.tridiagonal();
/// while t.e[1].abs() > 1e-15 {
///     t.step(t.shift(), |_k, _rotation| {});
/// }
/// assert!(decomp::symmetric_eigenvalues(&a)?.iter().any(|w| (w - t.d[2]).abs() < 1e-14));
/// # Ok::<(), decomp::Error>(())
/// ```
#[doc(alias = "dsytrd")]
pub struct Tridiagonalization<'a, T: Scalar> {
    d: &'a mut [T::Real],
    e: &'a mut [T::Real],
    /// What makes a complex T real, for the rows after the first.
    phases: &'a [T],
    q: Reflectors<'a, T>,
    /// The second stage's reflectors, if there were two stages.
    chased: Option<Chased<T>>,
}

/// The scratch that [`Tridiagonalization::in_place`] takes.
pub(crate) const fn reduction_len(n: usize) -> usize {
    vector_len(n).saturating_mul(if HAS_SIMD { 7 } else { 4 })
}

impl<'a, T: Scalar> Tridiagonalization<'a, T> {
    /// The scratch that [`of`](Self::of) needs for a matrix of order `n`.
    pub const fn scratch_len(n: usize) -> usize {
        scratch::total(&[padded::len(n, n), reduction_len(n)])
    }

    /// Reduces `a`. Costs ⁴⁄₃n³ flops.
    ///
    /// # Errors
    /// If `a` is not symmetric, an entry is not finite, T overflows, or the scratch is too short.
    pub fn of<'b>(
        a: impl Into<MatRef<'b, T>>,
        triangle: Triangle,
        scratch: &'a mut [T],
    ) -> Result<Self, Error> {
        let a = a.into();
        let n = order_of(a)?;
        let mut scratch = check_scratch(scratch, Self::scratch_len(n))?;
        let mut copy = Padded::new(n, n, &mut scratch);
        let unit = load_symmetric(a, triangle, copy.matrix())?;
        let reduced = Self::in_place(copy, n, &mut scratch)?;
        unscale(reduced.d, unit)?;
        unscale(reduced.e, unit)?;
        Ok(reduced)
    }

    /// Reduces the lower triangle of a scaled matrix, which becomes the store for the reflectors.
    /// Q will be applied to this many `vectors`.
    pub(crate) fn in_place(
        mut padded: Padded<'a, T>,
        vectors: usize,
        scratch: &mut Scratch<'a, T>,
    ) -> Result<Self> {
        let mut a = padded.matrix();
        let n = a.ncols();
        let tuning = crate::tuning::get();
        let least = if vectors > n / 4 {
            super::two_stage_vectors_bytes::<T>()
        } else {
            tuning.two_stage_eigenvalues_bytes
        };
        let width = band::width_for::<T>(n * n / 2, n, least);
        let (d, e) = (scratch.vector(n), scratch.vector(n.saturating_sub(1)));
        let is_reduced = !is_plain(n) && is_zero_but_for(a.view(), |j| 0..j + 2);
        let [tau, spare] = phases::taus_and_spare(n, scratch);
        let tau = &mut tau[..if is_reduced {
            0
        } else {
            n.saturating_sub(width)
        }];
        let chased = match width {
            _ if is_reduced => {
                (0..n).for_each(|k| d[k] = a[(k, k)]);
                (1..n).for_each(|k| e[k - 1] = a[(k, k - 1)]);
                None
            }
            #[cfg(feature = "alloc")]
            2.. => {
                let band = phase("band", || to_band::reduce(a.reborrow(), width, tau))?;
                let [q, _] = phase("chase", || band::chase(band, d, e, [vectors > 0, false]))?;
                q
            }
            _ if is_plain(n) => {
                let (t, w) = (Tridiagonal { d, e }, scratch.vector(n));
                phase("reduce", || plain::reduce(a.reborrow(), t, tau, w));
                None
            }
            _ => {
                let t = Tridiagonal { d, e };
                phase("reduce", || {
                    fused::reduce(&mut padded, t, tau, scratch.reborrow())
                });
                None
            }
        };
        let (d, (e, phases)) = (phases::real_parts(d), phases::split(e, spare));
        (1..phases.len()).for_each(|k| phases[k] = phases::chained(phases[k], phases[k - 1]));
        Ok(Self {
            d,
            e,
            phases,
            q: Reflectors {
                v: padded.into_matrix().into_view(),
                tau,
                offset: width,
            },
            chased,
        })
    }

    /// The matrix T. Changing it does not affect Q.
    pub fn tridiagonal(&mut self) -> Tridiagonal<'_, T::Real> {
        Tridiagonal {
            d: self.d,
            e: self.e,
        }
    }

    /// C ← Q·C. Applied to an identity, this forms Q.
    ///
    /// # Panics
    /// Unless C has n rows.
    pub fn apply_q(&self, mut c: MatMut<'_, T>) {
        assert!(
            c.nrows() == self.d.len(),
            "Q and C differ in their number of rows"
        );
        phases::turn_rows(c.reborrow(), 1, self.phases);
        if let Some(chased) = &self.chased {
            chased.apply(c.reborrow());
        }
        self.q.apply(c, &mut []);
    }
}
