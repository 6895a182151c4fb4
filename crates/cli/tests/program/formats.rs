//! gzip, workbooks and Parquet, and the formats that are refused. pyarrow and openpyxl wrote the
//! files in `tests/files`, most of which hold [`PLAIN`].

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use serde_json::json;

use crate::run::{Folder, PLAIN, assert_near, json, numbers, pca};

fn file(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/files/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    packer.write_all(bytes.as_ref()).unwrap();
    packer.finish().unwrap()
}

#[test]
fn gzip_goes_round_any_format_and_may_have_several_members() {
    let (top, rest) = PLAIN.split_at(40);
    for packed in [
        gzip(PLAIN),
        [gzip(top), gzip(rest)].concat(),
        gzip(file("snappy.parquet")),
        gzip(file("book.xlsx")),
    ] {
        json(packed, &[]).reads_as_plain();
    }
    let packed = gzip(PLAIN);
    pca(&packed[..packed.len() - 9], &[]).fails("this gzip file is damaged");
}

#[test]
fn a_gzip_bomb_is_refused() {
    pca(gzip(vec![b'0'; 1 << 20]).repeat(2000), &[]).fails("over 200 times its size");
}

#[test]
fn parquet_is_read_across_row_groups_in_each_compression() {
    for name in ["none", "snappy", "gzip", "lz4", "zstd", "brotli"] {
        json(file(&format!("{name}.parquet")), &[]).reads_as_plain();
    }
    pca(&file("zstd.parquet")[..700], &[]).fails("this Parquet file cannot be read");

    let folder = Folder::with("a", file("zstd.parquet")).and("b", PLAIN);
    folder.json("pca a --columns age,depth --scores a.csv");
    folder.json("pca b --columns age,depth --scores b.csv");
    assert_eq!(folder.text("a.csv"), folder.text("b.csv"));
    folder
        .run("pca a --columns site,age")
        .fails("site (text) is asked for");
}

#[test]
fn parquet_types_are_numbers_or_labels_that_keep_their_digits() {
    let folder = Folder::with("a", file("types.parquet"));
    folder.run("pca a").fails("row 2, column \"single\"");
    let found = folder.json("pca a --drop single");
    assert_eq!(found["columns"], json!(["half", "price", "big", "flag"]));
    assert_near(
        &numbers(&found["mean"]),
        &[2.15, 3.0, 800_000_002.0, 0.6],
        1e-6,
    );
    assert_eq!(
        found["unused_columns"][4],
        json!({"name": "list", "reason": "nested"})
    );

    folder.json("impute a --method means -o b.csv");
    let text = folder.text("b.csv");
    let lines = Vec::from_iter(text.lines());
    assert_eq!(lines[0], "id,note,day,at,list,half,single,price,big,flag");
    assert_eq!(
        lines[1],
        "4611686018427387905,'=1+1,2024-01-28,1969-12-31 23:59:58.5,,1.5,0.1,-1.25,4000000000,1"
    );
    assert!(lines[2].contains(",2.25,0.275"), "{text}");
    assert_eq!(folder.json("lsa a --column NOTE")["documents"], 4);
}

#[test]
fn a_workbook_gives_its_first_table_or_the_sheet_that_is_named() {
    let book = file("book.xlsx");
    json(&book, &[])
        .says("reading sheet \"Data\"")
        .reads_as_plain();
    json(&book, &["--sheet", "2"]).reads_as_plain();
    pca(&book, &["--sheet", "notes"]).fails("line 4, column \"x\"");
    pca(&book, &["--sheet", "other"]).fails("the sheets are \"Cover\", \"Data\", \"Notes\"");
    pca(PLAIN, &["--sheet", "1"]).fails("--sheet is for .xlsx");

    let folder = Folder::with("a", book);
    folder.json("impute a --sheet Notes --method means -o b.csv");
    let expected = "day,note,x,y\n2024-01-01,'=1+1,1,2\n2024-01-02,\"an oak, \"\"tall\"\"\",2,4\n2024-01-03,elm tree,3.0,6\n";
    assert!(
        folder.text("b.csv").starts_with(expected),
        "{}",
        folder.text("b.csv")
    );
    assert_eq!(folder.json("topics a --column note")["documents"], 5);
}

#[test]
fn a_workbook_with_a_wrong_length_or_checksum_is_refused() {
    let (sound, name) = (file("book.xlsx"), b"xl/worksheets/sheet2.xml");
    // Each is so far before the name: in the part's own header, and in the list at the end.
    for (before, words) in [
        ([8, 22], "larger than its declared"),
        ([16, 30], "checksum"),
    ] {
        let mut book = sound.clone();
        let names = [
            memchr::memmem::find(&book, name),
            memchr::memmem::rfind(&book, name),
        ];
        for (at, before) in names.into_iter().zip(before) {
            book[at.unwrap() - before..][..4].copy_from_slice(&9_u32.to_le_bytes());
        }
        pca(book, &[]).fails(words);
    }
}

#[test]
fn a_format_that_is_not_read_is_refused_by_its_name() {
    for (start, name) in [
        (&b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"[..], ".xls workbook"),
        (b"BZh91AY&SY", "bzip2"),
        (b"\x28\xb5\x2f\xfd", "Zstandard"),
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (b"ARROW1\0\0", "Feather"),
    ] {
        pca([start, &[0; 40]].concat(), &[]).fails(name);
    }
    pca(gzip(b"X\n\0\0\0\x03"), &[]).fails("RDS file");
    // The same members under another name are no workbook.
    let mut archive = file("book.xlsx");
    for at in Vec::from_iter(memchr::memmem::find_iter(&archive, b"workbook.xml")) {
        archive[at] = b'b';
    }
    pca(archive, &[]).fails("a zip archive");
    json(PLAIN.replace("site", "PAR1"), &[]).reads_as_plain();
}
