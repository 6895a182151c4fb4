//! Separators, encodings, headers and the lines round a table.

use crate::run::{PLAIN, json};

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
        PLAIN.replace('\n', "\n\n  \n,,,\n"),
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
        "sep=,\n",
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
    json(format!("depth,mass,age\n{NUMBERS}Total,1,2\n"), &[]).fails("line 7, column \"depth\"");
}

#[test]
fn a_row_that_only_resembles_totals_is_kept_and_noted() {
    for row in ["Total,1,2,3", "All,10.75,158,19"] {
        let run = json(format!("{PLAIN}{row}\n"), &[]).says("line 7 is used as data");
        assert_eq!(run.result()["rows"], 6);
    }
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
    json(b"PK\x03\x04\x14\x00\n1,2\n3,4\n", &[]).fails("not a text table");
}
