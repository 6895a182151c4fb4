//! What `cargo xtask cross` runs: every kernel, and every solver on every kind of matrix, at sizes
//! that an emulator gets through in a minute.

#![allow(dead_code, reason = "the modules are shared with the whole suite")]

#[macro_use]
mod sweep;

mod kernels;
mod layouts;
mod properties;

use core_mat::Scalar;
use scree_tests::matrices::Kind;
use scree_tests::solvers::Solver;
use sweep::{Problem, Sweep, everywhere};

#[test]
fn every_solver_on_every_kind() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let shapes = sweep.pick(
            [(3, 3), (7, 7), (19, 19), (9, 22)],
            [(2, 2), (13, 13), (35, 35), (45, 6)],
        );
        let kinds = if T::IS_COMPLEX {
            vec![Kind::Uniform, Kind::Graded]
        } else {
            Kind::all()
        };
        let problems = Problem::grid(&Solver::all(), &kinds, &shapes);
        sweep.each(problems, Problem::examine::<T>);
    }
    sweep!(everywhere(), check);
    sweep_complex!(everywhere(), check);
}

#[test]
fn a_batch_agrees_with_single_matrices() {
    let _switches = sweep::hold_switches();
    let matrices: Vec<[[f32; 3]; 3]> = (0..70)
        .map(|seed| Kind::Normal.matrix(3, 3, seed))
        .map(|a| std::array::from_fn(|i| std::array::from_fn(|j| a[(i, j)])))
        .collect();
    for (a, s) in matrices.iter().zip(decomp::batch::svd(&matrices).s) {
        let alone = decomp::fixed::svd(a).unwrap().s;
        assert!((0..3).all(|k| (s[k] - alone[k]).abs() < 1e-5 * alone[0]));
    }
}
