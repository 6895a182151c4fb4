//! Runs each `scree` command in the manual, in order, on files of the names that it uses.

#![cfg(unix)]

#[allow(dead_code, reason = "it is shared with the other tests")]
#[path = "program/run.rs"]
mod run;

use run::{Folder, lines, noise};

const PAGES: [&str; 2] = [
    include_str!("../../../docs/cli.md"),
    include_str!("../../../docs/input.md"),
];

/// A table with this header, and a gap in every `period`-th cell.
fn table(header: &str, period: usize) -> String {
    let width = header.split(',').count();
    let cell = |i, j| match (i * width + j + 1) % period {
        0 => String::new(),
        _ => format!("{:.3}", noise(i, 0) + 0.3 * noise(i, j + 1)),
    };
    format!("{header}\n{}", lines(40, width, cell))
}

/// A symmetric matrix of order 30, with `diagonal` on its diagonal and −1 beside it.
fn tridiagonal(diagonal: u8) -> String {
    let pair = |i| format!("{i} {i} {diagonal}\n{i} {} -1\n", i - 1);
    let banner = "%%MatrixMarket matrix coordinate real symmetric";
    let entries = String::from_iter((2..=30).map(pair));
    format!("{banner}\n30 30 59\n1 1 {diagonal}\n{entries}")
}

/// The `i`-th of some documents.
fn document(i: usize) -> String {
    let words = "lens proteins retina cornea bread butter flour yeast wind rain snow frost \
                 river lake shore island copper iron zinc silver violin flute drum piano";
    let is_used = |&(j, _): &(usize, &str)| j / 4 == i % 6 || noise(i, j) > 0.6;
    let used = words.split(' ').enumerate().filter(is_used);
    Vec::from_iter(used.map(|(_, word)| word)).join(" ") + "\n"
}

fn picture() -> Vec<u8> {
    let mut file = Vec::new();
    let grey = Vec::from_iter((0..64 * 64).map(|k| (100.0 + 99.0 * noise(k, 0)) as u8));
    let mut writer = png::Encoder::new(&mut file, 64, 64).write_header().unwrap();
    writer.write_image_data(&grey).unwrap();
    writer.finish().unwrap();
    file
}

/// A format is told by its first bytes, so text stands in for the arrays and the workbook.
fn files() -> Folder {
    let documents = String::from_iter((0..40).map(document));
    let rating = |k| {
        format!(
            "u{},f{},{}\n",
            k / 7,
            k % 7,
            (3.0 + 2.0 * noise(k, 0)).round()
        )
    };
    let ratings = String::from_iter((0..140).filter(|k| k % 11 != 0).map(rating));
    let month = |k| format!("2020-{k:02},{:.2},{:.2}\n", noise(k, 0), noise(k, 1));
    let months = String::from_iter((1..=12).map(month));
    let mut folder = Folder::with("photo.png", picture())
        .and("matrix.npy", lines(9, 5, noise))
        .and("loads.npy", lines(30, 2, noise))
        .and("stiffness.mtx", tridiagonal(2))
        .and("mass.mtx", tridiagonal(4))
        .and("reviews.xlsx", format!("Review\n{documents}"))
        .and("abstracts.txt", documents)
        .and("ratings.csv", format!("user,film,rating\n{ratings}"))
        .and("monthly.csv", format!("month,a,b\nCode,501,702\n{months}"));
    for name in ["january.csv", "february.csv", "known.csv", "new.csv"] {
        folder = folder.and(name, table("a,b,c,octane", usize::MAX));
    }
    for name in ["ozone.csv", "history.csv", "today.csv"] {
        folder = folder.and(name, table("a,b,c,d", 13));
    }
    for name in ["articles", "data"] {
        std::fs::create_dir(folder.path(name)).unwrap();
    }
    for i in 0..40 {
        folder = folder.and(&format!("articles/{i}.txt"), document(i));
    }
    folder.and("data/swiss.csv", include_str!("../../../data/swiss.csv"))
}

#[test]
fn the_commands_run_and_print_what_is_shown() {
    let (folder, mut count) = (files(), 0);
    let mut run = |arguments: &str| {
        count += 1;
        folder.shell(&format!("\"$0\" {arguments}"))
    };
    let blocks = |page: &'static str| page.split("```").skip(1).step_by(2);
    for block in PAGES.into_iter().flat_map(blocks) {
        if let Some(typed) = block.strip_prefix("console\n$ scree ") {
            let (arguments, shown) = typed.split_once('\n').unwrap();
            let run = run(arguments);
            assert_eq!(run.out + &run.err, shown);
        }
        for arguments in block.lines().filter_map(|line| line.strip_prefix("scree ")) {
            let run = run(arguments);
            assert_eq!(run.code, Some(0), "{arguments}: {run:?}");
        }
    }
    assert!(count >= 19, "only {count} commands were found");
}
