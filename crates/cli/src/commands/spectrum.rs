//! What `scree svd` and `scree eigen` share: everything but the call of the solver.

use std::collections::BTreeMap;

use serde::Serialize;
use stats::MatRef;
use stats::core_mat::{Mat, Scalar};
use stats::decomp::Which;

use super::input::{Input, Missing};
use super::operand::{Matrix, Operand, Origin, in_reals};
use super::parse_count;
use crate::formats::complex::Complex;
use crate::output::{Output, Outputs, Printed};
use crate::source::Source;
use crate::terminal::grid;
use crate::wording::list;
use crate::{Error, Result, memory};

/// A longer list of values is shown by its two ends.
const LONGEST: usize = 30;

/// The arguments that both commands have.
#[derive(clap::Args)]
pub struct Request {
    /// Find only K values, by default the largest; a sparse file then stays sparse
    #[arg(long, value_name = "K", value_parser = parse_count, conflicts_with = "full")]
    rank: Option<usize>,

    /// Have those be the K smallest
    #[arg(long, requires = "rank")]
    smallest: bool,

    /// Have those be the K nearest to X
    #[arg(long, value_name = "X", value_parser = parse_finite, allow_hyphen_values = true)]
    #[arg(requires = "rank", conflicts_with = "smallest")]
    near: Option<f64>,

    #[command(flatten)]
    missing: Missing,

    #[command(flatten)]
    pub input: Input,
}

/// What a solver gives.
pub struct Found {
    /// Its name, as `--method` has it.
    pub method: String,
    pub values: Spectrum,
    /// The rank and the condition number, which only the whole spectrum can tell.
    pub conditioning: Option<(usize, f64)>,
    /// The vectors, in the order of their files.
    pub factors: Vec<Option<Matrix>>,
}

/// Singular values or eigenvalues. In JSON a complex one is a pair.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Spectrum {
    /// In descending order.
    Real(Vec<f64>),
    /// Those of a matrix that is not symmetric, descending by modulus.
    Complex(Vec<[f64; 2]>),
}

/// How a command presents what it found.
pub struct Presentation<'a> {
    /// The title of the result, the heading of its values, and their key in JSON.
    pub words: [&'static str; 3],
    /// Whether a long list of values is to be printed whole.
    pub lists_all: bool,
    /// The files that were asked for.
    pub values: Option<Output>,
    pub factors: &'a [Option<Output>],
}

impl Found {
    /// What an iteration gives.
    pub fn partial(values: Vec<f64>, factors: impl IntoIterator<Item = Matrix>) -> Self {
        Self {
            method: "truncated".into(),
            values: Spectrum::Real(values),
            conditioning: None,
            factors: factors.into_iter().map(Some).collect(),
        }
    }

    /// Leaves out of the rank the values that rounding the entries to `epsilon` can explain. That
    /// moves each of k values by at most √k·ε·σ₁/2, however many rows there are; the rest of the
    /// allowance is for the arithmetic that made the entries.
    fn discount_rounding(&mut self, epsilon: f64) {
        if let (Some((rank, _)), Spectrum::Real(values)) = (&mut self.conditioning, &self.values)
            && epsilon > f64::EPSILON
        {
            let cutoff =
                values.len().max(4) as f64 * epsilon * MatRef::from(&values[..]).norm_max();
            *rank = values.iter().filter(|x| x.abs() > cutoff).count();
        }
    }

    /// Keeps the `k` values that are wanted, and their vectors, if a solver has found more.
    fn cut_to(&mut self, k: usize, which: Which) {
        let n = self.values.len();
        if n <= k {
            return;
        }
        let mut kept = Vec::from_iter(0..n);
        match which {
            Which::Smallest => kept.reverse(),
            Which::Near(x) => {
                let distance = |&j: &usize| (self.values.get(j) - x).abs();
                kept.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
            }
            _ => {}
        }
        kept.truncate(k);
        kept.sort_unstable();
        match &mut self.values {
            Spectrum::Real(all) => *all = kept.iter().map(|&j| all[j]).collect(),
            Spectrum::Complex(all) => *all = kept.iter().map(|&j| all[j]).collect(),
        }
        self.factors
            .iter_mut()
            .flatten()
            .for_each(|all| all.keep(&kept));
    }
}

impl Spectrum {
    fn len(&self) -> usize {
        match self {
            Self::Real(all) => all.len(),
            Self::Complex(all) => all.len(),
        }
    }

    fn get(&self, j: usize) -> Complex {
        match self {
            Self::Real(all) => all[j].into(),
            Self::Complex(all) => Complex::new(all[j][0], all[j][1]),
        }
    }
}

/// The field names are the keys of `--json`.
#[derive(Serialize)]
struct Summary<'a> {
    #[serde(flatten)]
    origin: &'a Origin,
    method: &'a str,
    rank: Option<usize>,
    /// JSON has `null` for infinity too.
    condition_number: Option<f64>,
    #[serde(flatten)]
    values: BTreeMap<&'static str, &'a Spectrum>,
    #[serde(skip)]
    words: [&'static str; 3],
    #[serde(skip)]
    lists_all: bool,
}

impl Request {
    /// Reads the matrix. It may stay sparse if a few values are wanted, and `may_iterate`.
    pub fn read(&self, source: &Source, may_iterate: bool) -> Result<Operand> {
        let a = Operand::read(
            source,
            &self.input.options,
            self.missing,
            may_iterate && self.rank.is_some(),
        )?;
        check_rank(a.origin.shape, self.rank.unwrap_or(0))?;
        Ok(a)
    }

    /// How many values an iteration is to find of a matrix of this shape, if only some are wanted.
    pub fn few<T: Scalar>(&self, (m, n): (usize, usize)) -> Result<Option<usize>> {
        let Some(k) = self.rank else { return Ok(None) };
        memory::require(&[in_reals::<T>(memory::basis((m, n), k))], || {
            format!("--rank {k} of a {m}×{n} matrix")
        })?;
        Ok(Some(k))
    }

    /// Which values those are.
    pub fn which(&self) -> Which {
        match self.near {
            Some(x) => Which::Near(x),
            None if self.smallest => Which::Smallest,
            None => Which::Largest,
        }
    }

    /// Writes the files of what was `found` of `a`, and prints.
    pub fn finish(
        &self,
        a: &Operand,
        mut found: Found,
        how: Presentation,
        mut outputs: Outputs,
    ) -> Result {
        found.discount_rounding(a.epsilon);
        found.cut_to(self.rank.unwrap_or(usize::MAX), self.which());
        for (file, factor) in how.factors.iter().zip(&found.factors) {
            factor
                .iter()
                .try_for_each(|all| all.write(&mut outputs, file.as_ref()))?;
        }
        let values = Mat::from_fn(found.values.len(), 1, |j, _| found.values.get(j));
        Matrix::narrowed(values).write(&mut outputs, how.values.as_ref())?;
        outputs.finish(&Summary {
            origin: &a.origin,
            method: &found.method,
            rank: found.conditioning.map(|(rank, _)| rank),
            condition_number: found.conditioning.map(|(_, condition)| condition),
            values: [(how.words[2], &found.values)].into(),
            words: how.words,
            lists_all: self.rank.is_some() || how.lists_all,
        })
    }
}

fn parse_finite(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|x: &f64| x.is_finite())
        .ok_or("give a finite number")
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
        let ([title, heading, key], (m, n)) = (self.words, self.origin.shape);
        let mut lines = vec![format!(
            "{title} of a {m}×{n} matrix, by the {} method",
            self.method
        )];
        if !self.origin.unused_columns.is_empty() {
            lines.push(format!("Not used: {}", list(&self.origin.unused_columns)));
        }
        if let Some((rank, condition)) = self.rank.zip(self.condition_number) {
            lines.push(format!("Rank {rank}, condition number {condition:.4e}"));
        }
        [lines, listing(heading, self.values[key], self.lists_all)].join(&String::new())
    }
}

/// The values, numbered. A long list is cut short unless `all` are wanted.
fn listing(heading: &str, values: &Spectrum, all: bool) -> Vec<String> {
    let n = values.len();
    let row = |k: usize| {
        let imaginary = Some(values.get(k).im)
            .filter(|&im| im != 0.0)
            .map(|im| format!("{im:+.9e}i"));
        [(k + 1).to_string(), format!("{:.9e}", values.get(k).re)]
            .into_iter()
            .chain(imaginary)
            .collect()
    };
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
