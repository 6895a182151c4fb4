//! Changing L so that L·Lᴴ gains or loses v·vᴴ, in O(n²).
//!
//! Rotating the columns of [L v] leaves L·Lᴴ + v·vᴴ as it is. An *update* rotates each column of L
//! with v so as to clear one entry of v, until only the new L is left.
//!
//! A *downdate* runs that backwards. With L·p = v, the matrix L·Lᴴ − v·vᴴ is positive definite just
//! when ‖p‖ < 1, which is known before L is touched. The rotations that fold the unit vector
//! (p, √(1 − ‖p‖²)) into its last entry then turn [L 0] into the new L beside v.

use core_mat::simd::{Lanes, for_chunks};
use core_mat::{MatMut, MatRef, Real, Scalar, dispatch, precompiled};

use crate::door::error::{Error, Result};
use crate::door::input::{check_argument, check_shape, order_of};
use crate::factor::triangular::Triangular;
use crate::transform::rotation::Rotation;

/// Updates L with each column of `v`. A column of L takes all its rotations while it is in cache.
fn update<T: Scalar>(mut l: MatMut<'_, T>, mut v: MatMut<'_, T>) -> Result {
    // No entry of the result exceeds the norm of its row of [L v], and a row of L is below √MAX.
    if check(l.view(), v.view())? > T::Real::MAX.sqrt() {
        return Err(Error::Overflow);
    }
    #[cfg(feature = "alloc")]
    if v.ncols() >= crate::tuning::get().reflected_updates
        && by_reflectors(l.reborrow(), v.view()).is_some()
    {
        return Ok(());
    }
    for k in 0..v.nrows() {
        for j in 0..v.ncols() {
            let (rotation, r) = annihilate(l[(k, k)].re(), v[(k, j)].conj());
            l[(k, k)] = T::from_real(r);
            rotate(
                rotation,
                &mut l.col_mut(k)[k + 1..],
                &mut v.col_mut(j)[k + 1..],
            );
        }
    }
    Ok(())
}

/// The new Lᴴ is also the R of Vᴴ stacked on the old, which a QR finds in matrix products. At order 1000 that is nearly
/// four times as fast for 250 columns. It changes nothing if there is no room, or a square could leave the range.
#[cfg(feature = "alloc")]
fn by_reflectors<T: Scalar>(mut l: MatMut<'_, T>, v: MatRef<'_, T>) -> Option<()> {
    use crate::door::memory::{matrix, vector};
    use crate::factor::qr::{self, Skip};
    let ((n, band), least) = (v.shape(), T::Real::TINY.sqrt().sqrt());
    let (mut stack, mut r) = (matrix(band + n, n).ok()?, matrix(n, n).ok()?);
    stack.block_mut(..band, ..).copy_from(v.adjoint());
    stack.block_mut(band.., ..).copy_from(l.view().adjoint());
    if stack.view().largest_part() * least > T::Real::ONE || (0..n).any(|k| l[(k, k)].re() < least)
    {
        return None;
    }
    let skip = Skip {
        band,
        ..Skip::NOTHING
    };
    qr::factor(stack.view_mut(), &mut vector(n).ok()?, r.view_mut(), skip);
    l.copy_from(r.adjoint());
    for k in 0..n {
        core_mat::kernels::scale(&mut l.col_mut(k)[k..], r[(k, k)].direction());
        l[(k, k)] = T::from_real(r[(k, k)].abs());
    }
    Some(())
}

fn downdate<T: Scalar>(mut l: MatMut<'_, T>, v: &mut [T]) -> Result {
    let n = v.len();
    check(l.view(), MatRef::from(&*v))?;
    Triangular::lower(l.view()).solve(MatMut::from_col_major(v, n, 1));
    let mut left = T::Real::ONE;
    for (k, &p) in v.iter().enumerate() {
        left -= p.abs_squared();
        (left > T::Real::ZERO)
            .then_some(())
            .ok_or(Error::NotPositiveDefinite { order: k + 1 })?;
    }
    let mut last = left.sqrt();
    for k in (0..n).rev() {
        // Entry k of p is spent, and its place joins the column that started as zeros.
        let (rotation, r) = annihilate(last, core::mem::take(&mut v[k]));
        last = r;
        rotate(rotation, &mut v[k..], &mut l.col_mut(k)[k..]);
    }
    Ok(())
}

/// Checks the arguments, and returns the unit of `v`.
fn check<T: Scalar>(l: MatRef<'_, T>, v: MatRef<'_, T>) -> Result<T::Real> {
    check_shape("v", v.shape(), (order_of(l)?, v.ncols()))?;
    check_argument("v", v)
}

/// The cosine and sine x/r and y/r, and the length r of (x, y).
#[inline]
fn annihilate<T: Scalar>(x: T::Real, y: T) -> ((T::Real, T), T::Real) {
    let (Rotation { c, s }, r) = Rotation::annihilate(x, y.abs());
    ((c, y.direction().times(s)), r)
}

/// (x, y) ← (c·x + s·y, c·y − s̄·x).
fn rotate<T: Scalar>((c, s): (T::Real, T), x: &mut [T], y: &mut [T]) {
    #[inline(always)]
    fn run<T: Scalar, V: Lanes<T>>(c: T::Real, s: T, x: &mut [T], y: &mut [T]) {
        let (c, s) = (V::splat_parts(c), V::splat(s));
        for_chunks::<T, V>(
            x.len(),
            #[inline(always)]
            |at| {
                let (a, b): (V, V) = (at.load(x), at.load(y));
                at.store(x, c.mul_add_parts(a, s * b));
                at.store(y, s.conj().neg_mul_add(a, c.mul_parts(b)));
            },
        );
    }
    dispatch!(Scalar: run(c: T::Real, s: T, x: &'a mut [T], y: &'a mut [T]))
}

/// Turns the factor of A, in the lower triangle of `l`, into that of A + v·vᴴ. `v` is used up.
///
/// # Errors
/// If a shape is wrong, `v` is not finite, or v·vᴴ overflows. L is then unchanged.
pub fn update_in_place<T: Scalar>(l: MatMut<'_, T>, v: &mut [T]) -> Result<(), Error> {
    let n = v.len();
    update_with_all(l, MatMut::from_col_major(v, n, 1))
}

/// The same for each column of `v`. If there are several, `l` has zeros above its diagonal.
pub(crate) fn update_with_all<T: Scalar>(l: MatMut<'_, T>, v: MatMut<'_, T>) -> Result {
    precompiled!(Scalar: update(l: MatMut<'a, T>, v: MatMut<'a, T>) -> Result)
}

/// Turns the factor of A, in the lower triangle of `l`, into that of A − v·vᴴ. `v` is used up.
///
/// # Errors
/// If a shape is wrong, `v` is not finite, or A − v·vᴴ is not positive definite. L is then unchanged.
pub fn downdate_in_place<T: Scalar>(l: MatMut<'_, T>, v: &mut [T]) -> Result<(), Error> {
    precompiled!(Scalar: downdate(l: MatMut<'a, T>, v: &'a mut [T]) -> Result)
}
