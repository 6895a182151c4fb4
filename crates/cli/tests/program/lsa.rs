//! `scree lsa`.

use crate::run::Folder;

const TEXT: &str = "\
The cat and the kitten purr
A kitten wants milk

Engines need petrol and oil
The cat drinks milk
Petrol engines drive the car
The car leaks oil
";

#[test]
fn a_query_finds_documents_that_share_no_word_with_it() {
    let found = Folder::with("a", TEXT).json("lsa a --query purr --top 3");
    let matches = found["matches"].as_array().unwrap().iter();
    let mut lines = Vec::from_iter(matches.map(|found| found["line"].as_u64().unwrap()));
    lines.sort_unstable();
    assert_eq!(lines, [1, 2, 5]);
}

#[test]
fn each_theme_has_its_terms() {
    let folder = Folder::with("a", TEXT);
    let found = folder.json("lsa a --components 2 --top 1");
    assert_eq!(found["documents"], 6);
    let themes = [
        ["car", "engines", "oil", "petrol"].as_slice(),
        &["cat", "kitten", "milk"],
    ];
    for theme in themes {
        let leads = |k: usize| theme.contains(&found["top_terms"][k][0]["term"].as_str().unwrap());
        assert!(leads(0) != leads(1), "{found}");
    }
    assert!(folder.run("lsa a --keep-stop-words").out.contains(" the "));
    assert!(!folder.run("lsa a").out.contains(" the "));
}

#[test]
fn line_ends_and_encodings_change_nothing() {
    let expected = Folder::with("a", TEXT).json("lsa a --query oil");
    let windows = format!("\u{feff}{}", TEXT.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        utf16,
        windows.into_bytes(),
        TEXT.replace('\n', "\r").into_bytes(),
    ] {
        assert_eq!(Folder::with("a", bytes).json("lsa a --query oil"), expected);
    }
}

#[test]
fn what_cannot_be_answered_is_explained() {
    let folder = Folder::with("a", TEXT).and("blank", "\n \n");
    folder
        .run("lsa a --query zebra")
        .fails("no word of \"zebra\"");
    Folder::with("a", format!("{TEXT}zebra\n"))
        .run("lsa a --query zebra")
        .fails("give more --components");
    folder
        .run("lsa a --components 7")
        .fails("these documents have 6");
    folder
        .run("lsa blank")
        .fails("blank: there is nothing in it");
}

#[test]
fn words_with_marks_are_whole() {
    let found = Folder::with("a", "कच्चा आम\nसच्चा मित्र\nबच्चा खेल\nपका आम\n")
        .json("lsa a --query बच्चा --components 4");
    assert_eq!(
        (&found["terms"], &found["matches"][0]["line"]),
        (&7.into(), &3.into())
    );
}

#[test]
fn a_column_of_a_table_gives_what_its_lines_give() {
    let expected = Folder::with("a", TEXT).json("lsa a");
    let table = |header: &str, row: &dyn Fn(&str) -> String| {
        let documents = TEXT.lines().filter(|line| !line.is_empty());
        format!(
            "{header}\n{}",
            String::from_iter(documents.map(|line| row(line) + "\n"))
        )
    };
    for table in [
        table("Review,Rating", &|line| {
            format!("\"{}\",1", line.replace(' ', ", "))
        }),
        table("Rating, Review", &|line| format!("2, {line}")),
        table("Author;review", &|line| {
            format!("Ann, B;\"{}\"", line.replace(' ', "\r\n"))
        }),
        table("\tReview", &|line| format!("x\t{line}")),
        table("Review", &|line| format!("\"{line}\"")),
    ] {
        let folder =
            Folder::with("a", &table).and("titled", format!("Survey of guests\n\n{table}"));
        folder.run("lsa a").fails("--column").says("eview\"");
        assert_eq!(folder.json("lsa a --column Review"), expected, "{table}");
        assert_eq!(
            folder.json("lsa titled --column Review"),
            expected,
            "{table}"
        );
    }
}

#[test]
fn a_table_is_told_from_prose() {
    let table = "id,text\n1,\"red\nwine\"\n2,\n3,white bread\n";
    let folder = Folder::with("a", table)
        .and("prose", "Hello, world\nGoodbye, moon\n")
        .and("b.CSV", TEXT)
        .and("ragged", format!("{table}4,one, two\n"));
    assert_eq!(folder.json("lsa prose")["documents"], 2);
    assert_eq!(folder.json("lsa a --lines")["documents"], 5);
    folder.run("lsa b.CSV").fails("--lines");
    let found = folder.json("lsa a --column text --query bread");
    assert_eq!(
        (&found["documents"], &found["matches"][0]["line"]),
        (&2.into(), &5.into())
    );
    folder
        .run("lsa a --column body")
        .fails("there is no column \"body\"; the columns are \"id\", \"text\"");
    folder
        .run("lsa ragged --column text")
        .fails("line 6 has 3 fields");
}

#[test]
fn each_file_in_a_folder_is_a_document_and_topics_tell_them_apart() {
    let mut folder = Folder::with("extra", "snow and wind, rain and snow");
    std::fs::create_dir_all(folder.path("all/deep")).unwrap();
    for (name, text) in [
        ("all/a", "bread butter\njam bread"),
        ("all/b", "butter jam\nbread jam"),
        ("all/deep/c", "rain wind\nsnow rain"),
        ("all/.hidden", "zebra"),
        ("all/binary", "\0\0\0"),
    ] {
        folder = folder.and(name, text);
    }
    let found = folder.run("lsa all extra --query rain --scores s.csv --json");
    let found = found.says("skipped 1 file").result();
    assert_eq!(
        (&found["documents"], &found["terms"]),
        (&4.into(), &6.into())
    );
    assert!(
        ["all/deep/c", "extra"]
            .map(Some)
            .contains(&found["matches"][0]["file"].as_str())
    );
    assert!(
        folder
            .text("s.csv")
            .starts_with("file,line,LS1,LS2\nall/a,1,")
    );
    assert_eq!(folder.json("lsa all extra --lines")["documents"], 7);
    folder
        .run("lsa all extra --scores all/a")
        .fails("it is an input");

    folder.json("topics all extra --topics 2 --scores m.csv");
    let mixtures = folder.text("m.csv");
    let leans = |line: &str| line.rsplit(',').next().unwrap().parse::<f64>().unwrap() > 0.5;
    let leans = Vec::from_iter(mixtures.lines().skip(1).map(leans));
    assert!(
        leans[0] == leans[1] && leans[1] != leans[2] && leans[2] == leans[3],
        "{mixtures}"
    );
}
