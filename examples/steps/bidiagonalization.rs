//! Bidiagonalization, one reflector at a time.
//!
//! A reflector from the left clears a column below the diagonal. One from the right then clears the
//! row, but spares the entry next to the diagonal: to clear that too, it would have to mix in the
//! column that has just been cleared.

use scree_examples::{Result, assert_close, show, show_row};
use stats::decomp::{self, Bidiagonalization, Mat, Reflector};

fn main() -> Result {
    let a = Mat::from([
        [4.0, 1.0, 3.0, 2.0],
        [2.0, 5.0, 1.0, 7.0],
        [1.0, 2.0, 6.0, 3.0],
        [2.0, 8.0, 1.0, 1.0],
        [0.0, 3.0, 4.0, 9.0],
    ]);
    show("A", &a);

    let (mut b, n) = (a.clone(), a.ncols());
    for k in 0..n {
        clear_column(&mut b, k);
        show(&format!("From the left, clear column {k}"), &b);
        if k + 2 < n {
            clear_row(&mut b, k);
            show(&format!("From the right, clear row {k}"), &b);
        }
    }

    let (before, after) = (decomp::singular_values(&a)?, decomp::singular_values(&b)?);
    show_row("The singular values of A", &before);
    show_row(
        "Reflectors are orthogonal, so those of B are the same",
        &after,
    );
    assert_close(&after, &before);

    // The library finds the same reflectors, but reads the matrix only once for each pair.
    let mut scratch = vec![0.0; Bidiagonalization::<f64>::scratch_len(a.nrows(), n)];
    let mut reduced = Bidiagonalization::of(&a, &mut scratch)?;
    let fused = reduced.bidiagonal().to_dense();
    show("B from `Bidiagonalization::of`", &fused);
    assert_close(b.rows(..n), &fused);

    let (mut q, mut p) = (Mat::identity(a.nrows(), n), Mat::identity(n, n));
    reduced.apply_q(q.view_mut());
    reduced.apply_p(p.view_mut());
    let rebuilt = q * fused * p.t();
    show("Q·B·Pᵀ is A again", &rebuilt);
    assert_close(&rebuilt, &a);
    Ok(())
}

/// Zeroes column k below the diagonal.
fn clear_column(b: &mut Mat<f64>, k: usize) {
    let mut x = b.col(k)[k..].to_vec();
    let (h, _) = Reflector::annihilate(&mut x);
    h.apply_left(b.view_mut().into_block(k.., k..));
}

/// Zeroes row k beyond the entry next to the diagonal.
fn clear_row(b: &mut Mat<f64>, k: usize) {
    let mut x: Vec<f64> = b.block(k..=k, k + 1..).entries().collect();
    let (h, _) = Reflector::annihilate(&mut x);
    h.apply_right(b.view_mut().into_block(k.., k + 1..));
}

#[test]
fn shows_what_it_says() -> Result {
    main()
}
