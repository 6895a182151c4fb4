//! An accumulator is as accurate as a batch fit, however the rows are cut up and merged.

use crate::common::{Truth, by_type, same_model, table};
use crate::sweep::{Sweep, default_setting, everywhere, hold_switches, pairs};
use core_mat::{Mat, MatRef, Real};
use stats::{Accumulator, Divisor, Error, Keep, Pca};

/// The rows of `x`, pushed `step` at a time into `shards` accumulators that are then merged.
pub fn streamed<T: Real>(x: MatRef<T>, step: usize, shards: usize) -> Accumulator<T> {
    let (m, n) = x.shape();
    let mut all = Accumulator::new(n);
    for shard in 0..shards {
        let (mut part, end) = (Accumulator::new(n), (shard + 1) * m / shards);
        for top in (shard * m / shards..end).step_by(step) {
            part.push(x.rows(top..end.min(top + step))).unwrap();
        }
        all.merge(&part).unwrap();
    }
    assert_eq!((all.nrows(), all.ncols()), (m as u64, n));
    all
}

#[test]
fn huge_means_and_variances_that_span_sixteen_digits() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = sweep.pick([(5003, 7), (14, 40)], [(301, 7), (9, 20)]);
        let cases = pairs(
            pairs(shapes, [0.3, 1e-2, 1e-4, 1e-8]),
            [0.0, by_type::<T, _>(3e3, 1e8)],
        );
        sweep.each(cases, |&((shape, smallest), offset), report| {
            let x = table::<T>(shape, smallest, offset);
            let truth = Truth::of(x.view());
            for (step, shards) in [
                (1, 1),
                (7, 3),
                (usize::MAX / 2, 1),
                (2500, 2),
                (1, shape.0.min(400)),
            ] {
                let pca = Pca::options()
                    .fit_accumulated(&streamed(x.view(), step, shards))
                    .unwrap();
                check!(report, pca.components() == shape.1.min(shape.0 - 1));
                truth.check(report, &pca);
            }
        });
    }
    sweep!(everywhere(), check);
}

/// Each block's mean is far from the last, and from what a float can hold.
#[test]
fn drifting_rows_at_a_huge_mean() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let (noise, offset) = (
            table::<f64>((9000, 4), 0.01, 0.0),
            by_type::<T, _>(1e5, 1e13),
        );
        let x = Mat::from_fn(9000, 4, |i, j| {
            T::from_f64(offset + (i / 50) as f64 + noise[(i, j)])
        });
        let (truth, batch) = (Truth::of(x.view()), Pca::options().fit(&x).unwrap());
        sweep.each([(1, 1), (3000, 1), (10, 180)], |&(step, shards), report| {
            let pca = Pca::options()
                .fit_accumulated(&streamed(x.view(), step, shards))
                .unwrap();
            truth.check(report, &pca);
            let first = |pca: &Pca<T>| pca.transform(x.rows(..1)).unwrap()[(0, 0)].to_f64();
            report.under(
                "score",
                (first(&pca) / first(&batch) - 1.0).abs(),
                by_type::<T, _>(1e-5, 1e-12),
            );
        });
    }
    sweep!(default_setting(), check);
}

#[test]
fn every_option_gives_the_batch_fit() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let switches = pairs(
            pairs([true, false], [true, false]),
            [Divisor::NMinusOne, Divisor::N],
        );
        let units = [T::ONE, T::TINY, T::MAX * T::EPSILON];
        sweep.each(
            pairs(switches, units),
            |&(((center, scale), divisor), unit), report| {
                let x = &table::<T>((200, 6), 0.05, 2.0) * if scale { unit } else { T::ONE };
                let options = Pca::options()
                    .center(center)
                    .scale(scale)
                    .divisor(divisor)
                    .keep(Keep::Variance(0.99));
                let pca = options.fit_accumulated(&streamed(x.view(), 13, 4)).unwrap();
                same_model(report, &pca, &options.fit(&x).unwrap());
            },
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn a_constant_column_stays_exactly_constant() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(
            pairs([0.1, -1e9 / 3.0], [(1, 7), (3000, 1)]),
            |&(constant, (step, shards)), report| {
                let mut x = table::<T>((7001, 4), 0.1, 1.0);
                x.col_mut(2).fill(T::from_f64(constant));
                let error =
                    Pca::options()
                        .scale(true)
                        .fit_accumulated(&streamed(x.view(), step, shards));
                check!(report, error == Err(Error::ConstantColumn { col: 2 }));
            },
        );
    }
    sweep!(default_setting(), check);
}

#[test]
fn a_push_that_fails_changes_nothing() {
    let _switches = hold_switches();
    let x = table::<f64>((3000, 2), 0.1, 1.0);
    let mut rows = streamed(x.view(), 7, 1);
    rows.push_row(&[1.0, 2.0]).unwrap();
    let before = Pca::options().fit_accumulated(&rows).unwrap();
    let mut bad = x.clone();
    bad[(2, 1)] = f64::NAN;
    let named = Err(decomp::Error::NotFinite { row: 2, col: 1 }.into());
    assert_eq!((rows.push(&bad), rows.push(bad.rows(..3))), (named, named));
    let wrong = Err(Error::WrongColumns {
        expected: 2,
        given: 3,
    });
    assert_eq!(
        (rows.push_row(&[0.0; 3]), rows.merge(&Accumulator::new(3))),
        (wrong, wrong)
    );
    assert_eq!(
        rows.push_weighted(x.rows(..1), &[-1.0]),
        Err(Error::InvalidWeight { row: 0 })
    );
    let huge = [[f64::MAX, 0.0], [-f64::MAX, 0.0]];
    assert_eq!(rows.push(&huge), Err(decomp::Error::Overflow.into()));
    rows.push(x.rows(..0)).unwrap();
    rows.merge(&Accumulator::new(2)).unwrap();
    assert_eq!(Pca::options().fit_accumulated(&rows), Ok(before));
}

#[test]
fn too_little_to_fit_is_an_error() {
    let _switches = hold_switches();
    let mut rows = Accumulator::new(2);
    for count in 0..2 {
        assert_eq!(
            Pca::options().fit_accumulated(&rows),
            Err(Error::TooFewRows { rows: count })
        );
        rows.push_row(&[1.0, 2.0]).unwrap();
    }
    assert_eq!(
        Pca::options().fit_accumulated(&rows),
        Err(Error::NoVariance)
    );
    let no_columns = streamed(Mat::<f64>::zeros(5000, 0).view(), 2400, 2);
    assert_eq!(
        Pca::options().fit_accumulated(&no_columns),
        Err(Error::NoVariance)
    );
}

#[test]
fn a_column_too_small_to_square_is_not_taken_for_constant() {
    let _switches = crate::sweep::hold_switches();
    let sign = |i: usize| if i.is_multiple_of(2) { 1.0 } else { -1.0 };
    let x = Mat::from_fn(4096, 2, |i, j| [sign(i), 1e-170 * sign(i / 2)][j]);
    let mut rows = Accumulator::new(2);
    rows.push(&x).unwrap();
    let pca = Pca::options().scale(true).fit_accumulated(&rows).unwrap();
    assert!(
        pca.variance()
            .iter()
            .all(|variance| f64::abs(variance - 1.0) < 1e-12)
    );
}
