//! The whole of a new crate whose only dependency is `scree-stats`.

use stats::{Mat, Pca, decomp};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let is_near = |found: &[f64], expected: [f64; 2]| {
        found.len() == 2 && (0..2).all(|k| (found[k] - expected[k]).abs() < 1e-12)
    };

    let a = Mat::from([[3.0, 0.0], [4.0, 5.0], [0.0, 0.0]]);
    let f = decomp::svd(&a)?;
    assert!(is_near(&f.s, [45f64.sqrt(), 5f64.sqrt()]), "{f:?}");
    let rebuilt = &(&f.u * &Mat::from_diagonal(&f.s)) * f.v.t();
    assert!((rebuilt - &a).norm_max() < 1e-12, "{f:?}");

    // The points (10, 20) ± 2·(3, 4) and ± (4, −3).
    let x = Mat::from([[16.0, 28.0], [4.0, 12.0], [14.0, 17.0], [6.0, 23.0]]);
    let pca = Pca::options().fit(&x)?;
    assert!(
        is_near(pca.variance(), [200.0 / 3.0, 50.0 / 3.0]),
        "{pca:?}"
    );
    assert!(is_near(pca.loadings().col(0), [0.6, 0.8]), "{pca:?}");
    Ok(())
}
