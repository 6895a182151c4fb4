//! The figures that have a mark for each row: the data, and its scores.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::Findings;
use super::sample::Point;
use crate::Result;
use crate::distances::CONFIDENCE;
use crate::report::canvas::{Area, Axis, Drawn, Frame, HALF, Pixel, dots, font, svg};
use crate::report::colours::{BLUE, FAINT, INK, ORANGE, RULE};
use crate::report::labels::Labels;
use crate::report::page::Page;
use crate::report::{order, raster};
use crate::wording::magnitude;

/// With more rows than this, only the outermost few are named.
const ALL_NAMED: usize = 60;
const FEW_NAMED: usize = 8;
/// This share of a heat map's cells are short of full strength, so one outlier cannot blank it.
const UNSATURATED: f64 = 0.98;

/// The data as the PCA saw it.
pub fn heat_map(page: &mut Page, found: &Findings) -> Result {
    let (sample, pca) = (&found.sample, found.pca);
    let columns = sample.map_columns.iter();
    let standardized =
        |(x, &j): (&f64, &usize)| (x - pca.mean()[j]) / pca.scale().map_or(1.0, |scale| scale[j]);
    let cells = Vec::from_iter(
        sample
            .map
            .iter()
            .zip(columns.clone().cycle())
            .map(standardized),
    );
    let mut sizes = Vec::from_iter(cells.iter().map(|x| x.abs()).filter(|&x| x > 0.0));
    sizes.sort_unstable_by(f64::total_cmp);
    let full = sizes
        .get((UNSATURATED * sizes.len() as f64) as usize)
        .map_or(1.0, |&x| x);

    let names = Vec::from_iter(columns.map(|&j| found.names[j].clone()));
    let figure = raster::heat_map(&sample.map_rows, &names, |i, j| {
        let x = cells[i * names.len() + j];
        (if x < 0.0 { BLUE } else { ORANGE }, x.abs() / full)
    })?;
    let rounded = if (1.0..1e5).contains(&full) {
        format!("{full:.1}")
    } else {
        magnitude(full)
    };
    let legend = [
        (BLUE, format!("{rounded} or more below")),
        (ORANGE, format!("{rounded} or more above")),
    ];
    page.figure("The data", &heat_map_caption(found), figure, &legend);
    Ok(())
}

fn heat_map_caption(found: &Findings) -> String {
    let (sample, pca) = (&found.sample, found.pca);
    let mut caption = String::from(match pca.scale() {
        Some(_) => "Each cell's distance from its column's mean, in standard deviations.",
        None => {
            "Each cell's distance from its column's mean, in the column's own units. Pale columns \
                 count for little in the PCA; --scale gives all the same weight."
        }
    });
    if (sample.map_rows.len() as u64) < pca.nrows() {
        caption += &format!(
            " {} of the {} rows are shown.",
            sample.map_rows.len(),
            pca.nrows()
        );
    }
    if sample.map_columns.len() < found.names.len() {
        caption += &format!(
            " {} of the {} columns are shown.",
            sample.map_columns.len(),
            found.names.len()
        );
    }
    caption
}

/// The first score against the second, and against the third.
pub fn scores(page: &mut Page, found: &Findings) -> Result {
    let points = &found.sample.points;
    for k in 1..found.leading.components() {
        let place = |point: &Point| (point.scores[0], point.scores[k]);
        let ellipses = found.groups.ellipses(points, place);
        let rims = || ellipses.iter().flat_map(|(_, rim)| rim).copied();
        let all = || points.iter().map(place).chain(rims());
        let x = Axis::around(&found.axis(0), all().map(|at| at.0));
        let y = Axis::around(&found.axis(k), all().map(|at| at.1));
        let figure = svg(HALF, |area| {
            let frame = Frame::new(area, x, y)?;
            (ellipses.iter())
                .try_for_each(|(colour, rim)| frame.line(rim.iter().copied(), colour))?;
            let mut labels = scatter(&frame, found, place)?;
            name_outermost(&mut labels, found, k, |point| {
                frame.at(place(point).0, place(point).1)
            })
        })?;
        let mut caption = format!(
            "Each dot is a row. The axes have their own scales.{}",
            found.groups.caption
        );
        if !ellipses.is_empty() {
            caption += &format!(
                " An ellipse holds {:.0}% of a normal group.",
                100.0 * CONFIDENCE
            );
        }
        let title = if k == 1 { "Scores" } else { "PC1 against PC3" };
        page.figure(title, &caption, figure, &found.groups.legend);
    }
    Ok(())
}

/// The first column of U, in the order of the rows.
pub fn left_vector(page: &mut Page, found: &Findings) -> Result {
    let points = &found.sample.points;
    let singular_value = found.pca.singular_values()[0].max(f64::MIN_POSITIVE);
    let place = |point: &Point| (point.row.number as f64, point.scores[0] / singular_value);
    let figure = svg(HALF, |area| {
        let x = order::axis(points.iter().map(|point| &point.row));
        let y = Axis::around("Entry of u₁", points.iter().map(|point| place(point).1));
        let frame = Frame::new(area, x, y)?;
        frame.level(0.0, FAINT)?;
        scatter(&frame, found, place).map(drop)
    })?;
    let caption = format!(
        "How much of the strongest pattern each row has, in the order of the file.{}",
        found.groups.caption
    );
    page.figure(
        "First left singular vector",
        &caption,
        figure,
        &found.groups.legend,
    );
    Ok(())
}

/// The first three scores in a box, seen from two sides.
pub fn scores_in_depth(page: &mut Page, found: &Findings) -> Result {
    if found.leading.components() < 3 {
        return Ok(());
    }
    let caption = format!(
        "The first three components, each scaled to fill the box.{}",
        found.groups.caption
    );
    for (title, caption, turn) in [
        ("Scores in three dimensions", &*caption, 0.4),
        (
            "The same from the side",
            "The box is turned so that PC3 runs across.",
            1.17,
        ),
    ] {
        page.figure(
            title,
            caption,
            svg(HALF, |area| in_a_box(area, found, turn))?,
            &found.groups.legend,
        );
    }
    Ok(())
}

fn in_a_box(area: &Area, found: &Findings, turn: f64) -> Drawn {
    let points = &found.sample.points;
    let ends = [0, 1, 2].map(|k| {
        let scores = points.iter().map(|point| point.scores[k]);
        scores.fold((0.0, f64::MIN_POSITIVE), |(low, high), x| {
            (x.min(low), x.max(high))
        })
    });
    let inside = |point: &Point| {
        let share =
            |k: usize| 0.04 + 0.92 * (point.scores[k] - ends[k].0) / (ends[k].1 - ends[k].0);
        (share(0), share(1), share(2))
    };
    let pixel = unit_box(area, turn)?;
    if points.len() <= ALL_NAMED {
        for (x, y, z) in points.iter().map(inside) {
            area.draw(&PathElement::new(
                [pixel((x, 0.0, z)), pixel((x, y, z))],
                FAINT.mix(0.35),
            ))?;
        }
    }
    let mark = |point| (pixel(inside(point)), found.groups.colour(point));
    dots(area, &Vec::from_iter(points.iter().map(mark)), |i| {
        points[i].tip()
    })?;
    let titles = [
        ((0.5, 0.0, 1.0), (-8, 16), HPos::Right),
        ((0.0, 0.5, 1.0), (-8, 0), HPos::Right),
        ((1.0, 0.0, 0.5), (8, 16), HPos::Left),
    ];
    for (k, (edge, shift, anchor)) in titles.into_iter().enumerate() {
        let (x, y) = pixel(edge);
        area.draw_text(
            &found.axis(k),
            &font(INK, anchor),
            (x + shift.0, y + shift.1),
        )?;
    }
    Ok(())
}

/// Draws the walls of a box with sides of 1, and returns where a point inside it appears.
fn unit_box(area: &Area, turn: f64) -> Drawn<impl Fn((f64, f64, f64)) -> Pixel> {
    let mut chart = ChartBuilder::on(area).build_cartesian_3d(0.0..1.0, 0.0..1.0, 0.0..1.0)?;
    chart.with_projection(|mut view| {
        (view.yaw, view.pitch, view.scale) = (turn, 0.3, 0.86);
        view.into_matrix()
    });
    let blank = |_: &f64| String::new();
    chart
        .configure_axes()
        .tick_size(0)
        .max_light_lines(0)
        .bold_grid_style(RULE)
        .axis_panel_style(FAINT.mix(0.05))
        .x_labels(6)
        .y_labels(6)
        .z_labels(6)
        .x_formatter(&blank)
        .y_formatter(&blank)
        .z_formatter(&blank)
        .draw()?;
    Ok(move |at| chart.plotting_area().map_coordinate(&at))
}

/// Draws each row at its `place`, and returns the space that is left for names.
pub fn scatter<'a, 'b>(
    frame: &'a Frame<'a, 'b>,
    found: &Findings,
    place: impl Fn(&Point) -> (f64, f64),
) -> Drawn<Labels<'a, 'b>> {
    let mark = |point| {
        (
            frame.at(place(point).0, place(point).1),
            found.groups.colour(point),
        )
    };
    let marks = Vec::from_iter(found.sample.points.iter().map(mark));
    dots(frame.area, &marks, |i| found.sample.points[i].tip())?;
    Ok(Labels::new(frame, marks.iter().map(|&(at, _)| at)))
}

/// Names rows, if they have names, beginning with the farthest from the centre in the first
/// component and component `k`.
pub fn name_outermost(
    labels: &mut Labels,
    found: &Findings,
    k: usize,
    pixel: impl Fn(&Point) -> (i32, i32),
) -> Drawn {
    if !found.sample.has_names {
        return Ok(());
    }
    let mut points = Vec::from_iter(&found.sample.points);
    let reach = |point: &Point| {
        (point.scores[0] / found.deviation(0)).hypot(point.scores[k] / found.deviation(k))
    };
    points.sort_by(|a, b| reach(b).total_cmp(&reach(a)));
    points.truncate(if points.len() <= ALL_NAMED {
        ALL_NAMED
    } else {
        FEW_NAMED
    });
    points
        .iter()
        .try_for_each(|point| labels.dot(pixel(point), &point.row.name))
}
