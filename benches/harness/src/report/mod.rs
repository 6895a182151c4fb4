//! The results, as data. [`Report::tables`] and [`Report::draw`] show them.

mod chart;
mod summary;
mod table;

use crate::cases::{Solver, Trial};
use crate::options::Options;
use crate::peers::Peer;
use crate::race::Entrant;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// Everything that a run found. `--json` prints this.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// The hardware, the seed, and the version and kernels of each library.
    pub notes: Vec<String>,
    /// The results.
    pub rows: Vec<Row>,
}

/// One of Scree's solvers in one trial.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    /// What was solved.
    #[serde(flatten)]
    pub trial: Trial,
    /// The threads that every library had.
    pub threads: usize,
    /// The solver asked for.
    pub solver: Solver,
    /// The method that ran.
    pub method: Option<String>,
    /// The time of one call, unless it failed.
    pub seconds: Option<f64>,
    /// Why it failed.
    pub failure: Option<String>,
    /// The error of the factors' product, or of the values, in units of rounding error.
    pub residual: Option<f64>,
    /// The loss of orthogonality, in units of rounding error.
    pub orthogonality: Option<f64>,
    /// The peak of the heap during a first call, results included; or a process's resident memory.
    pub bytes: Option<usize>,
    /// The same for gesdd or syevd.
    pub lapack_bytes: Option<usize>,
    /// The peers that took part.
    pub peers: Vec<PeerResult>,
    /// Where the time went.
    pub phases: Vec<Phase>,
}

/// One peer in one trial.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PeerResult {
    /// The library.
    pub peer: Peer,
    /// Its fastest routine that was right.
    pub routine: Option<String>,
    /// The time of that routine.
    pub seconds: Option<f64>,
    /// Its routines that were wrong, and how.
    pub failures: Vec<String>,
}

/// One phase of a solver.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Phase {
    /// Its name in the solver's profile.
    pub name: String,
    /// Its time.
    pub seconds: f64,
    /// Its usual flop count over the rate of matrix multiply, if it has such a count.
    pub limit_seconds: Option<f64>,
}

impl PeerResult {
    /// The result of each peer among the entrants of a race.
    pub fn of<T: Default>(entrants: &[Entrant<T>]) -> Vec<Self> {
        let team = |team: &[Entrant<T>]| {
            let timed = team
                .iter()
                .filter_map(|e| Some((e.seconds()?, &e.contender.routine)));
            let best = timed.min_by(|a, b| a.0.total_cmp(&b.0));
            let failure =
                |e: &Entrant<T>| Some(format!("{}: {}", e.contender.routine, e.failure.as_ref()?));
            Some(Self {
                peer: team[0].peer?,
                routine: best.map(|(_, routine)| routine.clone()),
                seconds: best.map(|(seconds, _)| seconds),
                failures: team.iter().filter_map(failure).collect(),
            })
        };
        entrants
            .chunk_by(|a, b| a.peer == b.peer)
            .filter_map(team)
            .collect()
    }
}

impl Row {
    /// Scree's speed over that of the fastest peer that was right: above one, Scree is faster.
    pub fn ratio(&self) -> Option<f64> {
        let fastest = self
            .peers
            .iter()
            .filter_map(|peer| peer.seconds)
            .reduce(f64::min);
        Some(fastest? / self.seconds?)
    }
}

impl Report {
    /// Adds a line to the header, unless it is there.
    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Adds the results saved in a file.
    pub fn add_saved(&mut self, path: &Path) -> Result<()> {
        let read = || Ok::<Self, anyhow::Error>(serde_json::from_slice(&std::fs::read(path)?)?);
        let saved =
            read().with_context(|| format!("cannot read results from {}", path.display()))?;
        saved.notes.into_iter().for_each(|note| self.note(note));
        self.rows.extend(saved.rows);
        Ok(())
    }

    /// Prints and draws what the options ask for.
    pub fn show(&self, options: &Options) -> Result<()> {
        use std::io::Write;
        let text = match (options.json, options.markdown) {
            (true, _) => serde_json::to_string_pretty(self)?,
            (_, true) => self.tables(Style::Markdown),
            _ => self.tables(Style::Plain),
        };
        writeln!(std::io::stdout(), "{text}")?;
        options.chart.iter().try_for_each(|path| self.draw(path))
    }
}

/// How tables are ruled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Aligned columns.
    Plain,
    /// Markdown.
    Markdown,
}
