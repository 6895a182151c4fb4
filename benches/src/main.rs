//! The program behind `cargo xtask bench`.

use anyhow::{Result, ensure};
use clap::Parser;
use scree_bench_harness::options::Options;
use scree_bench_harness::peers::annex;
use scree_bench_harness::process;
use scree_bench_harness::report::Report;
use scree_bench_harness::workers::{Plan, measure};
use scree_tests::allocator::Watching;

#[global_allocator]
static ALLOCATOR: Watching = Watching;

fn main() -> Result<()> {
    if let Some(command) = process::inherited_command()? {
        return process::launch(&command);
    }
    if let Some(library) = annex::inherited_library() {
        return annex::serve(&library);
    }
    if let Some(plan) = Plan::inherited()? {
        return scree_benches::worker::run(&plan);
    }
    let (options, mut report) = (Options::parse(), Report::default());
    if !options.from.is_empty() {
        options
            .from
            .iter()
            .try_for_each(|path| report.add_saved(path))?;
        return report.show(&options);
    }
    ensure!(
        options.chart.is_none() || options.peers.is_some(),
        "--chart needs --peers or --from"
    );
    let outcome = measure(&options, &mut report);
    if !report.rows.is_empty() {
        report.show(&options)?;
    }
    outcome?;
    let failures = report
        .rows
        .iter()
        .filter(|row| row.failure.is_some())
        .count();
    ensure!(
        failures == 0,
        "Scree failed {failures} of {} rows",
        report.rows.len()
    );
    Ok(())
}
