//! QR of a matrix with many more rows than columns, reading it once.
//!
//! The R of a matrix is also the R of its row blocks' R's, stacked. So each block is factored
//! while it is in cache, threads take different blocks, and what remains is far shorter (Demmel,
//! Grigori, Hoemmen and Langou). Blocks depend on the shape alone.

use alloc::vec::Vec;

use core_mat::kernels::{self, copy_scaled, multiply, multiply_add};
use core_mat::{Mat, MatMut, MatRef, Real, threads};

use super::{Skip, factor, left_looking};
use crate::door::error::Result;
use crate::door::memory::{buffer, matrix, matrix_buffer, vector};
use crate::transform::block::times_t_transposed;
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
    /// Factors a block whose entries more than `band` below the diagonal are zero.
    fn factor<T: Real>(
        self,
        a: MatMut<'_, T>,
        tau: &mut [T],
        mut r: MatMut<'_, T>,
        band: usize,
        share: Share,
    ) {
        // Any column's length is a safe stand-in for the longest.
        let sampled = (0..a.ncols()).step_by(8).filter(|_| self == Self::Drop);
        let longest = sampled
            .map(|j| kernels::norm(a.col(j)))
            .fold(T::ZERO, Real::max);
        let noise = T::from_usize(8) * T::EPSILON * longest;
        if share == Share::OneThread && a.ncols() > 2 * tuning::get().qr_leaf {
            r.fill(T::ZERO);
            left_looking::factor(a, tau, r, Skip { band, noise });
        } else {
            factor(a, tau, r, Skip { band, noise });
        }
    }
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

fn least_rows<T>(n: usize) -> usize {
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
pub fn triangular_factor<T: Real>(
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
    let mut r = matrix(n, n)?;
    noise.factor(
        stacked.view_mut(),
        &mut vector(n)?,
        r.view_mut(),
        usize::MAX,
        Share::All,
    );
    Ok(r)
}

/// Sets `r`, which is zero, to the factor of a range of rows.
fn absorb<T: Real>(
    range: core::ops::Range<usize>,
    noise: Noise,
    rows: RowSource<'_, T>,
    mut r: MatMut<'_, T>,
    share: Share,
) -> Result {
    let n = r.ncols();
    let height = cached_rows::<T>(n).max(n).max(1).min(range.len());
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
        noise.factor(stack, &mut tau, r.reborrow(), count, share);
        top += count;
    }
    Ok(())
}

/// The Q of a tall matrix. Its blocks' vectors live in the matrix that will receive Q·X, so
/// there is no other working copy.
pub(crate) struct TallQ<'a, T> {
    v: MatMut<'a, T>,
    tau: Vec<T>,
    height: usize,
}

/// Factors `scale`·A with `out` as the store for Q, lets `inner` replace R by an n×n matrix X,
/// and leaves Q·X in `out`.
pub(crate) fn with_factors<T: Real>(
    a: MatRef<'_, T>,
    scale: T,
    noise: Noise,
    out: MatMut<'_, T>,
    inner: &mut dyn FnMut(MatRef<'_, T>, MatMut<'_, T>) -> Result,
) -> Result {
    let n = a.ncols();
    let (q, stacked) = core_mat::profile::phase("qr", || TallQ::factor(a, scale, noise, out))?;
    let mut x = matrix(stacked.nrows(), n)?;
    if stacked.nrows() == n {
        inner(stacked.view(), x.view_mut())?;
    } else {
        with_factors(stacked.view(), T::ONE, noise, x.view_mut(), inner)?;
    }
    drop(stacked);
    core_mat::profile::phase("expand", || q.expand(x.view()))
}

impl<'a, T: Real> TallQ<'a, T> {
    /// Factors each block, and returns their R's stacked.
    fn factor(
        a: MatRef<'_, T>,
        scale: T,
        noise: Noise,
        mut v: MatMut<'a, T>,
    ) -> Result<(Self, Mat<T>)> {
        let (m, n) = a.shape();
        let height = even_height(m, least_rows::<T>(n));
        let count = m / height + usize::from(m % height >= n);
        let (mut stacked, mut tau) = (matrix(count * n, n)?, vector(count * n)?);
        let blocks = blocks(v.reborrow(), height)
            .zip(tau.chunks_mut(n))
            .zip(stacked.view_mut().row_strips(n));
        threads::try_for_each(
            threads::work([m, n, 2 * n]),
            blocks,
            |(((top, mut v), tau), (_, r))| -> Result {
                let a = a.rows(top..top + v.nrows());
                if count == 1 {
                    copy_scaled(v.reborrow(), scale, a);
                    noise.factor(v, tau, r, usize::MAX, Share::All);
                    return Ok(());
                }
                let mut memory = matrix_buffer(v.nrows(), n)?;
                let mut block = memory.matrix(v.nrows(), n);
                copy_scaled(block.reborrow(), scale, a);
                noise.factor(block.reborrow(), tau, r, usize::MAX, Share::OneThread);
                v.copy_from(block.view());
                Ok(())
            },
        )?;
        Ok((Self { v, tau, height }, stacked))
    }

    /// Overwrites each block's vectors with Q·[X; 0] = [X; 0] − V·(T·V₁ᵀ·X), where X is its part
    /// of `stacked` and V₁ is the top of V. The zeros halve the usual cost.
    fn expand(self, stacked: MatRef<'_, T>) -> Result {
        let (m, n) = self.v.shape();
        let blocks = blocks(self.v, self.height)
            .zip(self.tau.chunks(n))
            .enumerate();
        threads::try_for_each(
            threads::work([m, n, 2 * n]),
            blocks,
            |(k, ((_, v), tau))| {
                let x = stacked.rows(k * n..(k + 1) * n);
                let used = tau
                    .iter()
                    .rposition(|&tau| tau != T::ZERO)
                    .map_or(0, |last| last + 1);
                let mut memory = matrix_buffer(n, used)?;
                let mut y_transposed = memory.matrix(n, used);
                multiply(y_transposed.reborrow(), x.t(), v.view().block(..n, ..used));
                times_t_transposed(y_transposed.reborrow(), v.view().cols(..used), &tau[..used])?;
                let y = y_transposed.view().t();

                let height =
                    even_height(v.nrows(), cached_rows::<T>(n).max(192)).next_multiple_of(32);
                threads::try_for_each(
                    threads::work([v.nrows(), n, n]),
                    v.row_strips(height),
                    |(top, mut strip)| {
                        let mut memory = matrix_buffer(strip.nrows(), n)?;
                        // V is zero above its diagonal.
                        let depth = used.min(top + strip.nrows());
                        let mut v = memory.matrix(strip.nrows(), depth);
                        v.copy_from(strip.view().cols(..depth));
                        let from_x = n.saturating_sub(top).min(strip.nrows());
                        strip
                            .block_mut(..from_x, ..)
                            .copy_from(x.rows(top.min(n)..).rows(..from_x));
                        strip.block_mut(from_x.., ..).fill(T::ZERO);
                        multiply_add(strip, -T::ONE, v.view(), y.rows(..depth));
                        Ok(())
                    },
                )
            },
        )
    }
}

/// Blocks of `height` rows. A remainder with fewer rows than columns joins the last one.
fn blocks<T: Real>(
    a: MatMut<'_, T>,
    height: usize,
) -> impl Iterator<Item = (usize, MatMut<'_, T>)> {
    let (mut top, mut rest) = (0, Some(a));
    core::iter::from_fn(move || {
        let mut block = rest.take()?;
        if block.nrows() >= height + block.ncols() {
            let (first, others) = block.split_rows(height);
            (block, rest) = (first, Some(others));
        }
        top += height;
        Some((top - height, block))
    })
}
