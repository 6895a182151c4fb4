//! The program against R on the `swiss` data.
//!
//! The figures are R 4.2.2's `prcomp(x, scale. = TRUE)` for every column but Fertility, with the
//! largest entry of each axis made positive.

use std::process::Command;

use serde_json::{Value, json};

const SWISS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/swiss.csv");

#[rustfmt::skip]
const VARIANCE: [f64; 5] =
    [2.6335007752046, 1.07223404455902, 0.816031618712531, 0.312790238407806, 0.165443323116036];
#[rustfmt::skip]
const MEAN: [f64; 5] =
    [50.6595744680851, 16.4893617021277, 10.9787234042553, 41.143829787234, 19.9425531914894];
#[rustfmt::skip]
const SCALE: [f64; 5] =
    [22.7112178714901, 7.97788339703973, 9.61540738629624, 41.7048502837235, 2.9126966946719];
#[rustfmt::skip]
const LOADINGS: [[f64; 5]; 5] = [
    [-0.523964518160426, -0.25834214886959, 0.00300367198650881, 0.809074083177733, -0.0641141459512916],
    [0.571857924520034, -0.0114598056516642, -0.0398405222766601, 0.422458014839335, 0.701989419792632],
    [0.49150242928005, 0.190284759430498, 0.539337411631044, 0.332161546149139, -0.566569445006723],
    [-0.38530579956391, 0.369563073834, 0.725888143070418, -0.100796483884689, 0.421768950809617],
    [-0.0916760639795177, 0.871976405505741, -0.424976788665248, 0.215492760259868, -0.0648864154185451],
];

fn pca(more: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_scree"))
        .args(["pca", SWISS, "--drop", "Fertility", "--scale"])
        .args(more)
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

fn pca_json(more: &[&str]) -> Value {
    serde_json::from_str(&pca(&[more, &["--json"]].concat())).unwrap()
}

#[track_caller]
fn assert_close(found: &Value, expected: &[f64]) {
    let found: Vec<f64> = serde_json::from_value(found.clone()).unwrap();
    assert_eq!(found.len(), expected.len());
    for (x, y) in found.iter().zip(expected) {
        assert!((x - y).abs() <= 1e-12, "{found:?} is not {expected:?}");
    }
}

#[test]
fn regressions_equal_r() {
    for (flags, expected) in [
        (&["--components", "4", "--scale"][..], 0.678306),
        (&[], 0.706735),
    ] {
        let output = Command::new(env!("CARGO_BIN_EXE_scree"))
            .args(["regress", SWISS, "--response", "Fertility", "--json"])
            .args(flags)
            .output()
            .unwrap();
        let result: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(
            (result["r_squared"].as_f64().unwrap() - expected).abs() < 5e-7,
            "{result}"
        );
    }
}

#[test]
fn json_equals_r() {
    let result = pca_json(&[]);
    let columns = [
        "Agriculture",
        "Examination",
        "Education",
        "Catholic",
        "Infant.Mortality",
    ];
    assert_eq!(result["rows"], 47);
    assert_eq!(result["columns"], json!(columns));
    assert_close(&result["variance"], &VARIANCE);
    assert_close(&result["variance_ratio"], &VARIANCE.map(|x| x / 5.0));
    assert_close(&result["mean"], &MEAN);
    assert_close(&result["scale"], &SCALE);
    assert_eq!(result["loadings"].as_array().unwrap().len(), 5);
    for (i, row) in LOADINGS.iter().enumerate() {
        assert_close(&result["loadings"][i], row);
    }
}

#[test]
fn fewer_components_keep_their_share_of_the_whole() {
    for (flags, k) in [
        (["--components", "2"], 2),
        (["--variance", "0.9"], 3),
        (["--variance", "1"], 5),
    ] {
        let result = pca_json(&flags);
        assert_close(&result["variance_ratio"], &VARIANCE.map(|x| x / 5.0)[..k]);
        assert_close(&result["loadings"][4], &LOADINGS[4][..k]);
    }
}

#[test]
fn text_has_the_columns_variances_shares_and_loadings() {
    let expected = "\
PCA of 47 rows and 5 columns, centred and scaled
Used: Agriculture, Examination, Education, Catholic, Infant.Mortality
Not used: province (text), Fertility (dropped)

Component  Variance   Share  Cumulative
PC1          2.6335  52.67%      52.67%
PC2          1.0722  21.44%      74.11%
PC3          0.8160  16.32%      90.44%
PC4          0.3128   6.26%      96.69%
PC5          0.1654   3.31%     100.00%

Loadings              PC1      PC2      PC3      PC4      PC5
Agriculture       -0.5240  -0.2583   0.0030   0.8091  -0.0641
Examination        0.5719  -0.0115  -0.0398   0.4225   0.7020
Education          0.4915   0.1903   0.5393   0.3322  -0.5666
Catholic          -0.3853   0.3696   0.7259  -0.1008   0.4218
Infant.Mortality  -0.0917   0.8720  -0.4250   0.2155  -0.0649
";
    assert_eq!(pca(&[]), expected);
}
