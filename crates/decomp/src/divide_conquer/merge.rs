//! Conquering: from the values and vectors of two neighbouring spans to those of both.
//!
//! The old vectors are block diagonal. Gathering the columns that did not deflate, by the half
//! in which they are not zero, leaves two dense products of about a quarter of the full cost each:
//!
//! ```text
//! ┌────────┬───┬────────┐
//! │  top   │ b │        │
//! ├────────┤ o ├────────┤ · W
//! │        │ th│ bottom │
//! └────────┴───┴────────┘
//! ```
//!
//! W, the vectors of the secular equation, is made a few columns at a time and never stored.

use alloc::vec::Vec;

use core_mat::buffer::Buffer;
use core_mat::kernels::{multiply, rotate_columns};
use core_mat::scratch::{self, Scratch, vector_len};
use core_mat::{MatMut, MatRef, Real, threads, tuning};

use super::Problem;
use super::deflation::{Deflation, Support, deflate};
use super::secular::{self, Numerators, Poles, Roots};
use super::tree::Span;
use crate::error::Result;
use crate::memory::buffer;
use crate::rotation::Rotation;

/// Merges the first `half` columns of `span` with the rest. After the `last` merge, nobody needs
/// the ends of the vectors.
pub(super) fn merge<T: Real>(
    problem: Problem,
    mut span: Span<'_, T>,
    half: usize,
    last: bool,
) -> Result {
    let mut memory = Buffer::new(11 * vector_len(span.d.len()));
    let mut scratch = memory.scratch();
    let z = scratch.vector(span.d.len());
    let (rho, joint) = couple(problem, &mut span, half, z);
    let count = span.d.len() - usize::from(joint.is_some() && span.has_joint());
    let (d, z) = (&mut span.d[..count], &mut z[..count]);

    // Work in a unit that brings the largest entry near 1, so that squares stay in range.
    let sizes = d.iter().chain(if joint.is_some() {
        &*z
    } else {
        core::slice::from_ref(&rho)
    });
    let largest = sizes.fold(T::ZERO, |largest, x| largest.max(x.abs()));
    if largest < T::TINY {
        return Ok(());
    }
    let (unit, inverse) = (largest.binade(), T::ONE / largest.binade());
    d.iter_mut().for_each(|d| *d *= inverse);
    z.iter_mut()
        .filter(|_| joint.is_some())
        .for_each(|z| *z *= inverse);
    let rho = if joint.is_some() { rho } else { rho * inverse };

    let deflation = deflate(
        d,
        z,
        rho,
        T::TWO * T::EPSILON * largest * inverse,
        half,
        joint,
    );
    let kept = &deflation.kept;
    let poles = pick(&mut scratch, kept, |j| d[j]);
    let poles = Poles {
        d: poles,
        mate: pick(&mut scratch, kept, |j| {
            if joint.is_some() { d[j] } else { T::HALF }
        }),
    };
    let weights = pick(&mut scratch, kept, |j| rho * z[j] * z[j]);
    let roots = secular::find_roots(poles, weights, [(); 3].map(|()| scratch.vector(kept.len())))?;

    let v_split = if span.ends_only { 1 } else { half };
    let u = span
        .u
        .map(|u| (Side::Left, u.into_block(..count, ..count), half));
    let v = (!(last && span.ends_only)).then_some((Side::Right, span.v, v_split));
    let moves = deflation.moves();
    if u.is_some() || v.is_some() {
        let z = pick(&mut scratch, kept, |j| z[j]);
        secular::fit_z(poles, roots, z);
        let change = BasisChange {
            deflation: &deflation,
            moves: &moves,
            poles,
            roots,
            z,
        };
        for (side, vectors, split) in [u, v].into_iter().flatten() {
            change.apply(side, vectors, split, scratch.reborrow())?;
        }
    }

    moves.iter().for_each(|&(from, to)| d[to] = d[from]);
    for (j, (&origin, &offset)) in roots.origin.d.iter().zip(roots.offset).enumerate() {
        d[j] = if joint.is_some() {
            (origin * origin + offset).sqrt()
        } else {
            origin + offset
        };
    }
    d.iter_mut().for_each(|d| *d *= unit);
    Ok(())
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

/// `value(j)` for each j of `indices`, in `scratch`.
fn pick<'a, T: Real>(
    scratch: &mut Scratch<'a, T>,
    indices: &[usize],
    value: impl Fn(usize) -> T,
) -> &'a mut [T] {
    let picked = scratch.vector(indices.len());
    picked
        .iter_mut()
        .zip(indices)
        .for_each(|(slot, &j)| *slot = value(j));
    picked
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
}

/// All that is needed to turn the halves' vectors into those of the whole.
struct BasisChange<'a, T> {
    deflation: &'a Deflation<T>,
    moves: &'a [(usize, usize)],
    poles: Poles<'a, T>,
    roots: Roots<'a, T>,
    z: &'a [T],
}

impl<T: Real> BasisChange<'_, T> {
    /// Updates `vectors`, whose top half is the rows above `split`. The roots' vectors come first.
    fn apply(
        &self,
        side: Side,
        mut vectors: MatMut<'_, T>,
        split: usize,
        mut scratch: Scratch<'_, T>,
    ) -> Result {
        let Deflation {
            kept,
            support,
            rotations,
        } = self.deflation;
        rotate_columns(vectors.reborrow(), &rotations[side as usize]);
        let (m, k) = (vectors.nrows(), kept.len());

        let with = |wanted| (0..k).filter(move |&i| support[kept[i]] == wanted);
        let order: Vec<usize> = with(Support::Top)
            .chain(with(Support::Both))
            .chain(with(Support::Bottom))
            .collect();
        let (top_end, bottom_start) = (
            k - with(Support::Bottom).count(),
            with(Support::Top).count(),
        );
        let Poles { d, mate } = self.poles;
        let from = Numerators {
            poles: Poles {
                d: pick(&mut scratch, &order, |i| d[i]),
                mate: pick(&mut scratch, &order, |i| mate[i]),
            },
            values: pick(&mut scratch, &order, |i| {
                if side == Side::Left {
                    d[i] * self.z[i]
                } else {
                    self.z[i]
                }
            }),
            joint: order.iter().position(|&i| i == 0 && side == Side::Left),
        };

        let columns: Vec<usize> = order.iter().map(|&i| kept[i]).collect();
        let top = Gathered::new(vectors.view().rows(..split), &columns[..top_end])?;
        let bottom = Gathered::new(vectors.view().rows(split..), &columns[bottom_start..])?;
        for &(from, to) in self.moves {
            let [from, to] = vectors.cols_mut([from, to]);
            to.copy_from_slice(from);
        }

        // The ends of the vectors are so few rows that a block need not repay packing them.
        let most = if m == 2 {
            12
        } else {
            tuning::get().merge_cols.min((k / 4).max(48))
        };
        let width = k
            .div_ceil(
                k.div_ceil(most)
                    .next_multiple_of(if k > 48 { 2 } else { 1 })
                    .max(1),
            )
            .max(1)
            .next_multiple_of(6);
        let blocks = vectors.into_block(.., ..k).col_strips(width);
        threads::for_each(threads::work([k, k, m / 2 + 16]), blocks, |(first, out)| {
            let mut memory = Buffer::for_matrix(k, out.ncols());
            let mut w = memory.matrix(k, out.ncols());
            secular::write_vectors(from, self.roots, first, w.reborrow());
            let (upper, lower) = out.split_rows(split);
            multiply(upper, top.view(), w.view().rows(..top_end));
            multiply(lower, bottom.view(), w.view().rows(bottom_start..));
        });
        Ok(())
    }
}

/// A copy of some columns of a matrix.
struct Gathered<T> {
    data: Buffer<T>,
    shape: (usize, usize),
    stride: usize,
}

impl<T: Real> Gathered<T> {
    fn new(a: MatRef<'_, T>, columns: &[usize]) -> Result<Self> {
        const AT_ONCE: usize = 32;
        let (m, k) = (a.nrows(), columns.len());
        let stride = if m == 1 { 1 } else { scratch::col_stride(m) };
        let mut data = buffer(stride * k)?;
        if m == 1 {
            data.iter_mut()
                .zip(columns)
                .for_each(|(to, &j)| *to = a[(0, j)]);
        } else {
            let parts = data
                .chunks_mut(AT_ONCE * stride)
                .zip(columns.chunks(AT_ONCE));
            threads::for_each(
                threads::work([m, k, threads::PASS]),
                parts,
                |(data, columns)| {
                    data.chunks_mut(stride)
                        .zip(columns)
                        .for_each(|(to, &j)| to[..m].copy_from_slice(a.col(j)));
                },
            );
        }
        Ok(Self {
            data,
            shape: (m, k),
            stride,
        })
    }

    fn view(&self) -> MatRef<'_, T> {
        MatRef::from_strides(&self.data, self.shape.0, self.shape.1, 1, self.stride)
    }
}
