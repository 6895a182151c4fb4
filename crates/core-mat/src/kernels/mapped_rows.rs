//! Contiguous rows of data, centred and scaled on their way into registers.
//!
//! Lanes run along a row, so each has a map of its own. Several rows are read side by side, and the map
//! is loaded once for all of them.

use core::marker::PhantomData;
use core::ops::Range;

use crate::simd::{Lanes, MAX_LANES, lanes_below};
use crate::{ColumnMap, MatRef, Real};

/// The rows that are read side by side.
const GROUP: usize = 8;

/// Some rows of the type `T`, to be read in the type `W`.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a, T: Real, W: Real> {
    /// Their transpose, whose columns are contiguous.
    from: MatRef<'a, T>,
    /// The four steps of the map, each as long as a row.
    steps: [&'a [W]; 4],
    factors: Option<&'a [f64]>,
}

impl<'a, T: Real, W: Real> Rows<'a, T, W> {
    /// The rows of `a`, if they are contiguous. Its columns have the `map` from `first` on.
    pub fn of(
        a: MatRef<'a, T>,
        map: &'a ColumnMap<W>,
        first: usize,
        factors: Option<&'a [f64]>,
    ) -> Option<Self> {
        let steps = [&map.before, &map.shift, &map.remainder, &map.after];
        a.t().is_col_major().then(|| Self {
            from: a.t(),
            steps: steps.map(|step| &step[first..][..a.ncols()]),
            factors,
        })
    }

    /// Where they lie in memory, if little else lies between them.
    pub fn addresses(self) -> Option<Range<usize>> {
        let last = self.from.ncols().checked_sub(1)?;
        let start = self.from.col(0).as_ptr().addr();
        let all = start..self.from.col(last).as_ptr_range().end.addr();
        (all.len() <= 2 * (last + 1) * size_of_val(self.from.col(0))).then_some(all)
    }

    /// Calls `take` for each group of rows and each register of columns: with the index of the register,
    /// the first row, the values in each row, and any factors. Lanes past the last column are 0.
    #[inline(always)]
    pub fn for_groups<V: Lanes<W>>(self, mut take: impl FnMut(usize, usize, &[V], Option<&[W]>)) {
        let (mut top, count) = (0, self.from.ncols());
        while top < count {
            let factors = (self.factors).map_or(&[][..], |all| &all[top..count.min(top + GROUP)]);
            if top + GROUP <= count && !factors.contains(&0.0) {
                self.group::<V, GROUP>(top, &mut take);
                top += GROUP;
            } else {
                self.group::<V, 1>(top, &mut take);
                top += 1;
            }
        }
    }

    #[inline(always)]
    fn group<V: Lanes<W>, const N: usize>(
        self,
        top: usize,
        take: &mut impl FnMut(usize, usize, &[V], Option<&[W]>),
    ) {
        let (n, mut own) = (self.from.nrows(), [W::ONE; N]);
        let pairs = own
            .iter_mut()
            .zip(self.factors.map_or(&[][..], |all| &all[top..]));
        pairs.for_each(|(to, &factor)| *to = W::from_f64(factor));
        let factors = self.factors.map(|_| &own[..]);
        assert!(top + N <= self.from.ncols());
        for k in 0..n / V::LEN {
            // SAFETY: the rows exist, and register k is within them.
            let z = unsafe { self.registers::<V, N>(top, factors, k * V::LEN, V::LEN) };
            take(k, top, &z, factors);
        }
        if let rest @ 1.. = n % V::LEN {
            // SAFETY: the rows exist, and these are their last entries.
            let z = unsafe { self.registers::<V, N>(top, factors, n - rest, rest) };
            take(n / V::LEN, top, &z, factors);
        }
    }

    /// Maps `len` entries from `start` on, in each of `N` rows. A single row whose factor is 0 is zero.
    ///
    /// # Safety
    /// Those entries must exist, and `len` be at most a register.
    #[inline(always)]
    unsafe fn registers<V: Lanes<W>, const N: usize>(
        self,
        top: usize,
        factors: Option<&[W]>,
        start: usize,
        len: usize,
    ) -> [V; N] {
        let (mut steps, mut z) = ([V::zero(); 4], [V::zero(); N]);
        if N == 1 && factors.is_some_and(|factors| factors[0] == W::ZERO) {
            return z;
        }
        for k in 0..4 {
            // SAFETY: each step is as long as a row.
            steps[k] = unsafe { read(self.steps[k].as_ptr().add(start), len) };
        }
        let [before, shift, remainder, after] = steps;
        let less_shift = V::zero() - shift;
        for i in 0..N {
            // Rows are too short for the CPU to see the next group coming.
            V::prefetch(self.from.address(start, top + N + i).cast());
            // SAFETY: the entries exist, and are contiguous.
            let x: V = unsafe { read(self.from.address(start, top + i), len) };
            z[i] = (x.mul_add(before, less_shift) - remainder) * after;
        }
        if let Some(factors) = factors {
            for i in 0..N {
                z[i] = z[i] * V::splat(factors[i]);
            }
        }
        z
    }
}

/// `a` as a matrix of the type `W`, if that is its own. Types of one precision are the same type.
pub(crate) fn same_type<T: Real, W: Real>(a: MatRef<'_, T>) -> Option<MatRef<'_, W>> {
    (T::PRECISION == W::PRECISION).then_some(MatRef {
        start: a.start.cast(),
        rows: a.rows,
        cols: a.cols,
        row_stride: a.row_stride,
        col_stride: a.col_stride,
        borrow: PhantomData,
    })
}

/// `len` numbers in the type `W`, and then zeros.
///
/// # Safety
/// They must be readable, and fit in a register.
#[inline(always)]
unsafe fn read<T: Real, W: Real, V: Lanes<W>>(from: *const T, len: usize) -> V {
    if T::PRECISION == W::PRECISION && len < V::LEN {
        // SAFETY: types of one precision are the same type, and the mask picks `len` numbers.
        return unsafe { V::read_masked(from.cast(), lanes_below(len)) };
    }
    let mut lanes = [W::ZERO; MAX_LANES];
    for lane in 0..V::LEN {
        if lane < len {
            // SAFETY: it is one of the `len` numbers.
            lanes[lane] = W::from_f64(unsafe { *from.add(lane) }.to_f64());
        }
    }
    V::load(&lanes)
}
