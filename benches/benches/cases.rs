//! The cases of `cargo xtask bench` under criterion, named SUITE/OP/SIZE/TYPE/SOLVER.

use clap::{Parser, ValueEnum};
use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use scree_bench_harness::cases::{Solver, Suite, Trial, trials};
use scree_bench_harness::name;
use scree_bench_harness::options::{Input, Options, Precision};
use scree_bench_harness::tasks::lacks_data;
use scree_benches::check::Checker;
use scree_benches::input::problems;
use scree_benches::{Number, scree};
use std::path::Path;
use std::time::Duration;

/// Fixed, so that the drawn sizes and criterion's saved baselines carry over from run to run.
const SEED: u64 = 0;

fn all(criterion: &mut Criterion) {
    let mut options = Options::parse_from(["bench", "--type=f64,f32"]);
    options.suite = Suite::value_variants().to_vec();
    // A whole process is measured through `scree-bench`, which is not this program.
    options.suite.retain(|&suite| suite != Suite::Program);
    let data = options.data_directory();
    let mut trials = trials(&options, SEED);
    trials.retain(|trial| !lacks_data(trial.case, &options));
    for trial in trials {
        for solver in trial.case.solvers(&options) {
            match trial.precision {
                Precision::F64 => one::<f64>(criterion, trial, solver, data.as_deref()),
                Precision::F32 => one::<f32>(criterion, trial, solver, data.as_deref()),
            }
        }
    }
}

fn one<T: Number>(criterion: &mut Criterion, trial: Trial, solver: Solver, data: Option<&Path>) {
    let case = trial.case;
    let input = trial.input.filter(|&input| input != Input::Uniform);
    let input = input.map_or(String::new(), |input| name(&input) + " ");
    let mut group = criterion.benchmark_group(format!(
        "{}/{}/{input}{}",
        name(&case.suite),
        name(&case.op),
        case.size()
    ));
    group.sampling_mode(SamplingMode::Flat);
    // Made on first use, so that a case which is filtered out costs nothing.
    let mut prepared = None;
    group.bench_function(
        format!("{}/{}", name(&trial.precision), name(&solver)),
        |bencher| {
            let (contender, problems) = prepared.get_or_insert_with(|| {
                let problems = problems::<T>(trial, SEED, data).expect("the input is there");
                let mut contender = scree::contender(case, solver, &problems[0]);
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
