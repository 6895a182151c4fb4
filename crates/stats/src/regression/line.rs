//! Ordinary least squares with an intercept, in `f64`.
//!
//! The rank is that of [1 X] by the rule of [`decomp::least_squares()`], less one. The columns are not
//! centred first, since their rounding errors are in proportion to their size and not to their spread.
//!
//! Of many solutions, the one wanted has the shortest *slopes*. So the column of ones is made so
//! large that its coefficient adds nothing to the length.

use alloc::vec::Vec;

use core_mat::compensated::Total;
use core_mat::{Mat, MatRef, Real, kernels};
use decomp::LeastSquaresOptions;

use crate::Error;
use crate::numbers::{Centre, matrix, rounded};
use crate::pca::noise_of_svd;
use crate::pca::summary::Summary;

/// A solution, in the original units.
pub(super) struct Line {
    pub intercept: f64,
    pub slopes: Vec<f64>,
    pub rank: usize,
    /// The length of the vector of residuals.
    pub residual: f64,
}

/// How to fit one.
#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub options: LeastSquaresOptions,
    /// Whether the slopes are to be shortest on standardised variables.
    pub scale: bool,
}

impl Rule {
    /// The line through the rows of `x`.
    pub fn of_rows<T: Real>(self, x: MatRef<'_, T>, y: &[T]) -> Result<Line, Error> {
        let (n, p) = x.shape();
        let mut table = matrix(n, p + 2)?;
        for top in (0..n).step_by(32) {
            for i in top..n.min(top + 32) {
                (table[(i, 0)], table[(i, p + 1)]) = (1.0, y[i].to_f64());
            }
            for j in 0..p {
                (top..n.min(top + 32)).for_each(|i| table[(i, j + 1)] = x[(i, j)].to_f64());
            }
        }
        for j in 1..=p {
            if table.col(j).iter().all(|&x| x == table[(0, j)]) {
                table.col_mut(j).fill(0.0);
            }
        }
        let line = solve(self.options, &mut table, n)?;
        if !self.scale || line.rank == p {
            return Ok(line);
        }
        // Standardising rounds the data, so it is done only when the solution depends on the units.
        let means: Vec<f64> = rounded((1..p + 2).map(|j| centre(table.col_mut(j))))?;
        self.of_deviations(table.cols(1..), &means, n as f64, 0.0)
    }

    /// The line through summarized rows, whose last column is the response.
    pub fn of_summary(self, rows: &Summary) -> Result<Line, Error> {
        let means: Vec<f64> = rounded(rows.mean.iter().map(|mean| mean.0))?;
        let noise = noise_of_svd(1.0, (rows.rows as usize, means.len()));
        self.of_deviations(rows.factor.view(), &means, rows.weight, noise)
    }

    /// The line through n rows, from their `means` and any matrix with the sums of products of their
    /// `deviations` from those. The last column is the response.
    ///
    /// Below a row of √n times the means, that matrix has the sums of products of [1 X]. If its
    /// columns have errors of `noise` times their length, the cut-off is raised to that, and the
    /// means are shrunk to match.
    fn of_deviations(
        self,
        deviations: MatRef<'_, f64>,
        means: &[f64],
        n: f64,
        noise: f64,
    ) -> Result<Line, Error> {
        let (p, of_data) = (means.len() - 1, self.options.cutoff_for::<f64>());
        let mut table = matrix(deviations.nrows() + 1, p + 2)?;
        table.view_mut().block_mut(1.., 1..).copy_from(deviations);
        table[(0, 0)] = 1.0;
        let mut divisors: Vec<f64> = rounded((1..=p).map(|j| kernels::norm(table.col(j))))?;
        for (j, divisor) in divisors.iter_mut().enumerate() {
            let column = table.col_mut(j + 1);
            if *divisor > 0.0 {
                column[0] = Real::sqrt(n) * (of_data / of_data.max(noise)) * means[j];
            }
            if !(self.scale && *divisor > 0.0) {
                *divisor = 1.0;
            }
            column.iter_mut().for_each(|x| *x /= *divisor);
        }
        let options = match noise > of_data {
            true => self.options.cutoff(noise),
            false => self.options,
        };
        let mut line = solve(options, &mut table, 1)?;
        (0..p).for_each(|j| line.slopes[j] /= divisors[j]);
        line.intercept = means[p] - Total::of((0..p).map(|j| line.slopes[j] * means[j]));
        Ok(line)
    }
}

/// The intercept's column over the largest of the others, and the most that it can be: powers of two.
const LARGE: f64 = (1_u128 << 64) as f64;
const MOST: f64 = 1.0 / f64::MIN_POSITIVE / LARGE;

/// Fits the last column of a `table` to the others. The first is the intercept's, and starts with
/// so many `ones`.
fn solve(options: LeastSquaresOptions, table: &mut Mat<f64>, ones: usize) -> Result<Line, Error> {
    let p = table.ncols() - 2;
    let large = (table.cols(1..=p).norm_max().binade() * LARGE).min(MOST);
    table.col_mut(0)[..ones].fill(large);
    // In this unit, the intercept's coefficient cannot underflow.
    let unit = table.cols(p + 1..).norm_max().binade();
    let y: Vec<f64> = rounded(table.col(p + 1).iter().map(|y| y / unit))?;
    let found = options.compute(table.cols(..=p), &y)?;
    let (x, mut residual) = (found.x.col(0), found.residual.into_vec());
    // What the cut-off left out may hold some of the constant, and the line must meet the means.
    let left = if found.rank <= p {
        centre(&mut residual[..ones])
    } else {
        0.0
    };
    if found.rank <= p {
        // That residual has the rounding error of the means, which differences between rows do not.
        residual.copy_from_slice(&y);
        for j in 1..=p {
            let origin = if ones == 1 { 0.0 } else { table[(0, j)] };
            let pairs = residual.iter_mut().zip(table.col(j));
            pairs.for_each(|(r, entry)| *r -= x[j] * (entry - origin));
        }
        centre(&mut residual[..ones]);
    }
    Ok(Line {
        intercept: (x[0] * large + left) * unit,
        slopes: rounded(x[1..].iter().map(|b| b * unit))?,
        rank: found.rank.saturating_sub(1),
        residual: kernels::norm(&residual) * unit,
    })
}

/// Subtracts the mean, and returns it.
pub(super) fn centre(x: &mut [f64]) -> f64 {
    let mean = Centre::of(x, |x| (1.0, x), x.len() as f64, 0.0);
    x.iter_mut().for_each(|x| *x = mean.subtracted_from(*x));
    mean.shift + mean.remainder
}
