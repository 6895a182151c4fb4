//! Deflation: setting aside the values that a merge would not change.
//!
//! A value whose entry of z is negligible is already right, and so is its vector. If two values
//! nearly coincide, a rotation of their vectors moves all of their z into one, and the other is
//! then right. What remains has distinct poles and weights that are not tiny, which is what the
//! secular equation needs.

use alloc::vec::Vec;
use core::iter::repeat_n;

use core_mat::Real;
use core_mat::kernels::ColumnRotation;

use super::merge::Coupled;
use crate::door::error::{Error, Result};
use crate::door::memory::{listed, with_room};
use crate::door::output::rank_descending;
use crate::transform::rotation::Rotation;

/// The halves of the rows in which a vector is not zero. Products skip the other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Support {
    Top,
    Both,
    Bottom,
}

/// The outcome of deflation.
pub(super) struct Deflation<T> {
    /// The columns that go into the secular equation, by ascending value.
    pub kept: Vec<usize>,
    pub support: Vec<Support>,
    /// The rotations due on the columns of U, and of V.
    pub rotations: [Vec<ColumnRotation<T>>; 2],
}

/// Deflates a matrix whose first `half` values come from the top.
///
/// Changes of size `tolerance` are free. The joint of a bidiagonal merge has value zero and is
/// always kept, first.
pub(super) fn deflate<T: Real>(
    whole: &mut Coupled<'_, T>,
    tolerance: T,
    half: usize,
) -> Result<Deflation<T>> {
    let (d, z, rho, joint) = (&mut *whole.d, &mut *whole.z, whole.rho, whole.joint);
    let support = listed((0..d.len()).map(|j| {
        if j < half {
            Support::Top
        } else {
            Support::Bottom
        }
    }))?;
    let mut out = Deflation {
        kept: with_room(d.len())?,
        support,
        rotations: [Vec::new(), Vec::new()],
    };
    if let Some(joint) = joint {
        z[joint] = z[joint].abs().max(tolerance).copysign(z[joint]);
        out.support[joint] = Support::Both;
        out.kept.push(joint);
    }
    let mut order = listed(repeat_n(0, d.len()))?;
    rank_descending(d, &mut order);
    for j in order.into_iter().rev().map(|j| j as usize) {
        if Some(j) == joint || rho * z[j].abs() <= tolerance {
            continue;
        }
        match out.kept.last() {
            Some(&i) if Some(i) == joint && d[j] <= tolerance => {
                out.fold_into_joint(d, z, i, j)?;
                continue;
            }
            Some(&i) if Some(i) == joint => {}
            Some(&i)
                if ((d[j] - d[i]) * z[i] * z[j]).abs()
                    <= tolerance * (z[i] * z[i] + z[j] * z[j]) =>
            {
                out.fold_into_next(d, z, i, j)?;
            }
            _ => {}
        }
        out.kept.push(j);
    }
    Ok(out)
}

impl<T: Real> Deflation<T> {
    /// The moves, from and to, that clear the deflated columns out of the first `kept.len()`.
    pub fn moves(&self) -> Result<Vec<(usize, usize)>> {
        let k = self.kept.len();
        let mut in_the_way = listed(repeat_n(true, k))?;
        self.kept
            .iter()
            .filter(|&&j| j < k)
            .for_each(|&j| in_the_way[j] = false);
        listed(
            (0..k)
                .filter(|&j| in_the_way[j])
                .zip(self.kept.iter().copied().filter(|&j| j >= k)),
        )
    }

    /// Moves zᵢ into zⱼ by rotating from both sides. The entry that this makes off the diagonal,
    /// (dⱼ − dᵢ)·c·s, is negligible.
    fn fold_into_next(&mut self, d: &mut [T], z: &mut [T], i: usize, j: usize) -> Result {
        let rotation;
        (rotation, z[j]) = Rotation::annihilate(z[j], z[i]);
        let moved = (d[j] - d[i]) * rotation.s * rotation.s;
        (d[i], d[j]) = (d[i] + moved, d[j] - moved);
        self.note(0, rotation.of_columns(j, i))?;
        self.note(1, rotation.of_columns(j, i))?;
        if self.support[i] != self.support[j] {
            self.support[j] = Support::Both;
        }
        self.kept.pop();
        Ok(())
    }

    /// Moves zⱼ into the joint's, when dⱼ is negligible. Only columns are rotated, since the
    /// joint's row is z itself.
    fn fold_into_joint(&mut self, d: &mut [T], z: &mut [T], joint: usize, j: usize) -> Result {
        let sign = T::ONE.copysign(z[joint]);
        let (rotation, r) = Rotation::annihilate(sign * z[joint], sign * z[j]);
        (z[joint], d[j]) = (sign * r, rotation.c * d[j]);
        self.note(1, rotation.of_columns(joint, j))
    }

    /// Adds a rotation to those that are due on one side.
    fn note(&mut self, side: usize, rotation: ColumnRotation<T>) -> Result {
        self.rotations[side]
            .try_reserve(1)
            .or(Err(Error::OutOfMemory))?;
        self.rotations[side].push(rotation);
        Ok(())
    }
}
