//! The factorizations and solvers of `decomp`.

use super::{both_tunings, check, check_always, factors};
use core_mat::{Mat, SparseMat, tuning};
use decomp::{EigenMethod, Svd, SvdMethod, SymmetricEigen};

#[test]
fn square_systems() {
    both_tunings(|random| {
        let n = if tuning::is_shrunk() { 40 } else { 130 };
        let (a, b) = (random.normal_matrix(n, n), random.normal_matrix(n, 9));
        let s = a.t() * &a + Mat::identity(n, n);
        check("solve", || decomp::solve(&a, &b), Mat::into_vec);
        check("lu", || decomp::lu(&a)?.inverse(), Mat::into_vec);
        check(
            "cholesky",
            || decomp::cholesky(&s)?.solve(&b),
            Mat::into_vec,
        );
        check("ldlt", || decomp::ldlt(&s)?.solve(&b), Mat::into_vec);
        check(
            "pivoted",
            || decomp::pivoted_cholesky(&s)?.solve(b.col(0)),
            Mat::into_vec,
        );
        let mut pivots = vec![0; n];
        check_always("lu in place", &a, |a| {
            decomp::lu::factor_in_place(a.view_mut(), &mut pivots).unwrap()
        });
        check_always("cholesky in place", &s, |s| {
            decomp::cholesky::factor_in_place(s.view_mut(), decomp::Triangle::Upper).unwrap()
        });
    });
}

#[test]
fn general_eigenproblems() {
    both_tunings(|random| {
        let n = if tuning::is_shrunk() { 24 } else { 104 };
        let a = random.normal_matrix(n, n);
        let moduli = |x: &[core_mat::Complex<f64>]| Vec::from_iter(x.iter().map(|x| x.norm_sqr()));
        check(
            "eigen",
            || decomp::eigen(&a),
            |e| [moduli(&e.values), moduli(e.vectors.as_slice())].concat(),
        );
        check(
            "eigenvalues",
            || decomp::eigenvalues(&a),
            |values| moduli(&values),
        );
        check(
            "schur",
            || decomp::schur(&a),
            |f| (&f.z * &f.t * f.z.t()).into_vec(),
        );
    });
}

#[test]
fn sparse_factorizations() {
    use decomp::sparse::{Analysis, Ordering, Shifted};
    both_tunings(|random| {
        let side = if tuning::is_shrunk() { 13 } else { 30 };
        let a = scree_tests::sparse::grid(&[side, side]);
        let b = random.normal_matrix(side * side, 3);
        let analyse = || Analysis::with_ordering(&a, Ordering::NestedDissection);
        check("analysis", analyse, |found| vec![found.flops()]);
        check(
            "sparse cholesky",
            || decomp::sparse::cholesky(&a)?.solve(&b),
            Mat::into_vec,
        );
        let (analysis, shifted) = (analyse().unwrap(), Shifted::new(&a, 3.9, None));
        check(
            "sparse ldlt",
            || analysis.ldlt(shifted)?.solve(&b),
            Mat::into_vec,
        );
    });
}

#[test]
fn qr() {
    both_tunings(|random| {
        for (m, n) in [(70, 70), (150, 140), (1300, 66), (20, 80)] {
            let a = random.normal_matrix(m, n);
            check(
                "qr",
                || decomp::qr(&a),
                |f| [f.q.as_slice(), f.r.as_slice()].concat(),
            );
            check(
                "pivoted",
                || decomp::pivoted_qr(&a),
                |f| (f.q * f.r).into_vec(),
            );
        }
    });
}

#[test]
fn svd() {
    both_tunings(|random| {
        let numbers = |f: Svd| [&f.s, f.u.as_slice(), f.v.as_slice()].concat();
        let (square, tall) = (
            random.normal_matrix(66, 66),
            factors(random, (700, 66), 0.1),
        );
        for a in [square.view(), tall.view(), tall.cols(..5).t()] {
            check("svd", || decomp::svd(a), numbers);
            check("singular values", || decomp::singular_values(a), |s| s);
        }
        let even = random.normal_matrix(3000, 20);
        check("well conditioned", || decomp::svd(&even), numbers);
        check("small", || decomp::svd(square.block(..6, ..6)), numbers);
        for method in [SvdMethod::GolubKahan, SvdMethod::Jacobi] {
            check(
                "a method",
                || Svd::options().method(method).compute(&square),
                numbers,
            );
        }
        let part = Svd::options().select(decomp::Select::Largest(9));
        check("a part", || part.compute(&square), numbers);
        check("a part of a tall one", || part.compute(&tall), numbers);
        check("inverse", || decomp::pseudo_inverse(&square), Mat::into_vec);
    });
}

#[test]
fn eigen() {
    both_tunings(|random| {
        let b = random.normal_matrix(66, 132);
        let (a, b) = (b.cols(..66) + b.cols(..66).t(), &b * b.t());
        let numbers = |f: SymmetricEigen| [&f.values, f.vectors.as_slice()].concat();
        for method in [
            EigenMethod::Auto,
            EigenMethod::ImplicitQr,
            EigenMethod::Jacobi,
        ] {
            check(
                "eigen",
                || SymmetricEigen::options().method(method).compute(&a),
                numbers,
            );
        }
        let part = SymmetricEigen::options().select(decomp::Select::Between(0.0, 5.0));
        check("a part", || part.compute(&a), numbers);
        check(
            "small",
            || decomp::symmetric_eigen(a.block(..6, ..6)),
            numbers,
        );
        check(
            "generalized",
            || decomp::generalized_eigen(&a, &b),
            |f| f.values,
        );
    });
}

#[test]
fn least_squares() {
    both_tunings(|random| {
        let (tall, b) = (random.normal_matrix(900, 66), random.normal_matrix(900, 2));
        let (graded, deficient) = (
            factors(random, (300, 66), 1e-3),
            factors(random, (90, 66), 0.0),
        );
        for a in [
            tall.view(),
            graded.view(),
            deficient.view(),
            tall.rows(..100).t(),
        ] {
            let b = b.rows(..a.nrows());
            check(
                "least squares",
                || decomp::least_squares(a, b),
                |f| f.x.into_vec(),
            );
        }
    });
}

#[test]
fn truncated() {
    both_tunings(|random| {
        let a = factors(random, (200, 150), 0.01);
        let (thin, square) = (SparseMat::from_dense(&a).unwrap(), &a * a.t());
        check("dense", || decomp::truncated_svd(&a, 3), |f| f.s);
        check("sparse", || decomp::truncated_svd(&thin, 3), |f| f.s);
        check(
            "eigen",
            || decomp::truncated_eigen(&square, 3),
            |f| f.values,
        );
        let stiffness = scree_tests::sparse::grid(&[12, 9]);
        let mass = stiffness.map_values(f64::abs);
        let lowest = || {
            decomp::TruncatedEigen::options()
                .which(decomp::Which::Smallest)
                .mass(&mass)
                .compute(&stiffness, 3)
        };
        check("modes", lowest, |f| f.values);
        let smallest = || {
            decomp::TruncatedSvd::options()
                .which(decomp::Which::Smallest)
                .compute(&stiffness, 2)
        };
        check("smallest", smallest, |f| f.s);
    });
}
