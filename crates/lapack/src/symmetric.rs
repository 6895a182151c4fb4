//! `syev`, `syevd` and `syevr`, and their Hermitian forms. LAPACK's values ascend, and Scree's descend.

use core::ops::Range;

use core_mat::{MatMut, MatRef, Real, Scalar};
use decomp::Triangle;

use crate::arguments::{
    Array, choice, copy, poison, require, size, triangle, vector, wants_vectors,
};
use crate::call::{Outcome, Stop};
use crate::workspace::{Integer, Lengths, Work};

/// Which eigenvalues are wanted.
enum Wanted<R> {
    /// By their places in ascending order, counted from 0.
    Places(Range<usize>),
    /// Those above the first bound, up to and including the second.
    Between(R, R),
}

impl<R: Real> Wanted<R> {
    /// The same values of a matrix of order `n`.
    #[cfg(not(target_os = "none"))]
    fn selection(&self, n: usize) -> decomp::Select {
        use decomp::Select;
        match *self {
            Self::Places(Range { start, end }) if end - start == n => Select::All,
            Self::Places(Range { start, end }) => Select::Indices(n - end..n - start),
            Self::Between(low, high) => Select::Between(low.to_f64().next_up(), high.to_f64()),
        }
    }

    /// Where they are among all the values, which descend.
    #[cfg(target_os = "none")]
    fn among(&self, values: &[R]) -> Range<usize> {
        let above = |bound: R| values.partition_point(|&value| value > bound);
        match *self {
            Self::Places(Range { start, end }) => values.len() - end..values.len() - start,
            Self::Between(low, high) => above(high)..above(low),
        }
    }
}

/// A matrix, and what is asked of it.
struct Problem<'a, T: Scalar> {
    a: MatMut<'a, T>,
    triangle: Triangle,
    wanted: Wanted<T::Real>,
    has_vectors: bool,
}

/// Takes A, which is no longer needed, the wanted values in descending order, and their vectors.
trait Deliver<T: Scalar>: FnOnce(MatMut<'_, T>, &[T::Real], MatRef<'_, T>) {}
impl<T: Scalar, F: FnOnce(MatMut<'_, T>, &[T::Real], MatRef<'_, T>)> Deliver<T> for F {}

/// The temporaries that firmware takes from `work`.
fn lent_len(n: usize, has_vectors: bool) -> usize {
    use core_mat::scratch::{matrix_len, total, vector_len};
    let solver = decomp::implicit_qr::scratch_len(n);
    total(&[
        vector_len(n),
        matrix_len(n * usize::from(has_vectors), n),
        vector_len(solver),
    ])
}

impl<T: Scalar> Problem<'_, T> {
    #[cfg(not(target_os = "none"))]
    unsafe fn solve(self, _: Work<T>, deliver: impl Deliver<T>) -> Outcome {
        let options = decomp::SymmetricEigen::options().triangle(self.triangle);
        let (a, none) = (self.a.view(), |count| core_mat::Mat::zeros(0, count));
        let options = options.select(self.wanted.selection(a.ncols()));
        let found = match self.has_vectors {
            true => options.compute(a).map(|e| (e.vectors, e.values)),
            false => options.values(a).map(|e| (none(e.values.len()), e.values)),
        };
        let (vectors, values) = found.map_err(|error| Stop::failed(error, 1))?;
        deliver(self.a, &values, vectors.view());
        Ok(())
    }

    #[cfg(target_os = "none")]
    unsafe fn solve(self, work: Work<T>, deliver: impl Deliver<T>) -> Outcome {
        use decomp::implicit_qr::{eigen_into, scratch_len, values_into};
        let n = self.a.ncols();
        let solve = |memory: &mut [T]| {
            let mut scratch = core_mat::scratch::Scratch::new(memory);
            let (a, values) = (self.a.view(), scratch.reals(n));
            let mut vectors = scratch.matrix(n * usize::from(self.has_vectors), n);
            let rest = scratch.vector(scratch_len(n));
            let found = match self.has_vectors {
                true => eigen_into(a, self.triangle, values, vectors.reborrow(), rest),
                false => values_into(a, self.triangle, values, rest),
            };
            found.map_err(|error| Stop::failed(error, 1))?;
            let places = self.wanted.among(values);
            deliver(self.a, &values[places.clone()], vectors.view().cols(places));
            Ok(())
        };
        // SAFETY: `work` has `lwork` entries.
        unsafe { work.with(lent_len(n, self.has_vectors), solve) }
    }
}

/// Writes the results in ascending order.
fn ascend<T: Scalar>(
    values: &[T::Real],
    vectors: MatRef<'_, T>,
    w: &mut [T::Real],
    z: MatMut<'_, T>,
) {
    (w.iter_mut().zip(values.iter().rev())).for_each(|(w, &value)| *w = value);
    copy(
        z.into_block(..vectors.nrows(), ..values.len()),
        vectors.reverse_cols().into(),
    );
}

/// The `rwork` and `iwork` of the drivers that are told their lengths. Neither is used.
type Others<R> = (Option<Work<R>>, Work<Integer>);

/// Checks three workspaces against these `lengths`. A query of one is a query of all.
unsafe fn answer<T: Scalar>(
    (work, (rwork, iwork)): (Work<T>, Others<T::Real>),
    lengths: [u64; 3],
    temporaries: usize,
) -> Outcome {
    let is_query = work.is_query() || rwork.is_some_and(Work::is_query) || iwork.is_query();
    let [numbers, reals, integers] = lengths.map(Lengths::exactly);
    // SAFETY: each has at least one entry.
    unsafe {
        work.check(numbers.holding(temporaries), is_query)?;
        rwork.map_or(Ok(()), |rwork| rwork.check(reals, is_query))?;
        iwork.check(integers, is_query)?;
    }
    (!is_query).then_some(()).ok_or(Stop::Query)
}

/// `syev`, or with `others`, `syevd`.
unsafe fn syev<T: Scalar>(
    (jobz, uplo, n): (&u8, &u8, &i32),
    (a, lda): (*mut T, &i32),
    w: *mut T::Real,
    work: Work<T>,
    others: Option<Others<T::Real>>,
) -> Outcome {
    let (has_vectors, triangle, n) = (wants_vectors(jobz, 1)?, triangle(uplo, 2)?, size(n, 3)?);
    let a = Array::new(a, n, lda, 5)?;
    let (order, temporaries) = (n as u64, lent_len(n, has_vectors));
    if let Some(others) = others {
        let lengths = match (T::IS_COMPLEX, has_vectors) {
            _ if n <= 1 => [1; 3],
            (false, false) => [2 * order + 1, 0, 1],
            (false, true) => [1 + order * (6 + 2 * order), 0, 3 + 5 * order],
            (true, false) => [order + 1, order, 1],
            (true, true) => [
                order * (2 + order),
                1 + order * (5 + 2 * order),
                3 + 5 * order,
            ],
        };
        // SAFETY: the contract is the same.
        unsafe { answer((work, others), lengths, temporaries) }?;
    } else {
        let len = (order * if T::IS_COMPLEX { 2 } else { 3 }).saturating_sub(1);
        // SAFETY: `work` has at least one entry.
        unsafe { work.answer(Lengths::exactly(len).holding(temporaries)) }?;
    }

    // SAFETY: these are the documented shapes.
    let (a, w) = unsafe { (a.view_mut(n), vector(w, n)) };
    let wanted = Wanted::Places(0..n);
    let problem = Problem {
        a,
        triangle,
        wanted,
        has_vectors,
    };
    // SAFETY: `work` has `lwork` entries.
    unsafe { problem.solve(work, |a, values, vectors| ascend(values, vectors, w, a)) }
        .inspect_err(|_| poison(w))
}

unsafe fn syevr<T: Scalar>(
    (jobz, range, uplo, n): (&u8, &u8, &u8, &i32),
    (a, lda): (*mut T, &i32),
    [vl, vu]: [*const T::Real; 2],
    [il, iu]: [*const i32; 2],
    (m, w): (*mut i32, *mut T::Real),
    (z, ldz): (*mut T, &i32),
    isuppz: *mut [i32; 2],
    workspaces: (Work<T>, Others<T::Real>),
) -> Outcome {
    let has_vectors = wants_vectors(jobz, 1)?;
    let range = choice(range, &[b'A', b'V', b'I'].map(|letter| (letter, letter)), 2)?;
    let (triangle, order, n) = (triangle(uplo, 3)?, *n, size(n, 4)?);
    let a = Array::new(a, n, lda, 6)?;
    let wanted = match range {
        b'V' if n > 0 => {
            // SAFETY: they are referenced for this range.
            let (low, high) = unsafe { (*vl, *vu) };
            require(low < high, 8)?;
            Wanted::Between(low, high)
        }
        b'I' => {
            // SAFETY: they are referenced for this range.
            let (first, last) = unsafe { (*il, *iu) };
            require((1..=order.max(1)).contains(&first), 9)?;
            require((first.min(order)..=order).contains(&last), 10)?;
            Wanted::Places(first as usize - 1..last as usize)
        }
        _ => Wanted::Places(0..n),
    };
    let z = Array::new(z, n * usize::from(has_vectors), ldz, 15)?;
    let lengths = [if T::IS_COMPLEX { 2 } else { 26 }, 24, 10].map(|each| each * n as u64);
    // SAFETY: the contract is the same.
    unsafe { answer(workspaces, lengths, lent_len(n, has_vectors)) }?;

    // SAFETY: these are the documented shapes.
    let (a, m) = unsafe { (a.view_mut(n), &mut *m) };
    *m = 0;
    let deliver = |_: MatMut<'_, T>, values: &[T::Real], vectors: MatRef<'_, T>| {
        let count = values.len();
        *m = count as i32;
        // SAFETY: each has room for the values that are wanted.
        let (w, mut z) = unsafe { (vector(w, count), z.view_mut(count)) };
        ascend(values, vectors, w, z.reborrow());
        // The reference sets these only if every vector is found, so other callers may give no room.
        if has_vectors && count == n && range != b'V' {
            // SAFETY: it has two entries for each vector.
            let supports = unsafe { vector(isuppz, n) };
            (0..n).for_each(|j| supports[j] = support(z.col(j)));
        }
    };
    let problem = Problem {
        a,
        triangle,
        wanted,
        has_vectors,
    };
    // SAFETY: `work` has `lwork` entries.
    unsafe { problem.solve(workspaces.0, deliver) }
}

/// The first and the last entry of `x` that are not zero, counted from 1.
fn support<T: Scalar>(x: &[T]) -> [i32; 2] {
    let is_used = |x: &T| *x != T::ZERO;
    [x.iter().position(is_used), x.iter().rposition(is_used)].map(|i| i.unwrap_or(0) as i32 + 1)
}

export! {
    (jobz: &u8, uplo: &u8, n: &i32, a: *mut T, lda: &i32, w: *mut R, work: *mut T, lwork: &i32)
    ssyev_, dsyev_ (),
    cheev_, zheev_ (_rwork: *mut R)
    => syev((jobz, uplo, n), (a, lda), w, Work(work, *lwork, 8), None);
}

export! {
    (jobz: &u8, uplo: &u8, n: &i32, a: *mut T, lda: &i32, w: *mut R, work: *mut T, lwork: &i32)
    ssyevd_, dsyevd_ (iwork: *mut Integer, liwork: &i32) => {
        let others = (None, Work(iwork, *liwork, 10));
        syev((jobz, uplo, n), (a, lda), w, Work(work, *lwork, 8), Some(others))
    };
    cheevd_, zheevd_ (rwork: *mut R, lrwork: &i32, iwork: *mut Integer, liwork: &i32) => {
        let others = (Some(Work(rwork, *lrwork, 10)), Work(iwork, *liwork, 12));
        syev((jobz, uplo, n), (a, lda), w, Work(work, *lwork, 8), Some(others))
    };
}

export! {
    (jobz: &u8, range: &u8, uplo: &u8, n: &i32, a: *mut T, lda: &i32, vl: *const R, vu: *const R,
     il: *const i32, iu: *const i32, _abstol: *const R, m: *mut i32, w: *mut R, z: *mut T, ldz: &i32,
     isuppz: *mut [i32; 2], work: *mut T, lwork: &i32)
    ssyevr_, dsyevr_ (iwork: *mut Integer, liwork: &i32) => {
        let workspaces = (Work(work, *lwork, 18), (None, Work(iwork, *liwork, 20)));
        syevr((jobz, range, uplo, n), (a, lda), [vl, vu], [il, iu], (m, w), (z, ldz), isuppz, workspaces)
    };
    cheevr_, zheevr_ (rwork: *mut R, lrwork: &i32, iwork: *mut Integer, liwork: &i32) => {
        let others = (Some(Work(rwork, *lrwork, 20)), Work(iwork, *liwork, 22));
        let workspaces = (Work(work, *lwork, 18), others);
        syevr((jobz, range, uplo, n), (a, lda), [vl, vu], [il, iu], (m, w), (z, ldz), isuppz, workspaces)
    };
}
