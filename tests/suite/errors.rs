//! Bad input is an error that names its place, from every solver and for every job.

use crate::layouts::{LAYOUTS, Stored};
use crate::sweep::{Problem, Report, Sweep, both_ways, default_setting, everywhere, pairs};
use core_mat::{Mat, MatRef, Real};
use decomp::{Error, Svd, SymmetricEigen, Triangle, Vectors};
use scree_tests::matrices::Kind;
use scree_tests::solvers::{Job, Known, Solver};

const NOT_FINITE: [f64; 3] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY];

fn refuses<T: Real>(report: &mut Report, solver: Solver, a: MatRef<T>, expected: &[Error]) {
    for &job in solver.jobs() {
        let error = solver.solve(a, job).err();
        let right = error.as_ref().is_some_and(|e| expected.contains(e));
        check!(report, right, "{job:?}: {error:?}, not one of {expected:?}");
    }
}

#[test]
fn nan_and_infinity_are_named() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = both_ways(&[
            (1, 1),
            (3, 3),
            (37, 37),
            (9, 1),
            sweep.pick((600, 7), (70, 7)),
        ]);
        let problems = Problem::grid(&Solver::all(), &[Kind::Normal], &shapes);
        let cases = pairs(problems, pairs(NOT_FINITE, LAYOUTS));
        sweep.each(cases, |&(problem, (bad, layout)), report| {
            let (m, n) = problem.shape;
            let clean = problem.matrix::<T>();
            for (row, col) in [
                (0, 0),
                (m - 1, 0),
                (0, n - 1),
                (m - 1, n - 1),
                (m / 2, n / 3),
            ] {
                let mut a = clean.clone();
                a[(row, col)] = T::from_f64(bad);
                let a = Stored::new(a.view(), layout, 0);
                refuses(
                    report,
                    problem.solver,
                    a.view(),
                    &[Error::NotFinite { row, col }],
                );
            }
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn a_nan_is_found_at_every_place() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let cases = pairs([Solver::SVD[0], Solver::EIGEN[0]], pairs(0..35, 0..35));
        sweep.each(cases, |&(solver, (row, col)), report| {
            let mut a = Mat::<T>::identity(35, 35);
            a[(row, col)] = T::from_f64(f64::NAN);
            refuses(report, solver, a.view(), &[Error::NotFinite { row, col }]);
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn a_nan_in_the_named_triangle_is_named() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let cases = [(Triangle::Lower, 17, 4), (Triangle::Upper, 4, 17)];
        sweep.each(cases, |&(triangle, row, col), report| {
            let mut a = Kind::Normal.symmetric::<T>(20, 1);
            a[(row, col)] = T::from_f64(f64::NAN);
            let error = SymmetricEigen::options()
                .triangle(triangle)
                .values(&a)
                .err();
            check!(
                report,
                error == Some(Error::NotFinite { row, col }),
                "{error:?}"
            );
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn asymmetry_is_named_at_any_scale() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let kinds = [Kind::Uniform, Kind::NearOverflow, Kind::NearUnderflow];
        let problems = Problem::grid(&Solver::EIGEN, &kinds, &[(2, 2), (11, 11), (70, 70)]);
        sweep.each(pairs(problems, LAYOUTS), |&(problem, layout), report| {
            let n = problem.shape.0;
            for (i, j) in [(1, 0), (0, n - 1), (n - 1, n - 2), (n / 2, n / 3)] {
                let mut a = problem.matrix::<T>();
                a[(i, j)] = a[(i, j)] + a.norm_max() * T::EPSILON.sqrt() * T::from_f64(4.0);
                let either = [(i, j), (j, i)].map(|(row, col)| Error::NotSymmetric { row, col });
                let a = Stored::new(a.view(), layout, 0);
                refuses(report, problem.solver, a.view(), &either);
            }
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn asymmetry_at_rounding_level_is_accepted() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(
            pairs(Solver::EIGEN, [2, 5, 30, 70]),
            |&(solver, n), report| {
                // The two triangles of (B·S)·Bᵀ are rounded differently, as in a user's own product.
                let (b, s) = (
                    Kind::Normal.matrix::<T>(n, n, 1),
                    Kind::Normal.symmetric::<T>(n, 2),
                );
                let mut a = &(&b * &s) * b.t();
                a[(1, 0)] = a[(0, 1)] * (T::ONE + T::EPSILON);
                check!(report, a != a.t().to_mat());
                report.examine(solver, a.view(), solver.jobs(), &Known::default());
            },
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn the_eigenproblem_needs_a_square_matrix() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let cases = pairs(Solver::EIGEN, both_ways(&[(3, 2), (0, 4)]));
        sweep.each(cases, |&(solver, (rows, cols)), report| {
            let a = Mat::<T>::zeros(rows, cols);
            refuses(report, solver, a.view(), &[Error::NotSquare { rows, cols }]);
        });
    }
    sweep!(default_setting(), check);
}

#[test]
fn a_value_that_overflows_is_an_error() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = both_ways(&[(2, 2), (5, 1), (30, 30), (200, 4)]);
        let problems = Problem::grid(&Solver::all(), &[Kind::Ones], &shapes);
        sweep.each(
            pairs(problems, [0.75, -0.75]),
            |&(problem, size), report| {
                let a = &problem.matrix::<T>() * (T::MAX * T::from_f64(size));
                refuses(report, problem.solver, a.view(), &[Error::Overflow]);
            },
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn the_largest_and_smallest_numbers_are_not_errors() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let extremes = [T::MAX, T::MIN_POSITIVE, T::MIN_POSITIVE * T::EPSILON];
        let cases = pairs(Solver::all(), pairs(extremes, [1, 3, 20]));
        sweep.each(cases, |&(solver, (x, n)), report| {
            let a = &Mat::<T>::identity(n, n) * x;
            let known = Known::all(vec![x.to_f64(); n]);
            report.examine(solver, a.view(), &[Job::Vectors, Job::Values], &known);
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn a_result_too_large_to_allocate_is_an_error() {
    fn check<T: Real>(sweep: &mut Sweep) {
        // The square factor of an empty matrix: too large to count, then too large to hold.
        for m in [usize::MAX / 2, 1 << (usize::BITS / 2 - 3)] {
            let a = MatRef::<T>::from_col_major(&[], m, 0);
            let error = Svd::options().vectors(Vectors::Full).compute(a).err();
            check!(
                sweep.report,
                error == Some(Error::OutOfMemory),
                "{m} rows: {error:?}"
            );
        }
    }
    sweep!(default_setting(), check);
}

#[test]
fn messages_name_the_place() {
    let (row, col) = (41, 17);
    for error in [
        Error::NotFinite { row, col },
        Error::NotSymmetric { row, col },
        Error::NotSquare { rows: 41, cols: 17 },
        Error::ScratchTooShort {
            needed: 41,
            given: 17,
        },
    ] {
        let message = error.to_string();
        assert!(
            message.contains("41") && message.contains("17"),
            "{message}"
        );
    }
}
