//! What all figures share: their sizes, their axes, and marks placed by their data.

use std::io;
use std::ops::{Deref, Range};

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::colours::{FAINT, INK, PAPER, RULE};
use super::labels::{LONGEST, shortened, text_width};
use super::tips::Tips;
use crate::Error;

/// A figure that shares its row of the page.
pub const HALF: (u32, u32) = (560, 430);
/// The same with room for a large square.
pub const TALL: (u32, u32) = (560, 500);
/// A figure that has its row alone.
pub const WIDE: (u32, u32) = (1160, 540);
/// Plotters' unit, in which this is 12 pixels.
const FONT_SIZE: f64 = 15.0;
/// The least distance between names along an axis. It doubles if some must be left out anyway.
const NAME_PITCH: i32 = 14;

/// A surface to draw on.
pub struct Area<'a> {
    surface: DrawingArea<SVGBackend<'a>, Shift>,
    /// What its marks are called.
    pub tips: Tips,
}

impl<'a> Deref for Area<'a> {
    type Target = DrawingArea<SVGBackend<'a>, Shift>;

    fn deref(&self) -> &Self::Target {
        &self.surface
    }
}
/// The outcome of drawing.
pub type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<io::Error>>;
/// A point on the surface.
pub type Pixel = (i32, i32);

/// A finished figure.
pub struct Svg {
    /// Its `<svg>` element.
    pub markup: String,
    /// Whether it needs a row to itself.
    pub is_wide: bool,
}

/// Has `draw` make a figure.
pub fn svg(size: (u32, u32), draw: impl FnOnce(&Area) -> Drawn) -> Result<Svg, Error> {
    let mut markup = String::new();
    let mut area = Area {
        surface: SVGBackend::with_string(&mut markup, size).into_drawing_area(),
        tips: Tips::default(),
    };
    let drawn = area.fill(&PAPER).and_then(|()| draw(&area));
    drawn.and_then(|()| area.present()).map_err(Error::other)?;
    let tips = std::mem::take(&mut area.tips);
    drop(area);
    let markup = tips.added_to(&markup);
    let is_wide = size.0 > HALF.0;
    Ok(Svg { markup, is_wide })
}

/// The style of all text, anchored at the middle of its height.
pub fn font(colour: RGBColor, anchor: HPos) -> TextStyle<'static> {
    let font = ("sans-serif", FONT_SIZE).into_font();
    font.color(&colour).pos(Pos::new(anchor, VPos::Center))
}

/// One axis of a figure.
pub struct Axis {
    title: String,
    /// In `unit`s, which keep the ticks short however large or small the data is.
    range: Range<f64>,
    unit: f64,
    ticks: Ticks,
}

enum Ticks {
    Numbers,
    Whole,
    /// Positions are powers of ten.
    Powers,
    /// Each has a stretch of length 1.
    Names(Vec<String>),
    /// Some positions, which ascend, have words.
    Marks(Vec<(f64, String)>),
}

impl Axis {
    /// An axis from `low` to `high`.
    pub fn between(title: &str, low: f64, high: f64) -> Self {
        let largest = low.abs().max(high.abs());
        let power = match largest {
            _ if (0.01..1e5).contains(&largest) || !largest.is_normal() => 0,
            _ => largest.log10().floor() as i32,
        };
        let unit = 10f64.powi(power);
        let (low, high) = (low / unit, high / unit);
        Self {
            title: if power == 0 {
                title.into()
            } else {
                format!("{title}, × 1e{power}")
            },
            range: if high - low > 1e-9 {
                low..high
            } else {
                low - 1.0..low + 1.0
            },
            unit,
            ticks: Ticks::Numbers,
        }
    }

    /// An axis with room for `values` and for zero.
    pub fn around(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let widen = |(low, high): (f64, f64), x: f64| (low.min(x), high.max(x));
        let (low, high) = values.into_iter().fold((0.0, 0.0), widen);
        let room = 0.06 * high - 0.06 * low;
        Self::between(title, if low < 0.0 { low - room } else { 0.0 }, high + room)
    }

    /// An axis with room for `values` alone.
    pub fn spanning(title: &str, values: impl Iterator<Item = f64> + Clone) -> Self {
        let [low, high] = [f64::min, f64::max].map(|pick| values.clone().fold(f64::NAN, pick));
        let room = 0.06 * high - 0.06 * low;
        Self::between(title, low - room, high + room)
    }

    /// An axis for whole numbers from 1 to `last`.
    pub fn counting(title: &str, last: usize) -> Self {
        Self::counting_from(title, 1, last)
    }

    /// The same, with as many of these `marks` as fit in place of the numbers.
    pub fn marked(last: usize, marks: &[(f64, &str)]) -> Self {
        let marks = marks
            .iter()
            .map(|&(at, text)| (at, shortened(text, LONGEST)));
        Self {
            ticks: Ticks::Marks(marks.collect()),
            ..Self::counting("", last)
        }
    }

    /// An axis for whole numbers from `first` to `last`.
    pub fn counting_from(title: &str, first: usize, last: usize) -> Self {
        Self {
            title: title.into(),
            range: first as f64 - 0.5..last as f64 + 0.5,
            unit: 1.0,
            ticks: Ticks::Whole,
        }
    }

    /// An axis for `logarithms` to base ten.
    pub fn powers(title: &str, logarithms: &[f64]) -> Self {
        let low = logarithms.iter().copied().fold(0.0, f64::min);
        let high = logarithms.iter().copied().fold(low, f64::max);
        Self {
            title: title.into(),
            range: low.floor() - 0.2..high.ceil().max(low.floor() + 1.0) + 0.2,
            unit: 1.0,
            ticks: Ticks::Powers,
        }
    }

    /// An axis on which name k has the stretch from k to k + 1. It runs rightwards or downwards.
    pub fn names(names: impl IntoIterator<Item: AsRef<str>>, longest: usize) -> Self {
        let names = Vec::from_iter(
            names
                .into_iter()
                .map(|name| shortened(name.as_ref(), longest)),
        );
        Self {
            title: String::new(),
            range: 0.0..names.len() as f64,
            unit: 1.0,
            ticks: Ticks::Names(names),
        }
    }

    fn tick(&self, at: f64) -> String {
        let is_whole = (at - at.round()).abs() < 1e-6;
        match self.ticks {
            Ticks::Numbers => ((at * 1e9).round() / 1e9 + 0.0).to_string(),
            Ticks::Whole if is_whole => (at.round() + 0.0).to_string(),
            Ticks::Powers if is_whole => format!("1e{}", at.round() + 0.0),
            _ => String::new(),
        }
    }

    fn tick_count(&self) -> usize {
        match self.ticks {
            Ticks::Numbers => 9,
            Ticks::Whole | Ticks::Powers => {
                ((self.range.end - self.range.start) as usize).clamp(2, 8)
            }
            Ticks::Names(_) | Ticks::Marks(_) => 0,
        }
    }

    /// The room that the widest name takes, if the axis has names.
    pub fn name_room(&self) -> Option<i32> {
        let Ticks::Names(names) = &self.ticks else {
            return None;
        };
        names.iter().map(|name| text_width(name) + 10).max()
    }

    /// How far along the axis `value` is, from 0 to 1.
    fn share(&self, value: f64) -> f64 {
        (value / self.unit - self.range.start) / (self.range.end - self.range.start)
    }

    /// As many names as fit along `length` pixels, with their positions.
    fn spaced_names(&self, length: i32) -> impl Iterator<Item = (f64, &String)> {
        let names = match &self.ticks {
            Ticks::Names(names) => &names[..],
            _ => &[],
        };
        let every = |pitch: i32| names.len().div_ceil((length / pitch).max(1) as usize);
        let step = if every(NAME_PITCH) > 1 {
            every(2 * NAME_PITCH)
        } else {
            1
        };
        names
            .iter()
            .enumerate()
            .step_by(step)
            .map(|(k, name)| (k as f64 + 0.5, name))
    }
}

/// A pair of axes that have been drawn, and the rectangle between them.
pub struct Frame<'a, 'b> {
    /// The whole figure.
    pub area: &'a Area<'b>,
    /// The rectangle's columns and rows of pixels.
    pub pixels: (Range<i32>, Range<i32>),
    x: Axis,
    y: Axis,
}

impl<'a, 'b> Frame<'a, 'b> {
    /// Draws the axes.
    pub fn new(area: &'a Area<'b>, x: Axis, y: Axis) -> Drawn<Self> {
        Self::with_margin(area, x, y, 0)
    }

    /// The same round a square, so that angles are true.
    pub fn square(area: &'a Area<'b>, x: Axis, y: Axis) -> Drawn<Self> {
        let (width, height) = area.dim_in_pixel();
        Self::with_margin(area, x, y, (width as i32 - height as i32 - 28) / 2)
    }

    fn with_margin(area: &'a Area<'b>, x: Axis, y: Axis, margin: i32) -> Drawn<Self> {
        let left = y.name_room().unwrap_or(62);
        let width = area.dim_in_pixel().0 as i32 - left - 24;
        let upright = x
            .name_room()
            .filter(|&room| room as f64 * x.range.end > width as f64);
        let mut chart = ChartBuilder::on(area)
            .margin_top(8)
            .margin_bottom(6)
            .margin_left(margin)
            .margin_right(margin + 24)
            .x_label_area_size(upright.or(x.name_room().map(|_| 24)).unwrap_or(44))
            .y_label_area_size(left)
            .build_cartesian_2d(x.range.clone(), y.range.clone())?;
        let (x_tick, y_tick) = (|at: &f64| x.tick(*at), |at: &f64| y.tick(*at));
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(RULE)
            .axis_style(FAINT)
            .label_style(font(FAINT, HPos::Center))
            .axis_desc_style(font(INK, HPos::Center))
            .x_labels(x.tick_count())
            .y_labels(y.tick_count())
            .x_label_formatter(&x_tick)
            .y_label_formatter(&y_tick)
            .x_desc(&x.title)
            .y_desc(&y.title)
            .draw()?;
        let pixels = chart.plotting_area().get_pixel_range();
        let frame = Self { area, pixels, x, y };
        frame.write_names(upright.is_some())?;
        frame.write_marks()?;
        Ok(frame)
    }

    fn write_names(&self, upright: bool) -> Drawn {
        let (across, down) = &self.pixels;
        for (at, name) in self.x.spaced_names(across.len() as i32) {
            let (style, drop) = match upright {
                true => (
                    font(INK, HPos::Right).transform(FontTransform::Rotate270),
                    6,
                ),
                false => (font(INK, HPos::Center), 12),
            };
            self.area
                .draw_text(name, &style, (self.at(at, 0.0).0, down.end + drop))?;
        }
        for (at, name) in self.y.spaced_names(down.len() as i32) {
            let place = (across.start - 6, self.at(0.0, at).1);
            self.area.draw_text(name, &font(INK, HPos::Right), place)?;
        }
        Ok(())
    }

    fn write_marks(&self) -> Drawn {
        let Ticks::Marks(marks) = &self.x.ticks else {
            return Ok(());
        };
        let (bottom, mut free) = (self.pixels.1.end, 0);
        for (at, text) in marks {
            let (x, half) = (self.at(*at, 0.0).0, text_width(text) / 2);
            if x - half >= free && x + half <= self.area.dim_in_pixel().0 as i32 {
                self.area
                    .draw(&PathElement::new([(x, bottom), (x, bottom + 5)], FAINT))?;
                self.area
                    .draw_text(text, &font(FAINT, HPos::Center), (x, bottom + 16))?;
                free = x + half + NAME_PITCH;
            }
        }
        Ok(())
    }

    /// Where a point of the data is.
    pub fn at(&self, x: f64, y: f64) -> Pixel {
        let place = |pixels: &Range<i32>, share: f64| {
            pixels.start + (share.clamp(0.0, 1.0) * (pixels.len() - 1) as f64).round() as i32
        };
        let down = match self.y.ticks {
            Ticks::Names(_) => self.y.share(y),
            _ => 1.0 - self.y.share(y),
        };
        (
            place(&self.pixels.0, self.x.share(x)),
            place(&self.pixels.1, down),
        )
    }

    /// Draws a line through points of the data. Infinity is the edge of the frame.
    pub fn line(
        &self,
        points: impl IntoIterator<Item = (f64, f64)>,
        style: impl Into<ShapeStyle>,
    ) -> Drawn {
        let pixels = Vec::from_iter(points.into_iter().map(|(x, y)| self.at(x, y)));
        self.area.draw(&PathElement::new(pixels, style))
    }

    /// Draws a line across the frame at `y`.
    pub fn level(&self, y: f64, colour: RGBColor) -> Drawn {
        self.line([(f64::NEG_INFINITY, y), (f64::INFINITY, y)], colour)
    }

    /// Draws a line up the frame at `x`.
    pub fn upright(&self, x: f64, colour: RGBColor) -> Drawn {
        self.line([(x, f64::NEG_INFINITY), (x, f64::INFINITY)], colour)
    }

    /// Fills the rectangle between two points of the data, at least a pixel each way.
    pub fn bar(&self, from: (f64, f64), to: (f64, f64), colour: RGBColor) -> Drawn {
        let (a, b) = (self.at(from.0, from.1), self.at(to.0, to.1));
        let corner = (a.0.min(b.0), a.1.min(b.1));
        let opposite = (
            a.0.max(b.0).max(corner.0 + 1),
            a.1.max(b.1).max(corner.1 + 1),
        );
        self.area
            .draw(&Rectangle::new([corner, opposite], colour.filled()))
    }
}

/// Draws dots, smaller and fainter the more there are. Dot i has the tooltip `name(i)`.
pub fn dots(area: &Area, dots: &[(Pixel, RGBColor)], name: impl Fn(usize) -> String) -> Drawn {
    (0..dots.len()).for_each(|i| area.tips.dot(shortened(&name(i), 4 * LONGEST)));
    let (radius, opacity) = match dots.len() {
        0..100 => (4, 0.85),
        100..600 => (3, 0.7),
        _ => (2, 0.6),
    };
    let dot =
        |&(at, colour): &(Pixel, RGBColor)| Circle::new(at, radius, colour.mix(opacity).filled());
    dots.iter().try_for_each(|each| area.draw(&dot(each)))
}
