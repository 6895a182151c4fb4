//! The smallest eigenvalues, the nearest, and a mass matrix, against closed forms and dense answers.

use super::{both_tunings, eps, examine_pairs, examine_values, grid, symmetric, wanted, widen};
use crate::Opaque;
use crate::sweep::{Sweep, default_setting, hold_switches, pairs};
use core_mat::{Mat, Operator, Real, Scalar, SparseMat};
use decomp::TruncatedEigen;
use decomp::TruncatedMethod::{Auto, Dense, Lanczos, ShiftInvert};
use decomp::Which::{Largest, Magnitude, Near, Smallest};
use scree_tests::matrices::Kind;
use scree_tests::soak::spectrum::error_of;

#[test]
fn the_modes_of_grids() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let shapes: [&[usize]; 3] = sweep.pick(
            [&[700], &[30, 30], &[8, 8, 8]],
            [&[90], &[9, 9], &[4, 4, 4]],
        );
        // The offsets make it indefinite, and crowd its values far from zero.
        let problems = [
            (false, 0.0, Smallest),
            (true, 0.0, Smallest),
            (true, 0.0, Near(0.0)),
            (false, 0.0, Near(1.3)),
            (true, -3.0, Smallest),
            (true, 16.0, Smallest),
        ];
        sweep.each(
            pairs(shapes, problems),
            |&(sides, (is_free, offset, which)), report| {
                let (a, exact) = grid::<T>(sides, is_free, offset);
                let e = TruncatedEigen::options()
                    .which(which)
                    .compute(&a, 12)
                    .unwrap();
                check!(report, e.method == ShiftInvert && e.is_certified);
                check!(report, e.iterations < 300, "{} iterations", e.iterations);
                examine_values::<T>(
                    report,
                    &e.values,
                    &wanted(&exact, which, 12),
                    1e4 * eps::<T>(),
                );
                examine_pairs(report, &a, None, &e, 12.0 + offset.abs());
            },
        );
    }
    sweep!(both_tunings(), check);
    sweep_complex!(default_setting(), check);
}

/// A start that lacks the lowest of some close modes has a tiny residual at once. Only the count shows the miss.
#[test]
fn the_count_finds_a_mode_that_the_start_lacks() {
    let (_switches, n) = (hold_switches(), 400);
    for (close, gap) in pairs([2, 12, 40], [1e-9, 1e-7]) {
        let value = |i: usize| {
            if i < close {
                1.0 + gap * i as f64
            } else {
                i as f64
            }
        };
        let a = SparseMat::from_diagonal(&Vec::from_iter((0..n).map(value))).unwrap();
        let start = Mat::from_fn(n, 1, |i, _| f64::from(i == 1));
        let options = TruncatedEigen::options().which(Smallest).start(&start);
        let e = options.method(ShiftInvert).compute(&a, 1).unwrap();
        assert!(
            e.is_certified && (e.values[0] - 1.0).abs() < gap / 10.0,
            "{close}, {gap}: {e:?}"
        );
    }
}

#[test]
fn small_values_have_all_their_digits() {
    fn beam<T: Real>(sweep: &mut Sweep) {
        // The square of the second difference. Its condition is 10¹⁴ at order 5000, and 10⁶ at order 50.
        sweep.each(
            [if eps::<T>() < 1e-10 { 5000 } else { 50 }],
            |&n, report| {
                let (root, values) = grid::<T>(&[n], false, 0.0);
                let e = TruncatedEigen::options()
                    .which(Smallest)
                    .compute(&root * &root, 10)
                    .unwrap();
                let exact = Vec::from_iter(values[..10].iter().rev().map(|value| value * value));
                examine_values::<T>(report, &e.values, &exact, 0.0);
                check!(report, e.is_certified);
            },
        );
    }
    sweep!(default_setting(), beam);
    fn plate<T: Real>(sweep: &mut Sweep) {
        sweep.each([false, true], |&is_free, report| {
            let (a, exact) = grid::<T>(&[150, 60], is_free, 0.0);
            let e = TruncatedEigen::options()
                .which(Smallest)
                .compute(&a, 3)
                .unwrap();
            examine_values::<T>(
                report,
                &e.values,
                &wanted(&exact, Smallest, 3),
                1e4 * eps::<T>(),
            );
        });
    }
    sweep!(default_setting(), plate);
}

#[test]
fn supports_of_huge_stiffness_hold_like_edges() {
    let _switches = hold_switches();
    let (free, _) = grid::<f64>(&[402], true, 0.0);
    let supports = SparseMat::from_triplets(402, 402, [(0, 0, 1e30), (401, 401, 1e30)]).unwrap();
    let e = TruncatedEigen::options()
        .which(Smallest)
        .compute(&free + &supports, 5)
        .unwrap();
    let exact = wanted(&grid::<f64>(&[400], false, 0.0).1, Smallest, 5);
    assert!(e.is_certified && (0..5).all(|i| (e.values[i] / exact[i] - 1.0).abs() < 1e-12));
}

#[test]
fn masses_whole_and_semidefinite() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        sweep.each(
            pairs([false, true], [Smallest, Near(0.37)]),
            |&(is_singular, which), report| {
                let n = 301;
                let (a, values) = grid::<T>(&[n], false, 0.0);
                let (mass, exact) = if is_singular {
                    // Two springs through a point with no mass are one of half the stiffness.
                    let halves = grid::<T>(&[n / 2], false, 0.0)
                        .1
                        .into_iter()
                        .map(|value| value / 2.0);
                    (
                        symmetric::<T>(n, (1..n).step_by(2).map(|i| (i, i, 1.0))),
                        Vec::from_iter(halves),
                    )
                } else {
                    // This one is 4·I − A, which is definite and nearly singular.
                    let upper = (0..n)
                        .map(|i| (i, i, 2.0))
                        .chain((1..n).map(|i| (i - 1, i, 1.0)));
                    (
                        symmetric(n, upper),
                        Vec::from_iter(values.iter().map(|value| value / (4.0 - value))),
                    )
                };
                let options = TruncatedEigen::options().which(which).mass(&mass);
                let e = options.compute(&a, 9).unwrap();
                examine_values::<T>(report, &e.values, &wanted(&exact, which, 9), 0.0);
                examine_pairs(report, &a, Some(&mass), &e, 8.0);
                check!(report, e.is_certified);
            },
        );
    }
    sweep!(both_tunings(), check);
    sweep_complex!(default_setting(), check);
}

#[test]
fn a_constraint_leaves_the_values_of_what_is_free() {
    let _switches = hold_switches();
    // A multiplier holds the first point of a chain, which makes the matrix indefinite.
    let (chain, _) = grid::<f64>(&[201], false, 0.0);
    let held = chain.entries().chain([(0, 201, 1.0), (201, 0, 1.0)]);
    let a = SparseMat::from_triplets(202, 202, Vec::from_iter(held)).unwrap();
    let mass = symmetric::<f64>(202, (0..201).map(|i| (i, i, 1.0)));
    let options = TruncatedEigen::options().mass(&mass);
    let e = options.which(Near(0.0)).compute(&a, 4).unwrap();
    let exact = wanted(&grid::<f64>(&[200], false, 0.0).1, Smallest, 4);
    assert!(e.is_certified && (0..4).all(|i| (e.values[i] / exact[i] - 1.0).abs() < 1e-12));
}

#[test]
fn every_storage_and_method_agrees_with_the_dense_solver() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let parts = [
            Largest,
            Smallest,
            Magnitude,
            Near(0.3),
            Near(1e30),
            Near(-1e30),
        ];
        sweep.each(pairs(parts, [false, true]), |&(which, has_mass), report| {
            let (n, k) = (70, 5);
            let dense = Kind::Uniform.symmetric::<T>(n, 3);
            let (sparse, mass) = (
                SparseMat::from_dense(&dense).unwrap(),
                grid::<T>(&[n], false, 1.0).0,
            );
            let exact = widen(&match has_mass {
                true => {
                    decomp::generalized_eigen(&dense, &mass.to_dense())
                        .unwrap()
                        .values
                }
                false => decomp::symmetric_eigenvalues(&dense).unwrap(),
            });
            let meant = match which {
                Near(centre) if centre > 1e9 => Largest,
                Near(centre) if centre < -1e9 => Smallest,
                _ => which,
            };
            let mass = has_mass.then_some(&mass as &dyn Operator<T>);
            let options = TruncatedEigen::options().which(which);
            let options = mass.map_or(options, |mass| options.mass(mass));
            let given: [&dyn Operator<T>; 3] = [&dense, &sparse, &Opaque(&dense)];
            let iterative = if matches!(which, Near(_)) {
                ShiftInvert
            } else {
                Lanczos
            };
            for (a, method) in pairs(given, [Auto, iterative])
                .into_iter()
                .chain([(given[1], Dense)])
            {
                let e = options.method(method).compute(a, k).unwrap();
                let error = error_of(&widen(&e.values), &exact, meant);
                report.under("a value", error, 20.0 * options.tolerance_for((n, n)));
                examine_pairs(report, a, mass, &e, 60.0);
            }
        });
    }
    sweep!(default_setting(), check);
    sweep_complex!(default_setting(), check);
}

#[test]
fn the_count_finds_what_the_start_hides() {
    let _switches = hold_switches();
    // At this tolerance the search stops before the noise in the start shows the three lowest.
    let value = |i: usize| {
        if i < 3 {
            1.0
        } else {
            1.01 + (i - 3) as f64 * 1e3
        }
    };
    let a = symmetric::<f64>(400, (0..400).map(|i| (i, i, value(i))));
    let start = Mat::from_fn(400, 8, |i, j| f64::from(i == j + 3));
    for (which, k) in pairs([Smallest, Near(0.9)], [1, 2, 4]) {
        let e = TruncatedEigen::options()
            .which(which)
            .start(&start)
            .tolerance(1e-5)
            .compute(&a, k)
            .unwrap();
        assert!(
            e.is_certified && (0..k).all(|i| (e.values[k - 1 - i] - value(i)).abs() < 1e-5),
            "{:?}",
            e.values
        );
    }
    // Each of 30 separate chains has a zero.
    let (a, exact) = grid::<f64>(&[20], true, 0.0);
    let copies = (0..30).flat_map(|c| {
        a.entries()
            .map(move |(i, j, x)| (20 * c + i, 20 * c + j, x))
    });
    let a = SparseMat::from_triplets(600, 600, Vec::from_iter(copies)).unwrap();
    let e = TruncatedEigen::options()
        .which(Smallest)
        .compute(&a, 33)
        .unwrap();
    assert!(e.is_certified && e.values[3..].iter().all(|value| value.abs() < 1e-20));
    assert!(
        e.values[..3]
            .iter()
            .all(|value| (value / exact[1] - 1.0).abs() < 1e-12)
    );
}
