//! Householder QR of a matrix that fits in cache, on one thread.
//!
//! The plain algorithm applies each reflector to all later columns at once. Here a column waits
//! for its turn instead, and then takes all earlier reflectors together. A strip of columns does
//! that in the kernel of [`strips`](crate::reflect::strips), at the speed of a matrix product, and
//! only the work within a strip is left to the plain algorithm.

use core_mat::buffer::Buffer;
use core_mat::{MatMut, MatRef, Scalar, simd};

use super::{Skip, move_to_r, unblocked};
use crate::transform::strips::{Groups, gather, group_len};

/// See [`super::factor`]. Writes only the upper triangle of `r`.
pub(super) fn factor<T: Scalar>(
    mut a: MatMut<'_, T>,
    tau: &mut [T::Real],
    mut r: MatMut<'_, T>,
    skip: Skip<T>,
) {
    let ((m, n), lanes) = (a.shape(), simd::lanes::<T>());
    let (width, reach) = (2 * lanes, |col: usize| m.min(skip.band.saturating_add(col)));
    let groups = tau.len().div_ceil(group_len::<T>());
    let (Some(mut earlier), Some(mut buffer)) = (
        Groups::with_room(groups, groups * reach(group_len::<T>())),
        Buffer::try_new(width * m),
    ) else {
        return unblocked::factor_skipping(a, tau, r, skip);
    };
    for first in (0..n).step_by(width) {
        let end = n.min(first + width);
        let (done, due) = (first.min(tau.len()), end.min(tau.len()));
        let mut strip = a.block_mut(..reach(end), first..end);
        earlier.apply_to_strip(strip.reborrow(), &mut buffer, lanes);

        let (above, below) = strip.split_rows(done);
        move_to_r(above, r.block_mut(..done, first..end));
        unblocked::factor_skipping(
            below,
            &mut tau[done..due],
            r.block_mut(done.., first..end),
            skip,
        );

        // A group that the last strip left unfilled is packed again.
        let unfilled = done / group_len::<T>() * group_len::<T>();
        earlier.drop_from(unfilled);
        for k in (unfilled..due)
            .step_by(group_len::<T>())
            .filter(|_| end < n)
        {
            let cols = k..due.min(k + group_len::<T>());
            let v = a.view().block(k..reach(cols.end), cols.clone());
            pack(&mut earlier, k, v, &tau[cols]);
        }
    }
}

/// Appends the reflectors whose vectors start at row `top`, unless all are the identity. They are
/// reversed, since a group applies its last first.
fn pack<T: Scalar>(groups: &mut Groups<T>, top: usize, v: MatRef<'_, T>, tau: &[T::Real]) {
    if tau.iter().all(|&tau| tau == T::Real::ZERO) {
        return;
    }
    groups.push(top..top + v.nrows(), |rows| {
        gather(rows, |j| {
            v.col((group_len::<T>() - 1 - j).min(tau.len() - 1))
        });
        core::array::from_fn(|j| {
            tau.get((group_len::<T>() - 1).wrapping_sub(j))
                .copied()
                .unwrap_or(T::Real::ZERO)
        })
    });
}
