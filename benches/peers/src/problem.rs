//! What a contender is asked, and what it answers.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use tempfile::TempPath;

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
    /// Eigenvalues and right eigenvectors of a matrix that is not symmetric.
    GeneralEigen,
    /// Its eigenvalues alone.
    GeneralEigenvalues,
    /// Principal components of centred data.
    Pca,
    /// Ax = b by LU with partial pivoting.
    LuSolve,
    /// Ax = b by Cholesky, for a positive definite A.
    CholeskySolve,
    /// Ax = b by LDLᵀ, for a symmetric A.
    LdltSolve,
    /// A⁻¹ by LU.
    Inverse,
    /// The k largest singular values and their vectors.
    TruncatedSvd,
    /// The k largest eigenvalues and their vectors.
    TruncatedEigen,
    /// The x that minimises ‖Ax − b‖.
    LeastSquares,
    /// The x that minimises ‖Ax − b‖² + ‖x‖².
    Ridge,
    /// The thin QR factorization.
    Qr,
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
    /// The scores of one row on k principal components that are already fitted.
    TransformRow,
    /// A + B, as a new matrix.
    Sum,
    /// 2·A, as a new matrix.
    Multiple,
    /// A copy of a view.
    Copy,
    /// The root of the sum of squares.
    FrobeniusNorm,
    /// The largest sum of magnitudes in a column.
    OneNorm,
    /// The transpose of a sparse matrix, in compressed rows.
    SparseTranspose,
    /// A sparse matrix from its entries in any order.
    SparseBuild,
    /// Ax = b for a sparse positive definite A: the analysis, Cholesky's factorization and a solve.
    SparseSolve,
    /// The same with the analysis kept from an earlier call.
    SparseRefactor,
    /// The k smallest eigenvalues of such a matrix, and their vectors.
    LowestModes,
}

impl Op {
    /// Whether the input is symmetric.
    pub fn is_symmetric(self) -> bool {
        matches!(
            self,
            Self::Eigen
                | Self::Eigenvalues
                | Self::TruncatedEigen
                | Self::GeneralizedEigen
                | Self::CholeskySolve
                | Self::LdltSolve
                | Self::SparseSolve
                | Self::SparseRefactor
                | Self::LowestModes
        )
    }

    /// Whether it is a whole SVD or eigendecomposition, with or without vectors.
    pub fn is_decomposition(self) -> bool {
        self.is_values_only() || matches!(self, Self::Svd | Self::Eigen)
    }

    /// Whether it is the eigenproblem of a matrix that is not symmetric.
    pub fn is_general(self) -> bool {
        matches!(self, Self::GeneralEigen | Self::GeneralEigenvalues)
    }

    /// Whether it solves or inverts a square system.
    pub fn is_system(self) -> bool {
        matches!(
            self,
            Self::LuSolve | Self::CholeskySolve | Self::LdltSolve | Self::Inverse
        )
    }

    /// Whether it finds a few values by iteration.
    pub fn is_truncated(self) -> bool {
        matches!(
            self,
            Self::TruncatedSvd | Self::TruncatedEigen | Self::LowRank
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
    /// Ax = λBx, right-hand sides (column after column), the other term of a sum, or a table
    /// as it was before its gaps were made.
    pub b: Vec<T>,
    /// The rows of `a`.
    pub rows: usize,
    /// The columns of `a`.
    pub cols: usize,
    /// The layout of `a` and `b`.
    pub layout: Layout,
    /// How far apart neighbours are along a row of a row-major matrix, or a column of another.
    pub stride: usize,
    /// The matrix as a file, for a contender that reads one.
    pub file: Option<Arc<TempPath>>,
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
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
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
            stride: 1,
            file: None,
            pattern: None,
            documents: Vec::new(),
            accuracy: Accuracy::default(),
        }
    }

    /// Entry (i, j) of `a` or `b`, if that is dense and has the shape of `a`.
    pub fn entry(&self, of: &[T], i: usize, j: usize) -> T
    where
        T: Copy,
    {
        match self.layout {
            Layout::ColumnMajor => of[(j * self.rows + i) * self.stride],
            Layout::RowMajor => of[(i * self.cols + j) * self.stride],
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
