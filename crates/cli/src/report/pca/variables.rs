//! The figures of components and variables.

use std::cmp::Reverse;
use std::f64::consts::TAU;

use plotters::style::Color;
use stats::{Mat, Pca};

use super::rows::{name_outermost, scatter};
use super::sample::Point;
use super::{Findings, available};
use crate::Result;
use crate::report::canvas::{Axis, Frame, HALF, TALL, dots, svg};
use crate::report::colours::{BLUE, FAINT, GREY, INK, ORANGE};
use crate::report::labels::{LONGEST, Labels};
use crate::report::page::Page;
use crate::report::spread;
use crate::wording::component;

/// The most components in the scree plot.
const COMPONENTS: usize = 30;
/// The most variables that each get a named bar, an arrow, and a dot.
const NAMED: usize = 28;
const ARROWS: usize = 40;
const DOTS: usize = 1000;
/// With more variables, arrows are at least this many radians apart, and this share of the longest.
const APART: f64 = 0.3;
const SHORTEST: f64 = 0.3;

/// The first components' shares of the variance, in per cent.
fn percents(pca: &Pca) -> Vec<f64> {
    let discarded = pca.discarded_variance().unwrap_or_default().iter();
    let others = discarded.map(|variance| variance / pca.total_variance());
    let shares = pca.variance_ratio().iter().copied().chain(others);
    shares
        .map(|share| 100.0 * share)
        .take(available(pca).min(COMPONENTS))
        .collect()
}

/// Each component's share of the variance.
pub fn scree(page: &mut Page, found: &Findings) -> Result {
    let (percents, all) = (percents(found.pca), available(found.pca));
    let shown = percents.len();
    let figure = svg(HALF, |area| {
        let y = Axis::around("Share of the variance, %", percents.iter().copied());
        let frame = Frame::new(area, Axis::counting("Component", shown), y)?;
        for (k, &percent) in percents.iter().enumerate() {
            let (x, colour) = (k as f64 + 1.0, if k < found.kept { BLUE } else { GREY });
            frame.bar((x - 0.35, 0.0), (x + 0.35, percent), colour)?;
            let tip = format!("{}: {percent:.2}%", component(k));
            area.tips
                .line(frame.at(x, 0.0), frame.at(x, f64::INFINITY), &tip);
        }
        Ok(())
    })?;
    let mut caption = String::from("How much of the variance each component explains.");
    if shown < all {
        caption += &format!(" These are the first {shown} of {all}.");
    }
    let legend = [(BLUE, "kept".into()), (GREY, "not kept".into())];
    page.figure(
        "Scree plot",
        &caption,
        figure,
        if found.kept < shown { &legend } else { &[] },
    );
    Ok(())
}

/// The running total of those shares.
pub fn running_total(page: &mut Page, found: &Findings) -> Result {
    let mut total = 0.0;
    let add = |(percent, k): (f64, u32)| {
        total += percent;
        (f64::from(k), total)
    };
    let running = Vec::from_iter(percents(found.pca).into_iter().zip(1..).map(add));
    let figure = svg(HALF, |area| {
        let y = Axis::between("Share of the variance, %", 0.0, 102.0);
        let frame = Frame::new(area, Axis::counting("Components", running.len()), y)?;
        frame.line(running.iter().copied(), ORANGE.stroke_width(2))?;
        let marks = Vec::from_iter(running.iter().map(|&(x, y)| (frame.at(x, y), ORANGE)));
        dots(area, &marks, |k| {
            format!("up to {}: {:.2}%", component(k), running[k].1)
        })
    })?;
    page.figure(
        "Running total",
        "How much of it the first components explain together.",
        figure,
        &[],
    );
    Ok(())
}

/// The first column of V.
pub fn right_vector(page: &mut Page, found: &Findings) -> Result {
    let weights: Vec<_> = found.leading.loadings().cols(..1).entries().collect();
    let p = weights.len();
    let axis = Axis::around("Entry of v₁", weights.iter().copied());
    let colour = |x: f64| if x < 0.0 { BLUE } else { ORANGE };
    let figure = svg(HALF, |area| {
        if p <= NAMED {
            let frame = Frame::new(area, axis, Axis::names(found.names, LONGEST))?;
            for (&x, j) in weights.iter().zip(0..) {
                frame.bar(
                    (0.0, f64::from(j) + 0.15),
                    (x, f64::from(j) + 0.85),
                    colour(x),
                )?;
            }
            return frame.upright(0.0, FAINT);
        }
        // Columns that share a pixel are drawn as their greatest and least.
        let frame = Frame::new(area, Axis::names(found.names, LONGEST), axis)?;
        let together = p.div_ceil(frame.pixels.0.len());
        for (k, chunk) in weights.chunks(together).enumerate() {
            let (left, right) = ((k * together) as f64, (k * together + chunk.len()) as f64);
            let ends = [f64::min, f64::max].map(|pick| chunk.iter().copied().fold(0.0, pick));
            for x in ends.into_iter().filter(|&x| x != 0.0) {
                frame.bar((left, 0.0), (right, x), colour(x))?;
            }
        }
        frame.level(0.0, FAINT)
    })?;
    let caption =
        "The strongest pattern itself: each variable's weight in PC1, in the order of the columns.";
    page.figure("First right singular vector", caption, figure, &[]);
    Ok(())
}

/// Rows and variables together.
pub fn biplot(page: &mut Page, found: &Findings) -> Result {
    if found.leading.components() < 2 {
        return Ok(());
    }
    let place = |point: &Point| {
        (
            point.scores[0] / found.deviation(0),
            point.scores[1] / found.deviation(1),
        )
    };
    let places = found.sample.points.iter().map(place);
    let reach = places.fold(2.5, |reach: f64, (x, y)| reach.max(x.abs()).max(y.abs()));
    let mut arrows = longest(&found.leading.variable_coordinates(), found.names);
    let ((x, y), _) = arrows[0];
    let stretch = 0.75 * reach / x.hypot(y);
    arrows
        .iter_mut()
        .for_each(|((x, y), _)| (*x, *y) = (*x * stretch, *y * stretch));

    let axis = |k| {
        Axis::between(
            &format!("{}, in standard deviations", found.axis(k)),
            -1.1 * reach,
            1.1 * reach,
        )
    };
    let figure = svg(TALL, |area| {
        let frame = Frame::square(area, axis(0), axis(1))?;
        let mut labels = scatter(&frame, found, place)?;
        labels.arrows(&arrows, INK)?;
        name_outermost(&mut labels, found, 1, |point| {
            frame.at(place(point).0, place(point).1)
        })
    })?;
    let caption = format!(
        "A row that lies far along an arrow is high in that variable.{}{}",
        arrow_caption(found),
        found.groups.caption
    );
    page.figure("Biplot", &caption, figure, &found.groups.legend);
    Ok(())
}

/// The circle of correlations.
pub fn correlations(page: &mut Page, found: &Findings) -> Result {
    if found.leading.components() < 2 {
        return Ok(());
    }
    let correlations = found.leading.correlations();
    let axis = |k| Axis::between(&format!("Correlation with {}", found.axis(k)), -1.3, 1.3);
    let figure = svg(TALL, |area| {
        let frame = Frame::square(area, axis(0), axis(1))?;
        frame.line(
            (0..=72).map(|k| (f64::from(k) * TAU / 72.0).sin_cos()),
            GREY,
        )?;
        let p = found.names.len();
        let dot = |j| (frame.at(correlations[(j, 0)], correlations[(j, 1)]), BLUE);
        let dotted = spread(p, if p > ARROWS { DOTS } else { 0 });
        let marks = Vec::from_iter(dotted.iter().copied().map(dot));
        dots(area, &marks, |i| found.names[dotted[i]].clone())?;
        let (mut labels, arrows) = (
            Labels::new(&frame, marks.iter().map(|&(at, _)| at)),
            longest(&correlations, found.names),
        );
        labels.arrows(&arrows, INK)?;
        let names = dotted.iter().map(|&j| found.names[j].as_str()).zip(&marks);
        let mut others = names.filter(|(name, _)| arrows.iter().all(|(_, named)| named != name));
        others.try_for_each(|(name, &(at, _))| labels.dot(at, name))
    })?;
    let caption = format!(
        "Variables near the circle are well described by these two components. Among those, the \
         ones that point the same way rise and fall together.{}",
        arrow_caption(found)
    );
    page.figure("Correlations of the variables", &caption, figure, &[]);
    Ok(())
}

/// The first two columns of `coordinates` as arrows, the longest first. Of too many, those that
/// are the longest in their direction.
fn longest<'a>(coordinates: &Mat<f64>, names: &'a [String]) -> Vec<((f64, f64), &'a str)> {
    let arrow = |j: usize| {
        (
            (coordinates[(j, 0)], coordinates[(j, 1)]),
            names[j].as_str(),
        )
    };
    let length = |(x, y): (f64, f64)| x.hypot(y);
    let mut arrows: Vec<_> = (0..names.len()).map(arrow).collect();
    // The bits of numbers that are not negative are in their order.
    arrows.sort_by_cached_key(|&(to, _)| Reverse(length(to).to_bits()));
    if arrows.len() > ARROWS {
        let (least, mut taken) = (SHORTEST * length(arrows[0].0), Vec::new());
        arrows.retain(|&((x, y), _)| {
            let angle = y.atan2(x);
            let is_apart = |other: &f64| (angle - other).cos() < APART.cos();
            let is_kept = length((x, y)) >= least && taken.iter().all(is_apart);
            taken.extend(is_kept.then_some(angle));
            is_kept
        });
    }
    arrows
}

fn arrow_caption(found: &Findings) -> String {
    match found.names.len() {
        p if p > ARROWS => format!(" Of {p} arrows, the longest in each direction is drawn."),
        _ => String::new(),
    }
}
