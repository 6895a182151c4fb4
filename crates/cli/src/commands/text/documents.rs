//! The documents in a file: all its text, its lines, or the cells in one column of a table.

use std::io::Read;
use std::path::Path;

use encoding_rs::Encoding;

use crate::formats::{Array, Format};
use crate::source::{self, Source, parse_encoding};
use crate::table::{self, Options, Record, Records, Separator, Wanted};
use crate::wording::{list, quoted};
use crate::{Error, Result, memory, terminal};

/// The separators to try. The first of equals wins.
const SEPARATORS: [&str; 4] = ["\t", ";", "|", ","];
/// Whether a text is a table is judged by this many bytes, and as many more as end a line.
const HEAD_BYTES: usize = 1 << 20;
/// The header may come after titles, among this many rows.
const TOP_ROWS: usize = 20;
/// The name of a column has no more words than this.
const NAME_WORDS: usize = 4;

/// The arguments that say where the documents are.
#[derive(clap::Args)]
pub struct Where {
    /// The file is a table, and the documents are the cells of this column
    #[arg(long, value_name = "NAME")]
    column: Option<String>,

    /// The sheet of a workbook, by name or position [default: the first that has the column]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,

    /// Each line is a document, even of several files, or of one that looks like a table
    #[arg(long, conflicts_with = "column")]
    lines: bool,

    /// The encoding of a file with no byte-order mark, such as latin1 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = parse_encoding)]
    encoding: Option<&'static Encoding>,
}

/// A text that is not blank.
pub struct Document {
    /// Which of several files it is in.
    pub file: usize,
    /// The line on which it begins, from 1; in a Parquet file, its row.
    pub line: u64,
    /// The text.
    pub text: String,
}

impl AsRef<str> for Document {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl Where {
    /// Reads the documents of `source`, which is the file at `path`.
    pub fn read(&self, mut source: Source, path: Option<&Path>) -> Result<Vec<Document>> {
        let name = self.column.as_deref().map(str::trim);
        if Format::of(&source)? == Format::Parquet
            && let Some(array) = Array::open(&source)?
        {
            return typed_cells(&array, name);
        }
        let options = Options {
            sheet: self.sheet.clone(),
            encoding: self.encoding,
            ..Options::default()
        };
        table::open_sheet(
            &mut source,
            &options,
            name.map_or(Wanted::Numbers, Wanted::Column),
        )?;
        let text = self.text(&source)?;
        if let Some(name) = name {
            return cells(&text, name);
        }
        let extension = path.and_then(Path::extension).unwrap_or_default();
        let is_called_table = source.is_composed()
            || ["csv", "tsv"]
                .iter()
                .any(|name| extension.eq_ignore_ascii_case(name));
        if !self.lines && (is_called_table || tops(&text).iter().any(Top::looks_like_table)) {
            return Err(Error::other(format_args!(
                "this looks like a table, with the columns {}; name the one that holds the \
                 documents with --column, or give --lines if each line is one",
                list(&names(&tops(&text)))
            )));
        }
        let lines = text.split('\n').zip(1..);
        let documents = lines.filter_map(|(text, line)| Document::new(line, text));
        Ok(documents.collect())
    }

    /// The same for one of several files, which is one document unless it is said to hold many.
    pub fn read_one_of_several(&self, source: Source, path: &Path) -> Result<Vec<Document>> {
        if self.lines || self.column.is_some() {
            return self.read(source, Some(path));
        }
        if Format::of(&source)? != Format::Text {
            return Err(table::Error::NotText.into());
        }
        Ok(Vec::from_iter(Document::new(1, &self.text(&source)?)))
    }

    /// The whole text, with `\n` for every line end.
    fn text(&self, source: &Source) -> Result<String, table::Error> {
        // With its copies and its counts, the text takes about 8 times its length.
        memory::require(&[(source.contents()?.length() as usize, 1)], || {
            "these documents".into()
        })?;
        let mut bytes = Vec::new();
        source::lines(source.pass(), self.encoding).read_to_end(&mut bytes)?;
        if bytes.contains(&0) {
            return Err(table::Error::NotText);
        }
        let text = String::from_utf8(bytes).unwrap_or_else(|invalid| {
            terminal::note("the text is not UTF-8, so some words are cut; try --encoding latin1");
            String::from_utf8_lossy(invalid.as_bytes()).into_owned()
        });
        if text.trim().is_empty() {
            return Err(table::Error::Empty);
        }
        Ok(text)
    }
}

impl Document {
    fn new(line: u64, text: &str) -> Option<Self> {
        let text = (!text.trim().is_empty()).then(|| text.into())?;
        Some(Self {
            file: 0,
            line,
            text,
        })
    }
}

/// The first rows of a text, as one separator splits them.
struct Top {
    separator: Separator,
    rows: Vec<Record>,
    /// Whether most lines under the first are in quotes.
    is_quoted: bool,
}

fn tops(text: &str) -> Vec<Top> {
    let rest = text.as_bytes().get(HEAD_BYTES..).unwrap_or_default();
    let head = &text[..memchr::memchr(b'\n', rest).map_or(text.len(), |end| HEAD_BYTES + end)];
    let in_quotes = |line: &&str| line.starts_with('"') && line.ends_with('"');
    let is_quoted = 2 * head.lines().skip(1).filter(in_quotes).count() >= head.lines().count();
    let split = |separator: Separator| {
        let (mut records, mut row) = (
            Records::new(head.as_bytes(), separator, 1),
            Record::default(),
        );
        let next = || records.read(&mut row).ok()?.then(|| row.clone());
        Top {
            separator,
            rows: std::iter::from_fn(next).take(5 * TOP_ROWS).collect(),
            is_quoted,
        }
    };
    let separators = SEPARATORS.iter().filter_map(|text| text.parse().ok());
    separators.map(split).collect()
}

impl Top {
    /// Whether the first row reads as names, and the others are all as wide. A few lines of prose may
    /// do that by chance, but they have a space after each comma, and no column of numbers.
    fn looks_like_table(&self) -> bool {
        let [header, rows @ ..] = &self.rows[..] else {
            return false;
        };
        let is_name = |name: &String| {
            !name.starts_with(char::is_numeric) && name.split_whitespace().count() <= NAME_WORDS
        };
        let is_numeric =
            |j| (rows.iter()).all(|row| fast_float2::parse::<f64, _>(row.cell(j)).is_ok());
        let is_divided = match header.width() {
            1 => self.is_quoted && !header.cell(0).contains(&b' '),
            width => {
                !header.fields.iter().any(|field| field.starts_with(b" "))
                    || (0..width).any(is_numeric)
            }
        };
        is_divided
            && !rows.is_empty()
            && texts(header).iter().all(is_name)
            && rows.iter().all(|row| row.width() == header.width())
    }

    /// The row with a cell that is `name`, in that letter case if there is one, and the cell's place.
    fn find(&self, name: &str) -> Option<(&Record, usize)> {
        let lowered = name.to_lowercase();
        self.rows.iter().take(TOP_ROWS).find_map(|row| {
            let names = texts(row);
            let alike = || {
                names
                    .iter()
                    .position(|other| other.to_lowercase() == lowered)
            };
            Some((
                row,
                names
                    .iter()
                    .position(|other| other == name)
                    .or_else(alike)?,
            ))
        })
    }
}

fn texts(row: &Record) -> Vec<String> {
    let text = |j| String::from_utf8_lossy(row.cell(j)).into_owned();
    (0..row.width()).map(text).collect()
}

/// The cells of the first row, under the separator that gives the most.
fn names(tops: &[Top]) -> Vec<String> {
    let headers = tops.iter().filter_map(|top| top.rows.first());
    let names = headers.max_by_key(|row| row.width()).map(texts);
    names.iter().flatten().map(|name| quoted(name)).collect()
}

/// The same in a file that gives the names of its columns.
fn typed_cells(array: &Array, name: Option<&str>) -> Result<Vec<Document>> {
    let names = Vec::from_iter(
        array
            .fields()
            .unwrap_or_default()
            .iter()
            .map(|field| field.name.clone()),
    );
    let Some(name) = name else {
        return Err(Error::other(format_args!(
            "this is a table, with the columns {}; name the one that holds the documents with --column",
            list(&names)
        )));
    };
    let alike = || {
        names
            .iter()
            .position(|other| other.to_lowercase() == name.to_lowercase())
    };
    let Some(j) = names.iter().position(|other| other == name).or_else(alike) else {
        return Err(table::Error::UnknownColumn {
            name: name.into(),
            known: names,
        }
        .into());
    };
    let (mut documents, mut bytes) = (Vec::new(), 0);
    for i in 0..array.shape().0 {
        let text = array.spell((i, j), f64::NAN)?;
        bytes += text.len();
        memory::require(&[(bytes, 1)], || "these documents".into())?;
        documents.extend(Document::new(i as u64 + 1, &text));
    }
    Ok(documents)
}

/// The cells under `name`.
fn cells(text: &str, name: &str) -> Result<Vec<Document>> {
    let tops = tops(text);
    let found = tops
        .iter()
        .filter_map(|top| Some((top.separator, top.find(name)?)));
    let best =
        found.min_by_key(|(_, (header, _))| (header.line, std::cmp::Reverse(header.width())));
    let (separator, (header, j)) = best.ok_or_else(|| table::Error::UnknownColumn {
        name: name.into(),
        known: names(&tops),
    })?;
    let (mut records, mut row) = (
        Records::new(text.as_bytes(), separator, 1),
        Record::default(),
    );
    let mut documents = Vec::new();
    while records.read(&mut row)? {
        if row.line <= header.line {
            continue;
        }
        if row.filled() > header.width() {
            return Err(Error::from(table::Error::RowWidth {
                line: row.line,
                found: row.width(),
                expected: header.width(),
            }));
        }
        documents.extend(Document::new(
            row.line,
            &String::from_utf8_lossy(row.cell(j)),
        ));
    }
    Ok(documents)
}
