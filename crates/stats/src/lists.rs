//! Vectors and matrices as the lists of a saved model, and back.
//!
//! A size is always the length of a list that was read, and is checked before anything of that size
//! is made. So a file cannot ask for much more memory than it takes itself.

use alloc::vec::Vec;

pub(crate) use core_mat::format::List;
use core_mat::{Mat, MatRef, Real};
use serde::de;

use crate::format::invalid;
use crate::numbers::{listed, matrix, with_room};

/// Saving can only run out of memory.
pub(crate) type Saved<R> = Result<R, decomp::Error>;

/// What `make` makes of each of the `items`, or its first error.
pub(crate) fn each<I, R>(
    items: impl ExactSizeIterator<Item = I>,
    make: impl Fn(I) -> Saved<R>,
) -> Saved<List<R>> {
    let mut list = with_room(items.len())?;
    for item in items {
        list.push(make(item)?);
    }
    Ok(List(list))
}

/// The entries of a vector, in `f64`, which holds either type exactly.
pub(crate) fn list<'a, T: Real>(vector: impl Into<MatRef<'a, T>>) -> Saved<List<f64>> {
    let vector = vector.into();
    let mut list = with_room(vector.nrows() * vector.ncols())?;
    list.extend(vector.entries().map(T::to_f64));
    Ok(List(list))
}

/// A list for each column of `a`.
pub(crate) fn columns<T: Real>(a: MatRef<'_, T>) -> Saved<List<List<f64>>> {
    each(a.column_iter(), list)
}

/// The `len` numbers of the field `name`.
pub(crate) fn vector<T: Real, E: de::Error>(
    name: &str,
    list: &[f64],
    len: usize,
) -> Result<Vec<T>, E> {
    check::<T, E>(name, list, len)?;
    listed(list.iter().map(|&x| T::from_f64(x))).map_err(invalid)
}

/// The matrix of this shape whose columns are the lists of the field `name`.
pub(crate) fn from_columns<T: Real, E: de::Error>(
    name: &str,
    lists: &[List<f64>],
    (rows, cols): (usize, usize),
) -> Result<Mat<T>, E> {
    check_len(name, lists.len(), cols)?;
    (lists.iter()).try_for_each(|list| check::<T, E>(name, list, rows))?;
    let mut a = matrix(rows, cols).map_err(invalid)?;
    let numbers = lists.iter().flat_map(|list| list.iter());
    (a.iter_mut().zip(numbers)).for_each(|(entry, &x)| *entry = T::from_f64(x));
    Ok(a)
}

pub(crate) fn check_len<E: de::Error>(name: &str, given: usize, expected: usize) -> Result<(), E> {
    if given == expected {
        return Ok(());
    }
    Err(invalid(format_args!(
        "`{name}` has a list of {given} items, where there should be {expected}"
    )))
}

fn check<T: Real, E: de::Error>(name: &str, list: &[f64], len: usize) -> Result<(), E> {
    check_len(name, list.len(), len)?;
    match list.iter().find(|&&x| !T::from_f64(x).is_finite()) {
        None => Ok(()),
        Some(x) => Err(invalid(format_args!(
            "`{name}` holds {x:e}, which is not finite in `{}`",
            core::any::type_name::<T>()
        ))),
    }
}
