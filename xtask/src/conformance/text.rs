//! Text models on Deerwester's example and on the MED collection, in f64 and f32.

use super::read;
use anyhow::{Context, Result, ensure};
use core_mat::{Mat, Real, SparseMat};
use scree_tests::med;
use scree_tests::yardstick::worse;
use serde_json::Value;
use stats::text::{Counts, Lda, Lsa, TfIdf, Weighting};
use std::any::type_name;
use std::path::Path;

pub fn run(dir: &Path) -> Result<()> {
    let med = Med::load(dir)?;
    run_in::<f64>(dir, &med, 1e-12, 1e-9)?;
    run_in::<f32>(dir, &med, 1e-5, 1e-3)
}

/// The tolerances are for singular values, over the largest, and for a mean average precision.
fn run_in<T: Real>(dir: &Path, med: &Med, values: f64, precision: f64) -> Result<()> {
    println!("Text in {}:", type_name::<T>());
    deerwester::<T>(&dir.join("text/deerwester"))?;
    let counts: Counts<T> = Counts::options().fit(&med.documents)?;
    let reference: Value = serde_json::from_str(med::LSA_REFERENCE)?;
    for (name, weighting) in [
        ("default", Weighting::TfIdf),
        ("sublinear_tf", Weighting::SublinearTfIdf),
    ] {
        let reference = &reference[name];
        ensure!(
            reference["terms"] == counts.vocabulary().len(),
            "MED has other terms"
        );
        ensure!(
            reference["nonzeros"] == counts.matrix().nnz(),
            "MED has other non-zeros"
        );
        let lsa = Lsa::options().weighting(weighting).fit(&counts, 100)?;
        let error = value_error(lsa.singular_values(), reference)?;
        let plain = med.precision_without_lsa(&counts, weighting)?;
        let latent = med.precision_of(&lsa)?;
        println!(
            "  MED, {weighting:?}: singular values within {error:.0e}; mean average precision {latent:.6} at k = 100, {plain:.6} without"
        );
        ensure!(error <= values, "MED's singular values differ");
        for (found, key) in [(plain, "map_tfidf"), (latent, "map_lsa_100")] {
            ensure!(
                (found - number(&reference[key])?).abs() <= precision,
                "{key} differs"
            );
        }
    }
    perplexity(&counts)
}

fn number(value: &Value) -> Result<f64> {
    value.as_f64().context("the reference lacks a number")
}

fn value_error<T: Real>(s: &[T], reference: &Value) -> Result<f64> {
    let first = (0..20).map(|j| (j, &reference["singular_values"][j]));
    first
        .chain([(99, &reference["singular_value_100"])])
        .try_fold(0.0, |worst, (j, exact)| {
            Ok(worse(
                worst,
                (s[j].to_f64() - number(exact)?).abs() / s[0].to_f64(),
            ))
        })
}

/// From each of five starts, the perplexity must be under the best of scikit-learn's five.
fn perplexity<T: Real>(counts: &Counts<T>) -> Result<()> {
    let reference: Value = serde_json::from_str(med::LDA_REFERENCE)?;
    for passes in [10, 50] {
        let (mut worst, mut bar) = (0.0, f64::INFINITY);
        for seed in 0..5 {
            let lda = Lda::options()
                .passes(passes)
                .seed(seed as u64)
                .fit(counts, 10)?;
            worst = worse(worst, lda.perplexity());
            bar = bar.min(number(
                &reference["default"][format!("passes_{passes}")]["perplexity"][seed],
            )?);
        }
        println!(
            "  MED, 10 topics, {passes} passes: perplexity at most {worst:.0}; scikit-learn's at least {bar:.0}"
        );
        ensure!(worst <= bar, "the perplexity is too high");
    }
    Ok(())
}

/// From the titles to the published counts, singular values and approximation of rank 2.
fn deerwester<T: Real>(dir: &Path) -> Result<()> {
    let titles = read(&dir.join("titles.tsv"))?;
    let titles = Vec::from_iter(
        titles
            .lines()
            .filter_map(|line| Some(line.split_once('\t')?.1)),
    );
    let options = Counts::options()
        .stop_words(&["and", "of", "the"])
        .min_documents(2);
    let counts: Counts<T> = options.fit(&titles)?;
    let fit = |k| Lsa::options().weighting(Weighting::Counts).fit(&counts, k);

    let exact = table_error(
        &dir.join("counts.tsv"),
        &counts,
        &counts.matrix().to_dense(),
    )?;
    ensure!(exact == 0.0, "Deerwester's counts differ");
    let (lsa, full) = (fit(2)?, fit(9)?);
    let mut error = table_error(
        &dir.join("rank2.tsv"),
        &counts,
        &(lsa.documents() * lsa.axes().t()),
    )?;
    let published = read(&dir.join("singular_values.txt"))?;
    ensure!(
        published.lines().count() == 9,
        "there are not 9 singular values"
    );
    for (line, s) in published.lines().zip(full.singular_values()) {
        error = worse(error, (line.parse::<f64>()? - s.to_f64()).abs());
    }
    println!("  Deerwester: within {error:.4} of the two decimals published");
    ensure!(error <= 0.005, "Deerwester's example differs");

    // Two of the five titles about people and computers share no term with the query.
    let found = lsa.search("human computer interaction", 9)?;
    let is_right = |hit: &stats::text::Match<T>| (hit.index < 5) == (hit.similarity.to_f64() > 0.9);
    ensure!(
        found.len() == 9 && found.iter().all(is_right),
        "Deerwester's query finds other titles"
    );
    Ok(())
}

/// The largest difference from a table that has a line for each term.
fn table_error<T: Real>(path: &Path, counts: &Counts<T>, ours: &Mat<T>) -> Result<f64> {
    let (table, mut error) = (read(path)?, 0.0);
    ensure!(
        table.lines().count() == ours.ncols() + 1,
        "{} has other terms",
        path.display()
    );
    for (term, cells) in table
        .lines()
        .skip(1)
        .filter_map(|line| line.split_once('\t'))
    {
        let j = counts
            .vocabulary()
            .index_of(term)
            .with_context(|| format!("no term {term}"))?;
        for (cell, x) in cells.split('\t').zip(ours.col(j)) {
            error = worse(error, (cell.parse::<f64>()? - x.to_f64()).abs());
        }
    }
    Ok(error)
}

struct Med {
    documents: Vec<String>,
    queries: Vec<String>,
    /// For each query, the documents that the collection's makers judged relevant.
    relevant: Vec<Vec<usize>>,
}

impl Med {
    fn load(dir: &Path) -> Result<Self> {
        let (documents, queries) = (med::documents(dir)?, med::queries(dir)?);
        let mut relevant = vec![Vec::new(); queries.len()];
        for line in read(&dir.join("text/med/MED.REL"))?.lines() {
            let fields: Vec<usize> = line
                .split_whitespace()
                .map(str::parse)
                .collect::<Result<_, _>>()?;
            match fields[..] {
                [query @ (1..), _, document @ (1..), _] if query <= queries.len() => {
                    relevant[query - 1].push(document - 1)
                }
                _ => anyhow::bail!("MED.REL has the line {line:?}"),
            }
        }
        Ok(Self {
            documents,
            queries,
            relevant,
        })
    }

    fn precision_of<T: Real>(&self, lsa: &Lsa<T>) -> Result<f64> {
        self.mean_average_precision(|q| {
            let found = lsa.search(&self.queries[q], usize::MAX)?;
            Ok(found.iter().map(|hit| hit.index).collect())
        })
    }

    fn precision_without_lsa<T: Real>(
        &self,
        counts: &Counts<T>,
        weighting: Weighting,
    ) -> Result<f64> {
        let weights = TfIdf::fit(counts).sublinear(weighting == Weighting::SublinearTfIdf);
        let documents = weights.transform(counts.matrix())?;
        let queries: SparseMat<T> =
            weights.transform(&counts.vocabulary().count(&self.queries)?)?;
        self.mean_average_precision(|q| {
            let mut cosines = vec![0.0; documents.nrows()];
            for (i, j, x) in documents.entries() {
                cosines[i] += x.to_f64() * queries.get(q, j).to_f64();
            }
            let mut order = Vec::from_iter(0..cosines.len());
            order.sort_by(|&a, &b| cosines[b].total_cmp(&cosines[a]));
            Ok(order)
        })
    }

    /// The precision at the rank of each relevant document, averaged for each query and then over them.
    fn mean_average_precision(&self, ranking: impl Fn(usize) -> Result<Vec<usize>>) -> Result<f64> {
        let mut sum = 0.0;
        for (q, relevant) in self.relevant.iter().enumerate() {
            let ranks = ranking(q)?
                .into_iter()
                .zip(1..)
                .filter(|(i, _)| relevant.contains(i));
            let precisions = ranks
                .zip(1..)
                .map(|((_, rank), hits)| f64::from(hits) / f64::from(rank));
            sum += precisions.sum::<f64>() / relevant.len() as f64;
        }
        Ok(sum / self.relevant.len() as f64)
    }
}
