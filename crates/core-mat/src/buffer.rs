//! Temporary memory for the blocked algorithms.
//!
//! Fresh memory costs a page fault for every 4 kB, which is more than most passes over it. So
//! with `std` each thread keeps a few dropped buffers for its next request, and large
//! allocations ask Linux for huge pages.
//!
//! Every request can fail. A function that returns a `Result` then returns an error, and one that
//! does not takes a slower path that needs no heap.

#[cfg(feature = "alloc")]
pub use heap::{Buffer, try_collect, try_with_capacity, try_zeros};

pub use bytemuck::Zeroable;

use crate::Scalar;

/// The most that [`with_buffer`] lends without an allocator.
pub(crate) const STACK_LEN: usize = 256;

/// Lends `len` arbitrary numbers: from the heap if there is one, and otherwise from the stack. If
/// the heap is full it lends fewer, but at least [`STACK_LEN`].
#[inline]
pub(crate) fn with_buffer<T: Scalar>(len: usize, body: impl FnOnce(&mut [T])) {
    #[cfg(feature = "alloc")]
    {
        /// Kept apart, so that only a call that needs it has so large a frame.
        #[cold]
        #[inline(never)]
        fn on_stack<T: Scalar>(len: usize, body: impl FnOnce(&mut [T])) {
            const LEN: usize = STACK_LEN * if crate::simd::HAS_SIMD { 8 } else { 1 };
            body(&mut [T::ZERO; LEN][..len.min(LEN)])
        }
        match Buffer::try_new(len) {
            Some(mut buffer) => body(&mut buffer),
            None => on_stack(len, body),
        }
    }
    #[cfg(not(feature = "alloc"))]
    body(&mut [T::ZERO; STACK_LEN][..len])
}

#[cfg(feature = "alloc")]
mod heap {
    use alloc::vec::Vec;
    use core::alloc::Layout;
    use core::marker::PhantomData;
    use core::ops::{Deref, DerefMut};
    use core::ptr::NonNull;
    use core::slice::{from_raw_parts, from_raw_parts_mut};

    use crate::scratch::{self, Scratch};
    use crate::{MatMut, Scalar};

    /// A slice of arbitrary numbers that starts on a cache line.
    pub struct Buffer<T> {
        words: Vec<u64>,
        len: usize,
        element: PhantomData<T>,
    }

    const LINE_WORDS: usize = 8;

    impl<T: Scalar> Buffer<T> {
        /// A buffer of `len` numbers, or `None` if they do not fit in memory.
        #[inline(always)]
        pub fn try_new(len: usize) -> Option<Self> {
            Self::try_from_spare_or(len, try_zeros)
        }

        /// The same, with `new` words if the thread has none to spare.
        #[inline(always)]
        pub(crate) fn try_from_spare_or(
            len: usize,
            new: impl FnOnce(usize) -> Option<Vec<u64>>,
        ) -> Option<Self> {
            let words = len.checked_mul(size_of::<T>())?.div_ceil(8) + LINE_WORDS;
            let words = super::spare::take(words)
                .or_else(|| new(words).filter(|new| new.len() >= words))?;
            Some(Self {
                words,
                len,
                element: PhantomData,
            })
        }

        /// A buffer that [`matrix`](Self::matrix) can view in this shape, if it fits in memory.
        pub fn try_for_matrix(rows: usize, cols: usize) -> Option<Self> {
            Self::try_new(scratch::matrix_len(rows, cols))
        }

        /// The start of the buffer as a matrix whose columns are aligned.
        pub fn matrix(&mut self, rows: usize, cols: usize) -> MatMut<'_, T> {
            self.scratch().matrix(rows, cols)
        }

        /// The buffer as working memory to carve up.
        pub fn scratch(&mut self) -> Scratch<'_, T> {
            Scratch::new(self)
        }

        /// The words before the first cache line.
        #[inline]
        fn skipped(&self) -> usize {
            self.words.as_ptr().addr().wrapping_neg() / 8 % LINE_WORDS
        }
    }

    impl<T: Scalar> Deref for Buffer<T> {
        type Target = [T];

        #[inline]
        fn deref(&self) -> &[T] {
            // SAFETY: there is a line of words more than the numbers need, a word is aligned for any scalar, and any
            // bits are one.
            unsafe { from_raw_parts(self.words.as_ptr().add(self.skipped()).cast(), self.len) }
        }
    }

    impl<T: Scalar> DerefMut for Buffer<T> {
        #[inline]
        fn deref_mut(&mut self) -> &mut [T] {
            let skipped = self.skipped();
            // SAFETY: as in `deref`.
            unsafe { from_raw_parts_mut(self.words.as_mut_ptr().add(skipped).cast(), self.len) }
        }
    }

    impl<T> Drop for Buffer<T> {
        fn drop(&mut self) {
            super::spare::give(core::mem::take(&mut self.words));
        }
    }

    /// `len` zeros, or `None` if they do not fit in memory. Pages are touched only when used.
    #[inline]
    pub fn try_zeros<Z: bytemuck::Zeroable>(len: usize) -> Option<Vec<Z>> {
        // Allocators keep a quick list of small blocks, which glibc does not use for zeroed ones.
        if len.saturating_mul(size_of::<Z>()) <= 1024 {
            let mut zeros = try_with_capacity(len)?;
            // The compiler would otherwise turn this back into a request for zeros.
            core::hint::black_box(zeros.as_mut_ptr());
            zeros.resize_with(len, Z::zeroed);
            return Some(zeros);
        }
        let mut zeros = bytemuck::allocation::try_zeroed_vec(len).ok()?;
        prefer_huge_pages(&mut zeros);
        Some(zeros)
    }

    /// An empty vector with room for `len` items, or `None` if they do not fit in memory.
    #[inline]
    pub fn try_with_capacity<Z>(len: usize) -> Option<Vec<Z>> {
        // This is `try_reserve_exact`, which is not inlined and takes longer than a small allocation does.
        let layout = Layout::array::<Z>(len).ok()?;
        if layout.size() == 0 {
            return Some(Vec::new());
        }
        // SAFETY: the size is not zero, and the vector takes over memory from the global allocator
        // that has the layout of its capacity.
        let mut empty = unsafe {
            let start = NonNull::new(alloc::alloc::alloc(layout))?;
            Vec::from_raw_parts(start.cast().as_ptr(), 0, len)
        };
        prefer_huge_pages(empty.spare_capacity_mut());
        Some(empty)
    }

    /// `items` in a vector, or `None` if they do not fit in memory.
    pub fn try_collect<Z>(items: impl IntoIterator<Item = Z>) -> Option<Vec<Z>> {
        let items = items.into_iter();
        let (least, most) = items.size_hint();
        let mut list = try_with_capacity(least)?;
        if most == Some(least) {
            list.extend(items);
            return Some(list);
        }
        for item in items {
            list.try_reserve(1).ok()?;
            list.push(item);
        }
        Some(list)
    }

    #[cfg(all(feature = "std", target_os = "linux", not(miri)))]
    fn prefer_huge_pages<Z>(memory: &mut [Z]) {
        use core::ffi::{c_int, c_void};
        const HUGE_PAGE: usize = 2 << 20;
        const MADV_HUGEPAGE: c_int = 14;
        unsafe extern "C" {
            fn madvise(address: *mut c_void, len: usize, advice: c_int) -> c_int;
        }
        let skip = memory.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
        let len = size_of_val(memory).saturating_sub(skip) / HUGE_PAGE * HUGE_PAGE;
        if len > 0 {
            // SAFETY: the range lies within `memory`, and this advice never changes its
            // contents. If the kernel declines, the pages stay small.
            unsafe {
                madvise(
                    memory.as_mut_ptr().byte_add(skip).cast(),
                    len,
                    MADV_HUGEPAGE,
                )
            };
        }
    }

    #[cfg(not(all(feature = "std", target_os = "linux", not(miri))))]
    fn prefer_huge_pages<Z>(_memory: &mut [Z]) {}
}

/// This thread's dropped buffers, oldest first.
#[cfg(feature = "std")]
mod spare {
    use alloc::vec::Vec;
    use core::cell::RefCell;

    /// A thread keeps at most this many buffers, and this many words (4 MiB) in all.
    const MOST_BUFFERS: usize = 16;
    const MOST_WORDS: usize = 1 << 19;

    struct Spare {
        buffers: Vec<Vec<u64>>,
        /// Their total length.
        words: usize,
    }

    std::thread_local! {
        static SPARE: RefCell<Spare> = const { RefCell::new(Spare { buffers: Vec::new(), words: 0 }) };
    }

    impl Spare {
        /// The smallest buffer that holds `words` without being much too large. If there is none, the
        /// smaller ones are freed, so that what is kept does not pile up under what is in use.
        #[inline(never)]
        fn search(&mut self, words: usize) -> Option<Vec<u64>> {
            let spare = &mut self.buffers;
            let fitting = (0..spare.len())
                .rev()
                .filter(|&i| (words..=4 * words + 4096).contains(&spare[i].len()));
            let best = fitting.min_by_key(|&i| spare[i].len());
            if best.is_none() {
                spare.retain(|buffer| buffer.len() > words || buffer.len() < words / 16);
                self.words = spare.iter().map(Vec::len).sum();
            }
            best.map(|i| spare.remove(i))
        }
    }

    /// A buffer of at least so many words. The last one is tried first, since calls often repeat.
    #[inline]
    pub fn take(words: usize) -> Option<Vec<u64>> {
        let find = |spare: &mut Spare| {
            let last = spare
                .buffers
                .pop_if(|last| (words..=words + 512).contains(&last.len()));
            let found = last.or_else(|| spare.search(words))?;
            spare.words -= found.len();
            Some(found)
        };
        SPARE.try_with(|spare| find(&mut spare.borrow_mut())).ok()?
    }

    pub fn give(buffer: Vec<u64>) {
        if buffer.len() > MOST_WORDS {
            return;
        }
        // This fails only while the thread exits, and then the buffer is simply freed.
        let _ = SPARE.try_with(|spare| {
            let Spare { buffers, words } = &mut *spare.borrow_mut();
            if buffers.try_reserve(1).is_ok() {
                *words += buffer.len();
                buffers.push(buffer);
            }
            while buffers.len() > MOST_BUFFERS || *words > MOST_WORDS {
                *words -= buffers.remove(0).len();
            }
        });
    }
}

#[cfg(all(feature = "alloc", not(feature = "std")))]
mod spare {
    use alloc::vec::Vec;

    pub fn take(_words: usize) -> Option<Vec<u64>> {
        None
    }

    pub fn give(_buffer: Vec<u64>) {}
}
