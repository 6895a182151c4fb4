//! `scree topics`: latent Dirichlet allocation of some documents.

use std::path::PathBuf;

use serde::Serialize;
use stats::text::Lda;

use super::corpus::Texts;
use super::{Term, beside, default_count};
use crate::commands::parse_count;
use crate::output::{Outputs, Printed};
use crate::terminal::grid;
use crate::wording::{count, percent};
use crate::{Error, Result, memory, progress};

/// The end of `--help`.
pub const EXAMPLES: &str = "\
Examples:
  scree topics articles/ --topics 12 --scores mixtures.csv
  scree topics reviews.xlsx --column Review --top 6";

/// The most topics that are found unasked.
const TOPICS: usize = 10;

/// The arguments of `scree topics`.
#[derive(clap::Args)]
pub struct Args {
    /// Find K topics [default: one for every 4 documents, from 2 to 10]
    #[arg(long, alias = "components", value_name = "K", value_parser = parse_count)]
    topics: Option<usize>,

    /// How many terms to list for each topic
    #[arg(long, value_name = "N", value_parser = parse_count, default_value_t = 10)]
    top: usize,

    /// Write each document's mixture of topics
    #[arg(long, value_name = "OUT")]
    scores: Option<PathBuf>,

    /// How many passes to make through the documents
    #[arg(long, value_name = "N", value_parser = parse_count, default_value_t = 30)]
    passes: usize,

    /// Start from other topics; the fit finds a local optimum, and a lower perplexity is better
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    #[command(flatten)]
    texts: Texts,
}

/// What `scree topics` found. The field names are the keys of `--json`.
#[derive(Serialize)]
struct Summary<'a> {
    documents: usize,
    terms: usize,
    perplexity: f64,
    /// Each topic's mean part in a document.
    shares: Vec<f64>,
    top_terms: Vec<Vec<Term<'a>>>,
}

/// Reads the documents, fits them, and prints the topics.
pub fn run(args: &Args, mut outputs: Outputs) -> Result {
    let corpus = args.texts.read(&mut outputs)?;
    let scores = outputs.claim_sheet(&args.scores)?;
    let counts = args.texts.count(&corpus)?;

    let (m, n) = counts.matrix().shape();
    let k = args.topics.unwrap_or(default_count(m, TOPICS));
    memory::require(&[(m + n, k); 4], || count(k, "topic"))?;
    let options = Lda::options().passes(args.passes);
    let options = args.seed.map_or(options, |seed| options.seed(seed));
    let lda =
        progress::following(|bar| options.progress(bar).fit(&counts, k)).map_err(Error::other)?;

    corpus.write(&mut outputs, scores.as_ref(), lda.documents(), "topic")?;
    let share = |topic| lda.documents().cols(topic..=topic).entries().sum::<f64>() / m as f64;
    outputs.finish(&Summary {
        documents: m,
        terms: n,
        perplexity: lda.perplexity(),
        shares: (0..k).map(share).collect(),
        top_terms: (0..k)
            .map(|topic| Term::all(lda.top_terms(topic, args.top)))
            .collect(),
    })
}

impl Printed for Summary<'_> {
    fn text(&self) -> Vec<String> {
        let title = format!(
            "{} in {} and {}, with a perplexity of {:.1}",
            count(self.shares.len(), "topic"),
            count(self.documents, "document"),
            count(self.terms, "term"),
            self.perplexity
        );
        let row = |(share, k): (&f64, usize)| vec![k.to_string(), percent(*share)];
        let numbers = grid(&["Topic", "Share"], self.shares.iter().zip(1..).map(row));
        let words =
            |terms: &Vec<Term>| Vec::from_iter(terms.iter().map(|term| term.term)).join(" ");
        let topics = beside(numbers, "Top terms", self.top_terms.iter().map(words));
        [vec![title], topics].join(&String::new())
    }
}
