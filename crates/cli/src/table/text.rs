//! The first lines of a text, which are held in memory for a look at the layout.

use std::io::{BufRead, BufReader, Read};

use super::error::Error;
use super::options::Options;
use super::records::BUFFER_BYTES;
use super::separator::Separator;
use crate::memory;
use crate::source::{Source, lines};

/// The layout is judged by this many lines.
const HEAD_LINES: usize = 1000;
/// A wide table is judged by fewer: this many bytes, and [`MORE_LINES`] after them.
const HEAD_BYTES: usize = 1 << 20;
const MORE_LINES: usize = 5;
/// This much of the first line shows whether the file is text at all.
const SIGNATURE_BYTES: u64 = 1024;

/// The first lines of a text.
pub struct Head {
    /// Those after any that are skipped. Each ends in `\n`, except perhaps the last.
    pub text: Vec<u8>,
    /// The number of the first, from 1.
    pub first_line: u64,
    /// The separator, if the user names it or, as for Excel, a first line such as `sep=;` does.
    pub separator: Option<Separator>,
}

impl Head {
    /// About how many lines like these fill so many `bytes`.
    pub fn lines_in(&self, bytes: u64) -> usize {
        let lines = memchr::memchr_iter(b'\n', &self.text).count();
        (bytes as f64 / self.text.len().max(1) as f64 * lines as f64) as usize
    }

    /// Reads that of `source`.
    pub fn of(source: &Source, options: &Options) -> Result<Self, Error> {
        let mut first_line = u64::from(options.skip) + 1;
        let rest = starting_at(first_line, source.start(), options)?;
        let mut within_reach = rest.take(memory::longest_text());
        let mut text = read_head(&mut within_reach)?;
        if within_reach.limit() == 0 {
            return Err(Error::LongRow(first_line));
        }
        let lines = || text.split_inclusive(|&byte| byte == b'\n');
        let has = |word| lines().any(|line| after(word, line).is_some());
        if has("@relation") && has("@attribute") {
            return Err(Error::Arff);
        }
        let first = lines().next().unwrap_or_default();
        let hint = after("sep=", first).or(after("\"sep=", first));
        let named = hint.and_then(|rest| rest.first().filter(|b| !b.is_ascii_alphanumeric()));
        let named = named.and_then(|&byte| char::from(byte).to_string().parse().ok());
        if named.is_some() {
            (text, first_line) = (text[first.len()..].to_vec(), first_line + 1);
        }
        Ok(Self {
            text,
            first_line,
            separator: match source.is_composed() {
                true => Some(Separator::new(b',')),
                false => options.separator.or(named),
            },
        })
    }
}

/// The text of `bytes` from `line` on.
pub fn starting_at(line: u64, bytes: impl Read, options: &Options) -> Result<impl BufRead, Error> {
    let mut text = BufReader::with_capacity(BUFFER_BYTES, lines(bytes, options.encoding));
    for _ in 1..line {
        if text.skip_until(b'\n')? == 0 {
            break;
        }
    }
    Ok(text)
}

/// The rest of `line`, if it opens with `word` in any letter case.
fn after<'a>(word: &str, line: &'a [u8]) -> Option<&'a [u8]> {
    let (start, rest) = line.trim_ascii_start().split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word.as_bytes()).then_some(rest)
}

/// The lines by which the layout is judged. Blank ones do not count.
fn read_head(text: &mut impl BufRead) -> Result<Vec<u8>, Error> {
    let mut head = Vec::new();
    text.take(SIGNATURE_BYTES).read_until(b'\n', &mut head)?;
    // Workbooks, archives and binary arrays all have a zero among their first bytes.
    if head.contains(&0) {
        return Err(Error::NotText);
    }
    let (mut lines, mut more) = (0, 0);
    while lines < HEAD_LINES && more < MORE_LINES {
        let start = head.len();
        if text.read_until(b'\n', &mut head)? == 0 {
            break;
        } else if !head[start..].trim_ascii().is_empty() {
            lines += 1;
            more += usize::from(start >= HEAD_BYTES);
        }
    }
    Ok(head)
}
