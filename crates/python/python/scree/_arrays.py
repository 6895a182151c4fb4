"""NumPy's rules for the types of arguments and results, and the native form of a sparse matrix."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
# The shape, offsets, indices and values of a matrix in compressed rows.
Rows = tuple[tuple[int, int], Array, Array, Array]

NATIVE = frozenset(map(np.dtype, "fdFD"))


def inexact(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type that entries of this one are solved in."""
    if dtype.kind in "biu":
        return np.dtype(np.float64)
    if dtype.char not in "fdFD":
        raise TypeError(f"array type {dtype.name} is unsupported in linalg")
    return np.dtype(dtype.char)


def operand(a: ArrayLike) -> Array:
    """`a` as a plain array of a type that the solvers take. If it is one, it is not copied."""
    array = np.asarray(a)
    return array if array.dtype in NATIVE else array.astype(inexact(array.dtype))


def doubled(a: Array) -> Array:
    """`a` in double precision."""
    return a if a.dtype.char in "dD" else a.astype("D" if a.dtype.kind == "c" else "d")


def like(argument: Any, result: Array) -> Array:
    """`result` in the class of `argument`, such as `numpy.matrix`."""
    if type(argument) is np.ndarray or not hasattr(argument, "__array_wrap__"):
        return result
    wrapped: Array = argument.__array_wrap__(result)
    return wrapped


def compressed_rows(a: Any, dtype: np.dtype[Any]) -> Rows:
    """A SciPy sparse array or matrix, which is left as it is."""
    if a.ndim != 2 or a.shape[1] > np.iinfo(np.uint32).max:
        raise ValueError(f"a sparse matrix must be 2-D, with under 2³² columns, not {a.shape}")
    a = a.tocsr()
    if not a.has_canonical_format:
        a = a.astype(dtype, copy=True)
        a.sum_duplicates()
    values = a.data[: a.nnz].astype(dtype, copy=False)
    return a.shape, a.indptr.astype(np.uintp), a.indices[: a.nnz].astype(np.uint32), values
