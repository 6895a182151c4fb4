//! The libraries when memory or threads are short, or shared with the host.

mod memory;
mod saved;
mod shortage;
mod sparse;
mod threads;

use scree_tests::allocator::Watching;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[global_allocator]
static ALLOCATOR: Watching = Watching;

/// Resets the tuning, and keeps the other tests waiting until the result is dropped.
fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    core_mat::tuning::shrink(false);
    turn
}
