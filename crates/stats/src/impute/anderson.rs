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

use alloc::{vec, vec::Vec};

use core_mat::Mat;
use core_mat::kernels::{dot, matrix_vector_add, norm};
use decomp::internal::matrix;

use super::inverse::invert;
use super::{Result, zeros};

/// How much larger a residual may be than the one before, and still be built on.
const GROWTH: f64 = 2.0;

/// A ridge on the normal equations for γ, because successive steps are nearly parallel.
const RIDGE: f64 = 1e-10;

pub(super) struct Anderson {
    /// The latest g(x) that was accepted, its residual, and the norm of that.
    pub image: Vec<f64>,
    residual: Vec<f64>,
    pub residual_norm: f64,
    /// ΔG, ΔF and ΔFᵀ·ΔF. The newest step replaces the oldest.
    image_steps: Mat<f64>,
    residual_steps: Mat<f64>,
    products: Mat<f64>,
    steps: usize,
    /// Whether the current x is a mixture, rather than `image`.
    is_mixed: bool,
}

impl Anderson {
    pub fn new(len: usize) -> Result<Self> {
        // A long memory takes fewer passes, but on long vectors it costs more than a pass.
        let depth = ((1 << 19) / len.max(1)).clamp(4, 16);
        Ok(Self {
            image: zeros(len)?,
            residual: zeros(len)?,
            residual_norm: f64::INFINITY,
            image_steps: matrix(len, depth)?,
            residual_steps: matrix(len, depth)?,
            products: Mat::zeros(depth, depth),
            steps: 0,
            is_mixed: false,
        })
    }

    /// Replaces `x`, whose image is `image`, by the next point to try.
    pub fn advance(&mut self, x: &mut [f64], image: &[f64]) {
        x.iter_mut().zip(image).for_each(|(x, g)| *x = g - *x);
        let size = norm(x);
        let is_acceptable = size <= GROWTH * self.residual_norm;
        if !is_acceptable && self.retreat(x) {
            return;
        }
        if self.residual_norm.is_finite() {
            self.remember(x, image);
        }
        self.residual.copy_from_slice(x);
        self.image.copy_from_slice(image);
        self.residual_norm = size;
        self.is_mixed = self.mix(x);
        if !self.is_mixed {
            x.copy_from_slice(image);
            self.steps = 0;
        }
    }

    /// If `x` was a mixture, takes the plain step in its place, and says so.
    pub fn retreat(&mut self, x: &mut [f64]) -> bool {
        if self.is_mixed {
            x.copy_from_slice(&self.image);
            self.steps = 0;
        }
        core::mem::take(&mut self.is_mixed)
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

    /// Writes the mixture to `x`, and says whether it is one to take.
    fn mix(&self, x: &mut [f64]) -> bool {
        let kept = self.kept();
        let ridged = |i, j| self.products[(i, j)] * if i == j { 1.0 + RIDGE } else { 1.0 };
        let (1.., Ok(inverse)) = (kept, invert(&Mat::from_fn(kept, kept, ridged))) else {
            return false;
        };
        let along = (0..kept).map(|k| dot(self.residual_steps.col(k), &self.residual));
        let mut gamma = vec![0.0; kept];
        matrix_vector_add(&mut gamma, 1.0, inverse.view(), &Vec::from_iter(along));
        x.fill(0.0);
        matrix_vector_add(x, -1.0, self.image_steps.cols(..kept), &gamma);
        let is_forward = dot(x, &self.residual) > -self.residual_norm * self.residual_norm;
        x.iter_mut().zip(&self.image).for_each(|(x, g)| *x += g);
        is_forward
    }
}
