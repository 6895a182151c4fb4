//! What depends on the program around the library: its error handler, its standard error, and panics.

use crate::call::Routine;

/// `XERBLA(SRNAME, INFO)`, and the length of the name.
type Handler = unsafe extern "C" fn(*const u8, *const i32, usize);

/// The `xerbla_` of the program, or of the LAPACK or the R that it has loaded.
///
/// Exporting one would take the place of theirs, and requiring one would keep the library from
/// standing alone. So the reference is weak, which stable Rust can say only in assembly.
#[cfg(any(target_os = "linux", target_os = "freebsd", target_os = "none"))]
fn handler() -> Option<Handler> {
    // SAFETY: the linker fills that word with the function's address or with zero.
    unsafe { weak::scree_lapack_handler }
}

#[cfg(any(target_os = "linux", target_os = "freebsd", target_os = "none"))]
mod weak {
    core::arch::global_asm!(
        ".weak xerbla_",
        ".pushsection .data.rel.ro.scree_lapack_handler, \"aw\"",
        ".balign 8",
        ".globl scree_lapack_handler",
        ".hidden scree_lapack_handler",
        "scree_lapack_handler: .dc.a xerbla_",
        ".popsection",
    );

    unsafe extern "C" {
        pub static scree_lapack_handler: Option<super::Handler>;
    }
}

#[cfg(not(any(target_os = "linux", target_os = "freebsd", target_os = "none")))]
fn handler() -> Option<Handler> {
    None
}

/// Reports an illegal argument to `xerbla`, or to standard error if there is none.
#[cold]
pub fn report_illegal(routine: &Routine, position: i32) {
    match handler() {
        // SAFETY: that is its signature, and the name has six letters.
        Some(xerbla) => unsafe { xerbla(routine.name.as_ptr(), &position, 6) },
        None => say(routine, format_args!("argument {position} is illegal")),
    }
}

#[cfg(not(target_os = "none"))]
fn say(routine: &Routine, message: core::fmt::Arguments<'_>) {
    use std::io::Write;
    let name = String::from_utf8_lossy(routine.name[..6].trim_ascii());
    _ = writeln!(std::io::stderr(), "scree-lapack: {name}: {message}");
}

#[cfg(target_os = "none")]
#[inline(always)]
fn say(_: &Routine, _: core::fmt::Arguments<'_>) {}

/// If `SCREE_LAPACK_VERBOSE` is set, says so the first time that a driver succeeds.
#[inline(always)]
pub fn announce(routine: &Routine) {
    #[cfg(not(target_os = "none"))]
    {
        use core::sync::atomic::Ordering::Relaxed;
        #[cold]
        fn first_time(routine: &Routine) {
            let is_verbose = std::env::var_os("SCREE_LAPACK_VERBOSE").is_some();
            if !routine.has_run.swap(true, Relaxed) && is_verbose {
                say(routine, format_args!("ran"));
            }
        }
        if !routine.has_run.load(Relaxed) {
            first_time(routine);
        }
    }
    #[cfg(target_os = "none")]
    let _ = routine;
}

/// What `run` returns, unless it panics.
#[inline(always)]
pub fn without_unwinding<R>(run: impl FnOnce() -> R) -> Option<R> {
    #[cfg(not(target_os = "none"))]
    return std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).ok();
    #[cfg(target_os = "none")]
    Some(run())
}

/// Firmware cannot unwind, so a bug ends as a failed `assert` does in C.
#[cfg(target_os = "none")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
