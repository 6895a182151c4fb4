//! A block of a matrix in registers, for kernels that do more with a product than add it to memory.
//!
//! A factorization solves or eliminates in a tile before it is stored. Those steps are written in
//! safe code, in `decomp`. The shapes are checked here, once for each tile.

use crate::simd::{Lanes, lanes_below};
use crate::{MatMut, MatRef, Real};

/// `W` columns of `H` registers each.
#[derive(Clone, Copy)]
pub struct Tile<V, const H: usize, const W: usize>(pub [[V; H]; W]);

impl<V, const H: usize, const W: usize> Tile<V, H, W> {
    /// A·B, for an A that is as high as a tile, with contiguous columns. If B has fewer than `W`
    /// columns, its last is repeated.
    #[inline(always)]
    pub fn product<T: Real>(a: MatRef<'_, T>, b: MatRef<'_, T>) -> Self
    where
        V: Lanes<T>,
    {
        let (depth, width) = b.shape();
        assert!(a.shape() == (H * V::LEN, depth) && a.row_stride == 1 && width > 0);
        let mut b_cols = [b.start; W];
        for c in 0..W {
            b_cols[c] = b.address(0, c.min(width - 1));
        }
        let mut sums = [[V::zero(); H]; W];
        for k in 0..depth {
            // Wrapping arithmetic has no checks for a debug build to pay for.
            let b_row = (k as isize).wrapping_mul(b.row_stride);
            let mut a_col = [V::zero(); H];
            for r in 0..H {
                // SAFETY: column k of `a` is H contiguous registers.
                a_col[r] = unsafe { V::read(a.address(0, k).wrapping_add(r * V::LEN)) };
            }
            for c in 0..W {
                // SAFETY: this is row k of a column of `b`.
                let b_entry = V::splat(unsafe { *b_cols[c].wrapping_offset(b_row) });
                for r in 0..H {
                    sums[c][r] = a_col[r].mul_add(b_entry, sums[c][r]);
                }
            }
        }
        Self(sums)
    }

    /// C less this tile, for a C of the same shape with contiguous columns.
    #[inline(always)]
    pub fn taken_from<T: Real>(mut self, c: MatRef<'_, T>) -> Self
    where
        V: Lanes<T>,
    {
        assert!(c.shape() == (H * V::LEN, W) && c.row_stride == 1);
        for j in 0..W {
            for r in 0..H {
                // SAFETY: column j of `c` is H contiguous registers.
                self.0[j][r] =
                    unsafe { V::read(c.address(0, j).wrapping_add(r * V::LEN)) } - self.0[j][r];
            }
        }
        self
    }

    /// Overwrites a C of the same shape.
    #[inline(always)]
    pub fn store<T: Real>(self, mut c: MatMut<'_, T>)
    where
        V: Lanes<T>,
    {
        assert!(c.shape() == (H * V::LEN, W));
        for j in 0..W {
            for r in 0..H {
                // SAFETY: column j of `c` is H contiguous registers.
                unsafe { self.0[j][r].write(c.address(r * V::LEN, j)) };
            }
        }
    }

    /// Takes this tile from C as far as the two overlap. Column j loses the tile's rows from `first(j)`
    /// on, and the tile's row `skip` is the first of C.
    #[inline(always)]
    pub fn take_part_from<T: Real>(
        self,
        mut c: MatMut<'_, T>,
        skip: usize,
        first: impl Fn(usize) -> usize,
    ) where
        V: Lanes<T>,
    {
        let end = skip.saturating_add(c.nrows());
        for j in 0..W {
            for r in 0..H {
                let (top, first) = (r * V::LEN, first(j).max(skip));
                let mask = lanes_below(end.saturating_sub(top).min(V::LEN))
                    & !lanes_below(first.saturating_sub(top));
                let to = c.address(top, j).wrapping_sub(skip);
                if j >= c.ncols() || mask == 0 {
                } else if mask == lanes_below(V::LEN) {
                    // SAFETY: the column is one of C's, and it has all of these rows.
                    unsafe { (V::read(to) - self.0[j][r]).write(to) };
                } else {
                    // SAFETY: the column is one of C's, and the mask picks only rows that it has.
                    unsafe { (V::read_masked(to, mask) - self.0[j][r]).write_masked(to, mask) };
                }
            }
        }
    }

    /// Asks for the part of C from (i, j) that a tile would cover.
    #[inline(always)]
    pub fn prefetch<T: Real>(c: MatRef<'_, T>, (i, j): (usize, usize))
    where
        V: Lanes<T>,
    {
        for col in j..j + W {
            for row in (0..H * V::LEN).step_by(64 / size_of::<T>()) {
                V::prefetch(c.address(i + row, col));
            }
        }
    }
}
