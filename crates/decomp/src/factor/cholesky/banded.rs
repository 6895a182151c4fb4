//! Cholesky's factorization by threads that each keep some bands of rows.
//!
//! ```text
//! │╲            done
//! │▒▒▒╲         the band above
//! │▒▒▒█╲        one thread finds █, and then factors the next block of the diagonal,
//! │▒▒▒█  ╲      while the others find theirs
//! ```
//!
//! It is left-looking, so an entry is written once, and stays in the cache of the core that wrote it. Only
//! the band above goes to the other cores.
//!
//! The benchmark's `cholesky-solve` rows near order 600 pay for it.

use core_mat::simd::HAS_SIMD;
use core_mat::{MatMut, MatRef, Scalar, threads};

use super::short;
use super::tiled::{self, Band};
use crate::door::error::Result;
use crate::factor::short::is_short;
use crate::factor::tiles::{WIDTH, banded_order, strip_height, unshared_order};
use crate::tuning;

/// The most bands. A larger matrix has higher ones.
const BANDS: usize = 64;

enum Task<'a, T> {
    Solve(Band<'a, T>),
    /// The rows of the columns in hand that are above the diagonal.
    Clear(MatMut<'a, T>),
}

/// Whether a padded matrix of this order is factored here.
#[inline]
pub(crate) fn suits<T>(order: usize) -> bool {
    HAS_SIMD && (1..=banded_order::<T>()).contains(&order)
}

/// [`tiled::factor`], or its short form, with threads from the order at which they repay moving it between caches.
#[inline(always)]
pub(crate) fn factor<T: Scalar>(
    mut l: MatMut<'_, T>,
    n: usize,
    source: Option<MatRef<'_, T>>,
) -> Result {
    if is_short(n)
        && let Some(outcome) = short::factor(l.block_mut(..n, ..n), source)
    {
        outcome
    } else if n <= unshared_order::<T>() {
        tiled::factor(l, n, source)
    } else {
        in_bands(l, n, source)
    }
}

#[inline(never)]
fn in_bands<T: Scalar>(mut l: MatMut<'_, T>, n: usize, source: Option<MatRef<'_, T>>) -> Result {
    let height = n
        .div_ceil(BANDS)
        .max(tuning::get().band_rows)
        .next_multiple_of(strip_height::<T>().max(WIDTH));
    let (work, end) = (threads::work([n, n, n]), l.nrows());
    tiled::factor(l.block_mut(..height.min(end), ..), n, source)?;
    for first in (0..n).step_by(height) {
        let next = l.ncols().min(first + height);
        let (done, below) = l.reborrow().split_rows(next);
        let (over, above) = done.into_block(.., ..next).split_rows(first);
        let mut tasks = [const { None }; BANDS];
        tasks[first / height] = Some(Task::Clear(over.into_block(.., first..)));
        for (i, rows) in below.row_strips(height).filter(|(i, _)| next + i < n) {
            tasks[(next + i) / height] = Some(Task::Solve(Band {
                l: rows,
                first: next + i,
                source: source.map(|a| a.rows(next + i..)),
            }));
        }
        // Each thread has as many items, and band k is always among those of thread k mod their number.
        let (count, threads) = (n.div_ceil(height), threads::count(work));
        let turns = (count - first / height).div_ceil(threads);
        let places = (0..threads).flat_map(|thread| {
            let start = (first / height + 1 + threads - 1 - thread) / threads * threads + thread;
            (0..turns).map(move |turn| start + turn * threads)
        });
        let own = first / height;
        let items = places.map(|k| {
            // Clearing takes the place of the band after the last.
            tasks
                .get_mut(if k == count { own } else { k })
                .and_then(Option::take)
        });
        threads::try_for_each(work, items, |task| match task {
            Some(Task::Solve(mut band)) => {
                band.solve(above.view());
                if band.first == next {
                    band.factor(n)
                } else {
                    Ok(())
                }
            }
            Some(Task::Clear(mut over)) => {
                over.fill(T::ZERO);
                Ok(())
            }
            None => Ok(()),
        })?;
    }
    Ok(())
}
