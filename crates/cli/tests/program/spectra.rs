//! Complex and unsymmetric matrices, parts of the spectrum, mass matrices, and `scree solve`.

use std::f64::consts::PI;

use serde_json::{Value, json};

use crate::run::{Folder, assert_near, lines, numbers};

/// [2, 1 − i; 1 + i, 3], whose eigenvalues are 4 and 1.
const HERMITIAN: &str =
    "%%MatrixMarket matrix coordinate complex hermitian\n2 2 3\n1 1 2 0\n2 1 1 1\n2 2 3 0\n";

fn npy(kind: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': '{kind}', 'fortran_order': {fortran}, 'shape': ({shape}), }}\n");
    [
        b"\x93NUMPY\x01\x00",
        &(header.len() as u16).to_le_bytes()[..],
        header.as_bytes(),
        data,
    ]
    .concat()
}

fn tridiagonal(n: usize, diagonal: f64, beside: f64) -> String {
    let row = |i| {
        format!("{i} {i} {diagonal}\n")
            + &if i < n {
                format!("{} {i} {beside}\n", i + 1)
            } else {
                String::new()
            }
    };
    format!(
        "%%MatrixMarket matrix coordinate real symmetric\n{n} {n} {}\n",
        2 * n - 1
    ) + &(1..=n).map(row).collect::<String>()
}

fn flat(value: &Value) -> Vec<f64> {
    value.as_array().map_or_else(
        || vec![value.as_f64().unwrap()],
        |all| all.iter().flat_map(flat).collect(),
    )
}

#[test]
fn a_complex_matrix_is_read_in_each_form_and_its_vectors_are_written_in_each() {
    let (by_rows, by_columns) = (
        [2.0, 0.0, 1.0, -1.0, 1.0, 1.0, 3.0, 0.0],
        [2.0, 0.0, 1.0, 1.0, 1.0, -1.0, 3.0, 0.0],
    );
    let forms = [
        HERMITIAN.into(),
        "%%MatrixMarket matrix array complex hermitian\n2 2\n2 0\n1 1\n3 0\n".into(),
        npy(
            "<c16",
            "False",
            "2, 2",
            &by_rows.map(f64::to_le_bytes).concat(),
        ),
        npy(
            ">c8",
            "True",
            "2, 2",
            &by_columns.map(f32::to_be_bytes).concat(),
        ),
    ];
    // The vectors are (1 − i, 2)/√6 and (2, −1 − i)/√6.
    let vectors = [1.0, -1.0, 2.0, 0.0, 2.0, 0.0, -1.0, -1.0].map(|x| x / 6_f64.sqrt());
    for form in forms {
        let folder = Folder::with("a", form).and("identity", "1,0\n0,1\n");
        assert_near(
            &numbers(&folder.json("svd a -v v.npy -u u.csv")["singular_values"]),
            &[4.0, 1.0],
            1e-14,
        );
        assert_near(
            &numbers(&folder.json("eigen a --vectors v.mtx")["eigenvalues"]),
            &[4.0, 1.0],
            1e-14,
        );
        assert_near(
            &numbers(&folder.json("eigen a --rank 1 --smallest")["eigenvalues"]),
            &[1.0],
            1e-14,
        );
        for file in ["v.npy", "v.mtx"] {
            assert_near(
                &flat(&folder.json(&format!("solve identity {file} --no-header"))["solution"]),
                &vectors,
                1e-14,
            );
        }
        assert!(
            folder.text("u.csv").starts_with("(0.408248290463"),
            "{}",
            folder.text("u.csv")
        );
        folder.run("pca a").fails("the matrix is complex");
        folder.run("svd a --drop V1").fails("is read whole");
    }
    Folder::with("a", HERMITIAN.replace("2 1 1 1", "2 1 1"))
        .run("svd a")
        .fails("line 4: expected a row, a column and two");
}

#[test]
fn a_matrix_that_is_not_symmetric_has_complex_eigenvalues() {
    let folder = Folder::with("turn", "0,-2,0\n2,0,0\n0,5,1\n").and("real", "1,1\n0,3\n");
    let found = folder
        .run("eigen turn --values s.mtx --json")
        .says("row 2, column 1")
        .result();
    assert_near(
        &flat(&found["eigenvalues"]),
        &[0.0, 2.0, 0.0, -2.0, 1.0, 0.0],
        1e-14,
    );
    assert!(folder.text("s.mtx").contains("array complex general"));
    assert!(folder.run("eigen turn").out.contains("-2.000000000e0i"));
    assert_near(
        &flat(&folder.json("eigen turn --rank 1 --near 0.9")["eigenvalues"]),
        &[1.0, 0.0],
        1e-14,
    );
    folder
        .run("eigen turn --method jacobi")
        .fails("are for symmetric matrices");

    folder.json("eigen real --vectors v.csv");
    assert_near(
        &folder.matrix("v.csv").concat(),
        &[0.2_f64.sqrt(), 1.0, 0.8_f64.sqrt(), 0.0],
        1e-15,
    );
}

#[test]
fn any_part_of_the_spectrum_is_found_with_or_without_a_mass_matrix() {
    for n in [12, 900] {
        let folder =
            Folder::with("k", tridiagonal(n, 2.0, -1.0)).and("m", tridiagonal(n, 4.0, 1.0));
        let cosine = |j: usize| (j as f64 * PI / (n + 1) as f64).cos();
        let (plain, with_mass) = (
            |j| 2.0 - 2.0 * cosine(j),
            |j| (2.0 - 2.0 * cosine(j)) / (4.0 + 2.0 * cosine(j)),
        );
        let values = |words: &str| {
            let found = folder.json(words);
            numbers(
                found
                    .get("eigenvalues")
                    .unwrap_or(&found["singular_values"]),
            )
        };
        let methods = if n < 100 {
            &["", " --method jacobi"][..]
        } else {
            &[""]
        };
        for (command, method) in ["eigen", "svd"]
            .into_iter()
            .flat_map(|c| methods.iter().map(move |m| (c, m)))
        {
            assert_near(
                &values(&format!("{command} k --rank 2 --smallest{method}")),
                &[2, 1].map(plain),
                1e-13,
            );
            assert_near(
                &values(&format!("{command} k --rank 2 --near 2.0001{method}")),
                &[n / 2 + 1, n / 2].map(plain),
                1e-12,
            );
        }
        assert_near(
            &values("eigen k --mass m --rank 3 --smallest"),
            &[3, 2, 1].map(with_mass),
            1e-13,
        );
        assert_near(
            &values("eigen k --mass m --rank 1 --near -1"),
            &[with_mass(1)],
            1e-13,
        );
        if n < 100 {
            assert_near(
                &values("eigen k --mass m"),
                &Vec::from_iter((1..=n).rev().map(with_mass)),
                1e-14,
            );
        }
    }
}

#[test]
fn a_mass_matrix_that_does_not_suit_is_named() {
    let folder = Folder::with("k", tridiagonal(4, 2.0, -1.0))
        .and("small", tridiagonal(3, 4.0, 1.0))
        .and("indefinite", tridiagonal(4, 1.0, 2.0));
    folder
        .run("eigen k --mass small")
        .fails("the mass matrix is 3×3");
    folder
        .run("eigen k --mass indefinite")
        .fails("the mass matrix is not positive definite");
    folder.run("eigen k --mass absent").fails("absent: ");
    folder
        .run("eigen k --mass indefinite --values indefinite")
        .fails("it is an input");
    folder.run("eigen k --smallest").fails("--rank");
}

#[test]
fn solve_takes_square_tall_singular_and_sparse_systems() {
    let folder = Folder::with("a", "1,3\n2,4\n")
        .and("b", "7,1\n10,2\n")
        .and("singular", "1,2\n2,4\n");
    let folder = folder.and("tall", "1,0\n1,1\n1,2\n").and("y", "1\n2\n4\n");
    let printed = Folder::with("x", folder.run("solve a b").out);
    assert_eq!(printed.matrix("x"), [[1.0, 1.0], [2.0, 0.0]]);
    assert_near(
        &flat(&folder.json("solve tall y")["solution"]),
        &[5.0 / 6.0, 1.5],
        1e-14,
    );
    folder.run("solve a y").fails("A has 2 rows, and B has 3");
    folder.run("solve singular b").fails("--least-squares");
    let shortest = folder.json("solve singular b --least-squares");
    assert_near(&flat(&shortest["solution"]), &[1.08, 0.2, 2.16, 0.4], 1e-14);

    // The second difference of a parabola is constant. A chain with free ends is singular.
    let n = 600;
    let free = tridiagonal(n, 2.0, -1.0)
        .replace("\n1 1 2\n", "\n1 1 1\n")
        .replace("\n600 600 2\n", "\n600 600 1\n");
    let folder = folder
        .and("k", tridiagonal(n, 2.0, -1.0))
        .and("free", free)
        .and("load", lines(n, 1, |_, _| 2));
    let found = folder.json("solve k load");
    assert_eq!(found["method"], json!("sparse-ldlt"));
    assert_near(
        &flat(&found["solution"]),
        &Vec::from_iter((1..=n).map(|i| (i * (n + 1 - i)) as f64)),
        1e-5,
    );
    folder.run("solve free load").fails("singular");
}
