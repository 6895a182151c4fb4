//! The product of arrays of rows, compiled for each shape.
//!
//! Row i of C is the sum of the rows of B, each times an entry of row i of A. The smallest products
//! are just that, inlined, since a call would cost as much as they do. The others keep a tile of C
//! in SIMD registers, as `outer_tiles.rs` does, with every stride and edge known to the compiler.

use crate::simd::{HAS_SIMD, Lanes, MAX_LANES, for_chunks};
use crate::{Real, dispatch};

/// The most multiply-adds that are inlined.
const INLINED: usize = 64;

/// The most rows, and the most registers in a row, of a tile.
const HEIGHT: usize = 8;
const WIDTH: usize = 4;

/// A·B.
#[inline(always)]
pub(crate) fn multiply<T: Real, const M: usize, const K: usize, const N: usize>(
    a: &[[T; K]; M],
    b: &[[T; N]; K],
) -> [[T; N]; M] {
    if const { M * K * N <= INLINED || K == 1 || !HAS_SIMD } {
        by_rows(a, b)
    } else if const { N == 1 } {
        dispatch!(by_dots<M, K, N>(a: &'a [[T; K]; M], b: &'a [[T; N]; K]) -> [[T; N]; M])
    } else {
        dispatch!(by_tiles<M, K, N>(a: &'a [[T; K]; M], b: &'a [[T; N]; K]) -> [[T; N]; M])
    }
}

#[inline(always)]
fn by_rows<T: Real, const M: usize, const K: usize, const N: usize>(
    a: &[[T; K]; M],
    b: &[[T; N]; K],
) -> [[T; N]; M] {
    let mut c = [[T::ZERO; N]; M];
    for i in 0..M {
        for k in 0..K {
            for j in 0..N {
                let term = a[i][k] * b[k][j];
                c[i][j] = if k == 0 { term } else { c[i][j] + term };
            }
        }
    }
    c
}

/// A times one column: the lanes run along the rows of A.
#[inline(always)]
fn by_dots<T: Real, V: Lanes<T>, const M: usize, const K: usize, const N: usize>(
    a: &[[T; K]; M],
    b: &[[T; N]; K],
) -> [[T; N]; M] {
    let mut c = [[T::ZERO; N]; M];
    for (rows, c) in a
        .chunks(V::LEN)
        .zip(c.as_flattened_mut().chunks_mut(V::LEN))
    {
        let mut sums = [V::zero(); MAX_LANES];
        for_chunks::<T, V>(
            K,
            #[inline(always)]
            |at| {
                for i in 0..V::LEN {
                    let row = &rows[i.min(rows.len() - 1)];
                    sums[i] = at
                        .load::<T, V>(row)
                        .mul_add(at.load(b.as_flattened()), sums[i]);
                }
            },
        );
        store(V::sums_of(&sums), c);
    }
    c
}

#[inline(always)]
fn by_tiles<T: Real, V: Lanes<T>, const M: usize, const K: usize, const N: usize>(
    a: &[[T; K]; M],
    b: &[[T; N]; K],
) -> [[T; N]; M] {
    let mut c = [[T::ZERO; N]; M];
    let registers = const { N.div_ceil(V::LEN) };
    let width = const { even_share(N.div_ceil(V::LEN), WIDTH) };
    let height = const {
        let room = V::REGISTERS * 3 / 4 / even_share(N.div_ceil(V::LEN), WIDTH);
        even_share(M, if room < HEIGHT { room } else { HEIGHT })
    };
    // A last tile that would stick out is moved back, and repeats some of the work.
    for first in (0..registers).step_by(width) {
        for top in (0..M).step_by(height) {
            let corner = (top.min(M - height), first.min(registers - width));
            tile::<T, V, M, K, N>(&mut c, a, b, corner, (height, width));
        }
    }
    c
}

/// The size of the fewest equal parts, of at most `most`, that cover `len`.
const fn even_share(len: usize, most: usize) -> usize {
    if len == 0 {
        1
    } else {
        len.div_ceil(len.div_ceil(most))
    }
}

/// The tile of `height` rows from `top`, and of `width` registers from the `first`.
#[inline(always)]
fn tile<T: Real, V: Lanes<T>, const M: usize, const K: usize, const N: usize>(
    c: &mut [[T; N]; M],
    a: &[[T; K]; M],
    b: &[[T; N]; K],
    (top, first): (usize, usize),
    (height, width): (usize, usize),
) {
    // So is a last register, unless the row is shorter than one.
    let len = N.min(V::LEN);
    let start = |r: usize| ((first + r) * V::LEN).min(N - len);
    let mut sums = [[V::zero(); WIDTH]; HEIGHT];
    for k in 0..K {
        for i in 0..height {
            let factor = V::splat(a[top + i][k]);
            for r in 0..width {
                sums[i][r] = factor.mul_add(load(&b[k][start(r)..][..len]), sums[i][r]);
            }
        }
    }
    for i in 0..height {
        for r in 0..width {
            store(sums[i][r], &mut c[top + i][start(r)..][..len]);
        }
    }
}

#[inline(always)]
fn load<T: Real, V: Lanes<T>>(from: &[T]) -> V {
    if from.len() == V::LEN {
        V::load(from)
    } else {
        V::load_partial(from)
    }
}

/// A masked store is slow on some CPUs. With a constant length, this one becomes a few narrow ones.
#[inline(always)]
fn store<T: Real, V: Lanes<T>>(value: V, to: &mut [T]) {
    let mut lanes = [T::ZERO; MAX_LANES];
    value.store(&mut lanes);
    to.copy_from_slice(&lanes[..to.len()]);
}
