//! How the columns of a tall matrix differ in size, which decides how it may be reduced.

use alloc::vec::Vec;

use core_mat::buffer::try_with_capacity;
use core_mat::kernels::{Measure, measure_columns};
use core_mat::{MatRef, Scalar};

use crate::door::error::{Error, Result};
use crate::door::graded::small;
use crate::door::memory::vector;

/// What the sizes and the zeros of the columns show.
pub(super) enum Columns {
    /// None is small, so what is rounding error beside the longest is so beside each.
    Alike,
    /// Some are small.
    Graded,
    /// Some are small, and they fall into blocks that share no row.
    GradedBlocks,
}

impl Columns {
    /// For most matrices, the first rows settle it.
    pub fn of<T: Scalar>(a: MatRef<'_, T>, unit: T::Real) -> Result<Self> {
        let (mut sizes, limit) = (vector(a.ncols())?, small::<T::Real>() * unit);
        for rows in [a.rows(..a.nrows().min(32)), a] {
            measure_columns(&mut sizes, Measure::Largest, rows);
            if sizes.iter().all(|&size| size >= limit) {
                return Ok(Self::Alike);
            }
        }
        if !sizes
            .iter()
            .any(|&size| T::Real::ZERO < size && size < limit)
        {
            return Ok(Self::Alike);
        }
        let blocks = sizes.iter().filter(|&&size| size > T::Real::ZERO).count();
        Ok(match is_one_block(a, blocks)? {
            true => Self::Graded,
            false => Self::GradedBlocks,
        })
    }
}

/// Whether the rows join all the columns that are not zero, which start as so many `blocks`.
fn is_one_block<T: Scalar>(a: MatRef<'_, T>, mut blocks: usize) -> Result<bool> {
    let n = a.ncols();
    let mut block_of: Vec<usize> = try_with_capacity(n).ok_or(Error::OutOfMemory)?;
    block_of.extend(0..n);
    Ok((0..a.nrows()).any(|i| {
        let mut first = None;
        for j in (0..n).filter(|&j| a[(i, j)] != T::ZERO) {
            let (kept, joined) = (*first.get_or_insert(block_of[j]), block_of[j]);
            if joined != kept {
                (block_of.iter_mut().filter(|block| **block == joined))
                    .for_each(|block| *block = kept);
                blocks -= 1;
            }
        }
        blocks == 1
    }))
}
