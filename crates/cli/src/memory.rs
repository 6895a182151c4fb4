//! Refuses work that cannot fit in this machine's memory, before any of it is done.
//!
//! Asking the allocator is not enough: it may promise memory that is not there, and the process
//! is then killed halfway.

use indicatif::DecimalBytes;
use sysinfo::{MemoryRefreshKind, System};

/// This much is taken for granted.
const SURE_BYTES: f64 = 256e6;

/// Something needs more memory than there is.
#[derive(Debug, thiserror::Error)]
#[error(
    "{what} would take {} of memory, and this machine has {}",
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
    if needed <= SURE_BYTES {
        return Ok(());
    }
    match present() {
        Some(present) if needed > present as f64 => Err(TooLarge {
            what: what(),
            needed: needed as u64,
            present,
        }),
        _ => Ok(()),
    }
}

/// The memory of the machine, or of the container if that is less.
fn present() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let machine = Some(system.total_memory()).filter(|&bytes| bytes > 0)?;
    let container = system.cgroup_limits().map(|limits| limits.total_memory);
    Some(container.map_or(machine, |bytes| bytes.min(machine)))
}
