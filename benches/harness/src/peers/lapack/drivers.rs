//! LAPACK's SVD and eigenvalue drivers behind one safe call.
//!
//! Fortran takes every argument by address, then the length of each character argument by value.

use super::{Lapack, queried_length};
use anyhow::{Result, ensure};
use scree_bench_peers::Scalar;

type Flag<'a> = &'a u8;
type Int<'a> = &'a i32;

#[rustfmt::skip]
type Gesdd<T> = unsafe extern "C" fn(
    Flag, Int, Int, *mut T, Int, *mut T, *mut T, Int, *mut T, Int, *mut T, Int, *mut i32, &mut i32, usize);
#[rustfmt::skip]
type Gesvd<T> = unsafe extern "C" fn(
    Flag, Flag, Int, Int, *mut T, Int, *mut T, *mut T, Int, *mut T, Int, *mut T, Int, &mut i32, usize, usize);
#[rustfmt::skip]
type Gejsv<T> = unsafe extern "C" fn(
    Flag, Flag, Flag, Flag, Flag, Flag, Int, Int, *mut T, Int, *mut T, *mut T, Int, *mut T, Int,
    *mut T, Int, *mut i32, &mut i32, usize, usize, usize, usize, usize, usize);
#[rustfmt::skip]
type Syev<T> = unsafe extern "C" fn(
    Flag, Flag, Int, *mut T, Int, *mut T, *mut T, Int, &mut i32, usize, usize);
#[rustfmt::skip]
type Syevd<T> = unsafe extern "C" fn(
    Flag, Flag, Int, *mut T, Int, *mut T, *mut T, Int, *mut i32, Int, &mut i32, usize, usize);
#[rustfmt::skip]
type Syevr<T> = unsafe extern "C" fn(
    Flag, Flag, Flag, Int, *mut T, Int, &T, &T, Int, Int, &T, &mut i32, *mut T, *mut T, Int, *mut i32,
    *mut T, Int, *mut i32, Int, &mut i32, usize, usize, usize);

/// A driver, by its name without the letter of the type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Routine {
    Gesdd,
    Gesvd,
    Gejsv,
    Syev,
    Syevd,
    SyevdTwoStage,
    Syevr,
}

impl Routine {
    pub fn name(self) -> String {
        match self {
            Self::SyevdTwoStage => "syevd_2stage".to_owned(),
            _ => format!("{self:?}").to_lowercase(),
        }
    }
}

#[derive(Clone, Copy)]
enum Entry<T> {
    Gesdd(Gesdd<T>),
    Gesvd(Gesvd<T>),
    Gejsv(Gejsv<T>),
    Syev(Syev<T>),
    Syevd(Syevd<T>),
    Syevr(Syevr<T>),
}

/// The arrays of one call. `v` holds Vᵀ, except after gejsv; syev and syevd leave their vectors in `a`.
pub struct Arrays<T> {
    pub a: Vec<T>,
    pub values: Vec<T>,
    pub u: Vec<T>,
    pub v: Vec<T>,
}

/// A driver for one size of column-major matrix, with its workspace already queried.
pub struct Driver<T> {
    entry: Entry<T>,
    m: usize,
    n: usize,
    vectors: bool,
    /// How many of the largest eigenpairs syevr finds, if not all.
    keep: Option<usize>,
    work: usize,
    integer_work: usize,
}

impl<T: Scalar> Driver<T> {
    pub fn new(
        library: &'static Lapack,
        routine: Routine,
        (m, n): (usize, usize),
        vectors: bool,
    ) -> Result<Self> {
        let name = &routine.name();
        // SAFETY: each type is the signature that LAPACK documents for the routine of that name.
        let entry = unsafe {
            match routine {
                Routine::Gesdd => Entry::Gesdd(library.routine::<T, _>(name)?),
                Routine::Gesvd => Entry::Gesvd(library.routine::<T, _>(name)?),
                Routine::Gejsv => Entry::Gejsv(library.routine::<T, _>(name)?),
                Routine::Syev => Entry::Syev(library.routine::<T, _>(name)?),
                Routine::Syevd | Routine::SyevdTwoStage => {
                    Entry::Syevd(library.routine::<T, _>(name)?)
                }
                Routine::Syevr => Entry::Syevr(library.routine::<T, _>(name)?),
            }
        };
        let is_svd = matches!(routine, Routine::Gesdd | Routine::Gesvd | Routine::Gejsv);
        ensure!(is_svd || m == n, "{name} needs a square matrix");
        let mut driver = Self {
            entry,
            m,
            n,
            vectors,
            keep: None,
            work: 0,
            integer_work: 0,
        };
        (driver.work, driver.integer_work) = driver.workspace()?;
        Ok(driver)
    }

    /// The same syevr, for only so many of the largest eigenpairs.
    pub fn keeping(self, keep: Option<usize>) -> Self {
        Self { keep, ..self }
    }

    /// Decomposes `a`, allocating the outputs and the workspace as a caller would.
    pub fn solve(&self, a: Vec<T>) -> Result<Arrays<T>> {
        let mut arrays = self.arrays(a);
        let mut work = Vec::with_capacity(self.work);
        let mut integer_work = Vec::with_capacity(self.integer_work);
        let lengths = [self.work.try_into()?, self.integer_work.try_into()?];
        // SAFETY: the workspaces have these lengths, and LAPACK writes them before it reads them.
        unsafe {
            self.call(
                &mut arrays,
                work.as_mut_ptr(),
                integer_work.as_mut_ptr(),
                lengths,
            )
        }?;
        arrays.values.truncate(self.keep.unwrap_or(usize::MAX));
        Ok(arrays)
    }

    /// The bytes of the input's copy, the outputs and the workspace.
    pub fn footprint(&self) -> usize {
        let outputs: usize = self.output_lengths().iter().sum();
        (self.m * self.n + outputs + self.work) * size_of::<T>()
            + self.integer_work * size_of::<i32>()
    }

    fn output_lengths(&self) -> [usize; 3] {
        let k = self.m.min(self.n);
        match self.entry {
            _ if !self.vectors => [k, 0, 0],
            Entry::Syev(_) | Entry::Syevd(_) => [k, 0, 0],
            Entry::Syevr(_) => [k, k * self.keep.unwrap_or(k), 0],
            _ => [k, self.m * k, self.n * k],
        }
    }

    fn arrays(&self, a: Vec<T>) -> Arrays<T> {
        assert_eq!(
            a.len(),
            self.m * self.n,
            "the matrix is not of the driver's size"
        );
        let [values, u, v] = self.output_lengths().map(bytemuck::zeroed_vec);
        Arrays { a, values, u, v }
    }

    fn workspace(&self) -> Result<(usize, usize)> {
        let (m, n) = (self.m, self.n);
        if let Entry::Gejsv(_) = self.entry {
            // It has no query. This is its documented minimum, and room for blocks of 128 columns.
            return Ok((
                2 * m + 6 * n + 2 * n * n + 128 * (m + n + 128),
                m + 3 * n + 3,
            ));
        }
        let (mut work, mut integer_work) = (T::default(), 0);
        let mut arrays = self.arrays(bytemuck::zeroed_vec(m * n));
        // SAFETY: with lengths of −1 a driver writes one entry of each workspace.
        unsafe { self.call(&mut arrays, &mut work, &mut integer_work, [-1, -1]) }?;
        if let Entry::Gesdd(_) = self.entry {
            integer_work = 8 * m.min(n) as i32;
        }
        Ok((queried_length(work), integer_work as usize))
    }

    /// # Safety
    ///
    /// The arrays must come from [`Self::arrays`], and each workspace must have its stated length.
    #[rustfmt::skip]
    unsafe fn call(&self, arrays: &mut Arrays<T>, work: *mut T, iwork: *mut i32, lengths: [i32; 2]) -> Result<()> {
        let Arrays { a, values, u, v } = arrays;
        let [a, s, u, v] = [a, values, u, v].map(|array| array.as_mut_ptr());
        let (m, n) = (&i32::try_from(self.m)?, &i32::try_from(self.n)?);
        let (k, [lwork, liwork], zero) = (m.min(n), &lengths, &T::default());
        let job = |letter: &'static u8| if self.vectors { letter } else { &b'N' };
        let (thin, all, lower, info) = (job(&b'S'), job(&b'V'), &b'L', &mut 0);
        let (range, first) = self.keep.map_or((&b'A', 1), |keep| (&b'I', n + 1 - keep as i32));
        // SAFETY: the arrays have the sizes that these jobs need at these leading dimensions.
        unsafe {
            match self.entry {
                Entry::Gesdd(f) => f(thin, m, n, a, m, s, u, m, v, k, work, lwork, iwork, info, 1),
                Entry::Gesvd(f) => f(thin, thin, m, n, a, m, s, u, m, v, k, work, lwork, info, 1, 1),
                // F pivots rows as well as columns, which is the accuracy that Scree's Jacobi gives.
                Entry::Gejsv(f) => f(&b'F', job(&b'U'), all, &b'R', &b'N', &b'N', m, n, a, m, s, u, m, v, n,
                                     work, lwork, iwork, info, 1, 1, 1, 1, 1, 1),
                Entry::Syev(f) => f(all, lower, n, a, n, s, work, lwork, info, 1, 1),
                Entry::Syevd(f) => f(all, lower, n, a, n, s, work, lwork, iwork, liwork, info, 1, 1),
                Entry::Syevr(f) => f(all, range, lower, n, a, n, zero, zero, &first, n, zero, &mut 0, s, u, n,
                                     vec![0; 2 * self.n].as_mut_ptr(), work, lwork, iwork, liwork, info, 1, 1, 1),
            }
        }
        ensure!(*info == 0, "info = {info}");
        Ok(())
    }
}
