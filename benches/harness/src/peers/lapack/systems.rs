//! LAPACK's drivers for a square system, and its two ways to an inverse.

use super::{Lapack, column_major, queried_length};
use crate::cases::Case;
use anyhow::{Result, ensure};
use scree_bench_peers::{Answer, Contender, Op, Problem, Scalar};

type Int<'a> = &'a i32;

type Gesv<T> = unsafe extern "C" fn(Int, Int, *mut T, Int, *mut i32, *mut T, Int, &mut i32);
type Posv<T> = unsafe extern "C" fn(&u8, Int, Int, *mut T, Int, *mut T, Int, &mut i32, usize);
#[rustfmt::skip]
type Sysv<T> = unsafe extern "C" fn(&u8, Int, Int, *mut T, Int, *mut i32, *mut T, Int, *mut T, Int, &mut i32, usize);
type Getrf<T> = unsafe extern "C" fn(Int, Int, *mut T, Int, *mut i32, &mut i32);
type Getri<T> = unsafe extern "C" fn(Int, *mut T, Int, *const i32, *mut T, Int, &mut i32);

#[derive(Clone, Copy)]
enum Entry<T> {
    Gesv(Gesv<T>),
    Posv(Posv<T>, u8),
    Sysv(Sysv<T>),
    Getri(Getrf<T>, Getri<T>),
}

/// The routines that do an operation. Which triangle is faster depends on the library and the order.
pub fn routines(op: Op) -> &'static [&'static str] {
    match op {
        Op::LuSolve => &["gesv"],
        Op::CholeskySolve => &["posv, lower", "posv, upper"],
        Op::LdltSolve => &["sysv", "sysv_aa"],
        _ => &["getri", "gesv"],
    }
}

/// One of those, with its copies and its workspace.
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
            "gesv" => Entry::Gesv(library.routine::<T, _>(routine)?),
            "posv, lower" => Entry::Posv(library.routine::<T, _>("posv")?, b'L'),
            "posv, upper" => Entry::Posv(library.routine::<T, _>("posv")?, b'U'),
            "getri" => Entry::Getri(
                library.routine::<T, _>("getrf")?,
                library.routine::<T, _>(routine)?,
            ),
            _ => Entry::Sysv(library.routine::<T, _>(routine)?),
        }
    };
    library.use_threads(threads);
    let (n, mut length) = (case.shape.rows, 0);
    if let Entry::Sysv(_) | Entry::Getri(..) = entry {
        let (a, b) = (
            &mut bytemuck::zeroed_vec(n * n),
            &mut bytemuck::zeroed_vec(n),
        );
        let mut work = T::default();
        // SAFETY: with a length of −1 these routines write one entry of the workspace.
        unsafe { call(entry, n, a, b, &mut work, -1) }?;
        length = queried_length(work) as i32;
    }
    Ok(Contender::new(name, move |problem: &Problem<T>, sink| {
        library.use_threads(threads);
        let mut a = column_major(problem);
        let mut b = match (entry, case.op) {
            (Entry::Getri(..), _) => Vec::new(),
            (_, Op::Inverse) => identity(n),
            _ => problem.b.clone(),
        };
        let mut work = Vec::with_capacity(length as usize);
        // SAFETY: the workspace has the queried length, and LAPACK writes it before it reads it.
        unsafe { call(entry, n, &mut a, &mut b, work.as_mut_ptr(), length) }?;
        let x = if b.is_empty() { &a } else { &b };
        sink.deliver(x, |x| Answer::matrix(x.clone()));
        Ok(())
    }))
}

fn identity<T: Scalar>(n: usize) -> Vec<T> {
    let mut identity = bytemuck::zeroed_vec(n * n);
    identity
        .iter_mut()
        .step_by(n + 1)
        .for_each(|one| *one = T::nearest(1.0));
    identity
}

/// # Safety
///
/// `work` must have this length, or one entry if that is −1.
#[rustfmt::skip]
unsafe fn call<T: Scalar>(entry: Entry<T>, n: usize, a: &mut [T], b: &mut [T], work: *mut T, length: i32) -> Result<()> {
    assert_eq!(a.len(), n * n);
    let mut pivots = vec![0; if let Entry::Posv(..) = entry { 0 } else { n }];
    let (sides, n, info) = (&i32::try_from(b.len() / n)?, &i32::try_from(n)?, &mut 0);
    let (a, b, pivots) = (a.as_mut_ptr(), b.as_mut_ptr(), pivots.as_mut_ptr());
    // SAFETY: the arrays have the sizes that the routines need at these leading dimensions.
    unsafe {
        match entry {
            Entry::Gesv(f) => f(n, sides, a, n, pivots, b, n, info),
            Entry::Posv(f, triangle) => f(&triangle, n, sides, a, n, b, n, info, 1),
            Entry::Sysv(f) => f(&b'L', n, sides, a, n, pivots, b, n, work, &length, info, 1),
            Entry::Getri(factor, invert) => {
                if length != -1 {
                    factor(n, n, a, n, pivots, info);
                }
                invert(n, a, n, pivots, work, &length, info)
            }
        }
    }
    ensure!(*info == 0, "info = {info}");
    Ok(())
}
