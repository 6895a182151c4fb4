//! A whole process as a contender: it reads the problem's file, and prints values as JSON.
//!
//! The peak memory that the system records for a child starts at its parent's. Each run is
//! therefore started by a *launcher*, a new and small copy of this program.

use crate::peers::install::output;
use anyhow::{Context, Result, ensure};
use scree_bench_peers::{Answer, Contender, Problem, Scalar};
use serde::{Deserialize, Serialize};
use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

const COMMAND_VARIABLE: &str = "SCREE_BENCH_COMMAND";

/// What the launcher saw.
#[derive(Serialize, Deserialize)]
struct Run {
    time: Duration,
    resident_bytes: Option<usize>,
    printed: String,
}

/// What the process prints.
#[derive(Deserialize)]
struct Printed {
    #[serde(alias = "variance", alias = "singular_values")]
    values: Vec<f64>,
}

/// The `scree` program, which lies beside this one.
pub fn scree() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(format!("scree{EXE_SUFFIX}")))
}

/// Builds `scree` in the profile of this program.
pub(crate) fn build_scree() -> Result<()> {
    let profile = if cfg!(debug_assertions) {
        "dev"
    } else {
        "release"
    };
    let status = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["build", "--package", "scree-cli", "--profile", profile])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .status()
        .context("cannot start cargo")?;
    ensure!(status.success(), "cannot build the scree program");
    Ok(())
}

/// A contender that runs `command` with the name of the problem's file added.
pub fn contender<T: Scalar>(routine: &str, command: Vec<OsString>) -> Contender<T> {
    Contender::new(routine, move |problem: &Problem<T>, sink| {
        let file = problem.file.as_ref().context("the problem has no file")?;
        let command = serde_json::to_string(&[&command[..], &[file.as_os_str().into()]].concat())?;
        let mut launcher = Command::new(std::env::current_exe()?);
        let run: Run = serde_json::from_str(&output(launcher.env(COMMAND_VARIABLE, command))?)?;
        let Printed { values } = serde_json::from_str(&run.printed)?;
        sink.report_time(run.time);
        sink.deliver(&values, |values| Answer {
            resident_bytes: run.resident_bytes,
            ..Answer::values(values.iter().map(|&x| T::nearest(x)).collect())
        });
        Ok(())
    })
}

/// The command that this process is to launch, if it is a launcher.
pub fn inherited_command() -> Result<Option<Vec<OsString>>> {
    let command = std::env::var(COMMAND_VARIABLE).ok();
    Ok(command
        .map(|command| serde_json::from_str(&command))
        .transpose()?)
}

/// Runs the command, and prints what it took.
pub fn launch(command: &[OsString]) -> Result<()> {
    let (program, arguments) = command.split_first().context("no command")?;
    let start = Instant::now();
    let printed = output(Command::new(program).args(arguments))?;
    let run = Run {
        time: start.elapsed(),
        resident_bytes: peak_of_children(),
        printed,
    };
    println!("{}", serde_json::to_string(&run)?);
    Ok(())
}

#[cfg(unix)]
fn peak_of_children() -> Option<usize> {
    // SAFETY: the struct is all integers, and the call only fills it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        (libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage) == 0).then_some(usage)
    };
    let unit = if cfg!(target_vendor = "apple") {
        1
    } else {
        1024
    };
    Some(usage?.ru_maxrss as usize * unit)
}

#[cfg(not(unix))]
fn peak_of_children() -> Option<usize> {
    None
}
