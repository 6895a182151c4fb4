//! Reference values by bisection, which shares no code and no idea with the solvers.
//!
//! A symmetric tridiagonal T has as many eigenvalues under x as T − x·I has negative pivots. The
//! computed count is exact for a matrix whose entries differ from T's by a few ε of themselves.
//! Cost: 64 counts of O(n) for each value.

use core_mat::Mat;

/// The two diagonals of a symmetric tridiagonal or an upper bidiagonal matrix.
#[derive(Clone, Debug)]
pub struct Diagonals {
    /// The n entries of the diagonal.
    pub d: Vec<f64>,
    /// The n − 1 entries above it.
    pub e: Vec<f64>,
}

impl Diagonals {
    /// The upper bidiagonal matrix.
    pub fn bidiagonal(&self) -> Mat<f64> {
        Mat::from_fn(self.d.len(), self.d.len(), |i, j| match j.checked_sub(i) {
            Some(0) => self.d[i],
            Some(1) => self.e[i],
            _ => 0.0,
        })
    }

    /// The symmetric tridiagonal matrix.
    pub fn tridiagonal(&self) -> Mat<f64> {
        let upper = self.bidiagonal();
        Mat::from_fn(self.d.len(), self.d.len(), |i, j| {
            upper[(i.min(j), i.max(j))]
        })
    }

    /// The eigenvalues of the tridiagonal, descending, within a few ε of the largest.
    pub fn eigenvalues(&self) -> Vec<f64> {
        self.largest_eigenvalues(self.d.len())
    }

    /// The singular values of the bidiagonal, descending, each within a few n·ε of itself.
    ///
    /// They are the positive eigenvalues of the tridiagonal with a zero diagonal and d₁, e₁, d₂, …
    /// beside it, and small relative changes of those entries change each by little.
    pub fn singular_values(&self) -> Vec<f64> {
        let n = self.d.len();
        let interleaved = (1..2 * n).map(|k| match k % 2 {
            1 => self.d[k / 2],
            _ => self.e[k / 2 - 1],
        });
        let doubled = Self {
            d: vec![0.0; 2 * n],
            e: interleaved.collect(),
        };
        doubled.largest_eigenvalues(n)
    }

    fn largest_eigenvalues(&self, count: usize) -> Vec<f64> {
        let entries = self.d.iter().chain(&self.e);
        let unit = entries.fold(f64::MIN_POSITIVE, |unit, x| unit.max(x.abs()));
        let [d, e] = [&self.d, &self.e].map(|x| x.iter().map(|x| x / unit).collect());
        let scaled = Self { d, e };
        let ranks = (0..self.d.len()).rev().take(count);
        ranks.map(|rank| scaled.bisect(rank) * unit).collect()
    }

    /// The eigenvalue with `rank` others under it, when no entry exceeds one.
    ///
    /// Halving the range of bit patterns finds a tiny value as exactly as a large one.
    fn bisect(&self, rank: usize) -> f64 {
        let number = |key: i64| f64::from_bits(key.unsigned_abs()).copysign(key as f64);
        let bound = 4.0_f64.to_bits() as i64;
        let (mut low, mut high) = (-bound, bound);
        while low + 1 < high {
            let middle = low.midpoint(high);
            if self.count_under(number(middle)) > rank {
                high = middle;
            } else {
                low = middle;
            }
        }
        number(low)
    }

    fn count_under(&self, x: f64) -> usize {
        let (mut pivot, mut count) = (1.0, 0);
        for (d, e) in self.d.iter().zip([0.0].iter().chain(&self.e)) {
            // Dividing first keeps e² from underflowing.
            pivot = (d - x) - e / pivot * e;
            count += usize::from(pivot < 0.0);
            if pivot.abs() < f64::MIN_POSITIVE {
                pivot = if pivot < 0.0 { -1.0 } else { 1.0 } * f64::MIN_POSITIVE;
            }
        }
        count
    }
}
