//! The view that every fit reads its table through, and the factors that stand in for a tall one.

use crate::common::{agree, column, factors};
use crate::sweep::{Sweep, default_setting, everywhere, hold_switches, pairs, run};
use core_mat::{
    ColumnMap, Entries, MappedMat, MappedSparse, Mat, MatRef, Operator, Real, SparseMat,
    Standardized,
};
use decomp::tall::{self, Accuracy};
use decomp::{Error, Svd, SvdMethod};
use scree_tests::matrices::{geometric, rounded, with_singular_values};
use scree_tests::random::Random;
use scree_tests::yardstick::{LIMIT, orthogonality, widened};

fn lower(a: Mat<f64>) -> Mat<f64> {
    Mat::from_fn(a.nrows(), a.ncols(), |i, j| f64::from(i >= j) * a[(i, j)])
}

/// Y is filled with NaN first, since an operator may not read it.
fn product<T: Real>(shape: (usize, usize), write: impl FnOnce(&mut Mat<T>)) -> Mat<T> {
    let mut y = Mat::from_fn(shape.0, shape.1, |_, _| T::from_f64(f64::NAN));
    write(&mut y);
    y
}

#[test]
fn a_mapped_matrix_of_any_layout_is_the_one_written_out() {
    fn check(sweep: &mut Sweep) {
        let shapes = [
            (1, 9),
            (9, 1),
            (40, 3),
            (7, 70),
            (67, 29),
            sweep.pick((530, 131), (150, 33)),
        ];
        sweep.each(pairs(shapes, 0..4), |&((m, n), layout), report| {
            let mut random = Random::new(1);
            let roots = Vec::from_iter((0..m).map(|i| ((i + 1) % 11) as f64 / 4.0));
            let a = Mat::from_fn(m, n, |i, _| match (roots[i], random.below(3)) {
                (0.0, _) => f64::MAX,
                (_, kind) => f64::from(kind > 0) * random.normal(),
            });
            let (mut map, mean) = (ColumnMap::try_identity(n).unwrap(), |j| (j % 3) as f64);
            (0..n).for_each(|j| map.standardize(j, (mean(j), 0.0), 0.3));
            let whole = Mat::from_fn(m, n, |i, j| match roots[i] {
                0.0 => 0.0,
                root => root * (a[(i, j)] - mean(j)) / 0.3,
            });
            let (by_rows, sparse) = (a.t().to_mat(), SparseMat::from_dense(&a).unwrap());
            let backwards = a.view().reverse_rows().to_mat();
            let dense = [a.view(), by_rows.t(), backwards.view().reverse_rows()];
            let entries = dense
                .get(layout)
                .map_or(Entries::Sparse(&sparse), |&a| Entries::Dense(a));
            let z = MappedMat::new(entries, &map).weighted(&roots);

            let part = z.rows(m / 3..m).cols(n / 4..n);
            for (z, exact) in [
                (z, whole.view()),
                (z.t(), whole.t()),
                (part, whole.block(m / 3.., n / 4..)),
            ] {
                let ((m, n), gram) = (z.shape(), exact.t() * exact);
                let mut same = |what, y: Mat<f64>, exact: Mat<f64>| {
                    agree(report, what, y.view(), exact.view())
                };
                let x = random.normal_matrix(n, 3);
                same(
                    "entries",
                    product((m, n), |y| z.write(y.view_mut())),
                    exact.to_mat(),
                );
                same(
                    "Z·X",
                    product((m, 3), |y| z.apply(y.view_mut(), x.view())),
                    exact * &x,
                );
                let in_one_pass =
                    |y: &mut Mat<f64>| assert!(z.try_apply_gram(y.view_mut(), x.view()));
                same("ZᵀZ·X", product((n, 3), in_one_pass), &gram * &x);
                let mut totals = Mat::zeros(n, n + 1);
                z.try_add_gram(totals.view_mut()).unwrap();
                same("ZᵀZ", totals.cols(..n).to_mat(), lower(gram));
            }

            let (mut all, mut squares) = (Mat::zeros(n, n + 1), Mat::zeros(n, 2));
            z.try_add_gram(all.view_mut()).unwrap();
            z.try_add_squares(squares.view_mut()).unwrap();
            let (sums, diagonal) = (
                whole.t() * column(&roots),
                Mat::from_fn(n, 1, |j, _| all[(j, j)]),
            );
            agree(report, "sums beside products", all.cols(n..), sums.view());
            agree(
                report,
                "sums beside squares",
                squares.cols(1..),
                sums.view(),
            );
            agree(report, "squares", squares.cols(..1), diagonal.view());

            let z = MappedSparse::<f64>::try_new(&sparse, &map, Some(&roots), &|_| 4.0).unwrap();
            let gram = z.try_gram(|_| Ok::<(), ()>(())).unwrap().unwrap();
            let longer = if m > n { whole.view() } else { whole.t() };
            agree(
                report,
                "sparse Gram",
                gram.view(),
                lower(longer.t() * longer).view(),
            );
        });
    }
    run(everywhere(), &[("f64", check)]);
}

/// Long contiguous rows are not written to tiles. The means dwarf the spread, and have remainders.
#[test]
fn a_few_vectors_times_long_rows_lose_nothing_to_large_means() {
    fn check(sweep: &mut Sweep) {
        let (m, n) = sweep.pick((70, 517), (29, 19));
        sweep.each(
            pairs([2, 7, 32, 33], [1.0, 1e-200]),
            |&(k, unit), report| {
                let mut random = Random::new(1);
                let (mut map, scale) =
                    (ColumnMap::try_identity(n).unwrap(), |j| (1 + j % 3) as f64);
                let by_rows = Mat::from_fn(n, m, |_, _| unit * (1e13 + random.normal()));
                (0..n)
                    .for_each(|j| map.standardize(j, (unit * 1e13, unit * 1e-4), unit * scale(j)));
                let entry = |i, j| ((by_rows[(j, i)] - unit * 1e13) / unit - 1e-4) / scale(j);
                let whole = Mat::from_fn(m, n, entry);
                let z = MappedMat::new(Entries::Dense(by_rows.t()), &map);
                let (z, exact) = (z.rows(1..m).cols(2..n), whole.block(1.., 2..));
                let x = random.normal_matrix(n - 2, k);
                let y = product((m - 1, k), |y| z.apply(y.view_mut(), x.view()));
                agree(report, "Z·X", y.view(), (exact * &x).view());
                let back = product((n - 2, k), |to| z.apply_transposed(to.view_mut(), y.view()));
                agree(report, "Zᵀ·Y", back.view(), (exact.t() * &y).view());
                let both = product((n - 2, k), |y| {
                    assert!(z.try_apply_gram(y.view_mut(), x.view()))
                });
                agree(report, "ZᵀZ·X", both.view(), back.view());
            },
        );
    }
    run(everywhere(), &[("f64", check)]);
}

/// Taking the means off after the product would leave no digits.
#[test]
fn a_standardized_dense_matrix_loses_nothing_to_large_means() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let offset = 0.125 / T::EPSILON.to_f64();
        let z = Mat::from_fn(70, 21, |i, j| ((i * i + 3 * j) % 7) as f64 - 3.0);
        let a = Mat::from_fn(70, 21, |i, j| T::from_f64(offset + 3.0 * z[(i, j)]));
        let (mean, scale) = ([T::from_f64(offset); 21], [T::from_f64(3.0); 21]);
        let standardized = Standardized::new(&a, Some(&mean), Some(&scale));
        let x = rounded::<T>(Random::new(1).normal_matrix(70, 2).view());
        let y = product((70, 2), |y| standardized.apply(y.view_mut(), x.rows(..21)));
        agree(
            &mut sweep.report,
            "Z·X",
            y.view(),
            (&z * widened(x.rows(..21))).view(),
        );
        let y = product((21, 2), |y| {
            standardized.apply_transposed(y.view_mut(), x.view())
        });
        agree(
            &mut sweep.report,
            "Zᵀ·X",
            y.view(),
            (z.t() * widened(x.view())).view(),
        );
    }
    sweep!(default_setting(), check);
}

const ACCURACY: Accuracy = Accuracy {
    of_gram: 1e-13,
    relative: 1e-9,
    absolute: 0.0,
};

/// The singular values by Jacobi's method, with each column divided by its unit.
fn values(a: MatRef<'_, f64>, unit: impl Fn(usize) -> f64) -> Vec<f64> {
    let even = Mat::from_fn(a.nrows(), a.ncols(), |i, j| a[(i, j)] / unit(j));
    Svd::options()
        .method(SvdMethod::Jacobi)
        .values(&even)
        .unwrap()
        .s
}

#[test]
fn a_second_pass_finds_what_squaring_lost_of_dependent_columns_in_any_units() {
    fn check(sweep: &mut Sweep) {
        let cases = pairs(
            pairs([1, 5], [1.0_f64, 1e6]),
            [1e-3, 1e-6, 1e-10, 1e-14, 0.0],
        );
        sweep.each(cases, |&((dependent, ratio), apart), report| {
            let (mut a, mut random) = (
                factors::<f64>((900, 16), (2, 0.5), 0.5, 0.0),
                Random::new(2),
            );
            let unit = |j: usize| ratio.powi(j as i32 % 3);
            for (j, i) in pairs(0..dependent, 0..900) {
                let own = apart * 0.1_f64.powi(j as i32) * random.normal();
                a[(i, j)] = a[(i, 7 + j)] - 0.3 * a[(i, 6)] + own;
            }
            let a = Mat::from_fn(900, 16, |i, j| a[(i, j)] * unit(j) * f64::from(j != 14));
            let map = ColumnMap::try_identity(16).unwrap();
            let z = MappedMat::new(Entries::Dense(a.view()), &map);
            let by_gram = tall::gram_factor(z, a.t() * &a, ACCURACY).unwrap();
            let top = tall::qr_factor(z.rows(0..5), &[], None).unwrap();
            let by_qr = tall::qr_factor(z.rows(5..900), &[top.view()], None).unwrap();
            let exact = values(a.view(), unit);
            for r in [by_gram.expect("the shortcut applies"), by_qr] {
                for (s, own) in values(r.view(), unit).iter().zip(&exact) {
                    let allowed = f64::max(0.5e-9 * own, 8.0 * f64::EPSILON * exact[0]);
                    report.under("singular value", (s - own).abs(), allowed);
                }
            }
        });
    }
    run(everywhere(), &[("f64", check)]);
}

#[test]
fn a_gram_matrix_is_declined_if_most_columns_are_weak_and_refused_if_it_is_wrong() {
    let _switches = hold_switches();
    let a = with_singular_values::<f64>(300, 12, &geometric(12, 1e-12), 1);
    let map = ColumnMap::try_identity(12).unwrap();
    let z = MappedMat::new(Entries::Dense(a.view()), &map);
    assert_eq!(tall::gram_factor(z, a.t() * &a, ACCURACY), Ok(None));
    assert!(tall::gram_factor(z, Mat::identity(3, 3), ACCURACY).is_err());
    let mut spoilt = a.t() * &a;
    spoilt[(4, 4)] = f64::NAN;
    let not_finite = Error::NotFinite { row: 4, col: 4 };
    assert_eq!(tall::gram_factor(z, spoilt, ACCURACY), Err(not_finite));
    assert!(tall::qr_factor(z, &[a.cols(1..)], None).is_err());
}

#[test]
fn the_longer_vectors_are_orthonormal_however_small_the_values() {
    let _switches = hold_switches();
    for (least, (m, n)) in pairs([0.5, 1e-5, 1e-9, 0.0], [(60, 6), (6, 60)]) {
        let s = [1.0, 0.9, 0.8, 0.7, 0.6, least];
        let a = with_singular_values::<f64>(m, n, &s, 1);
        let tall = if m > n { a.view() } else { a.t() };
        let v = decomp::symmetric_eigen(&(tall.t() * tall)).unwrap().vectors;
        let u = tall::longer_vectors(&a, &s, v.view(), 1e-14).unwrap();
        assert!(orthogonality(u.view()) < LIMIT);
        assert!((&u * Mat::from_diagonal(&s) * v.t() - tall).norm_max() < 1e-14);
    }
}
