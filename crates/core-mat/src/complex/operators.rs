//! A complex number times a matrix, in that order.
//!
//! There is no product with a real number. It would leave the type of `Mat::identity(2, 2) * 2.0` open.

use core::ops::Mul;

use num_complex::Complex;

use crate::Matrix;
#[cfg(feature = "alloc")]
use crate::{Mat, MatRef, SparseMat};

macro_rules! number_first {
    ($($z:ty),*) => {$(
        binary! {
            Mul mul[const M: usize, const N: usize](z: $z, a: Matrix<$z, M, N>) -> Matrix<$z, M, N> = a * z;
            Mul mul[const M: usize, const N: usize](z: $z, a: &Matrix<$z, M, N>) -> Matrix<$z, M, N> = a * z;
        }
        #[cfg(feature = "alloc")]
        binary! {
            Mul mul[](z: $z, a: Mat<$z>) -> Mat<$z> = a * z;
            Mul mul[](z: $z, a: &Mat<$z>) -> Mat<$z> = a * z;
            Mul mul[](z: $z, a: MatRef<'_, $z>) -> Mat<$z> = a * z;
            Mul mul[](z: $z, a: SparseMat<$z>) -> SparseMat<$z> = a * z;
            Mul mul[](z: $z, a: &SparseMat<$z>) -> SparseMat<$z> = a * z;
        }
    )*};
}

number_first!(Complex<f32>, Complex<f64>);
