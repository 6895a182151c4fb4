//! Which columns are used, and what they are called.

use serde_json::json;

use crate::run::{PLAIN, json};

#[test]
fn every_column_is_used_or_accounted_for() {
    let text = ",day,x,note,y,z,weight\n1,2024-01-02,1,,5,2,3 kg\n2,03.01.2024,4,,3,9,4 kg\n";
    let run = json(text, &["--drop", "z"])
        .uses(&["x", "y"])
        .says("\"3 kg\"");
    let expected = json!([
        {"name": "V1", "reason": "row_names"},
        {"name": "day", "reason": "text"},
        {"name": "note", "reason": "empty"},
        {"name": "z", "reason": "dropped"},
        {"name": "weight", "reason": "text"},
    ]);
    assert_eq!(run.result()["unused_columns"], expected);
    json(text, &["--columns", "V1,x"]).uses(&["V1", "x"]);
}

#[test]
fn numbers_that_may_not_be_measurements_are_used_and_noted() {
    let text = "x,start_date,\n1,120,1\n4,135,2\n";
    json(text, &[])
        .uses(&["x", "start_date", "V3"])
        .says("\"start_date\" is used, but may hold dates")
        .says("\"V3\" is used, but has no name");
    json(text, &["--columns", "start_date,V3"]).is_quiet();
}

#[test]
fn columns_come_in_the_order_asked_for() {
    let expected = "age,depth\n3,1.5\n1,2.25\n4,-0.5\n9,4\n2,3.5\n";
    for flags in [
        &["--columns", "age,depth"][..],
        &["--columns", "AGE", "--columns", "depth, age"],
        &["--columns", "age,mass,depth", "--drop", "mass"],
    ] {
        json(PLAIN, flags)
            .uses(&["age", "depth"])
            .has_numbers_of(expected);
    }
}

#[test]
fn names_may_repeat_or_hold_commas() {
    json("a,a,a_2,\n1,2,3,4\n5,7,6,9\n", &[]).uses(&["a", "a_3", "a_2", "V4"]);
    let text = PLAIN.replace("mass", "\"mass, kg\"");
    json(text, &["--drop", "mass, kg"]).uses(&["depth", "age"]);
}

#[test]
fn a_bad_choice_of_columns_is_an_error() {
    json(PLAIN, &["--drop", "weight"])
        .fails("no column \"weight\"; the columns are site, depth, mass, age");
    json(PLAIN, &["--columns", "site,mass"]).fails("site (text)");
    json(PLAIN, &["--drop", "depth,mass,age"]).fails("no numeric column");
    json(PLAIN, &["--drop", "site,depth,mass,age"]).fails("no numeric column");
}

#[test]
fn library_errors_use_the_names_in_the_file() {
    let text = "site,skip,x,level\nA,1,1,0.1\nB,2,5,0.1\nC,4,2,0.1\n";
    let scaled = json(text, &["--scale", "--drop", "skip"])
        .uses(&["x"])
        .result();
    assert_eq!(scaled["unused_columns"][2]["reason"], "constant");
    json(text, &["--drop", "skip"]).uses(&["x", "level"]);
    json(text, &["--columns", "level"]).fails("variance");
    json(PLAIN, &["--components", "4"]).fails("this table has 3 components");
    json("a,b\n1,2\n", &[]).fails("1 row to analyse");
    json("a,b\n1e308,1\n-1e308,2\n", &[]).fails("--scale");
}

#[test]
fn dates_that_are_written_as_numbers_are_labels() {
    for (first, second) in [
        ("45296", "45333.5"),
        ("20240105", "20240211"),
        ("1704412800", "1707609600"),
    ] {
        let text = format!("Date,x,pay\n{first},1,{second}\n{second},4,{first}\n");
        let found = json(&text, &[]).uses(&["x", "pay"]).result();
        assert_eq!(found["unused_columns"][0]["reason"], "dates");
        json(&text, &["--columns", "date,x"]).uses(&["Date", "x"]);
    }
}

#[test]
fn whole_numbers_that_are_named_as_identifiers_are_labels() {
    let table =
        |name: &str, first: &str| format!("{name},x,y\n{first},1,2\n1204728,4,1\n1302067,2,5\n");
    for name in [
        "id",
        "ID",
        "Patient Id",
        "sample_id",
        "id.no",
        "userId",
        "SampleID",
    ] {
        let run = json(table(name, "1189275"), &[]).uses(&["x", "y"]);
        assert_eq!(run.result()["unused_columns"][0]["reason"], "identifiers");
        assert_eq!(run.err, "");
    }
    for name in ["acid", "width", "LIPID", "idle"] {
        json(table(name, "1189275"), &[]).uses(&[name, "x", "y"]);
    }
    json(table("id", "11.5"), &[]).uses(&["id", "x", "y"]);
    json(table("id", "1189275"), &["--columns", "id,x"]).uses(&["id", "x"]);
}

#[test]
fn a_column_with_nearly_all_the_variance_is_noted() {
    // The variances are 16 and 1, and then 4 and 1.
    let text = "a,b\n-4,-1\n0,1\n4,0\n";
    json(text, &[]).says("column \"a\" holds 94.12% of the variance");
    json(text, &["--components", "1"]).says("94.12%");
    assert_eq!(json(text, &["--scale"]).err, "");
    assert_eq!(json("a,b\n-2,-1\n0,0\n2,1\n", &[]).err, "");
}
