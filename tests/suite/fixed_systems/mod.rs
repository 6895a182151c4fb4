//! LU, Cholesky and their kin on arrays and in batches: LAPACK's ratios, exact answers, and errors.

mod batches;

use crate::sweep::{Report, Sweep, Tuning, default_setting, every_set};
use core_mat::{Mat, MatRef, Matrix, Real, Vector};
use decomp::{Error, Triangle, batch, fixed};
use scree_tests::exact::Exact;
use scree_tests::matrices::{Kind, Spectrum, with_singular_values};
use scree_tests::random::Random;
use scree_tests::yardstick::worse;

/// LAPACK's tests of linear systems accept a ratio under this.
const LIMIT: f64 = 30.0;

/// A matrix in f64, over a power of two near its largest entry, and that power's exponent.
fn in_units<T: Real>(a: MatRef<T>) -> (Mat<f64>, f64) {
    let unit = a.norm_max().to_f64().binade();
    let scaled = Mat::from_fn(a.nrows(), a.ncols(), |i, j| a[(i, j)].to_f64() / unit);
    (scaled, unit.log2())
}

/// ‖B − A·X‖ / (‖A‖·‖X‖·n·ε), for the worst column.
fn residual<T: Real>(a: MatRef<T>, x: MatRef<T>, b: MatRef<T>) -> f64 {
    let ((a, p), (x, q), (b, r)) = (in_units(a), in_units(x), in_units(b));
    let error = b * (r - p - q).exp2() - &a * &x;
    let allowed = a.norm_1() * a.nrows() as f64 * T::EPSILON.to_f64();
    let ratio = |j: usize| error.cols(j..=j).norm_1() / (allowed * x.cols(j..=j).norm_1());
    (0..x.ncols()).map(ratio).fold(0.0, worse)
}

/// The larger of ‖I − A·X‖ and ‖I − X·A‖, over ‖A‖·‖X‖·n·ε.
fn inverse_residual<T: Real>(a: MatRef<T>, x: MatRef<T>) -> f64 {
    let ((a, p), (x, q), n) = (in_units(a), in_units(x), a.nrows());
    let identity = Mat::identity(n, n) * (-p - q).exp2();
    let error = worse(
        (&a * &x - &identity).norm_1(),
        (&x * &a - &identity).norm_1(),
    );
    error / (a.norm_1() * x.norm_1() * n as f64 * T::EPSILON.to_f64())
}

/// A system, whose solution is near the size of 1.
struct Case<T, const N: usize> {
    kind: Kind,
    a: Matrix<T, N, N>,
    b: Matrix<T, N, 2>,
    /// The 2-norm condition number, in units of 1/ε.
    condition: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Family {
    General,
    Symmetric,
    Definite,
}

fn cases<T: Real, const N: usize>(family: Family) -> Vec<Case<T, N>> {
    let case = |(kind, seed): (Kind, u64)| {
        let mut a: Matrix<T, N, N> = match family {
            Family::General => kind.matrix(N, N, seed).to_matrix(),
            _ => kind.symmetric(N, seed).to_matrix(),
        };
        let (scaled, exponent) = in_units(a.view());
        let e = decomp::svd(&scaled).unwrap();
        if family == Family::Definite {
            let definite = &e.v * Mat::from_diagonal(&e.s) * e.v.t();
            a = Matrix::from_fn(|i, j| {
                T::from_f64(definite[(i.min(j), i.max(j))] * exponent.exp2())
            });
        }
        let b = Random::new(seed).uniform_matrix(N, 2) * exponent.exp2();
        let condition = e.s[0] / e.s[N - 1] * T::EPSILON.to_f64();
        Case {
            kind,
            a,
            b: b.to_matrix().cast(),
            condition,
        }
    };
    let seeded = |seed| Kind::all().into_iter().map(move |kind| (kind, seed));
    (0..4).flat_map(seeded).map(case).collect()
}

impl<T: Real, const N: usize> Case<T, N> {
    /// An answer has a small `ratio`. Only a matrix that is nearly singular may have none.
    fn judge<R>(
        &self,
        report: &mut Report,
        what: &str,
        found: Result<R, Error>,
        ratio: impl Fn(R) -> f64,
    ) {
        let what = format_args!("{what}, {:?} of order {N}", self.kind);
        match found {
            Ok(found) => report.under(what, ratio(found), LIMIT),
            Err(Error::Overflow)
                if what.to_string().contains("inverse")
                    && self.a.norm_max() < T::TINY * T::from_f64(1e3) => {}
            Err(error) => check!(
                report,
                !(0.0..1e-3).contains(&self.condition),
                "{what}: {error}"
            ),
        }
    }

    fn solution(&self, report: &mut Report, what: &str, x: Result<Matrix<T, N, 2>, Error>) {
        self.judge(report, what, x, |x| {
            residual(self.a.view(), x.view(), self.b.view())
        });
    }

    fn transposed(&self, report: &mut Report, x: Result<Matrix<T, N, 2>, Error>) {
        self.judge(report, "transposed", x, |x| {
            residual(self.a.view().t(), x.view(), self.b.view())
        });
    }

    fn inverse(&self, report: &mut Report, x: Result<Matrix<T, N, N>, Error>) {
        self.judge(report, "inverse", x, |x| {
            inverse_residual(self.a.view(), x.view())
        });
    }

    /// The condition number and the determinant's size, against those that the SVD gives.
    fn measures(&self, report: &mut Report, found: Result<(T, T), Error>) {
        self.judge(report, "measures", found, |(reciprocal, log)| {
            if !(0.0..1e-3).contains(&self.condition) {
                return 0.0;
            }
            let (a, exponent) = in_units(self.a.view());
            let e = decomp::svd(&a).unwrap();
            let reciprocals = Vec::from_iter(e.s.iter().map(|s| 1.0 / s));
            let inverse = &e.v * Mat::from_diagonal(&reciprocals) * e.u.t();
            let exact: f64 = e.s.iter().map(|s| s.ln() + exponent * 2_f64.ln()).sum();
            let rounding = N as f64 * self.condition;
            worse(
                (reciprocal.to_f64() * a.norm_1() * inverse.norm_1() - 1.0).abs() / rounding,
                (log.to_f64() - exact).abs() / (rounding + exact.abs() * T::EPSILON.to_f64()),
            )
        });
    }
}

/// Checks each method of one factorization.
macro_rules! check_factors {
    ($report:expr, $case:expr, $factors:expr) => {{
        let f = $factors;
        $case.solution($report, "solve", f.and_then(|f| f.solve(&$case.b)));
        $case.transposed($report, f.and_then(|f| f.solve_transposed(&$case.b)));
        $case.inverse($report, f.and_then(|f| f.inverse()));
        $case.measures(
            $report,
            f.map(|f| (f.reciprocal_condition(), f.log_determinant().log_abs)),
        );
    }};
}

fn check_one_call<T: Real, const N: usize>(report: &mut Report) {
    for case in cases::<T, N>(Family::General) {
        case.solution(report, "one call", fixed::solve(&case.a, &case.b));
        case.inverse(report, fixed::inverse(&case.a));
    }
}

#[test]
fn every_kind_meets_the_ratios() {
    fn check<T: Real>(Sweep { report, .. }: &mut Sweep) {
        check_one_call::<T, 2>(report);
        check_one_call::<T, 3>(report);
        check_one_call::<T, 4>(report);
        check_one_call::<T, 7>(report);
        for case in cases::<T, 7>(Family::General) {
            check_factors!(report, case, fixed::lu(&case.a));
            for (triangle, side) in [(Triangle::Lower, 1), (Triangle::Upper, -1)] {
                let kept = |i: usize, j: usize| side * (i as i32 - j as i32) >= 0;
                let t =
                    Matrix::<T, 7, 7>::from_fn(
                        |i, j| if kept(i, j) { case.a[(i, j)] } else { T::ZERO },
                    );
                let found = fixed::solve_triangular(&case.a, triangle, &case.b);
                check!(
                    report,
                    found == fixed::solve_triangular(&t, Triangle::Both, &case.b)
                );
                match found {
                    Ok(x) => report.under(
                        "triangle",
                        residual(t.view(), x.view(), case.b.view()),
                        LIMIT,
                    ),
                    Err(Error::Singular { col }) => check!(report, t[(col, col)] == T::ZERO),
                    Err(error) => check!(report, error == Error::Overflow && case.condition > 1e-3),
                }
            }
        }
        for case in cases::<T, 7>(Family::Symmetric) {
            check_factors!(report, case, fixed::ldlt(&case.a));
        }
        for case in cases::<T, 7>(Family::Definite) {
            check_factors!(report, case, fixed::cholesky(&case.a));
        }
    }
    sweep!(default_setting(), check);
}

/// The closed forms are at their worst with one large singular value, just where they are still trusted.
#[test]
fn closed_forms_are_trusted_only_where_they_are_accurate() {
    fn check_order<T: Real, const N: usize>(report: &mut Report) {
        for seed in 0..400 {
            let mut values = [0.5_f64.powf(seed as f64 / 25.0); N];
            values[..1 + seed as usize % (N - 1)].fill(1.0);
            let a = with_singular_values::<T>(N, N, &values, seed).to_matrix::<N, N>();
            let b = Matrix::<T, N, 2>::from_fn(|i, j| a[(i, j)]);
            let (x, inverse) = (fixed::solve(&a, &b).unwrap(), fixed::inverse(&a).unwrap());
            report.under("solve", residual(a.view(), x.view(), b.view()), 3.0);
            report.under("inverse", inverse_residual(a.view(), inverse.view()), LIMIT);

            // The last value is far smaller, while the others cross the edge of what is trusted.
            values.fill(0.5_f64.powf(seed as f64 / 50.0));
            (values[0], values[N - 1]) = (
                1.0,
                (1e3 * T::EPSILON.to_f64()).powf(0.1 * (1 + seed % 10) as f64),
            );
            let a = with_singular_values::<T>(N, N, &values, seed).to_matrix::<N, N>();
            let inverse = fixed::inverse(&a).unwrap();
            report.under(
                "graded inverse",
                inverse_residual(a.view(), inverse.view()),
                LIMIT,
            );
        }
    }
    fn check<T: Real>(Sweep { report, .. }: &mut Sweep) {
        check_order::<T, 2>(report);
        check_order::<T, 3>(report);
        check_order::<T, 4>(report);
    }
    sweep!(default_setting(), check);
}

/// The determinant by cofactors, in integers.
fn cofactors(a: &[Vec<i64>]) -> i64 {
    let minor =
        |j: usize| Vec::from_iter(a[1..].iter().map(|row| [&row[..j], &row[j + 1..]].concat()));
    let terms = (0..a.len()).map(|j| (1 - 2 * (j as i64 % 2)) * a[0][j] * cofactors(&minor(j)));
    if a.is_empty() { 1 } else { terms.sum() }
}

/// Small integers give every tie and zero pivot, and many matrices that are exactly singular.
#[test]
fn integer_matrices_have_their_exact_determinants() {
    let (_switches, mut random) = (crate::sweep::hold_switches(), Random::new(1));
    for round in 0..3000 {
        let (mut a, symmetric) = (
            Matrix::<f64, 4, 4>::from_fn(|_, _| random.below(5) as f64 - 2.0),
            round % 2 == 0,
        );
        if symmetric {
            a = Matrix::from_fn(|i, j| a[(i.min(j), i.max(j))]);
        }
        let exact = cofactors(&a.to_array().map(|row| row.map(|x| x as i64).to_vec())) as f64;
        let close = |found: f64| (found - exact).abs() < 1e-12;
        assert!(close(fixed::determinant(&a).unwrap()), "{a}");
        if exact == 0.0 {
            assert!(
                matches!(fixed::inverse(&a), Err(Error::Singular { .. })),
                "{a}"
            );
            assert!(
                matches!(
                    fixed::solve(&a, &[[1.0; 2]; 4]),
                    Err(Error::Singular { .. })
                ),
                "{a}"
            );
            continue;
        }
        let f = fixed::lu(&a).unwrap();
        let permuted = Matrix::from_fn(|i, j| a[(f.order()[i], j)]);
        assert!((f.l() * f.u() - permuted).norm_max() < 1e-14 && f.l().diagonal() == [1.0; 4]);
        assert!(close(f.determinant()) && f.log_determinant().sign == exact.signum());
        if symmetric {
            let (f, values) = (
                fixed::ldlt(&a).unwrap(),
                decomp::symmetric_eigenvalues(&a).unwrap(),
            );
            let positive = values.iter().filter(|&&x| x > 0.0).count();
            assert!(
                close(f.determinant()) && f.negative_eigenvalues() == 4 - positive,
                "{a}"
            );
            let permuted = Matrix::from_fn(|i, j| a[(f.order()[i], f.order()[j])]);
            assert!(
                (f.l() * f.d() * f.l().t() - permuted).norm_max() < 1e-14,
                "{a}"
            );
            assert_eq!(fixed::cholesky(&a).is_ok(), positive == 4, "{a}");
        }
    }
}

#[test]
fn units_do_not_make_a_matrix_singular() {
    let _switches = crate::sweep::hold_switches();
    let correlation = Matrix::new([[1.0, 0.5, -0.3], [0.5, 1.0, 0.2], [-0.3, 0.2, 1.0_f32]]);
    for deviations in [[7.0, 0.1, 0.0045], [1e-9, 1e9, 1.0]] {
        let d = Matrix::from_diagonal(&deviations);
        let a = (d * correlation * d).symmetric_part();
        let exact = Exact::of(a.view()).solve(&Exact::of(Matrix::<f32, 3, 3>::identity().view()));
        let exact = exact.unwrap().rounded().to_matrix::<3, 3>();
        let error = fixed::inverse(&a).unwrap().cast().component_div(&exact) - Matrix::ones();
        assert!(error.norm_max() < 1e-5, "{error}");
    }
    let huge_then_tiny = Matrix::from_diagonal(&[1e30, 1e30, 1e-30, -2e-30_f32]);
    assert!((fixed::determinant(&huge_then_tiny).unwrap() + 2.0).abs() < 1e-6);
}

#[test]
fn an_update_and_a_downdate_change_the_matrix_by_one_term() {
    let _switches = crate::sweep::hold_switches();
    let m = Kind::Rotated(Spectrum::Even)
        .matrix::<f64>(7, 7, 1)
        .to_matrix::<7, 7>();
    let (a, v) = (m * m.t() + Matrix::identity(), m.column(0));
    let mut f = fixed::cholesky(&a).unwrap();
    f.update(&v).unwrap();
    assert!((f.l() - fixed::cholesky(&(a + v * v.t())).unwrap().l()).norm_max() < 1e-14);
    f.downdate(&v).unwrap();
    assert!((f.l() * f.l().t() - a).norm_max() < 1e-14);
    assert!((a * f.inverse().unwrap() - Matrix::identity()).norm_max() < 1e-14);

    let (before, mut too_much) = (f.l(), Vector::zeros());
    too_much[2] = 9.0;
    assert_eq!(
        f.downdate(&too_much),
        Err(Error::NotPositiveDefinite { order: 3 })
    );
    assert_eq!(f.update(&(too_much * 1e200)), Err(Error::Overflow));
    too_much[4] = f64::NAN;
    assert_eq!(
        f.update(&too_much),
        Err(Error::ArgumentNotFinite {
            name: "v",
            row: 4,
            col: 0
        })
    );
    assert_eq!(f.l(), before);
}

#[test]
fn errors_name_the_cause_and_the_place() {
    let _switches = crate::sweep::hold_switches();
    let (good, b) = (
        Matrix::<f64, 4, 4>::identity() + Matrix::ones(),
        Matrix::<f64, 4, 2>::ones(),
    );
    for (k, bad) in (0..32).zip([f64::NAN, f64::INFINITY].into_iter().cycle()) {
        let (row, col, mut a) = (k / 8, k / 2 % 4, good);
        a[(row, col)] = bad;
        let errors = [
            fixed::lu(&a).err(),
            fixed::cholesky(&a).err(),
            fixed::ldlt(&a).err(),
            fixed::solve(&a, &b).err(),
            fixed::inverse(&a).err(),
            fixed::determinant(&a).err(),
            fixed::solve_triangular(
                &a,
                if row < col {
                    Triangle::Upper
                } else {
                    Triangle::Lower
                },
                &b,
            )
            .err(),
        ];
        assert_eq!(errors, [Some(Error::NotFinite { row, col }); 7]);
        if col < 2 {
            let (b, error) = (
                a.block::<4, 2>(0, 0),
                Error::ArgumentNotFinite {
                    name: "b",
                    row,
                    col,
                },
            );
            assert_eq!(fixed::solve(&good, &b), Err(error));
            assert_eq!(fixed::lu(&good).unwrap().solve(&b), Err(error));
        }
    }
    let mut a = good;
    a[(1, 3)] += 1e-9;
    let errors = [fixed::cholesky(&a).err(), fixed::ldlt(&a).err()];
    assert_eq!(errors, [Some(Error::NotSymmetric { row: 3, col: 1 }); 2]);
    let lower = fixed::Cholesky::new(&a, Triangle::Lower).unwrap();
    assert_eq!(lower.l(), fixed::cholesky(&good).unwrap().l());
    a[(0, 2)] = f64::NAN;
    let error = Error::NotFinite { row: 0, col: 2 };
    assert_eq!(fixed::Ldlt::new(&a, Triangle::Upper).err(), Some(error));
    assert!(fixed::solve_triangular(&a, Triangle::Both, &b).is_err());
    a = good;
    a[(2, 2)] = 0.5;
    assert_eq!(
        fixed::cholesky(&a).err(),
        Some(Error::NotPositiveDefinite { order: 3 })
    );
    a.set_column(2, &(a.column(0) * 0.1 + a.column(1) * 0.7));
    assert_eq!(fixed::solve(&a, &b), Err(Error::Singular { col: 2 }));
    assert_eq!(
        fixed::solve(&(good * 1e-200), &(b * 1e200)),
        Err(Error::Overflow)
    );
    assert_eq!(fixed::determinant::<f64, 0>(&[]), Ok(1.0));
}
