//! Scree's interfaces for constant sizes as contenders.

#![cfg_attr(
    debug_assertions,
    allow(
        unused,
        clippy::match_single_binding,
        clippy::extra_unused_type_parameters
    )
)]

use crate::Number;
use core_mat::{MatRef, Matrix, Vector};
use decomp::{batch, fixed};
use scree_bench_harness::cases::{Case, Suite};
use scree_bench_peers::{Answer, Contender, Op, Problem};
use std::array::from_fn;

/// `$make::<T, N>(op)` for the order N of the case. Each order is a copy of the code to compile, so a
/// debug build, which only tests the benchmark, has none.
macro_rules! of_order {
    ($case:expr, $make:ident: $($n:literal)*) => {
        match ($case.shape.rows, $case.shape.cols) {
            $(#[cfg(not(debug_assertions))] ($n, $n) => $make::<T, $n>($case.op),)*
            _ => Contender::new("auto", |_, _| anyhow::bail!("no array of this size is compiled in")),
        }
    };
}

/// The contender for a case of a suite whose sizes are constants.
pub fn contender<T: Number>(case: Case) -> Contender<T> {
    match case.suite {
        Suite::Batch => of_order!(case, batched: 2 3 4 5 6 8),
        Suite::Matrix => of_order!(case, on_the_stack: 2 3 4 6 8 9 12 16),
        Suite::MatrixBatch => of_order!(case, batched_systems: 2 3 6 12),
        _ => of_order!(case, single: 2 3 4),
    }
}

fn single<T: Number, const N: usize>(op: Op) -> Contender<T> {
    let load = |p: &Problem<T>| array::<T, N>(p, &p.a);
    match op {
        Op::Svd => Contender::in_a_loop(
            "auto",
            load,
            |a| fixed::svd(a),
            |f| Ok(f.map(|f| answer(&f.s, &[f.u, f.v]))?),
        ),
        _ => Contender::in_a_loop(
            "auto",
            load,
            |a| fixed::symmetric_eigen(a),
            |f| Ok(f.map(|f| answer(&f.values, &[f.vectors]))?),
        ),
    }
}

fn batched<T: Number, const N: usize>(op: Op) -> Contender<T> {
    let load = |all: &[Problem<T>]| Vec::from_iter(all.iter().map(|p| array::<T, N>(p, &p.a)));
    match op {
        Op::Svd => Contender::in_bulk(
            "auto",
            load,
            |all| batch::svd(all),
            |f| Ok(answer(&f.s[0], &[f.u[0], f.v[0]])),
        ),
        _ => Contender::in_bulk(
            "auto",
            load,
            |all| batch::symmetric_eigen(all),
            |f| Ok(answer(&f.values[0], &[f.vectors[0]])),
        ),
    }
}

fn on_the_stack<T: Number, const N: usize>(op: Op) -> Contender<T> {
    let pair = |p: &Problem<T>| {
        (
            Matrix::new(array::<T, N>(p, &p.a)),
            Matrix::new(array::<T, N>(p, &p.b)),
        )
    };
    let load = system::<T, N>;
    match op {
        Op::Multiply => Contender::in_a_loop("auto", pair, |(a, b)| a * b, |c| Ok(whole(&c))),
        Op::Inverse => {
            Contender::in_a_loop("auto", load, |(a, _)| fixed::inverse(a), |x| Ok(whole(&x?)))
        }
        Op::LuSolve => Contender::in_a_loop(
            "auto",
            load,
            |(a, b)| fixed::lu(a)?.solve(b),
            |x| Ok(whole(&x?)),
        ),
        _ => Contender::in_a_loop(
            "auto",
            load,
            |(a, b)| fixed::cholesky(a)?.solve(b),
            |x| Ok(whole(&x?)),
        ),
    }
}

fn batched_systems<T: Number, const N: usize>(op: Op) -> Contender<T> {
    let load = |all: &[Problem<T>]| -> (Vec<_>, Vec<_>) { all.iter().map(system::<T, N>).unzip() };
    match op {
        Op::Inverse => Contender::in_bulk(
            "auto",
            load,
            |(a, _)| batch::inverse(a),
            |x| Ok(whole(&x?.results[0])),
        ),
        Op::LuSolve => Contender::in_bulk(
            "auto",
            load,
            |(a, b)| batch::solve(a, b),
            |x| Ok(whole(&x?.results[0])),
        ),
        _ => Contender::in_bulk(
            "auto",
            load,
            |(a, b)| batch::cholesky(a)?.solve(b),
            |x| Ok(whole(&x?.results[0])),
        ),
    }
}

fn system<T: Number, const N: usize>(p: &Problem<T>) -> (Matrix<T, N, N>, Vector<T, N>) {
    (Matrix::new(array(p, &p.a)), Matrix::from_fn(|i, _| p.b[i]))
}

fn whole<T: Number, const M: usize, const N: usize>(x: &Matrix<T, M, N>) -> Answer<T> {
    Answer::matrix(x.view().entries().collect())
}

fn array<T: Number, const N: usize>(problem: &Problem<T>, of: &[T]) -> [[T; N]; N] {
    from_fn(|i| from_fn(|j| problem.entry(of, i, j)))
}

fn answer<T: Number, const N: usize>(values: &[T; N], factors: &[[[T; N]; N]]) -> Answer<T> {
    let factor = |k: usize| factors.get(k).map(|f| MatRef::from(f).entries().collect());
    Answer::factors(
        values.to_vec(),
        factor(0).unwrap_or_default(),
        factor(1).unwrap_or_default(),
    )
}
