//! The factors of each matrix of a batch, kept to solve with many times.

use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use core_mat::buffer::{Buffer, try_collect};
use core_mat::simd::{Lanes, Mask};
use core_mat::{Array, Matrix, Real, threads};

use super::jobs::{Failures, Job, Outcomes, answers, block, check_count, run};
use super::stored::{read, size, write};
use crate::door::error::{Error, Result};
use crate::door::memory::buffer;
use crate::drivers::fixed;
use crate::factor::determinant::LogDeterminant;
use crate::small::direct::cholesky::{self, Change};
use crate::small::direct::factored::{Factored, Method, Side};
use crate::small::direct::lanes::{Many, load, load_into, many, store};
use crate::small::direct::{ldlt, lu};

/// A batch of one factorization: its function, its type, and the methods that they all have.
macro_rules! factorization {
    ($function:ident, $name:ident, $method:ty) => {
        #[doc = concat!("[`fixed::", stringify!($function), "`] of each matrix.")]
        ///
        /// # Errors
        /// If the factors do not fit in memory.
        pub fn $function<T: Real, A: Array<T, N, N>, const N: usize>(matrices: &[A]) -> Result<$name<T, N>, Error> {
            let alone = |k: usize| fixed::$function(matrices[k].as_rows()).map(|f| f.0);
            let (count, inputs) = (matrices.len(), [A::numbers(matrices), &[]]);
            let job = Factor::<$method, N>(PhantomData);
            let (numbers, failures) = keep::<T, $method, _, N>(job, count, inputs, alone, |_| unusable())?;
            Ok($name { failures, count, numbers })
        }

        #[doc = concat!("The factors that [`", stringify!($function), "()`] finds. Each method is that of [`fixed::", stringify!($name), "`],")]
        /// for each matrix, and is an error only if a slice has the wrong length or memory runs out.
        /// A matrix that could not be factored fails again in each.
        pub struct $name<T: Real, const N: usize> {
            failures: Failures,
            count: usize,
            numbers: Buffer<T>,
        }

        impl<T: Real, const N: usize> fmt::Debug for $name<T, N> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_list().entries((0..self.count).map(|k| self.get(k))).finish()
            }
        }

        impl<T: Real, const N: usize> $name<T, N> {
            /// The index of each matrix that could not be factored, in order, and why.
            pub fn failures(&self) -> &[(usize, Error)] {
                &self.failures
            }

            /// The factors of the matrix with this index, or why there are none.
            ///
            /// # Panics
            /// If the index is out of range.
            #[track_caller]
            pub fn get(&self, index: usize) -> Result<fixed::$name<T, N>, Error> {
                assert!(index < self.count, "no matrix at this index");
                match self.failures.binary_search_by_key(&index, |failure| failure.0) {
                    Ok(k) => Err(self.failures[k].1),
                    Err(_) => Ok(fixed::$name(read::<T, T, $method, N>(&self.numbers, index))),
                }
            }

            /// The X for which A·X = B, for each matrix and its own right-hand side.
            pub fn solve<B: Array<T, N, K>, const K: usize>(&self, b: &[B]) -> Result<Outcomes<B>, Error> {
                check_count("b", b.len(), self.count)?;
                let job = Solve::<$method, N, K, false>(PhantomData);
                answers(job, self.count, [&self.numbers, B::numbers(b)], |k| self.get(k)?.solve(&b[k]))
            }

            /// The same for Aᵀ·X = B.
            pub fn solve_transposed<B: Array<T, N, K>, const K: usize>(&self, b: &[B]) -> Result<Outcomes<B>, Error> {
                check_count("b", b.len(), self.count)?;
                let job = Solve::<$method, N, K, true>(PhantomData);
                answers(job, self.count, [&self.numbers, B::numbers(b)], |k| self.get(k)?.solve_transposed(&b[k]))
            }

            /// Each inverse.
            pub fn inverse(&self) -> Result<Outcomes<Matrix<T, N, N>>, Error> {
                let job = Invert::<$method, N>(PhantomData);
                answers(job, self.count, [&self.numbers, &[]], |k| self.get(k)?.inverse())
            }

            /// Each determinant.
            pub fn determinant(&self) -> Result<Outcomes<T>, Error> {
                self.each(nan(), |f| f.determinant())
            }

            /// The sign of each determinant, and the logarithm of its magnitude.
            pub fn log_determinant(&self) -> Result<Outcomes<LogDeterminant<T>>, Error> {
                self.each(LogDeterminant { sign: nan(), log_abs: nan() }, |f| f.log_determinant())
            }

            /// Each 1/(‖A‖₁·‖A⁻¹‖₁).
            pub fn reciprocal_condition(&self) -> Result<Outcomes<T>, Error> {
                self.each(nan(), |f| f.reciprocal_condition())
            }

            /// A measure of each matrix, one at a time.
            fn each<R: Copy + Send>(&self, failed: R, measure: fn(&fixed::$name<T, N>) -> R) -> Result<Outcomes<R>> {
                const PER_TASK: usize = 256;
                let mut results = try_collect((0..self.count).map(|_| failed)).ok_or(Error::OutOfMemory)?;
                let failures = try_collect(self.failures.iter().copied()).ok_or(Error::OutOfMemory)?;
                let work = threads::work([self.numbers.len(), 32]);
                threads::for_each(work, results.chunks_mut(PER_TASK).enumerate(), |(task, results)| {
                    for (k, result) in (task * PER_TASK..).zip(results) {
                        *result = self.get(k).map_or(*result, |f| measure(&f));
                    }
                });
                Ok(Outcomes { results, failures })
            }
        }
    };
}

factorization!(lu, Lu, lu::Lu);
factorization!(cholesky, Cholesky, cholesky::Cholesky);
factorization!(ldlt, Ldlt, ldlt::Ldlt);

impl<T: Real, const N: usize> Cholesky<T, N> {
    /// Each becomes the factor of A + v·vᵀ, for its own v. Returns those that failed, and are unchanged.
    pub fn update<B: Array<T, N, 1>>(&mut self, v: &[B]) -> Result<Vec<(usize, Error)>, Error> {
        self.change(Change::Update, v)
    }

    /// The same for A − v·vᵀ.
    pub fn downdate<B: Array<T, N, 1>>(&mut self, v: &[B]) -> Result<Vec<(usize, Error)>, Error> {
        self.change(Change::Downdate, v)
    }

    fn change<B: Array<T, N, 1>>(&mut self, change: Change, v: &[B]) -> Result<Failures> {
        check_count("v", v.len(), self.count)?;
        let alone = |k: usize| {
            let mut f = self.get(k)?;
            f.change(change, v[k].as_rows()).map(|()| f.0)
        };
        let unchanged = |k: usize| read::<T, T, cholesky::Cholesky, N>(&self.numbers, k);
        let (job, inputs) = (Rotate::<N>(change), [&self.numbers[..], B::numbers(v)]);
        let (numbers, failures) =
            keep::<T, cholesky::Cholesky, _, N>(job, self.count, inputs, alone, unchanged)?;
        self.numbers = numbers;
        Ok(failures)
    }
}

/// Runs a job whose answers are factors. A matrix for which `alone` fails too gets those of `otherwise`.
fn keep<T: Real, M: Method, J: Job<T>, const N: usize>(
    job: J,
    count: usize,
    inputs: [&[T]; 2],
    alone: impl Fn(usize) -> Result<Factored<T, N>> + Sync,
    otherwise: impl Fn(usize) -> Factored<T, N> + Sync,
) -> Result<(Buffer<T>, Failures)> {
    let len = count
        .div_ceil(block::<T>())
        .saturating_mul(block::<T>() * size::<M>(N));
    let mut numbers = buffer(len)?;
    let failures = run(job, count, inputs, &mut numbers, &|k, output, place| {
        let found = alone(k);
        write::<T, T, M, N>(&mut found.unwrap_or_else(|_| otherwise(k)), output, place);
        found.map(drop)
    })?;
    Ok((numbers, failures))
}

fn nan<T: Real>() -> T {
    T::from_f64(f64::NAN)
}

/// Factors that the lanes decline in every job.
fn unusable<T: Real, const N: usize>() -> Factored<T, N> {
    Factored {
        reciprocals: [nan(); N],
        ..Factored::new([[nan(); N]; N])
    }
}

#[derive(Clone, Copy)]
struct Factor<M, const N: usize>(PhantomData<M>);

impl<T: Real, M: Method, const N: usize> Job<T> for Factor<M, N> {
    const SIZES: [usize; 3] = [N * N, 0, size::<M>(N)];

    #[inline(always)]
    fn together<V: Lanes<T>>(self, [a, _]: [&[T]; 2], output: &mut [T], first: usize) -> Mask {
        let mut f = Factored::new([[many(V::zero()); N]; N]);
        load_into::<T, V, N, N>(&a[first * N * N..], &mut f.entries);
        let done = M::factor(&mut f);
        write::<T, _, M, N>(&mut f, output, first);
        done
    }
}

#[derive(Clone, Copy)]
struct Solve<M, const N: usize, const K: usize, const TRANSPOSED: bool>(PhantomData<M>);

impl<T: Real, M: Method, const N: usize, const K: usize, const TRANSPOSED: bool> Job<T>
    for Solve<M, N, K, TRANSPOSED>
{
    const SIZES: [usize; 3] = [size::<M>(N), N * K, N * K];

    #[inline(always)]
    fn together<V: Lanes<T>>(self, [f, b]: [&[T]; 2], output: &mut [T], first: usize) -> Mask {
        let (f, mut b) = (
            read::<T, Many<T, V>, M, N>(f, first),
            load(&b[first * N * K..]),
        );
        let done = f.solve::<M, K>(
            if TRANSPOSED {
                Side::Transposed
            } else {
                Side::Plain
            },
            &mut b,
        );
        store(&b, &mut output[first * N * K..]);
        done
    }
}

#[derive(Clone, Copy)]
struct Invert<M, const N: usize>(PhantomData<M>);

impl<T: Real, M: Method, const N: usize> Job<T> for Invert<M, N> {
    const SIZES: [usize; 3] = [size::<M>(N), 0, N * N];

    #[inline(always)]
    fn together<V: Lanes<T>>(self, [f, _]: [&[T]; 2], output: &mut [T], first: usize) -> Mask {
        let (x, done) = read::<T, Many<T, V>, M, N>(f, first).inverse::<M>();
        store(&x, &mut output[first * N * N..]);
        done
    }
}

#[derive(Clone, Copy)]
struct Rotate<const N: usize>(Change);

impl<T: Real, const N: usize> Job<T> for Rotate<N> {
    const SIZES: [usize; 3] = [
        size::<cholesky::Cholesky>(N),
        N,
        size::<cholesky::Cholesky>(N),
    ];

    #[inline(always)]
    fn together<V: Lanes<T>>(self, [f, v]: [&[T]; 2], output: &mut [T], first: usize) -> Mask {
        let mut f = read::<T, Many<T, V>, cholesky::Cholesky, N>(f, first);
        let done = cholesky::change(&mut f, self.0, load(&v[first * N..]));
        write::<T, _, cholesky::Cholesky, N>(&mut f, output, first);
        done
    }
}
