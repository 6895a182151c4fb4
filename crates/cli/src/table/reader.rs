//! Passes over a table. Each takes memory for a block of rows, however long the file is.

use stats::core_mat::threads;

use super::body::{self, Block, Census, Need};
use super::layout::Layout;
use super::options::Options;
use super::text::{Head, starting_at};
use super::{array, reshape};
use crate::Result;
use crate::formats::{Array, require_dense};
use crate::source::Source;

/// With up to so many columns, the libraries take less time over a block than reading it does. They
/// are then kept to one thread, and leave the others to read on.
const NARROW: usize = 32;

/// An input whose layout is known.
pub struct Reader<'a> {
    /// The input.
    pub(super) source: &'a Source,
    /// Its columns.
    pub(super) layout: Layout<'a>,
    /// Its numbers, unless it is text.
    pub(super) array: Option<Array>,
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
                    head.lines_in(source.likely_length()) / 8 * 9,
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

    /// The numbers of rows and of columns asked for, if a header gives them.
    pub fn shape(&self) -> Option<(usize, usize)> {
        Some((
            self.array.as_ref()?.shape().0,
            self.layout.selection.wanted.len(),
        ))
    }

    /// Checks that they fit in memory.
    pub fn require_room(&self) -> Result {
        Ok(self.shape().map_or(Ok(()), require_dense)?)
    }

    /// Gives `visit` every row, with the columns that were asked for.
    pub(super) fn scan(
        &self,
        need: Need,
        mut visit: impl FnMut(Block) -> Result + Send,
    ) -> Result<Census> {
        let layout = &self.layout;
        let is_narrow = layout.selection.wanted.len() <= NARROW;
        let visit = |block: Block| threads::alone_if(is_narrow, || visit(block));
        if let Some(array) = &self.array {
            return array::read(array, layout, need, visit);
        }
        let text = starting_at(layout.first_line, self.source.pass(), layout.options)?;
        body::read(text, layout, need, visit)
    }
}
