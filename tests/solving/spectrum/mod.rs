//! Parts of the spectrum, and complex matrices: the problems and the checks that the tests share.

mod complex;
mod modes;
mod requests;
mod singular;

use crate::sweep::{Report, Tuning, default_setting, pairs};
use core_mat::{Mat, MatMut, MatRef, Operator, Real, Scalar, SparseMat};
use decomp::Which::Near;
use decomp::{TruncatedEigen, TruncatedSvd, Which};
use scree_tests::solvers::first_wrong_sign;
use scree_tests::yardstick::{LIMIT, orthogonality, worse};
use std::f64::consts::PI;

fn eps<T: Scalar>() -> f64 {
    T::Real::EPSILON.to_f64()
}

fn widen<R: Real>(values: &[R]) -> Vec<f64> {
    values.iter().map(|value| value.to_f64()).collect()
}

/// A symmetric matrix from its upper entries. A complex one has its variables turned by powers of i,
/// which changes no value.
fn symmetric<T: Scalar>(
    n: usize,
    upper: impl IntoIterator<Item = (usize, usize, f64)>,
) -> SparseMat<T> {
    let i = T::from_parts(T::Real::ZERO, T::Real::ONE);
    let turn = |k: usize| {
        if T::IS_COMPLEX {
            [T::ONE, i, -T::ONE, -i][k * k / 3 % 4]
        } else {
            T::ONE
        }
    };
    let both = upper.into_iter().flat_map(|(i, j, x)| {
        let x = (turn(i).conj() * turn(j)).times(T::Real::from_f64(x));
        [(i, j, x), (j, i, x.conj())]
            .into_iter()
            .take(1 + usize::from(i != j))
    });
    SparseMat::from_triplets(n, n, Vec::from_iter(both)).unwrap()
}

/// The Laplacian of a grid, held at its edges or free, plus `offset`·I. Also its values.
fn grid<T: Scalar>(sides: &[usize], is_free: bool, offset: f64) -> (SparseMat<T>, Vec<f64>) {
    let n = sides.iter().product();
    let (mut upper, mut values, mut stride) = (
        Vec::from_iter((0..n).map(|i| (i, i, offset))),
        vec![offset; n],
        1,
    );
    for &side in sides {
        for (i, value) in values.iter_mut().enumerate() {
            let place = i / stride % side;
            let ends = usize::from(place == 0) + usize::from(place == side - 1);
            upper.push((i, i, 2.0 - if is_free { ends as f64 } else { 0.0 }));
            upper.extend((place + 1 < side).then_some((i, i + stride, -1.0)));
            let held = f64::from(!is_free);
            *value += 4.0
                * (PI / 2.0 * (place as f64 + held) / (side as f64 + held))
                    .sin()
                    .powi(2);
        }
        stride *= side;
    }
    (symmetric(n, upper), values)
}

/// The wanted ones of the `exact` values, in descending order.
fn wanted(exact: &[f64], which: Which, k: usize) -> Vec<f64> {
    let centre = if let Near(centre) = which {
        centre
    } else {
        exact.iter().copied().fold(f64::MAX, f64::min)
    };
    let mut values = exact.to_vec();
    values.sort_by(|x, y| (x - centre).abs().total_cmp(&(y - centre).abs()));
    values.truncate(k);
    values.sort_by(|x, y| y.total_cmp(x));
    values
}

/// Checks each value against itself, and a zero against `zero`.
fn examine_values<T: Scalar>(report: &mut Report, found: &[T::Real], exact: &[f64], zero: f64) {
    check!(report, found.len() == exact.len());
    for (found, exact) in widen(found).iter().zip(exact) {
        let error = (found - exact).abs() / if *exact == 0.0 { zero } else { exact.abs() };
        report.under(
            format_args!("{found:e} for {exact:e}"),
            error,
            (32.0 * eps::<T>()).max(1e-12),
        );
    }
}

fn times<T: Scalar>(a: &dyn Operator<T>, x: &Mat<T>) -> Mat<T> {
    let mut y = Mat::zeros(a.shape().0, x.ncols());
    a.apply(y.view_mut(), x.view());
    y
}

fn diagonal<T: Scalar>(values: &[T::Real]) -> Mat<T> {
    Mat::from_diagonal(&Vec::from_iter(
        values.iter().map(|&value| T::from_real(value)),
    ))
}

/// Checks A·X = M·X·Λ against `size`, XᴴMX = I, and the conventions.
fn examine_pairs<T: Scalar>(
    report: &mut Report,
    a: &dyn Operator<T>,
    mass: Option<&dyn Operator<T>>,
    e: &TruncatedEigen<T>,
    size: f64,
) {
    let (x, (n, k)) = (&e.vectors, e.vectors.shape());
    let weighted = mass.map_or(x.clone(), |mass| times(mass, x));
    let errors = times(a, x) - &weighted * diagonal::<T>(&e.values);
    let limit = TruncatedEigen::<T>::options().tolerance_for((n, n));
    for j in 0..k {
        let (residual, length) = (
            errors.cols(j..=j).norm_frobenius().to_f64(),
            x.cols(j..=j).norm_frobenius().to_f64(),
        );
        report.under("a residual", residual / length / size, limit);
        report.under(
            "a stated residual",
            (residual - e.residuals[j].to_f64()).abs() / length / size,
            LIMIT * eps::<T>(),
        );
    }
    let gram = x.view().adjoint() * &weighted - Mat::identity(k, k);
    report.under(
        "orthogonality",
        gram.norm_1().to_f64() / (n as f64 * eps::<T>()),
        LIMIT,
    );
    check!(
        report,
        e.values.is_sorted_by(|a, b| a >= b) && first_wrong_sign(x.view()).is_none()
    );
}

fn examine_triplets<T: Scalar>(
    report: &mut Report,
    a: &SparseMat<T>,
    f: &TruncatedSvd<T>,
    norm: f64,
) {
    let (s, limit) = (
        diagonal::<T>(&f.s),
        TruncatedSvd::<T>::options().tolerance_for(a.shape()),
    );
    let errors = [
        times(a, &f.v) - &f.u * &s,
        times(&a.adjoint().unwrap(), &f.u) - &f.v * &s,
    ];
    for (errors, j) in pairs(&errors, 0..f.s.len()) {
        report.under(
            "a residual",
            errors.cols(j..=j).norm_frobenius().to_f64() / norm,
            limit,
        );
    }
    report.under(
        "orthogonality",
        worse(orthogonality(f.u.view()), orthogonality(f.v.view())),
        LIMIT,
    );
    check!(
        report,
        f.s.is_sorted_by(|a, b| a >= b) && first_wrong_sign(f.v.view()).is_none()
    );
}

fn both_tunings() -> Vec<crate::sweep::Setting> {
    let (set, _) = default_setting()[0];
    vec![(set, Tuning::Normal), (set, Tuning::Shrunk)]
}

/// Solves with the factors of a matrix.
struct Solver<T: Scalar>(decomp::sparse::Factorization<T>, usize);

impl<T: Scalar> Solver<T> {
    fn of(a: &SparseMat<T>) -> Self {
        Self(decomp::sparse::ldlt(a).unwrap(), a.nrows())
    }
}

impl<T: Scalar> Operator<T> for Solver<T> {
    fn shape(&self) -> (usize, usize) {
        (self.1, self.1)
    }
    fn apply(&self, mut y: MatMut<T>, x: MatRef<T>) {
        y.copy_from(self.0.solve(x).unwrap().view());
    }
    fn apply_transposed(&self, _: MatMut<T>, _: MatRef<T>) {
        unreachable!("an inverse is only applied");
    }
}
