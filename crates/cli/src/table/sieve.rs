//! Cuts rows down to the numeric columns, holds back those with gaps, and takes any logarithms.

use std::sync::LazyLock;

use rayon::prelude::*;
use stats::MatRef;

use super::body::Block;
use super::layout::Layout;

/// So many logarithms are worth a change of threads.
const LOGARITHMS: usize = 1 << 12;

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
    /// Their numbers.
    pub values: MatRef<'a, f64>,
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
            columns,
            gaps,
            values: Vec::new(),
            kept: Vec::new(),
            passed: 0,
        }
    }

    /// Takes the next rows. They are copied only if something is to be left out.
    pub fn sift<'a>(&'a mut self, block: &Block<'a>) -> Sifted<'a> {
        let (all, width) = (block.values, self.columns.len());
        let may_drop = block.has_gaps && !self.gaps.are_kept();
        self.kept.clear();
        let values = if width == 0 {
            all.block(..0, ..0)
        } else if width == all.ncols() && self.logged.is_empty() && !may_drop {
            self.kept.extend(0..all.nrows());
            all
        } else {
            self.copy(all, may_drop);
            MatRef::from_row_major(&self.values, self.kept.len(), width)
        };
        self.constant.retain_mut(|(k, value)| {
            values
                .column(*k)
                .entries()
                .filter(|x| !x.is_nan())
                .all(|x| {
                    *value = if value.is_nan() { x } else { *value };
                    x == *value
                })
        });
        self.seen += all.nrows();
        let (first, kept) = (self.passed, &self.kept);
        self.passed += kept.len();
        Sifted {
            values,
            kept,
            first,
        }
    }

    fn copy(&mut self, all: MatRef<f64>, may_drop: bool) {
        let ((m, n), width) = (all.shape(), self.columns.len());
        self.values.resize(m * n, 0.0);
        all.copy_to_row_major(&mut self.values);
        for i in 0..m {
            // The columns ascend, so no number is written over before it has moved.
            let top = self.kept.len() * width;
            if top < i * n || width < n {
                for (k, &j) in self.columns.iter().enumerate() {
                    self.values[top + k] = self.values[i * n + j];
                }
            }
            let row = &self.values[top..][..width];
            if may_drop && row.iter().fold(false, |any, x| any | x.is_nan()) {
                continue;
            }
            self.kept.push(i);
            if let Some(&k) = self.logged.iter().find(|&&k| row[k] < 0.0) {
                self.negative.get_or_insert((self.seen + i + 1, k, row[k]));
            }
        }
        self.values.truncate(self.kept.len() * width);
        if !self.logged.is_empty() {
            let rows = self
                .values
                .par_chunks_mut(width)
                .with_min_len(LOGARITHMS / width);
            rows.for_each(|row| self.logged.iter().for_each(|&k| row[k] = logarithm(row[k])));
        }
    }
}

/// ln(1 + |x|). Most counts are small, and theirs are looked up.
fn logarithm(x: f64) -> f64 {
    static OF_COUNTS: LazyLock<[f64; 256]> =
        LazyLock::new(|| std::array::from_fn(|k| (k as f64).ln_1p()));
    match f64::from(x as u8) == x {
        true => OF_COUNTS[x as u8 as usize],
        false => x.abs().ln_1p(),
    }
}
