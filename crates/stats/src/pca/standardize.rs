//! Centring and scaling a tile of the data on its way into a product, so the data is never copied.
//!
//! A tile is held transposed, one observation to a column. SIMD lanes then run over variables,
//! and row-major data, the usual kind, is read as it lies. Where that would leave lanes idle, or
//! mean transposing, a [`Block`] takes one variable at a time instead.

use alloc::{borrow::Cow, vec::Vec};
use core::any::Any;
use core::ops::Range;

use core_mat::buffer::try_with_capacity;
use core_mat::kernels::gram::{Rows, register_start};
use core_mat::simd::{Kernel, Lanes, MAX_LANES};
use core_mat::{MatMut, MatRef, Real, threads};

use crate::Error;
use crate::numbers::{into_type, split};

/// x ↦ ((x·before − shift) − remainder)·after, for each variable.
///
/// `before` is a power of two that keeps squares in range. `shift` is close to the mean, so that
/// subtracting it is exact when the mean dwarfs the spread, and `remainder` is the rest.
#[derive(Clone, Debug)]
pub(super) struct Standardizer<W> {
    pub before: Vec<W>,
    pub shift: Vec<W>,
    pub remainder: Vec<W>,
    pub after: Vec<W>,
}

impl<W: Real> Standardizer<W> {
    pub fn identity(p: usize) -> Result<Self, Error> {
        let room = || try_with_capacity(p).ok_or(decomp::Error::OutOfMemory);
        let mut lists = [room()?, room()?, room()?, room()?];
        // Threads share the page faults.
        let values = lists.iter_mut().zip([W::ONE, W::ZERO, W::ZERO, W::ONE]);
        threads::for_each(threads::work([p, 4]), values, |(list, x)| list.resize(p, x));
        let [before, shift, remainder, after] = lists;
        Ok(Self {
            before,
            shift,
            remainder,
            after,
        })
    }

    /// Sets the map of variable `j`, rounded to `W`. The size of `after` moves into `before`, so
    /// that no step leaves the range of `W` unless the result does.
    pub fn set(&mut self, j: usize, [before, shift, remainder, after]: [f64; 4]) {
        let (least, most) = (W::MIN_POSITIVE.to_f64(), W::MAX.binade().to_f64());
        let power = (before * after.binade()).clamp(least, most);
        let moved = if after == 0.0 { 0.0 } else { power / before };
        self.before[j] = W::from_f64(before * moved);
        (self.shift[j], self.remainder[j]) = split(shift * moved, remainder * moved);
        self.after[j] = W::from_f64(after / (power / before));
    }
}

impl Standardizer<f64> {
    /// What is subtracted from variable `j`, in the data's units and in two parts.
    pub fn mean(&self, j: usize) -> (f64, f64) {
        let before = self.before[j];
        split(self.shift[j] / before, self.remainder[j] / before)
    }

    /// Both parts of every [`mean`](Self::mean), in the type `T` and if possible in the same memory.
    pub fn into_means<T: Real>(mut self) -> Result<(Vec<T>, Vec<T>), Error> {
        for j in 0..self.shift.len() {
            let (mean, rest) = self.mean(j);
            let (mean, rest) = split::<T>(mean, rest);
            (self.shift[j], self.remainder[j]) = (mean.to_f64(), rest.to_f64());
        }
        Ok((into_type(self.shift)?, into_type(self.remainder)?))
    }

    /// The same map in the type `W`.
    pub fn rounded<W: Real>(&self) -> Result<Cow<'_, Standardizer<W>>, Error> {
        if let Some(same) = <dyn Any>::downcast_ref(self) {
            return Ok(Cow::Borrowed(same));
        }
        let mut to = Standardizer::identity(self.before.len())?;
        for (j, &before) in self.before.iter().enumerate() {
            to.set(j, [before, self.shift[j], self.remainder[j], self.after[j]]);
        }
        Ok(Cow::Owned(to))
    }
}

/// The rows of a tile that are read side by side. The map is loaded once for all of them.
const GROUP: usize = 8;

/// One tile to standardize: data of type `T` into the working type `W`.
#[derive(Clone, Copy)]
pub(super) struct Tile<'a, T: Real, W: Real> {
    pub by: &'a Standardizer<W>,
    /// The variable in the tile's first row.
    pub first: usize,
    /// A factor for each observation, if they are weighted.
    pub roots: Option<&'a [f64]>,
    /// Has contiguous columns, each at least a register long.
    pub from: MatRef<'a, T>,
}

impl<T: Real, W: Real> Rows<W> for Tile<'_, T, W> {
    #[inline(always)]
    fn shape(self) -> (usize, usize) {
        self.from.t().shape()
    }

    fn variables(self, range: Range<usize>) -> Self {
        Self {
            first: self.first + range.start,
            from: self.from.rows(range),
            ..self
        }
    }

    /// The factors of the rows are the roots of their weights.
    #[inline(always)]
    fn for_groups<V: Lanes<W>>(self, mut take: impl FnMut(usize, usize, &[V], &[W])) {
        let (mut top, count) = (0, self.from.ncols());
        while top < count {
            let roots = self
                .roots
                .map_or(&[][..], |roots| &roots[top..count.min(top + GROUP)]);
            if top + GROUP <= count && !roots.contains(&0.0) {
                self.group::<V, GROUP>(top, &mut take);
                top += GROUP;
            } else {
                self.group::<V, 1>(top, &mut take);
                top += 1;
            }
        }
    }
}

impl<T: Real, W: Real> Tile<'_, T, W> {
    /// Standardizes `N` observations. A single one without weight is zero, even if it overflows.
    #[inline(always)]
    fn group<V: Lanes<W>, const N: usize>(
        self,
        top: usize,
        take: &mut impl FnMut(usize, usize, &[V], &[W]),
    ) {
        let (by, p) = (self.by, self.from.nrows());
        let (mut rows, mut roots) = ([self.from.col(top); N], [W::ONE; N]);
        for i in 0..N {
            rows[i] = &self.from.col(top + i)[..p];
            roots[i] = self
                .roots
                .map_or(W::ONE, |roots| W::from_f64(roots[top + i]));
        }
        // Rows are too short for the CPU to see the next group coming.
        let ahead = N * rows[1 % N]
            .as_ptr()
            .addr()
            .saturating_sub(rows[0].as_ptr().addr());
        for k in 0..p.div_ceil(V::LEN) {
            let start = register_start(k, V::LEN, p);
            let of = self.first + start;
            let (before, shift) = (V::load(&by.before[of..]), V::load(&by.shift[of..]));
            let (remainder, after) = (V::load(&by.remainder[of..]), V::load(&by.after[of..]));
            let mut z = [V::zero(); N];
            for i in 0..if N == 1 && roots[0] == W::ZERO { 0 } else { N } {
                V::prefetch(
                    rows[i]
                        .as_ptr()
                        .wrapping_add(start)
                        .wrapping_byte_add(ahead)
                        .cast(),
                );
                let x: V = converted(&rows[i][start..start + V::LEN]);
                z[i] = (x * before - shift - remainder) * after * V::splat(roots[i]);
            }
            take(k, top, &z, &roots);
        }
    }

    /// Writes the standardized tile to a matrix of its shape.
    pub fn write(self, to: MatMut<'_, W>) {
        W::dispatch(Write { tile: self, to })
    }
}

struct Write<'a, T: Real, W: Real> {
    tile: Tile<'a, T, W>,
    to: MatMut<'a, W>,
}

impl<T: Real, W: Real> Kernel<W> for Write<'_, T, W> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<W>>(mut self) {
        let p = self.to.nrows();
        self.tile.for_groups::<V>(
            #[inline(always)]
            |k, top, z, _| {
                for (i, z) in z.iter().enumerate() {
                    z.store(&mut self.to.col_mut(top + i)[register_start(k, V::LEN, p)..]);
                }
            },
        );
    }
}

/// A part of the data to standardize as it stands, one observation to a row.
pub(super) struct Block<'a, T: Real, W: Real> {
    pub by: &'a Standardizer<W>,
    /// The variable in the first column.
    pub first: usize,
    /// A factor for each observation, if they are weighted.
    pub roots: Option<&'a [f64]>,
    /// Has contiguous columns.
    pub from: MatRef<'a, T>,
    pub to: MatMut<'a, W>,
}

impl<T: Real, W: Real> Kernel<W> for Block<'_, T, W> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<W>>(mut self) {
        for (k, j) in (self.first..self.first + self.from.ncols()).enumerate() {
            let (before, shift) = (self.by.before[j], self.by.shift[j]);
            let (remainder, after) = (self.by.remainder[j], self.by.after[j]);
            let to = self.to.col_mut(k);
            for (z, x) in to.iter_mut().zip(self.from.col(k)) {
                *z = (W::from_f64(x.to_f64()) * before - shift - remainder) * after;
            }
            // A row without weight is zero, even if it overflows.
            for (z, &root) in to.iter_mut().zip(self.roots.unwrap_or_default()) {
                *z = if root > 0.0 {
                    *z * W::from_f64(root)
                } else {
                    W::ZERO
                };
            }
        }
    }
}

/// A register's worth of numbers, in another type.
#[inline(always)]
fn converted<T: Real, W: Real, V: Lanes<W>>(from: &[T]) -> V {
    let mut lanes = [W::ZERO; MAX_LANES];
    for lane in 0..V::LEN {
        lanes[lane] = W::from_f64(from[lane].to_f64());
    }
    V::load(&lanes)
}
