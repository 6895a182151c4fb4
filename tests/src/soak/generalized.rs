//! Pencils whose eigenvalues are known, with their variables in wild units and in any order.

use super::blocks::joined;
use crate::matrices::{diagonal, rounded};
use crate::random::Random;
use crate::yardstick::LIMIT;
use core_mat::{Mat, Real};
use decomp::{Error, generalized_eigen};

/// A and B, and each eigenvalue with how many times more it may be off than a well-determined one.
/// There are none if B is singular.
struct Pencil {
    a: Mat<f64>,
    b: Mat<f64>,
    values: Vec<(f64, f64)>,
}

pub(super) fn check<T: Real>(random: &mut Random) -> Result<(), String> {
    let digits = -T::EPSILON.to_f64().log2() as usize;
    let range = (T::MAX.to_f64().log2() as usize / 4) >> random.below(4);
    let (kind, mut pencil) = match random.below(4) {
        0 => ("blocks", blocks(random, range)),
        1 => ("graded", springs(random, range)),
        2 => ("nearly singular", integers(random, Some(digits - 12))),
        _ => ("singular", integers(random, None)),
    };
    let n = pencil.a.ncols();
    let order = random.permutation(n);
    let units = Vec::from_iter((0..n).map(|_| power(random, range)));
    let [a, b] = [&pencil.a, &pencil.b].map(|m| {
        let moved = Mat::from_fn(n, n, |i, j| m[(order[i], order[j])] * units[i] * units[j]);
        rounded::<T>(moved.view())
    });

    let failed = |fault: String| Err(format!("a {kind} pencil of order {n}: {fault}"));
    let found = match (generalized_eigen(&a, &b), pencil.values.is_empty()) {
        (Err(Error::NotPositiveDefinite { .. }), true) => return Ok(()),
        (Ok(found), false) => found.values,
        (outcome, _) => return failed(format!("{:?}", outcome.map(|found| found.values))),
    };
    pencil.values.sort_by(|x, y| y.0.total_cmp(&x.0));
    for (value, (exact, condition)) in found.iter().zip(pencil.values) {
        let ratio = (value.to_f64() / exact - 1.0).abs() / (condition * T::EPSILON.to_f64());
        if ratio.is_nan() || ratio > 10.0 * LIMIT * n as f64 {
            return failed(format!("{value:e} should be {exact:e}"));
        }
    }
    Ok(())
}

/// A power of two whose exponent is within ±`range`.
fn power(random: &mut Random, range: usize) -> f64 {
    2.0_f64.powi(random.below(2 * range + 1) as i32 - range as i32)
}

/// Blocks (GᵀΛG, GᵀG) with G well conditioned, and each Λ in a unit of its own.
fn blocks(random: &mut Random, range: usize) -> Pencil {
    let (mut a, mut b, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..1 + random.below(3) {
        let (n, unit) = (1 + random.below(8), power(random, range));
        let lengths = Vec::from_iter((0..n).map(|_| 1.5 + 0.5 * random.uniform()));
        let own = Vec::from_iter((0..n).map(|_| unit * (2.0 * random.sign() + random.uniform())));
        let g = random.rotate(diagonal(n, n, &lengths));
        a.push(g.t() * (Mat::from_diagonal(&own) * &g));
        b.push(g.t() * &g);
        values.extend(own.iter().map(|&value| (value, 1.0)));
    }
    let (a, b) = (joined(&a), joined(&b));
    Pencil { a, b, values }
}

/// A chain of springs with masses of any size. The negative pivots of A − λ·B count the values under
/// λ (Sylvester), so bisection finds each.
fn springs(random: &mut Random, range: usize) -> Pencil {
    let n = 2 + random.below(14);
    let masses = Vec::from_iter((0..n).map(|_| power(random, range)));
    let count_under = |value: f64| {
        let pivots = masses.iter().scan(f64::INFINITY, |pivot, mass| {
            *pivot = 3.0 - value * mass - 1.0 / *pivot;
            Some(*pivot)
        });
        pivots.filter(|&pivot| pivot < 0.0).count()
    };
    let value = |k: usize| {
        let (mut low, mut high) = (1e-100_f64, 1e100);
        for _ in 0..64 {
            let middle = (low * high).sqrt();
            *if count_under(middle) > k {
                &mut high
            } else {
                &mut low
            } = middle;
        }
        (low, 1.0)
    };
    Pencil {
        a: Mat::from_fn(n, n, |i, j| [3.0, -1.0, 0.0][i.abs_diff(j).min(2)]),
        b: Mat::from_diagonal(&masses),
        values: (0..n).map(value).collect(),
    }
}

/// (GᵀKG, GᵀMG) in exact arithmetic. One mass has up to `depth` zeros after the point, or is zero.
fn integers(random: &mut Random, depth: Option<usize>) -> Pencil {
    let n = 2 + random.below(if depth.is_some() { 4 } else { 12 });
    let g = Mat::from_fn(n, n, |i, j| match depth {
        Some(_) if j == i + 1 || j == i => random.sign(),
        Some(_) => 0.0,
        None => random.below(15) as f64 - 7.0,
    });
    let stiffness = Vec::from_iter((0..n).map(|_| random.sign() * (1 + random.below(4)) as f64));
    let mut masses = vec![1.0; n];
    masses[random.below(n)] = depth.map_or(0.0, |depth| 0.5_f64.powi(random.below(depth) as i32));
    let value = |(k, m): (&f64, &f64)| (k / m, 1.0 / m);
    let values = stiffness.iter().zip(&masses).map(value);
    Pencil {
        a: g.t() * (Mat::from_diagonal(&stiffness) * &g),
        b: g.t() * (Mat::from_diagonal(&masses) * &g),
        values: values.filter(|_| depth.is_some()).collect(),
    }
}
