//! The held-out error predicts the true one, in each column, however the gaps lie.

use core_mat::Mat;
use scree_tests::random::Random;
use stats::impute::{Imputer, Method, impute};

use crate::{score, table, without};

/// Checks the default and a given method against their true errors.
#[track_caller]
fn assert_predicted(full: &Mat<f64>, x: &Mat<f64>) {
    let given = Imputer::options().method(Method::Gaussian { shrinkage: 1e-3 });
    for options in [Imputer::options(), given.validate(true)] {
        let result = options.fit(x).unwrap();
        let held_out = result.held_out.unwrap();
        let is_near = |said: f64, truth: f64, share| (said - truth).abs() < share * truth + 0.02;
        let truth = score(&result.filled, x, full);
        assert!(
            is_near(held_out.error, truth, 0.12),
            "{truth}: {held_out:?}"
        );
        for (j, said) in held_out.column_errors.iter().enumerate() {
            let column = |a: &Mat<f64>| a.cols(j..=j).to_mat();
            let truth = score(&column(&result.filled), &column(x), &column(full));
            let is_right = said.map_or(truth.is_nan(), |said| is_near(said, truth, 0.25));
            assert!(is_right, "column {j}, {truth}: {held_out:?}");
        }
    }
}

/// Noise, in which the first two columns are nearly the same.
fn twins(p: usize) -> Mat<f64> {
    let x = Random::new(1).normal_matrix(2000, p);
    Mat::from_fn(2000, p, |i, j| {
        if j == 1 {
            x[(i, 0)] + 0.05 * x[(i, 1)]
        } else {
            x[(i, j)]
        }
    })
}

#[test]
fn twins_that_are_missing_together_cannot_tell_of_each_other() {
    // With two columns, the rows with gaps are empty.
    for p in [2, 3, 6] {
        assert_predicted(&twins(p), &without(&twins(p), |i, j| j < 2 && i % 4 == 0));
    }
}

#[test]
fn twins_that_are_never_missing_together_always_can() {
    assert_predicted(&twins(4), &without(&twins(4), |i, j| j < 2 && i % 4 == j));
}

#[test]
fn twins_that_are_missing_together_half_the_time() {
    let is_gap = |i, j| j < 2 && (i % 6 == j || i % 6 == 2);
    assert_predicted(&twins(4), &without(&twins(4), is_gap));
}

#[test]
fn blocks_dropout_and_chance() {
    let (full, mut random) = (table((900, 10), 3, 0.4, 2), Random::new(2));
    assert_predicted(&full, &without(&full, |i, j| j >= 2 && i % 3 == 0));
    assert_predicted(&full, &without(&full, |i, j| j > 1 + i % 12 && j < 8));
    assert_predicted(&full, &without(&full, |_, _| random.below(100) < 25));
}

#[test]
fn a_table_without_gaps_is_judged_in_every_column() {
    let errors = impute(&twins(3)).unwrap().held_out.unwrap().column_errors;
    for (said, truth) in errors.into_iter().zip([0.05, 0.05, 1.0]) {
        assert!((said.unwrap() / truth - 1.0).abs() < 0.15, "{said:?}");
    }
}
