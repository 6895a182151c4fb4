//! Scree's array and batch interfaces as contenders.

use crate::Number;
use crate::input::MOST_PROBLEMS;
use core_mat::MatRef;
use decomp::{batch, fixed};
use scree_bench_harness::cases::{Case, Suite};
use scree_bench_peers::{Answer, Contender, Layout, Op, Problem};
use std::array::from_fn;

/// The contender for a case of the array or the batch suite.
pub fn contender<T: Number>(case: Case) -> Contender<T> {
    macro_rules! sizes {
        ($make:ident: $($n:literal)*) => {
            match (case.shape.rows, case.shape.cols) {
                $(($n, $n) => $make::<T, $n>(case.op),)*
                _ => Contender::new("auto", |_, _| anyhow::bail!("no array of this size is compiled in")),
            }
        };
    }
    match case.suite {
        Suite::Batch => sizes!(batched: 2 3 4 5 6 7 8),
        _ => sizes!(single: 2 3 4),
    }
}

fn single<T: Number, const N: usize>(op: Op) -> Contender<T> {
    Contender::new("auto", move |problem, sink| {
        let a = array::<T, N>(problem);
        match op {
            Op::Svd => sink.deliver(&fixed::svd(&a)?, |f| answer(&f.s, &[f.u, f.v])),
            _ => sink.deliver(&fixed::symmetric_eigen(&a)?, |f| {
                answer(&f.values, &[f.vectors])
            }),
        }
        Ok(())
    })
}

/// Gathers the problems of a pass, and solves them together at its end.
fn batched<T: Number, const N: usize>(op: Op) -> Contender<T> {
    let mut gathered = Vec::new();
    Contender::new("auto", move |problem, sink| {
        gathered.push(array::<T, N>(problem));
        if gathered.len() == MOST_PROBLEMS || sink.is_checked() {
            let last = gathered.len() - 1;
            match op {
                Op::Svd => sink.deliver(&batch::svd(&gathered), |f| {
                    answer(&f.s[last], &[f.u[last], f.v[last]])
                }),
                _ => sink.deliver(&batch::symmetric_eigen(&gathered), |f| {
                    answer(&f.values[last], &[f.vectors[last]])
                }),
            }
            gathered.clear();
        }
        Ok(())
    })
}

fn array<T: Number, const N: usize>(problem: &Problem<T>) -> [[T; N]; N] {
    let entries = &problem.a[..N * N];
    match problem.layout {
        Layout::ColumnMajor => from_fn(|i| from_fn(|j| entries[j * N + i])),
        Layout::RowMajor => from_fn(|i| from_fn(|j| entries[i * N + j])),
    }
}

fn answer<T: Number, const N: usize>(values: &[T; N], factors: &[[[T; N]; N]]) -> Answer<T> {
    let factor = |k: usize| factors.get(k).map(|f| MatRef::from(f).entries().collect());
    Answer::factors(
        values.to_vec(),
        factor(0).unwrap_or_default(),
        factor(1).unwrap_or_default(),
    )
}
