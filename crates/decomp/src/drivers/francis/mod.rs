//! The eigenproblem of any square matrix by Francis's QR iteration, in memory that the caller lends.
//!
//! It balances A, reduces it to a Hessenberg matrix, and iterates on that with
//! [`Hessenberg::step`](crate::Hessenberg::step) until it is triangular. Nothing here needs a complex type:
//!
//! - The eigenvalues are two lists, of real and of imaginary parts. They descend by modulus. Those of a real matrix
//!   come in conjugate pairs, side by side, with the one above the axis first.
//! - For such a pair in places j and j + 1, columns j and j + 1 hold the real and the imaginary part of the first
//!   one's vector. The second one's is its conjugate.
//! - Each vector has length 1, and its largest entry is real and positive.
//!
//! ```
//! use decomp::{Balance, MatMut, francis};
//!
//! let a = [[1.0, -4.0], [1.0, 1.0_f32]];
//! let (mut re, mut im, mut vectors) = ([0.0; 2], [0.0; 2], [0.0; 4]);
//! let mut scratch = [0.0; francis::scratch_len(2)];
//! let right = MatMut::from_col_major(&mut vectors, 2, 2);
//! francis::eigen_into(&a, Balance::Auto, &mut re, &mut im, None, Some(right), &mut scratch)?;
//! assert_eq!((re, im), ([1.0, 1.0], [2.0, -2.0]));
//! // The vector of 1 + 2i is (2, −i)/√5.
//! assert!((vectors[0] - 0.8944).abs() < 1e-4 && (vectors[3] + 0.4472).abs() < 1e-4);
//! # Ok::<(), decomp::Error>(())
//! ```

mod repair;
mod vectors;

use core_mat::profile::phase;
use core_mat::scratch::{self, Scratch, matrix_len, vector_len};
use core_mat::{MatMut, MatRef, Real, Scalar, precompiled};

use crate::condensed::hessenberg::two_by_two::value_in;
use crate::condensed::hessenberg::vectors::{Side, substitute, substitution_len};
use crate::door::balance::{Balance, Balancing, balancing_len};
use crate::door::error::{Error, Result};
use crate::door::input::{check_scratch, check_shape, order_of, unscale};
use crate::door::output::rank_descending;
use crate::reduce::hessenberg::{Hessenberg, HessenbergReduction, reduction_len};
use crate::reduce::padded::{self, Padded};
use crate::transform::rotation::hypot;

/// The scratch that [`values_into`] needs for a matrix of order `n`.
pub const fn values_scratch_len(n: usize) -> usize {
    scratch::total(&[
        padded::len(n, n),
        balancing_len(n),
        reduction_len(n),
        vector_len(n),
        substitution_len(n),
        matrix_len(n, 4),
    ])
}

/// The scratch that is enough for any function here, for a matrix of order `n`.
pub const fn scratch_len(n: usize) -> usize {
    scratch::total(&[values_scratch_len(n), matrix_len(n, n)])
}

/// The eigenvalues of an n×n matrix A, with the vectors of each side for which an n×n matrix is lent:
/// A·v = λ·v on the `right`, and uᴴ·A = λ·uᴴ on the `left`.
///
/// # Errors
/// If A is not square, an entry is not finite, a value overflows, a shape is wrong, or the scratch is too short.
#[doc(alias = "dgeev", alias = "zgeev")]
pub fn eigen_into<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
    balance: Balance,
    re: &mut [T::Real],
    im: &mut [T::Real],
    left: Option<MatMut<'_, T>>,
    right: Option<MatMut<'_, T>>,
    scratch: &mut [T],
) -> Result<(), Error> {
    let (a, mut left, mut right) = (a.into(), left, right);
    if left.is_none() && right.is_none() {
        return values_into(a, balance, re, im, scratch);
    }
    let (values, sides) = (
        [re, im],
        [&mut left, &mut right].map(|v| v.as_mut().map(MatMut::reborrow)),
    );
    precompiled!(Scalar: eigen(a: MatRef<'a, T>, balance: Balance, values: Values<'a, T>, sides: Sides<'a, T>, scratch: &'a mut [T]) -> Result)
}

/// The eigenvalues alone, with the arguments and errors of [`eigen_into`].
///
/// If [`Balance::Auto`] scales A enough to harm them, they are checked against a Schur form of A as it stands.
pub fn values_into<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
    balance: Balance,
    re: &mut [T::Real],
    im: &mut [T::Real],
    scratch: &mut [T],
) -> Result<(), Error> {
    fn run<T: Scalar>(
        a: MatRef<'_, T>,
        balance: Balance,
        [re, im]: Values<'_, T>,
        scratch: &mut [T],
    ) -> Result {
        if values_if_safe(a, balance, [re, im], scratch)? {
            return Ok(());
        }
        values_if_safe(a, Balance::Unchecked, [re, im], scratch)?;
        repair::repair_values(a, [re, im], Scratch::new(scratch))
    }
    let (a, values) = (a.into(), [re, im]);
    precompiled!(Scalar: run(a: MatRef<'a, T>, balance: Balance, values: Values<'a, T>, scratch: &'a mut [T]) -> Result)
}

/// Finds the eigenvalues alone, and says whether it did. With `Auto` it declines if the scaling could magnify their
/// errors, since they then need a check.
pub(crate) fn values_if_safe<T: Scalar>(
    a: MatRef<'_, T>,
    balance: Balance,
    values: Values<'_, T>,
    scratch: &mut [T],
) -> Result<bool> {
    fn run<T: Scalar>(
        a: MatRef<'_, T>,
        balance: Balance,
        mut values: Values<'_, T>,
        scratch: &mut [T],
    ) -> Result<bool> {
        let n = check_values(a, &values)?;
        let mut scratch = check_scratch(scratch, values_scratch_len(n))?;
        let (balancing, copy) = balanced(a, balance, &mut scratch)?;
        if balance == Balance::Auto && balancing.growth(a) > T::Real::from_usize(16) {
            return Ok(false);
        }
        let form = triangularized(copy, None, &mut scratch)?;
        list_values(form.h(), &mut values, scratch.indices(n));
        unscale_values::<T>(&mut values, balancing.unit).map(|()| true)
    }
    precompiled!(Scalar: run(a: MatRef<'a, T>, balance: Balance, values: Values<'a, T>, scratch: &'a mut [T]) -> Result<bool>)
}

/// The Schur form A = Z·T·Zᴴ of an n×n matrix, with Z orthogonal or unitary, and T upper triangular.
///
/// A real T has a block `[a b; c a]` on its diagonal for each pair of eigenvalues a ± i·√(−b·c). They are in no
/// particular order. A is permuted and not scaled, since Z would not stay orthogonal.
///
/// # Errors
/// As for [`eigen_into`].
#[doc(alias = "dgees", alias = "zgees")]
pub fn schur_into<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
    mut t: MatMut<'_, T>,
    mut z: MatMut<'_, T>,
    scratch: &mut [T],
) -> Result<(), Error> {
    fn run<T: Scalar>(
        a: MatRef<'_, T>,
        mut t: MatMut<'_, T>,
        mut z: MatMut<'_, T>,
        scratch: &mut [T],
    ) -> Result {
        let n = order_of(a)?;
        check_shape("t", t.shape(), (n, n))?;
        check_shape("z", z.shape(), (n, n))?;
        let mut scratch = check_scratch(scratch, scratch_len(n))?;
        let vectors = schur_vectors(n, &mut scratch);
        let (balancing, form) = schur_form(a, Balance::Permute, Some(vectors), &mut scratch)?;
        (0..n).for_each(|j| balancing.undo(z.col_mut(j), &form.z().col(j)[..n], false));
        t.copy_from(form.h());
        unscale_form(t, balancing.unit)
    }
    let (a, t, z) = (a.into(), t.reborrow(), z.reborrow());
    precompiled!(Scalar: run(a: MatRef<'a, T>, t: MatMut<'a, T>, z: MatMut<'a, T>, scratch: &'a mut [T]) -> Result)
}

/// The real parts of the eigenvalues, and the imaginary ones.
type Values<'a, T> = [&'a mut [<T as Scalar>::Real]; 2];

/// The left vectors and the right ones, as far as they are wanted.
type Sides<'a, T> = [Option<MatMut<'a, T>>; 2];

fn eigen<T: Scalar>(
    a: MatRef<'_, T>,
    balance: Balance,
    mut values: Values<'_, T>,
    mut sides: Sides<'_, T>,
    memory: &mut [T],
) -> Result {
    let n = check_values(a, &values)?;
    for (name, side) in ["left", "right"].into_iter().zip(&sides) {
        side.iter()
            .try_for_each(|v| check_shape(name, v.shape(), (n, n)))?;
    }
    let mut scratch = check_scratch(memory, scratch_len(n))?;
    let has_scaled = solve(a, balance, &mut values, &mut sides, scratch.reborrow())?;
    if has_scaled
        && balance == Balance::Auto
        && !phase("check", || {
            repair::repair(a, &values, &mut sides, scratch.reborrow())
        })?
    {
        solve(a, Balance::Permute, &mut values, &mut sides, scratch)?;
    }
    Ok(())
}

/// Finds the values and the vectors, and says whether balancing scaled A.
fn solve<T: Scalar>(
    a: MatRef<'_, T>,
    balance: Balance,
    values: &mut Values<'_, T>,
    sides: &mut Sides<'_, T>,
    mut scratch: Scratch<'_, T>,
) -> Result<bool> {
    let (z, order) = (
        schur_vectors(a.ncols(), &mut scratch),
        scratch.indices(a.ncols()),
    );
    let (balancing, mut form) = schur_form(a, balance, Some(z), &mut scratch)?; // D⁻¹·A·D = Z·T·Zᴴ
    list_values(form.h(), values, order);
    for (side, x) in wanted(sides) {
        phase("substitute", || {
            substitute(form.h(), side, x, scratch.reborrow())
        })?; // T·X = X·Λ
    }
    for (side, x) in wanted(sides) {
        phase("back-transform", || {
            vectors::back_transform(&mut form, x.view(), side)
        }); // V = D·Z·X
        phase("finish", || {
            vectors::finish(x, form.h(), (order, values[1]), &balancing, side)
        });
    }
    unscale_values::<T>(values, balancing.unit).map(|()| balancing.has_scaled())
}

/// The balanced and scaled matrix as Z·T·Zᴴ. Without `z`, only the diagonal blocks of T are found.
fn schur_form<'a, T: Scalar>(
    a: MatRef<'_, T>,
    balance: Balance,
    z: Option<MatMut<'a, T>>,
    scratch: &mut Scratch<'a, T>,
) -> Result<(Balancing<'a, T>, Hessenberg<'a, T>)> {
    let (balancing, copy) = balanced(a, balance, scratch)?;
    Ok((balancing, triangularized(copy, z, scratch)?))
}

fn balanced<'a, T: Scalar>(
    a: MatRef<'_, T>,
    balance: Balance,
    scratch: &mut Scratch<'a, T>,
) -> Result<(Balancing<'a, T>, Padded<'a, T>)> {
    let mut copy = Padded::new(a.nrows(), a.ncols(), scratch);
    let balancing = phase("prepare", || {
        Balancing::load(a, balance, copy.matrix(), scratch)
    })?;
    Ok((balancing, copy))
}

fn triangularized<'a, T: Scalar>(
    copy: Padded<'a, T>,
    z: Option<MatMut<'a, T>>,
    scratch: &mut Scratch<'a, T>,
) -> Result<Hessenberg<'a, T>> {
    let reduced = phase("reduce", || HessenbergReduction::in_place(copy, scratch))?;
    let mut form = phase("form", || reduced.with_q(z));
    phase("solve", || form.triangularize())?;
    Ok(form)
}

/// Room for Z, in columns of whole registers.
fn schur_vectors<'a, T: Scalar>(n: usize, scratch: &mut Scratch<'a, T>) -> MatMut<'a, T> {
    scratch.matrix(n.next_multiple_of(core_mat::simd::lanes::<T>().max(1)), n)
}

fn wanted<'a, T: Scalar>(
    sides: &'a mut Sides<'_, T>,
) -> impl Iterator<Item = (Side, MatMut<'a, T>)> {
    let [left, right] = sides.each_mut().map(|v| v.as_mut().map(MatMut::reborrow));
    [(Side::Left, left), (Side::Right, right)]
        .into_iter()
        .filter_map(|(side, v)| Some((side, v?)))
}

/// The order of A, if the lists of values have that length.
fn check_values<T: Scalar>(a: MatRef<'_, T>, [re, im]: &Values<'_, T>) -> Result<usize> {
    let n = order_of(a)?;
    check_shape("re", (re.len(), 1), (n, 1))?;
    check_shape("im", (im.len(), 1), (n, 1))?;
    Ok(n)
}

/// Lists the eigenvalues of T by descending modulus, and their rows in `order`. The two of a pair tie, and so stay
/// together.
fn list_values<T: Scalar>(t: MatRef<'_, T>, [re, im]: &mut Values<'_, T>, order: &mut [u32]) {
    for k in 0..order.len() {
        let value = value_in(t, k);
        re[k] = hypot(value.0, value.1);
    }
    rank_descending(re, order);
    for (j, &k) in order.iter().enumerate() {
        (re[j], im[j]) = value_in(t, k as usize);
    }
}

/// Takes the values back to the caller's units. An imaginary part marks a pair, so none may underflow to zero.
fn unscale_values<T: Scalar>([re, im]: &mut Values<'_, T>, unit: T::Real) -> Result {
    for im in im
        .iter_mut()
        .filter(|im| !T::IS_COMPLEX && **im != T::Real::ZERO)
    {
        *im = at_least_the_smallest(*im, unit);
    }
    unscale(re, unit).and(unscale(im, unit))
}

/// Takes a Schur form back to the caller's units. A 2×2 block stays one.
pub(crate) fn unscale_form<T: Scalar>(mut t: MatMut<'_, T>, unit: T::Real) -> Result {
    for k in 1..t.ncols() {
        if t[(k, k - 1)] != T::ZERO {
            for place in [(k, k - 1), (k - 1, k)] {
                t[place] = T::from_real(at_least_the_smallest(t[place].re(), unit));
            }
        }
    }
    (0..t.ncols()).try_for_each(|j| unscale(t.col_mut(j), unit))
}

/// x or, if x·`unit` would underflow to zero, the number of its sign that gives the smallest there is.
fn at_least_the_smallest<T: Real>(x: T, unit: T) -> T {
    match x * unit == T::ZERO {
        true => (T::MIN_POSITIVE / unit * T::EPSILON).copysign(x),
        false => x,
    }
}
