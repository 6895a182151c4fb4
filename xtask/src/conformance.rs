//! `cargo xtask conformance DIR`: public collections of hard matrices through every solver.
//!
//! Each matrix is solved with vectors and for values alone, in f64 and, where its entries fit, in
//! f32. A symmetric one goes through the SVD solvers too. Residual and orthogonality ratios must
//! be under 50 and the values within 50·n·ε of the largest. So must those of parts of its spectrum.

mod cli;
mod impute;
mod solving;
mod stcollection;
mod suitesparse;
mod text;

use anyhow::{Context, Result, ensure};
use core_mat::{Mat, Real};
use scree_tests::matrices::rounded;
use scree_tests::run_cases;
use scree_tests::selected::{check_eigen, check_svd};
use scree_tests::solvers::{Fault, Job, Known, Score, Solver};
use scree_tests::yardstick::worse;
use std::path::Path;

/// A matrix of a collection, with what is known of its values.
struct Case {
    name: String,
    a: Mat<f64>,
    singular_values: Known,
    /// Present if the matrix is symmetric.
    eigenvalues: Option<Known>,
}

#[derive(Clone, Copy, PartialEq)]
enum Scalar {
    F64,
    F32,
}

/// One matrix, one solver, one type.
struct Trial<'a> {
    case: &'a Case,
    solver: Solver,
    scalar: Scalar,
    known: &'a Known,
}

type Verdicts = Vec<(Job, Result<Score, Fault>)>;

/// A check that reads what it needs under a directory, and prints what it measured.
type Check = fn(&Path) -> Result<()>;

/// The checks of what is built on the solvers.
const APPLICATIONS: [(&str, Check); 4] = [
    ("solving", solving::run),
    ("impute", impute::run),
    ("text", text::run),
    ("cli", cli::run),
];

/// The names of the parts that can run alone.
pub fn parts() -> Vec<&'static str> {
    let applications = APPLICATIONS.iter().map(|&(name, _)| name);
    ["solvers"].into_iter().chain(applications).collect()
}

/// Runs the parts named in `only`, or all, on the data under `dir`. Fails if any check or file does.
pub fn run(dir: &Path, only: &[String]) -> Result<()> {
    let wanted = |name: &str| only.is_empty() || only.iter().any(|part| part == name);
    let mut loaded = Vec::new();
    if wanted("solvers") {
        loaded.extend(stcollection::load(&dir.join("stcollection")));
        loaded.extend(suitesparse::load(&dir.join("suitesparse")));
    }
    let mut tally = Tally::default();
    let mut cases = Vec::new();
    for case in loaded {
        match case {
            Ok(case) => cases.push(case),
            Err(error) => tally.fail(format_args!("{error:#}")),
        }
    }
    let trials = Vec::from_iter(cases.iter().flat_map(Case::trials));
    for (trial, outcome) in trials.iter().zip(run_cases(&trials, Trial::run)) {
        tally.add(trial, outcome);
    }
    for (case, outcome) in cases.iter().zip(run_cases(&cases, Case::check_parts)) {
        match outcome.flatten() {
            Ok(()) => tally.passed += 1,
            Err(fault) => tally.fail(format_args!("{}: {fault}", case.name)),
        }
    }
    if wanted("solvers") {
        tally.print(&cases);
    }
    for (name, check) in APPLICATIONS.into_iter().filter(|(name, _)| wanted(name)) {
        println!("\n{name}:");
        match check(dir) {
            Ok(()) => tally.passed += 1,
            Err(error) => tally.fail(format_args!("{name}: {error:#}")),
        }
    }
    println!("\n{} passed, {} failed", tally.passed, tally.failed);
    ensure!(
        tally.failed == 0,
        "{} conformance checks failed",
        tally.failed
    );
    Ok(())
}

fn read(path: &Path) -> Result<String> {
    std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

impl Case {
    /// An entry too small for f32 is far under the largest, so losing it is a rounding error.
    fn fits_f32(&self) -> bool {
        let order = self.a.nrows().max(self.a.ncols()) as f64;
        let range = f64::from(f32::MIN_POSITIVE / f32::EPSILON)..f64::from(f32::MAX) / order;
        range.contains(&self.a.norm_max())
    }

    /// A tenth of the spectrum at each end and in the middle, where it may cut through a cluster.
    fn check_parts(&self) -> Result<(), String> {
        fn check<T: Real>(a: &Mat<T>, is_symmetric: bool) -> Result<(), String> {
            let n = a.nrows().min(a.ncols());
            let tenth = n.div_ceil(10);
            let ranges = [0, (n - tenth) / 2, n - tenth].map(|start| start..start + tenth);
            if is_symmetric {
                check_eigen(a.view(), &ranges)
            } else {
                check_svd(a.view(), &ranges)
            }
        }
        let is_symmetric = self.eigenvalues.is_some();
        check(&self.a, is_symmetric)?;
        match self.fits_f32() {
            true => check(&rounded::<f32>(self.a.view()), is_symmetric),
            false => Ok(()),
        }
    }

    fn trials(&self) -> Vec<Trial<'_>> {
        let mut trials = Vec::new();
        for (solver, scalar) in rows() {
            let known = match solver {
                Solver::Svd(_) => Some(&self.singular_values),
                Solver::Eigen(_) => self.eigenvalues.as_ref(),
            };
            if let Some(known) = known.filter(|_| scalar == Scalar::F64 || self.fits_f32()) {
                trials.push(Trial {
                    case: self,
                    solver,
                    scalar,
                    known,
                });
            }
        }
        trials
    }
}

/// Every solver in each type, in the order of the printed table.
fn rows() -> impl Iterator<Item = (Solver, Scalar)> {
    Solver::all()
        .into_iter()
        .flat_map(|solver| [(solver, Scalar::F64), (solver, Scalar::F32)])
}

fn label(solver: Solver, scalar: Scalar) -> String {
    let scalar = if scalar == Scalar::F64 { "f64" } else { "f32" };
    format!("{solver:?} {scalar}")
}

impl Trial<'_> {
    fn run(&self) -> Verdicts {
        match self.scalar {
            Scalar::F64 => self.run_in::<f64>(),
            Scalar::F32 => self.run_in::<f32>(),
        }
    }

    fn run_in<T: Real>(&self) -> Verdicts {
        let a = rounded::<T>(self.case.a.view());
        self.solver
            .examine(a.view(), &[Job::Vectors, Job::Values], self.known)
    }
}

#[derive(Default)]
struct Tally<'a> {
    failed: usize,
    scores: Vec<(&'a Trial<'a>, Score)>,
    passed: usize,
}

impl<'a> Tally<'a> {
    fn fail(&mut self, message: std::fmt::Arguments) {
        println!("FAILED {message}");
        self.failed += 1;
    }

    fn add(&mut self, trial: &'a Trial<'a>, outcome: Result<Verdicts, String>) {
        let name = format!("{}, {}", trial.case.name, label(trial.solver, trial.scalar));
        let verdicts = match outcome {
            Ok(verdicts) => verdicts,
            Err(panic) => return self.fail(format_args!("{name}: {panic}")),
        };
        for (job, verdict) in verdicts {
            if let Ok(score) | Err(Fault::Inaccurate(score)) = verdict {
                self.scores.push((trial, score));
            }
            match verdict {
                Ok(_) => self.passed += 1,
                Err(fault) => self.fail(format_args!("{name}, {job:?}: {fault}")),
            }
        }
    }

    fn print(&self, cases: &[Case]) {
        let single = cases.iter().filter(|case| case.fits_f32()).count();
        println!(
            "Worst ratios on {} matrices, {single} of them also in f32 (limit 50):",
            cases.len()
        );
        println!(
            "{:25}{:>10}{:>15}{:>10}",
            "solver", "residual", "orthogonality", "values"
        );
        for row in rows() {
            let scores = self
                .scores
                .iter()
                .filter(|(trial, _)| (trial.solver, trial.scalar) == row);
            let worst = |of: fn(&Score) -> f64| scores.clone().map(|(_, s)| of(s)).fold(0.0, worse);
            println!(
                "{:25}{:10.2}{:15.2}{:10.2}",
                label(row.0, row.1),
                worst(|score| score.ratios.residual),
                worst(|score| score.ratios.orthogonality),
                worst(|score| score.values),
            );
        }
    }
}
