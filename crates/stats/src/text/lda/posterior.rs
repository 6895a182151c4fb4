//! One pass: every document's γ given the topics, the next λ given those, and the bound.

use alloc::vec::Vec;

use core_mat::kernels::vector::add_scaled_in;
use core_mat::simd::Lanes;
use core_mat::{Mat, MatMut, MatRef, Real, SparseMat, dispatch, threads};

use super::dirichlet::{digamma, divergence, mean_logs};
use super::inference::{Document, Inference, exponentiate};
use crate::numbers::{filled, listed, matrix};
use crate::text::Error;
use crate::tuning;

/// The work of a logarithm or an exponential, in the units of [`threads::count`].
const TRANSCENDENTAL: usize = 200;

/// Whether a pass is one of the first, softer ones.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Loose,
    Exact,
}

/// The result of inferring every document. The matrices have a column for each.
pub(super) struct Posterior<T> {
    gamma: Mat<T>,
    t: Mat<T>,
    /// One for each count.
    r: Vec<T>,
}

/// Each topic's sum over the terms.
pub(super) fn topic_totals<T: Real>(lambda: &Mat<T>) -> Result<Vec<f64>, Error> {
    let mut totals = filled(0.0, lambda.nrows())?;
    for term in lambda.as_slice().chunks_exact(totals.len()) {
        totals
            .iter_mut()
            .zip(term)
            .for_each(|(total, x)| *total += x.to_f64());
    }
    Ok(totals)
}

/// Columns of λ, one for each term, and each topic's sum over *all* the terms.
#[derive(Clone, Copy)]
pub(super) struct Topics<'a, T: Real> {
    pub lambda: &'a Mat<T>,
    pub totals: &'a [f64],
}

impl<T: Real> Topics<'_, T> {
    /// b, with each term's column at a scale of its own.
    pub fn weights(self, stage: Stage) -> Result<Mat<T>, Error> {
        let lambda = self.lambda;
        let log = |x: f64| {
            if stage == Stage::Loose {
                libm::log(x)
            } else {
                digamma(x)
            }
        };
        let wholes = listed(self.totals.iter().copied().map(log))?;
        let mut b = matrix(lambda.nrows(), lambda.ncols())?;
        let work = threads::work([lambda.nrows(), lambda.ncols(), 2 * TRANSCENDENTAL]);
        threads::try_for_each(
            work,
            b.view_mut().col_strips(tuning::get().task_terms),
            |(first, mut strip)| {
                let mut logs = filled(0.0, wholes.len())?;
                for j in 0..strip.ncols() {
                    for (k, x) in lambda.col(first + j).iter().enumerate() {
                        logs[k] = log(x.to_f64()) - wholes[k];
                    }
                    exponentiate(&logs, strip.col_mut(j));
                }
                Ok::<_, Error>(())
            },
        )?;
        Ok(b)
    }

    /// A column with each document's γ.
    pub fn infer(self, x: &SparseMat<T>, alpha: &[f64]) -> Result<Mat<T>, Error> {
        let gamma = Posterior::of(x, &self.weights(Stage::Exact)?, alpha, Stage::Exact)?.gamma;
        if !gamma.norm_1().is_finite() {
            return Err(decomp::Error::Overflow.into());
        }
        Ok(gamma)
    }

    /// The sum over the documents of Σw countw·ln Σₖ exp(E[ln θₖ] + E[ln βₖw]), less the divergence of
    /// γ from α.
    pub fn documents_bound(
        self,
        x: &SparseMat<T>,
        gamma: &Mat<T>,
        alpha: &[f64],
    ) -> Result<f64, Error> {
        let lambda = self.lambda;
        let wholes = listed(self.totals.iter().copied().map(digamma))?;
        let mut log_beta = matrix::<f64>(lambda.nrows(), lambda.ncols())?;
        let entries = lambda.as_slice().iter().zip(wholes.iter().cycle());
        for (log, (x, whole)) in log_beta.as_mut_slice().iter_mut().zip(entries) {
            *log = digamma(x.to_f64()) - whole;
        }
        let of_document = |i: usize| {
            let (log_theta, (terms, counts)) = (listed(mean_logs(gamma.col(i))).ok()?, x.row(i));
            let likelihood = |(&term, count): (&u32, &T)| {
                let logs = log_beta.col(term as usize).iter().zip(&log_theta);
                count.to_f64() * log_sum_exp(logs.map(|(a, b)| a + b))
            };
            let likelihood = terms.iter().zip(counts).map(likelihood).sum::<f64>();
            Some(likelihood - divergence(gamma.col(i), |k| alpha[k]))
        };
        let (n, len) = (x.nrows(), tuning::get().task_documents);
        let add = |part: usize, mut sum: MatMut<'_, f64>| {
            let documents = (part * len..n).take(len);
            sum[(0, 0)] = documents.map(of_document).sum::<Option<f64>>()?;
            Some(())
        };
        let work = threads::work([x.nnz(), alpha.len(), TRANSCENDENTAL]);
        let mut bound = matrix(1, 1)?;
        threads::sum_of_parts(bound.view_mut(), n.div_ceil(len), work, &add)
            .ok_or(decomp::Error::OutOfMemory)?;
        let bound = bound[(0, 0)];
        if !bound.is_finite() {
            return Err(decomp::Error::Overflow.into());
        }
        Ok(bound)
    }
}

impl<T: Real> Posterior<T> {
    pub fn of(x: &SparseMat<T>, b: &Mat<T>, alpha: &[f64], stage: Stage) -> Result<Self, Error> {
        let (topics, max_steps) = (alpha.len(), if stage == Stage::Loose { 10 } else { 100 });
        let (mut gamma, mut t) = (matrix(topics, x.nrows())?, matrix(topics, x.nrows())?);
        let mut r = filled(T::ZERO, x.nnz())?;
        let mut rest = &mut r[..];
        let width = tuning::get().task_documents;
        let strips = (gamma.view_mut().col_strips(width)).zip(t.view_mut().col_strips(width));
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
        threads::try_for_each(work, tasks, |(first, mut gamma, mut t, mut r)| {
            let mut inference = Inference::new(b.view(), alpha, max_steps)?;
            for i in 0..gamma.ncols() {
                let (terms, counts) = x.row(first + i);
                inference.run(Document {
                    terms,
                    counts,
                    gamma: gamma.col_mut(i),
                    t: t.col_mut(i),
                    r: r.split_off_mut(..terms.len()).unwrap_or_default(),
                })?;
            }
            Ok::<_, Error>(())
        })?;
        Ok(Self { gamma, t, r })
    }

    /// λₖw ← η + bₖw·Σ tₖ·rw, summed over the documents. Each thread takes a range of terms
    /// through all of them, so the order of a sum does not depend on the split.
    pub fn update(&self, lambda: MatMut<'_, T>, x: &SparseMat<T>, b: MatRef<'_, T>, eta: T) {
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

fn log_sum_exp(logs: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = logs.clone().fold(f64::MIN, f64::max);
    largest + libm::log(logs.map(|x| libm::exp(x - largest)).sum())
}
