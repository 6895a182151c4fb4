//! From bytes to text, and back.
//!
//! Bytes that are not UTF-8 pass through unchanged unless their encoding is given. Digits and
//! separators are the same in Latin-1 and its relatives, so such a file seldom needs `--encoding`.

use std::borrow::Cow;
use std::io::{self, Read, Write};
use std::ops::Range;

use encoding_rs::{Decoder, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

/// `bytes` as UTF-8. With no byte-order mark and no `encoding`, they pass through unchanged.
pub fn decode<R: Read>(
    bytes: R,
    encoding: Option<&'static Encoding>,
) -> DecodeReaderBytes<R, Vec<u8>> {
    DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .bom_override(true)
        .strip_bom(true)
        .build(bytes)
}

/// Reads the value of `--encoding`.
pub fn parse_encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("give a name such as latin1, windows-1251, shift_jis or utf-16le")
}

/// The same as [`decode`], with `\n` for every line end.
pub fn lines<R: Read>(bytes: R, encoding: Option<&'static Encoding>) -> impl Read {
    LineFeeds {
        inner: decode(bytes, encoding),
        after_return: false,
    }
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

/// A copy of a file, made from its start to its end, in which stretches of its text are replaced.
///
/// The rest is copied from the file's own bytes. Encoding the text again would not do: an encoding
/// may have two ways to write a character, or be read more widely than it is written.
pub struct Transcript<'a, W> {
    /// The file as UTF-8, less any byte-order mark.
    pub text: Cow<'a, [u8]>,
    bytes: &'a [u8],
    /// It goes through the bytes again, and so tells where a place in the text lies among them.
    decoder: Decoder,
    /// How many bytes it has read, and how much text they made.
    read: usize,
    made: usize,
    copied: usize,
    out: W,
}

impl<'a, W: Write> Transcript<'a, W> {
    /// Starts a copy of `bytes`, whose encoding is found as by [`decode`].
    pub fn new(bytes: &'a [u8], encoding: Option<&'static Encoding>, out: W) -> Self {
        let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((encoding.unwrap_or(UTF_8), 0));
        let mut text = Cow::from(&bytes[mark..]);
        if encoding != UTF_8 {
            let (decoded, _) = encoding.decode_without_bom_handling(&bytes[mark..]);
            text = decoded.into_owned().into_bytes().into();
        }
        Self {
            text,
            bytes,
            decoder: encoding.new_decoder_without_bom_handling(),
            read: mark,
            made: 0,
            copied: 0,
            out,
        }
    }

    /// Puts `ascii` in place of a `stretch` of the text, which follows those replaced before.
    pub fn replace(&mut self, stretch: Range<usize>, ascii: &[u8]) -> io::Result<()> {
        let start = self.locate(stretch.start);
        self.out.write_all(&self.bytes[self.copied..start])?;
        self.copied = self.locate(stretch.end);
        let wide = match self.decoder.encoding() {
            encoding if encoding == UTF_16LE => u16::to_le_bytes,
            encoding if encoding == UTF_16BE => u16::to_be_bytes,
            _ => return self.out.write_all(ascii),
        };
        (ascii.iter()).try_for_each(|&byte| self.out.write_all(&wide(byte.into())))
    }

    /// Copies what is left.
    pub fn finish(mut self) -> io::Result<()> {
        self.out.write_all(&self.bytes[self.copied..])
    }

    /// Where `place` in the text lies among the bytes. Before an ASCII character, that is just
    /// before the character's own bytes, and so after any escape that shifts back to ASCII.
    fn locate(&mut self, place: usize) -> usize {
        let encoding = self.decoder.encoding();
        if encoding == UTF_8 {
            return self.read + place;
        } else if place == self.text.len() {
            return self.bytes.len();
        }
        let ahead = usize::from(self.text[place].is_ascii());
        let mut text = [0; 256];
        while self.made < place + ahead && self.read < self.bytes.len() {
            // A byte makes at most three, so strides that shrink towards the place do not pass it.
            let stride = ((place + ahead - self.made) / 16).clamp(1, 64);
            let bytes = &self.bytes[self.read..self.bytes.len().min(self.read + stride)];
            let (_, read, made, _) = self.decoder.decode_to_utf8(bytes, &mut text, false);
            (self.read, self.made) = (self.read + read, self.made + made);
        }
        let unit = 1 + usize::from(encoding == UTF_16LE || encoding == UTF_16BE);
        (self.read - ahead * unit).max(self.copied)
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
