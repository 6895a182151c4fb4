//! Conquering: from the values and vectors of two neighbouring spans to those of both.

use core::ops::Range;

use core_mat::Real;
use core_mat::scratch::{Scratch, vector_len};

use super::basis_change::{BasisChange, Side};
use super::deflation::deflate;
use super::secular::{self, Poles, Roots};
use super::tree::Span;
use super::{Problem, pick};
use crate::door::error::Result;
use crate::door::memory::{buffer, listed};
use crate::door::output::rank_descending;
use crate::transform::rotation::Rotation;

/// Merges the first `half` columns of `span` with the rest. The `last` merge is told the places of the
/// values whose vectors are wanted, and after it nobody needs the ends of the vectors.
pub(super) fn merge<T: Real>(
    problem: Problem,
    mut span: Span<'_, T>,
    half: usize,
    last: Option<Range<usize>>,
) -> Result {
    let mut memory = buffer(11 * vector_len(span.d.len()))?;
    let mut scratch = memory.scratch();
    let z = scratch.vector(span.d.len());
    let (rho, joint) = couple(problem, &mut span, half, z);
    let count = span.d.len() - usize::from(joint.is_some() && span.has_joint());
    let (d, z) = (&mut span.d[..count], &mut z[..count]);
    let mut whole = Coupled { d, z, rho, joint };
    let Some((unit, tolerance)) = whole.rescale() else {
        return Ok(());
    };
    let deflation = deflate(&mut whole, tolerance, half)?;
    let (poles, roots) = whole.find_roots(&deflation.kept, &mut scratch)?;

    let v_split = if span.ends_only { 1 } else { half };
    let u = (span.u).map(|u| (Side::Left, u.into_block(..count, ..count), half));
    let v = (!(last.is_some() && span.ends_only)).then_some((Side::Right, span.v, v_split));
    let (deflation, moves) = (&deflation, &deflation.moves()?);
    whole.write_values(roots, moves, unit);
    if u.is_some() || v.is_some() {
        let z = pick(&mut scratch, &deflation.kept, |j| whole.z[j]);
        secular::fit_z(poles, roots, z);
        let wanted = roots_among(whole.d, deflation.kept.len(), last.unwrap_or(0..count))?;
        let change = BasisChange {
            deflation,
            moves,
            poles,
            roots,
            z,
            wanted,
        };
        for (side, vectors, split) in [u, v].into_iter().flatten() {
            change.apply(side, vectors, split, scratch.reborrow())?;
        }
    }
    Ok(())
}

/// Which of the first `roots` of the values cover those that have these `places` in descending order.
fn roots_among<T: Real>(values: &[T], roots: usize, places: Range<usize>) -> Result<Range<usize>> {
    if places.len() == values.len() {
        return Ok(0..roots);
    }
    let mut order = listed(0..values.len() as u32)?;
    rank_descending(values, &mut order);
    let wanted = order[places]
        .iter()
        .map(|&k| k as usize)
        .filter(|&k| k < roots);
    Ok(wanted.clone().min().unwrap_or(0)..wanted.max().map_or(0, |k| k + 1))
}

/// The whole matrix in the basis of the halves' vectors: D + ρ·z·zᵀ, or D with z for the row of its
/// `joint`.
pub(super) struct Coupled<'a, T> {
    pub d: &'a mut [T],
    pub z: &'a mut [T],
    pub rho: T,
    pub joint: Option<usize>,
}

impl<T: Real> Coupled<'_, T> {
    /// Brings the largest entry near 1, so that squares stay in range. Returns the unit and the size
    /// of a change that is rounding error, unless the whole matrix is negligible.
    fn rescale(&mut self) -> Option<(T, T)> {
        let coupling = match self.joint {
            Some(_) => &mut *self.z,
            None => core::slice::from_mut(&mut self.rho),
        };
        let largest =
            (self.d.iter().chain(&*coupling)).fold(T::ZERO, |largest, x| largest.max(x.abs()));
        if largest < T::TINY {
            return None;
        }
        let inverse = T::ONE / largest.binade();
        (self.d.iter_mut().chain(coupling)).for_each(|x| *x *= inverse);
        Some((largest.binade(), T::TWO * T::EPSILON * largest * inverse))
    }

    /// The secular equation of the `kept` columns: its poles and its roots.
    fn find_roots<'s>(
        &self,
        kept: &[usize],
        scratch: &mut Scratch<'s, T>,
    ) -> Result<(Poles<'s, T>, Roots<'s, T>)> {
        let Self { d, z, rho, joint } = self;
        let poles = Poles {
            d: pick(scratch, kept, |j| d[j]),
            mate: pick(
                scratch,
                kept,
                |j| if joint.is_some() { d[j] } else { T::HALF },
            ),
        };
        let weights = pick(scratch, kept, |j| *rho * z[j] * z[j]);
        let out = [(); 3].map(|()| scratch.vector(kept.len()));
        Ok((poles, secular::find_roots(poles, weights, out)?))
    }

    /// Leaves in `d` the roots, and then the values that deflated.
    fn write_values(&mut self, roots: Roots<'_, T>, moves: &[(usize, usize)], unit: T) {
        let d = &mut *self.d;
        moves.iter().for_each(|&(from, to)| d[to] = d[from]);
        for (j, (&origin, &offset)) in roots.origin.d.iter().zip(roots.offset).enumerate() {
            d[j] = match self.joint {
                Some(_) => (origin * origin + offset).sqrt(),
                None => origin + offset,
            };
        }
        d.iter_mut().for_each(|d| *d *= unit);
    }
}

/// Writes the z that couples the halves. Returns ρ, and the position of the joint if there is one.
fn couple<T: Real>(
    problem: Problem,
    span: &mut Span<'_, T>,
    half: usize,
    z: &mut [T],
) -> (T, Option<usize>) {
    // z is the last row of the top half's vectors and the first row of the bottom half's.
    for (j, z) in z.iter_mut().enumerate() {
        *z = match span.ends_only {
            true => core::mem::take(&mut span.v[(usize::from(j < half), j)]),
            false => span.v[(half - usize::from(j < half), j)],
        };
    }
    let (joint, beta) = (half - 1, span.e[half - 1]);
    let (top, bottom) = match problem {
        Problem::Eigen => (T::ONE, T::ONE.copysign(beta)),
        Problem::Singular => (core::mem::take(&mut span.d[joint]), beta),
    };
    z[..half].iter_mut().for_each(|z| *z *= top);
    z[half..].iter_mut().for_each(|z| *z *= bottom);
    if problem == Problem::Eigen {
        return (beta.abs(), None);
    }
    if span.has_joint() {
        // Both halves have a null vector. One mixture of them is a null vector of the whole.
        let (null, rotation) = (z.len() - 1, Rotation::annihilate(z[joint], z[z.len() - 1]));
        z[joint] = rotation.1;
        rotation.0.apply_to_columns(span.v.reborrow(), joint, null);
    }
    (T::ONE, Some(joint))
}
