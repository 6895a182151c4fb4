//! Tooltips, which are SVG's own `<title>` elements and need no script.
//!
//! Plotters cannot write them. So they are noted while a figure is drawn, and put into its markup
//! afterwards: a dot's inside the dot, and any other on an unseen line above its mark.

use std::cell::RefCell;

use super::canvas::Pixel;
use super::page::escaped;

/// Those of one figure.
#[derive(Default)]
pub struct Tips {
    /// One for each circle, in the order in which they are drawn.
    dots: RefCell<Vec<String>>,
    lines: RefCell<String>,
}

impl Tips {
    /// Names the next circle.
    pub fn dot(&self, name: String) {
        self.dots.borrow_mut().push(name);
    }

    /// Names whatever lies along a line.
    pub fn line(&self, (x1, y1): Pixel, (x2, y2): Pixel, name: &str) {
        *self.lines.borrow_mut() += &format!(
            "<path d=\"M{x1} {y1}L{x2} {y2}\" stroke=\"transparent\" stroke-width=\"6\"><title>{}</title></path>\n",
            escaped(name)
        );
    }

    /// `markup` with the tooltips. Its text is escaped, so only a real circle begins like one.
    pub fn added_to(self, markup: &str) -> String {
        let mut pieces = markup.split("<circle ");
        let mut all = pieces.next().unwrap_or_default().to_owned();
        for (piece, name) in pieces.zip(self.dots.into_inner()) {
            let (circle, rest) = piece.split_once("/>").unwrap_or((piece, ""));
            let circle = circle.replace(" stroke=\"none\" stroke-width=\"1\"", "");
            all += &format!(
                "<circle {circle}><title>{}</title></circle>{rest}",
                escaped(&name)
            );
        }
        all.replace("</svg>", &(self.lines.into_inner() + "</svg>"))
    }
}
