//! Complex numbers, and the arithmetic of complex matrices, against answers worked by hand.

use core_mat::{Complex, Mat, MatRef, Matrix, Operator, Scalar, SparseMat, Vector};

use crate::kernels::{integers, plain_product};
use crate::layouts::{LAYOUTS, Stored};
use crate::sweep::{Sweep, everywhere, hold_switches, pairs};

const fn z(re: f64, im: f64) -> Complex<f64> {
    Complex::new(re, im)
}

const I: Complex<f64> = z(0.0, 1.0);

#[test]
fn numbers_hold_over_the_whole_range() {
    for exponent in [-1070, -1000, -520, -30, 0, 520, 1020] {
        let unit = 2.0_f64.powi(exponent / 2) * 2.0_f64.powi(exponent / 2);
        let x = z(3.0, -4.0).times(unit);
        assert_eq!(Scalar::abs(&x), 5.0 * unit);
        assert_eq!(x.direction(), z(0.6, -0.8));
        assert_eq!(Scalar::sqrt(&x), z(2.0, -1.0).times(unit.sqrt()));
        assert_eq!(Scalar::sqrt(&-x), z(1.0, 2.0).times(unit.sqrt()));
        let quotient = z(4.0, 3.0).times(unit).divided_by(x);
        assert!(
            (quotient - I).norm() <= f64::EPSILON,
            "{exponent}: {quotient}"
        );
    }
    assert_eq!(z(0.0, 0.0).direction(), z(1.0, 0.0));
    assert_eq!(Scalar::abs(&z(1.0, f64::NEG_INFINITY)), f64::INFINITY);
    assert!(Scalar::abs(&z(f64::NAN, 1.0)).is_nan() && z(1.0, f64::NAN).largest_part().is_nan());
}

#[test]
fn adjoints_are_views() {
    let _switches = hold_switches();
    let a = Mat::from([[z(1.0, 2.0), z(0.0, -1.0)], [z(3.0, 0.0), z(1.0, 1.0)]]);
    let adjoint = Mat::from([[z(1.0, -2.0), z(3.0, 0.0)], [I, z(1.0, -1.0)]]);
    assert_eq!(a.adjoint().to_mat(), adjoint);
    assert_eq!(a.adjoint().adjoint().to_mat(), a);
    assert_eq!(
        (a.adjoint().get(1, 0), a.conj().rows(1..).get(0, 1)),
        (I, z(1.0, -1.0))
    );
    assert_eq!(
        a.adjoint() * &a,
        [[z(14.0, 0.0), z(1.0, 2.0)], [z(1.0, -2.0), z(3.0, 0.0)]]
    );
    assert_eq!(a.t() * &a, plain_product(a.t(), a.view()));
    assert_eq!(a.adjoint() * &[I, I], &adjoint * &[I, I]);
    assert_eq!((&a - a.adjoint(), I * &a / I), (&a - &adjoint, a.clone()));
    assert!(a.re() == [[1.0, 0.0], [3.0, 1.0]] && a.t().im() == [[2.0, 0.0], [-1.0, 1.0]]);
    assert_eq!(a.re().im().to_mat(), Mat::zeros(2, 2));
    assert_eq!(format!("{:.0}", a.adjoint().cols(..1)), "1-2i\n0+1i");
}

#[test]
fn a_copy_keeps_infinite_parts() {
    let _switches = hold_switches();
    let a = Mat::from_fn(20, 30, |i, j| z(f64::INFINITY, (i + j) as f64));
    assert_eq!(a.transpose().transpose(), a);
    assert_eq!(a.adjoint().to_mat().adjoint().to_mat(), a);
}

#[test]
fn norms_hold_where_squares_are_out_of_range() {
    let _switches = hold_switches();
    let mut a = Mat::from_fn(21, 1, |i, _| z(3.0, -4.0) * (1 + i) as f64);
    for unit in [-900, -530, 0, 900].map(|exponent| 2.0_f64.powi(exponent)) {
        let a = a.map(|x| x * unit);
        assert_eq!((a.norm_max(), a.norm_1()), (105.0 * unit, 1155.0 * unit));
    }
    a[9] = z(1.0, f64::NAN);
    assert!(a.norm_max().is_nan() && a.norm_1().is_nan());
}

#[test]
fn sums_and_norms_in_every_layout() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        sweep.each(
            pairs([(1, 1), (3, 70), (37, 21)], LAYOUTS),
            |&((m, n), layout), report| {
                // Entry (i, j) has the magnitude 5·(1 + i).
                let entry =
                    |i: usize, j: usize| [z(3.0, 4.0), z(-4.0, 3.0)][j % 2] * (1 + i) as f64;
                let a = Mat::from_fn(m, n, |i, j| entry(i, j).converted::<T>());
                let stored = Stored::new(a.view(), layout, 1);
                let (view, real) = (stored.view(), |x: usize| (x as f64).converted::<T::Real>());
                check!(
                    report,
                    view.norm_max() == real(5 * m) && view.norm_inf() == real(5 * m * n)
                );
                check!(report, view.norm_1() == real(5 * m * (m + 1) / 2));
                let squares = real(25 * n * m * (m + 1) * (2 * m + 1) / 6);
                check!(
                    report,
                    (view.norm() / squares.sqrt() - T::Real::ONE).abs() < 1e-6.converted()
                );
                check!(report, view.sum() == a.iter().copied().sum());
                check!(
                    report,
                    view.column_sums()[n - 1] == a.col(n - 1).iter().copied().sum()
                );
                check!(
                    report,
                    view.row_sums()[m - 1] == a.row(m - 1).entries().sum()
                );
                check!(
                    report,
                    view.column(0).dot(view.column(0)) == T::from_real(squares / real(n))
                );
                check!(
                    report,
                    view + &a == a.map(|x| x + x) && view.component_mul(&a) == a.map(|x| x * x)
                );
            },
        );
    }
    sweep_complex!(everywhere(), check);
}

#[test]
fn matrices_on_the_stack() {
    let _switches = hold_switches();
    let pauli_y = Matrix::new([[z(0.0, 0.0), -I], [I, z(0.0, 0.0)]]);
    assert_eq!(
        (pauli_y * pauli_y, pauli_y.adjoint()),
        (Matrix::identity(), pauli_y)
    );
    let x = Vector::from([z(3.0, 0.0), z(0.0, 4.0)]);
    assert_eq!(
        (x.norm(), x.dot(&x), (I * x)[1]),
        (5.0, z(25.0, 0.0), z(-4.0, 0.0))
    );
    let (a, b) = (integers::<Complex<f32>>(7, 9, 1), integers(9, 5, 2));
    let (a, b) = (a.to_matrix::<7, 9>(), b.to_matrix::<9, 5>());
    assert_eq!((a * b).to_mat(), plain_product(a.view(), b.view()));
    assert_eq!(
        (a * b.column(2)).to_mat(),
        plain_product(a.view(), b.view().column(2))
    );
}

#[test]
fn sparse_matrices_agree_with_dense_ones() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        sweep.each([1, 2, 3, 9], |&width, report| {
            let all = integers::<T>(40, 31, 1);
            let a = Mat::from_fn(40, 31, |i, j| {
                if (i + 2 * j) % 3 == 0 {
                    all[(i, j)]
                } else {
                    T::ZERO
                }
            });
            let (sparse, adjoint) = (SparseMat::from_dense(&a).unwrap(), a.t().map(|x| x.conj()));
            let (x, y) = (integers::<T>(31, width, 2), integers::<T>(40, width, 3));
            let product = |a: MatRef<T>, b: &Mat<T>| plain_product(a, b.view());
            check!(
                report,
                &sparse * &x == product(a.view(), &x) && sparse.t() * &y == product(a.t(), &y)
            );
            let mut out = Mat::zeros(31, width);
            sparse.apply_adjoint(out.view_mut(), y.view());
            check!(report, out == product(adjoint.view(), &y));
            sparse.apply_gram(out.view_mut(), x.view());
            check!(
                report,
                out == product(adjoint.view(), &product(a.view(), &x))
            );
            let gram = sparse.adjoint().unwrap() * &sparse;
            check!(report, gram.to_dense() == product(adjoint.view(), &a));
            check!(
                report,
                sparse.column_sums() == a.column_sums() && sparse.row_sums() == a.row_sums()
            );
        });
    }
    sweep_complex!(everywhere(), check);
}
