//! Seeded random numbers, matrices and orthogonal transformations.
//!
//! Nothing here calls a solver or a kernel under test.

use core_mat::Mat;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// A stream of random numbers that its seed determines.
pub struct Random(Xoshiro256PlusPlus);

impl Random {
    /// The stream of this seed.
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// A number uniform between −1 and 1.
    pub fn uniform(&mut self) -> f64 {
        self.0.random_range(-1.0..1.0)
    }

    /// A standard normal number.
    pub fn normal(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }

    /// −1 or 1.
    pub fn sign(&mut self) -> f64 {
        self.uniform().signum()
    }

    /// A whole number under `bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        self.0.random_range(0..bound)
    }

    /// The numbers under `n` in random order.
    pub fn permutation(&mut self, n: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..n).collect();
        order.shuffle(&mut self.0);
        order
    }

    /// A matrix of entries uniform between −1 and 1.
    pub fn uniform_matrix(&mut self, m: usize, n: usize) -> Mat<f64> {
        Mat::from_col_major((0..m * n).map(|_| self.uniform()).collect(), m, n)
    }

    /// A matrix of standard normal entries.
    pub fn normal_matrix(&mut self, m: usize, n: usize) -> Mat<f64> {
        Mat::from_col_major((0..m * n).map(|_| self.normal()).collect(), m, n)
    }

    /// P·A·Qᵀ for random orthogonal P and Q, which has the singular values of A.
    pub fn rotate(&mut self, a: Mat<f64>) -> Mat<f64> {
        let (left, right) = (self.0.random(), self.0.random());
        mix_both_sides(a, left, right)
    }

    /// Q·A·Qᵀ for a random orthogonal Q, which has the eigenvalues of the symmetric A.
    ///
    /// The two triangles of the result differ by rounding.
    pub fn rotate_symmetric(&mut self, a: Mat<f64>) -> Mat<f64> {
        let seed = self.0.random();
        mix_both_sides(a, seed, seed)
    }

    /// Multiplies A on the right by a random orthogonal matrix.
    ///
    /// Each round rotates the columns in random pairs, so log₂n rounds reach every column and
    /// twice that many even out the weights. Cost: O(m·n·log n).
    pub fn mix_columns(&mut self, a: &mut Mat<f64>) {
        let (m, n) = (a.nrows(), a.ncols());
        for _ in 0..2 * (n + 1).ilog2() + 2 {
            for pair in self.permutation(n).chunks_exact(2) {
                let (c, s) = (self.normal(), self.normal());
                let length = (c * c + s * s).sqrt();
                let (c, s) = (c / length, s / length);
                let (low, high) = (pair[0].min(pair[1]), pair[0].max(pair[1]));
                let (before, after) = a.as_mut_slice().split_at_mut(high * m);
                for (x, y) in before[low * m..][..m].iter_mut().zip(&mut after[..m]) {
                    (*x, *y) = (c * *x + s * *y, c * *y - s * *x);
                }
            }
        }
    }
}

fn mix_both_sides(mut a: Mat<f64>, left_seed: u64, right_seed: u64) -> Mat<f64> {
    Random::new(right_seed).mix_columns(&mut a);
    let mut transposed = a.t().to_mat();
    Random::new(left_seed).mix_columns(&mut transposed);
    transposed.t().to_mat()
}
