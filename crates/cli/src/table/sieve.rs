//! Cuts rows down to the numeric columns, and holds back those with gaps.

/// What becomes of a row with a gap.
#[derive(Clone, Copy, PartialEq)]
pub enum Gaps {
    /// It is an error, once all such rows are counted.
    Refuse,
    /// It is left out.
    Drop,
    /// It is kept, with NaN in the gap.
    Keep,
    /// The same, and a column is used even if it has nothing but gaps.
    KeepColumns,
}

impl Gaps {
    /// Whether the row stays.
    pub fn are_kept(self) -> bool {
        matches!(self, Self::Keep | Self::KeepColumns)
    }
}

/// What came through of some rows.
pub struct Sifted<'a> {
    /// Their numbers, row after row.
    pub values: &'a [f64],
    /// Which of the rows they are.
    pub kept: &'a [usize],
    /// How many came through before them.
    pub first: usize,
}

/// A choice of columns, and room for the rows that come through it.
pub struct Sieve {
    /// The columns that are kept, which ascend.
    pub columns: Vec<usize>,
    /// How many rows have come through in all.
    pub passed: usize,
    width: usize,
    gaps: Gaps,
    values: Vec<f64>,
    kept: Vec<usize>,
}

impl Sieve {
    /// Keeps `columns` of rows that are `width` long.
    pub fn new(width: usize, columns: Vec<usize>, gaps: Gaps) -> Self {
        Self {
            width,
            columns,
            gaps,
            values: Vec::new(),
            kept: Vec::new(),
            passed: 0,
        }
    }

    /// Takes the next rows. They are copied only if something is to be left out.
    pub fn sift<'a>(&'a mut self, rows: &'a [f64]) -> Sifted<'a> {
        self.values.clear();
        self.kept.clear();
        let passes = |cells: &[f64]| {
            self.gaps.are_kept() || !cells.iter().fold(false, |any, x| any | x.is_nan())
        };
        let values = if self.columns.is_empty() {
            &[]
        } else if self.columns.len() == self.width && passes(rows) {
            self.kept.extend(0..rows.len() / self.width);
            rows
        } else {
            for (i, row) in rows.chunks_exact(self.width).enumerate() {
                let start = self.values.len();
                self.values.extend(self.columns.iter().map(|&k| row[k]));
                if passes(&self.values[start..]) {
                    self.kept.push(i);
                } else {
                    self.values.truncate(start);
                }
            }
            &self.values[..]
        };
        let (first, kept) = (self.passed, &self.kept);
        self.passed += kept.len();
        Sifted {
            values,
            kept,
            first,
        }
    }
}
