//! The report of an imputation: where the gaps were, and how far to trust the fills.

use std::cmp::Reverse;

use plotters::style::Color;
use stats::MatRef;
use stats::impute::{HeldOut, Imputation};

use super::canvas::{Axis, Frame, HALF, dots, svg};
use super::colours::{BLUE, GREY, INK, ORANGE};
use super::labels::LONGEST;
use super::page::Page;
use super::{raster, spread};
use crate::Result;
use crate::table::Table;
use crate::wording::{count, magnitude};

/// The most bars in a figure, and rows in a table.
const BARS: usize = 25;
const LISTED: usize = 12;
/// The most columns whose values are drawn, and the most dots of each kind in one.
const STRIPS: usize = 10;
const DOTS_EACH: usize = 150;
/// A band with any gap at all is at least this strong.
const FAINTEST: f64 = 0.2;

/// Adds the figures for `x`, which still has its gaps, and for what filled them.
pub fn imputation(
    mut page: Page,
    table: &Table,
    x: MatRef<f64>,
    filled: MatRef<f64>,
    found: Option<&Imputation<f64>>,
) -> Result<Page> {
    if table.kept_gaps() == 0 {
        return Ok(page);
    }
    gap_map(&mut page, table.names(), x)?;
    gaps_by_column(&mut page, table)?;
    filled_and_observed(&mut page, table, x, filled)?;
    let Some(found) = found else { return Ok(page) };
    history(&mut page, found)?;
    if let Some(held_out) = &found.held_out {
        trials(&mut page, held_out, found)?;
        errors_by_column(&mut page, table.names(), held_out)?;
    }
    if !found.out_of_range.is_empty() {
        out_of_range(&mut page, table.names(), found);
    }
    Ok(page)
}

fn gap_map(page: &mut Page, names: &[String], x: MatRef<f64>) -> Result {
    let (n, p) = x.shape();
    let (rows, columns) = (n.min(raster::ROWS), p.min(raster::COLUMNS));
    let band = |k: usize, all: usize, bands: usize| k * all / bands..(k + 1) * all / bands;
    let row_names =
        Vec::from_iter((0..rows).map(|i| format!("row {}", band(i, n, rows).start + 1)));
    let column_names =
        Vec::from_iter((0..columns).map(|j| names[band(j, p, columns).start].clone()));
    let figure = raster::heat_map(&row_names, &column_names, |i, j| {
        let cells = x.block(band(i, n, rows), band(j, p, columns));
        let gaps = cells.t().entries().filter(|x| x.is_nan()).count();
        let share = gaps as f64 / (cells.nrows() * cells.ncols()) as f64;
        (
            ORANGE,
            if gaps == 0 {
                0.0
            } else {
                FAINTEST + (1.0 - FAINTEST) * share
            },
        )
    })?;
    let caption = if (rows, columns) == (n, p) {
        "Each coloured cell had no value."
    } else {
        "Each band stands for several cells. It is blank if none was a gap, and strongest if all were."
    };
    page.figure("Where the gaps were", caption, figure, &[]);
    Ok(())
}

fn gaps_by_column(page: &mut Page, table: &Table) -> Result {
    let mut columns = Vec::from_iter(
        table
            .names()
            .iter()
            .zip(table.gaps())
            .filter(|&(_, gaps)| gaps > 0),
    );
    columns.sort_by_key(|&(_, gaps)| Reverse(gaps));
    let mut caption = format!(
        "{} of {} had gaps.",
        columns.len(),
        count(table.names().len(), "column")
    );
    if columns.len() > BARS {
        caption += &format!(" These are the {BARS} emptiest.");
        columns.truncate(BARS);
    }
    let share = |gaps: usize| 100.0 * gaps as f64 / table.nrows() as f64;
    let figure = svg(HALF, |area| {
        let x = Axis::around(
            "Share of rows with a gap, %",
            columns.iter().map(|&(_, gaps)| share(gaps)),
        );
        let frame = Frame::new(
            area,
            x,
            Axis::names(columns.iter().map(|(name, _)| name), LONGEST),
        )?;
        (columns.iter().zip(0..)).try_for_each(|(&(_, gaps), k)| {
            frame.bar(
                (0.0, f64::from(k) + 0.15),
                (share(gaps), f64::from(k) + 0.85),
                ORANGE,
            )
        })
    })?;
    page.figure("Gaps by column", &caption, figure, &[]);
    Ok(())
}

/// For each of the emptiest columns, a row of dots for its known values and one for its fills.
fn filled_and_observed(
    page: &mut Page,
    table: &Table,
    x: MatRef<f64>,
    filled: MatRef<f64>,
) -> Result {
    let gaps = table.gaps();
    let mut columns = Vec::from_iter((0..gaps.len()).filter(|&j| gaps[j] > 0));
    columns.sort_by_key(|&j| Reverse(gaps[j]));
    let mut caption = String::from(
        "Each column on its own scale. Fills lie nearer the middle than real values do; any that lie apart need a look.",
    );
    if columns.len() > STRIPS {
        caption += &format!(" These are the {STRIPS} emptiest.");
        columns.truncate(STRIPS);
    }
    let figure = svg(HALF, |area| {
        let names = Axis::names(columns.iter().map(|&j| &table.names()[j]), LONGEST);
        let frame = Frame::new(
            area,
            Axis::between("From the column's least to its greatest, %", -3.0, 103.0),
            names,
        )?;
        let (mut marks, mut cells) = (Vec::new(), Vec::new());
        for (strip, &j) in columns.iter().enumerate() {
            let [low, high] =
                [f64::min, f64::max].map(|pick| filled.cols(j..=j).entries().fold(f64::NAN, pick));
            for (are_fills, top, colour) in [(false, 0.15, BLUE), (true, 0.55, ORANGE)] {
                let rows =
                    Vec::from_iter((0..x.nrows()).filter(|&i| x[(i, j)].is_nan() == are_fills));
                for (k, i) in spread(rows.len(), DOTS_EACH)
                    .into_iter()
                    .map(|k| rows[k])
                    .enumerate()
                {
                    let share = if high > low {
                        (filled[(i, j)] / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0)
                    } else {
                        0.5
                    };
                    let down = strip as f64 + top + 0.05 * (k * 3 % 7) as f64;
                    marks.push((frame.at(100.0 * share, down), colour));
                    cells.push((i, j));
                }
            }
        }
        dots(area, &marks, |k| {
            format!("row {}: {}", cells[k].0 + 1, magnitude(filled[cells[k]]))
        })
    })?;
    let legend = [(BLUE, "observed".into()), (ORANGE, "filled".into())];
    page.figure("Filled against observed values", &caption, figure, &legend);
    Ok(())
}

fn history(page: &mut Page, found: &Imputation<f64>) -> Result {
    let n = found.history.len();
    if n == 0 {
        return Ok(());
    }
    let logarithms = Vec::from_iter(found.history.iter().map(|x| x.clamp(1e-16, 1e16).log10()));
    let figure = svg(HALF, |area| {
        let y = Axis::powers(
            "Largest change of a fill, in standard deviations",
            &logarithms,
        );
        let frame = Frame::new(area, Axis::counting("Iteration", n), y)?;
        let points = Vec::from_iter(
            spread(n, 500)
                .into_iter()
                .map(|k| (k as f64 + 1.0, logarithms[k])),
        );
        frame.line(points.iter().copied(), BLUE.stroke_width(2))?;
        dots(
            area,
            &Vec::from_iter(points.iter().map(|&(x, y)| (frame.at(x, y), BLUE))),
            |k| format!("iteration {}", points[k].0),
        )
    })?;
    let outcome = if found.converged {
        "settled"
    } else {
        "were still moving"
    };
    let caption = format!("The fills {outcome} after {}.", count(n, "iteration"));
    page.figure("Error history", &caption, figure, &[]);
    Ok(())
}

fn trials(page: &mut Page, held_out: &HeldOut, found: &Imputation<f64>) -> Result {
    let mut trials = held_out.trials.clone();
    trials.retain(|&(method, error)| method != found.method && error.is_finite());
    trials.sort_by(|a, b| a.1.total_cmp(&b.1));
    trials.truncate(BARS - 1);
    trials.insert(0, (found.method, held_out.error));
    let longest = 1.5 * held_out.means_error.max(held_out.error);
    let figure = svg(HALF, |area| {
        let errors = trials.iter().map(|&(_, error)| error.min(longest));
        let x = Axis::around(
            "Error, in standard deviations",
            errors.chain([held_out.means_error]),
        );
        let names = Axis::names(trials.iter().map(|(method, _)| method.to_string()), 42);
        let frame = Frame::new(area, x, names)?;
        for (&(_, error), k) in trials.iter().zip(0..) {
            let colour = if k == 0 { BLUE } else { GREY };
            frame.bar(
                (0.0, f64::from(k) + 0.15),
                (error, f64::from(k) + 0.85),
                colour,
            )?;
        }
        frame.upright(held_out.means_error, INK)
    })?;
    let caption = format!(
        "The root mean square error on {} that were hidden. Blue was used, and the line is the \
         error of column means.",
        count(held_out.cells, "known cell")
    );
    page.figure("Methods tried", &caption, figure, &[]);
    Ok(())
}

fn errors_by_column(page: &mut Page, names: &[String], held_out: &HeldOut) -> Result {
    let errors = names.iter().zip(&held_out.column_errors);
    let mut columns = Vec::from_iter(errors.filter_map(|(name, &error)| Some((name, error?))));
    columns.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut caption =
        "The error on each column's hidden cells. Near 0 its fills are exact, and near \
                       the line they are no better than its mean."
            .to_string();
    if columns.len() > BARS {
        caption += &format!(" These are the {BARS} worst.");
        columns.truncate(BARS);
    }
    let figure = svg(HALF, |area| {
        let errors = columns.iter().map(|&(_, error)| error);
        let x = Axis::around("Error, in standard deviations", errors.chain([0.0, 1.0]));
        let names = Axis::names(columns.iter().map(|(name, _)| name), LONGEST);
        let frame = Frame::new(area, x, names)?;
        for (&(_, error), k) in columns.iter().zip(0..) {
            frame.bar(
                (0.0, f64::from(k) + 0.15),
                (error, f64::from(k) + 0.85),
                BLUE,
            )?;
        }
        frame.upright(1.0, INK)
    })?;
    page.figure("Error by column", &caption, figure, &[]);
    Ok(())
}

fn out_of_range(page: &mut Page, names: &[String], found: &Imputation<f64>) {
    let row = |&(i, j): &(usize, usize)| {
        vec![
            names[j].clone(),
            (i + 1).to_string(),
            magnitude(found.filled[(i, j)]),
        ]
    };
    let rows: Vec<_> = found.out_of_range.iter().take(LISTED).map(row).collect();
    let all = found.out_of_range.len();
    let mut caption = format!(
        "{} beyond every known value in the same column.",
        count(all, "fill")
    );
    if all > LISTED {
        caption += &format!(" These are the first {LISTED}.");
    }
    page.table(
        "Fills to check",
        &caption,
        &["Column", "Row", "Fill"],
        &rows,
    );
}
