//! Saving up rotations, to apply many in one pass over the vectors.

use core_mat::kernels::{ColumnRotation, rotate_columns};
use core_mat::scratch::{self, Scratch};
use core_mat::simd::HAS_SIMD;
use core_mat::{MatMut, Real};

use super::rotation::Rotation;
use crate::tuning;

/// Rotations on their way to the columns of a matrix of vectors, if there is one.
///
/// A QR iteration needs only its few diagonals to go on, so the vectors can lag behind and take
/// many sweeps in one pass. They are up to date once the log is dropped.
pub(crate) struct RotationLog<'a, T: Real> {
    vectors: Option<MatMut<'a, T>>,
    entries: &'a mut [ColumnRotation<T>],
    len: usize,
}

const fn log_capacity(n: usize, sweeps: usize) -> usize {
    // Without SIMD there is nothing to gain from waiting, and each rotation is applied at once.
    if HAS_SIMD {
        n.saturating_mul(if sweeps < n { sweeps } else { n })
    } else {
        0
    }
}

/// The scratch that a log for `n` vectors takes.
pub(crate) const fn log_len(n: usize) -> usize {
    scratch::vector_len(log_capacity(n, tuning::TUNED.logged_sweeps).saturating_mul(4))
}

impl<'a, T: Real> RotationLog<'a, T> {
    pub fn new<'s: 'a>(
        vectors: Option<MatMut<'a, T>>,
        n: usize,
        scratch: &mut Scratch<'s, T>,
    ) -> Self {
        let capacity = if vectors.is_some() {
            log_capacity(n, tuning::get().logged_sweeps)
        } else {
            0
        };
        Self {
            vectors,
            entries: scratch.rotations(capacity),
            len: 0,
        }
    }

    /// Notes that `rotation` is due on columns `x` and `y`.
    #[inline(always)]
    pub fn push(&mut self, rotation: Rotation<T>, x: usize, y: usize) {
        if !HAS_SIMD {
            if let Some(vectors) = &mut self.vectors {
                rotation.rotate_entries(vectors, x, y);
            }
        } else if let Some(entry) = self.entries.get_mut(self.len) {
            *entry = rotation.of_columns(x, y);
            self.len += 1;
            if self.len == self.entries.len() {
                self.flush();
            }
        }
    }

    #[inline(never)]
    fn flush(&mut self) {
        if HAS_SIMD && let Some(vectors) = &mut self.vectors {
            rotate_columns(vectors.reborrow(), &self.entries[..self.len]);
        }
        self.len = 0;
    }
}

impl<T: Real> Drop for RotationLog<'_, T> {
    fn drop(&mut self) {
        if self.len > 0 {
            self.flush();
        }
    }
}
