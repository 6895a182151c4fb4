//! Householder QR: A = Q·R, with Q orthogonal and R upper triangular.
//!
//! Reflector k clears column k below the diagonal and is applied to the columns after it. That
//! costs 2mn² − ⅔n³ flops, and is backward stable column by column. A complex R has a real diagonal.
//!
//! [`qr_into`] and [`pivoted_into`] work in memory that the caller lends:
//!
//! ```
//! use decomp::{core_mat::MatMut, qr};
//!
//! let a = [[3.0, 1.0], [4.0, 3.0], [0.0, 0.0]];
//! let (mut q, mut r) = ([0.0; 6], [0.0; 4]);
//! let mut scratch = [0.0; qr::scratch_len(3, 2)];
//! let q_view = MatMut::from_col_major(&mut q, 3, 2);
//! qr::qr_into(&a, q_view, MatMut::from_col_major(&mut r, 2, 2), &mut scratch)?;
//! assert_eq!(r[..2], [-5.0, 0.0]);
//! # Ok::<(), decomp::Error>(())
//! ```

#[cfg(feature = "alloc")]
mod blocked;
#[cfg(feature = "alloc")]
mod fused;
#[cfg(feature = "alloc")]
pub(crate) mod owned;
#[cfg(feature = "alloc")]
#[doc(hidden)]
pub mod packed;
pub(crate) mod pivoted;
pub(crate) mod precise;
#[cfg(feature = "alloc")]
pub(crate) mod sketched;
#[cfg(feature = "alloc")]
pub(crate) mod tall;
#[cfg(feature = "alloc")]
mod tiled;
pub(crate) mod unblocked;

use core_mat::scratch::{self, matrix_len, vector_len};
use core_mat::{MatMut, MatRef, Scalar, precompiled};

use crate::door::error::{Error, Result};
use crate::door::input::{check_factor, check_scratch, check_shape, scaled_copy, unit_of, unscale};
use crate::door::output::set_identity;
use crate::transform::Reflectors;

/// The scratch that [`qr_into`] and [`pivoted_into`] need for a matrix of this shape.
pub const fn scratch_len(rows: usize, cols: usize) -> usize {
    scratch::total(&[
        matrix_len(rows, cols),
        vector_len(cols),
        pivoted::scratch_len(cols),
    ])
}

/// Factors an m×n matrix as A = Q·R.
///
/// With k = min(m, n), `q` is m×k and `r` is k×n; or `q` is m×m and `r` is m×n.
///
/// # Errors
/// If an entry is not finite, R overflows, a shape is wrong, or the scratch is too short.
#[doc(alias = "dgeqrf")]
pub fn qr_into<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
    q: MatMut<'_, T>,
    r: MatMut<'_, T>,
    scratch: &mut [T],
) -> Result<(), Error> {
    fn run<T: Scalar>(
        a: MatRef<'_, T>,
        q: MatMut<'_, T>,
        r: MatMut<'_, T>,
        scratch: &mut [T],
    ) -> Result {
        with_factors(a, q, r, scratch, |mut a, tau, q, r, _| {
            factor(a.reborrow(), tau, r, Skip::NOTHING);
            Reflectors::of_qr(a.view(), tau).apply(q, &mut []);
        })
    }
    let a = a.into();
    precompiled!(Scalar: run(a: MatRef<'a, T>, q: MatMut<'a, T>, r: MatMut<'a, T>, scratch: &'a mut [T]) -> Result)
}

/// Factors a matrix with its columns reordered, so that R's diagonal descends in magnitude and
/// shows the rank: column j of Q·R is column `order[j]` of A.
///
/// The shapes and errors are those of [`qr_into`], and `order` has an entry for each column.
#[doc(alias = "dgeqp3")]
pub fn pivoted_into<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
    q: MatMut<'_, T>,
    r: MatMut<'_, T>,
    order: &mut [usize],
    scratch: &mut [T],
) -> Result<(), Error> {
    fn run<T: Scalar>(
        a: MatRef<'_, T>,
        q: MatMut<'_, T>,
        r: MatMut<'_, T>,
        order: &mut [usize],
        scratch: &mut [T],
    ) -> Result {
        check_shape("order", (order.len(), 1), (a.ncols(), 1))?;
        with_factors(a, q, r, scratch, |a, tau, q, r, mut scratch| {
            let qr = pivoted::factor(a, tau, r, &mut scratch, pivoted::step);
            qr.apply_q(q);
            order.iter_mut().enumerate().for_each(|(j, slot)| *slot = j);
            qr.col_swaps
                .iter()
                .enumerate()
                .for_each(|(k, &j)| order.swap(k, j as usize));
        })
    }
    let a = a.into();
    precompiled!(Scalar: run(a: MatRef<'a, T>, q: MatMut<'a, T>, r: MatMut<'a, T>, order: &'a mut [usize], scratch: &'a mut [T]) -> Result)
}

/// Checks and scales the arguments around `compute(a, tau, q, r, scratch)`, which finds Q set to
/// the identity.
fn with_factors<T: Scalar>(
    a: MatRef<'_, T>,
    mut q: MatMut<'_, T>,
    mut r: MatMut<'_, T>,
    scratch: &mut [T],
    compute: impl FnOnce(
        MatMut<'_, T>,
        &mut [T::Real],
        MatMut<'_, T>,
        MatMut<'_, T>,
        scratch::Scratch<'_, T>,
    ),
) -> Result {
    let ((m, n), k) = (a.shape(), a.nrows().min(a.ncols()));
    check_factor("q", &q, m, k)?;
    check_shape("r", r.shape(), (q.ncols(), n))?;
    let mut scratch = check_scratch(scratch, scratch_len(m, n))?;
    let unit = unit_of(a)?;
    let (a, tau) = (scaled_copy(a, unit, &mut scratch), scratch.reals(k));
    set_identity(q.reborrow());
    r.block_mut(k.., ..).fill(T::ZERO);
    compute(a, tau, q.reborrow(), r.block_mut(..k, ..), scratch);
    if T::IS_COMPLEX {
        make_diagonal_real(q, r.reborrow());
    }
    (0..n).try_for_each(|j| unscale(r.col_mut(j), unit))
}

/// Moves the phases of R's diagonal to the columns of Q, all but their signs.
fn make_diagonal_real<T: Scalar>(mut q: MatMut<'_, T>, mut r: MatMut<'_, T>) {
    let count = r.nrows().min(r.ncols());
    let phase = |x: T| x.direction().times(x.re().direction());

    for k in 0..count {
        let turn = phase(r[(k, k)]);
        core_mat::kernels::scale(q.col_mut(k), turn);
        (k..r.ncols()).for_each(|j| r[(k, j)] *= turn.conj());
        r[(k, k)] = T::from_real(r[(k, k)].re());
    }
}

/// What a factorization may treat as zero.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "alloc"), expect(dead_code))]
pub(crate) struct Skip<T: Scalar> {
    /// The first k columns are zero from row `band` + `slope`·k on.
    pub band: usize,
    pub slope: usize,
    /// A column no longer than this from the diagonal down is rounding error, and gets no reflector.
    pub noise: T::Real,
}

impl<T: Scalar> Skip<T> {
    pub const NOTHING: Self = Self {
        band: usize::MAX,
        slope: 1,
        noise: T::Real::ZERO,
    };

    /// How many of so many `rows` the first `cols` columns reach.
    #[cfg(feature = "alloc")]
    #[inline(always)]
    fn reach(self, rows: usize, cols: usize) -> usize {
        rows.min(self.band.saturating_add(self.slope * cols))
    }

    /// The same for what is left after so many steps.
    #[cfg(feature = "alloc")]
    #[inline(always)]
    fn after(self, steps: usize) -> Self {
        Self {
            band: self.band.saturating_add((self.slope - 1) * steps),
            ..self
        }
    }
}

/// Factors `a`.
///
/// With k = `tau.len()` = min(m, n), R goes to the k×n `r`. The first k columns of `a` become
/// the reflectors' vectors, with ones on the diagonal and zeros above.
#[cfg_attr(not(feature = "alloc"), expect(unused_variables))]
pub(crate) fn factor<T: Scalar>(
    a: MatMut<'_, T>,
    tau: &mut [T::Real],
    mut r: MatMut<'_, T>,
    skip: Skip<T>,
) {
    r.fill(T::ZERO);
    #[cfg(feature = "alloc")]
    return blocked::factor(a, tau, r, skip);
    #[cfg(not(feature = "alloc"))]
    unblocked::factor(a, tau, r);
}

/// Moves `rows`, which are finished, out of the matrix being factored and into `r`.
#[inline]
fn move_to_r<T: Scalar>(mut rows: MatMut<'_, T>, mut r: MatMut<'_, T>) {
    for j in 0..rows.ncols() {
        for (from, to) in rows.col_mut(j).iter_mut().zip(r.col_mut(j)) {
            *to = core::mem::take(from);
        }
    }
}

/// Factors a panel, whose R goes to `r`, and returns its Q as one block.
#[cfg(feature = "alloc")]
pub(crate) fn factor_panel<'a, T: Scalar>(
    mut panel: MatMut<'a, T>,
    tau: &mut [T::Real],
    r: MatMut<'_, T>,
) -> Result<crate::transform::block::BlockReflector<'a, T>> {
    factor(panel.reborrow(), tau, r, Skip::NOTHING);
    crate::transform::block::BlockReflector::new(panel.into_view().cols(..tau.len()), tau)
}
