//! What may be divided by: not a component that is rounding error, and any that is real.

use crate::sweep::hold_switches;
use core_mat::{Mat, Real, SparseMat, tuning};
use scree_tests::random::Random;
use scree_tests::yardstick::widened;
use stats::{Accumulator, Error, Keep, Pca, PcaOptions};

/// The fits from the table, from its sparse form and from a stream of its rows.
fn fits<T: Real>(options: PcaOptions<'_>, x: &Mat<T>) -> [Result<Pca<T>, Error>; 3] {
    let mut rows = Accumulator::new(x.ncols());
    rows.push(x).unwrap();
    let sparse = SparseMat::from_dense(x).unwrap();
    [
        options.fit(x),
        options.fit_sparse(&sparse),
        options.fit_accumulated(&rows),
    ]
}

fn assert_white<T: Real>(pca: &Pca<T>, x: &Mat<T>, tolerance: f64) {
    let (scores, k) = (widened(pca.transform(x).unwrap().view()), pca.components());
    let excess = scores.t() * &scores / (x.nrows() - 1) as f64 - Mat::identity(k, k);
    assert!(excess.norm_max() < tolerance, "{}", excess.norm_max());
}

/// Checks that the last component of `x` is empty, and no other.
fn assert_last_is_empty<T: Real>(x: &Mat<T>) {
    let component = x.ncols() - 1;
    let empty = Some(Error::EmptyComponent { component });
    for pca in fits(Pca::options(), x).map(Result::unwrap) {
        assert_eq!(pca.t_squared(x.rows(..1)).err(), empty);
        assert_eq!(pca.row_contributions(x.rows(..1)).err(), empty);
    }
    let whiten = Pca::options().whiten(true);
    assert_eq!(whiten.fit(x).err(), empty);
    assert_eq!(whiten.scale(true).fit(x).err(), empty);
    assert_white(
        &whiten.keep(Keep::Count(component)).fit(x).unwrap(),
        x,
        1e-3,
    );
}

#[test]
fn a_constraint_on_long_rows_leaves_an_empty_component() {
    fn check<T: Real>((n, p): (usize, usize)) {
        let random = &mut Random::new(p as u64);
        let normal = Mat::from_fn(n, p, |_, _| T::from_f64(random.normal()));
        let positive = Mat::from_fn(n, p, |_, _| T::from_f64(random.uniform().abs()));
        let sums = |x: &Mat<T>| Vec::from_iter((0..n).map(|i| x.rows(i..=i).entries().sum::<T>()));
        for x in [&normal, &positive] {
            let (sums, count) = (sums(x), T::from_usize(p));
            assert_last_is_empty(&Mat::from_fn(n, p, |i, j| x[(i, j)] - sums[i] / count));
            let with_total = |i, j| if j < p { x[(i, j)] } else { sums[i] };
            assert_last_is_empty(&Mat::from_fn(n, p + 1, with_total));
        }
        let sums = sums(&positive);
        assert_last_is_empty(&Mat::from_fn(n, p, |i, j| positive[(i, j)] / sums[i]));
    }
    let _switches = hold_switches();
    check::<f32>((2100, 384));
    check::<f32>((300, 7));
    check::<f64>((500, 100));
}

#[test]
fn components_in_tiny_units_are_real() {
    fn check<T: Real>((n, p): (usize, usize), count: usize, step: f64) {
        let random = &mut Random::new(1);
        let shared = random.normal_matrix(n, 1);
        // The first columns have a unit each, and the rest share the smallest.
        let unit = |j: usize| step.powi(1 - j.min(3) as i32);
        let entry = |i, j| T::from_f64(unit(j) * (5.0 + shared[(i, 0)] + random.normal()));
        let x = Mat::from_fn(n, p, entry);
        let options = Pca::options().whiten(true).keep(Keep::Count(count));
        for pca in fits(options, &x) {
            assert_white(&pca.unwrap(), &x, 1e-4);
        }
    }
    let _switches = hold_switches();
    for shrunk in [false, true] {
        tuning::shrink(shrunk);
        for (shape, count) in [((200, 6), 6), ((12, 40), 11), ((200, 150), 3)] {
            check::<f32>(shape, count, 1e8);
            check::<f64>(shape, count, 1e20);
        }
    }
}

#[test]
fn a_spread_of_some_hundred_roundings_is_real() {
    let (_switches, random) = (hold_switches(), &mut Random::new(1));
    let x = Mat::from_fn(2000, 100, |_, _| (1e4 + 0.2 * random.normal()) as f32);
    for pca in fits(Pca::options().whiten(true), &x) {
        assert_white(&pca.unwrap(), &x, 1e-3);
    }
}

/// A file may have been saved under a laxer rule, and must still open.
#[test]
fn a_saved_model_is_not_judged_again() {
    let _switches = hold_switches();
    let normal = Random::new(1).normal_matrix(500, 8);
    let mean = |i: usize| normal.rows(i..=i).entries().sum::<f64>() / 8.0;
    let x = Mat::from_fn(500, 8, |i, j| (normal[(i, j)] - mean(i)) as f32);
    assert!(Pca::options().whiten(true).fit(&x).is_err());
    let mut saved = serde_json::to_value(Pca::options().fit(&x).unwrap()).unwrap();
    (saved["whitened"], saved["noise"]) = (true.into(), 0.0.into());
    saved["deviations"][7] = 1e-8.into();
    let loaded: Pca<f32> = serde_json::from_value(saved).unwrap();
    assert_eq!(loaded.whitening().map(<[f32]>::len), Some(8));
}

/// The solver's error mixes the small axis with the empty one, along which the entries' rounding is large.
#[test]
fn whether_a_tiny_component_is_empty_does_not_depend_on_how_many_are_kept() {
    let _switches = hold_switches();
    for seed in 0..100 {
        let draws = Random::new(seed).normal_matrix(98, 2);
        let units = [(0, 1e-6), (0, 3e-7), (1, 1e6), (1, 1e6)];
        let x = Mat::from_fn(98, 4, |i, j| (draws[(i, units[j].0)] * units[j].1) as f32);
        let sparse = SparseMat::from_dense(&x).unwrap();
        let [few, all] = [Keep::Count(2), Keep::All].map(|keep| {
            let options = Pca::options().keep(keep).whiten(true);
            let is_empty = |fit| fit == Err(Error::EmptyComponent { component: 1 });
            [options.fit(&x), options.fit_sparse(&sparse)].map(is_empty)
        });
        assert_eq!(few, all, "seed {seed}");
    }
}
