//! Running out of memory is an error that says so, or a slower run with the same answer.
//!
//! Each job runs with each of its large requests refused in turn: that one alone, and then that one
//! and all after it.

mod kernels;
mod models;
mod solvers;

use core_mat::{Mat, MatRef, SparseMat, tuning};
use scree_tests::allocator::refusing;
use scree_tests::random::Random;
use std::fmt::Display;

/// Smaller requests are always granted. The tests' vectors are longer than this.
const LARGE: usize = 512;

/// A job with more requests than this has that many refused: the first, and some of the rest.
const MOST_TRIALS: usize = 60;

/// Checks `job` under the tuning in force. `numbers` are what must not change, to `tolerance`.
fn check_to<R: Send, E: Display + Send>(
    tolerance: f64,
    name: &str,
    job: &(dyn Fn() -> Result<R, E> + Sync),
    numbers: &dyn Fn(R) -> Vec<f64>,
) {
    let (result, requests) = refusing(LARGE, 0..0, 1, job);
    let expected = numbers(result.unwrap_or_else(|error| panic!("{name}: {error}")));
    let allowed = tolerance * MatRef::from(&expected[..]).norm_max();
    let (first, step) = (MOST_TRIALS / 2, requests.div_ceil(MOST_TRIALS / 2).max(1));
    for k in (0..requests.max(1)).filter(|k| *k < first || k % step == 0 || k + 5 > requests) {
        for (refused, threads) in [(k..k + 1, 1), (k..usize::MAX, 1 + k % 2)] {
            let place = format!("{name}, refusing {refused:?} of {requests}");
            match refusing(LARGE, refused, threads, job).0.map(numbers) {
                Ok(found) => {
                    let agrees = |(a, b): (&f64, &f64)| (a - b).abs() <= allowed;
                    assert!(found.len() == expected.len(), "{place}");
                    assert!(found.iter().zip(&expected).all(agrees), "{place}");
                }
                Err(error) => assert!(error.to_string().contains("memory"), "{place}: {error}"),
            }
        }
    }
}

fn check<R: Send, E: Display + Send>(
    name: &str,
    job: impl Fn() -> Result<R, E> + Sync,
    numbers: impl Fn(R) -> Vec<f64>,
) {
    check_to(1e-8, name, &job, &numbers);
}

/// Checks a function that has no way to fail, and writes to a matrix that starts as `start`.
fn check_always(name: &str, start: &Mat<f64>, write: impl FnMut(&mut Mat<f64>) + Send) {
    let state = std::sync::Mutex::new((start.clone(), write));
    let job = || {
        let (out, write) = &mut *state.lock().unwrap();
        out.as_mut_slice().copy_from_slice(start.as_slice());
        write(out);
        Ok::<(), String>(())
    };
    check(name, job, |()| state.lock().unwrap().0.clone().into_vec());
}

/// Runs `checks` under the usual tuning, and under the one that takes every path at small sizes.
fn both_tunings(checks: impl Fn(&mut Random)) {
    let _alone = crate::alone();
    for shrunk in [false, true] {
        tuning::shrink(shrunk);
        checks(&mut Random::new(1));
    }
}

fn sparse(random: &mut Random, (m, n): (usize, usize), count: usize) -> SparseMat {
    let entry = |_| (random.below(m), random.below(n), random.normal());
    SparseMat::from_triplets(m, n, Vec::from_iter((0..count).map(entry))).unwrap()
}

/// A few strong directions, and noise.
fn factors(random: &mut Random, (m, n): (usize, usize), noise: f64) -> Mat<f64> {
    let sizes = Mat::from_diagonal(&[4.0, 2.0, 1.0]);
    random.normal_matrix(m, 3) * sizes * random.normal_matrix(3, n)
        + random.normal_matrix(m, n) * noise
}
