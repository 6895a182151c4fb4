//! A coordinate Matrix Market file stays sparse, and gives what its dense form gives.

use crate::matrices::market;
use crate::run::{Folder, assert_near, lines, noise, numbers};

/// The same matrix in `a`, which is sparse, and in `dense`.
fn both_forms() -> Folder {
    let (m, n) = (1500, 6);
    let cell = |i, j| noise(i, j).max(0.0) * (j + 1) as f64;
    let stored = (0..m * n)
        .map(|k| (k / n, k % n))
        .filter(|&(i, j)| cell(i, j) != 0.0);
    let entries =
        Vec::from_iter(stored.map(|(i, j)| format!("{} {} {}\n", i + 1, j + 1, cell(i, j))));
    market(&format!(
        "coordinate real general\n{m} {n} {}\n{}",
        entries.len(),
        entries.concat()
    ))
    .and("dense", lines(m, n, cell))
}

#[test]
fn the_results_are_those_of_the_dense_form() {
    let folder = both_forms();
    for flags in [
        "--scale",
        "--components 2 --drop V2",
        "--columns V5,V1,V3 --missing drop",
    ] {
        let [(found, scores), (expected, dense_scores)] = ["a", "dense"].map(|file| {
            let result = folder.json(&format!("pca {file} {flags} --scores s"));
            let text = folder.text("s");
            let (heading, rows) = text.split_once('\n').unwrap();
            let cells = rows
                .split_terminator([',', '\n'])
                .map(|cell| cell.parse().unwrap());
            (result, (heading.to_owned(), Vec::<f64>::from_iter(cells)))
        });
        assert_eq!(found["unused_columns"], expected["unused_columns"]);
        assert_near(
            &numbers(&found["variance"]),
            &numbers(&expected["variance"]),
            1e-12,
        );
        assert_eq!(scores.0, dense_scores.0);
        assert_near(&scores.1, &dense_scores.1, 1e-10);
    }
    let values =
        |file| numbers(&folder.json(&format!("svd {file} --rank 2 --drop V6"))["singular_values"]);
    assert_near(&values("a"), &values("dense"), 1e-9);
}

#[test]
fn gaps_in_a_sparse_file_are_still_gaps() {
    let folder = market("coordinate real general\n4 2 4\n1 1 1\n2 2 nan\n3 2 7\n4 1 2\n");
    folder.run("pca a").fails("1 gap in 1 of 4 rows");
    assert_eq!(
        folder.json("svd a --rank 1 --missing drop --na 7")["dropped_rows"],
        2
    );
    let folder = market("coordinate real general\n2 2 3\n1 1 1\n2 1 3\n2 2 7\n");
    folder.run("pca a --na 0").fails("1 gap in 1 of 2 rows");
}

#[test]
fn a_file_too_large_to_be_dense_gives_its_first_components() {
    let folder =
        market("coordinate real general\n400001 100000 4\n1 1 600\n2 1 -600\n3 9 200\n4 9 -200\n");
    let found = folder.json("pca a --components 2 --scores s");
    assert_near(&numbers(&found["variance"]), &[1.8, 0.2], 1e-12);
    let scores = folder.text("s");
    let first = scores.lines().nth(1).unwrap().split(',').next().unwrap();
    assert_near(&[first.parse().unwrap()], &[600.0], 1e-9);
    assert_eq!(scores.lines().count(), 400_002);
}

#[test]
fn projections_and_reports_are_those_of_the_dense_form() {
    let folder = both_forms();
    folder.json("pca a --drop V2 --scale --components 2 --save model");
    let [found, expected] =
        ["a", "dense"].map(|file| folder.json(&format!("project model {file} -o {file}.csv")));
    for key in ["t_squared", "q"] {
        assert_near(&numbers(&found[key]), &numbers(&expected[key]), 1e-10);
    }
    assert!(
        folder
            .text("a.csv")
            .starts_with("V2,PC1,PC2,T2,Q,over_limit\n")
    );
    for flags in ["--scale", "--components 1", "--components 4 --color-by V1"] {
        let [found, expected] = ["a", "dense"].map(|file| {
            folder.json(&format!("pca {file} {flags} --report page"));
            let page = folder.text("page");
            page[page.find("<svg").unwrap()..].to_owned()
        });
        assert!(found == expected, "{flags}");
    }
}

/// Written out, it would take 160 GB.
#[test]
fn a_file_too_large_to_be_dense_is_projected_and_drawn() {
    let entries = "1 1 600\n2 1 -600\n3 9 200\n4 9 -200\n5 70000 3\n6 70000 -3\n";
    let folder = market(&format!(
        "coordinate real general\n200001 100000 6\n{entries}"
    ));
    folder.json("pca a --components 2 --save model --report page");
    assert!(folder.text("page").contains("row 5"));
    let found = folder.json("project model a");
    assert_near(
        &numbers(&found["t_squared"])[..5],
        &[1e5, 1e5, 1e5, 1e5, 0.0],
        1e-6,
    );
    assert_near(
        &numbers(&found["q"])[..7],
        &[0.0, 0.0, 0.0, 0.0, 9.0, 9.0, 0.0],
        1e-12,
    );
}

#[test]
fn rows_with_gaps_are_left_out_of_a_file_too_large_to_be_dense() {
    let entries = "1 5 nan\n2 1 600\n3 1 -600\n4 9 200\n5 9 -200\n";
    let folder = market(&format!(
        "coordinate real general\n90002 90000 5\n{entries}"
    ));
    folder.json("pca a --missing drop --components 1 --save model --report page");
    let out = folder.run("project model a --missing drop").out;
    assert!(out.starts_with("row,PC1,T2,Q,over_limit\n2,") && out.lines().count() == 90_002);
    let third = out.lines().nth(3).unwrap().split(',').take(4);
    let third = Vec::from_iter(third.map(|cell| cell.parse().unwrap()));
    assert_near(&third, &[4.0, 0.0, 0.0, 40_000.0], 1e-6);
}
