//! The colours of the plots. `style.css` swaps the first four for a dark page; the rest suit both.

use plotters::style::RGBColor;

/// The background.
pub const PAPER: RGBColor = RGBColor(0xFF, 0xFF, 0xFF);
/// Text and arrows.
pub const INK: RGBColor = RGBColor(0x20, 0x24, 0x28);
/// Axes and lesser text.
pub const FAINT: RGBColor = RGBColor(0x5C, 0x66, 0x70);
/// Grid lines.
pub const RULE: RGBColor = RGBColor(0xE3, 0xE6, 0xEA);

/// Data, and values under zero.
pub const BLUE: RGBColor = RGBColor(0x2F, 0x86, 0xD6);
/// What is to stand out, and values over zero.
pub const ORANGE: RGBColor = RGBColor(0xE0, 0x6A, 0x1B);
/// What is left over.
pub const GREY: RGBColor = RGBColor(0x92, 0x98, 0x9F);

/// Groups that have no order.
pub const GROUPS: [RGBColor; 10] = [
    BLUE,
    ORANGE,
    RGBColor(0x12, 0xA0, 0x7A),
    RGBColor(0xCC, 0x62, 0xB0),
    RGBColor(0xD1, 0xAE, 0x12),
    RGBColor(0x7D, 0x5F, 0xE0),
    RGBColor(0x3F, 0xC6, 0xDC),
    RGBColor(0xD6, 0x2F, 0x45),
    RGBColor(0x86, 0xBD, 0x3A),
    RGBColor(0x9A, 0x6B, 0x45),
];

/// Ranges of a number, from low to high.
pub const STEPS: [RGBColor; 5] = [
    RGBColor(0x6F, 0x4F, 0xD0),
    BLUE,
    RGBColor(0x12, 0xA0, 0x7A),
    RGBColor(0xD1, 0xAE, 0x12),
    RGBColor(0xE0, 0x4B, 0x1B),
];
