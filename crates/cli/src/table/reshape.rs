//! Tables that are laid out another way: with variables as rows, or with one value to a line.
//!
//! The file is first read as the table that it is, with its titles, units and gaps. Its numbers are
//! then rearranged in memory, and `--columns` and the rest apply to the result.

use std::collections::HashMap;

use stats::Mat;

use super::cell::to_text;
use super::error::Error;
use super::options::Options;
use super::reader::Reader;
use super::sieve::Gaps;
use super::survey::Table;
use super::values::Values;
use crate::Result;
use crate::formats::{self, Array, Content, Field, Rearranged, require_dense};
use crate::source::Source;
use crate::terminal::note;
use crate::wording::{list, quoted};

/// So many numbers are in order by design, and not by chance.
const FEWEST_IN_SERIES: usize = 10;

/// The table that `--transpose` or `--pivot` makes of `source`, if either is given.
pub fn apply(source: &Source, options: &Options) -> Result<Option<Array>> {
    match (&options.transpose, &options.pivot[..]) {
        (Some(names), _) => transposed(source, options, names.clone()).map(Some),
        (None, []) => Ok(None),
        (None, [row, column, value]) => pivoted(source, options, [row, column, value]).map(Some),
        (None, _) => Err(Error::Pivot.into()),
    }
}

/// Each column of numbers becomes a row. The column `names`, or else the labels, name the columns.
fn transposed(source: &Source, given: &Options, names: Option<String>) -> Result<Array> {
    let options = Options {
        aside: Vec::from_iter(names.clone()),
        ..given.before_reshaping()
    };
    let reader = Reader::open(source, &options)?;
    if let Some(Array::Sparse(a)) = &reader.array {
        return Ok(Array::Sparse(a.transpose().map_err(formats::Error::from)?));
    }
    reader.require_room()?;
    let has_header = reader.layout.has_header;
    let (table, values) = reader.read_values(Gaps::Keep)?;
    let (x, first_label) = (values.view(), table.labels().first().map(|&(j, _)| j));
    let named = names.map(|name| table.position(&name)).transpose()?;
    let mut names = named.or(table.row_names()).or(first_label);
    let has_axis = names.is_none() && has_header && x.ncols() > 1 && !given.is_matrix && {
        let first = Vec::from_iter(x.cols(..1).entries());
        let is_ordered = first.is_sorted_by(|a, b| a < b) || first.is_sorted_by(|a, b| a > b);
        is_ordered && first.len() >= FEWEST_IN_SERIES
    };
    if has_axis {
        names = table.positions().next();
        note(format_args!(
            "column {} is in order, so it names the variables; --transpose=NAME takes another",
            quoted(&table.names()[0])
        ));
    }
    let mut others = table.unused();
    others.retain(|other| table.position(&other.name).ok() != names);
    if !others.is_empty() {
        note(format_args!("not transposed: {}", list(&others)));
    }

    let skipped = usize::from(has_axis);
    let mut all = vec![String::new(); x.nrows()];
    if let Some(j) = names {
        table.rows(Some(x), |rows| {
            for i in 0..rows.values.nrows() {
                all[rows.first + i] = to_text(&rows.cell(i, j)?);
            }
            Ok(())
        })?;
    }
    require_dense((2 * x.nrows(), x.ncols()))?;
    let labels = has_header.then(|| ("sample".into(), table.names()[skipped..].to_vec()));
    let numbers = x.cols(skipped..).t().to_mat();
    Ok(rearranged(&table, labels, all, numbers))
}

/// Each line gives the `value` at one `row` and `column`. A pair that has no line is a gap.
fn pivoted(source: &Source, given: &Options, [row, column, value]: [&String; 3]) -> Result<Array> {
    let options = Options {
        exactly: Some(vec![value.clone()]),
        // Lines of different variables need not be alike.
        keep_edges: true,
        ..given.before_reshaping()
    };
    let (table, values) = Reader::open(source, &options)?.read::<Values>(Gaps::Keep)?;
    let positions = [table.position(row)?, table.position(column)?];
    let (mut keys, mut places) = ([Keys::default(), Keys::default()], Vec::new());
    table.rows(Some(values.view()), |rows| {
        for i in 0..rows.values.nrows() {
            let mut place = [0; 2];
            for ((keys, j), at) in keys.iter_mut().zip(positions).zip(&mut place) {
                let cell = rows.cell(i, j)?;
                if cell.is_empty() {
                    return Err(Error::NoKey(table.place(rows.line(i), j)).into());
                }
                *at = keys.position(&cell);
            }
            places.push((place, rows.line(i)));
        }
        Ok(())
    })?;
    // A model's column that no line has is all gaps.
    for name in given.exactly.iter().flatten() {
        keys[1].position(name.as_bytes());
    }
    let [labels, names] =
        keys.map(|keys| Vec::from_iter(keys.cells.iter().map(|cell| to_text(cell))));
    let (m, n) = (labels.len(), names.len());
    require_dense((m, n))?;
    let order = ascending_if_numbers(&table, &names);
    let mut moved = vec![0; n];
    (order.iter().enumerate()).for_each(|(to, &from)| moved[from] = to);
    // No value that was read is infinite, so that marks a place which has had none.
    let mut numbers = Mat::from_fn(m, n, |_, _| f64::INFINITY);
    for (&(place @ [i, j], line), &x) in places.iter().zip(values.as_slice()) {
        if !std::mem::replace(&mut numbers[(i, moved[j])], x).is_infinite() {
            let first = places
                .iter()
                .find(|other| other.0 == place)
                .map_or(0, |other| other.1);
            let (row, column) = (labels[i].clone(), names[j].clone());
            return Err(Error::Repeated {
                lines: [first, line],
                row,
                column,
            }
            .into());
        }
    }
    let unset = numbers
        .as_mut_slice()
        .iter_mut()
        .filter(|x| x.is_infinite());
    unset.for_each(|x| *x = f64::NAN);
    let names = order.iter().map(|&j| names[j].clone()).collect();
    let heading = table.reader.layout.columns[positions[0]].name.clone();
    Ok(rearranged(&table, Some((heading, labels)), names, numbers))
}

/// The distinct cells of a column, in the order in which they first come.
#[derive(Default)]
struct Keys {
    positions: HashMap<Vec<u8>, usize>,
    cells: Vec<Vec<u8>>,
    last: usize,
}

impl Keys {
    /// Most long tables repeat a key or go round them in order, which spares a search.
    fn position(&mut self, cell: &[u8]) -> usize {
        let is_it = |&k: &usize| self.cells.get(k).is_some_and(|known| known == cell);
        let near = [self.last, self.last + 1].into_iter().find(is_it);
        self.last = (near.or_else(|| self.positions.get(cell).copied())).unwrap_or_else(|| {
            self.positions.insert(cell.into(), self.cells.len());
            self.cells.push(cell.into());
            self.cells.len() - 1
        });
        self.last
    }
}

/// The order for columns with these `names`: that of their numbers, if all are numbers.
fn ascending_if_numbers(table: &Table, names: &[String]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..names.len());
    let numbers = names.iter().map(|name| table.number(name.as_bytes()));
    if let Some(numbers) = numbers.collect::<Option<Vec<_>>>() {
        order.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
    }
    order
}

/// `numbers` under their `names`, after any column of `labels` and its heading.
fn rearranged(
    from: &Table,
    labels: Option<(String, Vec<String>)>,
    mut names: Vec<String>,
    numbers: Mat<f64>,
) -> Array {
    for (j, name) in names
        .iter_mut()
        .enumerate()
        .filter(|(_, name)| name.is_empty())
    {
        *name = format!("V{}", j + 1);
    }
    let (heading, labels) = labels.unzip();
    let field = |content| move |name| Field { name, content };
    let fields = (heading.map(field(Content::RowNames)).into_iter())
        .chain(names.into_iter().map(field(Content::Numbers)));
    Array::Rearranged(Box::new(Rearranged {
        fields: fields.collect(),
        labels,
        numbers,
        is_single: from.epsilon() > f64::EPSILON,
    }))
}
