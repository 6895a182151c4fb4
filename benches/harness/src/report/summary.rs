//! The ratios of each suite, reduced to a geometric mean and a worst row.

use super::{Report, Row};
use crate::name;

/// The rows of one suite in one setting that have a peer to be compared with.
pub struct Group<'a> {
    /// The suite, type and threads, and whatever else sets it apart from other groups.
    pub label: String,
    pub rows: Vec<&'a Row>,
}

impl<'a> Group<'a> {
    pub fn ratios(&self) -> impl Iterator<Item = (f64, &'a Row)> {
        self.rows
            .iter()
            .filter_map(|&row| Some((row.ratio()?, row)))
    }

    /// None if Scree failed a row: leaving that row out would flatter the mean.
    pub fn geometric_mean(&self) -> Option<f64> {
        let logs: Option<f64> = self.rows.iter().map(|row| row.ratio().map(f64::ln)).sum();
        Some((logs? / self.rows.len() as f64).exp())
    }

    /// A failed row is worse than any other.
    pub fn worst(&self) -> &'a Row {
        let ratio = |row: &Row| row.ratio().unwrap_or(0.0);
        let lower = |a: &'a Row, b: &&'a Row| if ratio(b) < ratio(a) { *b } else { a };
        self.rows.iter().fold(self.rows[0], lower)
    }
}

impl Report {
    pub(super) fn groups(&self) -> Vec<Group<'_>> {
        let mut groups: Vec<Group> = Vec::new();
        let compared = |row: &&Row| row.peers.iter().any(|peer| peer.seconds.is_some());
        for row in self.rows.iter().filter(compared) {
            let label = self.label(row);
            match groups.iter_mut().find(|group| group.label == label) {
                Some(group) => group.rows.push(row),
                None => groups.push(Group {
                    label,
                    rows: vec![row],
                }),
            }
        }
        groups
    }

    fn label(&self, row: &Row) -> String {
        let trial = row.trial;
        let mut parts = vec![
            name(&trial.case.suite),
            name(&trial.precision),
            threads(row.threads),
        ];
        let suite = || {
            self.rows
                .iter()
                .map(|other| other.trial)
                .filter(|other| other.case.suite == trial.case.suite)
        };
        if suite().any(|other| other.input != trial.input) {
            parts.extend(trial.input.as_ref().map(name));
        }
        if suite().any(|other| other.layout != trial.layout) {
            parts.push(name(&trial.layout));
        }
        if row.solver != trial.case.own_solver() {
            parts.push(name(&row.solver));
        }
        parts.join(", ")
    }
}

fn threads(count: usize) -> String {
    format!("{count} thread{}", if count == 1 { "" } else { "s" })
}
