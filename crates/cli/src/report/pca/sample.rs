//! The rows that a report shows: a spread of them, and the farthest from the model.

use stats::{Mat, MatRef, Pca};

use super::{Numbers, PLOTTED};
use crate::Result;
use crate::distances::{self, Distances};
use crate::report::{raster, spread};
use crate::table::{Rows, Table};

/// The most dots in a figure.
const POINTS: usize = 2000;
/// How many of the farthest rows are kept.
const FARTHEST: usize = 12;

/// One row.
#[derive(Clone)]
pub struct Point {
    /// Its place among the rows of data, from 1.
    pub number: usize,
    /// Its label, or else that number.
    pub name: String,
    /// Its cell in the column of groups.
    pub group: String,
    /// Its first scores; zero for components that do not exist.
    pub scores: [f64; PLOTTED],
    /// Its T² and Q.
    pub distances: [f64; 2],
}

impl Point {
    /// Row `i`. `names` and `group` are the positions of those columns in the file.
    fn of(
        rows: &Rows,
        i: usize,
        (names, group): (Option<usize>, Option<usize>),
        measures: MatRef<f64>,
    ) -> Self {
        let text = |j| String::from_utf8_lossy(&rows.cell(i, j)).into_owned();
        let name = names.map(text).filter(|name| !name.is_empty());
        let mut scores = distances::scores(measures, i);
        Self {
            number: rows.number(i),
            name: name.unwrap_or_else(|| format!("row {}", rows.number(i))),
            group: group.map(text).unwrap_or_default(),
            scores: std::array::from_fn(|_| scores.next().unwrap_or(0.0)),
            distances: distances::distances(measures, i),
        }
    }
}

/// What one pass over the table gathered.
#[derive(Default)]
pub struct Sample {
    /// The rows to draw as dots.
    pub points: Vec<Point>,
    /// The farthest rows, the worst first, each with its distance as a multiple of the limit.
    pub farthest: Vec<(f64, Point)>,
    /// How many rows are over the limit of T², and how many over that of Q.
    pub over: [usize; 2],
    /// Whether rows have labels of their own.
    pub has_names: bool,
    /// The columns of the heat map.
    pub map_columns: Vec<usize>,
    /// The names of its rows.
    pub map_rows: Vec<String>,
    /// Its cells as they are in the table, row after row.
    pub map: Vec<f64>,
}

impl Sample {
    /// Reads the table once more.
    pub fn gather(
        table: &Table,
        numbers: &Numbers,
        leading: &Pca,
        distances: &mut Distances,
    ) -> Result<Self> {
        let mut sample = Self {
            has_names: table.row_names().is_some(),
            map_columns: spread(table.names().len(), raster::COLUMNS),
            ..Self::default()
        };
        let labels = (table.row_names(), table.group().map(|(j, _)| j));
        let [dotted, mapped] = [POINTS, raster::ROWS].map(|most| spread(table.nrows(), most));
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
            let point = |i| Point::of(&rows, i, labels, measures.view());
            sample.points.extend(within(&dotted, &rows).map(point));
            for i in within(&mapped, &rows) {
                sample
                    .map
                    .extend(sample.map_columns.iter().map(|&j| cell(i, j)));
                sample.map_rows.push(point(i).name);
            }
            distances.count_over(measures.view(), &mut sample.over);
            for i in 0..measures.nrows() {
                let far = distances::distances(measures.view(), i);
                sample.consider(excess(far, distances), || point(i));
            }
            Ok(())
        })?;
        Ok(sample)
    }

    fn consider(&mut self, excess: f64, point: impl FnOnce() -> Point) {
        if self
            .farthest
            .get(FARTHEST - 1)
            .is_none_or(|(least, _)| excess > *least)
        {
            let place = self.farthest.partition_point(|(other, _)| *other >= excess);
            self.farthest.insert(place, (excess, point()));
            self.farthest.truncate(FARTHEST);
        }
    }
}

/// Those of the `chosen` rows that are among `rows`, counted from their first.
fn within(chosen: &[usize], rows: &Rows) -> impl Iterator<Item = usize> {
    let (first, end) = (rows.first, rows.first + rows.values.nrows());
    let later = chosen[chosen.partition_point(|&i| i < first)..].iter();
    later.take_while(move |&&i| i < end).map(move |i| i - first)
}

/// The greater of T² and Q, each as a multiple of its limit.
fn excess(row: [f64; 2], distances: &Distances) -> f64 {
    let multiples = row.into_iter().zip(distances.limits());
    multiples
        .filter_map(|(x, limit)| Some(x / limit?))
        .fold(0.0, f64::max)
}
