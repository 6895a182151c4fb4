//! What firmware relies on: no allocation, and a stored PCA that behaves like the fitted one.

#[path = "../../firmware/src/bin/magnetometer/model.rs"]
mod model;

use crate::sweep::hold_switches;
use core_mat::{Mat, MatRef, Matrix};
use decomp::fixed;
use scree_tests::allocator::{Watching, allocations};
use scree_tests::matrices::Kind;
use stats::{Error, Keep, Pca, Projection};

#[global_allocator]
static ALLOCATOR: Watching = Watching;

#[test]
fn arrays_do_not_allocate() {
    let _switches = hold_switches();
    let (full, singular) = (
        [[2.0, 1.0, 0.0], [1.0, 3.0, 1.0], [0.0, 1.0, 5.0]],
        [[0.0_f64; 3]; 3],
    );
    assert!(allocations(|| assert!(decomp::svd(&full).is_ok())) > 0);
    for a in [full, singular] {
        assert_eq!(
            allocations(|| assert!(fixed::svd(&a).is_ok() && fixed::symmetric_eigen(&a).is_ok())),
            0
        );
    }
    let a = Matrix::new(full);
    let solves = || assert!(fixed::inverse(&(a * a)).is_ok() && fixed::cholesky(&a).is_ok());
    assert_eq!(allocations(solves), 0);
}

#[test]
fn a_small_general_eigenproblem_does_not_allocate() {
    let _switches = hold_switches();
    // This one is balanced, checked and mended too.
    let a = scree_tests::general::Hard::NearlyNilpotent.matrix::<f32>(12, 1);
    let ([mut re, mut im], [mut u, mut v]) = ([[0.0; 12]; 2], [a.clone(), a.clone()]);
    let mut scratch = [0.0; decomp::francis::scratch_len(12)];
    let (left, right, balance) = (
        Some(u.view_mut()),
        Some(v.view_mut()),
        decomp::Balance::Auto,
    );
    let solve = || {
        decomp::francis::eigen_into(&a, balance, &mut re, &mut im, left, right, &mut scratch)
            .unwrap()
    };
    assert_eq!(allocations(solve), 0);
}

#[test]
fn a_projection_equals_the_fitted_model() {
    let _switches = hold_switches();
    let x = Kind::Normal.matrix::<f64>(30, 5, 1) * 3.0 + Mat::from_fn(30, 5, |_, j| j as f64);
    let pca = Pca::options()
        .scale(true)
        .whiten(true)
        .keep(Keep::Count(2))
        .fit(&x)
        .unwrap();
    let scores = pca.transform(&x).unwrap();
    let restored = pca.inverse_transform(&scores).unwrap();
    let stored = Projection::new(pca.mean(), pca.scale(), pca.loadings()).unwrap();
    let stored = stored.whitened(pca.whitening().unwrap()).unwrap();
    for (i, model) in (0..30).zip([stored, pca.projection()].into_iter().cycle()) {
        let (row, mut z, mut back) = (
            std::array::from_fn::<_, 5, _>(|j| x[(i, j)]),
            [0.0; 2],
            [0.0; 5],
        );
        let count = allocations(|| {
            model
                .project(&row, &mut z)
                .and(model.reconstruct(&z, &mut back))
                .unwrap()
        });
        assert_eq!(count, 0);
        assert!((0..2).all(|k| (z[k] - scores[(i, k)]).abs() < 1e-13));
        assert!((0..5).all(|j| (back[j] - restored[(i, j)]).abs() < 1e-13));
    }
    let not_finite = Error::Decomposition(decomp::Error::NotFinite { row: 0, col: 1 });
    assert_eq!(
        stored.project(&[0.0, f64::NAN, 0.0, 0.0, 0.0], &mut [0.0; 2]),
        Err(not_finite)
    );
    assert_eq!(
        stored.project(&[0.0; 4], &mut [0.0; 2]),
        Err(Error::WrongColumns {
            expected: 5,
            given: 4
        })
    );
    assert!(Projection::new(&[0.0; 4], None, pca.loadings()).is_err());
}

#[test]
fn the_stored_model_is_the_desktop_fit() {
    let _switches = hold_switches();
    // The vehicle heads north or south more often than east or west.
    let headings = (0..360)
        .map(|k| (k as f32).to_radians())
        .map(|h| h - 0.3 * (2.0 * h).sin());
    let fields: Vec<f32> = headings
        .flat_map(|h| model::level_field(h.cos(), h.sin()))
        .collect();
    let pca = Pca::options()
        .keep(Keep::Count(2))
        .fit(MatRef::from_row_major(&fields, 360, 3))
        .unwrap();
    assert!(
        (0..3).all(|j| (pca.mean()[j] - model::MEAN[j]).abs() < 1e-6),
        "{:?}",
        pca.mean()
    );
    assert!(
        (pca.loadings() - MatRef::from(&model::LOADINGS)).norm_max() < 1e-6,
        "{:?}",
        pca.loadings()
    );
}
