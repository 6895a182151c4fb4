//! The boundary: the exported symbols, and what goes to `info`.

#[cfg(not(target_os = "none"))]
use core::sync::atomic::AtomicBool;

use decomp::Error;

use crate::host;

/// `info` when memory runs out. LAPACK has no code for that, and this is LAPACKE's.
const OUT_OF_MEMORY: i32 = -1010;

/// `info` after a panic, which would be a bug in Scree.
const PANICKED: i32 = -1000;

/// Why a driver returned before its end.
pub enum Stop {
    /// The argument at this position, counted from 1, is illegal. `xerbla` is told.
    Illegal(i32),
    /// The call was a workspace query, and has been answered.
    Query,
    /// Any other value of `info`.
    Info(i32),
}

pub type Outcome<T = ()> = Result<T, Stop>;

impl Stop {
    /// A solver's error, for a driver that reports a failure to converge as `info`.
    pub fn failed(error: Error, info: i32) -> Self {
        Self::Info(match error {
            Error::OutOfMemory => OUT_OF_MEMORY,
            _ => info,
        })
    }
}

/// What is known of an exported symbol.
pub struct Routine {
    /// As Fortran has it, in capitals and padded to six letters. A zero follows, for handlers in C.
    pub name: [u8; 7],
    /// Whether a call has succeeded yet.
    #[cfg(not(target_os = "none"))]
    pub has_run: AtomicBool,
}

impl Routine {
    pub const fn new(symbol: &str) -> Self {
        let (mut name, mut k) = (*b"      \0", 0);
        while symbol.as_bytes()[k] != b'_' {
            name[k] = symbol.as_bytes()[k].to_ascii_uppercase();
            k += 1;
        }
        Self {
            name,
            #[cfg(not(target_os = "none"))]
            has_run: AtomicBool::new(false),
        }
    }

    /// Runs the `driver`, and sets `info`.
    #[inline(always)]
    pub fn call(&self, info: &mut i32, driver: impl FnOnce() -> Outcome) {
        let outcome = host::without_unwinding(driver).unwrap_or(Err(Stop::Info(PANICKED)));
        *info = match outcome {
            Ok(()) | Err(Stop::Query) => 0,
            Err(Stop::Illegal(position)) => -position,
            Err(Stop::Info(info)) => info,
        };
        match outcome {
            Ok(()) => host::announce(self),
            // R's handler does not return, so nothing may be left to drop here.
            Err(Stop::Illegal(position)) => host::report_illegal(self, position),
            Err(_) => {}
        }
    }
}

/// Exports a driver in the four precisions.
///
/// First come the arguments that the real and the complex forms share, and then for each form its
/// symbols, its other arguments and its body. `T` is the scalar, and `R` its real type. `info` is added.
macro_rules! export {
    (
        $shared:tt
        $s:ident, $d:ident $real:tt => $real_body:expr;
        $c:ident, $z:ident $complex:tt => $complex_body:expr;
    ) => {
        export!(@one $s, f32, $shared $real, $real_body);
        export!(@one $d, f64, $shared $real, $real_body);
        #[cfg(feature = "complex")]
        export!(@one $c, core_mat::Complex<f32>, $shared $complex, $complex_body);
        #[cfg(feature = "complex")]
        export!(@one $z, core_mat::Complex<f64>, $shared $complex, $complex_body);
    };
    ($shared:tt $s:ident, $d:ident $real:tt, $c:ident, $z:ident $complex:tt => $body:expr;) => {
        export!($shared $s, $d $real => $body; $c, $z $complex => $body;);
    };
    (@one $symbol:ident, $scalar:ty, ($($a:ident: $a_type:ty),*) ($($b:ident: $b_type:ty),*), $body:expr) => {
        const _: () = {
            type T = $scalar;
            #[allow(dead_code, reason = "not every driver has real arguments")]
            type R = <T as core_mat::Scalar>::Real;

            #[unsafe(no_mangle)]
            unsafe extern "C" fn $symbol($($a: $a_type,)* $($b: $b_type,)* info: &mut i32) {
                static ROUTINE: $crate::call::Routine = $crate::call::Routine::new(stringify!($symbol));
                // SAFETY: the caller keeps LAPACK's contract, which is the driver's.
                ROUTINE.call(info, || unsafe { $body })
            }
        };
    };
}
