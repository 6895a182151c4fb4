//! Where the rows of `scree pca` go: into memory while they are few, and then into an accumulator,
//! whose size depends on the columns alone.
//!
//! An accumulator takes a QR decomposition of the rows. With few columns that costs less than
//! reading them. With many, rows in memory are fitted several times sooner, and a few components
//! sooner still, so many more are held.

use stats::{Accumulator, MatRef, Pca, PcaOptions};

use crate::commands::input::Missing;
use crate::table::{Gaps, Reader, Sink, Table, Values};
use crate::{Result, memory};

/// A table of up to this many columns is narrow.
const NARROW: usize = 100;
/// How many numbers are held of a narrow table, and of any other if there is ample room for them.
const HELD_IF_NARROW: usize = 1 << 18;
const HELD: usize = 1 << 26;
/// An accumulator for p columns takes as much room as some p rows, so fewer than this many times p
/// are better held as they are.
const TALL: usize = 4;

/// The rows so far.
pub enum Collector {
    /// All of them, and how many may be held.
    Held(Values, usize),
    /// Their summary.
    Accumulated(Accumulator<f64>),
}

/// How many rows of `width` numbers are held. More are if that spares a second pass its work.
fn most_held(width: usize, spares_pass: bool) -> usize {
    let holds_many =
        (width > NARROW || spares_pass) && memory::require(&[(HELD, 4)], String::new).is_ok();
    let numbers = if holds_many { HELD } else { HELD_IF_NARROW };
    (numbers / width.max(1)).max(TALL * width)
}

impl Sink for Collector {
    fn new(width: usize, likely_rows: usize) -> Self {
        let most = most_held(width, false);
        Self::Held(Values::new(width, likely_rows.min(most)), most)
    }

    fn push(&mut self, rows: MatRef<f64>) -> Result {
        match self {
            Self::Held(held, most) => {
                held.push(rows)?;
                let (n, p) = held.view().shape();
                if n >= *most {
                    let mut accumulator = Accumulator::new(p);
                    accumulator.push(held.view())?;
                    *self = Self::Accumulated(accumulator);
                }
            }
            Self::Accumulated(accumulator) => accumulator.push(rows)?,
        }
        Ok(())
    }
}

impl Collector {
    /// Reads a table, and checks that a fit has room. It has no gaps left.
    pub fn read(reader: Reader, missing: Missing, is_read_again: bool) -> Result<(Table, Self)> {
        let is_short = reader
            .shape()
            .is_some_and(|(m, n)| m < most_held(n, is_read_again));
        let (table, rows) = match is_short || missing.fills() {
            true => {
                (missing.read(reader)).map(|(table, all)| (table, Self::Held(all, usize::MAX)))?
            }
            false => reader.read::<Self>(missing.gaps(Gaps::Keep))?,
        };
        if let Some(held) = rows.held() {
            memory::require(&[held.shape(); 3], || "a PCA of this table".into())?;
        }
        Ok((table, rows))
    }

    /// The rows, if they are in memory.
    pub fn held(&self) -> Option<MatRef<'_, f64>> {
        match self {
            Self::Held(held, _) => Some(held.view()),
            Self::Accumulated(_) => None,
        }
    }

    /// Fits all the rows.
    pub fn fit(&self, options: PcaOptions) -> Result<Pca, stats::Error> {
        match self {
            Self::Held(held, _) => options.fit(held.view()),
            Self::Accumulated(accumulator) => options.fit_accumulated(accumulator),
        }
    }
}
