//! The benchmark program from end to end, on small sizes.

use scree_bench_harness::report::Report;
use std::process::{Command, Output};

fn bench(line: &str) -> Output {
    let mut program = Command::new(env!("CARGO_BIN_EXE_scree-bench"));
    program
        .arg("--budget=0")
        .args(line.split(' '))
        .output()
        .unwrap()
}

fn report(line: &str) -> Report {
    let output = bench(&format!("--json {line}"));
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn every_setting_gets_a_checked_row() {
    let settings = "--type f64,f32 --threads 1,2 --input graded,clustered --layout column,row";
    let report = report(&format!(
        "--size 150x90 --op svd --solver auto --seed 7 {settings}"
    ));
    assert_eq!(report.rows.len(), 16);
    assert!(report.notes[0].ends_with("--seed 7"));
    assert!(
        report
            .rows
            .iter()
            .all(|row| row.seconds.is_some() && row.residual.unwrap() > 0.0)
    );
}

#[test]
fn memory_counts_the_results() {
    let rows = report("--size 200 --op svd,singular-values --solver auto").rows;
    let factor = 200 * 200 * size_of::<f64>();
    assert!(rows[0].bytes.unwrap() >= 2 * factor);
    assert!(rows[1].bytes < rows[0].bytes);
}

#[test]
fn a_failure_is_shown_and_sets_the_exit_status() {
    let output = bench("--size 1x5 --op pca");
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stdout).contains("FAILED f64 pca 1x5"));
}

#[test]
fn rows_on_med_need_its_directory() {
    let output = bench("--suite text --data no-such-directory");
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("MED.ALL"));
}

#[test]
fn filters_that_leave_nothing_are_an_error() {
    let output = bench("--size 9x4 --op eigen");
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("no case"));
}
