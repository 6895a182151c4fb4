//! Matrix norms. Each is NaN if an entry is, and overflows only if its true value does.

use crate::kernels::vector;
use crate::simd::Lanes;
use crate::{MatRef, Real, dispatch, precompiled, threads};

impl<T: Real> MatRef<'_, T> {
    /// The largest magnitude of an entry.
    pub fn norm_max(self) -> T {
        let a = self;
        precompiled!(largest_entry(a: MatRef<'a, T>) -> T)
    }

    /// The largest sum of magnitudes in a column.
    pub fn norm_1(self) -> T {
        let col_sum = |j| self.cols(j..=j).entries().map(T::abs).sum();
        (0..self.ncols()).map(col_sum).fold(T::ZERO, larger)
    }

    /// The largest sum of magnitudes in a row.
    pub fn norm_inf(self) -> T {
        self.t().norm_1()
    }

    /// The square root of the sum of the squared entries.
    pub fn norm_frobenius(self) -> T {
        let largest = self.norm_max();
        if !largest.is_finite() || largest == T::ZERO {
            return largest;
        }
        let (a, unit) = (self.along_memory(), largest.binade());
        let inverse = T::ONE / unit;
        let squares = |j| match a.is_col_major() {
            true => vector::scaled_squares(a.col(j), inverse),
            false => a
                .cols(j..=j)
                .entries()
                .map(|x| (x * inverse) * (x * inverse))
                .sum(),
        };
        let sum: f64 = (0..a.ncols()).map(|j| squares(j).to_f64()).sum();
        T::from_f64(sum).sqrt() * unit
    }

    /// This matrix or its transpose, whichever has contiguous columns.
    fn along_memory(self) -> Self {
        if self.row_stride == 1 { self } else { self.t() }
    }
}

#[cfg(feature = "alloc")]
impl<T: Real> crate::Mat<T> {
    /// The largest magnitude of an entry.
    pub fn norm_max(&self) -> T {
        self.view().norm_max()
    }

    /// The largest sum of magnitudes in a column.
    pub fn norm_1(&self) -> T {
        self.view().norm_1()
    }

    /// The largest sum of magnitudes in a row.
    pub fn norm_inf(&self) -> T {
        self.view().norm_inf()
    }

    /// The square root of the sum of the squared entries.
    pub fn norm_frobenius(&self) -> T {
        self.view().norm_frobenius()
    }
}

/// The larger of two magnitudes, or NaN if either is.
fn larger<T: Real>(a: T, b: T) -> T {
    if b <= a {
        a
    } else if a < b {
        b
    } else {
        a + b
    }
}

fn largest_entry<T: Real>(a: MatRef<'_, T>) -> T {
    let a = a.along_memory();
    if a.is_empty() {
        return T::ZERO;
    }
    if crate::simd::HAS_SIMD && a.is_col_major() {
        let largest = largest_in_parts(a);
        if largest.is_finite() {
            return largest;
        }
    }
    let mut largest = T::ZERO;
    for j in 0..a.ncols() {
        for i in 0..a.nrows() {
            largest = larger(largest, a[(i, j)].abs());
        }
    }
    largest
}

/// [`largest_if_finite`], shared between threads.
fn largest_in_parts<T: Real>(a: MatRef<'_, T>) -> T {
    const MOST_PARTS: usize = 16;
    // Short columns that follow one another in memory are read as one long column.
    let a = match a.nrows().checked_mul(a.ncols()) {
        Some(rows) if a.col_stride == a.nrows() as isize => MatRef {
            rows,
            cols: 1,
            row_stride: 1,
            ..a
        },
        _ => a,
    };
    let scan = |a: MatRef<'_, T>| dispatch!(largest_if_finite(a: MatRef<'a, T>) -> T);
    let work = threads::work([a.nrows(), a.ncols(), threads::PASS / 2]);
    let parts = threads::count(work).min(MOST_PARTS);
    if parts == 1 {
        return scan(a);
    }
    let mut largest = [T::ZERO; MOST_PARTS];
    threads::for_each(
        work,
        largest[..parts].iter_mut().enumerate(),
        |(k, largest)| {
            let share = |len: usize| {
                (len.div_ceil(parts) * k).min(len)..(len.div_ceil(parts) * (k + 1)).min(len)
            };
            *largest = scan(if a.nrows() > a.ncols() {
                a.rows(share(a.nrows()))
            } else {
                a.cols(share(a.ncols()))
            });
        },
    );
    largest.into_iter().fold(T::ZERO, larger)
}

/// The largest magnitude, or NaN if an entry is infinite or NaN.
#[inline(always)]
fn largest_if_finite<T: Real, V: Lanes<T>>(a: MatRef<'_, T>) -> T {
    let (mut largest, mut poison) = ([V::zero(); 4], [V::zero(); 4]);
    for j in 0..a.ncols() {
        let col = a.col(j);
        vector::for_chunks_by_four::<T, V>(
            col.len(),
            #[inline(always)]
            |k, at| {
                let x: V = at.load(col);
                largest[k] = largest[k].max(x.abs());
                poison[k] = x.mul_add(V::zero(), poison[k]);
            },
        );
    }
    vector::largest_lane(largest) + vector::total(poison)
}
