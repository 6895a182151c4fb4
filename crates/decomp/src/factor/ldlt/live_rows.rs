//! Pivoting without moving a row, for a matrix whose columns are a few registers each.
//!
//! An exchange writes single numbers into registers' worth of memory, and the next load must wait for them.
//! At these orders that wait is much of a step. So a pivot's row is only struck from a mask, and the rows
//! are put in order once, at the end. Each step then passes over whole columns, which takes more flops
//! and less time (benchmark suite `factor`, orders 8 and 32).

use core_mat::simd::{self, Lanes, Mask};
use core_mat::{Real, Scalar};

use crate::factor::search::{lane_of, largest_everywhere};
use crate::tuning;

/// The bits of the mask, which is more than the tuning asks for.
pub(super) const MOST_ROWS: usize = 64;

/// Whether a matrix of this order is factored so. Its columns are then up to six registers.
#[inline]
pub(super) fn suits<T>(order: usize) -> bool {
    simd::HAS_SIMD && order > 0 && order <= tuning::get().unmoved_order.min(6 * simd::lanes::<T>())
}

/// Evaluates `$body` with the registers that hold `$rows` rows in the constant `$H`.
macro_rules! with_registers {
    ($H:ident for $rows:expr => $body:expr) => { with_registers!($H for $rows => $body; 2 3 4 5 6) };
    ($H:ident for $rows:expr => $body:expr; $($count:literal)*) => {
        match $rows.div_ceil(V::LEN) {
            $($count if const { ($count - 1) * V::LEN < $crate::tuning::TUNED.unmoved_order } => {
                const $H: usize = $count;
                $body
            })*
            _ => {
                const $H: usize = 1;
                $body
            }
        }
    };
}
pub(super) use with_registers;

/// Where the rows would be, had they been exchanged.
pub(super) struct Rows {
    /// The row in each place.
    pub at: [u8; MOST_ROWS],
    /// The place of each row.
    places: [u8; MOST_ROWS],
    /// The rows that have not been a pivot's.
    live: u64,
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
        (self.live >> (r * V::LEN)) as Mask & simd::lanes_below(V::LEN)
    }

    /// The live row with the largest of the `sizes`, which are the same in both parts of a lane, and that
    /// size. If they are all zero, it is the row in place k.
    #[inline(always)]
    pub fn largest<T: Scalar, V: Lanes<T>, const H: usize>(
        &self,
        mut sizes: [V; H],
        k: usize,
    ) -> (usize, T::Real) {
        for r in 0..H {
            sizes[r] = sizes[r].keep(self.live::<T, V>(r));
        }
        let mut most = sizes[0];
        for r in 1..H {
            most = most.max(sizes[r]);
        }
        let (most, mut smaller) = (largest_everywhere(most), 0);
        for r in 0..H {
            smaller |= u64::from(sizes[r].less(most)) << (r * V::LEN);
        }
        match (self.live & !smaller, lane_of(most, 0).re()) {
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

    /// x/`pivot` in the live rows and zero in the rest, given the pivot's reciprocal if it has one.
    #[inline(always)]
    pub fn multipliers<T: Scalar, V: Lanes<T>, const H: usize>(
        &self,
        mut x: [V; H],
        pivot: T,
        mut reciprocal: T,
    ) -> [V; H] {
        if pivot.largest_part() < Real::MIN_POSITIVE {
            let up = T::Real::ONE / T::Real::EPSILON;
            for r in 0..H {
                x[r] = x[r].mul_parts(V::splat_parts(up));
            }
            reciprocal = if pivot == T::ZERO {
                T::ONE
            } else {
                T::ONE.divided_by(pivot.times(up))
            };
        }
        for r in 0..H {
            x[r] = (x[r] * V::splat(reciprocal)).keep(self.live::<T, V>(r));
        }
        x
    }
}

/// A column as registers.
#[inline(always)]
pub(super) fn load<T, V: Lanes<T>, const H: usize>(col: &[T]) -> [V; H] {
    let mut x = [V::zero(); H];
    for r in 0..H {
        x[r] = V::load(&col[r * V::LEN..]);
    }
    x
}

/// Takes l·u from a column, and returns what is left.
#[inline(always)]
pub(super) fn subtract<T, V: Lanes<T>, const H: usize>(col: &mut [T], l: [V; H], u: T) -> [V; H] {
    let (mut x, u) = (load::<T, V, H>(col), V::splat(u));
    for r in 0..H {
        x[r] = l[r].neg_mul_add(u, x[r]);
        x[r].store(&mut col[r * V::LEN..]);
    }
    x
}
