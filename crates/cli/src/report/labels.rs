//! Names beside points and arrows, each in the nearest free place or else left out.

use std::f64::consts::TAU;

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Drawn, Frame, Pixel, font};
use super::colours::FAINT;
use crate::terminal::printable;

/// The most characters of a name beside a mark, or along an axis.
pub const LONGEST: usize = 22;
const HALF_HEIGHT: i32 = 7;
/// Names keep this many pixels between them.
const APART: Pixel = (4, 2);
/// How far from its arrow a name may be, with a line to join them.
const REACHES: [i32; 10] = [4, 16, 28, 42, 58, 76, 94, 112, 130, 150];
/// Turns from the best direction, as parts of a circle, in the order in which they are tried.
const TURNS: [f64; 12] = [
    0.0, 0.06, -0.06, 0.125, -0.125, 0.19, -0.19, 0.25, -0.25, 0.375, -0.375, 0.5,
];

/// A name that is safe to show, and cut to `longest` characters. The end often tells names apart.
pub fn shortened(name: &str, longest: usize) -> String {
    let letters: Vec<_> = printable(name).chars().collect();
    if letters.len() <= longest {
        return letters.into_iter().collect();
    }
    let (head, tail) = (longest - longest / 3 - 1, letters.len() - longest / 3);
    letters[..head]
        .iter()
        .chain(&['…'])
        .chain(&letters[tail..])
        .collect()
}

/// About how many pixels `text` takes. The reader's browser chooses the font, so this errs high.
pub fn text_width(text: &str) -> i32 {
    let width = |c: char| match c {
        'i' | 'l' | 'j' | 't' | 'f' | 'r' | 'I' | '.' | ',' | ' ' | '-' => 4,
        'm' | 'w' | 'M' | 'W' | '…' | '%' => 12,
        'A'..='Z' => 9,
        '0'..='9' | 'b' | 'd' | 'g' | 'h' | 'n' | 'p' | 'q' | 'u' => 8,
        '\u{1100}'.. => 13,
        _ => 7,
    };
    text.chars().map(width).sum::<i32>() + 2
}

/// A rectangle that is taken.
#[derive(Clone, Copy)]
struct Patch {
    centre: Pixel,
    half: Pixel,
}

impl Patch {
    fn meets(&self, other: &Self) -> bool {
        (self.centre.0 - other.centre.0).abs() < self.half.0 + other.half.0
            && (self.centre.1 - other.centre.1).abs() < self.half.1 + other.half.1
    }
}

/// The free space of a figure.
pub struct Labels<'a, 'b> {
    frame: &'a Frame<'a, 'b>,
    names: Vec<Patch>,
    marks: Vec<Patch>,
}

impl<'a, 'b> Labels<'a, 'b> {
    /// All of `frame` but the dots at `dots`.
    pub fn new(frame: &'a Frame<'a, 'b>, dots: impl Iterator<Item = Pixel>) -> Self {
        let marks = dots
            .map(|centre| Patch {
                centre,
                half: (3, 3),
            })
            .collect();
        Self {
            frame,
            names: Vec::new(),
            marks,
        }
    }

    /// Names a dot, if there is room right beside it and away from any dot it could be taken for.
    pub fn dot(&mut self, at: Pixel, name: &str) -> Drawn {
        let name = shortened(name, LONGEST);
        let is_unmistakable = |&(end, patch): &(Pixel, Patch)| {
            let near = Patch {
                centre: end,
                half: (7, 7),
            };
            self.is_clear(&patch)
                && !self
                    .marks
                    .iter()
                    .any(|mark| mark.centre != at && mark.meets(&near))
        };
        let found = self.places(at, 0.0, &name, &[6]).find(is_unmistakable);
        found.map_or(Ok(()), |(_, patch)| self.write(&name, patch, FAINT))
    }

    /// Draws arrows from the origin, and names them. Where dots leave no room, a name covers some.
    pub fn arrows(&mut self, arrows: &[((f64, f64), &str)], colour: RGBColor) -> Drawn {
        let origin = self.frame.at(0.0, 0.0);
        let tip = |(x, y): (f64, f64)| self.frame.at(x, y);
        let tips: Vec<_> = arrows.iter().map(|&(to, _)| tip(to)).collect();
        for (&tip, (_, name)) in tips.iter().zip(arrows) {
            self.arrow(origin, tip, colour)?;
            self.frame
                .area
                .tips
                .line(origin, tip, &shortened(name, 4 * LONGEST));
        }
        for (&tip, (_, name)) in tips.iter().zip(arrows) {
            let (name, angle) = (shortened(name, LONGEST), direction(origin, tip));
            let near = self
                .places(tip, angle, &name, &[4, 16])
                .find(|(_, patch)| self.is_clear(patch));
            let mut anywhere = self.places(tip, angle, &name, &REACHES);
            let found = near.or_else(|| anywhere.find(|(_, patch)| self.is_free(patch)));
            let Some((end, patch)) = found else { continue };
            if (end.0 - tip.0).abs().max((end.1 - tip.1).abs()) > 6 {
                self.frame
                    .area
                    .draw(&PathElement::new([tip, end], FAINT.mix(0.5)))?;
            }
            self.write(&name, patch, colour)?;
        }
        Ok(())
    }

    fn arrow(&mut self, from: Pixel, tip: Pixel, colour: RGBColor) -> Drawn {
        let back = direction(tip, from);
        let head = [tip, step(tip, back - 0.4, 8), step(tip, back + 0.4, 8)];
        self.frame
            .area
            .draw(&PathElement::new([from, tip], colour))?;
        self.frame.area.draw(&Polygon::new(head, colour.filled()))?;
        let length = f64::from(tip.0 - from.0).hypot(f64::from(tip.1 - from.1)) as i32;
        let shaft = (3..length).step_by(6).map(|along| step(tip, back, along));
        self.names.extend(shaft.map(|centre| Patch {
            centre,
            half: (0, 0),
        }));
        Ok(())
    }

    /// Places for `name` round `at`, the best first, each with the point where it is nearest.
    fn places(
        &self,
        at: Pixel,
        angle: f64,
        name: &str,
        reaches: &'static [i32],
    ) -> impl Iterator<Item = (Pixel, Patch)> + use<> {
        let half = (text_width(name) / 2, HALF_HEIGHT);
        let place = move |reach: i32, turn: f64| {
            let angle = angle + turn * TAU;
            let end = step(at, angle, reach);
            let out =
                |along: f64, half: i32| ((2.0 * along).clamp(-1.0, 1.0) * f64::from(half)) as i32;
            let centre = (
                end.0 + out(angle.cos(), half.0),
                end.1 + out(angle.sin(), half.1),
            );
            (end, Patch { centre, half })
        };
        reaches
            .iter()
            .flat_map(move |&reach| TURNS.map(|turn| place(reach, turn)))
    }

    /// Whether `patch` is on the figure, and off every name and arrow.
    fn is_free(&self, patch: &Patch) -> bool {
        let ((across, down), (x, y)) = (&self.frame.pixels, patch.centre);
        let right = self.frame.area.dim_in_pixel().0 as i32;
        (across.start + patch.half.0..right - patch.half.0).contains(&x)
            && (down.start..down.end - patch.half.1).contains(&y)
            && !self.names.iter().any(|name| name.meets(patch))
    }

    /// The same, and off every dot.
    fn is_clear(&self, patch: &Patch) -> bool {
        self.is_free(patch) && !self.marks.iter().any(|mark| mark.meets(patch))
    }

    fn write(&mut self, name: &str, patch: Patch, colour: RGBColor) -> Drawn {
        let half = (patch.half.0 + APART.0, patch.half.1 + APART.1);
        self.names.push(Patch { half, ..patch });
        self.frame
            .area
            .draw_text(name, &font(colour, HPos::Center), patch.centre)
    }
}

fn direction(from: Pixel, to: Pixel) -> f64 {
    f64::from(to.1 - from.1).atan2(f64::from(to.0 - from.0))
}

fn step(from: Pixel, angle: f64, length: i32) -> Pixel {
    let along = |share: f64| (share * f64::from(length)).round() as i32;
    (from.0 + along(angle.cos()), from.1 + along(angle.sin()))
}
