//! The eigenproblem of any square matrix: LAPACK's ratios, answers known another way, and the errors.

use crate::sweep::{Sweep, Tuning, default_setting, every_set, everywhere, hold_switches, pairs};
use core_mat::{Complex, Mat, MatMut, MatRef, Real, Scalar};
use decomp::{Balance, Eigen, Error, Hessenberg, eigen, eigenvalues, francis, schur};
use scree_tests::general::{
    Hard, Z, examine_eigen, examine_schur, judge_schur, similar, vector_ratio, wide,
};
use scree_tests::matrices::{Kind, Spectrum};
use scree_tests::random::Random;
use scree_tests::yardstick::{LIMIT, orthogonality, product_residual, worse};
use std::f64::consts::TAU;

#[derive(Clone, Copy, Debug)]
enum Family {
    Usual(Kind),
    Hard(Hard),
}

fn every_family() -> Vec<Family> {
    let usual = Kind::all().into_iter().map(Family::Usual);
    usual
        .chain(Hard::all().into_iter().map(Family::Hard))
        .collect()
}

fn examine<T: Scalar>(sweep: &mut Sweep, families: Vec<Family>, orders: &[usize]) {
    sweep.each(pairs(families, orders), |&(family, &n), report| {
        let a: Mat<T> = match family {
            Family::Usual(kind) => kind.matrix(n, n, n as u64),
            Family::Hard(hard) => hard.matrix(n, n as u64),
        };
        for verdict in [
            examine_eigen(a.view()),
            examine_schur(a.view(), &mut Random::new(1)),
        ] {
            check!(report, verdict.is_ok(), "{verdict:?}");
        }
    });
}

/// The farthest that an `exact` value is from those `found`, relative to its own modulus if that is over `least`.
fn farthest<R: Real>(found: &[Complex<R>], exact: &[Z], least: f64) -> f64 {
    let found = wide(MatRef::from(found));
    let distances = |x: &Z| Vec::from_iter(found.iter().map(|y| Scalar::abs(&(x - y))));
    let error =
        |x: &Z| distances(x).into_iter().fold(f64::MAX, f64::min) / Scalar::abs(x).max(least);
    exact.iter().map(error).fold(0.0, worse)
}

#[test]
fn every_family_in_every_type() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let orders = sweep.pick(&[0, 1, 2, 3, 4, 6, 19][..], &[10, 23]);
        examine::<T>(sweep, every_family(), orders);
    }
    sweep!(everywhere(), check);
    sweep_complex!(everywhere(), check);
}

#[test]
fn real_sizes() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let hard = [
            Hard::Cyclic,
            Hard::Grcar,
            Hard::HiddenJordan,
            Hard::CoupledExchanges,
        ];
        examine::<T>(sweep, hard.map(Family::Hard).into(), &[131]);
        let large = 800 / size_of::<T>().isqrt() / T::PARTS.pow(2) * T::PARTS;
        examine::<T>(sweep, vec![Family::Usual(Kind::Uniform)], &[57, large]);
    }
    sweep!(default_setting(), check);
    sweep_complex!(default_setting(), check);
}

#[test]
fn values_that_are_known() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let eps = T::Real::EPSILON.to_f64();
        sweep.each([3, 4, 8, 25], |&n, report| {
            let mut compare = |what, a: Mat<T>, exact: &dyn Fn(f64) -> Z| {
                let exact = Vec::from_iter((1..=n).map(|k| exact(k as f64)));
                let error = farthest(&eigenvalues(&a).unwrap(), &exact, 1.0);
                report.under(what, error / eps, LIMIT + n as f64);
            };
            compare("roots of unity", Hard::Cyclic.matrix(n, 1), &|k| {
                Z::cis(TAU * k / n as f64)
            });
            let cosine = |k: f64| 2.0 * (TAU * k / (2 * n + 2) as f64).cos();
            compare("cosines", Hard::Skew.matrix(n, 1), &|k| {
                Z::new(0.0, cosine(k))
            });
            compare("a triangle", Hard::Jordan.matrix(n, 1), &|_| Z::ONE);
            let a = Kind::Normal
                .symmetric::<T>(n, 2)
                .map(|x| x.over(Real::from_usize(n)));
            let real = decomp::symmetric_eigenvalues(&a).unwrap();
            compare("Hermitian", a, &|k| Z::from(real[k as usize - 1].to_f64()));
        });
    }
    sweep!(everywhere(), check);
    sweep_complex!(default_setting(), check);
}

/// The Hessenberg form of a matrix whose singular values fall steeply invites a scaling that harms it.
#[test]
fn values_alone_survive_a_harmful_balancing() {
    let (_switches, random, n) = (hold_switches(), &mut Random::new(1), 60);
    let falling = Mat::from_diagonal(&Vec::from_iter((0..n).map(|k| 0.5_f64.powi(k as i32))));
    let (scratch, mut unchecked) = (&mut vec![0.0; Hessenberg::<f64>::scratch_len(n)], 0.0);
    for _ in 0..3 {
        let a = random.normal_matrix(n, n) * &falling * random.normal_matrix(n, n);
        let h = Hessenberg::of(&a, scratch).unwrap().h().to_mat();
        // The least change to H that makes each value exact, in rounding errors.
        let distance = |&value: &Z| {
            let shifted = h.cast::<Z>() - Mat::identity(n, n) * value;
            decomp::singular_values(&shifted).unwrap()[n - 1] / (f64::EPSILON * h.norm())
        };
        let worst = |values: Vec<Z>| values.iter().map(distance).fold(0.0, worse);
        assert!(worst(eigenvalues(&h).unwrap()) < LIMIT && worst(lent_values(&h)) < LIMIT);
        let options = Eigen::options().balance(Balance::Unchecked);
        unchecked = worse(unchecked, worst(options.values(&h).unwrap()));
    }
    assert!(unchecked > LIMIT, "the matrices are not hard enough");

    // A scaling that helps is kept.
    let a = Hard::Companion.matrix::<f64>(40, 1);
    let options = Eigen::options().balance(Balance::Unchecked);
    assert_eq!(lent_values(&a), options.values(&a).unwrap());
}

fn lent_values(a: &Mat<f64>) -> Vec<Z> {
    let (mut re, mut im) = (vec![0.0; a.ncols()], vec![0.0; a.ncols()]);
    let scratch = &mut vec![0.0; francis::values_scratch_len(a.ncols())];
    francis::values_into(a, Balance::Auto, &mut re, &mut im, scratch).unwrap();
    re.into_iter()
        .zip(im)
        .map(|(re, im)| Z::new(re, im))
        .collect()
}

/// The entries beside the diagonal are far below the rounding error of the 1, and yet decide the small value.
#[test]
fn a_tiny_coupling_is_not_dropped_beside_a_tinier_value() {
    let _switches = hold_switches();
    let a = [[2.0, 1.0, 0.0], [1.0, 1.0, 1e-17], [0.0, 1e-17, 1e-60_f64]];
    let smallest = eigenvalues(&a).unwrap()[2];
    assert!((smallest.re / -2e-34 - 1.0).abs() < 1e-13, "{smallest}");
}

#[test]
fn balancing_finds_what_bad_units_hide() {
    let _switches = hold_switches();
    let a = Random::new(3).normal_matrix(9, 9);
    let exact = eigenvalues(&a).unwrap();
    let unit = |k: usize| 1e20_f64.powi(4 * k as i32 % 9);
    let in_units = Mat::from_fn(9, 9, |i, j| a[(i, j)] * unit(j) / unit(i));
    assert!(farthest(&eigenvalues(&in_units).unwrap(), &exact, 1.0) < 1e-13);
    assert!(farthest(&eigen(&in_units).unwrap().values, &exact, 1.0) < 1e-13);
    let unscaled = Eigen::options().balance(Balance::Permute).values(&in_units);
    assert!(farthest(&unscaled.unwrap(), &exact, 1.0) > 1e-3);

    // The ratio of these entries is beyond the range of the type.
    let apart = eigenvalues(&[[0.0, 1e200], [1e-200, 0.0]]).unwrap();
    assert!(farthest(&apart, &[Z::ONE, -Z::ONE], 0.0) < 1e-15);

    // The polynomial with the roots 1, 10⁻³, …, 10⁻¹⁵.
    let roots = Vec::from_iter((0..6).map(|k| Z::from(1e-3_f64.powi(k))));
    let mut coefficients = [1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    for root in &roots {
        (1..7)
            .rev()
            .for_each(|k| coefficients[k] -= root.re * coefficients[k - 1]);
    }
    let companion = Mat::from_fn(6, 6, |i, j| {
        if i == 0 {
            -coefficients[j + 1]
        } else {
            f64::from(i == j + 1)
        }
    });
    assert!(farthest(&eigenvalues(&companion).unwrap(), &roots, 0.0) < 1e-13);
    // Mending its vectors must not cost the small roots.
    let e = eigen(&companion).unwrap();
    assert!(
        farthest(&e.values, &roots, 0.0) < 1e-13
            && vector_ratio(companion.view(), &e.values, e.vectors.view()) < LIMIT
    );
}

#[test]
fn balancing_that_spoils_the_vectors_is_undone() {
    let _switches = hold_switches();
    let mut spoiled = 0;
    for (hard, n) in pairs(
        [
            Hard::NearlyNilpotent,
            Hard::NearlyTriangular,
            Hard::Companion,
        ],
        [5, 12, 30],
    ) {
        let a = hard.matrix::<f64>(n, 1);
        let ratio = |balance| {
            let e = Eigen::options().balance(balance).compute(&a).unwrap();
            vector_ratio(a.view(), &e.values, e.vectors.view())
        };
        assert!(ratio(Balance::Auto) < LIMIT, "{hard:?} {n}");
        spoiled += usize::from(ratio(Balance::Unchecked) > 10.0 * LIMIT);
    }
    assert!(spoiled > 0, "no case needs the check");

    // More vectors than are mended at a time, with no change to the values.
    let a = Hard::Companion.matrix::<f64>(40, 1);
    let unchecked = Eigen::options().balance(Balance::Unchecked).values(&a);
    let (e, unchecked) = (eigen(&a).unwrap(), unchecked.unwrap());
    assert!(vector_ratio(a.view(), &e.values, e.vectors.view()) < LIMIT && e.values == unchecked);
}

/// Pairs that are close, and far from normal, cannot always pass each other.
#[test]
fn an_exchange_that_would_be_inaccurate_is_refused() {
    let (_switches, random, mut refused) = (hold_switches(), &mut Random::new(1), 0);
    for _ in 0..400 {
        let mut t = Mat::<f64>::identity(4, 4);
        t.block_mut(..2, 2..).copy_from(&random.normal_matrix(2, 2));
        for k in [0, 2] {
            let skew = 10.0_f64.powf(3.0 * random.uniform());
            (t[(k, k + 1)], t[(k + 1, k)]) = (1e-4 * skew * skew, -1e-4 / skew / skew);
        }
        (t[(2, 2)], t[(3, 3)]) = (1.0 + 1e-9, 1.0 + 1e-9);
        let mut f = schur(&t).unwrap();
        refused += usize::from(f.reorder(|re, _| re > 1.0 + 5e-10) == Err(Error::Inaccurate));
        assert_eq!(judge_schur(t.view(), &f), Ok(()));
    }
    assert!(refused > 0);
}

#[test]
fn a_condition_says_how_far_a_value_moves() {
    let _switches = hold_switches();
    let a = Hard::Grcar.matrix::<Z>(14, 1);
    let e = Eigen::options().two_sided(&a).unwrap();
    for (j, s) in e.reciprocal_conditions.iter().enumerate() {
        let worst = e.left.view().column(j) * e.right.view().column(j).adjoint() * Z::from(1e-9);
        let moved = farthest(&eigenvalues(&(&a + worst)).unwrap(), &e.values[j..=j], 0.0);
        assert!((moved * Scalar::abs(&e.values[j]) * s / 1e-9 - 1.0).abs() < 1e-3);
    }
    let normal = Eigen::options()
        .two_sided(&Hard::Cyclic.matrix::<f64>(7, 1))
        .unwrap();
    assert!(normal.reciprocal_conditions.iter().all(|s| 1.0 - s < 1e-14));
}

#[test]
fn reordering_keeps_the_values_and_parts_them() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        sweep.each([2, 5, 12, 37], |&n, report| {
            let a = Kind::Normal.matrix::<T>(n, n, 5);
            let mut f = schur(&a).unwrap();
            let before = wide(MatRef::from(&f.values()[..])).into_vec();
            let (stable, others): (Vec<Z>, Vec<Z>) = before.iter().partition(|x| x.re < 0.0);
            check!(
                report,
                f.reorder(|re, _| re < T::Real::ZERO) == Ok(stable.len())
            );
            check!(report, judge_schur(a.view(), &f).is_ok());
            for (found, exact) in f.values().iter().zip([stable, others].concat()) {
                let error = farthest(&[*found], &[exact], 1.0) / T::Real::EPSILON.to_f64();
                report.under("a value's change", error, LIMIT * n as f64);
            }
        });
    }
    sweep!(every_set(Tuning::Normal), check);
    sweep_complex!(default_setting(), check);
}

#[test]
fn the_reduction_and_each_step_keep_the_matrix() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        sweep.each([3, 4, 17], |&n, report| {
            let (a, mut scratch) = (
                Kind::Normal.matrix::<T>(n, n, 2),
                vec![T::ZERO; Hessenberg::<T>::scratch_len(n)],
            );
            let mut form = Hessenberg::of(&a, &mut scratch).unwrap();
            for _ in 0..3 {
                let (h, z) = (form.h(), form.z());
                report.under(
                    "residual",
                    product_residual(a.view(), z, (h * z.adjoint()).view()),
                    LIMIT,
                );
                report.under("orthogonality", orthogonality(z), LIMIT);
                check!(
                    report,
                    (0..n).all(|j| h.col(j).iter().skip(j + 2).all(|x| *x == T::ZERO))
                );
                let mut rows = Vec::new();
                form.step(0..n, form.shifts(0..n), |row, _| rows.push(row));
                check!(report, rows == Vec::from_iter(0..n - 1));
            }
        });
    }
    sweep!(everywhere(), check);
    sweep_complex!(default_setting(), check);
}

#[test]
fn threads_and_layouts_change_no_bit() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let n = sweep.pick(290, 41);
        let a = Kind::Uniform.matrix::<T>(n, n, 1);
        let on = |threads, a: MatRef<T>| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            pool.unwrap()
                .install(|| Eigen::options().two_sided(a).unwrap())
        };
        let expected = on(1, a.view());
        check!(sweep.report, on(3, a.view()) == expected);
        check!(sweep.report, on(2, a.t().to_mat().t()) == expected);
    }
    sweep!(
        [default_setting(), every_set(Tuning::Shrunk)].concat(),
        check
    );
    sweep_complex!(every_set(Tuning::Shrunk), check);
}

#[test]
fn lent_memory_may_hold_anything_and_lie_anywhere() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(pairs([1, 2, 7, 16, 33], 0..3), |&(n, skip), report| {
            let (a, nan) = (
                Hard::Similar(Spectrum::Even).matrix::<T>(n, 1),
                T::from_f64(f64::NAN),
            );
            let [mut re, mut im] = [(); 2].map(|()| vec![nan; n]);
            let (mut left, mut scratch) = (
                Mat::from_fn(n, n, |_, _| nan),
                vec![nan; skip + francis::scratch_len(n)],
            );
            let (u, balance) = (Some(left.view_mut()), Balance::Unchecked);
            francis::eigen_into(&a, balance, &mut re, &mut im, u, None, &mut scratch[skip..])
                .unwrap();
            let e = Eigen::options().balance(balance).two_sided(&a).unwrap();
            for j in 0..n {
                let part = if im[j] < T::ZERO {
                    -e.left.view().im().column(j)
                } else {
                    e.left.view().re().column(j).to_mat()
                };
                check!(
                    report,
                    e.values[j] == Complex::new(re[j], im[j])
                        && part.as_slice() == left.view().col(j)
                );
            }
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn bad_input_is_named() {
    let _switches = hold_switches();
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let mut a = similar(&Mat::identity(5, 5), &mut Random::new(1));
        let mut z = wide(a.view());
        (a[(3, 1)], z[(3, 1)].im) = (bad, bad);
        let expected = Some(Error::NotFinite { row: 3, col: 1 });
        assert_eq!(
            [eigen(&a).err(), eigenvalues(&a).err(), schur(&a).err()],
            [expected; 3]
        );
        assert_eq!(
            [eigen(&z).err(), eigenvalues(&z).err(), schur(&z).err()],
            [expected; 3]
        );
    }
    assert_eq!(
        eigen(&[[1.0, 2.0]]).err(),
        Some(Error::NotSquare { rows: 1, cols: 2 })
    );
    let huge = [[f64::MAX; 2]; 2];
    assert_eq!(
        [eigenvalues(&huge).err(), schur(&huge).err()],
        [Some(Error::Overflow); 2]
    );
    let endless = MatRef::from_strides(&[1.0], 1 << 28, 1 << 28, 0, 0);
    assert_eq!(eigen(endless).err(), Some(Error::OutOfMemory));

    let (a, [mut re, mut im], mut v) = ([[1.0, 2.0], [3.0, 4.0]], [[0.0; 2]; 2], [0.0; 2]);
    let short = francis::values_into(&a, Balance::Auto, &mut re, &mut im, &mut []);
    assert_eq!(
        short,
        Err(Error::ScratchTooShort {
            needed: francis::values_scratch_len(2),
            given: 0
        })
    );
    let narrow = Some(MatMut::from_col_major(&mut v, 2, 1));
    let wrong = francis::eigen_into(&a, Balance::Auto, &mut re, &mut im, None, narrow, &mut []);
    assert!(matches!(
        wrong,
        Err(Error::WrongShape { name: "right", .. })
    ));

    let mut f = schur(&Mat::<f64>::identity(3, 3)).unwrap();
    f.t[(2, 0)] = 1.0;
    assert!(matches!(
        f.reorder(|_, _| true),
        Err(Error::InvalidOption { .. })
    ));
}
