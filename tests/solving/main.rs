//! What is built on the SVD: sparse input, the largest values, low rank and solving.

#[macro_use]
#[allow(dead_code, reason = "the module is shared with the accuracy suite")]
#[path = "../suite/sweep.rs"]
mod sweep;

mod blocks;
mod complex_fits;
mod least_squares;
mod least_squares_rank;
mod low_rank;
mod measures;
mod pencils;
mod selected;
mod sparse;
mod sparse_factors;
mod spectrum;
mod systems;
mod truncated;
mod truncated_control;

use core_mat::{MatMut, MatRef, Operator, Real, Scalar};

/// An operator that shows the solvers nothing but its products.
struct Opaque<A>(A);

impl<T: Scalar, A: Operator<T>> Operator<T> for Opaque<A> {
    fn shape(&self) -> (usize, usize) {
        self.0.shape()
    }
    fn apply(&self, y: MatMut<T>, x: MatRef<T>) {
        self.0.apply(y, x);
    }
    fn apply_transposed(&self, y: MatMut<T>, x: MatRef<T>) {
        self.0.apply_transposed(y, x);
    }
}

fn eps<T: Real>() -> f64 {
    T::EPSILON.to_f64()
}

/// Fails unless `work` gives the same result on 1, 2, 3 and 8 threads, under both tunings.
fn assert_same_on_any_threads<R: PartialEq + Send>(work: impl Fn() -> R + Sync) {
    let _switches = sweep::hold_switches();
    for shrunk in [false, true] {
        core_mat::tuning::shrink(shrunk);
        let [one, others @ ..] = [1, 2, 3, 8].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            pool.unwrap().install(&work)
        });
        assert!(others.iter().all(|other| *other == one));
    }
}
