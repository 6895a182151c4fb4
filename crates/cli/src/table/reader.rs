//! Passes over a table. Each takes memory for a block of rows, however long the file is.

use super::array;
use super::body::{self, Block, Census};
use super::error::Error;
use super::layout::Layout;
use super::options::Options;
use super::records::Records;
use super::text::{Head, starting_at};
use crate::Result;
use crate::formats::{Array, require_dense};
use crate::source::Source;

/// An input whose layout is known.
pub struct Reader<'a> {
    /// The input.
    pub(super) source: &'a Source,
    /// Its columns.
    pub(super) layout: Layout<'a>,
    /// Its numbers, unless it is text.
    pub(super) array: Option<Array<'a>>,
}

impl<'a> Reader<'a> {
    /// Works out the layout.
    pub fn open(source: &'a Source, options: &'a Options) -> Result<Self, Error> {
        let array = Array::open(source)?;
        let layout = match &array {
            Some(array) => Layout::of_array(array, options)?,
            None => Layout::of(&Head::of(source, options)?, options)?,
        };
        Ok(Self {
            source,
            layout,
            array,
        })
    }

    /// Checks that all the columns asked for fit in memory, if a header gives their length.
    pub fn require_room(&self) -> Result {
        let rows = self.array.as_ref().map_or(0, |array| array.shape().0);
        Ok(require_dense((rows, self.layout.selection.wanted.len()))?)
    }

    /// Gives `visit` every row, with the columns that were asked for.
    pub(super) fn scan(&self, visit: impl FnMut(Block) -> Result + Send) -> Result<Census> {
        let layout = &self.layout;
        if let Some(array) = &self.array {
            return array::read(array, layout, visit);
        }
        let bytes = self.source.pass().map_err(Error::Io)?;
        let text = starting_at(layout.first_line, bytes, layout.options)?;
        let mut records = Records::new(text, layout.separator, layout.first_line);
        records.dropped.clone_from(&layout.dropped);
        body::read(records, layout, visit)
    }
}
