//! The table "From nalgebra and NumPy" of docs/matrices.md: each of its Scree entries is run here.

// Every result is checked by reference, whether it is a matrix or a view.
#![allow(clippy::needless_borrows_for_generic_args)]

use crate::sweep::hold_switches;
use decomp::*;

const MANUAL: &str = include_str!("../../docs/matrices.md");

fn is_near<'a, 'b>(found: impl Into<MatRef<'a, f64>>, exact: impl Into<MatRef<'b, f64>>) -> bool {
    let exact = exact.into();
    (found.into() - exact).norm_max() <= 1e-14 * exact.norm_max()
}

fn without_spaces(code: &str) -> String {
    code.split_whitespace().collect()
}

/// The code in the last column of the tables, in order.
fn entries_of_manual() -> Vec<String> {
    let (_, section) = MANUAL.split_once("## From nalgebra and NumPy").unwrap();
    let section = section.split("\n## ").next().unwrap();
    let rows = section.lines().filter(|line| line.starts_with("| "));
    let cells = rows.map(|row| row.rsplit(" | ").next().unwrap());
    let code = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2));
    Vec::from_iter(code.map(|code| without_spaces(&code.replace("\\|", "|"))))
}

/// Runs each entry, checks its result `r`, and lists their text.
macro_rules! entries {
    ($r:ident; $($entry:expr => $holds:expr;)*) => {
        [$({
            #[allow(unused_variables, clippy::let_unit_value)]
            let $r = $entry;
            assert!($holds, "{}", stringify!($entry));
            without_spaces(stringify!($entry))
        }),*]
    };
}

#[test]
fn every_entry_compiles_and_is_right() -> Result<(), Box<dyn std::error::Error>> {
    let _switches = hold_switches();
    let a = Mat::<f64>::from([[4., 2.], [2., 5.]]);
    let b = Mat::<f64>::from([[1., 2.], [3., 4.]]);
    let (mut c, v) = (Mat::<f64>::ones(2, 2), vec![8., 12.]);
    let (m, x) = (a.to_matrix::<2, 2>(), Vector::from_column([8., 12.]));
    let s = SparseMat::<f64>::from_dense(&[[0., 3.], [0., 0.]])?;
    let run = entries! { r;
        Mat::from([[1., 2.], [3., 4.]]) => is_near(&r, &b);
        Mat::zeros(2, 3) => is_near(&r, &[[0.; 3]; 2]);
        Mat::ones(2, 3) => is_near(&r, &[[1.; 3]; 2]);
        Mat::filled(2, 3, 7.) => is_near(&r, &[[7.; 3]; 2]);
        Mat::identity(2, 2) => is_near(&r, &[[1., 0.], [0., 1.]]);
        Mat::from_diagonal(&v) => is_near(&r, &[[8., 0.], [0., 12.]]);
        Mat::from_row_major(&v, 1, 2) => is_near(&r, &[[8., 12.]]);
        Mat::from_rows([&v, &v]) => is_near(&r, &[[8., 12.]; 2]);
        Mat::from_fn(2, 2, |i, j| (i + j) as f64) => is_near(&r, &[[0., 1.], [1., 2.]]);
        Mat::hstack([&a, &b]) => is_near(&r, &[[4., 2., 1., 2.], [2., 5., 3., 4.]]);
        Mat::vstack([&a, &b]) => is_near(&r, &[[4., 2.], [2., 5.], [1., 2.], [3., 4.]]);
        b.cast::<f32>() => r == [[1f32, 2.], [3., 4.]];
        b.shape() => r == (2, 2);
        b[(1, 0)] => r == 3.;
        b.row(1) => is_near(&r, &[[3., 4.]]);
        b.column(1) => is_near(&r, &[2., 4.]);
        b.block(1.., ..1) => is_near(&r, &[3.]);
        b.select_rows(&[1, 0]) => is_near(&r, &[[3., 4.], [1., 2.]]);
        b.t() => is_near(&r, &[[1., 3.], [2., 4.]]);
        b.transpose() => is_near(&r, &[[1., 3.], [2., 4.]]);
        b.diagonal() => r == [1., 4.];
        b.lower_triangle() => is_near(&r, &[[1., 0.], [3., 4.]]);
        b.to_row_major() => r == [1., 2., 3., 4.];
        b.as_slice() => r == [1., 3., 2., 4.];
        c.block_mut(.., ..1).fill(0.) => c == [[0., 1.], [0., 1.]];
        c.row_mut(1).copy_from(&v) => c == [[0., 1.], [8., 12.]];
        &a + 2. * &b => is_near(&r, &[[6., 6.], [8., 13.]]);
        &a * &b => is_near(&r, &[[10., 16.], [17., 24.]]);
        b.t() * &v => r == [44., 64.];
        a.component_mul(&b) => is_near(&r, &[[4., 4.], [6., 20.]]);
        a.component_div(&b) => is_near(&r, &[[4., 1.], [2. / 3., 1.25]]);
        b.map(|x| x + 1.) => is_near(&r, &[[2., 3.], [4., 5.]]);
        a.zip_map(&b, f64::max) => is_near(&r, &[[4., 2.], [3., 5.]]);
        &b - MatRef::repeat_row(&v, 2) => is_near(&r, &[[-7., -10.], [-5., -8.]]);
        b.kronecker(&[[1., 2.]]) => is_near(&r, &[[1., 2., 2., 4.], [3., 6., 4., 8.]]);
        b.sum() => r == 10.;
        b.max() => r == 4.;
        b.trace() => r == 5.;
        b.column_means() => r == [2., 3.];
        b.row_sums() => r == [3., 7.];
        b.column(0).dot(&v) => r == 44.;
        a.norm() => r == 7.;
        b.norm_1() => r == 6.;
        b.norm_max() => r == 4.;
        solve(&a, &v)? => is_near(&r, &[1., 2.]);
        lu(&a)?.solve(&v)? => is_near(&r, &[1., 2.]);
        inverse(&b)? => is_near(&r, &[[-2., 1.], [1.5, -0.5]]);
        pseudo_inverse(&b)? => is_near(&r, &[[-2., 1.], [1.5, -0.5]]);
        determinant(&b)? => is_near(&[r], &[-2.]);
        lu(&b)?.log_determinant() => r.sign == -1.;
        cholesky(&a)?.l().to_mat() => is_near(&r, &[[2., 0.], [1., 2.]]);
        cholesky(&a)?.solve(&v)? => is_near(&r, &[1., 2.]);
        ldlt(&a)?.solve(&v)? => is_near(&r, &[1., 2.]);
        solve_triangular(&b, Triangle::Upper, &v)? => is_near(&r, &[2., 3.]);
        least_squares(&b, &v)?.x => is_near(&r, &[-4., 6.]);
        qr(&b)? => is_near(&(&r.q * &r.r), &b);
        svd(&b)? => is_near(&(&r.u * Mat::from_diagonal(&r.s) * r.v.t()), &b);
        symmetric_eigen(&a)? => is_near(&r.values, &[1., -1.].map(|sign| (9. + sign * 17f64.sqrt()) / 2.));
        rank(&b)? => r == 2;
        condition_number(&a)? => is_near(&[r], &[(9. + 17f64.sqrt()) / (9. - 17f64.sqrt())]);
        Matrix::new([[4., 2.], [2., 5.]]) => r == m;
        Vector::from([8., 12.]) => r == x;
        Matrix::<f64, 2, 2>::identity() => r * m == m;
        m * x => is_near(&r, &[56., 76.]);
        m * m.t() => is_near(&r, &[[20., 18.], [18., 29.]]);
        m.block::<1, 2>(1, 0) => is_near(&r, &[[2., 5.]]);
        fixed::solve(&m, &x)? => is_near(&r, &[1., 2.]);
        fixed::inverse(&m)? => is_near(&r, &[[0.3125, -0.125], [-0.125, 0.25]]);
        fixed::cholesky(&m)?.solve(&x)? => is_near(&r, &[1., 2.]);
        a.to_matrix::<2, 2>() => r == m;
        m.to_mat() => is_near(&r, &a);
        SparseMat::from_triplets(2, 2, [(0, 1, 3.)])? => r == s;
        &s * &v => r == [36., 0.];
        s.t() * &v => r == [0., 24.];
        &s * &b => is_near(&r, &[[9., 12.], [0., 0.]]);
        &s + s.t() => r.to_dense() == [[0., 3.], [3., 0.]];
        &s * s.t() => r.diagonal() == [9., 0.];
        s.to_dense() => is_near(&r, &[[0., 3.], [0., 0.]]);
        truncated_svd(&s, 1)? => is_near(&r.s, &[3.]);
    };
    assert_eq!(entries_of_manual(), run);
    Ok(())
}
