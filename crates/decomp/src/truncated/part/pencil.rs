//! The matrices A − σ·M for any σ: factoring them, and choosing σ.
//!
//! By Sylvester's law, the factors of A − σ·M have a negative pivot for each eigenvalue below σ. So
//! Cholesky succeeds just if σ is below them all. For the smallest values the first shift to try is
//! zero, which changes no entry. A singular matrix needs one just under zero, and an indefinite one
//! a larger step.
//!
//! Singular values come from the same code. The pencil
//!
//! ```text
//! ⎡ −α·I  A ⎤ ⎡y⎤       ⎡ 0  0 ⎤ ⎡y⎤
//! ⎣  Aᴴ   0 ⎦ ⎣v⎦ = λ · ⎣ 0  I ⎦ ⎣v⎦
//! ```
//!
//! has AᴴA·v = α·λ·v. The rows of y are *hidden*: each has a negative pivot, and the vectors lack them.

use alloc::borrow::Cow;

use core_mat::profile::phase;
use core_mat::{Real, Scalar, SparseMat, threads};

use super::inverse::{Inverse, Means};
use super::mass::Mass;
use super::{NEEDS_INVERSE, Which};
use crate::door::error::{Error, Result};
use crate::door::input::Triangle;
use crate::door::memory::listed;
use crate::door::progress::Monitor;
use crate::sparse::{Analysis, Factorization, Shifted};
use crate::truncated::choose::MOST_WRITTEN_OUT;
use crate::truncated::source::Source;

/// How the values that the caller asks about follow from the eigenvalues of the pencil.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    /// α, if they are singular values.
    pub alpha: Option<f64>,
    /// About how far the rounding errors of a factorization can move an eigenvalue.
    pub resolution: f64,
    /// About ‖A‖/‖M‖.
    pub norm: f64,
}

impl Axis {
    /// The axis of a pencil whose rows are mostly of this `size` beside their masses.
    pub fn new<T: Scalar>(size: f64, norm: f64, alpha: Option<f64>) -> Self {
        let resolution = 32.0 * T::Real::EPSILON.to_f64() * size;
        Self {
            alpha,
            resolution,
            norm: norm.max(size),
        }
    }

    #[inline]
    pub fn value(self, eigenvalue: f64) -> f64 {
        (self.alpha).map_or(eigenvalue, |alpha| Real::sqrt(alpha * eigenvalue.max(0.0)))
    }

    #[inline]
    pub fn eigenvalue(self, value: f64) -> f64 {
        self.alpha
            .map_or(value, |alpha| value * value.abs() / alpha)
    }

    /// How far those errors can move this value.
    #[inline]
    pub fn blur(self, value: f64) -> f64 {
        let least = self.value(self.resolution);
        self.resolution
            * self
                .alpha
                .map_or(1.0, |alpha| 1.0 + alpha / value.max(least))
    }
}

/// The entries of `a`, in its unit.
pub(super) fn entries<T: Scalar>(a: Source<'_, T>) -> Result<Cow<'_, SparseMat<T>>> {
    let (m, n) = a.shape();
    let made = match (a.sparse(), a.t().sparse()) {
        (Some(sparse), _) if a.unit == T::Real::ONE => return Ok(Cow::Borrowed(sparse)),
        (Some(sparse), _) => SparseMat::from_csr(
            m,
            n,
            listed(sparse.offsets().iter().copied())?,
            listed(sparse.indices().iter().copied())?,
            listed(sparse.values().iter().map(|x| x.over(a.unit)))?,
        ),
        (_, Some(_)) => entries(a.t())?.transpose(),
        _ if a.is_opaque() && m.saturating_mul(n) > MOST_WRITTEN_OUT => return Err(NEEDS_INVERSE),
        _ => a.with_dense(|a| Ok(SparseMat::from_dense(a)))?,
    };
    made.map(Cow::Owned).map_err(|_| Error::OutOfMemory)
}

/// The median of the rows' largest entries over their masses. A few huge entries, such as hold a
/// structure's supports, do not change it.
pub(super) fn typical_size<T: Scalar>(
    a: &SparseMat<T>,
    mass: Option<&SparseMat<T>>,
) -> Result<f64> {
    let ratio = |i: usize| {
        let largest =
            (a.row(i).1.iter()).fold(0.0, |most, x| Real::max(most, x.largest_part().to_f64()));
        largest / mass.map_or(1.0, |mass| mass.get(i, i).re().to_f64())
    };
    let sample = (0..a.nrows()).step_by(1 + a.nrows() / 4096);
    let mut ratios = listed(sample.map(ratio).filter(|ratio| ratio.is_normal()))?;
    Ok(match ratios.len() {
        0 => 1.0,
        count => *ratios.select_nth_unstable_by(count / 2, f64::total_cmp).1,
    })
}

/// A sparse pencil that has been analysed.
pub(super) struct Pencil<'a, T: Scalar> {
    a: &'a SparseMat<T>,
    mass: Option<&'a SparseMat<T>>,
    hidden: usize,
    pub axis: Axis,
    analysis: &'a Analysis,
    monitor: Monitor<'a>,
}

/// A − σ·M, whose symmetry has been checked.
pub(super) fn shifted<'a, T: Scalar>(
    a: &'a SparseMat<T>,
    shift: f64,
    mass: Option<&'a SparseMat<T>>,
) -> Shifted<'a, T> {
    Shifted::new(a, T::Real::from_f64(shift), mass).triangle(Triangle::Lower)
}

/// The factors, or `None` if the matrix has none of that kind.
fn if_any<T: Scalar>(outcome: Result<Factorization<T>>) -> Result<Option<Factorization<T>>> {
    match outcome {
        Err(Error::NotPositiveDefinite { .. } | Error::Singular { .. }) => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl<'a, T: Scalar> Pencil<'a, T> {
    pub fn new(
        (a, mass): (&'a SparseMat<T>, Option<&'a SparseMat<T>>),
        hidden: usize,
        axis: Axis,
        analysis: &'a Analysis,
        monitor: Monitor<'a>,
    ) -> Self {
        Self {
            a,
            mass,
            hidden,
            axis,
            analysis,
            monitor,
        }
    }

    /// Fails if the mass has a negative eigenvalue beyond its rounding errors.
    pub fn check_mass(&self, checked: &Mass<'_, T>) -> Result {
        let Some(mass) = self.mass else { return Ok(()) };
        let is_dominant = |i: usize| {
            let sum: T::Real = mass.row(i).1.iter().map(Scalar::abs).sum();
            sum <= T::Real::TWO * mass.get(i, i).re()
        };
        if (0..mass.nrows()).all(is_dominant) {
            return Ok(());
        }
        let weights = listed(checked.weights.iter().map(|&weight| T::from_real(weight)))?;
        let weights = SparseMat::from_diagonal(&weights).map_err(|_| Error::OutOfMemory)?;
        let raised = shifted(mass, -1024.0 * T::Real::EPSILON.to_f64(), Some(&weights));
        let factors = phase("factor", || {
            self.analysis.monitored(self.monitor).cholesky(raised)
        });
        if_any(factors)?.map(drop).ok_or(Error::NotSemidefinite)
    }

    /// The number of values below `bound`. A singular mass may add a constant.
    pub fn count_below(&self, bound: f64) -> Result<usize> {
        if self.axis.alpha.is_some() && bound <= 0.0 {
            return Ok(0);
        }
        self.monitor.report("count", 0, None)?;
        let a = shifted(self.a, self.axis.eigenvalue(bound), self.mass);
        let inertia = phase("count", || self.analysis.monitored(self.monitor).inertia(a))?;
        Ok(inertia.negative.saturating_sub(self.hidden))
    }

    /// The inverse at this shift, unless it is singular, or is not below the values and `must_be_below`.
    pub fn invert(&self, shift: f64, must_be_below: bool) -> Result<Option<Inverse<'static, T>>> {
        let (a, analysis) = (
            shifted(self.a, shift, self.mass),
            self.analysis.monitored(self.monitor),
        );
        let factors = phase("factor", || match must_be_below && self.hidden == 0 {
            true => analysis.cholesky(a),
            false => analysis.ldlt(a),
        });
        // The solves with a smaller pivot would hold nothing but its null vector.
        let least = T::Real::EPSILON * T::Real::EPSILON.sqrt();
        let inverse =
            (if_any(factors)?.filter(|factors| factors.smallest_pivot() > least)).map(|factors| {
                Inverse {
                    shift: T::Real::from_f64(shift).to_f64(),
                    is_below: factors.inertia().negative == self.hidden,
                    work: threads::work([self.analysis.factor_entries() as usize, 16]),
                    means: Means::Factors(factors, self.hidden),
                }
            });
        Ok(inverse.filter(|inverse| inverse.is_below || !must_be_below))
    }

    /// The inverse to start with for the smallest values or the nearest. `None` means that the centre is
    /// far above them all, so that the largest are wanted. So many of the shifts nearest to the centre are `skipped`.
    pub fn first_inverse(
        &self,
        which: Which,
        skipped: usize,
    ) -> Result<Option<Inverse<'static, T>>> {
        let Which::Near(centre) = which else {
            return self.below_all().map(Some);
        };
        let epsilon = T::Real::EPSILON.to_f64();
        let Axis {
            resolution, norm, ..
        } = self.axis;
        let limit = Real::min(
            norm / (epsilon * epsilon),
            T::Real::MAX.to_f64() * epsilon * epsilon,
        );
        let shift = self.axis.eigenvalue(centre).clamp(-limit, limit);
        let [small, large] =
            [resolution, 32.0 * epsilon * norm].map(|step| step + 4.0 * epsilon * shift.abs());
        // The centre may be an eigenvalue to the last bit.
        for &step in &[0.0, small, 37.0 * small, 7.0 * large, 250.0 * large][skipped..] {
            let Some(inverse) = self.invert(shift - step, false)? else {
                continue;
            };
            let is_far = self.axis.value(shift).abs() > 2.0 * norm;
            return match &inverse.means {
                Means::Factors(factors, _) if is_far && factors.inertia().positive == 0 => Ok(None),
                _ if inverse.is_below && shift < -2.0 * norm => self.below_all().map(Some),
                _ => Ok(Some(inverse)),
            };
        }
        Err(Error::InvalidOption {
            name: "the mass",
            range: "positive on every null vector of the matrix",
        })
    }

    /// The inverse at the first of some ever lower shifts that is below every value.
    fn below_all(&self) -> Result<Inverse<'static, T>> {
        let size = self.axis.resolution / (32.0 * T::Real::EPSILON.to_f64());
        let rounding = [0.0, self.axis.resolution, 128.0 * self.axis.resolution];
        // A shift that is much lower than ‖A‖ would round away its digits, so the steps are short from there.
        let near = self.axis.norm / 16.0;
        let deeper = |&depth: &f64| {
            Some(if depth < near {
                near.min(32.0 * depth)
            } else {
                3.0 * depth
            })
        };
        let larger = core::iter::successors(Some(size / 1024.0), deeper);
        let most = Real::min(
            self.axis.norm / T::Real::EPSILON.to_f64(),
            T::Real::MAX.to_f64() / 1024.0,
        );
        for depth in rounding
            .into_iter()
            .chain(larger.take_while(|&depth| depth <= most))
        {
            if let Some(inverse) = self.invert(-depth, true)? {
                return Ok(inverse);
            }
        }
        Err(Error::InvalidOption {
            name: "for the smallest values, the matrix",
            range: "positive definite where the mass is zero (`Near` takes a matrix with constraints)",
        })
    }
}
