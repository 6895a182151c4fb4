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

fn run(folder: &tempfile::TempDir, words: &str) -> Value {
    let words = words
        .split(' ')
        .map(|word| if word == "SWISS" { SWISS } else { word });
    let mut command = Command::new(env!("CARGO_BIN_EXE_scree"));
    let output = command
        .current_dir(folder)
        .args(words)
        .arg("--json")
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Every number in `found`, however nested, against those `expected`.
#[track_caller]
fn assert_within(found: &Value, expected: &[f64], tolerance: f64) {
    let text = found.to_string().replace(['[', ']'], "");
    let found = Vec::from_iter(text.split(',').map(|x| x.parse::<f64>().unwrap()));
    let is_near = found
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(is_near && found.len() == expected.len(), "{found:?}");
}

/// `summary(lm(Fertility ~ ., swiss))`, and `lm` again without every tenth row.
#[test]
fn standard_errors_and_the_cross_validated_error_are_those_of_r() {
    let fit = run(
        &tempfile::tempdir().unwrap(),
        "regress SWISS --response Fertility",
    );
    #[rustfmt::skip]
    let (errors, p) = (
        [0.0703039231786481, 0.253878200892098, 0.183028601571259, 0.0352578525361689, 0.381719650858071],
        [0.0187271543851755, 0.315461723143726, 2.43060459073791e-05, 0.00519007854516591, 0.00733571532060152],
    );
    assert_within(&fit["intercept_standard_error"], &[10.7060375853304], 1e-11);
    assert_within(&fit["standard_errors"], &errors, 1e-13);
    assert_within(&fit["p_values"], &p, 1e-12);
    assert_within(&fit["cross_validated_error"], &[7.789469675892], 1e-11);
    assert_within(&fit["cross_validated_r_squared"], &[0.602705168763], 1e-11);
}

/// `varimax(loadings, eps = 1e-15)` of three components of all six columns. R stops by the change in
/// the criterion, and so has about seven digits.
#[test]
fn varimax_is_that_of_r_and_reaches_the_files_and_the_model() {
    #[rustfmt::skip]
    const ROTATED: [f64; 18] = [
        -0.62833604, 0.26972564, 0.59118131,   -0.783357, 0.34351793, -0.21597648,
        0.7813405, -0.48520965, -0.10531543,   0.95277314, 0.07200978, -0.16065439,
        -0.16783627, 0.95945338, 0.14326054,   0.02864081, 0.07299427, 0.9322803,
    ];
    let folder = tempfile::tempdir().unwrap();
    let files = "--loadings l.csv --cos2 c.csv --contributions k.csv --scores s.csv --save m";
    let fit = run(
        &folder,
        &format!("pca SWISS --scale --components 3 --rotate varimax {files}"),
    );
    assert_within(&fit["rotated"]["loadings"], &ROTATED, 2e-7);
    let read = |name| {
        let text = std::fs::read_to_string(folder.path().join(name)).unwrap();
        assert!(text.lines().next().unwrap().ends_with(",RC1,RC2,RC3"));
        let cells = text
            .lines()
            .skip(1)
            .flat_map(|line| line.split(',').skip(1));
        Vec::from_iter(cells.map(|x| x.parse::<f64>().unwrap()))
    };
    assert_within(&read("l.csv").into(), &ROTATED, 2e-7);
    assert_within(&read("c.csv").into(), &ROTATED.map(|x| x * x), 4e-7);
    assert_within(
        &read("k.csv").iter().step_by(3).sum::<f64>().into(),
        &[1.0],
        1e-14,
    );
    let scores = read("s.csv");
    let product = |a: usize, b: usize| scores.chunks(3).map(|z| z[a] * z[b] / 46.0).sum::<f64>();
    assert_within(
        &json!([product(0, 0), product(0, 1), product(2, 2)]),
        &[1.0, 0.0, 1.0],
        1e-13,
    );
    assert_within(&run(&folder, "project m SWISS")["scores"], &scores, 1e-13);
}

/// The first version of the program wrote these three keys, round a fit that the libraries' tests keep.
#[test]
fn a_model_of_version_1_still_opens_and_is_still_what_is_saved() {
    let fit = include_str!("../../../tests/fixtures/saved/pca-v1.json");
    let columns = r#"["Agriculture","Examination","Education","Catholic","Infant.Mortality"]"#;
    let folder = tempfile::tempdir().unwrap();
    let old = format!(r#"{{"columns":{columns},"na":[],"pca":{fit}}}"#);
    std::fs::write(folder.path().join("old"), &old).unwrap();
    run(
        &folder,
        "pca SWISS --drop Fertility --scale --components 3 --scores s.csv --save new",
    );
    let scores = std::fs::read_to_string(folder.path().join("s.csv")).unwrap();
    let cells = scores
        .lines()
        .skip(1)
        .flat_map(|line| line.split(',').skip(2));
    let scores = Vec::from_iter(cells.map(|x| x.parse::<f64>().unwrap()));
    assert_within(&run(&folder, "project old SWISS")["scores"], &scores, 1e-12);

    let keys = |text: &str| {
        let model: Value = serde_json::from_str(text).unwrap();
        [&model, &model["pca"]]
            .map(|part| Vec::from_iter(part.as_object().unwrap().keys().cloned()))
    };
    assert_eq!(
        keys(&std::fs::read_to_string(folder.path().join("new")).unwrap()),
        keys(&old)
    );
}
