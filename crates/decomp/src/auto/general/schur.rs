//! What users call for a Schur form, and to reorder one.

use core_mat::{Mat, MatRef, Scalar, kernels, precompiled};

use crate::door::error::{Error, Result};
use crate::door::input::{check_argument, check_shape, order_of};
use crate::door::memory::{buffer, matrix};
use crate::drivers::francis;
use crate::reduce::hessenberg::Hessenberg;

/// A = Z·T·Zᴴ, with Z orthogonal or unitary, and the eigenvalues on the diagonal of T.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Schur<T: Scalar = f64> {
    /// T, which is upper triangular. A real one has a block `[a b; c a]` on its diagonal for each pair of
    /// eigenvalues a ± i·√(−b·c).
    pub t: Mat<T>,
    /// Z. Its first k columns span the invariant subspace of the first k eigenvalues, unless k would part a pair.
    pub z: Mat<T>,
}

/// The Schur form of any square matrix. That of a real matrix is real. The eigenvalues are in no particular order.
///
/// ```
/// let a = decomp::Mat::from([[1.0, 2.0, 0.0], [-3.0, 1.0, 1.0], [1.0, 0.0, 4.0]]);
/// let f = decomp::schur(&a)?;
/// assert!((&f.z * &f.t * f.z.t() - &a).norm_max() < 1e-14);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If the matrix is not square, an entry is not finite, T overflows, or the result does not fit in memory.
#[doc(alias = "dgees", alias = "zgees")]
pub fn schur<'a, T: Scalar>(a: impl Into<MatRef<'a, T>>) -> Result<Schur<T>, Error> {
    let a = a.into();
    let n = order_of(a)?;
    let (mut t, mut z, mut scratch) = (
        matrix(n, n)?,
        matrix(n, n)?,
        buffer(francis::scratch_len(n))?,
    );
    francis::schur_into(a, t.view_mut(), z.view_mut(), &mut scratch)?;
    Ok(Schur { t, z })
}

impl<T: Scalar> Schur<T> {
    /// The eigenvalues, in the order of T's diagonal.
    #[cfg(feature = "complex")]
    pub fn values(&self) -> alloc::vec::Vec<core_mat::Complex<T::Real>> {
        use crate::condensed::hessenberg::two_by_two::value_in;
        let parts = (0..self.t.ncols()).map(|k| value_in(self.t.view(), k));
        parts
            .map(|(re, im)| core_mat::Complex::new(re, im))
            .collect()
    }

    /// Moves the eigenvalues that are `wanted` to the top of T, and returns how many they are. So many columns of Z then
    /// span their invariant subspace.
    ///
    /// `wanted` gets the real and the imaginary part. A pair moves if either of the two is wanted. Both those that
    /// move and the others keep their order.
    ///
    /// ```
    /// let mut f = decomp::schur(&[[1.0, 5.0], [0.0, -2.0_f64]])?;
    /// let stable = f.reorder(|re, _im| re < 0.0)?;
    /// assert_eq!((stable, f.t[(0, 0)], f.t[(1, 1)]), (1, -2.0, 1.0));
    /// # Ok::<(), decomp::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Inaccurate`] if a pair is too close to another eigenvalue to pass it. The fields are then a Schur form
    /// that is partly reordered. It is also an error if they have been changed to something that is no Schur form.
    #[doc(alias = "dtrsen", alias = "ztrsen", alias = "ordschur")]
    pub fn reorder(
        &mut self,
        mut wanted: impl FnMut(T::Real, T::Real) -> bool,
    ) -> Result<usize, Error> {
        type Choice<'a, T> = &'a mut dyn FnMut(<T as Scalar>::Real, <T as Scalar>::Real) -> bool;
        fn run<T: Scalar>(f: &mut Schur<T>, wanted: Choice<'_, T>) -> Result<usize> {
            let (n, unit) = (order_of(f.t.view())?, check_argument("t", f.t.view())?);
            check_shape("z", f.z.shape(), (f.z.nrows(), n))?;
            check_triangular(f.t.view())?;
            let mut form = Hessenberg {
                h: f.t.view_mut(),
                z: Some(f.z.view_mut()),
            };
            (0..n)
                .for_each(|j| kernels::scale(T::parts_mut(form.h.col_mut(j)), T::Real::ONE / unit));
            let count = form.bring_forward(&mut |re, im| wanted(re * unit, im * unit));
            francis::unscale_form(form.h, unit).and(count)
        }
        let (f, wanted): (_, Choice<'_, T>) = (self, &mut wanted);
        precompiled!(Scalar: run(f: &'a mut Schur<T>, wanted: Choice<'a, T>) -> Result<usize>)
    }
}

fn check_triangular<T: Scalar>(t: MatRef<'_, T>) -> Result {
    let is_sound = |j: usize| {
        let may_open_pair = !T::IS_COMPLEX && (j == 0 || t[(j, j - 1)] == T::ZERO);
        t.col(j)
            .iter()
            .skip(j + 1 + usize::from(may_open_pair))
            .all(|&x| x == T::ZERO)
    };
    (0..t.ncols())
        .all(is_sound)
        .then_some(())
        .ok_or(Error::InvalidOption {
            name: "`t`",
            range: "upper triangular, but for real 2×2 blocks on its diagonal",
        })
}
