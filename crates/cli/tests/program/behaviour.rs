//! Arguments, streams and exit statuses.

use std::io::Seek;
use std::process::Stdio;

use crate::run::{Folder, PLAIN, Run, json, pca, piped, scree};

#[test]
fn an_unscaled_table_gives_the_variances_known_by_hand() {
    // The points are (10, 20) ± 2·(3, 4) and ± (4, −3).
    let text = "x,y\n16,28\n4,12\n14,17\n6,23\n";
    let result = json(text, &[]).result();
    let expected = [
        (&result["variance"], [200.0 / 3.0, 50.0 / 3.0]),
        (&result["variance_ratio"], [0.8, 0.2]),
        (&result["cumulative_variance_ratio"], [0.8, 1.0]),
        (&result["loadings"][0], [0.6, 0.8]),
        (&result["loadings"][1], [0.8, -0.6]),
    ];
    for (found, pair) in expected {
        for k in 0..2 {
            assert!(
                (found[k].as_f64().unwrap() - pair[k]).abs() < 1e-12,
                "{result}"
            );
        }
    }
    assert!(result["scale"].is_null());
}

#[test]
fn standard_input_is_read_like_a_file() {
    for flags in [&["pca", "--json"][..], &["pca", "-", "--json"]] {
        piped(scree().args(flags).stdout(Stdio::piped()), PLAIN).reads_as_plain();
    }
}

#[test]
fn a_redirected_file_is_read_from_where_it_stands() {
    for title in ["", "9,9,9,9\n"] {
        let folder = Folder::with("a", format!("{title}{PLAIN}"));
        let mut file = std::fs::File::open(folder.path("a")).unwrap();
        file.seek_relative(title.len() as i64).unwrap();
        Run::from(folder.command("pca --json").stdin(file).output().unwrap()).reads_as_plain();
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    for flags in [
        &["pca"][..],
        &["pca", "--json"],
        &["pca", "--scores", "-"],
        &["impute", "-o", "-"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = piped(scree().args(flags).stdout(writer), PLAIN);
        assert_eq!(run.code, Some(0));
        run.is_quiet();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_a_failure() {
    let full = std::fs::File::options()
        .write(true)
        .open("/dev/full")
        .unwrap();
    piped(scree().arg("pca").stdout(full), PLAIN).fails("cannot write the result");
}

#[test]
fn help_has_an_example() {
    for command in "pca project svd eigen impute regress approx lsa".split(' ') {
        let run = Run::from(scree().args([command, "--help"]).output().unwrap());
        assert_eq!(run.code, Some(0));
        assert!(run.out.contains("Example") && run.out.contains(&format!("\n  scree {command} ")));
    }
    assert!(
        Run::from(scree().arg("--help").output().unwrap())
            .out
            .contains("\n  scree pca ")
    );
}

#[test]
fn mistakes_on_the_command_line_are_explained() {
    assert_eq!(
        pca(PLAIN, &["--variance", "90"]).fails("0.9 for 90%").code,
        Some(2)
    );
    pca(PLAIN, &["--variance", "nan"]).fails("--variance");
    pca(PLAIN, &["--components", "0"]).fails("1 or more");
    pca(PLAIN, &["--components", "1", "--variance", "0.5"]).fails("cannot be used with");
    let absent = Run::from(scree().args(["pca", "absent.csv"]).output().unwrap());
    assert_eq!(absent.fails("error: absent.csv: ").code, Some(1));
}

#[test]
fn names_cannot_control_the_terminal() {
    let name = "a\u{1b}[2J\u{7}\u{9b}\u{7f}\u{202e}\nb";
    let text = PLAIN.replace("mass", &format!("\"{name}\""));
    let runs = [
        pca(&text, &[]),
        pca(&text, &["--drop", name]),
        json(&text, &[]).uses(&["depth", name, "age"]),
        pca(text.replace("12", "\u{1b}[31m"), &[]).fails("\\u001b[31m"),
        pca(&text, &["--drop", "x"]).fails("a\\u001b[2J"),
        pca(&text, &["--missing", name]).fails("--missing"),
    ];
    for run in runs {
        let is_safe = |c: char| c == '\n' || (' '..='~').contains(&c);
        assert!(
            run.out.chars().chain(run.err.chars()).all(is_safe),
            "{run:?}"
        );
    }
}

#[test]
fn many_components_are_cut_short_unless_asked_for() {
    let cell = |i: usize, j: usize| ((i * i + 3) * (j + 5).pow(3) % 101).to_string();
    let row = |i| (0..10).map(|j| cell(i, j)).collect::<Vec<_>>().join(",") + "\n";
    let text: String = (0..20).map(row).collect();
    let (brief, full) = (pca(&text, &[]).out, pca(&text, &["--components", "10"]).out);
    assert_eq!(brief.matches("PC10").count(), 1);
    assert!(brief.contains("8 of 10 components"));
    assert_eq!(full.matches("PC10").count(), 2);
}

#[test]
fn columns_line_up_whatever_the_names() {
    let long = "n".repeat(100);
    let out = pca(format!("東京,{long}nnn\n0,0\n3,4\n"), &[]).out;
    let expected = format!("\n東京{}  0.6000\n{long}...  0.8000\n", " ".repeat(99));
    assert!(out.ends_with(&expected), "{out}");
}

#[test]
fn tiny_variances_keep_their_digits() {
    assert!(pca("x\n0.001\n0.003\n", &[]).out.contains("2.0000e-6"));
}
