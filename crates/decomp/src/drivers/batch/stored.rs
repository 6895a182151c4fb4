//! How a batch keeps its factors: as the lanes want them, so that solving transposes none.
//!
//! A block of matrices holds the first number of each, then the second of each, and so on.

use core_mat::Real;
use core_mat::simd::Lanes;

use super::jobs::block;
use crate::small::direct::entry::{Entry, for_steps};
use crate::small::direct::factored::{Factored, Method};
use crate::small::direct::lanes::{Many, many};

/// The numbers that are kept for each matrix. Cholesky needs only a triangle and the reciprocals.
pub(super) const fn size<M: Method>(n: usize) -> usize {
    if M::PIVOTS {
        n * (n + 4)
    } else {
        n * (n + 3) / 2
    }
}

/// Entries that can be kept: those of one matrix, or of a register's worth.
pub(super) trait Kept<T>: Entry<Number = T> {
    fn read(from: &[T]) -> Self;
    fn write(self, to: &mut [T]);
    fn of_row(row: Self::Row) -> Self;
    fn to_row(self) -> Self::Row;
}

impl<T: Real> Kept<T> for T {
    fn read(from: &[T]) -> T {
        from[0]
    }
    fn write(self, to: &mut [T]) {
        to[0] = self;
    }
    fn of_row(row: u32) -> T {
        T::from_usize(row as usize)
    }
    fn to_row(self) -> u32 {
        self.to_f64() as u32
    }
}

impl<T: Real, V: Lanes<T>> Kept<T> for Many<T, V> {
    #[inline(always)]
    fn read(from: &[T]) -> Self {
        many(V::load(from))
    }
    #[inline(always)]
    fn write(self, to: &mut [T]) {
        self.0.store(to);
    }
    #[inline(always)]
    fn of_row(row: Self) -> Self {
        row
    }
    #[inline(always)]
    fn to_row(self) -> Self {
        self
    }
}

/// Where the numbers of the matrices from the `first` on lie. They are a block's width apart.
#[inline(always)]
fn span<T, E: Entry, M: Method>(n: usize, first: usize) -> core::ops::Range<usize> {
    let (lane, len) = (first % block::<T>(), size::<M>(n) * block::<T>());
    let start = first / block::<T>() * len + lane.min(len);
    start..start + (len + E::MATRICES).saturating_sub(block::<T>())
}

#[inline(always)]
pub(super) fn read<T: Real, E: Kept<T>, M: Method, const N: usize>(
    all: &[T],
    first: usize,
) -> Factored<E, N> {
    let mut f = Factored::new([[E::constant(0.0); N]; N]);
    let from = &all[span::<T, E, M>(N, first)];
    for_numbers::<T, E, M, N>(
        &mut f,
        #[inline(always)]
        |at, x| *x = E::read(&from[at..]),
    );
    f
}

#[inline(always)]
pub(super) fn write<T: Real, E: Kept<T>, M: Method, const N: usize>(
    f: &mut Factored<E, N>,
    all: &mut [T],
    first: usize,
) {
    let to = &mut all[span::<T, E, M>(N, first)];
    for_numbers::<T, E, M, N>(
        f,
        #[inline(always)]
        |at, x| x.write(&mut to[at..]),
    );
}

/// Visits each number that is kept, with its place in the span.
#[inline(always)]
fn for_numbers<T: Real, E: Kept<T>, M: Method, const N: usize>(
    f: &mut Factored<E, N>,
    mut visit: impl FnMut(usize, &mut E),
) {
    let mut at = 0;
    for_steps::<N, 1>(
        #[inline(always)]
        |i| {
            let mut exchange = E::of_row(f.exchanges[i]);
            for x in &mut f.entries[i][if M::PIVOTS { 0 } else { i }..] {
                visit(at, x);
                at += block::<T>();
            }
            let rest = [
                &mut f.reciprocals[i],
                &mut f.scales[i],
                &mut f.beside[i],
                &mut exchange,
            ];
            for x in rest.into_iter().take(if M::PIVOTS { 4 } else { 1 }) {
                visit(at, x);
                at += block::<T>();
            }
            f.exchanges[i] = exchange.to_row();
        },
    );
}
