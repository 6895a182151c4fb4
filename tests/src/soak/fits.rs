//! Least squares and regression against exact fractions.
//!
//! The matrix is B·C. B has independent columns of whole numbers, and C repeats them, adds them up,
//! and gives each a unit that is a power of two. So the product is exact, and its rank is known.

use super::{Verdict, under};
use crate::exact::Exact;
use crate::matrices::rounded;
use crate::random::Random;
use crate::yardstick::widened;
use core_mat::{Mat, Real};
use stats::Pcr;

struct Problem<T: Real> {
    base: Mat<f64>,
    mix: Mat<f64>,
    a: Mat<T>,
    b: Mat<T>,
    /// The exact coefficients of the columns of B.
    on_base: Exact,
    /// A bound on the condition number of B, with columns of length 1.
    condition: f64,
}

/// With an `intercept`, the first column of B and of A is ones, and no other column holds it.
fn draw<T: Real>(random: &mut Random, intercept: bool) -> Problem<T> {
    let eps = T::EPSILON.to_f64();
    let (rank, extra) = (2 + random.below(3), random.below(5).saturating_sub(1));
    let m = rank + usize::from(intercept) + random.below(9);
    let shared = (0.02 / eps.max(1e-12)).powf(random.uniform().abs() * random.below(2) as f64);
    let has_blocks = !intercept && random.below(4) == 0;
    let common = Vec::from_iter((0..m).map(|_| (shared * random.normal() / 8.0).round()));
    let base = Mat::from_fn(m, rank, |i, j| match j {
        0 if intercept => 1.0,
        _ if has_blocks && i % 2 != j % 2 => 0.0,
        _ => common[if intercept { 0 } else { i }] + random.below(19) as f64 - 9.0,
    });
    let reach = [0, 3, 12, if eps > 1e-10 { 24 } else { 100 }][random.below(4)];
    let mut mix = Mat::from_fn(rank, rank + extra, |i, j| match j < rank {
        true => f64::from(i == j),
        false => [0.0, 0.0, 0.0, 1.0, 1.0, -2.0][random.below(6)],
    });
    for j in usize::from(intercept)..rank + extra {
        let unit = 2.0_f64.powi(random.below(2 * reach + 1) as i32 - reach as i32);
        mix.col_mut(j).iter_mut().for_each(|x| *x *= unit);
    }
    let (fit, noise) = (
        &base * random.normal_matrix(rank, 1),
        [0.0, 1e-3, 10.0][random.below(3)],
    );
    let small = if has_blocks { eps.sqrt() } else { 1.0 };
    let b = Mat::from_fn(m, 1, |i, _| {
        (fit[(i, 0)] + noise * random.normal()) * [1.0, small][i % 2]
    });
    let (a, b) = (rounded::<T>((&base * &mix).view()), rounded::<T>(b.view()));

    let exact = Exact::of(base.view());
    let identity = Exact::of(Mat::<f64>::identity(rank, rank).view());
    let Some(inverse) = exact.t().times(&exact).solve(&identity) else {
        return draw(random, intercept);
    };
    let (inverse, lengths) = (inverse.rounded(), lengths(&base));
    let squares: f64 = (0..rank)
        .map(|j| inverse[(j, j)] * lengths[j] * lengths[j])
        .sum();
    let condition = (squares * (rank + extra) as f64).sqrt();
    if condition * eps > 1.0 / 64.0 || condition > 1e12 {
        return draw(random, intercept);
    }
    let on_base = exact
        .fit(&Exact::of(b.view()))
        .expect("independent columns");
    Problem {
        base,
        mix,
        a,
        b,
        on_base,
        condition,
    }
}

fn lengths(a: &Mat<f64>) -> Vec<f64> {
    Vec::from_iter((0..a.ncols()).map(|j| a.cols(j..=j).norm_frobenius()))
}

/// The sum of the lengths of the terms of A·x.
fn terms(a: &Mat<f64>, x: &Mat<f64>) -> f64 {
    (lengths(a).iter().zip(x.col(0)))
        .map(|(d, x)| d * x.abs())
        .sum()
}

/// The rows of `a`, so many times over.
fn repeated<T: Real>(a: &Mat<T>, copies: usize) -> Mat<T> {
    Mat::from_fn(a.nrows() * copies, a.ncols(), |i, j| a[(i % a.nrows(), j)])
}

impl<T: Real> Problem<T> {
    fn residual(&self, x: &Exact) -> f64 {
        let fit = Exact::of(self.a.view()).times(x);
        Exact::of(self.b.view())
            .minus(&fit)
            .rounded()
            .norm_frobenius()
    }

    fn least_residual(&self) -> f64 {
        let fit = Exact::of(self.base.view()).times(&self.on_base);
        Exact::of(self.b.view())
            .minus(&fit)
            .rounded()
            .norm_frobenius()
    }

    /// Judges a solution. The `shortest` one is measured from entry `first` on.
    fn judge(&self, x: &Mat<f64>, rank: usize, shortest: &Mat<f64>, first: usize) -> Verdict {
        let (eps, a) = (T::EPSILON.to_f64(), widened(self.a.view()));
        if rank != self.base.ncols() {
            return Err(format!("rank {rank}, not {}", self.base.ncols()));
        }
        if rank == a.ncols() {
            // The residual has errors of ε² times the terms, and the gradient of ε² times the residual.
            let floor = self.condition.max(32.0) * terms(&a, shortest);
            let floor = eps * (floor + self.condition.powi(2) * self.least_residual());
            let lengths = lengths(&a);
            return (0..rank).try_for_each(|j| {
                let size = shortest[(j, 0)].abs().max(floor / lengths[j]);
                under(
                    "an entry's error",
                    (x[(j, 0)] - shortest[(j, 0)]).abs() / size / eps,
                    2.0,
                )
            });
        }
        let (b, plain) = (
            widened(self.b.view()),
            terms(&self.base, &self.on_base.rounded()),
        );
        let rounding = eps * (b.norm_frobenius() + plain);
        let excess = self.residual(&Exact::of(x.view())) - self.least_residual();
        under("the residual's excess", excess / rounding, 50.0)?;
        // The shortest solution is given up only if its terms would spoil the fit.
        if terms(&a, shortest) > 4.0 * plain || self.condition * eps.sqrt() > 1.0 {
            return Ok(());
        }
        let [found, least] = [x, shortest].map(|x| x.rows(first..).norm_frobenius());
        under(
            "the length's excess",
            found / least - 1.0,
            50.0 * eps * self.condition.powi(2),
        )
    }

    fn explain(&self, verdict: Verdict, copies: usize, x: &Mat<f64>, exact: &Mat<f64>) -> Verdict {
        let (a, b) = (&self.a, self.b.col(0));
        let (x, exact) = (x.col(0), exact.col(0));
        verdict.map_err(|fault| {
            format!("{fault}, with {copies} copies of\n{a:?}\n{b:?}\ngot {x:?}\nfor {exact:?}")
        })
    }
}

fn copies(random: &mut Random) -> usize {
    [1, 1, 1, 2, 7, 1000][random.below(6)]
}

/// The rank is right, the fit is best, and the solution is exact or shortest.
pub(super) fn least_squares<T: Real>(random: &mut Random) -> Verdict {
    let (problem, copies) = (draw::<T>(random, false), copies(random));
    let shortest = Exact::of(problem.mix.view()).shortest(&problem.on_base);
    let shortest = shortest.expect("independent rows").rounded();
    let (a, b) = (repeated(&problem.a, copies), repeated(&problem.b, copies));
    let fit = decomp::least_squares(&a, &b).map_err(|error| format!("least squares: {error}"))?;
    let x = widened(fit.x.view());
    problem.explain(
        problem.judge(&x, fit.rank, &shortest, 0),
        copies,
        &x,
        &shortest,
    )
}

/// The same for a regression, whose intercept does not count in the length.
pub(super) fn regression<T: Real>(random: &mut Random) -> Verdict {
    let (problem, copies) = (draw::<T>(random, true), copies(random));
    let (mix, on_base) = (&problem.mix, problem.on_base.rounded());
    let slopes = Exact::of(mix.block(1.., 1..)).shortest(&Exact::of(on_base.rows(1..)));
    let slopes = slopes.expect("independent rows").rounded();
    let intercept = on_base[(0, 0)] - (mix.block(..1, 1..) * &slopes)[(0, 0)];
    let line = |intercept: f64, slopes: &[f64]| {
        Mat::from_fn(mix.ncols(), 1, |j, _| {
            j.checked_sub(1).map_or(intercept, |j| slopes[j])
        })
    };
    let (a, b) = (repeated(&problem.a, copies), repeated(&problem.b, copies));
    let pcr = Pcr::options().fit(a.cols(1..), b.col(0));
    let pcr = pcr.map_err(|error| format!("regression: {error}"))?;
    let found = Vec::from_iter(pcr.coefficients().iter().map(|x| x.to_f64()));
    let (x, shortest) = (
        line(pcr.intercept().to_f64(), &found),
        line(intercept, slopes.col(0)),
    );
    problem.explain(
        problem.judge(&x, pcr.rank() + 1, &shortest, 1),
        copies,
        &x,
        &shortest,
    )
}
