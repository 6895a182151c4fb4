"""A PCA of a Dask array or dataframe, whose rows stay on the workers.

Each partition is reduced where it is read, and the results meet in a tree that depends only on the
number of partitions. So a fit has the same bits on any cluster, and after any task is run again.
Scheduling, transport and recovery are all Dask's.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import dask
import dask.array as da
import numpy as np

from . import _native
from ._arrays import Array
from ._tables import Settings, applied, is_sparse, push, row_weights

# How many results each task of the tree joins.
FAN_IN = 8


def as_array(x: Any) -> Any:
    """`x` as a Dask array whose blocks are whole rows."""
    if not isinstance(x, da.Array):
        shape = (0, len(x.columns)) if x.ndim == 2 else (0,)
        x = x.map_partitions(_numbers, meta=np.empty(shape))
        x = da.Array(x.dask, x.name, (x.chunks[0], *((n,) for n in shape[1:])), np.float64)
    if x.dtype.kind not in "biuf":
        raise ValueError(f"the data must be real numbers, not {x.dtype}")
    return x.rechunk({1: -1}) if x.ndim == 2 and x.numblocks[1] > 1 else x


def _numbers(frame: Any) -> Any:
    return frame.to_numpy(np.float64, na_value=np.nan)


def table(x: Any) -> Any:
    """`as_array`, for what must be a table."""
    x = as_array(x)
    if x.ndim != 2 or not x.shape[1] > 0:
        raise ValueError(f"the data must have rows and a known number of columns, not {x.shape}")
    return x


def aligned_weights(weights: Any, x: Any) -> Any:
    """The weights, in the partitions of the table `x`."""
    if weights is None:
        return None
    weights = as_array(weights) if dask.is_dask_collection(weights) else da.asarray(weights)
    if weights.ndim == 1 and weights.shape[0] == x.shape[0]:
        return weights.rechunk((x.chunks[0],))
    is_unknown = np.isnan([*weights.shape, *x.shape]).any()
    if weights.ndim == 1 and is_unknown and weights.numblocks[0] == x.numblocks[0]:
        return weights
    raise ValueError("sample_weight must have a number for each row, in the partitions of the data")


def _in_partition(task: Callable[..., Any], index: int, *arguments: Any) -> Any:
    try:
        return task(*arguments)
    except ValueError as error:
        raise ValueError(f"in partition {index}, {error}") from None


def _boxed(task: Callable[..., Any], x: Any, weights: Any, *shared: Any, block_id: Any) -> Array:
    box, weights = np.empty((1, 1), object), None if weights is None else weights[:, 0]
    box[0, 0] = _in_partition(task, block_id[0], x, weights, *shared)
    return box


def _joined(join: Callable[[list[Any]], Any], *boxes: Array) -> Array:
    box = np.empty((1, 1), object)
    box[0, 0] = join([each.item() for each in boxes])
    return box


def _reduced(
    task: Callable[..., Any], join: Callable[[list[Any]], Any], x: Any, weights: Any, *shared: Any
) -> Any:
    """Runs `task(rows, weights, *shared)` on each partition, and joins the results in order.

    The tasks are blockwise, so Dask fuses each with the reading of its partition.
    """
    boxes = da.map_blocks(
        partial(_boxed, task),
        x,
        None if weights is None else weights[:, None],
        *(dask.delayed(value, traverse=False) for value in shared),
        chunks=(1, 1),
        meta=np.empty((0, 0), object),
        token="scree-partition",
    )
    level = list(boxes.to_delayed().ravel())
    node = dask.delayed(partial(_joined, join), name="scree-merge", pure=True)
    while len(level) > 1:
        level = [node(*level[at : at + FAN_IN]) for at in range(0, len(level), FAN_IN)]
    return level[0].compute().item()


def summarize(x: Any, weights: Any) -> bytes:
    """All that leaves a partition in an exact fit: its means and its triangular factor."""
    accumulator = _native.Accumulator(x.shape[1])
    push(accumulator, x, weights)
    return accumulator.to_bytes()


def merge(cols: int, summaries: list[bytes]) -> bytes:
    """One task of the tree."""
    accumulator = _native.Accumulator(cols)
    for summary in summaries:
        accumulator.merge(summary)
    return accumulator.to_bytes()


def accumulate(x: Any, weights: Any) -> bytes:
    """The accumulator of all the rows, from one pass."""
    summary: bytes = _reduced(summarize, partial(merge, x.shape[1]), x, weights)
    return summary


def _dense(x: Any) -> Array:
    x = x.toarray() if is_sparse(x) else x
    return np.asarray(x, np.float32 if x.dtype == np.float32 else np.float64)


def _column_sums(x: Any, weights: Any) -> bytes:
    return _native.column_sums(_dense(x), row_weights(weights, x.shape[0]))


def _term(settings: Settings, x: Any, weights: Any, sums: bytes, v: Array) -> Array:
    return _native.product_term(_dense(x), row_weights(weights, x.shape[0]), sums, settings, v)


def fit_by_products(x: Any, weights: Any, settings: Settings) -> _native.Pca:
    """A few components, from a pass for the means and one for each step of Lanczos."""
    sums = _reduced(_column_sums, partial(reduce, _native.merge_column_sums), x, weights)
    product = partial(_reduced, partial(_term, settings), partial(reduce, np.add), x, weights, sums)
    return _native.fit_by_products(sums, settings, product)


def _apply(method: str, dtype: Any, x: Any, model: _native.Pca, block_id: Any) -> Array:
    result: Array = _in_partition(applied, block_id[0], model, method, x)
    return result.astype(dtype, copy=False)


def apply(model: _native.Pca, method: str, x: Any, width: int) -> Any:
    """A lazy array of this `width`, from a method of the model."""
    dtype = np.float32 if x.dtype == np.float32 else np.float64
    return da.map_blocks(
        partial(_apply, method, dtype),
        x,
        dask.delayed(model),
        chunks=(x.chunks[0], width),
        meta=np.empty((0, 0), dtype),
        token=f"scree-{method}",
    )
