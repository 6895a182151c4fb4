//! Several numbers for each column of a table, on one plot: as lines if the columns lie along an
//! axis, as wavelengths and maturities do, and otherwise as bars.

use plotters::style::{Color, RGBColor};
use stats::MatRef;

use super::canvas::{Axis, Frame, HALF, Svg, WIDE, svg};
use super::colours::{FAINT, GROUPS};
use super::labels::LONGEST;
use super::page::Page;
use crate::Result;
use crate::wording::magnitude;

/// The most columns that get bars.
const BARRED: usize = 30;
/// Fewer columns are no axis, whatever their names.
const FEWEST_ALONG: usize = 5;

/// The `count` rows of `weights` that are longest, the longest first.
pub fn heaviest(weights: MatRef<f64>, count: usize) -> Vec<usize> {
    let lengths =
        Vec::from_iter((0..weights.nrows()).map(|j| weights.rows(j..=j).norm_frobenius()));
    let order = |&a: &usize, &b: &usize| lengths[b].total_cmp(&lengths[a]).then(a.cmp(&b));
    let mut rows = Vec::from_iter(0..lengths.len());
    if count < rows.len() {
        rows.select_nth_unstable_by(count, order);
        rows.truncate(count);
    }
    rows.sort_unstable_by(order);
    rows
}

/// What is to be drawn.
pub struct Profiles<'a> {
    /// A row for each name, and a column for each of the `series`.
    pub weights: MatRef<'a, f64>,
    pub names: &'a [String],
    pub series: Vec<String>,
    /// What the numbers are.
    pub quantity: &'a str,
}

impl Profiles<'_> {
    /// Adds the figure.
    pub fn draw(&self, page: &mut Page, title: &str, caption: &str) -> Result {
        let (p, mut caption) = (self.names.len(), caption.to_owned());
        let figure = match places(self.names) {
            Some(places) => self.lines(places)?,
            None if p > BARRED => {
                caption += &format!(" These are the {BARRED} largest of {p}.");
                self.bars(&heaviest(self.weights, BARRED))?
            }
            None => self.bars(&Vec::from_iter(0..p))?,
        };
        let legend = GROUPS.into_iter().zip(self.series.iter().cloned());
        let legend = Vec::from_iter(legend.filter(|_| self.series.len() > 1));
        page.figure(title, &caption, figure, &legend);
        Ok(())
    }

    fn each_series(&self) -> impl DoubleEndedIterator<Item = (usize, RGBColor)> {
        (0..self.series.len()).zip(GROUPS)
    }

    fn lines(&self, places: Places) -> Result<Svg> {
        let p = self.names.len();
        let (axis, along) = match places {
            Places::Numbers(all) => {
                let (first, last) = (all[0], all[p - 1]);
                (Axis::between("", first.min(last), first.max(last)), all)
            }
            Places::Even => (
                Axis::names(self.names, LONGEST),
                (0..p).map(|j| j as f64 + 0.5).collect(),
            ),
        };
        svg(WIDE, |area| {
            let frame = Frame::new(
                area,
                axis,
                Axis::around(self.quantity, self.weights.entries()),
            )?;
            frame.level(0.0, FAINT)?;
            // Of the columns that share a pixel, the greatest and the least are drawn.
            let together = p.div_ceil(frame.pixels.0.len());
            // The first lies on top.
            for (k, colour) in self.each_series().rev() {
                let ends = |first: usize| {
                    let order = |&a: &usize, &b: &usize| {
                        self.weights[(a, k)].total_cmp(&self.weights[(b, k)])
                    };
                    let run = first..p.min(first + together);
                    let mut ends = Vec::from_iter(
                        run.clone()
                            .min_by(order)
                            .into_iter()
                            .chain(run.max_by(order)),
                    );
                    ends.sort_unstable();
                    ends.dedup();
                    ends
                };
                let drawn = (0..p).step_by(together).flat_map(ends);
                frame.line(
                    drawn.map(|j| (along[j], self.weights[(j, k)])),
                    colour.stroke_width(2),
                )?;
            }
            Ok(())
        })
    }

    fn bars(&self, shown: &[usize]) -> Result<Svg> {
        let values = shown
            .iter()
            .flat_map(|&j| self.weights.rows(j..=j).entries());
        let names = Axis::names(shown.iter().map(|&j| &self.names[j]), LONGEST);
        let width = 0.8 / self.series.len() as f64;
        let size = if shown.len() * self.series.len() > BARRED {
            WIDE
        } else {
            HALF
        };
        svg(size, |area| {
            let frame = Frame::new(area, names, Axis::around(self.quantity, values))?;
            for (place, &j) in shown.iter().enumerate() {
                for (k, colour) in self.each_series() {
                    let (left, x) = (place as f64 + 0.1 + k as f64 * width, self.weights[(j, k)]);
                    frame.bar((left, 0.0), (left + width, x), colour)?;
                    let (middle, name) = (left + width / 2.0, &self.names[j]);
                    let tip = format!("{name}, {}: {}", self.series[k], magnitude(x));
                    area.tips
                        .line(frame.at(middle, 0.0), frame.at(middle, x), &tip);
                }
            }
            frame.level(0.0, FAINT)
        })
    }
}

/// Where columns lie along their axis.
enum Places {
    /// At the numbers in their names, as `nm1100` and `1102.5` do.
    Numbers(Vec<f64>),
    /// In their order, as `6 Mo` and `1 Yr` do.
    Even,
}

/// The places of columns with these names, if they have an axis. Names that count from 1, such as
/// `q1` and `gene2`, may be a list: they are an axis only if they are too many for bars.
fn places(names: &[String]) -> Option<Places> {
    let split = |name: &String| {
        let start = name.find(|c: char| c.is_ascii_digit())?;
        let rest =
            name[start..].trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == ',');
        let digits = name[start..name.len() - rest.len()].trim_end_matches(['.', ',']);
        Some((
            digits.replace(',', ".").parse::<f64>().ok()?,
            [&name[..start], rest].concat(),
        ))
    };
    let parts: Vec<_> = names.iter().map(split).collect::<Option<_>>()?;
    let runs = Vec::from_iter(parts.chunk_by(|a, b| a.1 == b.1));
    let is_ordered = |run: &&[(f64, String)]| {
        run.is_sorted_by(|a, b| a.0 < b.0) || run.is_sorted_by(|a, b| a.0 > b.0)
    };
    let is_list = parts
        .iter()
        .zip(1..)
        .all(|(part, k)| part.0 == f64::from(k));
    let is_long = names.len() >= FEWEST_ALONG && !(is_list && names.len() <= BARRED);
    match runs.len() {
        _ if !is_long
            || !runs.iter().all(is_ordered)
            || parts.iter().any(|part| part.0.is_infinite()) =>
        {
            None
        }
        1 => Some(Places::Numbers(parts.iter().map(|part| part.0).collect())),
        units if units <= 4 && 2 * units <= names.len() => Some(Places::Even),
        _ => None,
    }
}
