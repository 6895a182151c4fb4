//! The rayon pool that a calling thread finds its helpers in.
//!
//! That is the pool which the thread belongs to, or else the global one. Rayon starts the global
//! pool at its first use, and panics if a thread does not start. So the first parallel loop starts
//! it here instead, unless the host has, and makes do with fewer threads if it must.

use alloc::vec::Vec;
use core::error::Error;
use core::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::OnceLock;
use std::thread;

use rayon_core::{ThreadPool, ThreadPoolBuilder};

enum Pool {
    /// The one that the free functions of rayon use.
    Current,
    /// The global pool could not start, and this smaller one could.
    Smaller(ThreadPool),
    Nothing,
}

/// The most threads that a loop may use.
static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);

/// Whether this process is the child of a `fork` that came after the first parallel loop. It has none of
/// the pool's threads, and may have copies of locks that they held.
static IS_FORKED: AtomicBool = AtomicBool::new(false);

/// Lets no later loop of this process use more than so many threads. At 1, no pool is started.
pub fn set_limit(most: usize) {
    LIMIT.store(most.max(1), Relaxed);
}

/// Whether this thread is one of a pool's.
pub fn is_member() -> bool {
    rayon_core::current_thread_index().is_some()
}

/// The number of the pool's threads that may be used, and at least 1.
pub fn size() -> usize {
    let limit = LIMIT.load(Relaxed);
    if limit == 1 || IS_FORKED.load(Relaxed) {
        return 1;
    }
    watch_for_forks();
    limit.min(match current() {
        Pool::Current => rayon_core::current_num_threads(),
        Pool::Smaller(pool) => pool.current_num_threads(),
        Pool::Nothing => 1,
    })
}

/// Has the child of any later `fork` set [`IS_FORKED`]. It takes no lock, which a child could inherit.
fn watch_for_forks() {
    #[cfg(all(unix, not(any(target_family = "wasm", miri))))]
    {
        type Hook = Option<extern "C" fn()>;
        unsafe extern "C" {
            safe fn pthread_atfork(before: Hook, parent: Hook, child: Hook) -> core::ffi::c_int;
        }
        extern "C" fn in_child() {
            IS_FORKED.store(true, Relaxed);
        }
        static IS_WATCHING: AtomicBool = AtomicBool::new(false);
        // Threads that race here each add the hook, which does no harm.
        if !IS_WATCHING.load(Relaxed) && pthread_atfork(None, None, Some(in_child)) == 0 {
            IS_WATCHING.store(true, Relaxed);
        }
    }
}

/// Queues `job` in the pool, or drops it if there is none.
pub fn spawn(job: impl FnOnce() + Send + 'static) {
    match current() {
        Pool::Current => rayon_core::spawn(job),
        Pool::Smaller(pool) => pool.spawn(job),
        Pool::Nothing => {}
    }
}

fn current() -> &'static Pool {
    static OUTSIDE: OnceLock<Pool> = OnceLock::new();
    // Rayon's free functions go to a member's own pool. Where there may be no threads at all, they
    // have a fallback of their own.
    if is_member() || cfg!(any(target_family = "wasm", not(any(unix, windows)))) {
        return &Pool::Current;
    }
    OUTSIDE.get_or_init(start)
}

fn start() -> Pool {
    let threads = match affordable() {
        ..2 => return Pool::Nothing,
        most if most < usize::MAX && most < rayons_choice() => most,
        _ => 0,
    };
    let mut started = Vec::new();
    let built = ThreadPoolBuilder::new()
        .num_threads(threads)
        .spawn_handler(|worker| {
            started.push(thread::Builder::new().spawn(|| worker.run())?);
            Ok(())
        })
        .build_global();
    match built {
        Ok(()) => Pool::Current,
        // The host came first. Only a panic tells whether it succeeded.
        Err(error) if error.source().is_none() => {
            let is_running = std::panic::catch_unwind(rayon_core::current_num_threads);
            is_running.map_or(Pool::Nothing, |_| Pool::Current)
        }
        Err(_) => {
            // Half of the threads that there was room for are left to the host.
            let threads = started.len() / 2;
            started.into_iter().for_each(|thread| _ = thread.join());
            let smaller = (threads > 1).then(|| ThreadPoolBuilder::new().num_threads(threads));
            let smaller = smaller.and_then(|builder| builder.build().ok());
            smaller.map_or(Pool::Nothing, Pool::Smaller)
        }
    }
}

/// The size that rayon gives to a pool when it is told none.
fn rayons_choice() -> usize {
    let asked = std::env::var("RAYON_NUM_THREADS").ok();
    match asked.and_then(|count| count.parse().ok()) {
        Some(count @ 1..) => count,
        _ => thread::available_parallelism().map_or(1, usize::from),
    }
}

/// How many threads fit in a quarter of the memory that `ulimit` allows this process. More would
/// start, but would leave none for the work, or abort for want of it.
pub fn affordable() -> usize {
    #[cfg(all(
        target_os = "linux",
        target_pointer_width = "64",
        not(any(target_arch = "mips64", miri))
    ))]
    {
        use core::ffi::c_int;
        unsafe extern "C" {
            fn getrlimit(resource: c_int, soft_and_hard: *mut [usize; 2]) -> c_int;
        }
        // A stack counts against both limits, and the 64 MiB that glibc reserves for a thread's
        // heap only against that on the address space.
        const DATA: (c_int, usize) = (2, 3 << 20);
        const ADDRESS_SPACE: (c_int, usize) = (9, 67 << 20);
        let within = |(resource, each): (c_int, usize)| {
            let mut limits = [usize::MAX; 2];
            // SAFETY: on these targets a limit is two 64-bit numbers, and nothing else is written.
            unsafe { getrlimit(resource, &mut limits) };
            (limits[0] < usize::MAX).then_some(limits[0] / 4 / each)
        };
        if let Some(most) = [DATA, ADDRESS_SPACE].into_iter().filter_map(within).min() {
            return most;
        }
    }
    usize::MAX
}
