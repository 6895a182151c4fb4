//! Decimal marks, thousands, gaps and stray words.

use crate::run::{PLAIN, json};

/// Rows enough to pass the lines that settle the layout, and to fill several blocks.
const MANY: usize = 40_000;

fn long_table(row: impl Fn(usize) -> String) -> String {
    (0..MANY).fold("i,x,y\n".into(), |text, i| text + &row(i) + "\n")
}

#[test]
fn decimal_commas_need_no_flag() {
    for separator in [";", "\t", " "] {
        let text = PLAIN.replace(',', separator).replace('.', ",");
        json(text, &[]).reads_as_plain().says("decimal comma");
    }
    json("a,b\n\"1,5\",2\n\"2,125\",5\n", &[]).has_numbers_of("a,b\n1.5,2\n2.125,5\n");
    json("1,5;2,5\n3,5;7,25\n", &[]).has_numbers_of("1.5,2.5\n3.5,7.25\n");
}

#[test]
fn spreadsheet_formats_are_numbers() {
    let plain = "a,b\n1234.5,0.5\n2000,-0.25\n-3,0.125\n";
    for text in [
        "a,b\n\"1,234.5\",50%\n\"2,000\",-25%\n\u{2212}3,12.5%\n",
        "a;b\n1.234,5 €;0,5\n2.000 €;-,25\n-3 €;1,25E-01\n",
        "a;b\n1\u{a0}234,5;0,5\n2 000;-0,25\n-3;0,125\n",
        "a\tb\n$1'234.50\t+.5\n$2'000\t-.25\n-$3\t0.125\n",
    ] {
        json(text, &[]).has_numbers_of(plain);
    }
}

#[test]
fn an_ambiguous_number_names_the_flag_that_settles_it() {
    let (thousands, fractions) = ("a,b\n7,1234\n3,5678\n", "a,b\n7,1.234\n3,5.678\n");
    let commas = "a,b\n7,\"1,234\"\n3,\"5,678\"\n";
    json(commas, &[])
        .fails("line 2, column \"b\": \"1,234\" is ambiguous")
        .says("--decimal");
    json(commas, &["--decimal", "point"]).has_numbers_of(thousands);
    json(commas, &["--decimal", "comma"]).has_numbers_of(fractions);

    let points = fractions.replace(',', ";");
    json(&points, &[]).fails("\"1.234\" is ambiguous");
    json(&points, &["--decimal", "point"]).has_numbers_of(fractions);
    json(&points, &["--decimal", "comma"]).has_numbers_of(thousands);

    json(PLAIN.replace("2.25", "\"2,250\""), &[]).fails("\"2,250\" is ambiguous");
    json(commas, &["--drop", "b"]).uses(&["a"]);
}

#[test]
fn mixed_decimal_marks_are_an_error() {
    let text = PLAIN.replace(',', ";").replace("2.25", "2,25");
    json(text, &[]).fails("line 3, column \"depth\": \"2,25\" needs a decimal comma");
}

#[test]
fn gaps_stop_the_analysis_until_rows_may_be_dropped() {
    let without_row = PLAIN.replace("North,1.5,20,3\n", "");
    for gap in [
        "", " ", "NA", "NaN", "nan", "N/A", "n/a", "null", "NULL", "?", "***", "#N/A", ":", ".",
        "..", "...", "…",
    ] {
        let text = PLAIN.replace("20,3", &format!("{gap},{gap}"));
        json(&text, &[])
            .fails("2 gaps in 1 of 5 rows, the first at line 2, column \"mass\"")
            .says("--missing drop");
        let run = json(&text, &["--missing", "drop"]).has_numbers_of(&without_row);
        assert_eq!(run.says("left out 1 of 5 rows").result()["dropped_rows"], 1);
    }
    json("a,b\n1,\n,2\n3,\n", &["--missing", "drop"])
        .fails("every row has a gap")
        .says("b (2), a (1)");
}

#[test]
fn gaps_in_unused_columns_cost_no_rows() {
    json(PLAIN.replace("East", "NA"), &[]).reads_as_plain();
    assert_eq!(
        json(PLAIN.replace("12", ""), &["--drop", "mass"]).result()["rows"],
        5
    );
}

#[test]
fn na_matches_words_and_any_spelling_of_a_number() {
    let text = "a;b\n1,5;2\n-200;3\n4;-200,0\n7;absent\n2;9\n";
    for marker in ["-200", "-200.0", "-200,0"] {
        let flags = ["--na", marker, "--na", "absent", "--missing", "drop"];
        json(text, &flags).has_numbers_of("a,b\n1.5,2\n2,9\n");
    }
}

#[test]
fn a_stray_word_is_an_error_that_names_its_cell() {
    for (cell, line) in [("20", 2), ("12", 4), ("41", 6)] {
        for word in ["about 9", "#DIV/0!", "-"] {
            let place = format!("line {line}, column \"mass\": \"{word}\" is not a number");
            json(PLAIN.replace(cell, word), &[])
                .fails(&place)
                .says("--na");
        }
    }
    json("a,b\n1,-\n2,-\n3,-\n4,5\n5,7\n", &[]).fails("line 2, column \"b\"");
    for infinite in ["inf", "-Infinity", "1e999"] {
        json(PLAIN.replace("12", infinite), &[])
            .fails("line 4, column \"mass\"")
            .says("not a finite");
    }
}

#[test]
fn every_row_of_a_long_table_is_read() {
    let result = json(long_table(|i| format!("{i},{},{}.5", i % 2, i % 4)), &[]).result();
    assert_eq!(result["rows"], MANY);
    for (j, mean) in [(MANY - 1) as f64 / 2.0, 0.5, 2.0].into_iter().enumerate() {
        assert!((result["mean"][j].as_f64().unwrap() - mean).abs() < 1e-12 * mean);
    }
}

#[test]
fn columns_are_judged_by_all_their_cells() {
    let late = |early: &'static str, late: &'static str| {
        long_table(move |i| format!("{i},{},{}", i % 7, if i < MANY - 3 { early } else { late }))
    };
    json(late("1", "oops"), &[]).fails(&format!("line {}, column \"y\"", MANY - 1));
    json(late("1", "\"1,5\""), &[]).fails("--decimal comma");
    let run = json(late("", "5"), &["--missing", "drop"]).uses(&["i", "x", "y"]);
    assert_eq!(run.result()["rows"], 3);
    let codes = long_table(|i| format!("{i},{},{}{i}", i % 7, if i < 2000 { "" } else { "A" }));
    json(codes, &[])
        .uses(&["i", "x"])
        .says("column \"y\" is taken as text");
}

#[test]
fn eurostats_flags_are_counted_and_ignored() {
    let plain = "a,b,c\n1.5,20,3\n2.25,35,1\n4,50,9\n";
    let rows = "IDX,00,QA\t1.5 \t20 b\t3 \nIDX,00,QB\t: c\t7 \t: \n\
                IDX,00,QC\t2.25 \t35 ep\t1 \nIDX,00,QD\t4 p\t50 b\t9 \n";
    for years in [
        ["2015", "2016", "2017"],
        ["2017", "2016", "2015"],
        ["2015Q1", "2015Q2", "2015Q3"],
    ] {
        let text = format!("indic,agg,geo\\time\t{} \n{rows}", years.join(" \t"));
        json(text, &["--missing", "drop"])
            .has_numbers_of(plain)
            .uses(&years)
            .says("flags after 4 numbers");
    }
    // Elsewhere the same letters are units.
    json("4 nm,5 nm\n1,2\n3,5\n", &[]).uses(&["4 nm", "5 nm"]);
    json(PLAIN.replace("35", "35 bn"), &[]).fails("\"35 bn\" is not a number");
}

#[test]
fn a_currency_sign_that_is_not_utf_8_names_the_flag() {
    let plain = "a,b\n12,1\n15,5\n";
    for text in [
        &b"a,b\n\xa312,1\n\xa315,5\n"[..],
        b"a;b\n12,0\xa0\x80;1\n15,0\xa0\x80;5\n",
    ] {
        json(text, &[])
            .fails("line 2, column \"a\"")
            .says("--encoding");
        json(text, &["--encoding", "windows-1252"]).has_numbers_of(plain);
    }
    json(b"s,a,b\n\xc91,12,1\n\xc92,15,5\n", &[]).has_numbers_of(plain);
}
