//! The rows that the model fits worst, as a figure and as a list.

use super::Findings;
use super::sample::{Point, Sample};
use crate::Result;
use crate::distances::CONFIDENCE;
use crate::report::canvas::{Area, Axis, Drawn, Frame, HALF, Pixel, dots, svg};
use crate::report::colours::ORANGE;
use crate::report::labels::{Labels, shortened};
use crate::report::order;
use crate::report::page::Page;
use crate::wording::{count, magnitude};

/// The rows to draw, and the farthest of those that are over a limit.
fn marks(sample: &Sample) -> (Vec<&Point>, Vec<&Point>) {
    let over = sample.farthest.iter().filter(|(excess, _)| *excess > 1.0);
    let over = Vec::from_iter(over.map(|(_, point)| point));
    let is_dotted = |point: &Point| {
        sample
            .points
            .iter()
            .any(|dot| dot.row.number == point.row.number)
    };
    let others = over.iter().copied().filter(|point| !is_dotted(point));
    (sample.points.iter().chain(others).collect(), over)
}

/// Adds T² and Q in the order of the rows: a control chart for each that has a limit.
pub fn in_order(page: &mut Page, found: &Findings) -> Result {
    let (marks, over) = marks(&found.sample);
    let charts = [
        ("T²", "A high T² is an extreme case of the usual patterns."),
        ("Q", "A high Q breaks the usual patterns."),
    ];
    for (k, ((name, meaning), limit)) in
        charts.into_iter().zip(found.distances.limits()).enumerate()
    {
        let Some(limit) = limit else { continue };
        let figure = svg(HALF, |area| {
            let y = Axis::around(
                name,
                marks.iter().map(|point| point.distances[k]).chain([limit]),
            );
            let frame = Frame::new(area, order::axis(marks.iter().map(|point| &point.row)), y)?;
            frame.level(limit, ORANGE)?;
            let pixel = |point: &Point| frame.at(point.row.number as f64, point.distances[k]);
            let named = over
                .iter()
                .copied()
                .filter(|point| point.distances[k] > limit);
            name_dots(&frame, found, &marks, &Vec::from_iter(named), pixel)
        })?;
        let caption = format!(
            "{meaning} The line is the {:.0}% limit.",
            100.0 * CONFIDENCE
        );
        page.figure(
            &format!("{name} in the order of the file"),
            &caption,
            figure,
            &found.groups.legend,
        );
    }
    Ok(())
}

/// Adds the figure and the list.
pub fn draw(page: &mut Page, found: &Findings) -> Result {
    let (sample, (marks, over)) = (&found.sample, marks(&found.sample));
    let figure = svg(HALF, |area| plot(area, found, &marks, &over))?;
    let mut caption = format!(
        "Against a model of {}. A high T² is an extreme case of the usual patterns, and a high Q \
         breaks them. The lines are {:.0}% limits for normal data.",
        count(found.distances.pca.components(), "component"),
        100.0 * CONFIDENCE
    );
    if marks.len() > sample.points.len() {
        caption += " The most unusual of all the rows are added to the sample, so the space \
                    before them may not be empty.";
    }
    page.figure("Outliers", &caption, figure, &found.groups.legend);
    list(page, found);
    Ok(())
}

/// Q against T² for each of `marks`, with the limits, and a label for each of `named`.
fn plot(area: &Area, found: &Findings, marks: &[&Point], named: &[&Point]) -> Drawn {
    let limits = found.distances.limits();
    // With no limit, Q is rounding error alone.
    let place = |point: &Point| {
        [
            point.distances[0],
            limits[1].map_or(0.0, |_| point.distances[1]),
        ]
    };
    let axis = |k: usize, title| {
        let values = marks.iter().map(|point| place(point)[k]);
        Axis::around(title, values.chain(limits[k]))
    };
    let (x, y) = (
        axis(0, "T², distance within the model"),
        axis(1, "Q, distance from the model"),
    );
    let frame = Frame::new(area, x, y)?;
    limits[0].map_or(Ok(()), |limit| frame.upright(limit, ORANGE))?;
    limits[1].map_or(Ok(()), |limit| frame.level(limit, ORANGE))?;
    let pixel = |point: &Point| frame.at(place(point)[0], place(point)[1]);
    name_dots(&frame, found, marks, named, pixel)
}

fn name_dots(
    frame: &Frame,
    found: &Findings,
    marks: &[&Point],
    named: &[&Point],
    pixel: impl Fn(&Point) -> Pixel,
) -> Drawn {
    let dot = |point: &&Point| (pixel(point), found.groups.colour(point));
    dots(frame.area, &Vec::from_iter(marks.iter().map(dot)), |i| {
        marks[i].tip()
    })?;
    let mut labels = Labels::new(frame, marks.iter().map(|point| pixel(point)));
    named
        .iter()
        .try_for_each(|point| labels.dot(pixel(point), &point.row.name))
}

fn list(page: &mut Page, found: &Findings) {
    let (sample, n) = (&found.sample, found.sample.rows);
    let mut caption = String::new();
    for ((name, limit), over) in ["T²", "Q"]
        .iter()
        .zip(found.distances.limits())
        .zip(sample.over)
    {
        caption += &match limit {
            Some(limit) => format!(
                "Over the {name} limit of {}: {over} of {n} rows. ",
                magnitude(limit)
            ),
            None => format!("{name} has no limit here. "),
        };
    }
    caption += &format!(
        "By chance, about {:.0}% of rows are over each.",
        100.0 * (1.0 - CONFIDENCE)
    );
    let row = |(excess, point): &(f64, Point)| {
        let name = match sample.has_names {
            true => format!(
                "{} (row {})",
                shortened(&point.row.name, 30),
                point.row.number
            ),
            false => point.row.name.clone(),
        };
        let [t_squared, q] = point.distances.map(magnitude);
        vec![name, t_squared, q, format!("{excess:.2}")]
    };
    let rows: Vec<_> = sample.farthest.iter().map(row).collect();
    page.table(
        "The most unusual rows",
        &caption,
        &["Row", "T²", "Q", "Times the limit"],
        &rows,
    );
}
