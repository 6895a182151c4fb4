//! Cross-validation, and models that are applied to new rows by `predict`, `impute` and `project`.

use serde_json::json;

use crate::run::{Folder, PLAIN, assert_near, lines, noise, numbers};

/// Spectra of two substances with a little noise, after a response that follows the first.
fn spectra(rows: std::ops::Range<usize>) -> String {
    let cell = |i: usize, j: usize| match (i + rows.start, j) {
        (i, 0) => noise(i, 100) + 0.3 * noise(i, 102),
        (i, j) => {
            noise(i, 100) * noise(500, j) + noise(i, 101) * noise(501, j) + 0.01 * noise(i, j)
        }
    };
    let names = lines(1, 41, |_, j| {
        if j == 0 {
            "y".into()
        } else {
            format!("nm{}", 900 + 2 * j)
        }
    });
    names + &lines(rows.len(), 41, cell)
}

#[test]
fn cross_validation_shows_overfitting_and_chooses_a_model_that_predicts() {
    let folder = Folder::with("known", spectra(0..46)).and("new", spectra(100..160));
    let plain = folder
        .run("regress known --response y --json")
        .says("--cross-validate")
        .result();
    assert!(
        plain["r_squared"].as_f64() > Some(0.95)
            && plain["cross_validated_r_squared"].as_f64() < Some(0.5)
    );

    let chosen =
        folder.json("regress known --response y --cross-validate --save model --residuals r.csv");
    let (errors, k) = (
        numbers(&chosen["cross_validation"]),
        chosen["components"].as_u64().unwrap(),
    );
    assert!((2..10).contains(&k) && errors.iter().all(|&error| error >= errors[k as usize]));
    assert!(folder.json("predict model new")["r_squared"].as_f64() > Some(0.85));

    let again = folder.json("predict model known");
    let residuals = folder.text("r.csv");
    let fitted = residuals
        .lines()
        .skip(1)
        .map(|line| line.split(',').nth(1).unwrap().parse().unwrap());
    assert_near(
        &numbers(&again["predictions"]),
        &Vec::from_iter(fitted),
        1e-13,
    );
    assert_near(
        &[again["r_squared"].as_f64().unwrap()],
        &[chosen["r_squared"].as_f64().unwrap()],
        1e-12,
    );
}

#[test]
fn a_large_sparse_table_is_validated_as_its_dense_twin() {
    let (m, n) = (40, 601);
    let cell = |i: usize, j: usize| {
        if j == 0 || noise(i, j) > 0.85 {
            1.0 + noise(j, i)
        } else {
            0.0
        }
    };
    let places = (0..m)
        .flat_map(|i| (0..n).map(move |j| (i, j)))
        .filter(|&(i, j)| cell(i, j) != 0.0);
    let entries =
        Vec::from_iter(places.map(|(i, j)| format!("{} {} {}\n", i + 1, j + 1, cell(i, j))));
    let sparse = format!(
        "%%MatrixMarket matrix coordinate real general\n{m} {n} {}\n{}",
        entries.len(),
        entries.concat()
    );
    let folder = Folder::with("sparse", sparse).and("dense", lines(m, n, cell));
    let [dense, sparse] = ["dense", "sparse"].map(|name| {
        let fit = folder.json(&format!("regress {name} --response V1 --components 3 --scale --folds 4 --keep-edges --save model"));
        let predicted = folder.json(&format!("predict model {name} --keep-edges"));
        [numbers(&fit["cross_validation"]), numbers(&predicted["predictions"])].concat()
    });
    assert_near(&sparse, &dense, 1e-7);
}

#[test]
fn categories_get_a_coefficient_each_and_an_unseen_one_is_an_error() {
    let row = |i: usize| {
        let (tree, shift) = [("oak", 5.0), ("elm", 0.0), ("=fir", -2.0)][i % 3];
        format!(
            "{tree},{},{}\n",
            noise(i, 0),
            1.0 + 3.0 * noise(i, 0) + shift
        )
    };
    let known = "tree,x,y\n".to_owned() + &(0..12).map(row).collect::<String>();
    let folder = Folder::with("known", known)
        .and("new", "x,tree\n1,oak\n2,=fir\n")
        .and("odd", "x,tree\n1,oak\n2,ash\n");
    let fit = folder.json("regress known --response y --categories tree --save model");
    assert_eq!(fit["columns"], json!(["x", "tree=elm", "tree=oak"]));
    assert_near(&numbers(&fit["coefficients"]), &[3.0, 2.0, 7.0], 1e-12);
    assert_near(
        &numbers(&folder.json("predict model new")["predictions"]),
        &[9.0, 5.0],
        1e-12,
    );
    let out = folder.run("predict model new").out;
    assert!(
        out.starts_with("tree,prediction\noak,") && out.contains("\n'=fir,"),
        "{out}"
    );
    folder
        .run("predict model odd -o b.csv")
        .fails("line 3, column \"tree\": the model has not seen \"ash\"");
}

#[test]
fn the_response_is_never_logged() {
    let folder = Folder::with(
        "a",
        "n,y\n".to_owned() + &lines(6, 2, |i, j| [i as f64, 2.0 * (i as f64).ln_1p() - 1.0][j]),
    )
    .and("b", "n\n0\n9\n");
    folder.json("regress a --response y --log --save model");
    assert_near(
        &numbers(&folder.json("predict model b")["predictions"]),
        &[-1.0, 2.0 * 10_f64.ln() - 1.0],
        1e-13,
    );
}

#[test]
fn a_saved_imputation_fills_new_rows_even_in_a_column_that_is_all_gaps() {
    let known =
        "x,y\n".to_owned() + &lines(30, 2, |i, j| [noise(i, 0), 32.0 + 1.8 * noise(i, 0)][j]);
    let folder = Folder::with("known", known).and("new", "name;y;x\na;;0,5\nb;-99;-0,25\n");
    folder.json("impute known -o same.csv --na -99 --method low-rank --rank 1 --save model");
    assert_eq!(folder.text("same.csv"), folder.text("known"));
    folder.json("impute new -o filled.csv --model model --report page");
    let filled = folder.text("filled.csv").replace(',', ".");
    let fills = filled
        .lines()
        .skip(1)
        .map(|line| line.split(';').nth(1).unwrap().parse().unwrap());
    assert_near(&Vec::from_iter(fills), &[32.9, 31.55], 1e-6);
}

#[test]
fn a_model_is_for_one_command_and_is_never_written_over() {
    let folder = Folder::with("a", PLAIN);
    folder.json("regress a --response age --save model");
    folder
        .run("project model a")
        .fails("it is from scree regress, for scree predict");
    folder
        .run("predict model a -o model")
        .fails("it is an input");
    folder
        .run("predict model a --log")
        .fails("fitted without --log");
}

#[test]
fn project_flags_each_row_that_is_over_a_limit() {
    let known = "x,y\n".to_owned() + &lines(50, 2, |i, j| noise(i, 9) + 0.1 * noise(i, j));
    let folder = Folder::with("known", known).and("new", "x,y\n0,0\n9,9\n0.5,-0.5\n9,5\n");
    folder.json("pca known --components 1 --save model");
    let out = folder.run("project model new --keep-edges").out;
    let flags = Vec::from_iter(out.lines().map(|line| line.rsplit(',').next().unwrap()));
    assert_eq!(
        [flags[0], flags[1], flags[3], flags[4]],
        ["over_limit", "", "Q", "T2 Q"]
    );
    let found = folder.json("project model new --keep-edges");
    assert_eq!(found["t_squared_over"], json!([false, true, false, true]));
}

#[test]
fn the_text_about_spectra_fits_a_screen_and_their_loadings_are_lines() {
    let folder = Folder::with("a", spectra(0..46));
    assert!(
        folder
            .run("pca a --drop y --report page")
            .out
            .lines()
            .count()
            < 30
    );
    assert!(folder.run("pca a --drop y --full").out.lines().count() > 200);
    assert!(folder.run("regress a --response y").out.lines().count() < 30);
    let page = folder.text("page");
    let loadings = page
        .split("<h2>Loadings</h2>")
        .nth(1)
        .unwrap()
        .split("</svg>")
        .next()
        .unwrap();
    assert!(
        loadings.contains("\n940\n</text>") && loadings.matches("stroke-width=\"2\"").count() == 3
    );
}
