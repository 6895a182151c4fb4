//! One matrix in each SIMD lane: a register as an [`Entry`], and the way in and out.
//!
//! Matrices that lie one after another are the rows of a table, and registers are its columns. So
//! loading and storing are transpositions, done a square at a time.

use core::marker::PhantomData;
use core::ops::{Add, Div, Mul, Sub};

use core_mat::Real;
use core_mat::simd::{Lanes, MAX_LANES, Mask};

use super::entry::{Entry, inlined, rows_below};

/// The same entry of as many matrices as `V` has lanes.
#[derive(Clone, Copy)]
pub(crate) struct Many<T, V>(pub V, PhantomData<T>);

#[inline(always)]
pub(crate) fn many<T, V>(register: V) -> Many<T, V> {
    Many(register, PhantomData)
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl<T: Real, V: Lanes<T>> $trait for Many<T, V> {
            type Output = Self;
            inlined! { fn $method(self, other: Self) -> Self = many(self.0.$method(other.0)); }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl<T: Real, V: Lanes<T>> Entry for Many<T, V> {
    type Number = T;
    type Row = Self;
    const MATRICES: usize = V::LEN;

    inlined! {
        fn of(x: T) -> Self = many(V::splat(x));
        fn magnitude(self) -> Self = many(self.0.abs());
        fn root(self) -> Self = many(self.0.sqrt());
        fn larger(self, other: Self) -> Self = many(self.0.max(other.0));
        fn plus(self, a: Self, b: Self) -> Self = many(a.0.mul_add(b.0, self.0));
        fn minus(self, a: Self, b: Self) -> Self = many(a.0.neg_mul_add(b.0, self.0));
        fn less(self, other: Self) -> Mask = self.0.less(other.0);
        fn select(self, mask: Mask, other: Self) -> Self = many(self.0.select(mask, other.0));
        fn row(i: usize) -> Self = Self::of(T::from_usize(i));
        fn select_row(row: Self, mask: Mask, other: Self) -> Self = row.select(mask, other);
    }

    #[inline(always)]
    fn unit(self) -> Self {
        let mut lanes = [T::ZERO; MAX_LANES];
        self.0.store(&mut lanes);
        for i in 0..V::LEN {
            lanes[i] = lanes[i].binade();
        }
        many(V::load(&lanes))
    }

    #[inline(always)]
    fn visit<const N: usize>(row: Self, k: usize, mut visit: impl FnMut(usize, Mask)) {
        for i in rows_below::<N>(k) {
            visit(
                i,
                (row - Self::row(i)).magnitude().less(Self::constant(0.5)),
            );
        }
    }
}

/// The M×N matrices that fill the lanes, from those at the start of `from`.
#[inline(always)]
pub(crate) fn load<T: Real, V: Lanes<T>, const M: usize, const N: usize>(
    from: &[T],
) -> [[Many<T, V>; N]; M] {
    let (mut a, size) = ([[many(V::zero()); N]; M], M * N);
    let (from, to) = (&from[..V::LEN * size], a.as_flattened_mut());
    for k in 0..size.div_ceil(V::LEN) {
        let (start, len) = square_at::<T, V>(size, k);
        let mut square = [V::zero(); MAX_LANES];
        for lane in 0..V::LEN {
            // A short matrix brings numbers of the next along, which are dropped.
            let rest = &from[lane * size + start..];
            square[lane] = if size >= V::LEN || rest.len() >= V::LEN {
                V::load(rest)
            } else {
                V::load_partial(rest)
            };
        }
        let square = transposed(square);
        for j in 0..len {
            to[start + j] = many(square[j]);
        }
    }
    a
}

/// The inverse of [`load`].
#[inline(always)]
pub(crate) fn store<T: Real, V: Lanes<T>, const M: usize, const N: usize>(
    a: &[[Many<T, V>; N]; M],
    to: &mut [T],
) {
    let size = M * N;
    let (from, to) = (a.as_flattened(), &mut to[..V::LEN * size]);
    for k in 0..size.div_ceil(V::LEN) {
        let (start, len) = square_at::<T, V>(size, k);
        let mut square = [V::zero(); MAX_LANES];
        for j in 0..len {
            square[j] = from[start + j].0;
        }
        let (square, mut lanes) = (transposed(square), [T::ZERO; MAX_LANES]);
        for lane in 0..V::LEN {
            square[lane].store(&mut lanes);
            to[lane * size + start..][..len].copy_from_slice(&lanes[..len]);
        }
    }
}

/// The start and length of square k, along a matrix of `size` numbers. The last ends with the matrix,
/// so the one before it may be short.
#[inline(always)]
fn square_at<T, V: Lanes<T>>(size: usize, k: usize) -> (usize, usize) {
    let last = size.saturating_sub(V::LEN);
    match k * V::LEN {
        start if start < last => (start, V::LEN.min(last - start)),
        _ => (last, size - last),
    }
}

/// Each round exchanges the off-diagonal quarters of blocks that are twice as large as the last.
#[inline(always)]
fn transposed<T: Real, V: Lanes<T>>(mut square: [V; MAX_LANES]) -> [V; MAX_LANES] {
    for level in 0..V::LEN.ilog2() {
        let (half, left) = (1 << level, [0x5555, 0x3333, 0x0f0f, 0x00ff][level as usize]);
        for i in 0..V::LEN {
            if i & half == 0 {
                let (x, y) = (square[i], square[i | half]);
                square[i] = x.select(left, y.shuffle_xor(half));
                square[i | half] = x.shuffle_xor(half).select(left, y);
            }
        }
    }
    square
}
