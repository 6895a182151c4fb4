//! Whether the first and last rows belong with the rest. Wavelengths, codes, totals and footers
//! lie there, and one such row can swamp every variance.
//!
//! No one sign tells them from data: an outlier is far from the rest, a control has a label of
//! its own, and a company may be called Total. So a row stops the program only if it shows two of
//! the [`signs`](Row::signs). What is beyond doubt is left out with a note: a labelled row that
//! holds the sums of the others, and text under the table that is padded to its width.

use std::collections::VecDeque;

use stats::MatRef;

use super::body::{Block, Cells, FIRST_ROWS};
use super::cell::{Cell, to_text};
use super::error::Error;
use super::layout::Layout;
use super::options::Lines;
use super::records::{Record, Records};
use super::stretch::Stretch;
use crate::terminal::note;

/// So many rows are kept at each end, and so many columns at each side.
const KEPT: usize = FIRST_ROWS;
/// At most this many rows at one end are doubted together.
const DEEPEST: usize = 8;
/// Beside fewer rows than this a sign comes by chance too often, so one more is needed.
const FEWEST_ROWS: usize = 5;
/// Rounded cells need not add up to their rounded total.
const TOLERANCE: f64 = 0.005;
const SUMMARY: &str = "it is labelled as a summary";
const FAR: &str = "its numbers are far from the others";
const SUMMARIES: &str = "total totals totale totaal totaux subtotal sum summe gesamt 合计 合計 \
                         mean average median sd std stdev min max count";

/// A row, as far as it lies in the columns that are watched.
struct Row {
    line: u64,
    is_apart: bool,
    /// NaN where there is no number.
    values: Vec<f64>,
    forms: Vec<u8>,
    /// Its words, and its cells in the columns that are not read.
    label: Vec<u8>,
}

/// The two ends of a table.
pub struct Edges<'a> {
    layout: &'a Layout<'a>,
    /// Which of the columns that are read are watched, and the sum and count of each one's numbers.
    watched: Vec<usize>,
    sums: Vec<[f64; 2]>,
    /// The first rows, and the last up to the last with a number. Both go from the edge inwards.
    ends: [VecDeque<Row>; 2],
    footer: Option<u64>,
    /// The last rows so far that came plain: the number, text and values of each one's line. They
    /// are split only if no more such rows take their place.
    waiting: VecDeque<(u64, Vec<u8>, Vec<f64>)>,
}

impl<'a> Edges<'a> {
    /// Before any row is seen.
    pub fn new(layout: &'a Layout) -> Self {
        let width = layout.selection.wanted.len();
        let watched = Vec::from_iter((0..width).filter(|k| *k < KEPT || k + KEPT >= width));
        Self {
            layout,
            sums: vec![[0.0; 2]; watched.len()],
            watched,
            ends: Default::default(),
            footer: None,
            waiting: VecDeque::new(),
        }
    }

    /// Takes in the next rows, if they are those of a text.
    pub fn add(&mut self, block: &Block) -> Result<(), Error> {
        match block.cells {
            Cells::Text(records) => {
                self.split_waiting()?;
                self.add_to_ends(records, block.values);
            }
            Cells::Plain(stretch, ..) => self.add_plain(stretch, block.values),
            _ => return Ok(()),
        }
        self.add_to_sums(block);
        Ok(())
    }

    /// Plain rows are never among the first.
    fn add_plain(&mut self, stretch: &Stretch, values: MatRef<f64>) {
        let (text, count) = (&stretch.text[..], stretch.lines.min(KEPT));
        let mut ends = memchr::memrchr_iter(b'\n', text);
        let mut start = ends.nth(count).map_or(0, |end| end + 1);
        for (i, line) in (0..stretch.lines)
            .zip(stretch.first_line..)
            .skip(stretch.lines - count)
        {
            let row = values.t().col(i);
            let oldest = (self.waiting.len() == KEPT).then(|| self.waiting.pop_front());
            let (_, mut bytes, mut values) = oldest.flatten().unwrap_or_default();
            let length = memchr::memchr(b'\n', &text[start..]).map_or(0, |end| end + 1);
            text[start..][..length].clone_into(&mut bytes);
            row.clone_into(&mut values);
            self.waiting.push_back((line, bytes, values));
            start += length;
        }
    }

    fn split_waiting(&mut self) -> Result<(), Error> {
        if self.waiting.is_empty() {
            return Ok(());
        }
        let waiting = std::mem::take(&mut self.waiting);
        let text = Vec::from_iter(waiting.iter().flat_map(|(_, text, _)| text).copied());
        let (mut records, mut record) = (
            Records::new(&text[..], self.layout.separator, 1),
            Record::default(),
        );
        for (line, _, values) in &waiting {
            records.read(&mut record)?;
            record.line = *line;
            self.add_to_ends(&[&record], MatRef::from(&values[..]).t());
        }
        Ok(())
    }

    fn add_to_sums(&mut self, block: &Block) {
        let (m, n) = block.values.shape();
        let (left, right) = self.sums.split_at_mut(n.min(KEPT));
        let sides = [
            block.values.cols(..left.len()),
            block.values.cols(n - right.len()..),
        ];
        for (sums, side) in [left, right]
            .into_iter()
            .zip(sides)
            .filter(|(sums, _)| !sums.is_empty())
        {
            if block.has_gaps {
                (0..m).for_each(|i| add(sums, side.t().col(i), 1.0));
                continue;
            }
            for ([sum, count], more) in sums.iter_mut().zip(side.column_sums()) {
                (*sum, *count) = (*sum + more, *count + m as f64);
            }
        }
    }

    fn add_to_ends(&mut self, records: &[&Record], values: MatRef<f64>) {
        let layout = self.layout;
        let row = |i: usize| Row::new(records[i], |k| values[(i, k)], &self.watched, layout);
        let has_number = |record: &&Record| record.fields.iter().any(|f| layout.is_number(f));
        let end = records.iter().rposition(has_number).map_or(0, |i| i + 1);
        let [head, tail] = &mut self.ends;
        head.extend((0..records.len().min(KEPT - head.len())).map(row));
        (end.saturating_sub(KEPT)..end).for_each(|i| tail.push_front(row(i)));
        tail.truncate(KEPT);

        let is_padded = |&i: &usize| records[i].filled() < layout.columns.len();
        let mut below = (end..records.len()).filter(is_padded).map(row);
        let text = || Some(below.find(|row| row.is_text_under(tail))?.line);
        self.footer = self.footer.filter(|_| end == 0).or_else(text);
    }

    /// The lines that are surely not data, unless others are in doubt.
    pub fn settle(mut self) -> Result<Vec<Lines>, Error> {
        self.split_waiting()?;
        let (options, mut not_data) = (self.layout.options, Vec::new());
        if options.keep_edges {
            return Ok(not_data);
        } else if let Some(line) = self.footer {
            note(format!(
                "skipped the text under the table, from line {line}"
            ));
            not_data.push(line..=u64::MAX);
            self.ends[0].retain(|row| row.line < line);
        }
        // With --no-header the user has said that the top is data.
        let sides = || (usize::from(options.no_header)..2).rev();
        for side in sides() {
            let Some(row) = self.ends[side].front().filter(|row| row.is_summary()) else {
                continue;
            };
            let (line, sums) = (row.line, self.sums_without(side, 1));
            if row.mostly(1, |k| row.is_sum(k, sums[k][0])) {
                note(format!(
                    "left out line {line}, which holds the totals of the other rows"
                ));
                not_data.push(line..=line);
                self.sums = sums;
                (self.ends.iter_mut()).for_each(|rows| rows.retain(|row| row.line != line));
            }
        }
        let has_labels = self.ends.iter().flatten().any(|row| !row.label.is_empty());
        for side in sides().rev().filter(|_| has_labels || !options.is_matrix) {
            self.check(side)?;
        }
        Ok(not_data)
    }

    /// Refuses the outermost rows of a side if each shows a sign, and one of them shows enough.
    fn check(&self, side: usize) -> Result<(), Error> {
        let rows = Vec::from_iter(&self.ends[side]);
        let at_top @ [_, may_be_header] = [side == 0, side == 0 && !self.layout.has_header];
        for depth in (1..=DEEPEST.min(rows.len().saturating_sub(1) / 2)).rev() {
            let ((edge, rest), sums) = (rows.split_at(depth), self.sums_without(side, depth));
            let signs = edge.iter().map(|row| row.signs(rest, &sums, at_top));
            let signs: Option<Vec<_>> = signs.map(|all| (!all.is_empty()).then_some(all)).collect();
            let Some(mut signs) = signs.into_iter().flatten().max_by_key(Vec::len) else {
                continue;
            };
            let is_few = rest.len() < FEWEST_ROWS;
            if signs.len() < 2 + usize::from(is_few) {
                if depth == 1 && (signs.contains(&SUMMARY) || signs.contains(&FAR) && !is_few) {
                    let (line, sign) = (edge[0].line, signs[0]);
                    note(format!(
                        "line {line} is used as data, although {sign}; \
                         --drop-lines {line} leaves it out"
                    ));
                }
                continue;
            }
            signs.dedup();
            let (a, b, signs) = (edge[0].line, edge[depth - 1].line, signs.join("; "));
            let (first, last) = (a.min(b), a.max(b));
            let to = |word| match depth {
                1 => first.to_string(),
                _ => format!("{first}{word}{last}"),
            };
            let (subject, lines) = (to(" to line "), to("-"));
            let verb = if depth == 1 { "does" } else { "do" };
            let as_names = match may_be_header {
                true => format!("--header to name the columns by line {first}, "),
                false => String::new(),
            };
            return Err(Error::Strangers(format!(
                "line {subject} {verb} not seem to belong with the other rows ({signs}); give \
                 --drop-lines {lines} if that is not data, {as_names}or --keep-edges if it is data"
            )));
        }
        Ok(())
    }

    fn sums_without(&self, side: usize, depth: usize) -> Vec<[f64; 2]> {
        let mut sums = self.sums.clone();
        for row in self.ends[side].range(..depth) {
            add(&mut sums, &row.values, -1.0);
        }
        sums
    }
}

impl Row {
    fn new(
        record: &Record,
        value: impl Fn(usize) -> f64,
        watched: &[usize],
        layout: &Layout,
    ) -> Self {
        let (wanted, left_out) = (&layout.selection.wanted, &layout.selection.left_out);
        let cell = |&k: &usize| record.cell(wanted[k]);
        let is_word = |k: &&usize| value(**k).is_nan() && layout.cells.read(cell(k)) == Cell::Word;
        let unread = (0..left_out.len().min(KEPT)).filter(|&j| left_out[j].is_some());
        let words = watched.iter().filter(is_word).map(cell);
        let label = Vec::from_iter(unread.map(|j| record.cell(j)).chain(words));
        Self {
            line: record.line,
            is_apart: record.is_apart,
            values: watched.iter().map(|&k| value(k)).collect(),
            forms: watched.iter().map(cell).map(form).collect(),
            label: label.join(&b' '),
        }
    }

    /// The ways in which the row differs from the `rest`, which are its nearest, and from the
    /// `sums` of all the others. A sign that is enough by itself is listed twice.
    fn signs(&self, rest: &[&Self], sums: &[[f64; 2]], at_top: [bool; 2]) -> Vec<&'static str> {
        let [is_top, may_be_header] = at_top;
        let alone = |test: fn(&Self) -> bool| test(self) && !rest.iter().any(|row| test(row));
        let column = |k: usize| rest.iter().map(move |row| row.values[k]);
        let is_new_label = rest.iter().all(|row| form(&row.label) != form(&self.label));
        let is_new = |k: usize| rest.iter().all(|row| row.forms[k] != self.forms[k]);
        let is_mean = |k: usize| {
            let (low, high) = range(column(k));
            (self.values[k] - sums[k][0] / sums[k][1]).abs() < 0.02 * (high - low)
        };
        // Where values double, each is the sum of those before it.
        let is_sum = |k: usize| {
            let (next, sum) = (rest[0], sums[k][0]);
            self.is_sum(k, sum)
                && column(k).all(|x| x.is_nan() || x.abs() < sum.abs())
                && !next.is_sum(k, sum - next.values[k])
        };
        let far = |least, times| self.mostly(least, |k| is_far(self.values[k], column(k), times));
        let is_series = self.numbers().count() >= 6 && alone(Self::is_sorted);
        let (are_sums, sorted) = (self.mostly(2, is_sum), "its numbers are in order");
        let is_fuller = |row: &&Self| 2 * self.numbers().count() < row.numbers().count();
        let (are_few, are_new) = (rest.iter().all(is_fuller), self.mostly(2, is_new));
        let are_means = self.is_summary() && self.mostly(1, is_mean);
        let signs = [
            (is_new_label, "its label has another form"),
            (alone(Self::is_summary), SUMMARY),
            (!is_top && alone(|row| row.is_apart), "it follows a blank"),
            (are_few, "it lacks most numbers"),
            (are_new, "its numbers are written differently"),
            (are_means, "it holds the means"),
            (are_sums, "it holds the sums"),
            (are_sums, "it holds the sums"),
            (is_series, sorted),
            (is_series && is_top && self.numbers().count() >= 12, sorted),
            (far(1, 1.0), FAR),
            (may_be_header && far(3, 100.0), FAR),
        ];
        Vec::from_iter(signs.iter().filter(|sign| sign.0).map(|sign| sign.1))
    }

    /// Whether this row, which has no numbers, is no mere row of gaps under the `data`.
    fn is_text_under(&self, data: &VecDeque<Self>) -> bool {
        let all = |test: &dyn Fn(&Self) -> bool| !data.is_empty() && data.iter().all(test);
        self.is_apart && all(&|row| !row.is_apart)
            || form(&self.label) != 0 && all(&|row| form(&row.label) != form(&self.label))
            || all(&|row| self.label.len() > 2 * row.label.len().max(6))
    }

    /// Whether `test` holds in the columns of half its numbers, and of no fewer than `least`.
    fn mostly(&self, least: usize, test: impl Fn(usize) -> bool) -> bool {
        let passing = (0..self.values.len()).filter(|&k| !self.values[k].is_nan() && test(k));
        passing.count() >= self.numbers().count().div_ceil(2).max(least)
    }

    fn numbers(&self) -> impl Iterator<Item = &f64> {
        self.values.iter().filter(|x| !x.is_nan())
    }

    fn is_sum(&self, k: usize, sum: f64) -> bool {
        (self.values[k] - sum).abs() < TOLERANCE * self.values[k].abs()
    }

    fn is_sorted(&self) -> bool {
        self.numbers().is_sorted_by(|a, b| a < b) || self.numbers().is_sorted_by(|a, b| a > b)
    }

    fn is_summary(&self) -> bool {
        let label = to_text(&self.label).to_lowercase();
        let mut words = label.split(|c: char| !c.is_alphabetic());
        words.any(|word| SUMMARIES.split(' ').any(|summary| summary == word))
    }
}

fn add(sums: &mut [[f64; 2]], values: &[f64], sign: f64) {
    for ([sum, count], &x) in sums.iter_mut().zip(values) {
        let [x, one] = if x.is_nan() { [0.0; 2] } else { [x, 1.0] };
        (*sum, *count) = (*sum + sign * x, *count + sign * one);
    }
}

/// A bit each for whether `cell` has a digit, a letter, a colon, and a decimal mark before a digit.
fn form(cell: &[u8]) -> u8 {
    let bit = |(i, byte): (usize, &u8)| match byte {
        b'0'..=b'9' if i > 0 && b".,".contains(&cell[i - 1]) => 1 | 8,
        b'0'..=b'9' => 1,
        b'A'..=b'Z' | b'a'..=b'z' | 0x80.. => 2,
        b':' => 4,
        _ => 0,
    };
    (cell.iter().enumerate()).fold(0, |all, byte| all | bit(byte))
}

/// The least and the greatest of `values` that are not NaN.
fn range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let widen = |(low, high): (f64, f64), x| (low.min(x), high.max(x));
    values.fold((f64::NAN, f64::NAN), widen)
}

/// Whether `x` is outside the `others` by more than `times` their range. The largest of sorted
/// sizes often is, so sizes must also be outside by more than their range on a scale of ratios.
fn is_far(x: f64, others: impl Iterator<Item = f64> + Clone, times: f64) -> bool {
    let sign = (x - range(others.clone()).0).signum();
    let (x, others) = (sign * x, others.map(|y| sign * y));
    let ((low, high), (least, _)) = (range(others.clone()), range(others.filter(|y| *y > 0.0)));
    high > low && x - high > times * (high - low) && (low < 0.0 || x / high > high / least)
}
