//! Compiling a generic function inside the library, so that a user's debug build is fast.

use crate::Real;

/// The signature of a function that exists for each scalar type.
pub trait Call {
    /// The arguments, as a tuple.
    type Input<'a, T: Real>;
    /// The result.
    type Output<T: Real>;
}

/// Calls a generic function through `f32` and `f64` copies that are compiled in *this* crate.
///
/// Generic code is otherwise compiled in the crate that uses it, at that crate's optimisation level,
/// which in a debug build is none. Write the argument types with the scalar `T` and the lifetime `'a`.
///
/// Firmware has the copies too: with LTO, loops that are compiled in the final crate are unrolled
/// twice, which nearly doubles their flash.
#[cfg(any(debug_assertions, feature = "precompiled", not(feature = "std")))]
#[doc(hidden)]
#[macro_export]
macro_rules! precompiled {
    ($function:ident($($arg:ident: $type:ty),* $(,)?) -> $output:ty) => {{
        struct Signature;
        impl $crate::Call for Signature {
            type Input<'a, T: $crate::Real> = ($($type,)*);
            type Output<T: $crate::Real> = $output;
        }
        type Input<'a, T> = <Signature as $crate::Call>::Input<'a, T>;
        type Output<T> = <Signature as $crate::Call>::Output<T>;
        #[inline(never)]
        fn single(($($arg,)*): Input<'_, f32>) -> Output<f32> {
            $function($($arg),*)
        }
        #[inline(never)]
        fn double(($($arg,)*): Input<'_, f64>) -> Output<f64> {
            $function($($arg),*)
        }
        T::switch::<Signature>(($($arg,)*), single, double)
    }};
}

/// In a release build the caller's crate is optimised too. So this is a plain call, and only the
/// functions and the types that a program uses are compiled at all.
#[cfg(not(any(debug_assertions, feature = "precompiled", not(feature = "std"))))]
#[doc(hidden)]
#[macro_export]
macro_rules! precompiled {
    ($function:ident($($arg:ident: $type:ty),* $(,)?) -> $output:ty) => {{
        #[inline(never)]
        fn call<'a, T: $crate::Real>($($arg: $type),*) -> $output {
            $function($($arg),*)
        }
        call::<T>($($arg),*)
    }};
}
