//! A damaged file is refused, or else it works. It never brings a panic or a large allocation.

use super::fixtures::{DOCUMENTS, IMPUTERS, LDA, LSA, MATRIX, SPARSE, rows_with_gaps};
use scree_tests::allocator::{peak, refusing};
use scree_tests::random::Random;
use scree_tests::seeds;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, from_str, json};
use stats::impute::Imputer;
use stats::text::{Lda, Lsa};
use stats::{Mat, SparseMat};

/// The pointers to `value` and to its parts. Of a long list, the ends stand for the rest.
fn places(value: &Value, here: String, all: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            (fields.iter()).for_each(|(name, field)| places(field, format!("{here}/{name}"), all));
        }
        Value::Array(items) => {
            for k in (0..items.len()).filter(|&k| k == 0 || k + 1 == items.len()) {
                places(&items[k], format!("{here}/{k}"), all);
            }
        }
        _ => {}
    }
    all.push(here);
}

fn replacements(old: &Value) -> Vec<Value> {
    match old {
        Value::Array(items) => {
            let (shorter, longer) = (items.iter().skip(1), items.iter().chain(items.first()));
            vec![
                json!([]),
                shorter.cloned().collect(),
                longer.cloned().collect(),
            ]
        }
        Value::Number(_) => vec![json!(0), json!(-1), json!(4), json!(u32::MAX), json!(1e308)],
        _ => vec![json!(null), json!("rain"), json!(true)],
    }
}

/// Damages each part of the file in turn, and then bytes of its binary form at random. `exercise`
/// uses whatever loads.
fn check<V: Serialize + DeserializeOwned>(file: &str, exercise: impl Fn(V) + Sync) {
    let work = || {
        let (mut value, mut all): (Value, _) = (from_str(file).unwrap(), Vec::new());
        places(&value, String::new(), &mut all);
        for place in all {
            let old = value.pointer(&place).unwrap().clone();
            for new in replacements(&old) {
                *value.pointer_mut(&place).unwrap() = new;
                V::deserialize(&value).map(&exercise).ok();
            }
            *value.pointer_mut(&place).unwrap() = old;
        }
        let bytes = postcard::to_allocvec(&from_str::<V>(file).unwrap()).unwrap();
        for seed in seeds(300) {
            let random = &mut Random::new(seed);
            let (mut damaged, at) = (bytes.clone(), random.below(bytes.len()));
            assert!(postcard::from_bytes::<V>(&bytes[..at]).is_err());
            match random.below(3) {
                // As a length, this is 2⁵⁶.
                0 => drop(damaged.splice(at..=at, [0x80; 8].into_iter().chain([1]))),
                _ => damaged[at] ^= 1 << random.below(8),
            }
            postcard::from_bytes(&damaged).map(&exercise).ok();
        }
    };
    let ((), bytes) = peak(1, || work);
    assert!(bytes < 1 << 20, "{bytes} bytes");
}

#[test]
fn damaged_matrices() {
    let _alone = crate::alone();
    check(MATRIX, |a: Mat<f32>| {
        assert_eq!(a.iter().count(), a.nrows() * a.ncols())
    });
    check(SPARSE, |a: SparseMat| {
        assert!(a.entries().all(|(_, j, _)| j < a.ncols()))
    });
}

#[test]
fn damaged_imputers() {
    let _alone = crate::alone();
    let rows = rows_with_gaps().select_rows(&[1, 6, 8, 31]);
    for file in IMPUTERS {
        check(file, |imputer: Imputer| {
            if let Ok(filled) = imputer.fill(&rows) {
                assert!(filled.norm_max().is_finite());
            }
        });
    }
}

#[test]
fn damaged_text_models() {
    let _alone = crate::alone();
    check(LSA, |lsa: Lsa| {
        let (found, alike) = (lsa.search("rain jam", 3).unwrap(), lsa.similar_terms(0, 3));
        let mut all = found.iter().chain(&alike);
        assert!(all.all(|hit| hit.similarity.abs() <= 1.0));
        assert!(lsa.transform(&DOCUMENTS).unwrap().norm_max() <= 2.0);
    });
    check(LDA, |lda: Lda| {
        assert!(lda.top_terms(0, 2).iter().all(|term| term.1 <= 1.0));
        let sums = lda.transform(&DOCUMENTS).unwrap().row_sums();
        assert!(sums.iter().all(|sum| (sum - 1.0).abs() < 1e-12));
    });
}

#[test]
#[rustfmt::skip]
fn a_refusal_says_what_is_wrong() {
    fn check<V: DeserializeOwned>(file: &str, cases: &[(&str, Value, &str)]) {
        for (place, new, reason) in cases {
            let mut value: Value = from_str(file).unwrap();
            *value.pointer_mut(place).unwrap() = new.clone();
            let fault = V::deserialize(&value).err().map(|error| error.to_string());
            assert!(fault.as_ref().is_some_and(|f| f.contains(reason)), "{place}: {fault:?}");
        }
    }
    let _alone = crate::alone();
    check::<Mat<f64>>(MATRIX, &[
        ("/format", json!("scree-pca"), "not \"scree-matrix\""),
        ("/version", json!(2), "version is 2"),
        ("/rows", json!(u32::MAX), "`rows` × `cols`"),
        ("/entries/0", json!(null), "a number, \"NaN\""),
    ]);
    check::<SparseMat>(SPARSE, &[("/indices/0", json!(3), "outside a 2×3")]);
    check::<Imputer>(IMPUTERS[0], &[
        ("/version", json!(2), "version is 2"),
        ("/modelled", json!([0, 0]), "each once"),
        ("/columns/0/unit", json!(3), "power of two"),
        ("/columns/0/scale", json!(0), "must be positive"),
        ("/columns/0/mean", json!(9), "in its `range`"),
        ("/columns/0/shift", json!(0.4), "`working_mean`"),
    ]);
    check::<Imputer>(IMPUTERS[1], &[
        ("/model/low_rank/shares/0", json!(1.5), "from 0 to 1"),
        ("/model/low_rank/scale/0", json!(-1), "must be positive"),
        ("/model/low_rank/axes/0/0", json!(0.123), "orthonormal"),
        ("/model/low_rank/mean", json!([0]), "`mean` has a list of 1"),
    ]);
    check::<Imputer>(IMPUTERS[2], &[
        ("/modelled", json!([]), "needs `modelled`"),
        ("/model/gaussian/covariance/0/1", json!(-0.5), "symmetric"),
        ("/model/gaussian/covariance/0/0", json!(2), "not the inverse"),
    ]);
    check::<Imputer>(IMPUTERS[3], &[
        ("/model/blend/columns/0/weights/0", json!(2), "add up to 1"),
        ("/model/blend/columns/0/donors/0", json!(300), "`donors`"),
        ("/model/blend/columns/0/cuts/0/column", json!(4), "value of a column"),
        ("/model/blend/columns/0/donors", json!([1]), "a donor in each part"),
    ]);
    check::<Lsa<f32>>(LSA, &[
        ("/terms/0", json!("rain"), "term"),
        ("/singular_values/1", json!(9), "must descend"),
        ("/singular_values/0", json!(1e39), "not finite in `f32`"),
        ("/axes/0/0", json!(2), "longer than 1"),
        ("/documents/1/0", json!(9), "its singular value"),
        ("/weights/idf/0", json!(0), "`idf`"),
    ]);
    check::<Lda>(LDA, &[
        ("/alpha/0", json!(0), "α and η"),
        ("/pseudo_counts/0/0", json!(0.1), "at least `eta`"),
        ("/perplexity", json!(-1), "not negative"),
        ("/documents/0/0", json!(0.5), "add up to 1"),
    ]);
}

#[test]
fn a_file_that_does_not_fit_in_memory_is_an_error() {
    let _alone = crate::alone();
    let load = || from_str::<Imputer>(IMPUTERS[3]).map_err(|error| error.to_string());
    let (whole, requests) = refusing(2048, 0..0, 1, load);
    assert!(requests > 4);
    for k in 0..requests {
        match refusing(2048, k..k + 1, 1, load).0 {
            Err(fault) => assert!(fault.contains("memory"), "{fault}"),
            loaded => assert!(loaded == whole),
        }
    }
}
