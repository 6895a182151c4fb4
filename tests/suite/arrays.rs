//! The array and batch interfaces, judged like any other solver.

use crate::layouts::nan;
use crate::sweep::{Report, Sweep, Tuning, default_setting, every_set};
use core_mat::{Mat, MatRef, Real};
use decomp::{Error, batch, fixed};
use scree_tests::matrices::{Kind, rounded};
use scree_tests::random::Random;
use scree_tests::solvers::{Answer, Job, Solver, bits};
use std::array::from_fn;

fn array<T: Real, const M: usize, const N: usize>(a: &Mat<T>) -> [[T; N]; M] {
    from_fn(|i| from_fn(|j| a[(i, j)]))
}

/// Several matrices of every kind, so that unlike ones share a register.
fn samples<T: Real>(make: impl Fn(Kind, u64) -> Mat<T>) -> Vec<Mat<T>> {
    (0..8)
        .flat_map(|seed| Kind::all().into_iter().map(move |kind| (kind, seed)))
        .map(|(kind, seed)| make(kind, seed))
        .collect()
}

/// Judges the factors U (none for an eigenproblem), s and V. Small ratios prove the values.
fn judge<T: Real>(report: &mut Report, a: &Mat<T>, u: Option<MatRef<T>>, s: &[T], v: MatRef<T>) {
    let k = a.nrows().min(a.ncols());
    let answer = Answer {
        solver: if u.is_some() {
            Solver::SVD[0]
        } else {
            Solver::EIGEN[0]
        },
        left: u.map(|u| u.cols(..k).to_mat()),
        values: s[..k].to_vec(),
        right: Some(v.cols(..k).to_mat()),
    };
    let verdict = answer.judge(
        a.view(),
        Job::Vectors,
        &Vec::from_iter(s[..k].iter().map(|x| x.to_f64())),
    );
    check!(report, verdict.is_ok(), "{verdict:?} on {a:?}");
    check!(report, s[k..].iter().all(|&x| x == T::ZERO));
    report.under(
        "V is orthogonal",
        scree_tests::yardstick::orthogonality(v),
        50.0,
    );
}

fn check_svd<T: Real, const M: usize, const N: usize>(report: &mut Report) {
    let matrices = samples::<T>(|kind, seed| kind.matrix(M, N, seed));
    let arrays: Vec<[[T; N]; M]> = matrices.iter().map(array).collect();
    let all = batch::svd(&arrays);
    check!(report, all.failures.is_empty());
    for (k, a) in matrices.iter().enumerate() {
        let one = fixed::svd(&arrays[k]).unwrap();
        judge(report, a, Some((&one.u).into()), &one.s, (&one.v).into());
        judge(
            report,
            a,
            Some((&all.u[k]).into()),
            &all.s[k],
            (&all.v[k]).into(),
        );
    }
}

fn check_eigen<T: Real, const N: usize>(report: &mut Report) {
    let matrices = samples::<T>(|kind, seed| kind.symmetric(N, seed));
    let arrays: Vec<[[T; N]; N]> = matrices.iter().map(array).collect();
    let all = batch::symmetric_eigen(&arrays);
    check!(report, all.failures.is_empty());
    for (k, a) in matrices.iter().enumerate() {
        let one = fixed::symmetric_eigen(&arrays[k]).unwrap();
        judge(report, a, None, &one.values, (&one.vectors).into());
        judge(report, a, None, &all.values[k], (&all.vectors[k]).into());
    }
}

#[test]
fn every_kind_as_arrays_and_batches() {
    fn check<T: Real>(Sweep { report, .. }: &mut Sweep) {
        check_svd::<T, 2, 2>(report);
        check_svd::<T, 3, 3>(report);
        check_svd::<T, 4, 1>(report);
        check_svd::<T, 9, 5>(report);
        check_svd::<T, 2, 4>(report);
        check_eigen::<T, 2>(report);
        check_eigen::<T, 3>(report);
        check_eigen::<T, 8>(report);
    }
    sweep!(every_set(Tuning::Normal), check);
}

/// Entries from −2 to 2 give every tie, zero and singularity that a closed form can meet.
#[test]
fn every_small_integer_two_by_two() {
    fn check<T: Real>(Sweep { report, .. }: &mut Sweep) {
        for code in 0..625_u32 {
            let a = Mat::from_fn(2, 2, |i, j| {
                T::from_f64(f64::from(code / 5_u32.pow((2 * i + j) as u32) % 5) - 2.0)
            });
            let f = fixed::svd::<T, 2, 2>(&array(&a)).unwrap();
            judge(report, &a, Some((&f.u).into()), &f.s, (&f.v).into());
            match fixed::symmetric_eigen::<T, 2>(&array(&a)) {
                Ok(e) => judge(report, &a, None, &e.values, (&e.vectors).into()),
                Err(error) => check!(
                    report,
                    a[(0, 1)] != a[(1, 0)] && error == Error::NotSymmetric { row: 1, col: 0 }
                ),
            }
        }
    }
    sweep!(default_setting(), check);
}

/// The same for order 3, whose closed form also meets every pattern of equal and of nearly equal values.
#[test]
fn three_by_three_with_ties_and_clusters() {
    fn check<T: Real>(Sweep { report, .. }: &mut Sweep) {
        let integers = (0..3_u32.pow(9)).step_by(5).map(|code| {
            Mat::from_fn(3, 3, |i, j| {
                f64::from(code / 3_u32.pow((3 * i + j) as u32) % 3) - 1.0
            })
        });
        let clusters = (0..1200_u64).map(|seed| {
            let gap = 0.5_f64.powi(seed as i32 / 20);
            let values = [
                [1.0, 1.0 - gap, 0.3],
                [1.0, gap, 0.0],
                [1.0 + gap, 1.0, 1.0 - gap],
                [1.0, 1.0, gap],
                [1.0, 0.5, gap],
            ];
            Random::new(seed).rotate_symmetric(Mat::from_diagonal(&values[seed as usize % 5]))
        });
        for a in integers.chain(clusters).map(|a| rounded::<T>(a.view())) {
            let f = fixed::svd::<T, 3, 3>(&array(&a)).unwrap();
            judge(report, &a, Some((&f.u).into()), &f.s, (&f.v).into());
            let a = &a + a.t();
            let e = fixed::symmetric_eigen::<T, 3>(&array(&a)).unwrap();
            judge(report, &a, None, &e.values, (&e.vectors).into());
        }
    }
    sweep!(default_setting(), check);
}

#[test]
fn a_matrix_gets_the_same_bits_in_any_company() {
    fn check<T: Real>(Sweep { report, .. }: &mut Sweep) {
        let arrays: Vec<[[T; 3]; 3]> = samples::<T>(|kind, seed| kind.matrix(3, 3, seed))
            .iter()
            .map(array)
            .collect();
        let all = batch::svd(&arrays.repeat(5));
        let of = |f: &batch::Svd<T, 3, 3>, k: usize| {
            bits(
                f.s[k]
                    .iter()
                    .chain(f.u[k].as_flattened())
                    .chain(f.v[k].as_flattened()),
            )
        };
        for k in 0..all.s.len() {
            check!(
                report,
                of(&all, k) == of(&batch::svd(&[arrays[k % arrays.len()]]), 0),
                "matrix {k}"
            );
        }
    }
    sweep!(every_set(Tuning::Normal), check);
}

#[test]
fn bad_matrices_are_listed_and_spoil_nothing() {
    fn check<T: Real>(Sweep { report, .. }: &mut Sweep) {
        let good: Vec<[[T; 3]; 3]> = (0..900)
            .map(|seed| array(&Kind::Normal.symmetric(3, seed)))
            .collect();
        let mut mixed = good.clone();
        mixed[5][2][1] = nan();
        mixed[6][0][2] = T::from_f64(f64::INFINITY);
        mixed[400][1][0] += T::HALF;
        mixed[899] = [[T::MAX; 3]; 3];
        let expected = [
            (5, Error::NotFinite { row: 2, col: 1 }),
            (6, Error::NotFinite { row: 0, col: 2 }),
            (400, Error::NotSymmetric { row: 1, col: 0 }),
            (899, Error::Overflow),
        ];
        let (clean, found) = (
            batch::symmetric_eigen(&good),
            batch::symmetric_eigen(&mixed),
        );
        check!(report, found.failures == expected, "{:?}", found.failures);
        check!(
            report,
            batch::svd(&mixed).failures == [expected[0], expected[1], expected[3]]
        );
        for k in 0..good.len() {
            match expected.iter().find(|failure| failure.0 == k) {
                Some(&(_, error)) => {
                    check!(report, found.values[k].iter().all(|x| !x.is_finite()));
                    check!(report, fixed::symmetric_eigen(&mixed[k]) == Err(error));
                }
                None => check!(report, found.vectors[k] == clean.vectors[k]),
            }
        }
        for (bad, error) in [
            (
                [[T::ONE, nan()], [T::ONE; 2]],
                Error::NotFinite { row: 0, col: 1 },
            ),
            ([[T::MAX; 2]; 2], Error::Overflow),
        ] {
            check!(
                report,
                fixed::svd(&bad) == Err(error) && fixed::symmetric_eigen(&bad) == Err(error)
            );
        }
        check!(report, batch::svd::<T, 3, 3>(&[]).s.is_empty());
    }
    sweep!(every_set(Tuning::Normal), check);
}
