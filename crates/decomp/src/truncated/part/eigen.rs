//! The driver for any part of a symmetric spectrum, with or without a mass.
//!
//! | Wanted | Route |
//! |---|---|
//! | the largest values or magnitudes | Lanczos on A, or on M⁻¹·A |
//! | the smallest or the nearest, of a sparse matrix or with an inverse | shift and invert |
//! | the same of a dense matrix | the dense solver |
//! | the smallest of an operator, or if the factors do not fit | Lanczos on −A |

use core_mat::profile::phase;
use core_mat::{Mat, MatMut, MatRef, Operator, Real, Scalar, precompiled};

use super::inverse::Inverse;
use super::mass::Mass;
use super::pairs::Equation;
use super::pencil::{Axis, Pencil, entries, shifted, typical_size};
use super::shifted::Job;
use super::{Call, NEEDS_INVERSE, NEEDS_SHIFT, Which, rescaled, turns_to_dense};
use crate::auto::eigen::generalized::GeneralizedEigen;
use crate::door::error::{Error, Result};
use crate::door::input::unscale_by_ratio;
use crate::door::memory::listed;
use crate::door::output::fix_column_signs;
use crate::door::select::Select;
use crate::sparse::Analysis;
use crate::truncated::basis::{divide, picked};
use crate::truncated::choose::MOST_WRITTEN_OUT;
use crate::truncated::eigen::{by_products, kind_for, lower, selected, symmetric, turn_over};
use crate::truncated::options::Settings;
use crate::truncated::results::TruncatedEigen;
use crate::truncated::results::TruncatedMethod::{Auto, Dense, Lanczos, Randomized, ShiftInvert};
use crate::truncated::search::{Problem, Search};
use crate::truncated::source::Source;

/// The result, and whether it meets the tolerance.
type Outcome<T> = Result<(TruncatedEigen<T>, bool)>;

pub(in crate::truncated) fn solve<T: Scalar>(given: Call<'_, T>) -> Outcome<T> {
    precompiled!(Scalar: choose(given: Call<'a, T>) -> Outcome<T>)
}

fn choose<T: Scalar>((options, request, a, k): Call<'_, T>) -> Outcome<T> {
    request.check()?;
    let a = symmetric(a)?;
    let (n, (tolerance, start)) = (a.shape().0, options.check(a.shape(), k)?);
    let mass = request.mass.map(|mass| Mass::new(mass, n)).transpose()?;
    let mass_unit = mass.as_ref().map_or(1.0, |mass| mass.source.unit.to_f64());
    let task = Task {
        options,
        which: request.which.scaled(mass_unit, a.unit.to_f64()),
        k,
        start: start.view(),
        a,
        mass: mass.as_ref(),
        tolerance,
    };
    let is_inner = matches!(request.which, Which::Smallest | Which::Near(_));
    let is_end = !matches!(request.which, Which::Near(_));
    match (options.method, request.inverse) {
        _ if k == 0 => by_products(
            Settings {
                method: Lanczos,
                ..options
            },
            a,
            Which::Largest,
            0,
            &|_| Err(NEEDS_SHIFT),
        ),
        (Dense, _) => task.densely(),
        (Auto | ShiftInvert, Some((shift, inverse))) => {
            task.by_supplied((rescaled(shift, mass_unit, a.unit.to_f64()), inverse))
        }
        (ShiftInvert, None) if is_inner => task.by_factors(),
        (Auto, None) if is_inner && a.sparse().is_some() => match task.by_factors() {
            Err(Error::OutOfMemory) if is_end && mass.is_none() => task.by_ends(),
            outcome
                if turns_to_dense(
                    options,
                    (n, n),
                    outcome.as_ref().map(|(e, converged)| {
                        *converged && (e.is_certified || e.method != ShiftInvert)
                    }),
                ) =>
            {
                task.densely().or(outcome)
            }
            outcome => outcome,
        },
        (Auto, None)
            if (is_inner && a.dense().is_some())
                || !is_end
                || (mass.is_some() && a.sparse().is_none()) =>
        {
            if a.is_opaque() && n.saturating_mul(n) > MOST_WRITTEN_OUT {
                return if is_inner {
                    Err(NEEDS_INVERSE)
                } else {
                    task.by_ends()
                };
            }
            match task.densely() {
                Err(Error::NotPositiveDefinite { .. }) if is_inner => task.by_factors(),
                outcome => outcome,
            }
        }
        _ if is_end => task.by_ends(),
        _ => Err(NEEDS_SHIFT),
    }
}

/// A problem that has been checked. Its numbers are in the units of the scaled matrices.
#[derive(Clone, Copy)]
struct Task<'a, T: Scalar> {
    options: Settings<'a, T>,
    which: Which,
    k: usize,
    start: MatRef<'a, T>,
    a: Source<'a, T>,
    mass: Option<&'a Mass<'a, T>>,
    tolerance: f64,
}

impl<'a, T: Scalar> Task<'a, T> {
    /// By the dense solver.
    fn densely(self) -> Outcome<T> {
        let Some(mass) = self.mass else {
            let options = Settings {
                method: Dense,
                ..self.options
            };
            return by_products(options, self.a, self.which, self.k, &|a| self.of_dense(a));
        };
        self.options.monitor.report("decompose", 0, Some(1))?;
        let options = GeneralizedEigen::options().select(self.which.select(self.k));
        let all = (self.a).with_dense(|a| mass.source.with_dense(|m| options.compute(a, m)))?;
        let (vectors, spread) = self.cut(&all.values, &all.vectors)?;
        let (mut found, converged) = self.equation(self.a)?.finish(vectors.view(), spread)?;
        (found.method, found.is_certified) = (Dense, true);
        self.deliver((found, converged))
    }

    /// The wanted vectors of a dense matrix, and its norm.
    fn of_dense(self, a: MatRef<'_, T>) -> Result<(Mat<T>, f64)> {
        match self.which.select(self.k) {
            Select::All => lower()
                .compute(a)
                .and_then(|all| self.cut(&all.values, &all.vectors)),
            select => selected(a, select),
        }
    }

    /// The wanted vectors among those that were computed, and the largest magnitude of their values.
    fn cut(self, values: &[T::Real], vectors: &Mat<T>) -> Result<(Mat<T>, f64)> {
        let values = listed(values.iter().map(|value| value.to_f64()))?;
        let vectors = picked(vectors.view(), &self.which.best(&values, self.k)?)?;
        Ok((vectors, MatRef::from(&values).norm_max()))
    }

    /// By Lanczos on A, or on M⁻¹·A.
    fn by_ends(self) -> Outcome<T> {
        let Some(mass) = self.mass else {
            return by_products(self.options, self.a, self.which, self.k, &|a| {
                self.of_dense(a)
            });
        };
        if matches!(self.options.method, Randomized | ShiftInvert) {
            return Err(Error::InvalidOption {
                name: "for these values and a mass, the method",
                range: "`Auto`, `Lanczos` or `Dense`",
            });
        }
        let m = entries(mass.source)?;
        let m = shifted(&m, 0.0, None);
        let factors = phase("factor", || {
            Analysis::new(m)?
                .monitored(self.options.monitor)
                .cholesky(m)
        })?;
        let apply = |mut y: MatMut<'_, T>, x: MatRef<'_, T>| {
            self.a.apply_symmetric(y.reborrow(), x)?;
            turn_over(y.reborrow(), self.which);
            factors.solve_in_place(y)
        };
        let (order, (width, work)) = (self.start.nrows(), self.a.cost(self.k));
        let problem = Problem {
            apply: &apply,
            order,
            k: self.k,
            kind: kind_for(self.which),
            metric: Some(mass),
            width,
            work: work.saturating_mul(4),
        };
        let (equation, most) = (self.equation(self.a)?, self.options.most_iterations(order));
        let mut search = Search::new(problem, self.options, self.tolerance, most);
        let (mut found, converged) =
            search.run(Lanczos, self.start, |v, spread| equation.finish(v, spread))?;
        (found.method, found.iterations) = (Lanczos, search.iterations);
        self.deliver((found, converged))
    }

    /// By shifting, and factoring.
    fn by_factors(self) -> Outcome<T> {
        let (a, m) = (
            entries(self.a)?,
            self.mass.map(|mass| entries(mass.source)).transpose()?,
        );
        let (a, m, monitor) = (&*a, m.as_deref(), self.options.monitor);
        monitor.report("analysing", 0, Some(1))?;
        let analysis = phase("analyse", || Analysis::new(shifted(a, 0.0, m)))?;
        let equation = self.equation(Source::new(a)?)?;
        let axis = Axis::new::<T>(typical_size(a, m)?, equation.ratio(), None);
        let pencil = Pencil::new((a, m), 0, axis, &analysis, monitor);
        self.mass.map_or(Ok(()), |mass| pencil.check_mass(mass))?;
        let attempt = |skipped: usize| match pencil.first_inverse(self.which, skipped)? {
            Some(inverse) => self.by_inverse(equation, inverse, axis, Some(&pencil)),
            None => {
                let options = Settings {
                    method: Auto,
                    ..self.options
                };
                Self {
                    which: Which::Largest,
                    options,
                    ..self
                }
                .by_ends()
            }
        };
        match attempt(0) {
            // A centre within rounding of a value can leave the others too small in the inverse to be found.
            Err(Error::Inaccurate) if matches!(self.which, Which::Near(_)) => attempt(2),
            outcome => outcome,
        }
    }

    /// By the caller's inverse.
    fn by_supplied(self, supplied: (f64, &dyn Operator<T>)) -> Outcome<T> {
        let inverse = Inverse::supplied(
            supplied,
            self.start.nrows(),
            [self.a.unit, T::Real::ONE],
            false,
        )?;
        let equation = self.equation(self.a)?;
        let axis = Axis::new::<T>(equation.ratio(), equation.ratio(), None);
        self.by_inverse(equation, inverse, axis, None)
    }

    fn by_inverse(
        self,
        equation: Equation<'_, T>,
        mut inverse: Inverse<'_, T>,
        axis: Axis,
        pencil: Option<&Pencil<'_, T>>,
    ) -> Outcome<T> {
        let Self {
            options,
            which,
            k,
            start,
            mass,
            ..
        } = self;
        let job = Job {
            options,
            which,
            k,
            start,
            axis,
            mass,
            pencil,
            is_restart: false,
        };
        let most = options.most_iterations(start.nrows());
        let mut attempt = |job: Job<'_, T>| {
            let rough = job.run(&mut inverse)?;
            phase("refine", || equation.refine(job, rough, &inverse))
        };
        let (mut found, mut converged) = attempt(job)?;
        // A search from nearly right vectors makes far smaller rounding errors than the first one did.
        for _ in 0..3 {
            let spent = found.iterations;
            if converged || spent >= most {
                break;
            }
            let options = Settings {
                max_iterations: Some(most - spent),
                ..options
            };
            (found, converged) = attempt(Job {
                options,
                start: found.vectors.view(),
                is_restart: true,
                ..job
            })?;
            found.iterations += spent;
        }
        self.deliver((found, converged))
    }

    fn equation<'b>(self, a: Source<'b, T>) -> Result<Equation<'b, T>>
    where
        'a: 'b,
    {
        Ok(Equation {
            a,
            mass: self.mass,
            norm: a.norm_from_below()?,
            tolerance: self.tolerance,
        })
    }

    /// Fixes the signs, and returns to the caller's units.
    fn deliver(self, (mut found, converged): (TruncatedEigen<T>, bool)) -> Outcome<T> {
        let mass_unit = self.mass.map_or(T::Real::ONE, |mass| mass.source.unit);
        if mass_unit != T::Real::ONE {
            divide(found.vectors.as_mut_slice(), mass_unit.sqrt());
        }
        fix_column_signs(found.vectors.view_mut());
        unscale_by_ratio(&mut found.values, self.a.unit, mass_unit)?;
        unscale_by_ratio(&mut found.residuals, self.a.unit, mass_unit.sqrt())?;
        Ok((found, converged))
    }
}
