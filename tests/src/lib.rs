//! What the tests, the benchmark and the conformance run share: seeded test [`matrices`], one
//! [`yardstick`] for the answers, one way to call and judge all the [`solvers`], and an
//! [`allocator`] that counts and refuses.

pub mod allocator;
pub mod exact;
pub mod general;
pub mod matrices;
pub mod med;
pub mod random;
pub mod selected;
#[cfg(feature = "soak")]
pub mod soak;
pub mod solvers;
pub mod sparse;
pub mod sturm;
pub mod systems;
pub mod yardstick;

use rayon::prelude::*;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// SciPy's extreme singular values and eigenvalues of the SuiteSparse matrices, as JSON.
pub const SUITESPARSE_REFERENCE: &str = include_str!("../fixtures/suitesparse.json");

/// The first `count` seeds, or those that the environment names, as in `SEEDS=700..701`.
pub fn seeds(count: u64) -> Range<u64> {
    std::env::var("SEEDS").map_or(0..count, |range| {
        let (from, to) = range.split_once("..").expect("SEEDS=FROM..TO");
        from.parse().unwrap()..to.parse().unwrap()
    })
}

/// Runs the cases on all cores. One that panics yields its message and does not stop the others.
pub fn run_cases<C: Sync, R: Send>(
    cases: &[C],
    run: impl Fn(&C) -> R + Sync,
) -> Vec<Result<R, String>> {
    let guarded = |case| {
        catch_unwind(AssertUnwindSafe(|| run(case))).map_err(|panic| {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let message = formatted.or(panic.downcast_ref::<&str>().copied());
            format!("panicked: {}", message.unwrap_or("no message"))
        })
    };
    cases.par_iter().with_max_len(1).map(guarded).collect()
}

/// The code in the manual runs as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    struct Readme;
    #[doc = include_str!("../../docs/matrices.md")]
    struct Matrices;
    #[doc = include_str!("../../docs/embedded.md")]
    struct Embedded;
    #[doc = include_str!("../../docs/solving.md")]
    struct Solving;
    #[doc = include_str!("../../docs/spectrum.md")]
    struct Spectrum;
    #[doc = include_str!("../../docs/eigen.md")]
    struct Eigen;
    #[doc = include_str!("../../docs/complex.md")]
    struct Complex;
    #[doc = include_str!("../../docs/linear-systems.md")]
    struct LinearSystems;
    #[doc = include_str!("../../docs/least-squares.md")]
    struct LeastSquares;
    #[doc = include_str!("../../docs/sparse.md")]
    struct Sparse;
    #[doc = include_str!("../../docs/statistics.md")]
    struct Statistics;
    #[doc = include_str!("../../docs/imputation.md")]
    struct Imputation;
    #[doc = include_str!("../../docs/text.md")]
    struct Text;
}
