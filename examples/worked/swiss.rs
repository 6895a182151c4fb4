//! Three routes to the same PCA of five measures of Swiss provinces, and then a regression of their
//! fertility on four components. The results are checked against R's.

use scree_examples::{Result, assert_close, from_json, show, show_row, swiss};
use serde_json::Value;
use stats::{Keep, Mat, MatRef, Pca, Pcr, decomp};

fn main() -> Result {
    let (names, table) = swiss()?;
    let (x, fertility) = (table.cols(1..), table.col(0));
    let r: Value = serde_json::from_str(include_str!("../../tests/fixtures/swiss.json"))?;
    println!("The variables: {}", names[1..].join(", "));

    // 1. Ask for it. The variables have different units, so scale them.
    let pca = Pca::options().scale(true).fit(x)?;
    show_row("Variances, from `Pca`", pca.variance());
    assert_close(pca.variance(), &from_json(&r["prcomp"]["variances"])?);
    assert_close(pca.loadings(), &from_json(&r["prcomp"]["loadings"])?);

    // 2. The eigenvectors of the correlation matrix are the axes.
    let e = decomp::symmetric_eigen(&stats::correlation(x)?)?;
    show_row("Eigenvalues of the correlation matrix", &e.values);
    assert_close(&e.values, pca.variance());
    assert_close(&e.vectors, pca.loadings());

    // 3. So are the right singular vectors of the standardized table, and U·Σ are the scores.
    let f = decomp::svd(&standardized(x))?;
    let variances: Vec<f64> = f.s.iter().map(|s| s * s / (x.nrows() - 1) as f64).collect();
    show_row("σ²/(n − 1) of the standardized table", &variances);
    assert_close(&variances, pca.variance());
    assert_close(&f.v, pca.loadings());
    assert_close(&(&f.u * Mat::from_diagonal(&f.s)), &pca.transform(x)?);

    // Every solver follows one rule for signs, so even those agree.
    show(
        "The axes by all three, with a row for each variable",
        pca.loadings(),
    );

    let fit = Pcr::options()
        .scale(true)
        .keep(Keep::Count(4))
        .fit(x, fertility)?;
    println!(
        "\nFertility on four components: R² = {:.4}",
        fit.r_squared()
    );
    println!("{:>18}{:10.4}", "intercept", fit.intercept());
    for (name, coefficient) in names[1..].iter().zip(fit.coefficients()) {
        println!("{name:>18}{coefficient:10.4}");
    }
    let r = &r["regression"]["k4"];
    assert_close(fit.coefficients(), &from_json(&r["coefficients"])?);
    for (found, name) in [
        (fit.intercept(), "intercept"),
        (fit.r_squared(), "r_squared"),
    ] {
        assert_close(&[[found]], &[[r[name].as_f64().ok_or(name)?]]);
    }
    Ok(())
}

/// Each column less its mean, over its standard deviation.
fn standardized(x: MatRef<'_, f64>) -> Mat<f64> {
    let (mut z, n) = (x.to_mat(), x.nrows() as f64);
    for j in 0..z.ncols() {
        let col = z.col_mut(j);
        let mean = col.iter().sum::<f64>() / n;
        let variance = col.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / (n - 1.0);
        col.iter_mut()
            .for_each(|x| *x = (*x - mean) / variance.sqrt());
    }
    z
}

#[test]
fn shows_what_it_says() -> Result {
    main()
}
