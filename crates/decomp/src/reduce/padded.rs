//! Columns that are whole SIMD registers long.
//!
//! The passes of a reduction are short, and masking their ends would cost more than the rest. So the
//! matrix is padded with rows of zeros, and the vectors are zero in the rows that are finished. Any
//! register that holds a live row can then be loaded, updated and stored whole.

use core::ops::Range;

use core_mat::scratch::{Scratch, vector_len};
use core_mat::simd::{Chunk, HAS_SIMD, Lanes, Mask, lanes_below};
use core_mat::threads::Direction;
use core_mat::{MatMut, Scalar};

use crate::transform::Mirror;

/// The columns that a pass takes together, so that they share the loads of the vectors.
pub(super) const GROUP: usize = if HAS_SIMD { 4 } else { 1 };

/// The same for long columns, whose vectors come from the second-level cache each time.
pub(super) const WIDE_GROUP: usize = 2 * GROUP;

/// Whether columns of so many live rows go in wide groups. Complex ones wait for their arithmetic instead.
#[inline(always)]
pub(super) fn is_long<T: Scalar, V: Lanes<T>>(rows: usize) -> bool {
    !T::IS_COMPLEX
        && V::REGISTERS == 32
        && rows * size_of::<T>() >= crate::tuning::get().long_column_bytes
}

/// A matrix at the top left of a larger one.
pub(crate) struct Padded<'a, T> {
    whole: MatMut<'a, T>,
    shape: (usize, usize),
}

impl<'a, T: Scalar> Padded<'a, T> {
    #[inline(always)]
    pub fn new(rows: usize, cols: usize, scratch: &mut Scratch<'a, T>) -> Self {
        let whole = scratch.matrix(vector_len(rows), whole_groups(rows, cols));
        Self {
            whole,
            shape: (rows, cols),
        }
    }

    /// The matrix itself.
    #[inline(always)]
    pub fn matrix(&mut self) -> MatMut<'_, T> {
        self.whole.block_mut(..self.shape.0, ..self.shape.1)
    }

    #[inline(always)]
    pub fn into_matrix(self) -> MatMut<'a, T> {
        self.whole.into_block(..self.shape.0, ..self.shape.1)
    }

    /// The matrix with zeros down to a multiple of `unit` rows, and in any spare columns.
    pub(super) fn with_zeros(&mut self, unit: usize) -> MatMut<'_, T> {
        let (m, n) = self.shape;
        let mut a = self.whole.block_mut(..m.next_multiple_of(unit), ..);
        if a.nrows() > m {
            a.block_mut(m.., ..n).fill(T::ZERO);
        }
        a.block_mut(.., n..).fill(T::ZERO);
        a
    }
}

/// What [`Padded::new`] takes from the scratch.
pub(crate) const fn len(rows: usize, cols: usize) -> usize {
    core_mat::scratch::matrix_len(rows, whole_groups(rows, cols))
}

/// A square matrix has spare columns to complete its last group.
const fn whole_groups(rows: usize, cols: usize) -> usize {
    if rows == cols {
        cols.div_ceil(GROUP).saturating_mul(GROUP)
    } else {
        cols
    }
}

/// Where the registers start that cover rows `start..end`, of which `end` ends one.
#[inline(always)]
pub(super) fn registers<T, V: Lanes<T>>(start: usize, end: usize) -> impl Iterator<Item = usize> {
    (start / V::LEN..end / V::LEN).map(|r| r * V::LEN)
}

/// Runs `body` on the same registers, in a loop that has no bounds checks on slices of length `end`.
#[inline(always)]
pub(super) fn for_registers<T, V: Lanes<T>>(start: usize, end: usize, mut body: impl FnMut(Chunk)) {
    let mut i = start / V::LEN * V::LEN;
    while i <= end && end - i >= V::LEN {
        body(Chunk::whole::<T, V>(i));
        i += V::LEN;
    }
}

/// The same in either direction.
#[inline(always)]
pub(super) fn for_registers_going<T, V: Lanes<T>>(
    direction: Direction,
    Range { start, end }: Range<usize>,
    mut body: impl FnMut(Chunk),
) {
    if direction == Direction::Forward {
        return for_registers::<T, V>(start, end, body);
    }
    let mut i = end;
    while i > start && i >= V::LEN && i <= end {
        i -= V::LEN;
        body(Chunk::whole::<T, V>(i));
    }
}

/// The lanes of the register at `i` that are in rows from `start` on.
#[inline(always)]
pub(super) fn from_row(start: usize, i: usize) -> Mask {
    !lanes_below(start.saturating_sub(i))
}

/// Completes the reflector that clears `col` below row `k`, given those rows in `u`, with zeros above.
/// Its vector goes to `u` and to `col`. Returns τ and β.
#[inline(always)]
pub(super) fn annihilate<T: Scalar, V: Lanes<T>>(
    k: usize,
    col: &mut [T],
    u: &mut [T],
) -> (T::Real, T) {
    let u = &mut u[..col.len()];
    let Mirror { tau, beta, scale } = Mirror::find::<V>(col[k], &mut u[k / V::LEN * V::LEN..]);
    for i in registers::<T, V>(k, col.len()) {
        let (live, tail) = (from_row(k, i), V::splat(scale) * V::load(&u[i..]));
        let whole = V::splat(T::ONE).select(live & !from_row(k + 1, i), tail);
        whole.store(&mut u[i..]);
        whole.select(live, V::load(&col[i..])).store(&mut col[i..]);
    }
    (tau, beta)
}
