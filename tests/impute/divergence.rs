//! No method returns fills that have run away.

use core_mat::Mat;
use scree_tests::random::Random;
use stats::impute::{Error, Family, Imputer, Method, impute};

use crate::{distance, parsed, soft, table, with_gaps, without};

#[test]
fn a_column_seen_twice_beside_near_twins_gets_the_line_through_its_two_cells() {
    let x = parsed(include_bytes!("../fixtures/impute-diverges.csv"));
    let line = Mat::from_fn(14, 1, |i, _| 54.0 + (x[(i, 0)] - 16.5) * 5.0 / 2.6);
    let ozone = |filled: Mat<f64>| filled.cols(2..).to_mat();
    assert!(distance(&ozone(impute(&x).unwrap().filled), &line) < 1.0);
    for shrinkage in [1e-4, 1e-5, 1e-6, 1e-8] {
        let result = Imputer::options()
            .method(Method::Gaussian { shrinkage })
            .fit(&x);
        let error = distance(&ozone(result.unwrap().filled), &line);
        assert!(error < 1.0, "{shrinkage}: {error}");
    }
}

#[test]
fn near_twins_and_an_almost_empty_column_never_give_wild_fills() {
    for seed in 0..150 {
        let mut random = Random::new(seed);
        let (n, p, seen) = (
            10 + random.below(30),
            3 + random.below(3),
            2 + random.below(3),
        );
        let full = table((n, p), 1, 0.1f64.powi(1 + random.below(5) as i32), seed);
        let x = without(&full, |i, j| j == 0 && i >= seen);
        let options = Imputer::options().max_iterations([30, 300][random.below(2)]);
        let shrinkage = 0.1f64.powi(3 + random.below(5) as i32);
        let given = [
            Method::Gaussian { shrinkage },
            soft(shrinkage),
            Method::Regularized { rank: 1 },
        ];
        let searches = [
            options,
            options.search(Family::Gaussian),
            options.search(Family::LowRank),
        ];
        for options in given
            .map(|method| options.method(method))
            .into_iter()
            .chain(searches)
        {
            let error = distance(&options.fit(&x).unwrap().filled, &full);
            assert!(
                error < 10.0 * full.norm_max(),
                "seed {seed}, {options:?}: {error:e}"
            );
        }
    }
}

#[test]
fn a_fit_that_is_best_with_a_fill_at_infinity_is_an_error() {
    // Rank 3 is too much freedom for noise with so many gaps.
    let mut refusals = 0;
    for seed in 0..40 {
        let full = Random::new(seed).normal_matrix(25, 6);
        let x = with_gaps(&full, 30, seed);
        match Imputer::options()
            .method(Method::LowRank { rank: 3 })
            .fit(&x)
        {
            Ok(result) => assert!(
                distance(&result.filled, &full) < 25.0 * full.norm_max(),
                "{seed}"
            ),
            Err(Error::Diverged { row, col }) => {
                assert!(x[(row, col)].is_nan());
                refusals += 1;
            }
            Err(error) => panic!("{error}"),
        }
    }
    assert!(refusals > 0);
}

#[test]
fn more_iterations_never_return_a_worse_state() {
    // Soft thresholding minimizes a function of the fills: that of Huber, summed over each σ.
    let (x, lambda) = (with_gaps(&table((20, 6), 2, 0.3, 5), 40, 5), 3.0);
    let raw = Imputer::options()
        .center(false)
        .scale(false)
        .method(soft(lambda));
    let huber = |&s: &f64| {
        if s < lambda {
            s * s
        } else {
            lambda * (2.0 * s - lambda)
        }
    };
    let mut least = f64::INFINITY;
    for most in 25..70 {
        let filled = raw.max_iterations(most).fit(&x).unwrap().filled;
        let objective: f64 = decomp::svd(&filled).unwrap().s.iter().map(huber).sum();
        assert!(
            objective <= least * (1.0 + 1e-3),
            "{most}: {objective} after {least}"
        );
        least = least.min(objective);
    }
}
