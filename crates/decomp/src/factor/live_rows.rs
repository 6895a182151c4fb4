//! Pivoting without moving a row, for a matrix whose columns are a few registers each.
//!
//! An exchange writes single numbers into registers' worth of memory, and the next load must wait for them.
//! At these orders that wait is much of a step. So a pivot's row is only struck from a mask, and the rows
//! are put in order as they are copied out. Each step then passes over whole columns, which takes more flops
//! and less time (benchmark suite `factor`, orders 8 to 32).

use core_mat::simd::{self, Lanes, Mask};
use core_mat::{Real, Scalar};

use crate::factor::search::{lane_of, largest_everywhere};

/// The bits of the mask.
const MOST_ROWS: usize = 64;

/// Where the rows would be, had they been exchanged.
pub(super) struct Rows {
    /// The row in each place.
    pub at: [u8; MOST_ROWS],
    /// The place of each row.
    places: [u8; MOST_ROWS],
    /// The rows that have not been a pivot's.
    pub live: u64,
}

impl Rows {
    #[inline(always)]
    pub fn new(count: usize) -> Self {
        let at = core::array::from_fn(|i| i as u8);
        Self {
            at,
            places: at,
            live: u64::MAX >> (MOST_ROWS - count),
        }
    }

    /// The live rows of register r.
    #[inline(always)]
    pub fn live<T, V: Lanes<T>>(&self, r: usize) -> Mask {
        lanes_of::<T, V>(self.live, r)
    }

    /// Of the rows in `among`, the one with the largest of the `sizes`, which are the same in both parts of a lane, and that
    /// size. If they are all zero, it is the row in place k.
    #[inline(always)]
    pub fn largest<T: Scalar, V: Lanes<T>, const H: usize>(
        &self,
        mut sizes: [V; H],
        among: u64,
        k: usize,
    ) -> (usize, T::Real) {
        for r in 0..H {
            sizes[r] = sizes[r].keep(lanes_of::<T, V>(among, r));
        }
        let mut most = sizes[0];
        for r in 1..H {
            most = most.max(sizes[r]);
        }
        let (most, mut smaller) = (largest_everywhere(most), 0);
        for r in 0..H {
            smaller |= u64::from(sizes[r].less(most)) << (r * V::LEN);
        }
        match (among & !smaller, lane_of(most, 0).re()) {
            (rows, size) if rows != 0 && size > T::Real::ZERO => {
                (rows.trailing_zeros() as usize, size)
            }
            (_, size) => (usize::from(self.at[k]), size),
        }
    }

    /// Brings `row` to place k, and returns the place that it left.
    #[inline(always)]
    pub fn take(&mut self, k: usize, row: usize) -> u32 {
        let (place, other) = (self.places[row], self.at[k]);
        (
            self.at[usize::from(place) % MOST_ROWS],
            self.places[usize::from(other) % MOST_ROWS],
        ) = (other, place);
        self.at[k] = row as u8;
        self.live &= !(1 << row);
        place.into()
    }

    /// x/`pivot` in the live rows, and zero in the rest.
    #[inline(always)]
    pub fn multipliers<T: Scalar, V: Lanes<T>, const H: usize>(
        &self,
        mut x: [V; H],
        mut pivot: T::Real,
    ) -> [V; H] {
        if pivot.abs() < Real::MIN_POSITIVE {
            let up = T::Real::ONE / T::Real::EPSILON;
            for r in 0..H {
                x[r] = x[r].mul_parts(V::splat_parts(up));
            }
            pivot = if pivot == T::Real::ZERO {
                Scalar::ONE
            } else {
                pivot * up
            };
        }
        let reciprocal = V::splat_parts(T::Real::ONE / pivot);
        for r in 0..H {
            x[r] = x[r].mul_parts(reciprocal).keep(self.live::<T, V>(r));
        }
        x
    }
}

/// The part of a set of `rows` that is in register r.
#[inline(always)]
fn lanes_of<T, V: Lanes<T>>(rows: u64, r: usize) -> Mask {
    (rows >> (r * V::LEN)) as Mask & simd::lanes_below(V::LEN)
}

/// A column as registers.
#[inline(always)]
pub(crate) fn load<T, V: Lanes<T>, const H: usize>(col: &[T]) -> [V; H] {
    let (col, mut x) = (&col[..H * V::LEN], [V::zero(); H]);
    for r in 0..H {
        x[r] = V::load(&col[r * V::LEN..]);
    }
    x
}

/// Overwrites a column.
#[inline(always)]
pub(crate) fn store<T, V: Lanes<T>, const H: usize>(col: &mut [T], x: [V; H]) {
    let col = &mut col[..H * V::LEN];
    for r in 0..H {
        x[r].store(&mut col[r * V::LEN..]);
    }
}
