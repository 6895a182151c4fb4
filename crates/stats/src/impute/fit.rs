//! The iteration that every method shares: fit a model, refill, and stop when nothing moves.

use alloc::vec::Vec;
use core::mem::take;

use super::anderson::Anderson;
use super::gaussian::Gaussian;
use super::imputer::Model;
use super::low_rank::LowRank;
use super::subspace::largest_singular_value;
use super::table::Table;
use super::{Error, Method, Result, zeros};

/// When to stop.
#[derive(Clone, Copy)]
pub(super) struct Stop {
    pub tolerance: f64,
    /// The share of the first change that is small enough too.
    pub reduction: f64,
    /// Whether a change within the rounding error of a pass is small enough too.
    pub allows_rounding: bool,
    pub max_iterations: usize,
}

/// How an iteration went.
pub(super) struct Run {
    pub history: Vec<f64>,
    pub converged: bool,
}

/// A method at work on a table. The next method of its family starts where it left off.
pub(super) struct Fit {
    /// What is iterated on: the fills, or for Gaussian EM the model.
    state: Vec<f64>,
    solver: Solver,
}

enum Solver {
    Means,
    LowRank(LowRank),
    Gaussian(Gaussian),
}

impl Fit {
    /// The column means, which every method starts from.
    pub fn new(table: &Table) -> Result<Self> {
        Ok(Self {
            state: table.mean_fills()?,
            solver: Solver::Means,
        })
    }

    pub fn fills(&self) -> &[f64] {
        match &self.solver {
            Solver::Gaussian(solver) => &solver.fills,
            _ => &self.state,
        }
    }

    /// The model that gave the fills.
    pub fn into_model(self) -> Model {
        match self.solver {
            Solver::Means => Model::Means,
            Solver::LowRank(solver) => Model::LowRank(solver.components),
            Solver::Gaussian(solver) => Model::Gaussian(solver.normal),
        }
    }

    /// Iterates `method`, whose λ is in the table's working units. `report` is told the number of
    /// iterations before each.
    pub fn run(
        &mut self,
        table: &mut Table,
        method: Method,
        stop: Stop,
        report: &dyn Fn(usize) -> Result,
    ) -> Result<Run> {
        let mut run = Run {
            history: Vec::new(),
            converged: method == Method::Means,
        };
        for stage in self.approach(table, method)? {
            let rough = Stop {
                reduction: 0.1,
                max_iterations: (run.history.len() + 20).min(stop.max_iterations - 1),
                ..stop
            };
            if run.history.len() < rough.max_iterations {
                self.adopt(table, stage)?;
                self.iterate(table, rough, &mut run.history, report)?;
            }
        }
        self.adopt(table, method)?;
        if !run.converged {
            run.converged = self.iterate(table, stop, &mut run.history, report)?;
        }
        Ok(run)
    }

    /// Heavier shrinkages that lead from the column means to `method`.
    ///
    /// A lightly shrunk model can reproduce whatever fills it is given. From the means it would
    /// creep, in steps so small as to pass for convergence.
    fn approach(&self, table: &mut Table, method: Method) -> Result<Vec<Method>> {
        let ladder = |top: f64, bottom: f64| {
            let rungs = core::iter::successors(Some(0.2 * top), |rung| Some(0.2 * rung));
            rungs.take(16).take_while(move |&rung| rung > 2.0 * bottom)
        };
        Ok(match (&self.solver, method) {
            (Solver::Means, Method::Gaussian { shrinkage }) if shrinkage > 0.0 => {
                ladder(1.0, shrinkage)
                    .map(|shrinkage| Method::Gaussian { shrinkage })
                    .collect()
            }
            (Solver::Means, Method::SoftThreshold { lambda, max_rank }) => {
                ladder(largest_singular_value(table)?, lambda)
                    .map(|lambda| Method::SoftThreshold { lambda, max_rank })
                    .collect()
            }
            _ => Vec::new(),
        })
    }

    /// Iterates the current solver, adds to the `history`, and says whether it converged.
    fn iterate(
        &mut self,
        table: &mut Table,
        mut stop: Stop,
        history: &mut Vec<f64>,
        report: &dyn Fn(usize) -> Result,
    ) -> Result<bool> {
        let unmeasured = match self.solver {
            Solver::Gaussian(_) => self.state.len() / 2,
            _ => 0,
        };
        let mut image = zeros(self.state.len())?;
        let mut mixer = Anderson::new(image.len(), unmeasured)?;
        loop {
            report(history.len())?;
            let is_last = history.len() + 1 >= stop.max_iterations;
            if is_last {
                // What is returned must not come from an extrapolation that nothing has checked.
                mixer.retreat(&mut self.state);
            }
            let (change, drift) =
                match self.pass(table, &mut image, mixer.residual_norm, stop.tolerance) {
                    Err(Error::SingularCovariance) if mixer.retreat(&mut self.state) => continue,
                    outcome => outcome?,
                };

            history.push(change);
            let converged = change.max(drift) <= self.tolerance(stop);
            if converged || is_last {
                self.state = image;
                return Ok(converged);
            }
            stop.tolerance = (stop.tolerance).max(take(&mut stop.reduction) * change);
            mixer.advance(&mut self.state, &image);
        }
    }

    fn tolerance(&self, stop: Stop) -> f64 {
        match &self.solver {
            Solver::Gaussian(solver) if stop.allows_rounding => {
                stop.tolerance.max(solver.rounding())
            }
            _ => stop.tolerance,
        }
    }

    fn adopt(&mut self, table: &mut Table, method: Method) -> Result {
        match (&mut self.solver, method) {
            (_, Method::Means) => *self = Self::new(table)?,
            (Solver::Gaussian(solver), Method::Gaussian { shrinkage }) => {
                self.state = solver.shrink_by(shrinkage)?;
            }
            (_, Method::Gaussian { .. }) => {
                self.solver = Solver::Gaussian(Gaussian::new(table, take(&mut self.state))?);
                self.adopt(table, method)?;
            }
            (Solver::LowRank(solver), _) => solver.method = method,
            _ => self.solver = Solver::LowRank(LowRank::new(table, method)),
        }
        Ok(())
    }

    /// One plain step, from the state to its `image`. Returns the largest change in a fill, and the
    /// *drift*: how far the model is from settled beyond that. Both are in standard deviations.
    fn pass(
        &mut self,
        table: &mut Table,
        image: &mut [f64],
        last_step: f64,
        tolerance: f64,
    ) -> Result<(f64, f64)> {
        let state = &self.state;
        Ok(match &mut self.solver {
            Solver::Means => (0.0, 0.0),
            Solver::LowRank(solver) => {
                table.set_fills(state);
                let drift = solver.pass(table, state, image, last_step, tolerance)?;
                (largest_change(table, state, image), drift)
            }
            Solver::Gaussian(solver) => {
                let drift = solver.pass(table, state, image)?;
                (
                    largest_change(table, &solver.old_fills, &solver.fills),
                    drift,
                )
            }
        })
    }
}

/// The largest difference between two sets of fills in standard deviations, or infinity if one is NaN.
fn largest_change(table: &Table, old: &[f64], new: &[f64]) -> f64 {
    let weights = Vec::from_iter(table.columns.yardsticks().iter().map(|size| 1.0 / size));
    let mut largest = 0.0;
    for ((&j, old), new) in table.gaps.cols.iter().zip(old).zip(new) {
        let change = (new - old).abs() * weights[j as usize];
        if change > largest {
            largest = change;
        } else if change.is_nan() {
            return f64::INFINITY;
        }
    }
    largest
}
