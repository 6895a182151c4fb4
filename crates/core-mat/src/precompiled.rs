//! Compiling a generic function inside the library, so that a user's debug build is fast.

#[cfg(feature = "complex")]
use crate::Complex;
use crate::{Real, Scalar};

/// The signature of a function that exists for each real type.
pub trait Call {
    /// The arguments, as a tuple.
    type Input<'a, T: Real>;
    /// The result.
    type Output<T: Real>;
}

/// A function that exists for each scalar type, with its copies.
pub trait ScalarCall {
    /// The arguments, as a tuple.
    type Input<'a, T: Scalar>;
    /// The result.
    type Output<T: Scalar>;

    /// The copy for `f32`.
    fn single(input: Self::Input<'_, f32>) -> Self::Output<f32>;
    /// The copy for `f64`.
    fn double(input: Self::Input<'_, f64>) -> Self::Output<f64>;
    /// The copy for `Complex<f32>`.
    #[cfg(feature = "complex")]
    fn complex_single(input: Self::Input<'_, Complex<f32>>) -> Self::Output<Complex<f32>>;
    /// The copy for `Complex<f64>`.
    #[cfg(feature = "complex")]
    fn complex_double(input: Self::Input<'_, Complex<f64>>) -> Self::Output<Complex<f64>>;
}

/// A function of any scalar, as one of real numbers.
pub(crate) struct OfReals<C>(C);

impl<C: ScalarCall> Call for OfReals<C> {
    type Input<'a, T: Real> = C::Input<'a, T>;
    type Output<T: Real> = C::Output<T>;
}

/// Calls a generic function through a copy for each type that is compiled in *this* crate.
///
/// Generic code is otherwise compiled in the crate that uses it, at that crate's optimisation level,
/// which in a debug build is none. Write the argument types with the scalar `T` and the lifetime `'a`.
/// `T` is [`Real`], unless the call starts with `Scalar:`.
///
/// Firmware has the copies too: with LTO, loops that are compiled in the final crate are unrolled
/// twice, which nearly doubles their flash.
#[cfg(any(debug_assertions, feature = "precompiled", not(feature = "std")))]
#[doc(hidden)]
#[macro_export]
macro_rules! precompiled {
    (Scalar: $function:ident($($arg:ident: $type:ty),* $(,)?) -> $output:ty) => {{
        struct Copies;
        impl $crate::ScalarCall for Copies {
            type Input<'a, T: $crate::Scalar> = ($($type,)*);
            type Output<T: $crate::Scalar> = $output;
            $crate::precompiled!(@copy single f32, $function($($arg),*));
            $crate::precompiled!(@copy double f64, $function($($arg),*));
            $crate::if_complex! {
                $crate::precompiled!(@copy complex_single $crate::Complex<f32>, $function($($arg),*));
                $crate::precompiled!(@copy complex_double $crate::Complex<f64>, $function($($arg),*));
            }
        }
        <T as $crate::Scalar>::call_copy::<Copies>(($($arg,)*))
    }};
    (@copy $name:ident $scalar:ty, $function:ident($($arg:ident),*)) => {
        #[inline(never)]
        fn $name(($($arg,)*): Self::Input<'_, $scalar>) -> Self::Output<$scalar> {
            $function::<$scalar>($($arg),*)
        }
    };
    ($function:ident($($arg:ident: $type:ty),* $(,)?) -> $output:ty) => {{
        struct Copies;
        impl $crate::Call for Copies {
            type Input<'a, T: $crate::Real> = ($($type,)*);
            type Output<T: $crate::Real> = $output;
        }
        type Input<'a, T> = <Copies as $crate::Call>::Input<'a, T>;
        type Output<T> = <Copies as $crate::Call>::Output<T>;
        #[inline(never)]
        fn single(($($arg,)*): Input<'_, f32>) -> Output<f32> {
            $function($($arg),*)
        }
        #[inline(never)]
        fn double(($($arg,)*): Input<'_, f64>) -> Output<f64> {
            $function($($arg),*)
        }
        T::switch::<Copies>(($($arg,)*), single, double)
    }};
}

/// In a release build the caller's crate is optimised too. So this is a plain call, and only the
/// functions and the types that a program uses are compiled at all.
#[cfg(not(any(debug_assertions, feature = "precompiled", not(feature = "std"))))]
#[doc(hidden)]
#[macro_export]
macro_rules! precompiled {
    ($bound:ident: $function:ident($($arg:ident: $type:ty),* $(,)?) -> $output:ty) => {{
        #[inline(never)]
        fn call<'a, T: $crate::$bound>($($arg: $type),*) -> $output {
            $function::<T>($($arg),*)
        }
        call::<T>($($arg),*)
    }};
    ($function:ident($($arguments:tt)*) -> $output:ty) => {
        $crate::precompiled!(Real: $function($($arguments)*) -> $output)
    };
}

/// Its items, if *this* crate has the `complex` feature.
#[cfg(feature = "complex")]
#[doc(hidden)]
#[macro_export]
macro_rules! if_complex {
    ($($items:tt)*) => { $($items)* };
}

/// Its items, if *this* crate has the `complex` feature.
#[cfg(not(feature = "complex"))]
#[doc(hidden)]
#[macro_export]
macro_rules! if_complex {
    ($($items:tt)*) => {};
}
