//! The operators `+`, `-`, `*` and `/`, on any mix of `Mat`, `&Mat` and `MatRef`.
//!
//! They panic if the shapes do not match.

use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use crate::{Mat, MatRef, Real, kernels};

/// A matrix that an operator can read, or take over as its result.
trait Operand<T: Real>: Sized {
    fn read(&self) -> MatRef<'_, T>;
    fn take(self) -> Mat<T> {
        self.read().to_mat()
    }
}

impl<T: Real> Operand<T> for Mat<T> {
    fn read(&self) -> MatRef<'_, T> {
        self.view()
    }
    fn take(self) -> Mat<T> {
        self
    }
}

impl<T: Real> Operand<T> for &Mat<T> {
    fn read(&self) -> MatRef<'_, T> {
        self.view()
    }
}

impl<T: Real> Operand<T> for MatRef<'_, T> {
    fn read(&self) -> MatRef<'_, T> {
        *self
    }
}

/// A ← A + α·B.
#[track_caller]
fn add_scaled<T: Real>(a: &mut Mat<T>, alpha: T, b: MatRef<'_, T>) {
    assert_eq!(a.shape(), b.shape(), "the shapes of a sum must match");
    if !b.is_col_major() {
        return add_scaled(a, alpha, b.to_mat().view());
    }
    for j in 0..b.ncols() {
        a.col_mut(j)
            .iter_mut()
            .zip(b.col(j))
            .for_each(|(a, &b)| *a += alpha * b);
    }
}

impl<T: Real> MulAssign<T> for Mat<T> {
    fn mul_assign(&mut self, factor: T) {
        self.as_mut_slice().iter_mut().for_each(|x| *x *= factor);
    }
}

impl<T: Real> DivAssign<T> for Mat<T> {
    fn div_assign(&mut self, divisor: T) {
        self.as_mut_slice().iter_mut().for_each(|x| *x /= divisor);
    }
}

/// `left operator right`, as the assigning operator applied to `left` or a copy of it.
macro_rules! by_assigning {
    ($trait:ident $method:ident $assign:tt, $left:ty, $right:ty) => {
        impl<T: Real> $trait<$right> for $left {
            type Output = Mat<T>;
            #[track_caller]
            fn $method(self, right: $right) -> Mat<T> {
                let mut result = self.take();
                result $assign right;
                result
            }
        }
    };
}

macro_rules! operators {
    ($($matrix:ty),*) => { operators!(@each [$($matrix),*] $($matrix),*); };
    (@each $all:tt $($matrix:ty),*) => {$(
        operators!(@pairs $matrix, $all);
        by_assigning!(Mul mul *=, $matrix, T);
        by_assigning!(Div div /=, $matrix, T);

        impl<T: Real> Neg for $matrix {
            type Output = Mat<T>;
            fn neg(self) -> Mat<T> {
                self * -T::ONE
            }
        }

        impl<T: Real> AddAssign<$matrix> for Mat<T> {
            #[track_caller]
            fn add_assign(&mut self, right: $matrix) {
                add_scaled(self, T::ONE, right.read());
            }
        }

        impl<T: Real> SubAssign<$matrix> for Mat<T> {
            #[track_caller]
            fn sub_assign(&mut self, right: $matrix) {
                add_scaled(self, -T::ONE, right.read());
            }
        }
    )*};
    (@pairs $left:ty, [$($right:ty),*]) => {$(
        by_assigning!(Add add +=, $left, $right);
        by_assigning!(Sub sub -=, $left, $right);

        impl<T: Real> Mul<$right> for $left {
            type Output = Mat<T>;
            #[track_caller]
            fn mul(self, right: $right) -> Mat<T> {
                let (a, b) = (self.read(), right.read());
                let mut product = Mat::zeros(a.nrows(), b.ncols());
                kernels::multiply(product.view_mut(), a, b);
                product
            }
        }
    )*};
}

operators!(Mat<T>, &Mat<T>, MatRef<'_, T>);
