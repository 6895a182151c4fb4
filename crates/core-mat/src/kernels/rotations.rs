//! Applying a long sequence of plane rotations to the columns of a matrix.
//!
//! Rotating whole columns one pair at a time moves the matrix through the cache for every
//! sweep. Rows do not interact, so a strip of a few registers' height can take the entire
//! sequence while it stays in cache. Successive rotations of a sweep share a column, and that
//! column stays in registers: one load and one store for four multiplications.
//!
//! The benchmark's `classic` suite pays for it.

use crate::buffer::with_buffer;
use crate::simd::{Chunk, Lanes};
use crate::{MatMut, Real, dispatch, precompiled, threads};

/// The rotation (x, y) ← (c·x + s·y, c·y − s·x) of columns x and y.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct ColumnRotation<T> {
    /// The cosine.
    pub c: T,
    /// The sine.
    pub s: T,
    /// The index of column x. A sequence is fastest when this is the last rotation's `y`.
    pub x: u32,
    /// The index of column y.
    pub y: u32,
}

// SAFETY: all zeros is a value of each field.
unsafe impl<T: Real> bytemuck::Zeroable for ColumnRotation<T> {}
// SAFETY: every bit pattern is a value of each field, and with T of 4 or 8 bytes the `repr(C)`
// layout has no padding.
unsafe impl<T: Real> bytemuck::Pod for ColumnRotation<T> {}

/// The bytes of one column of a strip.
const STRIP_BYTES: usize = 256;

/// Applies `rotations` to the columns of `a`, first to last.
///
/// # Panics
/// If a column is out of range.
#[doc(alias = "dlasr")]
pub fn rotate_columns<T: Real>(a: MatMut<'_, T>, rotations: &[ColumnRotation<T>]) {
    precompiled!(in_strips(a: MatMut<'a, T>, rotations: &'a [ColumnRotation<T>]) -> ())
}

fn in_strips<T: Real>(a: MatMut<'_, T>, rotations: &[ColumnRotation<T>]) {
    let rotate =
        |a: MatMut<'_, T>| dispatch!(strip(a: MatMut<'a, T>, rotations: &'a [ColumnRotation<T>]));
    let ((m, n), height) = (a.shape(), STRIP_BYTES / size_of::<T>());
    if m <= height {
        return rotate(a);
    }
    // A contiguous, aligned copy of the strip pays once several sweeps pass over it.
    let pack = cfg!(feature = "alloc") && rotations.len() > 4 * n;
    threads::for_each(
        threads::work([m, rotations.len(), 4]),
        a.row_strips(height),
        |(_, mut a)| {
            if !pack {
                return rotate(a);
            }
            with_buffer(height * n, |buffer| {
                if buffer.len() < height * n {
                    return rotate(a);
                }
                let mut packed = MatMut::from_col_stride(buffer, a.nrows(), n, height);
                packed.copy_from(a.view());
                rotate(packed.reborrow());
                a.copy_from(packed.view());
            });
        },
    );
}

#[inline(always)]
fn strip<T: Real, V: Lanes<T>>(mut a: MatMut<'_, T>, rotations: &[ColumnRotation<T>]) {
    let m = a.nrows();
    let mut i = 0;
    while m - i >= 4 * V::LEN {
        registers::<T, V, 4>(
            a.block_mut(i..i + 4 * V::LEN, ..),
            Chunk::whole::<T, V>(3 * V::LEN),
            rotations,
        );
        i += 4 * V::LEN;
    }
    while m - i > V::LEN {
        let height = (m - i).min(2 * V::LEN);
        registers::<T, V, 2>(
            a.block_mut(i..i + height, ..),
            Chunk::partial::<T, V>(V::LEN, height),
            rotations,
        );
        i += height;
    }
    while i < m {
        let height = (m - i).min(V::LEN);
        registers::<T, V, 1>(
            a.block_mut(i..i + height, ..),
            Chunk::partial::<T, V>(0, height),
            rotations,
        );
        i += height;
    }
}

/// Rotates rows that fill `H` registers, of which the `last` may be partly filled.
#[inline(always)]
fn registers<T: Real, V: Lanes<T>, const H: usize>(
    mut a: MatMut<'_, T>,
    last: Chunk,
    rotations: &[ColumnRotation<T>],
) {
    let mut chunks = [last; H];
    for r in 0..H - 1 {
        chunks[r] = Chunk::whole::<T, V>(r * V::LEN);
    }
    let mut rest = rotations;
    while let Some(first) = rest.first() {
        let mut held = first.x;
        let mut x = [V::zero(); H];
        for r in 0..H {
            x[r] = chunks[r].load(a.col(held as usize));
        }
        while let Some((rotation, later)) = rest.split_first()
            && rotation.x == held
        {
            let (c, s) = (V::splat(rotation.c), V::splat(rotation.s));
            let [finished, next] = a.cols_mut([held as usize, rotation.y as usize]);
            for r in 0..H {
                let y: V = chunks[r].load(next);
                chunks[r].store(finished, c.mul_add(x[r], s * y));
                x[r] = s.neg_mul_add(x[r], c * y);
            }
            (held, rest) = (rotation.y, later);
        }
        for r in 0..H {
            chunks[r].store(a.col_mut(held as usize), x[r]);
        }
    }
}
