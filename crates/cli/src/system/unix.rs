//! Limits, signals and inherited files on Unix.

use std::fs::File;
use std::io;
use std::os::fd::FromRawFd;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, c_int};
use rustix::process::{Resource, getrlimit};

/// The lower of `ulimit -v` and `ulimit -d`, in bytes.
pub fn ulimit() -> Option<u64> {
    let limits = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
    limits.into_iter().flatten().min()
}

/// Runs `work` to its end. A signal to stop that arrives meanwhile takes effect after it.
pub fn without_interruption<R>(work: impl FnOnce() -> R) -> R {
    static ARRIVED: AtomicI32 = AtomicI32::new(0);
    extern "C" fn remember(signal: c_int) {
        ARRIVED.fetch_or(1 << signal, SeqCst);
    }
    let handler = remember as extern "C" fn(c_int) as libc::sighandler_t;
    // SAFETY: the handler only changes an atomic, which may be done at any moment.
    let catch = |signal| (signal, unsafe { libc::signal(signal, handler) });
    let before = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].map(catch);
    let result = work();
    for (signal, action) in before {
        // SAFETY: the program has no other handlers, so `action` is to stop or to ignore.
        unsafe {
            libc::signal(signal, action);
            if ARRIVED.load(SeqCst) & 1 << signal != 0 {
                libc::raise(signal);
            }
        }
    }
    result
}

/// The file that the program was started with as descriptor `number`, for writing. It shares its
/// position with the original, and appends if that does.
pub fn inherited(number: i32) -> io::Result<File> {
    // SAFETY: these requests take no pointer, and fail harmlessly on a number that is not open.
    let request = |what| unsafe { libc::fcntl(number, what, 0) };
    // The program's own files are all marked to be closed on `exec`, and no inherited one is.
    let is_inherited = request(libc::F_GETFD) & libc::FD_CLOEXEC == 0;
    if !is_inherited || request(libc::F_GETFL) & libc::O_ACCMODE == libc::O_RDONLY {
        return Err(io::Error::other("it is not open for writing"));
    }
    match request(libc::F_DUPFD_CLOEXEC) {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the copy is new, so nothing else owns it.
        copy => Ok(unsafe { File::from_raw_fd(copy) }),
    }
}
