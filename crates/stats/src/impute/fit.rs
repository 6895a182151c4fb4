//! The iteration that every method shares: fit a model, refill, and stop when nothing moves.

use alloc::vec::Vec;

use super::anderson::Anderson;
use super::gaussian::{self, Gaussian};
use super::imputer::Model;
use super::low_rank::LowRank;
use super::table::Table;
use super::{Error, Method, Result, zeros};

/// When to stop.
#[derive(Clone, Copy)]
pub(super) struct Stop {
    pub tolerance: f64,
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
    /// The fills, and after them whatever else the method iterates on.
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

    pub fn fills(&self, table: &Table) -> &[f64] {
        &self.state[..table.gap_count()]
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
        self.adopt(table, method)?;
        let mut history = Vec::new();
        if method == Method::Means {
            let converged = true;
            return Ok(Run { history, converged });
        }
        let weights = Vec::from_iter(table.columns.yardsticks().iter().map(|size| 1.0 / size));
        let mut image = zeros(self.state.len())?;
        let mut mixer = Anderson::new(self.state.len())?;
        let mut converged = false;
        for iteration in 0..stop.max_iterations {
            report(iteration)?;
            let is_last = iteration + 1 == stop.max_iterations;
            if is_last {
                // What is returned must not come from a mixture that nothing has checked.
                mixer.retreat(&mut self.state);
            }
            let drift = match self.pass(table, &mut image, mixer.residual_norm, stop.tolerance) {
                Err(Error::SingularCovariance) if mixer.retreat(&mut self.state) => continue,
                outcome => outcome?,
            };
            let change = largest_change(table, &weights, &self.state, &image);
            history.push(change);
            let tolerance = match &self.solver {
                Solver::Gaussian(solver) if stop.allows_rounding => {
                    stop.tolerance.max(solver.rounding())
                }
                _ => stop.tolerance,
            };
            converged = change <= tolerance && drift <= tolerance;
            if converged || is_last {
                break;
            }
            mixer.advance(&mut self.state, &image);
        }
        self.state = image;
        Ok(Run { history, converged })
    }

    fn adopt(&mut self, table: &Table, method: Method) -> Result {
        match (&mut self.solver, method) {
            (_, Method::Means) => *self = Self::new(table)?,
            (Solver::Gaussian(solver), Method::Gaussian { shrinkage }) => {
                solver.shrinkage = shrinkage;
            }
            (_, Method::Gaussian { shrinkage }) => {
                self.solver = Solver::Gaussian(Gaussian::new(table, shrinkage)?);
                self.state = gaussian::first_state(table, self.fills(table))?;
            }
            (Solver::LowRank(solver), _) => solver.method = method,
            _ => self.solver = Solver::LowRank(LowRank::new(table, method)),
        }
        Ok(())
    }

    /// One plain step, from the state to its `image`. Returns the *drift*: how far the model is
    /// from settled, beyond what the fills show, in standard deviations.
    fn pass(
        &mut self,
        table: &mut Table,
        image: &mut [f64],
        last_step: f64,
        tolerance: f64,
    ) -> Result<f64> {
        let (fills, rest) = self.state.split_at(table.gap_count());
        table.set_fills(fills);
        match &mut self.solver {
            Solver::Means => Ok(0.0),
            Solver::LowRank(solver) => solver.pass(table, fills, image, last_step, tolerance),
            Solver::Gaussian(solver) => solver.pass(table, rest, image),
        }
    }
}

/// The largest weighted difference between two sets of fills, or infinity if one is NaN.
fn largest_change(table: &Table, weights: &[f64], old: &[f64], new: &[f64]) -> f64 {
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
