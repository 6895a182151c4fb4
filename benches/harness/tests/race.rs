//! The race and the report, on contenders that state their own time.

use anyhow::ensure;
use clap::Parser;
use scree_bench_harness::cases::{Solver, trials};
use scree_bench_harness::options::Options;
use scree_bench_harness::peers::Peer;
use scree_bench_harness::race::{Entrant, Track};
use scree_bench_harness::report::{PeerResult, Report, Row, Style};
use scree_bench_peers::{Answer, Contender, Layout, Problem};
use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

const RIGHT: f64 = 1.0;
const WRONG: f64 = 2.0;

/// A library, the milliseconds that it claims for a call, and its answer.
type Claim = (Option<Peer>, u64, f64);

/// The entrants after a race, and how often each was called.
fn race(claims: &[Claim]) -> (Vec<Entrant<f64>>, Vec<usize>) {
    let problems = [Problem::dense(vec![1.0], 1, 1, Layout::ColumnMajor)];
    let counters: Vec<Rc<Cell<usize>>> = claims.iter().map(|_| Rc::default()).collect();
    let enter = |(&(peer, millis, value), calls): (&Claim, Rc<Cell<usize>>)| {
        let contender = Contender::new(format!("takes {millis}"), move |_, sink| {
            calls.set(calls.get() + 1);
            sink.report_time(Duration::from_millis(millis));
            sink.deliver(&value, |&value| Answer::values(vec![value]));
            Ok(())
        });
        let mut entrant = Entrant::new(peer, contender);
        entrant.qualify(&problems, &mut |_, answer| {
            ensure!(answer.values == [RIGHT], "wrong value");
            Ok(())
        });
        entrant
    };
    let mut entrants: Vec<_> = claims.iter().zip(counters.clone()).map(enter).collect();
    Track::new(1).race(&mut entrants, &problems, Duration::from_secs(60));
    (entrants, counters.iter().map(|calls| calls.get()).collect())
}

fn row(size: &str, claims: &[Claim]) -> Row {
    let (entrants, _) = race(claims);
    Row {
        trial: trials(
            &Options::parse_from(["bench", "--op=svd", "--size", size]),
            0,
        )[0],
        threads: 1,
        solver: Solver::Auto,
        method: None,
        seconds: entrants[0].seconds(),
        failure: entrants[0].failure.clone(),
        residual: None,
        orthogonality: None,
        bytes: None,
        lapack_bytes: None,
        peers: PeerResult::of(&entrants),
        phases: Vec::new(),
    }
}

/// A win by 8 and a loss by 2, the win against a field whose fastest answer is wrong.
fn win_and_loss() -> Report {
    let (mkl, faer) = (Some(Peer::Mkl), Some(Peer::Faer));
    let win = [
        (None, 2, RIGHT),
        (mkl, 20, RIGHT),
        (mkl, 16, RIGHT),
        (faer, 1, WRONG),
    ];
    let rows = vec![
        row("100", &win),
        row("200", &[(None, 8, RIGHT), (mkl, 4, RIGHT)]),
    ];
    Report {
        notes: vec!["a note".to_owned()],
        rows,
    }
}

fn summary(report: &Report) -> Vec<String> {
    let text = report.tables(Style::Markdown);
    let line = text
        .lines()
        .find(|line| line.contains("square, f64, 1 thread"))
        .unwrap();
    line.split('|')
        .map(|cell| cell.trim().to_owned())
        .skip(2)
        .take(4)
        .collect()
}

#[test]
fn a_wrong_answer_is_never_timed_and_only_a_peer_is_dropped_for_being_slow() {
    let [mkl, faer, nalgebra] = [Peer::Mkl, Peer::Faer, Peer::Nalgebra].map(Some);
    let (entrants, calls) = race(&[
        (None, 900, RIGHT),
        (mkl, 200, RIGHT),
        (faer, 150, WRONG),
        (nalgebra, 900, RIGHT),
    ]);
    assert_eq!(
        entrants.iter().map(Entrant::seconds).collect::<Vec<_>>(),
        [Some(0.9), Some(0.2), None, Some(0.9)]
    );
    assert!(calls[0] > 1);
    assert_eq!(calls[1..], [calls[0], 1, 1]);
}

#[test]
fn ratios_are_to_the_fastest_right_answer_and_losses_count() {
    let report = win_and_loss();
    assert_eq!(summary(&report), ["2", "2.00×", "0.50×", "svd 200"]);
    assert!(
        report
            .tables(Style::Plain)
            .contains("FAILED f64 uniform svd 100, faer takes 1: wrong value")
    );
}

#[test]
fn a_failure_of_ours_leaves_no_mean() {
    let mut report = win_and_loss();
    report
        .rows
        .push(row("300", &[(None, 1, WRONG), (Some(Peer::Mkl), 4, RIGHT)]));
    assert_eq!(summary(&report), ["3", "FAILED", "FAILED", "svd 300"]);
}

#[test]
fn saved_results_give_the_same_tables_and_a_chart() {
    let dir = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (json, svg) = (dir.join("results.json"), dir.join("ratios.svg"));
    let (report, mut saved) = (win_and_loss(), Report::default());
    std::fs::write(&json, serde_json::to_string(&report).unwrap()).unwrap();
    saved.add_saved(&json).unwrap();
    assert_eq!(saved.tables(Style::Plain), report.tables(Style::Plain));
    saved.draw(&svg).unwrap();
    // A dot for each row, and one in the legend.
    assert_eq!(
        std::fs::read_to_string(&svg)
            .unwrap()
            .matches("<circle")
            .count(),
        3
    );
}
