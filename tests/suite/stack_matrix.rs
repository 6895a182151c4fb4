//! `Matrix`, whose size is known when compiling, against answers worked out by hand or in integers.

use crate::sweep::{Report, Sweep, Tuning, every_set};
use core_mat::{Mat, MatRef, Matrix, Real, Vector};
use std::panic::catch_unwind;

const A: Matrix<f64, 2, 3> = Matrix::new([[1.0, -2.0, 3.0], [4.0, 5.0, -6.0]]);

/// Small integers multiply exactly, so any order of the sums gives the same answer.
fn check_product<T: Real, const M: usize, const K: usize, const N: usize>(report: &mut Report) {
    let a = |i: usize, k: usize| ((7 * i + 3 * k * k + i * k) % 17) as i32 - 8;
    let b = |k: usize, j: usize| ((5 * k + j * j + 2 * k * j) % 19) as i32 - 9;
    let real = |x: i32| T::from_f64(x.into());
    let found = Matrix::<T, M, K>::from_fn(|i, k| real(a(i, k)))
        * Matrix::<T, K, N>::from_fn(|k, j| real(b(k, j)));
    let exact = Matrix::from_fn(|i, j| real((0..K).map(|k| a(i, k) * b(k, j)).sum()));
    check!(report, found == exact, "{M}×{K} by {K}×{N}");
}

#[test]
fn products_of_every_kind_of_shape_are_exact() {
    fn check<T: Real>(Sweep { report, .. }: &mut Sweep) {
        check_product::<T, 2, 0, 3>(report);
        check_product::<T, 3, 4, 2>(report);
        check_product::<T, 11, 9, 1>(report);
        check_product::<T, 9, 5, 3>(report);
        check_product::<T, 7, 6, 19>(report);
    }
    sweep!(every_set(Tuning::Normal), check);
}

#[test]
#[allow(clippy::op_ref, reason = "each form is an operator of its own")]
fn operators_take_values_and_references() {
    let twice = Matrix::new([[2.0, -4.0, 6.0], [8.0, 10.0, -12.0]]);
    let sums = [A + A, A + &A, &A + A, &A + &A, [A, A].iter().sum()];
    let multiples = [2.0 * A, 2.0 * &A, A * 2.0, &A * 2.0, A / 0.5, &A / 0.5];
    assert!(sums.iter().chain(&multiples).all(|&found| found == twice));
    assert_eq!([A - twice, &A - &twice, -&A], [-A; 3]);
    let gram = Matrix::new([[14.0, -24.0], [-24.0, 77.0]]);
    assert_eq!([A * A.t(), &A * A.t(), A * &A.t(), &A * &A.t()], [gram; 4]);

    let mut b = A;
    b += &twice;
    b -= A;
    b *= 3.0;
    b /= 2.0;
    b *= Matrix::from_diagonal(&[1.0, 0.0, -1.0]);
    assert_eq!(b.to_array(), [[3.0, 0.0, -9.0], [12.0, 0.0, 18.0]]);
    assert_eq!(twice.component_div(&A), Matrix::filled(2.0));
    assert_eq!(A.component_mul(&A), A.map(|x| x * x));
}

#[test]
fn parts_are_read_and_written() {
    assert_eq!((A[(1, 0)], A[[0, 2]], A.row(1)[2]), (4.0, 3.0, -6.0));
    assert_eq!(A.column(1), const { Vector::from_column([-2.0, 5.0]) });
    assert_eq!(A.block::<2, 2>(0, 1).diagonal(), [-2.0, -6.0]);
    assert_eq!(Matrix::from_columns([0, 1, 2].map(|j| A.column(j))), A);
    let mut b = const { Matrix::<f64, 3, 4>::identity() };
    b.set_block(1, 1, &A);
    b.set_column(0, &Vector::from([7.0, 8.0, 9.0]));
    b.set_row(0, &Matrix::ones());
    b.swap_rows(0, 2);
    b.swap_cols(0, 3);
    b[(2, 1)] = 0.0;
    let rows = [
        [-6.0, 4.0, 5.0, 9.0],
        [3.0, 1.0, -2.0, 8.0],
        [1.0, 0.0, 1.0, 1.0],
    ];
    assert_eq!(*b, rows);
    assert!(catch_unwind(|| A.block::<2, 2>(0, 2)).is_err());
    assert!(catch_unwind(|| A[(0, 3)]).is_err());
}

#[test]
fn measures_keep_nan_and_the_whole_range() {
    assert_eq!(
        [A.trace(), A.sum(), A.min(), A.max()],
        [6.0, 5.0, -6.0, 5.0]
    );
    assert_eq!([A.norm_max(), A.norm_1(), A.norm_inf()], [6.0, 9.0, 15.0]);
    assert_eq!(A.row(0).dot(&A.row(1)), -24.0);
    assert_eq!(A.row(0).t().cross(&A.row(1).t()), [-3.0, 18.0, 13.0].into());
    for unit in [0.0, 1e-30, 1.0, 1e30].map(|x: f32| x.binade().min(x)) {
        assert_eq!((Vector::from([3.0, -4.0]) * unit).norm(), 5.0 * unit);
    }
    let mut bad = A;
    bad[(0, 1)] = f64::NAN;
    let all = [
        bad.norm(),
        bad.norm_max(),
        bad.norm_1(),
        bad.min(),
        bad.max(),
    ];
    assert!(all.iter().all(|x| x.is_nan()));
}

#[test]
fn it_goes_wherever_an_array_or_a_view_does() {
    let rows: [[f64; 3]; 2] = A.into();
    assert_eq!(Matrix::from(rows), A);
    assert_eq!(Mat::from(A), Mat::from(rows));
    assert_eq!(Mat::from(rows).t().to_matrix(), A.t());
    assert_eq!(Matrix::from_col_major(Mat::from(rows).as_slice()), A);
    assert_eq!(Matrix::as_arrays(&[A, A]), [rows, rows]);
    assert_eq!(MatRef::from(&[A.row(0).t(), A.row(1).t()]), A.view());
    assert_eq!(A.cast::<f32>()[(1, 2)], -6.0_f32);
    assert_eq!(format!("{A:.1}"), " 1.0  -2.0   3.0\n 4.0   5.0  -6.0");
    assert!(catch_unwind(|| A.view().to_matrix::<3, 2>()).is_err());

    let square = A * A.t();
    assert_eq!(
        decomp::fixed::svd(&square),
        decomp::fixed::svd(&square.to_array())
    );
    assert_eq!(decomp::singular_values(&A), decomp::singular_values(&rows));
}
