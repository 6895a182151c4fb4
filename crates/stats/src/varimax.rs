//! Varimax (Kaiser): turns the leading components so that each has a few large loadings and many
//! near zero. The space that they span, and each variable's share in it, stay as they were.
//!
//! The criterion is the sum, over the columns, of the variance of their squared loadings. For two
//! columns x and y, put w = (x + iy)². Turning them by φ adds Re(c·e^(−4iφ))/4 to a constant, where
//!
//! ```text
//! c = Σw² − (Σw)²/p,
//! ```
//!
//! so the best angle is arg(c)/4. Sweeps over all pairs climb to a maximum, at O(k²·p) each. Rows
//! are first scaled to length 1, so that each variable has the same say, as in R's `varimax`.

use alloc::vec::Vec;

use core_mat::kernels::{dot, norm};
use core_mat::{Mat, MatRef, Real};

use crate::error::check_columns;
use crate::numbers::{converted, into_type, listed, product, rounded, tabulated};
use crate::{Error, Pca};

/// The sweeps end when no pair's criterion has a slope above this, for each variable.
const LEVEL: f64 = 1e-13;
/// Convergence is linear. It takes tens of sweeps, and thousands where the loadings are noise.
const MOST_SWEEPS: usize = 100_000;

/// The components of a PCA after a varimax rotation, from [`Pca::varimax`].
///
/// They come in order of their variance, and the largest loading of each is positive.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Varimax<T: Real = f64> {
    /// The [variable coordinates](Pca::variable_coordinates) times the rotation: one row for each
    /// variable. If the model scales, they are its correlations with the new components.
    pub loadings: Mat<T>,
    /// The rotation, which is orthogonal.
    pub rotation: Mat<T>,
    /// Each new component's sum of squared loadings. They add up to the variance that was kept.
    pub variance: Vec<T>,
    /// Each variable's share in each new component. A column adds up to 1.
    pub contributions: Mat<T>,
    /// The share of each variable's variance that each new component holds.
    pub cos2: Mat<T>,
    /// What takes the model's scores to the new ones.
    to_scores: Mat<f64>,
}

impl<T: Real> Pca<T> {
    /// Rotates the components that were kept.
    ///
    /// ```
    /// use stats::{Keep, Pca};
    ///
    /// let x = [[1.0, 1.1, 5.0], [2.0, 1.9, 3.0], [3.0, 3.2, 4.0], [4.0, 3.9, 6.0], [5.0, 5.0, 5.0]];
    /// let pca = Pca::options().scale(true).keep(Keep::Count(2)).fit(&x)?;
    /// let rotated = pca.varimax()?;
    /// assert!(rotated.loadings[(0, 0)] > 0.95 && rotated.loadings[(2, 1)] > 0.95);
    /// # Ok::<(), stats::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a component has no variance, the sweeps do not converge, or memory runs out.
    pub fn varimax(&self) -> Result<Varimax<T>, Error> {
        let (p, k) = self.loadings().shape();
        if let Some(component) = (0..k).find(|&c| self.is_empty_component(c)) {
            return Err(Error::EmptyComponent { component });
        }
        let deviation = |c: usize| self.standard_deviation()[c].to_f64();
        let before = tabulated(p, k, |j, c| self.loadings()[(j, c)].to_f64() * deviation(c))?;
        let rotation = in_order(&before, &climb(&before)?)?;
        let loadings = product(before.view(), rotation.view())?;
        let lengths: Vec<f64> = rounded((0..k).map(|c| norm(loadings.col(c))))?;
        let correlations = converted::<T, f64>(self.correlations().view())?;
        let correlations = product(correlations.view(), rotation.view())?;
        let square = |x: f64| T::from_f64(x * x);
        // Whitened scores are in standard deviations already.
        let unit = |c: usize| self.whitening().map_or(deviation(c), |_| 1.0);
        Ok(Varimax {
            variance: rounded(lengths.iter().map(|length| length * length))?,
            contributions: tabulated(p, k, |j, c| square(loadings[(j, c)] / lengths[c]))?,
            cos2: tabulated(p, k, |j, c| square(correlations[(j, c)]))?,
            to_scores: tabulated(k, k, |from, to| rotation[(from, to)] / unit(from))?,
            loadings: into_type(loadings)?,
            rotation: into_type(rotation)?,
        })
    }
}

impl<T: Real> Varimax<T> {
    /// The scores on the new components of rows that have these `scores` under the model. Over the
    /// rows that were fitted, they are uncorrelated and have variance 1.
    ///
    /// # Errors
    /// Unless there is a column for each component; or if memory runs out.
    pub fn scores<'a>(&self, scores: impl Into<MatRef<'a, T>>) -> Result<Mat<T>, Error> {
        let given = scores.into();
        let scores = tabulated(given.nrows(), given.ncols(), |i, c| given[(i, c)].to_f64())?;
        check_columns(self.to_scores.nrows(), scores.ncols())?;
        Ok(into_type(product(scores.view(), self.to_scores.view())?)?)
    }
}

/// The rotation at which the sweeps end. A variable that has no loading has no say.
#[inline]
fn climb(loadings: &Mat<f64>) -> Result<Mat<f64>, Error> {
    let k = loadings.ncols();
    let length = |j: usize| loadings.rows(j..=j).norm_frobenius();
    let rows = listed(
        (0..loadings.nrows())
            .map(|j| (j, length(j)))
            .filter(|row| row.1 > 0.0),
    )?;
    // The rotation lies under the loadings, so that each turn moves both.
    let p = rows.len();
    let mut both = tabulated(p + k, k, |i, c| match rows.get(i) {
        Some(&(j, length)) => loadings[(j, c)] / length,
        None => f64::from(i - p == c),
    })?;
    for _ in 0..MOST_SWEEPS {
        let mut has_turned = false;
        for second in 1..k {
            let (earlier, later) = both.as_mut_slice().split_at_mut(second * (p + k));
            let y = &mut later[..p + k];
            for x in earlier.chunks_exact_mut(p + k) {
                let Some(angle) = best_angle(&x[..p], &y[..p]) else {
                    continue;
                };
                let (sin, cos) = libm::sincos(angle);
                for (x, y) in x.iter_mut().zip(&mut *y) {
                    (*x, *y) = (cos * *x + sin * *y, cos * *y - sin * *x);
                }
                has_turned = true;
            }
        }
        if !has_turned {
            return Ok(converted(both.rows(p..))?);
        }
    }
    Err(decomp::Error::NoConvergence.into())
}

/// arg(c)/4, unless the pair is at its maximum already.
#[inline]
fn best_angle(x: &[f64], y: &[f64]) -> Option<f64> {
    let (mut sum, mut squares, p) = ([0.0; 2], [0.0; 2], x.len() as f64);
    for (x, y) in x.iter().zip(y) {
        let (re, im) = (x * x - y * y, 2.0 * x * y);
        sum = [sum[0] + re, sum[1] + im];
        squares = [squares[0] + re * re - im * im, squares[1] + 2.0 * re * im];
    }
    let re = squares[0] - (sum[0] * sum[0] - sum[1] * sum[1]) / p;
    let im = squares[1] - 2.0 * sum[0] * sum[1] / p;
    (im.abs() > LEVEL * p || re < -LEVEL * p).then(|| libm::atan2(im, re) / 4.0)
}

/// `rotation`, with its columns in the order and with the signs of the new components.
#[inline]
fn in_order(before: &Mat<f64>, rotation: &Mat<f64>) -> Result<Mat<f64>, Error> {
    let (mut after, k) = (product(before.view(), rotation.view())?, rotation.ncols());
    let unit = after.view().norm_max().binade();
    after.as_mut_slice().iter_mut().for_each(|x| *x /= unit);
    let describe = |c: usize| {
        let loadings = after.col(c);
        let largest = after.cols(c..=c).norm_max() * (1.0 - Real::sqrt(f64::EPSILON));
        let first = loadings.iter().find(|x| x.abs() >= largest);
        (
            dot(loadings, loadings),
            c,
            first.map_or(1.0, |x| x.signum()),
        )
    };
    let mut order = listed((0..k).map(describe))?;
    order.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    Ok(tabulated(k, k, |i, c| {
        rotation[(i, order[c].1)] * order[c].2
    })?)
}
