//! The one form in which every library is called, checked and timed.

use anyhow::Result;
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use std::hint::black_box;
use std::time::{Duration, Instant};

/// What is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Op {
    /// The product of an m×n and an n×n matrix.
    Multiply,
    /// The thin singular value decomposition.
    Svd,
    /// Singular values alone.
    SingularValues,
    /// Eigenvalues and eigenvectors of a symmetric matrix.
    Eigen,
    /// Eigenvalues alone.
    Eigenvalues,
    /// Principal components of centred data.
    Pca,
}

impl Op {
    /// Whether the input is symmetric.
    pub fn is_symmetric(self) -> bool {
        matches!(self, Self::Eigen | Self::Eigenvalues)
    }

    /// Whether the answer is a list of values with no vectors.
    pub fn is_values_only(self) -> bool {
        matches!(self, Self::SingularValues | Self::Eigenvalues)
    }
}

/// How the input lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// Each column is contiguous.
    #[value(alias = "column")]
    ColumnMajor,
    /// Each row is contiguous.
    #[value(alias = "row")]
    RowMajor,
}

/// One input.
#[derive(Clone, Debug)]
pub struct Problem<T> {
    /// The `rows`×`cols` matrix.
    pub a: Vec<T>,
    /// The `cols`×`cols` right factor of a product, and otherwise empty.
    pub b: Vec<T>,
    /// The rows of `a`.
    pub rows: usize,
    /// The columns of `a`.
    pub cols: usize,
    /// The layout of `a` and `b`.
    pub layout: Layout,
}

/// A result in the form that the checks read. Matrices are column-major; what is not computed is empty.
#[derive(Clone, Debug, Default)]
pub struct Answer<T> {
    /// Singular values, eigenvalues or variances.
    pub values: Vec<T>,
    /// The left singular vectors, the eigenvectors or the product.
    pub u: Vec<T>,
    /// The right singular vectors or the principal axes.
    pub v: Vec<T>,
    /// The method that ran, from a library that chooses one.
    pub method: Option<String>,
}

impl<T: Default> Answer<T> {
    /// An answer with no vectors.
    pub fn values(values: Vec<T>) -> Self {
        Self::factors(values, Vec::new(), Vec::new())
    }

    /// An answer that is a product.
    pub fn product(c: Vec<T>) -> Self {
        Self::factors(Vec::new(), c, Vec::new())
    }

    /// An answer with vectors.
    pub fn factors(values: Vec<T>, u: Vec<T>, v: Vec<T>) -> Self {
        let method = None;
        Self {
            values,
            u,
            v,
            method,
        }
    }

    /// The same answer, naming its method.
    pub fn by(self, method: String) -> Self {
        let method = Some(method);
        Self { method, ..self }
    }
}

/// Receives a library's result, so that converting it to an [`Answer`] is never timed.
#[derive(Default)]
pub struct Sink<T> {
    keeps_answer: bool,
    delivered: Option<(Instant, Answer<T>)>,
    own_clock: Option<Duration>,
}

impl<T> Sink<T> {
    /// Takes a result. `convert` runs only on a call that is checked.
    #[inline]
    pub fn deliver<R>(&mut self, result: &R, convert: impl FnOnce(&R) -> Answer<T>) {
        black_box(result);
        if self.keeps_answer {
            self.delivered = Some((Instant::now(), convert(result)));
        }
    }

    /// Whether this call is checked, so that its result cannot wait for a batch to fill.
    pub fn is_checked(&self) -> bool {
        self.keeps_answer
    }

    /// Takes the time of a call that ran in another process, in place of the time spent waiting.
    pub fn report_time(&mut self, time: Duration) {
        *self.own_clock.get_or_insert_default() += time;
    }
}

type Call<T> = dyn FnMut(&Problem<T>, &mut Sink<T>) -> Result<()>;

/// One way in which one library solves one kind of problem.
pub struct Contender<T> {
    /// The routine and its settings.
    pub routine: String,
    call: Box<Call<T>>,
}

impl<T: Default> Contender<T> {
    /// A contender whose `call` solves the problem and delivers the result.
    pub fn new(
        routine: impl Into<String>,
        call: impl FnMut(&Problem<T>, &mut Sink<T>) -> Result<()> + 'static,
    ) -> Self {
        Self {
            routine: routine.into(),
            call: Box::new(call),
        }
    }

    /// The answer to one problem, and how long it took.
    pub fn answer(&mut self, problem: &Problem<T>) -> Result<(Answer<T>, Duration)> {
        let mut sink = Sink {
            keeps_answer: true,
            ..Sink::default()
        };
        let start = Instant::now();
        (self.call)(problem, &mut sink)?;
        let Some((end, answer)) = sink.delivered else {
            anyhow::bail!("no result");
        };
        Ok((answer, sink.own_clock.unwrap_or(end - start)))
    }

    /// The time of `passes` passes through all the problems.
    pub fn time(&mut self, problems: &[Problem<T>], passes: usize) -> Result<Duration> {
        let mut sink = Sink::default();
        let start = Instant::now();
        for _ in 0..passes {
            for problem in problems {
                (self.call)(black_box(problem), &mut sink)?;
            }
        }
        Ok(sink.own_clock.unwrap_or(start.elapsed()))
    }
}
