//! `gesdd` and `gesvd`, which differ only in their arguments.

use core_mat::Scalar;
use core_mat::scratch::{self, Scratch, matrix_len, vector_len};
use decomp::{Error, lent};

use crate::arguments::{Array, choice, copy, poison, require, size, vector};
use crate::call::{Outcome, Stop};
use crate::workspace::{Lengths, Work};

/// Which singular vectors of one side are wanted, and where.
#[derive(Clone, Copy, PartialEq)]
enum Job {
    All,
    Thin,
    /// The thin ones, in place of A.
    Overwrite,
    Nothing,
}

const JOBS: [(u8, Job); 4] = [
    (b'A', Job::All),
    (b'S', Job::Thin),
    (b'O', Job::Overwrite),
    (b'N', Job::Nothing),
];

impl Job {
    /// How many vectors there are on a `side`, for k values.
    fn count(self, side: usize, k: usize) -> usize {
        match self {
            Self::All => side,
            Self::Thin | Self::Overwrite => k,
            Self::Nothing => 0,
        }
    }

    fn has_own_array(self) -> bool {
        matches!(self, Self::All | Self::Thin)
    }
}

/// A call's arguments from `m` on. The two drivers have them in the same order.
struct Arguments<'a, T: Scalar> {
    shape: [&'a i32; 2],
    a: (*mut T, &'a i32),
    s: *mut T::Real,
    u: (*mut T, &'a i32),
    vt: (*mut T, &'a i32),
    work: (*mut T, &'a i32),
}

unsafe fn gesdd<T: Scalar>(jobz: &u8, arguments: Arguments<'_, T>) -> Outcome {
    let job = choice(jobz, &JOBS, 1)?;
    let jobs = match job {
        Job::Overwrite if arguments.shape[0] >= arguments.shape[1] => [job, Job::Thin],
        Job::Overwrite => [Job::Thin, job],
        _ => [job, job],
    };
    let lengths = |k: u64, long: u64| {
        let (least, documented) = match (T::IS_COMPLEX, job) {
            (false, Job::Nothing) => (8 * k, 3 * k + long.max(7 * k)),
            (false, Job::Overwrite) => (3 * k * k + 7 * k, 3 * k + long.max(5 * k * k + 4 * k)),
            (false, Job::Thin) => (3 * k * k + 7 * k, 4 * k * k + 7 * k),
            (false, Job::All) => (3 * k * k + 7 * k, 4 * k * k + 6 * k + long),
            (true, Job::Nothing) => (3 * k, 2 * k + long),
            (true, Job::Overwrite) => (3 * k, 2 * k * k + 2 * k + long),
            (true, Job::Thin) => (3 * k, k * k + 3 * k),
            (true, Job::All) => (3 * k, k * k + 2 * k + long),
        };
        Lengths { least, documented }
    };
    // The reference blames A for a NaN, and does not tell `xerbla`.
    // SAFETY: the contract is the same.
    unsafe { decompose(jobs, arguments, 2, &lengths, -4) }
}

unsafe fn gesvd<T: Scalar>(jobu: &u8, jobvt: &u8, arguments: Arguments<'_, T>) -> Outcome {
    let jobs = [choice(jobu, &JOBS, 1)?, choice(jobvt, &JOBS, 2)?];
    require(jobs != [Job::Overwrite; 2], 2)?;
    let long_side = jobs[usize::from(arguments.shape[0] < arguments.shape[1])];
    let lengths = |k: u64, long: u64| {
        let (square, documented) = match T::IS_COMPLEX {
            false => (5 * k, (5 * k).max(3 * k + long)),
            true => (3 * k, 2 * k + long),
        };
        let least = if long_side == Job::Nothing {
            square
        } else {
            documented
        };
        Lengths { least, documented }
    };
    // SAFETY: the contract is the same.
    unsafe { decompose(jobs, arguments, 3, &lengths, 1) }
}

/// `first` is the position of `m`. `lengths` takes the shorter and the longer side.
unsafe fn decompose<T: Scalar>(
    [left, right]: [Job; 2],
    Arguments {
        shape,
        a,
        s,
        u,
        vt,
        work,
    }: Arguments<'_, T>,
    first: i32,
    lengths: &dyn Fn(u64, u64) -> Lengths,
    info_if_not_finite: i32,
) -> Outcome {
    let (m, n) = (size(shape[0], first)?, size(shape[1], first + 1)?);
    let k = m.min(n);
    let (u_cols, v_cols) = (left.count(m, k), right.count(n, k));
    let a = Array::new(a.0, m, a.1, first + 3)?;
    let u = Array::new(u.0, m * usize::from(left.has_own_array()), u.1, first + 6)?;
    let vt = Array::new(
        vt.0,
        v_cols * usize::from(right.has_own_array()),
        vt.1,
        first + 8,
    )?;

    // V is transposed afterwards, and U cannot replace A while that is being read.
    let held_cols = if left == Job::Overwrite { k } else { 0 };
    let solver = lent::svd_scratch_len(m, n);
    let len = scratch::total(&[
        matrix_len(m, held_cols),
        matrix_len(n, v_cols),
        vector_len(solver),
    ]);
    let lengths = match k {
        0 => Lengths::exactly(1),
        // The formulas would overflow, and no such matrix fits in memory.
        _ if k > 1 << 30 => Lengths::exactly(u64::MAX),
        _ => lengths(k as u64, m.max(n) as u64).holding(len),
    };
    let work = Work(work.0, *work.1, first + 10);
    // SAFETY: `work` has at least one entry.
    unsafe { work.answer(lengths) }?;
    if k == 0 {
        return Ok(());
    }

    // SAFETY: these are the documented shapes. An array that is not referenced has no rows.
    let (a, s, mut u, vt) = unsafe {
        (
            a.view_mut(n),
            vector(s, k),
            u.view_mut(u_cols),
            vt.view_mut(n),
        )
    };
    let solve = |memory: &mut [T]| {
        let mut scratch = Scratch::new(memory);
        let (mut held, mut v) = (scratch.matrix(m, held_cols), scratch.matrix(n, v_cols));
        let u = match left {
            Job::Nothing => None,
            Job::Overwrite => Some(held.reborrow()),
            _ => Some(u.reborrow()),
        };
        let wanted = (right != Job::Nothing).then(|| v.reborrow());
        lent::svd(a.view(), u, s, wanted, scratch.vector(solver)).map_err(|error| {
            poison(s);
            match error {
                Error::NotFinite { .. } => Stop::Info(info_if_not_finite),
                error => Stop::failed(error, 1),
            }
        })?;
        if right == Job::Overwrite {
            copy(a.into_block(..k, ..), v.view().adjoint());
        } else {
            copy(a.into_block(.., ..held_cols), held.view().into());
            copy(vt, v.view().adjoint());
        }
        Ok(())
    };
    // SAFETY: `work` has `lwork` entries.
    unsafe { work.with(len, solve) }
}

export! {
    (jobz: &u8, m: &i32, n: &i32, a: *mut T, lda: &i32, s: *mut R, u: *mut T, ldu: &i32,
     vt: *mut T, ldvt: &i32, work: *mut T, lwork: &i32)
    sgesdd_, dgesdd_ (_iwork: *mut i32),
    cgesdd_, zgesdd_ (_rwork: *mut R, _iwork: *mut i32)
    => gesdd(jobz, Arguments { shape: [m, n], a: (a, lda), s, u: (u, ldu), vt: (vt, ldvt), work: (work, lwork) });
}

export! {
    (jobu: &u8, jobvt: &u8, m: &i32, n: &i32, a: *mut T, lda: &i32, s: *mut R, u: *mut T, ldu: &i32,
     vt: *mut T, ldvt: &i32, work: *mut T, lwork: &i32)
    sgesvd_, dgesvd_ (),
    cgesvd_, zgesvd_ (_rwork: *mut R)
    => gesvd(jobu, jobvt, Arguments { shape: [m, n], a: (a, lda), s, u: (u, ldu), vt: (vt, ldvt), work: (work, lwork) });
}
