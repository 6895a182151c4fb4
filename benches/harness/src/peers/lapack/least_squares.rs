//! LAPACK's least-squares drivers: gels, and gelsd and gelsy, which find the rank.

use super::{Lapack, column_major, queried_length};
use crate::cases::Case;
use anyhow::{Result, ensure};
use scree_bench_peers::{Answer, Contender, Problem, Scalar};

type Int<'a> = &'a i32;

#[rustfmt::skip]
type Gels<T> = unsafe extern "C" fn(&u8, Int, Int, Int, *mut T, Int, *mut T, Int, *mut T, Int, &mut i32, usize);
#[rustfmt::skip]
type Gelsd<T> = unsafe extern "C" fn(
    Int, Int, Int, *mut T, Int, *mut T, Int, *mut T, &T, &mut i32, *mut T, Int, *mut i32, &mut i32);
#[rustfmt::skip]
type Gelsy<T> = unsafe extern "C" fn(
    Int, Int, Int, *mut T, Int, *mut T, Int, *mut i32, &T, &mut i32, *mut T, Int, &mut i32);

#[derive(Clone, Copy)]
enum Entry<T> {
    Gels(Gels<T>),
    Gelsd(Gelsd<T>),
    Gelsy(Gelsy<T>),
}

/// The routine, with its copies and its workspace.
pub fn contender<T: Scalar>(
    name: &str,
    library: &'static Lapack,
    routine: &str,
    case: Case,
    threads: usize,
) -> Result<Contender<T>> {
    // SAFETY: each type is the signature that LAPACK documents for the routine of that name.
    let entry = unsafe {
        match routine {
            "gels" => Entry::Gels(library.routine::<T, _>("gels")?),
            "gelsd" => Entry::Gelsd(library.routine::<T, _>("gelsd")?),
            _ => Entry::Gelsy(library.routine::<T, _>("gelsy")?),
        }
    };
    library.use_threads(threads);
    let (m, n) = (case.shape.rows, case.shape.cols);
    let (mut work, mut integer_work) = (T::default(), 0);
    let (a, b) = (
        &mut bytemuck::zeroed_vec(m * n),
        &mut bytemuck::zeroed_vec(m.max(n) * case.sides()),
    );
    // SAFETY: with a length of −1 a driver writes one entry of each workspace.
    unsafe { call(entry, case, a, b, &mut work, -1, &mut integer_work) }?;
    let length = queried_length(work) as i32;
    Ok(Contender::new(name, move |problem: &Problem<T>, sink| {
        library.use_threads(threads);
        let (mut a, mut b) = (column_major(problem), Vec::new());
        for side in problem.b.chunks(m) {
            b.extend_from_slice(side);
            b.resize(b.len() + n.saturating_sub(m), T::default());
        }
        let mut work = Vec::with_capacity(length as usize);
        let mut integer_work = Vec::with_capacity(integer_work as usize);
        // SAFETY: the workspaces have the queried lengths, and LAPACK writes them before it reads them.
        unsafe {
            call(
                entry,
                case,
                &mut a,
                &mut b,
                work.as_mut_ptr(),
                length,
                integer_work.as_mut_ptr(),
            )
        }?;
        sink.deliver(&b, |b| {
            Answer::matrix(b.chunks(m.max(n)).flat_map(|x| &x[..n]).copied().collect())
        });
        Ok(())
    }))
}

/// # Safety
///
/// `work` must have this length, and `iwork` the length that the query gave.
#[rustfmt::skip]
unsafe fn call<T: Scalar>(
    entry: Entry<T>, case: Case, a: &mut [T], b: &mut [T], work: *mut T, length: i32, iwork: *mut i32,
) -> Result<()> {
    let (shape, sides) = (case.shape, &i32::try_from(case.sides())?);
    assert_eq!((a.len(), b.len()), (shape.rows * shape.cols, shape.max() * case.sides()));
    let (m, n) = (&i32::try_from(shape.rows)?, &i32::try_from(shape.cols)?);
    let (a, b, ldb, rank, info) = (a.as_mut_ptr(), b.as_mut_ptr(), m.max(n), &mut 0, &mut 0);
    let cut_off = &T::nearest(if size_of::<T>() == 4 { f32::EPSILON.into() } else { f64::EPSILON });
    let (mut values, mut pivots) = (vec![T::default(); shape.min()], vec![0; shape.cols]);
    // SAFETY: the arrays have the sizes that the drivers need at these leading dimensions.
    unsafe {
        match entry {
            Entry::Gels(f) => f(&b'N', m, n, sides, a, m, b, ldb, work, &length, info, 1),
            Entry::Gelsd(f) => f(m, n, sides, a, m, b, ldb, values.as_mut_ptr(), cut_off, rank, work, &length, iwork, info),
            Entry::Gelsy(f) => f(m, n, sides, a, m, b, ldb, pivots.as_mut_ptr(), cut_off, rank, work, &length, info),
        }
    }
    ensure!(*info == 0, "info = {info}");
    Ok(())
}
