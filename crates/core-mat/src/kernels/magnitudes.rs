//! Sums and maxima of magnitudes, for a matrix of any layout. They read it once, in storage order.

use super::vector::{for_chunks_by_four, largest_lane, total};
use crate::buffer::STACK_LEN;
use crate::simd::{HAS_SIMD, Lanes, for_chunks};
use crate::{MatMut, MatRef, Real, dispatch, precompiled};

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
    let run = if a.is_col_major() { 4096 } else { STACK_LEN };
    let (mut gathered, mut all) = (None, 0.0);
    for top in (0..a.nrows()).step_by(run) {
        for j in 0..a.ncols() {
            let part = a.block(top..a.nrows().min(top + run), j..j + 1);
            let x = if part.is_col_major() {
                part.col(0)
            } else {
                let x = &mut gathered.get_or_insert([T::ZERO; STACK_LEN])[..part.nrows()];
                (0..part.nrows()).for_each(|i| x[i] = part[(i, 0)]);
                &*x
            };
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

/// Writes the measure of each column of `a`.
pub fn measure_columns<T: Real>(out: &mut [T], measure: Measure<T>, a: MatRef<'_, T>) {
    fn run<T: Real>(out: &mut [T], measure: Measure<T>, a: MatRef<'_, T>) {
        let across = |out: &mut [T], a: MatRef<'_, T>| dispatch!(across_rows(out: &'a mut [T], measure: Measure<T>, a: MatRef<'a, T>));
        let m = a.nrows();
        if HAS_SIMD && a.col_stride == 1 && a.ncols() > 1 {
            across(out, a);
        } else if HAS_SIMD && (1..SHORT).contains(&m) && a.ncols() >= SHORT {
            let (mut rows, width) = ([T::ZERO; STACK_LEN], STACK_LEN / SHORT * (SHORT / m));
            for (first, out) in (0..).step_by(width).zip(out.chunks_mut(width)) {
                let mut rows = MatMut::from_col_major(&mut rows[..out.len() * m], out.len(), m);
                rows.copy_from(a.cols(first..first + out.len()).t());
                across(out, rows.view().t());
            }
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
