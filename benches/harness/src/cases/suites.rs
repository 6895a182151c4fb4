//! The suites, with their operations and their sizes.

use super::Shape;
use clap::ValueEnum;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use scree_bench_peers::Op;
use serde::{Deserialize, Serialize};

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

const LARGEST_TINY: usize = 4;
const LARGEST_SMALL: usize = 64;
const SMALLEST_LARGE: usize = 2000;

/// Rows, columns and components kept.
pub(super) const PCA: [(usize, usize, Option<usize>); 7] = [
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
    pub(super) fn ops(self, shape: Shape) -> &'static [Op] {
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
    pub(super) fn shapes(self, seed: u64) -> Vec<Shape> {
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
    pub(super) fn weight(self) -> usize {
        match self {
            Self::Complex | Self::Select => 32,
            Self::General => 128,
            _ => 1,
        }
    }

    /// Whether a size that was asked for with no suite runs in this one.
    pub(super) fn is_home_of(self, shape: Shape, ops: &[Op]) -> bool {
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
