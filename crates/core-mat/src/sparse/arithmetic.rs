//! The operators on sparse matrices. A result is sparse if both operands are, and otherwise dense.

use alloc::vec::Vec;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::combine::{merge, multiply};
use super::{SparseMat, SparseTranspose, fits};
use crate::mat::arithmetic::Operand;
use crate::{Mat, MatRef, Operator, Scalar, kernels, precompiled};

impl<T: Scalar> SparseMat<T> {
    #[track_caller]
    fn plus(&self, sign: T, b: &Self) -> Self {
        assert!(self.shape() == b.shape(), "the shapes of a sum must match");
        let a = self;
        fits(
            precompiled!(Scalar: merge(a: &'a SparseMat<T>, sign: T, b: &'a SparseMat<T>) -> Option<SparseMat<T>>),
        )
    }

    #[track_caller]
    fn times(&self, b: &Self) -> Self {
        assert!(self.cols == b.nrows(), "the shapes of a product must match");
        let a = self;
        fits(
            precompiled!(Scalar: multiply(a: &'a SparseMat<T>, b: &'a SparseMat<T>) -> Option<SparseMat<T>>),
        )
    }

    /// `dense` + sign·`self`.
    #[track_caller]
    fn added_to(&self, mut dense: Mat<T>, sign: T) -> Mat<T> {
        assert!(
            self.shape() == dense.shape(),
            "the shapes of a sum must match"
        );
        self.entries()
            .for_each(|(i, j, x)| dense[(i, j)] += sign * x);
        dense
    }
}

#[track_caller]
fn applied<T: Scalar>(a: impl Operator<T>, x: MatRef<'_, T>) -> Mat<T> {
    let mut y = Mat::zeros(a.shape().0, x.ncols());
    a.apply(y.view_mut(), x);
    y
}

impl<T: Scalar> MulAssign<T> for SparseMat<T> {
    fn mul_assign(&mut self, factor: T) {
        kernels::scale(&mut self.values, factor);
    }
}

impl<T: Scalar> DivAssign<T> for SparseMat<T> {
    fn div_assign(&mut self, divisor: T) {
        self.values
            .iter_mut()
            .for_each(|x| *x = x.divided_by(divisor));
    }
}

macro_rules! with_sparse {
    ($sparse:ty, $single:ty, $double:ty) => {
        binary! {
            Add add[T: Scalar](a: $sparse, b: &SparseMat<T>) -> SparseMat<T> = a.plus(T::ONE, b);
            Sub sub[T: Scalar](a: $sparse, b: &SparseMat<T>) -> SparseMat<T> = a.plus(-T::ONE, b);
            Mul mul[T: Scalar](a: $sparse, b: &SparseMat<T>) -> SparseMat<T> = a.times(b);
            Add add[T: Scalar](a: $sparse, b: SparseMat<T>) -> SparseMat<T> = a + &b;
            Sub sub[T: Scalar](a: $sparse, b: SparseMat<T>) -> SparseMat<T> = a - &b;
            Mul mul[T: Scalar](a: $sparse, b: SparseMat<T>) -> SparseMat<T> = a * &b;

            Mul mul[T: Scalar](a: $sparse, factor: T) -> SparseMat<T> = a.map_values(|x| x * factor);
            Div div[T: Scalar](a: $sparse, divisor: T) -> SparseMat<T> = a.map_values(|x| x.divided_by(divisor));
            Mul mul[](factor: f32, a: $single) -> SparseMat<f32> = a * factor;
            Mul mul[](factor: f64, a: $double) -> SparseMat<f64> = a * factor;
        }

        impl<T: Scalar> Neg for $sparse {
            type Output = SparseMat<T>;
            fn neg(self) -> SparseMat<T> {
                self.map_values(|x| -x)
            }
        }

        impl<T: Scalar> AddAssign<$sparse> for SparseMat<T> {
            #[track_caller]
            fn add_assign(&mut self, b: $sparse) {
                *self = &*self + b;
            }
        }

        impl<T: Scalar> SubAssign<$sparse> for SparseMat<T> {
            #[track_caller]
            fn sub_assign(&mut self, b: $sparse) {
                *self = &*self - b;
            }
        }

        with_dense!($sparse, Mat<T>, &Mat<T>, MatRef<'_, T>, &MatRef<'_, T>);
        times_dense!($sparse);
    };
}

macro_rules! with_dense {
    ($sparse:ty, $($dense:ty),*) => {$(
        binary! {
            Add add[T: Scalar](a: $dense, b: $sparse) -> Mat<T> = b.added_to(a.into_mat(), T::ONE);
            Sub sub[T: Scalar](a: $dense, b: $sparse) -> Mat<T> = b.added_to(a.into_mat(), -T::ONE);
            Add add[T: Scalar](a: $sparse, b: $dense) -> Mat<T> = b + a;
            Sub sub[T: Scalar](a: $sparse, b: $dense) -> Mat<T> = a.added_to(-b, T::ONE);
            Mul mul[T: Scalar](a: $dense, b: $sparse) -> Mat<T> = applied(b.t(), a.read().t()).transpose();
        }
    )*};
}

macro_rules! times_dense {
    ($sparse:ty) => {
        binary! {
            Mul mul[T: Scalar](a: $sparse, x: Mat<T>) -> Mat<T> = a * x.view();
            Mul mul[T: Scalar](a: $sparse, x: &Mat<T>) -> Mat<T> = a * x.view();
            Mul mul[T: Scalar](a: $sparse, x: MatRef<'_, T>) -> Mat<T> = applied(a, x);
            Mul mul[T: Scalar](a: $sparse, x: &MatRef<'_, T>) -> Mat<T> = a * *x;
            Mul mul[T: Scalar](a: $sparse, x: &[T]) -> Vec<T> = applied(a, x.into()).into_vec();
            Mul mul[T: Scalar](a: $sparse, x: Vec<T>) -> Vec<T> = a * &x[..];
            Mul mul[T: Scalar](a: $sparse, x: &Vec<T>) -> Vec<T> = a * &x[..];
            Mul mul[T: Scalar, const N: usize](a: $sparse, x: &[T; N]) -> Vec<T> = a * &x[..];
        }
    };
}

with_sparse!(SparseMat<T>, SparseMat<f32>, SparseMat<f64>);
with_sparse!(&SparseMat<T>, &SparseMat<f32>, &SparseMat<f64>);
times_dense!(SparseTranspose<'_, T>);

binary! {
    Mul mul[T: Scalar](a: SparseTranspose<'_, T>, b: &SparseMat<T>) -> SparseMat<T>
        = fits(a.0.transpose().ok()) * b;
    Mul mul[T: Scalar](a: &SparseMat<T>, b: SparseTranspose<'_, T>) -> SparseMat<T>
        = a * fits(b.0.transpose().ok());
    Add add[T: Scalar](a: &SparseMat<T>, b: SparseTranspose<'_, T>) -> SparseMat<T>
        = a + fits(b.0.transpose().ok());
    Sub sub[T: Scalar](a: &SparseMat<T>, b: SparseTranspose<'_, T>) -> SparseMat<T>
        = a - fits(b.0.transpose().ok());
}
