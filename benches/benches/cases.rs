//! The cases of `cargo xtask bench` under criterion, named SUITE/OP/SIZE/TYPE/SOLVER.

use clap::{Parser, ValueEnum};
use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use scree_bench_harness::cases::{Solver, Suite, Trial, trials};
use scree_bench_harness::name;
use scree_bench_harness::options::{Options, Precision};
use scree_benches::check::Checker;
use scree_benches::input::problems;
use scree_benches::{Number, scree};
use std::time::Duration;

/// Fixed, so that the drawn sizes and criterion's saved baselines carry over from run to run.
const SEED: u64 = 0;

fn all(criterion: &mut Criterion) {
    let mut options = Options::parse_from(["bench", "--type=f64,f32"]);
    options.suite = Suite::value_variants().to_vec();
    for trial in trials(&options, SEED) {
        for solver in trial.case.solvers(&options) {
            match trial.precision {
                Precision::F64 => one::<f64>(criterion, trial, solver),
                Precision::F32 => one::<f32>(criterion, trial, solver),
            }
        }
    }
}

fn one<T: Number>(criterion: &mut Criterion, trial: Trial, solver: Solver) {
    let case = trial.case;
    let mut group = criterion.benchmark_group(format!(
        "{}/{}/{}",
        name(&case.suite),
        name(&case.op),
        case.shape
    ));
    group.sampling_mode(SamplingMode::Flat);
    // Made on first use, so that a case which is filtered out costs nothing.
    let mut prepared = None;
    group.bench_function(
        format!("{}/{}", name(&trial.precision), name(&solver)),
        |bencher| {
            let (contender, problems) = prepared.get_or_insert_with(|| {
                let (mut contender, problems) =
                    (scree::contender::<T>(case, solver), problems(trial, SEED));
                let (answer, _) = contender.answer(&problems[0]).expect("the solver succeeds");
                let errors = Checker::new(&problems).errors(case, 0, &answer);
                errors
                    .and_then(|errors| errors.accept())
                    .expect("the answer is right");
                (contender, problems)
            });
            bencher.iter_custom(|calls| {
                let (passes, rest) = (
                    calls as usize / problems.len(),
                    calls as usize % problems.len(),
                );
                let mut time = |problems, passes| {
                    contender
                        .time(problems, passes)
                        .expect("the solver succeeds")
                };
                time(problems, passes) + time(&problems[..rest], 1)
            });
        },
    );
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = all
}
criterion_main!(benches);
