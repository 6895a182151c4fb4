//! Why AᵀA loses small singular values, and Jacobi keeps them.
//!
//! A is an orthogonal matrix with its rows scaled, so its singular values are the scales.
//!
//! - AᵀA adds the rows' squares together, and rounding drops whatever is under ε·σ₁². A value
//!   under √ε·σ₁ is gone before any solver has run.
//! - A reflector from the left adds the rows themselves together, and drops what is under ε·σ₁.
//!   `svd` puts the largest rows first, which saves this matrix, but not every badly scaled one.
//! - Jacobi rotates columns, which never adds one row to another, and the QR factorization before
//!   it takes the largest rows first. Each row's error stays small beside that row.

use scree_examples::Result;
use stats::decomp::{self, Bidiagonalization, Mat, Svd, SvdMethod};

const SCALES: [f64; 4] = [1e-20, 1e-10, 1e-5, 1.0];

fn main() -> Result {
    let orthogonal = Mat::from([
        [1.0, -2.0, -4.0, -10.0],
        [2.0, 1.0, -10.0, 4.0],
        [4.0, 10.0, 1.0, -2.0],
        [10.0, -4.0, 2.0, 1.0],
    ]) / 11.0;
    let a = Mat::from_diagonal(&SCALES) * orthogonal;
    println!("A\n{a:.3e}");

    let (gram, large_rows) = (a.t() * &a, a.rows(2..));
    println!("\nAᵀA\n{gram:.15}");
    let without = large_rows.t() * large_rows;
    println!("\nAᵀA without the two smallest rows of A\n{without:.15}");
    assert!((&gram - without).norm_max() <= f64::EPSILON);

    // Rounding can make an eigenvalue of AᵀA negative.
    let squares = decomp::symmetric_eigenvalues(&gram)?;
    let by_gram: Vec<f64> = squares.iter().map(|x| x.max(0.0).sqrt()).collect();
    let by = |method, a: &Mat<f64>| Svd::options().method(method).values(a);
    let mut scratch = vec![0.0; Bidiagonalization::<f64>::scratch_len(4, 4)];
    let bidiagonal = Bidiagonalization::of(&a, &mut scratch)?
        .bidiagonal()
        .to_dense();

    let gram = report("From the eigenvalues of AᵀA", &by_gram);
    let golub_kahan = report(
        "Golub-Kahan, with the rows as they come",
        &by(SvdMethod::GolubKahan, &bidiagonal)?.s,
    );
    let jacobi = report("One-sided Jacobi", &by(SvdMethod::Jacobi, &a)?.s);
    assert!(gram[1] < 1e-4 && gram[2] > 0.5);
    assert!(golub_kahan[2] < 1e-4 && golub_kahan[3] > 0.5);
    assert!(jacobi.iter().all(|&error| error < 1e-14));
    Ok(())
}

/// Prints the values beside the true ones, and returns their relative errors.
fn report(title: &str, values: &[f64]) -> Vec<f64> {
    println!(
        "\n{title}\n{:>8}{:>24}{:>16}",
        "true", "found", "relative error"
    );
    let mut errors = Vec::new();
    for (found, truth) in values.iter().zip(SCALES.iter().rev()) {
        let error = (found / truth - 1.0).abs();
        println!("{truth:8.0e}{found:24.15e}{error:16.1e}");
        errors.push(error);
    }
    errors
}

#[test]
fn shows_what_it_says() -> Result {
    main()
}
