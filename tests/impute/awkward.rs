//! Empty rows, constant columns, extreme units and tiny tables.

use core_mat::{Mat, MatRef, Real};
use scree_tests::matrices::rounded;
use scree_tests::random::Random;
use stats::impute::{Error, ImputeOptions, Imputer, Method, impute};

use crate::reference::mean_and_deviation;
use crate::{METHODS, distance, table, with_gaps};

fn sample() -> Mat<f64> {
    with_gaps(&table((40, 7), 2, 0.3, 1), 15, 1)
}

/// The default, and each method.
fn every_way() -> impl Iterator<Item = ImputeOptions<'static>> {
    let given = METHODS.map(|method| Imputer::options().method(method));
    given
        .into_iter()
        .chain([Imputer::options(), Imputer::options().method(Method::Blend)])
}

#[test]
fn observed_cells_come_back_bit_for_bit() {
    fn check<T: Real>() {
        let mut x = rounded::<T>(sample().view());
        (x[(0, 0)], x[(1, 1)]) = (-T::ZERO, T::MIN_POSITIVE * T::EPSILON);
        for options in every_way() {
            let result = options.fit(&x).unwrap();
            for filled in [&result.filled, &result.imputer.fill(&x).unwrap()] {
                for (old, new) in x.as_slice().iter().zip(filled.as_slice()) {
                    let (old, new) = (old.to_f64(), new.to_f64());
                    assert!(new.is_finite() && (old.is_nan() || old.to_bits() == new.to_bits()));
                }
            }
        }
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn the_layout_changes_nothing() {
    let x = sample();
    let by_rows = x.t().to_mat().into_vec();
    assert_eq!(impute(MatRef::from_row_major(&by_rows, 40, 7)), impute(&x));
}

#[test]
fn an_empty_row_gets_the_means_and_changes_nothing_else() {
    let x = sample();
    let longer = Mat::from_fn(41, 7, |i, j| if i == 0 { f64::NAN } else { x[(i - 1, j)] });
    let means = Mat::from_fn(1, 7, |_, j| mean_and_deviation(x.col(j)).0);
    for options in every_way().flat_map(|o| [o, o.center(false).scale(false)]) {
        let result = options.fit(&longer).unwrap();
        assert!(distance(&result.filled.rows(..1).to_mat(), &means) < 1e-13);
        let rest = result.filled.rows(1..).to_mat();
        assert!(distance(&rest, &options.fit(&x).unwrap().filled) < 1e-9);
        let alone = result.imputer.fill(longer.rows(..1)).unwrap();
        assert_eq!(alone.view(), result.filled.rows(..1));
    }
}

#[test]
fn a_constant_column_gets_its_constant_and_changes_nothing_else() {
    let x = sample();
    let wider = Mat::from_fn(40, 9, |i, j| match j {
        0 if i % 4 != 0 => 0.1,
        1 if i == 7 => -3.0,
        0 | 1 => f64::NAN,
        _ => x[(i, j - 2)],
    });
    for options in every_way() {
        let result = options.fit(&wider).unwrap();
        for filled in [&result.filled, &result.imputer.fill(&wider).unwrap()] {
            assert!(filled.col(0) == [0.1; 40] && filled.col(1) == [-3.0; 40]);
        }
        assert_eq!(
            result.filled.cols(2..),
            options.fit(&x).unwrap().filled.view()
        );
    }
}

#[test]
fn units_and_origins_do_not_matter() {
    // Multiples of 1/64 survive the shift exactly.
    let x = Mat::from_fn(40, 7, |i, j| (sample()[(i, j)] * 64.0).round() / 64.0);
    let units = [1e300, 1e-300, 1.0, 1e-5, 1e150, 1.0, 1e306];
    let origin = |j| if j == 2 { 1e9 } else { 0.0 };
    let moved = Mat::from_fn(40, 7, |i, j| x[(i, j)] * units[j] + origin(j));
    for options in every_way() {
        let filled = options.fit(&moved).unwrap().filled;
        let back = Mat::from_fn(40, 7, |i, j| (filled[(i, j)] - origin(j)) / units[j]);
        assert!(
            distance(&back, &options.fit(&x).unwrap().filled) < 1e-6,
            "{options:?}"
        );
    }
}

#[test]
fn a_table_without_gaps_still_fits_an_imputer() {
    let full = table((200, 60), 2, 0.01, 2);
    let x = with_gaps(&full, 10, 2);
    for options in every_way() {
        let result = options.fit(&full).unwrap();
        assert!(result.converged && result.gaps == 0 && result.filled == full);
        let error = distance(&result.imputer.fill(&x).unwrap(), &full);
        assert!(error < 1.0, "{}: {error}", result.method);
    }
}

#[test]
fn too_few_observed_cells_give_the_fills_nearest_the_means() {
    // The rows span (1, 0, 1, 0) and (0, 1, 0, 1), so one cell says nothing of the other pair.
    let mut random = Random::new(3);
    let pairs = random.normal_matrix(30, 2);
    let x = Mat::from_fn(30, 4, |i, j| pairs[(i, j % 2)]);
    let classic = Imputer::options().center(false).scale(false);
    let imputer = classic
        .method(Method::LowRank { rank: 2 })
        .fit(&x)
        .unwrap()
        .imputer;
    let filled = imputer.fill(&Mat::from([[5.0, f64::NAN, f64::NAN, f64::NAN]]));
    assert!(distance(&filled.unwrap(), &Mat::from([[5.0, 0.0, 5.0, 0.0]])) < 1e-10);
}

#[test]
fn any_tiny_table_is_filled_or_refused_for_a_reason() {
    let mut random = Random::new(4);
    let cells = [
        f64::NAN,
        f64::NAN,
        0.0,
        0.0,
        1.0,
        1.0,
        -2.5,
        7.0,
        1e-310,
        1e200,
    ];
    for case in 0..600 {
        let (n, p, kinds) = (random.below(7), random.below(5), 3 + random.below(8));
        let x = Mat::from_fn(n, p, |_, _| cells[random.below(kinds)]);
        for (way, options) in every_way().enumerate() {
            let options = options.center(case % 4 != 1).scale(case % 3 != 1);
            match options.max_iterations(50).fit(&x) {
                Ok(result) => {
                    let again = result.imputer.fill(&x).unwrap();
                    let all = result.filled.as_slice().iter().chain(again.as_slice());
                    assert!(all.into_iter().all(|x| x.is_finite()), "{x:?}, {options:?}");
                }
                Err(Error::EmptyColumn { col }) => assert!(x.col(col).iter().all(|x| x.is_nan())),
                Err(Error::RankTooHigh { .. }) => assert!(n <= 3 || p <= 2),
                Err(Error::Diverged { .. }) => assert!(way == 0, "{x:?}, {options:?}"),
                Err(error) => panic!("{error}: {x:?}, {options:?}"),
            }
        }
    }
}
