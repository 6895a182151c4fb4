//! Where the rows of `scree pca` go: into memory while they are few, and then into an accumulator,
//! whose size depends on the columns alone.

use stats::{Accumulator, Pca, PcaOptions};

use crate::table::{Sink, Values};
use crate::{Result, memory};

/// A table of fewer numbers is fitted where it lies.
const LONG: usize = 1 << 18;
/// An accumulator for p columns takes as much room as some p rows, so fewer than this many times p
/// are better held as they are.
const TALL: usize = 4;

/// The rows so far.
pub struct Collector {
    held: Values,
    earlier: Option<Accumulator<f64>>,
}

impl Sink for Collector {
    fn new(width: usize) -> Self {
        Self {
            held: Values::new(width),
            earlier: None,
        }
    }

    fn push(&mut self, rows: &[f64]) -> Result {
        self.held.push(rows)?;
        let (n, p) = self.held.view().shape();
        if n >= TALL * p && (n * p >= LONG || self.earlier.is_some()) {
            self.earlier.get_or_insert_with(|| Accumulator::new(p));
            self.hand_on()?;
        }
        Ok(())
    }
}

impl Collector {
    /// Hands on the last rows, and checks that a fit has room.
    pub fn finish(&mut self) -> Result {
        self.hand_on()?;
        let (n, p) = self.held.view().shape();
        Ok(memory::require(&[(n, p); 2], || {
            "a PCA of this table".into()
        })?)
    }

    /// Fits all the rows.
    pub fn fit(&self, options: PcaOptions) -> Result<Pca, stats::Error> {
        match &self.earlier {
            Some(accumulator) => options.fit_accumulated(accumulator),
            None => options.fit(self.held.view()),
        }
    }

    fn hand_on(&mut self) -> Result {
        if let Some(accumulator) = &mut self.earlier {
            accumulator.push(self.held.view())?;
            self.held.clear();
        }
        Ok(())
    }
}
