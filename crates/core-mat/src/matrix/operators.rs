//! The operators `+`, `-`, `*` and `/`, on any mix of `Matrix` and `&Matrix`.

use core::iter::Sum;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::Matrix;
use crate::Scalar;
use crate::kernels::fixed_product;

impl<T: Scalar, const M: usize, const N: usize> Matrix<T, M, N> {
    /// The product of each entry with the same entry of `other`.
    #[inline]
    pub fn component_mul(&self, other: &Self) -> Self {
        self.zip_map(other, |x, y| x * y)
    }

    /// Each entry divided by the same entry of `other`.
    #[inline]
    pub fn component_div(&self, other: &Self) -> Self {
        self.zip_map(other, |x, y| x.divided_by(y))
    }
}

/// An operator with a matrix on each side. Each of `$left` and `$right` is `&` or nothing.
macro_rules! between_matrices {
    ([$($left:tt)?] [$($right:tt)?]) => {
        between_matrices!(@entrywise [$($left)?] [$($right)?] Add add);
        between_matrices!(@entrywise [$($left)?] [$($right)?] Sub sub);

        impl<T: Scalar, const M: usize, const K: usize, const N: usize> Mul<$($right)? Matrix<T, K, N>>
            for $($left)? Matrix<T, M, K>
        {
            type Output = Matrix<T, M, N>;
            #[inline(always)]
            fn mul(self, right: $($right)? Matrix<T, K, N>) -> Self::Output {
                Matrix(fixed_product::multiply(&self.0, &right.0))
            }
        }
    };
    (@entrywise [$($left:tt)?] [$($right:tt)?] $trait:ident $method:ident) => {
        impl<T: Scalar, const M: usize, const N: usize> $trait<$($right)? Matrix<T, M, N>>
            for $($left)? Matrix<T, M, N>
        {
            type Output = Matrix<T, M, N>;
            #[inline(always)]
            fn $method(self, right: $($right)? Matrix<T, M, N>) -> Self::Output {
                self.zip_map(&right, T::$method)
            }
        }
    };
}

between_matrices!([] []);
between_matrices!([] [&]);
between_matrices!([&] []);
between_matrices!([&] [&]);

/// The operators that take one matrix, or assign with one. `$by` is `&` or nothing.
macro_rules! with_one_matrix {
    ($($by:tt)?) => {
        with_one_matrix!(@scalar [$($by)?] Mul mul mul);
        with_one_matrix!(@scalar [$($by)?] Div div divided_by);
        with_one_matrix!(@scalar_first [$($by)?] f32);
        with_one_matrix!(@scalar_first [$($by)?] f64);
        with_one_matrix!(@assign [$($by)?] AddAssign add_assign);
        with_one_matrix!(@assign [$($by)?] SubAssign sub_assign);

        impl<T: Scalar, const M: usize, const N: usize> MulAssign<$($by)? Matrix<T, N, N>>
            for Matrix<T, M, N>
        {
            #[inline(always)]
            fn mul_assign(&mut self, right: $($by)? Matrix<T, N, N>) {
                self.0 = fixed_product::multiply(&self.0, &right.0);
            }
        }

        impl<T: Scalar, const M: usize, const N: usize> Neg for $($by)? Matrix<T, M, N> {
            type Output = Matrix<T, M, N>;
            #[inline(always)]
            fn neg(self) -> Self::Output {
                self.map(T::neg)
            }
        }
    };
    (@scalar [$($by:tt)?] $trait:ident $method:ident $of_numbers:ident) => {
        impl<T: Scalar, const M: usize, const N: usize> $trait<T> for $($by)? Matrix<T, M, N> {
            type Output = Matrix<T, M, N>;
            #[inline(always)]
            fn $method(self, scalar: T) -> Self::Output {
                self.map(|x| x.$of_numbers(scalar))
            }
        }
    };
    (@scalar_first [$($by:tt)?] $type:ty) => {
        impl<const M: usize, const N: usize> Mul<$($by)? Matrix<$type, M, N>> for $type {
            type Output = Matrix<$type, M, N>;
            #[inline(always)]
            fn mul(self, a: $($by)? Matrix<$type, M, N>) -> Self::Output {
                a * self
            }
        }
    };
    (@assign [$($by:tt)?] $trait:ident $method:ident) => {
        impl<T: Scalar, const M: usize, const N: usize> $trait<$($by)? Matrix<T, M, N>>
            for Matrix<T, M, N>
        {
            #[inline(always)]
            fn $method(&mut self, right: $($by)? Matrix<T, M, N>) {
                self.iter_mut().zip(right.iter()).for_each(|(x, &y)| x.$method(y));
            }
        }
    };
}

with_one_matrix!();
with_one_matrix!(&);

impl<T: Scalar, const M: usize, const N: usize> MulAssign<T> for Matrix<T, M, N> {
    #[inline(always)]
    fn mul_assign(&mut self, factor: T) {
        self.iter_mut().for_each(|x| *x *= factor);
    }
}

impl<T: Scalar, const M: usize, const N: usize> DivAssign<T> for Matrix<T, M, N> {
    #[inline(always)]
    fn div_assign(&mut self, divisor: T) {
        self.iter_mut().for_each(|x| *x = x.divided_by(divisor));
    }
}

impl<T: Scalar, const M: usize, const N: usize> Sum for Matrix<T, M, N> {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::zeros(), Self::add)
    }
}

impl<'a, T: Scalar, const M: usize, const N: usize> Sum<&'a Self> for Matrix<T, M, N> {
    fn sum<I: Iterator<Item = &'a Self>>(terms: I) -> Self {
        terms.copied().sum()
    }
}
