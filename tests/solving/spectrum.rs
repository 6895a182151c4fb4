//! The smallest values, the nearest, and a mass matrix, against closed forms and dense answers.

use crate::sparse::scattered;
use crate::sweep::{Report, Sweep, Tuning, both_ways, default_setting, hold_switches, pairs};
use crate::{Opaque, assert_same_on_any_threads};
use core_mat::{Mat, MatMut, MatRef, Operator, Real, Scalar, SparseMat};
use decomp::TruncatedMethod::{Auto, Dense, Lanczos, Randomized, ShiftInvert};
use decomp::Which::{Largest, Magnitude, Near, Smallest};
use decomp::{Error, Rank, TruncatedEigen, TruncatedError, TruncatedSvd, Which};
use scree_tests::matrices::Kind;
use scree_tests::soak::spectrum::error_of;
use scree_tests::solvers::first_wrong_sign;
use scree_tests::yardstick::{LIMIT, orthogonality, worse};
use std::cell::RefCell;
use std::f64::consts::PI;
use std::ops::ControlFlow;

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

#[test]
fn the_modes_of_grids() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let shapes: [&[usize]; 3] = sweep.pick(
            [&[700], &[30, 30], &[8, 8, 8]],
            [&[90], &[9, 9], &[4, 4, 4]],
        );
        // The offsets make it indefinite, and crowd its values far from zero.
        let problems = [
            (false, 0.0, Smallest),
            (true, 0.0, Smallest),
            (true, 0.0, Near(0.0)),
            (false, 0.0, Near(1.3)),
            (true, -3.0, Smallest),
            (true, 16.0, Smallest),
        ];
        sweep.each(
            pairs(shapes, problems),
            |&(sides, (is_free, offset, which)), report| {
                let (a, exact) = grid::<T>(sides, is_free, offset);
                let e = TruncatedEigen::options()
                    .which(which)
                    .compute(&a, 12)
                    .unwrap();
                check!(report, e.method == ShiftInvert && e.is_certified);
                check!(report, e.iterations < 300, "{} iterations", e.iterations);
                examine_values::<T>(
                    report,
                    &e.values,
                    &wanted(&exact, which, 12),
                    1e4 * eps::<T>(),
                );
                examine_pairs(report, &a, None, &e, 12.0 + offset.abs());
            },
        );
    }
    sweep!(both_tunings(), check);
    sweep_complex!(default_setting(), check);
}

#[test]
fn small_values_have_all_their_digits() {
    fn beam<T: Real>(sweep: &mut Sweep) {
        // The square of the second difference. Its condition is 10¹⁴ at order 5000, and 10⁶ at order 50.
        sweep.each(
            [if eps::<T>() < 1e-10 { 5000 } else { 50 }],
            |&n, report| {
                let (root, values) = grid::<T>(&[n], false, 0.0);
                let e = TruncatedEigen::options()
                    .which(Smallest)
                    .compute(&root * &root, 10)
                    .unwrap();
                let exact = Vec::from_iter(values[..10].iter().rev().map(|value| value * value));
                examine_values::<T>(report, &e.values, &exact, 0.0);
                check!(report, e.is_certified);
            },
        );
    }
    sweep!(default_setting(), beam);
    fn plate<T: Real>(sweep: &mut Sweep) {
        sweep.each([false, true], |&is_free, report| {
            let (a, exact) = grid::<T>(&[150, 60], is_free, 0.0);
            let e = TruncatedEigen::options()
                .which(Smallest)
                .compute(&a, 3)
                .unwrap();
            examine_values::<T>(
                report,
                &e.values,
                &wanted(&exact, Smallest, 3),
                1e4 * eps::<T>(),
            );
        });
    }
    sweep!(default_setting(), plate);
}

#[test]
fn supports_of_huge_stiffness_hold_like_edges() {
    let _switches = hold_switches();
    let (free, _) = grid::<f64>(&[402], true, 0.0);
    let supports = SparseMat::from_triplets(402, 402, [(0, 0, 1e30), (401, 401, 1e30)]).unwrap();
    let e = TruncatedEigen::options()
        .which(Smallest)
        .compute(&free + &supports, 5)
        .unwrap();
    let exact = wanted(&grid::<f64>(&[400], false, 0.0).1, Smallest, 5);
    assert!(e.is_certified && (0..5).all(|i| (e.values[i] / exact[i] - 1.0).abs() < 1e-12));
}

#[test]
fn masses_whole_and_semidefinite() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        sweep.each(
            pairs([false, true], [Smallest, Near(0.37)]),
            |&(is_singular, which), report| {
                let n = 301;
                let (a, values) = grid::<T>(&[n], false, 0.0);
                let (mass, exact) = if is_singular {
                    // Two springs through a point with no mass are one of half the stiffness.
                    let halves = grid::<T>(&[n / 2], false, 0.0)
                        .1
                        .into_iter()
                        .map(|value| value / 2.0);
                    (
                        symmetric::<T>(n, (1..n).step_by(2).map(|i| (i, i, 1.0))),
                        Vec::from_iter(halves),
                    )
                } else {
                    // This one is 4·I − A, which is definite and nearly singular.
                    let upper = (0..n)
                        .map(|i| (i, i, 2.0))
                        .chain((1..n).map(|i| (i - 1, i, 1.0)));
                    (
                        symmetric(n, upper),
                        Vec::from_iter(values.iter().map(|value| value / (4.0 - value))),
                    )
                };
                let options = TruncatedEigen::options().which(which).mass(&mass);
                let e = options.compute(&a, 9).unwrap();
                examine_values::<T>(report, &e.values, &wanted(&exact, which, 9), 0.0);
                examine_pairs(report, &a, Some(&mass), &e, 8.0);
                check!(report, e.is_certified);
            },
        );
    }
    sweep!(both_tunings(), check);
    sweep_complex!(default_setting(), check);
}

#[test]
fn a_constraint_leaves_the_values_of_what_is_free() {
    let _switches = hold_switches();
    // A multiplier holds the first point of a chain, which makes the matrix indefinite.
    let (chain, _) = grid::<f64>(&[201], false, 0.0);
    let held = chain.entries().chain([(0, 201, 1.0), (201, 0, 1.0)]);
    let a = SparseMat::from_triplets(202, 202, Vec::from_iter(held)).unwrap();
    let mass = symmetric::<f64>(202, (0..201).map(|i| (i, i, 1.0)));
    let options = TruncatedEigen::options().mass(&mass);
    let e = options.which(Near(0.0)).compute(&a, 4).unwrap();
    let exact = wanted(&grid::<f64>(&[200], false, 0.0).1, Smallest, 4);
    assert!(e.is_certified && (0..4).all(|i| (e.values[i] / exact[i] - 1.0).abs() < 1e-12));
}

#[test]
fn every_storage_and_method_agrees_with_the_dense_solver() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let parts = [
            Largest,
            Smallest,
            Magnitude,
            Near(0.3),
            Near(1e30),
            Near(-1e30),
        ];
        sweep.each(pairs(parts, [false, true]), |&(which, has_mass), report| {
            let (n, k) = (70, 5);
            let dense = Kind::Uniform.symmetric::<T>(n, 3);
            let (sparse, mass) = (
                SparseMat::from_dense(&dense).unwrap(),
                grid::<T>(&[n], false, 1.0).0,
            );
            let exact = widen(&match has_mass {
                true => {
                    decomp::generalized_eigen(&dense, &mass.to_dense())
                        .unwrap()
                        .values
                }
                false => decomp::symmetric_eigenvalues(&dense).unwrap(),
            });
            let meant = match which {
                Near(centre) if centre > 1e9 => Largest,
                Near(centre) if centre < -1e9 => Smallest,
                _ => which,
            };
            let mass = has_mass.then_some(&mass as &dyn Operator<T>);
            let options = TruncatedEigen::options().which(which);
            let options = mass.map_or(options, |mass| options.mass(mass));
            let given: [&dyn Operator<T>; 3] = [&dense, &sparse, &Opaque(&dense)];
            let iterative = if matches!(which, Near(_)) {
                ShiftInvert
            } else {
                Lanczos
            };
            for (a, method) in pairs(given, [Auto, iterative])
                .into_iter()
                .chain([(given[1], Dense)])
            {
                let e = options.method(method).compute(a, k).unwrap();
                let error = error_of(&widen(&e.values), &exact, meant);
                report.under("a value", error, 20.0 * options.tolerance_for((n, n)));
                examine_pairs(report, a, mass, &e, 60.0);
            }
        });
    }
    sweep!(default_setting(), check);
    sweep_complex!(default_setting(), check);
}

#[test]
fn the_count_finds_what_the_start_hides() {
    let _switches = hold_switches();
    // At this tolerance the search stops before the noise in the start shows the three lowest.
    let value = |i: usize| {
        if i < 3 {
            1.0
        } else {
            1.01 + (i - 3) as f64 * 1e3
        }
    };
    let a = symmetric::<f64>(400, (0..400).map(|i| (i, i, value(i))));
    let start = Mat::from_fn(400, 8, |i, j| f64::from(i == j + 3));
    for (which, k) in pairs([Smallest, Near(0.9)], [1, 2, 4]) {
        let e = TruncatedEigen::options()
            .which(which)
            .start(&start)
            .tolerance(1e-5)
            .compute(&a, k)
            .unwrap();
        assert!(
            e.is_certified && (0..k).all(|i| (e.values[k - 1 - i] - value(i)).abs() < 1e-5),
            "{:?}",
            e.values
        );
    }
    // Each of 30 separate chains has a zero.
    let (a, exact) = grid::<f64>(&[20], true, 0.0);
    let copies = (0..30).flat_map(|c| {
        a.entries()
            .map(move |(i, j, x)| (20 * c + i, 20 * c + j, x))
    });
    let a = SparseMat::from_triplets(600, 600, Vec::from_iter(copies)).unwrap();
    let e = TruncatedEigen::options()
        .which(Smallest)
        .compute(&a, 33)
        .unwrap();
    assert!(e.is_certified && e.values[3..].iter().all(|value| value.abs() < 1e-20));
    assert!(
        e.values[..3]
            .iter()
            .all(|value| (value / exact[1] - 1.0).abs() < 1e-12)
    );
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

#[test]
fn an_operator_brings_its_own_inverse() {
    let _switches = hold_switches();
    for unit in [1.0, 2.0_f64.powi(200)] {
        let (a, exact) = grid::<f64>(&[100, 50], false, 0.0);
        let (a, mass) = (
            &a * unit,
            symmetric::<f64>(5000, (0..5000).map(|i| (i, i, 4.0))),
        );
        let (bare, options) = (Opaque(&mass), TruncatedEigen::options());
        for (which, shift) in [(Smallest, 0.0), (Near(0.125 * unit), 0.125 * unit)] {
            let inverse = Solver::of(&(&a - &(&mass * shift)));
            let e = options
                .which(which)
                .mass(&bare)
                .inverse(shift, &inverse)
                .compute(Opaque(&a), 6)
                .unwrap();
            let exact = Vec::from_iter(exact.iter().map(|value| value * unit / 4.0));
            assert!(error_of(&e.values, &exact, which) < 1e-14 * unit && !e.is_certified);
        }
        let error = options.which(Near(1.0)).compute(Opaque(&a), 6).unwrap_err();
        assert!(error.to_string().contains("`inverse`"));
        let inside = Solver::of(&(&a - &(&mass * (0.125 * unit))));
        let error = options
            .which(Smallest)
            .inverse(0.5 * unit, &inside)
            .compute(Opaque(&a), 6)
            .unwrap_err();
        assert!(error.to_string().contains("below the smallest value"));
    }
}

/// The differences of `n` points with a zero beyond each end, or with `is_free`, only of the points.
/// Its singular values are the roots of the chain's.
fn differences<T: Scalar>(n: usize, is_free: bool) -> (SparseMat<T>, Vec<f64>) {
    let turned = T::from_parts(
        T::Real::from_usize(usize::from(!T::IS_COMPLEX)),
        T::Real::ONE,
    );
    let entries = (0..n).flat_map(|j| [(j, j, T::ONE), (j + 1, j, -turned)]);
    let kept = entries.filter(|&(i, ..)| !is_free || (i > 0 && i < n));
    let values = grid::<T>(&[n], is_free, 0.0).1.into_iter().map(f64::sqrt);
    (
        SparseMat::from_triplets(n + 1, n, Vec::from_iter(kept)).unwrap(),
        values.collect(),
    )
}

#[test]
fn the_smallest_and_the_nearest_singular_values() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let cases = pairs(
            pairs([false, true], [false, true]),
            [Smallest, Near(0.05), Near(1.5)],
        );
        sweep.each(cases, |&((is_free, is_wide), which), report| {
            let (a, exact) = differences::<T>(500, is_free);
            let a = if is_wide { a.adjoint().unwrap() } else { a };
            let f = TruncatedSvd::options().which(which).compute(&a, 6).unwrap();
            check!(report, f.method == ShiftInvert && f.is_certified);
            examine_values::<T>(report, &f.s, &wanted(&exact, which, 6), 1.0);
            examine_triplets(report, &a, &f, 2.0);
        });
        sweep.each([false, true], |&is_wide, report| {
            let (a, exact) = differences::<T>(60, false);
            let inverse = Solver::of(&(&a.adjoint().unwrap() * &a));
            let a = if is_wide { a.adjoint().unwrap() } else { a };
            let options = TruncatedSvd::options().which(Smallest);
            let found = [
                options.compute(a.to_dense(), 4),
                options.inverse(0.0, &inverse).compute(Opaque(&a), 4),
            ];
            for f in found.map(Result::unwrap) {
                report.under(
                    "a value",
                    error_of(&widen(&f.s), &exact, Smallest),
                    LIMIT * eps::<T>(),
                );
                examine_triplets(report, &a, &f, 2.0);
            }
        });
    }
    sweep!(default_setting(), check);
    sweep_complex!(default_setting(), check);
}

#[test]
fn singular_values_that_squaring_would_lose() {
    let _switches = hold_switches();
    // The beam is symmetric, with a condition of 10¹⁰.
    let (root, values) = grid::<f64>(&[500], false, 0.0);
    let f = TruncatedSvd::options()
        .which(Smallest)
        .compute(&root * &root, 4)
        .unwrap();
    assert!(
        (0..4).all(|i| (f.s[3 - i] / values[i].powi(2) - 1.0).abs() < 1e-11),
        "{:?}",
        f.s
    );
    for shape in both_ways(&[(260, 200)]) {
        let a = scattered::<f64>(shape, 900, 2);
        let f = TruncatedSvd::options()
            .which(Smallest)
            .compute(&a, 12)
            .unwrap();
        let exact = decomp::singular_values(&a.to_dense()).unwrap();
        assert!(error_of(&f.s, &exact, Smallest) < 1e-13);
    }
}

#[test]
fn the_largest_values_of_complex_matrices() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let (shapes, n) = sweep.pick((both_ways(&[(400, 70)]), 520), (both_ways(&[(50, 31)]), 45));
        sweep.each(
            pairs(shapes, [Lanczos, Dense]),
            |&((m, n), method), report| {
                let by_columns = Kind::Uniform.matrix::<T>(m, n, 5);
                let (by_rows, sparse) = (
                    by_columns.t().to_mat(),
                    SparseMat::from_dense(&by_columns).unwrap(),
                );
                let exact = widen(&decomp::singular_values(&by_columns).unwrap());
                let given: [&dyn Operator<T>; 4] =
                    [&by_columns, &by_rows.t(), &sparse, &Opaque(&sparse)];
                let limit = TruncatedSvd::<T>::options().tolerance_for((m, n)) * exact[0];
                for a in given {
                    let f = TruncatedSvd::options()
                        .method(method)
                        .compute(a, 5)
                        .unwrap();
                    report.under("a value", error_of(&widen(&f.s), &exact, Largest), limit);
                    examine_triplets(report, &sparse, &f, exact[0]);
                    report.under(
                        "the norm",
                        (decomp::norm_2(a).unwrap().to_f64() - exact[0]).abs(),
                        limit,
                    );
                }
            },
        );
        sweep.each(
            pairs([Lanczos, Randomized], [Largest, Magnitude]),
            |&(method, which), report| {
                let (z, values) = (
                    Kind::Uniform.matrix::<T>(n, 6, 1),
                    [9.0, -8.0, 7.0, -6.0, 5.0, 4.0],
                );
                let q = decomp::qr(&z).unwrap().q;
                let a = &q * diagonal::<T>(&values.map(T::Real::from_f64)) * q.view().adjoint();
                let (a, by_rows) = (
                    &a + a.view().adjoint().to_mat(),
                    (&a + a.view().adjoint().to_mat()).t().to_mat(),
                );
                for given in [a.view(), by_rows.t()] {
                    let options = TruncatedEigen::options().method(method).which(which);
                    let e = options.compute(given, 3).unwrap();
                    let error =
                        error_of(&widen(&e.values), &values.map(|value| 2.0 * value), which);
                    report.under("a value", error, 18.0 * options.tolerance_for((n, n)));
                    examine_pairs(report, &a, None, &e, 18.0);
                }
            },
        );
    }
    sweep_complex!(both_tunings(), check);
}

#[test]
fn complex_matrices_of_low_rank() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        sweep.each([0.3, 0.01], |&noise, report| {
            let factor = |m, n, seed| Kind::Uniform.matrix::<T>(m, n, seed);
            let a = factor(300, 3, 1) * factor(3, 250, 2)
                + factor(300, 250, 3) * T::from_real(T::Real::from_f64(noise));
            let (sparse, x, y) = (
                SparseMat::from_dense(&a).unwrap(),
                factor(250, 2, 4),
                factor(300, 2, 5),
            );
            let all = widen(&decomp::singular_values(&a).unwrap());
            let rest = all[3..].iter().map(|s| s * s).sum::<f64>().sqrt();
            for given in [&a as &dyn Operator<T>, &sparse] {
                let f = decomp::low_rank(given, Rank::Count(3)).unwrap();
                let (whole, mut turned) = (f.to_dense().unwrap(), x.clone());
                f.apply_transposed(turned.view_mut(), y.view());
                let errors = [
                    f.times(&x).unwrap() - &whole * &x,
                    times(&f, &x) - &whole * &x,
                    turned - whole.t() * &y,
                ];
                let errors = errors.map(|errors| errors.norm_max().to_f64());
                let misses = [f.error, (&a - &whole).norm_frobenius()]
                    .map(|error| (error.to_f64() - rest).abs());
                let tolerance = TruncatedSvd::<T>::options().tolerance_for(a.shape());
                report.under(
                    "a product",
                    errors.into_iter().fold(0.0, worse) / all[0],
                    LIMIT * eps::<T>(),
                );
                report.under("the error", worse(misses[0], misses[1]) / all[0], tolerance);
            }
        });
    }
    sweep_complex!(default_setting(), check);
}

#[test]
fn extreme_scales_change_nothing_else() {
    let _switches = hold_switches();
    let (a, mass) = (
        grid::<f64>(&[12, 9], true, 0.0).0,
        grid::<f64>(&[108], false, 1.0).0,
    );
    for (which, (up, down)) in pairs(
        [Smallest, Near(0.5), Largest],
        [(900, 800), (-900, -100), (-400, 400)],
    ) {
        let plain = TruncatedEigen::options()
            .which(which)
            .mass(&mass)
            .compute(&a, 4)
            .unwrap();
        let (heavy, ratio) = (&mass * 2.0_f64.powi(down), 2.0_f64.powi(up - down));
        let which = if let Near(centre) = which {
            Near(centre * ratio)
        } else {
            which
        };
        let e = TruncatedEigen::options()
            .which(which)
            .mass(&heavy)
            .compute(&a * 2.0_f64.powi(up), 4)
            .unwrap();
        assert!((0..4).all(|i| (e.values[i] / ratio - plain.values[i]).abs() < 1e-13));
        assert!((e.vectors.t() * (&heavy * &e.vectors) - Mat::identity(4, 4)).norm_max() < 1e-13);
    }
}

#[test]
fn bad_requests_are_named() {
    let _switches = hold_switches();
    let (a, options) = (
        grid::<f64>(&[40], false, 0.0).0,
        TruncatedEigen::options().which(Smallest),
    );
    let with = |mass: &dyn Operator<f64>, which, k| {
        Error::from(
            TruncatedEigen::options()
                .which(which)
                .mass(mass)
                .compute(&a, k)
                .unwrap_err(),
        )
    };
    let changed = |entry| {
        SparseMat::from_triplets(40, 40, Vec::from_iter(a.entries().chain([entry]))).unwrap()
    };
    let (name, row, col) = ("mass", 7, 2);
    assert_eq!(
        with(&changed((7, 2, f64::NAN)), Smallest, 2),
        Error::ArgumentNotFinite { name, row, col }
    );
    assert_eq!(
        with(&changed((7, 2, 0.1)), Smallest, 2),
        Error::ArgumentNotSymmetric { name, row, col }
    );
    assert!(matches!(
        with(&Mat::identity(3, 3), Smallest, 2),
        Error::WrongShape { name: "mass", .. }
    ));
    for offset in [-0.01, -3.0] {
        assert_eq!(
            with(&grid::<f64>(&[40], false, offset).0, Smallest, 2),
            Error::NotSemidefinite
        );
    }
    let three = symmetric::<f64>(40, [4, 9, 20].map(|i| (i, i, 1.0)));
    assert_eq!(
        with(&three, Smallest, 4),
        Error::TooMany {
            asked: 4,
            available: 3
        }
    );
    assert_eq!(
        options
            .mass(&three)
            .compute(a.to_dense(), 3)
            .unwrap()
            .method,
        ShiftInvert
    );
    assert!(matches!(
        with(&three, Largest, 1),
        Error::NotPositiveDefinite { .. }
    ));
    let unbounded = options.mass(&three).compute(&a * -1.0, 1).unwrap_err();
    assert!(unbounded.to_string().contains("where the mass is zero"));
    for bad in [
        options.which(Near(f64::NAN)),
        options.which(Near(1.0)).method(Lanczos),
        options.which(Largest).method(ShiftInvert),
        options.which(Largest).inverse(0.0, &a),
        options.which(Near(1.0)).inverse(2.0, &a),
    ] {
        assert!(matches!(
            bad.compute(&a, 2),
            Err(TruncatedError::Failed(Error::InvalidOption { .. }))
        ));
    }
    assert_eq!(options.compute(&a, 0).unwrap().vectors.shape(), (40, 0));
    let Err(TruncatedError::NotConverged(rough)) = options.max_iterations(2).compute(&a, 12) else {
        panic!("two iterations are too few");
    };
    assert!(
        !rough.is_certified && rough.iterations == 2 && orthogonality(rough.vectors.view()) < LIMIT
    );
}

#[test]
fn every_phase_reports_and_can_be_cancelled() {
    let _switches = hold_switches();
    let (a, seen) = (
        grid::<f64>(&[20, 20], false, 0.0).0,
        RefCell::new(Vec::new()),
    );
    let watch = |progress: decomp::Progress| {
        seen.borrow_mut().push(progress.phase);
        ControlFlow::Continue(())
    };
    let options = TruncatedEigen::options().which(Smallest);
    options.progress(&watch).compute(&a, 5).unwrap();
    for phase in ["analysing", "factoring", "iterate", "count"] {
        assert!(seen.borrow().contains(&phase), "{phase}");
        let stop = |progress: decomp::Progress| {
            if progress.phase == phase {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        assert_eq!(
            options.progress(&stop).compute(&a, 5),
            Err(TruncatedError::Failed(Error::Cancelled))
        );
    }
}

#[test]
fn the_threads_change_no_mode() {
    let (a, mass) = (
        grid::<f64>(&[25, 20], true, 0.0).0,
        grid::<f64>(&[500], false, 1.0).0,
    );
    assert_same_on_any_threads(|| {
        TruncatedEigen::options()
            .which(Smallest)
            .mass(&mass)
            .compute(&a, 3)
            .unwrap()
    });
}
