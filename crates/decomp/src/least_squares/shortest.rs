//! The solution, given the row space: of those that fit best to rounding error, the shortest in the
//! caller's units.
//!
//! The SVD's own P gives the *balanced* solution, which is shortest with columns of length 1. It
//! sets the standard for the fit. The shortest in the caller's units lies in another [`basis`], and
//! two things can spoil it if those units differ greatly:
//!
//! - It can spend nearly all of its length on tiny columns, to fit what is only rounding error in b.
//!   Those directions are left out (Morozov's discrepancy principle).
//! - It can take large columns that nearly cancel, and so lose digits of the fit. The largest units
//!   are then capped, which makes such columns dearer, and it is tried again.
//!
//! A try is measured against the balanced solution, and replaces it only if it fits as well.

use core_mat::kernels::{add_scaled, multiply, norm};
use core_mat::scratch::{self, Scratch, matrix_len, vector_len};
use core_mat::{MatMut, MatRef, Real, Scalar};

use super::basis::{self, Coordinates, scale_rows};
use super::rank::{RowSpace, weighted_norm};
use super::refine::{self, Results, Root, Variant};
use super::rounding::{Rounding, is_stationary, loses_a_row};
use super::system::System;
use crate::door::error::Result;
use crate::door::input::sides;

/// Units that differ by no more than this can cause neither fault.
const EVEN: usize = 8;

/// The most caps to try. Two or three are usual.
const TRIES: usize = 8;

/// The scratch that [`solve`] takes for an m×n matrix and q right-hand sides.
pub(super) const fn scratch_len(m: usize, n: usize, q: usize) -> usize {
    let k = sides(m, n).1;
    let refinement = sides(refine::scratch_len(m, n, q), refine::trial_len(m, n)).0;
    scratch::total(&[
        vector_len(n).saturating_mul(3),
        vector_len(q).saturating_mul(2),
        matrix_len(n, k),
        matrix_len(n, q).saturating_mul(2),
        matrix_len(k, q),
        matrix_len(m, q),
        sides(basis::scratch_len(n, k), refinement).0,
    ])
}

/// Finds the solution and its residual in the system's units, and returns the rank to report.
pub(super) fn solve<T: Scalar<Real = R>, R: Real>(
    system: &System<'_, T>,
    space: &RowSpace<'_, T>,
    (mut x, mut residual): Results<'_, T>,
    mut scratch: Scratch<'_, T>,
) -> Result<usize> {
    let ((m, n), rank) = (system.shape(), space.rank());
    let finish = |p: MatRef<'_, T>, results: Results<'_, T>, scratch: Scratch<'_, T>| {
        let root = Root::of_svd(p, space.condition(), m);
        refine::solve(system, root, Variant::Plain, results, scratch)
    };
    let is_wide_ridge = system.has_wide_ridge();
    let is_unique = rank == space.lengths.iter().filter(|&&d| d > R::ZERO).count();
    if rank == 0 || (is_unique && !is_wide_ridge) {
        finish(space.p, (x, residual), scratch)?;
        return Ok(if is_wide_ridge { m } else { rank });
    }

    let (units, mut p) = (
        Units::of(system, space, &mut scratch),
        scratch.matrix(n, rank),
    );
    if is_wide_ridge {
        // The solution is unique, and lies in the row space.
        let (fits, gains) = (scratch.matrix(rank, 0), scratch.reals(rank));
        let (ridge, along) = (
            system.ridge.sqrt() / units.common,
            Coordinates { fits, gains },
        );
        let ridged = (&*units.each, ridge);
        let count = basis::graded(space, ridged, p.reborrow(), along, scratch.reborrow());
        clear_unsteady(space, p.block_mut(.., ..count));
        finish(p.view().cols(..count), (x, residual), scratch)?;
        let is_seen = ridge > system.cutoff * space.largest * units.most;
        return Ok(if is_seen { m } else { rank });
    }
    // Without this, a table of low rank in like units would be refined twice.
    if units.most <= R::from_usize(EVEN) * units.least && space.has_gap() {
        basis::even(space, units.each, p.reborrow(), scratch.reborrow());
        if refine::converges(&system.unforced(), p.view(), scratch.reborrow())? {
            return finish(p.view(), (x, residual), scratch).map(|()| rank);
        }
    }
    finish(
        space.p,
        (x.reborrow(), residual.reborrow()),
        scratch.reborrow(),
    )?;
    shorten(system, space, units, p, (x, residual), scratch).map(|()| rank)
}

/// The columns' lengths in the caller's units, over a `common` factor that centres their range on 1.
struct Units<'a, R> {
    each: &'a mut [R],
    common: R,
    /// The range of those that are not zero.
    least: R,
    most: R,
}

impl<'a, R: Real> Units<'a, R> {
    fn of<T: Scalar<Real = R>>(
        system: &System<'_, T>,
        space: &RowSpace<'_, T>,
        scratch: &mut Scratch<'a, T>,
    ) -> Self {
        let (mut least, mut most) = (R::MAX, R::ZERO);
        let columns = || space.lengths.iter().zip(system.factors);
        for (_, &factor) in columns().filter(|(length, _)| **length > R::ZERO) {
            (least, most) = (least.min(factor), most.max(factor));
        }
        let middle = least.sqrt() * most.sqrt();
        let mut units = Self {
            each: scratch.reals(space.lengths.len()),
            common: R::ONE / middle,
            least: R::MAX,
            most: R::ZERO,
        };
        for (unit, (&length, &factor)) in units.each.iter_mut().zip(columns()) {
            *unit = R::ZERO;
            if length > R::ZERO {
                *unit = length * (middle / factor).min(R::ONE / R::TINY).max(R::TINY);
                (units.least, units.most) = (units.least.min(*unit), units.most.max(*unit));
            }
        }
        units
    }

    /// The largest magnitude in x, in the caller's units times the common factor.
    fn largest_entry<T: Scalar<Real = R>>(&self, system: &System<'_, T>, x: &[T]) -> R {
        let entries = (x.iter().zip(system.factors)).map(|(x, &f)| x.abs() * (f * self.common));
        entries.fold(R::ZERO, Real::max)
    }

    fn cap(&mut self, cap: R) {
        self.each.iter_mut().for_each(|unit| *unit = unit.min(cap));
        self.most = cap;
    }
}

/// Replaces each balanced solution by a shorter one that fits as well, if there is one.
fn shorten<T: Scalar<Real = R>, R: Real>(
    system: &System<'_, T>,
    space: &RowSpace<'_, T>,
    mut units: Units<'_, R>,
    mut p: MatMut<'_, T>,
    (mut x, mut residual): Results<'_, T>,
    mut scratch: Scratch<'_, T>,
) -> Result {
    let ((m, n), (rank, q)) = (system.shape(), (space.rank(), x.ncols()));
    let (mut new, mut change) = (scratch.matrix(n, q), scratch.matrix(m, q));
    let (mut fits, gains) = (scratch.matrix(rank, q), scratch.reals(rank));
    let mut start = scratch.matrix(n, q);
    let (states, used) = (scratch.indices(q), scratch.indices(q));
    states.fill(MAY_OMIT);
    let uncapped = units.most;
    for _ in 0..TRIES {
        new.copy_from(x.view());
        scale_rows(new.reborrow(), |i| space.lengths[i]);
        multiply(fits.reborrow(), space.rows.adjoint(), new.view());
        let along = Coordinates {
            fits: fits.reborrow(),
            gains,
        };
        let plain = (&*units.each, R::ZERO);
        let count = basis::graded(space, plain, p.reborrow(), along, scratch.reborrow());
        for j in 0..q {
            let allowed = Rounding::of(system, space, fits.col(j), x.col(j), residual.col(j));
            let omission = if states[j] == MAY_OMIT {
                allowed.omission
            } else {
                R::ZERO
            };
            let is_steady = |i: usize| is_steady(space, p.col(i));
            let wanted = worth_using(fits.col(j), &gains[..count], omission, is_steady);
            let fit = fits.view().block(..wanted, j..=j);
            multiply(start.block_mut(.., j..=j), p.view().cols(..wanted), fit);
            used[j] = wanted as u32;
        }
        clear_unsteady(space, p.block_mut(.., ..count));
        let root = Root::of_svd(p.view().cols(..count), space.condition(), m);
        let variant = Variant::From(start.view(), used);
        let results = (new.reborrow(), change.reborrow());
        refine::solve(system, root, variant, results, scratch.reborrow())?;

        let mut cap = R::ZERO;
        for j in 0..q {
            if states[j] == DONE {
                continue;
            }
            let allowed = Rounding::of(system, space, fits.col(j), x.col(j), residual.col(j));
            let (new, change) = (new.col(j), change.col_mut(j));
            add_scaled(change, -T::ONE, residual.col(j));
            let [length, before] = [new, x.col(j)].map(|x| units.largest_entry(system, x));
            // The shortest in the 2-norm may have a larger entry. Any other must be worth its errors.
            let longest = match units.most == uncapped {
                true => before * R::from_usize(n).sqrt(),
                false => before * R::HALF,
            };
            let is_good = norm(change) <= allowed.change
                && weighted_norm(new, space.lengths) <= allowed.terms
                && length <= longest;
            let is_least = is_good && is_stationary(system, space, new, change, allowed.slope);
            let omits = is_good && (used[j] as usize) < count;
            if omits && (!is_least || loses_a_row(system, space, x.col(j), change)) {
                (states[j], cap) = (USES_ALL, units.most);
            } else if !is_least {
                // A column in this unit could take as long a step, and stay within what is allowed.
                let enough = allowed.terms / before.min(length);
                cap = cap.max(enough.min(units.most / R::from_usize(EVEN)));
            } else {
                x.col_mut(j).copy_from_slice(new);
                add_scaled(residual.col_mut(j), T::ONE, change);
                states[j] = DONE;
            }
        }
        if cap <= units.least {
            break;
        }
        units.cap(cap);
    }
    Ok(())
}

/// Whether a column of P has terms so small that their rounding errors leave its fit nearly right.
fn is_steady<T: Scalar<Real = R>, R: Real>(space: &RowSpace<'_, T>, column: &[T]) -> bool {
    R::from_usize(16) * R::EPSILON * space.largest * weighted_norm(column, space.lengths) < R::ONE
}

/// Zeroes the other columns, along which the refinement could diverge.
fn clear_unsteady<T: Scalar<Real = R>, R: Real>(space: &RowSpace<'_, T>, mut p: MatMut<'_, T>) {
    for j in 0..p.ncols() {
        if !is_steady(space, p.col(j)) {
            p.col_mut(j).fill(T::ZERO);
        }
    }
}

/// How far [`shorten`] has come with a right-hand side.
const MAY_OMIT: u32 = 0;
const USES_ALL: u32 = 1;
const DONE: u32 = 2;

/// How many of the leading directions to use. The last may go if together they hold no more of the
/// `fit` than `omitted`, but a steady one that hardly lengthens the solution stays.
fn worth_using<T: Scalar<Real = R>, R: Real>(
    fit: &[T],
    gains: &[R],
    omitted: R,
    is_steady: impl Fn(usize) -> bool,
) -> usize {
    let (mut used, mut squares) = (gains.len(), R::ZERO);
    while used > 0 {
        squares += fit[used - 1].abs_squared();
        if squares >= omitted * omitted {
            break;
        }
        used -= 1;
    }
    let step = |i: usize| fit[i].abs() / gains[i];
    let longest = (0..used).map(step).fold(R::ZERO, Real::max);
    used + (used..gains.len())
        .take_while(|&i| step(i) <= longest && is_steady(i))
        .count()
}
