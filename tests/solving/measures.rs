//! Rank, norms, subspaces, the pseudo-inverse, rotations and the generalized eigenproblem, each
//! against the properties that define it.

use crate::eps;
use crate::sweep::{Report, Sweep, both_ways, distance, everywhere, hold_switches, pairs};
use core_mat::{Mat, Real};
use decomp::{Cutoff, Error, pseudo_inverse};
use scree_tests::matrices::{geometric, rounded, with_singular_values};
use scree_tests::random::Random;
use scree_tests::solvers::first_wrong_sign;
use scree_tests::yardstick::{LIMIT, orthogonality, widened};

/// Checks that two matrices agree to LAPACK's ratio, for errors of `size`·ε.
fn near<T: Real>(report: &mut Report, what: &str, a: &Mat<T>, b: &Mat<T>, size: f64) {
    let error = distance(a.view(), widened(b.view()).view());
    report.under(what, error / (size * eps::<T>()), LIMIT);
}

#[test]
fn matrices_of_every_rank() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = both_ways(&[(0, 3), (1, 1), (6, 6), (45, 9), (33, 30)]);
        sweep.each(pairs(shapes, [0, 1, 2]), |&((m, n), halves), report| {
            let (side, rank) = (m.min(n), m.min(n) * halves / 2);
            let mut values = geometric(rank, 0.1);
            values.resize(side, 0.0);
            let a = with_singular_values::<T>(m, n, &values, 1);
            check!(
                report,
                decomp::rank(&a) == Ok(rank) && decomp::svd(&a).unwrap().rank() == rank
            );
            let mut close = |what, found: Result<T, Error>, exact: f64, size: f64| {
                report.under(
                    what,
                    (found.unwrap().to_f64() - exact).abs(),
                    LIMIT * size * eps::<T>(),
                )
            };
            close(
                "2-norm",
                decomp::norm_2(&a),
                values.first().map_or(0.0, |&s| s),
                1.0,
            );
            close(
                "nuclear norm",
                decomp::nuclear_norm(&a),
                values.iter().sum(),
                30.0,
            );
            if rank == side && side > 1 {
                close("condition", decomp::condition_number(&a), 10.0, 100.0);
            }

            let (null, range) = (decomp::null_space(&a).unwrap(), decomp::range(&a).unwrap());
            check!(
                report,
                (null.shape(), range.shape()) == ((n, n - rank), (m, rank))
            );
            report.under(
                "bases",
                orthogonality(null.view()) + orthogonality(range.view()),
                LIMIT,
            );
            near(
                report,
                "null space",
                &(&a * &null),
                &Mat::zeros(m, n - rank),
                1.0,
            );
            near(report, "range", &(&range * (range.t() * &a)), &a, 1.0);

            let mut lent = Mat::from_fn(n, m, |_, _| T::from_f64(f64::NAN));
            let mut scratch = vec![T::from_f64(f64::NAN); pseudo_inverse::scratch_len(m, n)];
            check!(
                report,
                pseudo_inverse::invert_into(&a, lent.view_mut(), &mut scratch) == Ok(rank)
            );
            for x in [lent, pseudo_inverse(&a).unwrap()] {
                let (ax, xa) = (&a * &x, &x * &a);
                near(report, "A·X·A", &(&ax * &a), &a, 10.0);
                near(report, "X·A·X", &(&xa * &x), &x, 100.0);
                near(report, "A·X", &ax, &ax.t().to_mat(), 10.0);
                near(report, "X·A", &xa, &xa.t().to_mat(), 10.0);
            }

            let f = decomp::polar(&a).unwrap();
            near(report, "Q·P", &(&f.q * &f.p), &a, 1.0);
            report.under(
                "Q",
                orthogonality(if m < n { f.q.t() } else { f.q.view() }),
                LIMIT,
            );
            let least = decomp::symmetric_eigenvalues(&f.p)
                .unwrap()
                .pop()
                .unwrap_or(T::ZERO);
            check!(
                report,
                f.p.t() == f.p.view() && least.to_f64() > -LIMIT * eps::<T>()
            );
        });
    }
    sweep!(everywhere(), check);
}

/// Full rank may be proved without an SVD. That must change no answer, however near the cut-off is.
#[test]
fn square_matrices_of_every_condition_and_size() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let huge = T::MAX.to_f64().sqrt();
        let cases = pairs(pairs([8, 17], 0..7), [1.0, huge, 1.0 / huge]);
        sweep.each(cases, |&((n, quarters), size), report| {
            let last = eps::<T>().powf(f64::from(quarters) / 4.0) / 2.0;
            let mut values = geometric(n - 1, 0.7);
            values.push(last);
            let unit = with_singular_values::<T>(n, n, &values, 2);
            let a = &unit * T::from_f64(size);
            let is_seen = quarters < 4;
            let cutoffs = [
                (Cutoff::Rounding, is_seen),
                (Cutoff::Relative(1.2 * last + 50.0 * eps::<T>()), false),
                (Cutoff::Absolute(0.6 * size), false),
            ];
            for (cutoff, is_kept) in cutoffs {
                let rank = n - usize::from(!is_kept);
                check!(report, cutoff.rank(&a) == Ok(rank), "{cutoff:?}");
                let x = cutoff.pseudo_inverse(&a).unwrap() * T::from_f64(size);
                let (ax, xa, condition) = (&unit * &x, &x * &unit, 1.0 / values[rank - 1]);
                let error = (ax.trace().to_f64() - rank as f64).abs();
                report.under("rank", error / (condition * eps::<T>()), LIMIT);
                near(report, "A·X", &ax, &ax.t().to_mat(), condition);
                near(report, "X·A", &xa, &xa.t().to_mat(), condition);
            }
            check!(report, Cutoff::Relative(-1.0).rank(&a).is_err());
            check!(report, Cutoff::Relative(-1.0).pseudo_inverse(&a).is_err());
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn the_cut_off_and_the_extremes() {
    let _switches = hold_switches();
    let tall = |last: f64| Mat::from_fn(10, 2, |i, j| if i == j { [1.0, last][j] } else { 0.0 });
    assert_eq!(decomp::rank(&tall(11.0 * f64::EPSILON)), Ok(2));
    assert_eq!(decomp::rank(tall(9.0 * f64::EPSILON).t()), Ok(1));
    assert_eq!(decomp::condition_number(&tall(0.0)), Ok(f64::INFINITY));
    let e = decomp::symmetric_eigen(&Mat::from_diagonal(&[2.0, 1.0, -8.0])).unwrap();
    assert!(e.rank() == 3 && f64::abs(e.condition_number() - 8.0) < 1e-14);
    assert_eq!(pseudo_inverse(&[[1e-320]]), Err(Error::Overflow));
    assert_eq!(
        decomp::nuclear_norm(&Mat::from_diagonal(&[f32::MAX; 2])),
        Err(Error::Overflow)
    );
    let large = with_singular_values::<f64>(700, 600, &geometric(600, 0.5), 1);
    assert!((decomp::norm_2(&large).unwrap() - 1.0).abs() < 1e-14);
}

#[test]
fn rotations_are_recovered_and_never_reflect() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(pairs([1, 2, 3, 4, 20], 0..4), |&(n, seed), report| {
            // A square of an orthogonal matrix has determinant +1.
            let mut random = Random::new(seed);
            let q = decomp::qr(&random.normal_matrix(n, n)).unwrap().q;
            let rotation = &q * &q;
            let mut stretch = Vec::from_iter((0..n).map(|i| (n - i) as f64));
            for sign in [1.0, -1.0] {
                stretch[n - 1] = sign * 0.25;
                let a = rounded::<T>((&rotation * Mat::from_diagonal(&stretch)).view());
                let found = decomp::nearest_rotation(&a).unwrap();
                near(
                    report,
                    "nearest",
                    &found,
                    &rounded(rotation.view()),
                    n as f64,
                );
            }
            let from = random.normal_matrix(50, n);
            let to = &from * rotation.t() + Mat::from_fn(50, n, |_, j| j as f64);
            let (from, to) = (rounded::<T>(from.view()), rounded::<T>(to.view()));
            let fit = decomp::kabsch(&from, &to).unwrap();
            near(
                report,
                "rotation",
                &fit.rotation,
                &rounded(rotation.view()),
                n as f64,
            );
            let shift = Mat::from_col_major(fit.translation, n, 1);
            near(
                report,
                "shift",
                &shift,
                &Mat::from_fn(n, 1, |j, _| T::from_usize(j)),
                n as f64,
            );
            report.under("rmsd", fit.rmsd.to_f64(), LIMIT * n as f64 * eps::<T>());
        });
    }
    sweep!(everywhere(), check);
    let _switches = hold_switches();
    let stretched = decomp::kabsch(&[[-1.0], [1.0]], &[[7.0], [13.0]]).unwrap();
    assert_eq!((stretched.translation, stretched.rmsd), (vec![10.0], 2.0));
    let (rows, cols) = (1, 2);
    assert_eq!(
        decomp::nearest_rotation(&[[1.0, 2.0]]),
        Err(Error::NotSquare { rows, cols })
    );
    let error = decomp::kabsch(&[[1.0]], &[[1.0, 2.0]]).unwrap_err();
    assert_eq!(error.to_string(), "`to` is 1×2, and should be 1×1");
}

#[test]
fn generalized_eigenpairs() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(
            pairs([0, 1, 2, 9, 70], [1.0, 1e10]),
            |&(n, unit), report| {
                let mut random = Random::new(1);
                let (g, h) = (random.normal_matrix(n, n), random.normal_matrix(3 * n, n));
                let a = rounded::<T>(((&g + g.t()) * unit).view());
                let b = rounded::<T>((h.t() * &h / unit).view());
                let e = decomp::generalized_eigen(&a, &b).unwrap();
                let (x, size) = (&e.vectors, n.max(1) as f64);
                near(
                    report,
                    "XᵀBX",
                    &(x.t() * (&b * x)),
                    &Mat::identity(n, n),
                    size,
                );
                let values = Mat::from_diagonal(&e.values);
                near(
                    report,
                    "XᵀAX",
                    &(x.t() * (&a * x)),
                    &values,
                    size * unit * unit,
                );
                check!(
                    report,
                    e.values.is_sorted_by(|a, b| a >= b) && first_wrong_sign(x.view()).is_none()
                );
            },
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn a_bad_second_matrix_is_named() {
    let _switches = hold_switches();
    let a = Mat::<f64>::identity(40, 40);
    let with = |place, value| {
        let mut b = a.clone();
        b[place] = value;
        decomp::generalized_eigen(&a, &b).unwrap_err().to_string()
    };
    let indefinite = "the matrix is not positive definite: its leading 31×31 block is not";
    assert_eq!(
        (with((30, 30), -1.0), with((30, 30), 0.0)),
        (indefinite.into(), indefinite.into())
    );
    assert!(with((5, 2), 0.5).starts_with("`b` is not symmetric: the entry at row 5, column 2"));
    assert!(with((5, 2), f64::NAN).starts_with("the entry of `b` at row 5, column 2"));
    for seed in 0..20 {
        let h = Random::new(seed).normal_matrix(1, 2);
        let singular = decomp::generalized_eigen(a.view().block(..2, ..2), &(h.t() * &h));
        assert_eq!(singular, Err(Error::NotPositiveDefinite { order: 2 }));
    }
    let error = decomp::generalized_eigen(&a, &[[1.0]]).unwrap_err();
    assert_eq!(error.to_string(), "`b` is 1×1, and should be 40×40");
}
