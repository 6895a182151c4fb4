//! What the program asks of the operating system beyond reading and writing: memory, threads,
//! signals and inherited files. All of its `unsafe` code is here.

#![allow(unsafe_code)]

mod allocator;
mod cgroup;
mod mapped;
#[cfg(unix)]
mod unix;

use std::num::NonZeroUsize;
use std::sync::mpsc;
use std::{env, thread};

use rayon::{ThreadBuilder, ThreadPoolBuilder};
use stats::core_mat::threads::affordable;

pub use self::cgroup::container_limit;
#[cfg(not(unix))]
pub use self::elsewhere::{inherited, ulimit, without_interruption};
pub use self::mapped::Mapped;
#[cfg(unix)]
pub use self::unix::{inherited, ulimit, without_interruption};

/// Sets the ceiling on memory, and starts the threads.
pub fn start() {
    allocator::keep_freed_blocks();
    if let Some(bytes) = container_limit() {
        allocator::set_ceiling(bytes);
    }
    let asked = env::var("RAYON_NUM_THREADS")
        .ok()
        .and_then(|count| count.parse().ok());
    let wanted = asked.or_else(|| thread::available_parallelism().ok());
    start_pool(wanted.map_or(1, NonZeroUsize::get).min(affordable()));
}

/// Gives rayon as many of the `wanted` threads as the system will start. The readers of files use
/// its global pool, at which it has only one try. So the threads are started first, and wait to be
/// told their part.
fn start_pool(wanted: usize) {
    let waiting_thread = |_| {
        let (sender, part) = mpsc::sync_channel(1);
        let wait = move || part.recv().map(ThreadBuilder::run);
        thread::Builder::new().spawn(wait).ok().map(|_| sender)
    };
    let mut waiting = Vec::from_iter(
        (0..wanted)
            .take_while(|_| wanted > 1)
            .map_while(waiting_thread),
    );
    let pool = match waiting.len() {
        0 => ThreadPoolBuilder::new().num_threads(1).use_current_thread(),
        count => ThreadPoolBuilder::new().num_threads(count),
    };
    let pool = pool.spawn_handler(|part| {
        let sent = waiting.pop().and_then(|thread| thread.send(part).ok());
        sent.ok_or(std::io::ErrorKind::NotFound.into())
    });
    pool.build_global()
        .expect("the pool is new, and its threads are waiting");
}

#[cfg(not(unix))]
mod elsewhere {
    use std::fs::File;
    use std::io;

    /// Only Unix numbers its open files.
    pub fn inherited(_: i32) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Only Unix has one.
    pub fn ulimit() -> Option<u64> {
        None
    }

    /// Runs `work`.
    pub fn without_interruption<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
}
