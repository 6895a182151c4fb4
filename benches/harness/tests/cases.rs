//! Which cases the options select.

use clap::Parser;
use scree_bench_harness::cases::{Case, Solver, Suite, cases, trials};
use scree_bench_harness::options::Options;
use scree_bench_harness::peers::Peer;
use scree_bench_peers::Layout;

fn options(line: &str) -> Result<Options, clap::Error> {
    Options::try_parse_from(std::iter::once("bench").chain(line.split_whitespace()))
}

fn selected(line: &str, seed: u64) -> Vec<Case> {
    cases(&options(line).unwrap(), seed)
}

fn names(line: &str) -> Vec<String> {
    selected(line, 0).iter().map(Case::to_string).collect()
}

#[test]
fn the_seed_alone_decides_the_drawn_sizes() {
    for (line, suite) in [
        ("--suite square", Suite::Square),
        ("--suite tall", Suite::Tall),
        ("--suite jacobi", Suite::Jacobi),
    ] {
        assert_ne!(selected(line, 1), selected(line, 2));
        let mut among_all = selected("", 1);
        among_all.retain(|case| case.suite == suite);
        assert_eq!(selected(line, 1), among_all);
    }
}

#[test]
fn tall_shapes_are_at_least_three_to_one_and_come_both_ways_up() {
    for seed in 0..100 {
        let tall = selected("--suite tall --op svd", seed);
        assert!(
            tall.iter()
                .all(|case| case.shape.max() >= 3 * case.shape.min())
        );
        assert_eq!(
            2 * tall
                .iter()
                .filter(|case| case.shape.rows > case.shape.cols)
                .count(),
            tall.len()
        );
    }
}

#[test]
fn any_size_runs_in_the_suite_of_its_shape() {
    assert_eq!(
        names("--size 7,301,90x13 --op svd"),
        ["svd 301", "svd 90x13", "svd 7"]
    );
    assert_eq!(
        names("--size 90x13"),
        ["svd 90x13", "singular-values 90x13"]
    );
    assert_eq!(names("--size 77 --op multiply"), ["multiply 77"]);
    assert_eq!(names("--size 60000x784 --op pca"), ["pca 60000x784 k=50"]);
    assert_eq!(names("--size 90x13 --suite classic"), ["svd 90x13"]);
}

#[test]
fn a_task_takes_any_size_but_med_does_not() {
    assert_eq!(
        names("--size 400x40 --op truncated-svd"),
        [
            "truncated-svd 400x40 k=10",
            "truncated-svd flat 400x40 k=10",
            "truncated-svd Zipf 400x40 k=10"
        ]
    );
    assert_eq!(
        names("--size 90x13 --suite least-squares"),
        ["least-squares 90x13"]
    );
    assert_eq!(names("--size 90x13 --suite text"), [""; 0]);
}

#[test]
fn the_plain_run_leaves_out_the_long_tasks() {
    let has = |line, row: &str| names(line).iter().any(|name| name == row);
    assert!(has("", "least-squares 100000x50") && !has("", "impute 100000x50"));
    assert!(has("--peers", "impute 100000x50") && has("--suite impute", "impute 100000x50"));
}

#[test]
fn bad_values_are_refused() {
    for line in [
        "--size 0",
        "--size 3x",
        "--size 99999x99999",
        "--threads 0",
        "--budget=-1",
        "--peers=blis",
        "--from a --peers",
    ] {
        assert!(options(line).is_err(), "{line}");
    }
}

#[test]
fn solvers_are_compared_with_each_other_or_one_with_the_peers() {
    let solvers = |line| selected(line, 0)[0].solvers(&options(line).unwrap());
    use Solver::*;
    assert_eq!(
        solvers("--size 100 --op eigen"),
        [Auto, ImplicitQr, DivideConquer, Jacobi]
    );
    assert_eq!(solvers("--size 100 --op eigen --peers"), [Auto]);
    assert_eq!(solvers("--size 3000 --op svd --solver jacobi"), [Jacobi]);
    assert_eq!(solvers("--suite classic --op svd"), [GolubKahan]);
}

#[test]
fn peers_are_none_all_or_some() {
    let peers = |line| options(line).unwrap().chosen_peers();
    assert_eq!(peers(""), []);
    assert_eq!(peers("--peers").len(), 8);
    assert_eq!(peers("--peers=faer,mkl"), [Peer::Mkl, Peer::Faer]);
}

#[test]
fn pca_has_its_own_input_in_rows() {
    let pca = trials(&options("--suite pca --input graded,low-rank").unwrap(), 0);
    assert_eq!(pca.len(), 9);
    assert!(
        pca.iter()
            .all(|trial| trial.input.is_none() && trial.layout == Layout::RowMajor)
    );
}
