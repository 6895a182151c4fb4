//! A peer in another process, which holds the problems and times its own calls.
//!
//! Such a *server* first prints a line that describes it. Each request is then a line of JSON,
//! followed by the raw bytes of any problems that it does not hold yet. Each reply is a line of
//! JSON, followed by the raw bytes of the answer if one was asked for.

use super::on_threads;
use crate::cases::Trial;
use anyhow::{Context, Result, bail, ensure};
use scree_bench_peers::{Accuracy, Answer, Contender, Pattern, Problem, Run, Scalar};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::rc::Rc;
use std::time::Duration;

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub trial: Trial,
    pub routine: String,
    pub threads: usize,
    /// The passes to time, or none for one call and its answer.
    pub passes: Option<usize>,
    /// Those that replace the ones held, if any do.
    pub problems: Vec<Header>,
}

/// What the trial does not say of a problem.
#[derive(Serialize, Deserialize)]
pub struct Header {
    pub shape: (usize, usize),
    /// The lengths of `a`, `b`, and the offsets and columns of the pattern, which follow in that order.
    pub lengths: [usize; 4],
    stride: usize,
    accuracy: Accuracy,
    documents: Vec<String>,
    file: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Reply {
    /// The lengths are those of the answer's `values`, `u` and `v`.
    Done {
        seconds: f64,
        lengths: [usize; 3],
    },
    Failed {
        error: String,
    },
}

/// A running server.
#[derive(Clone)]
pub struct Server(Rc<RefCell<Link>>);

struct Link {
    child: Child,
    replies: BufReader<ChildStdout>,
    /// The trial, address and number of the problems that it holds.
    held: Option<(Trial, usize, usize)>,
}

impl Server {
    /// The server, and its description of itself.
    pub fn start(command: &mut Command) -> Result<(Self, String)> {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let replies = BufReader::new(child.stdout.take().context("no pipe from its process")?);
        let mut link = Link {
            child,
            replies,
            held: None,
        };
        let description = link.line()?;
        Ok((Self(Rc::new(RefCell::new(link))), description))
    }

    /// One of its routines on this many threads.
    pub fn contender<T: Scalar>(
        &self,
        trial: Trial,
        routine: &str,
        threads: usize,
    ) -> Contender<T> {
        let call = Call {
            server: self.clone(),
            trial,
            routine: routine.to_owned(),
            threads,
        };
        Contender::running(on_threads(routine, threads), call)
    }
}

struct Call {
    server: Server,
    trial: Trial,
    routine: String,
    threads: usize,
}

impl<T: Scalar> Run<T> for Call {
    fn answer(&mut self, problem: &Problem<T>) -> Result<(Answer<T>, Duration)> {
        self.ask(std::slice::from_ref(problem), None)
    }

    fn time(&mut self, problems: &[Problem<T>], passes: usize) -> Result<Duration> {
        Ok(self.ask(problems, Some(passes))?.1)
    }
}

impl Call {
    fn ask<T: Scalar>(
        &self,
        problems: &[Problem<T>],
        passes: Option<usize>,
    ) -> Result<(Answer<T>, Duration)> {
        let link = &mut *self.server.0.borrow_mut();
        let these = (self.trial, problems.as_ptr().addr(), problems.len());
        let new = if link.held.replace(these) == Some(these) {
            &[]
        } else {
            problems
        };
        let request = Request {
            trial: self.trial,
            routine: self.routine.clone(),
            threads: self.threads,
            passes,
            problems: new.iter().map(Header::of).collect(),
        };
        link.send(&request, new)
            .context("its process stopped reading")?;
        link.receive()
    }
}

impl Header {
    fn of<T>(problem: &Problem<T>) -> Self {
        let pattern = problem.pattern.as_ref();
        let (offsets, columns) = pattern.map_or((0, 0), |p| (p.offsets.len(), p.columns.len()));
        Self {
            shape: (problem.rows, problem.cols),
            lengths: [problem.a.len(), problem.b.len(), offsets, columns],
            stride: problem.stride,
            accuracy: problem.accuracy,
            documents: problem.documents.clone(),
            file: problem.file.as_ref().map(|file| file.to_path_buf()),
        }
    }
}

impl Link {
    fn send<T: Scalar>(&mut self, request: &Request, problems: &[Problem<T>]) -> Result<()> {
        let mut pipe = BufWriter::new(self.child.stdin.as_mut().context("no pipe")?);
        writeln!(pipe, "{}", serde_json::to_string(request)?)?;
        for problem in problems {
            pipe.write_all(bytemuck::cast_slice(&problem.a))?;
            pipe.write_all(bytemuck::cast_slice(&problem.b))?;
            if let Some(Pattern { offsets, columns }) = &problem.pattern {
                pipe.write_all(bytemuck::cast_slice(offsets))?;
                pipe.write_all(bytemuck::cast_slice(columns))?;
            }
        }
        Ok(pipe.flush()?)
    }

    fn receive<T: Scalar>(&mut self) -> Result<(Answer<T>, Duration)> {
        let line = self.line()?;
        match serde_json::from_str(&line).context(line)? {
            Reply::Failed { error } => bail!(error),
            Reply::Done { seconds, lengths } => {
                let [values, u, v] = lengths.map(|length| read_array(&mut self.replies, length));
                Ok((
                    Answer::factors(values?, u?, v?),
                    Duration::from_secs_f64(seconds),
                ))
            }
        }
    }

    fn line(&mut self) -> Result<String> {
        let mut line = String::new();
        ensure!(
            self.replies.read_line(&mut line)? > 0,
            "its process has ended"
        );
        Ok(line.trim().to_owned())
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it. Its results are in, so its status is of no use.
        let _ = self.child.wait();
    }
}

/// The next `length` numbers.
pub fn read_array<T: Scalar>(pipe: &mut impl Read, length: usize) -> Result<Vec<T>> {
    let mut array = bytemuck::zeroed_vec(length);
    pipe.read_exact(bytemuck::cast_slice_mut(&mut array))?;
    Ok(array)
}
