//! Jacobi sweeps, one-sided for the SVD and two-sided for a symmetric matrix.
//!
//! They are one idea: rotating two columns of A until they are orthogonal is rotating AᵀA from both
//! sides until one entry is zero. Near the end, each sweep squares what is left off the diagonal.

use scree_examples::{Result, assert_close, show, show_row};
use stats::decomp::{self, Mat, one_sided_jacobi, two_sided_jacobi};

const MOST_SWEEPS: usize = 8;

fn main() -> Result {
    let a = Mat::from([
        [4.0, 1.0, 3.0, 2.0],
        [2.0, 5.0, 1.0, 7.0],
        [1.0, 2.0, 6.0, 3.0],
        [2.0, 8.0, 1.0, 1.0],
        [0.0, 3.0, 4.0, 9.0],
    ]);
    let expected = decomp::singular_values(&a)?;

    let lengths = descending(one_sided(&a)?);
    show_row(
        "The lengths of the columns of W are the singular values",
        &lengths,
    );
    assert_close(&lengths, &expected);

    let roots = descending(two_sided(a.t() * &a).into_iter().map(f64::sqrt).collect());
    show_row("The roots of the diagonal are the same values", &roots);
    assert_close(&roots, &expected);
    Ok(())
}

/// Rotates the columns of W = A·V until they are orthogonal, and returns their lengths.
fn one_sided(a: &Mat<f64>) -> Result<Vec<f64>> {
    let (m, n) = a.shape();
    let (mut w, mut v) = (a.clone(), Mat::identity(n, n));
    let mut scratch = vec![0.0; one_sided_jacobi::scratch_len(m, n)];
    show("One-sided: W starts as A", &w);
    for sweep in 1..=MOST_SWEEPS {
        let cosine = one_sided_jacobi::sweep(w.view_mut(), Some(v.view_mut()), &mut scratch)?;
        if cosine < 1e-15 {
            break;
        }
        // WᵀW is formed only to be looked at.
        let title = format!("WᵀW after sweep {sweep}, which met cosines up to {cosine:.1e}");
        show(&title, &(w.t() * &w));
    }
    show("W = U·Σ", &w);
    assert_close(&(a * v), &w);
    Ok((0..n).map(|j| w.cols(j..=j).norm_frobenius()).collect())
}

/// Rotates a symmetric matrix until it is diagonal, and returns that diagonal.
fn two_sided(mut s: Mat<f64>) -> Vec<f64> {
    show("Two-sided: S starts as AᵀA", &s);
    for sweep in 1..=MOST_SWEEPS {
        let rotations = two_sided_jacobi::sweep(s.view_mut(), None);
        if rotations == 0 {
            break;
        }
        show(
            &format!("S after sweep {sweep} (rotations: {rotations})"),
            &s,
        );
    }
    (0..s.ncols()).map(|j| s[(j, j)]).collect()
}

fn descending(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_by(|x, y| y.total_cmp(x));
    values
}

#[test]
fn shows_what_it_says() -> Result {
    main()
}
