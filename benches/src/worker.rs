//! The process that measures: every selected trial, on one number of threads.

use crate::check::{Checker, Errors};
use crate::input::problems;
use crate::{Number, phases, scree};
use anyhow::{Context, Result, ensure};
use core_mat::InstructionSet;
use scree_bench_harness::cases::{Case, Shape, Solver, Suite, Trial, trials};
use scree_bench_harness::name;
use scree_bench_harness::options::{Input, Isa, Precision};
use scree_bench_harness::peers::{Field, Peer};
use scree_bench_harness::race::{Entrant, Track};
use scree_bench_harness::report::{PeerResult, Row};
use scree_bench_harness::tasks::lacks_data;
use scree_bench_harness::workers::{Event, Plan, absence, with_deadline};
use scree_bench_peers::{Layout, Op, Problem};
use std::time::Duration;

/// The order at which the rate of matrix multiply is measured.
const RATE_ORDER: usize = 1024;

/// Carries out a plan, sending each result as it comes.
pub fn run(plan: &Plan) -> Result<()> {
    plan.options.isa.map(force).transpose()?;
    Event::Note(format!("Scree: {:?} kernels", InstructionSet::current())).send()?;
    let mut field = Field::new(plan.threads);
    for (peer, path) in &plan.peers {
        let note = match field.load(*peer, path, plan.options.isa) {
            Ok(description) => format!("{}: {description}", name(peer)),
            Err(error) => absence(*peer, &error),
        };
        Event::Note(note).send()?;
    }
    let mut worker = Worker {
        plan,
        field,
        track: Track::new(plan.threads),
    };
    let mut trials = trials(&plan.options, plan.seed);
    trials.retain(|trial| !lacks_data(trial.case, &plan.options));
    let resumed = trials.iter().position(|&trial| plan.stuck == Some(trial));
    for trials in trials[resumed.unwrap_or(0)..].chunk_by(|a, b| a.precision == b.precision) {
        match trials[0].precision {
            Precision::F64 => worker.measure_all::<f64>(trials)?,
            Precision::F32 => worker.measure_all::<f32>(trials)?,
        }
    }
    Ok(())
}

fn force(isa: Isa) -> Result<()> {
    let set = match isa {
        Isa::Avx512 => InstructionSet::Avx512,
        Isa::Avx2 => InstructionSet::Avx2,
        Isa::Portable => InstructionSet::Portable,
    };
    ensure!(
        InstructionSet::available().any(|s| s == set),
        "this CPU does not have {}",
        name(&isa)
    );
    InstructionSet::force(Some(set));
    Ok(())
}

struct Worker<'a> {
    plan: &'a Plan,
    field: Field,
    track: Track,
}

/// What the checks of one entrant found.
#[derive(Default)]
struct Findings {
    errors: Option<Errors>,
    method: Option<String>,
}

impl Worker<'_> {
    fn measure_all<T: Number>(&mut self, trials: &[Trial]) -> Result<()> {
        let rate = self
            .plan
            .options
            .phases
            .then(|| self.multiply_rate::<T>(trials[0].precision))
            .transpose()?;
        let full = |trial: &Trial| Trial {
            case: trial.case.with_vectors(),
            ..*trial
        };
        for same_input in trials.chunk_by(|a, b| full(a) == full(b)) {
            let data = self.plan.options.data_directory();
            let problems = problems::<T>(same_input[0], self.plan.seed, data.as_deref())?;
            let mut checker = Checker::new(&problems);
            for &trial in same_input {
                Event::Started(trial).send()?;
                for row in self.measure(trial, &problems, &mut checker, rate)? {
                    Event::Finished(Box::new(row)).send()?;
                }
            }
        }
        Ok(())
    }

    /// A row for each of Scree's solvers. They share one race with the peers.
    fn measure<T: Number>(
        &mut self,
        trial: Trial,
        problems: &[Problem<T>],
        checker: &mut Checker<T>,
        rate: Option<f64>,
    ) -> Result<Vec<Row>> {
        let (case, threads) = (trial.case, self.plan.threads);
        let solvers = case.solvers(&self.plan.options);
        let ours = solvers
            .iter()
            .map(|&solver| Entrant::new(None, scree::contender(case, solver, &problems[0])));
        let mut entrants: Vec<_> = ours.chain(self.field.entrants(trial)).collect();
        entrants
            .retain(|entrant| self.plan.stuck != Some(trial) || entrant.peer != Some(Peer::Faer));
        let mut patience = Duration::from_secs(5);
        let qualify = |entrant: &mut Entrant<T>| {
            if entrant.peer == Some(Peer::Faer) && case.op.is_truncated() {
                return with_deadline(trial, patience, || {
                    self.qualify(entrant, case, problems, checker)
                });
            }
            let findings = self.qualify(entrant, case, problems, checker);
            if entrant.peer.is_none() {
                patience += Duration::from_secs_f64(30.0 * entrant.seconds().unwrap_or(0.0));
            }
            findings
        };
        let findings: Vec<Findings> = entrants.iter_mut().map(qualify).collect();
        self.track
            .race(&mut entrants, problems, self.plan.options.budget);
        self.track.clear_for(None);
        let (peers, lapack_bytes) = (
            PeerResult::of(&entrants),
            self.field.lapack_bytes::<T>(trial),
        );
        let mut rows = Vec::new();
        for ((solver, mut entrant), Findings { errors, method }) in
            solvers.into_iter().zip(entrants).zip(findings)
        {
            let passed = entrant.failure.is_none();
            let profile = |rate| {
                phases::profile(
                    &mut entrant.contender,
                    problems,
                    case,
                    method.as_deref(),
                    rate,
                )
            };
            let phases = rate.filter(|_| passed).map(profile).transpose()?;
            let bytes = passed.then(|| match entrant.resident_bytes {
                Some(bytes) => Ok(bytes),
                None => peak_bytes(case, solver, &problems[..1], threads),
            });
            rows.push(Row {
                trial,
                threads,
                solver,
                method,
                seconds: entrant.seconds(),
                failure: entrant.failure,
                residual: errors.map(|errors| errors.residual),
                orthogonality: errors.and_then(|errors| errors.orthogonality),
                bytes: bytes.transpose()?,
                lapack_bytes,
                peers: peers.clone(),
                phases: phases.unwrap_or_default(),
            });
        }
        Ok(rows)
    }

    fn qualify<T: Number>(
        &mut self,
        entrant: &mut Entrant<T>,
        case: Case,
        problems: &[Problem<T>],
        checker: &mut Checker<T>,
    ) -> Findings {
        let mut findings = Findings::default();
        self.track.clear_for(entrant.peer);
        entrant.qualify(problems, &mut |index, answer| {
            let errors = checker.errors(case, index, &answer)?;
            findings.errors = Some(errors.worse(findings.errors.unwrap_or_default()));
            findings.method = answer.method;
            errors.accept()
        });
        findings
    }

    /// The flops a second of Scree's matrix multiply.
    fn multiply_rate<T: Number>(&mut self, precision: Precision) -> Result<f64> {
        let shape = Shape::new(RATE_ORDER, RATE_ORDER);
        let case = Case::new(Suite::Multiply, Op::Multiply, shape);
        let trial = Trial {
            case,
            precision,
            input: Some(Input::Uniform),
            layout: Layout::ColumnMajor,
        };
        let problems = problems::<T>(trial, self.plan.seed, None)?;
        let mut entrants = [Entrant::new(
            None,
            scree::contender(case, Solver::Auto, &problems[0]),
        )];
        self.track
            .race(&mut entrants, &problems, self.plan.options.budget);
        let rate =
            2.0 * (RATE_ORDER as f64).powi(3) / entrants[0].seconds().context("multiply failed")?;
        let (precision, threads) = (name(&precision), self.plan.threads);
        let note = format!(
            "limits for {precision}, threads {threads}: multiply at {:.0} GFLOP/s",
            rate / 1e9
        );
        Event::Note(note).send()?;
        Ok(rate)
    }
}

fn peak_bytes<T: Number>(
    case: Case,
    solver: Solver,
    problem: &[Problem<T>],
    threads: usize,
) -> Result<usize> {
    let (outcome, bytes) = scree_tests::allocator::peak(threads, || {
        let mut contender = scree::contender(case, solver, &problem[0]);
        move || contender.time(problem, 1).map(drop)
    });
    outcome.map(|()| bytes)
}
