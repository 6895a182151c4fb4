//! Results go to standard output, notes and errors to standard error.
//!
//! Names and cells come from a file that may be anyone's, so every character that could move
//! the cursor, start an escape sequence or reorder a line is written out as `\uXXXX`. That is
//! also JSON's own escape, so a program that parses the JSON gets the original name back.

use std::fmt::Display;
use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets};

/// Prints each line of a result.
pub fn print(lines: &[String]) -> io::Result<()> {
    write_lines(io::stdout().lock(), lines)
}

/// Prints a result for which standard output is not free.
pub fn aside(lines: &[String]) {
    complain(lines);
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
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    for row in std::iter::once(heading).chain(rows) {
        table.add_row(row.iter().map(|cell| printable(cell)));
    }
    for (j, column) in table.column_iter_mut().enumerate() {
        if j == 0 {
            column.set_padding((0, 0));
        } else {
            column.set_padding((2, 0));
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.lines().collect()
}

fn complain(lines: impl IntoIterator<Item: AsRef<str>>) {
    // If standard error is closed, there is nowhere left to say so.
    let _ = write_lines(io::stderr().lock(), lines);
}

fn write_lines(out: impl Write, lines: impl IntoIterator<Item: AsRef<str>>) -> io::Result<()> {
    let mut out = io::BufWriter::new(out);
    for line in lines {
        writeln!(out, "{}", printable(line.as_ref()))?;
    }
    out.flush()
}

/// `text` with its control characters spelled out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let breaks_or_reorders = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() || breaks_or_reorders {
            shown.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            shown.push(c);
        }
    }
    shown
}
