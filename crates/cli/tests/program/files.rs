//! Output files: whole or not at all, never over an input, and with labels that stay text.

use crate::run::{Folder, PLAIN, lines, noise};

#[test]
fn an_input_is_never_overwritten() {
    let folder = Folder::with("a.csv", PLAIN);
    std::fs::hard_link(folder.path("a.csv"), folder.path("twin.csv")).unwrap();
    folder.json("pca a.csv --save model");
    for command in [
        "pca a.csv --scores a.csv",
        "pca a.csv --report ./a.csv",
        "pca a.csv --save twin.csv",
        "impute a.csv -o a.csv",
        "approx a.csv --rank 1 -o a.csv",
        "svd a.csv --left a.csv",
        "project model a.csv -o model",
    ] {
        folder.run(command).fails("it is an input");
    }
    let mut redirected = folder.command("impute -o a.csv");
    redirected.stdin(std::fs::File::open(folder.path("a.csv")).unwrap());
    assert_eq!(redirected.output().unwrap().status.code(), Some(1));
    assert_eq!(folder.text("a.csv"), PLAIN);
}

#[test]
fn a_failure_leaves_no_file_and_keeps_an_old_one() {
    let folder = Folder::with("a.csv", PLAIN).and("old.csv", "precious");
    folder
        .run("pca a.csv --scores old.csv --components 9")
        .fails("too many");
    folder
        .run("pca a.csv --scores old.csv --save absent/model")
        .fails("cannot write absent/model");
    folder
        .run("pca a.csv --scores new.csv --save ./new.csv")
        .fails("two outputs");
    folder
        .run("pca a.csv --scores new.xlsx")
        .fails(".csv, .tsv, .npy or .mtx");
    folder.run("pca a.csv --scores .").fails("it is a folder");
    folder
        .run("pca a.csv --scores absent/")
        .fails("cannot write absent/");
    if cfg!(target_os = "linux") {
        folder
            .run("pca a.csv --scores old.csv --report /dev/full")
            .fails("cannot write /dev/full");
    }
    assert_eq!(folder.names(), ["a.csv", "old.csv"]);
    assert_eq!(folder.text("old.csv"), "precious");
}

#[test]
#[cfg(unix)]
fn a_replaced_file_keeps_its_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::with("a.csv", PLAIN).and("private.csv", "");
    std::fs::set_permissions(folder.path("private.csv"), PermissionsExt::from_mode(0o600)).unwrap();
    symlink("private.csv", folder.path("link.csv")).unwrap();
    folder.json("impute a.csv -o link.csv");
    assert_eq!(folder.text("private.csv"), PLAIN);
    let mode = folder
        .path("private.csv")
        .metadata()
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[test]
fn a_dash_gives_standard_output_to_the_file() {
    let run = Folder::with("a.csv", PLAIN).run("impute a.csv -o -");
    assert_eq!(run.says("No gaps to fill").out, PLAIN);
}

#[test]
fn scores_come_with_labels_and_the_numbers_of_the_rows_kept() {
    let text = "id,site,x\n7,\"North, far\",1\n8,South,NA\n9,East,5\nTotal,,6\n";
    let folder = Folder::with("a.csv", text);
    folder.json("pca a.csv --drop id --missing drop --scores s.csv");
    assert_eq!(
        folder.text("s.csv"),
        "row,id,site,PC1\n1,7,\"North, far\",-2.0\n3,9,East,2.0\n"
    );
}

#[test]
fn labels_keep_their_bytes() {
    let folder = Folder::with("a.csv", b"site,x\nGab\xe8s,1\nKef,3\n");
    let printed = folder
        .command("pca a.csv --scores -")
        .output()
        .unwrap()
        .stdout;
    assert_eq!(printed, b"site,PC1\nGab\xe8s,-1.0\nKef,1.0\n");
    folder.json("pca a.csv --scores s.csv");
    assert_eq!(folder.bytes("s.csv"), printed);
}

#[test]
fn labels_are_not_formulas() {
    let text = "=name,x\n=1+1,1\n@SUM(A1),2\n-5,3\n-A1,4\na;=B2,5\n";
    let folder = Folder::with("a.csv", text);
    folder.json("pca a.csv --scores s.csv");
    let written = folder.text("s.csv");
    let labels = Vec::from_iter(written.lines().map(|line| line.split(',').next().unwrap()));
    assert_eq!(
        labels,
        ["'=name", "'=1+1", "'@SUM(A1)", "-5", "'-A1", "a;'=B2"]
    );

    let run = Folder::with("a.csv", PLAIN.replace("East", "\u{1b}[2J")).run("pca a.csv --scores -");
    assert!(run.out.contains("\n\\u001b[2J,"), "{run:?}");
}

#[test]
fn no_separator_brings_a_formula_to_the_start_of_a_cell() {
    let labels = ["a,=1+1", "b, @x", "-5,3", "-5,3+A1", "c\n=1", "d,-"];
    let rows = labels
        .iter()
        .zip(1..)
        .map(|(label, x)| format!("\"{label}\",{x}\n"));
    let folder = Folder::with("a", format!("name,x\n{}", String::from_iter(rows)));
    for (file, separator, expected) in [
        (
            "s.tsv",
            b'\t',
            ["a,'=1+1", "b,' @x", "-5,3", "'-5,3+A1", "c\n'=1", "d,-"],
        ),
        (
            "s.csv",
            b',',
            ["a,=1+1", "b, @x", "-5,3", "'-5,3+A1", "c\n'=1", "d,-"],
        ),
    ] {
        folder.json(&format!("pca a --scores {file}"));
        let written = csv::ReaderBuilder::new()
            .delimiter(separator)
            .from_path(folder.path(file));
        let rows = written.unwrap().into_records();
        assert_eq!(
            Vec::from_iter(rows.map(|row| row.unwrap()[0].to_owned())),
            expected
        );
    }
}

#[test]
fn a_closed_pipe_loses_no_file() {
    let folder = Folder::with("a", lines(9000, 3, noise));
    for (command, file) in [
        ("pca a --scores - --save", "model"),
        ("pca a --report - --scores", "scores"),
        ("svd a --left - --values", "values"),
    ] {
        folder.run(&format!("{command} expected"));
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = folder
            .command(&format!("{command} {file}"))
            .stdout(writer)
            .output();
        assert_eq!(run.unwrap().status.code(), Some(0));
        assert_eq!(folder.bytes(file), folder.bytes("expected"));
    }
}

#[cfg(unix)]
mod unix {
    use std::io::Read;
    use std::os::unix::fs::{MetadataExt, chown, symlink};
    use std::os::unix::process::ExitStatusExt;
    use std::process::Stdio;

    use rustix::process::{Pid, Signal, kill_process};

    use super::*;

    #[test]
    fn an_open_descriptor_is_written_where_it_stands() {
        let folder = Folder::with("a", "x,y\n3,0\n0,2\n");
        symlink("/dev/fd/3", folder.path("link")).unwrap();
        for (output, number) in [
            ("/dev/stderr", 2),
            ("log", 2),
            ("/dev/fd/3", 3),
            ("link", 3),
        ] {
            for redirection in [">", ">>"] {
                let steps = format!(
                    "echo before >&{number}; $0 svd a --values {output}; echo after >&{number}"
                );
                let run = folder.shell(&format!(": >log; ({steps}) {number}{redirection}log"));
                assert_eq!(
                    folder.text("log"),
                    "before\n3.0\n2.0\nafter\n",
                    "{output} {run:?}"
                );
            }
        }
        assert_eq!(
            folder
                .shell("$0 svd a --values /dev/fd/3 3>&1 >/dev/null")
                .out,
            "3.0\n2.0\n"
        );
        for rest in ["3 3>&-", "3 3<log", "77"] {
            folder
                .shell(&format!("$0 svd a --values /dev/fd/{rest}"))
                .fails("not open for writing");
        }
        folder
            .shell("$0 svd a --values /dev/fd/3 3>>a")
            .fails("it is an input");
    }

    #[test]
    fn a_link_to_no_file_makes_that_file() {
        let folder = Folder::with("a", PLAIN);
        for (link, to) in [
            ("first", "second"),
            ("second", "new"),
            ("circle", "circle"),
            ("lost", "absent/new"),
        ] {
            symlink(to, folder.path(link)).unwrap();
        }
        folder
            .run("pca a --scores first --save new")
            .fails("two outputs");
        folder.run("impute a -o circle").fails("circle: its links");
        folder.run("impute a -o lost").fails("cannot write lost");
        folder.json("impute a -o first");
        assert!(folder.path("first").is_symlink() && folder.path("second").is_symlink());
        assert_eq!(folder.text("new"), PLAIN);
        let mode = |name| folder.path(name).metadata().unwrap().mode();
        assert_eq!(mode("new"), mode("a"));
    }

    #[test]
    fn a_replaced_file_keeps_its_owner_and_its_other_names() {
        for old in ["", "short", &PLAIN.repeat(3)] {
            let folder = Folder::with("a", PLAIN)
                .and("theirs", old)
                .and("linked", old);
            std::fs::hard_link(folder.path("linked"), folder.path("twin")).unwrap();
            // Only root can give a file away.
            let _ = chown(folder.path("theirs"), Some(1234), Some(5678));
            let owner = || {
                folder
                    .path("theirs")
                    .metadata()
                    .map(|found| (found.uid(), found.gid()))
            };
            let before = owner().unwrap();
            folder.json("impute a -o theirs");
            folder.json("impute a -o linked");
            assert_eq!(owner().unwrap(), before);
            assert_eq!([folder.text("theirs"), folder.text("twin")], [PLAIN; 2]);
            assert_eq!(folder.names(), ["a", "linked", "theirs", "twin"]);
        }
    }

    /// The report fills the pipe, so the program waits with the scores written but not in place.
    #[test]
    fn a_signal_leaves_nothing_behind() {
        let folder = Folder::with("a", lines(3000, 3, noise)).and("old", "precious");
        for signal in [Signal::TERM, Signal::KILL] {
            let mut command = folder.command("pca a --scores old --save new --report -");
            let mut child = command
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
            kill_process(Pid::from_child(&child), signal).unwrap();
            assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
            assert_eq!(folder.names(), ["a", "old"]);
            assert_eq!(folder.text("old"), "precious");
        }
    }
}
