//! Imputation: against R, against plain loops, by the quality of its defaults, and on awkward tables.

mod awkward;
mod choice;
mod curves;
mod divergence;
mod errors;
mod exact;
mod fixed_points;
mod held_out;
mod plain;
mod properties;
mod reference;
#[path = "../pca/structured.rs"]
mod structured;

use core_mat::{Mat, Real};
use scree_tests::random::Random;
use stats::impute::Method;

use crate::reference::mean_and_deviation;

/// One method of each family.
const METHODS: [Method; 4] = [
    Method::LowRank { rank: 2 },
    Method::Regularized { rank: 2 },
    soft(2.0),
    Method::Gaussian { shrinkage: 0.1 },
];

const fn soft(lambda: f64) -> Method {
    let max_rank = None;
    Method::SoftThreshold { lambda, max_rank }
}

/// A table of this rank, with noise added, and columns of different means and units.
fn table((n, p): (usize, usize), rank: usize, noise: f64, seed: u64) -> Mat<f64> {
    let mut random = Random::new(seed);
    let signal = &random.normal_matrix(n, rank) * &random.normal_matrix(rank, p);
    Mat::from_fn(n, p, |i, j| {
        (signal[(i, j)] + noise * random.normal()) * (1 + j % 3) as f64 + (j % 5) as f64
    })
}

/// A copy with about this percentage of gaps, and an observed cell in each row and column.
fn with_gaps(x: &Mat<f64>, percent: usize, seed: u64) -> Mat<f64> {
    let (mut random, side) = (Random::new(!seed), x.nrows().min(x.ncols()));
    Mat::from_fn(x.nrows(), x.ncols(), |i, j| {
        match random.below(100) < percent && i % side != j % side {
            true => f64::NAN,
            false => x[(i, j)],
        }
    })
}

/// The root mean square error in the gaps of `x`, in standard deviations.
fn score(filled: &Mat<f64>, x: &Mat<f64>, full: &Mat<f64>) -> f64 {
    let mut squares = Vec::new();
    for j in 0..x.ncols() {
        let deviation = mean_and_deviation(full.col(j)).1;
        let gaps = (0..x.nrows()).filter(|&i| x[(i, j)].is_nan());
        squares.extend(gaps.map(|i| ((filled[(i, j)] - full[(i, j)]) / deviation).powi(2)));
    }
    (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
}

/// A copy without the cells for which `is_gap`.
fn without(x: &Mat<f64>, mut is_gap: impl FnMut(usize, usize) -> bool) -> Mat<f64> {
    Mat::from_fn(x.nrows(), x.ncols(), |i, j| {
        if is_gap(i, j) { f64::NAN } else { x[(i, j)] }
    })
}

/// The cells of a CSV file with a header. One that is not a number is a gap.
fn parsed(text: &[u8]) -> Mat<f64> {
    let rows = Vec::from_iter(
        csv::Reader::from_reader(text)
            .into_records()
            .map(Result::unwrap),
    );
    Mat::from_fn(rows.len(), rows[0].len(), |i, j| {
        rows[i][j].parse().unwrap_or(f64::NAN)
    })
}

/// The largest difference between two tables. NaN counts as infinite.
fn distance<T: Real>(a: &Mat<T>, b: &Mat<f64>) -> f64 {
    assert_eq!(a.shape(), b.shape());
    let differences = (a.as_slice().iter().zip(b.as_slice())).map(|(a, b)| (a.to_f64() - b).abs());
    differences.fold(0.0, scree_tests::yardstick::worse)
}
