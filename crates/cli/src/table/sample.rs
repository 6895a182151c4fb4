//! The first rows of a file, with a rough kind for each cell, and the separator that split them.
//!
//! Counting characters fails on `12,3;11,9`, which has more commas than semicolons. So each
//! candidate splits the rows, and the winner is the one that explains them best: first by making
//! the top row as wide as the data, then by how many digits end up in cells that are numbers.

use std::collections::BTreeMap;

use super::cell::{is_gap, to_text, trim, unflagged};
use super::error::Error;
use super::number;
use super::options::Options;
use super::records::{Record, Records};
use super::separator::{Separator, USUAL};
use super::text::Head;

/// What a cell looks like before the decimal mark is known.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A number under one decimal mark or the other.
    Number,
    /// Empty, or a word for a gap.
    Gap,
    /// Anything else.
    Word,
}

/// A row of the sample.
#[derive(Clone)]
pub struct Row {
    /// Its fields and its place in the file.
    pub record: Record,
    kinds: Vec<Kind>,
}

impl Row {
    /// Classifies the cells of `record`.
    pub fn new(record: Record, gap_words: &[String], has_flags: bool) -> Self {
        let kind = |j| match unflagged(record.cell(j), has_flags) {
            cell if number::with_any_mark(cell).is_some() => Kind::Number,
            cell if is_gap(cell, gap_words) => Kind::Gap,
            _ => Kind::Word,
        };
        let kinds = (0..record.width()).map(kind).collect();
        Self { record, kinds }
    }

    /// The kind of cell `j`; a gap if the row is shorter.
    pub fn kind(&self, j: usize) -> Kind {
        self.kinds.get(j).copied().unwrap_or(Kind::Gap)
    }

    /// The cells of one kind.
    pub fn cells(&self, kind: Kind) -> impl Iterator<Item = &[u8]> {
        let columns = (0..self.kinds.len()).filter(move |&j| self.kinds[j] == kind);
        columns.map(|j| self.record.cell(j))
    }

    /// Its numbers.
    pub fn values(&self) -> Vec<f64> {
        Vec::from_iter(self.cells(Kind::Number).filter_map(number::with_any_mark))
    }

    /// Whether any cell is of this kind.
    pub fn has(&self, kind: Kind) -> bool {
        self.kinds.contains(&kind)
    }

    /// How many of `columns` have a cell of this kind.
    pub fn count(&self, kind: Kind, columns: &[usize]) -> usize {
        columns.iter().filter(|&&j| self.kind(j) == kind).count()
    }

    /// Whether a word has a digit against a separator, as in `Room 12 east,3.5` split at spaces.
    fn is_cut_wrongly(&self) -> bool {
        let separates = |byte: &u8| *byte != b' ' && USUAL.contains(byte);
        let mut pairs = self.cells(Kind::Word).flat_map(|word| word.windows(2));
        pairs.any(|pair| pair.iter().any(u8::is_ascii_digit) && pair.iter().any(separates))
    }
}

/// How well a separator and a width explain the rows. Greater is better, field by field.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Eq, Ord)]
struct Fit {
    fits_top: bool,
    digits: usize,
    splits_rows: bool,
    numbers: usize,
}

/// The first rows of a file.
pub struct Sample {
    /// The separator that split them.
    pub separator: Separator,
    /// The rows that are not blank.
    pub rows: Vec<Row>,
    /// The number of fields in a row of data.
    pub width: usize,
    /// Whether the table is Eurostat's, with a corner such as `geo\time` or with `:` for a gap.
    pub has_flags: bool,
    fit: Fit,
    /// The line of a quote that is still open where the sample ends.
    open_quote: Option<u64>,
}

impl Sample {
    /// Splits `head` at the separator that explains it best.
    pub fn of(head: &Head, options: &Options) -> Result<Self, Error> {
        let usual = || Separator::candidates(&head.text);
        let all = head.separator.map_or_else(usual, |one| vec![one]);
        let mut fits = Vec::new();
        let samples = all.into_iter().map(|one| Self::split(head, one, options));
        let best = samples
            .inspect(|sample| fits.push((sample.fit, sample.separator)))
            .reduce(|best, next| if next.fit > best.fit { next } else { best });
        let best = best.ok_or(Error::Empty)?;
        if best.width == 0 {
            return Err(best.why_no_numbers());
        }
        let (numbers, digits) = (2 * best.fit.numbers, 2 * best.fit.digits);
        let is_richer = |fit: Fit| fit.numbers > numbers && fit.digits > digits;
        if let Some((_, other)) = fits.into_iter().find(|&(fit, _)| is_richer(fit)) {
            let (line, name) = (best.rows[0].record.line, best.separator.name());
            return Err(Error::Separator(line, name, other.name()));
        }
        Ok(best)
    }

    fn why_no_numbers(&self) -> Error {
        match (self.open_quote, self.rows.last()) {
            (Some(line), _) => Error::UnclosedQuote(line).advised(),
            (None, None) => Error::Empty,
            (None, Some(Row { record, .. })) => {
                let text = Vec::from_iter(&record.fields).join(&self.separator.byte);
                Error::NoNumbers(record.line, to_text(&text))
            }
        }
    }

    /// A quote that swallows rows of numbers is no quote, but a word or a mark for inches.
    fn split(head: &Head, mut separator: Separator, options: &Options) -> Self {
        separator.quotes = options.quotes.unwrap_or(true);
        let quoted = Self::split_exactly(head, separator, options);
        let mut records = quoted.rows.iter().map(|row| &row.record);
        let long = records.find(|record| record.last_line > record.line);
        let opening = long.map(|record| record.line).or(quoted.open_quote);
        let Some(line) = opening.filter(|_| options.quotes.is_none()) else {
            return quoted;
        };
        separator.quotes = false;
        let plain = Self::split_exactly(head, separator, options);
        let below = &plain.rows[plain.rows.partition_point(|row| row.record.line < line)..];
        let is_data = |row: &Row| row.record.width() == plain.width && row.has(Kind::Number);
        // A single line may be the start of a true quote, which the end of the sample cut short.
        let are_rows = below.iter().all(is_data) && (below.len() > 1 || separator.is_space());
        match are_rows && plain.fit.numbers > quoted.fit.numbers {
            true => plain,
            false => quoted,
        }
    }

    fn split_exactly(head: &Head, separator: Separator, options: &Options) -> Self {
        let mut records = Records::new(&head.text[..], separator, head.first_line);
        records.dropped.clone_from(&options.drop_lines);
        let (mut record, mut all) = (Record::default(), Vec::new());
        let open_quote = loop {
            match records.read(&mut record) {
                Ok(true) => all.push(record.clone()),
                Err(Error::UnclosedQuote(line)) => break Some(line),
                // Reading from memory fails in no other way.
                _ => break None,
            }
        };
        let has_colon = |row: &Record| row.fields.iter().any(|f| unflagged(trim(f), true) == b":");
        let has_corner = |row: &Record| row.fields.as_slice().contains(&b'\\');
        let has_flags = all.first().is_some_and(has_corner) || all.iter().any(has_colon);
        let row = |record| Row::new(record, &options.na, has_flags);
        let rows = Vec::from_iter(all.into_iter().map(row));
        let (fit, width) = best_width(&rows, separator).unwrap_or_default();
        Self {
            separator,
            rows,
            width,
            has_flags,
            fit,
            open_quote,
        }
    }
}

fn best_width(all: &[Row], separator: Separator) -> Option<(Fit, usize)> {
    let is_data =
        |row: &&Row| row.has(Kind::Number) && !(separator.is_space() && row.is_cut_wrongly());
    let mut by_width: BTreeMap<usize, Vec<&Row>> = BTreeMap::new();
    for row in all.iter().filter(is_data) {
        by_width.entry(row.record.width()).or_default().push(row);
    }
    let data_rows: usize = by_width.values().map(Vec::len).sum();
    let fit = |(&width, rows): (&usize, &Vec<&Row>)| {
        let is_header = |row: &Row| row.record.width() == width && !row.has(Kind::Number);
        let has_header = 3 * rows.len() >= data_rows && all.iter().any(is_header);
        let numbers = || rows.iter().flat_map(|row| row.cells(Kind::Number));
        let fit = Fit {
            fits_top: width > 1 && (has_header || rows.len() == all.len()),
            digits: numbers().flatten().filter(|b| b.is_ascii_digit()).count(),
            splits_rows: width > 1,
            numbers: numbers().count(),
        };
        (fit, width)
    };
    by_width.iter().map(fit).max()
}
