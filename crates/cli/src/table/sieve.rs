//! Cuts rows down to the numeric columns, holds back those with gaps, and takes any logarithms.

use super::layout::Layout;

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
    /// If they are looked for, the places among `columns` of those that have not varied so far, each
    /// with its value.
    pub constant: Vec<(usize, f64)>,
    /// The places of those whose logarithms are taken.
    pub logged: Vec<usize>,
    /// The first of their numbers that is negative: its row of data from 1, its place, and itself.
    pub negative: Option<(usize, usize, f64)>,
    seen: usize,
    width: usize,
    gaps: Gaps,
    values: Vec<f64>,
    kept: Vec<usize>,
}

impl Sieve {
    /// Keeps `columns` of those that `layout` reads.
    pub fn new(layout: &Layout, columns: Vec<usize>, gaps: Gaps) -> Self {
        let (selection, options) = (&layout.selection, layout.options);
        let is_variable = |&k: &usize| Some(selection.wanted[columns[k]]) != selection.response;
        let variables =
            |are_wanted: bool| (0..columns.len() * usize::from(are_wanted)).filter(is_variable);
        Self {
            constant: variables(options.only_varying)
                .map(|k| (k, f64::NAN))
                .collect(),
            logged: variables(options.log).collect(),
            negative: None,
            seen: 0,
            width: selection.wanted.len(),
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
        } else if self.columns.len() == self.width && self.logged.is_empty() && passes(rows) {
            self.kept.extend(0..rows.len() / self.width);
            rows
        } else {
            for (i, row) in rows.chunks_exact(self.width).enumerate() {
                let start = self.values.len();
                self.values.extend(self.columns.iter().map(|&k| row[k]));
                if passes(&self.values[start..]) {
                    self.kept.push(i);
                    for &k in &self.logged {
                        let x = &mut self.values[start + k];
                        if *x < 0.0 {
                            self.negative.get_or_insert((self.seen + i + 1, k, *x));
                        }
                        *x = x.abs().ln_1p();
                    }
                } else {
                    self.values.truncate(start);
                }
            }
            &self.values[..]
        };
        self.constant.retain_mut(|(k, value)| {
            let column = values.iter().skip(*k).step_by(self.columns.len());
            column.filter(|x| !x.is_nan()).all(|&x| {
                *value = if value.is_nan() { x } else { *value };
                x == *value
            })
        });
        self.seen += rows.len() / self.width.max(1);
        let (first, kept) = (self.passed, &self.kept);
        self.passed += kept.len();
        Sifted {
            values,
            kept,
            first,
        }
    }
}
