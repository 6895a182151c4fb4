//! Writes a table back with some of its numbers changed, and every other byte as it was.
//!
//! Titles, quotes, padding, line ends and the encoding all survive, because nothing is composed
//! afresh: the splitter says where a field lies, and only that stretch is replaced.

use std::io::Read;
use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};
use stats::{Mat, MatRef};

use super::body::Need;
use super::error::Error;
use super::number::Mark;
use super::separator::Separator;
use super::survey::Table;
use crate::formats::Array;
use crate::output::{Kind, Output, Outputs, Writer};
use crate::source::Transcript;
use crate::{Result, memory};

/// Which cells get new numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    /// Those that had none.
    Gaps,
    /// All that are in use.
    All,
}

impl Table<'_> {
    /// Writes the input to `output`, with cells taken from `new`, which has the table's shape.
    pub fn rewrite(
        &self,
        outputs: &mut Outputs,
        output: &Output,
        new: MatRef<f64>,
        change: Change,
    ) -> Result {
        let kind = Kind::of(output)?;
        let counts = self
            .reader
            .layout
            .options
            .log
            .then(|| self.as_counts(new, change))
            .transpose()?;
        let new = counts.as_ref().map_or(new, Mat::view);
        let has_fields = self
            .reader
            .array
            .as_ref()
            .is_some_and(|array| array.fields().is_some());
        if has_fields || self.reader.source.is_composed() {
            return match kind {
                Kind::Text(_) => {
                    outputs.write(output, |out| self.compose(out, output, new, change))
                }
                _ => outputs.write_matrix(Some(output), new),
            };
        }
        let Some(array) = &self.reader.array else {
            return match kind {
                Kind::Text(_) => outputs.write(output, |out| self.rewrite_text(out, new, change)),
                _ => outputs.write_matrix(Some(output), new),
            };
        };
        let is_whole = new.nrows() == array.shape().0 && self.positions().eq(0..array.shape().1);
        let changed = (!is_whole).then(|| self.changed_array(array, new));
        let changed = changed.transpose()?;
        let all = changed.as_ref().map_or(new, |changed| changed.t());
        let is_npy = kind == Kind::Npy;
        match array {
            Array::Npy(file) if file.is_rounded_in(all) || file.is_single() && is_npy => outputs
                .write(output, |out| match kind {
                    Kind::Npy => Ok(file.write_with(all, out)?),
                    Kind::Text(separator) => Ok(file.write_text(all, Some(separator), out)?),
                    Kind::Market => Ok(file.write_text(all, None, out)?),
                }),
            _ => outputs.write_matrix(Some(output), all),
        }
    }

    /// Undoes `--log`. A cell that is not to change has its own number again, with no rounding.
    fn as_counts(&self, logarithms: MatRef<f64>, change: Change) -> Result<Mat<f64>> {
        let (m, n) = logarithms.shape();
        memory::require(&[(m, n); 2], || "the new table".into())?;
        let mut counts = Mat::from_fn(m, n, |i, j| logarithms[(i, j)].exp_m1());
        if change == Change::Gaps {
            let mut sieve = self.sieve();
            sieve.logged.clear();
            self.sift(Need::Values, sieve, |old, _| {
                let places = (old.first..m).flat_map(|i| (0..n).map(move |j| (i, j)));
                let known = places
                    .zip(old.values.t().entries())
                    .filter(|(_, x)| !x.is_nan());
                known.for_each(|(place, x)| counts[place] = x);
                Ok(())
            })?;
        }
        Ok(counts)
    }

    /// The transpose of the whole array, with its new numbers.
    fn changed_array(&self, array: &Array, new: MatRef<f64>) -> Result<Mat<f64>> {
        let (m, n) = array.shape();
        memory::require(&[(m, n), new.shape()], || "the new array".into())?;
        let mut all = Mat::zeros(n, m);
        array.read_rows(0..m, all.as_mut_slice())?;
        self.rows(Some(new), |rows| {
            for i in 0..rows.values.nrows() {
                for (k, j) in self.positions().enumerate() {
                    all[(j, rows.number(i) - 1)] = rows.values[(i, k)];
                }
            }
            Ok(())
        })?;
        Ok(all)
    }

    fn rewrite_text(&self, out: Writer, new: MatRef<f64>, change: Change) -> Result {
        let mut bytes = Vec::new();
        (self.reader.source.start().read_to_end(&mut bytes)).map_err(Error::Io)?;
        let layout = &self.reader.layout;
        let mut copy = Transcript::new(&bytes, layout.options.encoding, out);
        let mut splitter = ReaderBuilder::new();
        let splitter = splitter.quoting(layout.separator.quotes);
        let mut splitter = splitter.delimiter(layout.separator.byte).build();
        let mut columns: Vec<_> = self.positions().zip(0..).collect();
        columns.sort_unstable();

        let (mut line, mut start, mut fields, mut cell) = (1, 0, Vec::new(), Vec::new());
        self.rows(None, |rows| {
            for i in 0..rows.values.nrows() {
                let is_new = |k| change == Change::All || rows.values[(i, k)].is_nan();
                fields.clear();
                for &(j, k) in columns.iter().filter(|&&(_, k)| is_new(k)) {
                    while line < rows.line(i) {
                        (line, start) = (line + 1, start + line_length(&copy.text[start..]));
                    }
                    if fields.is_empty() {
                        split(
                            &copy.text,
                            start,
                            (&mut splitter, layout.separator),
                            &mut fields,
                        );
                    }
                    // A row may stop short of its last cells if they are empty.
                    while j >= fields.len() {
                        let end = fields.last().map_or(start, |field| field.end);
                        copy.replace(end..end, &[layout.separator.byte])?;
                        fields.push(end..end);
                    }
                    self.spell(new[(rows.first + i, k)], &mut cell);
                    copy.replace(fields[j].clone(), &cell)?;
                }
            }
            Ok(())
        })?;
        Ok(copy.finish()?)
    }

    /// Replaces `cell` with `x` as a field of this table.
    fn spell(&self, x: f64, cell: &mut Vec<u8>) {
        let layout = &self.reader.layout;
        zmij::Buffer::new().format(x).as_bytes().clone_into(cell);
        if layout.cells.notation.mark == Some(Mark::Comma) {
            cell.iter_mut()
                .filter(|byte| **byte == b'.')
                .for_each(|byte| *byte = b',');
        }
        if memchr::memchr(layout.separator.byte, cell).is_some() {
            *cell = [b"\"", &cell[..], b"\""].concat();
        }
    }
}

/// That of the first line of `text`, with its end.
fn line_length(text: &[u8]) -> usize {
    let end = memchr::memchr2(b'\r', b'\n', text).unwrap_or(text.len());
    (end + 1 + usize::from(text[end..].starts_with(b"\r\n"))).min(text.len())
}

/// Lists where the fields of the row at `start` lie, with their quotes but not the spaces before them.
fn split(
    text: &[u8],
    mut start: usize,
    (splitter, separator): (&mut csv_core::Reader, Separator),
    fields: &mut Vec<Range<usize>>,
) {
    let (mut end, mut unquoted, at_blanks) = (start, [0; 256], separator.is_space());
    splitter.reset();
    loop {
        let (state, read, _) = splitter.read_field(&text[end..], &mut unquoted);
        end += read;
        if let ReadFieldResult::Field { .. } = state {
            // The byte that ended the field was read too, unless the text ran out.
            for word in text[start..end - read.min(1)].split(|&byte| at_blanks && byte == b'\t') {
                let padding = word.iter().take_while(|&&byte| byte == b' ').count();
                if !(at_blanks && matches!(word, b"" | b"\"\"")) {
                    fields.push(start + padding..start + word.len());
                }
                start += word.len() + 1;
            }
        }
        if let ReadFieldResult::End | ReadFieldResult::Field { record_end: true } = state {
            return;
        }
    }
}
