//! Cuts a text into stretches of whole records, which threads can then read side by side.
//!
//! A line feed ends a record unless it is inside quotes. So the cutter counts line feeds and looks
//! at quotes, and passes over everything else at the speed of a search.

use std::io::{self, BufRead};

use memchr::{memchr, memchr_iter};

use super::records::BUFFER_BYTES;
use super::separator::Separator;
use crate::memory;

/// A stretch ends at its first chance after this many bytes, however few its lines.
pub const MOST_BYTES: usize = 4 << 20;
/// Line feeds are counted in this many bytes at a time, and sought one by one only in the last.
const STEP_BYTES: usize = 1 << 13;

/// Some whole records.
#[derive(Default)]
pub struct Stretch {
    /// Their text, which is empty or ends in a line feed.
    pub text: Vec<u8>,
    /// The number of the first line, from 1.
    pub first_line: u64,
    /// The number of lines.
    pub lines: usize,
}

/// What is left of a text.
pub struct Cutter<R> {
    /// Whether that is nothing.
    pub has_ended: bool,
    /// The number of its first line.
    pub line: u64,
    text: R,
    separator: Separator,
}

impl<R: BufRead> Cutter<R> {
    /// For a `text` that begins at this `line` of its file.
    pub fn new(text: R, separator: Separator, line: u64) -> Self {
        Self {
            has_ended: false,
            text,
            separator,
            line,
        }
    }

    /// Replaces `stretch` with the next `lines`, and any more that their last record takes.
    ///
    /// A quote that is never closed, or a record too long for memory, ends the text. It is for the
    /// reader of the stretch to report.
    pub fn cut(&mut self, stretch: &mut Stretch, lines: usize) -> io::Result<()> {
        stretch.text.clear();
        (stretch.first_line, stretch.lines) = (self.line, 0);
        self.take(stretch, lines)?;
        let mut quotes = Quotes::default();
        while self.separator.quotes
            && !self.has_ended
            && quotes.are_open(&stretch.text, self.separator)
        {
            self.take(stretch, 1)?;
        }
        if stretch.text.last().is_some_and(|&last| last != b'\n') {
            stretch.text.push(b'\n');
            stretch.lines += 1;
        }
        self.line += stretch.lines as u64;
        Ok(())
    }

    fn take(&mut self, stretch: &mut Stretch, mut lines: usize) -> io::Result<()> {
        let hopeless =
            memory::longest_text().saturating_add((MOST_BYTES + 2 * BUFFER_BYTES) as u64);
        while lines > 0 && !self.has_ended {
            let ready = self.text.fill_buf()?;
            let mut step = &ready[..ready.len().min(STEP_BYTES)];
            if stretch.text.len() >= MOST_BYTES {
                lines = 1;
            }
            let ends = memchr_iter(b'\n', step);
            // A single line is usually much shorter than a step.
            let most = if lines == 1 {
                ends.clone().take(1).count()
            } else {
                ends.clone().count()
            };
            let found = most.min(lines);
            if found == lines
                && let Some(last) = ends.take(lines).last()
            {
                step = &step[..=last];
            }
            stretch.text.extend_from_slice(step);
            (stretch.lines, lines) = (stretch.lines + found, lines - found);
            self.has_ended = step.is_empty() || stretch.text.len() as u64 > hopeless;
            let taken = step.len();
            self.text.consume(taken);
        }
        Ok(())
    }
}

/// How far a growing text has been searched for quotes, and whether one is open there.
#[derive(Default)]
struct Quotes {
    searched: usize,
    is_open: bool,
}

impl Quotes {
    /// Whether `text` ends inside quotes. One opens only at the start of a field, and inside them
    /// a pair stands for one.
    fn are_open(&mut self, text: &[u8], separator: Separator) -> bool {
        while let Some(ahead) = memchr(b'"', &text[self.searched..]) {
            let at = self.searched + ahead;
            let is_pair = self.is_open && text.get(at + 1) == Some(&b'"');
            let starts_field = at == 0 || [separator.byte, b'\n'].contains(&text[at - 1]);
            self.is_open = is_pair || (!self.is_open && starts_field);
            self.searched = at + 1 + usize::from(is_pair);
        }
        self.searched = text.len();
        self.is_open
    }
}
