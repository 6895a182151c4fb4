//! Other libraries' matrices. A view is an address, a shape and two strides in each of them, and an
//! owned matrix is a `Vec`, so neither way needs a copy.

/// Makes a matrix that can be viewed an [`Operator`](crate::Operator), for the truncated solvers.
macro_rules! operator_through_view {
    ([$($generics:tt)*] $matrix:ty) => {
        #[cfg(feature = "alloc")]
        impl<$($generics)*> $crate::Operator<T> for $matrix {
            fn shape(&self) -> (usize, usize) {
                MatRef::from(self).shape()
            }
            fn apply(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
                MatRef::from(self).apply(y, x);
            }
            fn apply_transposed(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
                MatRef::from(self).apply_transposed(y, x);
            }
            fn storage(&self) -> $crate::Storage<'_, T> {
                $crate::Storage::Dense(self.into())
            }
        }
    };
}

#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;
