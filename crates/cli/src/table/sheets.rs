//! Which sheet of a workbook is the table.

use super::error::Error;
use super::options::Options;
use super::records::{Record, Records};
use super::separator::Separator;
use crate::formats::Format;
use crate::formats::workbook::{Workbook, with_workbook};
use crate::source::Source;
use crate::terminal::note;
use crate::wording::{list, quoted};

/// A sheet is judged by this many rows.
const TOP_ROWS: usize = 1000;

/// What a command wants of a sheet.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    /// Rows of numbers.
    Numbers,
    /// A cell with this text, in any letter case.
    Column(&'a str),
}

/// If `source` is a workbook, has it stand for one sheet: that which `--sheet` names, or else the
/// first that holds what is `wanted`.
pub fn open_sheet(source: &mut Source, options: &Options, wanted: Wanted) -> Result<(), Error> {
    if Format::of(source)? != Format::Workbook {
        return options
            .sheet
            .as_ref()
            .map_or(Ok(()), |_| Err(Error::NoSheets));
    }
    if options.encoding.is_some() {
        return Err(Error::WorkbookEncoding);
    }
    let text = with_workbook(source, |book| {
        let names = book.sheets();
        match &options.sheet {
            Some(asked) => Ok(book.text(find(&names, asked)?)?),
            None => first_table(book, &names, wanted),
        }
    })?;
    source.stand_for(text);
    Ok(())
}

/// The sheet with this name, in any letter case, or else at this position from 1.
fn find<'a>(names: &'a [String], asked: &str) -> Result<&'a String, Error> {
    let named = names
        .iter()
        .find(|name| name.to_lowercase() == asked.to_lowercase());
    let numbered = || names.get(asked.parse::<usize>().ok()?.checked_sub(1)?);
    let unknown = || Error::UnknownSheet(asked.into(), names.iter().map(|n| quoted(n)).collect());
    named.or_else(numbered).ok_or_else(unknown)
}

/// A cover sheet may have a year or a list of contents, so one with two columns of numbers is
/// preferred to one with a single column, and that to one with none.
fn first_table(book: &mut Workbook, names: &[String], wanted: Wanted) -> Result<Vec<u8>, Error> {
    const BEST: usize = 2;
    let mut best: Option<(usize, &String, Vec<u8>)> = None;
    for name in names {
        let text = book.text(name)?;
        let rows = top_rows(&text);
        let merit = match wanted {
            Wanted::Numbers => columns_of_numbers(&rows).min(BEST),
            Wanted::Column(name) => {
                let is_it = |cell: &[u8]| cell.trim_ascii().eq_ignore_ascii_case(name.as_bytes());
                BEST * usize::from(rows.iter().any(|row| row.fields.iter().any(is_it)))
            }
        };
        if best.as_ref().is_none_or(|&(most, ..)| merit > most) {
            best = Some((merit, name, text));
        }
        if merit == BEST {
            break;
        }
    }
    let (_, name, text) = best.ok_or(Error::Empty)?;
    if names.len() > 1 {
        let others = names.iter().filter(|&other| other != name);
        note(format_args!(
            "reading sheet {}; --sheet takes another: {}",
            quoted(name),
            list(&Vec::from_iter(others.map(|other| quoted(other))))
        ));
    }
    Ok(text)
}

fn top_rows(text: &[u8]) -> Vec<Record> {
    let (mut records, mut row) = (
        Records::new(text, Separator::new(b','), 1),
        Record::default(),
    );
    let next = || records.read(&mut row).ok()?.then(|| row.clone());
    std::iter::from_fn(next).take(TOP_ROWS).collect()
}

/// The most numbers that each of two neighbouring rows has.
fn columns_of_numbers(rows: &[Record]) -> usize {
    let is_number = |cell: &&[u8]| super::number::with_any_mark(cell).is_some();
    let counts = Vec::from_iter(
        rows.iter()
            .map(|row| row.fields.iter().filter(is_number).count()),
    );
    (counts.windows(2).map(|pair| pair[0].min(pair[1])).max()).unwrap_or(0)
}
