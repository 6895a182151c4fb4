//! The one list of cases, and the part of it that the options select.

mod shape;
mod suites;

pub use shape::Shape;
pub use suites::Suite;

use crate::name;
use crate::options::{Input, Options, Precision, allows};
use crate::tasks::{self, Data};
use clap::ValueEnum;
use scree_bench_peers::{Layout, Op};
use serde::{Deserialize, Serialize};
use std::fmt;
use suites::PCA;

/// One of Scree's methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Solver {
    /// The default.
    Auto,
    /// QR iteration for the SVD.
    GolubKahan,
    /// QR iteration for the eigenproblem.
    ImplicitQr,
    /// Divide and conquer.
    DivideConquer,
    /// One-sided Jacobi for the SVD, two-sided for the eigenproblem.
    Jacobi,
}

/// One operation on one size of matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Case {
    /// The suite, which decides what it is compared with.
    pub suite: Suite,
    /// What is computed.
    pub op: Op,
    /// The size of the input.
    #[serde(flatten)]
    pub shape: Shape,
    /// How many components are kept, if not all.
    pub keep: Option<usize>,
    /// Its own input, if it is one of the [`tasks`].
    pub data: Option<Data>,
}

/// A case with everything else that decides its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trial {
    /// The case.
    #[serde(flatten)]
    pub case: Case,
    /// The scalar type.
    #[serde(rename = "type")]
    pub precision: Precision,
    /// The kind of matrix. A PCA or a task has none: it has its own data.
    pub input: Option<Input>,
    /// The layout.
    pub layout: Layout,
}

/// A run that names no suite, operation or peer leaves out what is larger, to end in about a minute.
const PLAIN_REACH: usize = 4000 * 4000 * 4000;

impl Solver {
    fn solves(self, op: Op) -> bool {
        match self {
            Self::Auto => true,
            Self::GolubKahan => matches!(op, Op::Svd | Op::SingularValues),
            Self::ImplicitQr => op.is_symmetric(),
            Self::DivideConquer | Self::Jacobi => op.is_decomposition(),
        }
    }

    /// The largest order at which it joins a comparison unasked. Beyond, it takes seconds.
    fn reach(self, op: Op) -> usize {
        match self {
            Self::Auto => usize::MAX,
            Self::Jacobi if op.is_symmetric() => 256,
            Self::Jacobi => 512,
            _ => 1024,
        }
    }
}

impl Case {
    /// The case. A PCA of a listed size keeps the listed number of components.
    pub fn new(suite: Suite, op: Op, shape: Shape) -> Self {
        let listed = PCA
            .iter()
            .find(|&&(m, n, _)| op == Op::Pca && shape == Shape::new(m, n));
        let tenth = (suite == Suite::Select).then_some(shape.min().div_ceil(10));
        let keep = listed.and_then(|&(_, _, keep)| keep).or(tenth);
        Self {
            suite,
            op,
            shape,
            keep,
            data: None,
        }
    }

    /// The case that computes the vectors too.
    pub fn with_vectors(self) -> Self {
        let op = match self.op {
            Op::SingularValues => Op::Svd,
            Op::Eigenvalues => Op::Eigen,
            Op::GeneralEigenvalues => Op::GeneralEigen,
            op => op,
        };
        Self { op, ..self }
    }

    /// Whether its matrices are complex.
    pub fn is_complex(self) -> bool {
        matches!(self.suite, Suite::Complex | Suite::ComplexMultiply)
    }

    /// The number of right-hand sides, if it has any.
    pub fn sides(self) -> usize {
        match self.data {
            Some(Data::ManySides) => self.shape.cols,
            _ => 1,
        }
    }

    /// Whether its least-squares problem is beyond a solver that takes the rank to be full.
    pub fn needs_rank(self) -> bool {
        self.data == Some(Data::Graded)
    }

    /// The solver that the suite is about.
    pub fn own_solver(self) -> Solver {
        match self.suite {
            Suite::Classic if self.op.is_symmetric() => Solver::ImplicitQr,
            Suite::Classic => Solver::GolubKahan,
            Suite::Jacobi => Solver::Jacobi,
            _ => Solver::Auto,
        }
    }

    /// The solvers that run on this case.
    pub fn solvers(self, options: &Options) -> Vec<Solver> {
        let own = self.own_solver();
        let compares = options.peers.is_none() && !self.op.is_values_only();
        let wanted = |solver: &Solver| match options.solver.as_slice() {
            [] => *solver == own || (compares && self.shape.min() <= solver.reach(self.op)),
            chosen => chosen.contains(solver),
        };
        let has_choice = own == Solver::Auto
            && self.data.is_none()
            && self.keep.is_none()
            && !self.is_complex()
            && !matches!(self.suite, Suite::Tiny | Suite::Array | Suite::Batch);
        let all = Solver::value_variants().iter().copied();
        // The peers of a suite about one method are not the fastest peers of any other.
        let fits = |solver: &Solver| solver.solves(self.op) && (has_choice || own == *solver);
        all.filter(fits).filter(wanted).collect()
    }

    /// The size, with the number of components if it is limited, and the input if it has a name.
    pub fn size(self) -> String {
        let data = self.data.and_then(Data::label).map(str::to_owned);
        let parts = [
            data,
            Some(self.shape.to_string()),
            self.keep.map(|k| format!("k={k}")),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(" ")
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", name(&self.op), self.size())
    }
}

/// The selected cases, those on the same matrix next to each other.
pub fn cases(options: &Options, seed: u64) -> Vec<Case> {
    let is_plain = options.peers.is_none() && options.suite.is_empty() && options.op.is_empty();
    let mut cases = Vec::new();
    for &suite in Suite::value_variants() {
        let mut shapes = options.size.clone();
        if shapes.is_empty() {
            shapes = suite.shapes(seed);
            shapes.retain(|shape| {
                !is_plain || (suite != Suite::Large && suite.weight() * shape.work() <= PLAIN_REACH)
            });
        } else if options.suite.is_empty() {
            shapes.retain(|&shape| suite.is_home_of(shape, &options.op));
        }
        for shape in shapes {
            cases.extend(
                suite
                    .ops(shape)
                    .iter()
                    .map(|&op| Case::new(suite, op, shape)),
            );
        }
    }
    cases.extend(tasks::cases(options, is_plain));
    cases.retain(|case| {
        allows(&options.suite, &case.suite)
            && allows(&options.op, &case.op)
            && (case.shape.rows == case.shape.cols
                || !(case.op.is_symmetric() || case.op.is_general() || case.op.is_system()))
            && !case.solvers(options).is_empty()
    });
    cases
}

/// Each selected case in each selected type, input and layout.
pub fn trials(options: &Options, seed: u64) -> Vec<Trial> {
    let cases = cases(options, seed);
    let mut trials = Vec::new();
    for &precision in &options.precision {
        for suite in cases.chunk_by(|a, b| a.suite == b.suite) {
            if suite[0].suite == Suite::Program && precision != Precision::F64 {
                continue;
            }
            for (input, layout) in forms(suite[0].suite, options) {
                trials.extend(suite.iter().map(|&case| Trial {
                    case,
                    precision,
                    input,
                    layout,
                }));
            }
        }
    }
    trials
}

fn forms(suite: Suite, options: &Options) -> Vec<(Option<Input>, Layout)> {
    let (inputs, usual) = match suite {
        Suite::Pca
        | Suite::Truncated
        | Suite::Impute
        | Suite::Regression
        | Suite::Text
        | Suite::Awkward
        | Suite::SparseFactor
        | Suite::Modes
        | Suite::Program => (vec![None], Layout::RowMajor),
        Suite::LeastSquares | Suite::Solve => (vec![None], Layout::ColumnMajor),
        _ => {
            let inputs = match (&options.input[..], suite) {
                ([], Suite::HardTall) => &[Input::IllConditioned, Input::LowRank][..],
                ([], _) => &[Input::Uniform],
                (chosen, _) => chosen,
            };
            (
                inputs.iter().copied().map(Some).collect(),
                Layout::ColumnMajor,
            )
        }
    };
    let is_complex = matches!(suite, Suite::Complex | Suite::ComplexMultiply);
    let layouts = if options.layout.is_empty() || is_complex {
        &vec![usual]
    } else {
        &options.layout
    };
    let with_layouts = |input| layouts.iter().map(move |&layout| (input, layout));
    inputs.into_iter().flat_map(with_layouts).collect()
}
