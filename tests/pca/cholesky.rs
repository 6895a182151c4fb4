//! The factorizations of a Gram matrix that the fits rest on.

use core_mat::Mat;
use decomp::internal::{eigenvalues_exceed, pivoted_cholesky};
use scree_tests::matrices::with_singular_values;
use scree_tests::random::Random;

/// AᵀA, with NaN above the diagonal, where nothing may be read.
fn lower_gram(a: &Mat<f64>) -> Mat<f64> {
    let mut gram = a.t() * a;
    (0..a.ncols()).for_each(|j| gram.col_mut(j)[..j].fill(f64::NAN));
    gram
}

#[test]
fn pivoting_stops_at_the_rank() {
    let mut random = Random::new(1);
    for (rank, n) in [(0, 3), (1, 1), (1, 6), (4, 9), (39, 40), (40, 40)] {
        let mut a: Mat<f64> = random.normal_matrix(rank, n);
        if rank < n {
            a.col_mut(0).fill(0.0);
        }
        let (order, l) = pivoted_cholesky(lower_gram(&a).view(), 1e-10).unwrap();
        assert_eq!(l.shape(), (n, rank));
        assert!((1..rank).all(|k| l[(k, k)] <= l[(k - 1, k - 1)]));
        let ordered = Mat::from_fn(rank, n, |i, k| a[(i, order[k])]);
        assert!((&l * l.t() - ordered.t() * &ordered).norm_max() < 1e-10);
    }
}

#[test]
fn the_test_of_safety_turns_at_the_least_eigenvalue() {
    for n in [1, 5, 30] {
        let s = Vec::from_iter((0..n).rev().map(|k| 0.5 + k as f64));
        let gram = lower_gram(&with_singular_values(n, n, &s, 1));
        assert!(eigenvalues_exceed(gram.view(), 0.25 - 1e-9).unwrap());
        assert!(!eigenvalues_exceed(gram.view(), 0.25 + 1e-9).unwrap());
    }
}
