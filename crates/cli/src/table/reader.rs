//! Passes over a table. Each takes memory for a block of rows, however long the file is.

use super::body::{self, Block, Census, Need};
use super::error::Error;
use super::layout::Layout;
use super::options::Options;
use super::text::{Head, starting_at};
use super::{array, reshape};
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
    /// About how many rows it has.
    pub(super) likely_rows: usize,
}

impl<'a> Reader<'a> {
    /// Works out the layout.
    pub fn open(source: &'a Source, options: &'a Options) -> Result<Self> {
        let array = match reshape::apply(source, options)? {
            None => Array::open(source)?,
            reshaped => reshaped,
        };
        let (layout, likely_rows) = match &array {
            Some(array) => (Layout::of_array(array, options)?, array.shape().0),
            None => {
                let head = Head::of(source, options)?;
                (
                    Layout::of(&head, options)?,
                    head.lines_in(source.length()) / 8 * 9,
                )
            }
        };
        Ok(Self {
            source,
            layout,
            array,
            likely_rows,
        })
    }

    /// Checks that all the columns asked for fit in memory, if a header gives their length.
    pub fn require_room(&self) -> Result {
        let rows = self.array.as_ref().map_or(0, |array| array.shape().0);
        Ok(require_dense((rows, self.layout.selection.wanted.len()))?)
    }

    /// Gives `visit` every row, with the columns that were asked for.
    pub(super) fn scan(
        &self,
        need: Need,
        visit: impl FnMut(Block) -> Result + Send,
    ) -> Result<Census> {
        let layout = &self.layout;
        if let Some(array) = &self.array {
            return array::read(array, layout, visit);
        }
        let bytes = self.source.pass().map_err(Error::Io)?;
        let text = starting_at(layout.first_line, bytes, layout.options)?;
        body::read(text, layout, need, visit)
    }
}
