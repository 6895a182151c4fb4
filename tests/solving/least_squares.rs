//! Least squares on problems whose exact solutions are known.

use crate::sweep::{Report, Sweep, both_ways, distance, everywhere, hold_switches, pairs};
use crate::{assert_same_on_any_threads, eps};
use core_mat::{Mat, MatRef, Real};
use decomp::{Error, LeastSquares, LeastSquaresOptions, least_squares};
use scree_tests::matrices::{geometric, rounded, with_singular_values};
use scree_tests::random::Random;
use scree_tests::yardstick::{LIMIT, widened};

/// X, the residual and the rank.
type Fit<T> = (Mat<T>, Mat<T>, usize);

/// The allocating solver on both layouts, and the one that is lent exactly its scratch, full of NaN.
pub fn every_way<T: Real>(options: LeastSquaresOptions, a: &Mat<T>, b: &Mat<T>) -> [Fit<T>; 3] {
    let ((m, n), q, nan) = (a.shape(), b.ncols(), T::from_f64(f64::NAN));
    let owned =
        |a: MatRef<T>, b: MatRef<T>| options.compute(a, b).map(|f| (f.x, f.residual, f.rank));
    let (mut x, mut residual) = (
        Mat::from_fn(n, q, |_, _| nan),
        Mat::from_fn(m, q, |_, _| nan),
    );
    let mut scratch = vec![nan; 1 + least_squares::scratch_len(m, n, q)];
    let rank = options.solve_into(a, b, x.view_mut(), residual.view_mut(), &mut scratch[1..]);
    let row_major = owned(a.t().to_mat().t(), b.t().to_mat().t());
    [
        owned(a.view(), b.view()).unwrap(),
        row_major.unwrap(),
        (x, residual, rank.unwrap()),
    ]
}

/// Checks that each entry of `x` is within `ulps`·ε of itself.
fn each_entry<T: Real>(report: &mut Report, what: &str, x: &Mat<T>, exact: &Mat<f64>, ulps: f64) {
    let errors = x
        .as_slice()
        .iter()
        .zip(exact.as_slice())
        .map(|(x, exact)| (x.to_f64() / exact - 1.0).abs());
    report.under(
        what,
        errors.fold(0.0, scree_tests::yardstick::worse) / eps::<T>(),
        ulps,
    );
}

#[test]
fn any_shape_rank_and_ridge_agree_with_the_svd() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = both_ways(&[(0, 3), (1, 1), (7, 7), (30, 22), (41, 40), (2100, 9)]);
        sweep.each(
            pairs(pairs(shapes, [0, 1, 2]), [0.0, 0.3]),
            |&(((m, n), halves), ridge), report| {
                let rank = m.min(n) * halves / 2;
                let mut values = geometric(rank, 0.2);
                values.resize(m.min(n), 0.0);
                let a = with_singular_values::<T>(m, n, &values, 1);
                let b = rounded::<T>(
                    Random::new(2)
                        .normal_matrix(m, [3, 0, 1, 53][(m + halves) % 4])
                        .view(),
                );
                let (wide_a, wide_b) = (widened(a.view()), widened(b.view()));
                let f = decomp::svd(&wide_a).unwrap();
                let filter = Vec::from_iter(f.s[..rank].iter().map(|s| s / (s * s + ridge)));
                let exact = f.v.cols(..rank)
                    * Mat::from_diagonal(&filter)
                    * (f.u.cols(..rank).t() * &wide_b);
                let limit = LIMIT * eps::<T>() * 25.0 * wide_b.norm_frobenius().max(1.0);
                for (x, residual, found) in every_way(LeastSquares::options().ridge(ridge), &a, &b)
                {
                    check!(
                        report,
                        found == if ridge > 0.0 { m.min(n) } else { rank },
                        "rank {found}"
                    );
                    report.under("x", distance(x.view(), exact.view()), limit);
                    report.under(
                        "residual",
                        distance(residual.view(), (&wide_b - &wide_a * &exact).view()),
                        limit,
                    );
                }
            },
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn ill_conditioned_fits_with_large_residuals_are_exact() {
    fn check<T: Real>(sweep: &mut Sweep) {
        // Differences of an order above the degree are orthogonal to every column, and all of the
        // numbers are whole and exact. So the solution is all ones, whatever the residual.
        let (points, degrees) = if size_of::<T>() == 4 {
            (12, 1..6)
        } else {
            (18, 4..13)
        };
        sweep.each(
            pairs(pairs(degrees, [1, 150]), [0.0, 1.0, 1e3]),
            |&((degree, copies), noise), report| {
                let (m, n) = (points * copies, degree + 1);
                let a = Mat::from_fn(m, n, |i, j| ((i % points) as f64).powi(j as i32));
                let choose =
                    |k: usize| (0..k).fold(1.0, |c, i| c * (n as f64 - i as f64) / (i + 1) as f64);
                let r = Mat::from_fn(m, 1, |i, _| {
                    noise * choose(i % points) * (-1.0_f64).powi((i % points) as i32)
                });
                let ones = Mat::from_fn(n, 1, |_, _| 1.0);
                let b = rounded::<T>((&a * &ones + &r).view());
                let options = LeastSquares::options().cutoff(16.0 * eps::<T>());
                for (x, residual, rank) in every_way(options, &rounded::<T>(a.view()), &b) {
                    check!(report, rank == n);
                    each_entry(report, "x", &x, &ones, 1.5);
                    report.under(
                        "residual",
                        distance(residual.view(), r.view()),
                        4.0 * eps::<T>() * r.norm_max().max(1.0),
                    );
                }
            },
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn wide_solutions_are_exact() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each([(1, 3000), (5, 12), (20, 700)], |&(m, n), report| {
            // A whole-numbered x in the row space is the shortest solution of A·x = b.
            let mut random = Random::new(1);
            let a = Mat::from_fn(m, n, |_, _| random.below(7) as f64 - 3.0);
            let exact = a.t() * Mat::from_fn(m, 2, |_, _| 1.0 + random.below(5) as f64);
            let b = rounded::<T>((&a * &exact).view());
            let fit = least_squares(&rounded::<T>(a.view()), &b).unwrap();
            check!(report, fit.rank == m && fit.residual.norm_max() == T::ZERO);
            let error = distance(fit.x.view(), exact.view());
            report.under("x", error, eps::<T>() * exact.norm_max());
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn both_ways_of_summing_give_the_rounded_solution() {
    fn check<T: Real>(sweep: &mut Sweep) {
        // Columns that share more of a common part are worse conditioned.
        let cases = pairs([(900, 30), (260, 200)], [0.0, 0.3, 1.0, 3.0]);
        sweep.each(cases, |&((m, n), shared), report| {
            let mut random = Random::new(1);
            let a = rounded::<T>(Mat::from_fn(m, n, |_, _| shared + random.normal()).view());
            let b = rounded::<T>(random.normal_matrix(m, 2).view());
            let [(quick, ..), _, (careful, ..)] = every_way(LeastSquares::options(), &a, &b);
            let careful = widened(careful.view());
            let error = distance(quick.view(), careful.view());
            report.under("x", error, 1.5 * eps::<T>() * careful.norm_max());
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn a_small_value_that_no_pivot_shows_lowers_the_rank() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each([12, 13, 40], |&m, report| {
            // The diagonal of R is all ones, and its smallest singular value is about 2⁻¹².
            let entry = |i: usize, j: usize| f64::from(i == j) - 2.0 * f64::from(i + 1 == j);
            let (a, b) = (
                Mat::from_fn(m, 12, entry),
                Mat::from_fn(m, 1, |_, _| T::ONE),
            );
            for (cutoff, expected) in [(1e-2, 11), (1e-5, 12)] {
                let options = LeastSquares::options().cutoff(cutoff);
                for (_, _, rank) in every_way(options, &rounded(a.view()), &b) {
                    check!(report, rank == expected, "rank {rank} at {cutoff}");
                }
            }
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn units_change_neither_the_rank_nor_the_meaning_of_shortest() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let reach = if size_of::<T>() == 4 { 20 } else { 200 };
        sweep.each([-reach, -9, 0, 9, reach], |&power, report| {
            // The columns are u, 2u, c·v, 3c·v and w/c, and b = 5u + 10v + w.
            let (c, mut random) = (2.0_f64.powi(power), Random::new(1));
            let base = Mat::from_fn(40, 3, |_, _| random.below(19) as f64 - 9.0);
            let mix = Mat::from([
                [1.0, 2.0, 0.0, 0.0, 0.0],
                [0.0, 0.0, c, 3.0 * c, 0.0],
                [0.0, 0.0, 0.0, 0.0, 1.0 / c],
            ]);
            let (a, b) = (&base * mix, &base * Mat::from([[5.0], [10.0], [1.0]]));
            let exact = Mat::from([[1.0], [2.0], [1.0 / c], [3.0 / c], [c]]);
            for (x, _, rank) in every_way::<T>(
                LeastSquares::options(),
                &rounded(a.view()),
                &rounded(b.view()),
            ) {
                check!(report, rank == 3);
                each_entry(report, "x", &x, &exact, LIMIT);
            }
            // One equation: x = aᵀ·b/‖a‖².
            let (row, one) = (Mat::from([[c, 1.0, 3.0 / c]]), Mat::from([[T::ONE]]));
            let exact = row.t() / row.norm_frobenius() / row.norm_frobenius();
            for (x, _, _) in every_way(LeastSquares::options(), &rounded(row.view()), &one) {
                each_entry(report, "wide", &x, &exact, LIMIT);
            }
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn extreme_units_and_empty_columns() {
    let _switches = hold_switches();
    let a = Mat::from([
        [1e300, 0.0, 0.0],
        [0.0, 1e-300, 0.0],
        [1e300, 1e-300, 0.0],
        [0.0; 3],
    ]);
    let b = Mat::from([[1.0, 1e-5], [2.0, 2e-5], [3.0, 3e-5], [4.0, 0.0]]);
    for (x, residual, rank) in every_way(LeastSquares::options(), &a, &b) {
        assert_eq!((rank, x[(2, 0)], residual[(3, 0)]), (2, 0.0, 4.0));
        assert!(
            f64::abs(x[(0, 0)] / 1e-300 - 1.0) < 1e-15 && f64::abs(x[(1, 1)] / 2e295 - 1.0) < 1e-15
        );
    }
    assert_eq!(least_squares(&[[1e-300]], &[[1e300]]), Err(Error::Overflow));
}

#[test]
fn long_single_precision_data_keeps_its_rank() {
    let _switches = hold_switches();
    let a = Mat::from_fn(200_000, 2, |i, j| [1.0, 2000.0 + (i % 20) as f32][j]);
    let b = Vec::from_iter((0..200_000).map(|i| 3.0 * (i % 20) as f32));
    let fit = least_squares(&a, &b).unwrap();
    assert_eq!((fit.rank, fit.x.col(0)), (2, &[-6000.0, 3.0][..]));
    assert_eq!(
        LeastSquares::options()
            .cutoff(0.01)
            .compute(&a, &b)
            .unwrap()
            .rank,
        1
    );
}

#[test]
fn bad_input_is_named() {
    let _switches = hold_switches();
    let (mut a, b) = (Mat::<f64>::identity(3, 2), vec![1.0, f64::INFINITY, 0.0]);
    let message = |a: MatRef<f64>, b: &[f64]| least_squares(a, b).unwrap_err().to_string();
    assert_eq!(message(a.view(), &b[1..]), "`b` is 2×1, and should be 3×1");
    assert_eq!(
        message(a.view(), &b),
        "the entry of `b` at row 1, column 0 is NaN or infinite"
    );
    let options = LeastSquares::options();
    for bad in [
        options.ridge(-1.0),
        options.ridge(f64::NAN),
        options.cutoff(2.0),
    ] {
        assert!(matches!(
            bad.compute(&a, &a),
            Err(Error::InvalidOption { .. })
        ));
    }
    let (mut x, mut residual) = (Mat::zeros(2, 2), Mat::zeros(3, 2));
    let short = least_squares::solve_into(&a, &a, x.view_mut(), residual.view_mut(), &mut [0.0]);
    let (needed, given) = (least_squares::scratch_len(3, 2, 2), 1);
    assert_eq!(short, Err(Error::ScratchTooShort { needed, given }));
    a[(1, 1)] = f64::NAN;
    for a in [a.view(), a.t().to_mat().t(), a.view().reverse_rows()] {
        assert_eq!(
            message(a, &[0.0; 3]),
            "the entry at row 1, column 1 is NaN or infinite"
        );
    }
}

#[test]
fn the_threads_change_nothing() {
    let b = Random::new(1).normal_matrix(6000, 2);
    let [easy, hard] =
        [0.1, 1e-10].map(|last| with_singular_values::<f64>(6000, 40, &geometric(40, last), 1));
    assert_same_on_any_threads(|| [&easy, &hard].map(|a| least_squares(a, &b).unwrap()));
    assert_same_on_any_threads(|| least_squares(easy.t(), b.rows(..40)).unwrap());
    assert_same_on_any_threads(|| least_squares(&easy, &hard).unwrap());
}

#[test]
fn many_right_hand_sides_lose_no_more_than_qr_would() {
    fn check<T: Real>(sweep: &mut Sweep) {
        // Solved directly, corrected once, and refined; in plain units, and in ones too large to square.
        let cases = pairs(
            [1.5, 12.0, 300.0],
            [(0.0, 1.0), (0.01, 1.0), (0.0, T::MAX.to_f64().sqrt())],
        );
        sweep.each(cases, |&(condition, (ridge, unit)), report| {
            let a = with_singular_values::<f64>(90, 12, &geometric(12, 1.0 / condition), 7);
            let mut random = Random::new(8);
            let b = &a * random.normal_matrix(12, 35) + random.normal_matrix(90, 35) * 1e-3;
            let [a, b] = [a * unit, b].map(|m| rounded::<T>(m.view()));
            let options = LeastSquares::options().ridge(ridge);
            let fit = options.compute(&a, &b).unwrap();
            let refined = options.always_refine(true).compute(&a, &b).unwrap();
            // A ridge improves the condition.
            let condition = ((1.0 + ridge) / (condition.powi(-2) + ridge)).sqrt();
            let limit = if condition < 100.0 {
                4.0 * condition
            } else {
                1.0
            } * eps::<T>();
            for j in 0..b.ncols() {
                let alone = options.compute(&a, b.column(j)).unwrap();
                let error =
                    |found: &Mat<T>, exact: &Mat<T>| (found.column(j) - exact).norm_max().to_f64();
                let size = alone.x.norm_max().to_f64();
                check!(report, error(&fit.x, &alone.x) <= limit * size);
                check!(report, error(&refined.x, &alone.x) <= eps::<T>() * size);
                let size = b.column(j).norm_max().to_f64();
                check!(
                    report,
                    error(&fit.residual, &alone.residual) <= 8.0 * eps::<T>() * size
                );
            }
        });
    }
    sweep!(everywhere(), check);
}
