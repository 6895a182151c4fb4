//! Factoring the next panel while the other threads are still updating the rest.
//!
//! A blocked factorization alternates between a panel, which takes one thread, and an update of
//! the columns after it. The next panel needs only its own part of the update, so it need not
//! make the other threads wait.

use core_mat::threads;

/// Runs `ahead`, and `update` on each strip, side by side. Returns what `ahead` does.
pub(crate) fn look_ahead<R: Send, S: Send>(
    work: usize,
    ahead: impl FnOnce() -> R + Send,
    strips: impl Iterator<Item = S>,
    update: impl Fn(S) + Sync,
) -> R {
    enum Task<A, S> {
        Ahead(A),
        Update(S),
    }
    let mut result = None;
    let first = Task::Ahead(|| result = Some(ahead()));
    threads::for_each(
        work,
        core::iter::once(first).chain(strips.map(Task::Update)),
        |task| match task {
            Task::Ahead(ahead) => ahead(),
            Task::Update(strip) => update(strip),
        },
    );
    result.expect("every task of a loop runs")
}

/// The width of the strips of an update of `cols` columns by a panel of `panel` columns: wide
/// enough to repay packing the panel again for each, and a whole number of register tiles.
pub(crate) fn strip_width(cols: usize, panel: usize) -> usize {
    cols.div_ceil(8)
        .clamp(2 * panel, 6 * panel)
        .next_multiple_of(6)
}
