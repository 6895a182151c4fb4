//! The default finds an exact relation between columns, whatever else the table holds.

use core_mat::Mat;
use scree_tests::random::Random;
use stats::impute::impute;

use crate::{distance, parsed, without};

#[test]
fn fahrenheit_follows_from_celsius_beside_columns_of_noise() {
    let x = parsed(include_bytes!("../fixtures/impute-exact.csv"));
    let result = impute(&x).unwrap();
    for i in 0..6 {
        assert!((result.filled[(i, 1)] - (1.8 * x[(i, 0)] + 32.0)).abs() < 1e-10);
    }
    let held_out = result.held_out.unwrap();
    assert!(
        held_out.error < 1e-10 && held_out.column_errors[1].unwrap() < 1e-10,
        "{held_out:?}"
    );
    assert_eq!(held_out.column_errors.iter().flatten().count(), 1);
}

/// Noise, but the first column is a sum of the next `terms`.
fn with_sum((n, p): (usize, usize), terms: usize, seed: u64) -> Mat<f64> {
    let mut x = Random::new(seed).normal_matrix(n, p);
    for i in 0..n {
        x[(i, 0)] = 7.0
            + (1..=terms)
                .map(|j| x[(i, j)] * (0.5 + j as f64))
                .sum::<f64>();
    }
    x
}

#[test]
fn a_sum_is_found_in_tables_of_any_shape() {
    // The last three have fewer observed rows than columns.
    let cases = [
        ((30, 8), 3, 6),
        ((60, 20), 12, 15),
        ((400, 6), 4, 380),
        ((5000, 10), 2, 100),
        ((20, 60), 1, 5),
        ((50, 12), 1, 44),
        ((12, 200), 1, 3),
    ];
    for (seed, (shape, terms, gaps)) in (0..).zip(cases) {
        let full = with_sum(shape, terms, seed);
        let result = impute(&without(&full, |i, j| j == 0 && i < gaps)).unwrap();
        let error = distance(&result.filled, &full);
        assert!(error < 1e-4, "{shape:?}, {}: {error:e}", result.method);
    }
}

#[test]
fn gaps_that_the_relation_does_not_fix_leave_the_others_exact() {
    for (seed, terms) in (0..).zip([1, 2, 4]) {
        let (full, mut random) = (with_sum((120, 9), terms, seed), Random::new(!seed));
        let x = without(&full, |_, _| random.below(100) < 15);
        let result = impute(&x).unwrap();
        for i in 0..120 {
            let gaps = Vec::from_iter((0..=terms).filter(|&j| x[(i, j)].is_nan()));
            if let [j] = gaps[..] {
                let error = (result.filled[(i, j)] - full[(i, j)]).abs();
                assert!(error < 1e-4, "{terms} terms, at {i}, {j}: {error:e}");
            }
        }
    }
}

#[test]
fn a_relation_holds_far_beyond_the_observed_range() {
    let mut full = with_sum((40, 5), 2, 1);
    (1..5).for_each(|j| full[(0, j)] *= 100.0);
    full[(0, 0)] = 7.0 + 1.5 * full[(0, 1)] + 2.5 * full[(0, 2)];
    let filled = impute(&without(&full, |i, j| j == 0 && i < 4))
        .unwrap()
        .filled;
    assert!(
        distance(&filled, &full) < 1e-3 * full[(0, 0)].abs(),
        "{}",
        filled[(0, 0)]
    );
}
