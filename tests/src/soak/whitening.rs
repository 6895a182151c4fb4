//! Whitening divides by every real component, whatever its units, and by none that is rounding error.
//!
//! The table is made of blocks of independent columns, each block in a unit of its own and perhaps
//! with large means. Constant columns and dependent ones are then added, in the table's own
//! arithmetic, so its rank is known.

use crate::random::Random;
use crate::yardstick::widened;
use core_mat::{Mat, Real, SparseMat};
use stats::{Accumulator, Error, Keep, Pca, PcaOptions};

/// A table, by its columns.
struct Table<T> {
    columns: Vec<Vec<T>>,
    /// For each real component, a size that it is not far under.
    sizes: Vec<f64>,
    /// The largest spread, and the largest entry, of a column that takes part in a dependence.
    dependent: (f64, f64),
}

/// Draws one table, and fits it by one route.
pub fn check<T: Real>(random: &mut Random) -> Result<(), String> {
    let (n, scale) = (60 + random.below(60), random.below(4) == 0);
    let Table {
        mut columns,
        sizes,
        dependent,
    } = table::<T>(random, n, scale);
    if !scale {
        for _ in 0..random.below(3) {
            let constant = [0.0, 0.1, 1e9][random.below(3)];
            columns.push(vec![T::from_f64(constant); n]);
        }
    }
    let order = random.permutation(columns.len());
    let x = Mat::from_fn(n, order.len(), |i, j| columns[order[j]][i]);
    let (options, route) = (Pca::options().scale(scale), random.below(4));

    // A component that is smaller than an empty one comes after it, and cannot be kept without it.
    let eps = T::EPSILON.to_f64();
    let noise = f64::max(
        eps * dependent.1,
        if route == 3 { eps.sqrt() } else { 0.0 } * dependent.0,
    );
    let is_sure = |&&size: &&f64| scale || size > 300.0 * noise;
    let sure = sizes.iter().filter(is_sure).count();
    let verdict = judge(&x, options, route, sure..=sizes.len());
    verdict
        .map_err(|fault| format!("whitening by route {route}, scale {scale}: {fault}, on\n{x:?}"))
}

fn table<T: Real>(random: &mut Random, n: usize, scale: bool) -> Table<T> {
    let (decades, most_mean) = if size_of::<T>() == 4 { (8, 3) } else { (60, 9) };
    let decades = [0, 3, decades][random.below(3)];
    let (mut columns, mut sizes, mut dependent) = (Vec::new(), Vec::new(), (0.0, 0.0));
    for _ in 0..1 + random.below(4) {
        let unit = 10.0_f64.powi(random.below(2 * decades + 1) as i32 - decades as i32);
        let mean = random.below(2) as f64 * 10.0_f64.powi(random.below(most_mean + 1) as i32);
        let (width, shared) = (1 + random.below(5), random.normal_matrix(n, 1));
        let mut entry = |i| T::from_f64(unit * (mean + shared[(i, 0)] + random.normal()));
        let mut block = Vec::from_iter((0..width).map(|_| Vec::from_iter((0..n).map(&mut entry))));
        let totals = Vec::from_iter((0..n).map(|i| block.iter().map(|col| col[i]).sum::<T>()));
        let kind = random.below(if scale || decades == 0 { 6 } else { 12 });
        match kind {
            0 => block.push(totals),
            1 => block.push(block[0].iter().map(|&x| T::from_f64(0.3) * x).collect()),
            // The rows have their own means taken off, at the precision of the result.
            2 if width > 1 && mean <= 1.0 => {
                let count = T::from_usize(width + 1);
                block.push(vec![T::ZERO; n]);
                for col in &mut block {
                    (0..n).for_each(|i| col[i] -= totals[i] / count);
                }
            }
            _ => {}
        }
        if block.len() > width {
            let (spread, entry) = (unit * width as f64, unit * width as f64 * (mean + 1.0));
            dependent = (spread.max(dependent.0), entry.max(dependent.1));
        }
        sizes.extend(vec![unit; width]);
        columns.extend(block);
    }
    Table {
        columns,
        sizes,
        dependent,
    }
}

/// Checks that a number of components in `real` can be divided by, and no more.
fn judge<T: Real>(
    x: &Mat<T>,
    options: PcaOptions<'_>,
    route: usize,
    real: std::ops::RangeInclusive<usize>,
) -> Result<(), String> {
    let (n, p) = x.shape();
    let fit = |options: PcaOptions<'_>| match route {
        0 => options.fit(x),
        1 => options.fit_sparse(&SparseMat::from_dense(x).unwrap()),
        2 => {
            let mut rows = Accumulator::new(p);
            rows.push(x)?;
            options.fit_accumulated(&rows)
        }
        _ => {
            let mean = Pca::options().keep(Keep::Count(1)).fit(x)?;
            options.fit_covariance(&stats::covariance(x)?, Some(mean.mean()), n)
        }
    };
    let all = fit(options).map_err(|error| error.to_string())?;
    let count = match (fit(options.whiten(true)), all.t_squared(x)) {
        (Ok(_), Ok(_)) => p,
        (Err(error @ Error::EmptyComponent { component }), Err(same)) if error == same => component,
        (whitened, t_squared) => {
            return Err(format!("{:?}, {:?}", whitened.err(), t_squared.err()));
        }
    };
    if !real.contains(&count) {
        let deviations = all.standard_deviation();
        return Err(format!("{count} of {deviations:?} pass, not {real:?}"));
    }
    if count == 0 {
        return Ok(());
    }
    let scores =
        fit(options.whiten(true).keep(Keep::Count(count))).and_then(|pca| pca.transform(x));
    let scores = widened(scores.map_err(|error| error.to_string())?.view());
    let excess = (scores.t() * &scores / (n - 1) as f64 - Mat::identity(count, count)).norm_max();
    // A component just above the rounding error is known to fewer digits.
    let allowed = if real.start() == real.end() {
        2e-3
    } else {
        0.25
    };
    match excess <= allowed {
        true => Ok(()),
        false => Err(format!(
            "the covariances of {count} scores are off by {excess}"
        )),
    }
}
