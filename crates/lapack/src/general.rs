//! `geev`: the eigenvalues and eigenvectors of any square matrix.

use core_mat::scratch::{self, Scratch, vector_len};
use core_mat::{MatMut, Real, Scalar};
use decomp::{Balance, francis};

use crate::arguments::{Array, poison, size, vector, wants_vectors};
use crate::call::{Outcome, Stop};
use crate::workspace::{Lengths, Work};

/// `deliver` takes the real and the imaginary parts of the values.
unsafe fn geev<T: Scalar>(
    (jobvl, jobvr, n): (&u8, &u8, &i32),
    (a, lda): (*const T, &i32),
    (vl, ldvl): (*mut T, &i32),
    (vr, ldvr): (*mut T, &i32),
    (work, lwork): (*mut T, &i32),
    deliver: impl FnOnce(&[T::Real], &[T::Real]),
) -> Outcome {
    let (has_left, has_right, n) = (
        wants_vectors(jobvl, 1)?,
        wants_vectors(jobvr, 2)?,
        size(n, 3)?,
    );
    let a = Array::new(a, n, lda, 5)?;
    // The real form has two arrays of values, where the complex one has one.
    let first = if T::IS_COMPLEX { 8 } else { 9 };
    let vl = Array::new(vl, n * usize::from(has_left), ldvl, first)?;
    let vr = Array::new(vr, n * usize::from(has_right), ldvr, first + 2)?;
    let solver = francis::scratch_len(n);
    let len = scratch::total(&[vector_len(n), vector_len(n), vector_len(solver)]);
    let each = if T::IS_COMPLEX {
        2
    } else {
        3 + u64::from(has_left || has_right)
    };
    let work = Work(work, *lwork, first + 4);
    // SAFETY: `work` has at least one entry.
    unsafe { work.answer(Lengths::exactly(each * n as u64).holding(len)) }?;

    // SAFETY: these are the documented shapes. An array that is not referenced has no rows.
    let (a, mut vl, mut vr) = unsafe { (a.view(n), vl.view_mut(n), vr.view_mut(n)) };
    let solve = |memory: &mut [T]| {
        let mut scratch = Scratch::new(memory);
        let (re, im, rest) = (scratch.reals(n), scratch.reals(n), scratch.vector(solver));
        let (left, right) = (
            has_left.then(|| vl.reborrow()),
            has_right.then(|| vr.reborrow()),
        );
        // A check of the vectors could make the values depend on which of them were asked for.
        let found = francis::eigen_into(a, Balance::Unchecked, re, im, left, right, rest);
        if found.is_ok() {
            [vl, vr].into_iter().for_each(|v| make_largest_real(v, im));
        } else {
            poison(re);
            poison(im);
        }
        deliver(re, im);
        // The values after this one are those that converged.
        found.map_err(|error| Stop::failed(error, n as i32))
    };
    // SAFETY: `work` has `lwork` entries.
    unsafe { work.with(len, solve) }
}

/// Scree makes real the first entry of a vector that is nearly the largest, and LAPACK the very largest.
fn make_largest_real<T: Scalar>(v: MatMut<'_, T>, im: &[T::Real]) {
    let (n, mut parts) = (v.nrows(), v.into_parts());
    for j in (0..n).filter(|&j| T::IS_COMPLEX || im[j] > T::Real::ZERO) {
        // A real matrix has the imaginary parts of a vector in the next column.
        let at = |i: usize| match T::IS_COMPLEX {
            true => [(2 * i, j), (2 * i + 1, j)],
            false => [(i, j), (i, j + 1)],
        };
        let largest = |parts: &MatMut<'_, T::Real>| {
            let squares = (0..n).map(|i| (i, at(i).iter().map(|&at| parts[at] * parts[at]).sum()));
            let larger =
                |best: (_, T::Real), next: (_, _)| if next.1 > best.1 { next } else { best };
            let (i, square) = squares.fold((0, T::Real::ZERO), larger);
            (at(i), Real::sqrt(square))
        };
        let ([re, im], size) = largest(&parts);
        if parts[im] != T::Real::ZERO {
            let (cos, sin) = (parts[re] / size, parts[im] / size);
            for [re, im] in (0..n).map(at) {
                let (x, y) = (parts[re], parts[im]);
                (parts[re], parts[im]) = (cos * x + sin * y, cos * y - sin * x);
            }
            // Rounding must not put an entry that was tied with it ahead.
            (parts[re], parts[im]) = (largest(&parts).1, T::Real::ZERO);
        }
    }
}

export! {
    (jobvl: &u8, jobvr: &u8, n: &i32, a: *mut T, lda: &i32)
    sgeev_, dgeev_ (wr: *mut R, wi: *mut R, vl: *mut T, ldvl: &i32, vr: *mut T, ldvr: &i32,
                    work: *mut T, lwork: &i32)
    => geev((jobvl, jobvr, n), (a, lda), (vl, ldvl), (vr, ldvr), (work, lwork), |re, im| {
        vector(wr, re.len()).copy_from_slice(re);
        vector(wi, im.len()).copy_from_slice(im);
    });
    cgeev_, zgeev_ (w: *mut T, vl: *mut T, ldvl: &i32, vr: *mut T, ldvr: &i32,
                    work: *mut T, lwork: &i32, _rwork: *mut R)
    => geev((jobvl, jobvr, n), (a, lda), (vl, ldvl), (vr, ldvr), (work, lwork), |re, im| {
        let w = vector(w, re.len());
        (0..w.len()).for_each(|k| w[k] = T::new(re[k], im[k]));
    });
}
