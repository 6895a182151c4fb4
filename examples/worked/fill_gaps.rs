//! Hiding a tenth of the Swiss table, and filling the gaps from the cells that are left.

use scree_examples::{Result, swiss};
use stats::Mat;
use stats::impute::{Imputer, Method, impute};

fn main() -> Result {
    let (names, truth) = swiss()?;
    let (rows, cols) = truth.shape();
    let is_hidden = |i: usize, j: usize| (i + 3 * j).is_multiple_of(10);
    let gappy = Mat::from_fn(rows, cols, |i, j| {
        if is_hidden(i, j) {
            f64::NAN
        } else {
            truth[(i, j)]
        }
    });

    // With no settings, it hides further cells to find the method that predicts them best.
    let chosen = impute(&gappy)?;
    let means = Imputer::options().method(Method::Means).fit(&gappy)?.filled;
    println!("{} gaps, filled by {}\n", chosen.gaps, chosen.method);
    assert!(chosen.converged);

    println!(
        "{:>18}{:>5}{:>8}{:>8}{:>8}",
        "column", "row", "true", "filled", "mean"
    );
    for (j, name) in names.iter().enumerate() {
        for i in 0..rows {
            let (truth, fill, mean) = (truth[(i, j)], chosen.filled[(i, j)], means[(i, j)]);
            if is_hidden(i, j) {
                println!("{name:>18}{i:5}{truth:8.1}{fill:8.1}{mean:8.1}");
            } else {
                assert_eq!(fill, truth);
            }
        }
    }

    // A fill is never clipped, so it can be impossible, as a negative percentage is.
    for &(i, j) in &chosen.out_of_range {
        println!(
            "The fill of {} in row {i} is outside the observed range",
            names[j]
        );
    }

    let covariance = stats::covariance(&truth)?;
    let error = |filled: &Mat<f64>| {
        let scaled = |i, j| (filled[(i, j)] - truth[(i, j)]) / covariance[(j, j)].sqrt();
        Mat::from_fn(rows, cols, scaled).norm_frobenius() / (chosen.gaps as f64).sqrt()
    };
    let (of_fills, of_means) = (error(&chosen.filled), error(&means));
    println!("\nError in standard deviations: {of_fills:.2}, against {of_means:.2} for the means");
    assert!(of_fills < 0.85 * of_means);
    Ok(())
}

#[test]
fn shows_what_it_says() -> Result {
    main()
}
