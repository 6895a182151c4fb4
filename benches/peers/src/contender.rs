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
    /// The k largest singular values and their vectors.
    TruncatedSvd,
    /// The k largest eigenvalues and their vectors.
    TruncatedEigen,
    /// The x that minimises ‖Ax − b‖.
    LeastSquares,
    /// The best approximation of rank k, as its factors.
    LowRank,
    /// The numerical rank.
    Rank,
    /// The largest singular value over the smallest.
    ConditionNumber,
    /// The largest singular value.
    SpectralNorm,
    /// The sum of the singular values.
    NuclearNorm,
    /// An orthonormal basis of the null space.
    NullSpace,
    /// An orthonormal basis of the range.
    Range,
    /// The Moore-Penrose inverse.
    PseudoInverse,
    /// A = UH, with U orthonormal and H positive semidefinite.
    Polar,
    /// The rotation nearest to a square matrix.
    NearestRotation,
    /// Ax = λBx, with A symmetric and B positive definite.
    GeneralizedEigen,
    /// Gaps filled from the approximation of rank k, to a fixed point.
    ImputeLowRank,
    /// Gaps filled with no settings.
    Impute,
    /// Least squares on k principal components.
    Regression,
    /// Latent semantic analysis, from text.
    Lsa,
    /// Latent Dirichlet allocation, from text.
    Lda,
}

impl Op {
    /// Whether the input is symmetric.
    pub fn is_symmetric(self) -> bool {
        matches!(
            self,
            Self::Eigen | Self::Eigenvalues | Self::TruncatedEigen | Self::GeneralizedEigen
        )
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
    /// The `rows`×`cols` matrix, or its non-zeros if it has a `pattern`.
    pub a: Vec<T>,
    /// The second operand, if there is one: the `cols`×`cols` right factor of a product, the B of
    /// Ax = λBx, a right-hand side, or a table as it was before its gaps were made.
    pub b: Vec<T>,
    /// The rows of `a`.
    pub rows: usize,
    /// The columns of `a`.
    pub cols: usize,
    /// The layout of `a` and `b`.
    pub layout: Layout,
    /// Where the non-zeros of a sparse matrix are.
    pub pattern: Option<Pattern>,
    /// The text, if the problem starts from text.
    pub documents: Vec<String>,
    /// What an iteration is asked to reach.
    pub accuracy: Accuracy,
}

/// The places of the non-zeros, in compressed rows.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    /// Where each row starts, and where the last ends.
    pub offsets: Vec<u32>,
    /// The column of each non-zero.
    pub columns: Vec<u32>,
}

/// One tolerance, in the two forms in which libraries take it.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Accuracy {
    /// The largest residual, or the largest change of a fill.
    pub absolute: f64,
    /// The same over the smallest wanted value, or over a column's standard deviation.
    pub relative: f64,
}

impl<T> Problem<T> {
    /// A problem that is one dense matrix.
    pub fn dense(a: Vec<T>, rows: usize, cols: usize, layout: Layout) -> Self {
        Self {
            a,
            b: Vec::new(),
            rows,
            cols,
            layout,
            pattern: None,
            documents: Vec::new(),
            accuracy: Accuracy::default(),
        }
    }
}

/// A result in the form that the checks read. Matrices are column-major; what is not computed is empty.
#[derive(Clone, Debug, Default)]
pub struct Answer<T> {
    /// Singular values, eigenvalues, variances, coefficients, or one number.
    pub values: Vec<T>,
    /// The left singular vectors, the eigenvectors, or the one matrix that was asked for.
    pub u: Vec<T>,
    /// The right singular vectors, the principal axes, or the H of a polar decomposition.
    pub v: Vec<T>,
    /// The method that ran, from a library that chooses one.
    pub method: Option<String>,
    /// The peak resident memory, from a contender that is a whole process.
    pub resident_bytes: Option<usize>,
}

impl<T: Default> Answer<T> {
    /// An answer with no vectors.
    pub fn values(values: Vec<T>) -> Self {
        Self::factors(values, Vec::new(), Vec::new())
    }

    /// An answer that is one matrix.
    pub fn matrix(c: Vec<T>) -> Self {
        Self::factors(Vec::new(), c, Vec::new())
    }

    /// An answer with vectors.
    pub fn factors(values: Vec<T>, u: Vec<T>, v: Vec<T>) -> Self {
        Self {
            values,
            u,
            v,
            method: None,
            resident_bytes: None,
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
