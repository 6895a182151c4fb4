//! Matrix norms. Each is NaN if an entry is, and overflows only if its true value does.

use crate::buffer::STACK_LEN;
use crate::kernels::{Measure, measure_columns};
use crate::simd::{HAS_SIMD, Lanes, for_chunks};
use crate::{MatRef, Real, Scalar, dispatch, precompiled, threads, tuning};

impl<T: Scalar> MatRef<'_, T> {
    /// The largest magnitude of an entry.
    pub fn norm_max(self) -> T::Real {
        if T::IS_COMPLEX {
            let a = self.along_memory();
            return precompiled!(Scalar: largest_magnitude(a: MatRef<'a, T>) -> T::Real);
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
        let (largest, is_finite) = match a.as_slice() {
            // For so few numbers, reaching the kernel would be most of the time.
            Some(few) if few.len() <= 32 => {
                few.iter().fold((T::ZERO, true), |(largest, all), x| {
                    (Real::max(largest, x.abs()), all & x.is_finite())
                })
            }
            _ => (T::from_f64(in_parts(Measure::Largest, a)), true),
        };
        if is_finite && largest.is_finite() {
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
            let run = a.block(rows.clone(), j..=j);
            *sum += by_squares(run, true).unwrap_or_else(|| run.entries().map(|x| x.abs()).sum());
        }
    }
}

fn largest_magnitude<T: Scalar>(a: MatRef<'_, T>) -> T::Real {
    let of_column = |x: MatRef<'_, T>| {
        let plainly = || x.entries().map(|x| x.abs()).fold(T::Real::ZERO, larger);
        by_squares(x, false).unwrap_or_else(plainly)
    };
    let cols = if a.is_empty() { 0 } else { a.ncols() };
    (0..cols)
        .map(|j| of_column(a.column(j)))
        .fold(T::Real::ZERO, larger)
}

/// The largest magnitude in a complex column, or their sum, from the squares of the parts. It is
/// `None` if the column is short or scattered, or if a square that matters is out of range.
fn by_squares<T: Scalar>(column: MatRef<'_, T>, is_sum: bool) -> Option<T::Real> {
    #[inline(always)]
    fn run<T: Scalar, V: Lanes<T>>(x: &[T], is_sum: bool) -> T::Real {
        let (mut sum, mut largest) = (V::zero(), V::zero());
        for_chunks::<T, V>(
            x.len(),
            #[inline(always)]
            |at| {
                let x: V = at.load(x);
                let squares = x.mul_parts(x) + x.mul_parts(x).swap_parts();
                if is_sum {
                    sum = sum + squares.sqrt();
                } else {
                    // A maximum may drop a NaN, but 0·x keeps it.
                    (sum, largest) = (sum + squares.mul_parts(V::zero()), largest.max(squares));
                }
            },
        );
        for level in 0..V::LEN.ilog2() {
            largest = largest.max(largest.shuffle_xor(1 << level));
        }
        sum.sum().re() + largest.keep(1).sum().re().sqrt()
    }
    if !(T::IS_COMPLEX && HAS_SIMD) {
        return None;
    }
    let x = column.as_slice().filter(|x| x.len() >= 8)?;
    let found = dispatch!(Scalar: run(x: &'a [T], is_sum: bool) -> T::Real);
    let least = T::Real::TINY.sqrt() * T::Real::from_usize(x.len());
    (found >= least && found.is_finite()).then_some(found)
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
