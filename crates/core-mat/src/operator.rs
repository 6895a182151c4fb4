//! Matrices that are known only by their products, which is all that an iterative solver needs.

use crate::kernels::{add_scaled, dot, multiply, multiply_thin};
use crate::{
    ColumnMap, ConjRef, Entries, MappedMat, Mat, MatMut, MatRef, Real, Scalar, SparseMat,
    precompiled,
};

/// A matrix A that can multiply a block of vectors.
///
/// Dense and sparse matrices are operators, and so is a reference to one.
///
/// ```
/// use core_mat::{Mat, MatMut, MatRef, Operator};
///
/// /// The differences of neighbouring entries of a vector of this length.
/// struct Differences(usize);
///
/// impl Operator<f64> for Differences {
///     fn shape(&self) -> (usize, usize) {
///         (self.0 - 1, self.0)
///     }
///     fn apply(&self, mut y: MatMut<'_, f64>, x: MatRef<'_, f64>) {
///         y.copy_from((x.rows(1..) - x.rows(..self.0 - 1)).view());
///     }
///     fn apply_transposed(&self, mut y: MatMut<'_, f64>, x: MatRef<'_, f64>) {
///         let at = |i: usize, j| if (1..self.0).contains(&i) { x[(i - 1, j)] } else { 0.0 };
///         y.copy_from(Mat::from_fn(self.0, x.ncols(), |i, j| at(i, j) - at(i + 1, j)).view());
///     }
/// }
///
/// let mut y = Mat::zeros(2, 1);
/// Differences(3).apply(y.view_mut(), MatRef::from(&[[1.0], [4.0], [9.0]]));
/// assert_eq!(y.col(0), [3.0, 5.0]);
/// ```
pub trait Operator<T: Scalar> {
    /// The numbers of rows and columns of A.
    fn shape(&self) -> (usize, usize);

    /// Y ← A·X. Y holds arbitrary numbers beforehand. May panic if the shapes do not match.
    fn apply(&self, y: MatMut<'_, T>, x: MatRef<'_, T>);

    /// Y ← Aᵀ·X, likewise.
    fn apply_transposed(&self, y: MatMut<'_, T>, x: MatRef<'_, T>);

    /// Y ← Aᴴ·X, likewise. For real numbers it is [`apply_transposed`](Self::apply_transposed), and by
    /// default it is made of that for complex ones, with a copy of X.
    fn apply_adjoint(&self, mut y: MatMut<'_, T>, x: MatRef<'_, T>) {
        if !T::IS_COMPLEX {
            return self.apply_transposed(y, x);
        }
        self.apply_transposed(y.reborrow(), x.conj().to_mat().view());
        y.conjugate();
    }

    /// Y ← Aᴴ·A·X in one pass over A, if the operator has a way to. Says whether it did; if not,
    /// a solver takes the two products in turn.
    fn try_apply_gram(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) -> bool {
        let _ = (y, x);
        false
    }

    /// Whether a block of vectors takes as long as they would one by one. The solvers then multiply narrow blocks,
    /// which need fewer vectors in all.
    fn takes_vectors_singly(&self) -> bool {
        false
    }

    /// Whether [`try_apply_gram`](Self::try_apply_gram) reads a dense matrix once, where it lies. That is then worth
    /// more than the shorter vectors of a wide one's transpose.
    #[doc(hidden)]
    fn is_read_by_rows(&self) -> bool {
        false
    }

    /// [`apply`](Self::apply), or `None` if that needs memory that cannot be had.
    #[doc(hidden)]
    fn try_apply(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) -> Option<()> {
        self.apply(y, x);
        Some(())
    }

    /// The entries, for solvers that can use them.
    #[doc(hidden)]
    fn storage(&self) -> Storage<'_, T> {
        Storage::Unknown
    }
}

/// What lies behind an [`Operator`].
#[derive(Clone, Copy)]
pub enum Storage<'a, T: Scalar> {
    /// A dense matrix.
    Dense(MatRef<'a, T>),
    /// A sparse matrix.
    Sparse(&'a SparseMat<T>),
    /// Only products can be had.
    Unknown,
}

/// What a kernel that goes through the rows of A computes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Product {
    /// A·X.
    Plain,
    /// Aᵀ·X.
    Transposed,
    /// Aᴴ·A·X, in one pass.
    Gram,
}

/// Panics unless Y can hold the product of a matrix of this shape with X.
#[track_caller]
pub(crate) fn assert_product<T: Scalar>(
    y: &MatMut<'_, T>,
    (m, n): (usize, usize),
    x: MatRef<'_, T>,
) {
    assert!(
        x.nrows() == n && y.shape() == (m, x.ncols()),
        "the shapes of a product must match"
    );
}

macro_rules! dense_operator {
    ([$($generics:tt)*] $matrix:ty, |$a:ident| $view:expr) => {
        impl<T: Scalar, $($generics)*> Operator<T> for $matrix {
            fn shape(&self) -> (usize, usize) {
                let $a = self;
                $view.shape()
            }
            fn apply(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
                let $a = self;
                multiply_thin(y, $view, x);
            }
            fn apply_transposed(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
                let $a = self;
                multiply_thin(y, $view.t(), x);
            }
            fn apply_adjoint(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
                let $a = self;
                match T::IS_COMPLEX {
                    true => multiply(y, $view.adjoint(), x),
                    false => self.apply_transposed(y, x),
                }
            }
            fn storage(&self) -> Storage<'_, T> {
                let $a = self;
                Storage::Dense($view)
            }
        }
    };
}

dense_operator!([] MatRef<'_, T>, |a| *a);
dense_operator!([] Mat<T>, |a| a.view());
dense_operator!([const M: usize, const N: usize] [[T; N]; M], |a| MatRef::from(a));
dense_operator!([const M: usize, const N: usize] crate::Matrix<T, M, N>, |a| a.view());

impl<T: Scalar> Operator<T> for ConjRef<'_, T> {
    fn shape(&self) -> (usize, usize) {
        ConjRef::shape(*self)
    }
    fn apply(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
        multiply(y, *self, x);
    }
    fn apply_transposed(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
        multiply(y, self.t(), x);
    }
    fn apply_adjoint(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
        multiply(y, self.adjoint(), x);
    }
    fn storage(&self) -> Storage<'_, T> {
        match self.is_conjugated() {
            true => Storage::Unknown,
            false => Storage::Dense(self.stored()),
        }
    }
}

impl<T: Scalar, A: Operator<T> + ?Sized> Operator<T> for &A {
    fn shape(&self) -> (usize, usize) {
        A::shape(self)
    }
    fn apply(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
        A::apply(self, y, x);
    }
    fn apply_transposed(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
        A::apply_transposed(self, y, x);
    }
    fn apply_adjoint(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
        A::apply_adjoint(self, y, x);
    }
    fn try_apply(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) -> Option<()> {
        A::try_apply(self, y, x)
    }
    fn try_apply_gram(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) -> bool {
        A::try_apply_gram(self, y, x)
    }
    fn takes_vectors_singly(&self) -> bool {
        A::takes_vectors_singly(self)
    }
    fn is_read_by_rows(&self) -> bool {
        A::is_read_by_rows(self)
    }
    fn storage(&self) -> Storage<'_, T> {
        A::storage(self)
    }
}

/// Another operator with each column centred and scaled, (A − 1·meanᵀ)·diag(scale)⁻¹, without
/// forming that. A sparse matrix stays sparse.
///
/// A dense matrix is centred as it is read, as a [`MappedMat`]. For any other, the means are taken out
/// after the product, so rounding errors are in proportion to the entries of A, and not to their spread.
///
/// ```
/// use core_mat::{Mat, MatRef, Operator, Standardized};
///
/// let a = [[1.0, 10.0], [3.0, 30.0]];
/// let standardized = Standardized::new(&a, Some(&[2.0, 20.0]), Some(&[1.0, 10.0]));
/// let mut y = Mat::zeros(2, 1);
/// standardized.apply(y.view_mut(), MatRef::from(&[[1.0], [0.0]]));
/// assert_eq!(y.col(0), [-1.0, 1.0]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Standardized<'a, T, A> {
    inner: A,
    mean: Option<&'a [T]>,
    scale: Option<&'a [T]>,
    /// What stands in place of the vector of ones.
    factors: Option<&'a [T]>,
}

impl<'a, T: Real, A: Operator<T>> Standardized<'a, T, A> {
    /// Subtracts `mean` from the columns of `inner`, and then divides them by `scale`.
    ///
    /// # Panics
    /// Unless each of the two that is given has an entry for every column.
    pub fn new(inner: A, mean: Option<&'a [T]>, scale: Option<&'a [T]>) -> Self {
        let fits = |given: &[T]| given.len() == inner.shape().1;
        assert!(
            mean.is_none_or(fits) && scale.is_none_or(fits),
            "there must be a mean and a scale for each column"
        );
        Self {
            inner,
            mean,
            scale,
            factors: None,
        }
    }

    /// For an A whose rows have been multiplied by these `factors`: subtracts that multiple of the means
    /// from each.
    pub(crate) fn with_row_factors(self, factors: &'a [T]) -> Self {
        let factors = Some(factors);
        Self { factors, ..self }
    }

    /// Forms a product with centring first, if the matrix is dense and there is memory for a map.
    fn try_mapped(&self, product: Product, y: MatMut<'_, T>, x: MatRef<'_, T>) -> bool {
        let (Storage::Dense(a), None) = (self.inner.storage(), self.factors) else {
            return false;
        };
        let by = [self.mean, self.scale];
        precompiled!(mapped_product(
            product: Product,
            y: MatMut<'a, T>,
            a: MatRef<'a, T>,
            by: [Option<&'a [T]>; 2],
            x: MatRef<'a, T>,
        ) -> bool)
    }

    fn divide_by_scale(&self, x: &mut [T]) {
        let scales = self.scale.into_iter().flatten();
        x.iter_mut().zip(scales).for_each(|(x, &scale)| *x /= scale);
    }
}

impl<T: Real, A: Operator<T>> Operator<T> for Standardized<'_, T, A> {
    fn shape(&self) -> (usize, usize) {
        self.inner.shape()
    }

    fn apply(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
        self.try_apply(y, x).expect("out of memory for a copy of X");
    }

    fn try_apply(&self, mut y: MatMut<'_, T>, x: MatRef<'_, T>) -> Option<()> {
        if self.try_mapped(Product::Plain, y.reborrow(), x) {
            return Some(());
        }
        let mut scaled = Mat::zeros(0, 0);
        if self.scale.is_some() {
            scaled = Mat::try_zeros(x.nrows(), x.ncols())?;
            scaled.view_mut().copy_from(x);
            (0..x.ncols()).for_each(|j| self.divide_by_scale(scaled.col_mut(j)));
        }
        let x = self.scale.map_or(x, |_| scaled.view());
        self.inner.try_apply(y.reborrow(), x)?;
        if let Some(mean) = self.mean {
            for j in 0..x.ncols() {
                let shift = column_sum(x, j, Some(mean));
                match self.factors {
                    Some(factors) => add_scaled(y.col_mut(j), -shift, factors),
                    None => y.col_mut(j).iter_mut().for_each(|y| *y -= shift),
                }
            }
        }
        Some(())
    }

    fn apply_transposed(&self, mut y: MatMut<'_, T>, x: MatRef<'_, T>) {
        if self.try_mapped(Product::Transposed, y.reborrow(), x) {
            return;
        }
        self.inner.apply_transposed(y.reborrow(), x);
        if let Some(mean) = self.mean {
            for j in 0..x.ncols() {
                add_scaled(y.col_mut(j), -column_sum(x, j, self.factors), mean);
            }
        }
        (0..x.ncols()).for_each(|j| self.divide_by_scale(y.col_mut(j)));
    }

    fn try_apply_gram(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) -> bool {
        self.try_mapped(Product::Gram, y, x)
    }
}

fn mapped_product<T: Real>(
    product: Product,
    y: MatMut<'_, T>,
    a: MatRef<'_, T>,
    [mean, scale]: [Option<&[T]>; 2],
    x: MatRef<'_, T>,
) -> bool {
    let Some(mut map) = ColumnMap::try_identity(a.ncols()) else {
        return false;
    };
    for j in 0..a.ncols() {
        let of = |list: Option<&[T]>, absent| list.map_or(absent, |list| list[j].to_f64());
        map.standardize(j, (of(mean, 0.0), 0.0), of(scale, 1.0));
    }
    let z = MappedMat::new(Entries::Dense(a), &map);
    match product {
        Product::Plain => z.apply(y, x),
        Product::Transposed => z.apply_transposed(y, x),
        Product::Gram => return z.try_apply_gram(y, x),
    }
    true
}

/// The sum of column `j`, with any `factors`, a run of entries at a time.
fn column_sum<T: Real>(x: MatRef<'_, T>, j: usize, factors: Option<&[T]>) -> T {
    const RUN: usize = 256;
    let ones = [T::ONE; RUN];
    let run = |top: usize| {
        let entries = x.block(top..x.nrows().min(top + RUN), j..=j);
        let factors = &factors.map_or(&ones[..], |all| &all[top..])[..entries.nrows()];
        match entries.is_col_major() {
            true => dot(entries.col(0), factors).to_f64(),
            false => (entries.entries().zip(factors))
                .map(|(x, &f)| (x * f).to_f64())
                .sum(),
        }
    };
    T::from_f64((0..x.nrows()).step_by(RUN).map(run).sum())
}
