//! Matrix norms. Each is NaN if an entry is, and overflows only if its true value does.

use crate::buffer::STACK_LEN;
use crate::kernels::{Measure, measure_columns};
use crate::simd::HAS_SIMD;
use crate::{MatRef, Real, Scalar, precompiled, threads, tuning};

impl<T: Scalar> MatRef<'_, T> {
    /// The largest magnitude of an entry.
    pub fn norm_max(self) -> T::Real {
        if T::IS_COMPLEX {
            return self
                .along_memory()
                .entries()
                .fold(T::Real::ZERO, |most, x| larger(most, x.abs()));
        }
        self.largest_part()
    }

    /// The largest magnitude of a real or an imaginary part. It is within √2 of
    /// [`norm_max`](Self::norm_max), and cheaper.
    #[doc(hidden)]
    pub fn largest_part(self) -> T::Real {
        fn of_reals<T: Real>(a: MatRef<'_, T>) -> T {
            precompiled!(largest_entry(a: MatRef<'a, T>) -> T)
        }
        self.over_parts(of_reals, larger)
    }

    /// The largest sum of magnitudes in a column.
    pub fn norm_1(self) -> T::Real {
        let a = self;
        precompiled!(Scalar: largest_column_sum(a: MatRef<'a, T>) -> T::Real)
    }

    /// The largest sum of magnitudes in a row.
    pub fn norm_inf(self) -> T::Real {
        self.t().norm_1()
    }

    /// The square root of the sum of the squared magnitudes of the entries.
    #[inline]
    pub fn norm_frobenius(self) -> T::Real {
        #[inline]
        fn of_reals<T: Real>(a: MatRef<'_, T>) -> T {
            precompiled!(root_of_squares(a: MatRef<'a, T>) -> T)
        }
        self.over_parts(of_reals, |re, im| T::from_parts(re, im).abs())
    }

    /// The length of a vector, or [`norm_frobenius`](Self::norm_frobenius) of a matrix.
    pub fn norm(self) -> T::Real {
        self.norm_frobenius()
    }
}

/// The larger of two numbers, or NaN if either is.
pub(crate) fn larger<T: Real>(a: T, b: T) -> T {
    if b <= a {
        a
    } else if a < b {
        b
    } else {
        a + b
    }
}

fn largest_entry<T: Real>(a: MatRef<'_, T>) -> T {
    if a.is_empty() {
        return T::ZERO;
    }
    if HAS_SIMD {
        let largest = T::from_f64(in_parts(Measure::Largest, a));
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

fn largest_column_sum<T: Scalar>(a: MatRef<'_, T>) -> T::Real {
    let (n, mut sums) = (
        if a.is_empty() { 0 } else { a.ncols() },
        [T::Real::ZERO; STACK_LEN],
    );
    (0..n)
        .step_by(STACK_LEN)
        .fold(T::Real::ZERO, |largest, first| {
            let sums = &mut sums[..STACK_LEN.min(n - first)];
            let a = a.cols(first..first + sums.len());
            if T::IS_COMPLEX {
                sum_magnitudes(sums, a);
            } else {
                measure_columns(sums, Measure::Sum, a);
            }
            larger(largest, largest_entry(MatRef::from(&*sums)))
        })
}

/// The sum of the magnitudes in each column, read a band of rows at a time in whatever layout.
fn sum_magnitudes<T: Scalar>(sums: &mut [T::Real], a: MatRef<'_, T>) {
    let height = if a.lies_by_rows() { 16 } else { 1024 };
    sums.fill(T::Real::ZERO);
    for top in (0..a.nrows()).step_by(height) {
        let rows = top..a.nrows().min(top + height);
        for (j, sum) in sums.iter_mut().enumerate() {
            *sum += rows.clone().map(|i| a[(i, j)].abs()).sum();
        }
    }
}

/// The plain sum of squares serves unless it underflows or overflows.
fn root_of_squares<T: Real>(a: MatRef<'_, T>) -> T {
    if HAS_SIMD && let Some(short) = a.as_slice().filter(|x| x.len() <= 1024) {
        return crate::kernels::norm(short);
    }
    let squares = |unit: T| T::from_f64(in_parts(Measure::Squares(T::ONE / unit), a));
    let plain = if a.is_empty() {
        T::ZERO
    } else {
        squares(T::ONE)
    };
    if plain >= T::TINY.sqrt() && plain <= T::MAX {
        return plain.sqrt();
    }
    match largest_entry(a) {
        largest if !largest.is_finite() || largest == T::ZERO => largest,
        largest => squares(largest.binade()).sqrt() * largest.binade(),
    }
}

/// The measure of all the entries, of which threads take parts.
pub(crate) fn in_parts<T: Real>(measure: Measure<T>, a: MatRef<'_, T>) -> f64 {
    const MOST_PARTS: usize = 16;
    let a = a.along_memory();
    let entries = threads::work([a.nrows(), a.ncols()]);
    if !HAS_SIMD || entries < 2 * tuning::get().norm_part_entries {
        return measure.of(a);
    }
    let parts = 1
        << (entries / tuning::get().norm_part_entries)
            .min(MOST_PARTS)
            .ilog2();
    let mut found = [0.0; MOST_PARTS];
    let work = threads::work([entries, threads::PASS / 2]);
    threads::for_each(work, found[..parts].iter_mut().enumerate(), |(k, found)| {
        let start = |len: usize, k: usize| (len.div_ceil(parts) * k).min(len);
        *found = measure.of(match a.shape() {
            (m, n) if n < parts => a.rows(start(m, k)..start(m, k + 1)),
            (_, n) => a.cols(start(n, k)..start(n, k + 1)),
        });
    });
    found.into_iter().fold(0.0, |a, b| measure.join(a, b))
}
