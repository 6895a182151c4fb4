//! What `scree svd` and `scree eigen` share: their matrix, and how their values are shown.

use serde::Serialize;
use stats::MatRef;
use stats::core_mat::SparseMat;

use super::input::Missing;
use crate::formats::{Format, Matrix, market};
use crate::source::Source;
use crate::table::{Options, Unused, Values};
use crate::terminal::grid;
use crate::wording::list;
use crate::{Error, Result, memory};

/// A longer list of values is shown by its two ends.
const LONGEST: usize = 30;
/// An iteration for k vectors holds about this many times k + 10 on each side.
const BASIS: usize = 4;

/// A matrix to decompose.
pub enum Operand {
    /// Every entry.
    Dense(Values),
    /// The entries that are not zero.
    Sparse(SparseMat<f64>),
}

/// The size of a matrix, and what of its file is not in it. The field names are keys of `--json`.
#[derive(Serialize)]
pub struct Size {
    pub shape: (usize, usize),
    dropped_rows: usize,
    imputed_cells: usize,
    unused_columns: Vec<Unused>,
}

/// Reads a matrix. It stays sparse if its file is, and if an iteration is to find `leading` values.
pub fn read(
    source: &Source,
    options: &Options,
    missing: Missing,
    leading: Option<usize>,
) -> Result<(Operand, Size)> {
    let may_be_sparse = leading.is_some() && options.take_everything();
    let (a, size) = if may_be_sparse
        && Format::of(source)? == Format::Market
        && let Matrix::Sparse(a) = market::read(source)?
    {
        let size = Size {
            shape: a.shape(),
            dropped_rows: 0,
            imputed_cells: 0,
            unused_columns: Vec::new(),
        };
        (Operand::Sparse(a), size)
    } else {
        let (table, values) = missing.read(source, options)?;
        let size = Size {
            shape: values.view().shape(),
            dropped_rows: table.dropped_rows(),
            imputed_cells: table.kept_gaps(),
            unused_columns: table.unused(),
        };
        (Operand::Dense(values), size)
    };
    if let Some(k) = leading {
        let (m, n) = size.shape;
        size.check_rank(k)?;
        let basis = (BASIS * (k + 10)).min(m.min(n));
        memory::require(&[(m + n, basis)], || {
            format!("--rank {k} of a {m}×{n} matrix")
        })?;
    }
    Ok((a, size))
}

impl Size {
    /// Checks that the matrix has `asked` values.
    pub fn check_rank(&self, asked: usize) -> Result {
        let most = self.shape.0.min(self.shape.1);
        if asked > most {
            return Err(Error::RankTooHigh { asked, most });
        }
        Ok(())
    }

    /// The first lines of a result.
    pub fn heading(&self, what: &str, method: &str) -> Vec<String> {
        let (m, n) = self.shape;
        let mut lines = vec![format!(
            "{what} of a {m}×{n} matrix, by the {method} method"
        )];
        if !self.unused_columns.is_empty() {
            let unused: Vec<_> = self.unused_columns.iter().map(Unused::to_string).collect();
            lines.push(format!("Not used: {}", list(&unused)));
        }
        lines
    }
}

/// What only the whole spectrum can tell. The field names are keys of `--json`.
#[derive(Default, Serialize)]
pub struct Conditioning {
    /// The number of values above the default cut-off.
    pub rank: Option<usize>,
    /// The largest magnitude over the smallest. JSON has `null` for infinity too.
    pub condition_number: Option<f64>,
}

impl Conditioning {
    /// That of a whole spectrum.
    pub fn new(rank: usize, condition_number: f64) -> Self {
        Self {
            rank: Some(rank),
            condition_number: Some(condition_number),
        }
    }

    /// A line that gives it, if it is known.
    pub fn line(&self) -> Option<String> {
        let (rank, condition) = (self.rank?, self.condition_number?);
        Some(format!("Rank {rank}, condition number {condition:.4e}"))
    }
}

/// The values, numbered. A long list is cut short unless it is what was `chosen`.
pub fn listing(name: &str, values: &[f64], chosen: bool) -> Vec<String> {
    let n = values.len();
    let row = |k: usize| vec![(k + 1).to_string(), format!("{:.9e}", values[k])];
    if chosen || n <= LONGEST {
        return grid(&["", name], (0..n).map(row));
    }
    let ends = (0..LONGEST - 10)
        .map(row)
        .chain([vec!["...".into(), "...".into()]]);
    let mut lines = grid(&["", name], ends.chain((n - 10..n).map(row)));
    lines.extend([
        String::new(),
        "--values OUT or --json gives them all.".into(),
    ]);
    lines
}

/// `values` as a matrix to write.
pub fn column(values: &[f64]) -> MatRef<'_, f64> {
    MatRef::from_col_major(values, values.len(), 1)
}
