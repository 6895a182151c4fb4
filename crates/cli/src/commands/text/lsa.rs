//! `scree lsa`: latent semantic analysis of some documents.

use std::path::PathBuf;

use serde::Serialize;
use stats::text::{self, Counts, Lsa};

use super::corpus::Texts;
use super::{Term, beside, default_count};
use crate::commands::parse_count;
use crate::output::{Outputs, Printed};
use crate::terminal::grid;
use crate::wording::{count, magnitude, percent, quoted};
use crate::{Error, Result, memory, progress};

/// The end of `--help`.
pub const EXAMPLES: &str = "\
Examples:
  scree lsa abstracts.txt --components 20
  scree lsa reviews.csv --column Review
  scree lsa articles/ --scores coordinates.csv
  scree lsa abstracts.txt --query \"lens proteins\" --top 5";

/// The most components that are found unasked, and the most of them that the text shows.
const COMPONENTS: usize = 100;
const SHOWN: usize = 10;

/// The arguments of `scree lsa`.
#[derive(clap::Args)]
pub struct Args {
    /// Find K components [default: one for every 4 documents, from 2 to 100]
    #[arg(long, alias = "rank", value_name = "K", value_parser = parse_count)]
    components: Option<usize>,

    /// List the documents nearest in meaning to this text
    #[arg(long, value_name = "TEXT")]
    query: Option<String>,

    /// How many terms to list for each component, and how many documents for the query
    #[arg(long, value_name = "N", value_parser = parse_count, default_value_t = 10)]
    top: usize,

    /// Write each document's coordinates
    #[arg(long, alias = "coordinates", value_name = "OUT")]
    scores: Option<PathBuf>,

    #[command(flatten)]
    texts: Texts,
}

/// What `scree lsa` found. The field names are the keys of `--json`.
#[derive(Serialize)]
struct Summary<'a> {
    documents: usize,
    terms: usize,
    singular_values: &'a [f64],
    energy_ratio: &'a [f64],
    top_terms: Vec<Vec<Term<'a>>>,
    matches: Option<Vec<Match<'a>>>,
    #[serde(skip)]
    shown: usize,
}

#[derive(Serialize)]
struct Match<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    line: u64,
    similarity: f64,
    text: &'a str,
}

/// Reads the documents, fits them, and prints the components or the answer to the query.
pub fn run(args: &Args, mut outputs: Outputs) -> Result {
    let corpus = args.texts.read(&mut outputs)?;
    let (scores, documents) = (outputs.claim_sheet(&args.scores)?, &corpus.documents);
    let lsa = fit(&args.texts.count(&corpus)?, args)?;
    corpus.write(&mut outputs, scores.as_ref(), lsa.documents(), "LS")?;

    let search = |query: &String| {
        let found = lsa.search(query, args.top).map_err(Error::other)?;
        if found.is_empty() {
            let counts = lsa
                .vocabulary()
                .count::<f64>(&[query])
                .map_err(Error::other)?;
            let query = quoted(query);
            return Err(Error::Other(match counts.nnz() {
                0 => format!("no word of {query} is among the documents' terms"),
                _ => format!(
                    "no word of {query} has a part in the components; give more --components"
                ),
            }));
        }
        let located = found.iter().map(|found| Match {
            file: corpus.file(found.index),
            line: documents[found.index].line,
            similarity: found.similarity,
            text: &documents[found.index].text,
        });
        Ok(located.collect())
    };
    let top_terms = |k| Term::all(lsa.top_terms(k, args.top));
    let k = lsa.singular_values().len();
    let summary = Summary {
        documents: documents.len(),
        terms: lsa.vocabulary().len(),
        singular_values: lsa.singular_values(),
        energy_ratio: lsa.energy_ratio(),
        top_terms: (0..k).map(top_terms).collect(),
        matches: args.query.as_ref().map(search).transpose()?,
        shown: args.components.unwrap_or(SHOWN.min(k)),
    };
    outputs.finish(&summary)
}

fn fit(counts: &Counts<f64>, args: &Args) -> Result<Lsa<f64>> {
    let (m, n) = counts.matrix().shape();
    let by_default = default_count(m, COMPONENTS).min(m.min(n));
    let k = args.components.unwrap_or(by_default);
    memory::require(&[(m + n, k.min(m.min(n))); 3], || count(k, "component"))?;
    let lsa = progress::following(|bar| Lsa::options().progress(bar).fit(counts, k));
    lsa.map_err(|error| match error {
        text::Error::TooManyComponents { asked, available } => Error::other(format_args!(
            "--components {asked} is too many: these documents have {available}"
        )),
        other => Error::other(other),
    })
}

impl Summary<'_> {
    fn components(&self) -> Vec<String> {
        let row = |k: usize| {
            let (value, share) = (self.singular_values[k], self.energy_ratio[k]);
            vec![(k + 1).to_string(), magnitude(value), percent(share)]
        };
        let terms = |k: usize| {
            let signed =
                |term: &Term| format!("{}{}", if term.weight < 0.0 { "-" } else { "" }, term.term);
            self.top_terms[k]
                .iter()
                .map(signed)
                .collect::<Vec<_>>()
                .join(" ")
        };
        let numbers = grid(&["Component", "Value", "Share"], (0..self.shown).map(row));
        beside(
            numbers,
            "Top terms (- for a negative weight)",
            (0..self.shown).map(terms),
        )
    }
}

fn listing(matches: &[Match]) -> Vec<String> {
    let row = |found: &Match| {
        let file = found.file.map_or(String::new(), |file| format!("{file}:"));
        vec![
            format!("{file}{}", found.line),
            format!("{:.4}", found.similarity),
        ]
    };
    let numbers = grid(&["Line", "Similarity"], matches.iter().map(row));
    beside(
        numbers,
        "Document",
        matches
            .iter()
            .map(|found| quoted(&found.text.trim().replace('\n', " "))),
    )
}

impl Printed for Summary<'_> {
    fn text(&self) -> Vec<String> {
        let k = self.singular_values.len();
        let mut sections = vec![vec![format!(
            "LSA of {} and {}, weighted by tf-idf, with {}",
            count(self.documents, "document"),
            count(self.terms, "term"),
            count(k, "component")
        )]];
        sections.push(
            self.matches
                .as_deref()
                .map_or_else(|| self.components(), listing),
        );
        if self.matches.is_none() && self.shown < k {
            let shown = self.shown;
            sections.push(vec![format!(
                "{shown} of {k} components are shown; --components K or --json gives more."
            )]);
        }
        sections.join(&String::new())
    }
}
