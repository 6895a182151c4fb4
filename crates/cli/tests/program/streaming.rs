//! Tables too long to hold, which take several blocks and an accumulator.

use std::process::Stdio;

use parquet::data_type::DoubleType;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use stats::{Mat, Pca};

use crate::formats::gzip;
use crate::run::{Folder, Run, assert_near, lines, noise, numbers, piped};

const ROWS: usize = 100_000;

fn cell(i: usize, j: usize) -> f64 {
    (1e6 + 1e4 * (noise(i, j) + noise(i, 9) * j as f64)).round()
}

/// Checks a result against the library's fit of some rows of the first `columns`.
#[track_caller]
fn assert_fits(found: &serde_json::Value, rows: std::ops::Range<usize>, columns: usize) {
    let x = Mat::from_fn(rows.len(), columns, |i, j| cell(rows.start + i, j));
    let expected = Pca::options().fit(&x).unwrap();
    assert_eq!(found["rows"], rows.len());
    assert_near(
        &numbers(&found["variance"]),
        expected.variance(),
        1e-12 * expected.variance()[0],
    );
    assert_near(&numbers(&found["mean"]), expected.mean(), 1e-8);
}

#[test]
fn a_long_table_gives_the_fit_of_all_its_rows_on_any_threads() {
    let sums = lines(1, 6, |_, j| (0..ROWS).map(|i| cell(i, j)).sum::<f64>());
    let text = lines(ROWS, 6, cell).replace('\n', ",-\n") + &sums.replace('\n', ",Total\n");
    let folder = Folder::with("a", text);
    let found = folder.json("pca a --scores s");
    assert_fits(&found, 0..ROWS, 6);
    assert_eq!(folder.text("s").lines().count(), ROWS + 1);
    for threads in ["1", "3"] {
        let run = folder
            .command("pca a --json")
            .env("RAYON_NUM_THREADS", threads)
            .output();
        assert_eq!(Run::from(run.unwrap()).result(), found);
    }
}

#[test]
fn a_long_table_is_read_alike_in_any_dialect() {
    let tenths = |i, j| format!("{}e-1", 10.0 * cell(i, j));
    let plain = lines(20_000, 4, |i, j| format!("{:.2}", cell(i, j)));
    let labelled = |label: &str| plain.replace('\n', &format!(",{label}\n"));
    for text in [
        plain.replace('\n', "\r\n"),
        plain.replace(',', " \t "),
        plain.replace(',', ";").replace('.', ","),
        lines(20_000, 4, |i, j| format!("\"{}\"", tenths(i, j))),
        labelled("\"one, two\""),
        labelled("\"one\nand \"\"two\"\"\nmore\""),
        plain.clone() + "\nSource: a survey,,,\n",
    ] {
        assert_fits(&Folder::with("a", text).json("pca a"), 0..20_000, 4);
    }
}

#[test]
fn a_large_array_gives_the_values_of_its_text() {
    let folder = Folder::with("a", lines(20_000, 4, cell));
    folder.json("pca a --scores s.npy");
    folder.json("pca a --scores s.csv");
    let values = |line: &str| numbers(&folder.json(line)["singular_values"]);
    let expected = values("svd s.csv");
    assert_near(&values("svd s.npy"), &expected, 1e-12 * expected[0]);
    let mut bytes = folder.bytes("s.npy");
    let last = bytes.len() - 8;
    bytes[last..].copy_from_slice(&f64::INFINITY.to_le_bytes());
    folder
        .and("s.npy", bytes)
        .run("svd s.npy")
        .fails("row 20000, column");
}

/// A Parquet file of `columns`, in groups of 7000 rows, with a null for each cell that is `None`.
fn parquet(rows: usize, columns: usize, cell: impl Fn(usize, usize) -> Option<f64>) -> Vec<u8> {
    let fields = String::from_iter((1..=columns).map(|j| format!("optional double V{j};")));
    let schema = parse_message_type(&format!("message table {{ {fields} }}")).unwrap();
    let mut file =
        SerializedFileWriter::new(Vec::new(), schema.into(), Default::default()).unwrap();
    for top in (0..rows).step_by(7000) {
        let mut group = file.next_row_group().unwrap();
        for j in 0..columns {
            let cells = (top..rows.min(top + 7000)).map(|i| cell(i, j));
            let levels = Vec::from_iter(cells.clone().map(|x| i16::from(x.is_some())));
            let mut column = group.next_column().unwrap().unwrap();
            let values = Vec::from_iter(cells.flatten());
            column
                .typed::<DoubleType>()
                .write_batch(&values, Some(&levels), None)
                .unwrap();
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

#[test]
fn parquet_is_streamed_or_taken_whole_with_the_same_result() {
    for rows in [20_000, ROWS] {
        let folder = Folder::with("a", parquet(rows, 6, |i, j| Some(cell(i, j))));
        let found = folder.json("pca a");
        assert_fits(&found, 0..rows, 6);
        let alone = folder
            .command("pca a --json")
            .env("RAYON_NUM_THREADS", "1")
            .output();
        assert_eq!(Run::from(alone.unwrap()).result(), found);
        // The footer tells of a null, but not of NaN.
        for gap in [None, Some(f64::NAN)] {
            let ends_early = |i, j| {
                if (i, j) == (rows - 1, 3) {
                    gap
                } else {
                    Some(cell(i, j))
                }
            };
            let folder = Folder::with("a", parquet(rows, 6, ends_early));
            folder
                .run("pca a")
                .fails(&format!("row {rows}, column \"V4\""));
            assert_fits(&folder.json("pca a --missing drop"), 0..rows - 1, 6);
        }
    }
}

#[test]
fn a_table_held_by_columns_gives_the_results_of_its_text() {
    let (rows, entry) = (20_000, |i, j| if j == 2 { 7.0 } else { cell(i, j) });
    let header = "{'descr': '<f8', 'fortran_order': True, 'shape': (20000, 5), }";
    let mut npy = [
        b"\x93NUMPY\x01\x00\x76\x00",
        format!("{header:117}\n").as_bytes(),
    ]
    .concat();
    npy.extend((0..5 * rows).flat_map(|k| entry(k % rows, k / rows).to_le_bytes()));
    let folder = Folder::with("text", lines(rows, 5, entry))
        .and("npy", npy)
        .and("parquet", parquet(rows, 5, |i, j| Some(entry(i, j))));
    for (job, key) in [
        ("pca --scale", "variance"),
        ("regress --response V2 --drop V3", "coefficients"),
        (
            "regress --response V2 --scale --components 2",
            "coefficients",
        ),
    ] {
        let expected = folder.json(&format!("{job} text"));
        for name in ["npy", "parquet"] {
            let found = folder.json(&format!("{job} {name}"));
            assert_eq!(found["columns"], expected["columns"]);
            assert_near(&numbers(&found[key]), &numbers(&expected[key]), 1e-11);
        }
    }
}

#[test]
fn the_labels_of_a_long_table_stay_with_their_rows() {
    let label = |i: usize| match i % 3 {
        0 => format!("\"say \"\"{i}\"\", twice\""),
        _ => format!("row {i}"),
    };
    // A row of only separators is skipped, and the rows after it count it.
    let row = |i| match i {
        5000 => ",,\n".into(),
        _ => format!("{},{},{}\n", label(i), cell(i, 0), cell(i, 1)),
    };
    let rows = String::from_iter((0..12_000).map(row));
    let folder = Folder::with("a", format!("name,x,y\n{rows}"));
    folder.json("pca a --scores held.csv --save model");
    folder.json("project model a -o read.csv");
    for text in [folder.text("held.csv"), folder.text("read.csv")] {
        assert_eq!(text.lines().count(), 12_000);
        for (line, i) in text.lines().skip(1).zip((0..).filter(|&i| i != 5000)) {
            assert!(
                line.starts_with(&format!("{},{},", i + 1, label(i))),
                "{line}"
            );
        }
    }
}

#[test]
fn a_long_gzip_file_is_read_twice_with_no_copy_and_checked_to_its_end() {
    let text = lines(ROWS, 3, cell).replace('\n', &format!(",{}\n", "label".repeat(32)));
    let mut packed = gzip(&text);
    let folder = Folder::with("a", &packed);
    let mut command = folder.command("pca a --scores s.csv --json");
    let run = command.env("TMPDIR", folder.path("nowhere")).output();
    assert_fits(&Run::from(run.unwrap()).result(), 0..ROWS, 3);
    assert_eq!(folder.text("s.csv").lines().count(), ROWS + 1);

    let checksum = packed.len() - 8;
    packed[checksum] ^= 1;
    Folder::with("a", packed)
        .run("pca a")
        .fails("this gzip file is damaged");
}

#[test]
fn columns_are_judged_by_all_their_rows() {
    let with_last = |last: &dyn Fn(usize) -> String| {
        let text = lines(ROWS, 5, |i, j| {
            if j < 4 {
                cell(i, j).to_string()
            } else {
                last(i)
            }
        });
        Folder::with("a", format!("a,b,c,d,e\n{text}"))
    };
    let starts_late = with_last(&|i| {
        if i < 20_000 {
            String::new()
        } else {
            cell(i, 4).to_string()
        }
    });
    assert_fits(&starts_late.json("pca a --missing drop"), 20_000..ROWS, 5);
    let turns_to_text = with_last(&|i| {
        if i < 20_000 {
            i.to_string()
        } else {
            format!("id{i}")
        }
    });
    assert_fits(&turns_to_text.json("pca a"), 0..ROWS, 4);
    let stray = with_last(&|i| {
        if i == 90_000 {
            "oops".into()
        } else {
            cell(i, 4).to_string()
        }
    });
    stray.run("pca a").fails("line 90002, column \"e\"");
}

#[test]
fn a_long_pipe_can_be_read_twice() {
    let text = lines(ROWS, 3, cell).replace('\n', &format!(",{}\n", "label".repeat(32)));
    assert!(text.len() > 16 << 20);
    let folder = Folder::with("unused", "");
    let mut command = folder.command("pca --scores s.npy --json");
    let found = piped(command.stdout(Stdio::piped()), &text).result();
    assert_fits(&found, 0..ROWS, 3);
    let of_scores = numbers(&folder.json("pca s.npy")["variance"]);
    assert_near(
        &of_scores,
        &numbers(&found["variance"]),
        1e-12 * of_scores[0],
    );
}

#[test]
fn the_first_of_several_late_faults_is_named_on_any_threads() {
    let faulty = |i, j| match (i, j) {
        (50_000 | 62_000, 0) => "1,2".into(),
        (75_000, 0) => "\"".into(),
        _ => cell(i, j).to_string(),
    };
    let folder = Folder::with("a", lines(ROWS, 3, faulty));
    for threads in ["1", "4"] {
        let run = folder
            .command("pca a")
            .env("RAYON_NUM_THREADS", threads)
            .output();
        Run::from(run.unwrap()).fails("line 50001 has 4 fields");
    }
}
