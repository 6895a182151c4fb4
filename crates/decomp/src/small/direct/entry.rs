//! What elimination may do with an entry, and the loops over arrays of them.

use core::hint::{black_box, select_unpredictable};
use core::ops::{Add, Div, Mul, Range, Sub};

use core_mat::Real;
use core_mat::simd::{HAS_SIMD, Mask, lanes_below};

/// An entry of one matrix, or the same entry of several. A [`Mask`] has a bit for each matrix.
pub(crate) trait Entry:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    type Number: Real;
    /// A row of each matrix.
    type Row: Copy;
    const MATRICES: usize;

    /// `x` for every matrix.
    fn of(x: Self::Number) -> Self;
    fn magnitude(self) -> Self;
    fn root(self) -> Self;
    /// The larger of two numbers; either, if one is NaN.
    fn larger(self, other: Self) -> Self;
    /// The power of two at or below a magnitude.
    fn unit(self) -> Self;
    /// `self` + a·b.
    fn plus(self, a: Self, b: Self) -> Self;
    /// `self` − a·b.
    fn minus(self, a: Self, b: Self) -> Self;
    /// The matrices in which `self < other`.
    fn less(self, other: Self) -> Mask;
    /// `self` in the matrices of `mask`, and `other` in the rest.
    fn select(self, mask: Mask, other: Self) -> Self;

    /// Row `i` of every matrix.
    fn row(i: usize) -> Self::Row;
    /// `row` in the matrices of `mask`, and `other` in the rest.
    fn select_row(row: Self::Row, mask: Mask, other: Self::Row) -> Self::Row;
    /// Calls `visit(i, mask)` for the rows i below `k` that some matrices name in `row`. One matrix
    /// goes straight there, even if that is row `k`. Several try each row.
    fn visit<const N: usize>(row: Self::Row, k: usize, visit: impl FnMut(usize, Mask));

    /// `new` in the matrices of `mask`, to be stored where `self` was. Adding zero stops the compiler
    /// from making that a masked store, which is ten times slower on some CPUs.
    #[inline(always)]
    fn replaced(self, mask: Mask, new: Self) -> Self {
        new.select(mask, self) + Self::constant(if Self::MATRICES == 1 { -0.0 } else { 0.0 })
    }

    /// A constant.
    #[inline(always)]
    fn constant(x: f64) -> Self {
        Self::of(Real::from_f64(x))
    }

    #[inline(always)]
    fn reciprocal(self) -> Self {
        Self::constant(1.0) / self
    }

    /// The matrices in which this is neither infinite nor NaN.
    #[inline(always)]
    fn finite(self) -> Mask {
        self.magnitude().less(Self::constant(f64::INFINITY))
    }

    /// Whether `mask` has every matrix.
    #[inline(always)]
    fn all(mask: Mask) -> bool {
        !mask & lanes_below(Self::MATRICES) == 0
    }
}

/// Methods of one expression each.
macro_rules! inlined {
    ($(fn $name:ident $args:tt -> $output:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name $args -> $output {
            $body
        }
    )*};
}
#[cfg(feature = "alloc")]
pub(super) use inlined;

impl<T: Real> Entry for T {
    type Number = T;
    type Row = u32;
    const MATRICES: usize = 1;

    inlined! {
        fn of(x: T) -> T = x;
        fn magnitude(self) -> T = self.abs();
        fn root(self) -> T = self.sqrt();
        fn larger(self, other: T) -> T = self.max(other);
        fn unit(self) -> T = self.binade();
        fn plus(self, a: T, b: T) -> T = self + a * b;
        fn minus(self, a: T, b: T) -> T = self - a * b;
        fn less(self, other: T) -> Mask = Mask::from(self < other);
        fn select(self, mask: Mask, other: T) -> T = if mask & 1 == 1 { self } else { other };
        fn row(i: usize) -> u32 = i as u32;
        fn select_row(row: u32, mask: Mask, other: u32) -> u32 =
            select_unpredictable(mask & 1 == 1, row, other);
    }

    #[inline(always)]
    fn visit<const N: usize>(row: u32, k: usize, mut visit: impl FnMut(usize, Mask)) {
        if const { HAS_SIMD && N <= UNROLLED } {
            for i in k + 1..N {
                if row as usize == i {
                    visit(i, 1);
                }
            }
        } else if k + 1 < N {
            visit((row as usize).min(N - 1), 1);
        }
    }
}

/// The largest order at which a matrix is kept in registers, with no loop left in its code. A row is
/// then found by branches, which cost less than going through memory even if they are mispredicted.
pub(super) const UNROLLED: usize = 8;

/// Calls `step(k)` for each k below N, with a copy of its code for each. The loops inside then have
/// constant bounds. There is only one copy in a debug build, in firmware, and if the step works on
/// many rows of K entries, whose own length is constant enough.
#[inline(always)]
pub(crate) fn for_steps<const N: usize, const K: usize>(mut step: impl FnMut(usize)) {
    macro_rules! each {
        ($($k:literal)*) => { $(if const { $k < N } { step($k) })* };
    }
    if const { HAS_SIMD && !cfg!(debug_assertions) && N <= 16 && N * K <= 48 } {
        each!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    } else {
        for k in 0..N {
            step(k);
        }
    }
}

/// The rows below row `k`. Past order [`UNROLLED`] their number is hidden from the compiler, since code
/// with a copy for each row would not fit in the instruction cache.
#[inline(always)]
pub(super) fn rows_below<const N: usize>(k: usize) -> Range<usize> {
    k + 1..if const { HAS_SIMD && N > UNROLLED } {
        black_box(N).min(N)
    } else {
        N
    }
}

/// The row from `k` on that has the largest magnitude in column `j`, and that magnitude.
#[inline(always)]
pub(crate) fn largest_from<E: Entry, const N: usize>(
    a: &[[E; N]; N],
    k: usize,
    j: usize,
) -> (E::Row, E) {
    let (mut row, mut largest) = (E::row(k), a[k][j].magnitude());
    for i in k + 1..N {
        row = E::select_row(E::row(i), largest.less(a[i][j].magnitude()), row);
        largest = largest.larger(a[i][j].magnitude());
    }
    (row, largest)
}

/// Exchanges row `k` with `row`, which is not above it.
#[inline(always)]
pub(crate) fn exchange<E: Entry, const N: usize, const K: usize>(
    a: &mut [[E; K]; N],
    k: usize,
    row: E::Row,
) {
    let mut kept = a[k];
    E::visit::<N>(
        row,
        k,
        #[inline(always)]
        |i, mask| {
            for j in 0..K {
                (kept[j], a[i][j]) = (
                    a[i][j].select(mask, kept[j]),
                    a[i][j].replaced(mask, kept[j]),
                );
            }
        },
    );
    a[k] = kept;
}

#[inline(always)]
pub(super) fn multiply<E: Entry, const K: usize>(row: &mut [E; K], factor: E) {
    for j in 0..K {
        row[j] = row[j] * factor;
    }
}

/// `row` ← `row` − `factor`·`other`.
#[inline(always)]
pub(super) fn subtract<E: Entry, const K: usize>(row: &mut [E; K], factor: E, other: &[E; K]) {
    for j in 0..K {
        row[j] = row[j].minus(factor, other[j]);
    }
}

/// Joins the entries in pairs, which SIMD can do side by side, and in a short chain.
#[inline(always)]
pub(super) fn fold<E: Entry, const N: usize>(mut x: [E; N], join: impl Fn(E, E) -> E) -> E {
    if N == 0 {
        return E::constant(0.0);
    }
    for j in 4..N {
        x[j % 4] = join(x[j % 4], x[j]);
    }
    for j in 2..N.min(4) {
        x[j - 2] = join(x[j - 2], x[j]);
    }
    if N > 1 { join(x[0], x[1]) } else { x[0] }
}

/// The largest magnitude in a row.
#[inline(always)]
pub(crate) fn largest<E: Entry, const N: usize>(row: &[E; N]) -> E {
    let mut sizes = *row;
    for j in 0..N {
        sizes[j] = row[j].magnitude();
    }
    fold(sizes, E::larger)
}

/// The sum of `term` of each entry.
#[inline(always)]
pub(super) fn sum_of<E: Entry, const N: usize, const K: usize>(
    a: &[[E; K]; N],
    term: impl Fn(E) -> E,
) -> E {
    // Adding to −0 is free. Four sums take turns, so that additions overlap.
    let (mut sum, mut rest) = (E::constant(-0.0), a.as_flattened());
    if HAS_SIMD {
        let (mut sums, fours);
        (sums, (fours, rest)) = ([sum; 4], rest.as_chunks::<4>());
        for four in fours {
            for j in 0..4 {
                sums[j] = sums[j] + term(four[j]);
            }
        }
        sum = fold(sums, E::add);
    }
    for &x in rest {
        sum = sum + term(x);
    }
    sum
}

/// The matrices whose entries are all finite.
#[inline(always)]
pub(crate) fn all_finite<E: Entry, const N: usize, const K: usize>(a: &[[E; K]; N]) -> Mask {
    sum_of(
        a,
        #[inline(always)]
        |x| x * E::constant(0.0),
    )
    .less(E::constant(1.0))
}

#[inline(always)]
pub(crate) fn identity<E: Entry, const N: usize>() -> [[E; N]; N] {
    let mut a = [[E::constant(0.0); N]; N];
    for k in 0..N {
        a[k][k] = E::constant(1.0);
    }
    a
}
