"""Tables as the native fits take them. Dask's workers import this, so it needs only NumPy."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import Array, Rows, compressed_rows

# The most entries of a sparse table that are written out at once.
_BLOCK = 1 << 22


class Settings(NamedTuple):
    """The settings of a PCA."""

    components: int | float | str | None
    center: bool
    scale: bool
    whiten: bool
    ddof: int


def is_sparse(x: Any) -> bool:
    return hasattr(x, "tocsr")


def is_dask(x: Any) -> bool:
    return hasattr(x, "__dask_graph__") and hasattr(x, "to_delayed")


def native_table(x: Any, dtype: Any) -> Array | Rows:
    return compressed_rows(x, np.dtype(dtype)) if is_sparse(x) else np.asarray(x, dtype)


def dense_blocks(x: Any) -> Iterator[tuple[slice, Array]]:
    """The rows of `x` in double precision: all at once, or some at a time if it is sparse."""
    if not is_sparse(x):
        yield slice(None), np.asarray(x, np.float64)
        return
    x, height = x.tocsr(), max(_BLOCK // max(x.shape[1], 1), 1)
    if not np.isfinite(x.data).all():
        entries = x.tocoo()
        at = np.argmin(np.isfinite(entries.data))
        row, col = entries.row[at], entries.col[at]
        raise ValueError(f"the entry at row {row}, column {col} is NaN or infinite")
    for top in range(0, x.shape[0], height):
        rows = slice(top, top + height)
        yield rows, np.asarray(x[rows].toarray(), np.float64)


def row_weights(weights: Any, rows: int) -> Array | None:
    """A weight for each row, from a list or from one number for all."""
    if weights is None:
        return None
    array = np.asarray(weights, np.float64)
    if array.shape not in ((), (rows,)):
        raise ValueError(f"sample_weight has the shape {array.shape}, and there are {rows} rows")
    valid = (array >= 0) & (array < np.inf)
    if not valid.all():
        raise ValueError(f"the weight of row {np.argmin(valid)} is negative, infinite or NaN")
    return np.require(np.broadcast_to(array, rows), requirements=["C", "A"])


def push(accumulator: _native.Accumulator, x: Any, weights: Any) -> None:
    """Adds the rows of `x`. If any is not valid, none is added."""
    weights = row_weights(weights, x.shape[0])
    for rows, block in dense_blocks(x):
        accumulator.push(block, None if weights is None else weights[rows])


def applied(model: _native.Pca, method: str, x: Any) -> Array:
    """The result of a method of the model. It is in single precision if both are."""
    if model.is_single and x.dtype != np.float32:
        model = _native.Pca(model.to_json(), False)
    return model.apply(method, native_table(x, np.float32 if model.is_single else np.float64))
