//! Golub-Kahan steps: one of them rotation by rotation, and then the off-diagonal dying away.
//!
//! Watch the last entry above the diagonal. Once it is small, each step about triples its number of
//! leading zeros. When it is negligible a singular value has split off, and the steps go on with
//! the block before it.

use scree_examples::{Result, assert_close, show, show_row};
use stats::decomp::{self, Bidiagonal};

fn main() -> Result {
    let (mut d, mut e) = ([4.0, 3.0, 2.0, 1.0], [2.0, 2.0, 2.0]);
    let mut b = Bidiagonal {
        d: &mut d,
        e: &mut e,
    };
    let expected = decomp::singular_values(&b.to_dense())?;
    show("B", &b.to_dense());

    chase_the_bulge(&mut b);
    let steps = 1 + iterate(&mut b);

    let mut values = d.map(f64::abs);
    values.sort_by(|x, y| y.total_cmp(x));
    show_row(
        &format!("The singular values, after {steps} steps"),
        &values,
    );
    assert_close(&values[..], &expected);
    assert!(steps <= 3 * values.len());
    Ok(())
}

/// One step. It stores only two diagonals, so its rotations are replayed on a full matrix.
fn chase_the_bulge(b: &mut Bidiagonal<'_, f64>) {
    let mut full = b.to_dense();
    b.step(b.shift(), |k, left, right| {
        right.apply_to_columns(full.view_mut(), k, k + 1);
        show(&format!("Step 1: rotate columns {k} and {}", k + 1), &full);
        left.apply_to_rows(full.view_mut(), k, k + 1);
        show(&format!("Step 1: rotate rows {k} and {}", k + 1), &full);
    });
    assert_close(&full, &b.to_dense());
}

/// Steps until B is diagonal, and returns how many steps that took.
fn iterate(b: &mut Bidiagonal<'_, f64>) -> usize {
    let mut steps = 0;
    for last in (1..b.d.len()).rev() {
        while b.e[last - 1].abs() > f64::EPSILON * b.d[last].abs() {
            let mut block = Bidiagonal {
                d: &mut b.d[..=last],
                e: &mut b.e[..last],
            };
            let shift = block.shift();
            block.step(shift, |_, _, _| {});
            steps += 1;
            let title = format!("Step {}, with shift {shift:.6}", steps + 1);
            show(&title, &b.to_dense());
        }
        println!("σ = {:.6} splits off", b.d[last].abs());
    }
    steps
}

#[test]
fn shows_what_it_says() -> Result {
    main()
}
