//! The operators `+`, `-`, `*` and `/`, on any mix of matrices, views and vectors.
//!
//! They panic if the shapes do not match. An owned matrix on the left is reused for the result.

use alloc::vec::Vec;
use core::ops::{Add, Div, Mul, Neg, Sub};

use crate::kernels::{self, Operation, entrywise};
use crate::{ConjRef, Mat, MatRef, Matrix, Scalar};

/// A matrix that an operator can read, or take over as its result.
pub(crate) trait Operand<T: Scalar>: Sized {
    fn read(&self) -> MatRef<'_, T>;

    fn into_mat(self) -> Mat<T> {
        self.read().to_mat()
    }

    /// This matrix ∘ B, entry by entry.
    #[inline]
    #[track_caller]
    fn with(self, operation: Operation, b: MatRef<'_, T>) -> Mat<T> {
        Mat::combined(self.read(), operation, b)
    }

    #[inline]
    fn with_number(self, operation: Operation, number: T) -> Mat<T> {
        let shape = self.read().shape();
        self.with(operation, MatRef::constant(&number, shape))
    }
}

impl<T: Scalar> Operand<T> for Mat<T> {
    fn read(&self) -> MatRef<'_, T> {
        self.view()
    }

    fn into_mat(self) -> Self {
        self
    }

    #[track_caller]
    fn with(mut self, operation: Operation, b: MatRef<'_, T>) -> Mat<T> {
        entrywise(self.view_mut(), None, operation, b);
        self
    }
}

impl<T: Scalar> Operand<T> for MatRef<'_, T> {
    fn read(&self) -> MatRef<'_, T> {
        *self
    }
}

impl<T: Scalar, A: Operand<T>> Operand<T> for &A {
    fn read(&self) -> MatRef<'_, T> {
        A::read(self)
    }
}

/// A·B. A matrix times its own adjoint takes half the work, and is exactly symmetric or Hermitian.
#[track_caller]
fn product<'a, T: Scalar>(a: impl Into<ConjRef<'a, T>>, b: impl Into<ConjRef<'a, T>>) -> Mat<T> {
    let (a, b): (ConjRef<'_, T>, ConjRef<'_, T>) = (a.into(), b.into());
    let mut c = Mat::zeros(a.nrows(), b.ncols());
    if a.stored().is_same_view(b.stored().t()) && a.is_conjugated() == b.conj().is_conjugated() {
        kernels::multiply_add_lower(c.view_mut(), T::ONE, a, b);
        kernels::mirror_lower(c.view_mut());
    } else {
        kernels::multiply(c.view_mut(), a, b);
    }
    c
}

#[track_caller]
fn times_vector<T: Scalar>(a: MatRef<'_, T>, x: &[T]) -> Vec<T> {
    let mut y = Mat::filled(a.nrows(), 1, T::ZERO).into_vec();
    match a.as_slice() {
        // So few numbers take less time than finding the best way to do them.
        Some(entries @ [_, ..]) if entries.len() <= 100 && a.ncols() == x.len() => {
            for (column, &x) in entries.chunks_exact(y.len()).zip(x) {
                (y.iter_mut().zip(column)).for_each(|(y, &a)| *y += a * x);
            }
        }
        _ => kernels::matrix_vector_add(&mut y, T::ONE, a, x),
    }
    y
}

impl<T: Scalar> MatRef<'_, T> {
    /// The products of the entries with those of `other`. Panics if the shapes differ.
    #[doc(alias = "hadamard", alias = "mul_elementwise")]
    #[track_caller]
    pub fn component_mul<'b>(self, other: impl Into<MatRef<'b, T>>) -> Mat<T> {
        self.with(Operation::Times, other.into())
    }

    /// The entries divided by those of `other`. Panics if the shapes differ.
    #[track_caller]
    pub fn component_div<'b>(self, other: impl Into<MatRef<'b, T>>) -> Mat<T> {
        self.with(Operation::Over, other.into())
    }
}

/// All the operators that have this kind of matrix on the left, and a number times it.
macro_rules! operators {
    ($dense:ty, $single:ty, $double:ty) => {
        binary! {
            Add add['b, T: Scalar, B: Into<MatRef<'b, T>>](a: $dense, b: B) -> Mat<T>
                = a.with(Operation::Plus, b.into());
            Sub sub['b, T: Scalar, B: Into<MatRef<'b, T>>](a: $dense, b: B) -> Mat<T>
                = a.with(Operation::Minus, b.into());
            Add add[T: Scalar](a: $dense, b: Mat<T>) -> Mat<T> = a + &b;
            Sub sub[T: Scalar](a: $dense, b: Mat<T>) -> Mat<T> = a - &b;

            Mul mul[T: Scalar](a: $dense, x: T) -> Mat<T> = a.with_number(Operation::Times, x);
            Div div[T: Scalar](a: $dense, x: T) -> Mat<T> = a.with_number(Operation::Over, x);
            Mul mul[](x: f32, a: $single) -> Mat<f32> = a * x;
            Mul mul[](x: f64, a: $double) -> Mat<f64> = a * x;

            Mul mul[T: Scalar](a: $dense, b: Mat<T>) -> Mat<T> = product(a.read(), b.view());
            Mul mul[T: Scalar](a: $dense, b: &Mat<T>) -> Mat<T> = product(a.read(), b.view());
            Mul mul[T: Scalar](a: $dense, b: MatRef<'_, T>) -> Mat<T> = product(a.read(), b);
            Mul mul[T: Scalar](a: $dense, b: &MatRef<'_, T>) -> Mat<T> = product(a.read(), *b);
            Mul mul[T: Scalar, const M: usize, const N: usize](a: $dense, b: &Matrix<T, M, N>) -> Mat<T>
                = product(a.read(), b.view());
            Mul mul[T: Scalar, const M: usize, const N: usize](a: $dense, b: Matrix<T, M, N>) -> Mat<T>
                = product(a.read(), b.view());

            Mul mul[T: Scalar](a: $dense, x: &[T]) -> Vec<T> = times_vector(a.read(), x);
            Mul mul[T: Scalar](a: $dense, x: Vec<T>) -> Vec<T> = a * &x[..];
            Mul mul[T: Scalar](a: $dense, x: &Vec<T>) -> Vec<T> = a * &x[..];
            Mul mul[T: Scalar, const N: usize](a: $dense, x: &[T; N]) -> Vec<T> = a * &x[..];
        }

        impl<T: Scalar> Neg for $dense {
            type Output = Mat<T>;
            fn neg(self) -> Mat<T> {
                self * -T::ONE
            }
        }
    };
}

operators!(Mat<T>, Mat<f32>, Mat<f64>);
operators!(&Mat<T>, &Mat<f32>, &Mat<f64>);
operators!(MatRef<'_, T>, MatRef<'_, f32>, MatRef<'_, f64>);
operators!(&MatRef<'_, T>, &MatRef<'_, f32>, &MatRef<'_, f64>);

/// The operators that have a conjugated view on one side. A product reads it where it lies.
macro_rules! with_conjugate {
    ($($dense:ty),*) => {$(
        binary! {
            Mul mul[T: Scalar](a: $dense, b: ConjRef<'_, T>) -> Mat<T> = product(a.read(), b);
            Mul mul[T: Scalar](a: ConjRef<'_, T>, b: $dense) -> Mat<T> = product(a, b.read());
            Add add[T: Scalar](a: $dense, b: ConjRef<'_, T>) -> Mat<T> = a + b.to_mat();
            Sub sub[T: Scalar](a: $dense, b: ConjRef<'_, T>) -> Mat<T> = a - b.to_mat();
            Add add[T: Scalar](a: ConjRef<'_, T>, b: $dense) -> Mat<T> = a.to_mat() + b;
            Sub sub[T: Scalar](a: ConjRef<'_, T>, b: $dense) -> Mat<T> = a.to_mat() - b;
        }
    )*};
}

with_conjugate!(Mat<T>, &Mat<T>, MatRef<'_, T>, &MatRef<'_, T>);

binary! {
    Mul mul[T: Scalar](a: ConjRef<'_, T>, b: ConjRef<'_, T>) -> Mat<T> = product(a, b);
    Mul mul[T: Scalar](a: ConjRef<'_, T>, x: T) -> Mat<T> = a.to_mat() * x;
    Div div[T: Scalar](a: ConjRef<'_, T>, x: T) -> Mat<T> = a.to_mat() / x;
    Mul mul[T: Scalar](a: ConjRef<'_, T>, x: &[T]) -> Vec<T> = product(a, x).into_vec();
    Mul mul[T: Scalar](a: ConjRef<'_, T>, x: &Vec<T>) -> Vec<T> = a * &x[..];
    Mul mul[T: Scalar, const N: usize](a: ConjRef<'_, T>, x: &[T; N]) -> Vec<T> = a * &x[..];
}
