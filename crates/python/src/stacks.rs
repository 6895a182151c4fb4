//! Running a solver on one matrix, or on each of a stack.
//!
//! One matrix's results become arrays as they are. A stack is cut into *runs*, which threads share.
//! A batched solver may take a whole run, and what it declines is solved alone.

use std::ops::Range;

use decomp::batch::stack::{Job, Places};
use decomp::core_mat::buffer::try_zeros;
use decomp::core_mat::threads;
use decomp::{Error, Mat, Scalar};
use numpy::Element;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arrays::{Held, Number, Object, Stack, array, scalar};
use crate::errors::{Raise, of_matrix};
use crate::watch::{Watch, watched};

/// Under this much work a call keeps the GIL, since getting it back can take milliseconds.
const LEAST_RELEASED: usize = 1 << 13;
/// The work of a run: enough to hide its bookkeeping, while its matrices stay in cache.
const RUN: usize = 1 << 18;
/// The work of each thread between two looks at the signals.
const ROUND: usize = 1 << 26;

/// What a solver finds for one matrix. Parts that it does not have are empty.
pub struct Found<T: Scalar> {
    pub first: Mat<T>,
    pub reals: Vec<T::Real>,
    pub second: Mat<T>,
}

impl<T: Scalar> Found<T> {
    pub fn matrix(first: Mat<T>) -> Self {
        Self {
            first,
            ..Self::reals(Vec::new())
        }
    }

    pub fn reals(reals: Vec<T::Real>) -> Self {
        let (first, second) = (Mat::zeros(0, 0), Mat::zeros(0, 0));
        Self {
            first,
            reals,
            second,
        }
    }
}

/// The shape of each part of [`Found`], if the solver has that part.
pub type Shapes<'a> = [Option<&'a [usize]>; 3];

/// Solves the matrix with this index.
pub type Solver<'a, T> = &'a (dyn Fn(usize) -> Result<Found<T>, Error> + Sync);

/// Solves a run, and lists the places in it of the matrices that it declines; or declines them all.
pub type Batched<'a, T> =
    &'a (dyn Fn(Range<usize>, &mut Places<'_, T>) -> Option<Vec<usize>> + Sync);

/// A call on the matrices of a stack.
pub struct Call<'a, T> {
    a: &'a Stack<'a, T>,
    b: Option<&'a Stack<'a, T>>,
    /// What the batched solvers are asked, and how many matrices they take together.
    job: Option<(Job<'a>, usize)>,
    lengths: &'a [usize],
    shapes: Shapes<'a>,
    /// The part that is returned as its transpose.
    transposed: Option<usize>,
    /// That of factoring one matrix, as [`threads`] counts it.
    work: usize,
    /// How many times that the solver takes.
    weight: usize,
}

/// The entries of each part of the results.
pub type Entries<T> = (Vec<T>, Vec<<T as Scalar>::Real>, Vec<T>);

impl<'a, T: Number> Call<'a, T> {
    pub fn new(a: &'a Stack<'a, T>, shapes: Shapes<'a>) -> Self {
        let ((m, n), lengths) = (a.shape, &a.lengths[..]);
        let outputs = shapes.iter().map(|&shape| size(shape));
        let entries = outputs.fold(m.saturating_mul(n), usize::max);
        let work = threads::work([entries, m.min(n) + 16]).max(256);
        Self {
            a,
            b: None,
            job: None,
            lengths,
            shapes,
            transposed: None,
            work,
            weight: 1,
        }
    }

    /// Says that the solver iterates, and so is worth more threads.
    pub fn iterative(self) -> Self {
        Self { weight: 16, ..self }
    }

    /// Gives each matrix a right-hand side.
    pub fn with(self, b: &'a Stack<'a, T>) -> Self {
        Self { b: Some(b), ..self }
    }

    /// Returns the transpose of the part with this index.
    pub fn transposing(self, part: usize) -> Self {
        let transposed = Some(part);
        Self { transposed, ..self }
    }

    /// Offers each run to the batched solver of this `job` first, if the matrices fill half its lanes.
    pub fn batched(self, job: Option<Job<'a>>) -> Self {
        let job = job.filter(|_| !self.lengths.is_empty());
        let job = job.and_then(|job| Some((job, job.group::<T>(self.a.shape)?)));
        let job = job.filter(|&(_, group)| size(Some(self.lengths)) >= group / 2);
        Self { job, ..self }
    }

    /// The results, as an array or a tuple of them. Matrices are of the class that `like` is.
    pub fn run<'py>(&self, like: &Held<'py, T>, solver: Solver<'_, T>) -> PyResult<Object<'py>> {
        let batched = |run, to: &mut Places<'_, T>| self.in_lanes(run, to);
        self.arrays(like, self.entries(like.py(), &batched, solver)?)
    }

    /// The [`Batched`] solver of its job.
    fn in_lanes(&self, run: Range<usize>, to: &mut Places<'_, T>) -> Option<Vec<usize>> {
        let job = match self.job?.0 {
            Job::PseudoInverse(each @ [_, _, ..]) => Job::PseudoInverse(&each[run.clone()]),
            job => job,
        };
        let b = self
            .b
            .map_or(Some([][..].into()), |b| b.entries(run.clone()))?;
        let declined = job.run(self.a.shape, [&self.a.entries(run)?, &b], to);
        if let Job::Eigen(_) = job {
            // NumPy's eigenvalues ascend.
            let n = self.a.shape.0;
            to.reals.chunks_exact_mut(n).for_each(<[_]>::reverse);
            to.second.chunks_exact_mut(n).for_each(<[_]>::reverse);
        }
        declined
    }

    /// The results, before they are arrays.
    pub fn entries<U: Scalar>(
        &self,
        py: Python<'_>,
        batched: Batched<'_, U>,
        solver: Solver<'_, U>,
    ) -> PyResult<Entries<U>> {
        if !self.lengths.is_empty() {
            return watched(py, |watch| self.of_stack(watch, batched, solver));
        }
        let found = match self.work < LEAST_RELEASED {
            true => solver(0),
            false => py.detach(|| solver(0)),
        };
        let found = found.map_err(Raise::raised)?;
        Ok((found.first.into_vec(), found.reals, found.second.into_vec()))
    }

    /// Hands the results to NumPy.
    pub fn arrays<'py, U: Number>(
        &self,
        like: &Held<'py, T>,
        (first, reals, second): Entries<U>,
    ) -> PyResult<Object<'py>> {
        let arrays = [
            self.array(like, 0, first)?,
            self.array(like, 1, reals)?,
            self.array(like, 2, second)?,
        ];
        let tuple = match arrays {
            [Some(only), None, None] | [None, Some(only), None] => return Ok(only),
            [Some(x), Some(y), Some(z)] => PyTuple::new(like.py(), [x, y, z]),
            [Some(x), Some(y), _] | [Some(x), _, Some(y)] | [_, Some(x), Some(y)] => {
                PyTuple::new(like.py(), [x, y])
            }
            _ => unreachable!("every solver has a first part or reals"),
        };
        Ok(tuple?.into_any())
    }

    /// One part of the results, if the solver has it.
    fn array<'py, U: Element + Copy>(
        &self,
        like: &Held<'py, T>,
        part: usize,
        entries: Vec<U>,
    ) -> PyResult<Option<Object<'py>>> {
        let (py, is_transposed) = (like.py(), self.transposed == Some(part));
        let Some(shape) = self.shapes[part] else {
            return Ok(None);
        };
        let array = match (self.lengths, shape) {
            ([], []) => scalar(py, entries[0])?,
            ([], &[m, n]) if is_transposed => array(py, entries, &[n, m], false)?,
            ([], _) => array(py, entries, shape, true)?,
            (lengths, _) => match array(py, entries, &[lengths, shape].concat(), false)? {
                stack if is_transposed => stack.getattr("mT")?,
                stack => stack,
            },
        };
        match shape.len() == 2 || self.b.is_some() {
            true => like.like(array).map(Some),
            false => Ok(Some(array)),
        }
    }

    fn of_stack<U: Scalar>(
        &self,
        watch: &Watch,
        batched: Batched<'_, U>,
        solver: Solver<'_, U>,
    ) -> PyResult<Entries<U>> {
        let (count, sizes) = (size(Some(self.lengths)), self.shapes.map(size));
        let lens = sizes.map(|size| size.saturating_mul(count));
        let room = || {
            Some((
                try_zeros(lens[0])?,
                try_zeros(lens[1])?,
                try_zeros(lens[2])?,
            ))
        };
        let mut all: Entries<U> = room().ok_or_else(|| Error::OutOfMemory.raised())?;
        let (mut first, mut reals, mut second) = (&mut all.0[..], &mut all.1[..], &mut all.2[..]);
        let (work, group) = (
            threads::work([self.work, self.weight]),
            self.job.map_or(1, |job| job.1),
        );
        let length = (RUN / work).max(1).next_multiple_of(group);
        let mut runs = (0..count).step_by(length).map(|start| {
            let run = start..count.min(start + length);
            let places = Places {
                first: take(&mut first, sizes[0] * run.len()),
                reals: take(&mut reals, sizes[1] * run.len()),
                second: take(&mut second, sizes[2] * run.len()),
            };
            (run, places)
        });
        let solve_run = |(run, mut places): (Range<usize>, Places<'_, U>)| {
            let declined = batched(run.clone(), &mut places);
            let mut alone = |k: usize| {
                let found = solver(run.start + k).map_err(|error| (run.start + k, error))?;
                write(&found.first, &mut places.first[k * sizes[0]..][..sizes[0]]);
                places.reals[k * sizes[1]..][..sizes[1]].copy_from_slice(&found.reals);
                write(
                    &found.second,
                    &mut places.second[k * sizes[2]..][..sizes[2]],
                );
                Ok(())
            };
            match declined {
                Some(declined) => declined.into_iter().try_for_each(alone),
                None => (0..run.len()).try_for_each(&mut alone),
            }
        };
        let threads = threads::count(threads::work([count, work]));
        let round = threads * (ROUND / threads::work([length, work])).max(1);
        while runs.len() > 0 && watch.check().is_continue() {
            // Matrices that are fewer than the threads go one by one, and each has them all.
            let work = if runs.len() < threads || threads == 1 {
                0
            } else {
                usize::MAX
            };
            threads::try_for_each(work, runs.by_ref().take(round), solve_run)
                .map_err(|(index, error)| of_matrix(error, &self.place(index)))?;
        }
        Ok(all)
    }

    /// Says where the matrix with this index is.
    fn place(&self, mut index: usize) -> String {
        let mut indices = self.lengths.to_vec();
        for length in indices.iter_mut().rev() {
            (*length, index) = (index % *length, index / *length);
        }
        format!(" (at {indices:?} of the stack)")
    }
}

fn size(shape: Option<&[usize]>) -> usize {
    shape.map_or(0, |shape| {
        shape.iter().copied().fold(1, usize::saturating_mul)
    })
}

fn take<'a, T>(from: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    let taken;
    (taken, *from) = std::mem::take(from).split_at_mut(len);
    taken
}

fn write<T: Scalar>(a: &Mat<T>, to: &mut [T]) {
    if !to.is_empty() {
        a.view().copy_to_row_major(to);
    }
}
