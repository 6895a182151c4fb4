//! The thin and the full SVD of a small matrix, and its PCA. The results are checked against NumPy's
//! and scikit-learn's.

use scree_examples::{Result, assert_close, from_json, show, show_row};
use serde_json::Value;
use stats::decomp::{self, Svd, Vectors};
use stats::{Keep, Mat, MatRef, Pca};

fn main() -> Result {
    let file: Value = serde_json::from_str(include_str!("../../tests/fixtures/five_by_five.json"))?;
    let a = from_json(&file["matrix"])?;
    show("A", &a);
    square(&a, &file["svd"])?;
    tall(a.cols(..3))?;
    components(&a, &file["pca"])
}

/// The thin and the full SVD of a square matrix are the same.
fn square(a: &Mat<f64>, numpy: &Value) -> Result {
    let thin = decomp::svd(a)?;
    show("U", &thin.u);
    show_row("σ", &thin.s);
    show("Vᵀ", thin.v.t());
    assert_close(&(&thin.u * Mat::from_diagonal(&thin.s) * thin.v.t()), a);

    for f in [thin, Svd::options().vectors(Vectors::Full).compute(a)?] {
        assert_close(&f.u, &from_json(&numpy["u"])?);
        assert_close(&f.s, &from_json(&numpy["singular_values"])?);
        assert_close(f.v.t(), &from_json(&numpy["vt"])?);
    }
    Ok(())
}

/// The full U of a tall matrix has further columns, which are orthogonal to all of the matrix.
fn tall(a: MatRef<'_, f64>) -> Result {
    let thin = decomp::svd(a)?;
    let full = Svd::options().vectors(Vectors::Full).compute(a)?;
    show("The first three columns of A: thin U", &thin.u);
    show("Full U", &full.u);
    assert_close(full.u.cols(..3), &thin.u);
    assert_close(&(full.u.t() * &full.u), &Mat::identity(5, 5));
    assert!((full.u.cols(3..).t() * a).norm_max() < 1e-13);
    Ok(())
}

/// PCA centres the columns first, so its axes are not the V above.
fn components(a: &Mat<f64>, scikit: &Value) -> Result {
    let pca = Pca::options().keep(Keep::Count(2)).fit(a)?;
    let scores = pca.transform(a)?;
    show("Two principal axes of A, as rows", pca.loadings().t());
    show_row("Their shares of the variance", pca.variance_ratio());
    show("The scores", &scores);
    show("A from the scores", &pca.inverse_transform(&scores)?);
    assert_close(pca.loadings().t(), &from_json(&scikit["components"])?);
    assert_close(
        pca.variance_ratio(),
        &from_json(&scikit["explained_variance_ratio"])?,
    );
    assert_close(&scores, &from_json(&scikit["scores"])?);
    Ok(())
}

#[test]
fn shows_what_it_says() -> Result {
    main()
}
