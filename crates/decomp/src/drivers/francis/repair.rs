//! Checking the eigenpairs of a matrix that balancing has scaled, and mending those that it spoiled.
//!
//! A vector of D⁻¹·A·D has errors of about ε in every entry, and D may enlarge those that matter least. Its eigenvalue
//! is usually still good, and better than one found without D. So the values are kept, and a step of inverse iteration
//! with the Schur form of A itself replaces each vector whose residual is too large.

use core::ops::Range;

use core_mat::kernels::{self, copy_scaled, multiply};
use core_mat::scratch::Scratch;
use core_mat::{MatMut, MatRef, Real, Scalar};

use super::{Sides, Values, balanced, list_values, schur_form, schur_vectors};
use super::{unscale_values, vectors, wanted};
use crate::condensed::hessenberg::vectors::{LANES, Side, iterate_inversely, write};
use crate::door::balance::Balance;
use crate::door::error::Result;
use crate::reduce::hessenberg::HessenbergReduction;

/// Says whether all residuals are at rounding error, in the end.
pub(super) fn repair<T: Scalar>(
    a: MatRef<'_, T>,
    values: &Values<'_, T>,
    sides: &mut Sides<'_, T>,
    mut scratch: Scratch<'_, T>,
) -> Result<bool> {
    let (n, [re, im]) = (a.ncols(), values);
    let spoiled = scratch.indices(n);
    if check(a, values, sides, spoiled, scratch.reborrow()) {
        return Ok(true);
    }
    let mut memory = scratch.reborrow();
    let (z, mut x, mut found) = (
        schur_vectors(n, &mut memory),
        memory.matrix(n, 2),
        memory.matrix(n, 2),
    );
    let (balancing, form) = schur_form(a, Balance::Permute, Some(z), &mut memory)?;
    for (side, mut v) in wanted(sides) {
        let mut due = columns::<T>(im).filter(|cols| spoiled[cols.start] & bit(side) != 0);
        while due.clone().next().is_some() {
            let value = |j: usize| (j, (re[j] / balancing.unit, im[j] / balancing.unit));
            let numbered = due.clone().take(LANES).map(|cols| value(cols.start));
            let strip = iterate_inversely(form.h(), side, numbered, memory.reborrow());
            for (lane, cols) in due.by_ref().take(LANES).enumerate() {
                let width = cols.len();
                let (mut x, mut found) = (x.block_mut(.., ..width), found.block_mut(.., ..width));
                write(x.reborrow(), side, strip, lane);
                multiply(found.reborrow(), form.z().rows(..n), x.view());
                let order = (&[0, 1][..width], &im[cols.clone()]);
                vectors::finish(v.block_mut(.., cols), found.view(), order, &balancing, side);
            }
        }
    }
    Ok(check(a, values, sides, spoiled, scratch))
}

/// Keeps values that came alone if each has a vector with a small residual, or else puts those of the unscaled A in their
/// place. Residuals are the same for its Schur form T, so neither Z nor more than a strip of vectors is stored.
pub(super) fn repair_values<T: Scalar>(
    a: MatRef<'_, T>,
    mut values: Values<'_, T>,
    mut scratch: Scratch<'_, T>,
) -> Result {
    let (n, [re, im]) = (a.ncols(), &values);
    let (balancing, copy) = balanced(a, Balance::Permute, &mut scratch)?;
    let mut form = HessenbergReduction::in_place(copy, &mut scratch)?.with_q(None);
    // With a Z, even one of no rows, all of T is computed.
    form.z = Some(scratch.matrix(0, n));
    form.triangularize()?;
    let (t, mut x, mut residual) = (form.h(), scratch.matrix(n, 2), scratch.matrix(n, 2));
    let (limit, mut due, mut are_sound) = (allowed_residual(t), columns::<T>(im), true);
    let value = |j: usize| (re[j] / balancing.unit, im[j] / balancing.unit);
    while are_sound && due.clone().next().is_some() {
        let numbered = due
            .clone()
            .take(LANES)
            .map(|cols| (cols.start, value(cols.start)));
        let strip = iterate_inversely(t, Side::Right, numbered, scratch.reborrow());
        for (lane, cols) in due.by_ref().take(LANES).enumerate() {
            let (mut x, mut r) = (
                x.block_mut(.., ..cols.len()),
                residual.block_mut(.., ..cols.len()),
            );
            write(x.reborrow(), Side::Right, strip, lane);
            multiply(r.reborrow(), t, x.view());
            are_sound &=
                residual_norm(r, x.view(), value(cols.start)) <= limit * x.view().norm_frobenius();
        }
    }
    drop(due);
    if are_sound {
        return Ok(());
    }
    list_values(t, &mut values, scratch.indices(n));
    unscale_values::<T>(&mut values, balancing.unit)
}

/// Says whether each residual is as small as the solver would leave it without balancing. The first column of a vector
/// for which it is not gets its side's bit in `spoiled`.
fn check<T: Scalar>(
    a: MatRef<'_, T>,
    [re, im]: &Values<'_, T>,
    sides: &mut Sides<'_, T>,
    spoiled: &mut [u32],
    mut scratch: Scratch<'_, T>,
) -> bool {
    let (n, scale) = (a.ncols(), T::Real::ONE / a.largest_part().binade());
    let (mut scaled, mut residuals) = (scratch.matrix(n, n), scratch.matrix(n, n));
    copy_scaled(scaled.reborrow(), scale, a);
    let limit = allowed_residual(scaled.view());
    spoiled.fill(0);
    for (side, v) in wanted(sides) {
        // A left vector is a right one of Aᴴ, for the conjugate value.
        let (a, sign) = match side {
            Side::Right => (scaled.view().into(), T::Real::ONE),
            Side::Left => (scaled.view().adjoint(), -T::Real::ONE),
        };
        multiply(residuals.reborrow(), a, v.view());
        for cols in columns::<T>(im) {
            let (j, product) = (cols.start, residuals.block_mut(.., cols.clone()));
            let value = (re[j] * scale, sign * im[j] * scale);
            let is_sound = residual_norm(product, v.view().cols(cols), value) <= limit;
            spoiled[j] |= if is_sound { 0 } else { bit(side) };
        }
    }
    spoiled.iter().all(|&bits| bits == 0)
}

fn allowed_residual<T: Scalar>(a: MatRef<'_, T>) -> T::Real {
    T::Real::from_usize(8) * T::Real::EPSILON * a.norm_frobenius()
}

/// ‖A·v − λ·v‖₂, given A·v in `r`. Two columns are the parts of a real matrix's complex vector.
fn residual_norm<T: Scalar>(
    mut r: MatMut<'_, T>,
    v: MatRef<'_, T>,
    (re, im): (T::Real, T::Real),
) -> T::Real {
    kernels::add_scaled(r.col_mut(0), -T::from_parts(re, im), v.col(0));
    if v.ncols() == 2 {
        kernels::add_scaled(r.col_mut(0), T::from_real(im), v.col(1));
        kernels::add_scaled(r.col_mut(1), T::from_real(-im), v.col(0));
        kernels::add_scaled(r.col_mut(1), T::from_real(-re), v.col(1));
    }
    r.view().norm_frobenius()
}

fn bit(side: Side) -> u32 {
    1 << side as u32
}

/// The columns that each vector takes, given the imaginary parts of the values.
fn columns<T: Scalar>(im: &[T::Real]) -> impl Iterator<Item = Range<usize>> + Clone {
    let is_pair = move |j: usize| !T::IS_COMPLEX && im[j] != T::Real::ZERO;
    let firsts = (0..im.len()).filter(move |&j| !is_pair(j) || im[j] > T::Real::ZERO);
    firsts.map(move |j| j..j + 1 + usize::from(is_pair(j)))
}
