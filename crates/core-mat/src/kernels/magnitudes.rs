//! Sums and maxima of magnitudes, for a matrix of any layout. They read it once, in storage order.

use super::vector::{for_chunks_by_four, largest_lane, total};
use crate::buffer::STACK_LEN;
use crate::simd::{HAS_SIMD, Lanes, for_chunks};
use crate::{MatMut, MatRef, Real, Scalar, dispatch, precompiled};

/// Many columns with fewer rows than this are read across, since each would waste most lanes.
const SHORT: usize = 16;

/// What is wanted of some numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum Measure<T> {
    /// Their sum, with their signs.
    Total,
    /// The sum of their magnitudes.
    Sum,
    /// The sum of their squares, once they are multiplied by this.
    Squares(T),
    /// The largest magnitude. It is NaN if one is infinite or NaN.
    Largest,
}

/// A [`Measure`] so far, lane by lane.
#[derive(Clone, Copy)]
struct Tally<V> {
    sum: V,
    largest: V,
}

impl<T: Real> Measure<T> {
    #[inline(always)]
    fn count<V: Lanes<T>>(self, tally: &mut Tally<V>, x: V) {
        match self {
            Self::Total => tally.sum = tally.sum + x,
            Self::Sum => tally.sum = tally.sum + x.abs(),
            Self::Squares(factor) => {
                let x = V::splat(factor) * x;
                tally.sum = x.mul_add(x, tally.sum);
            }
            // A maximum may drop a NaN, but 0·x keeps it.
            Self::Largest => {
                tally.sum = x.mul_add(V::zero(), tally.sum);
                tally.largest = tally.largest.max(x.abs());
            }
        }
    }

    /// The measure of two sets of numbers, from that of each.
    #[inline(always)]
    pub(crate) fn join(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Largest if a <= b => b,
            Self::Largest if b < a => a,
            _ => a + b,
        }
    }

    /// The measure of all the entries of `a`.
    pub(crate) fn of(self, a: MatRef<'_, T>) -> f64 {
        let is_short = HAS_SIMD && a.nrows() < SHORT && a.ncols() >= 4 * SHORT;
        let (measure, a) = (self, if is_short { a.t() } else { a });
        if HAS_SIMD && !a.is_col_major() {
            return of_scattered(measure, a);
        }
        dispatch!(down_columns(measure: Measure<T>, a: MatRef<'a, T>) -> f64)
    }
}

#[inline(always)]
fn down_columns<T: Real, V: Lanes<T>>(measure: Measure<T>, a: MatRef<'_, T>) -> f64 {
    if !HAS_SIMD {
        let (sum, largest) = (V::zero(), V::zero());
        let mut tally = Tally { sum, largest };
        a.entries()
            .for_each(|x| measure.count(&mut tally, V::splat(x)));
        return (tally.sum + tally.largest).sum().to_f64();
    }
    // Runs are short enough to add up in `T`.
    let mut all = 0.0;
    for top in (0..a.nrows()).step_by(4096) {
        for j in 0..a.ncols() {
            let x = &a.col(j)[top..a.nrows().min(top + 4096)];
            let found = match measure {
                Measure::Total => of_slice::<T, V>(Measure::Total, x),
                Measure::Sum => of_slice::<T, V>(Measure::Sum, x),
                Measure::Squares(factor) => of_slice::<T, V>(Measure::Squares(factor), x),
                Measure::Largest => of_slice::<T, V>(Measure::Largest, x),
            };
            all = measure.join(all, found.to_f64());
        }
    }
    all
}

/// Evaluates `body` with `step` taking a measure so far and a number to the next measure.
macro_rules! with_step {
    ($measure:expr, |$step:ident| $body:expr) => {
        match $measure {
            Measure::Total => with_step!(@as |sum: T, x: T| sum + x, $step, $body),
            Measure::Sum => with_step!(@as |sum: T, x: T| sum + x.abs(), $step, $body),
            Measure::Squares(f) => with_step!(@as |sum: T, x: T| sum + (f * x) * (f * x), $step, $body),
            // 0·x turns an infinity into NaN, and a NaN stays, since nothing is above it.
            Measure::Largest => with_step!(@as |most: T, x: T| most.max(x.abs()) + T::ZERO * x, $step, $body),
        }
    };
    (@as $function:expr, $step:ident, $body:expr) => {{
        let $step = $function;
        $body
    }};
}

/// The measure of columns that have gaps. Gathering them into registers would take longer than
/// eight chains of plain arithmetic do.
#[inline(never)]
fn of_scattered<T: Real>(measure: Measure<T>, a: MatRef<'_, T>) -> f64 {
    let mut all = 0.0;
    for top in (0..a.rows).step_by(1024) {
        for j in 0..a.cols {
            let (len, mut chains) = (1024.min(a.rows - top), [T::ZERO; 8]);
            // SAFETY: each `i` below is under `len`.
            let entry = |i: usize| unsafe { *a.address(top + i, j) };
            with_step!(measure, |step| {
                for i in 0..len / 8 {
                    (0..8).for_each(|k| chains[k] = step(chains[k], entry(8 * i + k)));
                }
                (len / 8 * 8..len).for_each(|i| chains[0] = step(chains[0], entry(i)));
            });
            all = measure.join(
                all,
                chains.iter().fold(0.0, |a, b| measure.join(a, b.to_f64())),
            );
        }
    }
    all
}

/// The measure of each column, for rows that have gaps. They are read four at a time.
#[inline(never)]
fn across_scattered_rows<T: Real>(out: &mut [T], measure: Measure<T>, a: MatRef<'_, T>) {
    out.fill(T::ZERO);
    with_step!(measure, |step| for top in (0..a.rows).step_by(4) {
        for (j, out) in out[..a.cols].iter_mut().enumerate() {
            // SAFETY: the row and the column are within the shape.
            let next = |so_far, i: usize| step(so_far, unsafe { *a.address(top + i, j) });
            *out = match a.rows - top {
                4.. => (0..4).fold(*out, next),
                rest => (0..rest).fold(*out, next),
            };
        }
    })
}

#[inline(always)]
fn of_slice<T: Real, V: Lanes<T>>(measure: Measure<T>, x: &[T]) -> T {
    let (sum, largest) = (V::zero(), V::zero());
    let mut tallies = [Tally { sum, largest }; 4];
    for_chunks_by_four::<T, V>(
        x.len(),
        #[inline(always)]
        |k, at| measure.count(&mut tallies[k], at.load(x)),
    );
    let [a, b, c, d] = tallies;
    let sum = total([a.sum, b.sum, c.sum, d.sum]);
    match measure {
        Measure::Largest => sum + largest_lane([a.largest, b.largest, c.largest, d.largest]),
        _ => sum,
    }
}

/// Writes the measure of each column of `a`. That of a complex column is of all its parts.
pub fn measure_columns<T: Scalar>(
    out: &mut [T::Real],
    measure: Measure<T::Real>,
    a: MatRef<'_, T>,
) {
    if let Some(parts) = a.parts() {
        return measure_real_columns(out, measure, parts);
    }
    measure_real_columns(out, measure, a.re());
    let mut of_im = [T::Real::ZERO; STACK_LEN];
    for (first, out) in (0..).step_by(STACK_LEN).zip(out.chunks_mut(STACK_LEN)) {
        let of_im = &mut of_im[..out.len()];
        measure_real_columns(of_im, measure, a.im().cols(first..first + out.len()));
        for (out, of_im) in out.iter_mut().zip(of_im) {
            *out = Real::from_f64(measure.join(out.to_f64(), of_im.to_f64()));
        }
    }
}

fn measure_real_columns<T: Real>(out: &mut [T], measure: Measure<T>, a: MatRef<'_, T>) {
    fn run<T: Real>(out: &mut [T], measure: Measure<T>, a: MatRef<'_, T>) {
        let across = |out: &mut [T], a: MatRef<'_, T>| dispatch!(across_rows(out: &'a mut [T], measure: Measure<T>, a: MatRef<'a, T>));
        let m = a.nrows();
        if HAS_SIMD && a.col_stride == 1 && a.ncols() > 1 {
            across(out, a);
        } else if HAS_SIMD && (1..SHORT).contains(&m) && a.is_col_major() && a.ncols() >= SHORT {
            let (mut rows, width) = ([T::ZERO; STACK_LEN], STACK_LEN / SHORT * (SHORT / m));
            for (first, out) in (0..).step_by(width).zip(out.chunks_mut(width)) {
                let mut rows = MatMut::from_col_major(&mut rows[..out.len() * m], out.len(), m);
                rows.copy_from(a.cols(first..first + out.len()).t());
                across(out, rows.view().t());
            }
        } else if HAS_SIMD && (a.lies_by_rows() || m < SHORT) && a.ncols() >= SHORT {
            across_scattered_rows(out, measure, a);
        } else {
            for (j, out) in out.iter_mut().enumerate() {
                *out = T::from_f64(measure.of(a.cols(j..=j)));
            }
        }
    }
    assert!(out.len() == a.ncols(), "the lengths must match");
    precompiled!(run(out: &'a mut [T], measure: Measure<T>, a: MatRef<'a, T>) -> ())
}

/// For contiguous rows, each lane takes a column. The rows come in bands that stay in cache.
#[inline(always)]
fn across_rows<T: Real, V: Lanes<T>>(out: &mut [T], measure: Measure<T>, a: MatRef<'_, T>) {
    out.fill(T::ZERO);
    let height = (1024 / out.len()).max(8);
    for top in (0..a.nrows()).step_by(height) {
        let band = a.rows(top..a.nrows().min(top + height)).t();
        for_chunks::<T, V>(
            out.len(),
            #[inline(always)]
            |at| {
                let (before, zero): (V, V) = (at.load(out), V::zero());
                let mut tally = match measure {
                    Measure::Largest => Tally {
                        sum: zero * before,
                        largest: before,
                    },
                    _ => Tally {
                        sum: before,
                        largest: zero,
                    },
                };
                for i in 0..band.ncols() {
                    measure.count(&mut tally, at.load(band.col(i)));
                }
                at.store(out, tally.sum + tally.largest);
            },
        );
    }
}
