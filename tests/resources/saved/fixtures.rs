//! The version-1 files must open in every release: never edit them.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, from_str, from_value};
use stats::impute::Imputer;
use stats::text::{Counts, Lda, Lsa};
use stats::{Mat, Matrix, SparseMat};

pub const MATRIX: &str = include_str!("../../fixtures/saved/matrix-v1.json");
pub const SPARSE: &str = include_str!("../../fixtures/saved/sparse-v1.json");

/// Models of 300 rows near (t, t², sin 3t, 32 + 1.8·t, 7), for t from −1 to 1, with a tenth missing.
pub const IMPUTERS: [&str; 4] = [
    include_str!("../../fixtures/saved/imputer-means-v1.json"),
    include_str!("../../fixtures/saved/imputer-low-rank-v1.json"),
    include_str!("../../fixtures/saved/imputer-gaussian-v1.json"),
    include_str!("../../fixtures/saved/imputer-blend-v1.json"),
];
/// What each made of [`rows_with_gaps`] when it was saved.
const FILLS: &str = include_str!("../../fixtures/saved/imputer-fills-v1.json");

/// Models of [`DOCUMENTS`] with two components, and the default settings but for an α of 0.1.
pub const LSA: &str = include_str!("../../fixtures/saved/lsa-v1.json");
pub const LDA: &str = include_str!("../../fixtures/saved/lda-v1.json");

pub const DOCUMENTS: [&str; 5] = [
    "rain wind rain",
    "wind snow rain",
    "bread jam bread",
    "jam butter bread crème",
    "snow snow wind",
];

/// The row for t = ½.
const ROW: [f64; 5] = [0.5, 0.25, 0.9975, 32.9, 7.0];

/// Copies of that row with the gaps that the bits of their index name.
pub fn rows_with_gaps() -> Mat<f64> {
    Mat::from_fn(
        32,
        5,
        |i, j| if i >> j & 1 == 1 { f64::NAN } else { ROW[j] },
    )
}

#[test]
fn version_1_files_are_written_back_unchanged() {
    fn check<V: Serialize + DeserializeOwned>(file: &str) {
        let written = serde_json::to_string(&from_str::<V>(file).unwrap()).unwrap();
        assert_eq!(written, file.trim_end());
    }
    let _alone = crate::alone();
    check::<Mat<f64>>(MATRIX);
    check::<SparseMat>(SPARSE);
    IMPUTERS.into_iter().for_each(check::<Imputer>);
    check::<Lsa>(LSA);
    check::<Lda>(LDA);
}

#[test]
fn version_1_matrices_open_whole() {
    let _alone = crate::alone();
    let a: Mat<f64> = from_str(MATRIX).unwrap();
    assert_eq!(a.row(0), [1.0, -0.1, 3e-30]);
    assert!(a[(1, 0)].is_nan() && a.block(1.., 1..) == [f64::INFINITY, f64::NEG_INFINITY]);
    assert_eq!(from_str::<Matrix<f32, 2, 3>>(MATRIX).unwrap()[(0, 1)], -0.1);
    let fault = from_str::<Matrix<f32, 3, 2>>(MATRIX)
        .unwrap_err()
        .to_string();
    assert!(fault.contains("2×3, not 3×2"), "{fault}");
    let sparse: SparseMat = from_str(SPARSE).unwrap();
    assert_eq!(sparse.to_dense(), [[1.5, 0.0, 0.0], [0.0, -2.0, 4.0]]);
}

#[test]
fn version_1_imputers_fill_as_they_did() {
    let _alone = crate::alone();
    let recorded: [Mat<f64>; 4] = from_str(FILLS).unwrap();
    for (file, recorded) in IMPUTERS.into_iter().zip(recorded) {
        let filled = from_str::<Imputer>(file).unwrap().fill(&rows_with_gaps());
        // The columns are exactly related, so another instruction set moves more than the last bit.
        assert!((filled.unwrap() - &recorded).norm_max() < 1e-6);
    }
    // The blend follows the curves, and knows the change of unit.
    let blend: Imputer = from_str(IMPUTERS[3]).unwrap();
    let filled = blend
        .fill(&[f64::NAN, f64::NAN, 0.9975, 32.9, f64::NAN])
        .unwrap();
    assert!((filled[0] - 0.5).abs() < 1e-12 && (filled[1] - 0.25).abs() < 0.05 && filled[4] == 7.0);
}

/// Works from the file alone, by the formulas of docs/imputation.md.
#[test]
fn the_fields_of_an_imputer_mean_what_the_manual_says() {
    let _alone = crate::alone();
    let numbers = |list: &Value| Mat::from(from_value::<Vec<f64>>(list.clone()).unwrap());
    let matrix =
        |lists: &Value| Mat::from_cols(from_value::<Vec<Vec<f64>>>(lists.clone()).unwrap());
    for text in &IMPUTERS[1..3] {
        let file: Value = from_str(text).unwrap();
        let modelled: Vec<usize> = from_value(file["modelled"].clone()).unwrap();
        let row = [0.5, f64::NAN, f64::NAN, 32.9, 7.0];
        let filled = from_str::<Imputer>(text).unwrap().fill(&row).unwrap();
        let working = Mat::from_fn(modelled.len(), 1, |k, _| {
            let field = |name: &str| file["columns"][modelled[k]][name].as_f64().unwrap();
            (filled[modelled[k]] * field("unit") - field("shift")) / field("scale")
        });
        let pull = match (&file["model"]["low_rank"], &file["model"]["gaussian"]) {
            (Value::Null, model) => {
                matrix(&model["precision"]) * (working - numbers(&model["mean"]))
            }
            (model, _) => {
                let z =
                    (working - numbers(&model["mean"])).component_div(&numbers(&model["scale"]));
                let v = matrix(&model["axes"]);
                &v * (v.t() * &z).component_mul(&numbers(&model["shares"])) - z
            }
        };
        for (k, &j) in modelled.iter().enumerate() {
            assert_eq!(pull[k].abs() < 1e-12, row[j].is_nan(), "{pull}");
        }
    }
}

#[test]
fn version_1_text_models_open_whole() {
    let _alone = crate::alone();
    let counts: Counts = Counts::options().fit(&DOCUMENTS).unwrap();
    let (lsa, fitted): (Lsa, _) = (
        from_str(LSA).unwrap(),
        Lsa::options().fit(&counts, 2).unwrap(),
    );
    assert_eq!(lsa.vocabulary(), counts.vocabulary());
    assert!((lsa.axes() - fitted.axes()).norm_max() < 1e-12);
    assert!((lsa.term_coordinates() - fitted.term_coordinates()).norm_max() < 1e-12);
    assert!((lsa.transform(&DOCUMENTS).unwrap() - lsa.documents()).norm_max() < 1e-12);
    let found = lsa.search("Crème", 2).unwrap();
    assert!(
        found
            .iter()
            .all(|hit| DOCUMENTS[hit.index].contains("bread"))
    );

    let lda: Lda = from_str(LDA).unwrap();
    assert!((lda.transform(&DOCUMENTS).unwrap() - lda.documents()).norm_max() < 1e-12);
    // Each token belongs to the topics once, on top of η = ½ for each term and topic.
    assert!((lda.pseudo_counts().sum() - (16.0 + 7.0)).abs() < 1e-9);
    assert_eq!(
        lda.top_terms(usize::from(lda.documents()[(2, 1)] > 0.5), 1)[0].0,
        "bread"
    );
}
