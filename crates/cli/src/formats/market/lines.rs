//! The lines of a Matrix Market file, and the numbers on them.
//!
//! The entries are nearly all of a file. They are read a stretch at a time, whose pieces threads
//! parse side by side while those of the last stretch are handed on in order. So the first fault is the one reported.

use std::io::{self, BufRead, Read};
use std::ops::Range;

use rayon::prelude::*;

use super::Fault;
use crate::decimal;
use crate::formats::Error;

const STRETCH_BYTES: u64 = 1 << 20;
const PIECE_BYTES: usize = 1 << 16;

/// A file, and the number of the line that was last read from it.
pub struct Lines<R> {
    reader: R,
    line: u64,
}

impl<R: BufRead + Send> Lines<R> {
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
                return parse_line(Words::of(&text, 0..text.len()), expected, &parse)
                    .map_err(|fault| self.blame(fault));
            }
        }
    }

    /// Parses all such lines that remain, which must be `count`, and gives each to `take`.
    pub fn rest<E: Send>(
        mut self,
        mut count: u64,
        expected: &'static str,
        parse: impl Fn(&mut Words) -> Option<E> + Sync,
        mut take: impl FnMut(E) -> Result<(), Fault> + Send,
    ) -> Result<(), Error> {
        let (mut texts, mut parsed): ([Vec<u8>; 3], Vec<Piece<E>>) = Default::default();
        // The scope moves the loop to one of rayon's threads, from which a join costs least.
        rayon::scope(|_| {
            loop {
                let ([first, second, third], last) = (&mut texts, std::mem::take(&mut parsed));
                let hand_on = || {
                    let each = |piece| self.hand_on(third, piece, &mut count, &mut take);
                    last.into_iter().try_for_each(each)?;
                    Ok::<_, Error>(self.read_stretch(first)?)
                };
                let parse = |lines| Piece::parse(second, lines, expected, &parse);
                let all =
                    || parsed.par_extend(pieces(second).into_par_iter().with_max_len(1).map(parse));
                if !rayon::join(hand_on, all).0? && second.is_empty() {
                    return Ok::<_, Error>(());
                }
                texts.rotate_right(1);
            }
        })?;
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

    /// Gives `take` the entries of a piece of `text`, of which `count` more are to come in all.
    fn hand_on<E>(
        &mut self,
        text: &[u8],
        piece: Piece<E>,
        count: &mut u64,
        mut take: impl FnMut(E) -> Result<(), Fault>,
    ) -> Result<(), Error> {
        let (mut taken, most) = (
            0,
            piece
                .entries
                .len()
                .min(usize::try_from(*count).unwrap_or(usize::MAX)),
        );
        let has_more = most < piece.entries.len() || piece.fault.is_some();
        let outcome = piece
            .entries
            .into_iter()
            .take(most)
            .try_for_each(|entry| take(entry).map(|()| taken += 1));
        *count -= taken as u64;
        let surplus = (has_more && *count == 0).then_some(Fault::Surplus);
        let Some(fault) = outcome.err().or(surplus).or(piece.fault) else {
            self.line += piece.count;
            return Ok(());
        };
        let mut entries = split(text, piece.lines)
            .zip(1..)
            .filter(|(line, _)| is_data(&text[line.clone()]));
        self.line += entries.nth(taken).map_or(0, |(_, number)| number);
        Err(self.blame(fault))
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
struct Piece<E> {
    /// Where they are in their stretch, and their number.
    lines: Range<usize>,
    count: u64,
    entries: Vec<E>,
    fault: Option<Fault>,
}

impl<E> Piece<E> {
    fn parse(
        text: &[u8],
        lines: Range<usize>,
        expected: &'static str,
        parse: &impl Fn(&mut Words) -> Option<E>,
    ) -> Self {
        let count = memchr::memchr_iter(b'\n', &text[lines.clone()]).count();
        let mut entries = Vec::with_capacity(count);
        let mut data = split(text, lines.clone()).filter(|line| is_data(&text[line.clone()]));
        let outcome = data.try_for_each(|line| {
            entries.push(parse_line(Words::of(text, line), expected, parse)?);
            Ok(())
        });
        Self {
            lines,
            count: count as u64,
            entries,
            fault: outcome.err(),
        }
    }
}

/// What is left of a line.
pub struct Words<'a> {
    /// The text up to the end of the last word.
    text: &'a [u8],
    at: usize,
}

impl<'a> Words<'a> {
    #[inline(always)]
    fn of(text: &'a [u8], line: Range<usize>) -> Self {
        let end = line.start + text[line.clone()].trim_ascii_end().len();
        Self {
            text: &text[..end],
            at: line.start,
        }
    }

    #[inline(always)]
    fn pass_spaces(&mut self) {
        while self.text.get(self.at).is_some_and(u8::is_ascii_whitespace) {
            self.at += 1;
        }
    }

    /// The next word, if it is a whole number.
    #[inline(always)]
    pub fn whole(&mut self) -> Option<u64> {
        self.pass_spaces();
        self.at += usize::from(self.text.get(self.at) == Some(&b'+'));
        let (start, mut number) = (self.at, 0_u64);
        if let Some(&bytes) = self.text[start..].first_chunk() {
            let length;
            (number, length) = decimal::leading(bytes);
            self.at += length;
        }
        while let Some(digit @ b'0'..=b'9') = self.text.get(self.at) {
            number = number
                .checked_mul(10)?
                .checked_add(u64::from(digit - b'0'))?;
            self.at += 1;
        }
        (self.at > start && self.text.get(self.at).is_none_or(u8::is_ascii_whitespace))
            .then_some(number)
    }

    /// The next word, if it is a [`value`](Self::value) and is not the last.
    pub fn next_value(&mut self) -> Option<f64> {
        self.pass_spaces();
        let length = self.text[self.at..]
            .iter()
            .position(u8::is_ascii_whitespace)?;
        let word = self.at..self.at + length;
        self.at = word.end;
        Words::of(self.text, word).value()
    }

    /// All the rest, if it is a finite number, or NaN for a gap. Fortran writes a `D` before the
    /// exponent.
    #[inline(always)]
    pub fn value(&mut self) -> Option<f64> {
        self.pass_spaces();
        let rest = std::mem::replace(&mut self.at, self.text.len())..self.text.len();
        decimal::read(self.text, rest.clone(), b'.').or_else(|| {
            let word = &self.text[rest];
            let fortran =
                || fast_float2::parse(str::from_utf8(word).ok()?.replace(['D', 'd'], "e")).ok();
            let x = fast_float2::parse(word).ok().or_else(fortran);
            x.filter(|x: &f64| !x.is_infinite())
        })
    }
}

#[inline(always)]
fn parse_line<E>(
    mut words: Words,
    expected: &'static str,
    parse: &impl Fn(&mut Words) -> Option<E>,
) -> Result<E, Fault> {
    let line = &words.text[words.at..];
    let entry = parse(&mut words).filter(|_| words.at == words.text.len());
    entry.ok_or_else(|| {
        let text = String::from_utf8_lossy(line.trim_ascii()).into();
        Fault::Fields { expected, text }
    })
}

#[inline(always)]
fn is_data(line: &[u8]) -> bool {
    !matches!(line.trim_ascii_start(), [] | [b'%', ..])
}

/// Each of some `lines` of `text`, without its line feed.
fn split(text: &[u8], lines: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let (first, mut start) = (lines.start, lines.start);
    let ends = memchr::memchr_iter(b'\n', &text[lines]).map(move |end| first + end);
    ends.map(move |end| std::mem::replace(&mut start, end + 1)..end)
}

/// `text`, cut after whole lines.
fn pieces(text: &[u8]) -> Vec<Range<usize>> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    while start < text.len() {
        let least = (start + PIECE_BYTES).min(text.len() - 1);
        let end = memchr::memchr(b'\n', &text[least..]).map_or(text.len(), |more| least + more + 1);
        pieces.push(std::mem::replace(&mut start, end)..end);
    }
    pieces
}
