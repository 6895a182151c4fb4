//! The settings, and the driver.

use alloc::{boxed::Box, vec::Vec};
use core::ops::ControlFlow;

use core_mat::{Mat, MatRef, Real, precompiled};
use decomp::{Monitor, Progress};

use super::blend::Blend;
use super::columns::{Columns, Standardize};
use super::fit::{Fit, Run, Stop};
use super::imputer::{Model, checked_copy};
use super::memory::list;
use super::runaway::runaway;
use super::search::{Candidates, Choice, search, suits_gaussian};
use super::table::{Table, full_rank};
use super::{Error, Family, HeldOut, Imputation, Imputer, Method, Result};

/// The settings of an imputation, from [`Imputer::options`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct ImputeOptions<'a> {
    candidates: Candidates,
    standardize: Standardize,
    tolerance: Option<f64>,
    max_iterations: usize,
    validate: bool,
    seed: u64,
    monitor: Monitor<'a>,
}

impl Imputer {
    /// The default settings, to change before fitting: standardize, and search for the method.
    ///
    /// ```
    /// use stats::Mat;
    /// use stats::impute::{Imputer, Method};
    ///
    /// let x = Mat::from([[1.0, 2.0], [2.0, 4.0], [3.0, f64::NAN], [4.0, 8.0]]);
    /// let classic = Imputer::options().center(false).scale(false);
    /// let result = classic.method(Method::LowRank { rank: 1 }).fit(&x)?;
    /// assert!((result.filled[(2, 1)] - 6.0).abs() < 1e-8);
    /// # Ok::<(), stats::impute::Error>(())
    /// ```
    pub fn options<'a>() -> ImputeOptions<'a> {
        ImputeOptions {
            candidates: Candidates::All,
            standardize: Standardize {
                center: true,
                scale: true,
            },
            tolerance: None,
            max_iterations: 2000,
            validate: false,
            seed: 0,
            monitor: Monitor::default(),
        }
    }
}

impl<'a> ImputeOptions<'a> {
    /// Uses this method, with no search.
    pub fn method(mut self, method: Method) -> Self {
        self.candidates = Candidates::One(method);
        self
    }

    /// Searches this family alone. The column means are used if none of it does better.
    pub fn search(mut self, family: Family) -> Self {
        self.candidates = Candidates::Family(family);
        self
    }

    /// Whether to subtract each column's mean. On by default. Gaussian EM always does, so the
    /// search of all families leaves it out when this is off.
    pub fn center(mut self, center: bool) -> Self {
        self.standardize.center = center;
        self
    }

    /// Whether to divide each column by its standard deviation. On by default: without it, the
    /// columns with small units get fills that can be far worse than their means.
    pub fn scale(mut self, scale: bool) -> Self {
        self.standardize.scale = scale;
        self
    }

    /// Stops once an iteration changes no fill by more than this many standard deviations of its
    /// column. The default is 10⁻¹¹ for a given [`method`](Self::method) (10⁻⁷ in `f32`) and 10⁻⁵
    /// after a search, or what rounding allows if a covariance is nearly singular.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.tolerance = Some(tolerance);
        self
    }

    /// Gives up after this many iterations, with [`Imputation::converged`] false. The default is
    /// 2000.
    pub fn max_iterations(mut self, max_iterations: usize) -> Self {
        self.max_iterations = max_iterations;
        self
    }

    /// Whether to measure the held-out error of a given [`method`](Self::method), which takes up
    /// to 16 more fits. Off by default.
    pub fn validate(mut self, validate: bool) -> Self {
        self.validate = validate;
        self
    }

    /// The seed that picks the held-out cells. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Calls `callback` before each iteration, or in the search of a small table each method, and
    /// stops if it breaks. The phase `"search"` counts methods, `"impute"` counts iterations,
    /// and `"blend"` counts the further steps of [`Method::Blend`].
    pub fn progress(mut self, callback: &'a dyn Fn(Progress) -> ControlFlow<()>) -> Self {
        self.monitor = Monitor::new(callback);
        self
    }

    /// Fills the gaps in `x`.
    ///
    /// A row with no observed cell gets the column means. With centring, a constant column gets
    /// its constant, and a rank is lowered if the other columns cannot bear it.
    ///
    /// # Errors
    /// If a column has no observed cell, an entry is infinite, a setting is out of range, a fill
    /// overflows, a given method diverges, memory runs out, or the fit is cancelled.
    pub fn fit<'x, T: Real>(self, x: impl Into<MatRef<'x, T>>) -> Result<Imputation<T>> {
        let (options, x) = (self, x.into());
        precompiled!(fit(options: ImputeOptions<'a>, x: MatRef<'a, T>) -> Result<Imputation<T>>)
    }

    /// The working form of `x`, once it and the settings are checked.
    fn admit<T: Real>(mut self, x: &Mat<T>) -> Result<Table> {
        if self.candidates == Candidates::One(Method::Blend) {
            (self.standardize.center, self.standardize.scale) = (true, true);
        }
        self.standardize.center |= matches!(
            self.candidates,
            Candidates::Family(Family::Gaussian) | Candidates::One(Method::Gaussian { .. })
        );
        let columns = Columns::of(x, self.standardize)?;
        if let Some(col) = columns.all.iter().position(|column| column.count == 0) {
            return Err(Error::EmptyColumn { col });
        }
        if let Candidates::One(method) = self.candidates {
            method.check(full_rank(x.shape(), self.standardize.center))?;
        }
        Table::new(x, columns)
    }

    fn stop<T: Real>(self) -> Result<Stop> {
        let tolerance = self.tolerance.unwrap_or(match self.candidates {
            Candidates::One(method) if method != Method::Blend => {
                T::EPSILON.to_f64().clamp(1e-11, 1e-7)
            }
            _ => 1e-5,
        });
        let invalid = |name, value, allowed| Error::InvalidSetting {
            name,
            value,
            allowed,
        };
        match self.max_iterations {
            0 => Err(invalid("limit on iterations", 0.0, "at least 1")),
            max_iterations if (0.0..f64::INFINITY).contains(&tolerance) => Ok(Stop {
                tolerance,
                reduction: 0.0,
                allows_rounding: self.tolerance.is_none(),
                max_iterations,
            }),
            _ => Err(invalid("tolerance", tolerance, "finite and at least 0")),
        }
    }

    /// What to fit, in working units, and the errors on held-out cells.
    fn choose(self, table: &Table, mut stop: Stop) -> Result<(Choice, Option<HeldOut>)> {
        let candidates = match self.candidates {
            Candidates::One(method) => {
                let method = method.within(table.full_rank());
                Candidates::One(method.rescaled(table.columns.common_unit))
            }
            several => several,
        };
        stop.tolerance = stop.tolerance.max(1e-3);
        match candidates {
            Candidates::One(method) if !self.validate && method != Method::Blend => {
                Ok((Choice::only(method), None))
            }
            _ => search(table, candidates, stop, self.seed, self.monitor),
        }
    }

    /// Fits the `choice` to the whole table, and returns the fills and the model too.
    fn apply(
        self,
        choice: Choice,
        table: &mut Table,
        stop: Stop,
    ) -> Result<(Run, Vec<f64>, Model)> {
        let report = |phase| move |done| Ok(self.monitor.report(phase, done, None)?);
        let mut fit = Fit::new(table)?;
        let run = fit.run(table, choice.method, stop, &report("impute"))?;
        let mut fills = list(fit.fills().iter().copied())?;
        let Some(weights) = choice.weights else {
            return Ok((run, fills, fit.into_model()));
        };
        let blend = Blend::fit(table, fit, weights, &report("blend"))?;
        blend.fill(table, &mut fills, &report("blend"))?;
        Ok((run, fills, Model::Blend(Box::new(blend))))
    }
}

fn fit<T: Real>(options: ImputeOptions<'_>, x: MatRef<'_, T>) -> Result<Imputation<T>> {
    let stop = options.stop::<T>()?;
    if x.nrows() == 0 && x.ncols() > 0 {
        return Err(Error::EmptyColumn { col: 0 });
    }
    let mut filled = checked_copy(x)?;
    let mut table = options.admit(&filled)?;
    let (choice, held_out) = options.choose(&table, stop)?;
    let method = choice.name().rescaled(1.0 / table.columns.common_unit);
    let (run, fills, model) = options.apply(choice, &mut table, stop)?;

    if let Some((row, col)) = runaway(&table, &fills, run.converged)? {
        // A method that the search chose must not fail the caller, so a safer one takes its place.
        return match (options.candidates, method) {
            (Candidates::One(_), _) => Err(Error::Diverged { row, col }),
            (Candidates::All, _)
                if !matches!(method, Method::Gaussian { .. }) && suits_gaussian(&table) =>
            {
                fit(options.search(Family::Gaussian), x)
            }
            _ => fit(options.method(Method::Means).validate(true), x),
        };
    }
    let out_of_range = table.write_back(&fills, &mut filled)?;
    let gaps = table.columns.all.iter().map(|c| x.nrows() - c.count).sum();
    Ok(Imputation {
        filled,
        gaps,
        method,
        held_out,
        history: run.history,
        converged: run.converged,
        out_of_range,
        imputer: Imputer {
            columns: table.columns,
            model,
        },
    })
}
