//! The tasks: cases beyond the plain decompositions, each with one size and an input of its own.

use crate::cases::{Case, Shape, Suite};
use crate::options::Options;
use scree_bench_peers::Op;
use serde::{Deserialize, Serialize};

/// The input of a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Data {
    /// The input of the PCA suite: fading factors, noise and a mean.
    Factors,
    /// The same, in a CSV file that is gzipped.
    Gzip,
    /// The same, in a Parquet file with Snappy.
    Parquet,
    /// Standard normal entries, whose largest singular values crowd together.
    Flat,
    /// Entries uniform between −1 and 1.
    Uniform,
    /// A tenth of full rank.
    Deficient,
    /// The same as `Uniform`, with as many right-hand sides as columns.
    ManySides,
    /// The same as `Uniform`, in every second place of its memory.
    Strided,
    /// Entries that shrink by a factor of ε along each row and each column.
    Graded,
    /// Ones on the diagonal.
    Identity,
    /// k factors of one size, and noise.
    RankK,
    /// Sparse: 50 non-zeros a row, in column j with a chance proportional to 1/j.
    Zipf,
    /// Sparse: 3 non-zeros a row, in any column alike, so that the spectrum is flat.
    Scattered,
    /// The MED collection of abstracts, or its tf-idf matrix.
    Med,
    /// Ten times as many documents, spliced from those of MED.
    MedTimesTen,
    /// Sparse: the Laplacian of a square grid.
    Plane,
    /// Sparse: that of a cubic one.
    Cube,
    /// Sparse: the one of [`STIFFNESS`] that has this order.
    Stiffness,
}

/// The order and the name of each stiffness matrix from SuiteSparse.
pub const STIFFNESS: [(usize, &str); 4] = [
    (66, "bcsstk02"),
    (112, "bcsstk03"),
    (153, "bcsstk05"),
    (1074, "bcsstk08"),
];

impl Data {
    pub(crate) fn label(self) -> Option<&'static str> {
        match self {
            Self::Gzip => Some("gzip"),
            Self::Parquet => Some("Parquet"),
            Self::Flat => Some("flat"),
            Self::Deficient => Some("low-rank"),
            Self::ManySides => Some("many sides"),
            Self::Strided => Some("strided"),
            Self::Graded => Some("graded"),
            Self::Identity => Some("identity"),
            Self::Scattered => Some("scattered"),
            Self::Zipf => Some("Zipf"),
            Self::Plane => Some("2-D"),
            Self::Cube => Some("3-D"),
            Self::Stiffness => Some("bcsstk"),
            Self::Med => Some("MED"),
            Self::MedTimesTen => Some("10·MED"),
            _ => None,
        }
    }

    fn is_from_files(self) -> bool {
        matches!(self, Self::Med | Self::MedTimesTen | Self::Stiffness)
    }
}

/// Whether a task is short enough for the plain run.
#[derive(Clone, Copy, PartialEq)]
enum Length {
    Short,
    Long,
}

type Task = (Suite, Op, (usize, usize), Option<usize>, Data, Length);

#[rustfmt::skip]
const TASKS: &[Task] = {
    use {Data::*, Length::*};
    &[
        (Suite::Pca,          Op::Pca,              (50_000, 500),      Some(100), Zipf,        Short),
        (Suite::Pca,          Op::TransformRow,     (2_000, 100),       Some(10),  Factors,     Short),
        (Suite::Truncated,    Op::TruncatedSvd,     (10_000, 5_000),    Some(20),  Factors,     Long),
        (Suite::Truncated,    Op::TruncatedSvd,     (5_000, 2_500),     Some(20),  Flat,        Long),
        (Suite::Truncated,    Op::TruncatedSvd,     (1_033, 13_265),    Some(100), Med,         Short),
        (Suite::Truncated,    Op::TruncatedSvd,     (200_000, 50_000),  Some(100), Zipf,        Long),
        (Suite::Truncated,    Op::TruncatedEigen,   (4_000, 4_000),     Some(20),  Factors,     Long),
        (Suite::LeastSquares, Op::LeastSquares,     (100_000, 50),      None,      Uniform,     Short),
        (Suite::LeastSquares, Op::LeastSquares,     (5_000, 500),       None,      Uniform,     Short),
        (Suite::LeastSquares, Op::LeastSquares,     (500, 5_000),       None,      Uniform,     Short),
        (Suite::Solve,        Op::LowRank,          (2_000, 1_000),     Some(20),  Factors,     Short),
        (Suite::Solve,        Op::Rank,             (1_000, 400),       None,      Deficient,   Short),
        (Suite::Solve,        Op::ConditionNumber,  (1_000, 400),       None,      Uniform,     Short),
        (Suite::Solve,        Op::SpectralNorm,     (1_000, 500),       Some(1),   Uniform,     Short),
        (Suite::Solve,        Op::NuclearNorm,      (1_000, 400),       None,      Uniform,     Short),
        (Suite::Solve,        Op::NullSpace,        (400, 600),         None,      Deficient,   Short),
        (Suite::Solve,        Op::Range,            (1_000, 400),       None,      Deficient,   Short),
        (Suite::Solve,        Op::PseudoInverse,    (1_000, 400),       None,      Uniform,     Short),
        (Suite::Solve,        Op::Polar,            (400, 400),         None,      Uniform,     Short),
        (Suite::Solve,        Op::NearestRotation,  (100, 100),         None,      Uniform,     Short),
        (Suite::Solve,        Op::GeneralizedEigen, (500, 500),         None,      Uniform,     Short),
        (Suite::Impute,       Op::ImputeLowRank,    (5_000, 200),       Some(10),  RankK,       Short),
        (Suite::Impute,       Op::Impute,           (100_000, 50),      None,      Factors,     Long),
        (Suite::Regression,   Op::Regression,       (100_000, 50),      Some(10),  Factors,     Short),
        (Suite::Text,         Op::Lsa,              (1_033, 13_265),    Some(100), Med,         Short),
        (Suite::Text,         Op::Lsa,              (10_330, 57_923),   Some(100), MedTimesTen, Long),
        (Suite::Text,         Op::Lda,              (1_033, 13_265),    Some(10),  Med,         Short),
        (Suite::Awkward,      Op::Sum,              (1_500, 1_000),     None,      Uniform,     Short),
        (Suite::Awkward,      Op::Multiple,         (1_500, 1_000),     None,      Uniform,     Short),
        (Suite::Awkward,      Op::Copy,             (1_500, 1_000),     None,      Uniform,     Short),
        (Suite::Awkward,      Op::FrobeniusNorm,    (1_500, 1_000),     None,      Uniform,     Short),
        (Suite::Awkward,      Op::OneNorm,          (1_500, 1_000),     None,      Uniform,     Short),
        (Suite::Awkward,      Op::Sum,              (1_500, 1_000),     None,      Strided,     Short),
        (Suite::Awkward,      Op::Multiple,         (1_500, 1_000),     None,      Strided,     Short),
        (Suite::Awkward,      Op::Copy,             (1_500, 1_000),     None,      Strided,     Short),
        (Suite::Awkward,      Op::FrobeniusNorm,    (1_500, 1_000),     None,      Strided,     Short),
        (Suite::Awkward,      Op::OneNorm,          (1_500, 1_000),     None,      Strided,     Short),
        (Suite::Awkward,      Op::Sum,              (100, 100),         None,      Uniform,     Short),
        (Suite::Awkward,      Op::Copy,             (100, 100),         None,      Uniform,     Short),
        (Suite::Awkward,      Op::Sum,              (2_048, 1_024),     None,      Uniform,     Short),
        (Suite::Awkward,      Op::Copy,             (2_048, 1_024),     None,      Uniform,     Short),
        (Suite::Awkward,      Op::Sum,              (100_000, 3),       None,      Uniform,     Short),
        (Suite::Awkward,      Op::Copy,             (100_000, 3),       None,      Uniform,     Short),
        (Suite::Awkward,      Op::Sum,              (5, 50_000),        None,      Uniform,     Short),
        (Suite::Awkward,      Op::Copy,             (5, 50_000),        None,      Uniform,     Short),
        (Suite::Awkward,      Op::SparseTranspose,  (300_000, 300_000), None,      Scattered,   Short),
        (Suite::Awkward,      Op::Qr,               (1, 200_000),       None,      Uniform,     Short),
        (Suite::Awkward,      Op::Ridge,            (5_000, 500),       None,      Uniform,     Short),
        (Suite::Awkward,      Op::Ridge,            (100_000, 50),      None,      Uniform,     Short),
        (Suite::Awkward,      Op::LeastSquares,     (2_000, 300),       None,      ManySides,   Short),
        (Suite::Awkward,      Op::LeastSquares,     (2_000, 200),       None,      Graded,      Short),
        (Suite::Awkward,      Op::SingularValues,   (500, 500),         None,      Identity,    Short),
        (Suite::Awkward,      Op::TruncatedEigen,   (200, 200),         Some(10),  Flat,        Short),
        (Suite::Awkward,      Op::TruncatedEigen,   (2_000, 2_000),     Some(3),   Flat,        Short),
        (Suite::Awkward,      Op::TruncatedSvd,     (2_000, 1_000),     Some(3),   Flat,        Short),
        (Suite::Awkward,      Op::TruncatedSvd,     (20_000, 10_000),   Some(3),   Scattered,   Short),
        (Suite::Awkward,      Op::SparseTranspose,  (50_000, 20_000),   None,      Zipf,        Short),
        (Suite::Awkward,      Op::SparseBuild,      (50_000, 20_000),   None,      Zipf,        Short),
        (Suite::Awkward,      Op::Pca,              (20_000, 200),      None,      Deficient,   Short),
        (Suite::SparseFactor, Op::SparseSolve,      (25_600, 25_600),   None,      Plane,       Long),
        (Suite::SparseFactor, Op::SparseSolve,      (250_000, 250_000), None,      Plane,       Long),
        (Suite::SparseFactor, Op::SparseSolve,      (27_000, 27_000),   None,      Cube,        Long),
        (Suite::SparseFactor, Op::SparseSolve,      (97_336, 97_336),   None,      Cube,        Long),
        (Suite::SparseFactor, Op::SparseSolve,      (153, 153),         None,      Stiffness,   Long),
        (Suite::SparseFactor, Op::SparseSolve,      (1_074, 1_074),     None,      Stiffness,   Long),
        (Suite::SparseFactor, Op::SparseRefactor,   (25_600, 25_600),   None,      Plane,       Long),
        (Suite::SparseFactor, Op::SparseRefactor,   (250_000, 250_000), None,      Plane,       Long),
        (Suite::SparseFactor, Op::SparseRefactor,   (27_000, 27_000),   None,      Cube,        Long),
        (Suite::SparseFactor, Op::SparseRefactor,   (97_336, 97_336),   None,      Cube,        Long),
        (Suite::SparseFactor, Op::SparseRefactor,   (153, 153),         None,      Stiffness,   Long),
        (Suite::SparseFactor, Op::SparseRefactor,   (1_074, 1_074),     None,      Stiffness,   Long),
        (Suite::Modes,        Op::LowestModes,      (25_600, 25_600),   Some(12),  Plane,       Long),
        (Suite::Modes,        Op::LowestModes,      (99_856, 99_856),   Some(12),  Plane,       Long),
        (Suite::Modes,        Op::LowestModes,      (250_000, 250_000), Some(12),  Plane,       Long),
        (Suite::Modes,        Op::LowestModes,      (27_000, 27_000),   Some(12),  Cube,        Long),
        (Suite::Modes,        Op::LowestModes,      (66, 66),           Some(12),  Stiffness,   Long),
        (Suite::Modes,        Op::LowestModes,      (112, 112),         Some(12),  Stiffness,   Long),
        (Suite::Modes,        Op::LowestModes,      (153, 153),         Some(12),  Stiffness,   Long),
        (Suite::Modes,        Op::LowestModes,      (1_074, 1_074),     Some(12),  Stiffness,   Long),
        (Suite::Program,      Op::Pca,              (800_000, 17),      None,      Factors,     Long),
        (Suite::Program,      Op::Pca,              (30_000, 400),      None,      Factors,     Long),
        (Suite::Program,      Op::Pca,              (1_000_000, 20),    None,      Factors,     Long),
        (Suite::Program,      Op::Pca,              (800_000, 17),      None,      Gzip,        Long),
        (Suite::Program,      Op::Pca,              (30_000, 400),      None,      Gzip,        Long),
        (Suite::Program,      Op::Pca,              (800_000, 17),      None,      Parquet,     Long),
        (Suite::Program,      Op::Pca,              (30_000, 400),      None,      Parquet,     Long),
        (Suite::Program,      Op::TruncatedSvd,     (10_000, 3_000),    Some(20),  Factors,     Long),
        (Suite::Program,      Op::TruncatedSvd,     (100_000, 20_000),  Some(50),  Zipf,        Long),
    ]
};

/// Whether a case must be skipped because its data is not at hand.
pub fn lacks_data(case: Case, options: &Options) -> bool {
    case.data.is_some_and(Data::is_from_files) && options.data_directory().is_none()
}

/// Whether `--op` and `--size` alone select an operation's tasks in this suite.
fn is_first_home(suite: Suite, op: Op) -> bool {
    let first = TASKS.iter().find(|task| task.1 == op);
    op != Op::Pca && !op.is_decomposition() && first.is_some_and(|task| task.0 == suite)
}

/// The tasks at their own sizes; or at the sizes asked for, if their suite or operation was named.
pub(crate) fn cases(options: &Options, is_plain: bool) -> Vec<Case> {
    let mut cases = Vec::new();
    for &(suite, op, (rows, cols), keep, data, length) in TASKS {
        let at = |shape: Shape| Case {
            suite,
            op,
            shape,
            keep: keep.map(|k| k.min(shape.min().div_ceil(4))),
            data: Some(data),
        };
        let named = options.suite.contains(&suite)
            || (options.suite.is_empty() && options.op.contains(&op) && is_first_home(suite, op));
        if options.size.is_empty() && (!is_plain || length == Length::Short) {
            cases.push(at(Shape::new(rows, cols)));
        } else if named && !data.is_from_files() {
            let fits = |shape: &&Shape| match op {
                Op::NearestRotation => shape.rows == shape.cols,
                Op::Polar => shape.rows >= shape.cols,
                _ => true,
            };
            let resized = options.size.iter().filter(fits).map(|&shape| at(shape));
            cases.extend(Vec::from_iter(resized.filter(|case| !cases.contains(case))));
        }
    }
    cases
}
