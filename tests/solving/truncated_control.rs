//! Starting, watching and stopping a truncated solver, and what it refuses.

use crate::Opaque;
use crate::sparse::scattered;
use crate::sweep::{both_ways, hold_switches, pairs};
use core_mat::{Mat, SparseMat};
use decomp::TruncatedMethod::{Lanczos, Randomized};
use decomp::{Error, TruncatedError, TruncatedSvd, truncated_eigen, truncated_svd};
use scree_tests::random::Random;
use scree_tests::yardstick::{LIMIT, orthogonality};
use std::cell::Cell;
use std::ops::ControlFlow;

#[test]
fn a_start_saves_time_and_cannot_mislead() {
    let _switches = hold_switches();
    // Large enough that convergence is looked for every few steps.
    for (m, n) in both_ways(&[(6100, 6000)]) {
        let value = |j: usize| 0.01 + 0.98_f64.powi(j as i32);
        let a = SparseMat::from_triplets(m, n, (0..6000).map(|j| (j, j, value(j)))).unwrap();
        let all_but_the_first = Mat::from_fn(n, 40, |i, j| f64::from(i == j + 1));
        for method in [Lanczos, Randomized] {
            let options = TruncatedSvd::options().method(method);
            let cold = options.compute(&a, 16).unwrap();
            assert!(options.start(&cold.v).compute(&a, 16).unwrap().iterations < cold.iterations);
            assert!(options.tolerance(1e-3).compute(&a, 16).unwrap().iterations < cold.iterations);
            let misled = options.start(&all_but_the_first).compute(&a, 16).unwrap();
            assert!((0..16).all(|j| (misled.s[j] - value(j)).abs() < 1e-12));
        }
    }
}

#[test]
fn running_out_gives_the_partial_result() {
    let _switches = hold_switches();
    let a = scattered::<f64>((900, 800), 9000, 1);
    let exact = decomp::singular_values(&a.to_dense()).unwrap();
    for (method, most) in pairs([Lanczos, Randomized], [1, 6]) {
        let outcome = TruncatedSvd::options()
            .method(method)
            .max_iterations(most)
            .compute(&a, 20);
        assert_eq!(
            Error::from(outcome.clone().unwrap_err()),
            Error::NoConvergence
        );
        let Err(TruncatedError::NotConverged(f)) = outcome else {
            panic!("{outcome:?}")
        };
        assert_eq!((f.s.len(), f.iterations), (20, most));
        assert!(f.residuals[19] > 1e-6 && orthogonality(f.v.view()) < LIMIT);
        let is_near = |j: usize| exact.iter().any(|s| (s - f.s[j]).abs() <= f.residuals[j]);
        assert!((0..20).all(is_near));
    }
    let unreachable = TruncatedSvd::options().tolerance(1e-20).compute(&a, 2);
    assert!(matches!(unreachable, Err(TruncatedError::NotConverged(f)) if f.residuals[0] < 1e-13));
}

#[test]
fn a_callback_watches_and_cancels() {
    let _switches = hold_switches();
    let (a, calls) = (scattered::<f64>((900, 800), 9000, 1), Cell::new(0));
    let callback = |progress: decomp::Progress| {
        assert_eq!(progress.done, calls.replace(calls.get() + 1));
        if progress.done < 3 {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    let outcome = TruncatedSvd::options().progress(&callback).compute(&a, 5);
    assert_eq!(
        (outcome, calls.get()),
        (Err(TruncatedError::Failed(Error::Cancelled)), 4)
    );
}

#[test]
fn bad_input_is_named() {
    let _switches = hold_switches();
    fn cause<R: std::fmt::Debug>(outcome: Result<R, TruncatedError<R>>) -> Error {
        outcome.unwrap_err().into()
    }
    let good = Random::new(1).normal_matrix(300, 300);
    let good = &good + good.t();
    let (asked, available) = (301, 300);
    assert_eq!(
        cause(truncated_svd(&good, 301)),
        Error::TooMany { asked, available }
    );
    assert_eq!(truncated_svd(&good, 0).unwrap().u.shape(), (300, 0));
    assert_eq!(
        truncated_eigen(Mat::<f32>::zeros(0, 0), 0).unwrap().values,
        []
    );
    let (rows, cols) = (300, 2);
    assert_eq!(
        cause(truncated_eigen(good.cols(..2), 1)),
        Error::NotSquare { rows, cols }
    );
    let options = TruncatedSvd::options();
    for bad in [
        options.tolerance(0.0),
        options.tolerance(f64::NAN),
        options.max_iterations(0),
    ] {
        assert!(matches!(
            cause(bad.compute(&good, 1)),
            Error::InvalidOption { .. }
        ));
    }
    let short = cause(options.start(good.rows(1..)).compute(&good, 1));
    assert_eq!(
        short.to_string(),
        "`start` is 299×300, and should be 300×300"
    );

    let (row, col, mut a) = (200, 17, good.clone());
    a[(row, col)] += 1e-4;
    assert_eq!(
        cause(truncated_eigen(&a, 1)),
        Error::NotSymmetric { row, col }
    );
    let sparse = SparseMat::from_dense(&a).unwrap();
    assert_eq!(
        cause(truncated_eigen(&sparse, 1)),
        Error::NotSymmetric { row, col }
    );
    assert_eq!(
        cause(truncated_eigen(Opaque(&a), 1)),
        Error::OperatorNotSymmetric
    );
    a[(row, col)] = f64::NAN;
    assert_eq!(cause(truncated_svd(&a, 1)), Error::NotFinite { row, col });
    let sparse = SparseMat::from_dense(&a).unwrap();
    assert_eq!(
        cause(truncated_svd(&sparse, 1)),
        Error::NotFinite { row, col }
    );
    assert_eq!(cause(truncated_svd(Opaque(&a), 1)), Error::ProductNotFinite);
    let name = "start";
    assert_eq!(
        cause(options.start(&a).compute(&good, 1)),
        Error::ArgumentNotFinite { name, row, col }
    );
    assert_eq!(
        cause(truncated_svd(&good * (f64::MAX / 16.0), 1)),
        Error::Overflow
    );
}
