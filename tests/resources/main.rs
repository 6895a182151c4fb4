//! The libraries when memory or threads are short, or shared with the host.

mod allocator;
mod memory;
mod shortage;
mod threads;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Resets the tuning, and keeps the other tests waiting until the result is dropped.
fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    core_mat::tuning::shrink(false);
    turn
}
