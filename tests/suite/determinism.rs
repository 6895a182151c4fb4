//! Same input, same bits: whatever the threads, the addresses and the other work in the process.

use crate::layouts::{Layout, Stored};
use crate::sweep::{Problem, Report, Sweep, Tuning, both_ways, default_setting, every_set};
use crate::sweep::{everywhere, pairs};
use core_mat::{MatRef, Real};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use scree_tests::matrices::{Kind, Spectrum};
use scree_tests::solvers::{Job, Solver, bits};
use stats::Pca;
use std::fmt::Debug;
use std::sync::{Barrier, LazyLock};

const KINDS: [Kind; 2] = [Kind::Uniform, Kind::Rotated(Spectrum::Clustered)];

static POOLS: LazyLock<[ThreadPool; 4]> = LazyLock::new(|| {
    [1, 2, 3, 8].map(|threads| {
        ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
    })
});

/// Runs the work in each pool in turn, so that no other case competes for the pool's threads.
fn same_on_any_threads(
    report: &mut Report,
    case: &dyn Debug,
    work: &(dyn Fn() -> Vec<u64> + Sync),
) {
    let expected = POOLS[0].install(work);
    for pool in &POOLS[1..] {
        let (same, threads) = (pool.install(work) == expected, pool.current_num_threads());
        check!(report, same, "{case:?}: other bits on {threads} threads");
    }
}

fn solution<T: Real>(solver: Solver, a: MatRef<T>, job: Job) -> Vec<u64> {
    solver.solve(a, job).unwrap().bits()
}

fn solvers_on_any_threads<T: Real>(sweep: &mut Sweep, problems: Vec<Problem>) {
    for problem in problems {
        let a = problem.matrix::<T>();
        for job in problem.jobs() {
            let work = || solution(problem.solver, a.view(), job);
            same_on_any_threads(&mut sweep.report, &(problem, job), &work);
        }
    }
}

#[test]
fn threads_change_no_bit_with_shrunk_tuning() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = both_ways(&[(13, 13), (43, 43), (37, 26), (90, 7)]);
        solvers_on_any_threads::<T>(sweep, Problem::grid(&Solver::all(), &KINDS, &shapes));
    }
    sweep!(every_set(Tuning::Shrunk), check);
}

#[test]
fn threads_change_no_bit_at_real_sizes() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let mut problems = Problem::grid(&Solver::all(), &KINDS[..1], &[(211, 211)]);
        let automatic = [Solver::SVD[0], Solver::EIGEN[0]];
        let kinds = [Kind::Uniform, Kind::Rotated(Spectrum::Geometric)];
        problems.extend(Problem::grid(
            &automatic,
            &kinds,
            &[(613, 613), (20_000, 33)],
        ));
        solvers_on_any_threads::<T>(sweep, problems);
    }
    sweep!(default_setting(), check);
}

#[test]
fn threads_change_no_bit_of_a_product_or_a_pca() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = sweep.pick([(20_000, 21), (60, 1500)], [(150, 9), (14, 45)]);
        let kinds = [Kind::Normal, Kind::Rotated(Spectrum::Geometric)];
        for case @ (kind, (m, n)) in pairs(kinds, shapes) {
            let x = kind.matrix::<T>(m, n, 1);
            let short = if m < n { x.view() } else { x.t() };
            let work = || {
                let pca = Pca::options().scale(true).fit(&x).unwrap();
                let (scores, product) = (pca.transform(&x).unwrap(), short * short.t());
                let parts = [
                    pca.mean(),
                    pca.variance(),
                    scores.as_slice(),
                    product.as_slice(),
                ];
                bits(parts.into_iter().flatten())
            };
            same_on_any_threads(&mut sweep.report, &case, &work);
        }
    }
    sweep!(everywhere(), check);
}

#[test]
fn addresses_change_no_bit() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = [(5, 5), (35, 35), (21, 30), sweep.pick((700, 19), (70, 9))];
        let problems = Problem::grid(&Solver::all(), &KINDS[..1], &shapes);
        let cases = pairs(problems, [Layout::ColMajor, Layout::RowMajor]);
        sweep.each(cases, |&(problem, layout), report| {
            let a = problem.matrix::<T>();
            for job in problem.jobs() {
                // Keeping every copy and answer alive also moves the solver's own buffers.
                let copies = [0, 1, 2, 3, 7, 12].map(|at| Stored::new(a.view(), layout, at));
                let answers = copies
                    .each_ref()
                    .map(|a| problem.solver.solve(a.view(), job).unwrap());
                let same = answers.iter().all(|x| x.bits() == answers[0].bits());
                check!(report, same, "{job:?}: other bits at another address");
            }
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn concurrent_and_nested_callers_change_no_bit() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = sweep.pick([(150, 150), (4000, 30)], [(40, 40), (90, 8)]);
        let problems = Problem::grid(&Solver::all(), &KINDS[..1], &shapes);
        let solve = |p: &Problem| solution(p.solver, p.matrix::<T>().view(), Job::Vectors);
        let expected = Vec::from_iter(problems.iter().map(solve));

        let start = Barrier::new(problems.len());
        let together = std::thread::scope(|scope| {
            let call = |problem| {
                start.wait();
                solve(problem)
            };
            let callers = Vec::from_iter(problems.iter().map(|p| scope.spawn(move || call(p))));
            Vec::from_iter(callers.into_iter().map(|caller| caller.join().unwrap()))
        });
        let mut runs = vec![("many caller threads".to_string(), together)];
        for pool in POOLS.iter() {
            let nested = pool.install(|| problems.par_iter().map(solve).collect());
            runs.push((
                format!("par_iter on {} threads", pool.current_num_threads()),
                nested,
            ));
        }
        for ((how, run), (i, problem)) in pairs(&runs, problems.iter().enumerate()) {
            check!(
                sweep.report,
                run[i] == expected[i],
                "{problem:?}: other bits from {how}"
            );
        }
    }
    sweep!(
        [default_setting(), every_set(Tuning::Shrunk)].concat(),
        check
    );
}
