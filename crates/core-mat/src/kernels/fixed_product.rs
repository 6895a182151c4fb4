//! The product of arrays of rows, compiled for each shape.
//!
//! Row i of C is the sum of the rows of B, each times an entry of row i of A. A tile of such rows stays in
//! SIMD registers, as in `outer_tiles.rs`, with every stride and edge known to the compiler. The smallest
//! products are inlined, since a call to wider instructions would cost as much as they do.
//!
//! The benchmark's `matrix` suite pays for it.

use core::mem::MaybeUninit;

use super::fixed_loops::{self, filled};
use crate::Scalar;
use crate::simd::{HAS_SIMD, Kernel, Lanes, MAX_LANES, for_chunks};

/// The most multiply-adds that are inlined.
const INLINED: usize = 64;

/// The most rows, and the most registers in a row, of a tile.
const HEIGHT: usize = 8;
const WIDTH: usize = 4;

/// A·B.
#[inline(always)]
pub(crate) fn multiply<T: Scalar, const M: usize, const K: usize, const N: usize>(
    a: &[[T; K]; M],
    b: &[[T; N]; K],
) -> [[T; N]; M] {
    if const { HAS_SIMD && M * K * N > INLINED && K > 1 } {
        // SAFETY: both kernels write every entry.
        unsafe { filled(|c| dispatched(c, a, b)) }
    } else if const { !HAS_SIMD || M * K * N == 0 || !size_of::<[T; N]>().is_multiple_of(16) } {
        fixed_loops::multiply(a, b)
    } else {
        // SAFETY: as above.
        unsafe {
            filled(
                #[inline(always)]
                |c| T::run_portable(Call(c, a, b)),
            )
        }
    }
}

#[inline(never)]
fn dispatched<T: Scalar, const M: usize, const K: usize, const N: usize>(
    c: &mut [MaybeUninit<T>],
    a: &[[T; K]; M],
    b: &[[T; N]; K],
) {
    T::dispatch(Call(c, a, b));
}

struct Call<'a, T, const M: usize, const K: usize, const N: usize>(
    &'a mut [MaybeUninit<T>],
    &'a [[T; K]; M],
    &'a [[T; N]; K],
);

impl<T: Scalar, const M: usize, const K: usize, const N: usize> Kernel<T> for Call<'_, T, M, K, N> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(self) {
        let c = &mut self.0[..M * N];
        if const { N == 1 } {
            by_dots::<T, V, M, K, N>(c, self.1, self.2)
        } else {
            by_tiles::<T, V, M, K, N>(c, self.1, self.2)
        }
    }
}

/// A times one column: the lanes run along the rows of A.
#[inline(always)]
fn by_dots<T: Scalar, V: Lanes<T>, const M: usize, const K: usize, const N: usize>(
    c: &mut [MaybeUninit<T>],
    a: &[[T; K]; M],
    b: &[[T; N]; K],
) {
    for (rows, c) in a.chunks(V::LEN).zip(c.chunks_mut(V::LEN)) {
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
        // Each round halves the registers, and the lanes over which each row's sum is spread.
        for level in 0..V::LEN.ilog2() {
            let first = [0x5555, 0x3333, 0x0f0f, 0x00ff][level as usize];
            for i in 0..MAX_LANES / 2 {
                let (x, y) = (sums[2 * i], sums[2 * i + 1]);
                sums[i] = x.select(first, y) + y.select(first, x).shuffle_xor(1 << level);
            }
        }
        store(sums[0], c);
    }
}

#[inline(always)]
fn by_tiles<T: Scalar, V: Lanes<T>, const M: usize, const K: usize, const N: usize>(
    c: &mut [MaybeUninit<T>],
    a: &[[T; K]; M],
    b: &[[T; N]; K],
) {
    let (height, width) = const { tile_shape::<T, V>(M, N) };
    let (registers, len) = (N.div_ceil(V::LEN), N.min(V::LEN));
    // A last tile or register that would stick out is moved back, and repeats some of the work.
    for across in 0..registers.div_ceil(width) {
        let start =
            |r: usize| (((across * width).min(registers - width) + r) * V::LEN).min(N - len);
        for down in 0..M.div_ceil(height) {
            let top = (down * height).min(M - height);
            let mut sums = [[V::zero(); WIDTH]; HEIGHT];
            for k in 0..K {
                for i in 0..height {
                    let x = V::splat(a[top + i][k]);
                    for r in 0..width {
                        let y: V = load(&b[k][start(r)..][..len]);
                        // Without FMA, the first addition is worth saving.
                        sums[i][r] = if k == 0 && !V::FUSED {
                            x * y
                        } else {
                            x.mul_add(y, sums[i][r])
                        };
                    }
                }
            }
            for i in 0..height {
                for r in 0..width {
                    store(sums[i][r], &mut c[(top + i) * N + start(r)..][..len]);
                }
            }
        }
    }
}

/// The rows of a tile, and the registers in each. The sums take three quarters of the registers.
const fn tile_shape<T, V: Lanes<T>>(m: usize, n: usize) -> (usize, usize) {
    /// The size of the fewest equal parts, of at most `most`, that cover `len`.
    const fn even_share(len: usize, most: usize) -> usize {
        if len == 0 {
            1
        } else {
            len.div_ceil(len.div_ceil(most))
        }
    }
    let width = even_share(n.div_ceil(V::LEN), WIDTH);
    let room = V::REGISTERS * 3 / 4 / width;
    (
        even_share(m, if room < HEIGHT { room } else { HEIGHT }),
        width,
    )
}

#[inline(always)]
fn load<T: Scalar, V: Lanes<T>>(from: &[T]) -> V {
    if from.len() == V::LEN {
        V::load(from)
    } else {
        V::load_partial(from)
    }
}

/// A masked store is slow on some CPUs. With a constant length, this one becomes a few narrow ones.
#[inline(always)]
fn store<T: Scalar, V: Lanes<T>>(value: V, to: &mut [MaybeUninit<T>]) {
    let mut lanes = [T::ZERO; MAX_LANES];
    value.store(&mut lanes);
    // SAFETY: both slices have this length.
    unsafe {
        to.as_mut_ptr()
            .copy_from_nonoverlapping(lanes[..to.len()].as_ptr().cast(), to.len())
    };
}
