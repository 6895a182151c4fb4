//! What `scree svd` and `scree eigen` share: everything but the call of the solver.

use std::collections::BTreeMap;

use serde::Serialize;
use stats::core_mat::Operator;
use stats::{Mat, MatRef};

use super::input::{Input, Missing};
use super::parse_count;
use crate::output::{Output, Outputs, Printed};
use crate::source::Source;
use crate::table::{Options, Reader, Table, Unused, Values};
use crate::terminal::grid;
use crate::wording::list;
use crate::{Error, Result, memory, progress};

/// A longer list of values is shown by its two ends.
const LONGEST: usize = 30;

/// The arguments that both commands have.
#[derive(clap::Args)]
pub struct Request {
    /// Find only the K largest values; a sparse file then stays sparse
    #[arg(long, value_name = "K", value_parser = parse_count, conflicts_with = "full")]
    rank: Option<usize>,

    #[command(flatten)]
    missing: Missing,

    #[command(flatten)]
    pub input: Input,
}

/// A decomposition, as its command's other arguments describe it.
pub trait Problem {
    /// The title of the result, the heading of its values, and their key in JSON.
    const WORDS: [&str; 3];

    /// Whether the choice of method is open, so that a few values may be found by iteration.
    fn may_iterate(&self) -> bool;

    /// Whether a long list of values is to be printed whole.
    fn lists_all(&self) -> bool {
        false
    }

    /// Undoes what rounding the entries to a relative precision of `epsilon` did to their structure.
    fn prepare(_: &mut Values, _epsilon: f64) {}

    /// The whole spectrum, with only the factors that are to be written.
    fn dense(&self, a: MatRef<f64>) -> Result<Found>;

    /// The `k` largest values, and their vectors.
    fn leading(a: &dyn Operator<f64>, k: usize) -> Result<Found>;
}

/// What a solver gives.
pub struct Found {
    /// Its name, as `--method` has it.
    pub method: String,
    /// In descending order.
    pub values: Vec<f64>,
    /// The rank and the condition number, which only the whole spectrum can tell.
    pub conditioning: Option<(usize, f64)>,
    /// The vectors, in the order of their files.
    pub factors: Vec<Option<Mat<f64>>>,
}

impl Found {
    /// What an iteration gives.
    pub fn leading(values: Vec<f64>, factors: impl IntoIterator<Item = Mat<f64>>) -> Self {
        Self {
            method: "truncated".into(),
            values,
            conditioning: None,
            factors: factors.into_iter().map(Some).collect(),
        }
    }

    /// Leaves out of the rank the values that rounding the entries to `epsilon` can explain. That
    /// moves each of k values by at most √k·ε·σ₁/2, however many rows there are; the rest of the
    /// allowance is for the arithmetic that made the entries.
    fn discount_rounding(&mut self, epsilon: f64) {
        let largest = MatRef::from(&self.values[..]).norm_max();
        let cutoff = self.values.len().max(4) as f64 * epsilon * largest;
        if let Some((rank, _)) = &mut self.conditioning
            && epsilon > f64::EPSILON
        {
            *rank = self.values.iter().filter(|x| x.abs() > cutoff).count();
        }
    }
}

/// The field names are the keys of `--json`.
#[derive(Serialize)]
struct Summary<'a> {
    shape: (usize, usize),
    dropped_rows: usize,
    imputed_cells: usize,
    unused_columns: Vec<Unused>,
    method: &'a str,
    rank: Option<usize>,
    /// JSON has `null` for infinity too.
    condition_number: Option<f64>,
    #[serde(flatten)]
    values: BTreeMap<&'static str, &'a [f64]>,
    #[serde(skip)]
    words: [&'static str; 3],
    #[serde(skip)]
    lists_all: bool,
}

impl Request {
    /// Reads the matrix, decomposes it, writes the `values` and `factors` that have a file, and prints.
    pub fn run<P: Problem>(
        &self,
        problem: &P,
        source: &Source,
        mut outputs: Outputs,
        values: Option<Output>,
        factors: &[Option<Output>],
    ) -> Result {
        let options = Options {
            is_matrix: true,
            ..self.input.options.clone()
        };
        let (table, mut found) = self.solve(problem, Reader::open(source, &options)?)?;
        found.values.truncate(self.rank.unwrap_or(usize::MAX));
        for (file, factor) in factors.iter().zip(&found.factors) {
            if let Some(all) = factor {
                outputs
                    .write_matrix(file.as_ref(), all.cols(..self.rank.unwrap_or(all.ncols())))?;
            }
        }
        outputs.write_matrix(values.as_ref(), found.values[..].into())?;
        outputs.finish(&Summary {
            shape: (table.nrows(), table.names().len()),
            dropped_rows: table.dropped_rows(),
            imputed_cells: table.kept_gaps(),
            unused_columns: table.unused(),
            method: &found.method,
            rank: found.conditioning.map(|(rank, _)| rank),
            condition_number: found.conditioning.map(|(_, condition)| condition),
            values: [(P::WORDS[2], &found.values[..])].into(),
            words: P::WORDS,
            lists_all: self.rank.is_some() || problem.lists_all(),
        })
    }

    fn solve<'a, P: Problem>(&self, problem: &P, reader: Reader<'a>) -> Result<(Table<'a>, Found)> {
        let iterate = |a: &dyn Operator<f64>, k| {
            let (m, n) = check_rank(a.shape(), k)?;
            memory::require(&[memory::basis((m, n), k)], || {
                format!("--rank {k} of a {m}×{n} matrix")
            })?;
            P::leading(a, k)
        };
        let leading = self.rank.filter(|_| problem.may_iterate());
        if let Some(k) = leading.filter(|_| self.missing.keeps_sparse(&reader)) {
            let table = self.missing.sparse(reader)?;
            let found = iterate(&*table.sparse()?, k)?;
            return Ok((table, found));
        }
        let (table, mut values) = self.missing.read(reader)?;
        P::prepare(&mut values, table.epsilon());
        let a = values.view();
        let found = match leading {
            Some(k) => iterate(&a, k)?,
            None => {
                check_rank(a.shape(), self.rank.unwrap_or(0))?;
                let mut found = progress::waiting("decomposing", || problem.dense(a))?;
                found.discount_rounding(table.epsilon());
                found
            }
        };
        Ok((table, found))
    }
}

/// `shape`, if a matrix of it has `asked` values.
pub fn check_rank(shape: (usize, usize), asked: usize) -> Result<(usize, usize)> {
    let most = shape.0.min(shape.1);
    if asked > most {
        return Err(Error::RankTooHigh { asked, most });
    }
    Ok(shape)
}

/// The name that `--method` has for the one of `M` that stands for `method`. A method that
/// only the library can choose has its own name.
pub fn name_of<M, S>(method: S) -> String
where
    M: clap::ValueEnum + Copy + Into<S>,
    S: PartialEq + std::fmt::Debug,
{
    let found = M::value_variants()
        .iter()
        .find(|&&choice| choice.into() == method);
    let value = found.and_then(M::to_possible_value);
    let own = || heck::AsKebabCase(format!("{method:?}")).to_string();
    value.map_or_else(own, |value| value.get_name().into())
}

impl Printed for Summary<'_> {
    fn text(&self) -> Vec<String> {
        let ([title, heading, key], (m, n)) = (self.words, self.shape);
        let mut lines = vec![format!(
            "{title} of a {m}×{n} matrix, by the {} method",
            self.method
        )];
        if !self.unused_columns.is_empty() {
            lines.push(format!("Not used: {}", list(&self.unused_columns)));
        }
        if let Some((rank, condition)) = self.rank.zip(self.condition_number) {
            lines.push(format!("Rank {rank}, condition number {condition:.4e}"));
        }
        [lines, listing(heading, self.values[key], self.lists_all)].join(&String::new())
    }
}

/// The values, numbered. A long list is cut short unless `all` are wanted.
fn listing(heading: &str, values: &[f64], all: bool) -> Vec<String> {
    let n = values.len();
    let row = |k: usize| vec![(k + 1).to_string(), format!("{:.9e}", values[k])];
    if all || n <= LONGEST {
        return grid(&["", heading], (0..n).map(row));
    }
    let first = (0..LONGEST - 10).map(row).chain([vec!["...".into(); 2]]);
    let mut lines = grid(&["", heading], first.chain((n - 10..n).map(row)));
    lines.extend([
        String::new(),
        "--values OUT or --json gives them all.".into(),
    ]);
    lines
}
