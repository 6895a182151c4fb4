//! Memory for a job that threads will share, cleared by them too.

use alloc::vec::Vec;
use core::mem::MaybeUninit;
use core::ops::Range;

use crate::buffer::{Buffer, Zeroable, try_with_capacity, try_zeros};
use crate::{Mat, Scalar};

/// An allocator reuses blocks of so many bytes, and clears them on one thread. Larger ones come as fresh
/// pages, which are already zero.
const REUSED_BYTES: Range<usize> = 256 << 10..32 << 20;

/// [`try_zeros`], on threads.
#[doc(hidden)]
#[inline]
pub fn try_list<Z: Zeroable + Send>(len: usize) -> Option<Vec<Z>> {
    #[inline(never)]
    fn shared<Z: Zeroable + Send>(len: usize) -> Option<Vec<Z>> {
        let mut zeros = try_with_capacity(len)?;
        let parts = zeros
            .spare_capacity_mut()
            .chunks_mut(len.div_ceil(super::count(usize::MAX)));
        super::for_each(usize::MAX, parts, |part| {
            part.fill_with(MaybeUninit::zeroed)
        });
        // SAFETY: all of the capacity has been written with zeros, which are valid numbers.
        unsafe { zeros.set_len(len) };
        Some(zeros)
    }
    let bytes = len.saturating_mul(size_of::<Z>());
    match cfg!(feature = "rayon") && REUSED_BYTES.contains(&bytes) {
        true => shared(len),
        false => try_zeros(len),
    }
}

/// [`Mat::try_zeros`], on threads.
#[doc(hidden)]
#[inline]
pub fn try_matrix<T: Scalar>(rows: usize, cols: usize) -> Option<Mat<T>> {
    Some(Mat::from_col_major(
        try_list(rows.checked_mul(cols)?)?,
        rows,
        cols,
    ))
}

/// [`Buffer::try_new`], on threads.
#[doc(hidden)]
#[inline]
pub fn try_buffer<T: Scalar>(len: usize) -> Option<Buffer<T>> {
    Buffer::try_from_spare_or(len, try_list)
}
