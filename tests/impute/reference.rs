//! The fills of missMDA, softImpute and NumPy, as the `impute_*.json` fixtures hold them.
//!
//! `cargo xtask conformance` uses this too, for the tables that are not in the repository.

use core_mat::{Mat, Real};
use scree_tests::matrices::rounded;
use scree_tests::yardstick::worse;
use serde_json::Value;
use stats::impute::{Error, ImputeOptions, Imputer, Method, gcv};

/// The mean and the standard deviation of the cells that are not NaN.
pub fn mean_and_deviation(cells: &[f64]) -> (f64, f64) {
    let observed = Vec::from_iter(cells.iter().filter(|x| !x.is_nan()));
    let mean = observed.iter().copied().sum::<f64>() / observed.len() as f64;
    let squares: f64 = observed.iter().map(|&x| (x - mean).powi(2)).sum();
    (mean, (squares / (observed.len() - 1) as f64).sqrt())
}

fn numbers(list: &Value) -> Vec<f64> {
    let list = list.as_array().expect("a list");
    list.iter().map(|x| x.as_f64().expect("a number")).collect()
}

/// The settings that the entry of this name was made with, if it holds fills.
fn settings(name: &str, entry: &Value) -> Option<ImputeOptions<'static>> {
    let options = Imputer::options();
    let (lambda, max_rank) = (entry["lambda"].as_f64(), None);
    let soft = lambda.map(|lambda| options.method(Method::SoftThreshold { lambda, max_rank }));
    match name {
        "missmda_regularized" => Some(options.method(Method::Regularized { rank: 2 })),
        "missmda_em" => Some(options.method(Method::LowRank { rank: 2 })),
        "softimpute_standardised" => soft,
        "softimpute_raw" => Some(soft?.center(false).scale(false)),
        "gaussian_em" => {
            (entry["a"].as_f64()).map(|shrinkage| options.method(Method::Gaussian { shrinkage }))
        }
        _ => None,
    }
}

/// For each entry of `reference`, our largest error on `x` with the default tolerance: that of a
/// fill in standard deviations, or the relative one of a criterion. It is infinite if the
/// iterations ran out.
pub fn errors<T: Real>(x: &Mat<f64>, reference: &Value) -> Result<Vec<(String, f64)>, Error> {
    let (rows, cols) = (
        numbers(&reference["gap_rows"]),
        numbers(&reference["gap_columns"]),
    );
    let (input, mut errors) = (rounded::<T>(x.view()), Vec::new());
    for (name, entry) in reference.as_object().expect("an object") {
        if let Some(options) = settings(name, entry) {
            let result = options.fit(&input)?;
            let mut worst = if result.converged { 0.0 } else { f64::INFINITY };
            for (g, expected) in numbers(&entry["values"]).into_iter().enumerate() {
                let (i, j) = (rows[g] as usize, cols[g] as usize);
                let error = (result.filled[(i, j)].to_f64() - expected).abs();
                worst = worse(worst, error / mean_and_deviation(x.col(j)).1);
            }
            errors.push((name.clone(), worst));
        }
    }
    let criteria = numbers(&reference["gcv"]["criterion_converged"]);
    for (rank, expected) in criteria.into_iter().enumerate() {
        let error = (gcv(&input, rank)? / expected - 1.0).abs();
        errors.push((format!("gcv, rank {rank}"), error));
    }
    Ok(errors)
}

/// The limit on those errors. In `f32`, rounding the table itself moves the fills.
pub fn limit<T: Real>() -> f64 {
    if size_of::<T>() == 8 { 1e-8 } else { 1e-4 }
}
