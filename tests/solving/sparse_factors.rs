//! The sparse factorizations, against dense answers and against the known spectra of grids.

use crate::sweep::{Sweep, Tuning, every_set, hold_switches};
use core_mat::{Complex, Mat, Scalar, SparseMat};
use decomp::sparse::{self, Analysis, Ordering, Shifted};
use decomp::{Error, Monitor, Progress, Triangle};
use scree_tests::random::Random;
use scree_tests::sparse::{ORDERINGS, Values, check, grid, grid_eigenvalues};
use std::cell::RefCell;
use std::ops::ControlFlow;

fn agree_with_dense<T: Scalar>(sweep: &mut Sweep) {
    let (seeds, most) = sweep.pick((16, 150), (48, 50));
    sweep.each(0..seeds, |&seed: &usize, report| {
        let a = Values::ALL[seed % 4].matrix::<T>(&mut Random::new(seed as u64), most);
        let verdict = check(&a, ORDERINGS[seed / 4 % 4]);
        check!(report, verdict.is_ok(), "{verdict:?}");
    });
}

#[test]
fn solutions_inertia_and_determinants_agree_with_dense_ones() {
    sweep!(crate::sweep::everywhere(), agree_with_dense);
    sweep_complex!(every_set(Tuning::Shrunk), agree_with_dense);
}

/// The residual of (A − `shift`)·X = B, in rounding errors.
fn ratio(a: &SparseMat, shift: f64, x: &Mat<f64>, b: &Mat<f64>) -> f64 {
    let norm = a
        .map_values(f64::abs)
        .row_sums()
        .into_iter()
        .fold(0.0, f64::max);
    (a * x - x * shift - b).norm_max() / (norm * x.norm_max() * f64::EPSILON)
}

#[test]
fn a_grid_has_its_known_counts_and_determinant_at_any_shift() {
    let _switches = hold_switches();
    for sides in [&[70, 61][..], &[15, 14, 16]] {
        let (a, values) = (grid(sides), grid_eigenvalues(sides));
        let b = Random::new(1).uniform_matrix(a.nrows(), 3);
        let analysis = Analysis::with_ordering(&a, Ordering::NestedDissection).unwrap();
        // The last shift leaves a diagonal of nearly zero, so that many pivots are delayed.
        for shift in [0.0, 0.3, 2.1, 2.0 * sides.len() as f64 + 1e-4] {
            let shifted = Shifted::new(&a, shift, None);
            let f = analysis.ldlt(shifted).unwrap();
            assert_eq!(f.inertia().negative, values.partition_point(|&x| x < shift));
            assert_eq!(analysis.inertia(shifted), Ok(f.inertia()));
            let exact: f64 = values.iter().map(|x| (x - shift).abs().ln()).sum();
            assert!((f.log_determinant().log_abs - exact).abs() < 1e-8);
            assert!(ratio(&a, shift, &f.solve(&b).unwrap(), &b) < 4.0);
            assert!(shift > 0.0 || f.factor_entries() == analysis.factor_entries());
            assert!(shift < 4.0 || f.factor_entries() > analysis.factor_entries());
            assert_eq!(analysis.cholesky(shifted).is_ok(), shift == 0.0);
        }
    }
}

#[test]
fn a_pencil_is_factored_as_its_difference_would_be() {
    let _switches = hold_switches();
    let random = &mut Random::new(2);
    let k = grid(&[9, 7]).cast::<Complex<f64>>();
    let (n, x) = (k.nrows(), Complex::new(0.1, 0.2));
    let far = (20..n).flat_map(|i| [(i, i - 20, x), (i - 20, i, x.conj())]);
    let diagonal = (0..n).map(|i| (i, i, Complex::from(1.5 + random.uniform() / 2.0)));
    let m = SparseMat::from_triplets(n, n, Vec::from_iter(far.chain(diagonal))).unwrap();
    let b = random.uniform_matrix(n, 2).cast::<Complex<f64>>();
    let exact = decomp::solve(&(k.to_dense() - m.to_dense() * Complex::from(0.7)), &b).unwrap();

    let analysis = Analysis::new(Shifted::new(&k, 0.0, Some(&m))).unwrap();
    let found = analysis
        .ldlt(Shifted::new(&k, 0.7, Some(&m)))
        .unwrap()
        .solve(&b)
        .unwrap();
    assert!((&found - &exact).norm_max() < 1e-12 * exact.norm_max());
    assert_eq!(analysis.cholesky(&m).unwrap().inertia().positive, n);
    for triangle in [Triangle::Lower, Triangle::Upper] {
        let only = |a: &SparseMat<Complex<f64>>| {
            let is_read = |i, j| i == j || (i > j) == (triangle == Triangle::Lower);
            let spoil = |(i, j, x)| (i, j, if is_read(i, j) { x } else { f64::NAN.into() });
            SparseMat::from_triplets(n, n, a.entries().map(spoil)).unwrap()
        };
        let (k, m) = (only(&k), only(&m));
        let f = sparse::ldlt(Shifted::new(&k, 0.7, Some(&m)).triangle(triangle)).unwrap();
        assert_eq!(f.solve(&b).unwrap(), found);
    }
}

#[test]
fn the_units_of_the_variables_cost_a_definite_matrix_nothing() {
    let _switches = hold_switches();
    let (a, random) = (grid(&[12, 11]), &mut Random::new(3));
    let n = a.nrows();
    let units = Vec::from_iter((0..n).map(|_| 2.0_f64.powi(random.below(1000) as i32 - 500)));
    let entries = a.entries().map(|(i, j, x)| (i, j, x * units[i] * units[j]));
    let scaled = SparseMat::from_triplets(n, n, entries).unwrap();
    let exact = decomp::solve(&a.to_dense(), &vec![1.0; n]).unwrap();
    for f in [sparse::cholesky(&scaled), sparse::ldlt(&scaled)] {
        let x = f.unwrap().solve(&units).unwrap();
        assert!((0..n).all(|i| (x[(i, 0)] * units[i] / exact[(i, 0)] - 1.0).abs() < 1e-13));
    }
}

#[test]
fn the_bits_do_not_depend_on_the_threads() {
    let a = grid(&[13, 12, 11]);
    let b = Random::new(4).uniform_matrix(a.nrows(), 5);
    crate::assert_same_on_any_threads(|| {
        let analysis = Analysis::with_ordering(&a, Ordering::NestedDissection).unwrap();
        let factors = [
            analysis.cholesky(&a),
            analysis.ldlt(Shifted::new(&a, 3.3, None)),
        ];
        factors.map(|f| f.map(|f| (f.solve(&b), f.log_determinant())).unwrap())
    });
}

#[test]
fn the_orders_keep_the_factor_small() {
    let _switches = hold_switches();
    let flops = |a: &SparseMat, ordering| Analysis::with_ordering(a, ordering).unwrap().flops();
    let cube = grid(&[26, 26, 26]);
    let [auto, degree, dissection, natural] = ORDERINGS.map(|ordering| flops(&cube, ordering));
    assert!(degree < natural / 3.0 && dissection < 0.7 * degree && auto == dissection);

    // A star has no fill if its centre comes last, and is dense if that comes first.
    let n = 2000;
    let spokes = (1..n).flat_map(|i| [(0, i, 1.0), (i, 0, 1.0)]);
    let star = SparseMat::from_triplets(n, n, spokes).unwrap();
    assert_eq!(
        flops(&star, Ordering::Natural),
        (n * (n + 1) * (2 * n + 1) / 6) as f64
    );
    for ordering in [Ordering::MinimumDegree, Ordering::NestedDissection] {
        let analysis = Analysis::with_ordering(&star, ordering).unwrap();
        assert!(analysis.factor_entries() < 3 * n as u64);
        assert_eq!(analysis.permutation().last(), Some(0));
    }
}

#[test]
fn errors_name_their_cause_and_place() {
    let _switches = hold_switches();
    let of = |rows: [[f64; 3]; 3]| SparseMat::from_dense(&rows).unwrap();
    let good = of([[2.0, 1.0, 0.0], [1.0, 2.0, 0.0], [0.0, 0.0, 1.0]]);
    let skew = of([[2.0, 1.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 1.0]]);
    let wider = of([[2.0, 1.0, 0.5], [1.0, 2.0, 0.0], [0.5, 0.0, 1.0]]);
    let singular = of([[2.0, 1.0, 0.0], [1.0, 2.0, 0.0], [0.0, 0.0, 0.0]]);
    let infinite = good.map_values(|x| x / (2.0 - x));
    let (analysis, name) = (Analysis::new(&good).unwrap(), "mass");
    let fault = |k, shift, m| analysis.ldlt(Shifted::new(k, shift, m)).unwrap_err();
    assert_eq!(
        fault(&skew, 0.0, None),
        Error::NotSymmetric { row: 1, col: 0 }
    );
    assert_eq!(
        fault(&infinite, 0.0, None),
        Error::NotFinite { row: 0, col: 0 }
    );
    assert_eq!(
        fault(&wider, 0.0, None),
        Error::OutsidePattern { row: 0, col: 2 }
    );
    assert_eq!(fault(&singular, 0.0, None), Error::Singular { col: 2 });
    assert_eq!(
        fault(&good, 1.0, Some(&skew)),
        Error::ArgumentNotSymmetric {
            name,
            row: 1,
            col: 0
        }
    );
    assert_eq!(
        fault(&good, 1.0, Some(&infinite)),
        Error::ArgumentNotFinite {
            name,
            row: 0,
            col: 0
        }
    );
    assert_eq!(fault(&good, f64::MAX, Some(&good)), Error::Overflow);
    assert!(matches!(
        fault(&good, f64::NAN, None),
        Error::InvalidOption { .. }
    ));
    let (small, wide) = (grid(&[2]), SparseMat::<f64>::identity(2, 3).unwrap());
    assert!(matches!(
        fault(&small, 0.0, None),
        Error::WrongShape { name: "a", .. }
    ));
    assert!(matches!(
        fault(&good, 0.0, Some(&small)),
        Error::WrongShape { name: "mass", .. }
    ));
    assert_eq!(
        Analysis::new(&wide).unwrap_err(),
        Error::NotSquare { rows: 2, cols: 3 }
    );
    let indefinite = analysis.cholesky(Shifted::new(&good.map_values(|x| 3.0 - x), 0.0, None));
    assert_eq!(
        indefinite.unwrap_err(),
        Error::NotPositiveDefinite { order: 2 }
    );
    assert_eq!(analysis.inertia(&singular).unwrap().zero, 1);

    let f = analysis.cholesky(&good.map_values(|x| x * 1e-300)).unwrap();
    assert!(matches!(
        f.solve(&[1.0]),
        Err(Error::WrongShape { name: "b", .. })
    ));
    assert!(matches!(
        f.solve(&[1.0, f64::NAN, 1.0]),
        Err(Error::ArgumentNotFinite { row: 1, .. })
    ));
    assert_eq!(f.solve(&[1e300; 3]), Err(Error::Overflow));
    assert_eq!(f.solve(&Mat::zeros(3, 0)).unwrap().shape(), (3, 0));

    let empty = sparse::ldlt(&SparseMat::<f64>::identity(0, 0).unwrap()).unwrap();
    assert_eq!(empty.solve(&Mat::zeros(0, 2)).unwrap().shape(), (0, 2));
    assert_eq!(empty.log_determinant().log_abs, 0.0);
}

#[test]
fn a_monitor_sees_the_work_advance_and_can_cancel_it() {
    let _switches = hold_switches();
    let (a, seen) = (grid(&[60, 60]), RefCell::new(Vec::new()));
    let analysis = Analysis::new(&a).unwrap();
    let watch = |progress: Progress| {
        seen.borrow_mut().push(progress.done);
        ControlFlow::Continue(())
    };
    analysis
        .monitored(Monitor::new(&watch))
        .cholesky(&a)
        .unwrap();
    let seen = seen.take();
    assert!(seen.is_sorted() && seen.len() > 3 && seen.last() == Some(&100));
    let stopped = analysis
        .monitored(Monitor::new(&|_| ControlFlow::Break(())))
        .inertia(&a);
    assert_eq!(stopped, Err(Error::Cancelled));
}
