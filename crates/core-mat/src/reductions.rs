//! Sums, means and extremes of the entries. Each is NaN if an entry is.
//!
//! A long sum is added up in short runs, and the runs in `f64`, so its error hardly grows with its
//! length.

#[cfg(feature = "alloc")]
use alloc::vec::Vec;

use crate::kernels::vector::{for_chunks_by_four, largest_lane, total};
use crate::kernels::{Measure, dot};
use crate::norms::{in_parts, larger};
use crate::scalar::Wide;
use crate::simd::Lanes;
use crate::{MatRef, Real, Scalar, dispatch, precompiled};

/// The terms that are added up in `T`.
const RUN: usize = 4096;

impl<T: Scalar> MatRef<'_, T> {
    /// The sum of the entries.
    pub fn sum(self) -> T {
        match self.along_memory() {
            a if a.has_complex_runs() => Wide::sum((0..a.cols).map(|j| sum_of_runs(a.col(j)))),
            _ => self.part_by_part(|a| Real::from_f64(a.total())),
        }
    }

    /// Whether the columns are complex, and are better added up whole than a part at a time.
    #[inline(always)]
    fn has_complex_runs(self) -> bool {
        T::IS_COMPLEX && self.is_col_major() && self.rows >= 16
    }

    /// The mean of the entries. It is NaN if there are none.
    pub fn mean(self) -> T {
        let count = self.rows as f64 * self.cols as f64;
        self.part_by_part(|a| match T::Real::from_f64(a.total() / count) {
            mean if mean.is_finite() || a.is_empty() => mean,
            // The sum may have overflowed, though the mean does not.
            _ => Real::from_f64(a.entries().map(|x| x.to_f64() / count).sum()),
        })
    }

    /// The number whose parts are what `f` makes of the real parts and of the imaginary ones.
    #[inline(always)]
    fn part_by_part(self, f: impl Fn(MatRef<'_, T::Real>) -> T::Real) -> T {
        match T::IS_COMPLEX {
            true => T::from_parts(f(self.re()), f(self.im())),
            false => T::from_real(f(self.re())),
        }
    }

    /// The sum of the diagonal.
    pub fn trace(self) -> T {
        let diagonal = self.diagonal_view();
        Wide::sum((0..diagonal.rows).map(|k| diagonal[(k, 0)]))
    }

    /// The dot product of two vectors, each a single row or column. Complex entries of this one are
    /// conjugated, so that a vector with itself gives the square of its length.
    ///
    /// # Panics
    /// If either is not a vector, or their lengths differ. The product of matrices is `a * b`.
    #[inline]
    #[track_caller]
    pub fn dot<'b>(self, other: impl Into<MatRef<'b, T>>) -> T {
        const FAULT: &str = "`dot` takes two vectors: for a product of matrices, write a * b";
        let (x, y) = (self.as_vector(FAULT), other.into().as_vector(FAULT));
        assert!(x.rows == y.rows, "the lengths must match");
        let run = |top: usize| {
            let [x, y] = [x, y].map(|v| v.rows(top..v.rows.min(top + RUN)));
            match x.rows >= 16 && x.is_col_major() && y.is_col_major() {
                true => dot(x.col(0), y.col(0)),
                false => Wide::sum((0..x.rows).map(|i| x[(i, 0)].conj() * y[(i, 0)])),
            }
        };
        Wide::sum((0..x.rows).step_by(RUN).map(run))
    }
}

impl<T: Real> MatRef<'_, T> {
    /// The highest entry, or −∞ if there is none.
    pub fn max(self) -> T {
        let (a, sign) = (self, T::ONE);
        precompiled!(highest(a: MatRef<'a, T>, sign: T) -> T)
    }

    /// The lowest entry, or ∞ if there is none.
    pub fn min(self) -> T {
        let (a, sign) = (self, -T::ONE);
        -precompiled!(highest(a: MatRef<'a, T>, sign: T) -> T)
    }

    fn total(self) -> f64 {
        fn run<T: Real>(a: MatRef<'_, T>) -> f64 {
            in_parts(Measure::Total, a)
        }
        let a = self;
        match a.as_slice() {
            Some(few) if few.len() <= 32 => few.iter().fold(0.0, |sum, x| sum + x.to_f64()),
            _ if a.is_empty() => 0.0,
            _ => precompiled!(run(a: MatRef<'a, T>) -> f64),
        }
    }
}

fn sum_of_runs<T: Scalar>(x: &[T]) -> T {
    #[inline(always)]
    fn run<T: Scalar, V: Lanes<T>>(x: &[T]) -> T {
        let mut sums = [V::zero(); 4];
        for_chunks_by_four::<T, V>(
            x.len(),
            #[inline(always)]
            |k, at| sums[k] = sums[k] + at.load(x),
        );
        total(sums)
    }
    fn all<T: Scalar>(x: &[T]) -> T {
        Wide::sum(
            x.chunks(RUN)
                .map(|x| dispatch!(Scalar: run(x: &'a [T]) -> T)),
        )
    }
    precompiled!(Scalar: all(x: &'a [T]) -> T)
}

/// Writes the sum of each column.
#[cfg(feature = "alloc")]
fn sum_columns<T: Real>(sums: &mut [T], a: MatRef<'_, T>) {
    use crate::kernels::measure_columns;
    /// Across rows, a lane adds up a whole column. It gets as many terms as in a run.
    const BAND: usize = RUN / 32;
    if a.rows <= BAND || a.is_col_major() {
        return measure_columns(sums, Measure::Total, a);
    }
    let mut totals = crate::Mat::<f64>::zeros(a.cols, 1).into_vec();
    for top in (0..a.rows).step_by(BAND) {
        measure_columns(sums, Measure::Total, a.rows(top..a.rows.min(top + BAND)));
        (totals.iter_mut().zip(&*sums)).for_each(|(total, sum)| *total += sum.to_f64());
    }
    (sums.iter_mut().zip(totals)).for_each(|(sum, total)| *sum = T::from_f64(total));
}

#[cfg(feature = "alloc")]
impl<T: Scalar> MatRef<'_, T> {
    /// The sum of each column.
    #[doc(alias = "sum_axis")]
    pub fn column_sums(self) -> Vec<T> {
        let mut sums = crate::Mat::zeros(self.cols, 1).into_vec();
        match self.t().parts() {
            _ if self.is_empty() => {}
            // Each part has a column of its own.
            Some(parts) => sum_columns(T::parts_mut(&mut sums), parts.t()),
            None if self.has_complex_runs() => {
                (0..self.cols).for_each(|j| sums[j] = sum_of_runs(self.col(j)))
            }
            None => {
                let [re, im] = [self.re(), self.im()].map(MatRef::column_sums);
                (0..self.cols).for_each(|j| sums[j] = T::from_parts(re[j], im[j]));
            }
        }
        sums
    }

    /// The sum of each row.
    pub fn row_sums(self) -> Vec<T> {
        self.t().column_sums()
    }

    /// The mean of each column.
    #[doc(alias = "mean_axis")]
    pub fn column_means(self) -> Vec<T> {
        let (mut means, count) = (self.column_sums(), T::Real::from_usize(self.rows));
        means.iter_mut().for_each(|sum| *sum = sum.over(count));
        for (j, mean) in means.iter_mut().enumerate() {
            if !mean.is_finite() {
                *mean = self.column(j).mean();
            }
        }
        means
    }

    /// The mean of each row.
    pub fn row_means(self) -> Vec<T> {
        self.t().column_means()
    }
}

/// The highest of the entries times `sign`.
fn highest<T: Real>(a: MatRef<'_, T>, sign: T) -> T {
    let (a, least) = (a.along_memory(), T::from_f64(f64::NEG_INFINITY));
    let cols = if a.rows == 0 { 0 } else { a.cols };
    (0..cols).fold(least, |most, j| {
        let column = a.column(j);
        let quick = column.as_slice().filter(|x| x.len() >= 16);
        let quick = quick.map(|x| dispatch!(highest_finite(x: &'a [T], sign: T) -> T));
        match quick.filter(|found| found.is_finite()) {
            Some(found) => larger(most, found),
            None => (column.entries()).fold(most, |most, x| larger(most, sign * x)),
        }
    })
}

/// The same for a slice, or NaN if an entry is not finite.
#[inline(always)]
fn highest_finite<T: Real, V: Lanes<T>>(x: &[T], sign: T) -> T {
    let (first, sign) = (V::splat(sign * x[0]), V::splat(sign));
    let (mut highest, mut zeros) = ([first; 4], [V::zero(); 4]);
    for_chunks_by_four::<T, V>(
        x.len(),
        #[inline(always)]
        |k, at| {
            let x = sign * at.load(x);
            // A maximum may drop a NaN, but 0·x keeps it.
            zeros[k] = x.mul_add(V::zero(), zeros[k]);
            highest[k] = highest[k].max(x.select(at.mask(), first));
        },
    );
    largest_lane(highest) + total(zeros)
}
