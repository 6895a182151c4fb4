//! Fits, measures and pencils of complex matrices, against the real ones of twice their size.

use core_mat::{Complex, Mat, Real, Scalar};
use decomp::{Error, LeastSquares, least_squares, pseudo_inverse};
use scree_tests::random::Random;
use scree_tests::yardstick::orthogonality;

use crate::sweep::hold_switches;
use crate::{assert_same_on_any_threads, eps};

type Z = Complex<f64>;

/// The real matrix that acts on the parts of a vector as `z` does on the vector.
fn embedded<T: Scalar>(z: &Mat<T>) -> Mat<f64> {
    Mat::from_fn(2 * z.nrows(), 2 * z.ncols(), |i, j| {
        let z: Z = z[(i / 2, j / 2)].converted();
        [[z.re, -z.im], [z.im, z.re]][i % 2][j % 2]
    })
}

/// Gaussian integers, whose products are exact in either precision.
fn whole<T: Scalar>(m: usize, n: usize, random: &mut Random) -> Mat<T> {
    let mut part = || random.below(19) as f64 - 9.0;
    Mat::from_fn(m, n, |_, _| Z::new(part(), part()).converted())
}

fn of_rank<T: Scalar>((m, n, rank): (usize, usize, usize), random: &mut Random) -> Mat<T> {
    match rank == m.min(n) {
        true => whole(m, n, random),
        false => whole::<T>(m, rank, random) * whole::<T>(rank, n, random),
    }
}

/// Multiplies column j by 2 to the power `step`·(j mod 5).
fn graded<T: Scalar>(a: &Mat<T>, step: i32) -> Mat<T> {
    let unit = |j: usize| Real::from_f64(2_f64.powi(step * (j % 5) as i32));
    Mat::from_fn(a.nrows(), a.ncols(), |i, j| a[(i, j)].times(unit(j)))
}

#[track_caller]
fn assert_near<T: Scalar>(found: &Mat<T>, expected: &Mat<f64>, error: f64, case: &str) {
    let error = (embedded(found) - expected).norm_max() / (error * eps::<T::Real>());
    assert!(error <= 1.0, "{case}: {error} times the bound");
}

/// Runs a check in both precisions, under both tunings.
macro_rules! in_each_setting {
    ($check:ident) => {{
        let _switches = hold_switches();
        for shrunk in [true, false] {
            core_mat::tuning::shrink(shrunk);
            $check::<Complex<f32>>();
            $check::<Z>();
        }
    }};
}

/// Rows, columns and rank: every route, from Cholesky's to the graded basis.
const SHAPES: [(usize, usize, usize); 10] = [
    (1, 1, 1),
    (3, 2, 2),
    (17, 17, 17),
    (70, 21, 21),
    (2300, 9, 9),
    (7, 30, 7),
    (40, 18, 5),
    (25, 12, 11),
    (9, 20, 4),
    (5, 3, 0),
];

#[test]
fn a_fit_is_that_of_the_real_problem() {
    fn check<T: Scalar>() {
        let mut random = Random::new(1);
        for shape @ (m, n, rank) in SHAPES {
            for (step, ridge, q) in [(0, 0.0, 1), (2, 0.0, 2), (0, 3.0, 9), (1, 0.5, 1)] {
                let a = graded(&of_rank::<T>(shape, &mut random), step);
                let (b, case) = (
                    whole::<T>(m, q, &mut random),
                    format!("{shape:?} {step} {ridge}"),
                );
                let options = LeastSquares::options().ridge(ridge);
                let expected = options.compute(&embedded(&a), &embedded(&b)).unwrap();
                // A unique solution is refined to its last digits. A shortest one is as good as the row space.
                let slack = if rank == n {
                    2.0
                } else {
                    64.0 * 2_f64.powi(4 * step)
                };
                let (x_size, b_size) = (expected.x.norm_max(), embedded(&b).norm_max());
                let verify = |x: &Mat<T>, residual: &Mat<T>, rank: usize| {
                    assert_eq!(2 * rank, expected.rank, "{case}");
                    assert_near(x, &expected.x, (slack * x_size).max(1e-300), &case);
                    assert_near(residual, &expected.residual, slack * b_size, &case);
                };
                let by_rows = a.transpose();
                for a in [a.view(), by_rows.t()] {
                    let fit = options.compute(a, &b).unwrap();
                    verify(&fit.x, &fit.residual, fit.rank);
                }
                let (mut x, mut residual) = (Mat::zeros(n, q), Mat::zeros(m, q));
                let mut scratch = vec![T::ONE; least_squares::scratch_len(m, n, q)];
                let lent =
                    options.solve_into(&a, &b, x.view_mut(), residual.view_mut(), &mut scratch);
                verify(&x, &residual, lent.unwrap());
            }
        }
    }
    in_each_setting!(check);
}

#[test]
fn many_right_hand_sides_are_those_of_the_real_problem() {
    let mut random = Random::new(6);
    for m in [200, 16] {
        let (a, b) = (
            whole::<Z>(m, 12, &mut random),
            whole::<Z>(m, 33, &mut random),
        );
        let options = LeastSquares::options().ridge(1.0);
        let expected = options
            .always_refine(true)
            .compute(&embedded(&a), &embedded(&b))
            .unwrap();
        let fit = options.compute(&a, &b).unwrap();
        assert_near(&fit.x, &expected.x, 32.0 * expected.x.norm_max(), "x");
        assert_near(&fit.residual, &expected.residual, 32.0 * 9.0, "residual");
    }
}

#[test]
fn an_ill_conditioned_fit_is_refined_to_the_last_digit() {
    // Powers of Gaussian integers that lie close together. A·x is exact.
    let node = |i: usize| Z::new(30.0 + (i % 4) as f64, 20.0 + (i / 4) as f64);
    let a = Mat::from_fn(12, 7, |i, j| node(i).powu(j as u32));
    let x = whole::<Z>(7, 1, &mut Random::new(2)).map(|x| x + Z::new(10.0, 10.0));
    let fit = least_squares(&a, &(&a * &x)).unwrap();
    assert!(decomp::condition_number(&a).unwrap() > 1e14);
    assert_eq!((fit.rank, fit.x), (7, x));
}

#[test]
fn measures_and_bases_are_those_of_the_real_matrix() {
    fn check<T: Scalar>() {
        let mut random = Random::new(3);
        for shape @ (m, n, rank) in SHAPES.into_iter().filter(|shape| shape.0 < 100) {
            let (a, case) = (of_rank::<T>(shape, &mut random), format!("{shape:?}"));
            let (real, side) = (embedded(&a), 4.0 * m.max(n) as f64);
            let s = decomp::singular_values(&real).unwrap();
            let condition = if rank == 0 {
                1.0
            } else {
                s[0] / s[2 * rank - 1]
            };
            assert_eq!(decomp::rank(&a), Ok(rank), "{case}");

            let expected = pseudo_inverse(&real).unwrap();
            let error = (side * condition * expected.norm_max()).max(1e-300);
            assert_near(&pseudo_inverse(&a).unwrap(), &expected, error, &case);
            let (mut inverse, len) = (Mat::zeros(n, m), pseudo_inverse::scratch_len(m, n));
            let lent = pseudo_inverse::invert_into(&a, inverse.view_mut(), &mut vec![T::ONE; len]);
            assert_eq!(lent, Ok(rank));
            assert_near(&inverse, &expected, error, &case);

            let (range, null) = (decomp::range(&a).unwrap(), decomp::null_space(&a).unwrap());
            assert_eq!((range.ncols(), null.ncols()), (rank, n - rank));
            assert!(orthogonality(range.view()) < 10.0 && orthogonality(null.view()) < 10.0);
            let error = (side * s[0]).max(1e-300);
            assert_near(&(&range * (range.adjoint() * &a)), &real, error, &case);
            assert_near(
                &(&a * &null),
                &Mat::zeros(2 * m, 2 * (n - rank)),
                error,
                &case,
            );

            let sum = decomp::nuclear_norm(&a).unwrap().to_f64();
            assert!((2.0 * sum - s.iter().sum::<f64>()).abs() <= side * sum * eps::<T::Real>());
            let (f, expected) = (decomp::polar(&a).unwrap(), decomp::polar(&real).unwrap());
            assert_near(&f.p, &expected.p, error, &case);
            assert_near(&(&f.q * &f.p), &real, error, &case);
            assert_eq!(f.p, f.p.adjoint().to_mat());
            if rank == m.min(n) {
                let ratio = decomp::condition_number(&a).unwrap().to_f64() / condition;
                assert!((ratio - 1.0).abs() <= side * condition * eps::<T::Real>());
            }
        }
    }
    in_each_setting!(check);
}

#[test]
fn a_hermitian_pencil_has_each_value_of_the_real_one_once() {
    fn check<T: Scalar>() {
        let mut random = Random::new(4);
        for (n, step) in [(1, 0), (2, 0), (9, 0), (33, 0), (5, 3), (14, 2)] {
            // Both are definite, so each value is well determined however small the grading makes it.
            let [a, b] = [0, step].map(|step| {
                let root = graded(&whole::<T>(4 * n, n, &mut random), step);
                root.adjoint() * &root
            });
            let by_rows = b.transpose();
            let found = decomp::generalized_eigen(a.view(), by_rows.t()).unwrap();
            let expected = decomp::generalized_eigen(&embedded(&a), &embedded(&b)).unwrap();
            let slack = 32.0 * n as f64;
            for (k, value) in found.values.iter().enumerate() {
                let error = value.to_f64() / expected.values[2 * k] - 1.0;
                assert!(
                    error.abs() <= slack * eps::<T::Real>(),
                    "{n} {step}: {error}"
                );
            }
            let x = &found.vectors;
            let values: Vec<_> = found
                .values
                .iter()
                .map(|&value| T::from_real(value))
                .collect();
            let values = embedded(&Mat::from_diagonal(&values));
            assert_near(
                &(x.adjoint() * (&b * x)),
                &Mat::identity(2 * n, 2 * n),
                slack,
                "XᴴBX",
            );
            assert_near(
                &(x.adjoint() * (&a * x)),
                &values,
                slack * values[(0, 0)],
                "XᴴAX",
            );
        }
    }
    in_each_setting!(check);
}

#[test]
fn bad_input_is_named() {
    let (i, nan) = (Z::new(0.0, 1.0), Z::new(1.0, f64::NAN));
    let (good, bad) = (Mat::<Z>::identity(2, 2), Mat::from([[i, i], [nan, i]]));
    let (name, row, col) = ("b", 1, 0);
    assert_eq!(
        least_squares(&bad, &good),
        Err(Error::NotFinite { row, col })
    );
    assert_eq!(
        least_squares(&good, &bad),
        Err(Error::ArgumentNotFinite { name, row, col })
    );
    assert_eq!(pseudo_inverse(&bad), Err(Error::NotFinite { row, col }));
    let symmetric = Mat::from([[Z::new(2.0, 0.0), i], [i, Z::new(2.0, 0.0)]]);
    let refused = decomp::generalized_eigen(&good, &symmetric);
    assert_eq!(refused, Err(Error::ArgumentNotSymmetric { name, row, col }));
}

#[test]
fn a_fit_has_the_same_bits_on_any_threads() {
    let mut random = Random::new(5);
    let (a, b) = (
        whole::<Z>(2500, 12, &mut random),
        whole::<Z>(2500, 9, &mut random),
    );
    assert_same_on_any_threads(|| least_squares(&a, &b).unwrap());
}
