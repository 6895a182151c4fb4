//! The `work` arrays: queries, their least lengths, and where temporaries come from.
//!
//! With an allocator, temporaries come from the heap and `work` only has its length checked. Firmware
//! takes them from `work`, so there a query asks for as much as they need.

use core_mat::{Real, Scalar};

use crate::arguments::require;
use crate::call::{Outcome, Stop};

/// Whether temporaries come from `work`.
pub const IS_LENT: bool = cfg!(target_os = "none");

/// A workspace array, with its length and that length's position among the arguments.
#[derive(Clone, Copy)]
pub struct Work<E>(pub *mut E, pub i32, pub i32);

/// The lengths of a workspace. They may be beyond what an `i32` holds.
#[derive(Clone, Copy)]
pub struct Lengths {
    /// Anything shorter is illegal. It is never more than the reference accepts.
    pub least: u64,
    /// The minimum that the reference documents, which may be more.
    pub documented: u64,
}

impl Lengths {
    pub fn exactly(len: u64) -> Self {
        Self {
            least: len,
            documented: len,
        }
    }

    /// The same, for a driver that takes so many `temporaries`.
    pub fn holding(self, temporaries: usize) -> Self {
        let lent = if IS_LENT { temporaries as u64 } else { 0 };
        Self {
            least: self.least.max(lent),
            documented: self.documented.max(lent),
        }
    }
}

/// An entry of a workspace, which can hold the answer to a query.
pub trait Entry: Copy {
    fn at_least(len: i32) -> Self;
}

/// An entry of `iwork`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Integer(i32);

impl Entry for Integer {
    fn at_least(len: i32) -> Self {
        Self(len)
    }
}

impl<T: Scalar> Entry for T {
    fn at_least(len: i32) -> Self {
        // Round up to the digits that the type has, and stay under 2³¹.
        let lost = (32 - len.leading_zeros()).saturating_sub(T::Real::PRECISION);
        let step = 1 << lost;
        let len = (len as u32).next_multiple_of(step).min((1 << 31) - step);
        T::from_real(Real::from_usize(len as usize))
    }
}

impl<E: Entry> Work<E> {
    pub fn is_query(self) -> bool {
        self.1 == -1
    }

    /// Writes the length to ask for to the first entry, and checks the length unless `is_query`.
    ///
    /// # Safety
    /// The array must have one entry, if the call is a query or the length is legal.
    #[inline(always)]
    pub unsafe fn check(self, lengths: Lengths, is_query: bool) -> Outcome {
        let Self(start, len, position) = self;
        let clamped = |len: u64| len.clamp(1, (1 << 31) - 128) as i32;
        require(is_query || len >= clamped(lengths.least), position)?;
        // SAFETY: the caller vouches for the entry.
        unsafe { start.write(E::at_least(clamped(lengths.documented))) };
        Ok(())
    }

    /// [`check`](Self::check) for a driver's only workspace. It stops if the call is a query.
    ///
    /// # Safety
    /// As for [`check`](Self::check).
    #[inline(always)]
    pub unsafe fn answer(self, lengths: Lengths) -> Outcome {
        // SAFETY: the caller vouches for the entry.
        unsafe { self.check(lengths, self.is_query()) }?;
        (!self.is_query()).then_some(()).ok_or(Stop::Query)
    }
}

impl<T: Scalar> Work<T> {
    /// Runs `body` with memory for `len` numbers. The first entry of the array is kept.
    ///
    /// # Safety
    /// The array must have the length that it was given with, and nothing else may use it meanwhile.
    #[inline(always)]
    pub unsafe fn with<O>(
        self,
        len: usize,
        body: impl FnOnce(&mut [T]) -> Outcome<O>,
    ) -> Outcome<O> {
        let missing = || Stop::failed(decomp::Error::OutOfMemory, 0);
        #[cfg(not(target_os = "none"))]
        return body(&mut core_mat::buffer::Buffer::try_new(len).ok_or_else(missing)?);
        #[cfg(target_os = "none")]
        {
            // SAFETY: the caller vouches for the entries.
            let all = unsafe { crate::arguments::vector(self.0, self.1 as usize) };
            let answer = all[0];
            let outcome = body(all.get_mut(..len).ok_or_else(missing)?);
            all[0] = answer;
            outcome
        }
    }
}
