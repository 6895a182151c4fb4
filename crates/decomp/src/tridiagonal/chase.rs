//! The second stage of tridiagonalization: from a symmetric band to three diagonals.
//!
//! A reflector clears a column. Applied from both sides to its diagonal block, and from the
//! right to the block below, it fills that one. The next reflector clears the first column of
//! this bulge, and so on down the band. The next sweep meets the rest of each bulge.
//!
//! ```text
//! ×
//! × ×
//! o × ×            o  cleared by a step
//! o × × ×          +  bulge, left for later sweeps
//!   × × × ×
//!   o × × × ×
//!   o + × × × ×
//! ```

use core_mat::simd::Lanes;
use core_mat::{Real, dispatch};

use crate::band::wavefront::{self, Step, clear_column};
use crate::band::{Band, Chased, Window};
use crate::error::Result;
use crate::reflect::Reflector;

/// Narrows `band`, and returns the reflectors if they are wanted.
pub(super) fn reduce<T: Real>(band: &mut Band<T>, keep_q: bool) -> Result<Option<Chased<T>>> {
    let mut q = keep_q
        .then(|| Chased::new(band.n, band.width))
        .transpose()?;
    wavefront::chase(band, [q.as_mut(), None], |window, at| {
        let window = window.reborrow();
        dispatch!(step(window: Window<'a, T>, at: Step<'a, T>))
    });
    Ok(q)
}

#[inline(always)]
fn step<T: Real, V: Lanes<T>>(mut band: Window<'_, T>, at: Step<'_, T>) {
    let Step {
        first,
        cols,
        carried: [current, next],
    } = at;
    let (len, end) = (cols.len(), band.n.min(cols.end + band.width));
    if first {
        clear_column::<T, V>(
            band.block(cols.clone(), cols.start - 1..cols.start)
                .into_col(0),
            next,
        );
    }
    current.copy_from_slice(next);
    let h = Reflector {
        tau: current[0],
        v: &current[1..=len],
        start: 0,
    };

    // The diagonal block is kept whole. It has moved on by one since the last sweep, or since
    // the first stage, so only its last column is stale.
    let mut both = band.block(cols.start..end, cols.clone());
    for i in 0..len - 1 {
        both[(i, len - 1)] = both[(len - 1, i)];
    }
    h.apply_left_in::<V>(both.block_mut(..len, ..));
    h.apply_right_in::<V>(both.reborrow());

    if end > cols.end {
        let (pivot, others) = both.into_block(len.., ..).split_first_col();
        clear_column::<T, V>(pivot, next).apply_left_in::<V>(others);
    }
}
