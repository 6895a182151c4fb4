//! Sparse matrices and operators against their dense equals.

use crate::eps;
use crate::sweep::{Sweep, distance, everywhere, hold_switches, pairs};
use core_mat::{Mat, Operator, Real, SparseError, SparseMat, Standardized, kernels};
use scree_tests::matrices::rounded;
use scree_tests::random::Random;
use scree_tests::yardstick::widened;

/// A matrix with about `count` entries, some of them given twice.
pub fn scattered<T: Real>((m, n): (usize, usize), count: usize, seed: u64) -> SparseMat<T> {
    let mut random = Random::new(seed);
    let entry = |_| {
        (
            random.below(m),
            random.below(n),
            T::from_f64(random.normal()),
        )
    };
    SparseMat::from_triplets(m, n, (0..count.min(4 * m * n)).map(entry)).unwrap()
}

#[test]
fn products_equal_dense_ones() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = [
            (0, 3),
            (3, 0),
            (1, 1),
            (300, 7),
            (9, 600),
            (70, 70),
            (530, 401),
            (3, 2500),
        ];
        sweep.each(
            pairs(shapes, [0, 1, 3, 8, 21]),
            |&((m, n), width), report| {
                let (a, mut random) = (scattered::<T>((m, n), 2000, 1), Random::new(2));
                let mut draw = |rows, cols| rounded::<T>(random.normal_matrix(rows, cols).view());
                let (x, z, mean) = (draw(n, width), draw(m, width), draw(n, 1));
                let scale = Vec::from_iter((0..n).map(|j| T::from_usize(1 + j % 3)));
                let dense = widened(a.to_dense().view());
                let standard = |i, j| (dense[(i, j)] - mean[(j, 0)].to_f64()) / scale[j].to_f64();
                let standardized = Standardized::new(&a, Some(mean.col(0)), Some(&scale));
                let by_columns = a.to_dense();
                let by_rows = by_columns.t().to_mat();
                let cases: [(&dyn Operator<T>, _); 4] = [
                    (&by_columns, dense.clone()),
                    (&by_rows.t(), dense.clone()),
                    (&a, dense.clone()),
                    (&standardized, Mat::from_fn(m, n, standard)),
                ];
                let mut compare = |name, rows, exact: Mat<f64>, product: &dyn Fn(&mut Mat<T>)| {
                    let mut y = Mat::from_fn(rows, width, |_, _| T::from_f64(f64::NAN));
                    product(&mut y);
                    let limit = 50.0 * eps::<T>() * exact.norm_max().max(10.0);
                    report.under(name, distance(y.view(), exact.view()), limit);
                };
                let (wide_x, wide_z) = (widened(x.view()), widened(z.view()));
                for (a, dense) in &cases {
                    compare("A·X", m, dense * &wide_x, &|y| {
                        a.apply(y.view_mut(), x.view())
                    });
                    let transposed = |y: &mut Mat<T>| a.apply_transposed(y.view_mut(), z.view());
                    compare("Aᵀ·X", n, dense.t() * &wide_z, &transposed);
                }
                let fused =
                    |y: &mut Mat<T>| kernels::gram_product(y.view_mut(), by_rows.t(), x.view());
                compare("dense AᵀA·X", n, dense.t() * (&dense * &wide_x), &fused);
                let gram = dense.t() * (&dense * &wide_x);
                compare("AᵀA·X", n, gram, &|y| {
                    a.apply_gram(y.view_mut(), x.view())
                });
            },
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn a_symmetric_product_reads_only_its_triangle() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let cases = [
            (0, 2),
            (1, 1),
            (12, 4),
            (13, 0),
            (61, 9),
            (250, 3),
            (6400 / size_of::<T>(), 2),
        ];
        sweep.each(cases.to_vec(), |&(n, width), report| {
            let entry = |i: usize, j: usize| ((31 * i.max(j) + 17 * i.min(j)) % 23) as f64 - 11.0;
            let lower = |j, i| T::from_f64(if j <= i { entry(i, j) } else { f64::NAN });
            let x = Mat::from_fn(n, width, |i, j| T::from_usize((i * i + 3 * j) % 7));
            let mut y = Mat::from_fn(n, width, |_, _| T::from_f64(f64::NAN));
            kernels::symmetric_product(y.view_mut(), Mat::from_fn(n, n, lower).t(), x.view())
                .unwrap();
            // Every sum is a small whole number, and so is exact.
            let exact = Mat::from_fn(n, width, |i, j| {
                (0..n).map(|k| entry(i, k) * x[(k, j)].to_f64()).sum()
            });
            report.under("A·X", distance(y.view(), exact.view()), eps::<T>());
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn every_way_to_build_agrees() {
    let _switches = hold_switches();
    let dense = Mat::from([[0.0, 2.0, 1.0], [0.0, 0.0, 0.0], [7.0, 0.0, 0.0]]);
    let a = SparseMat::from_dense(&dense).unwrap();
    let triplets = [(2, 0, 3.0), (0, 2, 1.0), (0, 1, 2.0), (2, 0, 4.0)];
    assert_eq!(SparseMat::from_triplets(3, 3, triplets).unwrap(), a);
    let unsorted = SparseMat::from_csr(
        3,
        3,
        vec![0, 2, 2, 4],
        vec![2, 1, 0, 0],
        vec![1.0, 2.0, 3.0, 4.0],
    );
    assert_eq!(unsorted.unwrap(), a);
    assert_eq!((a.nnz(), a.get(0, 1), a.get(1, 1)), (3, 2.0, 0.0));
    assert_eq!(a.to_dense(), dense);
    assert_eq!(a.transpose().unwrap().to_dense(), dense.t().to_mat());
}

#[test]
fn repeats_are_added_in_the_order_that_they_came() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each([(1, 9), (40, 30), (300, 2000)], |&(m, n), report| {
            let (mut random, mut sums) = (Random::new(3), Mat::zeros(m, n));
            let entry = |_| {
                (
                    random.below(m),
                    random.below(n),
                    T::from_f64(random.normal()),
                )
            };
            let entries = Vec::from_iter((0..5000).map(entry));
            entries.iter().for_each(|&(i, j, x)| sums[(i, j)] += x);
            let built = SparseMat::from_triplets(m, n, entries);
            check!(report, built == SparseMat::from_dense(&sums));
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn bad_parts_are_named() {
    let csr = |offsets: &[usize], indices: &[u32], values: usize| {
        let built =
            SparseMat::from_csr(2, 3, offsets.to_vec(), indices.to_vec(), vec![1.0; values]);
        built.unwrap_err().to_string()
    };
    assert_eq!(
        csr(&[0, 1], &[0], 1),
        "`offsets` has 2 entries, and should have 3"
    );
    assert!(csr(&[1, 1, 1], &[0], 1).starts_with("offset 0 is out of order"));
    assert!(csr(&[0, 9, 1], &[0], 1).starts_with("offset 2 is out of order"));
    assert_eq!(
        csr(&[0, 1, 2], &[0], 2),
        "`indices` has 1 entries, and should have 2"
    );
    assert_eq!(
        csr(&[0, 1, 2], &[0, 0], 3),
        "`values` has 3 entries, and should have 2"
    );
    let outside = "the entry at row 1, column 3 lies outside a 2×3 matrix";
    assert_eq!(csr(&[0, 1, 2], &[0, 3], 2), outside);
    let triplets = SparseMat::from_triplets(2, 3, [(1, 3, 1.0)]);
    assert_eq!(triplets.unwrap_err().to_string(), outside);
    let (rows, cols) = (usize::MAX, 1);
    let huge = SparseMat::<f32>::from_triplets(rows, cols, []);
    assert_eq!(huge, Err(SparseError::TooLarge { rows, cols }));
}
