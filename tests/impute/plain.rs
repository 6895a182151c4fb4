//! Each method as its definition reads: a whole SVD or solve at every pass, and no acceleration.

use core_mat::Mat;
use stats::impute::Method;

use crate::distance;
use crate::reference::mean_and_deviation;

/// The fixed point of `method`, on the standardized table or on the raw one.
pub fn fixed_point(x: &Mat<f64>, method: Method, standardize: bool) -> Mat<f64> {
    let (n, p) = x.shape();
    let observed = Vec::from_iter((0..p).map(|j| mean_and_deviation(x.col(j))));
    let mut filled = merged(x, |_, j| observed[j].0);
    let mut conditional = Mat::zeros(p, p);
    for _ in 0..5000 {
        let by = Vec::from_iter((0..p).map(|j| match method {
            _ if !standardize => (0.0, 1.0),
            Method::LowRank { .. } | Method::Regularized { .. } => {
                mean_and_deviation(filled.col(j))
            }
            _ => observed[j],
        }));
        let z = Mat::from_fn(n, p, |i, j| (filled[(i, j)] - by[j].0) / by[j].1);
        let fit = match method {
            Method::Gaussian { shrinkage } => expected(x, &z, shrinkage, &mut conditional),
            _ => approximation(&z, method, n - usize::from(standardize)),
        };
        let next = merged(x, |i, j| fit[(i, j)] * by[j].1 + by[j].0);
        if distance(&next, &filled) < 1e-11 {
            return next;
        }
        filled = next;
    }
    panic!("the plain loop did not converge for {method}");
}

fn merged(x: &Mat<f64>, fill: impl Fn(usize, usize) -> f64) -> Mat<f64> {
    Mat::from_fn(x.nrows(), x.ncols(), |i, j| match x[(i, j)] {
        gap if gap.is_nan() => fill(i, j),
        observed => observed,
    })
}

fn approximation(z: &Mat<f64>, method: Method, free_rows: usize) -> Mat<f64> {
    let ((n, p), f) = (z.shape(), decomp::svd(z).unwrap());
    let kept: Vec<f64> = match method {
        Method::LowRank { rank } => f.s[..rank].to_vec(),
        Method::Regularized { rank } => {
            let left: f64 = f.s[rank..].iter().map(|s| s * s).sum();
            let freedom = (free_rows.min(p) * (free_rows - rank) * (p - rank)) as f64;
            let noise = (left * (n * p) as f64 / freedom).min(f.s[rank].powi(2));
            f.s[..rank].iter().map(|s| s - noise / s).collect()
        }
        Method::SoftThreshold { lambda, max_rank } => {
            let leading = f.s.iter().take(max_rank.unwrap_or(n));
            leading.map(|s| (s - lambda).max(0.0)).collect()
        }
        _ => unreachable!(),
    };
    &(f.u.cols(..kept.len()) * &Mat::from_diagonal(&kept)) * f.v.cols(..kept.len()).t()
}

/// The conditional means, from the filled `z` and the sum `c` of conditional covariances, which
/// is brought up to date.
fn expected(x: &Mat<f64>, z: &Mat<f64>, a: f64, c: &mut Mat<f64>) -> Mat<f64> {
    let (n, p) = z.shape();
    let mean = Vec::from_iter((0..p).map(|j| mean_and_deviation(z.col(j)).0));
    let z = Mat::from_fn(n, p, |i, j| z[(i, j)] - mean[j]);
    let sigma = (z.t() * &z + &*c) * ((1.0 - a) / n as f64) + Mat::identity(p, p) * a;
    let mut fit = Mat::zeros(n, p);
    *c = Mat::zeros(p, p);
    for i in (0..n).filter(|&i| x.rows(i..=i).entries().any(f64::is_nan)) {
        let seen = Vec::from_iter((0..p).filter(|&j| !x[(i, j)].is_nan()));
        let across = Mat::from_fn(p, seen.len(), |j, k| sigma[(j, seen[k])]);
        let within = Mat::from_fn(seen.len(), seen.len(), |j, k| across[(seen[j], k)]);
        let slopes = &across * &inverse(within);
        *c = &*c + &sigma - &slopes * across.t();
        for j in 0..p {
            let terms = seen
                .iter()
                .enumerate()
                .map(|(k, &o)| slopes[(j, k)] * z[(i, o)]);
            fit[(i, j)] = mean[j] + terms.sum::<f64>();
        }
    }
    fit
}

fn inverse(a: Mat<f64>) -> Mat<f64> {
    let lower = decomp::SymmetricEigen::options().triangle(decomp::Triangle::Lower);
    let e = lower.compute(&a).unwrap();
    let reciprocals = Vec::from_iter(e.values.iter().map(|value| 1.0 / value));
    &(&e.vectors * &Mat::from_diagonal(&reciprocals)) * e.vectors.t()
}
