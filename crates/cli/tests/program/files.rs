//! Output files: whole or not at all, never over an input, and with labels that stay text.

use crate::run::{Folder, PLAIN};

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
