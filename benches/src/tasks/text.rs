//! The tasks on text: the corpora, the calls and the check of a topic model.

use crate::Number;
use crate::check::{Errors, factor};
use crate::scree::entries;
use anyhow::{Result, ensure};
use core_mat::SparseMat;
use scree_bench_harness::tasks::Data;
use scree_bench_peers::{Answer, Problem, Sink};
use scree_tests::med;
use scree_tests::random::Random;
use scree_tests::yardstick::LIMIT;
use stats::text::{Counts, Lda, Lsa, TfIdf};
use std::path::Path;

/// scikit-learn's default.
const PASSES: usize = 10;

/// A topic model must bring the perplexity under this share of that of one topic.
const PERPLEXITY_SHARE: f64 = 0.8;

pub fn documents(data: Data, directory: &Path) -> Result<Vec<String>> {
    let documents = med::documents(directory)?;
    ensure!(!documents.is_empty(), "MED.ALL has no document");
    Ok(if data == Data::Med {
        documents
    } else {
        times_ten(&documents)
    })
}

/// Each document joins the first half of one abstract to the second half of a random other. Plain
/// copies would add neither rank nor terms; so that the vocabulary grows too, one in four words of
/// over six letters gets the number of its copy.
fn times_ten(abstracts: &[String]) -> Vec<String> {
    let words = Vec::from_iter(
        abstracts
            .iter()
            .map(|text| Vec::from_iter(text.split_whitespace())),
    );
    let (mut random, mut documents) = (Random::new(0), Vec::new());
    for copy in 0..10 {
        for first in &words {
            let second = &words[random.below(words.len())];
            let spliced = first[..first.len() / 2]
                .iter()
                .chain(&second[second.len() / 2..]);
            let varied = spliced.map(|word| match word.len() > 6 && random.below(4) == 0 {
                true => format!("{copy}{word}"),
                false => word.to_string(),
            });
            documents.push(Vec::from_iter(varied).join(" "));
        }
    }
    documents
}

pub fn weighted<T: Number>(documents: &[String]) -> Result<SparseMat<T>> {
    let counts = Counts::options().fit(documents)?;
    Ok(TfIdf::fit(&counts).transform(counts.matrix())?)
}

pub fn lsa<T: Number>(problem: &Problem<T>, k: usize, sink: &mut Sink<T>) -> Result<()> {
    let counts = Counts::options().fit(&problem.documents)?;
    sink.deliver(&Lsa::options().fit(&counts, k)?, |lsa: &Lsa<T>| {
        let (s, documents) = (lsa.singular_values(), lsa.documents());
        let u = (0..k).flat_map(|j| documents.col(j).iter().map(move |&x| x / s[j]));
        Answer::factors(s.to_vec(), u.collect(), entries(&lsa.axes().to_mat()))
    });
    Ok(())
}

pub fn lda<T: Number>(problem: &Problem<T>, k: usize, sink: &mut Sink<T>) -> Result<()> {
    let counts = Counts::options().fit(&problem.documents)?;
    let lda = Lda::options().passes(PASSES).fit(&counts, k)?;
    sink.deliver(&lda, |lda| {
        Answer::matrix(entries(&lda.pseudo_counts().to_mat()))
    });
    Ok(())
}

/// The perplexity of the topics, each document mixing them as suits it best, against that of the
/// terms' overall frequencies.
pub fn topic_errors<T: Number>(
    problem: &Problem<T>,
    k: usize,
    answer: &Answer<T>,
) -> Result<Errors> {
    let counts: Counts = Counts::options().fit(&problem.documents)?;
    let (counts, lambda) = (counts.matrix(), factor(&answer.u, problem.cols, k)?);
    let totals =
        Vec::from_iter((0..k).map(|t| lambda.col(t).iter().map(|x| x.to_f64()).sum::<f64>()));
    let mut frequencies = vec![0.0; problem.cols];
    counts
        .entries()
        .for_each(|(_, j, count)| frequencies[j] += count);
    let tokens: f64 = frequencies.iter().sum();
    let one_topic: f64 = frequencies.iter().map(|f| f * (f / tokens).ln()).sum();
    let of_document = |i| {
        let (terms, counts) = counts.row(i);
        let of_term =
            |&j: &u32| Vec::from_iter((0..k).map(|t| lambda[(j as usize, t)].to_f64() / totals[t]));
        best_log_likelihood(&Vec::from_iter(terms.iter().map(of_term)), counts, k)
    };
    let all_topics: f64 = (0..problem.rows).map(of_document).sum();
    let share = ((one_topic - all_topics) / tokens).exp();
    Ok(Errors::residual(LIMIT * share / PERPLEXITY_SHARE))
}

/// Twenty steps of expectation-maximisation on the mixture. `chances` has a row for each term.
fn best_log_likelihood(chances: &[Vec<f64>], counts: &[f64], k: usize) -> f64 {
    let (mut mixture, mut log_likelihood) = (vec![1.0 / k as f64; k], 0.0);
    let tokens: f64 = counts.iter().sum();
    for _ in 0..20 {
        let mut next = vec![0.0; k];
        log_likelihood = 0.0;
        for (chances, count) in chances.iter().zip(counts) {
            let chance: f64 = chances
                .iter()
                .zip(&mixture)
                .map(|(p, share)| p * share)
                .sum();
            log_likelihood += count * chance.ln();
            (0..k).for_each(|t| next[t] += count / tokens * chances[t] * mixture[t] / chance);
        }
        mixture = next;
    }
    log_likelihood
}
