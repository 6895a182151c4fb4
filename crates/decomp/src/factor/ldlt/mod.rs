//! The factorization P·A·Pᵀ = L·D·Lᵀ of a symmetric matrix that need not be definite.
//!
//! L is unit lower triangular. D has blocks of order 1 and 2 on its diagonal, since a matrix such as
//! [0 1; 1 0] has no diagonal entry to divide by. A diagonal entry is a pivot if it is at least α times the
//! largest in its column. If not, the search moves to the column in whose row that lies, and so on, until it
//! finds such a pivot or an entry that is the largest in both its row and its column. That entry's two
//! variables make a block. This is the bounded, or *rook*, form of Bunch and Kaufman's rule, by Ashcraft, Grimes
//! and Lewis. No entry of L exceeds 1/(1 − α), which the plain form does not promise and an inverse needs.
//!
//! A complex matrix is Hermitian, and P·A·Pᵀ = L·D·Lᴴ with a Hermitian D. Sizes are then those of the larger
//! part of an entry, which lets L reach √2 times as far.
//!
//! That costs n³/3 flops, half of what LU does, and D has as many positive and negative eigenvalues as A.
//!
//! The search starts from the largest diagonal entry, and then seldom has to move: in a random matrix,
//! starting from the next one would read two columns for each that it uses.
//!
//! [`factor_in_place`] works in memory that the caller lends:
//!
//! ```
//! use decomp::{Factors, MatMut, MatRef, ldlt};
//!
//! let (mut a, mut x) = ([0.0, 2.0, 2.0, 0.0], [4.0, 2.0]);
//! let (mut beside, mut pivots, mut scratch) = ([0.0; 2], [0; 2], [0.0; ldlt::scratch_len(2)]);
//! ldlt::factor_in_place(MatMut::from_col_major(&mut a, 2, 2), &mut beside, &mut pivots, &mut scratch)?;
//! let f = Factors::ldlt(MatRef::from_col_major(&a, 2, 2), &beside, &pivots)?;
//! f.solve_in_place(MatMut::from_col_major(&mut x, 2, 1))?;
//! assert_eq!(x, [1.0, 2.0]);
//! # Ok::<(), decomp::Error>(())
//! ```

mod blocks;
mod panel;
pub(crate) mod plain;
mod rule;
pub(crate) mod unmoved;

pub(crate) use blocks::BlockDiagonal;
pub(crate) use rule::ALPHA;

use core_mat::kernels::multiply_add_lower;
use core_mat::scratch::{self, Scratch, matrix_len, vector_len};
use core_mat::{MatMut, MatRef, Scalar, precompiled, threads};

use crate::door::error::{Error, Result};
use crate::door::exchanges::{origin, pass_work, swap_rows_at_once};
use crate::door::input::{Triangle, check_scratch, check_shape};
use crate::door::triangle::check_in_place;
#[cfg(feature = "alloc")]
use crate::factor::{packed::Packed, packed::Right, tiles::strip_width};
use crate::tuning;
use core_mat::simd::HAS_SIMD;
use panel::Panel;

/// Factors the lower triangle of `a`. A large one goes a panel at a time. The rest is updated after each, by a matrix product.
pub(crate) fn factor<T: Scalar>(
    mut a: MatMut<'_, T>,
    beside: &mut [T],
    pivots: &mut [u32],
    mut scratch: Scratch<'_, T>,
) {
    let (n, mut first, width) = (a.ncols(), 0, tuning::get().pivoted_panel);
    if n <= tuning::get().plain_ldlt_order || !HAS_SIMD {
        return plain::factor(a, beside, pivots);
    }
    if unmoved::suits::<T>(n) {
        unmoved::factor(
            a,
            None,
            (beside, pivots),
            scratch.vector(unmoved::len::<T>(n)),
        );
        return;
    }
    let diagonal = scratch.zeros(vector_len(n));
    (0..n).for_each(|k| diagonal[k] = T::from_real(a[(k, k)].re()));
    let mut l = scratch.matrix(diagonal.len(), panel_len(n, width));
    let weights = scratch.vector(l.ncols());
    while first < n {
        let panel = Panel {
            a: a.reborrow(),
            l: l.reborrow(),
            diagonal,
            weights,
            beside,
            pivots,
            first,
            has_pairs: false,
        };
        let end = panel.factor();
        if end < n {
            let (done, rest) = a.block_mut(end.., first..).split_cols(end - first);
            let ld = l.view().block(end..n, ..end - first);
            update(rest, done.view(), ld, pass_work::<T>(n) == 0);
        }
        first = end;
    }

    // The columns of each panel take the exchanges of the later ones.
    let (beside, pivots) = (&*beside, &*pivots);
    let end_of = |first: usize| {
        (first + width < n)
            .then(|| first + width + usize::from(beside[first + width - 1] != T::ZERO))
    };
    let panels = core::iter::successors(Some(0), |&first| end_of(first))
        .filter_map(|first| end_of(first).map(|end| (end, a.take_cols(end - first))));
    threads::for_each(pass_work::<T>(n), panels, |(end, l)| {
        swap_rows_at_once(l, end, &pivots[end..])
    });
}

/// Takes L·(L·D)ᴴ from the lower triangle of `rest`. Unless the matrix `is_cached` by this thread, L is packed once for all,
/// which the benchmark's `ldlt-solve` rows from order 600 pay for.
fn update<T: Scalar>(rest: MatMut<'_, T>, l: MatRef<'_, T>, ld: MatRef<'_, T>, is_cached: bool) {
    #[cfg(feature = "alloc")]
    if !is_cached && let Ok(packed) = Packed::of([l.into()]) {
        let (m, k) = l.shape();
        let strips = rest.col_strips(strip_width(m));
        return threads::for_each(threads::work([m, m, k / 2]), strips, |(j, strip)| {
            packed.update(
                strip.into_block(j.., ..),
                j,
                Right::Lower(ld.rows(j..).adjoint()),
            )
        });
    }
    threads::alone_if(is_cached, || {
        multiply_add_lower(rest, -T::ONE, l, ld.adjoint())
    })
}

/// The columns that a panel of this `width` needs. It may end on a pair.
const fn panel_len(order: usize, width: usize) -> usize {
    1 + if order < width { order } else { width }
}

/// The scratch that [`factor_in_place`] needs for a matrix of this order.
pub const fn scratch_len(order: usize) -> usize {
    if !HAS_SIMD {
        return 0;
    }
    let cols = panel_len(order, tuning::TUNED.pivoted_panel);
    let most = tuning::TUNED.unmoved_order;
    let small = if order < most { order } else { most };
    let (panel, square) = (
        matrix_len(order, cols),
        matrix_len(small, 2 * vector_len(small) + 1),
    );
    let larger = if square > panel { square } else { panel };
    scratch::total(&[larger, vector_len(order), vector_len(cols)])
}

/// Overwrites the lower triangle of `a` with D's diagonal, and below that with L, whose own diagonal
/// is ones. The upper triangle is neither read nor written.
///
/// `beside[k]` becomes D's entry at (k + 1, k), which is zero unless a block of order 2 starts at k.
/// Step k exchanged variables k and `pivots[k]`. [`Factors::ldlt`](crate::Factors::ldlt) solves with
/// the result.
///
/// # Errors
/// [`Error::Singular`] names the variable of the first block that is zero; the factors are complete all the same. It is
/// also an error if an entry is not finite, a factor overflows, a shape is wrong, or the scratch is
/// too short.
#[doc(alias = "dsytrf", alias = "dsytrf_rk")]
pub fn factor_in_place<T: Scalar>(
    a: MatMut<'_, T>,
    beside: &mut [T],
    pivots: &mut [u32],
    scratch: &mut [T],
) -> Result<(), Error> {
    fn run<T: Scalar>(
        mut a: MatMut<'_, T>,
        beside: &mut [T],
        pivots: &mut [u32],
        scratch: &mut [T],
    ) -> Result {
        let n = check_in_place(a.reborrow(), Triangle::Lower)?;
        check_shape("beside", (beside.len(), 1), (n, 1))?;
        check_shape("pivots", (pivots.len(), 1), (n, 1))?;
        factor(
            a.reborrow(),
            beside,
            pivots,
            check_scratch(scratch, scratch_len(n))?,
        );
        check_result(a.view(), beside, pivots)
    }
    precompiled!(Scalar: run(a: MatMut<'a, T>, beside: &'a mut [T], pivots: &'a mut [u32], scratch: &'a mut [T]) -> Result)
}

/// Fails if the factors overflowed or are singular.
#[inline(always)]
pub(crate) fn check_result<T: Scalar>(a: MatRef<'_, T>, beside: &[T], pivots: &[u32]) -> Result {
    let (d, mut zero, mut has_zero) = (BlockDiagonal::new(a, beside), T::ZERO, false);
    // Every entry of L has a part in some pivot.
    for k in 0..beside.len() {
        zero += a[(k, k)].times(Scalar::ZERO) + beside[k].times(Scalar::ZERO);
        has_zero |= a[(k, k)] == T::ZERO;
    }
    if zero != T::ZERO {
        return Err(Error::Overflow);
    }
    match has_zero.then(|| d.first_zero()).flatten() {
        Some(k) => Err(Error::Singular {
            col: origin(k, pivots),
        }),
        None => Ok(()),
    }
}
