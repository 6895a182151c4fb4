//! Running out of memory is an error that says so, or a slower run with the same answer.
//!
//! Each job runs with each of its large requests refused in turn: that one alone, and then that one
//! and all after it.

use core_mat::{Mat, MatRef, Operator, SparseMat, kernels, tuning};
use decomp::{Bidiagonalization, EigenMethod, Svd, SvdMethod, SymmetricEigen, Tridiagonalization};
use scree_tests::allocator::refusing;
use scree_tests::random::Random;
use stats::text::Counts;
use stats::{Accumulator, Keep, Pca, Pcr};
use std::fmt::Display;

/// Smaller requests are always granted. The tests' vectors are longer than this.
const LARGE: usize = 512;

/// A job with more requests than this has that many refused: the first, and some of the rest.
const MOST_TRIALS: usize = 60;

/// Checks `job` under the tuning in force. `numbers` are what must not change, to `tolerance`.
fn check_to<R: Send, E: Display + Send>(
    tolerance: f64,
    name: &str,
    job: &(dyn Fn() -> Result<R, E> + Sync),
    numbers: &dyn Fn(R) -> Vec<f64>,
) {
    let (result, requests) = refusing(LARGE, 0..0, 1, job);
    let expected = numbers(result.unwrap_or_else(|error| panic!("{name}: {error}")));
    let allowed = tolerance * MatRef::from(&expected[..]).norm_max();
    let (first, step) = (MOST_TRIALS / 2, requests.div_ceil(MOST_TRIALS / 2).max(1));
    for k in (0..requests.max(1)).filter(|k| *k < first || k % step == 0 || k + 5 > requests) {
        for (refused, threads) in [(k..k + 1, 1), (k..usize::MAX, 1 + k % 2)] {
            let place = format!("{name}, refusing {refused:?} of {requests}");
            match refusing(LARGE, refused, threads, job).0.map(numbers) {
                Ok(found) => {
                    let agrees = |(a, b): (&f64, &f64)| (a - b).abs() <= allowed;
                    assert!(found.len() == expected.len(), "{place}");
                    assert!(found.iter().zip(&expected).all(agrees), "{place}");
                }
                Err(error) => assert!(error.to_string().contains("memory"), "{place}: {error}"),
            }
        }
    }
}

fn check<R: Send, E: Display + Send>(
    name: &str,
    job: impl Fn() -> Result<R, E> + Sync,
    numbers: impl Fn(R) -> Vec<f64>,
) {
    check_to(1e-8, name, &job, &numbers);
}

/// Checks a function that has no way to fail, and writes to a matrix that starts as `start`.
fn check_always(name: &str, start: &Mat<f64>, write: impl FnMut(&mut Mat<f64>) + Send) {
    let state = std::sync::Mutex::new((start.clone(), write));
    let job = || {
        let (out, write) = &mut *state.lock().unwrap();
        out.as_mut_slice().copy_from_slice(start.as_slice());
        write(out);
        Ok::<(), String>(())
    };
    check(name, job, |()| state.lock().unwrap().0.clone().into_vec());
}

/// Runs `checks` under the usual tuning, and under the one that takes every path at small sizes.
fn both_tunings(checks: impl Fn(&mut Random)) {
    let _alone = crate::alone();
    for shrunk in [false, true] {
        tuning::shrink(shrunk);
        checks(&mut Random::new(1));
    }
}

fn sparse(random: &mut Random, (m, n): (usize, usize), count: usize) -> SparseMat {
    let entry = |_| (random.below(m), random.below(n), random.normal());
    SparseMat::from_triplets(m, n, Vec::from_iter((0..count).map(entry))).unwrap()
}

/// A few strong directions, and noise.
fn factors(random: &mut Random, (m, n): (usize, usize), noise: f64) -> Mat<f64> {
    let sizes = Mat::from_diagonal(&[4.0, 2.0, 1.0]);
    random.normal_matrix(m, 3) * sizes * random.normal_matrix(3, n)
        + random.normal_matrix(m, n) * noise
}

fn of_pca(pca: Pca) -> Vec<f64> {
    [pca.standard_deviation(), pca.loadings().col(0)].concat()
}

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
fn products_need_no_memory() {
    both_tunings(|random| {
        let (a, b) = (
            random.normal_matrix(130, 300),
            random.normal_matrix(140, 300),
        );
        let c = random.normal_matrix(130, 140);
        check_always("product", &c, |c| {
            kernels::multiply(c.view_mut(), a.view(), b.t())
        });
        check_always("lower", &c, |c| {
            kernels::multiply_add_lower(
                c.view_mut(),
                2.0,
                a.cols(..130).t(),
                b.rows(..130).cols(..140),
            )
        });
        for multiply in [
            kernels::multiply_symmetric,
            kernels::multiply_lower_triangular,
            kernels::multiply_upper_triangular,
        ] {
            check_always("structured", &c, |c| {
                multiply(c.view_mut(), a.cols(..130), a.cols(160..))
            });
        }
        let (long, x) = (
            random.normal_matrix(70, 8200),
            random.normal_matrix(8200, 5),
        );
        check_always("long sums", &Mat::zeros(70, 1), |y| {
            kernels::matrix_vector_add(y.col_mut(0), 1.0, long.view(), x.col(0))
        });
        check_always("thin", &Mat::zeros(70, 5), |y| {
            long.apply(y.view_mut(), x.view())
        });
        check_always("thin Gram", &Mat::zeros(70, 5), |y| {
            kernels::gram_product(y.view_mut(), long.t(), x.rows(..70))
        });

        for (m, n) in [(300, 1100), (4000, 70)] {
            let s = sparse(random, (m, n), 12_000);
            let x = random.normal_matrix(4000, 9);
            let by_rows = x.t().to_mat();
            for x in [x.view(), by_rows.t(), x.cols(..1)] {
                let (tall, wide) = (Mat::zeros(m, x.ncols()), Mat::zeros(n, x.ncols()));
                check_always("sparse", &tall, |y| s.apply(y.view_mut(), x.rows(..n)));
                check_always("sparse transposed", &wide, |y| {
                    s.apply_transposed(y.view_mut(), x.rows(..m))
                });
                check_always("sparse Gram", &wide, |y| {
                    s.apply_gram(y.view_mut(), x.rows(..n))
                });
            }
        }
    });
}

#[test]
fn reflectors_need_no_memory() {
    both_tunings(|random| {
        let (a, c) = (random.normal_matrix(70, 70), random.normal_matrix(70, 20));
        let scratch = &mut vec![0.0; Bidiagonalization::<f64>::scratch_len(70, 70)];
        let mut reduced = Bidiagonalization::of(&a, scratch).unwrap();
        check_always("Q", &c, |c| reduced.apply_q(c.view_mut()));
        check_always("P", &c, |c| reduced.apply_p(c.view_mut()));
        let scratch = &mut vec![0.0; Tridiagonalization::<f64>::scratch_len(70)];
        let reduced =
            Tridiagonalization::of(&(&a + a.t()), decomp::Triangle::Lower, scratch).unwrap();
        check_always("symmetric Q", &c, |c| reduced.apply_q(c.view_mut()));
    });
}

#[test]
fn sparse_matrices() {
    let (_alone, a) = (crate::alone(), sparse(&mut Random::new(1), (3, 900), 2000));
    let entries = Vec::from_iter(a.entries());
    let unsorted = || entries.iter().rev().copied().filter(|entry| entry.2 > 0.0);
    let build = || SparseMat::from_triplets(3, 900, unsorted())?.transpose();
    check("triplets", build, |a| a.to_dense().into_vec());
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
fn regression() {
    both_tunings(|random| {
        let (x, y) = (random.normal_matrix(200, 66), random.normal_matrix(200, 1));
        let validated = || Pcr::options().cross_validate(stats::Folds::Consecutive(2));
        for (keep, validates) in [
            (Keep::All, false),
            (Keep::Count(3), false),
            (Keep::Count(3), true),
        ] {
            let options = || {
                if validates {
                    validated()
                } else {
                    Pcr::options()
                }
                .keep(keep)
            };
            check(
                "regression",
                || options().fit(&x, y.col(0)),
                |f| f.coefficients().to_vec(),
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

#[test]
fn pca_of_dense_tables() {
    both_tunings(|random| {
        let (all, few) = (Pca::options, || Pca::options().keep(Keep::Count(2)));
        let mut weak = random.normal_matrix(280, 66);
        (0..280).for_each(|i| weak[(i, 0)] = weak[(i, 1)] + 1e-8 * weak[(i, 0)]);
        let tall = factors(random, (280, 66), 1.0);
        let (low_rank, graded) = (
            factors(random, (280, 66), 0.0),
            factors(random, (100, 66), 1e-7),
        );
        for x in [
            tall.view(),
            weak.view(),
            low_rank.view(),
            graded.view(),
            tall.t(),
            graded.t(),
            tall.cols(..3),
        ] {
            check("all", || all().fit(x), of_pca);
        }
        let weights = Vec::from_iter((0..280).map(|i| (i % 3) as f64));
        check(
            "weighted",
            || few().scale(true).weights(&weights).fit(&tall),
            of_pca,
        );
        // These take the truncated route under the shrunk tuning, with a copy and without.
        for shape in [(150, 140), (300, 140)] {
            let x = factors(random, shape, 0.01);
            check("few", || few().fit(&x), of_pca);
        }
        let single = Mat::from_fn(2048, 16, |i, j| {
            (random.normal() * (1 + j + i % 2) as f64) as f32
        });
        let widened = |pca: Pca<f32>| pca.variance().iter().map(|&x| x.into()).collect();
        check_to(1e-4, "f32", &|| all().fit(&single), &widened);
        let c = stats::covariance(&tall).unwrap();
        check("covariance", || stats::covariance(&tall), Mat::into_vec);
        check(
            "from covariances",
            || all().fit_covariance(&c, None, 280),
            of_pca,
        );
    });
}

#[test]
fn pca_of_sparse_tables_and_streams() {
    both_tunings(|random| {
        for (shape, keep) in [
            ((300, 66), Keep::All),
            ((66, 300), Keep::All),
            ((200, 150), Keep::Count(1)),
        ] {
            let x = sparse(random, shape, 900);
            check_to(
                1e-6,
                "sparse",
                &|| Pca::options().keep(keep).fit_sparse(&x),
                &of_pca,
            );
        }
        let x = factors(random, (2200, 66), 1.0);
        let streamed = || {
            let (mut rows, mut others) = (Accumulator::new(66), Accumulator::new(66));
            rows.push(x.rows(..2100))?;
            others.push(x.rows(2100..))?;
            rows.merge(&others)?;
            Pca::options().fit_accumulated(&rows)
        };
        check("streamed", streamed, of_pca);
    });
}

#[test]
fn using_a_model() {
    both_tunings(|random| {
        let x = factors(random, (140, 70), 1.0);
        let pca = Pca::options()
            .keep(Keep::Count(65))
            .whiten(true)
            .fit(&x)
            .unwrap();
        let (by_rows, thin) = (x.t().to_mat(), SparseMat::from_dense(&x).unwrap());
        for x in [x.view(), by_rows.t(), x.rows(..1)] {
            check("reconstruct", || pca.reconstruct(x), Mat::into_vec);
            check("T²", || pca.t_squared(x), |t| t);
            check("Q", || pca.q_residuals(x), |q| q);
        }
        check(
            "sparse scores",
            || pca.transform_sparse(&thin),
            Mat::into_vec,
        );
        check("fewer", || pca.truncated(Keep::Variance(0.5)), of_pca);
    });
}

#[test]
fn imputation() {
    use stats::impute::impute;
    let (_alone, random) = (crate::alone(), &mut Random::new(1));
    for (m, n) in [(130, 5), (12, 70)] {
        let mut x = factors(random, (m, n), 0.1);
        (0..70).for_each(|k| x[(k * 7 % m, k % n)] = f64::NAN);
        check_to(1e-3, "impute", &|| impute(&x), &|f| f.filled.into_vec());
    }
}

#[test]
fn counting_words() {
    let _alone = crate::alone();
    let documents = Vec::from_iter((0..300).map(|i| format!("word{i} word{} and word{i}", i / 2)));
    let count = || Counts::options().fit::<f64>(&documents);
    check("counts", count, |counts| counts.matrix().values().to_vec());
}
