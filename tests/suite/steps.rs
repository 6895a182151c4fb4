//! The pieces that a student can drive: reflectors, rotations, reductions, steps and sweeps.

use crate::layouts::nan;
use crate::sweep::{Report, Sweep, distance, everywhere, pairs};
use core_mat::{Mat, Real};
use decomp::{Bidiagonal, Bidiagonalization, Reflector, Rotation, Triangle};
use decomp::{Tridiagonal, Tridiagonalization, one_sided_jacobi, two_sided_jacobi};
use scree_tests::matrices::{Kind, rounded};
use scree_tests::sturm::Diagonals;
use scree_tests::yardstick::*;

/// Sizes on both sides of those whose squares overflow or underflow.
fn units<T: Real>() -> [T; 7] {
    let (tiny, huge) = (T::MIN_POSITIVE, T::MAX / T::from_f64(64.0));
    [
        T::ONE,
        tiny,
        tiny.sqrt() * T::EPSILON,
        tiny.sqrt(),
        huge.sqrt(),
        T::MAX.sqrt(),
        huge,
    ]
}

fn diagonals<T: Real>(d: &[T], e: &[T]) -> Diagonals {
    let [d, e] = [d, e].map(|x| x.iter().map(|x| x.to_f64()).collect());
    Diagonals { d, e }
}

/// Checks that A = U·M·Vᵀ with U and V orthogonal.
fn check_equivalent<T: Real>(report: &mut Report, a: &Mat<T>, [u, middle, v]: [&Mat<T>; 3]) {
    let residual = product_residual(a.view(), u.view(), (middle * v.t()).view());
    report.under("residual", residual, LIMIT);
    report.under("left orthogonality", orthogonality(u.view()), LIMIT);
    report.under("right orthogonality", orthogonality(v.view()), LIMIT);
}

#[test]
fn a_rotation_annihilates_at_any_scale() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let sizes = units::<T>().into_iter().chain([T::ZERO]);
        let numbers = Vec::from_iter(
            pairs(sizes, [1.1, -1.7])
                .into_iter()
                .map(|(x, y)| x * T::from_f64(y)),
        );
        sweep.each(pairs(&numbers, &numbers), |&(&x, &y), report| {
            let (rotation, r) = Rotation::annihilate(x, y);
            let (length, limit) = (x.to_f64().hypot(y.to_f64()), 4.0 * T::EPSILON.to_f64());
            let (c, s) = (rotation.c.to_f64(), rotation.s.to_f64());
            report.under("c² + s² − 1", (c * c + s * s - 1.0).abs(), limit);
            report.under("length", relative_error(&[r], &[length]), limit);
            let (first, second) = rotation.apply(x, y);
            report.under(
                "image",
                value_ratio(&[first, second], &[length, 0.0], 1),
                4.0,
            );
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn a_reflector_annihilates_at_any_scale_and_applies_from_either_side() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let kinds = [Kind::Zero, Kind::Identity, Kind::NearIdentity, Kind::Normal];
        let cases = pairs(pairs([1, 2, 9, 16, 67], kinds), units::<T>());
        sweep.each(cases, |&((n, kind), unit), report| {
            let x = kind.matrix::<T>(n, 1, 1) * unit;
            let mut storage = x.clone();
            let (h, beta) = Reflector::annihilate(storage.col_mut(0));
            let v = widened(Mat::from_col_major(h.v().to_vec(), n, 1).view());
            let exact = Mat::identity(n, n) - &v * v.t() * h.tau().to_f64();
            let (mut left, mut right) = (Mat::identity(n, n), Mat::identity(n, n));
            h.apply_left(left.view_mut());
            h.apply_right(right.view_mut());
            let limit = 4.0 * T::EPSILON.to_f64();
            report.under("from the left", distance(left.view(), exact.view()), limit);
            report.under(
                "from the right",
                distance(right.view(), exact.view()),
                limit,
            );
            check_equivalent(
                report,
                &x,
                [&left, &(Mat::identity(n, 1) * beta), &Mat::identity(1, 1)],
            );
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn bidiagonalization_of_every_kind() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = [
            (0, 0),
            (1, 1),
            (5, 1),
            (2, 2),
            (3, 3),
            (17, 9),
            (41, 41),
            (70, 37),
        ];
        sweep.each(pairs(Kind::all(), shapes), |&(kind, (m, n)), report| {
            let a = kind.matrix::<T>(m, n, 1);
            let mut scratch = vec![nan(); Bidiagonalization::<T>::scratch_len(m, n) + 1];
            let mut reduced = Bidiagonalization::of(&a, &mut scratch[1..]).unwrap();
            let (mut q, mut p) = (Mat::identity(m, n), Mat::identity(n, n));
            reduced.apply_q(q.view_mut());
            reduced.apply_p(p.view_mut());
            let Bidiagonal { d, e } = reduced.bidiagonal();
            check_equivalent(
                report,
                &a,
                [&q, &rounded(diagonals(d, e).bidiagonal().view()), &p],
            );
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn tridiagonalization_of_every_kind() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(
            pairs(Kind::all(), [0, 1, 2, 3, 17, 41, 70]),
            |&(kind, n), report| {
                let a = kind.symmetric::<T>(n, 1);
                let mut scratch = vec![nan(); Tridiagonalization::<T>::scratch_len(n) + 1];
                let mut reduced =
                    Tridiagonalization::of(&a, Triangle::Both, &mut scratch[1..]).unwrap();
                let mut q = Mat::identity(n, n);
                reduced.apply_q(q.view_mut());
                let Tridiagonal { d, e } = reduced.tridiagonal();
                check_equivalent(
                    report,
                    &a,
                    [&q, &rounded(diagonals(d, e).tridiagonal().view()), &q],
                );
            },
        );
    }
    sweep!(everywhere(), check);
}

fn random_diagonals<T: Real>(n: usize, seed: u64) -> [Vec<T>; 2] {
    [(n, seed), (n - 1, !seed)].map(|(len, seed)| Kind::Normal.matrix(len, 1, seed).into_vec())
}

#[test]
fn golub_kahan_steps_keep_the_matrix_and_split_off_a_value() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(pairs([2, 3, 12], 0..8), |&(n, seed), report| {
            let [mut d, mut e] = random_diagonals::<T>(n, seed);
            let dense = |d: &[T], e: &[T]| rounded::<T>(diagonals(d, e).bidiagonal().view());
            let (a, mut u, mut v) = (dense(&d, &e), Mat::identity(n, n), Mat::identity(n, n));
            let mut b = Bidiagonal {
                d: &mut d,
                e: &mut e,
            };
            for step in 0..10 {
                let shift = if step == 0 { T::ZERO } else { b.shift() };
                b.step(shift, |k, left, right| {
                    left.apply_to_columns(u.view_mut(), k, k + 1);
                    right.apply_to_columns(v.view_mut(), k, k + 1);
                });
                check_equivalent(report, &a, [&u, &dense(b.d, b.e), &v]);
            }
            report.under(
                "last coupling",
                e[n - 2].abs().to_f64(),
                (T::EPSILON * a.norm_1()).to_f64(),
            );
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn implicit_qr_steps_keep_the_matrix_and_split_off_a_value() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(pairs([2, 3, 12], 0..8), |&(n, seed), report| {
            let [mut d, mut e] = random_diagonals::<T>(n, seed);
            let dense = |d: &[T], e: &[T]| rounded::<T>(diagonals(d, e).tridiagonal().view());
            let (a, mut z) = (dense(&d, &e), Mat::identity(n, n));
            let mut t = Tridiagonal {
                d: &mut d,
                e: &mut e,
            };
            for _ in 0..10 {
                t.step(t.shift(), |k, rotation| {
                    rotation.apply_to_columns(z.view_mut(), k, k + 1)
                });
                check_equivalent(report, &a, [&z, &dense(t.d, t.e), &z]);
            }
            report.under(
                "last coupling",
                e[n - 2].abs().to_f64(),
                (T::EPSILON * a.norm_1()).to_f64(),
            );
        });
    }
    sweep!(everywhere(), check);
}

/// The Frobenius norm of what is off the diagonal, over that of the whole.
fn off_diagonal_share<T: Real>(a: &Mat<T>) -> f64 {
    let off = Mat::from_fn(a.nrows(), a.ncols(), |i, j| {
        if i == j { T::ZERO } else { a[(i, j)] }
    });
    (off.norm_frobenius() / a.norm_frobenius()).to_f64()
}

#[test]
fn one_sided_sweeps_keep_the_matrix_and_make_its_columns_orthogonal() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each([(2, 2), (9, 9), (37, 20)], |&(m, n), report| {
            let a = Kind::Normal.matrix::<T>(m, n, 1);
            let (mut w, mut v) = (a.clone(), Mat::identity(n, n));
            let scratch = &mut vec![nan(); one_sided_jacobi::scratch_len(m, n)];
            let cosines = [(); 12].map(|()| {
                let cosine = one_sided_jacobi::sweep(w.view_mut(), Some(v.view_mut()), scratch);
                report.under("residual", product_residual(w.t(), v.t(), a.t()), LIMIT);
                cosine.unwrap().to_f64()
            });
            let limit = LIMIT * T::EPSILON.to_f64();
            check!(
                report,
                cosines[0] > 0.01 && cosines[11] < limit,
                "cosines {cosines:?}"
            );
            report.under("orthogonality", orthogonality(v.view()), LIMIT);
            report.under("off the diagonal", off_diagonal_share(&(w.t() * &w)), limit);
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn two_sided_sweeps_keep_the_matrix_and_make_it_diagonal() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each([2, 9, 20], |&n, report| {
            let a = Kind::Normal.symmetric::<T>(n, 1);
            let (mut w, mut z) = (a.clone(), Mat::identity(n, n));
            let rotations = [(); 12].map(|()| {
                let count = two_sided_jacobi::sweep(w.view_mut(), Some(z.view_mut()));
                check_equivalent(report, &a, [&z, &w, &z]);
                count
            });
            let expected = rotations[0] == n * (n - 1) / 2 && rotations[11] == 0;
            check!(report, expected, "rotations {rotations:?}");
            report.under(
                "off the diagonal",
                off_diagonal_share(&w),
                LIMIT * T::EPSILON.to_f64(),
            );
        });
    }
    sweep!(everywhere(), check);
}
