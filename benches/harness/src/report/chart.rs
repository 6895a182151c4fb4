//! The chart: a line for each suite, with a dot for each row's ratio and a bar at their mean.

use super::Report;
use super::summary::Group;
use crate::name;
use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use plotters::coord::combinators::{LogCoord, WithKeyPoints};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use scree_bench_peers::Op;
use std::collections::BTreeSet;
use std::path::Path;

const FONT: (&str, u32) = ("sans-serif", 15);
const LINE_HEIGHT: u32 = 34;

/// One for each of the first operations, from Okabe and Ito's palette for colour-blind readers, and
/// grey for the rest.
const COLOURS: [RGBColor; 7] = [
    RGBColor(204, 121, 167),
    RGBColor(0, 114, 178),
    RGBColor(86, 180, 233),
    RGBColor(213, 94, 0),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(110, 110, 110),
];

fn colour(op: Op) -> usize {
    (op as usize).min(COLOURS.len() - 1)
}

type Chart<'a, 'b> =
    ChartContext<'a, SVGBackend<'b>, Cartesian2d<WithKeyPoints<LogCoord<f64>>, RangedCoordf64>>;

impl Report {
    /// Writes the chart of ratios as SVG.
    pub fn draw(&self, path: &Path) -> Result<()> {
        let groups = self.groups();
        ensure!(
            !groups.is_empty(),
            "a chart needs results from a run with --peers"
        );
        std::fs::write(path, svg(&groups)?)
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

fn svg(groups: &[Group]) -> Result<String> {
    let ratios = || {
        groups
            .iter()
            .flat_map(Group::ratios)
            .map(|(ratio, _)| ratio)
    };
    let (low, high) = (
        ratios().fold(1.0, f64::min) / 1.3,
        ratios().fold(2.0, f64::max) * 1.3,
    );
    let ticks = (-10..=10)
        .map(|k| 2_f64.powi(k))
        .filter(|x| (low..high).contains(x));
    let lines = groups.len() as f64;
    let label_width = 7 * groups
        .iter()
        .map(|group| group.label.len())
        .max()
        .unwrap_or(0) as u32
        + 20;
    let mut text = String::new();
    {
        let size = (700 + label_width, 110 + LINE_HEIGHT * groups.len() as u32);
        let root = SVGBackend::with_string(&mut text, size).into_drawing_area();
        root.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&root)
            .margin(15)
            .margin_top(45)
            .margin_left(label_width)
            .x_label_area_size(50)
            .build_cartesian_2d(
                (low..high).log_scale().with_key_points(ticks.collect()),
                lines..0.0,
            )?;
        chart
            .configure_mesh()
            .disable_y_mesh()
            .label_style(FONT)
            .x_label_formatter(&|ratio| format!("{ratio}×"))
            .x_desc("Scree's speed over the fastest peer's; the bar is the geometric mean")
            .draw()?;
        chart.draw_series([PathElement::new([(1.0, 0.0), (1.0, lines)], BLACK)])?;
        for (line, group) in groups.iter().enumerate() {
            let y = line as f64 + 0.5;
            let (_, pixel) = chart.backend_coord(&(low, y));
            root.draw(&Text::new(group.label.clone(), (10, pixel - 6), FONT))?;
            draw_group(&mut chart, group, y)?;
        }
        draw_legend(&root, groups, label_width as i32)?;
        root.present()?;
    }
    Ok(text)
}

fn draw_group(chart: &mut Chart, group: &Group, y: f64) -> Result<()> {
    chart.draw_series(group.ratios().map(|(ratio, row)| {
        Circle::new(
            (ratio, y),
            5,
            COLOURS[colour(row.trial.case.op)].mix(0.75).filled(),
        )
    }))?;
    let bar = |mean| PathElement::new([(mean, y - 0.35), (mean, y + 0.35)], BLACK.stroke_width(3));
    chart.draw_series(group.geometric_mean().map(bar))?;
    Ok(())
}

fn draw_legend(
    root: &DrawingArea<SVGBackend, plotters::coord::Shift>,
    groups: &[Group],
    mut x: i32,
) -> Result<()> {
    let rows = || groups.iter().flat_map(|group| &group.rows);
    for used in BTreeSet::from_iter(rows().map(|row| colour(row.trial.case.op))) {
        let named = Op::value_variants()[..COLOURS.len() - 1].get(used);
        let label = named.map_or("other".to_owned(), name);
        root.draw(&Circle::new((x, 22), 5, COLOURS[used].filled()))?;
        root.draw(&Text::new(label.as_str(), (x + 10, 16), FONT))?;
        x += 40 + 6 * label.len() as i32;
    }
    Ok(())
}
