//! Calls into the libraries that read workbooks and Parquet. Some damaged files make them panic,
//! which for the user is an error like any other.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::Error;

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `read`, which reads a file of this `kind` on the calling thread. What it used must not be
/// used again after an error.
pub fn guarded<R>(kind: &'static str, read: impl FnOnce() -> Result<R, Error>) -> Result<R, Error> {
    static QUIETEN: Once = Once::new();
    QUIETEN.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                report(panic);
            }
        }));
    });
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    IS_GUARDED.set(was_guarded);
    outcome.unwrap_or_else(|_| Err(Error::Unreadable(kind, "it is damaged".into())))
}
