//! Imputation of tables whose missing cells are known by construction.
//!
//! A few free columns of small whole numbers are joined by exact combinations of them and by
//! constants. Each column then gets a wild unit and origin, which leave it exact in either type.

use crate::matrices::rounded;
use crate::random::Random;
use core_mat::{Mat, Real};
use stats::impute::{Error, Imputer, Method};

type Verdict = Result<(), String>;

/// A table in plain units, with the same table lacking some cells.
struct Problem {
    full: Mat<f64>,
    x: Mat<f64>,
    /// Whether the rest of its row fixes every gap, by a relation that enough rows show.
    is_determined: bool,
}

pub(super) fn check<T: Real>(random: &mut Random) -> Verdict {
    let Problem {
        full,
        x,
        is_determined,
    } = problem(random);
    let ((n, p), range) = (x.shape(), if size_of::<T>() == 4 { 80 } else { 900 });
    // Neighbouring columns share a unit, in blocks of one to three.
    let block = 1 + random.below(3);
    let powers = Vec::from_iter((0..p).map(|_| random.below(2 * range + 1) as i32 - range as i32));
    let unit = |j: usize| 2.0_f64.powi(powers[j / block]);
    let origins = Vec::from_iter((0..p).map(|_| [0.0, 0.0, 1e3, -1e6][random.below(4)]));
    let wild = rounded::<T>(Mat::from_fn(n, p, |i, j| (x[(i, j)] + origins[j]) * unit(j)).view());

    let rank = 1 + random.below(2).min(p - 2);
    let small = 0.1_f64.powi(random.below(8) as i32);
    let method = match random.below(16) {
        0 => None,
        1..4 => Some(Method::LowRank { rank }),
        4..7 => Some(Method::Regularized { rank }),
        7..10 => Some(Method::SoftThreshold {
            lambda: small,
            max_rank: None,
        }),
        _ => Some(Method::Gaussian { shrinkage: small }),
    };
    let options = Imputer::options().max_iterations(100);
    let fault = |what: String| {
        format!(
            "{what}, by {method:?} in {} on\n{x:?}",
            std::any::type_name::<T>()
        )
    };
    let result = match method
        .map_or(options, |method| options.method(method))
        .fit(&wild)
    {
        Err(Error::Diverged { .. }) if matches!(method, Some(Method::LowRank { .. })) => {
            return Ok(());
        }
        outcome => outcome.map_err(|error| fault(error.to_string()))?,
    };

    for j in 0..p {
        let observed = || x.col(j).iter().copied().filter(|x| !x.is_nan());
        let (low, high) = (
            observed().fold(f64::MAX, f64::min),
            observed().fold(f64::MIN, f64::max),
        );
        let size = full
            .col(j)
            .iter()
            .fold(1.0, |size: f64, x| size.max(x.abs()));
        let rounding = T::EPSILON.to_f64() * (size + origins[j].abs());
        for i in 0..n {
            let fill = result.filled[(i, j)].to_f64() / unit(j) - origins[j];
            let (truth, limit) = match method {
                _ if !x[(i, j)].is_nan() => (x[(i, j)], 0.0),
                _ if low == high => (low, 0.0),
                None if is_determined => (full[(i, j)], 1e-4 * size + rounding),
                Some(Method::LowRank { .. }) => (full[(i, j)], 200.0 * size),
                _ => (full[(i, j)], 30.0 * size),
            };
            let is_right = (fill - truth).abs() <= limit;
            if !is_right {
                return Err(fault(format!(
                    "cell {i}, {j} is {fill}, not {truth} ± {limit:.1e}"
                )));
            }
        }
    }
    Ok(())
}

fn problem(random: &mut Random) -> Problem {
    let (n, free, more) = (
        16 + random.below(20),
        1 + random.below(3),
        1 + random.below(3),
    );
    let mut full = Mat::from_fn(n, free + more, |_, _| random.below(41) as f64 - 20.0);
    for j in free..free + more {
        // One time in four or more, the slopes make it a copy, a multiple or a constant.
        let slopes = Vec::from_iter((0..free).map(|_| [0.0, 0.0, 1.0, -2.0, 3.0][random.below(5)]));
        for i in 0..n {
            full[(i, j)] = 5.0 + (0..free).map(|k| slopes[k] * full[(i, k)]).sum::<f64>();
        }
    }
    let (kind, percent, last) = (random.below(4), 5 + random.below(40), free + more - 1);
    let (enough, few) = (free + more + 5 + random.below(4), 1 + random.below(4));
    let x = Mat::from_fn(n, free + more, |i, j| {
        let is_gap = match kind {
            0 => j >= free && i >= enough && random.below(100) < percent,
            1 => j == last && i >= enough,
            2 => j == last && i >= few,
            _ => i >= few && random.below(100) < percent,
        };
        if is_gap { f64::NAN } else { full[(i, j)] }
    });
    Problem {
        full,
        x,
        is_determined: kind < 2,
    }
}
