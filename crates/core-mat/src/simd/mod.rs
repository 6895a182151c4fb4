//! One trait for a SIMD register, and the door to the best one that the CPU has.
//!
//! A kernel is an `#[inline(always)]` function, generic over `V: Lanes<T>`, that is called
//! through [`dispatch!`](crate::dispatch). Dispatch enters a `#[target_feature]` function and
//! the kernel is inlined into it, so each kernel is written once and compiled for each
//! instruction set. A helper or closure that is *not* inlined silently falls back to baseline
//! instructions, which is why they all carry the attribute.
//!
//! The register types are private and reach a kernel only after their instructions have been
//! detected. Being able to name `V` is therefore the proof that makes its methods safe.

mod chunks;
mod instruction_set;
mod lanes;
pub(crate) mod portable;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod x86;

pub use chunks::{Chunk, for_aligned_chunks, for_chunks, for_chunks_from};
pub use instruction_set::InstructionSet;
pub use lanes::{Lanes, MAX_LANES, Mask, lanes_below};
pub use portable::Single;

/// Whether this target has SIMD registers at all. Where it has none, a register is one number
/// and kernels leave out their unrolling, which would only cost flash.
pub const HAS_SIMD: bool = cfg!(any(
    target_feature = "sse2",
    all(target_arch = "aarch64", target_feature = "neon"),
    target_feature = "simd128"
));

/// The lanes of `T` in a register of the current instruction set.
#[inline]
pub fn lanes<T>() -> usize {
    match InstructionSet::current() {
        InstructionSet::Avx512 => 64 / size_of::<T>(),
        InstructionSet::Avx2 => 32 / size_of::<T>(),
        InstructionSet::Portable if HAS_SIMD => 16 / size_of::<T>(),
        InstructionSet::Portable => 1,
    }
}

/// [`Lanes::prefetch_far`], outside a kernel.
#[inline(always)]
pub(crate) fn prefetch_far<T>(address: *const T) {
    <portable::F64 as Lanes<f64>>::prefetch_far(address.cast());
}

/// Work that can run on any instruction set.
pub trait Kernel<T> {
    /// The result.
    type Output;
    /// Does the work with registers of type `V`. Must be `#[inline(always)]`.
    fn run<V: Lanes<T>>(self) -> Self::Output;
}

/// Calls `function::<T, V>(arguments)` with `V` the best register type that the CPU has.
///
/// Write the argument types with the scalar `T` and the lifetime `'a`. A function that also takes
/// constant sizes is written `function<M, N>(…)`. `T` is real, unless the call starts with `Scalar:`.
#[doc(hidden)]
#[macro_export]
macro_rules! dispatch {
    ($bound:ident: $function:ident $(<$($size:ident),+>)? ($($arg:ident: $type:ty),* $(,)?) $(-> $output:ty)?) => {{
        struct Arguments<'a, T: $crate::$bound $($(, const $size: usize)+)?> {
            $($arg: $type,)*
            marker: core::marker::PhantomData<&'a T>,
        }
        impl<'a, T: $crate::$bound $($(, const $size: usize)+)?> $crate::simd::Kernel<T>
            for Arguments<'a, T $($(, $size)+)?>
        {
            type Output = $crate::dispatch!(@output $($output)?);
            #[inline(always)]
            fn run<V: $crate::simd::Lanes<T>>(self) -> Self::Output {
                $function::<T, V $($(, $size)+)?>($(self.$arg),*)
            }
        }
        <T as $crate::Scalar>::dispatch(Arguments::<T $($(, $size)+)?> { $($arg,)* marker: core::marker::PhantomData })
    }};
    (@output) => { () };
    (@output $output:ty) => { $output };
    ($function:ident $($call:tt)+) => { $crate::dispatch!(Real: $function $($call)+) };
}

macro_rules! dispatcher {
    ($name:ident, $type:ty, $portable:ident, $avx2:ident, $avx512:ident) => {
        #[inline(always)]
        pub(crate) fn $name<K: Kernel<$type>>(kernel: K) -> K::Output {
            match InstructionSet::current() {
                #[cfg(all(target_arch = "x86_64", feature = "std"))]
                // SAFETY: `current` returns only an instruction set that the CPU has.
                InstructionSet::Avx512 => unsafe {
                    x86::avx::with_avx512::<_, x86::avx::$avx512, K>(kernel)
                },
                #[cfg(all(target_arch = "x86_64", feature = "std"))]
                // SAFETY: as above.
                InstructionSet::Avx2 => unsafe {
                    x86::avx::with_avx2::<_, x86::avx::$avx2, K>(kernel)
                },
                _ => portable::with_portable::<_, portable::$portable, K>(kernel),
            }
        }
    };
}

dispatcher!(dispatch_f32, f32, F32, F32x8, F32x16);
dispatcher!(dispatch_f64, f64, F64, F64x4, F64x8);
