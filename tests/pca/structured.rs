//! Seeded tables with the structure that random numbers lack: small integers, exact zeros, repeated
//! rows, constant and dependent columns, and huge means and ranges.

use core_mat::{Mat, Real};
use scree_tests::random::Random;

/// A power of two with an exponent of at most `most` either way.
pub fn power_of_two(random: &mut Random, most: usize) -> f64 {
    2f64.powi(random.below(2 * most + 1) as i32 - most as i32)
}

/// A table of this shape.
pub fn structured<T: Real>(random: &mut Random, (n, p): (usize, usize)) -> Mat<T> {
    let mut x = entries(random, (n, p));
    for _ in 0..random.below(4) {
        make_dependent(random, &mut x);
    }
    let (units, means) = if size_of::<T>() == 4 {
        (12, 20)
    } else {
        (60, 48)
    };
    let (units, means) = (units * random.below(3) / 2, means * random.below(2));
    for j in 0..p {
        let unit = power_of_two(random, units);
        let mean =
            random.below(3) as f64 * random.sign() * 2f64.powi(random.below(means + 1) as i32);
        let mean = if means == 0 { 0.0 } else { mean };
        x.col_mut(j)
            .iter_mut()
            .for_each(|x| *x = (*x + mean) * unit);
    }
    Mat::from_fn(n, p, |i, j| T::from_f64(x[(i, j)]))
}

fn entries(random: &mut Random, (n, p): (usize, usize)) -> Mat<f64> {
    let kind = random.below(7);
    let rank = 1 + random.below(4);
    let mut integers = |n, p| Mat::from_fn(n, p, |_, _| random.below(7) as f64 - 3.0);
    let (small, low_rank) = (integers(n, p), integers(n, rank) * integers(rank, p));
    let noise = power_of_two(random, 20) / 2f64.powi(20);
    Mat::from_fn(n, p, |i, j| match kind {
        0 => small[(i, j)],
        1 => small[(i, j)] * f64::from(random.below(6) == 0),
        2 => random.sign(),
        3 => f64::from(i % p == j),
        4 => low_rank[(i, j)],
        5 => low_rank[(i, j)] + noise * random.normal(),
        _ => random.normal(),
    })
}

fn make_dependent(random: &mut Random, x: &mut Mat<f64>) {
    let ((n, p), old) = (x.shape(), x.clone());
    let [j, a, b] = [(); 3].map(|()| random.below(p));
    let (kind, period) = (random.below(6), 1 + random.below(n));
    let nudge = power_of_two(random, 25) / 2f64.powi(25);
    for i in 0..n {
        match kind {
            0 => x[(i, j)] = 0.1 * a as f64,
            1 => x[(i, j)] = old[(i, a)],
            2 => x[(i, j)] = old[(i, a)] - 0.3 * old[(i, b)],
            3 => x[(i, j)] = old[(i, a)] + nudge * old[(i, j)],
            4 => x[(i, j)] = (0..p).filter(|&k| k != j).map(|k| old[(i, k)]).sum(),
            _ => (0..p).for_each(|k| x[(i, k)] = old[(i % period, k)]),
        }
    }
}
