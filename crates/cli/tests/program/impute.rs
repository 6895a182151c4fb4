//! `scree impute`, and `--missing impute`.

use crate::run::{Folder, assert_near, lines, noise, numbers};

/// Checks that each `@` in `template`, once replaced by `gap`, is filled with `fill`, and that no
/// other byte changes. The means of the columns with gaps are 2.5.
#[track_caller]
fn fills(template: &str, gap: &str, fill: &str, encode: fn(String) -> Vec<u8>, flags: &str) {
    let folder = Folder::with("a", encode(template.replace('@', gap)));
    folder.json(&format!("impute a -o b --method means{flags}"));
    let (found, expected) = (folder.bytes("b"), encode(template.replace('@', fill)));
    assert_eq!(
        found.escape_ascii().to_string(),
        expected.escape_ascii().to_string()
    );
}

#[test]
fn only_the_gaps_change() {
    let plain = "Survey\n\n\"site\",x,y,note\n\"a, \"\"b\"\"\nc\",1.50,@,NA\n# remark\n=d, @,+1,\ne,3.5e0,\"4\",ok\n\nSource: us";
    for gap in ["", "NA", "\"\"", "#N/A"] {
        for end in ["\n", "\r\n", "\r"] {
            let template = plain.replace("d, @", if gap == "\"\"" { "d,@" } else { "d, @" });
            fills(
                &template.replace('\n', end),
                gap,
                "2.5",
                String::into_bytes,
                "",
            );
        }
    }
    for (template, gap, fill, flags) in [
        ("x;y\r\n1,5;@\r\n@;1\r\n3,5;4\r\n2,5;@\r\n", "NA", "2,5", ""),
        ("x,y\n\"1,5\",@\n2,1\n\"3,5\",4\n", "", "\"2,5\"", ""),
        ("x\ty\n1\t1\n2\t4\n3\t@", "", "2.5", ""),
        ("  x   y\n  1 \t@\n  2\t 1\n  3   4\n", "?", "2.5", ""),
        ("x;y\n1,5;@\n2;1\n3;4\n", "-200,0", "2,5", " --na -200"),
        (
            "x,y,z\n@,@,\n1,4,NA\n4,1,3\n",
            "NA",
            "2.5",
            " --columns y,x",
        ),
        ("s,x,y\na,1,@\nb,2,1\nc,3,4\nTotal,6,\n", "", "2.5", ""),
    ] {
        fills(template, gap, fill, String::into_bytes, flags);
    }
}

#[test]
fn the_encoding_stays() {
    let template = "site;année;y\nGabès;1;@\nBéja;2;1\nKef;3;4\n";
    let latin = |text: String| text.chars().map(|c| c as u8).collect();
    fills(template, "", "2.5", latin, "");
    fills(template, "", "2.5", latin, " --encoding latin1");
    let marked = format!("\u{feff}{template}");
    fills(&marked, "", "2.5", String::into_bytes, "");
    fills(
        &marked,
        "",
        "2.5",
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "",
    );
    fills(
        &marked,
        "",
        "2.5",
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        "",
    );
}

/// A table of rank 2, and the same with one cell in eleven missing.
fn related_columns() -> Folder {
    let cell = |i, j| 5.0 + (j + 1) as f64 * noise(i, 0) + noise(i, 1) * noise(999, j);
    let holed = |i, j| {
        if (6 * i + j) % 11 == 7 {
            "NA".into()
        } else {
            cell(i, j).to_string()
        }
    };
    Folder::with("whole", lines(120, 6, cell)).and("holed", lines(120, 6, holed))
}

#[test]
fn the_default_recovers_what_the_other_columns_imply() {
    let folder = related_columns();
    for flags in ["", " --rank 2"] {
        let found = folder.json(&format!("impute holed -o filled{flags}"));
        assert_eq!(found["imputed_cells"], 65);
        assert!(
            found["held_out_error"].as_f64().unwrap()
                < 0.1 * found["means_error"].as_f64().unwrap()
        );
        assert_near(
            &folder.matrix("filled").concat(),
            &folder.matrix("whole").concat(),
            0.05,
        );
    }
    folder
        .run("impute holed -o filled --rank 9")
        .fails("--rank 9 is too high");
    folder
        .run("impute holed -o filled --rank 2 --method gaussian")
        .fails("--rank goes with");
}

#[test]
fn each_column_has_its_own_held_out_error() {
    let row = |i| match (noise(i, 0), noise(i, 1)) {
        (a, b) if i % 7 == 0 => format!("{a},NA,{b}\n"),
        (a, _) if i % 7 == 1 => format!("{a},{},NA\n", 3.0 * a + 1.0),
        (a, b) => format!("{a},{},{b}\n", 3.0 * a + 1.0),
    };
    let folder = Folder::with(
        "a",
        format!("whole,line,free\n{}", String::from_iter((0..90).map(row))),
    );
    for flags in ["", " --method blend"] {
        let errors = &folder.json(&format!("impute a -o b{flags}"))["column_errors"];
        assert!(
            errors[0].is_null() && errors[1].as_f64().unwrap() < 1e-6,
            "{errors}"
        );
        assert!((errors[2].as_f64().unwrap() - 1.0).abs() < 0.15, "{errors}");
    }
    let text = folder.run("impute a -o b --report r.html").out;
    let line = text.lines().find(|line| line.starts_with("line")).unwrap();
    assert!(
        text.contains("Held-out error") && line.ends_with(" 0.000"),
        "{text}"
    );
    assert!(folder.text("r.html").contains("Error by column"));
}

#[test]
fn a_pca_with_imputation_is_that_of_the_filled_file() {
    let folder = related_columns();
    folder
        .run("pca holed")
        .fails("65 gaps")
        .says("--missing drop")
        .says("--missing impute");
    folder.json("impute holed -o filled");
    let run = folder
        .run("pca holed --missing impute --scores s1 --json")
        .says("filled 65 gaps by ");
    let expected = folder.json("pca filled --scores s2");
    assert_eq!(
        numbers(&run.result()["variance"]),
        numbers(&expected["variance"])
    );
    assert_eq!(run.result()["imputed_cells"], 65);
    assert_eq!(folder.text("s1"), folder.text("s2"));
}
