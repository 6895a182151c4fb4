//! Runs the measurements in one new process for each thread count.
//!
//! Every library reads its thread count and its kernels from the environment once, at start-up. A
//! new process lets Scree and faer be called from the main thread with rayon's global pool, as a
//! program would call them, and it keeps the rows that are done if a library crashes.

use crate::cases::{Suite, Trial, trials};
use crate::options::Options;
use crate::peers::{Peer, configure};
use crate::report::{Report, Row};
use crate::tasks::lacks_data;
use crate::{name, process};
use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde::{Deserialize, Serialize};
use std::hash::{BuildHasher, RandomState};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use sysinfo::{CpuRefreshKind, RefreshKind, System};

const PLAN_VARIABLE: &str = "SCREE_BENCH_PLAN";

const NEED_DATA: &str = "need the MED collection or SuiteSparse; give --data DIR or set SCREE_DATA";

/// What one worker process measures.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    /// The command line.
    pub options: Options,
    /// The seed of sizes and matrices.
    pub seed: u64,
    /// The threads that every library gets.
    pub threads: usize,
    /// The peers that are installed, and where.
    pub peers: Vec<(Peer, PathBuf)>,
    /// The trial in which the last worker was stuck in faer. This one goes on from it, without faer there.
    pub stuck: Option<Trial>,
}

impl Plan {
    /// The plan of this process, if it is a worker.
    pub fn inherited() -> Result<Option<Self>> {
        let plan = std::env::var(PLAN_VARIABLE).ok();
        Ok(plan.map(|plan| serde_json::from_str(&plan)).transpose()?)
    }
}

/// What a worker tells the process that started it.
#[derive(Serialize, Deserialize)]
pub enum Event {
    /// A line for the report's header.
    Note(String),
    /// A trial begins.
    Started(Trial),
    /// A result.
    Finished(Box<Row>),
    /// A call to faer has not returned, and the worker is ending.
    Stuck(Trial),
}

impl Event {
    /// Sends it, as a line of JSON.
    pub fn send(&self) -> Result<()> {
        println!("{}", serde_json::to_string(self)?);
        Ok(())
    }
}

/// Measures what the options select. After an error, `report` holds what was done before it.
pub fn measure(options: &Options, report: &mut Report) -> Result<()> {
    let seed = options
        .seed
        .unwrap_or_else(|| RandomState::new().hash_one(0) % 1_000_000);
    let mut trials = trials(options, seed);
    ensure!(
        !trials.is_empty(),
        "no case has this combination of --suite, --op, --solver and --size"
    );
    let skipped = trials
        .extract_if(.., |trial| lacks_data(trial.case, options))
        .count();
    ensure!(!trials.is_empty(), "these rows {NEED_DATA}");
    if trials
        .iter()
        .any(|trial| trial.case.suite == Suite::Program)
    {
        process::build_scree()?;
    }
    let cores = std::thread::available_parallelism()?;
    report.note(format!("{}, {cores} cores; --seed {seed}", processor()));
    if skipped > 0 {
        report.note(format!("SKIPPED: {skipped} rows that {NEED_DATA}"));
    }
    let peers = install_peers(options, &trials, report);
    note_other_work(report);
    let counts = if options.threads.is_empty() {
        &vec![cores]
    } else {
        &options.threads
    };
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {msg}")?;
    let progress = ProgressBar::new((trials.len() * counts.len()) as u64).with_style(style);
    let outcome = counts.iter().try_for_each(|threads| {
        let mut plan = Plan {
            options: options.clone(),
            seed,
            threads: threads.get(),
            peers: peers.clone(),
            stuck: None,
        };
        while let Some(trial) = supervise(&plan, &progress, report)? {
            plan.stuck = Some(trial);
        }
        Ok(())
    });
    progress.finish_and_clear();
    note_other_work(report);
    outcome
}

fn processor() -> String {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
    let brand = system.cpus().first().map(|cpu| cpu.brand().trim());
    brand.unwrap_or(std::env::consts::ARCH).to_owned()
}

/// Threads that wait for each other by spinning slow down tenfold when they lose a core, so on a
/// busy machine the ratios flatter Scree.
fn note_other_work(report: &mut Report) {
    let mut system = System::new();
    system.refresh_cpu_usage();
    std::thread::sleep(sysinfo::MINIMUM_CPU_UPDATE_INTERVAL);
    system.refresh_cpu_usage();
    let busy_cores = system.cpus().iter().map(|cpu| cpu.cpu_usage() / 100.0);
    if busy_cores.sum::<f32>() > 0.5 {
        report.note("BUSY: other programs were using the CPU; do not quote these times".to_owned());
    }
}

/// Installs the chosen peers that have a case to run in.
fn install_peers(options: &Options, trials: &[Trial], report: &mut Report) -> Vec<(Peer, PathBuf)> {
    let mut installed = Vec::new();
    for peer in options.chosen_peers() {
        if trials.iter().any(|trial| peer.competes_in(trial.case)) {
            match peer.install() {
                Ok(path) => installed.push((peer, path)),
                Err(error) => report.note(absence(peer, &error)),
            }
        }
    }
    installed
}

/// The note that says why a peer is missing.
pub fn absence(peer: Peer, error: &anyhow::Error) -> String {
    format!("{}: COULD NOT RUN: {error:#}", name(&peer))
}

/// Runs `call`, and ends this worker if it takes longer than `patience`. faer's partial solvers have a
/// loop with no bound, which they can fail to leave, and a thread cannot be stopped from outside.
pub fn with_deadline<R>(trial: Trial, patience: Duration, call: impl FnOnce() -> R) -> R {
    let (_alive, watch) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        if watch.recv_timeout(patience) == Err(mpsc::RecvTimeoutError::Timeout) {
            std::process::exit(Event::Stuck(trial).send().is_err().into());
        }
    });
    call()
}

/// Runs one worker, and gives the trial in which it was stuck, if it was.
fn supervise(plan: &Plan, progress: &ProgressBar, report: &mut Report) -> Result<Option<Trial>> {
    let mut command = Command::new(std::env::current_exe()?);
    configure(&mut command, plan.threads, plan.options.isa);
    command.env(PLAN_VARIABLE, serde_json::to_string(plan)?);
    let mut worker = command.stdout(Stdio::piped()).spawn()?;
    let (mut doing, mut stuck) = ("starting".to_owned(), None);
    for line in BufReader::new(worker.stdout.take().context("no pipe")?).lines() {
        let line = line?;
        match serde_json::from_str(&line) {
            Ok(Event::Note(note)) => report.note(note),
            Ok(Event::Finished(row)) => report.rows.push(*row),
            Ok(Event::Stuck(trial)) => {
                report.note(format!(
                    "faer: DID NOT FINISH while {doing}, so it is left out of that row"
                ));
                progress.dec(1);
                stuck = Some(trial);
            }
            Ok(Event::Started(trial)) => {
                doing = format!("measuring {} {}", name(&trial.precision), trial.case);
                progress.set_message(doing.clone());
                progress.inc(1);
            }
            // LAPACK prints its complaints to standard output.
            Err(_) => progress.suspend(|| eprintln!("{line}")),
        }
    }
    let status = worker.wait()?;
    ensure!(status.success(), "stopped while {doing} ({status})");
    Ok(stuck)
}
