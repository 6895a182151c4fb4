//! The numbers of a file, used where the system's cache holds them.
//!
//! Copying a large matrix into fresh memory takes about as long as finding its leading values,
//! and doubles what it occupies. The benchmark's `program` row for a dense SVD pays for this.

use std::fs::File;
use std::ops::{Deref, DerefMut};

use memmap2::{MmapMut, MmapOptions};

/// Part of a file. Changes to it are private, and never reach the file.
pub struct Mapped(MmapMut);

impl Mapped {
    /// The `count` numbers from byte `start` on, if the file has them and can be mapped.
    pub fn new(file: &File, start: usize, count: usize) -> Option<Self> {
        let length = count.checked_mul(size_of::<f64>())?;
        let is_inside = file.metadata().ok()?.len() >= start.checked_add(length)? as u64;
        (is_inside && start.is_multiple_of(size_of::<f64>())).then_some(())?;
        #[cfg(unix)]
        report_lost_pages();
        // SAFETY: this program refuses to write to its input. If another
        // writes to the file, any bits are still numbers, and if it cuts the file short that is reported.
        let map = unsafe {
            MmapOptions::new()
                .offset(start as u64)
                .len(length)
                .map_copy(file)
        };
        map.ok().map(Self)
    }
}

impl Deref for Mapped {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for Mapped {
    fn deref_mut(&mut self) -> &mut [f64] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

/// Ends the program with an error if a mapped page cannot be read, where it would have crashed.
#[cfg(unix)]
fn report_lost_pages() {
    extern "C" fn report(_: libc::c_int) {
        let message = b"error: the file was cut short, or could not be read, while it was in use\n";
        // SAFETY: a handler may make both calls, and the pointer is to so many bytes.
        unsafe {
            libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
            libc::_exit(1)
        }
    }
    // SAFETY: the handler has the type that is needed, and touches nothing of the program's.
    unsafe { libc::signal(libc::SIGBUS, report as *const () as libc::sighandler_t) };
}
