//! What the first singular vectors find in a 40×10 table, and what they do not.

use scree_examples::{Result, assert_close, noise, show_row};
use stats::{Mat, Pca, decomp};

const ROWS: usize = 40;
const COLS: usize = 10;

fn main() -> Result {
    one_pattern_is_found()?;
    two_patterns_are_mixed()?;
    one_value_holds_all_the_energy()
}

/// A shift in some rows and columns has rank one: u₁ marks its rows, and v₁ its columns.
fn one_pattern_is_found() -> Result {
    let (rows, cols) = (indicator(ROWS, |i| i % 3 == 0), indicator(COLS, |j| j >= 5));
    let f = decomp::svd(&(noise(ROWS, COLS, 1) + &rows * cols.t() * 5.0))?;

    show_row(
        "Noise, plus 5 in the last five columns of every third row: σ",
        &f.s,
    );
    show_row("v₁", f.v.col(0));
    println!("u₁ stands out in rows {:?}", large_entries(f.u.col(0)));
    assert_eq!(large_entries(f.u.col(0)), large_entries(rows.col(0)));
    assert_eq!(large_entries(f.v.col(0)), large_entries(cols.col(0)));
    assert!(f.s[0] > 3.0 * f.s[1]);
    Ok(())
}

/// Singular vectors are orthogonal and these two patterns are not. So v₁ and v₂ span their plane,
/// but are their sum and their difference.
fn two_patterns_are_mixed() -> Result {
    let (block, alternating) = (indicator(COLS, |j| j >= 5), indicator(COLS, |j| j % 2 == 1));
    let planted = indicator(ROWS, |i| i >= 20) * block.t()
        + indicator(ROWS, |i| i % 2 == 1) * alternating.t();
    let f = decomp::svd(&(noise(ROWS, COLS, 2) + planted * 5.0))?;

    show_row("Noise, a block and an alternating pattern: σ", &f.s);
    show_row("v₁", f.v.col(0));
    show_row("v₂", f.v.col(1));
    for (name, pattern) in [("block", block), ("alternating", alternating)] {
        let cosines = f.v.cols(..2).t() * &pattern / pattern.norm_frobenius();
        let (first, second) = (cosines[(0, 0)].abs(), cosines[(1, 0)].abs());
        let plane = first.hypot(second);
        println!(
            "{name:>11}: cosine {first:.3} with v₁, {second:.3} with v₂, {plane:.3} with both"
        );
        assert!(first < 0.95 && second > 0.3 && plane > 0.98);
    }
    Ok(())
}

/// Every row is the same, so the rank is one. That is all mean, which PCA would first take away.
fn one_value_holds_all_the_energy() -> Result {
    let a = Mat::from_fn(ROWS, COLS, |_, j| f64::from(j >= 5));
    let s = decomp::singular_values(&a)?;
    let energy: Vec<f64> = s.iter().map(|s| (s / a.norm_frobenius()).powi(2)).collect();
    show_row("Five columns of 0 and five of 1: σ", &s);
    show_row("σ²/Σσ²", &energy);
    assert_close(&energy, &indicator(COLS, |j| j == 0));

    let error = Pca::options().fit(&a).expect_err("nothing varies");
    println!("Centred, it has no PCA: {error}");
    assert_eq!(error, stats::Error::NoVariance);
    Ok(())
}

/// A column with 1 where `is_set`, and 0 elsewhere.
fn indicator(len: usize, is_set: impl Fn(usize) -> bool) -> Mat<f64> {
    Mat::from_fn(len, 1, |i, _| f64::from(is_set(i)))
}

/// The places of the entries that are over half of the largest.
fn large_entries(x: &[f64]) -> Vec<usize> {
    let largest = x.iter().copied().fold(0.0, f64::max);
    (0..x.len()).filter(|&i| x[i] > largest / 2.0).collect()
}

#[test]
fn shows_what_it_says() -> Result {
    main()
}
