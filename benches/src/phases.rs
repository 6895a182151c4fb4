//! Where a solver's time goes, against the time that each phase's arithmetic would take as a multiply.

use anyhow::Result;
use scree_bench_harness::cases::Case;
use scree_bench_harness::report::Phase;
use scree_bench_peers::{Contender, Op, Problem};
use std::time::Duration;

/// Calls are profiled until they have taken this long, and the fastest is kept.
const PROFILING: Duration = Duration::from_millis(100);

/// The phases of the fastest of a few calls, with their limits at `rate` flops a second.
///
/// What no phase claims is listed as "other".
pub fn profile<T: Default>(
    contender: &mut Contender<T>,
    problems: &[Problem<T>],
    case: Case,
    method: Option<&str>,
    rate: f64,
) -> Result<Vec<Phase>> {
    let (mut spent, mut total, mut recorded) = (Duration::ZERO, Duration::MAX, Vec::new());
    while spent < PROFILING {
        let (time, phases) = core_mat::profile::record(|| contender.time(problems, 1));
        let time = time?;
        spent += time;
        if time < total {
            (total, recorded) = (time, phases);
        }
    }
    let claimed = recorded.iter().map(|&(_, time)| time).sum();
    let names = recorded.iter().map(|&(name, _)| name).collect();
    let path = Path {
        case,
        method,
        names,
    };
    if !recorded.is_empty() {
        recorded.push(("other", total.saturating_sub(claimed)));
    }
    let phase = |(name, time): (&str, Duration)| Phase {
        name: name.to_owned(),
        seconds: time.as_secs_f64() / problems.len() as f64,
        limit_seconds: path
            .flops(name)
            .map(|flops| flops * if case.is_complex() { 4.0 } else { 1.0 } / rate),
    };
    Ok(recorded.into_iter().map(phase).collect())
}

/// The way that a solver took, which decides how much arithmetic each phase has.
struct Path<'a> {
    case: Case,
    method: Option<&'a str>,
    names: Vec<&'static str>,
}

impl Path<'_> {
    fn ran(&self, phase: &str) -> bool {
        self.names.contains(&phase)
    }

    /// The leading terms for an m×n matrix with m ≥ n, as one-stage algorithms have them.
    fn flops(&self, phase: &str) -> Option<f64> {
        let (m, n) = (self.case.shape.max() as f64, self.case.shape.min() as f64);
        let (n3, mn2) = (n * n * n, m * n * n);
        let by_gram = self.ran("gram") && !self.ran("qr");
        let symmetric = by_gram || self.case.op.is_symmetric();
        // After a QR, the matrix that is reduced is n×n.
        let reduced = if self.ran("qr") { n3 } else { mn2 };
        let apply_q = 4.0 * mn2 - 2.0 * n3;
        let unclaimed_q = if self.ran("qr") && !self.ran("expand") {
            apply_q
        } else {
            0.0
        };
        let factors = if symmetric { 1.0 } else { 2.0 };
        Some(match (phase, self.method) {
            _ if self.case.data.is_some() => return None,
            // With no more rows than columns, a PCA does not go through the covariance.
            _ if self.case.op == Op::Pca && self.case.shape.rows <= self.case.shape.cols => {
                return None;
            }
            ("reduce", _) if self.case.op.is_general() => 10.0 / 3.0 * n3,
            ("gram", _) => mn2,
            ("qr", _) => 2.0 * mn2 - 2.0 / 3.0 * n3,
            ("reduce" | "band", _) if symmetric => 4.0 / 3.0 * n3,
            ("reduce" | "band", _) => 4.0 * reduced - 4.0 / 3.0 * n3,
            _ if !matches!(self.case.op, Op::Svd | Op::Eigen) => return None,
            // Two steps for each value, or merges in which nothing deflates.
            ("solve", Some("golub-kahan" | "implicit-qr")) => factors * 6.0 * n3,
            ("solve", _) => factors * 4.0 / 3.0 * n3,
            ("back-transform", Some("jacobi")) => unclaimed_q.max(2.0 * n3),
            ("back-transform", _) if symmetric => 2.0 * n3,
            ("back-transform", _) => 4.0 * reduced + unclaimed_q,
            ("expand", _) if by_gram => 2.0 * mn2,
            ("expand", _) => apply_q,
            _ => return None,
        })
    }
}
