//! The lines of a Matrix Market file, and the numbers on them.
//!
//! The entries are nearly all of a file. They are read a stretch at a time, whose pieces threads
//! parse side by side, and are then handed on in order, so the first fault is the one reported.

use std::io::{self, BufRead, Read};

use rayon::prelude::*;

use super::Fault;
use crate::formats::Error;

const STRETCH_BYTES: u64 = 2 << 20;
const PIECE_BYTES: usize = 1 << 16;

/// A file, and the number of the line that was last read from it.
pub struct Lines<R> {
    reader: R,
    line: u64,
}

impl<R: BufRead> Lines<R> {
    /// The lines of `reader`.
    pub fn new(reader: R) -> Self {
        Self { reader, line: 0 }
    }

    /// The next line, which is empty at the end.
    pub fn advance(&mut self) -> io::Result<Vec<u8>> {
        let mut text = Vec::new();
        self.line += 1;
        self.reader.read_until(b'\n', &mut text)?;
        Ok(text)
    }

    /// Parses the next line that is neither blank nor a comment.
    pub fn one<E>(
        &mut self,
        expected: &'static str,
        parse: impl Fn(&mut Words) -> Option<E>,
    ) -> Result<E, Error> {
        loop {
            let text = self.advance()?;
            if text.is_empty() {
                return Err(self.blame(Fault::Ended(expected)));
            } else if is_data(&text) {
                return parse_line(&text, expected, &parse).map_err(|fault| self.blame(fault));
            }
        }
    }

    /// Parses all such lines that remain, which must be `count`, and gives each to `take`.
    pub fn rest<E: Send>(
        mut self,
        mut count: u64,
        expected: &'static str,
        parse: impl Fn(&mut Words) -> Option<E> + Sync,
        mut take: impl FnMut(E) -> Result<(), Fault>,
    ) -> Result<(), Error> {
        let mut text = Vec::new();
        while self.read_stretch(&mut text)? {
            let parse = |text| Piece::parse(text, expected, &parse);
            for piece in Vec::from_par_iter(pieces(&text).into_par_iter().map(parse)) {
                let outcomes = piece
                    .entries
                    .into_iter()
                    .map(Ok)
                    .chain(piece.fault.map(Err));
                for (k, entry) in outcomes.enumerate() {
                    let entry = if count == 0 {
                        Err(Fault::Surplus)
                    } else {
                        entry
                    };
                    if let Err(fault) = entry.and_then(&mut take) {
                        return Err(self.blame_entry(piece.text, k, fault));
                    }
                    count -= 1;
                }
                self.line += piece.lines;
            }
        }
        self.line += 1;
        match count {
            0 => Ok(()),
            _ => Err(self.blame(Fault::Ended(expected))),
        }
    }

    /// An error about the last line.
    pub fn blame(&self, fault: Fault) -> Error {
        let line = self.line;
        Error::Market { line, fault }
    }

    /// An error about entry `k` of `text`, which follows the last line.
    fn blame_entry(mut self, text: &[u8], k: usize, fault: Fault) -> Error {
        let mut entries = split(text).zip(1..).filter(|(line, _)| is_data(line));
        self.line += entries.nth(k).map_or(0, |(_, number)| number);
        self.blame(fault)
    }

    /// Replaces `text` with some whole lines, and says whether there were any.
    fn read_stretch(&mut self, text: &mut Vec<u8>) -> io::Result<bool> {
        text.clear();
        self.reader.by_ref().take(STRETCH_BYTES).read_to_end(text)?;
        self.reader.read_until(b'\n', text)?;
        if text.last().is_some_and(|&last| last != b'\n') {
            text.push(b'\n');
        }
        Ok(!text.is_empty())
    }
}

/// Some lines, parsed as far as their first fault.
struct Piece<'a, E> {
    text: &'a [u8],
    lines: u64,
    entries: Vec<E>,
    fault: Option<Fault>,
}

impl<'a, E> Piece<'a, E> {
    fn parse(
        text: &'a [u8],
        expected: &'static str,
        parse: &impl Fn(&mut Words) -> Option<E>,
    ) -> Self {
        let (mut lines, mut entries) = (0, Vec::new());
        let mut data = split(text)
            .inspect(|_| lines += 1)
            .filter(|line| is_data(line));
        let outcome = data.try_for_each(|line| {
            entries.push(parse_line(line, expected, parse)?);
            Ok(())
        });
        Self {
            text,
            lines,
            entries,
            fault: outcome.err(),
        }
    }
}

/// What is left of a line.
pub struct Words<'a>(&'a [u8]);

impl Words<'_> {
    /// The next word, if it is a whole number.
    #[inline]
    pub fn whole(&mut self) -> Option<u64> {
        let text = self.0.trim_ascii_start();
        let text = text.strip_prefix(b"+").unwrap_or(text);
        let (mut number, mut length) = (0u64, 0);
        while let Some(digit @ b'0'..=b'9') = text.get(length) {
            number = number
                .checked_mul(10)?
                .checked_add(u64::from(digit - b'0'))?;
            length += 1;
        }
        self.0 = &text[length..];
        (length > 0 && self.0.first().is_none_or(u8::is_ascii_whitespace)).then_some(number)
    }

    /// All the rest, if it is a finite number, or NaN for a gap. Fortran writes a `D` before the
    /// exponent.
    #[inline]
    pub fn value(&mut self) -> Option<f64> {
        let word = std::mem::take(&mut self.0).trim_ascii();
        let fortran =
            || fast_float2::parse(str::from_utf8(word).ok()?.replace(['D', 'd'], "e")).ok();
        let x = fast_float2::parse(word).ok().or_else(fortran);
        x.filter(|x: &f64| !x.is_infinite())
    }
}

#[inline]
fn parse_line<E>(
    line: &[u8],
    expected: &'static str,
    parse: &impl Fn(&mut Words) -> Option<E>,
) -> Result<E, Fault> {
    let mut words = Words(line);
    let entry = parse(&mut words).filter(|_| words.0.trim_ascii().is_empty());
    entry.ok_or_else(|| {
        let text = String::from_utf8_lossy(line.trim_ascii()).into();
        Fault::Fields { expected, text }
    })
}

fn is_data(line: &[u8]) -> bool {
    !matches!(line.trim_ascii_start(), [] | [b'%', ..])
}

/// The lines of `text`, each of which ends in a line feed.
fn split(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text)
        .map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

/// `text`, cut after whole lines.
fn pieces(mut text: &[u8]) -> Vec<&[u8]> {
    let mut pieces = Vec::new();
    while let Some(more) = text
        .get(PIECE_BYTES..)
        .and_then(|rest| memchr::memchr(b'\n', rest))
    {
        let (piece, rest) = text.split_at(PIECE_BYTES + more + 1);
        pieces.push(piece);
        text = rest;
    }
    pieces.push(text);
    pieces
}
