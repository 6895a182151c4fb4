//! One document's γ, with the topics held fixed.
//!
//! Term w is shared among the topics in proportion to tₖ·bₖw, where t = exp E[ln θ] and
//! b = exp E[ln β]. With rw = countw / Σₖ tₖ·bₖw, a step is γₖ ← αₖ + tₖ·Σw rw·bₖw. The
//! document's part of b is gathered once, so that both sums run along SIMD lanes of terms.

use alloc::vec::Vec;

use core_mat::kernels::vector::dot_in;
use core_mat::simd::{Lanes, for_chunks};
use core_mat::{MatRef, Real, dispatch};

use super::dirichlet::digamma;
use crate::numbers::filled;
use crate::text::Error;
use crate::text::room::reserved;

/// The iteration stops when γ moves by less than this many tokens for each topic.
const TOLERANCE: f64 = 1e-3;

/// Turns logarithms into weights whose largest is 1. The shares do not depend on that scale, and
/// with the floor their sum cannot underflow, however small the priors are.
#[inline]
pub(super) fn exponentiate<T: Real>(logs: &[f64], weights: &mut [T]) {
    let largest = logs.iter().copied().fold(f64::MIN, f64::max);
    for (weight, log) in weights.iter_mut().zip(logs) {
        *weight = T::from_f64(libm::exp(log - largest)).max(T::MIN_POSITIVE.sqrt());
    }
}

/// What the documents of one task share.
pub(super) struct Inference<'a, T> {
    /// b: a column for each term.
    topics: MatRef<'a, T>,
    alpha: &'a [f64],
    max_steps: usize,
    gathered: Vec<T>,
    logs: Vec<f64>,
}

/// One document, and where its results go.
pub(super) struct Document<'a, T> {
    pub terms: &'a [u32],
    pub counts: &'a [T],
    pub gamma: &'a mut [T],
    /// The t and r of the last step.
    pub t: &'a mut [T],
    pub r: &'a mut [T],
}

impl<'a, T: Real> Inference<'a, T> {
    pub fn new(topics: MatRef<'a, T>, alpha: &'a [f64], max_steps: usize) -> Result<Self, Error> {
        Ok(Self {
            topics,
            alpha,
            max_steps,
            gathered: Vec::new(),
            logs: filled(0.0, alpha.len())?,
        })
    }

    /// Iterates from an even mixture. The last pass's γ would be a nearer start, but it holds a
    /// document to the topics that it first chose, and the fit ends at a poorer optimum.
    pub fn run(&mut self, document: Document<'_, T>) -> Result<(), Error> {
        let (n, alpha) = (document.terms.len(), self.alpha);
        let len = n.saturating_mul(alpha.len());
        reserved(
            self.gathered
                .try_reserve(len.saturating_sub(self.gathered.len())),
        )?;
        self.gathered.resize(len, T::ZERO);
        for (w, &term) in document.terms.iter().enumerate() {
            for (k, &b) in self.topics.col(term as usize).iter().enumerate() {
                self.gathered[k * n + w] = b;
            }
        }
        let (b, logs, max_steps) = (&self.gathered[..], &mut self.logs[..], self.max_steps);
        dispatch!(iterate(document: Document<'a, T>, b: &'a [T], alpha: &'a [f64], logs: &'a mut [f64], max_steps: usize));
        Ok(())
    }
}

#[inline(always)]
fn iterate<T: Real, V: Lanes<T>>(
    document: Document<'_, T>,
    b: &[T],
    alpha: &[f64],
    logs: &mut [f64],
    max_steps: usize,
) {
    let Document {
        counts,
        gamma,
        t,
        r,
        ..
    } = document;
    let n = counts.len();
    gamma.fill(T::ZERO);
    t.fill(T::ONE);
    for step in 1..=max_steps {
        ratios::<T, V>(r, counts, t, b);
        let mut change = 0.0;
        for k in 0..alpha.len() {
            let next = T::from_f64(alpha[k]) + t[k] * dot_in::<T, V>(r, &b[k * n..][..n]);
            change += (next - gamma[k]).abs().to_f64();
            gamma[k] = next;
        }
        if step == max_steps || (step > 1 && change < TOLERANCE * alpha.len() as f64) {
            break;
        }
        for (log, gamma) in logs.iter_mut().zip(&*gamma) {
            *log = digamma(gamma.to_f64());
        }
        exponentiate(logs, t);
    }
}

#[inline(always)]
fn ratios<T: Real, V: Lanes<T>>(r: &mut [T], counts: &[T], t: &[T], b: &[T]) {
    let n = counts.len();
    for_chunks::<T, V>(
        n,
        #[inline(always)]
        |at| {
            let mut sum = V::zero();
            for (k, &t) in t.iter().enumerate() {
                sum = V::splat(t).mul_add(at.load(&b[k * n..][..n]), sum);
            }
            at.store(r, at.load::<T, V>(counts) / sum);
        },
    );
}
