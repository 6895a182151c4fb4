//! A block of a matrix in registers, for kernels that do more with a product than add it to memory.
//!
//! A factorization solves or eliminates in a tile before it is stored. Those steps are written in
//! safe code, in `decomp`. The shapes are checked here, once for each tile.

use crate::simd::{Lanes, lanes_below};
use crate::{MatMut, MatRef, Scalar};

/// Where the columns of `b` from `j` on start, as `W` columns of real numbers: a complex one is its real
/// parts and then its imaginary ones. Past the end, the last is repeated.
#[inline(always)]
pub(super) fn part_columns<T: Scalar, const W: usize>(
    b: MatRef<'_, T>,
    j: usize,
) -> [*const T::Real; W] {
    let mut starts = [b.start.cast::<T::Real>(); W];
    for c in 0..W {
        let column = b.address(0, (j + c / T::PARTS).min(b.cols - 1));
        starts[c] = column.cast::<T::Real>().wrapping_add(c % T::PARTS);
    }
    starts
}

/// Turns the products of A with such columns into those with the complex ones, in the first half of the
/// tile: A·b = A·Re b + i·A·Im b. So the loop over the depth is that of real numbers, with no shuffle in it.
/// The `signs` are those of the imaginary parts of A and of B.
#[inline(always)]
pub(super) fn join_parts<T: Scalar, V: Lanes<T>, const H: usize, const W: usize>(
    mut sums: [[V; H]; W],
    [of_a, of_b]: [T::Real; 2],
) -> [[V; H]; W] {
    if T::IS_COMPLEX {
        let first = V::splat(T::from_parts(T::Real::ONE, of_a));
        let second = V::splat(T::from_parts(-of_a * of_b, of_b));
        for c in 0..W / 2 {
            for r in 0..H {
                let (re, im) = (sums[2 * c][r], sums[2 * c + 1][r]);
                sums[c][r] = im.swap_parts().mul_add_parts(second, re.mul_parts(first));
            }
        }
    }
    sums
}

/// The innermost loop of a product: A·B, for an A of `H` contiguous registers by any depth, and a real B.
/// The CPU follows a few streams by itself, but not one for each row of a row-major B, which wants `PREFETCH`.
///
/// # Safety
/// A number must be readable for each column of `a`, from each of `b_cols` in steps of `b_stride`.
#[inline(always)]
pub(super) unsafe fn outer_products<
    T: Scalar,
    V: Lanes<T>,
    const H: usize,
    const W: usize,
    const PREFETCH: bool,
>(
    a: MatRef<'_, T>,
    b_cols: [*const T::Real; W],
    b_stride: isize,
) -> [[V; H]; W] {
    assert!(a.rows == H * V::LEN && a.row_stride == 1);
    let ahead = b_cols[0].wrapping_byte_add(128);
    let mut sums = [[V::zero(); H]; W];
    for k in 0..a.cols {
        // Wrapping arithmetic has no checks for a debug build to pay for.
        let b_row = (k as isize).wrapping_mul(b_stride);
        if PREFETCH {
            V::prefetch(ahead.wrapping_offset(b_row).cast());
        }
        let mut a_col = [V::zero(); H];
        for r in 0..H {
            // SAFETY: column k of `a` is H contiguous registers.
            a_col[r] = unsafe { V::read(a.address(0, k).wrapping_add(r * V::LEN)) };
        }
        for c in 0..W {
            // SAFETY: the caller vouches for row k of each column.
            let b_entry = V::splat_parts(unsafe { *b_cols[c].wrapping_offset(b_row) });
            for r in 0..H {
                sums[c][r] = a_col[r].mul_add_parts(b_entry, sums[c][r]);
            }
        }
    }
    sums
}

/// `W` columns of `H` registers each.
#[derive(Clone, Copy)]
pub struct Tile<V, const H: usize, const W: usize>(pub [[V; H]; W]);

/// The right factor of a tile's product: `W` columns that may lie anywhere, with one stride.
#[derive(Clone, Copy)]
pub struct Sliver<'a, T, const W: usize> {
    // Invariant: each start, with the length and stride of `first`, is a column that lives for `'a`.
    starts: [*const T; W],
    first: MatRef<'a, T>,
    is_conjugated: bool,
}

impl<'a, T: Scalar, const W: usize> Sliver<'a, T, W> {
    /// The columns of `b`. If it has fewer than `W`, its last is repeated.
    #[inline(always)]
    pub fn of(b: MatRef<'a, T>) -> Self {
        Self::from_fn(
            #[inline(always)]
            |j| b.cols(j.min(b.ncols() - 1)..),
        )
    }

    /// The first column of each `matrix(j)`.
    #[inline(always)]
    pub fn from_fn(matrix: impl Fn(usize) -> MatRef<'a, T>) -> Self {
        let first = matrix(0);
        let mut starts = [first.start; W];
        for j in 0..W {
            let b = matrix(j);
            assert!(b.cols > 0 && (b.rows, b.row_stride) == (first.rows, first.row_stride));
            starts[j] = b.start;
        }
        Self {
            starts,
            first,
            is_conjugated: false,
        }
    }

    /// The complex conjugate.
    #[inline(always)]
    pub fn conj(mut self) -> Self {
        self.is_conjugated ^= T::IS_COMPLEX;
        self
    }
}

impl<V, const H: usize, const W: usize> Tile<V, H, W> {
    /// A·B, for an A that is as high as a tile, with contiguous columns.
    #[inline(always)]
    pub fn product<T: Scalar>(a: MatRef<'_, T>, b: Sliver<'_, T, W>) -> Self
    where
        V: Lanes<T>,
    {
        assert!(a.ncols() == b.first.rows);
        let (mut starts, stride) = ([core::ptr::null::<T::Real>(); W], b.first.re().row_stride);
        for c in 0..W {
            starts[c] = b.starts[c].cast();
        }
        // SAFETY: these are the real parts of the sliver's columns, which are as long as a row of `a`.
        let mut sums = unsafe { outer_products::<T, V, H, W, false>(a, starts, stride) };
        // A·B = A·Re B + i·A·Im B, and the registers have room for one of the two at a time.
        if T::IS_COMPLEX {
            for c in 0..W {
                starts[c] = starts[c].wrapping_add(1);
            }
            // SAFETY: and these are their imaginary parts.
            let of_im = unsafe { outer_products::<T, V, H, W, false>(a, starts, stride) };
            let sign = V::splat(T::from_parts(-T::Real::ONE, T::Real::ONE));
            let sign = if b.is_conjugated {
                V::zero() - sign
            } else {
                sign
            };
            for c in 0..W {
                for r in 0..H {
                    sums[c][r] = of_im[c][r].swap_parts().mul_add_parts(sign, sums[c][r]);
                }
            }
        }
        Self(sums)
    }

    /// C less this tile, for a C of the same shape with contiguous columns.
    #[inline(always)]
    pub fn taken_from<T: Scalar>(mut self, c: MatRef<'_, T>) -> Self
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
    pub fn store<T: Scalar>(self, mut c: MatMut<'_, T>)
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
    pub fn take_part_from<T: Scalar>(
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
}

/// Asks for `rows` rows of the first `cols` columns from (i, j) on, whether or not `c` has them.
#[inline(always)]
pub fn prefetch<T: Scalar, V: Lanes<T>>(
    c: MatRef<'_, T>,
    (i, j): (usize, usize),
    (rows, cols): (usize, usize),
) {
    let line = 64 / size_of::<T>();
    for j in j..j + cols {
        for k in 1..rows.div_ceil(line) + 1 {
            V::prefetch(c.address(i, j).wrapping_add(k * line - 1));
        }
    }
}
