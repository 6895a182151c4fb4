//! The checks accept right answers and refuse damaged ones.

use clap::Parser;
use scree_bench_harness::cases::{Solver, trials};
use scree_bench_harness::options::Options;
use scree_bench_peers::Answer;
use scree_benches::check::Checker;
use scree_benches::input::problems;
use scree_benches::{Number, scree};

fn parts<T>(answer: &mut Answer<T>) -> [&mut Vec<T>; 3] {
    [&mut answer.values, &mut answer.u, &mut answer.v]
}

fn damage_is_found<T: Number>(selection: &str, sizes: &str) {
    let options = Options::parse_from(["bench", selection, sizes, "--layout=column,row"]);
    for trial in trials(&options, 0) {
        let (case, problems) = (trial.case, problems::<T>(trial, 0, None).unwrap());
        let (right, _) = scree::contender(case, Solver::Auto, &problems[0])
            .answer(&problems[0])
            .unwrap();
        let verdict =
            |answer: &Answer<T>| Checker::new(&problems).errors(case, 0, answer)?.accept();
        verdict(&right).unwrap_or_else(|error| panic!("{trial:?}: {error}"));
        for part in 0..3 {
            for shift in [0.5, f64::NAN] {
                let mut wrong = right.clone();
                let Some(entry) = parts(&mut wrong).into_iter().nth(part).unwrap().first_mut()
                else {
                    continue;
                };
                *entry += T::from_f64(shift * (1.0 + entry.to_f64().abs()));
                assert!(
                    verdict(&wrong).is_err(),
                    "{trial:?}, part {part} moved by {shift}"
                );
            }
        }
    }
}

#[test]
fn damage_to_any_part_of_any_answer_is_found() {
    let ops = "--op=multiply,svd,singular-values,eigen,eigenvalues,pca";
    damage_is_found::<f64>(ops, "--size=12,30x7,7x30");
    damage_is_found::<f32>(ops, "--size=12,30x7,7x30");
}

#[test]
fn damage_to_a_solution_or_an_inverse_is_found() {
    damage_is_found::<f64>("--suite=factor", "--size=40");
    damage_is_found::<f32>("--suite=factor", "--size=40");
}

#[test]
fn damage_to_the_answer_of_a_task_is_found() {
    for suites in [
        "--suite=truncated,least-squares,solve,awkward,pca",
        "--suite=impute,regression",
    ] {
        let sizes = if suites.contains("impute") {
            "--size=600x40"
        } else {
            "--size=40,90x30,30x90"
        };
        damage_is_found::<f64>(suites, sizes);
        damage_is_found::<f32>(suites, sizes);
    }
}

#[test]
fn damage_to_a_sparse_solution_or_a_mode_is_found() {
    damage_is_found::<f64>("--suite=sparse-factor,modes", "--size=200");
}
