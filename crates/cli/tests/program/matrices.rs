//! Matrix Market and NumPy files, `scree svd` and `scree eigen`.

use crate::run::{Folder, assert_near, lines, noise, numbers};

/// Its singular values are √45 and √5.
const SMALL: &str = "3,0\n4,5\n0,0\n";

pub fn market(rest: &str) -> Folder {
    Folder::with("a", format!("%%MatrixMarket matrix {rest}"))
}

pub fn npy(kind: &str, fortran: &str, shape: &str, data: &[u8]) -> Folder {
    let header =
        format!("{{'descr': '{kind}', 'fortran_order': {fortran}, 'shape': ({shape}), }}\n");
    let length = (header.len() as u16).to_le_bytes();
    Folder::with(
        "a",
        [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), data].concat(),
    )
}

/// The matrix in the file `a`. With no gaps to fill, `impute` only converts it.
#[track_caller]
fn entries(folder: &Folder) -> Vec<Vec<f64>> {
    folder.json("impute a -o read.csv");
    folder.matrix("read.csv")
}

#[test]
fn every_kind_of_matrix_market_file_is_read() {
    let general = [[1.0, 0.0], [-2.0, 3.0]];
    let (symmetric, skew) = ([[1.0, -2.0], [-2.0, 3.0]], [[0.0, 2.0], [-2.0, 0.0]]);
    for (rest, expected) in [
        (
            "coordinate real general\n% note\n\n2 2 3\n2 1 -2.0\n1 1 1\n2 2 .3D1\n",
            general,
        ),
        (
            "Coordinate INTEGER General\r\n2 2 4\r\n1 1 1\r\n2 1 -2\r\n2 2 1\r\n 2\t2 2",
            general,
        ),
        (
            "coordinate real symmetric\n2 2 3\n1 1 1\n2 1 -2\n2 2 3\n",
            symmetric,
        ),
        (
            "coordinate real symmetric\n2 2 3\n1 1 1\n1 2 -2\n2 2 3\n",
            symmetric,
        ),
        ("coordinate real skew-symmetric\n2 2 1\n2 1 -2\n", skew),
        (
            "coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n",
            [[1.0, 1.0], [1.0, 0.0]],
        ),
        ("array real general\n2 2\n1\n-2\n0\n3\n", general),
        ("array integer symmetric\n2 2\n1\n-2\n3\n", symmetric),
        ("array real skew-symmetric\n2 2\n-2\n", skew),
    ] {
        assert_eq!(entries(&market(rest)), expected, "{rest}");
    }
}

#[test]
fn a_broken_matrix_market_file_is_refused_with_its_line() {
    for (rest, words) in [
        (
            "coordinate complex general\n1 1 1\n1 1 1\n",
            "line 3: expected a row, a column and two finite numbers",
        ),
        ("array pattern general\n1 1\n", "line 1: the banner"),
        (
            "coordinate real general\n2 2\n",
            "line 2: expected rows, columns and entries",
        ),
        (
            "coordinate real symmetric\n2 3 1\n1 1 1\n",
            "must be square",
        ),
        (
            "coordinate real general\n2 2 1\n0 1 1\n",
            "line 3: row 0, column 1 is outside",
        ),
        (
            "coordinate real general\n2 2 1\n1 3 1\n",
            "line 3: row 1, column 3 is outside",
        ),
        (
            "coordinate real general\n2 2 1\n1 1 1,5\n",
            "found \"1 1 1,5\"",
        ),
        (
            "coordinate real general\n2 2 1\n1 1 inf\n",
            "a finite number",
        ),
        (
            "coordinate real general\n2 2 2\n1 1 1\n",
            "line 4: the file ends",
        ),
        (
            "coordinate real general\n2 2 1\n1 1 1\n2 2 1\n",
            "line 4: there are more",
        ),
        (
            "coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n",
            "line 4: a symmetric file lists one",
        ),
        (
            "coordinate real skew-symmetric\n2 2 1\n1 1 1\n",
            "only zeros on its diagonal",
        ),
    ] {
        market(rest).run("svd a").fails(words).says("error: a: ");
    }
}

#[test]
fn absurd_sizes_are_refused() {
    let claim = |size: &str, flags: &str| {
        market(&format!("coordinate real general\n{size}\n1 1 1\n")).run(&format!("svd a{flags}"))
    };
    claim("9000000000 9000000000 1", " --rank 1").fails("from 1 to 100000000");
    claim("0 5 1", "").fails("from 1 to");
    claim("5 5 999999999999", "").fails("the file has only");
    claim("5000000 5000000 1", "").fails("a dense 5000000×5000000 matrix would take 200.00 TB");
    claim("5000000 5000000 1", " --rank 1000000").fails("would take");
    market("array real general\n90000 90000\n1\n")
        .run("svd a")
        .fails("the file has only");
    npy("<f8", "True", "90000, 90000", &[0; 8])
        .run("svd a")
        .fails("the file has only");
    let tall = market("coordinate real general\n2000000 1 1\n1 1 1\n");
    tall.run("svd a --full --left u.npy")
        .fails("would take 32.00 TB");
}

#[test]
fn numpy_arrays_are_read_in_any_type_and_order() {
    let expected = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    let by_rows = [1u8, 2, 3, 4, 5, 6];
    for (kind, data) in [
        ("<f8", by_rows.map(|x| f64::from(x).to_le_bytes()).concat()),
        (">f4", by_rows.map(|x| f32::from(x).to_be_bytes()).concat()),
        ("<i8", by_rows.map(|x| i64::from(x).to_le_bytes()).concat()),
        ("<u2", by_rows.map(|x| u16::from(x).to_le_bytes()).concat()),
    ] {
        assert_eq!(entries(&npy(kind, "False", "2, 3", &data)), expected);
    }
    assert_eq!(
        entries(&npy("|i1", "True", "2, 3", &[1, 4, 2, 5, 3, 6])),
        expected
    );
    assert_eq!(entries(&npy("|b1", "False", "2,", &[1, 0])), [[1.0], [0.0]]);

    npy("|u1", "False", "1, 2, 3", &by_rows)
        .run("svd a")
        .fails("3 dimensions");
    npy("<c32", "False", "1,", &[0; 32])
        .run("svd a")
        .fails("type is <c32");
    npy("|O", "False", "1,", &[0; 8])
        .run("svd a")
        .fails("type is |O");
    npy("|u1", "False", "2, 4", &by_rows)
        .run("svd a")
        .fails("ends before its last entry");
    let with = |x: f64| {
        npy(
            "<f8",
            "False",
            "3,",
            &[1.0, x, 2.0].map(f64::to_le_bytes).concat(),
        )
    };
    with(f64::NAN)
        .run("pca a")
        .fails("the first at row 2, column \"V1\"");
    with(f64::INFINITY)
        .run("pca a")
        .fails("row 2, column \"V1\": \"inf\"");
}

#[test]
fn every_written_format_reads_back_to_the_bit() {
    let folder = Folder::with("a", lines(7, 3, |i, j| noise(i, j) / 3.0));
    let expected = folder.json("pca a");
    for name in ["b.npy", "b.mtx"] {
        folder.json(&format!("impute a -o {name}"));
        assert_eq!(folder.json(&format!("pca {name}")), expected);
    }
    folder.json("impute b.npy -o c.tsv");
    assert!(folder.text("c.tsv").contains('\t'));
    assert_eq!(folder.json("pca c.tsv"), expected);
}

#[test]
fn each_svd_method_gives_factors_that_rebuild_the_matrix() {
    let folder = Folder::with("a", SMALL);
    for flags in [
        "--method golub-kahan",
        "--method divide-conquer",
        "--method jacobi",
        "--rank 2",
        "--full",
    ] {
        let found = folder.json(&format!("svd a -u u -s s -v v {flags}"));
        let values = numbers(&found["singular_values"]);
        assert_near(&values, &[45f64.sqrt(), 5f64.sqrt()], 1e-13);
        let (u, v) = (folder.matrix("u"), folder.matrix("v"));
        assert_eq!(folder.matrix("s").concat(), values);
        assert_eq!(u[0].len(), if flags == "--full" { 3 } else { 2 });
        let entry = |at: usize| {
            (0..2)
                .map(|k| u[at / 2][k] * values[k] * v[at % 2][k])
                .sum()
        };
        assert_near(
            &Vec::from_iter((0..6).map(entry)),
            &folder.matrix("a").concat(),
            1e-13,
        );
        if let Some(method) = flags.strip_prefix("--method ") {
            assert_eq!(found["method"], method);
        }
    }
    folder.json("svd a -v alone");
    assert_near(
        &folder.matrix("alone").concat(),
        &folder.matrix("v").concat(),
        1e-14,
    );
    let first = folder.json("svd a --rank 1 --method jacobi -u u");
    assert_near(&numbers(&first["singular_values"]), &[45f64.sqrt()], 1e-13);
    assert_eq!(folder.matrix("u")[0].len(), 1);
    folder
        .run("svd a --rank 3")
        .fails("the most for this input is 2");
}

#[test]
fn rank_and_condition_number_are_given() {
    assert!(
        Folder::with("a", SMALL)
            .run("svd a")
            .out
            .contains("Rank 2, condition number 3.0000e0")
    );
    assert_eq!(Folder::with("a", "1,2\n2,4\n").json("svd a")["rank"], 1);
    let found = Folder::with("a", "1,3\n3,1\n").json("eigen a");
    assert_eq!(found["rank"], 2);
    assert_near(
        &[found["condition_number"].as_f64().unwrap()],
        &[2.0],
        1e-14,
    );
}

#[test]
fn eigenvalues_descend_and_come_with_their_vectors() {
    let folder = Folder::with("a", "1,3\n3,1\n");
    let half = 0.5f64.sqrt();
    for method in ["auto", "implicit-qr", "divide-conquer", "jacobi"] {
        let found = folder.json(&format!("eigen a --vectors z --method {method}"));
        assert_near(&numbers(&found["eigenvalues"]), &[4.0, -2.0], 1e-14);
        assert_near(
            &folder.matrix("z").concat(),
            &[half, half, half, -half],
            1e-14,
        );
    }
    assert_near(
        &numbers(&folder.json("eigen a --rank 1")["eigenvalues"]),
        &[4.0],
        1e-13,
    );
    let lopsided = "coordinate real general\n2 2 2\n1 2 1\n2 1 5\n";
    for flags in ["", " --rank 1"] {
        Folder::with("a", "1,3\n2,1\n")
            .run(&format!("eigen a{flags} --method jacobi"))
            .fails("row 2, column 1");
        market(lopsided)
            .run(&format!("eigen a{flags}"))
            .says("not symmetric");
        Folder::with("a", SMALL)
            .run(&format!("eigen a{flags}"))
            .fails("square");
    }
}

#[test]
fn a_sparse_file_too_large_to_be_dense_gives_its_leading_values() {
    let n = 100_000;
    let entry = |i: usize| format!("{i} {i} {}\n", 60.0 / (i * i) as f64);
    let diagonal: String = (1..=n).map(entry).collect();
    let folder = market(&format!(
        "coordinate real symmetric\n{n} {n} {n}\n{diagonal}"
    ));
    assert_near(
        &numbers(&folder.json("svd a --rank 2")["singular_values"]),
        &[60.0, 15.0],
        1e-10,
    );
    assert_near(
        &numbers(&folder.json("eigen a --rank 2")["eigenvalues"]),
        &[60.0, 15.0],
        1e-10,
    );
}

#[test]
fn a_long_array_is_the_same_in_either_order() {
    // Several blocks of rows, and of columns in Fortran's order.
    let (m, n) = (9000, 70);
    let bytes = |cell: &dyn Fn(usize) -> f64| {
        Vec::from_iter((0..m * n).flat_map(|k| cell(k).to_le_bytes()))
    };
    let by_rows = bytes(&|k| noise(k / n, k % n));
    let by_columns = bytes(&|k| noise(k % m, k / m));
    for (fortran, data) in [("False", &by_rows), ("True", &by_columns)] {
        let folder = npy("<f8", fortran, "9000, 70", data);
        folder.json("impute a -o b.npy");
        assert!(folder.bytes("b.npy").ends_with(&by_rows));
    }
}

#[test]
fn a_late_gap_in_an_array_is_found_among_the_columns_in_use() {
    let cell = |k: usize| {
        if k == 3 * 99_000 + 1 {
            f64::NAN
        } else {
            noise(k, 0)
        }
    };
    let data = Vec::from_iter((0..300_000).flat_map(|k| cell(k).to_le_bytes()));
    let folder = npy("<f8", "False", "100000, 3", &data);
    folder
        .run("pca a")
        .fails("1 gap in 1 of 100000 rows, the first at row 99001, column \"V2\"");
    assert_eq!(folder.json("pca a --missing drop")["rows"], 99_999);
    let mean = |j: usize| (0..100_000).map(|i| cell(3 * i + j)).sum::<f64>() / 1e5;
    assert_near(
        &numbers(&folder.json("pca a --columns V3,V1")["mean"]),
        &[mean(2), mean(0)],
        1e-14,
    );
}

#[test]
fn the_first_fault_in_a_long_matrix_market_file_has_its_line() {
    let with = |faults: &[(usize, &str)]| {
        let line = |k: usize| match faults.iter().find(|&&(at, _)| at == k) {
            Some((_, text)) => text,
            None if k.is_multiple_of(1000) => "% note\n",
            None => "1 1 0.25\n",
        };
        let body: String = (3..=400_000).map(line).collect();
        market(&format!("coordinate real general\n1 1 399598\n{body}")).run("svd a --json")
    };
    assert_eq!(with(&[]).result()["singular_values"][0], 399_598.0 / 4.0);
    with(&[(300_001, "1 2 1\n"), (350_001, "x\n")]).fails("line 300001: row 1, column 2");
    with(&[(290_001, "1 1x 1\n"), (300_001, "1 2 1\n")]).fails("line 290001: expected");
    with(&[(5000, "1 1 1\n")]).fails("line 399999: there are more");
    with(&[(5001, "\n")]).fails("line 400001: the file ends");
}

#[test]
fn headers_are_read_as_loosely_as_scipy_and_numpy_read_them() {
    for banner in ["%MatrixMarket", " %%MatrixMarket", "\r\n%% matrixmarket"] {
        let text = format!("{banner} matrix coordinate unsigned-integer general\r1 2 1\r1 2 7\r");
        assert_eq!(entries(&Folder::with("a", text)), [[0.0, 7.0]]);
    }
    let data = [1.5, 2.0].map(f64::to_ne_bytes).concat();
    for kind in ["=f8", "f8", "|f8", "float64", "d"] {
        assert_eq!(entries(&npy(kind, "False", "1L, 2L", &data)), [[1.5, 2.0]]);
    }
    assert_eq!(entries(&npy("u1", "False", "1L,", &[7])), [[7.0]]);
}

fn singles(m: usize, n: usize, cell: impl Fn(usize, usize) -> f32) -> Folder {
    let data = Vec::from_iter((0..m * n).flat_map(|k| cell(k / n, k % n).to_le_bytes()));
    npy("<f4", "False", &format!("{m}, {n}"), &data)
}

#[test]
fn float32_is_judged_by_its_own_precision() {
    let term = |i, j, k| noise(i, k) as f32 * noise(100 + j, k) as f32;
    let product = singles(20, 6, |i, j| term(i, j, 0) + term(i, j, 1));
    assert_eq!(product.json("svd a")["rank"], 2);
    // More rows do not hide a small column.
    let tall = singles(50_000, 2, |i, j| noise(i, j) as f32 * [1.0, 1e-4][j]);
    assert_eq!(tall.json("svd a")["rank"], 2);

    let gap = singles(3, 1, |i, _| [1.0, -999.9, 2.0][i]);
    gap.run("pca a --na=-999.9").fails("1 gap in 1 of 3 rows");

    let correlation = |lower| singles(2, 2, move |i, j| [[1.0, 0.3], [lower, 1.0]][i][j]);
    for command in ["eigen a", "eigen a --rank 1"] {
        let found = correlation(0.3f32.next_up()).json(command);
        assert_near(&numbers(&found["eigenvalues"])[..1], &[1.3], 1e-7);
        correlation(0.3001).run(command).says("not symmetric");
    }
}

#[test]
fn entries_of_an_array_that_do_not_change_keep_every_digit() {
    const ID: i64 = 1_234_567_890_123_456_789;
    // Beside the identifiers, the nearest matrix of rank 1 is [4 0; 0 0].
    let (before, after) = ([ID, ID + 1, 4, 0, 0, 3], [ID, ID + 1, 4, 0, 0, 0]);
    let array = |all: [i64; 6]| npy(">i8", "True", "2, 3", &all.map(i64::to_be_bytes).concat());
    let folder = array(before);
    for name in ["b.npy", "b.csv", "b.mtx"] {
        folder.json(&format!("approx a --drop V1 --rank 1 -o {name}"));
    }
    assert_eq!(folder.bytes("b.npy"), array(after).bytes("a"));
    let text = |name| folder.text(name).replace('-', "");
    assert_eq!(text("b.csv"), format!("{ID},4.0,0.0\n{},0.0,0.0\n", ID + 1));
    assert!(text("b.mtx").contains(&format!("\n2 3\n{ID}\n{}\n4.0\n", ID + 1)));
    folder.json("pca a --drop V1 --scores s");
    assert!(text("s").contains(&format!("\n{ID},")));

    let with = |gap| singles(3, 2, move |i, j| [[0.1, 1.0], [0.2, gap], [0.7, 4.0]][i][j]);
    let folder = with(f32::NAN);
    folder.json("impute a -o b.npy --method means");
    assert_eq!(folder.bytes("b.npy"), with(2.5).bytes("a"));
}

#[test]
fn a_sparse_file_with_gaps_stays_sparse() {
    let folder =
        market("coordinate real general\n300000 300000 4\n1 1 9\n1 2 nan\n3 3 -1\n4 4 5\n");
    (folder.run("svd a --rank 1 --na -1"))
        .fails("2 gaps in 2 of 300000 rows, the first at row 1, column \"V2\"");
    let found = folder.json("svd a --rank 1 --missing drop");
    assert_eq!(found["shape"][0], 299_999);
    assert_near(&numbers(&found["singular_values"]), &[5.0], 1e-13);
    let found = folder.json("svd a --rank 1 --drop V2");
    assert_near(&numbers(&found["singular_values"]), &[9.0], 1e-13);
}
