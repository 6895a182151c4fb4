//! The registers of x86-64: SSE2, which every such CPU has, and the wider ones that `std` can detect.

/// Methods whose bodies are intrinsics.
macro_rules! intrinsics {
    ($($(@$unsafe:tt)? fn $name:ident $args:tt $(-> $output:ty)? = $body:expr;)*) => {$(
        #[inline(always)]
        #[allow(unused_unsafe)]
        $($unsafe)? fn $name $args $(-> $output)? {
            // SAFETY: a register type is handed out only once its instructions are detected,
            // and the callers of the pointer methods vouch for the memory.
            unsafe { $body }
        }
    )*};
}

/// A register in memory of any alignment. The intrinsics for that check their pointers for overlap
/// in a debug build, which would cost more than the arithmetic.
#[repr(C, packed)]
struct Unaligned<R>(R);

/// A register type, from the intrinsics that differ only in name and the methods that do not.
macro_rules! register {
    (
        $name:ident($raw:ty): [$type:ty; $len:literal] * $registers:literal,
        [$add:ident $sub:ident $mul:ident $div:ident $fmadd:ident $fnmadd:ident
         $sqrt:ident $max:ident $andnot:ident $and:ident $or:ident $splat:ident]
        $($rest:tt)*
    ) => {
        #[derive(Clone, Copy)]
        pub(crate) struct $name($raw);

        register!(@operators $name: Add add $add, Sub sub $sub, Mul mul $mul, Div div $div);

        impl Lanes<$type> for $name {
            const LEN: usize = $len;
            const REGISTERS: usize = $registers;
            const FUSED: bool = size_of::<$raw>() > 16;
            intrinsics! {
                fn zero() -> Self = Self($splat(0.0));
                fn splat(x: $type) -> Self = Self($splat(x));
                fn mul_add(self, b: Self, c: Self) -> Self = Self($fmadd(self.0, b.0, c.0));
                fn neg_mul_add(self, b: Self, c: Self) -> Self = Self($fnmadd(self.0, b.0, c.0));
                fn abs(self) -> Self = Self($andnot($splat(-0.0), self.0));
                fn copysign(self, sign: Self) -> Self = Self($or(self.abs().0, $and($splat(-0.0), sign.0)));
                fn sqrt(self) -> Self = Self($sqrt(self.0));
                fn max(self, other: Self) -> Self = Self($max(self.0, other.0));
                fn prefetch(address: *const $type) = _mm_prefetch::<_MM_HINT_T0>(address.cast());
                fn prefetch_far(address: *const $type) = _mm_prefetch::<_MM_HINT_T1>(address.cast());
                @unsafe fn read(from: *const $type) -> Self = Self((*from.cast::<Unaligned<$raw>>()).0);
                @unsafe fn write(self, to: *mut $type) = (*to.cast::<Unaligned<$raw>>()).0 = self.0;
                $($rest)*
            }
        }
    };
    (@operators $name:ident: $($trait:ident $method:ident $intrinsic:ident),*) => {$(
        impl $trait for $name {
            type Output = Self;
            intrinsics! { fn $method(self, other: Self) -> Self = Self($intrinsic(self.0, other.0)); }
        }
    )*};
}

#[cfg(feature = "std")]
pub(super) mod avx;
pub(super) mod sse2;
