//! The second stage of bidiagonalization: from an upper band to two diagonals.
//!
//! A reflector from the right clears a row, and fills the diagonal block below it. One from the
//! left clears the first column of that, and fills the block to its right; and so on down the
//! band. Only the first row or column of each bulge is cleared. The next sweep meets the rest.
//!
//! ```text
//! × × o o             o  cleared by this step
//!   × × × × ×         +  bulge, left for later sweeps
//!   o × × × × ×
//!   o + × × × ×
//! ```

use core_mat::simd::Lanes;
use core_mat::{Real, dispatch};

use super::Keep;
use crate::band::wavefront::{self, Step};
use crate::band::{Band, Chased, Window};
use crate::error::Result;
use crate::reflect::{Reflector, annihilate_in};

/// Narrows `band`, and returns the reflectors of Q and P that are wanted.
pub(super) fn reduce<T: Real>(band: &mut Band<T>, keep: Keep) -> Result<[Option<Chased<T>>; 2]> {
    let store = |wanted: bool| wanted.then(|| Chased::new(band.n, band.width)).transpose();
    let (mut q, mut p) = (store(keep.q)?, store(keep.p)?);
    wavefront::chase(band, [q.as_mut(), p.as_mut()], |window, at| {
        let window = window.reborrow();
        dispatch!(step(window: Window<'a, T>, at: Step<'a, T>))
    });
    Ok([q, p])
}

#[inline(always)]
fn step<T: Real, V: Lanes<T>>(mut band: Window<'_, T>, at: Step<'_, T>) {
    let Step {
        first,
        cols,
        carried: [left, right],
    } = at;
    let (len, height) = (cols.len(), if first { 1 } else { band.width });
    // The block above the diagonal one, on top of the diagonal one.
    let mut both = band.block(cols.start - height..cols.end, cols.clone());
    if !first {
        Reflector {
            tau: left[0],
            v: &left[1..],
            start: 0,
        }
        .apply_left_in::<V>(both.block_mut(..height, ..));
    }

    for j in 0..len {
        right[1 + j] = core::mem::take(&mut both[(0, j)]);
    }
    (right[0], both[(0, 0)]) = annihilate_in::<T, V>(&mut right[1..=len]);
    Reflector {
        tau: right[0],
        v: &right[1..=len],
        start: 0,
    }
    .apply_right_in::<V>(both.block_mut(1.., ..));

    let (pivot, others) = both.into_block(height.., ..).split_first_col();
    wavefront::clear_column::<T, V>(pivot, left).apply_left_in::<V>(others);
}
