//! The decompositions of arrays, as arrays.

/// A = U·diag(s)·Vᵀ, for an M×N array.
///
/// If M < N, the last N − M values and columns of U are zero, and those columns of V span the null
/// space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Svd<T, const M: usize, const N: usize> {
    /// The left singular vectors, as columns.
    pub u: [[T; N]; M],
    /// The singular values, in descending order.
    pub s: [T; N],
    /// The right singular vectors, as columns.
    pub v: [[T; N]; N],
}

/// A = Z·diag(values)·Zᵀ, for a symmetric N×N array.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SymmetricEigen<T, const N: usize> {
    /// The eigenvalues, in descending order.
    pub values: [T; N],
    /// Z: the eigenvectors, as columns.
    pub vectors: [[T; N]; N],
}
