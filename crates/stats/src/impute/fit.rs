//! The iteration that every method shares: fit a model, refill, and stop when nothing moves.
//!
//! A *pass* takes the current fills x to their *image* g(x): what a model of the filled table predicts
//! in the gaps. The answer is a fixed point, x = g(x). Plain iteration, x ← g(x), creeps towards it, so
//! [`Anderson`] mixes the last few images into a longer step.

use alloc::vec::Vec;
use core::mem::take;

use super::anderson::Anderson;
use super::gaussian::Gaussian;
use super::imputer::Model;
use super::low_rank::LowRank;
use super::memory::{list, push, zeros};
use super::normal::Normal;
use super::subspace::largest_singular_value;
use super::table::Table;
use super::{Error, Method, Result};

/// Is told how many steps are done, and can cancel.
pub(super) type Report<'a> = &'a dyn Fn(usize) -> Result;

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

/// What a pass says of the state that it started from.
#[derive(Default)]
pub(super) struct Step {
    /// How far the model is from settled, beyond the change in the fills, in standard deviations.
    pub drift: f64,
    pub objective: Option<Objective>,
}

/// A quantity that no plain step raises, and the rise that is too small to count.
#[derive(Clone, Copy)]
pub(super) struct Objective {
    pub value: f64,
    pub slack: f64,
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

    /// Iterates the current solver, adds to the `history`, and says whether it converged.
    fn iterate(
        &mut self,
        table: &mut Table,
        mut stop: Stop,
        history: &mut Vec<f64>,
        report: Report<'_>,
    ) -> Result<bool> {
        // A Gaussian's state has a second half that is mixed too, but does not choose the mixture.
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
                mixer.return_to_best(&mut self.state);
            }
            let (change, step) =
                match self.pass(table, &mut image, mixer.residual_norm, stop.tolerance) {
                    Err(Error::SingularCovariance) if mixer.retreat(&mut self.state) => continue,
                    outcome => outcome?,
                };

            push(history, change)?;
            let converged =
                change.max(step.drift) <= self.tolerance(stop) && mixer.is_sound(step.objective);
            if converged || is_last {
                self.state = image;
                return Ok(converged);
            }
            stop.tolerance = (stop.tolerance).max(take(&mut stop.reduction) * change);
            mixer.advance(&mut self.state, &image, step.objective);
        }
    }

    /// One plain step, from the state to its `image`. Returns the largest change in a fill, in
    /// standard deviations.
    fn pass(
        &mut self,
        table: &mut Table,
        image: &mut [f64],
        last_step: f64,
        tolerance: f64,
    ) -> Result<(f64, Step)> {
        let state = &self.state;
        Ok(match &mut self.solver {
            Solver::Means => (0.0, Step::default()),
            Solver::LowRank(solver) => {
                table.set_fills(state);
                let step = solver.pass(table, state, image, last_step, tolerance)?;
                (largest_change(table, state, image)?, step)
            }
            Solver::Gaussian(solver) => {
                let step = solver.pass(table, state, image)?;
                (
                    largest_change(table, &solver.old_fills, &solver.fills)?,
                    step,
                )
            }
        })
    }

    /// Iterates the methods that lead to `method`, roughly, and then that one. Its λ is in the table's
    /// working units. `report` is told the number of
    /// iterations before each.
    pub fn run(
        &mut self,
        table: &mut Table,
        method: Method,
        stop: Stop,
        report: Report<'_>,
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

    /// Heavier shrinkages that lead from the column means, or the last Gaussian, to `method`.
    ///
    /// A lightly shrunk model can reproduce whatever fills it is given. From afar it would
    /// creep, in steps so small as to pass for convergence.
    fn approach(&self, table: &mut Table, method: Method) -> Result<Vec<Method>> {
        let ladder = |top: f64, bottom: f64| {
            let rungs = core::iter::successors(Some(0.2 * top), |rung| Some(0.2 * rung));
            rungs.take(16).take_while(move |&rung| rung > 2.1 * bottom)
        };
        let gaussian = |shrinkage| Method::Gaussian { shrinkage };
        match (&self.solver, method) {
            (Solver::Means, Method::Gaussian { shrinkage }) if shrinkage > 0.0 => {
                list(ladder(1.0, shrinkage).map(gaussian))
            }
            (Solver::Gaussian(last), Method::Gaussian { shrinkage }) => {
                list(ladder(last.shrinkage, shrinkage).map(gaussian))
            }
            (Solver::Means, Method::SoftThreshold { lambda, max_rank }) => {
                let rungs = ladder(largest_singular_value(table)?, lambda);
                list(rungs.map(|lambda| Method::SoftThreshold { lambda, max_rank }))
            }
            _ => Ok(Vec::new()),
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

    /// Changes to `method`, and keeps as much of the state as that allows.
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
            _ => self.solver = Solver::LowRank(LowRank::new(table, method)?),
        }
        Ok(())
    }

    /// Gaussian EM that starts from these `fills`, with no approach through heavier shrinkages.
    pub fn from_fills(table: &mut Table, fills: Vec<f64>) -> Result<Self> {
        let mut solver = Gaussian::new(table, fills)?;
        solver.shrinkage = 0.0;
        Ok(Self {
            state: Vec::new(),
            solver: Solver::Gaussian(solver),
        })
    }

    pub fn fills(&self) -> &[f64] {
        match &self.solver {
            Solver::Gaussian(solver) => &solver.fills,
            _ => &self.state,
        }
    }

    /// The model that gave the fills, if it is Gaussian.
    pub fn normal(&self) -> Option<&Normal> {
        match &self.solver {
            Solver::Gaussian(solver) => Some(&solver.normal),
            _ => None,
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
}

/// The largest difference between two sets of fills in standard deviations, or infinity if one is NaN.
fn largest_change(table: &Table, old: &[f64], new: &[f64]) -> Result<f64> {
    let weights = list(table.columns.yardsticks()?.iter().map(|size| 1.0 / size))?;
    let mut largest = 0.0;
    for ((&j, old), new) in table.gaps.cols.iter().zip(old).zip(new) {
        let change = (new - old).abs() * weights[j as usize];
        if change > largest {
            largest = change;
        } else if change.is_nan() {
            return Ok(f64::INFINITY);
        }
    }
    Ok(largest)
}
