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
    let mut a = [[many(V::zero()); N]; M];
    load_into(from, &mut a);
    a
}

/// [`load`], which spares a large matrix a copy.
#[inline(always)]
pub(crate) fn load_into<T: Real, V: Lanes<T>, const M: usize, const N: usize>(
    from: &[T],
    a: &mut [[Many<T, V>; N]; M],
) {
    let size = M * N;
    let (from, to) = (&from[..V::LEN * size], a.as_flattened_mut());
    if const { divides::<T, V>(M * N) } {
        let mut all = [V::zero(); MAX_LANES];
        for k in 0..size {
            all[k] = V::load(&from[k * V::LEN..]);
        }
        all = shuffled(all, size, V::LEN);
        for k in 0..size {
            to[k] = many(all[k]);
        }
        return;
    }
    for k in 0..size.div_ceil(V::LEN) {
        let (start, len) = square_at::<T, V>(size, k);
        let mut square = [V::zero(); MAX_LANES];
        for lane in 0..V::LEN {
            // A short matrix brings numbers of the next along, which are dropped.
            let rest = &from[lane * size + start..];
            if size >= 64 {
                // The processor does not follow so many short streams to the next matrices.
                V::prefetch(rest.as_ptr().wrapping_add(V::LEN * size));
            }
            square[lane] = if size >= V::LEN || rest.len() >= V::LEN {
                V::load(rest)
            } else {
                V::load_partial(rest)
            };
        }
        let square = V::transposed(square);
        for j in 0..len {
            to[start + j] = many(square[j]);
        }
    }
}

/// The inverse of [`load`].
#[inline(always)]
pub(crate) fn store<T: Real, V: Lanes<T>, const M: usize, const N: usize>(
    a: &[[Many<T, V>; N]; M],
    to: &mut [T],
) {
    let size = M * N;
    let (from, to) = (a.as_flattened(), &mut to[..V::LEN * size]);
    if const { divides::<T, V>(M * N) } {
        let mut all = [V::zero(); MAX_LANES];
        for k in 0..size {
            all[k] = from[k].0;
        }
        all = shuffled(all, size, size);
        for k in 0..size {
            all[k].store(&mut to[k * V::LEN..]);
        }
        return;
    }
    for k in 0..size.div_ceil(V::LEN) {
        let (start, len) = square_at::<T, V>(size, k);
        let mut square = [V::zero(); MAX_LANES];
        for j in 0..len {
            square[j] = from[start + j].0;
        }
        let (square, mut lanes) = (V::transposed(square), [T::ZERO; MAX_LANES]);
        for lane in 0..V::LEN {
            // What a short matrix writes beyond its end is overwritten by the next.
            if size < V::LEN && lane * size + V::LEN <= to.len() {
                square[lane].store(&mut to[lane * size..]);
                continue;
            }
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

/// Whether several whole matrices of this `size` fill a register.
#[inline(always)]
const fn divides<T, V: Lanes<T>>(size: usize) -> bool {
    size.is_power_of_two() && size < V::LEN
}

/// Perfect shuffles of the numbers in the first `count` registers. Each moves the top bit of a number's
/// place to the bottom, so log₂ r of them transpose a table of r rows.
#[inline(always)]
fn shuffled<T, V: Lanes<T>>(mut all: [V; MAX_LANES], count: usize, rows: usize) -> [V; MAX_LANES] {
    for _ in 0..rows.ilog2() {
        let before = all;
        for i in 0..count / 2 {
            (all[2 * i], all[2 * i + 1]) = before[i].interleave(before[i + count / 2]);
        }
    }
    all
}
