//! The rules for choosing a rank. Low-rank approximation and PCA share them.

use core_mat::{MatRef, Real};

use crate::door::error::{Error, Result};
use crate::door::input::check_argument;
use crate::door::memory::listed;

/// How many singular values to keep.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Rank {
    /// This many.
    Count(usize),
    /// The fewest that hold this share of the energy Σσ², above 0 and at most 1.
    Energy(f64),
    /// The fewest for which ‖A − Aₖ‖/‖A‖, in the Frobenius norm, is at most this, from 0 to 1.
    Error(f64),
    /// Those that stand above white noise of unknown size, by Gavish and Donoho's threshold: a
    /// multiple of the median singular value. It may keep none.
    GavishDonoho,
}

/// What a rule needs to know of a matrix.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spectrum<'a> {
    /// All the squared singular values, in descending order and in any unit.
    pub squares: &'a [f64],
    /// The numbers of rows and columns.
    pub shape: (usize, usize),
    /// The relative rounding error of a sum of the squares.
    pub rounding: f64,
}

impl Rank {
    /// Checks the rule for a matrix with `available` singular values.
    ///
    /// # Errors
    /// If a count is above that, or a share is out of its range.
    pub fn check(self, available: usize) -> Result<(), Error> {
        let invalid = |name, range| Err(Error::InvalidOption { name, range });
        match self {
            Self::Count(asked) if asked > available => Err(Error::TooMany { asked, available }),
            Self::Energy(share) if !(share > 0.0 && share <= 1.0) => {
                invalid("the share of the energy", "above 0 and at most 1")
            }
            Self::Error(error) if !(0.0..=1.0).contains(&error) => {
                invalid("the relative error", "from 0 to 1")
            }
            _ => Ok(()),
        }
    }

    /// How many to keep of all the singular `values`, in descending order, of a matrix of this `shape`.
    /// Their squares have a relative error of `rounding`, so a share that they miss by no more counts as met.
    ///
    /// ```
    /// assert_eq!(decomp::Rank::Energy(0.9).count(&[4.0, 3.0, 1.0], (5, 3), 1e-15)?, 2);
    /// # Ok::<(), decomp::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`check`](Self::check); or if a value is not finite, or memory runs out.
    pub fn count<T: Real>(
        self,
        values: &[T],
        shape: (usize, usize),
        rounding: f64,
    ) -> Result<usize, Error> {
        self.check(values.len())?;
        check_argument("values", MatRef::from(values))?;
        let unit = MatRef::from(values).norm_max().binade();
        let squares = &listed(
            values
                .iter()
                .map(|&x| (x / unit).to_f64() * (x / unit).to_f64()),
        )?;
        Ok(self.choose(Spectrum {
            squares,
            shape,
            rounding,
        }))
    }

    /// The number of values to keep, by a rule that has been checked.
    pub(crate) fn choose(self, spectrum: Spectrum<'_>) -> usize {
        // A share that is met exactly must not be missed by rounding.
        match self {
            Self::Count(count) => count,
            Self::Energy(share) => spectrum.fewest_leaving(1.0 - share * (1.0 - spectrum.rounding)),
            Self::Error(error) => {
                spectrum.fewest_leaving(error * error * (1.0 + spectrum.rounding))
            }
            Self::GavishDonoho => spectrum.above_noise(),
        }
    }
}

impl Spectrum<'_> {
    /// The fewest values that leave out at most this share of the energy. The sum starts from the
    /// small end, where it does not cancel.
    fn fewest_leaving(self, share: f64) -> usize {
        let mut allowed = share * self.squares.iter().sum::<f64>();
        let last = self.squares.iter().rposition(|square| {
            allowed -= square;
            allowed < 0.0
        });
        last.map_or(0, |last| last + 1)
    }

    /// For noise of size σ and an aspect β ≤ 1, the threshold with the least expected error is
    /// λ(β)·√n·σ, where n is the longer side; and the noise's median value is √(μ(β)·n)·σ.
    fn above_noise(self) -> usize {
        let (squares, (m, n)) = (self.squares, self.shape);
        let Some(&largest) = squares.first() else {
            return 0;
        };
        let root = |k: usize| Real::sqrt(Real::max(squares[k], 0.0));
        let median = 0.5 * (root((squares.len() - 1) / 2) + root(squares.len() / 2));
        let beta = m.min(n) as f64 / m.max(n) as f64;
        let lambda_squared = 2.0 * (beta + 1.0)
            + 8.0 * beta / (beta + 1.0 + Real::sqrt(beta * beta + 14.0 * beta + 1.0));
        let threshold = lambda_squared / marchenko_pastur_median(beta) * median * median;
        // Rounding errors are not white, so without any other noise they must not count as signal.
        let threshold = Real::max(threshold, largest * self.rounding * self.rounding);
        squares.partition_point(|&square| square > threshold)
    }
}

/// μ(β), the median eigenvalue of the covariance of white noise.
///
/// The eigenvalues have the density √((x₊ − x)·(x − x₋))/(2πβx) between x± = (1 ± √β)². With
/// x = 1 + β − 2√β·cos θ that becomes 2·sin²θ/(πx), which is smooth, and is summed in small steps.
fn marchenko_pastur_median(beta: f64) -> f64 {
    const STEP: f64 = 1.0 / 1024.0;
    let eigenvalue = |cos: f64| 1.0 + beta - 2.0 * Real::sqrt(beta) * cos;
    // Turns an angle by a small one, whose cosine and sine need only two terms of their series.
    let turned = |(cos, sin): (f64, f64), by: f64| {
        let (c, s) = (1.0 - by * by / 2.0, by - by * by * by / 6.0);
        (cos * c - sin * s, sin * c + cos * s)
    };
    let (mut missing, mut middle) = (0.5, turned((1.0, 0.0), STEP / 2.0));
    loop {
        let (cos, sin) = middle;
        let mass = STEP * 2.0 * sin * sin / (core::f64::consts::PI * eigenvalue(cos));
        if mass >= missing || sin < 0.0 {
            return eigenvalue(turned(middle, STEP * (missing / mass - 0.5)).0);
        }
        (missing, middle) = (missing - mass, turned(middle, STEP));
    }
}
