//! Copying a matrix into padded memory, and measuring it on the way, in one pass.

use core_mat::kernels::{copy_scaled_in, vector::largest_lane};
use core_mat::simd::{Lanes, MAX_LANES, lanes_below};
use core_mat::{MatMut, MatRef, Real, Scalar, dispatch, threads};

use crate::factor::square::{register_at, square_at};
use crate::factor::tiles::{WIDTH, tiled_order};

/// What a pass has seen. A size is NaN or infinite if an entry is.
#[derive(Clone, Copy, Default)]
pub(crate) struct Seen<T> {
    /// The 1-norm of a whole matrix, or the largest real or imaginary part in a triangle.
    pub size: T,
    /// The furthest that an entry was from its average with its mirror image.
    pub asymmetry: T,
}

impl<T: Real> Seen<T> {
    #[inline(always)]
    pub fn join(self, other: Self) -> Self {
        Self {
            size: self.size.max(other.size) + T::ZERO * other.size,
            asymmetry: self.asymmetry.max(other.asymmetry),
        }
    }
}

/// Copies `a` to `padded`.
pub(crate) fn load<T: Scalar>(padded: MatMut<'_, T>, a: MatRef<'_, T>) -> Seen<T::Real> {
    in_strips(
        padded,
        &|first, strip| dispatch!(Scalar: whole_strip(strip: MatMut<'a, T>, first: usize, a: MatRef<'a, T>) -> Seen<T::Real>),
    )
}

/// Copies the transpose of `a` to `padded`, whose sides are whole registers. Returns the 1-norm of `a`, as
/// [`load`] does.
#[inline]
pub(crate) fn load_rows<T: Scalar>(padded: MatMut<'_, T>, a: MatRef<'_, T>) -> T::Real {
    let copy = |first: usize, rows: MatMut<'_, T>| {
        let a = a.cols(first.min(a.ncols())..a.ncols().min(first + rows.nrows()));
        let size = dispatch!(Scalar: by_squares(rows: MatMut<'a, T>, a: MatRef<'a, T>) -> T::Real);
        Seen {
            size,
            ..Seen::default()
        }
    };
    let norm = match padded.nrows() {
        n if n <= tiled_order::<T>() => copy(0, padded),
        n => share(n * padded.ncols(), padded.row_strips(strip_len(n)), &copy),
    };
    if are_squares_lost::<T>(norm.size) {
        a.norm_1()
    } else {
        norm.size
    }
}

/// Copies the lower triangle of `a` to `padded`, with zeros above and a real diagonal. It may be
/// averaged with the upper one.
pub(crate) fn load_lower<T: Scalar>(
    padded: MatMut<'_, T>,
    a: MatRef<'_, T>,
    is_averaged: bool,
) -> Seen<T::Real> {
    in_strips(
        padded,
        &|first, strip| dispatch!(Scalar: lower_strip(strip: MatMut<'a, T>, first: usize, a: MatRef<'a, T>, is_averaged: bool) -> Seen<T::Real>),
    )
}

/// Fills the strip that starts at some column.
type CopyStrip<'a, T> = &'a (dyn Fn(usize, MatMut<'_, T>) -> Seen<<T as Scalar>::Real> + Sync);

fn in_strips<T: Scalar>(padded: MatMut<'_, T>, copy: CopyStrip<'_, T>) -> Seen<T::Real> {
    // A matrix that one thread will factor should be in that thread's cache.
    match padded.ncols() {
        n if n <= tiled_order::<T>() => copy(0, padded),
        n => share(n * padded.nrows(), padded.col_strips(strip_len(n)), copy),
    }
}

/// The most strips that threads share.
const PARTS: usize = 16;

#[inline]
fn strip_len(len: usize) -> usize {
    len.div_ceil(PARTS).next_multiple_of(MAX_LANES)
}

fn share<'a, T: Scalar>(
    entries: usize,
    strips: impl Iterator<Item = (usize, MatMut<'a, T>)>,
    copy: CopyStrip<'_, T>,
) -> Seen<T::Real> {
    let (work, mut seen) = (
        threads::work([entries, threads::PASS]),
        [Seen::default(); PARTS],
    );
    threads::for_each(work, strips.zip(&mut seen), |((first, strip), seen)| {
        *seen = copy(first, strip)
    });
    seen.into_iter().fold(Seen::default(), Seen::join)
}

/// The factor for each part with which a scaled copy is a plain one.
#[inline(always)]
pub(crate) fn unchanged<T: Scalar>() -> T {
    T::from_parts(Scalar::ONE, Scalar::ONE)
}

/// The magnitude of each lane, in its real part. That of a complex number is right if its square is in range.
#[inline(always)]
pub(crate) fn magnitudes<T: Scalar, V: Lanes<T>>(x: V) -> V {
    if T::IS_COMPLEX {
        let squares = x.mul_parts(x);
        (squares + squares.swap_parts()).sqrt()
    } else {
        x.abs()
    }
}

/// Whether a sum of [`magnitudes`] cannot be trusted.
#[inline(always)]
fn are_squares_lost<T: Scalar>(sum: T::Real) -> bool {
    T::IS_COMPLEX && !(T::Real::TINY.sqrt()..=Real::MAX).contains(&sum)
}

#[inline(always)]
fn by_squares<T: Scalar, V: Lanes<T>>(mut rows: MatMut<'_, T>, a: MatRef<'_, T>) -> T::Real {
    let (mut largest, mut zeros) = (V::zero(), V::zero());
    for j in (0..rows.nrows() / V::LEN).map(|r| r * V::LEN) {
        let mut sums = V::zero();
        for i in (0..rows.ncols() / V::LEN).map(|r| r * V::LEN) {
            let square = square_at::<T, V>(a.t(), j, i);
            let mut to = rows.block_mut(j..j + V::LEN, i..i + V::LEN);
            for k in 0..V::LEN {
                square[k].store(to.col_mut(k));
                sums = sums + magnitudes(square[k]);
            }
        }
        (largest, zeros) = (largest.max(sums), zeros + sums.mul_parts(V::zero()));
    }
    largest_lane([largest; 4]) + zeros.sum().re()
}

/// Copies the columns of `a` from `first` on, which make whole slivers of `strip`.
#[inline(always)]
fn whole_strip<T: Scalar, V: Lanes<T>>(
    mut strip: MatMut<'_, T>,
    first: usize,
    a: MatRef<'_, T>,
) -> Seen<T::Real> {
    let a = a.cols(first.min(a.ncols())..a.ncols().min(first + strip.ncols()));
    let ((m, n), mut seen, mut zeros) = (a.shape(), Seen::<T::Real>::default(), T::Real::ZERO);
    if !a.is_col_major() {
        copy_scaled_in::<T, V>(strip.block_mut(..m, ..n), unchanged(), a);
    }
    let (whole, rows) = (m / V::LEN * V::LEN, strip.nrows());
    for j in (0..strip.ncols()).step_by(WIDTH) {
        let (mut sums, mut i) = ([V::zero(); WIDTH], 0);
        let mut to = strip.block_mut(.., j..j + WIDTH);
        let to = to.cols_mut([0, 1, 2, 3]);
        if a.is_col_major() && j + WIDTH <= n {
            let from = [a.col(j), a.col(j + 1), a.col(j + 2), a.col(j + 3)];
            while i < whole {
                for c in 0..WIDTH {
                    let x = V::load(&from[c][i..]);
                    x.store(&mut to[c][i..]);
                    sums[c] = sums[c] + magnitudes(x);
                }
                i += V::LEN;
            }
        }
        while i < rows {
            for c in 0..WIDTH {
                let from = if j + c >= n {
                    // A load of no lanes is slow if its address is not mapped.
                    &to[c][..0]
                } else if a.is_col_major() {
                    a.col(j + c)
                } else {
                    &to[c][..m]
                };
                let x: V = register_at(from, i);
                x.store(&mut to[c][i..]);
                sums[c] = sums[c] + magnitudes(x);
            }
            i += V::LEN;
        }
        for c in 0..WIDTH {
            let mut size = sums[c].sum().re();
            if are_squares_lost::<T>(size) {
                size = to[c].iter().map(|x| x.abs()).sum();
            }
            (seen.size, zeros) = (Real::max(seen.size, size), zeros + T::Real::ZERO * size);
        }
    }
    seen.size += zeros;
    seen
}

#[inline(always)]
fn lower_strip<T: Scalar, V: Lanes<T>>(
    mut strip: MatMut<'_, T>,
    first: usize,
    a: MatRef<'_, T>,
    is_averaged: bool,
) -> Seen<T::Real> {
    let mut tally = Tally {
        largest: V::zero(),
        zeros: V::zero(),
        asymmetry: V::zero(),
    };
    for j in (0..strip.ncols().div_ceil(V::LEN)).map(|r| r * V::LEN) {
        let top = first + j;
        for i in (0..strip.nrows() / V::LEN).map(|r| r * V::LEN) {
            let mut square = [V::zero(); MAX_LANES];
            if i >= top {
                square = square_at::<T, V>(a, i, top);
                let mirrored = if is_averaged {
                    square_at::<T, V>(a.t(), i, top)
                } else {
                    square
                };
                for c in 0..V::LEN {
                    let (mut x, mut y) = (square[c], mirrored[c]);
                    if i == top {
                        (x, y) = (x.keep(!lanes_below(c)), y.keep(!lanes_below(c)));
                    }
                    square[c] = tally.count(x, is_averaged.then_some(y));
                    if T::IS_COMPLEX && i == top {
                        square[c] = square[c]
                            .mul_parts(V::splat(T::ONE))
                            .select(1 << c, square[c]);
                    }
                }
            }
            let mut to = strip.block_mut(i..i + V::LEN, j..);
            for c in 0..V::LEN {
                if c < to.ncols() {
                    square[c].store(to.col_mut(c));
                }
            }
        }
    }
    Seen {
        size: largest_lane([tally.largest; 4]) + tally.zeros.sum().largest_part(),
        asymmetry: largest_lane([tally.asymmetry; 4]),
    }
}

/// A [`Seen`] so far, lane by lane. A maximum may drop a NaN, but 0·x keeps it.
struct Tally<V> {
    largest: V,
    zeros: V,
    asymmetry: V,
}

impl<V> Tally<V> {
    /// Counts x, or its average with y, and returns that. An equal pair is returned exactly.
    #[inline(always)]
    fn count<T: Scalar>(&mut self, mut x: V, y: Option<V>) -> V
    where
        V: Lanes<T>,
    {
        if let Some(y) = y {
            let to_average = V::splat_parts(Real::HALF).mul_parts(y.conj() - x);
            self.asymmetry = self.asymmetry.max(to_average.abs());
            x = x + to_average;
        }
        self.largest = self.largest.max(x.abs());
        self.zeros = self.zeros + x.mul_parts(V::zero());
        x
    }
}
