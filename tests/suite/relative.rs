//! High relative accuracy: a tiny singular value has as many right digits as a large one.
//!
//! The true values of the dense matrices come from mpmath (fixtures/scaled.py). Kronecker products
//! of those give larger ones, since the singular values of A ⊗ B are all the products σᵢ(A)·σⱼ(B).

use crate::sweep::{Report, Sweep, default_setting, everywhere, pairs};
use core_mat::{Mat, Real};
use decomp::{Bidiagonalization, SvdMethod};
use scree_tests::matrices::{Kind, geometric, rounded};
use scree_tests::random::Random;
use scree_tests::solvers::{Job, Solver, magnitudes};
use scree_tests::sturm::Diagonals;
use scree_tests::yardstick::{LIMIT, relative_error, widened};
use serde::Deserialize;
use std::fmt;
use std::sync::LazyLock;

const JACOBI: Solver = Solver::Svd(SvdMethod::Jacobi);

/// Jacobi's promise: each value within the first of itself, down to the second.
fn promise<T: Real>() -> (f64, f64) {
    if size_of::<T>() == 4 {
        (1e-4, 1e-25)
    } else {
        (1e-12, 1e-200)
    }
}

/// A matrix with its true singular values.
struct Scaled {
    scaling: String,
    bits: u32,
    a: Mat<f64>,
    values: Vec<f64>,
}

#[derive(Deserialize)]
struct Record {
    scaling: String,
    bits: u32,
    diagonal: f64,
    row_exponents: Vec<i32>,
    col_exponents: Vec<i32>,
    values: Vec<f64>,
}

static SCALED: LazyLock<Vec<Scaled>> = LazyLock::new(|| {
    let lines = include_str!("../fixtures/scaled.jsonl").lines();
    lines
        .map(|line| Scaled::new(serde_json::from_str(line).unwrap()))
        .collect()
});

impl Scaled {
    fn new(record: Record) -> Self {
        let noise =
            |i, j| ((1009 * i as u64 + j as u64 + 1).pow(3) % 1_000_003 % 1999) as f64 - 999.0;
        let (rows, cols) = (&record.row_exponents, &record.col_exponents);
        let a = Mat::from_fn(rows.len(), cols.len(), |i, j| {
            let entry = if i == j { record.diagonal } else { noise(i, j) };
            entry * 2.0_f64.powi(rows[i] + cols[j])
        });
        Self {
            scaling: record.scaling,
            bits: record.bits,
            a,
            values: record.values,
        }
    }

    fn find(scaling: &str, bits: u32, shape: (usize, usize)) -> &'static Self {
        let found = |s: &&Self| (&*s.scaling, s.bits, s.shape()) == (scaling, bits, shape);
        SCALED.iter().find(found).unwrap()
    }

    fn shape(&self) -> (usize, usize) {
        (self.a.nrows(), self.a.ncols())
    }

    fn kronecker(&self, other: &Self) -> Self {
        let ((m, n), (p, q)) = (self.shape(), other.shape());
        let products = pairs(&self.values, &other.values)
            .into_iter()
            .map(|(x, y)| x * y);
        Self {
            scaling: format!("Kronecker product, {}", self.scaling),
            bits: self.bits + other.bits,
            a: Mat::from_fn(m * p, n * q, |i, j| {
                self.a[(i / p, j / q)] * other.a[(i % p, j % q)]
            }),
            values: magnitudes(&Vec::from_iter(products)),
        }
    }

    fn is_promised<T: Real>(&self) -> bool {
        self.values.iter().all(|&x| x >= promise::<T>().1)
    }

    /// Checks the matrix in this arrangement, and its transpose, which is scaled the other way.
    fn check<T: Real>(&self, arrangement: Arrangement, report: &mut Report) {
        let ((m, n), random) = (self.shape(), &mut Random::new(u64::from(self.bits)));
        let [rows, cols] = [m, n].map(|k| match arrangement {
            Arrangement::Reversed => Vec::from_iter((0..k).rev()),
            Arrangement::Shuffled => random.permutation(k),
            _ => Vec::from_iter(0..k),
        });
        let factor = match arrangement {
            Arrangement::Enlarged => 2.0_f64.powi(self.bits as i32),
            _ => 1.0,
        };
        let a = Mat::from_fn(m, n, |i, j| {
            T::from_f64(factor * self.a[(rows[i], cols[j])])
        });
        let values = Vec::from_iter(self.values.iter().map(|x| factor * x));
        check_jacobi(&a, &values, report);
    }
}

impl fmt::Debug for Scaled {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (m, n) = self.shape();
        write!(f, "{m}×{n}, {}, over {} bits", self.scaling, self.bits)
    }
}

#[derive(Clone, Copy, Debug)]
enum Arrangement {
    Plain,
    Reversed,
    Shuffled,
    /// Multiplied through so that the smallest value is near one and the largest is huge.
    Enlarged,
}

fn check_jacobi<T: Real>(a: &Mat<T>, values: &[f64], report: &mut Report) {
    let ways = [("as given", a.view()), ("transposed", a.t())];
    for ((way, a), job) in pairs(ways, [Job::Vectors, Job::Right, Job::Values]) {
        let answer = JACOBI.solve(a, job).unwrap();
        let error = relative_error(&answer.values, values);
        report.under(
            format_args!("Jacobi {job:?}, {way}"),
            error,
            promise::<T>().0,
        );
        let verdict = answer.judge(a, job, values);
        check!(
            report,
            verdict.is_ok(),
            "Jacobi {job:?}, {way}: {verdict:?}"
        );
    }
}

fn check_fixtures<T: Real>(sweep: &mut Sweep, wanted: impl Fn(&Scaled) -> bool) {
    use Arrangement::*;
    let cases = SCALED.iter().filter(|s| wanted(s) && s.is_promised::<T>());
    let cases = pairs(cases, [Plain, Reversed, Shuffled, Enlarged]);
    sweep.each(cases, |&(scaled, how), report| {
        scaled.check::<T>(how, report)
    });
}

#[test]
fn jacobi_on_well_conditioned_matrices_scaled_on_one_side() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let largest = sweep.pick(usize::MAX, 45);
        check_fixtures::<T>(sweep, |s| {
            !s.scaling.starts_with("both") && s.shape().1 <= largest
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn jacobi_on_dominant_matrices_scaled_on_both_sides() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let largest = sweep.pick(usize::MAX, 45);
        check_fixtures::<T>(sweep, |s| {
            s.scaling.starts_with("both") && s.shape().1 <= largest
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn jacobi_on_hundreds_of_columns() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let factors = [
            ("columns", (13, 13), (20, 20)),
            ("columns", (30, 7), (20, 20)),
            ("two levels", (13, 13), (13, 13)),
            ("both sides alike", (20, 20), (13, 13)),
        ];
        let products = pairs(factors, [10, 38, 328])
            .into_iter()
            .map(|((scaling, x, y), bits)| {
                Scaled::find(scaling, bits, x).kronecker(Scaled::find(scaling, bits, y))
            });
        let cases = products.filter(Scaled::is_promised::<T>);
        sweep.each(cases, |scaled, report| {
            scaled.check::<T>(Arrangement::Shuffled, report)
        });
    }
    sweep!(default_setting(), check);
}

/// The solver starts from an approximate answer when the grading is mild. Wherever it stops doing
/// so, the gradings on both sides are here.
#[test]
fn jacobi_at_every_depth_of_grading() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let n = sweep.pick(72, 18);
        let depths = (0..=24)
            .chain([40, 80, 120, 160, 199])
            .map(|k| 10.0_f64.powi(-k));
        let depths = depths.filter(|&depth| depth > promise::<T>().1);
        sweep.each(pairs(depths, [n, 3 * n]), |&(depth, m), report| {
            let (a, values) = coupled_columns(m, n, depth);
            check_jacobi(&rounded::<T>(a.view()), &values, report);
        });
    }
    sweep!(everywhere(), check);
}

/// Q·R·D with R made of triangles [1 1; 0 1] on random pairs of columns, and its singular values,
/// which are those of 2×2 matrices.
fn coupled_columns(m: usize, n: usize, depth: f64) -> (Mat<f64>, Vec<f64>) {
    let random = &mut Random::new(depth.to_bits());
    let q = random.rotate(Mat::identity(m, n));
    let (scales, places) = (geometric(n, depth), random.permutation(n));
    let (mut a, mut values) = (Mat::zeros(m, n), Vec::new());
    for (k, pair) in random.permutation(n).chunks(2).enumerate() {
        let (x, y) = (scales[pair[0]], scales[pair[1]]);
        for i in 0..m {
            a[(i, places[2 * k])] = x * q[(i, 2 * k)];
            a[(i, places[2 * k + 1])] = y * (q[(i, 2 * k)] + q[(i, 2 * k + 1)]);
        }
        let larger = ((x + y).hypot(y) + (x - y).hypot(y)) / 2.0;
        values.extend([larger, x.min(y) * (x.max(y) / larger)]);
    }
    (a, magnitudes(&values))
}

/// Without this the tests above might be passing because their matrices are easy.
#[test]
fn the_scaled_matrices_defeat_a_solver_without_the_promise() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let scaled = Scaled::find("both sides opposed", 78, (20, 20));
        let a = rounded::<T>(scaled.a.view());
        // Golub-Kahan as the textbook has it, which takes the rows and columns as they come.
        let mut scratch = vec![T::ZERO; Bidiagonalization::<T>::scratch_len(20, 20)];
        let mut reduced = Bidiagonalization::of(&a, &mut scratch).unwrap();
        let answer = Solver::Svd(SvdMethod::GolubKahan)
            .solve(reduced.bidiagonal().to_dense().view(), Job::Vectors)
            .unwrap();
        let error = relative_error(&answer.values, &scaled.values);
        check!(
            sweep.report,
            error > promise::<T>().0,
            "error only {error:e}"
        );
    }
    sweep!(default_setting(), check);
}

/// The zero shift keeps every singular value of a bidiagonal, however its entries are graded.
#[test]
fn golub_kahan_on_graded_bidiagonals() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let depths = [1e-3, 1e-10, 1e-20, 1e-60, 1e-150].into_iter();
        let depths = depths.filter(|&depth| depth > promise::<T>().1);
        let gradings = ["down", "up", "valley", "hill", "shuffled"];
        let cases = pairs(pairs(depths, gradings), [2, 3, 7, 20, 41, 90]);
        sweep.each(cases, |&((depth, grading), n), report| {
            let b = graded_bidiagonal::<T>(n, depth, grading);
            let (exact, a) = (b.singular_values(), rounded::<T>(b.bidiagonal().view()));
            let limit = LIMIT * n as f64 * T::EPSILON.to_f64();
            for job in [Job::Vectors, Job::Right, Job::Values] {
                let answer = Solver::Svd(SvdMethod::GolubKahan)
                    .solve(a.view(), job)
                    .unwrap();
                let error = relative_error(&answer.values, &exact);
                report.under(format_args!("GolubKahan {job:?}"), error, limit);
            }
        });
    }
    sweep!(everywhere(), check);
}

/// Entries that `T` holds exactly. Each row is scaled as a whole, which keeps the smallest
/// singular value near `depth`.
fn graded_bidiagonal<T: Real>(n: usize, depth: f64, grading: &str) -> Diagonals {
    let (scales, order) = (geometric(n, depth), Random::new(1).permutation(n));
    let noise = widened(Kind::Uniform.matrix::<T>(n, 2, n as u64).view());
    let scale = |i: usize| match grading {
        "down" => scales[i],
        "up" => scales[n - 1 - i],
        "valley" => scales[n - 1 - (2 * i).abs_diff(n - 1)],
        "hill" => scales[(2 * i).abs_diff(n - 1)],
        _ => scales[order[i]],
    };
    let entry = |i: usize, x: f64| T::from_f64(scale(i) * x).to_f64();
    Diagonals {
        d: (0..n)
            .map(|i| entry(i, 1.0 + noise[(i, 0)] / 2.0))
            .collect(),
        e: (0..n - 1).map(|i| entry(i, noise[(i, 1)])).collect(),
    }
}
