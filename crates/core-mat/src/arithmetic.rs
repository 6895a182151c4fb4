//! The operators `+`, `-`, `*` and `/`, on any mix of `Mat`, `&Mat` and `MatRef`.
//!
//! They panic if the shapes do not match.

use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use crate::{Mat, MatRef, Real, kernels, precompiled};

/// What happens to each entry.
#[derive(Clone, Copy)]
enum Change<'a, T> {
    Times(T),
    Over(T),
    /// Add this multiple of the same entry of another matrix.
    Plus(T, MatRef<'a, T>),
}

/// A matrix that an operator can read, or take over as its result.
trait Operand<T: Real>: Sized {
    fn read(&self) -> MatRef<'_, T>;

    fn changed(self, change: Change<'_, T>) -> Mat<T> {
        let a = self.read();
        precompiled!(changed_copy(a: MatRef<'a, T>, change: Change<'a, T>) -> Mat<T>)
    }
}

impl<T: Real> Operand<T> for Mat<T> {
    fn read(&self) -> MatRef<'_, T> {
        self.view()
    }

    fn changed(mut self, change: Change<'_, T>) -> Mat<T> {
        self.change(change);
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

/// Makes the result in one pass if the layouts allow.
fn changed_copy<T: Real>(a: MatRef<'_, T>, change: Change<'_, T>) -> Mat<T> {
    match (a.as_slice(), change) {
        (Some(x), Change::Times(factor)) => {
            Mat::filled(a.shape(), |data| data.extend(x.iter().map(|&x| x * factor)))
        }
        (Some(x), Change::Plus(factor, b)) if b.as_slice().is_some() => {
            let sums = x.iter().zip(b.as_slice().unwrap_or_default());
            Mat::filled(a.shape(), |data| {
                data.extend(sums.map(|(&x, &y)| x + factor * y))
            })
        }
        (None, Change::Times(factor)) => {
            let mut scaled = Mat::zeros(a.nrows(), a.ncols());
            kernels::copy_scaled(scaled.view_mut(), factor, a);
            scaled
        }
        _ => a.to_mat().changed(change),
    }
}

fn change_in_place<T: Real>(entries: &mut [T], change: Change<'_, T>) {
    match change {
        Change::Times(factor) => kernels::scale(entries, factor),
        Change::Over(divisor) => entries.iter_mut().for_each(|x| *x /= divisor),
        Change::Plus(factor, b) => match b.as_slice() {
            Some(others) => kernels::add_scaled(entries, factor, others),
            None => kernels::add_scaled(entries, factor, b.to_mat().as_slice()),
        },
    }
}

impl<T: Real> Mat<T> {
    fn change(&mut self, change: Change<'_, T>) {
        let entries = self.as_mut_slice();
        precompiled!(change_in_place(entries: &'a mut [T], change: Change<'a, T>) -> ())
    }
}

/// Adding `sign`·B to a matrix of this shape.
#[track_caller]
fn plus<T: Real>(shape: (usize, usize), sign: T, b: MatRef<'_, T>) -> Change<'_, T> {
    assert_eq!(shape, b.shape(), "the shapes of a sum must match");
    Change::Plus(sign, b)
}

/// A·B. A matrix times its own transpose takes half the work, and is exactly symmetric.
#[track_caller]
fn product<T: Real>(a: MatRef<'_, T>, b: MatRef<'_, T>) -> Mat<T> {
    let mut c = Mat::zeros(a.nrows(), b.ncols());
    if a.is_same_view(b.t()) {
        kernels::multiply_add_lower(c.view_mut(), T::ONE, a, b);
        kernels::mirror_lower(c.view_mut());
    } else {
        kernels::multiply(c.view_mut(), a, b);
    }
    c
}

impl<T: Real> MulAssign<T> for Mat<T> {
    fn mul_assign(&mut self, factor: T) {
        self.change(Change::Times(factor));
    }
}

impl<T: Real> DivAssign<T> for Mat<T> {
    fn div_assign(&mut self, divisor: T) {
        self.change(Change::Over(divisor));
    }
}

/// `left operator right`, as a change to `left` or to a copy of it.
macro_rules! by_changing {
    ($trait:ident $method:ident, $left:ty, $right:ty, |$shape:pat_param, $other:ident| $change:expr) => {
        impl<T: Real> $trait<$right> for $left {
            type Output = Mat<T>;
            #[track_caller]
            fn $method(self, $other: $right) -> Mat<T> {
                let $shape = self.shape();
                self.changed($change)
            }
        }
    };
}

macro_rules! operators {
    ($($matrix:ty),*) => { operators!(@each [$($matrix),*] $($matrix),*); };
    (@each $all:tt $($matrix:ty),*) => {$(
        operators!(@pairs $matrix, $all);
        by_changing!(Mul mul, $matrix, T, |_, factor| Change::Times(factor));
        by_changing!(Div div, $matrix, T, |_, divisor| Change::Over(divisor));

        impl<T: Real> Neg for $matrix {
            type Output = Mat<T>;
            fn neg(self) -> Mat<T> {
                self * -T::ONE
            }
        }

        impl<T: Real> AddAssign<$matrix> for Mat<T> {
            #[track_caller]
            fn add_assign(&mut self, right: $matrix) {
                self.change(plus(self.shape(), T::ONE, right.read()));
            }
        }

        impl<T: Real> SubAssign<$matrix> for Mat<T> {
            #[track_caller]
            fn sub_assign(&mut self, right: $matrix) {
                self.change(plus(self.shape(), -T::ONE, right.read()));
            }
        }
    )*};
    (@pairs $left:ty, [$($right:ty),*]) => {$(
        by_changing!(Add add, $left, $right, |shape, b| plus(shape, T::ONE, b.read()));
        by_changing!(Sub sub, $left, $right, |shape, b| plus(shape, -T::ONE, b.read()));

        impl<T: Real> Mul<$right> for $left {
            type Output = Mat<T>;
            #[track_caller]
            fn mul(self, right: $right) -> Mat<T> {
                product(self.read(), right.read())
            }
        }
    )*};
}

operators!(Mat<T>, &Mat<T>, MatRef<'_, T>);
