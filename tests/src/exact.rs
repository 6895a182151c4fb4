//! Linear algebra in exact fractions, for answers that owe nothing to any solver.

use core_mat::{Mat, MatRef, Real};
use num_rational::BigRational;
use num_traits::{ToPrimitive, Zero};

/// A small matrix of fractions, as its rows.
#[derive(Clone)]
pub struct Exact(Vec<Vec<BigRational>>);

impl Exact {
    /// The numbers of `a`, which must be finite.
    pub fn of<T: Real>(a: MatRef<'_, T>) -> Self {
        let entry = |i, j| BigRational::from_float(a[(i, j)].to_f64()).expect("finite");
        Self::from_fn(a.shape(), entry)
    }

    fn from_fn((m, n): (usize, usize), entry: impl Fn(usize, usize) -> BigRational) -> Self {
        let row = |i| (0..n).map(|j| entry(i, j)).collect();
        Self((0..m).map(row).collect())
    }

    fn shape(&self) -> (usize, usize) {
        (self.0.len(), self.0[0].len())
    }

    /// The nearest matrix of `f64`.
    pub fn rounded(&self) -> Mat<f64> {
        let (m, n) = self.shape();
        Mat::from_fn(m, n, |i, j| self.0[i][j].to_f64().expect("in range"))
    }

    /// The transpose.
    pub fn t(&self) -> Self {
        let (m, n) = self.shape();
        Self::from_fn((n, m), |i, j| self.0[j][i].clone())
    }

    /// The product with `other`.
    pub fn times(&self, other: &Self) -> Self {
        let (m, n) = (self.shape().0, other.shape().1);
        let terms =
            |i: usize, j: usize| self.0[i].iter().zip(&other.0).map(move |(a, b)| a * &b[j]);
        Self::from_fn((m, n), |i, j| terms(i, j).sum())
    }

    /// The difference from `other`.
    pub fn minus(&self, other: &Self) -> Self {
        Self::from_fn(self.shape(), |i, j| &self.0[i][j] - &other.0[i][j])
    }

    /// The X with `self`·X = `b`, by Gauss-Jordan elimination, or `None` if `self` is singular.
    pub fn solve(&self, b: &Self) -> Option<Self> {
        let n = self.shape().0;
        let mut rows = Vec::from_iter((0..n).map(|i| [&self.0[i][..], &b.0[i][..]].concat()));
        for k in 0..n {
            let pivot = (k..n).find(|&i| !rows[i][k].is_zero())?;
            rows.swap(k, pivot);
            rows[k] = rows[k].iter().map(|x| x / &rows[k][k]).collect();
            for i in (0..n).filter(|&i| i != k) {
                let pairs = rows[i].iter().zip(&rows[k]);
                rows[i] = pairs.map(|(x, y)| x - &rows[i][k] * y).collect();
            }
        }
        Some(Self(rows.iter().map(|row| row[n..].to_vec()).collect()))
    }

    /// The least-squares solution of `self`·X ≈ `b`, if the columns are independent.
    pub fn fit(&self, b: &Self) -> Option<Self> {
        self.t().times(self).solve(&self.t().times(b))
    }

    /// The shortest solution of `self`·X = `b`, if the rows are independent.
    pub fn shortest(&self, b: &Self) -> Option<Self> {
        Some(self.t().times(&self.times(&self.t()).solve(b)?))
    }
}
