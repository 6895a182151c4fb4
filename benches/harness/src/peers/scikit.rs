//! scikit-learn as a contender: a Python process that holds the data and times its own calls.

use super::install::output;
use crate::cases::Trial;
use crate::options::Precision;
use anyhow::{Context, Result};
use scree_bench_peers::{Answer, Contender, Layout, Problem, Scalar};
use serde::Deserialize;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

const SCRIPT: &str = include_str!("scikit.py");

/// Its version, and the BLAS kernels under it.
pub fn describe(python: &Path) -> Result<String> {
    Ok(output(Command::new(python).args(["-c", SCRIPT]))?
        .trim()
        .to_owned())
}

/// A contender for a trial that has a single problem.
pub fn contender<T: Scalar>(python: PathBuf, trial: Trial) -> Contender<T> {
    let mut running = None;
    Contender::new("PCA", move |problem: &Problem<T>, sink| {
        let process = match &mut running {
            Some(process) => process,
            None => running.insert(Process::start(
                &python,
                trial,
                bytemuck::cast_slice(&problem.a),
            )?),
        };
        let fit = process.fit()?;
        sink.report_time(Duration::from_secs_f64(fit.seconds));
        sink.deliver(&fit, |fit| {
            Answer::values(fit.variance.iter().map(|&x| T::nearest(x)).collect())
        });
        Ok(())
    })
}

#[derive(Deserialize)]
struct Fit {
    seconds: f64,
    variance: Vec<f64>,
}

struct Process(Child);

impl Process {
    fn start(python: &Path, trial: Trial, data: &[u8]) -> Result<Self> {
        let shape = trial.case.shape;
        let child = Command::new(python)
            .args([
                "-c",
                SCRIPT,
                &shape.rows.to_string(),
                &shape.cols.to_string(),
            ])
            .arg(if trial.precision == Precision::F32 {
                "float32"
            } else {
                "float64"
            })
            .arg(if trial.layout == Layout::RowMajor {
                "C"
            } else {
                "F"
            })
            .arg(serde_json::to_string(&trial.case.keep)?)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut process = Self(child);
        process.send(data)?;
        Ok(process)
    }

    fn send(&mut self, bytes: &[u8]) -> Result<()> {
        let pipe = self.0.stdin.as_mut().context("no pipe to Python")?;
        pipe.write_all(bytes).context("Python stopped reading")
    }

    fn fit(&mut self) -> Result<Fit> {
        self.send(b"\n")?;
        let mut line = String::new();
        BufReader::new(self.0.stdout.as_mut().context("no pipe from Python")?)
            .read_line(&mut line)?;
        serde_json::from_str(&line).context("Python gave no result")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it. Its results are in, so its status is of no use.
        let _ = self.0.wait();
    }
}
