//! The newest MKL as a server (see `remote`), which is a copy of this program.
//!
//! Two versions of MKL cannot share a process: their symbols have the same names, so the second
//! would silently run the first one's code.

use super::lapack::{Entry, Lapack};
use super::remote::{Reply, Request, Server, read_array};
use crate::options::Precision;
use anyhow::{Context, Result};
use scree_bench_peers::{Answer, Contender, Problem, Scalar};
use std::collections::HashMap;
use std::io::{BufRead, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const LIBRARY_VARIABLE: &str = "SCREE_BENCH_MKL";

pub(super) fn start(library: &Path) -> Result<(Server, String)> {
    Server::start(Command::new(std::env::current_exe()?).env(LIBRARY_VARIABLE, library))
}

/// The library that this process is to serve, if it is an annex.
pub fn inherited_library() -> Option<PathBuf> {
    std::env::var_os(LIBRARY_VARIABLE).map(PathBuf::from)
}

/// Answers requests until its input ends.
pub fn serve(path: &Path) -> Result<()> {
    let library = Lapack::mkl(path)?;
    println!("{}", library.describe()?);
    let (mut single, mut double) = (Held::<f32>::default(), Held::<f64>::default());
    let (mut input, mut line) = (std::io::stdin().lock(), String::new());
    while input.read_line(&mut line)? > 0 {
        let request: Request = serde_json::from_str(&std::mem::take(&mut line))?;
        match request.trial.precision {
            Precision::F32 => single.serve(library, &request, &mut input)?,
            Precision::F64 => double.serve(library, &request, &mut input)?,
        }
    }
    Ok(())
}

/// Some problems, and the contenders that have been set up for them.
#[derive(Default)]
struct Held<T> {
    problems: Vec<Problem<T>>,
    contenders: HashMap<(String, usize), Contender<T>>,
}

impl<T: Scalar> Held<T> {
    fn serve(
        &mut self,
        library: &'static Lapack,
        request: &Request,
        input: &mut impl Read,
    ) -> Result<()> {
        if !request.problems.is_empty() {
            *self = Self::default();
        }
        for header in &request.problems {
            let ((rows, cols), [a, b, ..]) = (header.shape, header.lengths);
            let mut problem =
                Problem::dense(read_array(input, a)?, rows, cols, request.trial.layout);
            problem.b = read_array(input, b)?;
            self.problems.push(problem);
        }
        let (reply, parts) = match self.call(library, request) {
            Ok((Answer { values, u, v, .. }, time)) => {
                let (seconds, parts) = (time.as_secs_f64(), [values, u, v]);
                let lengths = parts.each_ref().map(Vec::len);
                (Reply::Done { seconds, lengths }, parts)
            }
            Err(error) => (
                Reply::Failed {
                    error: format!("{error:#}"),
                },
                Default::default(),
            ),
        };
        let mut output = std::io::stdout().lock();
        writeln!(output, "{}", serde_json::to_string(&reply)?)?;
        for part in &parts {
            output.write_all(bytemuck::cast_slice(part))?;
        }
        Ok(output.flush()?)
    }

    fn call(
        &mut self,
        library: &'static Lapack,
        request: &Request,
    ) -> Result<(Answer<T>, Duration)> {
        let (trial, threads) = (request.trial, request.threads);
        let is_asked_for = |entry: &Entry| entry.name() == request.routine;
        let entry = Entry::all(trial)
            .into_iter()
            .find(is_asked_for)
            .context("no such routine")?;
        let known = self.contenders.entry((entry.name(), threads));
        let contender = known.or_insert_with(|| entry.contender(library, trial, threads));
        match request.passes {
            Some(passes) => Ok((Answer::default(), contender.time(&self.problems, passes)?)),
            None => contender.answer(self.problems.first().context("no problem")?),
        }
    }
}
