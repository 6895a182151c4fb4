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
}

/// A choice of columns, and the rows that last came through it.
pub struct Sieve {
    width: usize,
    columns: Vec<usize>,
    gaps: Gaps,
    values: Vec<f64>,
    kept: Vec<usize>,
    passed: usize,
}

impl Sieve {
    /// Keeps `columns`, which ascend, of rows that are `width` long.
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

    /// Takes the next rows in place of the last.
    pub fn sift(&mut self, rows: &[f64]) {
        self.values.clear();
        self.kept.clear();
        if self.columns.is_empty() {
            return;
        }
        for (i, row) in rows.chunks_exact(self.width).enumerate() {
            let start = self.values.len();
            if self.columns.len() == self.width {
                self.values.extend_from_slice(row);
            } else {
                self.values.extend(self.columns.iter().map(|&k| row[k]));
            }
            let has_gap = |row: &[f64]| row.iter().fold(false, |any, x| any | x.is_nan());
            if self.gaps != Gaps::Keep && has_gap(&self.values[start..]) {
                self.values.truncate(start);
            } else {
                self.kept.push(i);
            }
        }
        self.passed += self.kept.len();
    }

    /// The columns that are kept.
    pub fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// What came through of the last rows, row after row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Which of the last rows came through.
    pub fn kept(&self) -> &[usize] {
        &self.kept
    }

    /// How many rows have come through in all.
    pub fn passed(&self) -> usize {
        self.passed
    }
}
