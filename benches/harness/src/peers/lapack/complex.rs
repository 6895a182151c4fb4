//! LAPACK's complex drivers. A complex array is a real one of twice the length.

use super::{Lapack, queried_length};
use crate::cases::Case;
use anyhow::{Result, ensure};
use scree_bench_peers::{Answer, Contender, Op, Problem, Scalar};

type Flag<'a> = &'a u8;
type Int<'a> = &'a i32;

#[rustfmt::skip]
type Gesdd<T> = unsafe extern "C" fn(
    Flag, Int, Int, *mut T, Int, *mut T, *mut T, Int, *mut T, Int, *mut T, Int, *mut T, *mut i32, &mut i32, usize);
#[rustfmt::skip]
type Gesvd<T> = unsafe extern "C" fn(
    Flag, Flag, Int, Int, *mut T, Int, *mut T, *mut T, Int, *mut T, Int, *mut T, Int, *mut T, &mut i32, usize, usize);
#[rustfmt::skip]
type Heevd<T> = unsafe extern "C" fn(
    Flag, Flag, Int, *mut T, Int, *mut T, *mut T, Int, *mut T, Int, *mut i32, Int, &mut i32, usize, usize);
#[rustfmt::skip]
type Heevr<T> = unsafe extern "C" fn(
    Flag, Flag, Flag, Int, *mut T, Int, &T, &T, Int, Int, &T, &mut i32, *mut T, *mut T, Int, *mut i32,
    *mut T, Int, *mut T, Int, *mut i32, Int, &mut i32, usize, usize, usize);

/// The drivers that could win.
pub(super) fn routines(case: Case) -> &'static [&'static str] {
    let n = case.shape.min();
    match case.op {
        Op::Eigenvalues if n >= super::TWO_STAGE_START / 2 => &["heevd", "heevd_2stage"],
        Op::Eigen | Op::Eigenvalues if n <= super::SECOND_DRIVER_REACH => &["heevd", "heevr"],
        Op::Eigen | Op::Eigenvalues => &["heevd"],
        _ if n <= super::SECOND_DRIVER_REACH => &["gesdd", "gesvd"],
        _ => &["gesdd"],
    }
}

#[derive(Clone, Copy)]
enum Driver<T> {
    Gesdd(Gesdd<T>),
    Gesvd(Gesvd<T>),
    Heevd(Heevd<T>),
    Heevr(Heevr<T>),
}

/// The arrays of one call. `v` holds Vᴴ, and heevd leaves its vectors in `a`.
struct Arrays<T> {
    a: Vec<T>,
    values: Vec<T>,
    u: Vec<T>,
    v: Vec<T>,
    work: (Vec<T>, Vec<T>, Vec<i32>),
}

/// A driver on column-major input.
pub(super) fn contender<T: Scalar>(
    name: &str,
    library: &'static Lapack,
    routine: &str,
    case: Case,
    threads: usize,
) -> Result<Contender<T>> {
    // SAFETY: each type is the signature that LAPACK documents for the routine of that name.
    let driver = unsafe {
        match routine {
            "gesdd" => Driver::Gesdd(library.complex_routine::<T, _>(routine)?),
            "gesvd" => Driver::Gesvd(library.complex_routine::<T, _>(routine)?),
            "heevr" => Driver::Heevr(library.complex_routine::<T, _>(routine)?),
            _ => Driver::Heevd(library.complex_routine::<T, _>(routine)?),
        }
    };
    library.use_threads(threads);
    let (m, n, k) = (case.shape.rows, case.shape.cols, case.shape.min());
    let query = driver
        .call(case, bytemuck::zeroed_vec(2 * m * n), None)?
        .work;
    let lengths = match driver {
        // The SVD's real and integer workspaces have no query.
        Driver::Gesdd(_) | Driver::Gesvd(_) => [
            queried_length(query.0[0]),
            k * (5 * k + 7).max(2 * (m + n) + 1),
            8 * k,
        ],
        _ => [
            queried_length(query.0[0]),
            queried_length(query.1[0]),
            query.2[0] as usize,
        ],
    };
    Ok(Contender::new(name, move |problem: &Problem<T>, sink| {
        library.use_threads(threads);
        sink.deliver(
            &driver.call(case, problem.a.clone(), Some(lengths))?,
            |found| match driver {
                _ if case.op.is_values_only() => Answer::values(found.values.clone()),
                Driver::Heevd(_) => {
                    Answer::factors(found.values.clone(), found.a.clone(), Vec::new())
                }
                _ => Answer::factors(found.values.clone(), found.u.clone(), adjoint(&found.v, k)),
            },
        );
        Ok(())
    }))
}

impl<T: Scalar> Driver<T> {
    /// Decomposes `a` with workspaces of these `lengths`, or asks for those in their first entries.
    #[rustfmt::skip]
    fn call(self, case: Case, a: Vec<T>, lengths: Option<[usize; 3]>) -> Result<Arrays<T>> {
        let (rows, cols, vectors) = (case.shape.rows, case.shape.cols, !case.op.is_values_only());
        let (k, [complex, real, integer]) = (rows.min(cols), lengths.unwrap_or([1; 3]));
        ensure!(a.len() == 2 * rows * cols, "the matrix is not of the driver's size");
        let factor = |side: usize, is_used: bool| bytemuck::zeroed_vec(if vectors && is_used { 2 * side * k } else { 0 });
        // LAPACK writes a workspace before it reads it, so only its first entry is cleared.
        fn room<W: Default>(len: usize) -> Vec<W> {
            let mut work = Vec::with_capacity(len);
            work.push(W::default());
            work
        }
        let mut arrays = Arrays {
            a,
            values: bytemuck::zeroed_vec(k),
            u: factor(rows, !matches!(self, Self::Heevd(_))),
            v: factor(cols, !case.op.is_symmetric()),
            work: (room(2 * complex), room(real), room(integer)),
        };
        let Arrays { a, values, u, v, work: (work, rwork, iwork) } = &mut arrays;
        let ([a, s, u, v, work, rwork], iwork) = ([a, values, u, v, work, rwork].map(|x| x.as_mut_ptr()), iwork.as_mut_ptr());
        let [m, n, k] = &[rows, cols, k].map(|side| side as i32);
        let [lwork, lrwork, liwork] = &lengths.map_or([-1; 3], |lengths| lengths.map(|len| len as i32));
        let job = |letter: &'static u8| if vectors { letter } else { &b'N' };
        let (thin, all, lower, zero, info) = (job(&b'S'), job(&b'V'), &b'L', &T::default(), &mut 0);
        // SAFETY: the arrays have the sizes that these jobs need at these leading dimensions.
        unsafe {
            match self {
                Self::Gesdd(f) => f(thin, m, n, a, m, s, u, m, v, k, work, lwork, rwork, iwork, info, 1),
                Self::Gesvd(f) => f(thin, thin, m, n, a, m, s, u, m, v, k, work, lwork, rwork, info, 1, 1),
                Self::Heevd(f) => f(all, lower, n, a, n, s, work, lwork, rwork, lrwork, iwork, liwork, info, 1, 1),
                Self::Heevr(f) => f(all, &b'A', lower, n, a, n, zero, zero, &0, &0, zero, &mut 0, s, u, n,
                                    vec![0; 2 * cols].as_mut_ptr(), work, lwork, rwork, lrwork, iwork, liwork, info, 1, 1, 1),
            }
        }
        ensure!(*info == 0, "info = {info}");
        Ok(arrays)
    }
}

/// The conjugate transpose of a column-major matrix with so many `rows`.
fn adjoint<T: Scalar>(a: &[T], rows: usize) -> Vec<T> {
    let entries = a.as_chunks::<2>().0;
    let by_rows = (0..rows).flat_map(|i| entries.iter().skip(i).step_by(rows));
    by_rows
        .flat_map(|&[re, im]| [re, T::nearest(-im.into())])
        .collect()
}
