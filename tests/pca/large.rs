//! The routes that only large tables take: products in f32, and the truncated solver.

use crate::common::{Truth, by_type, factors, same_model};
use crate::sweep::{Sweep, default_setting, hold_switches, pairs, run};
use core_mat::{Mat, Real};
use scree_tests::random::Random;
use stats::{Error, Keep, Pca, QLimit};

#[test]
fn a_few_components_at_any_mean_and_decay() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let cases = [
            ((900, 700), 0.6, 0.0),
            ((700, 900), 0.6, by_type::<T, _>(3e3, 1e9)),
            ((800, 800), 0.18, 1.0),
            ((800, 800), 1e-2, 1.0),
        ];
        sweep.each(cases, |&(shape, decay, offset), report| {
            let x = factors::<T>(shape, (8, decay), decay.powi(8), offset);
            let (truth, rows) = (Truth::of(x.view()), x.t().to_mat());
            for x in [x.view(), rows.t()] {
                let pca = Pca::options().keep(Keep::Count(4)).fit(x).unwrap();
                check!(report, pca.discarded_variance().is_none());
                truth.check(report, &pca);
                check!(
                    report,
                    pca.q_limit(QLimit::Box, 0.9) == Err(Error::UnknownVariances)
                );
                check!(
                    report,
                    pca.truncated(Keep::GavishDonoho) == Err(Error::UnknownVariances)
                );
                check!(
                    report,
                    pca.truncated(Keep::Variance(0.1)).unwrap().components() == 1
                );
            }
        });
    }
    sweep!(default_setting(), check);
}

#[test]
fn a_few_components_with_weights_and_scaling_or_without_any_gap() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let weights = Vec::from_iter((0..800).map(|i| f64::from(i % 3)));
        let options = Pca::options().scale(true).weights(&weights);
        let x = factors::<T>((800, 700), (6, 0.6), 0.1, 7.0);
        let [few, all] =
            [Keep::Count(2), Keep::All].map(|keep| options.keep(keep).fit(&x).unwrap());
        check!(sweep.report, few.discarded_variance().is_none());
        same_model(
            &mut sweep.report,
            &few,
            &all.truncated(Keep::Count(2)).unwrap(),
        );

        let noise = factors::<T>((800, 700), (0, 1.0), 1.0, 7.0);
        let pca = Pca::options().keep(Keep::Count(2)).fit(&noise).unwrap();
        Truth::of(noise.view()).check(&mut sweep.report, &pca);
    }
    sweep!(default_setting(), check);
}

/// Rounding errors lean one way when the same few values are added up again and again.
#[test]
fn single_precision_products_keep_the_promise_on_repetitive_data() {
    fn check(sweep: &mut Sweep) {
        let kinds = ["normal", "levels", "rare", "lognormal"];
        let cases = pairs(pairs(kinds, [3, 40]), [1.0, 0.3, 0.2, 0.15, 0.1, 0.02]);
        sweep.each(cases, |&((kind, n), own), report| {
            let mut random = Random::new(1);
            let mut draw = || match kind {
                "normal" => random.normal(),
                "levels" => 0.7 * random.below(2) as f64,
                "rare" => 1.3 * f64::from(random.below(40) == 0),
                _ => (2.0 * random.normal()).exp(),
            };
            let shared = Vec::from_iter((0..12_000).map(|_| draw()));
            let x = Mat::from_fn(12_000, n, |i, _| (0.1 + shared[i] + own * draw()) as f32);
            Truth::of(x.view()).check(report, &Pca::options().fit(&x).unwrap());
        });
    }
    run(default_setting(), &[("f32", check)]);
}

#[test]
fn single_precision_products_ignore_units_whose_squares_are_out_of_range() {
    let _switches = hold_switches();
    let x = factors::<f32>((3000, 6), (3, 0.7), 0.5, 2.0);
    let units = [2.0_f32.powi(-110), 1.0, 2.0_f32.powi(120)];
    let in_units = Mat::from_fn(3000, 6, |i, j| x[(i, j)] * units[j % 3]);
    let [plain, pca] = [x, in_units].map(|x| Pca::options().scale(true).fit(&x).unwrap());
    assert_eq!(pca.variance(), plain.variance());
}

#[test]
fn threads_change_no_bit() {
    fn bits<T: Real>() -> Vec<String> {
        let (tall, large) = (
            factors::<T>((9000, 30), (5, 0.7), 0.5, 3.0),
            factors::<T>((800, 700), (5, 0.5), 0.1, 3.0),
        );
        let sparse = core_mat::SparseMat::from_triplets(
            9000,
            90,
            (0..30_000).map(|k| (k % 9000, k * k % 89, tall.as_slice()[k])),
        );
        let models = [
            Pca::options().fit(&tall),
            Pca::options().fit(tall.t()),
            Pca::options().keep(Keep::Count(2)).fit(&large),
            Pca::options().fit_accumulated(&crate::streaming::streamed(tall.view(), 5000, 1)),
            Pca::options()
                .keep(Keep::Count(9))
                .fit_sparse(&sparse.unwrap()),
        ];
        models
            .map(|pca| serde_json::to_string(&pca.unwrap()).unwrap())
            .to_vec()
    }
    let _switches = hold_switches();
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| (bits::<f32>(), bits::<f64>()))
    });
    assert!(one == three);
}

/// Threads share the columns of these, and the widths leave a part of a register at the end.
#[test]
fn many_columns_and_few_rows_on_every_instruction_set() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(3)
            .build()
            .unwrap();
        for n in sweep.pick(vec![515], vec![15, 17, 33, 49, 101]) {
            let x = factors::<T>((sweep.pick(2100, 300), n), (3, 0.7), 1.0, 3.0);
            let z = crate::common::centred(x.view());
            let covariance = pool.install(|| stats::covariance(&x)).unwrap();
            crate::common::agree(
                &mut sweep.report,
                "covariance",
                covariance.view(),
                (z.t() * &z).view(),
            );
            check!(sweep.report, covariance == stats::covariance(&x).unwrap());
        }
    }
    sweep!(crate::sweep::everywhere(), check);
}

#[test]
fn columns_that_nearly_depend_on_others_keep_their_small_variances() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let cases = crate::sweep::pairs(
            [(3, 5), (60, 3), (10, 50), (40, 60)],
            [1e-1, 1e-3, 1e-5, 1e-8, 1e-12, 1e-13, 1e-14, 0.0],
        );
        sweep.each(cases, |&((free, dependent), apart), report| {
            let mut random = scree_tests::random::Random::new(free as u64);
            let base = factors::<f64>((3000, free), (2, 0.5), 0.3, 0.0);
            let mixed = &base * &random.normal_matrix(free, dependent);
            let x = Mat::from_fn(3000, free + dependent, |i, j| {
                T::from_f64(match j.checked_sub(dependent) {
                    Some(j) => base[(i, j)],
                    None => mixed[(i, j)] + apart * random.normal(),
                })
            });
            let (truth, mut rows) = (Truth::of(x.view()), stats::Accumulator::new(x.ncols()));
            rows.push(&x).unwrap();
            truth.check(report, &Pca::options().fit(&x).unwrap());
            truth.check(report, &Pca::options().fit_accumulated(&rows).unwrap());
        });
    }
    sweep!(crate::sweep::default_setting(), check);
}

/// The first rows are exactly of low rank, so the first blocks of QR do not see the last component.
#[test]
fn a_faint_component_in_the_last_rows_of_a_table_of_low_rank_is_kept() {
    fn check(sweep: &mut Sweep) {
        sweep.each([0.0, 1e-13, 1e-12, 1e-9], |&size, report| {
            let x = factors::<f64>((2000, 70), (5, 0.8), 0.0, 3.0);
            let faint = |i: usize, j: usize| f64::from(i >= 1000) * ((i % 3) * (j % 2)) as f64;
            let x = Mat::from_fn(2000, 70, |i, j| x[(i, j)] + size * faint(i, j));
            let pca = Pca::options().fit(&x).unwrap();
            Truth::of(x.view()).check(report, &pca);
            check!(report, (pca.variance()[5] == 0.0) == (size == 0.0));
        });
    }
    run(default_setting(), &[("f64", check)]);
}

/// What is rounding error beside the other columns is all that the last one has.
#[test]
fn a_column_in_tiny_units_beside_a_table_of_low_rank_is_kept() {
    let _switches = hold_switches();
    let (mut x, own) = (
        factors::<f64>((3000, 40), (3, 0.8), 0.0, 0.0),
        factors::<f64>((3000, 1), (0, 1.0), 1.0, 0.0),
    );
    let [large, tiny] = [1e-6, 1e-12].map(|unit| {
        (0..3000).for_each(|i| x[(i, 39)] = unit * own[(i, 0)]);
        Pca::options().fit(&x).unwrap().standard_deviation()[3] / unit
    });
    assert!((large - 1.0).abs() < 0.05 && (tiny / large - 1.0).abs() < 1e-3);
    (0..3000).for_each(|i| x[(i, 39)] = 1e-30 * own[(i, 0)]);
    let pca = Pca::options().fit(&x).unwrap();
    assert!((pca.variance().iter()).any(|variance| (variance / 1e-60 - 1.0).abs() < 0.1));
}

/// The sums go in strips of 8192 columns, and the last may not fill a register.
#[test]
fn a_few_rows_of_very_many_columns() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each([8191, 8193, 16_395], |&p, report| {
            let x = factors::<T>((3, p), (2, 0.5), 0.1, 5.0);
            Truth::of(x.view()).check(report, &Pca::options().fit(&x).unwrap());
            let scaled = Pca::options().scale(true).fit(&x).unwrap();
            Truth::of_scaled(x.view()).unwrap().check(report, &scaled);
        });
    }
    sweep!(default_setting(), check);
}

/// The components beyond the rank are the rounding of the entries, which no route need tell apart.
#[test]
fn more_components_than_the_rank_of_a_single_precision_table() {
    fn check(sweep: &mut Sweep) {
        let shapes = [(700, 600), (4200, 520), (3000, 40), (30, 400)];
        sweep.each(
            pairs(shapes, [0.0, 10.0, 1e4]),
            |&(shape, offset), report| {
                let x = factors::<f32>(shape, (3, 0.7), 0.0, offset);
                let options = Pca::options().keep(Keep::Count(6));
                Truth::of(x.view()).check(report, &options.fit(&x).unwrap());
                let empty = Err(Error::EmptyComponent { component: 3 });
                check!(report, options.whiten(true).fit(&x) == empty);
            },
        );
    }
    run(default_setting(), &[("f32", check)]);
}

/// What is rounding error in `f32` beside the first component is all that the last column has.
#[test]
fn a_column_in_small_units_beside_a_single_precision_table_of_low_rank_is_kept() {
    let _switches = hold_switches();
    for (n, p) in [(700, 600), (3000, 40), (30, 400)] {
        // Whole numbers, so that the other columns have no rounding error.
        let own = |i: usize| f32::from(i % 4 < 2) - 0.5;
        let x = Mat::from_fn(n, p, |i, j| match j {
            0 => 1e-8 * own(i),
            _ => (i % 2 * (1 + j % 3)) as f32,
        });
        let pca = Pca::options().keep(Keep::Count(2)).fit(&x).unwrap();
        assert!((pca.standard_deviation()[1] / 0.5e-8 - 1.0).abs() < 0.05);
    }
}
