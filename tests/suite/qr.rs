//! Householder QR, with and without column pivoting.

use crate::layouts::{LAYOUTS, Stored, nan};
use crate::sweep::{Report, Shape, Sweep, both_ways, default_setting, everywhere, pairs};
use core_mat::{Mat, MatRef, Real};
use decomp::{Error, qr};
use scree_tests::matrices::{Kind, Spectrum};
use scree_tests::yardstick::{LIMIT, orthogonality, product_residual};

fn check_factors<T: Real>(report: &mut Report, what: &str, a: MatRef<T>, q: &Mat<T>, r: &Mat<T>) {
    let residual = product_residual(a, q.view(), r.view());
    report.under(format_args!("{what}, residual"), residual, LIMIT);
    report.under(
        format_args!("{what}, orthogonality"),
        orthogonality(q.view()),
        LIMIT,
    );
    let triangular = (0..r.ncols()).all(|j| r.col(j).iter().skip(j + 1).all(|&x| x == T::ZERO));
    check!(report, triangular, "{what}: R is not triangular");
}

fn check_pivoted<T: Real>(
    report: &mut Report,
    a: MatRef<T>,
    q: &Mat<T>,
    r: &Mat<T>,
    order: &[usize],
) {
    let (m, n) = a.shape();
    assert!(
        (0..n).all(|j| order.contains(&j)) && order.len() == n,
        "not a permutation"
    );
    let reordered = Mat::from_fn(m, n, |i, j| a[(i, order[j])]);
    check_factors(report, "pivoted", reordered.view(), q, r);
    // Each pivot was the longest column left, so it bounds what remains of every later one.
    let slack = T::ONE + T::EPSILON * T::from_f64(LIMIT);
    let dominates = |k: usize| {
        let bound = r[(k, k)].abs() * slack + T::MIN_POSITIVE;
        (k..n).all(|j| r.view().block(k.., j..=j).norm_frobenius() <= bound)
    };
    check!(
        report,
        (0..m.min(n)).all(dominates),
        "a pivot was not the longest column"
    );
}

fn check_allocating<T: Real>(report: &mut Report, a: MatRef<T>) {
    let (plain, pivoted) = (decomp::qr(a).unwrap(), decomp::pivoted_qr(a).unwrap());
    let thin = (a.nrows(), a.nrows().min(a.ncols()));
    check!(report, plain.q.shape() == thin && pivoted.q.shape() == thin);
    check_factors(report, "plain", a, &plain.q, &plain.r);
    check_pivoted(report, a, &pivoted.q, &pivoted.r, &pivoted.order);
}

fn shapes(sweep: &Sweep) -> Vec<Shape> {
    let mut shapes = vec![
        (0, 0),
        (3, 0),
        (1, 1),
        (9, 1),
        (2, 2),
        (8, 8),
        (12, 9),
        (17, 17),
    ];
    shapes.extend(sweep.pick([(65, 65), (140, 33)], [(30, 30), (45, 13)]));
    shapes.extend(sweep.pick(None, Some((61, 7))));
    both_ways(&shapes)
}

#[test]
fn every_kind_and_shape() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(
            pairs(Kind::all(), shapes(sweep)),
            |&(kind, (m, n)), report| {
                check_allocating(report, kind.matrix::<T>(m, n, 1).view());
            },
        );
    }
    sweep!(everywhere(), check);
}

/// The product of a short column with a far shorter one underflows, though neither does by itself.
#[test]
fn each_column_is_accurate_however_short() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let (short, shortest) = (T::TINY.sqrt() * T::from_usize(64), T::TINY);
        let sizes = [T::ONE, short.binade(), shortest, T::ONE, T::ONE];
        sweep.each(0..sizes.len(), |&first, report| {
            let (a, size) = (Kind::Normal.matrix::<T>(200, 40, 1), |j| {
                sizes[(first + j) % 5]
            });
            let f = decomp::qr(&Mat::from_fn(200, 40, |i, j| a[(i, j)] * size(j))).unwrap();
            let r = Mat::from_fn(40, 40, |i, j| f.r[(i, j)] / size(j));
            check_factors(report, "in the columns' units", a.view(), &f.q, &r);
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn large_matrices_in_every_layout() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(
            pairs([(3001, 70), (150, 200)], LAYOUTS),
            |&((m, n), layout), report| {
                let a = Stored::new(Kind::Normal.matrix::<T>(m, n, 1).view(), layout, 0);
                check_allocating(report, a.view());
            },
        );
    }
    sweep!(default_setting(), check);
}

#[test]
fn thin_and_full_in_exact_scratch_full_of_nan() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(
            pairs(shapes(sweep), ["thin", "full"]),
            |&((m, n), size), report| {
                let a = Kind::Normal.matrix::<T>(m, n, 1);
                let k = if size == "full" { m } else { m.min(n) };
                let blank = || {
                    [(m, k), (k, n), (qr::scratch_len(m, n) + 1, 1)]
                        .map(|(m, n)| Mat::from_fn(m, n, |_, _| nan()))
                };

                let [mut q, mut r, mut scratch] = blank();
                qr::qr_into(&a, q.view_mut(), r.view_mut(), &mut scratch.col_mut(0)[1..]).unwrap();
                check_factors(report, "plain", a.view(), &q, &r);

                let ([mut q, mut r, mut scratch], mut order) = (blank(), vec![usize::MAX; n]);
                let scratch = &mut scratch.col_mut(0)[1..];
                qr::pivoted_into(&a, q.view_mut(), r.view_mut(), &mut order, scratch).unwrap();
                check_pivoted(report, a.view(), &q, &r, &order);
            },
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn pivoting_shows_the_rank() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(both_ways(&[(40, 40), (70, 40)]), |&(m, n), report| {
            let a = Kind::Rotated(Spectrum::LowRank).matrix::<T>(m, n, 1);
            let r = decomp::pivoted_qr(&a).unwrap().r;
            let cut_off = r[(0, 0)].abs() * T::EPSILON * T::from_usize(m.max(n));
            let rank = (0..40).filter(|&k| r[(k, k)].abs() > cut_off).count();
            check!(report, rank == 4, "rank {rank}");
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn bad_input_is_an_error() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let (mut a, report) = (Mat::from_fn(5, 3, |_, _| T::MAX), &mut sweep.report);
        let errors = |a: &Mat<T>| [decomp::qr(a).err(), decomp::pivoted_qr(a).err()];
        check!(
            report,
            errors(&a) == [Some(Error::Overflow), Some(Error::Overflow)]
        );
        a[(4, 1)] = nan();
        check!(
            report,
            errors(&a)
                .iter()
                .all(|e| *e == Some(Error::NotFinite { row: 4, col: 1 }))
        );

        let (a, needed) = (Mat::identity(5, 3), qr::scratch_len(5, 3));
        let into = |k, given| {
            let (mut q, mut r) = (Mat::zeros(5, 3), Mat::zeros(k, 3));
            qr::qr_into(&a, q.view_mut(), r.view_mut(), &mut vec![T::ZERO; given])
        };
        check!(
            report,
            into(3, 1) == Err(Error::ScratchTooShort { needed, given: 1 })
        );
        check!(
            report,
            matches!(into(5, needed), Err(Error::WrongShape { .. }))
        );
    }
    sweep!(default_setting(), check);
}
