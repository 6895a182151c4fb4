//! `==` between matrices, views and arrays: the same shape, and the same entries.

#[cfg(feature = "alloc")]
use crate::Mat;
use crate::{MatRef, Scalar};

impl<T: Scalar> PartialEq for MatRef<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        self.shape() == other.shape() && self.entries().eq(other.entries())
    }
}

macro_rules! equal_to_arrays {
    ($matrix:ty) => {
        impl<T: Scalar, const M: usize, const N: usize> PartialEq<[[T; N]; M]> for $matrix {
            fn eq(&self, rows: &[[T; N]; M]) -> bool {
                MatRef::from(self) == MatRef::from(rows)
            }
        }

        /// An array of numbers can equal a single row or a single column.
        impl<T: Scalar, const N: usize> PartialEq<[T; N]> for $matrix {
            fn eq(&self, entries: &[T; N]) -> bool {
                let (a, column) = (MatRef::from(self), MatRef::from(entries));
                a == column || a == column.t()
            }
        }
    };
}

equal_to_arrays!(MatRef<'_, T>);
#[cfg(feature = "alloc")]
equal_to_arrays!(Mat<T>);

#[cfg(feature = "alloc")]
impl<T: Scalar> PartialEq<MatRef<'_, T>> for Mat<T> {
    fn eq(&self, other: &MatRef<'_, T>) -> bool {
        self.view() == *other
    }
}

#[cfg(feature = "alloc")]
impl<T: Scalar> PartialEq<Mat<T>> for MatRef<'_, T> {
    fn eq(&self, other: &Mat<T>) -> bool {
        *self == other.view()
    }
}
