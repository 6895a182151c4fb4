//! What a kernel may do with a SIMD register.

use core::ops::{Add, Div, Mul, Sub};

use crate::Scalar;

/// The most numbers that any register holds.
pub const MAX_LANES: usize = 16;

/// One bit for each lane, lane 0 lowest. Bits beyond the last lane are ignored.
pub type Mask = u32;

/// The mask of lanes `0..count`.
#[inline(always)]
pub fn lanes_below(count: usize) -> Mask {
    !(Mask::MAX << count.min(MAX_LANES))
}

/// A SIMD register of [`LEN`](Self::LEN) numbers. Operations act lane by lane.
///
/// The numbers may be complex. [`abs`](Self::abs), [`copysign`](Self::copysign), [`sqrt`](Self::sqrt),
/// [`max`](Self::max) and the methods named `_parts` then treat each part as a real number.
pub trait Lanes<T>:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// The number of lanes: a power of two, at most [`MAX_LANES`].
    const LEN: usize;
    /// How many such registers the CPU has, which sets the size of a register tile.
    const REGISTERS: usize;
    /// Whether [`mul_add_parts`](Self::mul_add_parts) is sure to round only once.
    const FUSED: bool = false;

    /// Zero in every lane.
    fn zero() -> Self;
    /// `x` in every lane.
    fn splat(x: T) -> Self;
    /// `self·b + c`, rounded once where the CPU can.
    fn mul_add(self, b: Self, c: Self) -> Self;
    /// `c − self·b`, rounded once where the CPU can.
    fn neg_mul_add(self, b: Self, c: Self) -> Self;
    /// The magnitude.
    fn abs(self) -> Self;
    /// This magnitude with the sign of `sign`.
    fn copysign(self, sign: Self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// The larger of two numbers; either, if one is NaN.
    fn max(self, other: Self) -> Self;
    /// The lanes where `self < other`, in either part.
    fn less(self, other: Self) -> Mask;
    /// `self` in the lanes of `mask` and `other` in the rest.
    fn select(self, mask: Mask, other: Self) -> Self;
    /// The sum of the lanes, added in a fixed order.
    fn sum(self) -> T;
    /// `a₀ b₀ a₁ b₁ …`, over two registers.
    fn interleave(self, b: Self) -> (Self, Self);
    /// Lane i XOR `pattern` in lane i, for a `pattern` below `LEN`.
    fn shuffle_xor(self, pattern: usize) -> Self;
    /// Lane (`sum` − i) mod `n` in lane i, for `sum` < `n` ≤ `LEN`. Lanes from `n` on get any lane.
    fn shuffle_mirror(self, sum: usize, n: usize) -> Self;

    /// The complex conjugate.
    #[inline(always)]
    fn conj(self) -> Self {
        self
    }
    /// `conj(self)·b + c`.
    #[inline(always)]
    fn conj_mul_add(self, b: Self, c: Self) -> Self {
        self.conj().mul_add(b, c)
    }
    /// `i·self`, of which real numbers keep only the real part, zero.
    #[inline(always)]
    fn times_i(self) -> Self {
        Self::zero()
    }
    /// The real and the imaginary part in each other's place.
    #[inline(always)]
    fn swap_parts(self) -> Self {
        Self::zero()
    }
    /// `x` in each part of every lane.
    #[inline(always)]
    fn splat_parts(x: T::Real) -> Self
    where
        T: Scalar,
    {
        Self::splat(T::from_parts(x, x))
    }
    /// `self·b`, part by part.
    #[inline(always)]
    fn mul_parts(self, b: Self) -> Self {
        self * b
    }
    /// `self·b + c`, part by part.
    #[inline(always)]
    fn mul_add_parts(self, b: Self, c: Self) -> Self {
        self.mul_add(b, c)
    }
    /// `c − self·b`, part by part.
    #[inline(always)]
    fn neg_mul_add_parts(self, b: Self, c: Self) -> Self {
        self.neg_mul_add(b, c)
    }

    /// Reads a register from memory of any alignment.
    ///
    /// # Safety
    /// `LEN` numbers must be readable at `from`.
    unsafe fn read(from: *const T) -> Self;
    /// Writes a register to memory of any alignment.
    ///
    /// # Safety
    /// `LEN` numbers must be writable at `to`.
    unsafe fn write(self, to: *mut T);
    /// Reads the lanes of `mask`, and zero for the rest.
    ///
    /// # Safety
    /// The numbers that `mask` picks must be readable.
    unsafe fn read_masked(from: *const T, mask: Mask) -> Self;
    /// Writes the lanes of `mask`.
    ///
    /// # Safety
    /// The numbers that `mask` picks must be writable.
    unsafe fn write_masked(self, to: *mut T, mask: Mask);

    /// [`write`](Self::write) past the caches, where the CPU can. It saves reading the line first.
    ///
    /// # Safety
    /// As for `write`, and `to` must be aligned as a register is. Nothing may use the memory
    /// before [`end_streams`](Self::end_streams).
    #[inline(always)]
    unsafe fn stream(self, to: *mut T) {
        // SAFETY: the caller's promise.
        unsafe { self.write(to) }
    }
    /// Waits for what this thread has [streamed](Self::stream).
    #[inline(always)]
    fn end_streams() {}

    /// The columns of the square whose rows start at `row(0)`, `row(1)` and so on.
    ///
    /// # Safety
    /// `LEN` numbers must be readable at each of the `LEN` rows.
    #[inline(always)]
    unsafe fn read_transposed(row: impl Fn(usize) -> *const T) -> [Self; MAX_LANES] {
        let mut rows = [Self::zero(); MAX_LANES];
        for i in 0..Self::LEN {
            // SAFETY: the caller vouches for the row.
            rows[i] = unsafe { Self::read(row(i)) };
        }
        Self::transposed(rows)
    }

    /// The transpose of the square in the first `LEN` registers. Interleaving one half of them with
    /// the other is a perfect shuffle of its entries, and log₂(LEN) perfect shuffles transpose it.
    #[inline(always)]
    fn transposed(mut square: [Self; MAX_LANES]) -> [Self; MAX_LANES] {
        for _ in 0..Self::LEN.ilog2() {
            let before = square;
            for i in 0..Self::LEN / 2 {
                let other = before[i + Self::LEN / 2];
                (square[2 * i], square[2 * i + 1]) = before[i].interleave(other);
            }
        }
        square
    }

    /// Asks for the cache line at `address`, which need not be valid.
    #[inline(always)]
    fn prefetch(_address: *const T) {}
    /// The same for a line that is wanted much later, and would only be in the way in the first-level cache.
    #[inline(always)]
    fn prefetch_far(_address: *const T) {}

    /// `self` in the lanes of `mask` and zero in the rest.
    #[inline(always)]
    fn keep(self, mask: Mask) -> Self {
        self.select(mask, Self::zero())
    }

    /// The sum of the lanes of `registers[i]` in lane i. It takes a third of the shuffles that
    /// summing each would.  Missing registers count as zero.
    #[inline(always)]
    fn sums_of(registers: &[Self]) -> Self {
        let mut rest = [Self::zero(); MAX_LANES];
        let count = Self::LEN.min(registers.len());
        rest[..count].copy_from_slice(&registers[..count]);
        for level in 1..Self::LEN.ilog2() + 1 {
            let half = Self::LEN >> level;
            for i in 0..MAX_LANES / 2 {
                if i < half {
                    let (low, high) = rest[i].interleave(rest[i + half]);
                    rest[i] = low + high;
                }
            }
        }
        rest[0]
    }

    /// The first `LEN` numbers of `from`. Panics if there are fewer.
    #[inline(always)]
    fn load(from: &[T]) -> Self {
        // SAFETY: the slice holds `LEN` numbers.
        unsafe { Self::read(from[..Self::LEN].as_ptr()) }
    }

    /// Overwrites the first `LEN` numbers of `to`. Panics if there are fewer.
    #[inline(always)]
    fn store(self, to: &mut [T]) {
        // SAFETY: the slice holds `LEN` numbers.
        unsafe { self.write(to[..Self::LEN].as_mut_ptr()) }
    }

    /// As many numbers of `from` as fit, then zeros.
    #[inline(always)]
    fn load_partial(from: &[T]) -> Self {
        // SAFETY: the mask picks only numbers of the slice.
        unsafe { Self::read_masked(from.as_ptr(), lanes_below(from.len())) }
    }

    /// Writes as many lanes as fit in `to`.
    #[inline(always)]
    fn store_partial(self, to: &mut [T]) {
        // SAFETY: the mask picks only numbers of the slice.
        unsafe { self.write_masked(to.as_mut_ptr(), lanes_below(to.len())) }
    }
}
