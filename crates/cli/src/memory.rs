//! Refuses work that cannot fit in this machine's memory, before any of it is done.
//!
//! Asking the allocator is not enough: it may promise memory that is not there, and the process
//! is then killed halfway.

use std::sync::LazyLock;

use indicatif::DecimalBytes;
use sysinfo::{MemoryRefreshKind, System};

use crate::system;

/// A line of text may be all separators, and each then takes this many bytes once it is split.
const BYTES_PER_FIELD: u64 = 48;

/// Something needs more memory than there is.
#[derive(Debug, thiserror::Error)]
#[error(
    "{what} would take {} of memory, and only {} can be had",
    DecimalBytes(*.needed), DecimalBytes(*.present)
)]
pub struct TooLarge {
    what: String,
    needed: u64,
    present: u64,
}

/// Checks that matrices of these shapes fit together. `what` names them for the message.
pub fn require(shapes: &[(usize, usize)], what: impl FnOnce() -> String) -> Result<(), TooLarge> {
    let numbers = shapes.iter().map(|&(m, n)| m as f64 * n as f64);
    let needed = numbers.sum::<f64>() * size_of::<f64>() as f64;
    match present() {
        Some(present) if needed > present as f64 => Err(TooLarge {
            what: what(),
            needed: needed as u64,
            present,
        }),
        _ => Ok(()),
    }
}

/// The most bytes of text that may be held and split into fields at once.
pub fn longest_text() -> u64 {
    present().unwrap_or(u64::MAX) / BYTES_PER_FIELD
}

/// The shape of what an iteration holds while it finds `k` vectors on each side of a matrix.
pub fn basis((m, n): (usize, usize), k: usize) -> (usize, usize) {
    (
        m + n,
        k.saturating_add(10).saturating_mul(4).min(2 * m.min(n)),
    )
}

/// The memory of the machine, or what its container or `ulimit` allows if that is less.
fn present() -> Option<u64> {
    static PRESENT: LazyLock<Option<u64>> = LazyLock::new(|| {
        let mut found = System::new();
        found.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        let machine = Some(found.total_memory()).filter(|&bytes| bytes > 0);
        let limits = [machine, system::container_limit(), system::ulimit()];
        limits.into_iter().flatten().min()
    });
    *PRESENT
}
