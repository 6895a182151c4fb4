//! Separators, encodings, headers and the lines round a table.

use crate::run::{Folder, PLAIN, json, lines, noise};

const NUMBERS: &str = "1.5,20,3\n2.25,35,1\n-0.5,12,4\n4,50,9\n3.5,41,2\n";

fn body() -> &'static str {
    PLAIN.split_once('\n').unwrap().1
}

#[test]
fn separators_need_no_flag() {
    for separator in [";", "\t", "|", " ", "   ", " \t", "\t\t ", ", ", " ; "] {
        json(PLAIN.replace(',', separator), &[])
            .reads_as_plain()
            .is_quiet();
        json(NUMBERS.replace(',', separator), &[]).has_numbers_of(PLAIN);
    }
    json(PLAIN.replace(',', ":"), &[]).fails("--separator");
    json(PLAIN.replace(',', ":"), &["--separator", ":"]).reads_as_plain();
}

#[test]
fn other_separators_inside_labels_do_not_mislead() {
    let labelled = |text: &str, label: &str| {
        text.replace("th", label)
            .replace("st,", &format!("{label},"))
    };
    for label in [" 1234567 road", "; 1234567;x", " a|1234567|b"] {
        let rows = labelled(body(), label);
        json(format!("site,depth,mass,age\n{rows}"), &[]).reads_as_plain();
    }
    json(labelled(body(), " 1234567 road"), &[]).has_numbers_of(PLAIN);
    let tabs = PLAIN.replace(',', "\t").replace("North", "North, 12, 13");
    json(tabs, &[]).reads_as_plain();
}

#[test]
fn line_ends_padding_and_blanks_change_nothing() {
    let quoted = format!("\"{}", PLAIN.replace(',', "\",\"").replace('\n', "\"\n\""));
    let quoted = quoted.strip_suffix('"').unwrap();
    for text in [
        PLAIN.replace('\n', "\r\n"),
        PLAIN.replace('\n', "\r"),
        PLAIN.trim_end().into(),
        PLAIN.replace('\n', "\n\n  \n"),
        format!("{PLAIN},,,\n,,,\n"),
        PLAIN.replace('\n', ",,\n"),
        PLAIN.replace('\n', ",\n").replacen(",\n", "\n", 1),
        PLAIN.replacen('\n', ",\n", 1),
        format!(",{}", PLAIN.replace('\n', "\n,")),
        PLAIN.replace(',', " ,\u{a0}"),
        PLAIN.replace("East", "# checked twice\nEast"),
        quoted.into(),
        quoted.replace(',', ", "),
    ] {
        json(text, &[]).reads_as_plain().is_quiet();
    }
}

#[test]
fn byte_order_marks_give_the_encoding() {
    let text = format!("\u{feff}{}", PLAIN.replace("site", "côte"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for bytes in [
        text.clone().into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        json(bytes, &["--drop", "côte"]).reads_as_plain().is_quiet();
    }
    let unmarked = &utf16(u16::to_le_bytes)[2..];
    json(unmarked, &[]).fails("--encoding utf-16le");
    json(unmarked, &["--encoding", "utf-16le"]).reads_as_plain();
}

#[test]
fn latin_1_needs_a_flag_only_for_its_column_names() {
    let latin = |text: String| text.chars().map(|c| c as u8).collect::<Vec<_>>();
    json(latin(PLAIN.replace("East", "Gabès")), &[])
        .reads_as_plain()
        .is_quiet();
    let bytes = latin(PLAIN.replace("age", "âge"));
    json(&bytes, &[]).has_numbers_of(PLAIN).says("--encoding");
    json(&bytes, &["--encoding", "latin1"])
        .uses(&["depth", "mass", "âge"])
        .is_quiet();
}

#[test]
fn text_above_the_header_is_skipped_and_noted() {
    for title in [
        "Survey\n",
        "Survey of 2024, part 2\n\n",
        "Survey,,,\n,,,\n",
        "# a, b, c, d\n# 2024\n",
        "Samples,5,,\nSource,Field notes,,\n",
        "Place,Size,,Time\n",
    ] {
        json(format!("{title}{PLAIN}"), &[])
            .reads_as_plain()
            .says("above the table, from line 1");
    }
    json(format!("1,2,3,4\n{PLAIN}"), &["--skip", "1"])
        .reads_as_plain()
        .is_quiet();
}

#[test]
fn units_footers_and_totals_are_left_out_and_noted() {
    json(PLAIN.replacen('\n', "\n,m,kg,y\n", 1), &[])
        .reads_as_plain()
        .says("skipped line 2");
    json(format!("{PLAIN}\nSource: field notes\n"), &[])
        .reads_as_plain()
        .says("from line 8");
    json(format!("{PLAIN}Total,10.75,158,19\n"), &[])
        .reads_as_plain()
        .says("left out line 7");
    json(format!("{PLAIN}TOTAL:,,158,19\n"), &[])
        .reads_as_plain()
        .says("left out line 7");
}

#[test]
fn totals_may_be_labelled_in_a_column_of_numbers() {
    json(format!("depth,mass,age\n{NUMBERS}Total,158,19\n"), &[])
        .reads_as_plain()
        .says("left out line 7");
    json(format!("depth,mass,age\n{NUMBERS}Total,1,2\n"), &[]).fails("line 7 does not seem");
}

#[test]
fn a_row_that_only_resembles_totals_is_kept_and_noted() {
    let run = json(format!("{PLAIN}Total,1,2,3\n"), &[]).says("line 7 is used as data");
    assert_eq!(run.result()["rows"], 6);
}

#[test]
fn a_table_may_have_no_header() {
    json(NUMBERS, &[])
        .has_numbers_of(PLAIN)
        .uses(&["V1", "V2", "V3"])
        .says("--header");
    json(body(), &[])
        .has_numbers_of(PLAIN)
        .uses(&["V2", "V3", "V4"]);
    json(format!("Survey\n# a remark\n{NUMBERS}"), &[]).has_numbers_of(PLAIN);
    json(NUMBERS, &["--no-header"])
        .has_numbers_of(PLAIN)
        .is_quiet();
    assert_eq!(json("1 2 3\n4 5 6\n7 8 10\n", &[]).result()["rows"], 3);
    assert_eq!(json("0,1,2\n2,2,0\n0,1,2\n", &[]).result()["rows"], 3);
    assert_eq!(json("100,200\n300,500\n", &[]).result()["mean"][1], 350.0);
    for first in [",,7", ",6,7", "NA,NA,NA", "5"] {
        let run = json(format!("{first}\n{NUMBERS}"), &[]);
        run.fails("line 1");
    }
    for first in ["2.5,#DIV/0!,3", "inf,30,2"] {
        json(format!("{first}\n{NUMBERS}"), &[]).fails("line 1 may name the columns");
    }
}

#[test]
fn a_header_may_hold_numbers() {
    for header in ["site,2019,2020,2022", ",400,415,417", "site,0,1,2"] {
        let names: Vec<_> = header.split(',').skip(1).collect();
        let text = format!("{header}\n{}", body());
        json(&text, &[])
            .has_numbers_of(PLAIN)
            .uses(&names)
            .says("--no-header");
        assert_eq!(json(&text, &["--no-header"]).result()["rows"], 6);
    }
    json(format!("octane,900,902\n{NUMBERS}"), &[]).uses(&["octane", "900", "902"]);
    json(format!("7,3,5\n{NUMBERS}"), &["--header"])
        .uses(&["7", "3", "5"])
        .is_quiet();
}

#[test]
fn headers_are_read_as_r_pandas_and_numpy_write_them() {
    let numbered: String = NUMBERS
        .lines()
        .zip(1..)
        .map(|(row, i)| format!("{i},{row}\n"))
        .collect();
    for text in [
        format!(",depth,mass,age\n{numbered}"),
        format!("\"depth\",\"mass\",\"age\"\n{numbered}"),
        format!("depth,mass,age\n{}", body()),
        format!("# depth,mass,age\n{NUMBERS}"),
    ] {
        json(&text, &[]).reads_as_plain().is_quiet();
        json(text.trim_start_matches(',').replace(',', " "), &[])
            .reads_as_plain()
            .is_quiet();
    }
}

#[test]
fn a_broken_row_is_named_by_its_line() {
    for line_end in ["\n", "\r\n", "\r"] {
        let broken = |row: &str| {
            let text = PLAIN
                .replace("North", "\n\"Far\nNorth\"")
                .replace("East,-0.5,12,4", row);
            json(text.replace('\n', line_end), &[])
        };
        broken("East,1,2").fails("line 6 has 3 fields, but the table has 4 columns");
        broken("East,1,2,3,4").fails("line 6 has 5 fields");
        broken("East").fails("line 6 has 1 field");
        broken("East,1,2,\"3").fails("line 6 opens a quote");
        broken("East,1,x,3").fails("line 6, column \"mass\"");
    }
    json(format!("a,b\n{NUMBERS}"), &[]).fails("line 1 looks like a header with 2 names");
    json(format!("a,b\n{NUMBERS}"), &["--no-header"]).has_numbers_of(PLAIN);
}

#[test]
fn a_row_over_several_lines_is_noted() {
    json(PLAIN.replace("East", "\"Far,\nEast\""), &[])
        .reads_as_plain()
        .says("lines 4 to 5");
}

#[test]
fn what_is_not_a_table_is_refused() {
    json("", &[]).fails("nothing in it");
    json("\n \n", &[]).fails("nothing in it");
    json("a,b\n", &[]).fails("no rows of numbers");
    json("a,b\nx,y\n", &[]).fails("no rows of numbers");
    json("1,2\n", &["--header"]).fails("no rows under the header");
    json(b"PK\x03\x04\x14\x00\n1,2\n3,4\n", &[]).fails("this workbook cannot be read");
    json(b"\x03\x04\x14\x00\n1,2\n3,4\n", &[]).fails("not a text table");
}

/// Rows of `width` measurements near 200, each after a label.
fn measurements(rows: usize, width: usize) -> String {
    lines(rows, width + 1, |i, j| match j {
        0 => format!("s{i}"),
        _ => format!("{:.2}", 200.0 + 30.0 * noise(i, j)),
    })
}

#[test]
fn a_row_of_codes_under_the_header_stops_the_program() {
    for rows in [14, 40_000] {
        let (header, rows) = ("site,a,b,c,d\n", measurements(rows, 4));
        for codes in [
            "Transform:,5,5,6,2",
            ",5,5,6,2",
            "weight,0.5,0.25,0.1,0.15",
            "s,1,1,1,1",
            "(thousands),,,,",
        ] {
            let text = format!("{header}{codes}\n{rows}");
            json(&text, &["--scale"])
                .fails("line 2 does not seem")
                .says("--drop-lines 2 ");
            json(&text, &["--drop-lines", "2"]).has_numbers_of(&format!("{header}{rows}"));
        }
    }
    let text = format!(
        "site,a,b\nfactors,0,1\ntransform,5,2\n{}",
        measurements(9, 2)
    );
    json(&text, &[]).fails("--drop-lines 2-3 ");
    assert_eq!(json(&text, &["--keep-edges"]).result()["rows"], 11);
}

#[test]
fn wavelengths_above_the_data_stop_the_program() {
    let rows = measurements(10, 6);
    let top = "nm,15384.6,13414.6,11891.9,10679.6,9691.6,8871.0\ncm,650,745,841,936,1030,1130\n";
    let text = format!("{top}{rows}");
    json(&text, &[])
        .fails("--drop-lines 1-2 ")
        .says("--header to name");
    json(&text, &["--drop-lines", "1-2"]).has_numbers_of(&rows);
    json(&text, &["--header", "--drop-lines", "2"]).has_numbers_of(&rows);
    assert_eq!(json(&text, &["--no-header"]).result()["rows"], 12);

    // With no labels, and within the range of the data.
    let bare = lines(20, 15, |i, j| match i {
        0 => 170.5 + (j * j) as f64 / 4.0,
        _ => 200.0 + 30.0 * noise(i, j),
    });
    json(bare, &[]).fails("line 1 does not seem");
}

#[test]
fn summaries_under_the_data_stop_the_program() {
    for last in [
        "All,10.75,158,19",
        "Mean,2.15,31.6,3.8",
        "\nMedian,2.25,35,3",
        "Released,2020,,",
    ] {
        json(format!("{PLAIN}{last}\n"), &[]).fails("does not seem to belong");
    }
    let text = format!("{PLAIN}Mean,2.15,31.6,3.8\nSD,1.78,15.5,3.1\n");
    json(&text, &[]).fails("--drop-lines 7-8 ");
    json(&text, &["--drop-lines", "7-"]).reads_as_plain();
    json(&text, &["--drop-lines", "8,7"]).reads_as_plain();
    json(&text, &["--drop-lines", "8-7"]).fails("such as 2");
    json(PLAIN.replacen('\n', "\nTotal,10.75,158,19\n", 1), &[])
        .reads_as_plain()
        .says("left out line 2");
}

#[test]
fn outliers_trends_and_sorted_rows_are_data() {
    let tables: [fn(usize, usize) -> f64; 8] = [
        |i, j| noise(i, j) + if i % 29 == 0 { 4e4 } else { 0.0 },
        |i, j| noise(i, j) + if i == 0 { 40.0 } else { 0.0 },
        |i, j| (2.0 + noise(i, j)) * if i == 29 { 1e6 } else { 1.0 },
        |i, j| (i * (j + 1)) as f64 + noise(i, j),
        |i, j| ((j + 1) << i) as f64,
        |i, j| (3.0 + noise(i, j)) * 0.01f64.powi(i as i32),
        |i, j| (3.0 + noise(i, j)) * 1e6 / (i + 1).pow(4) as f64,
        |i, j| f64::from(i % 5 == j),
    ];
    for cell in tables {
        let labelled = lines(30, 6, |i, j| match j {
            0 => format!("s{i}"),
            _ => cell(i, j).to_string(),
        });
        for text in [lines(30, 5, cell), format!("site,a,b,c,d,e\n{labelled}")] {
            assert_eq!(json(text, &[]).result()["rows"], 30);
        }
    }
    // A matrix may have rows of any size.
    let weighted = lines(9, 4, |i, j| if i == 0 { 1e9 } else { noise(i, j) });
    assert_eq!(Folder::with("a", weighted).json("svd a")["shape"][0], 9);
}

#[test]
fn a_padded_footer_is_not_filled() {
    let table = PLAIN.replace("35", "@");
    for footer in [
        ",,,\r\n,,,\r\nData from database: Survey,,,\r\nLast Updated: 01/02/2020,,,\r\n",
        "Source: us,,,\n",
        "\nNotes,,,\n",
        "These figures are provisional,,,\nSee above\n",
        "Notes\nProvisional,,,\n",
    ] {
        let folder = Folder::with("a", table.replace('@', "") + footer);
        let run = folder.run("impute a -o b --method means --json");
        assert_eq!(
            run.says("text under the table").result()["imputed_cells"],
            1
        );
        assert_eq!(folder.text("b"), table.replace('@', "30.75") + footer);
    }
    for gaps in ["Far North,,,", "Source: us,NA,NA,NA"] {
        json(format!("{PLAIN}{gaps}\n"), &[]).fails("3 gaps in 1 of 6 rows");
    }
}

#[test]
fn rows_of_only_separators_are_counted_and_the_others_numbered() {
    for (text, scores) in [
        ("x,y\n1,0\n,\n3,0\n\n5,0\n,\n", "1,-2.0\n3,0.0\n4,2.0\n"),
        ("x\n\"\"\n1\n3\n", "2,-1.0\n3,1.0\n"),
    ] {
        let folder = Folder::with("a", text);
        (folder.run("pca a --components 1 --scores s")).says("skipped 1 row of only separators");
        assert_eq!(folder.text("s"), format!("row,PC1\n{scores}"));
    }
}

#[test]
fn a_first_line_may_name_the_separator() {
    for (hint, separator) in [
        ("sep=;", ";"),
        ("\u{feff}\"SEP=:\"", ":"),
        ("sep=\t", "\t"),
        ("sep=,,,", ","),
    ] {
        let text = format!("{hint}\r\n{}", PLAIN.replace(',', separator));
        json(&text, &[]).reads_as_plain().is_quiet();
        json(text.replace("35", "x"), &[]).fails("line 4, column \"mass\"");
    }
}

#[test]
fn a_separator_that_leaves_most_numbers_unread_is_not_taken_silently() {
    let text = "tags,x\na|11|12|13|b,1\na|14|15|17|b,3\n";
    json(text, &[])
        .fails("from line 1 on")
        .says("--separator '|'");
    json(text, &["--separator", ","]).uses(&["x"]);
    json("land;n\nA;1,412,000,000\nB;1,380,000,000\n", &[]).uses(&["n"]);
}

#[test]
fn a_bare_quote_among_word_vectors_is_a_word() {
    let vectors = |rows, quotes: &[usize], separator| {
        let text = lines(rows, 4, |i, j| match j {
            0 if quotes.contains(&i) => "\"".into(),
            0 => "word".into(),
            _ => noise(i, j).to_string(),
        });
        text.replace(',', separator)
    };
    let plain = |rows| vectors(rows, &[], ",");
    for quotes in [&[0][..], &[4], &[2, 6], &[3, 4, 8]] {
        for separator in [" ", "\t", ","] {
            json(vectors(10, quotes, separator), &[]).has_numbers_of(&plain(10));
        }
    }
    json(vectors(1500, &[1200, 1300], " "), &[]).has_numbers_of(&plain(1500));
    for quotes in [&[1200][..], &[1200, 1300]] {
        let text = vectors(1500, quotes, "\t");
        json(&text, &[])
            .fails("line 1201 opens a quote")
            .says("--quotes false");
        json(&text, &["--quotes", "false"]).has_numbers_of(&plain(1500));
    }
    let folder = Folder::with("a", "a 1 2\n\" NA 4\nb 4 NA\n");
    folder.json("impute a -o b --method means");
    assert_eq!(folder.text("b"), "a 1 2\n\" 2.5 4\nb 4 3.0\n");
}

#[test]
fn an_arff_file_is_named() {
    let text = format!(
        "% 2024\n@RELATION r\n@attribute a real\n@attribute b real\n@attribute c real\n@data\n{NUMBERS}"
    );
    json(&text, &[]).fails("ARFF");
    json(&text, &["--skip", "6"]).has_numbers_of(PLAIN);
}

#[test]
fn a_matrix_that_opens_with_a_series_needs_a_flag() {
    let folder = Folder::with("a", lines(4, 4, |i, j| i.abs_diff(j)));
    for command in ["svd", "eigen", "pca"] {
        (folder.run(&format!("{command} a")).fails("line 1")).says("--header or --no-header");
    }
    assert_eq!(folder.json("svd a --no-header")["shape"][0], 4);
    assert_eq!(folder.json("svd a --header")["shape"][0], 3);
    let indexed = Folder::with("a", ",0,1,2\n0,5,1,7\n1,4,9,2\n");
    assert_eq!(indexed.json("svd a")["shape"][1], 3);
}

#[test]
fn bytes_that_do_not_change_stay_in_any_encoding() {
    for (encoding, label) in [
        ("euc-jp", &b"\x8f\xb0\xa1"[..]),
        ("shift_jis", b"\x87\x90\xed\x40"),
        ("big5", b"\x87\x40"),
        ("gb18030", b"\x81\x30\x81"),
        ("windows-1253", b"\xaa"),
        ("iso-2022-jp", b"\x1b$@0!\x1b(J"),
    ] {
        let long = label.repeat(if encoding == "iso-2022-jp" { 1 } else { 200 });
        let file = |gap: &[u8]| {
            [
                b"s,x,y\n",
                &long[..],
                b",1,",
                gap,
                b"\n",
                label,
                b",",
                gap,
                b",1\nc,4,4\n",
            ]
            .concat()
        };
        let folder = Folder::with("a", file(b"NA"));
        folder.json(&format!(
            "impute a -o b --method means --encoding {encoding}"
        ));
        assert_eq!(folder.bytes("b"), file(b"2.5"), "{encoding}");
    }
    // Half of a surrogate pair is no character.
    let file = |gap: &str| {
        let text = format!("\u{feff}s,x,y\n@,1,{gap}\nb,2,1\nc,4,4");
        let units = text
            .encode_utf16()
            .map(|unit| if unit == 64 { 0xd800 } else { unit });
        Vec::from_iter(units.flat_map(u16::to_be_bytes))
    };
    let folder = Folder::with("a", file(""));
    folder.json("impute a -o b --method means");
    assert_eq!(folder.bytes("b"), file("2.5"));
}
