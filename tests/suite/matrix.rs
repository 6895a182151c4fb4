//! The everyday operations on matrices and their views.

use crate::kernels::{integers, plain_product};
use crate::layouts::{LAYOUTS, Stored};
use crate::sweep::{Sweep, default_setting, everywhere, hold_switches, pairs};
use core_mat::kernels::{self, ColumnRotation};
use core_mat::{Mat, MatMut, MatRef, Real};
use scree_tests::yardstick::relative_error;
use std::panic::catch_unwind;

const DATA: [f64; 6] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];

#[test]
fn constructors_agree_on_where_entries_go() {
    let _switches = hold_switches();
    let a = Mat::from([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
    assert_eq!(
        (a.shape(), a[(1, 0)], a.col(2)),
        ((2, 3), 4.0, &[3.0, 6.0][..])
    );
    assert_eq!(a.as_slice(), [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
    assert_eq!(Mat::from_fn(2, 3, |i, j| DATA[3 * i + j]), a);
    assert_eq!(Mat::from_col_major(a.clone().into_vec(), 2, 3), a);
    assert_eq!(MatRef::from_row_major(&DATA, 2, 3), a.view());
    assert_eq!(MatRef::from_col_major(&DATA, 3, 2), a.t());
    assert_eq!(
        MatRef::from_strides(&DATA, 2, 2, 3, 2),
        MatRef::from(&[[1.0, 3.0], [4.0, 6.0]])
    );
    assert_eq!(
        Mat::identity(2, 3),
        Mat::from([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]])
    );
    assert_eq!(
        Mat::from_diagonal(&DATA[..2]),
        Mat::from([[1.0, 0.0], [0.0, 2.0]])
    );
    assert_eq!(Mat::<f64>::zeros(1, 2).as_slice(), [0.0; 2]);
    assert!(Mat::<f64>::try_zeros(usize::MAX / 2, 3).is_none());
    assert_ne!(Mat::<f64>::zeros(2, 3), Mat::zeros(3, 2));
    assert_ne!(Mat::<f64>::zeros(2, 3).view(), Mat::zeros(3, 2).view());
}

#[test]
fn slices_of_any_layout_copy_nothing() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let ranges = [0..7, 2..5, 6..7, 3..3, 7..7];
        let cases = pairs(LAYOUTS, pairs(ranges.clone(), ranges));
        sweep.each(cases, |(layout, (rows, cols)), report| {
            let a = Mat::from_fn(7, 7, |i, j| T::from_usize(10 * i + j));
            let stored = Stored::new(a.view(), *layout, 0);
            let (whole, (m, n)) = (stored.view(), (rows.len(), cols.len()));
            let exact = Mat::from_fn(m, n, |i, j| a[(rows.start + i, cols.start + j)]);
            let block = whole.block(rows.clone(), cols.clone());
            check!(report, block.to_mat() == exact);
            check!(
                report,
                whole.t().rows(cols.clone()).cols(rows.clone()) == exact.t()
            );
            check!(report, block.entries().eq(exact.as_slice().iter().copied()));
            let upside_down = Mat::from_fn(m, n, |i, j| exact[(m - 1 - i, j)]);
            check!(report, block.reverse_rows() == upside_down.view());
            let shared = || std::ptr::eq(&block[(0, 0)], &whole[(rows.start, cols.start)]);
            check!(report, block.is_empty() || shared());
        });
    }
    sweep!(default_setting(), check);
}

#[test]
fn writable_views_split_into_disjoint_parts() {
    let _switches = hold_switches();
    let mut a = Mat::zeros(3, 3);
    let (mut top, bottom) = a.view_mut().split_rows(1);
    let (first, mut rest) = bottom.split_first_col();
    top.fill(1.0);
    first.fill(2.0);
    rest.set_identity();
    assert_eq!(
        a,
        Mat::from([[1.0, 1.0, 1.0], [2.0, 1.0, 0.0], [2.0, 0.0, 1.0]])
    );
    a.view_mut().swap_rows(0, 1);
    a.view_mut().swap_cols(2, 0);
    assert_eq!(
        a,
        Mat::from([[0.0, 1.0, 2.0], [1.0, 1.0, 1.0], [1.0, 0.0, 2.0]])
    );
    for (i, strip) in a.view_mut().row_strips(2) {
        strip
            .col_strips(2)
            .for_each(|(j, mut cell)| cell.fill((10 * i + j) as f64));
    }
    assert_eq!(
        a,
        Mat::from([[0.0, 0.0, 2.0], [0.0, 0.0, 2.0], [20.0, 20.0, 22.0]])
    );
}

#[test]
fn arithmetic_matches_plain_loops() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = [
            (0, 3),
            (1, 1),
            (1, 37),
            (5, 3),
            (19, 34),
            (150, 17),
            (70, 3),
            (5, 90),
            (17, 270),
        ];
        sweep.each(pairs(shapes, LAYOUTS), |&((m, n), layout), report| {
            let (a, b, two) = (
                integers::<T>(m, n, 1),
                integers::<T>(m, n, 2),
                T::from_f64(2.0),
            );
            let stored = Stored::new(b.view(), layout, 0);
            let view = stored.view();
            let exact = |f: &dyn Fn(T, T) -> T| Mat::from_fn(m, n, |i, j| f(a[(i, j)], b[(i, j)]));
            check!(report, &a + view == exact(&|a, b| a + b));
            check!(report, view - &a == exact(&|a, b| b - a));
            check!(report, &a - b.clone() == exact(&|a, b| a - b));
            check!(report, -view == exact(&|_, b| -b));
            check!(report, view * two == exact(&|_, b| b * two));
            check!(report, &a / two == exact(&|a, _| a / two));
            if n < 50 {
                check!(report, a.t() * view == plain_product(a.t(), b.view()));
                check!(report, view.t() * view == plain_product(b.t(), b.view()));
            }
            for other in LAYOUTS.map(|layout| Stored::new(a.view(), layout, 1)) {
                check!(report, other.view() - view == &a - &b);
            }
            check!(report, view.component_mul(&a) == exact(&|a, b| a * b));
            let odd = a.map(|x| two * x + T::ONE);
            let quotients = exact(&|a, b| b / (two * a + T::ONE));
            check!(report, view.component_div(&odd) == quotients);
            check!(report, view.zip_map(&odd, |x, y| x / y) == quotients);
            let (row, column) = (integers::<T>(n, 1, 3), integers::<T>(m, 1, 4));
            let shifted = view - MatRef::repeat_row(row.col(0), m);
            let shifted = MatRef::repeat_col(column.col(0), n) + shifted;
            let by_hand = Mat::from_fn(m, n, |i, j| b[(i, j)] - row[j] + column[i]);
            check!(report, shifted == by_hand);
            let image = plain_product(b.view(), row.view());
            check!(report, view * row.col(0) == image.col(0));

            // In place, inside a border that must not change.
            let mut framed = Mat::ones(m + 3, n + 2);
            let mut inside = framed.block_mut(1..=m, 1..=n);
            inside *= two;
            inside -= view;
            inside /= two;
            check!(report, inside.view() == exact(&|_, b| (two - b) / two));
            inside.iter_mut().for_each(|x| *x = T::ONE);
            check!(report, framed == Mat::ones(m + 3, n + 2));

            let mut c = a.clone();
            c += view;
            c *= two;
            c -= &a;
            check!(report, c == exact(&|a, b| a + two * b));
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn copies_and_reductions_match_plain_loops() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = [
            (0, 3),
            (3, 0),
            (1, 1),
            (2, 70),
            (19, 34),
            (4200, 3),
            (250, 70),
        ];
        sweep.each(pairs(shapes, LAYOUTS), |&((m, n), layout), report| {
            let a = integers::<T>(m, n, 1);
            let stored = Stored::new(a.view(), layout, 0);
            let (view, at) = (stored.view(), |i: usize, j: usize| a[(i, j)]);
            let transposed = Mat::from_fn(n, m, |j, i| at(i, j));
            check!(report, view.transpose() == transposed);
            let mut rows = vec![T::HALF; m * n];
            view.copy_to_row_major(&mut rows);
            check!(
                report,
                rows == transposed.as_slice() && view.to_row_major() == rows
            );
            check!(report, Mat::from_row_major(rows, m, n) == a);
            check!(report, view.cast::<f32>().cast::<T>() == a);
            let other = Stored::new(integers::<T>(m, n, 2).view(), layout, 1);
            check!(
                report,
                view.zip_map(other.view(), |x, y| x - y) == &a - other.view()
            );
            let small = integers::<T>(2, 3, 3);
            let block = |i: usize, j: usize| at(i / 2, j / 3) * small[(i % 2, j % 3)];
            check!(
                report,
                view.kronecker(&small) == Mat::from_fn(2 * m, 3 * n, block)
            );
            let diagonal = Vec::from_iter((0..m.min(n)).map(|k| at(k, k)));
            check!(report, view.diagonal() == diagonal);
            check!(report, view.trace() == diagonal.into_iter().sum());
            let kept = |keep: fn(&usize, &usize) -> bool| {
                Mat::from_fn(m, n, |i, j| if keep(&i, &j) { at(i, j) } else { T::ZERO })
            };
            check!(report, view.lower_triangle() == kept(usize::ge));
            check!(report, view.upper_triangle() == kept(usize::le));
            let backwards = |len: usize| Vec::from_iter((0..len).rev());
            check!(report, view.select_rows(&backwards(m)) == a.reverse_rows());
            check!(report, view.select_cols(&backwards(n)) == a.reverse_cols());
            check!(
                report,
                Mat::hstack([view.cols(..n / 2), view.cols(n / 2..)]) == a
            );
            check!(
                report,
                Mat::vstack([view.rows(..m / 3), view.rows(m / 3..)]) == a
            );

            let column_sums = Vec::from_iter((0..n).map(|j| (0..m).map(|i| at(i, j)).sum::<T>()));
            let row_sums = Vec::from_iter((0..m).map(|i| (0..n).map(|j| at(i, j)).sum::<T>()));
            check!(
                report,
                view.column_sums() == column_sums && view.row_sums() == row_sums
            );
            check!(report, view.sum() == row_sums.into_iter().sum());
            if m > 0 && n > 0 {
                let dot = (0..m).map(|i| at(i, 0) * at(i, n - 1)).sum();
                check!(report, view.column(0).dot(view.column(n - 1).t()) == dot);
                // One extreme, among entries that all have the other sign than a register's padding.
                let mut below = a.map(|x| x - T::from_f64(9.0));
                below[(m - 1, n / 2)] = -T::ONE;
                let extremes = |a: &Mat<T>| {
                    let stored = Stored::new(a.view(), layout, 0);
                    [stored.view().max(), -(-stored.view()).min()].map(T::to_f64)
                };
                check!(report, extremes(&below) == [-1.0; 2]);
                below[(m / 2, 0)] = T::from_f64(f64::INFINITY);
                check!(report, extremes(&below) == [f64::INFINITY; 2]);
                below[(0, n - 1)] = T::from_f64(f64::NAN);
                check!(report, extremes(&below).iter().all(|x| x.is_nan()));
            }
        });
    }
    sweep!(everywhere(), check);
}

/// Short rows and columns are moved in registers that reach into the next ones.
#[test]
fn transposing_stays_within_both_matrices() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let sides = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 23, 24, 25, 41, 140];
        sweep.each(pairs(sides, sides), |&(m, n), report| {
            let rows = Vec::from_iter((0..m * n).map(T::from_usize));
            let (a, mut framed) = (
                MatRef::from_row_major(&rows, m, n),
                vec![T::HALF; m * n + 32],
            );
            a.t().copy_to_row_major(&mut framed[16..][..m * n]);
            let expected = |k: usize| match k.wrapping_sub(16) {
                k if k < m * n => rows[k % m * n + k / m],
                _ => T::HALF,
            };
            check!(report, (0..framed.len()).all(|k| framed[k] == expected(k)));
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn long_sums_keep_their_digits_and_means_do_not_overflow() {
    let _switches = hold_switches();
    let (m, tenth) = (1 << 20, 0.1f32);
    let data = vec![tenth; 2 * m];
    let is_near = |x: f32, exact: f32| (x / exact - 1.0).abs() < 3e-6;
    for a in [MatRef::from_row_major, MatRef::from_col_major].map(|view| view(&data, m, 2)) {
        assert!(is_near(a.mean(), tenth));
        assert!(a.column_means().into_iter().all(|x| is_near(x, tenth)));
        assert!(is_near(
            a.column(0).dot(a.column(1)),
            m as f32 * tenth * tenth
        ));
    }
    let huge = Mat::filled(4, 2, f64::MAX);
    assert_eq!(
        (huge.mean(), huge.row_means()),
        (f64::MAX, vec![f64::MAX; 4])
    );
    assert!(Mat::<f64>::default().mean().is_nan());
}

fn norms<T: Real>(a: MatRef<T>) -> [T; 4] {
    [a.norm_max(), a.norm_1(), a.norm_inf(), a.norm_frobenius()]
}

#[test]
fn norms_hold_at_any_scale() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let units = [T::ONE, T::MIN_POSITIVE, T::MAX / T::from_f64(16384.0)];
        let cases = pairs(
            [
                (0, 0),
                (0, 3),
                (3, 1),
                (70, 9),
                (2, 67),
                (5, 600),
                (4200, 17),
            ],
            pairs(units, LAYOUTS),
        );
        sweep.each(cases, |&((m, n), (unit, layout)), report| {
            let a = Mat::from_fn(m, n, |i, j| ((3 * i + 5 * j) % 7) as f64 - 4.0);
            let widest = |a: MatRef<f64>| {
                let sum = |j| (0..a.nrows()).map(|i| a[(i, j)].abs()).sum();
                (0..a.ncols()).map(sum).fold(0.0, f64::max)
            };
            let largest = a.as_slice().iter().map(|x| x.abs()).fold(0.0, f64::max);
            let squares: f64 = a.as_slice().iter().map(|x| x * x).sum();
            let exact = [largest, widest(a.view()), widest(a.t()), squares.sqrt()];
            let a = Mat::from_fn(m, n, |i, j| T::from_f64(a[(i, j)]) * unit);
            let computed = norms(Stored::new(a.view(), layout, 0).view());
            let error = relative_error(&computed, &exact.map(|x| x * unit.to_f64()));
            report.under("norms", error, 20.0 * T::EPSILON.to_f64());
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn norms_keep_a_nan_or_an_infinity_from_any_place() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(
            pairs(pairs(0..70, 0..2), LAYOUTS),
            |&(place, layout), report| {
                let mut a = integers::<T>(70, 2, 1);
                let mut norms_with = |x| {
                    a[place] = T::from_f64(x);
                    norms(Stored::new(a.view(), layout, 0).view()).map(T::to_f64)
                };
                check!(report, norms_with(f64::NAN).iter().all(|x| x.is_nan()));
                check!(report, norms_with(f64::NEG_INFINITY) == [f64::INFINITY; 4]);
                check!(report, norms_with(-9.0)[0] == 9.0);
            },
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn printing_aligns_the_columns() {
    let a = Mat::from([[1.0, -20.5], [300.0, 4.0]]);
    assert_eq!(format!("{a}"), "  1.0  -20.5\n300.0    4.0");
    assert_eq!(format!("{:.2}", a.t()), "  1.00  300.00\n-20.50    4.00");
    assert_eq!(format!("{:.1e}", a.rows(1..)), "3.0e2  4.0e0");
    assert!(format!("{:?}", a.cols(..1)).starts_with("2×1"));
}

#[test]
fn a_callers_slip_panics_and_touches_no_memory() {
    fn a() -> MatRef<'static, f64> {
        MatRef::from_col_major(&DATA, 2, 3)
    }
    fn rotate(x: u32, y: u32) {
        let rotation = ColumnRotation {
            c: 0.6,
            s: 0.8,
            x,
            y,
        };
        kernels::rotate_columns(Mat::zeros(2, 3).view_mut(), &[rotation]);
    }
    let slips: [fn(); _] = [
        || _ = a()[(2, 0)],
        || _ = a().to_mat()[(2, 0)],
        || _ = a().rows(1..3),
        || _ = a().t().col(0),
        || _ = MatRef::from_col_major(&DATA, 2, 4),
        || _ = MatRef::from_strides(&DATA, 2, 2, 1, 5),
        || _ = MatRef::from_strides(&DATA, 3, 1, usize::MAX / 2 + 1, 1),
        || _ = MatMut::from_col_stride(&mut [0.0; 6], 3, 2, 2),
        || _ = a().to_mat().view_mut().cols_mut([1, 1]),
        || _ = a().to_mat().view_mut().split_cols(4),
        || _ = a() * a(),
        || _ = a() * &DATA,
        || _ = a()[1],
        || _ = a().row(2),
        || _ = a().dot(a()),
        || _ = a().row(0).dot(&DATA),
        || _ = a().component_mul(a().t()),
        || _ = a().zip_map(a().t(), |x, y| x + y),
        || _ = a().cols(..0).select_rows(&[2]),
        || _ = Mat::hstack([a(), a().t()]),
        || _ = Mat::vstack([a(), a().t()]),
        || _ = Mat::from_rows([&DATA[..2], &DATA[..3]]),
        || a().copy_to_row_major(&mut [0.0; 7]),
        || _ = a() + a().t(),
        || _ = kernels::dot(&DATA, &DATA[1..]),
        || kernels::multiply(Mat::zeros(2, 3).view_mut(), a(), a().t()),
        || rotate(0, 3),
        || rotate(1, 1),
    ];
    let _switches = hold_switches();
    for (index, slip) in slips.into_iter().enumerate() {
        assert!(catch_unwind(slip).is_err(), "slip {index} did not panic");
    }
}
