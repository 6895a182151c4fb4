//! Other spellings of `a[(i, j)]`: `a[[i, j]]`, and `v[k]` for a single row or column.

use core::ops::{Index, IndexMut};

use crate::{MatMut, MatRef, Scalar};

/// The row and column of entry `k` of a vector.
#[inline(always)]
#[track_caller]
fn place((rows, cols): (usize, usize), k: usize) -> (usize, usize) {
    assert!(
        rows == 1 || cols == 1,
        "one index needs a single row or column: write a[(i, j)] or a.row(i)"
    );
    if cols == 1 { (k, 0) } else { (0, k) }
}

macro_rules! indexed {
    ($matrix:ty $(, $mutable:ident)?) => {
        indexed!(@by $matrix, |_, [i, j]: [usize; 2]| (i, j) $(, $mutable)?);
        indexed!(@by $matrix, |shape, k: usize| place(shape, k) $(, $mutable)?);
    };
    (@by $matrix:ty, |$shape:tt, $index:tt: $type:ty| $place:expr $(, $mutable:ident)?) => {
        impl<T: Scalar> Index<$type> for $matrix {
            type Output = T;

            #[inline(always)]
            #[track_caller]
            fn index(&self, $index: $type) -> &T {
                let $shape = self.shape();
                &self[$place]
            }
        }

        $(impl<T: Scalar> $mutable<$type> for $matrix {
            #[inline(always)]
            #[track_caller]
            fn index_mut(&mut self, $index: $type) -> &mut T {
                let $shape = self.shape();
                &mut self[$place]
            }
        })?
    };
}

indexed!(MatRef<'_, T>);
indexed!(MatMut<'_, T>, IndexMut);
#[cfg(feature = "alloc")]
indexed!(crate::Mat<T>, IndexMut);
