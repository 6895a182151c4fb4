//! The colours that `--color-by` gives: one for each common value, or for each range of a number.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use plotters::style::RGBColor;
use stats::MatRef;

use super::sample::{Point, Sample};
use crate::distances::CONFIDENCE;
use crate::report::colours::{BLUE, GREY, GROUPS, STEPS};
use crate::report::labels::shortened;
use crate::table::Table;

const LONGEST: usize = 40;
/// Fewer rows say too little about their spread.
const FEWEST_IN_ELLIPSE: usize = 5;

/// The colours of points.
pub struct Groups {
    by_cell: BTreeMap<String, RGBColor>,
    otherwise: RGBColor,
    /// What the colours stand for.
    pub legend: Vec<(RGBColor, String)>,
    /// A sentence for a caption, which begins with a space, or else nothing.
    pub caption: String,
}

/// Colours for the values that have one, and the legend of those.
type Scheme<'a> = (BTreeMap<&'a str, RGBColor>, Vec<(RGBColor, String)>);

impl Groups {
    /// Finds colours for the table's column of groups, if it has one, from the rows that are drawn.
    pub fn of(table: &Table, sample: &Sample) -> Self {
        let Some((_, name)) = table.group() else {
            return Self {
                by_cell: BTreeMap::new(),
                otherwise: BLUE,
                legend: Vec::new(),
                caption: String::new(),
            };
        };
        let mut counts = BTreeMap::new();
        let points = sample
            .points
            .iter()
            .chain(sample.farthest.iter().map(|(_, point)| point));
        let mut cells = points.map(|point| point.group.as_str());
        for cell in cells.clone().filter(|cell| !table.is_gap(cell.as_bytes())) {
            *counts.entry(cell).or_insert(0) += 1;
        }
        let number = |cell| Some((table.number(str::as_bytes(cell))?, cell));
        let mut numbers: Option<Vec<_>> = counts.keys().copied().map(number).collect();
        numbers
            .iter_mut()
            .for_each(|numbers| numbers.sort_by(|a, b| a.0.total_cmp(&b.0)));
        let (scheme, mut legend) = match numbers {
            Some(numbers) if numbers.len() > GROUPS.len() => by_range(&numbers, &counts),
            Some(numbers) => by_value(numbers.iter().map(|&(_, cell)| cell)),
            None => by_value(commonest(&counts).into_iter()),
        };

        if cells.any(|cell| !scheme.contains_key(cell)) {
            let rest = if scheme.len() < counts.len() {
                "others"
            } else {
                "no value"
            };
            legend.push((GREY, rest.into()));
        }
        Self {
            by_cell: scheme
                .into_iter()
                .map(|(cell, colour)| (cell.into(), colour))
                .collect(),
            otherwise: GREY,
            legend,
            caption: format!(" Colour is {}.", shortened(name, LONGEST)),
        }
    }

    /// The rim of an ellipse round the `points` of each colour, where they have their `place`.
    pub fn ellipses(
        &self,
        points: &[Point],
        place: impl Fn(&Point) -> (f64, f64),
    ) -> Vec<(RGBColor, Vec<(f64, f64)>)> {
        let ellipse = |&(colour, _): &(RGBColor, String)| {
            let members = points
                .iter()
                .filter(|point| self.colour(point) == colour && colour != GREY);
            let members = Vec::from_iter(members.map(|point| <[f64; 2]>::from(place(point))));
            let x = MatRef::from_row_major(members.as_flattened(), members.len(), 2);
            let rim = (members.len() >= FEWEST_IN_ELLIPSE)
                .then(|| stats::ellipse(x, CONFIDENCE, 72).ok())??;
            Some((
                colour,
                (0..rim.nrows())
                    .map(|i| (rim[(i, 0)], rim[(i, 1)]))
                    .collect(),
            ))
        };
        self.legend.iter().filter_map(ellipse).collect()
    }

    /// The colour of a row.
    pub fn colour(&self, point: &Point) -> RGBColor {
        self.by_cell
            .get(&point.group)
            .copied()
            .unwrap_or(self.otherwise)
    }
}

/// As many values as there are colours, in alphabetical order.
fn commonest<'a>(counts: &BTreeMap<&'a str, usize>) -> Vec<&'a str> {
    let mut values: Vec<_> = counts.keys().copied().collect();
    values.sort_by_key(|value| Reverse(counts[value]));
    values.truncate(GROUPS.len());
    values.sort_unstable();
    values
}

fn by_value<'a>(values: impl Iterator<Item = &'a str>) -> Scheme<'a> {
    let entry = |(value, colour)| ((value, colour), (colour, shortened(value, LONGEST)));
    values.zip(GROUPS).map(entry).unzip()
}

/// Ranges of `numbers`, which ascend, with about as many points in each.
fn by_range<'a>(numbers: &[(f64, &'a str)], counts: &BTreeMap<&str, usize>) -> Scheme<'a> {
    let (all, mut below) = (counts.values().sum::<usize>(), 0);
    let mut colour = |cell| {
        let colour = STEPS[below * STEPS.len() / all];
        below += counts[cell];
        colour
    };
    let coloured = Vec::from_iter(numbers.iter().map(|&(_, cell)| (cell, colour(cell))));
    let range = |cells: &[(&str, RGBColor)]| match cells {
        [(low, colour), .., (high, _)] => (*colour, format!("{low} to {high}")),
        _ => (cells[0].1, cells[0].0.into()),
    };
    let legend = coloured.chunk_by(|a, b| a.1 == b.1).map(range).collect();
    (coloured.into_iter().collect(), legend)
}
