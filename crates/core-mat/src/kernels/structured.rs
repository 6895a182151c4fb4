//! Products with a symmetric or triangular matrix of which one triangle is stored.
//!
//! Each strip of rows of A is three general products: the part left of the diagonal, the
//! diagonal block written out in full, and the part to its right.

use super::{mirror_lower, multiply, multiply_add};
use crate::buffer::with_buffer;
use crate::{MatMut, MatRef, Scalar, precompiled, threads, tuning};

#[derive(Clone, Copy, PartialEq)]
enum Structure {
    Symmetric,
    Lower,
    Upper,
}

/// C ← A·B, for a symmetric or Hermitian A of which only the lower triangle is used.
#[doc(alias = "dsymm")]
#[track_caller]
pub fn multiply_symmetric<T: Scalar>(c: MatMut<'_, T>, a: MatRef<'_, T>, b: MatRef<'_, T>) {
    run(c, Structure::Symmetric, a, b);
}

/// C ← L·B, where L is the lower triangle of a square A.
#[doc(alias = "dtrmm")]
#[track_caller]
pub fn multiply_lower_triangular<T: Scalar>(c: MatMut<'_, T>, a: MatRef<'_, T>, b: MatRef<'_, T>) {
    run(c, Structure::Lower, a, b);
}

/// C ← U·B, where U is the upper triangle of a square A.
#[track_caller]
pub fn multiply_upper_triangular<T: Scalar>(c: MatMut<'_, T>, a: MatRef<'_, T>, b: MatRef<'_, T>) {
    run(c, Structure::Upper, a, b);
}

#[track_caller]
fn run<T: Scalar>(c: MatMut<'_, T>, structure: Structure, a: MatRef<'_, T>, b: MatRef<'_, T>) {
    let n = b.nrows();
    assert!(
        a.shape() == (n, n) && c.shape() == b.shape(),
        "the shapes of a product must match"
    );
    let height = tuning::get().diagonal_block;
    precompiled!(Scalar: in_strips(c: MatMut<'a, T>, structure: Structure, a: MatRef<'a, T>, b: MatRef<'a, T>, height: usize) -> ())
}

fn in_strips<T: Scalar>(
    c: MatMut<'_, T>,
    structure: Structure,
    a: MatRef<'_, T>,
    b: MatRef<'_, T>,
    height: usize,
) {
    let work = threads::work([a.nrows(), a.nrows(), b.ncols()]);
    threads::for_each(work, c.row_strips(height), |(top, mut c)| {
        let (side, end) = (c.nrows(), top + c.nrows());
        with_buffer(side * side, |buffer| {
            let (a, b) = (a.block(top..end, top..end), b.rows(top..end));
            if cfg!(feature = "alloc") && buffer.len() < side * side {
                return in_strips(c.reborrow(), structure, a, b, buffer.len().isqrt());
            }
            let mut block = MatMut::from_col_major(buffer, side, side);
            write_out(block.reborrow(), structure, a);
            multiply(c.reborrow(), block.view(), b);
        });
        if structure != Structure::Upper {
            multiply_add(
                c.reborrow(),
                T::ONE,
                a.block(top..end, ..top),
                b.rows(..top),
            );
        }
        if structure != Structure::Lower {
            let a = if structure == Structure::Symmetric {
                a.adjoint()
            } else {
                a.into()
            };
            multiply_add(c, T::ONE, a.block(top..end, end..), b.rows(end..));
        }
    });
}

/// Copies a diagonal block and fills in the triangle that is not stored.
fn write_out<T: Scalar>(mut block: MatMut<'_, T>, structure: Structure, stored: MatRef<'_, T>) {
    block.copy_from(stored);
    let cols = 0..block.ncols();
    match structure {
        Structure::Symmetric => mirror_lower(block),
        Structure::Lower => cols.for_each(|j| block.col_mut(j)[..j].fill(T::ZERO)),
        Structure::Upper => cols.for_each(|j| block.col_mut(j)[j + 1..].fill(T::ZERO)),
    }
}
