//! The passes of the fit, and the bound.
//!
//! Variational Bayes weighs a term by exp ψ(λ), which is tiny for λ under 1, so a rare term stays
//! with the first topic that takes it. The first four fifths of the passes therefore weigh it by λ
//! itself, and cut each document's iteration short, which lets terms and documents change their
//! minds. The remaining passes are the plain algorithm, and end at a better optimum for it.

use alloc::vec;
use alloc::vec::Vec;

use core_mat::kernels::vector::add_scaled_in;
use core_mat::simd::Lanes;
use core_mat::{Mat, MatMut, MatRef, Real, SparseMat, dispatch, threads};
use decomp::internal::matrix;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::dirichlet::{digamma, divergence, mean_logs, to_mean, total};
use super::inference::{Document, Inference, exponentiate};
use super::{Lda, LdaOptions, Priors};
use crate::text::counts::validate;
use crate::text::{Counts, Error};

/// The documents, or the terms, in one task.
const DOCUMENTS: usize = 32;
const TERMS: usize = 512;

/// The work of a logarithm or an exponential, in the units of [`threads::count`].
const TRANSCENDENTAL: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Loose,
    Exact,
}

/// The result of inferring every document. The matrices have a column for each.
struct Posterior<T> {
    gamma: Mat<T>,
    t: Mat<T>,
    /// One for each count.
    r: Vec<T>,
}

pub(super) fn fit<T: Real>(
    options: LdaOptions<'_>,
    counts: &Counts<T>,
    topics: usize,
) -> Result<Lda<T>, Error> {
    let (x, passes) = (counts.matrix(), options.passes);
    // λ and b have a column for each term until the end.
    let mut lambda = starting_topics(topics, x.ncols(), options.seed)?;
    let tokens = tokens(x)?;
    let priors = priors(options, topics)?;
    for pass in 0..passes {
        let stage = if pass < passes - passes.div_ceil(5) {
            Stage::Loose
        } else {
            Stage::Exact
        };
        let b = weights(&lambda, stage)?;
        let posterior = Posterior::of(x, &b, &priors.alpha, stage)?;
        posterior.update(lambda.view_mut(), x, b.view(), T::from_f64(priors.eta));
        options
            .monitor
            .report("fitting topics", pass + 1, Some(passes))?;
    }
    let (documents, bound) = mixtures(x, &lambda, &priors.alpha)?;
    let lambda = lambda.t().to_mat();
    let divergences = (0..topics).map(|k| divergence(lambda.col(k), |_| priors.eta));
    Ok(Lda {
        vocabulary: counts.vocabulary().clone(),
        perplexity: perplexity(bound - divergences.sum::<f64>(), tokens)?,
        priors,
        lambda,
        documents,
    })
}

/// A column with each document's mixture, and the documents' part of the bound.
pub(super) fn infer<T: Real>(lda: &Lda<T>, x: &SparseMat<T>) -> Result<(Mat<T>, f64), Error> {
    validate(x, lda.vocabulary.len())?;
    mixtures(x, &lda.lambda.t().to_mat(), &lda.priors.alpha)
}

pub(super) fn tokens<T: Real>(x: &SparseMat<T>) -> Result<f64, Error> {
    let tokens = total(x.values());
    if tokens > 0.0 {
        Ok(tokens)
    } else {
        Err(Error::NoTerms)
    }
}

pub(super) fn perplexity(bound: f64, tokens: f64) -> Result<f64, Error> {
    let perplexity = libm::exp(-bound / tokens);
    if perplexity.is_finite() {
        Ok(perplexity)
    } else {
        Err(decomp::Error::Overflow.into())
    }
}

fn priors(options: LdaOptions<'_>, topics: usize) -> Result<Priors, Error> {
    let usual = 1.0 / topics as f64;
    let alpha = match options.alpha {
        None => vec![usual; topics],
        Some(&[alpha]) => vec![alpha; topics],
        Some(alpha) if alpha.len() == topics => alpha.to_vec(),
        Some(alpha) => {
            return Err(Error::WrongPriorLength {
                topics,
                given: alpha.len(),
            });
        }
    };
    let eta = options.eta.unwrap_or(usual);
    let bad = alpha
        .iter()
        .copied()
        .chain([eta])
        .find(|x| !(1e-10..=1e6).contains(x));
    match bad {
        Some(value) => Err(Error::InvalidPrior { value }),
        None => Ok(Priors { alpha, eta }),
    }
}

/// Nearly flat topics, just different enough to draw apart.
fn starting_topics<T: Real>(topics: usize, terms: usize, seed: u64) -> Result<Mat<T>, Error> {
    if topics == 0 {
        return Err(Error::NoComponents);
    }
    let (mut lambda, mut random) = (
        matrix(topics, terms)?,
        Xoshiro256PlusPlus::seed_from_u64(seed),
    );
    lambda
        .as_mut_slice()
        .fill_with(|| T::from_f64(random.random_range(0.8..1.2)));
    Ok(lambda)
}

/// Each topic's sum over the terms.
fn topic_totals<T: Real>(lambda: &Mat<T>) -> Vec<f64> {
    let mut totals = vec![0.0; lambda.nrows()];
    for term in lambda.as_slice().chunks_exact(totals.len()) {
        totals
            .iter_mut()
            .zip(term)
            .for_each(|(total, x)| *total += x.to_f64());
    }
    totals
}

/// b, with each term's column at a scale of its own.
fn weights<T: Real>(lambda: &Mat<T>, stage: Stage) -> Result<Mat<T>, Error> {
    let log = |x: f64| {
        if stage == Stage::Loose {
            libm::log(x)
        } else {
            digamma(x)
        }
    };
    let wholes = Vec::from_iter(topic_totals(lambda).into_iter().map(log));
    let mut b = matrix(lambda.nrows(), lambda.ncols())?;
    let work = threads::work([lambda.nrows(), lambda.ncols(), 2 * TRANSCENDENTAL]);
    threads::for_each(
        work,
        b.view_mut().col_strips(TERMS),
        |(first, mut strip)| {
            let mut logs = wholes.clone();
            for j in 0..strip.ncols() {
                for (k, x) in lambda.col(first + j).iter().enumerate() {
                    logs[k] = log(x.to_f64()) - wholes[k];
                }
                exponentiate(&logs, strip.col_mut(j));
            }
        },
    );
    Ok(b)
}

impl<T: Real> Posterior<T> {
    fn of(x: &SparseMat<T>, b: &Mat<T>, alpha: &[f64], stage: Stage) -> Result<Self, Error> {
        let (topics, max_steps) = (alpha.len(), if stage == Stage::Loose { 10 } else { 100 });
        let (mut gamma, mut t) = (matrix(topics, x.nrows())?, matrix(topics, x.nrows())?);
        let mut r = vec![T::ZERO; x.nnz()];
        let mut rest = &mut r[..];
        let strips = gamma
            .view_mut()
            .col_strips(DOCUMENTS)
            .zip(t.view_mut().col_strips(DOCUMENTS));
        let tasks = strips.map(|((first, gamma), (_, t))| {
            let len = (first..first + gamma.ncols())
                .map(|i| x.row(i).0.len())
                .sum();
            (
                first,
                gamma,
                t,
                rest.split_off_mut(..len).unwrap_or_default(),
            )
        });
        let work = threads::work([x.nnz(), topics, TRANSCENDENTAL]);
        threads::for_each(work, tasks, |(first, mut gamma, mut t, mut r)| {
            let mut inference = Inference::new(b.view(), alpha, max_steps);
            for i in 0..gamma.ncols() {
                let (terms, counts) = x.row(first + i);
                inference.run(Document {
                    terms,
                    counts,
                    gamma: gamma.col_mut(i),
                    t: t.col_mut(i),
                    r: r.split_off_mut(..terms.len()).unwrap_or_default(),
                });
            }
        });
        Ok(Self { gamma, t, r })
    }

    /// λₖw ← η + bₖw·Σ tₖ·rw, summed over the documents. Each thread takes a range of terms
    /// through all of them, so the order of a sum does not depend on the split.
    fn update(&self, lambda: MatMut<'_, T>, x: &SparseMat<T>, b: MatRef<'_, T>, eta: T) {
        let work = threads::work([x.nnz(), b.nrows(), threads::PASS]);
        let width = b.ncols().div_ceil(threads::count(work));
        threads::for_each(work, lambda.col_strips(width), |(first, mut strip)| {
            strip.fill(T::ZERO);
            let (sums, posterior) = (strip.reborrow(), self);
            dispatch!(add_documents(sums: MatMut<'a, T>, first: usize, x: &'a SparseMat<T>, posterior: &'a Posterior<T>));
            for j in 0..strip.ncols() {
                let pairs = strip.col_mut(j).iter_mut().zip(b.col(first + j));
                pairs.for_each(|(sum, &b)| *sum = eta + b * *sum);
            }
        });
    }
}

#[inline(always)]
fn add_documents<T: Real, V: Lanes<T>>(
    mut sums: MatMut<'_, T>,
    first: usize,
    x: &SparseMat<T>,
    posterior: &Posterior<T>,
) {
    let mut r = &posterior.r[..];
    for i in 0..x.nrows() {
        let (terms, t) = (x.row(i).0, posterior.t.col(i));
        let place = |bound: usize| terms.partition_point(|&term| (term as usize) < bound);
        for at in place(first)..place(first + sums.ncols()) {
            add_scaled_in::<T, V>(sums.col_mut(terms[at] as usize - first), r[at], t);
        }
        r = &r[terms.len()..];
    }
}

fn mixtures<T: Real>(
    x: &SparseMat<T>,
    lambda: &Mat<T>,
    alpha: &[f64],
) -> Result<(Mat<T>, f64), Error> {
    let b = weights(lambda, Stage::Exact)?;
    let mut gamma = Posterior::of(x, &b, alpha, Stage::Exact)?.gamma;
    let bound = documents_bound(x, lambda, &gamma, alpha)?;
    if !bound.is_finite() {
        return Err(decomp::Error::Overflow.into());
    }
    gamma
        .as_mut_slice()
        .chunks_exact_mut(alpha.len())
        .for_each(to_mean);
    Ok((gamma, bound))
}

/// The sum over the documents of Σw countw·ln Σₖ exp(E[ln θₖ] + E[ln βₖw]), less the divergence of
/// γ from α.
fn documents_bound<T: Real>(
    x: &SparseMat<T>,
    lambda: &Mat<T>,
    gamma: &Mat<T>,
    alpha: &[f64],
) -> Result<f64, Error> {
    let wholes = Vec::from_iter(topic_totals(lambda).into_iter().map(digamma));
    let mut log_beta = matrix::<f64>(lambda.nrows(), lambda.ncols())?;
    let entries = lambda.as_slice().iter().zip(wholes.iter().cycle());
    for (log, (x, whole)) in log_beta.as_mut_slice().iter_mut().zip(entries) {
        *log = digamma(x.to_f64()) - whole;
    }
    let of_document = |i: usize| {
        let (log_theta, (terms, counts)) = (Vec::from_iter(mean_logs(gamma.col(i))), x.row(i));
        let likelihood = |(&term, count): (&u32, &T)| {
            let logs = log_beta.col(term as usize).iter().zip(&log_theta);
            count.to_f64() * log_sum_exp(logs.map(|(a, b)| a + b))
        };
        terms.iter().zip(counts).map(likelihood).sum::<f64>()
            - divergence(gamma.col(i), |k| alpha[k])
    };
    let mut parts = vec![0.0; x.nrows().div_ceil(DOCUMENTS)];
    let work = threads::work([x.nnz(), alpha.len(), TRANSCENDENTAL]);
    threads::for_each(work, parts.iter_mut().enumerate(), |(task, part)| {
        *part = (task * DOCUMENTS..x.nrows())
            .take(DOCUMENTS)
            .map(of_document)
            .sum();
    });
    Ok(parts.iter().sum())
}

fn log_sum_exp(logs: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = logs.clone().fold(f64::MIN, f64::max);
    largest + libm::log(logs.map(|x| libm::exp(x - largest)).sum())
}
