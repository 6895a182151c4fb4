//! The report of a regression: how near it comes, where it fails, and what it is made of.

use plotters::style::Color;
use stats::{MatRef, Pcr};

use super::canvas::{Axis, Frame, HALF, dots, svg};
use super::colours::{BLUE, FAINT, ORANGE};
use super::labels::{LONGEST, Labels, shortened};
use super::order::{self, Identifier, Identity, within};
use super::page::Page;
use super::profiles::{Profiles, heaviest};
use super::{POINTS, spread};
use crate::Result;
use crate::table::Table;
use crate::wording::{count, magnitude};

/// How many of the largest residuals are listed, and named in the plots.
const WORST: usize = 8;
/// The most components in the plot of errors, unless more were taken.
const COMPONENTS: usize = 40;

/// A table of coefficients.
pub struct Terms {
    pub heading: &'static [&'static str],
    pub rows: Vec<Vec<String>>,
    /// What is left out of it.
    pub remark: Option<String>,
}

/// Everything that the figures show.
pub struct Fit<'a> {
    pub pcr: &'a Pcr,
    pub response: &'a str,
    /// The names of the predictors.
    pub names: &'a [String],
    pub observed: &'a [f64],
    pub fitted: &'a [f64],
    pub terms: Terms,
}

/// One row.
struct Case {
    row: Identity,
    observed: f64,
    fitted: f64,
    is_among_worst: bool,
}

impl Case {
    fn residual(&self) -> f64 {
        self.observed - self.fitted
    }
}

/// Adds the figures.
pub fn regression(mut page: Page, table: &Table, fit: &Fit) -> Result<Page> {
    let cases = cases(table, fit)?;
    if cases.len() < table.nrows() {
        page.remark(&format!(
            "The plots show {} rows: the worst fitted, and others spread evenly through the file.",
            cases.len()
        ));
    }
    let response = shortened(fit.response, LONGEST);
    let both = || cases.iter().flat_map(|case| [case.observed, case.fitted]);
    let [low, high] = [f64::min, f64::max].map(|pick| both().fold(f64::NAN, pick));
    let axes =
        ["Fitted", "Observed"].map(|kind| Axis::spanning(&format!("{kind} {response}"), both()));
    let figure = plot(
        &cases,
        axes,
        |case| (case.fitted, case.observed),
        [(low, low), (high, high)],
    )?;
    page.figure(
        "Observed against fitted",
        "Each dot is a row. On the line, the fit is exact.",
        figure,
        &[],
    );
    validation(&mut page, fit.pcr)?;

    let residuals = || Axis::around("Residual", cases.iter().map(Case::residual));
    let level = [(f64::NEG_INFINITY, 0.0), (f64::INFINITY, 0.0)];
    let fitted = Axis::spanning(
        &format!("Fitted {response}"),
        cases.iter().map(|case| case.fitted),
    );
    let figure = plot(
        &cases,
        [fitted, residuals()],
        |case| (case.fitted, case.residual()),
        level,
    )?;
    let caption =
        "A curve means that the relation is not linear, and a funnel that the errors grow with it.";
    page.figure("Residuals", caption, figure, &[]);
    let rows = order::axis(cases.iter().map(|case| &case.row));
    let figure = plot(
        &cases,
        [rows, residuals()],
        |case| (case.row.number as f64, case.residual()),
        level,
    )?;
    let caption = "Runs on one side mean that neighbouring rows are alike; --consecutive then gives a fairer error.";
    page.figure("Residuals in the order of the file", caption, figure, &[]);

    let coefficients = Profiles {
        weights: fit.pcr.coefficients().into(),
        names: fit.names,
        series: vec!["coefficient".into()],
        quantity: "Coefficient",
    };
    coefficients.draw(
        &mut page,
        "Coefficients",
        "The change in the response for one unit of each predictor.",
    )?;
    let Terms {
        heading,
        rows,
        remark,
    } = &fit.terms;
    page.table(
        "Terms",
        remark.as_deref().unwrap_or("In the file's units."),
        heading,
        rows,
    );
    let mut worst = Vec::from_iter(cases.iter().filter(|case| case.is_among_worst));
    worst.sort_by(|a, b| b.residual().abs().total_cmp(&a.residual().abs()));
    let row = |case: &&Case| {
        let numbers = [case.observed, case.fitted, case.residual()].map(magnitude);
        [shortened(&case.row.name, 30)]
            .into_iter()
            .chain(numbers)
            .collect()
    };
    let (heading, rows) = (
        ["Row", "Observed", "Fitted", "Residual"],
        Vec::from_iter(worst.iter().map(row)),
    );
    page.table(
        "The worst fitted rows",
        "Those with the largest residuals.",
        &heading,
        &rows,
    );
    Ok(page)
}

/// A spread of the rows, and the worst fitted.
fn cases(table: &Table, fit: &Fit) -> Result<Vec<Case>> {
    let residuals = Vec::from_iter(fit.observed.iter().zip(fit.fitted).map(|(y, fit)| y - fit));
    let residuals = MatRef::from(&residuals[..]);
    let worst = heaviest(residuals, WORST);
    let mut chosen = [spread(table.nrows(), POINTS), worst.clone()].concat();
    chosen.sort_unstable();
    chosen.dedup();
    let (identifier, mut cases) = (Identifier::of(table), Vec::new());
    table.rows(Some(residuals), |rows| {
        within(&chosen, &rows).try_for_each(|i| {
            let at = rows.first + i;
            cases.push(Case {
                row: identifier.identify(&rows, i)?,
                observed: fit.observed[at],
                fitted: fit.fitted[at],
                is_among_worst: worst.contains(&at),
            });
            Ok(())
        })
    })?;
    Ok(cases)
}

/// Each case at its `place`, and a `line` to compare them with.
fn plot(
    cases: &[Case],
    [x, y]: [Axis; 2],
    place: impl Fn(&Case) -> (f64, f64),
    line: [(f64, f64); 2],
) -> Result<super::canvas::Svg> {
    svg(HALF, |area| {
        let frame = Frame::new(area, x, y)?;
        frame.line(line, FAINT)?;
        let marks = Vec::from_iter(
            cases
                .iter()
                .map(|case| (frame.at(place(case).0, place(case).1), BLUE)),
        );
        dots(area, &marks, |i| cases[i].row.name.clone())?;
        let mut labels = Labels::new(&frame, marks.iter().map(|&(at, _)| at));
        let mut worst = cases
            .iter()
            .zip(&marks)
            .filter(|(case, _)| case.is_among_worst);
        worst.try_for_each(|(case, &(at, _))| labels.dot(at, &case.row.name))
    })
}

/// The error on rows left out, for each number of components.
fn validation(page: &mut Page, pcr: &Pcr) -> Result {
    let (Some(all), taken) = (pcr.cross_validation(), pcr.components()) else {
        return Ok(());
    };
    let errors = &all[..all.len().min(COMPONENTS.max(taken) + 1)];
    let shown = [spread(errors.len(), 200), vec![taken]].concat();
    let figure = svg(HALF, |area| {
        let x = Axis::counting_from("Components", 0, errors.len() - 1);
        let frame = Frame::new(
            area,
            x,
            Axis::around("Root-mean-square error", errors.iter().copied()),
        )?;
        let place = |&k: &usize| (k as f64, errors[k]);
        frame.line(
            shown[..shown.len() - 1].iter().map(place),
            BLUE.stroke_width(2),
        )?;
        let mark = |k: &usize| {
            (
                frame.at(place(k).0, place(k).1),
                if *k == taken { ORANGE } else { BLUE },
            )
        };
        let tip = |i: usize| {
            format!(
                "{}: {}",
                count(shown[i], "component"),
                magnitude(errors[shown[i]])
            )
        };
        dots(area, &Vec::from_iter(shown.iter().map(mark)), tip)
    })?;
    let caption = "The error on rows that were left out. With no components the prediction is the mean, and with all it is plain least squares.";
    page.figure(
        "Cross-validation",
        caption,
        figure,
        &[(ORANGE, "this model".into())],
    );
    Ok(())
}
