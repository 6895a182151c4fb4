//! Gaussian-process regression: a curve through noisy samples, with error bars. One Cholesky factorization
//! gives the prediction, its variance, and the evidence by which the length scale is chosen.

use scree_examples::{Result, noise, show};
use stats::decomp::{self, Cholesky, Factors, Triangle};
use stats::{Mat, MatRef};

/// The standard deviation of the noise.
const NOISE: f64 = 0.1;

fn truth(x: f64) -> f64 {
    x.sin() + 0.5 * (2.0 * x).cos()
}

/// The prior covariance of the curve's values at `xs` with those at `ys`.
fn kernel(xs: &[f64], ys: &[f64], length: f64) -> Mat<f64> {
    Mat::from_fn(xs.len(), ys.len(), |i, j| {
        (-0.5 * ((xs[i] - ys[j]) / length).powi(2)).exp()
    })
}

/// The covariance of the samples: K + σ²·I.
fn covariance(xs: &[f64], length: f64) -> Mat<f64> {
    kernel(xs, xs, length) + Mat::identity(xs.len(), xs.len()) * NOISE.powi(2)
}

struct Process<'a> {
    xs: &'a [f64],
    length: f64,
    factor: Cholesky,
    /// (K + σ²·I)⁻¹·y.
    weights: Mat<f64>,
    /// The logarithm of the density of y.
    evidence: f64,
}

impl<'a> Process<'a> {
    fn fit(xs: &'a [f64], ys: &[f64], length: f64) -> Result<Self> {
        let factor = decomp::cholesky(&covariance(xs, length))?;
        let weights = factor.solve(ys)?;
        let misfit = (MatRef::from(ys).t() * &weights)[(0, 0)];
        let constant = xs.len() as f64 * std::f64::consts::TAU.ln();
        let evidence = -0.5 * (misfit + factor.log_determinant().log_abs + constant);
        Ok(Self {
            xs,
            length,
            factor,
            weights,
            evidence,
        })
    }

    /// The mean and the standard deviation of the curve at each of `places`.
    fn predict(&self, places: &[f64]) -> Result<Vec<(f64, f64)>> {
        let mut k = kernel(self.xs, places, self.length);
        let means = k.t() * &self.weights;
        // The samples explain ‖L⁻¹·k‖² of the prior variance, which is 1.
        Factors::triangular(self.factor.l(), Triangle::Lower)?.solve_in_place(k.view_mut())?;
        let deviation = |j| (1.0 - k.cols(j..=j).norm_frobenius().powi(2)).sqrt();
        Ok((0..places.len())
            .map(|j| (means[(j, 0)], deviation(j)))
            .collect())
    }
}

fn main() -> Result {
    let xs = Vec::from_iter((0..120).map(|i| i as f64 / 12.0));
    let errors = noise(xs.len(), 1, 1);
    let ys = Vec::from_iter(
        xs.iter()
            .zip(errors.col(0))
            .map(|(&x, e)| truth(x) + NOISE * e),
    );

    let mut best = Process::fit(&xs, &ys, 0.125)?;
    for length in [0.25, 0.5, 1.0, 2.0, 4.0] {
        let process = Process::fit(&xs, &ys, length)?;
        println!("length {length:4}: log evidence {:8.2}", process.evidence);
        if process.evidence > best.evidence {
            best = process;
        }
    }
    assert_eq!(best.length, 1.0);

    // Among the samples the error bars are narrow and hold the truth. Far from them, the prior returns.
    let places = [0.7, 2.9, 4.4, 6.1, 8.3, 9.6, 15.0];
    let found = best.predict(&places)?;
    let table = Mat::from_fn(places.len(), 4, |i, j| {
        [places[i], truth(places[i]), found[i].0, found[i].1][j]
    });
    show(
        "x, the truth, the prediction and its standard deviation",
        &table,
    );
    for (&x, &(mean, deviation)) in places.iter().zip(&found) {
        assert!((mean - truth(x)).abs() < 3.0 * deviation);
        assert!(if x < 10.0 {
            deviation < NOISE / 2.0
        } else {
            deviation > 0.999
        });
    }

    // The same numbers follow from the eigenvalues, at a greater cost.
    let e = decomp::symmetric_eigen(&covariance(&xs, best.length))?;
    let y = e.vectors.t() * MatRef::from(&ys);
    let k = e.vectors.t() * kernel(&xs, &places, best.length);
    let sum =
        |term: &dyn Fn(usize, f64) -> f64| (0..xs.len()).map(|i| term(i, e.values[i])).sum::<f64>();
    let evidence =
        -0.5 * sum(&|i, value| y[(i, 0)].powi(2) / value + (std::f64::consts::TAU * value).ln());
    assert!((evidence - best.evidence).abs() < 1e-9);
    for (j, &(mean, deviation)) in found.iter().enumerate() {
        assert!((mean - sum(&|i, value| k[(i, j)] * y[(i, 0)] / value)).abs() < 1e-11);
        assert!(
            (1.0 - deviation.powi(2) - sum(&|i, value| k[(i, j)].powi(2) / value)).abs() < 1e-11
        );
    }
    Ok(())
}

#[test]
fn shows_what_it_says() -> Result {
    main()
}
