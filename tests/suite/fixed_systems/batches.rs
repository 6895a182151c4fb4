//! The same in batches, where a matrix must not depend on its neighbours.

use super::*;

/// Each matrix's answer, or its error if it is among the failures and its numbers are NaN.
fn each<R: Copy>(
    all: Result<batch::Outcomes<R>, Error>,
    is_nan: impl Fn(&R) -> bool,
) -> Vec<Result<R, Error>> {
    let all = all.unwrap();
    let mut outcomes = Vec::from_iter(all.results.iter().copied().map(Ok));
    for (k, error) in all.failures {
        assert!(is_nan(&all.results[k]));
        outcomes[k] = Err(error);
    }
    outcomes
}

fn matrices<T: Real, const M: usize, const N: usize>(
    all: Result<batch::Outcomes<Matrix<T, M, N>>, Error>,
) -> Vec<Result<Matrix<T, M, N>, Error>> {
    each(all, |x| x.iter().all(|x| !x.is_finite()))
}

fn split<T: Real, const N: usize>(
    cases: &[Case<T, N>],
) -> (Vec<Matrix<T, N, N>>, Vec<Matrix<T, N, 2>>) {
    cases.iter().map(|case| (case.a, case.b)).unzip()
}

#[test]
fn a_batch_solves_each_matrix_as_if_it_were_alone() {
    fn check<T: Real>(Sweep { report, .. }: &mut Sweep) {
        let cases = cases::<T, 3>(Family::General);
        let (a, b) = split(&cases);
        // More than one task, and each matrix in another lane each time.
        let (many, sides) = (a[1..].repeat(9), b[1..].repeat(9));
        let (x, inverses) = (
            matrices(batch::solve(&many, &sides)),
            matrices(batch::inverse(&many)),
        );
        let determinants = each(batch::determinant(&many), |x| !x.is_finite());
        let lower = matrices(batch::solve_triangular(&many, Triangle::Lower, &sides));
        for (k, case) in cases[1..].iter().cycle().take(many.len()).enumerate() {
            check!(
                report,
                x[k] == matrices(batch::solve(&[case.a], &[case.b]))[0]
            );
            check!(
                report,
                inverses[k] == matrices(batch::inverse(&[case.a]))[0]
            );
            if k < cases.len() {
                case.solution(report, "batch", x[k]);
                case.inverse(report, inverses[k]);
                let t = Matrix::<T, 3, 3>::from_fn(
                    |i, j| if j <= i { case.a[(i, j)] } else { T::ZERO },
                );
                match lower[k] {
                    Ok(x) => report.under(
                        "triangle",
                        residual(t.view(), x.view(), case.b.view()),
                        LIMIT,
                    ),
                    error => check!(
                        report,
                        error == fixed::solve_triangular(&t, Triangle::Lower, &case.b)
                    ),
                }
                let (found, alone) = (
                    determinants[k].unwrap(),
                    fixed::determinant(&case.a).unwrap(),
                );
                check!(
                    report,
                    found == alone
                        || case.condition > 1e-3
                        || (found / alone - T::ONE).abs().to_f64() < 100.0 * case.condition
                );
            }
        }
        check!(
            report,
            matches!(
                batch::solve(&a, &b[1..]),
                Err(Error::WrongShape { name: "b", .. })
            )
        );
        check!(report, matrices(batch::inverse(&a[..0])).is_empty());
    }
    // Each kernel takes seconds to compile, so this test has one type and the next has the other.
    crate::sweep::run(every_set(Tuning::Normal), &[("f32", check::<f32>)]);
}

#[test]
fn a_batch_of_factors_meets_the_ratios() {
    macro_rules! check_batch {
        ($report:expr, $family:expr, $function:path) => {{
            let cases = cases::<f64, 5>($family);
            let (a, b) = split(&cases);
            let f = $function(&a).unwrap();
            let x = matrices(f.solve(&b));
            let reciprocals = each(f.reciprocal_condition(), |x| x.is_nan());
            let logs = each(f.log_determinant(), |x| x.log_abs.is_nan());
            for (k, case) in cases.iter().enumerate() {
                case.solution($report, "batch", x[k]);
                case.measures(
                    $report,
                    reciprocals[k].and_then(|r| Ok((r, logs[k]?.log_abs))),
                );
                check!(
                    $report,
                    x[k] == matrices($function(&a[k..=k]).unwrap().solve(&b[k..=k]))[0]
                );
            }
            check!(
                $report,
                f.failures().iter().all(|&(k, error)| x[k] == Err(error))
            );
            (cases, f)
        }};
    }
    fn check(Sweep { report, .. }: &mut Sweep) {
        check_batch!(report, Family::Symmetric, batch::ldlt);
        let (cases, f) = check_batch!(report, Family::General, batch::lu);
        let (x, inverses) = (
            matrices(f.solve_transposed(&split(&cases).1)),
            matrices(f.inverse()),
        );
        for (k, case) in cases.iter().enumerate() {
            case.transposed(report, x[k]);
            case.inverse(report, inverses[k]);
        }

        let (cases, mut f) = check_batch!(report, Family::Definite, batch::cholesky);
        let all = |f: &batch::Cholesky<f64, 5>| Vec::from_iter((0..cases.len()).map(|k| f.get(k)));
        let (before, v) = (
            all(&f),
            Vec::from_iter(
                cases
                    .iter()
                    .map(|case| Vector::filled(0.25 * case.a.norm_max().sqrt())),
            ),
        );
        check!(report, f.update(&v).unwrap() == f.failures());
        let sums = all(&f);
        let failures = f
            .downdate(&Vec::from_iter(v.iter().map(|v| v * 99.0)))
            .unwrap();
        check!(report, failures.len() == cases.len());
        f.downdate(&v).unwrap();
        for (k, case) in cases
            .iter()
            .enumerate()
            .filter(|(_, case)| case.condition < 1e-3)
        {
            let unit = case.a.norm_max().sqrt().binade();
            let [old, sum, new] = [before[k], sums[k], f.get(k)]
                .map(|f| f.unwrap().l() / unit)
                .map(|l| l * l.t());
            report.under(
                "update",
                (old + (v[k] / unit) * (v[k] / unit).t() - sum).norm_max(),
                1e-14,
            );
            report.under("downdate", (old - new).norm_max(), 1e-14);
        }
    }
    crate::sweep::run(every_set(Tuning::Normal), &[("f64", check)]);
}
