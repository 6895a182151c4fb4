//! Cholesky's factorization in cache: four columns at a time, with nothing packed.
//!
//! Each tile of the four loses its product with the earlier columns. The first tile holds the 4×4
//! block on the diagonal, which is factored entry by entry. Every tile then solves with that block
//! while it is still in registers.
//!
//! Rows depend only on the rows above them. So a [`Band`] of rows can be worked on by itself.
//!
//! The benchmark's `cholesky-solve` rows of orders 32 and 150 pay for it.

use core_mat::kernels::tile::{Sliver, Tile};
use core_mat::simd::{Lanes, lanes_below};
use core_mat::{MatMut, MatRef, Real, Scalar, dispatch};

use crate::door::error::{Error, Result};
use crate::factor::tiles::{WIDTH, for_tiles, tile_height};
use crate::factor::triangular::tiled::{Corner, substitute};

/// Leaves the factor of a matrix of order `n` in the padded `l`, with zeros above its diagonal. The matrix
/// is the lower triangle of `source`, whose columns are contiguous, or else of `l` itself.
///
/// An entry that is not finite makes some pivot fail.
#[inline]
pub(crate) fn factor<T: Scalar>(
    l: MatMut<'_, T>,
    n: usize,
    source: Option<MatRef<'_, T>>,
) -> Result {
    Band {
        l,
        first: 0,
        source,
    }
    .factor(n)
}

/// Some rows of a padded factor, which are whole registers.
pub(super) struct Band<'a, T> {
    pub l: MatMut<'a, T>,
    /// The number of the first.
    pub first: usize,
    /// The same rows of the matrix, unless they are in `l`.
    pub source: Option<MatRef<'a, T>>,
}

impl<T: Scalar> Band<'_, T> {
    /// Factors the band's own block of the diagonal. All to the left of that is done.
    #[inline]
    pub fn factor(self, n: usize) -> Result {
        let Self { l, first, source } = self;
        dispatch!(Scalar: by_slivers(l: MatMut<'a, T>, first: usize, n: usize, source: Option<MatRef<'a, T>>) -> Result)
    }

    /// Finds the columns under the diagonal block of a finished band, which ends at that block.
    pub fn solve(&mut self, above: MatRef<'_, T>) {
        let (l, source) = (self.l.reborrow(), self.source);
        dispatch!(Scalar: under(l: MatMut<'a, T>, source: Option<MatRef<'a, T>>, above: MatRef<'a, T>))
    }
}

#[inline(always)]
fn under<T: Scalar, V: Lanes<T>>(
    mut a: MatMut<'_, T>,
    source: Option<MatRef<'_, T>>,
    above: MatRef<'_, T>,
) {
    let (first, rows) = (above.ncols() - above.nrows(), a.nrows());
    for_tiles!(i, H in 0, rows => for j in (first..above.ncols()).step_by(WIDTH) {
        let (b, mut corner) = (above.rows(j - first..j - first + WIDTH), [[T::ZERO; WIDTH]; WIDTH]);
        for k in 0..WIDTH {
            for c in 0..k {
                corner[k][c] = b[(k, j + c)].conj();
            }
            corner[k][k] = T::from_real(T::Real::ONE / b[(k, j + k)].re());
        }
        let (l, rest) = a.reborrow().split_cols(j);
        let (source, sliver) = (source.map(#[inline(always)] |a| a.cols(j..)), rest.into_block(.., ..WIDTH));

        let (tile, rows) = reduced::<T, V, H>(l.view(), Sliver::of(b.cols(..j).t()).conj(), source, sliver, i);
        substitute::<T, V, H, true>(tile, &corner).store(rows)
    });
}

#[inline(always)]
fn by_slivers<T: Scalar, V: Lanes<T>>(
    mut a: MatMut<'_, T>,
    first: usize,
    n: usize,
    source: Option<MatRef<'_, T>>,
) -> Result {
    let count = a.nrows().min(a.ncols() - first);
    let end = count.next_multiple_of(V::LEN);
    for block in 0..count / WIDTH {
        let (j, skip) = (first + block * WIDTH, block * WIDTH % V::LEN);
        let top = block * WIDTH - skip;
        for i in (0..top).step_by(V::LEN) {
            Tile([[V::zero(); 1]; WIDTH]).store(a.block_mut(i..i + V::LEN, j..j + WIDTH));
        }
        let source = source.map(
            #[inline(always)]
            |a| a.block(top.., j..),
        );
        let (l, rest) = a.block_mut(top..end, ..).split_cols(j);
        let (l, mut sliver) = (l.view(), rest.into_block(.., ..WIDTH));
        let b = Sliver::of(l.rows(skip..skip + WIDTH).t()).conj();

        let head = l.nrows().min(tile_height::<T, V>()).max(WIDTH);
        for_tiles!(i, H in 0, head => {
            let (tile, rows) = reduced::<T, V, H>(l, b, source, sliver.reborrow(), i);
            tile.store(rows)
        });
        let (factor, corner) = factor_block(sliver.view().rows(skip..skip + WIDTH), j, n)?;
        for_tiles!(i, H in head, l.nrows() => {
            let (tile, rows) = reduced::<T, V, H>(l, b, source, sliver.reborrow(), i);
            substitute::<T, V, H, true>(tile, &corner).store(rows)
        });
        // The first tile's rows under the block, if it has any.
        let under = (skip + WIDTH) / V::LEN..head / V::LEN;
        if V::LEN > WIDTH && under.start > 0 {
            Tile([[V::zero(); 1]; WIDTH]).store(sliver.block_mut(..V::LEN, ..));
        }
        for i in under.map(|r| r * V::LEN) {
            let (mut rows, mut tile) = (
                sliver.block_mut(i..i + V::LEN, ..),
                Tile([[V::zero()]; WIDTH]),
            );
            for c in 0..WIDTH {
                tile.0[c][0] = V::load(rows.col_mut(c));
                if V::LEN > WIDTH {
                    tile.0[c][0] = tile.0[c][0].keep(!lanes_below(skip.saturating_sub(i)));
                }
            }
            substitute::<T, V, 1, true>(tile, &corner).store(rows);
        }
        let mut block = sliver.into_block(skip..skip + WIDTH, ..);
        for c in 0..WIDTH {
            for i in 0..WIDTH {
                block[(i, c)] = factor[i][c];
            }
        }
    }
    Ok(())
}

/// The tile from row i of `source`, or else of `sliver`, less L·B; and its place in `sliver`.
#[inline(always)]
fn reduced<'a, T: Scalar, V: Lanes<T>, const H: usize>(
    l: MatRef<'_, T>,
    b: Sliver<'_, T, WIDTH>,
    source: Option<MatRef<'_, T>>,
    sliver: MatMut<'a, T>,
    i: usize,
) -> (Tile<V, H, WIDTH>, MatMut<'a, T>) {
    let rows = i..i + H * V::LEN;
    let mut tile = Tile::<V, H, WIDTH>::product(l.rows(rows.clone()), b);
    let a = source.unwrap_or(sliver.view());
    if rows.end <= a.nrows() && WIDTH <= a.ncols() {
        tile = tile.taken_from(a.block(rows.clone(), ..WIDTH));
    } else {
        for c in 0..WIDTH {
            // A load of no lanes is slow if its address is not mapped.
            let col = if c < a.ncols() {
                a.col(c)
            } else {
                &a.col(0)[..0]
            };
            for r in 0..H {
                tile.0[c][r] =
                    V::load_partial(&col[col.len().min(i + r * V::LEN)..]) - tile.0[c][r];
            }
        }
    }
    (tile, sliver.into_block(rows, ..))
}

/// The factor of the block that starts at column `j`, by rows, and the same ready to solve with.
///
/// Each pivot waits for the last. So the block is eliminated with the pivots' reciprocals, and their
/// roots are taken beside that chain.
#[inline(always)]
fn factor_block<T: Scalar>(a: MatRef<'_, T>, j: usize, n: usize) -> Result<(Corner<T>, Corner<T>)> {
    let mut l = [[T::ZERO; WIDTH]; WIDTH];
    for i in 0..WIDTH {
        for k in 0..=i {
            l[i][k] = a[(i, k)];
        }
    }
    let (one, mut reciprocals) = (T::Real::ONE, [T::Real::ZERO; WIDTH]);
    for k in 0..WIDTH {
        let pivot = if j + k < n {
            real_if_finite(l[k][k])
        } else {
            one
        };
        let root = pivot.sqrt();
        reciprocals[k] = one / root;
        if pivot >= T::Real::MIN_POSITIVE && pivot <= T::Real::MAX {
            let reciprocal = one / pivot;
            for i in k + 1..WIDTH {
                for c in k + 1..=i {
                    l[i][c] -= l[i][k].times(reciprocal) * l[c][k].conj();
                }
            }
        } else if pivot > T::Real::ZERO && pivot <= T::Real::MAX {
            for i in k + 1..WIDTH {
                for c in k + 1..=i {
                    l[i][c] -= l[i][k].times(reciprocals[k]) * l[c][k].times(reciprocals[k]).conj();
                }
            }
        } else {
            return Err(Error::NotPositiveDefinite { order: j + k + 1 });
        }
        l[k][k] = T::from_real(root);
        for i in k + 1..WIDTH {
            l[i][k] = l[i][k].times(reciprocals[k]);
        }
    }
    let mut corner = l;
    for k in 0..WIDTH {
        for c in 0..k {
            corner[k][c] = l[k][c].conj();
        }
        corner[k][k] = T::from_real(reciprocals[k]);
    }
    Ok((l, corner))
}

/// The real part, or NaN if the imaginary one is not finite.
#[inline(always)]
fn real_if_finite<T: Scalar>(x: T) -> T::Real {
    if T::IS_COMPLEX {
        x.re() + T::Real::ZERO * x.im()
    } else {
        x.re()
    }
}
