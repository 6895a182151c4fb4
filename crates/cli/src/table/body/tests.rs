//! The ways of reading a body, against each other and against one splitter of the whole text.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::super::options::Options;
use super::super::separator::Separator;
use super::super::text::Head;
use super::*;

/// Rows of three cells, among which are a few of everything that a text may hold.
fn sample(separator: &str, random: &mut Xoshiro256PlusPlus) -> String {
    let cells = "|NA|x|-0| 7 |1e3|12345678901234567.5|$5|\"8.5\"|\"\"|\"a,b c\"|\"a\"\"b\"|\" \"\"5\"\"\"|\"\"\"5\"\"\"|\"a\"\"\nb\"|\
                     \"a\n\n\n\nb\"|5\"|\"a\"b\"|\t6|\u{feff}1|-999";
    let (cells, mut text) = (Vec::from_iter(cells.split('|')), String::new());
    for _ in 0..80 {
        let row = [0; 3].map(
            |_| match cells.get(random.random_range(0..20 * cells.len())) {
                Some(cell) => cell.to_string(),
                None => (f64::from(random.random_range(-99_999..99_999)) / 100.0).to_string(),
            },
        );
        text += &row.join(separator);
        text += &match random.random_range(0..300) {
            0..5 => "\n\n".into(),
            5..10 => format!("\n{separator}{separator}\n"),
            10..15 => format!("{separator}\n"),
            15..20 => "\n# note\n".into(),
            20 => format!("{separator}1\n"),
            _ => "\n".into(),
        };
    }
    text + ["", "1", "the end\n", "\"open\n"][random.random_range(0..4)]
}

/// A row's line, the blank rows above it, and its cells.
fn shown(cells: Cells, i: usize) -> String {
    let (line, blank_rows, cells) = match cells {
        Cells::Text(all) => (
            all[i].line,
            all[i].blank_rows,
            [0, 1, 2].map(|j| all[i].cell(j).into()),
        ),
        Cells::Plain(stretch, plain, blank_rows) => {
            let cell = |j| plain.cell(&stretch.text, plain.field(i, j));
            (
                stretch.first_line + i as u64,
                blank_rows,
                [0, 1, 2].map(cell),
            )
        }
        _ => unreachable!("this is a text"),
    };
    format!("{line} {blank_rows} {cells:?}")
}

/// The same, and what only a record has.
fn in_full(record: &Record) -> String {
    format!(
        "{} {:?} {} {}",
        shown(Cells::Text(&[record]), 0),
        record.fields,
        record.last_line,
        record.is_apart
    )
}

#[test]
fn neither_the_cuts_nor_the_shortcut_change_what_is_read() {
    let options = Options {
        na: vec!["-999".into()],
        drop_lines: vec![50..=53],
        no_header: true,
        ..Options::default()
    };
    let (mut random, mut plain_rows) = (Xoshiro256PlusPlus::seed_from_u64(0), 0);
    for separator in [",", " "].repeat(100) {
        let head = Head {
            text: "1.5,2,3\n4,5,6\n".replace(',', separator).into(),
            first_line: 1,
            separator: Some(Separator::new(separator.as_bytes()[0])),
        };
        let (layout, text) = (
            Layout::of(&head, &options).unwrap(),
            sample(separator, &mut random),
        );
        let mut pass = |need| {
            let (mut values, mut rows, mut records) = (Vec::new(), Vec::new(), Vec::new());
            let census = read(text.as_bytes(), &layout, need, |block| {
                values.extend(block.values.t().entries().map(|x| x.to_bits()));
                let height = block.values.nrows();
                if need != Need::Values {
                    rows.extend((0..height).map(|i| shown(block.cells, i)));
                }
                match block.cells {
                    Cells::Text(all) => records.extend(all.iter().map(|record| in_full(record))),
                    _ => plain_rows += height,
                }
                Ok(())
            });
            let counts = census.map(|all| {
                (
                    all.tallies,
                    all.rows,
                    all.blank_rows,
                    all.footer,
                    all.long_row,
                )
            });
            (
                (values, counts.map_err(|error| error.to_string())),
                rows,
                records,
            )
        };
        let labels = pass(Need::Labels).1;
        let [quick, with_text, (general, cells, rows)] =
            [Need::Values, Need::Text, Need::Record].map(&mut pass);
        assert!(
            quick.0 == general && with_text.0 == general && with_text.1 == cells && labels == cells,
            "{text}"
        );

        let mut whole = Records::new(text.as_bytes(), layout.separator, 1);
        whole.dropped.clone_from(&layout.dropped);
        let (mut record, mut expected) = (Record::default(), Vec::new());
        while let Ok(true) = whole.read(&mut record) {
            expected.extend(layout.fits(&record).then(|| in_full(&record)));
        }
        assert!(expected.starts_with(&rows), "{text}");
        assert!(general.1.is_err() || expected == rows, "{text}");
    }
    assert!(plain_rows > 2000);
}
