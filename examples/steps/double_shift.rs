//! Francis's double-shift steps: one of them reflector by reflector, and then the subdiagonal dying away.
//!
//! The matrix is real and has complex eigenvalues, yet every number here is real. Watch the last two entries below the
//! diagonal. Once one is small, each step about doubles its number of leading zeros. When it is negligible a real
//! eigenvalue or a conjugate pair has split off, and the steps go on with the block before it.

use scree_examples::{Result, assert_close, show};
use stats::decomp::{self, Hessenberg};
use stats::{Mat, MatRef};

const N: usize = 5;

fn main() -> Result {
    let a = Mat::from([
        [4.0, -2.0, 1.0, 3.0, 0.0],
        [3.0, 1.0, -1.0, 0.0, 2.0],
        [1.0, 2.0, -3.0, 1.0, -2.0],
        [0.0, -1.0, 2.0, 2.0, 1.0],
        [2.0, 0.0, 3.0, -2.0, -1.0],
    ]);
    let mut scratch = [0.0; Hessenberg::<f64>::scratch_len(N)];
    let mut form = Hessenberg::of(&a, &mut scratch)?;
    show("A", &a);
    show("H, which has the same eigenvalues", form.h());

    // The first reflector makes a bulge, and each of the others moves it down a row.
    form.step(0..N, form.shifts(0..N), |k, h| {
        show(&format!("Step 1: reflect the rows and columns from {k}"), h);
        assert_eq!(k + 2 < N, (0..N - 2).any(|j| h[(j + 2, j)] != 0.0));
    });

    let (mut end, mut steps, mut values) = (N, 1, Vec::new());
    while end > 0 {
        let h = form.h();
        let has_split = |&k: &usize| h[(k, k - 1)].abs() <= f64::EPSILON * h.norm_max();
        let start = (1..end).rfind(has_split).unwrap_or(0);
        if end - start <= 2 {
            let found = values_of(h.block(start..end, start..end));
            found
                .iter()
                .for_each(|[re, im]| println!("λ = {re:.6} {im:+.6}i splits off"));
            values.extend(found);
            end = start;
        } else {
            form.step(start..end, form.shifts(start..end), |_, _| {});
            steps += 1;
            show(
                &format!("Step {steps}, on rows {start} to {}", end - 1),
                form.h(),
            );
        }
    }
    assert!(steps <= 3 * N);
    assert_close(&(form.z() * form.h() * form.z().t()), &a);

    values.sort_by(|x, y| y[0].hypot(y[1]).total_cmp(&x[0].hypot(x[1])));
    let expected = Vec::from_iter(decomp::eigenvalues(&a)?.iter().flat_map(|x| [x.re, x.im]));
    assert_close(values.as_flattened(), &expected);
    assert!(values.iter().any(|[_, im]| *im > 0.0));
    Ok(())
}

/// The real and imaginary parts of the eigenvalues of a block of order 1 or 2.
fn values_of(block: MatRef<'_, f64>) -> Vec<[f64; 2]> {
    if block.nrows() == 1 {
        return vec![[block[(0, 0)], 0.0]];
    }
    let mean = (block[(0, 0)] + block[(1, 1)]) / 2.0;
    match (block[(0, 0)] - mean).powi(2) + block[(0, 1)] * block[(1, 0)] {
        square if square < 0.0 => vec![[mean, (-square).sqrt()], [mean, -(-square).sqrt()]],
        square => vec![[mean + square.sqrt(), 0.0], [mean - square.sqrt(), 0.0]],
    }
}

#[test]
fn shows_what_it_says() -> Result {
    main()
}
