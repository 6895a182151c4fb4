//! SSE2 registers. `wide` has them too, but compiling it would be a quarter of a user's build.

use core::arch::x86_64::*;
use core::ops::{Add, Div, Mul, Sub};

use super::Unaligned;
use crate::simd::portable::{mirror, read_picked, write_picked};
use crate::simd::{Lanes, Mask};

intrinsics! {
    fn mul_add_pd(a: __m128d, b: __m128d, c: __m128d) -> __m128d = _mm_add_pd(_mm_mul_pd(a, b), c);
    fn mul_add_ps(a: __m128, b: __m128, c: __m128) -> __m128 = _mm_add_ps(_mm_mul_ps(a, b), c);
    fn neg_mul_add_pd(a: __m128d, b: __m128d, c: __m128d) -> __m128d = _mm_sub_pd(c, _mm_mul_pd(a, b));
    fn neg_mul_add_ps(a: __m128, b: __m128, c: __m128) -> __m128 = _mm_sub_ps(c, _mm_mul_ps(a, b));
    // `a` in each quarter whose bit of `bits` is set in `mask`, and `b` in the others.
    fn blend(mask: Mask, bits: __m128i, a: __m128, b: __m128) -> __m128 = {
        let picked = _mm_castsi128_ps(_mm_cmpeq_epi32(_mm_and_si128(_mm_set1_epi32(mask as i32), bits), bits));
        _mm_or_ps(_mm_and_ps(picked, a), _mm_andnot_ps(picked, b))
    };
}

register! {
    F64(__m128d): [f64; 2] * 16,
    [_mm_add_pd _mm_sub_pd _mm_mul_pd _mm_div_pd mul_add_pd neg_mul_add_pd
     _mm_sqrt_pd _mm_max_pd _mm_andnot_pd _mm_and_pd _mm_or_pd _mm_set1_pd]
    fn less(self, other: Self) -> Mask = _mm_movemask_pd(_mm_cmplt_pd(self.0, other.0)) as Mask;
    fn select(self, mask: Mask, other: Self) -> Self =
        Self(_mm_castps_pd(blend(mask, _mm_setr_epi32(1, 1, 2, 2), _mm_castpd_ps(self.0), _mm_castpd_ps(other.0))));
    fn sum(self) -> f64 = _mm_cvtsd_f64(_mm_add_sd(self.0, _mm_unpackhi_pd(self.0, self.0)));
    fn interleave(self, b: Self) -> (Self, Self) = (Self(_mm_unpacklo_pd(self.0, b.0)), Self(_mm_unpackhi_pd(self.0, b.0)));
    fn shuffle_xor(self, pattern: usize) -> Self = if pattern == 0 { self } else { Self(_mm_shuffle_pd::<1>(self.0, self.0)) };
    fn shuffle_mirror(self, sum: usize, n: usize) -> Self = Self::read(mirror::<f64, 2>(bytemuck::cast(self.0), sum, n).as_ptr());
    @unsafe fn read_masked(from: *const f64, mask: Mask) -> Self = Self(bytemuck::cast(read_picked::<f64, 2>(from, mask)));
    @unsafe fn write_masked(self, to: *mut f64, mask: Mask) = write_picked::<f64, 2>(bytemuck::cast(self.0), to, mask);
}

register! {
    F32(__m128): [f32; 4] * 16,
    [_mm_add_ps _mm_sub_ps _mm_mul_ps _mm_div_ps mul_add_ps neg_mul_add_ps
     _mm_sqrt_ps _mm_max_ps _mm_andnot_ps _mm_and_ps _mm_or_ps _mm_set1_ps]
    fn less(self, other: Self) -> Mask = _mm_movemask_ps(_mm_cmplt_ps(self.0, other.0)) as Mask;
    fn select(self, mask: Mask, other: Self) -> Self = Self(blend(mask, _mm_setr_epi32(1, 2, 4, 8), self.0, other.0));
    fn sum(self) -> f32 = {
        let two = _mm_add_ps(self.0, _mm_movehl_ps(self.0, self.0));
        _mm_cvtss_f32(_mm_add_ss(two, _mm_shuffle_ps::<1>(two, two)))
    };
    fn interleave(self, b: Self) -> (Self, Self) = (Self(_mm_unpacklo_ps(self.0, b.0)), Self(_mm_unpackhi_ps(self.0, b.0)));
    fn shuffle_xor(self, pattern: usize) -> Self = {
        let x = if pattern & 1 == 0 { self.0 } else { _mm_shuffle_ps::<0b10_11_00_01>(self.0, self.0) };
        Self(if pattern & 2 == 0 { x } else { _mm_shuffle_ps::<0b01_00_11_10>(x, x) })
    };
    fn shuffle_mirror(self, sum: usize, n: usize) -> Self = Self::read(mirror::<f32, 4>(bytemuck::cast(self.0), sum, n).as_ptr());
    @unsafe fn read_masked(from: *const f32, mask: Mask) -> Self = Self(bytemuck::cast(read_picked::<f32, 4>(from, mask)));
    @unsafe fn write_masked(self, to: *mut f32, mask: Mask) = write_picked::<f32, 4>(bytemuck::cast(self.0), to, mask);
}
