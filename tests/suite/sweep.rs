//! Runs a check for both types under each instruction set and tuning, and gathers its failures.
//!
//! The switches are process-wide, so every test that reaches a kernel holds them. Tests therefore
//! run one at a time, and each spreads its cases over the cores.

use core_mat::{InstructionSet, Mat, MatRef, Real, Scalar, tuning};
use scree_tests::matrices::Kind;
use scree_tests::run_cases;
use scree_tests::solvers::{Job, Known, Solver};
use std::fmt::{Debug, Display};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// How many failures a test lists, unless the environment sets `ALL_FAILURES`.
const FAILURES_SHOWN: usize = 12;

/// Runs a generic `fn(&mut Sweep)` in f32 and f64 under each setting.
macro_rules! sweep {
    ($settings:expr, $check:ident) => {
        crate::sweep::run($settings, &[("f32", $check::<f32>), ("f64", $check::<f64>)])
    };
}

/// The same in the two complex types.
#[allow(
    unused_macros,
    reason = "not every test program that shares this module needs it"
)]
macro_rules! sweep_complex {
    ($settings:expr, $check:ident) => {
        crate::sweep::run(
            $settings,
            &[
                ("complex f32", $check::<core_mat::Complex<f32>>),
                ("complex f64", $check::<core_mat::Complex<f64>>),
            ],
        )
    };
}

/// Records a failure, with a formatted message or the condition's text, and carries on.
macro_rules! check {
    ($report:expr, $holds:expr) => {
        check!($report, $holds, "not {}", stringify!($holds))
    };
    ($report:expr, $holds:expr, $($message:tt)+) => {
        $report.check($holds, format_args!($($message)+))
    };
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tuning {
    Normal,
    Shrunk,
}

pub type Setting = (InstructionSet, Tuning);

/// Every instruction set of this CPU under both tunings.
pub fn everywhere() -> Vec<Setting> {
    [every_set(Tuning::Normal), every_set(Tuning::Shrunk)].concat()
}

/// Every instruction set of this CPU under one tuning.
pub fn every_set(tuning: Tuning) -> Vec<Setting> {
    InstructionSet::available()
        .map(|set| (set, tuning))
        .collect()
}

/// What a user gets.
pub fn default_setting() -> Vec<Setting> {
    let _switches = hold_switches();
    vec![(InstructionSet::current(), Tuning::Normal)]
}

/// Resets the switches, and keeps other tests from them until the result is dropped.
pub fn hold_switches() -> MutexGuard<'static, ()> {
    static SWITCHES: Mutex<()> = Mutex::new(());
    let guard = SWITCHES.lock().unwrap_or_else(PoisonError::into_inner);
    InstructionSet::force(None);
    tuning::shrink(false);
    guard
}

/// A check and the name of the type that it works in.
pub type TypedCheck = (&'static str, fn(&mut Sweep));

/// Runs each check under each setting, then fails if any case did or if nothing was checked.
pub fn run(settings: Vec<Setting>, checks: &[TypedCheck]) {
    let _switches = hold_switches();
    let mut total = Report::default();
    for (set, tuning) in settings {
        InstructionSet::force(Some(set));
        tuning::shrink(tuning == Tuning::Shrunk);
        assert_eq!(InstructionSet::current(), set);
        for (scalar, check) in checks {
            let report = Report::default();
            let mut sweep = Sweep { tuning, report };
            check(&mut sweep);
            total.absorb(format_args!("{scalar}, {set:?}, {tuning:?}"), sweep.report);
        }
    }
    let Report { checks, failures } = total;
    assert!(checks > 0, "the sweep checked nothing");
    let failed = failures.len();
    let most = std::env::var_os("ALL_FAILURES").map_or(FAILURES_SHOWN, |_| failed);
    let shown = failures[..failed.min(most)].join("\n");
    assert!(failed == 0, "{failed} of {checks} checks failed:\n{shown}");
}

/// One check's run under one setting.
pub struct Sweep {
    pub tuning: Tuning,
    pub report: Report,
}

impl Sweep {
    /// Checks the cases in parallel. Each failure is labelled with its case.
    pub fn each<C: Debug + Sync>(
        &mut self,
        cases: impl IntoIterator<Item = C>,
        check: impl Fn(&C, &mut Report) + Sync,
    ) {
        let cases = Vec::from_iter(cases);
        let check = |&index: &usize| {
            let mut report = Report::default();
            check(&cases[index], &mut report);
            report
        };
        self.gather(cases.len(), &check, &|index| format!("{:?}", cases[index]));
    }

    /// The part of [`Self::each`] that is compiled once.
    fn gather(
        &mut self,
        count: usize,
        check: &(dyn Fn(&usize) -> Report + Sync),
        label: &dyn Fn(usize) -> String,
    ) {
        let outcomes = run_cases(&Vec::from_iter(0..count), check);
        for (index, outcome) in outcomes.into_iter().enumerate() {
            let report = outcome.unwrap_or_else(|panic| Report {
                checks: 1,
                failures: vec![panic],
            });
            self.report.absorb(label(index), report);
        }
    }

    /// The choice that suits this tuning.
    pub fn pick<V>(&self, normal: V, shrunk: V) -> V {
        match self.tuning {
            Tuning::Normal => normal,
            Tuning::Shrunk => shrunk,
        }
    }
}

/// How many checks were made, and what went wrong.
#[derive(Default)]
pub struct Report {
    checks: usize,
    failures: Vec<String>,
}

impl Report {
    pub fn check(&mut self, holds: bool, message: std::fmt::Arguments) {
        self.checks += 1;
        if !holds {
            self.failures.push(message.to_string());
        }
    }

    /// Checks that an error is under its limit, which NaN is not.
    pub fn under(&mut self, what: impl Display, error: f64, limit: f64) {
        check!(
            self,
            error < limit,
            "{what}: {error:.2e}, limit {limit:.1e}"
        );
    }

    /// Makes some checks whose failures are labelled.
    #[allow(
        dead_code,
        reason = "not every test program that shares this module needs it"
    )]
    pub fn within(&mut self, label: &str, checks: impl FnOnce(&mut Self)) {
        let mut report = Self::default();
        checks(&mut report);
        self.absorb(label, report);
    }

    /// Checks everything about the solver's answer to each job.
    pub fn examine<T: Scalar>(
        &mut self,
        solver: Solver,
        a: MatRef<T>,
        jobs: &[Job],
        known: &Known,
    ) {
        for (job, verdict) in solver.examine(a, jobs, known) {
            let fault = verdict.err().map(|fault| fault.to_string());
            let text = fault.as_deref().unwrap_or_default();
            check!(self, fault.is_none(), "{solver:?} {job:?}: {text}");
        }
    }

    fn absorb(&mut self, label: impl Display, other: Self) {
        self.checks += other.checks;
        let labelled = other.failures.iter().map(|f| format!("{label}, {f}"));
        self.failures.extend(labelled);
    }
}

pub type Shape = (usize, usize);

/// A solver and a test matrix that suits it.
#[derive(Clone, Copy)]
pub struct Problem {
    pub solver: Solver,
    pub kind: Kind,
    pub shape: Shape,
}

impl Problem {
    /// Every combination. The eigen solvers get the square shapes only.
    pub fn grid(solvers: &[Solver], kinds: &[Kind], shapes: &[Shape]) -> Vec<Self> {
        let all = pairs(pairs(shapes, kinds), solvers).into_iter();
        all.map(|((&shape, &kind), &solver)| Self {
            solver,
            kind,
            shape,
        })
        .filter(|p| matches!(p.solver, Solver::Svd(_)) || p.shape.0 == p.shape.1)
        .collect()
    }

    pub fn matrix<T: Scalar>(&self) -> Mat<T> {
        let (m, n) = self.shape;
        match self.solver {
            Solver::Svd(_) => self.kind.matrix(m, n, self.seed()),
            Solver::Eigen(_) => self.kind.symmetric(n, self.seed()),
        }
    }

    pub fn known<T: Scalar>(&self) -> Known {
        let values = self.kind.singular_values::<T>(self.shape.0, self.shape.1);
        match (self.solver, values) {
            (Solver::Svd(_), Some(values)) => Known::all(values),
            _ => Known::default(),
        }
    }

    /// Every job, less the full SVD when its larger factor would dwarf the matrix.
    pub fn jobs(&self) -> Vec<Job> {
        let (m, n) = self.shape;
        let wanted = |job: &Job| *job != Job::Full || m.max(n) <= 600;
        self.solver.jobs().iter().copied().filter(wanted).collect()
    }

    pub fn examine<T: Scalar>(&self, report: &mut Report) {
        let a = self.matrix::<T>();
        report.examine(self.solver, a.view(), &self.jobs(), &self.known::<T>());
    }

    fn seed(&self) -> u64 {
        (1000 * self.shape.0 + self.shape.1) as u64
    }
}

impl Debug for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let ((m, n), seed) = (self.shape, self.seed());
        write!(
            f,
            "{:?} on {:?} {m}×{n} seed {seed}",
            self.solver, self.kind
        )
    }
}

/// Every item of the first list with every item of the second.
pub fn pairs<A: Clone, B: Clone>(
    first: impl IntoIterator<Item = A>,
    second: impl IntoIterator<Item = B>,
) -> Vec<(A, B)> {
    let second = Vec::from_iter(second);
    let with = |a: A| second.iter().map(move |b| (a.clone(), b.clone()));
    first.into_iter().flat_map(with).collect()
}

/// Each shape, and its transpose if that differs.
pub fn both_ways(shapes: &[Shape]) -> Vec<Shape> {
    let transposes = shapes.iter().filter(|(m, n)| m != n).map(|&(m, n)| (n, m));
    shapes.iter().copied().chain(transposes).collect()
}

/// The largest difference between entries of two matrices of one shape.
pub fn distance<T: Real>(computed: MatRef<T>, exact: MatRef<f64>) -> f64 {
    (&scree_tests::yardstick::widened(computed) - exact).norm_max()
}

/// The matrix with these rows.
pub fn from_rows(rows: &[Vec<f64>]) -> Mat<f64> {
    Mat::from_fn(rows.len(), rows[0].len(), |i, j| rows[i][j])
}
