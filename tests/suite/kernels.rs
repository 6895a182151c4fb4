//! Every public kernel against a plain loop.
//!
//! The entries are small whole numbers, so every order of summation gives the same exact result
//! and the comparison needs no tolerance.

use crate::layouts::{LAYOUTS, Layout, Stored, nan};
use crate::sweep::{Sweep, distance, everywhere, pairs};
use core_mat::kernels::{self, ColumnRotation};
use core_mat::{Complex, Mat, MatMut, MatRef, Real, Scalar};
use scree_tests::matrices::{Kind, rounded};
use scree_tests::random::Random;
use scree_tests::yardstick::{relative_error, widened};

/// Both sides of every register width and tile size.
const EDGES: [usize; 18] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 24, 25, 33, 49, 65];

/// Whole numbers from −4 to 4.
pub fn integers<T: Scalar>(m: usize, n: usize, seed: u64) -> Mat<T> {
    let random = &mut Random::new(seed);
    let mut part = || Real::from_f64(random.below(9) as f64 - 4.0);
    Mat::from_fn(m, n, |_, _| match T::IS_COMPLEX {
        true => T::from_parts(part(), part()),
        false => T::from_real(part()),
    })
}

/// `x`, with an imaginary part of 1 if the type has room for one.
fn number<T: Scalar>(x: f64) -> T {
    Complex::new(x, 1.0).converted()
}

pub fn plain_product<T: Scalar>(a: MatRef<T>, b: MatRef<T>) -> Mat<T> {
    Mat::from_fn(a.nrows(), b.ncols(), |i, j| {
        (0..a.ncols()).map(|k| a[(i, k)] * b[(k, j)]).sum()
    })
}

/// Runs a kernel on a copy of `c` inside a larger matrix, whose border must not change.
fn written<T: Scalar>(c: &Mat<T>, kernel: &dyn Fn(MatMut<T>)) -> Mat<T> {
    let ((m, n), border) = (c.shape(), number::<T>(0.5));
    let inside = |i, j| (1..=m).contains(&i) && (1..=n).contains(&j);
    let entry = |i, j| {
        if inside(i, j) {
            c[(i - 1, j - 1)]
        } else {
            border
        }
    };
    let mut whole = Mat::from_fn(m + 3, n + 2, entry);
    kernel(whole.view_mut().into_block(1..=m, 1..=n));
    let intact = |j| (0..m + 3).all(|i| inside(i, j) || whole[(i, j)] == border);
    assert!((0..n + 2).all(intact), "wrote outside the result");
    Mat::from_fn(m, n, |i, j| whole[(i + 1, j + 1)])
}

fn unwritten<T: Scalar>(m: usize, n: usize) -> Mat<T> {
    Mat::from_fn(m, n, |_, _| nan())
}

fn check_products<T: Scalar>(sweep: &mut Sweep, cases: Vec<([usize; 3], (Layout, Layout))>) {
    sweep.each(cases, |&([m, n, k], layouts), report| {
        let (a, b, c) = (
            integers::<T>(m, k, 1),
            integers::<T>(k, n, 2),
            integers::<T>(m, n, 3),
        );
        let (product, alpha) = (plain_product(a.view(), b.view()), number::<T>(-2.0));
        let (a, b) = (
            Stored::new(a.view(), layouts.0, 1),
            Stored::new(b.view(), layouts.1, 3),
        );
        let (a, b) = (a.view(), b.view());
        let result = written(&unwritten(m, n), &|c| kernels::multiply(c, a, b));
        check!(report, result == product, "multiply");

        let sum = Mat::from_fn(m, n, |i, j| c[(i, j)] + alpha * product[(i, j)]);
        let result = written(&c, &|c| kernels::multiply_add(c, alpha, a, b));
        check!(report, result == sum, "multiply_add");

        let lower = Mat::from_fn(m, n, |i, j| if i >= j { sum[(i, j)] } else { c[(i, j)] });
        let result = written(&c, &|c| kernels::multiply_add_lower(c, alpha, a, b));
        check!(report, result == lower, "multiply_add_lower");

        if T::IS_COMPLEX {
            let (a_bar, b_bar) = (a.map(|x| x.conj()), b.map(|x| x.conj()));
            let mixed = plain_product(a_bar.view(), b);
            let result = written(&c, &|c| kernels::multiply(c, a.conj(), b));
            check!(report, result == mixed, "conjugate A");
            let result = written(&c, &|c| kernels::multiply(c, a, b.conj()));
            check!(report, result == mixed.map(|x| x.conj()), "conjugate B");
            let result = written(&c, &|c| kernels::multiply(c, a.conj(), b.conj()));
            check!(
                report,
                result == plain_product(a_bar.view(), b_bar.view()),
                "both conjugates"
            );
        }
    });
}

#[test]
fn products_at_every_edge_size() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let contiguous = [Layout::ColMajor, Layout::RowMajor];
        let sizes = pairs(pairs(EDGES, EDGES), [0, 1, 7, 37]).into_iter();
        let sizes = sizes.map(|((m, n), k)| [m, n, k]);
        // A complex product is checked in four ways, so a fifth of the sizes will do.
        let sizes = sizes.step_by(if T::IS_COMPLEX { 5 } else { 1 });
        check_products::<T>(sweep, pairs(sizes, pairs(contiguous, contiguous)));
    }
    sweep!(everywhere(), check);
    sweep_complex!(everywhere(), check);
}

/// An A of up to 8×8 stays in registers, and the smallest squares with no gaps have a route of their own.
#[test]
fn tiny_products_of_every_shape() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let sizes = pairs(pairs(1..10, [2, 3, 4, 11]), 1..10).into_iter();
        let sizes = sizes.map(|((m, n), k)| [m, n, k]);
        check_products::<T>(sweep, pairs(sizes, [(Layout::ColMajor, Layout::ColMajor)]));
        sweep.each(1..6, |&n, report| {
            let (a, b, mut c) = (
                integers::<T>(n, n, 1),
                integers::<T>(n, n, 2),
                unwritten(n, n),
            );
            kernels::multiply(c.view_mut(), &a, &b);
            check!(report, c == plain_product(a.view(), b.view()));
        });
    }
    sweep!(everywhere(), check);
}

/// Where a square of registers starts depends on the addresses, and what is streamed on the strides.
#[test]
fn arithmetic_on_rows_at_any_alignment() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = [(16, 16), (48, 35), (67, 128), (144, 256), (272, 250)];
        sweep.each(pairs(shapes, [0, 1, 6]), |&((m, n), offset), report| {
            let a = integers::<T>(m, n, 1);
            let b = integers::<T>(m, n, 2).map(|x| T::TWO * x + T::ONE);
            let (x, y) = (
                Stored::new(a.view(), Layout::RowMajor, offset),
                Stored::new(b.view(), Layout::RowMajor, 3),
            );
            let (x, y) = (x.view(), y.view());
            let exact = |f: fn(T, T) -> T| Mat::from_fn(m, n, |i, j| f(a[(i, j)], b[(i, j)]));
            check!(report, x.to_mat() == a);
            check!(report, x / T::TWO == exact(|a, _| a / T::TWO));
            check!(report, x + y == exact(|a, b| a + b));
            check!(report, x - y == exact(|a, b| a - b));
            check!(report, x.component_mul(y) == exact(|a, b| a * b));
            check!(report, x.component_div(y) == exact(|a, b| a / b));
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn a_gram_product_takes_any_number_of_vectors() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let shapes = [(1, 5), (25, 37), (98, 130)];
        sweep.each(
            pairs(shapes, [1, 2, 5, 8, 12, 13]),
            |&((m, n), width), report| {
                let (by_rows, x) = (integers::<T>(n, m, 1), integers::<T>(n, width, 2));
                let image = plain_product(by_rows.t(), x.view());
                let exact = plain_product(by_rows.map(|x| x.conj()).view(), image.view());
                let fused = |y: MatMut<T>| kernels::gram_product(y, by_rows.t(), x.view());
                check!(report, written(&unwritten(n, width), &fused) == exact);
            },
        );
    }
    sweep!(everywhere(), check);
    sweep_complex!(everywhere(), check);
}

#[test]
fn products_in_every_layout() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let sizes = [
            [1, 1, 9],
            [19, 1, 21],
            [1, 19, 21],
            [5, 3, 70],
            [35, 29, 13],
            [50, 50, 1],
        ];
        check_products::<T>(sweep, pairs(sizes, pairs(LAYOUTS, LAYOUTS)));
    }
    sweep!(everywhere(), check);
    sweep_complex!(everywhere(), check);
}

#[test]
fn products_across_cache_blocks_and_threads() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let sizes = [
            [421, 67, 257],
            [131, 131, 515],
            [40, 1100, 30],
            [23, 25, 5003],
            [3001, 1, 70],
            [2501, 7, 99],
        ];
        // Complex numbers reach the same blocks at half the size.
        let sizes = sizes.map(|size| size.map(|side: usize| side.div_ceil(T::PARTS)));
        let (cols, rows) = (Layout::PaddedColumns, Layout::PaddedRows);
        check_products::<T>(
            sweep,
            pairs(sizes, [(cols, cols), (rows, cols), (cols, rows)]),
        );
    }
    sweep!(everywhere(), check);
    sweep_complex!(everywhere(), check);
}

#[test]
fn products_of_full_precision_numbers_keep_their_digits() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(
            [[70, 50, 300], [6, 5, 300], [70, 1, 300]],
            |&[m, n, k], report| {
                let (a, b) = (
                    Kind::Uniform.matrix::<T>(k, m, 1),
                    Kind::Uniform.matrix::<T>(k, n, 2),
                );
                let exact = plain_product(widened(a.t()).view(), widened(b.view()).view());
                let error = distance((a.t() * &b).view(), exact.view());
                report.under("error", error, k as f64 * T::EPSILON.to_f64());
            },
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn symmetric_and_triangular_products_read_one_triangle() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let orders = EDGES.into_iter().chain([95, 96, 97, 200]);
        sweep.each(
            pairs(pairs(orders, [0, 1, 14]), LAYOUTS),
            |&((n, width), layout), report| {
                let (a, b) = (integers::<T>(n, n, 1), integers::<T>(n, width, 2));
                let lower =
                    |above| Mat::from_fn(n, n, |i, j| if i >= j { a[(i, j)] } else { above });
                let (stored, b) = (Stored::new(lower(nan()).view(), layout, 1), b.view());
                let (stored, c) = (stored.view(), unwritten(n, width));

                let symmetric = Mat::from_fn(n, n, |i, j| match i.cmp(&j) {
                    std::cmp::Ordering::Less => a[(j, i)].conj(),
                    std::cmp::Ordering::Equal => T::from_real(a[(i, i)].re()),
                    std::cmp::Ordering::Greater => a[(i, j)],
                });
                let result = written(&c, &|c| kernels::multiply_symmetric(c, stored, b));
                check!(
                    report,
                    result == plain_product(symmetric.view(), b),
                    "symmetric"
                );
                let result = written(&c, &|c| kernels::multiply_lower_triangular(c, stored, b));
                check!(
                    report,
                    result == plain_product(lower(T::ZERO).view(), b),
                    "lower"
                );
                let result = written(&c, &|c| {
                    kernels::multiply_upper_triangular(c, stored.t(), b)
                });
                check!(
                    report,
                    result == plain_product(lower(T::ZERO).t(), b),
                    "upper"
                );
            },
        );
    }
    sweep!(everywhere(), check);
    sweep_complex!(everywhere(), check);
}

#[test]
fn matrix_vector_products_and_copies() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let shapes = pairs(EDGES, EDGES)
            .into_iter()
            .chain([(1001, 130), (130, 1001)]);
        sweep.each(pairs(shapes, LAYOUTS), |&((m, n), layout), report| {
            let (a, x, y) = (
                integers::<T>(m, n, 1),
                integers::<T>(n, 1, 2),
                integers::<T>(m, 1, 3),
            );
            let (stored, alpha) = (Stored::new(a.view(), layout, 1), number::<T>(3.0));
            let product = plain_product(a.view(), x.view());
            let add = |y: MatMut<T>| {
                kernels::matrix_vector_add(y.into_col(0), alpha, stored.view(), x.col(0))
            };
            let sum = Mat::from_fn(m, 1, |i, _| y[(i, 0)] + alpha * product[(i, 0)]);
            check!(report, written(&y, &add) == sum, "matrix_vector_add");
            let copy = written(&unwritten(m, n), &|b| {
                kernels::copy_scaled(b, alpha.re(), stored.view().conj())
            });
            check!(
                report,
                copy == Mat::from_fn(m, n, |i, j| a[(i, j)].conj().times(alpha.re())),
                "copy_scaled"
            );
        });
    }
    sweep!(everywhere(), check);
    sweep_complex!(everywhere(), check);
}

#[test]
fn vector_loops_at_every_length() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        sweep.each(0..150, |&n, report| {
            let (x, y, alpha) = (
                integers::<T>(n, 1, 1),
                integers::<T>(n, 1, 2),
                number::<T>(3.0),
            );
            let dot = plain_product(x.t().map(|x| x.conj()).view(), y.view())[(0, 0)];
            check!(report, kernels::dot(x.col(0), y.col(0)) == dot);
            let sum = written(&y, &|y| kernels::add_scaled(y.into_col(0), alpha, x.col(0)));
            check!(
                report,
                sum == Mat::from_fn(n, 1, |i, j| y[(i, j)] + alpha * x[(i, j)])
            );
            let scaled = written(&x, &|x| kernels::scale(x.into_col(0), alpha));
            check!(
                report,
                scaled == Mat::from_fn(n, 1, |i, j| alpha * x[(i, j)])
            );
        });
    }
    sweep!(everywhere(), check);
    sweep_complex!(everywhere(), check);
}

#[test]
fn the_vector_norm_holds_over_the_whole_range() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let (tiny, eps) = (T::MIN_POSITIVE.to_f64(), T::EPSILON.to_f64());
        let units = std::iter::successors(Some(tiny * eps), |unit| Some(unit * 8.0));
        let units = units.take_while(|&unit| unit < T::MAX.to_f64() / 64.0);
        sweep.each(pairs(units, [1, 70]), |&(unit, n), report| {
            let x = Mat::from_fn(n, 1, |i, _| (1 + i % 5) as f64);
            let exact = plain_product(x.t(), x.view())[(0, 0)].sqrt() * unit;
            let mut x = rounded::<T>((x * unit).view()).into_vec();
            let allowed = 2.0 * eps * f64::max(1.0, tiny / exact);
            report.under(
                "norm",
                relative_error(&[kernels::norm(&x)], &[exact]),
                allowed,
            );
            x[n / 2] = nan();
            check!(report, kernels::norm(&x).to_f64().is_nan());
        });
        check!(sweep.report, kernels::norm::<T>(&[]) == T::ZERO);
    }
    sweep!(everywhere(), check);
}

#[test]
fn rotation_sequences_in_any_order() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let heights = EDGES.into_iter().chain([31, 32, 63, 64, 130, 1500]);
        let cases = pairs(
            pairs(heights, [0, 1, 10, 100]),
            ["forwards", "backwards", "scattered"],
        );
        sweep.each(cases, |&((m, count), order), report| {
            let a = Kind::Uniform.matrix::<T>(m, 12, 1);
            let (rotations, mut exact) = (rotations::<T>(count, order), widened(a.view()));
            for (r, i) in pairs(&rotations, 0..m) {
                let (x, y) = ((i, r.x as usize), (i, r.y as usize));
                let (c, s) = (r.c.to_f64(), r.s.to_f64());
                (exact[x], exact[y]) = (c * exact[x] + s * exact[y], c * exact[y] - s * exact[x]);
            }
            let result = written(&a, &|a| kernels::rotate_columns(a, &rotations));
            report.under(
                "error",
                distance(result.view(), exact.view()),
                20.0 * T::EPSILON.to_f64(),
            );
        });
    }
    sweep!(everywhere(), check);
}

/// Random rotations of twelve columns.
fn rotations<T: Real>(count: u32, order: &str) -> Vec<ColumnRotation<T>> {
    let random = &mut Random::new(2);
    let rotation = |k: u32| {
        let (s, c) = (3.0 * random.uniform()).sin_cos();
        let (x, y) = match order {
            "forwards" => (k % 11, k % 11 + 1),
            "backwards" => (11 - k % 11, 10 - k % 11),
            _ => (k * 5 % 12, (k * 5 + 1 + random.below(11) as u32) % 12),
        };
        let (c, s) = (T::from_f64(c), T::from_f64(s));
        ColumnRotation { c, s, x, y }
    };
    (0..count).map(rotation).collect()
}
