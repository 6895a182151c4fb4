//! The input as lines of text, with its first lines held in memory for a look at the layout.
//!
//! Bytes that are not UTF-8 pass through unchanged. Digits and separators are the same in
//! Latin-1 and its relatives, so such a file needs `--encoding` only for its names.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytes;

use super::{Error, Options};
use crate::memory;
use crate::source::decode;

/// The layout is judged by this many lines.
const HEAD_LINES: usize = 1000;
/// A wide table is judged by fewer: this many bytes, and [`MORE_LINES`] after them.
const HEAD_BYTES: usize = 1 << 20;
const MORE_LINES: usize = 5;
/// This much of the first line shows whether the file is text at all.
const SIGNATURE_BYTES: u64 = 1024;

/// A text whose every line ends in `\n`, except perhaps the last.
pub struct Text<R> {
    /// The first lines.
    pub head: Vec<u8>,
    /// The number, from 1, of the first line of `head`.
    pub first_line: u64,
    rest: BufReader<LineFeeds<DecodeReaderBytes<R, Vec<u8>>>>,
}

impl<R: Read> Text<R> {
    /// Passes over the lines to skip, and reads the head.
    pub fn open(bytes: R, options: &Options) -> Result<Self, Error> {
        let skip = options.skip;
        let mut rest = BufReader::new(LineFeeds {
            inner: decode(bytes, options.encoding),
            after_return: false,
        });
        for _ in 0..skip {
            if rest.skip_until(b'\n')? == 0 {
                break;
            }
        }
        let first_line = u64::from(skip) + 1;
        let mut within_reach = rest.by_ref().take(memory::longest_text());
        let head = read_head(&mut within_reach)?;
        if within_reach.limit() == 0 {
            return Err(Error::LongRow(first_line));
        }
        Ok(Self {
            head,
            first_line,
            rest,
        })
    }

    /// The whole text from `line`, which lies in the head or just after it.
    pub fn starting_at(mut self, line: u64) -> impl Read {
        let lines = self.head.split_inclusive(|&byte| byte == b'\n');
        let passed = lines.take((line - self.first_line) as usize);
        let start = passed.map(<[u8]>::len).sum();
        Cursor::new(self.head.split_off(start)).chain(self.rest)
    }
}

/// The lines by which the layout is judged. Blank ones do not count.
fn read_head(text: &mut impl BufRead) -> Result<Vec<u8>, Error> {
    let mut head = Vec::new();
    text.by_ref()
        .take(SIGNATURE_BYTES)
        .read_until(b'\n', &mut head)?;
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

/// Turns `\r\n` and `\r` into `\n`. The field splitter accepts all three but counts only `\n`,
/// and messages need true line numbers.
struct LineFeeds<R> {
    inner: R,
    after_return: bool,
}

impl<R> LineFeeds<R> {
    /// Rewrites `chunk`, which is not empty, and returns its new length.
    fn rewrite(&mut self, chunk: &mut [u8]) -> usize {
        let mut from = usize::from(self.after_return && chunk[0] == b'\n');
        let mut to = 0;
        self.after_return = chunk.ends_with(b"\r");
        while let Some(length) = memchr::memchr(b'\r', &chunk[from..]) {
            chunk.copy_within(from..from + length, to);
            chunk[to + length] = b'\n';
            to += length + 1;
            from += length + 1;
            from += usize::from(chunk.get(from) == Some(&b'\n'));
        }
        if from != to {
            chunk.copy_within(from.., to);
        }
        to + chunk.len() - from
    }
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.inner.read(buffer)?;
            if read == 0 {
                return Ok(0);
            }
            let kept = self.rewrite(&mut buffer[..read]);
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_ends_are_rewritten_wherever_the_input_is_cut() {
        let text = b"a\r\nb\rc\n\r\n\r\rd\r";
        for cut in 0..text.len() {
            for second_cut in cut..text.len() {
                let inner = text[..cut]
                    .chain(&text[cut..second_cut])
                    .chain(&text[second_cut..]);
                let read = io::read_to_string(LineFeeds {
                    inner,
                    after_return: false,
                });
                assert_eq!(read.unwrap(), "a\nb\nc\n\n\n\nd\n");
            }
        }
    }
}
