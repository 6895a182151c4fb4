//! The operators `+=`, `-=`, `*=` and `/=`, which need no allocator. They panic if the shapes differ.

use core::ops::{AddAssign, DivAssign, MulAssign, SubAssign};

use crate::kernels::{Operation, entrywise};
use crate::{MatMut, MatRef, Scalar};

macro_rules! in_place {
    ($matrix:ty, |$c:ident| $view:expr) => {
        in_place!(@matrix AddAssign add_assign Plus, $matrix, |$c| $view);
        in_place!(@matrix SubAssign sub_assign Minus, $matrix, |$c| $view);
        in_place!(@number MulAssign mul_assign Times, $matrix, |$c| $view);
        in_place!(@number DivAssign div_assign Over, $matrix, |$c| $view);
    };
    (@matrix $trait:ident $method:ident $operation:ident, $matrix:ty, |$c:ident| $view:expr) => {
        impl<'b, T: Scalar, B: Into<MatRef<'b, T>>> $trait<B> for $matrix {
            #[track_caller]
            fn $method(&mut self, b: B) {
                let $c = self;
                entrywise($view, None, Operation::$operation, b.into());
            }
        }

        #[cfg(feature = "alloc")]
        impl<T: Scalar> $trait<crate::Mat<T>> for $matrix {
            #[track_caller]
            fn $method(&mut self, b: crate::Mat<T>) {
                self.$method(&b);
            }
        }
    };
    (@number $trait:ident $method:ident $operation:ident, $matrix:ty, |$c:ident| $view:expr) => {
        impl<T: Scalar> $trait<T> for $matrix {
            fn $method(&mut self, number: T) {
                let (b, $c) = (MatRef::constant(&number, self.shape()), self);
                entrywise($view, None, Operation::$operation, b);
            }
        }
    };
}

in_place!(MatMut<'_, T>, |c| c.reborrow());
#[cfg(feature = "alloc")]
in_place!(crate::Mat<T>, |c| c.view_mut());
