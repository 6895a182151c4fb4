//! The R of a matrix with many more rows than columns, reading it once.
//!
//! The R of a matrix is also the R of its row blocks' R's, stacked. So each block is factored
//! while it is in cache, threads take different blocks, and what remains is far shorter (Demmel,
//! Grigori, Hoemmen and Langou). Blocks depend on the shape alone.
//!
//! The benchmark's `hard-tall` suite pays for it.

use core_mat::kernels;
use core_mat::{Mat, MatMut, MatRef, Real, Scalar, threads};

use super::{Skip, factor, tiled};
use crate::door::error::Result;
use crate::door::memory::{buffer, matrix, matrix_buffer, vector};
use crate::tuning;

/// Writes the rows of a matrix from the given one on, as many as the block holds.
pub type RowSource<'a, T> = &'a (dyn Fn(usize, MatMut<'_, T>) + Sync);

/// What to do with a column once so little is left of it that this is rounding error beside the
/// longest column. Dropping it makes a matrix of low rank cost in proportion to its rank.
#[derive(Clone, Copy, PartialEq)]
pub enum Noise {
    /// Treat it like any other, as relative accuracy requires.
    Keep,
    /// Treat it as zero.
    Drop,
}

impl Noise {
    /// Factors a block that has the zeros of `skip`.
    fn factor<T: Scalar>(
        self,
        a: MatMut<'_, T>,
        tau: &mut [T::Real],
        mut r: MatMut<'_, T>,
        mut skip: Skip<T>,
        share: Share,
    ) {
        if self == Self::Drop {
            skip.noise = rounding_error(a.view());
        }
        if share == Share::OneThread && a.ncols() > 2 * tuning::get().qr_leaf {
            r.fill(T::ZERO);
            tiled::factor(a, tau, r, skip);
        } else {
            factor(a, tau, r, skip);
        }
    }
}

/// The length that is rounding error beside the longest column. Any column is a safe stand-in for that.
pub(crate) fn rounding_error<T: Scalar>(a: MatRef<'_, T>) -> T::Real {
    let sampled = (0..a.ncols()).step_by(8).map(|j| kernels::norm(a.col(j)));
    T::Real::from_usize(8) * T::Real::EPSILON * sampled.fold(T::Real::ZERO, Real::max)
}

/// What a block has of the threads.
#[derive(Clone, Copy, PartialEq)]
enum Share {
    OneThread,
    All,
}

impl Share {
    fn among(blocks: usize) -> Self {
        if blocks > 1 {
            Self::OneThread
        } else {
            Self::All
        }
    }
}

/// The rows of n columns that fit in cache.
pub fn cached_rows<T>(n: usize) -> usize {
    tuning::get().tall_block_bytes / (n * size_of::<T>())
}

/// The height of blocks that cut `m` rows evenly, with at least `least` rows each, in a number
/// that two, four or eight threads can share.
pub(crate) fn even_height(m: usize, least: usize) -> usize {
    let most = (m / least.max(1)).max(1);
    m.div_ceil(if most >= 8 {
        most / 8 * 8
    } else {
        1 << most.ilog2()
    })
}

/// The height of the at most 16 parts into which a pass over an m×n matrix is cut, when each
/// part yields an n×n matrix.
pub(crate) fn part_height<T>(m: usize, n: usize) -> usize {
    even_height(m, least_rows::<T>(n).max(m / 16))
}

/// The fewest rows in such a part.
pub(super) fn least_rows<T>(n: usize) -> usize {
    (cached_rows::<T>(n) / 2).max(tuning::get().tall_block_aspect * n)
}

/// The n×n factor R of an m×n matrix, in memory that does not grow with m.
///
/// Each thread keeps an R below each new block. The stack is zero below a band, so factoring it
/// costs no more than the block alone would.
///
/// ```text
/// × × ×      r r r
/// × × ×      · r r
/// r r r  →   · · r
/// · r r      · · ·
/// · · r      · · ·
/// ```
pub fn triangular_factor<T: Scalar>(
    m: usize,
    n: usize,
    noise: Noise,
    rows: RowSource<'_, T>,
) -> Result<Mat<T>> {
    let height = part_height::<T>(m, n);
    let (mut stacked, share) = (
        matrix(m.div_ceil(height) * n, n)?,
        Share::among(m.div_ceil(height)),
    );
    threads::try_for_each(
        threads::work([m, n, 2 * n]),
        stacked.view_mut().row_strips(n),
        |(top, r)| {
            let first = top / n * height;
            absorb(first..m.min(first + height), noise, rows, r, share)
        },
    )?;
    if stacked.nrows() == n {
        return Ok(stacked);
    }
    join(stacked, noise)
}

/// The R of some stacked R's. With their rows dealt out in turn, they make one triangle whose side is steep, and which takes a
/// third of the work.
fn join<T: Scalar>(mut stacked: Mat<T>, noise: Noise) -> Result<Mat<T>> {
    let (n, slope) = (stacked.ncols(), stacked.nrows() / stacked.ncols());
    let mut old = buffer(slope * n)?;
    for j in 0..n {
        let col = stacked.col_mut(j);
        old.copy_from_slice(col);
        col.fill(T::ZERO);
        for (k, part) in old.chunks_exact(n).enumerate() {
            (0..=j).for_each(|i| col[slope * i + k] = part[i]);
        }
    }
    let (mut r, skip) = (
        matrix(n, n)?,
        Skip {
            band: 0,
            slope,
            ..Skip::NOTHING
        },
    );
    noise.factor(
        stacked.view_mut(),
        &mut vector(n)?,
        r.view_mut(),
        skip,
        Share::All,
    );
    Ok(r)
}

/// Sets `r`, which is zero, to the factor of a range of rows.
fn absorb<T: Scalar>(
    range: core::ops::Range<usize>,
    noise: Noise,
    rows: RowSource<'_, T>,
    mut r: MatMut<'_, T>,
    share: Share,
) -> Result {
    let n = r.ncols();
    // Each reflector waits for a square root and a division, which short columns would not repay.
    let least = n.max(tuning::get().gram_rows * 3 / 2);
    let height = cached_rows::<T>(n).max(least).min(range.len());
    let (mut memory, mut tau) = (matrix_buffer(height + n, n)?, buffer(n)?);
    let mut stack = memory.matrix(height + n, n);
    let mut top = range.start;
    while top < range.end {
        // The first block has no R below it yet, and can take its place.
        let below = if top == range.start && range.len() >= n {
            0
        } else {
            n
        };
        let count = (height + n - below).min(range.end - top);
        let mut stack = stack.block_mut(..count + below, ..);
        rows(top, stack.block_mut(..count, ..));
        stack
            .block_mut(count.., ..)
            .copy_from(r.view().rows(..below));
        let skip = Skip {
            band: count,
            ..Skip::NOTHING
        };
        noise.factor(stack, &mut tau, r.reborrow(), skip, share);
        top += count;
    }
    Ok(())
}
