//! The rows that a report shows: a spread of them, and the farthest from the model.

use stats::{Mat, MatRef, Pca};

use super::{Numbers, PLOTTED};
use crate::Result;
use crate::distances::{self, Distances};
use crate::report::order::{self, Identifier, Identity, within};
use crate::report::{POINTS, raster, spread};
use crate::table::{Rows, Table};

/// How many of the farthest rows are kept.
const FARTHEST: usize = 12;

/// One row.
#[derive(Clone)]
pub struct Point {
    /// Which it is.
    pub row: Identity,
    /// Its cell in the column of groups.
    pub group: String,
    /// Its first scores; zero for components that do not exist.
    pub scores: [f64; PLOTTED],
    /// Its T² and Q.
    pub distances: [f64; 2],
}

impl Point {
    /// Its tooltip.
    pub fn tip(&self) -> String {
        let parts = [&self.row.name, &self.row.date, &self.group].map(String::as_str);
        let mut parts = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty()));
        parts.dedup();
        parts.join(", ")
    }
}

/// What one pass over the table gathered.
pub struct Sample {
    /// The rows to draw as dots.
    pub(super) points: Vec<Point>,
    /// The farthest rows, the worst first, each with its distance as a multiple of the limit.
    pub(super) farthest: Vec<(f64, Point)>,
    /// How many rows there are, how many are over the limit of T², and how many over that of Q.
    pub(super) rows: usize,
    pub(super) over: [usize; 2],
    /// Whether rows have labels of their own.
    pub(super) has_names: bool,
    /// The columns of the heat map.
    pub(super) map_columns: Vec<usize>,
    /// The names of its rows.
    pub(super) map_rows: Vec<String>,
    /// Its cells as they are in the table, row after row.
    pub(super) map: Vec<f64>,
    dotted: Vec<usize>,
    identifier: Identifier,
    group: Option<usize>,
}

impl Sample {
    /// One that has seen no row of `table`.
    pub fn new(table: &Table) -> Self {
        Self {
            points: Vec::new(),
            farthest: Vec::new(),
            rows: table.nrows(),
            over: [0; 2],
            has_names: table.row_names().is_some(),
            map_columns: spread(table.names().len(), raster::COLUMNS),
            map_rows: Vec::new(),
            map: Vec::new(),
            dotted: spread(table.nrows(), POINTS),
            identifier: Identifier::of(table),
            group: table.group().map(|(j, _)| j),
        }
    }

    /// Reads the table once more, for the heat map too.
    pub(super) fn gather(
        table: &Table,
        numbers: &Numbers,
        leading: &Pca,
        distances: &mut Distances,
    ) -> Result<Self> {
        let (mut sample, mapped) = (Self::new(table), spread(table.nrows(), raster::ROWS));
        // Sparse rows are measured all at once, and the pass then gives their measures.
        let of_sparse: Mat<f64>;
        let given = match numbers {
            Numbers::Dense(filled) => *filled,
            Numbers::Sparse(x) => {
                of_sparse = distances.of_sparse(leading, x)?;
                distances.fall_back_on(&of_sparse);
                Some(of_sparse.view())
            }
        };
        table.rows(given, |rows| {
            let measures = match numbers {
                Numbers::Dense(_) => distances.of(leading, rows.values)?,
                Numbers::Sparse(_) => rows.values.to_mat(),
            };
            let cell = |i, j| match numbers {
                Numbers::Dense(_) => rows.values[(i, j)],
                Numbers::Sparse(x) => x.get(rows.first + i, j),
            };
            for i in within(&mapped, &rows) {
                sample
                    .map
                    .extend(sample.map_columns.iter().map(|&j| cell(i, j)));
                sample
                    .map_rows
                    .push(sample.identifier.identify(&rows, i)?.name);
            }
            sample.add(&rows, measures.view(), distances)
        })?;
        Ok(sample)
    }

    /// Takes in the next `rows`, with the `measures` that [`Distances::of`] gave them.
    pub fn add(&mut self, rows: &Rows, measures: MatRef<f64>, distances: &Distances) -> Result {
        let point = |i| -> Result<Point> {
            let mut scores = distances::scores(measures, i);
            Ok(Point {
                row: self.identifier.identify(rows, i)?,
                group: order::text(rows, i, self.group)?,
                scores: std::array::from_fn(|_| scores.next().unwrap_or(0.0)),
                distances: distances::distances(measures, i),
            })
        };
        let mut dotted = within(&self.dotted, rows).peekable();
        for i in 0..measures.nrows() {
            if dotted.next_if_eq(&i).is_some() {
                self.points.push(point(i)?);
            }
            let excess = excess(distances::distances(measures, i), distances);
            if (self.farthest.get(FARTHEST - 1)).is_none_or(|(least, _)| excess > *least) {
                let place = self.farthest.partition_point(|(other, _)| *other >= excess);
                self.farthest.insert(place, (excess, point(i)?));
                self.farthest.truncate(FARTHEST);
            }
        }
        distances.count_over(measures, &mut self.over);
        Ok(())
    }
}

/// The greater of T² and Q, each as a multiple of its limit.
fn excess(row: [f64; 2], distances: &Distances) -> f64 {
    let multiples = row.into_iter().zip(distances.limits());
    multiples
        .filter_map(|(x, limit)| Some(x / limit?))
        .fold(0.0, f64::max)
}
