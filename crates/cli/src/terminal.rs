//! Results go to standard output, notes and errors to standard error.
//!
//! Names and cells come from a file that may be anyone's, so every character that could move
//! the cursor, start an escape sequence or reorder a line is written out as `\uXXXX`. That is
//! also JSON's own escape, so a program that parses the JSON gets the original name back.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;

/// A cell of a grid is cut at this many characters, so that one absurd name cannot widen every line.
const LONGEST_CELL: usize = 100;

/// Writes `result` as one line of JSON.
pub fn write_json(out: impl Write, result: &impl Serialize) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    result.serialize(&mut serde_json::Serializer::with_formatter(
        &mut out,
        PrintableJson,
    ))?;
    writeln!(out)?;
    out.flush()
}

struct PrintableJson;

impl serde_json::ser::Formatter for PrintableJson {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        out.write_all(printable(text).as_bytes())
    }
}

/// Tells the user of something that was decided for them.
pub fn note(message: impl Display) {
    complain([format!("note: {message}")]);
}

/// Reports a failure.
pub fn error(message: impl Display) {
    complain([format!("error: {message}")]);
}

/// Reports a mistake on the command line, which takes several lines.
pub fn usage(message: &str) {
    complain(message.lines());
}

/// Lines up a heading and rows, with the first column to the left and the others to the right.
pub fn grid(heading: &[impl AsRef<str>], rows: impl Iterator<Item = Vec<String>>) -> Vec<String> {
    let heading = heading.iter().map(|cell| cell.as_ref().into()).collect();
    let shown = |cell: &String| match cell.char_indices().nth(LONGEST_CELL) {
        Some((cut, _)) => printable(&cell[..cut]).into_owned() + "...",
        None => printable(cell).into_owned(),
    };
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    for row in std::iter::once(heading).chain(rows) {
        table.add_row(row.iter().map(shown));
    }
    for column in table.column_iter_mut() {
        let (gap, side) = match column.index {
            0 => (0, CellAlignment::Left),
            _ => (2, CellAlignment::Right),
        };
        column.set_padding((gap, 0)).set_cell_alignment(side);
    }
    table.lines().collect()
}

fn complain(lines: impl IntoIterator<Item: AsRef<str>>) {
    // If standard error is closed, there is nowhere left to say so.
    let _ = write_lines(io::stderr().lock(), lines);
}

/// Writes each of `lines`.
pub fn write_lines(out: impl Write, lines: impl IntoIterator<Item: AsRef<str>>) -> io::Result<()> {
    let mut out = io::BufWriter::new(out);
    for line in lines {
        writeln!(out, "{}", printable(line.as_ref()))?;
    }
    out.flush()
}

/// `text` with its control characters spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) {
            shown.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            shown.push(c);
        }
    }
    shown.into()
}
