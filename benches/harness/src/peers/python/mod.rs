//! Python's libraries as contenders: a process that holds the problem and times its own calls.
//!
//! A peer's script defines its routines, and `serve.py`, which is added to it, says how they are called.

use super::Peer;
use super::install::output;
use crate::cases::Case;
use anyhow::{Context, Result, bail};
use scree_bench_peers::{Answer, Contender, Layout, Op, Pattern, Problem, Scalar};
use serde::Deserialize;
use serde_json::json;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

fn script(peer: Peer) -> &'static str {
    match peer {
        Peer::Pandas => include_str!("with_pandas.py"),
        Peer::Scipy => concat!(include_str!("with_scipy.py"), include_str!("serve.py")),
        _ => concat!(include_str!("with_scikit.py"), include_str!("serve.py")),
    }
}

/// The functions of a peer's script that do an operation.
pub fn routines(peer: Peer, op: Op) -> &'static [&'static str] {
    match (peer, op) {
        (Peer::Scipy, Op::TruncatedSvd) => &["arpack", "propack"],
        (Peer::Scipy, Op::TruncatedEigen) => &["eigsh"],
        (Peer::Scipy, Op::LowRank) => &["arpack", "propack", "svd"],
        (Peer::Scipy, Op::Rank) => &["matrix_rank"],
        (Peer::Scipy, Op::ConditionNumber) => &["cond"],
        (Peer::Scipy, Op::SpectralNorm) => &["spectral_norm"],
        (Peer::Scipy, Op::NuclearNorm) => &["nuclear_norm"],
        (Peer::Scipy, Op::NullSpace) => &["null_space"],
        (Peer::Scipy, Op::Range) => &["orth"],
        (Peer::Scipy, Op::PseudoInverse) => &["pinv"],
        (Peer::Scipy, Op::Polar) => &["polar"],
        (Peer::Scipy, Op::NearestRotation) => &["kabsch"],
        (Peer::Scipy, Op::GeneralizedEigen) => &["eigh"],
        (Peer::Scipy, Op::ImputeLowRank) => &["svd_loop"],
        (Peer::ScikitLearn, Op::Pca) => &["pca"],
        (Peer::ScikitLearn, Op::Impute) => &["iterative_imputer"],
        (Peer::ScikitLearn, Op::Regression) => &["pca_regression"],
        (Peer::ScikitLearn, Op::Lsa) => &["randomized_lsa", "arpack_lsa"],
        (Peer::ScikitLearn, Op::Lda) => &["lda", "parallel_lda"],
        _ => &[],
    }
}

/// Its version, and the BLAS kernels under it.
pub fn describe(python: &Path, peer: Peer) -> Result<String> {
    Ok(output(Command::new(python).args(["-c", script(peer)]))?
        .trim()
        .to_owned())
}

/// What a peer enters in a case that has a single problem.
pub fn contenders<T: Scalar>(python: &Path, peer: Peer, case: Case) -> Vec<Contender<T>> {
    if peer == Peer::Pandas {
        let command = vec![python.into(), "-c".into(), script(peer).into()];
        return vec![crate::process::contender("read_csv, PCA", command)];
    }
    let contender = |&routine: &&'static str| {
        let (python, mut running) = (python.to_owned(), None);
        Contender::new(routine, move |problem: &Problem<T>, sink| {
            let server = match &mut running {
                Some(server) => server,
                None => {
                    let mut server = Server::start(&python, peer, routine)?;
                    server.hand_over(problem, case.keep)?;
                    running.insert(server)
                }
            };
            let (time, answer) = server.call(sink.is_checked())?;
            sink.report_time(time);
            sink.deliver(&answer, Answer::clone);
            Ok(())
        })
    };
    routines(peer, case.op).iter().map(contender).collect()
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Reply {
    Done { seconds: f64, lengths: [usize; 3] },
    Failed { error: String },
}

struct Server {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Server {
    fn start(python: &Path, peer: Peer, routine: &str) -> Result<Self> {
        let mut child = Command::new(python)
            .args(["-c", script(peer), routine])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let replies = BufReader::new(child.stdout.take().context("no pipe from Python")?);
        Ok(Self { child, replies })
    }

    fn hand_over<T: Scalar>(&mut self, problem: &Problem<T>, keep: Option<usize>) -> Result<()> {
        let none = Pattern::default();
        let Pattern { offsets, columns } = problem.pattern.as_ref().unwrap_or(&none);
        let header = json!({
            "shape": [problem.rows, problem.cols],
            "dtype": format!("f{}", size_of::<T>()),
            "order": if problem.layout == Layout::RowMajor { "C" } else { "F" },
            "lengths": [problem.a.len(), problem.b.len(), offsets.len(), columns.len()],
            "k": keep,
            "accuracy": problem.accuracy,
            "documents": problem.documents,
        });
        self.send(format!("{header}\n").as_bytes())?;
        self.send(bytemuck::cast_slice(&problem.a))?;
        self.send(bytemuck::cast_slice(&problem.b))?;
        self.send(bytemuck::cast_slice(offsets))?;
        self.send(bytemuck::cast_slice(columns))
    }

    fn send(&mut self, bytes: &[u8]) -> Result<()> {
        let pipe = self.child.stdin.as_mut().context("no pipe to Python")?;
        pipe.write_all(bytes).context("Python stopped reading")
    }

    /// The answer is empty unless it is wanted.
    fn call<T: Scalar>(&mut self, wants_answer: bool) -> Result<(Duration, Answer<T>)> {
        self.send(if wants_answer { b"answer\n" } else { b"time\n" })?;
        let mut line = String::new();
        self.replies.read_line(&mut line)?;
        match serde_json::from_str(&line).context("Python gave no result")? {
            Reply::Failed { error } => bail!(error),
            Reply::Done { seconds, lengths } => {
                let mut parts = lengths.map(bytemuck::zeroed_vec::<T>);
                for part in &mut parts {
                    self.replies.read_exact(bytemuck::cast_slice_mut(part))?;
                }
                let [values, u, v] = parts;
                Ok((
                    Duration::from_secs_f64(seconds),
                    Answer::factors(values, u, v),
                ))
            }
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it. Its results are in, so its status is of no use.
        let _ = self.child.wait();
    }
}
