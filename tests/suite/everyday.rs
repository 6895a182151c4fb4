//! What someone who knows nalgebra, ndarray or NumPy would type first. Each line must compile, with
//! `stats` as the only import, and give the answer worked out beside it.

// The point is that these spellings work, even where a shorter one exists.
#![allow(clippy::op_ref, clippy::needless_borrows_for_generic_args)]

use crate::kernels::integers;
use crate::sweep::{Sweep, everywhere, hold_switches, pairs};
use stats::{Keep, Mat, MatMut, MatRef, Matrix, Pca, Pcr, Real, SparseMat, decomp};

fn wide() -> Mat<f64> {
    Mat::from([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])
}

#[test]
fn making_a_matrix() {
    let (_switches, a) = (hold_switches(), wide());
    let numbers = vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    assert_eq!(Mat::from_row_major(&numbers, 2, 3), a);
    assert_eq!(Mat::from_row_major(&numbers[..], 2, 3), a);
    assert_eq!(Mat::from_row_major(&[1.0, 2.0], 1, 2), [[1.0, 2.0]]);
    assert_eq!(Mat::from_rows(numbers.chunks(3)), a);
    let nested = vec![vec![1.0, 2.0, 3.0], vec![4.0, 5.0, 6.0]];
    assert_eq!(Mat::from_rows(&nested), a);
    assert_eq!(Mat::from_cols(nested), a.t());
    assert_eq!(Mat::from(numbers).shape(), (6, 1));
    assert_eq!(Mat::from(a.t()), a.transpose());
    assert_eq!(Mat::ones(1, 2), [[1.0, 1.0]]);
    assert_eq!(Mat::filled(2, 1, 7.0), [7.0, 7.0]);
    assert!(Mat::<f32>::default().is_empty() && !a.is_square());
    assert_eq!(Mat::vstack(&[&a, &a]).row(3), [4.0, 5.0, 6.0]);
    assert_eq!(Mat::hstack([&a, &a]).row(0).cols(2..5), [3.0, 1.0, 2.0]);
    assert_eq!(Mat::hstack([a.col(2), a.col(0)]), [[3.0, 1.0], [6.0, 4.0]]);
    assert_eq!(Mat::vstack(&vec![a.clone(), a.clone()]).shape(), (4, 3));
    assert_eq!(Mat::vstack(a.row_iter().filter(|r| r[0] > 2.0)), a.row(1));
    assert_eq!(
        a.cols(..2).kronecker(&[[1.0, -1.0]]),
        [[1.0, -1.0, 2.0, -2.0], [4.0, -4.0, 5.0, -5.0]]
    );
}

#[test]
fn looking_at_a_matrix() {
    let (_switches, a) = (hold_switches(), wide());
    assert_eq!(a.transpose(), [[1.0, 4.0], [2.0, 5.0], [3.0, 6.0]]);
    assert_eq!((a[[1, 0]], a.row(1)[2], a.column(1)[1]), (4.0, 6.0, 5.0));
    assert_eq!(a.row(0).to_vec(), vec![1.0, 2.0, 3.0]);
    assert_eq!(a.t().column(1), [4.0, 5.0, 6.0]);
    assert_eq!((a.diagonal(), a.trace()), (vec![1.0, 5.0], 6.0));
    assert_eq!(Mat::from_diagonal(&a.diagonal()), [[1.0, 0.0], [0.0, 5.0]]);
    assert_eq!(a.iter().sum::<f64>(), 21.0);
    assert_eq!(a.t().iter().map(|x| x * x).sum::<f64>(), 91.0);
    assert_eq!((&a).into_iter().count(), 6);
    assert_eq!((a.sum(), a.mean(), a.min(), a.max()), (21.0, 3.5, 1.0, 6.0));
    assert_eq!(a.column_means(), [2.5, 3.5, 4.5]);
    assert_eq!(a.row_sums(), [6.0, 15.0]);
    assert_eq!(a.column_iter().map(|c| c.sum()).next_back(), Some(9.0));
    assert_eq!(a.row(0).dot(a.row(1)), 32.0);
    assert_eq!(a.row(0).dot(&[1.0, 0.0, 1.0]), 4.0);
    assert_eq!(MatRef::from(&[3.0, 4.0]).norm(), 5.0);
    assert_eq!(a.select_cols(&[2, 0]), [[3.0, 1.0], [6.0, 4.0]]);
    assert_eq!(a.to_row_major(), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_ne!(a, [[1.0, 4.0], [2.0, 5.0], [3.0, 6.0]]);
    assert_ne!(a, [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
}

#[test]
fn changing_a_matrix() {
    let (_switches, mut a) = (hold_switches(), wide());
    a.block_mut(.., 1..).copy_from(&Mat::identity(2, 2));
    a.row_mut(0).copy_from(&[7.0, 8.0, 9.0]);
    a[[1, 1]] = -1.0;
    assert_eq!(a, [[7.0, 8.0, 9.0], [4.0, -1.0, 1.0]]);
    let mut corner: MatMut<f64> = a.block_mut(..1, ..2);
    corner += &[[1.0, 2.0]];
    corner *= 0.5;
    corner[1] += 1.0;
    a.swap_rows(0, 1);
    a.swap_cols(0, 2);
    assert_eq!(a, [[1.0, -1.0, 4.0], [9.0, 6.0, 4.0]]);
    a.iter_mut().for_each(|x| *x = x.max(2.0));
    for x in &mut a {
        *x -= 2.0;
    }
    assert_eq!(a, [[0.0, 0.0, 2.0], [7.0, 4.0, 2.0]]);
    a.fill(1.0);
    a += wide();
    assert_eq!(a.row(1), [5.0, 6.0, 7.0]);
}

#[test]
fn arithmetic() {
    let (_switches, a) = (hold_switches(), wide());
    let x = vec![1.0, 0.0, -1.0];
    assert_eq!(2.0 * &a, &a + &a);
    assert_eq!((0.5 * a.t())[(2, 1)], 3.0);
    assert_eq!(2.0 * a.cast::<f32>(), [[2.0, 4.0, 6.0], [8.0, 10.0, 12.0]]);
    assert_eq!(&a * &x, [-2.0, -2.0]);
    assert_eq!(&a * &x[..], &a * &[1.0, 0.0, -1.0]);
    assert_eq!(a.t() * (&a * &x), [-10.0, -14.0, -18.0]);
    assert_eq!(&a.t() * &a, a.transpose() * &a);
    assert_eq!(&a * &a.t(), [[14.0, 32.0], [32.0, 77.0]]);
    assert_eq!(&a * Mat::from(x) - &vec![1.0, 2.0], [-3.0, -4.0]);
    assert_eq!(a.map(|x| x * x), a.component_mul(&a));
    assert_eq!(a.component_div(&a), Mat::ones(2, 3));
    assert_eq!(a.component_mul(&a).map(f64::sqrt), a);
    assert_eq!(a.zip_map(&-&a, f64::max), a);
    let centred = &a - MatRef::repeat_row(&a.column_means(), a.nrows());
    assert_eq!(centred, [[-1.5; 3], [1.5; 3]]);
}

#[test]
fn lists_as_arguments() {
    let _switches = hold_switches();
    let a = Mat::<f64>::from([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]);
    let fit = decomp::least_squares(&a, &[1.0, 2.0, 3.0]).unwrap();
    assert!((&fit.x - &[1.0, 1.0]).norm() < 1e-15 && (fit.x[1] - 1.0).abs() < 1e-15);
    assert_eq!(decomp::rank(&a.t()), Ok(2));
    assert_eq!(&a * Matrix::new([[2.0], [1.0]]), [2.0, 3.0, 4.0]);

    let from = vec![[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0_f64]];
    let to = Vec::from_iter(from.iter().map(|&[x, y, z]| [-y, x, z + 5.0]));
    let fit = decomp::kabsch(&from, &to[..]).unwrap();
    let quarter_turn = [[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]];
    assert!((fit.rotation - &quarter_turn).norm() + (fit.translation[2] - 5.0).abs() < 1e-14);
}

#[test]
fn rows_in_the_callers_memory() {
    let _switches = hold_switches();
    // Tall enough for `transform_into` to take several pieces.
    let mut x = integers::<f64>(70_000, 3, 1);
    let pca = Pca::options().keep(Keep::Count(2)).fit(&x).unwrap();
    let scores = (&x - MatRef::repeat_row(pca.mean(), x.nrows())) * pca.loadings();
    let mut out = vec![f64::NAN; 2 * x.nrows()];
    pca.transform_into(&x, &mut out).unwrap();
    assert!((MatRef::from_row_major(&out, x.nrows(), 2) - &scores).norm_max() < 1e-13);

    let (row, table) = (x.row(5).to_vec(), x.row(5));
    assert_eq!(pca.transform(&row), pca.transform(table));
    assert_eq!(
        pca.transform_row(&row).unwrap(),
        pca.transform(table).unwrap().to_vec()
    );
    assert_eq!(pca.reconstruct(&row[..]), pca.reconstruct(table));
    assert_eq!(pca.q_residuals(&row), pca.q_residuals(table));
    assert_eq!(
        pca.inverse_transform(&[1.0, 2.0]),
        pca.inverse_transform(&[[1.0, 2.0]])
    );
    let pcr = Pcr::options().fit(x.rows(..20), &x.col(0)[..20]).unwrap();
    assert_eq!(pcr.predict(&row), pcr.predict(table));

    let fault = |result: Result<(), stats::Error>| result.unwrap_err().to_string();
    assert!(fault(pca.transform_row(&row[1..]).map(drop)).contains("3 columns, not 2"));
    assert!(fault(pca.transform_into(x.block(..0, 1..), &mut [])).contains("3 columns, not 2"));
    assert!(fault(pca.transform_into(&x, &mut out[1..])).contains("`scores`"));
    x[(69_999, 1)] = f64::NAN;
    assert_eq!(
        pca.transform_into(&x, &mut out),
        pca.transform(&x).map(drop)
    );
}

#[test]
fn sparse_matrices() {
    let (_switches, a) = (hold_switches(), wide());
    let s = SparseMat::<f64>::from_triplets(2, 3, [(0, 0, 1.0), (1, 2, 2.0)]).unwrap();
    assert_eq!((-&s).get(1, 2), -2.0);
    assert_eq!(&s + &s, 2.0 * &s);
    assert_eq!((&s - &s).nnz(), 0);
    assert_eq!(&s * &vec![1.0, 2.0, 3.0], [1.0, 6.0]);
    assert_eq!(s.t() * &[1.0, 2.0], [1.0, 0.0, 4.0]);
    assert_eq!(&s * a.t(), [[1.0, 4.0], [6.0, 12.0]]);
    assert_eq!(&a * &s.transpose().unwrap(), [[1.0, 6.0], [4.0, 12.0]]);
    assert_eq!(&a + &s, [[2.0, 2.0, 3.0], [4.0, 5.0, 8.0]]);
    assert_eq!((s.t() * &s).diagonal(), [1.0, 0.0, 4.0]);
    let ridge = &s * s.t() + SparseMat::identity(2, 2).unwrap() * 0.5;
    assert_eq!(ridge, SparseMat::from_diagonal(&[1.5, 4.5]).unwrap());
    assert_eq!(
        (s.sum(), s.trace(), s.row_sums()),
        (3.0, 1.0, vec![1.0, 2.0])
    );
    assert_eq!(s.cast::<f32>().column_sums(), [1.0, 0.0, 2.0]);
    assert_eq!(s.map_values(|x| x + 2.0).norm_frobenius(), 5.0);
}

#[test]
fn sparse_arithmetic_equals_dense() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = [(0, 3), (3, 0), (1, 1), (9, 300), (40, 23)];
        sweep.each(pairs(shapes, [1, 7, 90]), |&((m, n), spacing), report| {
            let thinned = |seed: usize| {
                let full = integers::<T>(m, n, seed as u64);
                let is_kept = |i: usize, j: usize| (seed * i + j * j).is_multiple_of(spacing);
                Mat::from_fn(
                    m,
                    n,
                    |i, j| if is_kept(i, j) { full[(i, j)] } else { T::ZERO },
                )
            };
            let sparse = |a: Mat<T>| SparseMat::from_dense(&a).unwrap();
            let (a, b) = (thinned(1), thinned(2));
            let (s, r) = (sparse(a.clone()), sparse(b.clone()));
            // Equality with `from_dense` also shows that rows are in order, and hold no zeros.
            check!(report, &s + &r == sparse(&a + &b));
            check!(report, &s - &r == sparse(&a - &b));
            check!(report, -&s / T::TWO == sparse(-&a / T::TWO));
            check!(report, s.t() * &r == sparse(a.t() * &b));
            check!(report, &s * r.t() == sparse(&a * b.t()));
            check!(report, &s - &b == &a - &b && &a - &r == &a - &b);
            check!(report, a.t() * &r == a.t() * &b && s.t() * &b == a.t() * &b);
            check!(report, s.column_sums() == a.column_sums());
            check!(report, s.row_sums() == a.row_sums());
            check!(report, s.transpose() == Ok(sparse(a.transpose())));
            let twice = Vec::from_iter(s.entries().chain(r.entries()));
            let summed = SparseMat::from_triplets(m, n, twice.into_iter().rev()).unwrap();
            check!(report, summed.to_dense() == &a + &b);
            let is_sorted = |i| summed.row(i).0.is_sorted_by(|j, k| j < k);
            check!(report, (0..m).all(is_sorted));
        });
    }
    sweep!(everywhere(), check);
}
