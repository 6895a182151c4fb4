//! Decomposing ndarray's and nalgebra's matrices where they lie, and handing the results back.
//!
//! With Scree's `ndarray` and `nalgebra` features, their matrices, vectors and views are arguments
//! like any other, and `into()` gives them a result's memory. The solvers still make their own working
//! copy, as they do of any input.
//!
//! This example needs `--features interop`.

use nalgebra::{DMatrix, DVector, Isometry3, Matrix3, Point3, Vector3};
use ndarray::{Array1, Array2, array, s};
use scree_examples::{Result, assert_close, show, show_row};
use stats::{Matrix, decomp};

fn main() -> Result {
    with_ndarray()?;
    with_nalgebra()
}

fn with_ndarray() -> Result {
    let a = array![
        [4.0, 1.0, 3.0],
        [2.0, 5.0, 1.0],
        [1.0, 2.0, 6.0],
        [2.0, 8.0, 1.0]
    ];
    show("An ndarray", &a);
    let f = decomp::svd(&a)?;
    show_row("σ", &f.s);
    assert_close(&decomp::truncated_svd(&a, 1)?.s, &f.s[..1]);

    let (u, s, v) = (Array2::from(f.u), Array1::from(f.s), Array2::from(f.v));
    assert_close(&(u * s).dot(&v.t()), &a);

    // Any view will do: this is every other row, from the last.
    let part = a.slice(s![..;-2, 1..]);
    show("Rows 3 and 1, from column 1 on", part);
    assert_close(part, &[[8.0, 1.0], [5.0, 1.0]]);
    let fit = decomp::least_squares(part, &array![10.0, 7.0])?;
    assert_close(&fit.x, &[1.0, 2.0]);
    Ok(())
}

fn with_nalgebra() -> Result {
    let a = DMatrix::from_row_slice(3, 3, &[4.0, 1.0, 2.0, 1.0, 5.0, 3.0, 2.0, 3.0, 6.0]);
    show("A nalgebra matrix", &a);
    let e = decomp::symmetric_eigen(&a)?;
    show_row("Its eigenvalues", &e.values);
    let (z, values) = (DMatrix::from(e.vectors), DVector::from(e.values));
    assert_close(&(&a * &z), &(z * DMatrix::from_diagonal(&values)));

    // A list of points has a row for each.
    let motion = Isometry3::new(Vector3::new(1.0, 2.0, 3.0), Vector3::new(0.3, -0.2, 0.9));
    let from = [[0., 0., 0.], [1., 0., 0.], [0., 2., 0.], [0., 1., 3.]].map(Point3::from);
    let to: Vec<Point3<f64>> = from.iter().map(|point| motion * point).collect();
    let fit = decomp::kabsch(&from, &to)?;
    show("The rotation between two lists of points", &fit.rotation);
    assert_close(&fit.translation, &motion.translation.vector);

    // Matrices on the stack convert too.
    let rotation: Matrix<f64, 3, 3> = fit.rotation.to_matrix();
    let expected = motion.rotation.to_rotation_matrix();
    assert_close(&Matrix3::from(rotation), expected.matrix());
    Ok(())
}

#[test]
fn shows_what_it_says() -> Result {
    main()
}

#[cfg(test)]
#[path = "interop/layouts.rs"]
mod layouts;
