//! Which decimal mark a table uses.
//!
//! `12.5` and `1,234.5` can only have a decimal point, and `12,5` only a comma, so such cells
//! vote. `1,234` fits both. It is a fraction in a table of decimal commas, but it is taken for a
//! thousand only where another cell proves that thousands are grouped, because among decimal
//! points it may as well be a slip of the finger.

use super::number::{self, Mark};
use super::separator::Separator;

/// So many votes are enough. A later cell that disagrees is an error, like one further down.
const ENOUGH_VOTES: usize = 100_000;

/// How a table writes its numbers.
#[derive(Clone, Copy)]
pub struct Notation {
    /// The decimal mark, unless the table leaves it in doubt.
    pub mark: Option<Mark>,
    groups_thousands: bool,
}

impl Notation {
    /// The notation that `--decimal` names.
    pub fn stated(mark: Mark) -> Self {
        Self {
            mark: Some(mark),
            groups_thousands: true,
        }
    }

    /// The notation that `cells` show.
    pub fn of<'a>(cells: impl Iterator<Item = &'a [u8]>, separator: Separator) -> Self {
        let (mut points, mut commas) = (0, 0);
        let (mut groups_thousands, mut in_doubt) = (false, false);
        for cell in cells.filter(|cell| cell.iter().any(|byte| b".,".contains(byte))) {
            let read = |mark| number::parse(cell, mark);
            match (read(Mark::Point), read(Mark::Comma)) {
                (Some(point), None) => {
                    points += 1;
                    groups_thousands |= point.grouped;
                }
                (None, Some(comma)) => {
                    commas += 1;
                    groups_thousands |= comma.grouped;
                }
                // 1.234 is a fraction, except where semicolons hint at a continental spreadsheet.
                (Some(point), Some(comma)) => {
                    in_doubt |= point.grouped || comma.grouped && separator.byte == b';';
                }
                (None, None) => {}
            }
            if points + commas == ENOUGH_VOTES {
                break;
            }
        }
        let mark = if commas > points {
            Mark::Comma
        } else {
            Mark::Point
        };
        Self {
            mark: (points + commas > 0 || !in_doubt).then_some(mark),
            groups_thousands,
        }
    }

    /// The value of `cell`, if it is a number in this notation and beyond doubt.
    pub fn value(self, cell: &[u8]) -> Option<f64> {
        let mark = self.mark.unwrap_or(Mark::Point);
        let reading = number::parse(cell, mark)?;
        let other = || number::parse(cell, mark.other());
        let certain = match self.mark {
            Some(_) => !reading.grouped || self.groups_thousands || other().is_none(),
            None => other() == Some(reading),
        };
        certain.then_some(reading.value)
    }
}
