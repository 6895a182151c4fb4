//! `scree pca --save`, `scree project` and `scree regress`.

use crate::run::{Folder, assert_near, lines, noise, numbers};

/// The points (10, 20) ± 2·(3, 4) and ± (4, −3). The first axis is (0.6, 0.8), with variance 200/3.
const CROSS: &str = "x,y\n16,28\n4,12\n14,17\n6,23\n";

fn with_model(flags: &str, new: &str) -> Folder {
    let folder = Folder::with("old", CROSS).and("new", new);
    folder.json(&format!("pca old --save model {flags}"));
    folder
}

#[test]
fn new_rows_are_matched_by_name_and_measured() {
    let folder = with_model("--components 1", "id;y;extra;x\na;24;7;13\nb;14;8;18\n");
    let found = folder.json("project model new");
    assert_near(
        &[numbers(&found["scores"][0]), numbers(&found["scores"][1])].concat(),
        &[5.0, 0.0],
        1e-13,
    );
    assert_near(
        &numbers(&found["t_squared"]),
        &[25.0 * 3.0 / 200.0, 0.0],
        1e-13,
    );
    assert_near(&numbers(&found["q"]), &[0.0, 100.0], 1e-12);

    let run = folder
        .run("project model new")
        .says("Q: 1 row over the 95% limit");
    assert!(
        run.out.starts_with("id,extra,PC1,T2,Q,over_limit\na,7,") && run.out.lines().count() == 3,
        "{run:?}"
    );
    folder.json("project model new -o scores.csv");
    assert_eq!(folder.text("scores.csv"), run.out);
}

#[test]
fn a_saved_model_gives_the_scores_of_its_fit() {
    let folder = Folder::with("a", lines(30, 4, noise));
    folder.json("pca a --scale --components 2 --save model --scores fitted");
    let projected = folder.run("project model a").out;
    assert_eq!(projected.lines().count(), 31);
    for (fitted, projected) in folder.text("fitted").lines().zip(projected.lines()) {
        assert!(
            projected.starts_with(&format!("{fitted},")),
            "{fitted} and {projected}"
        );
    }
}

#[test]
fn columns_outside_the_model_pass_through() {
    let table = "key,x,when,y\n1234567890123456789,16,-1.50,28\n007,4,,12\n9,14,3,17\n10,6,4,23\n";
    let folder = Folder::with("a", table);
    folder.json("pca a --drop key,when --components 1 --save model");
    let out = folder.run("project model a").out;
    let labels = out.lines().map(|line| line.rsplitn(5, ',').last().unwrap());
    assert_eq!(
        Vec::from_iter(labels),
        [
            "key,when",
            "1234567890123456789,-1.50",
            "007,",
            "9,3",
            "10,4"
        ]
    );
}

/// The rows ±a along each axis have the variances 10, 1 and 198 of 0.025.
#[test]
fn the_limit_of_q_holds_when_one_variance_stands_out() {
    let variance = |j| [10.0, 1.0].get(j).copied().unwrap_or(0.025_f64);
    let cell = |i: usize, j| match i / 2 == j {
        true => [1.0, -1.0][i % 2] * (variance(j) * 399.0 / 2.0).sqrt(),
        false => 0.0,
    };
    let folder = Folder::with("a", lines(400, 200, cell));
    folder.json("pca a --components 1 --save model");
    let limit = folder.json("project model a")["q_limit"].as_f64().unwrap();
    // From SciPy, by quadrature.
    assert_near(&[limit], &[8.87163451093], 1e-8);
}

#[test]
fn a_model_remembers_its_marks_for_gaps() {
    let folder = with_model("--na -200", "x,y\n1,-200\n2,3\n");
    folder.run("project model new").fails("1 gap");
    assert_eq!(folder.json("project model new --missing drop")["rows"], 1);
}

#[test]
fn a_gap_is_filled_from_the_model_and_its_own_row() {
    // The variance of x is 104/3 and its covariance with y is 24, so x = 23 predicts y = 29.
    for flags in ["--components 1", "--components 2"] {
        let expected = with_model(flags, "x,y\n23,29\n").json("project model new");
        for others in ["", "0,0\n1,100\n,7\n5,-3\n"] {
            let folder = with_model(flags, &format!("x,y\n23,\n{others}"));
            let run = folder.run("project model new --missing impute --json");
            let found = run.says("from the model").result();
            assert_near(
                &numbers(&found["scores"][0]),
                &numbers(&expected["scores"][0]),
                1e-9,
            );
        }
    }
}

#[test]
fn components_without_variance_do_not_stop_a_projection() {
    let folder = Folder::with("a", "x,y,sum\n1,2,3\n4,1,5\n2,7,9\n0,3,3\n5,5,10\n");
    folder.json("pca a --save model");
    let run = folder
        .run("project model a --json")
        .says("the first 2 components");
    // The T² of the fitted rows add up to (rows − 1) × components.
    assert_near(
        &[numbers(&run.result()["t_squared"]).iter().sum()],
        &[8.0],
        1e-12,
    );
}

#[test]
fn a_wrong_model_or_table_is_explained() {
    let folder = with_model("--scale", "x,z\n1,2\n");
    folder
        .run("project model new")
        .fails("there is no column \"y\"; the columns are x, z");
    assert_eq!(folder.json("project model new --columns x,z")["rows"], 1);
    folder
        .run("project model old --drop y")
        .fails("the model takes 2 columns (x, y), not 1");
    folder.run("project old new").fails("old is not a model");
    folder.run("project absent new").fails("absent: ");
    let renamed = folder.text("model").replace("[\"x\",\"y\"]", "[\"x\"]");
    folder
        .and("model", renamed)
        .run("project model old")
        .fails("one name for each column");
}

#[test]
fn least_squares_finds_an_exact_relation_in_column_order() {
    let cell = |i, j| match j {
        1 => 7.0 + 2.0 * noise(i, 0) - 3.0 * noise(i, 2),
        _ => noise(i, j),
    };
    let folder = Folder::with("a", format!("a,y,b\n{}", lines(20, 3, cell)));
    let found = folder.json("regress a --response y");
    assert_eq!(found["columns"], serde_json::json!(["a", "b"]));
    assert_near(&numbers(&found["coefficients"]), &[2.0, -3.0], 1e-12);
    let others = ["intercept", "r_squared"].map(|key| found[key].as_f64().unwrap());
    assert_near(&others, &[7.0, 1.0], 1e-12);
    let reversed = folder.json("regress a --response Y --columns b,a");
    assert_near(&numbers(&reversed["coefficients"]), &[-3.0, 2.0], 1e-12);
}

#[test]
fn a_bad_response_is_explained() {
    let folder = Folder::with("a", "site,x,y,level\nA,1,2,5\nB,2,5,5\nC,4,4,5\n");
    folder
        .run("regress a --response z")
        .fails("there is no column \"z\"");
    folder.run("regress a --response site").fails("site (text)");
    folder
        .run("regress a --response y --drop y")
        .fails("y (dropped)");
    folder
        .run("regress a --response y --columns y")
        .fails("no numeric column to predict");
    assert!(
        folder
            .run("regress a --response x --scale")
            .out
            .contains("level (constant)")
    );
    folder
        .run("regress a --response x --components 3")
        .fails("--components 3 is too many");
}

#[test]
fn predictors_that_depend_on_each_other_are_noted() {
    let folder = Folder::with("a", "a,twice,y\n1,2,5\n2,4,10\n4,8,20\n7,14,35\n");
    let run = folder
        .run("regress a --response y --json")
        .says("not unique");
    assert_near(&numbers(&run.result()["coefficients"]), &[1.0, 2.0], 1e-12);
}
