//! Running a job of elimination on every matrix of a batch.
//!
//! Threads take runs of matrices, and the lanes take as many at a time as they can. A matrix that the
//! lanes decline is done again alone, which either finds its answer or says why there is none. Only
//! the lanes' kernel is compiled for each job and size.

use alloc::vec::Vec;

use core_mat::buffer::{Buffer, try_with_capacity};
use core_mat::simd::{Kernel, Lanes, Mask, lanes_below};
use core_mat::{Array, Real, precompiled, threads};

use crate::door::error::{Error, Result};
use crate::door::input::check_shape;

/// An answer for each matrix of a batch.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcomes<R> {
    /// The answers, in the order of the matrices. Those of the failures are NaN.
    pub results: Vec<R>,
    /// The index of each matrix that has no answer, in order, and why.
    pub failures: Vec<(usize, Error)>,
}

pub(super) type Failures = Vec<(usize, Error)>;

/// The matrices in a *block*: as many as the widest register has lanes.
pub(super) const fn block<T>() -> usize {
    64 / size_of::<T>()
}

/// The same work for each matrix, from two inputs to one output.
pub(super) trait Job<T>: Copy + Sync {
    /// The numbers that each matrix has in the inputs, and in the output.
    const SIZES: [usize; 3];

    /// Does a register's worth of matrices, from the `first` on. Returns those that it could.
    fn together<V: Lanes<T>>(self, inputs: [&[T]; 2], output: &mut [T], first: usize) -> Mask;
}

/// Does the matrix with the first index. Its output has the second index in the slice.
type Alone<'a, T> = &'a (dyn Fn(usize, &mut [T], usize) -> Result + Sync);

/// Does whole blocks of up to 64 matrices, and returns those that it declines, as bits.
type Together<'a, T> = &'a (dyn Fn([&[T]; 2], &mut [T], usize) -> u64 + Sync);

/// Runs a job whose answers are arrays. `alone` finds one by its index.
pub(super) fn answers<T: Real, J: Job<T>, R: Array<T, M, N>, const M: usize, const N: usize>(
    job: J,
    count: usize,
    inputs: [&[T]; 2],
    alone: impl Fn(usize) -> Result<R> + Sync,
) -> Result<Outcomes<R>> {
    let mut results = threads::try_list(count).ok_or(Error::OutOfMemory)?;
    let failures = run(
        job,
        count,
        inputs,
        R::numbers_mut(&mut results),
        &|k, output, place| {
            let (found, output) = (alone(k), &mut output[place * M * N..][..M * N]);
            match &found {
                Ok(answer) => output.copy_from_slice(answer.as_rows().as_flattened()),
                Err(_) => output.fill(T::from_f64(f64::NAN)),
            }
            found.map(drop)
        },
    )?;
    Ok(Outcomes { results, failures })
}

/// Checks that the argument called `name` has an item for each matrix.
pub(super) fn check_count(name: &'static str, given: usize, count: usize) -> Result {
    check_shape(name, (given, 1), (count, 1))
}

/// Runs a job on `count` matrices.
pub(super) fn run<T: Real, J: Job<T>>(
    job: J,
    count: usize,
    inputs: [&[T]; 2],
    output: &mut [T],
    alone: Alone<'_, T>,
) -> Result<Failures> {
    struct Call<'a, T, J>(J, [&'a [T]; 2], &'a mut [T], usize);
    impl<T: Real, J: Job<T>> Kernel<T> for Call<'_, T, J> {
        type Output = u64;
        #[inline(always)]
        fn run<V: Lanes<T>>(self) -> u64 {
            let (Self(job, inputs, output, count), mut declined) = (self, 0);
            for group in 0..count / V::LEN {
                let done = job.together::<V>(inputs, output, group * V::LEN);
                declined |= u64::from(!done & lanes_below(V::LEN)) << (group * V::LEN);
            }
            declined
        }
    }
    let work = Work {
        sizes: J::SIZES,
        inputs,
        together: &|inputs, output, count| T::dispatch(Call(job, inputs, output, count)),
        alone,
    };
    precompiled!(share(work: Work<'a, T>, count: usize, output: &'a mut [T]) -> Result<Failures>)
}

/// A [`Job`], as values.
struct Work<'a, T> {
    sizes: [usize; 3],
    inputs: [&'a [T]; 2],
    together: Together<'a, T>,
    alone: Alone<'a, T>,
}

fn share<T: Real>(work: Work<'_, T>, count: usize, mut output: &mut [T]) -> Result<Failures> {
    let numbers = work.sizes.iter().sum::<usize>().max(1);
    let per_task = (8192 / numbers).next_multiple_of(64).max(64);
    let mut failures: Vec<Failures> =
        try_with_capacity(count.div_ceil(per_task)).ok_or(Error::OutOfMemory)?;
    failures.resize(count.div_ceil(per_task), Vec::new());
    let tasks = failures.iter_mut().enumerate().map(|(k, failures)| {
        let part = output.split_off_mut(..output.len().min(per_task * work.sizes[2]));
        (k * per_task, part.unwrap_or_default(), failures)
    });
    let cost = threads::work([count, numbers, 2 + numbers.isqrt()]);
    threads::try_for_each(cost, tasks, |(first, output, failures)| {
        work.run_task(first, per_task.min(count - first), output, failures)
    })?;
    let mut all =
        try_with_capacity(failures.iter().map(Vec::len).sum()).ok_or(Error::OutOfMemory)?;
    failures.iter().for_each(|some| all.extend_from_slice(some));
    Ok(all)
}

impl<T: Real> Work<'_, T> {
    /// Does `count` matrices from the `first`, whose outputs start `output`.
    fn run_task(
        &self,
        first: usize,
        count: usize,
        output: &mut [T],
        failures: &mut Failures,
    ) -> Result {
        let mut done = 0;
        while done < count {
            let input = |i: usize| &self.inputs[i][(first + done) * self.sizes[i]..];
            let inputs = [input(0), input(1)];
            let (output, whole) = (
                &mut output[done * self.sizes[2]..],
                (count - done).min(64) / block::<T>() * block::<T>(),
            );
            let (len, mut declined) = match whole {
                0 => (
                    count - done,
                    self.padded(inputs, output)? & !(u64::MAX << (count - done)),
                ),
                _ => (whole, (self.together)(inputs, output, whole)),
            };
            while declined != 0 {
                let place = declined.trailing_zeros() as usize;
                if let Err(error) = (self.alone)(first + done + place, output, place) {
                    failures.try_reserve(1).map_err(|_| Error::OutOfMemory)?;
                    failures.push((first + done + place, error));
                }
                declined &= declined - 1;
            }
            done += len;
        }
        Ok(())
    }

    /// Does the last few matrices, in a block that is filled up with zeros.
    fn padded(&self, inputs: [&[T]; 2], output: &mut [T]) -> Result<u64> {
        let lens = self.sizes.map(|size| size * block::<T>());
        let mut memory = Buffer::try_new(lens.iter().sum()).ok_or(Error::OutOfMemory)?;
        memory.fill(T::ZERO);
        let (first, rest) = memory.split_at_mut(lens[0]);
        let (second, found) = rest.split_at_mut(lens[1]);
        first[..inputs[0].len()].copy_from_slice(inputs[0]);
        second[..inputs[1].len()].copy_from_slice(inputs[1]);
        let declined = (self.together)([first, second], found, block::<T>());
        output.copy_from_slice(&found[..output.len()]);
        Ok(declined)
    }
}
