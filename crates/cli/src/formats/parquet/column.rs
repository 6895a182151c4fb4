//! One column, read from the top down through the row groups.

use std::cell::Cell;
use std::ops::Range;

use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;

use super::kind::{Kind, Stored};
use super::{Parquet, pages, unreadable};
use crate::formats::Error;
use crate::memory;

/// Values are decoded this many at a time, which stay in the first cache.
const BATCH: usize = 2048;

/// A place in a column.
#[derive(Default)]
pub struct Column {
    /// The next row.
    pub row: usize,
    /// How many row groups have been opened, and how many rows the last has left.
    groups: usize,
    left: usize,
    reader: Option<Box<ColumnReader>>,
}

impl Column {
    /// Fills `out` from row `first` of column `j` on, with NaN for a null.
    pub fn numbers(
        &mut self,
        file: &Parquet,
        j: usize,
        first: usize,
        out: &mut [f64],
    ) -> Result<(), Error> {
        let kind = file.kinds[j];
        self.read(
            file,
            j,
            first,
            out,
            #[inline(always)]
            |value| match value {
                Some(Stored::Float(x)) => x,
                Some(other) => kind.number(other),
                None => f64::NAN,
            },
        )
    }

    /// Some `rows` of column `j` as text.
    pub fn texts(
        &mut self,
        file: &Parquet,
        j: usize,
        rows: Range<usize>,
    ) -> Result<Vec<String>, Error> {
        let (kind, mut cells) = (file.kinds[j], vec![String::new(); rows.len()]);
        if let Kind::Nested = kind {
            self.row = rows.end;
            return Ok(cells);
        }
        // Every row may point to one long string in a dictionary.
        let room = Cell::new(Some(memory::longest_text()));
        let text = |value: Option<Stored>| {
            let text = room
                .get()
                .and(value)
                .map_or(String::new(), |x| kind.text(x));
            room.set(
                room.get()
                    .and_then(|left| left.checked_sub(text.len() as u64)),
            );
            text
        };
        self.read(file, j, rows.start, &mut cells, text)?;
        (room.get().map(|_| cells))
            .ok_or_else(|| unreadable("its text is too long for the memory that can be had"))
    }

    fn read<C>(
        &mut self,
        file: &Parquet,
        j: usize,
        first: usize,
        mut out: &mut [C],
        cell: impl Fn(Option<Stored>) -> C + Copy,
    ) -> Result<(), Error> {
        use {ColumnReader::*, Stored::*};
        if first < self.row {
            *self = Self::default();
        }
        let present = file
            .footer
            .file_metadata()
            .schema_descr()
            .column(j)
            .max_def_level();
        while !out.is_empty() {
            self.open_group(file, j)?;
            // Rows before the first are decoded in the same way, and then written over.
            let to_pass = first.saturating_sub(self.row);
            let count = out.len().min(self.left).min(BATCH);
            let count = if to_pass > 0 {
                count.min(to_pass)
            } else {
                count
            };
            let part = Part(&mut out[..count], present, cell);
            match self.reader.as_deref_mut().expect("a group is open") {
                BoolColumnReader(from) => part.fill(from, |&x| Whole(x.into(), 8)),
                Int32ColumnReader(from) => part.fill(from, |&x| Whole(x.into(), 32)),
                Int64ColumnReader(from) => part.fill(from, |&x| Whole(x, 64)),
                Int96ColumnReader(from) => part.fill(from, |x| Whole(x.to_micros(), 64)),
                FloatColumnReader(from) => part.fill(from, |&x| Float(x.into())),
                DoubleColumnReader(from) => part.fill(from, |&x| Float(x)),
                ByteArrayColumnReader(from) => part.fill(from, |x| Bytes(x.data())),
                FixedLenByteArrayColumnReader(from) => part.fill(from, |x| Bytes(x.data())),
            }?;
            (self.row, self.left) = (self.row + count, self.left - count);
            if to_pass == 0 {
                out = &mut out[count..];
            }
        }
        if self.left == 0 {
            self.reader = None;
        }
        Ok(())
    }

    /// Goes on to the next group that has rows, if this one has none left.
    fn open_group(&mut self, file: &Parquet, j: usize) -> Result<(), Error> {
        while self.left == 0 {
            let group = file.footer.row_group(self.groups);
            (self.groups, self.left) = (self.groups + 1, group.num_rows() as usize);
            let pages = pages::of(&file.file, group.column(j), self.left).map_err(unreadable)?;
            self.reader = Some(get_column_reader(group.column(j).column_descr_ptr(), pages).into());
        }
        Ok(())
    }
}

/// Cells to fill, the level that marks a value as present, and what makes a cell of a value.
struct Part<'a, C, F>(&'a mut [C], i16, F);

impl<C, F: Fn(Option<Stored>) -> C> Part<'_, C, F> {
    fn fill<T: DataType>(
        self,
        reader: &mut ColumnReaderImpl<T>,
        stored: impl Fn(&T::T) -> Stored,
    ) -> Result<(), Error> {
        let Self(out, present, cell) = self;
        let (mut levels, mut values) =
            (Vec::with_capacity(out.len()), Vec::with_capacity(out.len()));
        let read = reader.read_records(out.len(), Some(&mut levels), None, &mut values);
        if read.map_err(unreadable)?.0 != out.len() {
            return Err(unreadable("a column has fewer rows than its group"));
        }
        let (is_full, mut values) = (values.len() == out.len(), values.iter());
        if is_full {
            (out.iter_mut().zip(values)).for_each(|(to, x)| *to = cell(Some(stored(x))));
        } else {
            for (to, level) in out.iter_mut().zip(levels) {
                *to = cell(
                    (level == present)
                        .then(|| values.next())
                        .flatten()
                        .map(&stored),
                );
            }
        }
        Ok(())
    }
}
