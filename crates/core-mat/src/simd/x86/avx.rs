//! AVX2 and AVX-512 registers.

use core::arch::x86_64::*;
use core::ops::{Add, Div, Mul, Sub};

use super::Unaligned;
use crate::simd::{Kernel, Lanes, MAX_LANES, Mask};

#[target_feature(enable = "avx2,fma")]
pub(crate) fn with_avx2<T, V: Lanes<T>, K: Kernel<T>>(kernel: K) -> K::Output {
    kernel.run::<V>()
}

#[target_feature(enable = "avx512f,avx512vl,avx512dq,avx2,fma")]
pub(crate) fn with_avx512<T, V: Lanes<T>, K: Kernel<T>>(kernel: K) -> K::Output {
    kernel.run::<V>()
}

// (sum − i) mod n for the eight i from `first`, where that is above −n.
intrinsics! {
    fn mirrored(sum: usize, n: usize, first: i32) -> __m256i = {
        let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
        let difference = _mm256_sub_epi32(_mm256_set1_epi32(sum as i32 - first), lanes);
        let negative = _mm256_srai_epi32::<31>(difference);
        _mm256_add_epi32(difference, _mm256_and_si256(negative, _mm256_set1_epi32(n as i32)))
    };
}

register! {
    F64x8(__m512d): [f64; 8] * 32,
    [_mm512_add_pd _mm512_sub_pd _mm512_mul_pd _mm512_div_pd _mm512_fmadd_pd _mm512_fnmadd_pd
     _mm512_sqrt_pd _mm512_max_pd _mm512_andnot_pd _mm512_and_pd _mm512_or_pd _mm512_set1_pd]
    fn less(self, other: Self) -> Mask = _mm512_cmp_pd_mask::<_CMP_LT_OQ>(self.0, other.0).into();
    fn select(self, mask: Mask, other: Self) -> Self =
        Self(_mm512_mask_blend_pd(mask as u8, other.0, self.0));
    fn sum(self) -> f64 =
        (F64x4(_mm512_castpd512_pd256(self.0)) + F64x4(_mm512_extractf64x4_pd::<1>(self.0))).sum();
    fn interleave(self, b: Self) -> (Self, Self) = {
        let low = _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11);
        let high = _mm512_add_epi64(low, _mm512_set1_epi64(4));
        (Self(_mm512_permutex2var_pd(self.0, low, b.0)), Self(_mm512_permutex2var_pd(self.0, high, b.0)))
    };
    fn shuffle_xor(self, pattern: usize) -> Self = Self(_mm512_permutexvar_pd(
        _mm512_xor_si512(_mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7), _mm512_set1_epi64(pattern as i64)),
        self.0,
    ));
    fn shuffle_mirror(self, sum: usize, n: usize) -> Self = Self(_mm512_permutexvar_pd(_mm512_cvtepi32_epi64(mirrored(sum, n, 0)), self.0));
    @unsafe fn read_masked(from: *const f64, mask: Mask) -> Self =
        Self(_mm512_maskz_loadu_pd(mask as u8, from));
    @unsafe fn write_masked(self, to: *mut f64, mask: Mask) =
        _mm512_mask_storeu_pd(to, mask as u8, self.0);
    @unsafe fn stream(self, to: *mut f64) = _mm512_stream_pd(to, self.0);
    fn end_streams() = _mm_sfence();
    // Loading each half of a register from its own row saves a third of the shuffles, and fewer loads straddle two lines.
    @unsafe fn read_transposed(row: impl Fn(usize) -> *const f64) -> [Self; MAX_LANES] = {
        let mut columns = [Self::zero(); MAX_LANES];
        let pairs = [_mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13), _mm512_setr_epi64(2, 3, 10, 11, 6, 7, 14, 15)];
        for j in [0, 4] {
            let mut x = [_mm512_setzero_pd(); 4];
            for i in 0..4 {
                let (low, high) = (F64x4::read(row(i).add(j)), F64x4::read(row(i + 4).add(j)));
                x[i] = _mm512_insertf64x4::<1>(_mm512_castpd256_pd512(low.0), high.0);
            }
            let even = [_mm512_unpacklo_pd(x[0], x[1]), _mm512_unpacklo_pd(x[2], x[3])];
            let odd = [_mm512_unpackhi_pd(x[0], x[1]), _mm512_unpackhi_pd(x[2], x[3])];
            for k in 0..2 {
                columns[j + 2 * k] = Self(_mm512_permutex2var_pd(even[0], pairs[k], even[1]));
                columns[j + 2 * k + 1] = Self(_mm512_permutex2var_pd(odd[0], pairs[k], odd[1]));
            }
        }
        columns
    };
}

register! {
    F32x16(__m512): [f32; 16] * 32,
    [_mm512_add_ps _mm512_sub_ps _mm512_mul_ps _mm512_div_ps _mm512_fmadd_ps _mm512_fnmadd_ps
     _mm512_sqrt_ps _mm512_max_ps _mm512_andnot_ps _mm512_and_ps _mm512_or_ps _mm512_set1_ps]
    fn less(self, other: Self) -> Mask = _mm512_cmp_ps_mask::<_CMP_LT_OQ>(self.0, other.0).into();
    fn select(self, mask: Mask, other: Self) -> Self =
        Self(_mm512_mask_blend_ps(mask as u16, other.0, self.0));
    fn sum(self) -> f32 =
        (F32x8(_mm512_castps512_ps256(self.0)) + F32x8(_mm512_extractf32x8_ps::<1>(self.0))).sum();
    fn interleave(self, b: Self) -> (Self, Self) = {
        let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
        (Self(_mm512_permutex2var_ps(self.0, low, b.0)), Self(_mm512_permutex2var_ps(self.0, high, b.0)))
    };
    fn shuffle_xor(self, pattern: usize) -> Self = {
        let lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        Self(_mm512_permutexvar_ps(_mm512_xor_si512(lanes, _mm512_set1_epi32(pattern as i32)), self.0))
    };
    fn shuffle_mirror(self, sum: usize, n: usize) -> Self = {
        let lanes = _mm512_inserti64x4::<1>(_mm512_castsi256_si512(mirrored(sum, n, 0)), mirrored(sum, n, 8));
        Self(_mm512_permutexvar_ps(lanes, self.0))
    };
    @unsafe fn read_masked(from: *const f32, mask: Mask) -> Self =
        Self(_mm512_maskz_loadu_ps(mask as u16, from));
    @unsafe fn write_masked(self, to: *mut f32, mask: Mask) =
        _mm512_mask_storeu_ps(to, mask as u16, self.0);
    @unsafe fn stream(self, to: *mut f32) = _mm512_stream_ps(to, self.0);
    fn end_streams() = _mm_sfence();
}

// AVX2 has no mask registers. It reads a lane's top bit instead, so shift bit i up there.
intrinsics! {
    fn top_bits_64(mask: Mask) -> __m256i =
        _mm256_sllv_epi64(_mm256_set1_epi64x(mask.into()), _mm256_setr_epi64x(63, 62, 61, 60));
    fn top_bits_32(mask: Mask) -> __m256i = _mm256_sllv_epi32(
        _mm256_set1_epi32(mask as i32),
        _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24),
    );
}

intrinsics! {
    @unsafe fn halves(low: *const f32, high: *const f32) -> __m256 =
        _mm256_set_m128((*high.cast::<Unaligned<__m128>>()).0, (*low.cast::<Unaligned<__m128>>()).0);
}

register! {
    F64x4(__m256d): [f64; 4] * 16,
    [_mm256_add_pd _mm256_sub_pd _mm256_mul_pd _mm256_div_pd _mm256_fmadd_pd _mm256_fnmadd_pd
     _mm256_sqrt_pd _mm256_max_pd _mm256_andnot_pd _mm256_and_pd _mm256_or_pd _mm256_set1_pd]
    fn less(self, other: Self) -> Mask =
        _mm256_movemask_pd(_mm256_cmp_pd::<_CMP_LT_OQ>(self.0, other.0)) as Mask;
    fn select(self, mask: Mask, other: Self) -> Self =
        Self(_mm256_blendv_pd(other.0, self.0, _mm256_castsi256_pd(top_bits_64(mask))));
    fn sum(self) -> f64 = {
        let two = _mm_add_pd(_mm256_castpd256_pd128(self.0), _mm256_extractf128_pd::<1>(self.0));
        _mm_cvtsd_f64(_mm_add_sd(two, _mm_unpackhi_pd(two, two)))
    };
    fn interleave(self, b: Self) -> (Self, Self) = {
        let (even, odd) = (_mm256_unpacklo_pd(self.0, b.0), _mm256_unpackhi_pd(self.0, b.0));
        (Self(_mm256_permute2f128_pd::<0x20>(even, odd)), Self(_mm256_permute2f128_pd::<0x31>(even, odd)))
    };
    fn shuffle_xor(self, pattern: usize) -> Self = Self(_mm256_castps_pd(F32x8(_mm256_castpd_ps(self.0)).shuffle_xor(2 * pattern).0));
    fn shuffle_mirror(self, sum: usize, n: usize) -> Self = {
        let even = _mm256_slli_epi64::<1>(_mm256_cvtepu32_epi64(_mm256_castsi256_si128(mirrored(sum, n, 0))));
        let odd = _mm256_slli_epi64::<32>(_mm256_add_epi64(even, _mm256_set1_epi64x(1)));
        Self(_mm256_castps_pd(_mm256_permutevar8x32_ps(_mm256_castpd_ps(self.0), _mm256_or_si256(even, odd))))
    };
    @unsafe fn read_masked(from: *const f64, mask: Mask) -> Self =
        Self(_mm256_maskload_pd(from, top_bits_64(mask)));
    @unsafe fn write_masked(self, to: *mut f64, mask: Mask) =
        _mm256_maskstore_pd(to, top_bits_64(mask), self.0);
    @unsafe fn stream(self, to: *mut f64) = _mm256_stream_pd(to, self.0);
    fn end_streams() = _mm_sfence();
    // Loading each half of a register from its own row leaves only the cheap shuffles, within halves.
    @unsafe fn read_transposed(row: impl Fn(usize) -> *const f64) -> [Self; MAX_LANES] = {
        let mut columns = [Self::zero(); MAX_LANES];
        for j in [0, 2] {
            let even = _mm256_castps_pd(halves(row(0).add(j).cast(), row(2).add(j).cast()));
            let odd = _mm256_castps_pd(halves(row(1).add(j).cast(), row(3).add(j).cast()));
            columns[j] = Self(_mm256_unpacklo_pd(even, odd));
            columns[j + 1] = Self(_mm256_unpackhi_pd(even, odd));
        }
        columns
    };
}

register! {
    F32x8(__m256): [f32; 8] * 16,
    [_mm256_add_ps _mm256_sub_ps _mm256_mul_ps _mm256_div_ps _mm256_fmadd_ps _mm256_fnmadd_ps
     _mm256_sqrt_ps _mm256_max_ps _mm256_andnot_ps _mm256_and_ps _mm256_or_ps _mm256_set1_ps]
    fn less(self, other: Self) -> Mask =
        _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_LT_OQ>(self.0, other.0)) as Mask;
    fn select(self, mask: Mask, other: Self) -> Self =
        Self(_mm256_blendv_ps(other.0, self.0, _mm256_castsi256_ps(top_bits_32(mask))));
    fn sum(self) -> f32 = {
        let four = _mm_add_ps(_mm256_castps256_ps128(self.0), _mm256_extractf128_ps::<1>(self.0));
        let two = _mm_add_ps(four, _mm_movehl_ps(four, four));
        _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)))
    };
    fn interleave(self, b: Self) -> (Self, Self) = {
        let (low, high) = (_mm256_unpacklo_ps(self.0, b.0), _mm256_unpackhi_ps(self.0, b.0));
        (Self(_mm256_permute2f128_ps::<0x20>(low, high)), Self(_mm256_permute2f128_ps::<0x31>(low, high)))
    };
    fn shuffle_xor(self, pattern: usize) -> Self = {
        let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
        Self(_mm256_permutevar8x32_ps(self.0, _mm256_xor_si256(lanes, _mm256_set1_epi32(pattern as i32))))
    };
    fn shuffle_mirror(self, sum: usize, n: usize) -> Self = Self(_mm256_permutevar8x32_ps(self.0, mirrored(sum, n, 0)));
    @unsafe fn read_masked(from: *const f32, mask: Mask) -> Self =
        Self(_mm256_maskload_ps(from, top_bits_32(mask)));
    @unsafe fn write_masked(self, to: *mut f32, mask: Mask) =
        _mm256_maskstore_ps(to, top_bits_32(mask), self.0);
    @unsafe fn stream(self, to: *mut f32) = _mm256_stream_ps(to, self.0);
    fn end_streams() = _mm_sfence();
    @unsafe fn read_transposed(row: impl Fn(usize) -> *const f32) -> [Self; MAX_LANES] = {
        let mut columns = [Self::zero(); MAX_LANES];
        for j in [0, 4] {
            let (a, b) = (halves(row(0).add(j), row(4).add(j)), halves(row(1).add(j), row(5).add(j)));
            let (c, d) = (halves(row(2).add(j), row(6).add(j)), halves(row(3).add(j), row(7).add(j)));
            let (ab, cd) = (_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d));
            columns[j] = Self(_mm256_shuffle_ps::<0x44>(ab, cd));
            columns[j + 1] = Self(_mm256_shuffle_ps::<0xEE>(ab, cd));
            let (ab, cd) = (_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d));
            columns[j + 2] = Self(_mm256_shuffle_ps::<0x44>(ab, cd));
            columns[j + 3] = Self(_mm256_shuffle_ps::<0xEE>(ab, cd));
        }
        columns
    };
}
