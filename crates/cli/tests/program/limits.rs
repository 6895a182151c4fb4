//! Files that are made to take the most time or memory for their size, under caps on both.

#![cfg(unix)]

use crate::matrices::{market, npy};
use crate::run::{Folder, PLAIN, Run, assert_near, json, lines, noise, numbers};

/// Runs a command with 500 MB, and with a minute of processor time where it needs a second or two.
fn capped(folder: &Folder, words: &str) -> Run {
    folder.shell(&format!(
        "ulimit -t 60; ulimit -d 500000; RAYON_NUM_THREADS=2 exec $0 {words}"
    ))
}

#[test]
fn a_numpy_header_cannot_run_away() {
    let damaged = "a: its .npy header is damaged";
    capped(
        &Folder::with("a", b"\x93NUMPY\x02\x00\xff\xff\xff\xff{}"),
        "svd a",
    )
    .fails(damaged);
    let nested = [b"\x93NUMPY\x01\x00\x40\x00", &[b'{'; 64][..]].concat();
    capped(&Folder::with("a", nested), "svd a").fails(damaged);
    capped(&npy("<f8", "False", "4294967296, 4294967296", &[]), "svd a").fails("from 1 to");
}

#[test]
fn what_a_short_sparse_file_claims_is_weighed_first() {
    let claim = |size| {
        market(&format!(
            "coordinate real general\n{size} 2\n1 1 1\n2 2 3\n"
        ))
    };
    capped(&claim("100000000 3"), "svd a --rank 1").fails("a sparse 100000000×3 matrix would take");
    capped(&claim("3 10000000"), "pca a").fails("the names of 10000000 columns would take");
    capped(&claim("90000 90000"), "pca a").fails("without --components");
    capped(
        &claim("90000 90000"),
        "pca a --components 1 --report r --json",
    )
    .result();
    capped(&claim("8000000 3"), "pca a --scores s.mtx").fails("the scores would take");
}

#[test]
fn a_row_too_long_for_the_memory_is_refused() {
    let commas = ",".repeat(30_000_000);
    capped(&Folder::with("a", format!("1{commas}\n")), "pca a")
        .fails("from line 1 on are too long");
    let late = "1,2\n".repeat(2000) + &commas;
    capped(&Folder::with("a", late), "pca a").fails("from line 2001 on are too long");
}

#[test]
fn short_lines_under_wide_rows_cost_no_more_than_their_length() {
    let comments = lines(8, 100_000, |i, j| i * j % 7) + &"#\n".repeat(500_000);
    let found = capped(&Folder::with("a", comments), "svd a --json").result();
    assert_eq!(found["shape"], serde_json::json!([8, 100_000]));

    let padded = format!("1,2{}\n", ",".repeat(100_000)).repeat(20) + &"1,3\n".repeat(500_000);
    capped(&Folder::with("a", padded), "pca a").fails("line 21 has 2 fields");
}

#[test]
fn many_columns_are_matched_in_another_letter_case() {
    let table = |stem| lines(1, 50_000, |_, j| format!("{stem}{j}")) + &lines(3, 50_000, noise);
    let folder = Folder::with("old", table("gene")).and("new", table("GENE"));
    folder.json("pca old --components 1 --save model");
    let scores = |file| capped(&folder, &format!("project model {file}")).out;
    assert_eq!(scores("new").lines().count(), 4);
    assert_eq!(scores("new"), scores("old"));
}

#[test]
fn the_text_for_many_columns_has_the_heaviest() {
    let cell = |i: usize, j| noise(i, j) + if j == 1234 { 1e3 * i as f64 } else { 0.0 };
    let out = Folder::with("a", lines(3, 2000, cell))
        .run("pca a --components 1")
        .out;
    assert!(
        out.lines().count() < 20 && out.contains(" V1235 +1.000 "),
        "{out}"
    );
}

#[test]
fn any_number_of_blank_lines_may_come_first() {
    json("\n".repeat(5000) + PLAIN, &[]).reads_as_plain();
}

#[test]
fn variances_too_small_to_represent_are_named() {
    let folder = Folder::with("a", "x,y\n1e-310,2e-310\n3e-310,6e-310\n");
    let words = "too small to represent; give --scale";
    folder.run("pca a --report r").fails(words);
    let found = folder.run("pca a --json").says(words).result();
    assert_near(&numbers(&found["variance_ratio"]), &[1.0], 1e-12);
}

#[test]
#[cfg(target_os = "linux")]
fn running_out_of_memory_is_an_error() {
    let words = lines(20_000, 8, |i, j| format!(" w{i}x{j}"));
    let folder = Folder::with("words", words).and("table", lines(600, 400, noise));
    let mut failures = 0;
    for command in [
        "lsa words --components 2",
        "svd table --left out",
        "pca table --scores out",
    ] {
        for limit in [6_000, 9_000, 14_000, 22_000] {
            let run = folder.shell(&format!("rm -f out; ulimit -d {limit}; $0 {command}"));
            if run.code != Some(0) {
                assert_eq!(run.fails("error: ").says("memory").code, Some(1));
                assert_eq!(folder.names(), ["table", "words"]);
                failures += 1;
            }
        }
    }
    assert!(failures >= 5, "{failures}");
}

#[test]
#[cfg(target_os = "linux")]
fn threads_that_cannot_start_change_nothing() {
    let entries = lines(3000, 1, |i, _| {
        format!("{} {} {}", i + 1, i % 50 + 1, noise(i, 0))
    });
    let folder = market(&format!("coordinate real general\n3000 50 3000\n{entries}"))
        .and("table", lines(2000, 100, noise));
    for command in ["pca table --json", "svd a --rank 2 --json"] {
        let expected = folder.run(command).out;
        // No stack fits; a few do; and all would, but not with their heaps.
        for (limit, stack) in [
            (8_000_000, 1_u64 << 40),
            (8_000_000, 2 << 30),
            (300_000, 2 << 20),
        ] {
            let run = folder.shell(&format!(
                "ulimit -v {limit}; RUST_MIN_STACK={stack} RAYON_NUM_THREADS=64 $0 {command}"
            ));
            assert!(run.code == Some(0) && run.out == expected, "{}", run.err);
        }
    }
}
