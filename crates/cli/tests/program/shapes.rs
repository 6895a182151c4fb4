//! `--transpose`, `--pivot` and `--log`; ranges and patterns of columns; constant columns.

use serde_json::json;

use crate::run::{Folder, PLAIN, assert_near, json, lines, noise, numbers, pca};

const TURNED: &str = "\
what,North,South,East,West,Hill
depth,1.5,2.25,-0.5,4,3.5
mass,20,35,12,50,41
age,3,1,4,9,2
";

/// [`PLAIN`] with a line for each number.
fn long() -> String {
    let cells = PLAIN.lines().skip(1).flat_map(|line| {
        let (site, rest) = line.split_once(',').unwrap();
        let pairs = ["depth", "mass", "age"].into_iter().zip(rest.split(','));
        pairs.map(move |(what, x)| format!("{site},{what},{x}\n"))
    });
    ["site,what,x\n".into()].into_iter().chain(cells).collect()
}

fn market(rows: usize, columns: usize, cell: impl Fn(usize, usize) -> usize) -> String {
    let all = (0..rows).flat_map(|i| (0..columns).map(move |j| (i, j)));
    let entries = all.filter(|&(i, j)| cell(i, j) > 0);
    let entries =
        Vec::from_iter(entries.map(|(i, j)| format!("{} {} {}\n", i + 1, j + 1, cell(i, j))));
    format!(
        "%%MatrixMarket matrix coordinate integer general\n{rows} {columns} {}\n{}",
        entries.len(),
        entries.concat()
    )
}

#[test]
fn variables_may_be_rows_or_lines_and_a_model_remembers_it() {
    json(TURNED, &["--transpose"]).reads_as_plain();
    json(long(), &["--pivot", "site,what,x"]).reads_as_plain();
    let folder = Folder::with("plain", PLAIN)
        .and("turned", TURNED)
        .and("long", long());
    folder.json("pca plain --drop mass --save plain.json");
    let expected = folder.json("project plain.json plain")["scores"].clone();
    for (name, how) in [("turned", "--transpose"), ("long", "--pivot site,what,x")] {
        folder.json(&format!(
            "pca {name} {how} --drop mass --save model --scores s.csv"
        ));
        assert!(folder.text("s.csv").contains("\nSouth,35,"));
        assert_eq!(
            folder.json(&format!("project model {name}"))["scores"],
            expected
        );
        assert_eq!(
            folder.json("project model plain --as-is")["scores"],
            expected
        );
    }
}

#[test]
fn a_first_column_of_wavelengths_names_the_variables() {
    let cell = |i: usize, j| {
        if j == 0 {
            400.0 + 2.0 * i as f64
        } else {
            noise(i, j)
        }
    };
    let text = format!("nm,a,b,c\n{}", lines(12, 4, cell));
    let found = json(&text, &["--transpose"])
        .says("\"nm\" is in order")
        .result();
    assert_eq!(
        (&found["rows"], &found["columns"][1]),
        (&json!(3), &json!("402"))
    );
    assert_eq!(json(&text, &["--transpose=nm"]).result(), found);
}

#[test]
fn a_long_table_has_gaps_where_it_has_no_line_and_no_place_twice() {
    let flags = ["--pivot", "site,what,x"];
    pca(long().replace("East,mass,12\n", ""), &flags).fails("row 3, column \"mass\"");
    pca(long() + "East,mass,13\n", &flags).fails("lines 9 and 17 both have a value");
    pca(long() + ",mass,13\n", &flags).fails("line 17, column \"site\" is empty");
    pca(long(), &["--pivot", "site,what"]).fails("three columns");
}

#[test]
fn logarithms_of_transposed_counts_are_alike_dense_and_sparse() {
    // Two genes are never seen, and one always as often.
    let count = |gene: usize, cell: usize| match gene {
        2 | 5 => 0,
        7 => 3,
        _ => (9.0 * noise(gene, cell)).max(0.0) as usize,
    };
    let logs = lines(12, 9, |cell, gene| (count(gene, cell) as f64).ln_1p());
    let folder = Folder::with("logs", logs)
        .and("dense", lines(9, 12, count))
        .and("sparse", market(9, 12, count));
    let expected = folder.json("pca logs --scale --drop V3,V6,V8 --save logs.json");
    let scores = numbers(&folder.json("project logs.json logs")["scores"][4]);
    for name in ["dense", "sparse"] {
        let found = folder.json(&format!(
            "pca {name} --transpose --log --scale --no-header --keep-edges --save model"
        ));
        assert_eq!(found["columns"], expected["columns"]);
        assert_eq!(
            found["unused_columns"][2],
            json!({"name": "V8", "reason": "constant"})
        );
        assert_near(
            &numbers(&found["variance"]),
            &numbers(&expected["variance"]),
            1e-12,
        );
        let again = folder.json(&format!("project model {name} --no-header --keep-edges"));
        assert_near(&numbers(&again["scores"][4]), &scores, 1e-11);
    }
    pca(PLAIN, &["--log"]).fails("row 3, column \"depth\": -0.5 is negative");
    pca(
        market(3, 3, |i, j| i + j).replace("3 3 4", "3 3 -4"),
        &["--log"],
    )
    .fails("row 3, column \"V3\": -4");
}

#[test]
fn fills_of_logarithms_are_written_as_counts() {
    let folder = Folder::with("a", "x,y\n0,3\n8,5\n,7\n");
    folder.json("impute a --log --method means -o b.csv");
    let fill = folder
        .text("b.csv")
        .strip_prefix("x,y\n0,3\n8,5\n")
        .map(String::from)
        .unwrap();
    assert_near(
        &[fill.strip_suffix(",7\n").unwrap().parse().unwrap()],
        &[2.0],
        1e-14,
    );
}

#[test]
fn columns_are_chosen_by_ranges_and_patterns_unless_one_has_that_name() {
    let text = format!("g1,g2,h1,h*,12:30,z\n{}", lines(8, 6, noise));
    let uses =
        |flags: &str, names: &[&str]| json(&text, &Vec::from_iter(flags.split(' '))).uses(names);
    uses("--columns g2:h1,z", &["g2", "h1", "z"]);
    uses("--columns 3:1", &["h1", "g2", "g1"]);
    uses("--columns 12:30:", &["12:30", "z"]);
    uses("--columns G*,?1", &["g1", "g2", "h1"]);
    uses("--drop h*,12:30,:g2", &["h1", "z"]);
    pca(&text, &["--columns", "k*"]).fails("there is no column \"k*\"");
    pca(&text, &["--drop", "2:7"]).fails("there is no column \"2:7\"");
}

#[test]
fn a_column_that_varies_only_in_a_dropped_row_is_constant() {
    let text = "x,y,z\n1,7,3\n2,7,1\n4,8,\n5,7,9\n";
    json(text, &["--scale", "--missing", "drop"]).uses(&["x", "z"]);
    pca(text, &["--scale"]).fails("1 gap");
    pca("x,y\n1,7\n1,7\n1,7\n", &["--scale"]).fails("x (constant), y (constant)");
}
