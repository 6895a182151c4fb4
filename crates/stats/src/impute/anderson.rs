//! Anderson's acceleration of an iteration x ← g(x).
//!
//! With residuals f = g(x) − x, find the mixture of the last few steps that would have left the
//! smallest residual if g were linear, and go on from the same mixture of their images:
//!
//! ```text
//! γ = argmin ‖f − ΔF·γ‖,    x ← g(x) − ΔG·γ
//! ```
//!
//! The fixed points are the same, but unlike the plain iteration this is also drawn to those that
//! repel, such as saddles. It gets there by stepping against f, so such a step is not taken.
//! There, and wherever g proves too curved to be mixed, the step is Nesterov's instead: g(x) plus
//! a share of its last change that grows for as long as the direction holds.
//!
//! A small residual does not show that a point is good: where g is nearly the identity, it is small
//! far from any fixed point. So a step beyond g(x) is taken back if it raised the objective that g
//! lowers. Each test is against a fixed mark, so that a run of small losses cannot add up.

use alloc::{vec, vec::Vec};

use core_mat::Mat;
use core_mat::kernels::{add_scaled, dot, matrix_vector_add, norm};

use super::Result;
use super::fit::Objective;
use super::inverse::invert;
use super::memory::{matrix, zeros};
use crate::tuning;

/// How much larger a residual may be than the one before, or the first, and still be built on.
const GROWTH: f64 = 10.0;

/// The steps without mixing that follow a retreat.
const PAUSE: usize = 5;

/// A ridge on the normal equations for γ, because successive steps are nearly parallel.
const RIDGE: f64 = 1e-10;

pub(super) struct Anderson {
    /// How many of the leading entries are mixed, but do not count in a residual.
    unmeasured: usize,
    /// The latest g(x) that was accepted, its residual, and the norm of that.
    image: Vec<f64>,
    residual: Vec<f64>,
    pub residual_norm: f64,
    /// The norm of the first residual.
    first_norm: f64,
    /// The image of the point with the least objective, or failing that residual, and its score.
    /// It is copied only when a worse point follows.
    best: Vec<f64>,
    best_score: f64,
    is_latest_best: bool,
    /// ΔG, ΔF and ΔFᵀ·ΔF. The newest step replaces the oldest.
    image_steps: Mat<f64>,
    residual_steps: Mat<f64>,
    products: Mat<f64>,
    steps: usize,
    /// The steps until the next mixture, and those for which momentum has built up.
    pause: usize,
    coasted: usize,
    /// Whether the current x goes beyond `image`.
    is_extrapolated: bool,
}

impl Anderson {
    pub fn new(len: usize, unmeasured: usize) -> Result<Self> {
        let depth = (tuning::get().history_entries / len.max(1)).clamp(4, 16);
        Ok(Self {
            unmeasured,
            image: zeros(len)?,
            residual: zeros(len - unmeasured)?,
            residual_norm: f64::INFINITY,
            first_norm: f64::INFINITY,
            best: zeros(len)?,
            best_score: f64::INFINITY,
            is_latest_best: false,
            image_steps: matrix(len, depth)?,
            residual_steps: matrix(len - unmeasured, depth)?,
            products: matrix(depth, depth)?,
            steps: 0,
            pause: 0,
            coasted: 0,
            is_extrapolated: false,
        })
    }

    /// Whether to build on the current point, given its `objective`. A plain step is always sound.
    pub fn is_sound(&self, objective: Option<Objective>) -> bool {
        !self.is_extrapolated || objective.is_none_or(|o| o.value <= self.best_score + o.slack)
    }

    /// Replaces `x`, whose image is `image`, by the next point to try.
    pub fn advance(&mut self, x: &mut [f64], image: &[f64], objective: Option<Objective>) {
        x.iter_mut().zip(image).for_each(|(x, g)| *x = g - *x);
        let size = norm(&x[self.unmeasured..]);
        let is_acceptable =
            self.is_sound(objective) && size <= GROWTH * self.residual_norm.min(self.first_norm);
        if !is_acceptable && self.retreat(x) {
            return;
        }
        self.keep_best(objective.map_or(size, |objective| objective.value));
        match self.residual_norm.is_finite() {
            true => self.remember(&x[self.unmeasured..], image),
            false => self.first_norm = size,
        }
        self.residual.copy_from_slice(&x[self.unmeasured..]);
        self.image.copy_from_slice(image);
        self.residual_norm = size;
        self.is_extrapolated = (self.pause == 0 && self.mix(x)) || self.coast(x);
        self.pause = self.pause.saturating_sub(1);
    }

    /// If `x` went beyond the plain step, takes that in its place, and says so.
    pub fn retreat(&mut self, x: &mut [f64]) -> bool {
        if self.is_extrapolated {
            x.copy_from_slice(&self.image);
            if self.pause > 0 {
                self.coasted = 0;
            }
            (self.steps, self.pause) = (0, PAUSE);
        }
        core::mem::take(&mut self.is_extrapolated)
    }

    /// Replaces `x` by the plain step from the best point so far, if there is one.
    pub fn return_to_best(&mut self, x: &mut [f64]) {
        if self.best_score.is_finite() {
            x.copy_from_slice(if self.is_latest_best {
                &self.image
            } else {
                &self.best
            });
        }
        self.is_extrapolated = false;
    }

    /// Notes the `score` of the point whose image is about to replace `self.image`.
    fn keep_best(&mut self, score: f64) {
        let is_better = score <= self.best_score;
        if is_better {
            self.best_score = score;
        } else if self.is_latest_best {
            self.best.copy_from_slice(&self.image);
        }
        self.is_latest_best = is_better;
    }

    fn kept(&self) -> usize {
        self.steps.min(self.products.ncols())
    }

    fn remember(&mut self, residual: &[f64], image: &[f64]) {
        let slot = self.steps % self.products.ncols();
        self.steps += 1;
        let subtract = |to: &mut [f64], new: &[f64], old: &[f64]| {
            (to.iter_mut().zip(new).zip(old)).for_each(|((to, new), old)| *to = new - old);
        };
        subtract(self.image_steps.col_mut(slot), image, &self.image);
        subtract(self.residual_steps.col_mut(slot), residual, &self.residual);
        for k in 0..self.kept() {
            let product = dot(self.residual_steps.col(k), self.residual_steps.col(slot));
            (self.products[(k, slot)], self.products[(slot, k)]) = (product, product);
        }
    }

    /// Writes the plain step to `x`, with momentum if that helps, and says whether it did.
    fn coast(&mut self, x: &mut [f64]) -> bool {
        x.copy_from_slice(&self.image);
        let Some(newest) = self.steps.checked_sub(1) else {
            return false;
        };
        let last = self.image_steps.col(newest % self.products.ncols());
        let is_forward = dot(&last[self.unmeasured..], &self.residual) > 0.0;
        self.coasted = if is_forward { self.coasted + 1 } else { 0 };
        add_scaled(x, self.coasted as f64 / (self.coasted + 3) as f64, last);
        is_forward
    }

    /// Writes the mixture to `x`, and says whether it is one to take.
    fn mix(&self, x: &mut [f64]) -> bool {
        let kept = self.kept();
        let Ok(mut ridged) = matrix(kept, kept) else {
            return false;
        };
        ridged
            .view_mut()
            .copy_from(self.products.block(..kept, ..kept));
        (0..kept).for_each(|k| ridged[(k, k)] *= 1.0 + RIDGE);
        let (1.., Ok(inverse)) = (kept, invert(&ridged)) else {
            return false;
        };
        let along = (0..kept).map(|k| dot(self.residual_steps.col(k), &self.residual));
        let mut gamma = vec![0.0; kept];
        matrix_vector_add(&mut gamma, 1.0, inverse.view(), &Vec::from_iter(along));
        x.fill(0.0);
        matrix_vector_add(x, -1.0, self.image_steps.cols(..kept), &gamma);
        let is_forward =
            dot(&x[self.unmeasured..], &self.residual) > -self.residual_norm * self.residual_norm;
        x.iter_mut().zip(&self.image).for_each(|(x, g)| *x += g);
        is_forward
    }
}
