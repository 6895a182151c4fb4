//! Each method reaches the fixed point of its definition, and says truly whether it did.

use core_mat::{Mat, Real};
use stats::impute::{Imputer, Method};

use crate::{METHODS, distance, parsed, plain, reference, soft, table, with_gaps};

/// Ozone, Solar.R, Wind and Temp.
fn airquality() -> Mat<f64> {
    parsed(include_bytes!("../fixtures/airquality.csv"))
        .cols(1..5)
        .to_mat()
}

#[test]
fn airquality_matches_r() {
    fn check<T: Real>() {
        let json = serde_json::from_str(include_str!("../fixtures/impute_airquality.json"));
        let errors = reference::errors::<T>(&airquality(), &json.unwrap()).unwrap();
        assert_eq!(errors.len(), 9);
        assert!(
            errors.iter().all(|(_, e)| *e < reference::limit::<T>()),
            "{errors:?}"
        );
    }
    check::<f64>();
    check::<f32>();
}

#[test]
fn fills_outside_the_observed_range_are_listed() {
    let x = airquality();
    let classic = Imputer::options().method(Method::LowRank { rank: 2 });
    let result = classic.fit(&x).unwrap();
    let is_outside = |&(i, j): &(usize, usize)| {
        let (value, observed) = (
            result.filled[(i, j)],
            x.col(j).iter().filter(|x| !x.is_nan()),
        );
        observed.clone().all(|&x| x < value) || observed.clone().all(|&x| x > value)
    };
    let cells = (0..153).flat_map(|i| (0..4).map(move |j| (i, j)));
    assert_eq!(
        result.out_of_range,
        Vec::from_iter(cells.filter(is_outside))
    );
    assert_eq!((result.gaps, result.out_of_range[0]), (44, (4, 0)));
}

/// Also checks that the fitted imputer gives the same rows the same fills.
fn assert_plain(x: &Mat<f64>, method: Method, standardize: bool) {
    let options = Imputer::options().center(standardize).scale(standardize);
    let result = options.method(method).fit(x).unwrap();
    let case = format!("{method}, {:?}, standardized: {standardize}", x.shape());
    assert!(result.converged && result.method == method, "{case}");
    let error = distance(&result.filled, &plain::fixed_point(x, method, standardize));
    assert!(error < 1e-7, "{case}: {error:e} from the plain loop");
    let error = distance(&result.imputer.fill(x).unwrap(), &result.filled);
    assert!(error < 1e-7, "{case}: {error:e} from the imputer");
}

#[test]
fn low_rank_methods_match_plain_loops() {
    // The first takes whole SVDs, and the others follow a subspace.
    for (seed, shape) in (0..).zip([(50, 12), (300, 50), (45, 160), (70, 70)]) {
        let x = with_gaps(&table(shape, 3, 0.3, seed), 15, seed);
        for (standardize, rank, lambda) in [(true, 3, 4.0), (false, 4, 25.0)] {
            let capped = Method::SoftThreshold {
                lambda: lambda / 4.0,
                max_rank: Some(rank),
            };
            let (classic, regularized) = (Method::LowRank { rank }, Method::Regularized { rank });
            for method in [classic, regularized, soft(lambda), capped] {
                assert_plain(&x, method, standardize);
            }
        }
    }
}

#[test]
fn a_subspace_grows_to_hold_every_value_over_the_threshold() {
    let x = with_gaps(&table((200, 90), 20, 1.0, 5), 10, 5);
    // The second threshold lies among the values of the noise, and the third under most of them.
    for lambda in [12.0, 4.4, 2.5] {
        assert_plain(&x, soft(lambda), true);
    }
}

#[test]
fn gaussian_em_matches_a_plain_loop() {
    // The last has rows on either side of half empty.
    for (shape, percent, shrinkage) in [((80, 7), 20, 0.0), ((80, 7), 20, 1.0), ((60, 30), 75, 0.4)]
    {
        let x = with_gaps(&table(shape, 3, 0.5, 6), percent, 6);
        assert_plain(&x, Method::Gaussian { shrinkage }, true);
    }
}

#[test]
fn rows_that_are_inverted_in_blocks_match_a_plain_loop() {
    let mut x = table((8, 150), 3, 0.5, 14);
    (0..70).for_each(|j| x[(0, j)] = f64::NAN);
    (65..150).for_each(|j| x[(1, j)] = f64::NAN);
    assert_plain(&x, Method::Gaussian { shrinkage: 0.8 }, true);
}

#[test]
fn gaussian_em_converges_when_a_column_is_the_sum_of_others() {
    let free = table((300, 12), 12, 0.0, 12);
    let sum = |i| free.rows(i..=i).entries().sum();
    let full = Mat::from_fn(300, 13, |i, j| if j < 12 { free[(i, j)] } else { sum(i) });
    let is_gap = |i, j| i % 40 == j;
    let x = Mat::from_fn(
        300,
        13,
        |i, j| if is_gap(i, j) { f64::NAN } else { full[(i, j)] },
    );
    let method = Method::Gaussian { shrinkage: 1e-9 };
    let result = Imputer::options().method(method).fit(&x).unwrap();
    assert!(result.converged && distance(&result.filled, &full) < 1e-2);
}

#[test]
fn rows_with_the_same_gaps_match_a_plain_loop() {
    let full = table((60, 24), 3, 0.5, 7);
    let is_gap = |i: usize, j| j < [0, 22, 3, 0, 3, 0][i / 10];
    let x = Mat::from_fn(
        60,
        24,
        |i, j| if is_gap(i, j) { f64::NAN } else { full[(i, j)] },
    );
    assert_plain(&x, Method::Gaussian { shrinkage: 0.2 }, true);
}

#[test]
fn an_exactly_low_rank_table_is_recovered_under_a_huge_mean() {
    for shape in [(60, 15), (300, 60)] {
        // With its means, the table has rank 3, and σ₁/σ₃ is about a million.
        let full = table(shape, 2, 0.0, 8) + Mat::from_fn(shape.0, shape.1, |_, _| 1e6);
        let raw = Imputer::options().center(false).scale(false);
        let classic = raw.method(Method::LowRank { rank: 3 });
        let result = classic.fit(&with_gaps(&full, 5, 8)).unwrap();
        let error = distance(&result.filled, &full);
        assert!(result.converged && error < 1e-7, "{shape:?}: {error:e}");
    }
}

#[test]
fn light_shrinkage_does_not_stall_at_the_means() {
    let full = table((30, 60), 2, 0.0, 13);
    for method in [soft(1e-6), Method::Gaussian { shrinkage: 1e-7 }] {
        let options = Imputer::options().method(method).tolerance(1e-5);
        let result = options.fit(&with_gaps(&full, 10, 13)).unwrap();
        let error = distance(&result.filled, &full);
        assert!(result.converged && error < 1e-2, "{method}: {error}");
    }
}

#[test]
fn running_out_of_iterations_is_not_convergence() {
    let x = with_gaps(&table((60, 8), 2, 0.3, 10), 20, 10);
    for method in METHODS {
        let options = Imputer::options().method(method).tolerance(1e-9);
        let full = options.fit(&x).unwrap();
        let needed = full.history.len();
        assert!(full.converged && needed > 4 && full.history[needed - 1] <= 1e-9);
        for most in [1, 2, needed / 2] {
            let short = options.max_iterations(most).fit(&x).unwrap();
            assert!(!short.converged && short.history.len() == most, "{method}");
            assert!(short.history[most - 1] > 1e-9 && short.filled.norm_max().is_finite());
        }
    }
}

#[test]
fn the_history_is_the_largest_change_in_standard_deviations() {
    let x = with_gaps(&table((40, 6), 2, 0.3, 11), 20, 11);
    let means = Imputer::options().method(Method::Means).fit(&x).unwrap();
    for method in METHODS {
        let once = Imputer::options()
            .method(method)
            .max_iterations(1)
            .fit(&x)
            .unwrap();
        let step = &once.filled - &means.filled;
        let deviation = |j| reference::mean_and_deviation(x.col(j)).1;
        let largest = Mat::from_fn(40, 6, |i, j| step[(i, j)] / deviation(j)).norm_max();
        assert!((once.history[0] - largest).abs() < 1e-12, "{method}");
    }
}
