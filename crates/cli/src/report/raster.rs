//! Heat maps. The cells are one PNG inside the figure, which takes a few bytes for each where a
//! rectangle would take a hundred. Strength is opacity, so a map suits a light page or a dark one.

use base64::prelude::{BASE64_STANDARD, Engine};
use plotters::style::RGBColor;

use super::canvas::{Axis, Frame, Svg, WIDE, svg};
use super::labels::LONGEST;
use crate::Result;
use crate::formats::image::write_rgba;

/// The most rows and columns of cells: each then has a pixel or more.
pub const ROWS: usize = 400;
pub const COLUMNS: usize = 800;
/// Up to this many rows, the figure grows so that each has its name.
const NAMED_ROWS: usize = 60;
/// The eye tells no more strengths apart, and fewer make a smaller file.
const LEVELS: f64 = 15.0;

/// Draws a cell for each pair of names. `cell` gives its colour, and its strength from 0 to 1.
pub fn heat_map(
    rows: &[String],
    columns: &[String],
    cell: impl Fn(usize, usize) -> (RGBColor, f64),
) -> Result<Svg> {
    let pixel = |k: usize| {
        let (RGBColor(r, g, b), strength) = cell(k / columns.len(), k % columns.len());
        [
            r,
            g,
            b,
            ((strength.min(1.0) * LEVELS).round() * 255.0 / LEVELS) as u8,
        ]
    };
    let pixels: Vec<_> = (0..rows.len() * columns.len()).map(pixel).collect();
    let mut png = Vec::new();
    write_rgba(&mut png, columns.len(), &pixels)?;

    let (x, y) = (Axis::names(columns, LONGEST), Axis::names(rows, LONGEST));
    // The names of the columns may stand upright under the cells.
    let room = x.name_room().unwrap_or(0).max(146) as u32 + 14;
    let height = match rows.len() {
        ..=NAMED_ROWS => 14 * rows.len().max(10) as u32 + room,
        _ => WIDE.1,
    };
    let mut place = (0..0, 0..0);
    let mut figure = svg((WIDE.0, height), |area| {
        place = Frame::new(area, x, y)?.pixels;
        Ok(())
    })?;
    let image = format!(
        "<image x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" preserveAspectRatio=\"none\" \
         style=\"image-rendering:pixelated\" href=\"data:image/png;base64,{}\"/>\n</svg>",
        place.0.start,
        place.1.start,
        place.0.len(),
        place.1.len(),
        BASE64_STANDARD.encode(png)
    );
    figure.markup = figure.markup.replace("</svg>", &image);
    Ok(figure)
}
