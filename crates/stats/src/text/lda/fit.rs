//! The passes of the fit, and applying a model to other documents.
//!
//! Variational Bayes weighs a term by exp ψ(λ), which is tiny for λ under 1, so a rare term stays
//! with the first topic that takes it. The first four fifths of the passes therefore weigh it by λ
//! itself, and cut each document's iteration short, which lets terms and documents change their
//! minds. The remaining passes are the plain algorithm, and end at a better optimum for it.

use alloc::vec::Vec;

use core_mat::{Mat, Real, SparseMat};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::dirichlet::{divergence, to_mean, total};
use super::posterior::{Posterior, Stage, Topics, topic_totals};
use super::{Lda, LdaOptions, Priors};
use crate::numbers::{filled, listed, matrix};
use crate::text::counts::validate;
use crate::text::room::push;
use crate::text::{Counts, Error};

pub(super) fn fit<T: Real>(
    options: LdaOptions<'_>,
    counts: &Counts<T>,
    topics: usize,
) -> Result<Lda<T>, Error> {
    let x = counts.matrix();
    // λ and b have a column for each term until the end.
    let mut lambda = starting_topics(topics, x.ncols(), options.seed)?;
    let tokens = tokens(x)?;
    let priors = priors(options, topics)?;
    improve(&mut lambda, x, &priors, options)?;
    let totals = topic_totals(&lambda)?;
    let fitted = Topics {
        lambda: &lambda,
        totals: &totals,
    };
    let gamma = fitted.infer(x, &priors.alpha)?;
    let bound = fitted.documents_bound(x, &gamma, &priors.alpha)?;
    let lambda = transposed(&lambda)?;
    let divergences = (0..topics).map(|k| divergence(lambda.col(k), |_| priors.eta));
    Ok(Lda {
        vocabulary: counts.vocabulary().try_clone()?,
        perplexity: perplexity(bound - divergences.sum::<f64>(), tokens)?,
        priors,
        lambda,
        totals,
        documents: mixtures(gamma),
    })
}

/// Takes λ through all the passes.
fn improve<T: Real>(
    lambda: &mut Mat<T>,
    x: &SparseMat<T>,
    priors: &Priors,
    options: LdaOptions<'_>,
) -> Result<(), Error> {
    let passes = options.passes;
    for pass in 0..passes {
        let stage = if pass < passes - passes.div_ceil(5) {
            Stage::Loose
        } else {
            Stage::Exact
        };
        let b = Topics {
            lambda,
            totals: &topic_totals(lambda)?,
        }
        .weights(stage)?;
        let posterior = Posterior::of(x, &b, &priors.alpha, stage)?;
        posterior.update(lambda.view_mut(), x, b.view(), T::from_f64(priors.eta));
        options
            .monitor
            .report("fitting topics", pass + 1, Some(passes))?;
    }
    Ok(())
}

/// A row with each document's mixture.
pub(super) fn transform<T: Real>(lda: &Lda<T>, x: &SparseMat<T>) -> Result<Mat<T>, Error> {
    let (x, lambda) = on_terms_in_use(lda, x)?;
    let topics = Topics {
        lambda: &lambda,
        totals: &lda.totals,
    };
    transposed(&mixtures(topics.infer(&x, &lda.priors.alpha)?))
}

fn transposed<T: Real>(a: &Mat<T>) -> Result<Mat<T>, Error> {
    let mut copy = matrix(a.ncols(), a.nrows())?;
    copy.view_mut().copy_from(a.t());
    Ok(copy)
}

/// The documents' part of the bound.
pub(super) fn held_out_bound<T: Real>(lda: &Lda<T>, x: &SparseMat<T>) -> Result<f64, Error> {
    let ((x, lambda), alpha) = (on_terms_in_use(lda, x)?, &lda.priors.alpha);
    let topics = Topics {
        lambda: &lambda,
        totals: &lda.totals,
    };
    topics.documents_bound(&x, &topics.infer(&x, alpha)?, alpha)
}

/// The counts and λ with a column for just the terms that occur, so that a few documents cost in
/// proportion to their length, and not to the vocabulary.
fn on_terms_in_use<T: Real>(
    lda: &Lda<T>,
    x: &SparseMat<T>,
) -> Result<(SparseMat<T>, Mat<T>), Error> {
    validate(x, lda.vocabulary.len())?;
    let (mut terms, mut places) = (Vec::new(), filled(u32::MAX, x.ncols())?);
    for (_, j, _) in x.entries() {
        if core::mem::take(&mut places[j]) != 0 {
            push(&mut terms, j)?;
        }
    }
    terms.sort_unstable();
    let mut lambda = matrix(lda.totals.len(), terms.len())?;
    for (place, &j) in terms.iter().enumerate() {
        places[j] = place as u32;
        (0..lambda.nrows()).for_each(|k| lambda[(k, place)] = lda.lambda[(j, k)]);
    }
    let ends = (0..x.nrows()).scan(0, |end, i| {
        *end += x.row(i).0.len();
        Some(*end)
    });
    let offsets = listed([0].into_iter().chain(ends))?;
    let columns = listed(x.entries().map(|(_, j, _)| places[j]))?;
    let counts = listed(x.values().iter().copied())?;
    let x = SparseMat::from_csr(x.nrows(), terms.len(), offsets, columns, counts);
    Ok((x.or(Err(decomp::Error::OutOfMemory))?, lambda))
}

/// Each document's mixture, in place of its γ.
fn mixtures<T: Real>(mut gamma: Mat<T>) -> Mat<T> {
    (0..gamma.ncols()).for_each(|i| to_mean(gamma.col_mut(i)));
    gamma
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
        None => filled(usual, topics)?,
        Some(&[alpha]) => filled(alpha, topics)?,
        Some(alpha) if alpha.len() == topics => listed(alpha.iter().copied())?,
        Some(alpha) => {
            return Err(Error::WrongPriorLength {
                topics,
                given: alpha.len(),
            });
        }
    };
    let eta = options.eta.unwrap_or(usual);
    Priors { alpha, eta }.checked()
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
