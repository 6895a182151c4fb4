//! The decompositions of complex matrices: LAPACK's ratios, answers found another way, and the errors.

use crate::layouts::{LAYOUTS, Stored, nan, only};
use crate::sweep::{Problem, Shape, Sweep, Tuning};
use crate::sweep::{both_ways, default_setting, every_set, everywhere, hold_switches, pairs};
use core_mat::{Complex, Mat, Real, Scalar, profile};
use decomp::{Bidiagonalization, Error, SymmetricEigen, Triangle, Tridiagonalization};
use scree_tests::matrices::{Kind, Spectrum};
use scree_tests::solvers::{Job, Known, Solver};
use scree_tests::yardstick::{
    LIMIT, eigen_ratios, orthogonality, product_residual, relative_error, value_ratio,
};

const AUTO: [Solver; 2] = [Solver::SVD[0], Solver::EIGEN[0]];
const FEW_KINDS: [Kind; 3] = [
    Kind::Uniform,
    Kind::Rotated(Spectrum::Clustered),
    Kind::Repeated,
];

fn examine<T: Scalar>(sweep: &mut Sweep, solvers: &[Solver], kinds: &[Kind], shapes: &[Shape]) {
    sweep.each(
        Problem::grid(solvers, kinds, &both_ways(shapes)),
        Problem::examine::<T>,
    );
}

#[test]
fn every_solver_on_every_kind() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let mut shapes = vec![
            (0, 0),
            (2, 0),
            (1, 1),
            (2, 1),
            (2, 2),
            (3, 3),
            (4, 3),
            (5, 5),
        ];
        shapes.extend(sweep.pick([(18, 18), (21, 6)], [(19, 19), (31, 6)]));
        examine::<T>(sweep, &Solver::all(), &Kind::all(), &shapes);
    }
    sweep_complex!(everywhere(), check);
}

#[test]
fn real_sizes() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        examine::<T>(sweep, &Solver::all(), &FEW_KINDS, &[(77, 77), (900, 35)]);
        examine::<T>(sweep, &AUTO, &Kind::all(), &[(67, 67), (700, 17)]);
        examine::<T>(sweep, &AUTO, &FEW_KINDS, &[(261, 261)]);
    }
    sweep_complex!(default_setting(), check);
}

#[test]
fn small_matrices_reach_every_phase() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let problems = Problem::grid(&Solver::all(), &FEW_KINDS, &[(7, 7), (43, 43), (161, 6)]);
        let report = &mut sweep.report;
        let ((), seen) = profile::record(|| problems.iter().for_each(|p| p.examine::<T>(report)));
        for phase in "gram sketch qr reduce band chase expand sweeps".split(' ') {
            check!(
                report,
                seen.iter().any(|(name, _)| *name == phase),
                "{phase} never ran"
            );
        }
    }
    sweep_complex!(every_set(Tuning::Shrunk), check);
}

/// The real matrix [Re A, −Im A; Im A, Re A] has each value of A twice.
#[test]
fn values_are_those_of_the_real_form() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        // The second order takes two stages.
        let large =
            (decomp::tuning::get().two_stage_eigenvalues_bytes * 2 / size_of::<T>()).isqrt() + 2;
        let orders = if size_of::<T>() == 16 {
            vec![45, large]
        } else {
            vec![45]
        };
        sweep.each(pairs(AUTO, orders), |&(solver, n), report| {
            let a = Problem::grid(&[solver], &[Kind::Uniform], &[(n, n)])[0].matrix::<T>();
            let (re, im) = (a.re().cast::<f64>(), a.im().cast::<f64>());
            let real = Mat::vstack([&Mat::hstack([&re, &-&im]), &Mat::hstack([&im, &re])]);
            let twice = solver.solve(real.view(), Job::Values).unwrap().values;
            let known = Known::all(twice.into_iter().step_by(2).collect());
            report.examine(solver, a.view(), &[Job::Values], &known);
        });
    }
    sweep_complex!(default_setting(), check);
}

/// A circulant's eigenvalues are the Fourier transform of its first column.
#[test]
fn a_ring_in_a_magnetic_field() {
    let _switches = crate::sweep::hold_switches();
    let (n, flux) = (50, 0.3);
    let a = Mat::from_fn(n, n, |i, j| match (i + n - j) % n {
        1 => Complex::cis(flux),
        gap if gap == n - 1 => Complex::cis(-flux),
        _ => Complex::ZERO,
    });
    let mut exact = Vec::from_iter(
        (0..n).map(|k| 2.0 * (flux + std::f64::consts::TAU * k as f64 / n as f64).cos()),
    );
    exact.sort_by(|x, y| y.total_cmp(x));
    assert!(value_ratio(&decomp::symmetric_eigenvalues(&a).unwrap(), &exact, n) < 1.0);
}

#[test]
fn any_layout_and_either_triangle() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let triangles = [Triangle::Both, Triangle::Lower, Triangle::Upper];
        sweep.each(pairs(LAYOUTS, triangles), |&(layout, triangle), report| {
            let a = Kind::Uniform.symmetric::<T>(37, 1);
            let mut given = only(&a, triangle);
            if triangle != Triangle::Both {
                given[(3, 3)] = T::from_parts(a[(3, 3)].re(), nan());
            }
            let stored = Stored::new(given.view(), layout, 1);
            let e = SymmetricEigen::options()
                .triangle(triangle)
                .compute(stored.view())
                .unwrap();
            report.under(
                "eigen",
                eigen_ratios(a.view(), &e.values, e.vectors.view()).worst(),
                LIMIT,
            );
            let stored = Stored::new(Kind::Uniform.matrix::<T>(23, 170, 2).view(), layout, 1);
            report.examine(AUTO[0], stored.view(), &[Job::Vectors], &Known::default());
        });
    }
    sweep_complex!(everywhere(), check);
}

#[test]
fn qr_has_a_real_diagonal() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let kinds = [
            Kind::Uniform,
            Kind::Graded,
            Kind::Repeated,
            Kind::NearUnderflow,
            Kind::Zero,
        ];
        let shapes = both_ways(&sweep.pick(
            [(1, 1), (9, 1), (150, 140), (3000, 30)],
            [(0, 3), (20, 20), (37, 14), (200, 5)],
        ));
        sweep.each(pairs(kinds, shapes), |&(kind, (m, n)), report| {
            let a = kind.matrix::<T>(m, n, 1);
            let (plain, pivoted) = (decomp::qr(&a).unwrap(), decomp::pivoted_qr(&a).unwrap());
            for (a, q, r) in [
                (a.clone(), plain.q, plain.r),
                (a.select_cols(&pivoted.order), pivoted.q, pivoted.r),
            ] {
                report.under(
                    "residual",
                    product_residual(a.view(), q.view(), r.view()),
                    LIMIT,
                );
                report.under("orthogonality", orthogonality(q.view()), LIMIT);
                check!(report, r == r.upper_triangle());
                check!(report, r.diagonal().iter().all(|x| x.im() == T::Real::ZERO));
            }
        });
    }
    sweep_complex!(everywhere(), check);
}

#[test]
fn reductions_end_in_real_matrices() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        sweep.each([1, 2, 3, 11, 30], |&n, report| {
            let (a, mut q, mut p) = (
                Kind::Uniform.symmetric::<T>(n, 1),
                Mat::identity(n, n),
                Mat::identity(n, n),
            );
            let mut scratch = vec![T::ZERO; Tridiagonalization::<T>::scratch_len(n)];
            let mut reduced = Tridiagonalization::of(&a, Triangle::Both, &mut scratch).unwrap();
            reduced.apply_q(q.view_mut());
            let right = reduced.tridiagonal().to_dense().cast::<T>() * q.adjoint();
            report.under(
                "Q·T·Qᴴ",
                product_residual(a.view(), q.view(), right.view()),
                LIMIT,
            );

            let (a, mut q) = (
                Kind::Uniform.matrix::<T>(n + 2, n, 1),
                Mat::identity(n + 2, n),
            );
            let mut scratch = vec![T::ZERO; Bidiagonalization::<T>::scratch_len(n + 2, n)];
            let mut reduced = Bidiagonalization::of(&a, &mut scratch).unwrap();
            reduced.apply_q(q.view_mut());
            reduced.apply_p(p.view_mut());
            let right = reduced.bidiagonal().to_dense().cast::<T>() * p.adjoint();
            report.under(
                "Q·B·Pᴴ",
                product_residual(a.view(), q.view(), right.view()),
                LIMIT,
            );
        });
    }
    sweep_complex!(everywhere(), check);
}

/// Turning rows and columns keeps the singular values, and the real solver finds even the smallest.
#[test]
fn jacobi_keeps_small_values() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        sweep.each([5, 24], |&n, report| {
            let eps = T::Real::EPSILON.to_f64();
            let scale = |k: usize| eps.powf(k as f64 / n as f64);
            let c = Kind::Uniform.matrix::<f64>(n, n, 1) + Mat::identity(n, n) * n as f64;
            let real = Mat::from_fn(n, n, |i, j| {
                scale(i * 7 % n) * c[(i, j)] * scale(j * 11 % n)
            });
            let a = Mat::from_fn(n, n, |i, j| {
                (Complex::cis((i * i + 3 * j) as f64) * real[(i, j)]).converted::<T>()
            });
            let exact = Solver::SVD[3]
                .solve(real.view(), Job::Values)
                .unwrap()
                .values;
            let found = Solver::SVD[3].solve(a.view(), Job::Values).unwrap().values;
            report.under("values", relative_error(&found, &exact), 500.0 * eps);
        });
    }
    sweep_complex!(everywhere(), check);
}

#[test]
fn the_same_bits_on_any_threads() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let shapes = sweep.pick([(203, 203), (4000, 40)], [(43, 43), (161, 6)]);
        for problem in Problem::grid(&AUTO, &FEW_KINDS[..2], &shapes) {
            let a = problem.matrix::<T>();
            let [one, others @ ..] = [1, 2, 5].map(|threads| {
                let pool = rayon::ThreadPoolBuilder::new()
                    .num_threads(threads)
                    .build()
                    .unwrap();
                pool.install(|| problem.solver.solve(a.view(), Job::Vectors).unwrap().bits())
            });
            check!(
                sweep.report,
                others.iter().all(|bits| *bits == one),
                "{problem:?}"
            );
        }
    }
    sweep_complex!(
        [default_setting(), every_set(Tuning::Shrunk)].concat(),
        check
    );
}

#[test]
fn bad_entries_are_named() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let (one, infinity) = (T::Real::ONE, Real::from_f64(f64::INFINITY));
        let bad = [
            T::from_parts(one, nan()),
            T::from_parts(infinity, one),
            T::from_parts(one, -infinity),
        ];
        sweep.each(
            pairs(pairs(Solver::all(), bad), [3, 40]),
            |&((solver, x), n), report| {
                let mut a = Kind::Uniform.symmetric::<T>(n, 1);
                a[(2, 1)] = x;
                let error = solver.solve(a.view(), Job::Vectors).err();
                check!(
                    report,
                    error == Some(Error::NotFinite { row: 2, col: 1 }),
                    "{error:?}"
                );
            },
        );
        // A matrix that is symmetric is not Hermitian, and nor is one with a complex diagonal.
        for (row, col) in [(2, 1), (1, 1)] {
            let mut a = Mat::<T>::identity(3, 3);
            (a[(row, col)], a[(col, row)]) = (T::from_parts(one, one), T::from_parts(one, one));
            check!(
                sweep.report,
                decomp::symmetric_eigen(&a).err() == Some(Error::NotSymmetric { row, col })
            );
        }
        let huge = Mat::filled(1, 1, T::from_parts(Real::MAX, Real::MAX));
        check!(
            sweep.report,
            decomp::svd(&huge).err() == Some(Error::Overflow)
        );
    }
    sweep_complex!(default_setting(), check);
}

/// Each entry of a vector has the product of all the phases before it, whose rounding errors must not add up.
#[test]
fn a_long_chain_of_phases_keeps_the_vectors_lengths() {
    let (_switches, n) = (hold_switches(), 400);
    let mut a = Mat::<Complex<f32>>::zeros(n, n);
    for k in 1..n {
        (a[(k, k - 1)], a[(k - 1, k)]) = (Complex::new(3.0, 4.0), Complex::new(3.0, -4.0));
    }
    let vectors = decomp::symmetric_eigen(&a)
        .unwrap()
        .vectors
        .cast::<Complex<f64>>();
    for j in 0..n {
        let error = (vectors.column(j).norm() - 1.0).abs() / f64::from(f32::EPSILON);
        assert!(error < 12.0, "{j}: {error}");
    }
}
