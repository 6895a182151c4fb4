//! The results as text: a header, the table of times, and those of means and of phases.

use super::{Phase, Report, Row, Style};
use crate::cases::Solver;
use crate::name;
use crate::peers::Peer;
use comfy_table::presets::{ASCII_MARKDOWN, NOTHING};
use comfy_table::{CellAlignment, Table};
use std::collections::BTreeSet;

const BLANK: &str = "-";
const FAILED: &str = "FAILED";

/// A heading and the cells under it.
struct Column {
    heading: String,
    cells: Vec<Option<String>>,
    alignment: CellAlignment,
}

fn numbers<R>(heading: &str, rows: &[R], cell: impl Fn(&R) -> Option<String>) -> Column {
    Column {
        heading: heading.to_owned(),
        cells: rows.iter().map(cell).collect(),
        alignment: CellAlignment::Right,
    }
}

fn words<R>(heading: &str, rows: &[R], cell: impl Fn(&R) -> Option<String>) -> Column {
    let alignment = CellAlignment::Left;
    Column {
        alignment,
        ..numbers(heading, rows, cell)
    }
}

impl Report {
    /// The header, the tables and the failures.
    pub fn tables(&self, style: Style) -> String {
        let (settings, varying): (Vec<_>, Vec<_>) = settings(&self.rows.iter().collect::<Vec<_>>())
            .into_iter()
            .partition(Column::is_constant);
        let fixed = settings.iter().filter_map(|c| {
            Some(format!(
                "{} {}",
                c.heading,
                c.cells.iter().flatten().next()?
            ))
        });
        let mut header = self.notes.clone();
        header.push(fixed.collect::<Vec<_>>().join(", "));
        let varying: Vec<String> = varying.into_iter().map(|column| column.heading).collect();
        let parts = [
            list(header),
            render(self.times(&varying), style),
            render(self.means(), style),
            render(self.phases(&varying), style),
            list(self.failures()),
        ];
        let parts: Vec<String> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        parts.join("\n\n")
    }

    fn times(&self, varying: &[String]) -> Vec<Column> {
        let rows: &[&Row] = &self.rows.iter().collect::<Vec<_>>();
        let mut columns = identity(rows, varying);
        columns.push(numbers("time", rows, |row| {
            Some(time_or_failed(row.seconds))
        }));
        let peers: BTreeSet<Peer> = rows
            .iter()
            .flat_map(|row| &row.peers)
            .map(|p| p.peer)
            .collect();
        for peer in peers {
            columns.push(numbers(&name(&peer), rows, |row| {
                let result = row.peers.iter().find(|result| result.peer == peer)?;
                Some(time_or_failed(result.seconds))
            }));
        }
        columns.extend([
            numbers("ratio", rows, |row| row.ratio().map(factor)),
            numbers("residual", rows, |row| row.residual.map(error)),
            numbers("orthog.", rows, |row| row.orthogonality.map(error)),
            numbers("memory", rows, |row| row.bytes.map(bytes)),
            numbers("LAPACK's", rows, |row| row.lapack_bytes.map(bytes)),
        ]);
        columns
    }

    fn means(&self) -> Vec<Column> {
        let groups = &self.groups();
        let or_failed = |ratio: Option<f64>| Some(ratio.map_or(FAILED.to_owned(), factor));
        vec![
            words("suite", groups, |group| Some(group.label.clone())),
            numbers("rows", groups, |group| Some(group.rows.len().to_string())),
            numbers("geometric mean", groups, |group| {
                or_failed(group.geometric_mean())
            }),
            numbers("worst", groups, |group| or_failed(group.worst().ratio())),
            words("worst row", groups, |group| {
                Some(group.worst().trial.case.to_string())
            }),
        ]
    }

    fn phases(&self, varying: &[String]) -> Vec<Column> {
        let lines = self
            .rows
            .iter()
            .flat_map(|row| row.phases.iter().map(move |phase| (row, phase)));
        let lines: &[(&Row, &Phase)] = &lines.collect::<Vec<_>>();
        let total = |row: &Row| row.phases.iter().map(|phase| phase.seconds).sum::<f64>();
        let mut columns = identity(
            &lines.iter().map(|line| line.0).collect::<Vec<_>>(),
            varying,
        );
        let limit = |cell: Option<String>| cell.or(Some(BLANK.to_owned()));
        columns.extend([
            words("phase", lines, |(_, phase)| Some(phase.name.clone())),
            numbers("time", lines, |(_, phase)| Some(time(phase.seconds))),
            numbers("share", lines, |(row, phase)| {
                Some(format!("{:.0}%", 100.0 * phase.seconds / total(row)))
            }),
            numbers("limit", lines, |(_, phase)| {
                limit(phase.limit_seconds.map(time))
            }),
            numbers("over limit", lines, |(_, phase)| {
                limit(phase.limit_seconds.map(|l| factor(phase.seconds / l)))
            }),
        ]);
        columns
    }

    fn failures(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for row in &self.rows {
            let input = row
                .trial
                .input
                .map_or(String::new(), |input| name(&input) + " ");
            let place = format!("{} {input}{}", name(&row.trial.precision), row.trial.case);
            let ours = row
                .failure
                .iter()
                .map(|why| format!("Scree {}: {why}", name(&row.solver)));
            let theirs = row.peers.iter().flat_map(|p| {
                p.failures
                    .iter()
                    .map(|why| format!("{} {why}", name(&p.peer)))
            });
            for line in ours
                .chain(theirs)
                .map(|why| format!("{FAILED} {place}, {why}"))
            {
                if !lines.contains(&line) {
                    lines.push(line);
                }
            }
        }
        lines
    }
}

impl Column {
    fn is_constant(&self) -> bool {
        self.cells.iter().flatten().collect::<BTreeSet<_>>().len() <= 1
    }
}

/// The columns that move to the header when every row agrees.
fn settings(rows: &[&Row]) -> Vec<Column> {
    vec![
        words("type", rows, |row| Some(name(&row.trial.precision))),
        numbers("threads", rows, |row| Some(row.threads.to_string())),
        words("input", rows, |row| row.trial.input.as_ref().map(name)),
        words("layout", rows, |row| {
            Some(name(&row.trial.layout).replace("-major", ""))
        }),
    ]
}

/// The columns that say what a row is.
fn identity(rows: &[&Row], varying: &[String]) -> Vec<Column> {
    let mut columns = vec![
        words("suite", rows, |row| Some(name(&row.trial.case.suite))),
        words("op", rows, |row| Some(name(&row.trial.case.op))),
        numbers("size", rows, |row| Some(row.trial.case.size())),
    ];
    columns.extend(
        settings(rows)
            .into_iter()
            .filter(|column| varying.contains(&column.heading)),
    );
    columns.push(words("solver", rows, |row| {
        match (row.solver, &row.method) {
            (Solver::Auto, Some(method)) => Some(format!("auto: {method}")),
            (Solver::Auto, None) => None,
            (solver, _) => Some(name(&solver)),
        }
    }));
    columns
}

/// The table of the columns that have anything in them.
fn render(mut columns: Vec<Column>, style: Style) -> String {
    columns.retain(|column| column.cells.iter().any(Option::is_some));
    let Some(first) = columns.first() else {
        return String::new();
    };
    let mut table = Table::new();
    table.load_style(if style == Style::Markdown {
        ASCII_MARKDOWN
    } else {
        NOTHING
    });
    table.set_header(columns.iter().map(|column| &column.heading));
    for i in 0..first.cells.len() {
        table.add_row(
            columns
                .iter()
                .map(|column| column.cells[i].as_deref().unwrap_or(BLANK)),
        );
    }
    for (drawn, column) in table.column_iter_mut().zip(&columns) {
        drawn.set_cell_alignment(column.alignment);
    }
    table.trim_fmt()
}

fn list(lines: Vec<String>) -> String {
    let items = lines
        .iter()
        .filter(|line| !line.is_empty())
        .map(|line| format!("- {line}"));
    items.collect::<Vec<_>>().join("\n")
}

fn time_or_failed(seconds: Option<f64>) -> String {
    seconds.map_or(FAILED.to_owned(), time)
}

fn time(seconds: f64) -> String {
    scaled(seconds * 1e9, ["ns", "µs", "ms", "s"])
}

fn bytes(count: usize) -> String {
    scaled(count as f64, ["B", "kB", "MB", "GB"])
}

/// Three figures, in the largest of these units (each a thousand of the last) that leaves a whole part.
fn scaled(x: f64, units: [&str; 4]) -> String {
    let step = (0..3)
        .take_while(|&step| x >= 999.5 * 1e3_f64.powi(step))
        .count();
    let x = x / 1e3_f64.powi(step as i32);
    let decimals = if units[step] == "B" {
        0
    } else {
        usize::from(x < 99.95) + usize::from(x < 9.995)
    };
    format!("{x:.decimals$} {}", units[step])
}

fn factor(ratio: f64) -> String {
    format!("{ratio:.2}×")
}

fn error(ratio: f64) -> String {
    if ratio == 0.0 || (0.01..1e3).contains(&ratio) {
        format!("{ratio:.2}")
    } else {
        format!("{ratio:.0e}")
    }
}
