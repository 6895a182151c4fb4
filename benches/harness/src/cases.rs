//! The one list of cases, and the part of it that the options select.

use crate::name;
use crate::options::{Input, Options, Precision, allows};
use crate::tasks::{self, Data};
use clap::ValueEnum;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use scree_bench_peers::{Layout, Op};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

/// A group of cases that is summarised together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Suite {
    /// Matrix multiply.
    Multiply,
    /// QR iteration with vectors, against gesvd and syev.
    Classic,
    /// SVD and symmetric eigen of square matrices, with and without vectors.
    Square,
    /// The same from order 2000.
    Large,
    /// Thin SVD and singular values of tall and wide matrices.
    Tall,
    /// The same, ill conditioned or of low rank.
    HardTall,
    /// Jacobi SVD, against gejsv.
    Jacobi,
    /// Principal components, against scikit-learn.
    Pca,
    /// Orders 5 to 64.
    Small,
    /// Decompositions of order 2 to 4 and products of order 2 to 64, with sizes known at run time.
    Tiny,
    /// One array of order 2 to 4.
    Array,
    /// Batches of arrays of order 3 to 8, for each matrix, against a loop.
    Batch,
    /// Factoring and solving a square system, and inverting it.
    Factor,
    /// Products, inverses and solves of `Matrix`, against nalgebra's fixed-size types.
    Matrix,
    /// Those inverses and solves in batches, for each matrix, against a loop.
    MatrixBatch,
    /// The largest singular values or eigenvalues, against ARPACK, PROPACK and faer.
    Truncated,
    /// Least squares, against gels, gelsd, gelsy and faer.
    LeastSquares,
    /// What else an SVD gives, against NumPy and SciPy.
    Solve,
    /// Filling gaps, against a NumPy loop and scikit-learn.
    Impute,
    /// Principal-component regression, against scikit-learn.
    Regression,
    /// Models of text, against scikit-learn.
    Text,
    /// Layouts, shapes and spectra that do not suit Scree's methods.
    Awkward,
    /// The `scree` program on a file, as a whole process, against Python's calls alone.
    Program,
    /// Complex SVD and Hermitian eigen, with and without vectors.
    Complex,
    /// Complex matrix multiply.
    ComplexMultiply,
    /// The largest tenth of the eigenpairs, against syevr.
    Select,
    /// The eigenproblem of a real matrix that is not symmetric, with and without vectors.
    General,
    /// Sparse Cholesky on grids and stiffness matrices, against faer.
    SparseFactor,
    /// Their twelve lowest modes, against SciPy's shift and invert.
    Modes,
}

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

/// The size of a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub cols: usize,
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

const LARGEST_TINY: usize = 4;
const LARGEST_SMALL: usize = 64;
const SMALLEST_LARGE: usize = 2000;

/// A run that names no suite, operation or peer leaves out what is larger, to end in about a minute.
const PLAIN_REACH: usize = 4000 * 4000 * 4000;

/// Rows, columns and components kept.
const PCA: [(usize, usize, Option<usize>); 7] = [
    (1_000_000, 20, None),
    (100_000, 100, None),
    (60_000, 784, Some(50)),
    (30_000, 610, Some(40)),
    (500, 20_000, None),
    (3_000, 5_000, Some(20)),
    (10_000, 5_000, Some(20)),
];

impl Suite {
    /// The operations that run on one of its shapes. A suite of [`tasks`] has a list instead.
    fn ops(self, shape: Shape) -> &'static [Op] {
        match self {
            Self::Multiply | Self::ComplexMultiply => &[Op::Multiply],
            Self::Select => &[Op::Eigen],
            Self::General => &[Op::GeneralEigen, Op::GeneralEigenvalues],
            Self::Tiny if shape.max() > LARGEST_TINY => &[Op::Multiply],
            Self::Tiny => &[Op::Multiply, Op::Svd, Op::Eigen],
            Self::Factor => &[Op::LuSolve, Op::CholeskySolve, Op::LdltSolve, Op::Inverse],
            Self::MatrixBatch => &[Op::LuSolve, Op::CholeskySolve, Op::Inverse],
            Self::Matrix => &[Op::Multiply, Op::LuSolve, Op::CholeskySolve, Op::Inverse],
            Self::Classic | Self::Array | Self::Batch => &[Op::Svd, Op::Eigen],
            Self::Square | Self::Large | Self::Small | Self::Complex => {
                &[Op::Svd, Op::SingularValues, Op::Eigen, Op::Eigenvalues]
            }
            Self::Tall | Self::HardTall => &[Op::Svd, Op::SingularValues],
            Self::Jacobi => &[Op::Svd],
            Self::Pca => &[Op::Pca],
            _ => &[],
        }
    }

    /// The fixed sizes and the drawn ones. A suite draws the same whichever others run.
    fn shapes(self, seed: u64) -> Vec<Shape> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed ^ self as u64);
        let mut draw = |low: usize, high: usize| random.random_range(low..=high);
        let squares = |orders: &[usize]| orders.iter().map(|&n| Shape::new(n, n)).collect();
        match self {
            Self::Multiply => squares(&[200, 333, 512, 1024, 2000]),
            Self::ComplexMultiply => squares(&[64, 200, 333, 512, 1024]),
            Self::Complex => squares(&[8, draw(9, 63), 128, draw(129, 700), 1000, 2000]),
            Self::Select => squares(&[400, draw(401, 999), 1000, 2000, 4000]),
            Self::General => squares(&[
                8,
                draw(9, 31),
                32,
                draw(33, 127),
                128,
                draw(129, 700),
                1000,
                2000,
            ]),
            Self::Classic => squares(&[128, 512, 1000]),
            Self::Square => {
                let drawn = [draw(101, 255), draw(257, 700), draw(701, 1700)];
                let mut orders = [&[100, 256, 1024], &drawn[..]].concat();
                orders.sort_unstable();
                orders.dedup();
                squares(&orders)
            }
            Self::Large => squares(&[SMALLEST_LARGE, draw(2300, 3100)]),
            Self::HardTall => {
                let drawn = (draw(10_000, 50_000), draw(21, 99));
                let shapes = [(1500, 500), (9000, 130), (130, 9000), drawn];
                shapes.map(|(m, n)| Shape::new(m, n)).to_vec()
            }
            Self::Tall => {
                let n = draw(100, 400);
                let drawn = [
                    (n * draw(3, 12) + draw(0, n), n),
                    (draw(10_000, 50_000), draw(21, 99)),
                ];
                let tall = [
                    (1500, 500),
                    drawn[0],
                    (10_000, 256),
                    drawn[1],
                    (100_000, 20),
                ];
                let both = tall.map(|(m, n)| [Shape::new(m, n), Shape::new(n, m)]);
                both.concat()
            }
            Self::Jacobi => {
                let mut shapes: Vec<Shape> =
                    squares(&[64, draw(65, 255), 256, draw(257, 700), 1000]);
                shapes.push(Shape::new(3000, 200));
                shapes
            }
            Self::Pca => PCA.iter().map(|&(m, n, _)| Shape::new(m, n)).collect(),
            Self::Small => {
                let mut shapes: Vec<Shape> =
                    squares(&[5, 8, draw(9, 15), 16, draw(17, 31), 32, LARGEST_SMALL]);
                shapes.extend([Shape::new(40, 7), Shape::new(12, 30)]);
                shapes
            }
            Self::Tiny => {
                let drawn = [draw(5, 7), draw(9, 15), draw(17, 31), draw(33, 63)];
                let mut orders = [&[2, 3, 4, 8, 16, 32, 64], &drawn[..]].concat();
                orders.sort_unstable();
                squares(&orders)
            }
            Self::Factor => {
                let drawn = [draw(9, 31), draw(33, 149), draw(151, 599), draw(601, 1500)];
                let mut orders = [&[8, 32, 150, 600, 2000], &drawn[..]].concat();
                orders.sort_unstable();
                squares(&orders)
            }
            Self::Matrix => squares(&[2, 3, 4, 6, 8, 9, 12, 16]),
            Self::MatrixBatch => squares(&[2, 3, 6, 12]),
            Self::Array => squares(&[2, 3, 4]),
            Self::Batch => squares(&[3, 4, 5, 6, 8]),
            _ => Vec::new(),
        }
    }

    /// How much its cases cost, with their checks, beside real ones of the same size.
    fn weight(self) -> usize {
        match self {
            Self::Complex | Self::Select => 32,
            Self::General => 128,
            _ => 1,
        }
    }

    /// Whether a size that was asked for with no suite runs in this one.
    fn is_home_of(self, shape: Shape, ops: &[Op]) -> bool {
        match self {
            Self::Multiply => ops.contains(&Op::Multiply),
            Self::Pca => ops.contains(&Op::Pca),
            Self::Tall => shape.rows != shape.cols,
            _ if shape.rows != shape.cols => false,
            Self::Factor => ops.iter().any(|op| op.is_system()),
            Self::General => ops.iter().any(|op| op.is_general()),
            Self::Large => shape.rows >= SMALLEST_LARGE,
            Self::Square => (LARGEST_SMALL + 1..SMALLEST_LARGE).contains(&shape.rows),
            Self::Small => shape.rows <= LARGEST_SMALL,
            _ => false,
        }
    }
}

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

impl Shape {
    /// `rows`×`cols`.
    pub fn new(rows: usize, cols: usize) -> Self {
        Self { rows, cols }
    }

    /// The shorter side.
    pub fn min(self) -> usize {
        self.rows.min(self.cols)
    }

    /// m·n·min(m, n), to which the cost of a decomposition is proportional.
    pub fn work(self) -> usize {
        (self.rows * self.cols).saturating_mul(self.min())
    }

    /// The longer side.
    pub fn max(self) -> usize {
        self.rows.max(self.cols)
    }
}

impl FromStr for Shape {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (rows, cols) = text.split_once(['x', '×']).unwrap_or((text, text));
        let side = |side: &str| side.parse().map(NonZeroUsize::get);
        let (Ok(rows), Ok(cols)) = (side(rows), side(cols)) else {
            return Err("a size is N or MxN, in whole numbers from 1".to_owned());
        };
        match rows.checked_mul(cols).map(i32::try_from) {
            Some(Ok(_)) => Ok(Self::new(rows, cols)),
            _ => Err("a matrix must have fewer than 2³¹ entries".to_owned()),
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.rows == self.cols {
            write!(f, "{}", self.rows)
        } else {
            write!(f, "{}x{}", self.rows, self.cols)
        }
    }
}
