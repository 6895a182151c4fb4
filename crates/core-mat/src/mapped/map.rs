//! What is done to each column: centring and scaling that lose no digits and stay in range.

use alloc::{borrow::Cow, vec::Vec};
use core::any::Any;

use crate::buffer::try_with_capacity;
use crate::compensated::split;
use crate::{Real, threads};

/// x ↦ ((x·before − shift) − remainder)·after, with four numbers for each column.
#[derive(Clone, Debug)]
pub struct ColumnMap<W> {
    /// A power of two that keeps the other steps, and squares of the result, in range.
    pub before: Vec<W>,
    /// A number close to the mean. Subtracting it is exact when the mean dwarfs the spread.
    pub shift: Vec<W>,
    /// The rest of the mean.
    pub remainder: Vec<W>,
    /// The factor that scales the centred column.
    pub after: Vec<W>,
}

impl<W: Real> ColumnMap<W> {
    /// The map that changes none of `cols` columns, unless memory runs out.
    pub fn try_identity(cols: usize) -> Option<Self> {
        let room = || try_with_capacity(cols);
        let mut lists = [room()?, room()?, room()?, room()?];
        // Threads share the page faults.
        let values = lists.iter_mut().zip([W::ONE, W::ZERO, W::ZERO, W::ONE]);
        threads::for_each(threads::work([cols, 4]), values, |(list, x)| {
            list.resize(cols, x)
        });
        let [before, shift, remainder, after] = lists;
        Some(Self {
            before,
            shift,
            remainder,
            after,
        })
    }

    /// Has column `j` subtract a `mean`, which is the sum of two parts, and then divide by `scale`.
    pub fn standardize(&mut self, j: usize, mean: (f64, f64), scale: f64) {
        // The reciprocal of a subnormal scale overflows, so it is taken in two steps.
        let lift = match scale.is_normal() {
            true => 1.0,
            false => 1.0 / f64::EPSILON,
        };
        self.set(
            j,
            [lift, mean.0 * lift, mean.1 * lift, 1.0 / (scale * lift)],
        );
    }

    /// Sets the map of column `j`, rounded to `W`. The size of `after` moves into `before`, so
    /// that no step leaves the range of `W` unless the result does.
    fn set(&mut self, j: usize, [before, shift, remainder, after]: [f64; 4]) {
        let (least, most) = (W::MIN_POSITIVE.to_f64(), W::MAX.binade().to_f64());
        let power = (before * after.binade()).clamp(least, most);
        let moved = if after == 0.0 { 0.0 } else { power / before };
        self.before[j] = W::from_f64(before * moved);
        (self.shift[j], self.remainder[j]) = split(shift * moved, remainder * moved);
        self.after[j] = W::from_f64(after / (power / before));
    }

    /// What an entry `x` of column `j` becomes.
    #[inline(always)]
    pub fn apply(&self, j: usize, x: W) -> W {
        (x * self.before[j] - self.shift[j] - self.remainder[j]) * self.after[j]
    }
}

impl ColumnMap<f64> {
    /// What is subtracted from column `j`, in the units of the entries: the nearest `T`, and the
    /// nearest to what that leaves out.
    pub fn mean<T: Real>(&self, j: usize) -> (T, T) {
        let before = self.before[j];
        split(self.shift[j] / before, self.remainder[j] / before)
    }

    /// The same map in the type `W`, unless memory runs out.
    pub fn try_rounded<W: Real>(&self) -> Option<Cow<'_, ColumnMap<W>>> {
        if let Some(same) = <dyn Any>::downcast_ref(self) {
            return Some(Cow::Borrowed(same));
        }
        let mut to = ColumnMap::try_identity(self.before.len())?;
        for (j, &before) in self.before.iter().enumerate() {
            to.set(j, [before, self.shift[j], self.remainder[j], self.after[j]]);
        }
        Some(Cow::Owned(to))
    }
}
