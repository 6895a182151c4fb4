//! Products and reflectors, which cannot fail, and building a sparse matrix.

use super::{both_tunings, check, check_always, sparse};
use core_mat::{Mat, Operator, SparseMat, kernels};
use decomp::{Bidiagonalization, Tridiagonalization};
use scree_tests::random::Random;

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
