"""`scree.PCA` beside dask-ml's, for 10 components, on one cluster of worker processes.

The table is in the workers' memory, so only the fit is timed. dask-ml gets its faster solver.
"""

import time

import numpy as np
import scree

TABLES = ["2000000x50x20", "200000x500x10"]


def block(rows, block_id=None):
    """Rows whose variances decay, about a mean that is not zero."""
    cols = rows.shape[1]
    return np.random.default_rng(block_id[0]).random(rows.shape) / np.arange(1, cols + 1) + 1


def seconds(estimator, x):
    start = time.perf_counter()
    estimator.fit(x)
    return time.perf_counter() - start


def merge_seconds(summary, cols):
    """The time of one task of the tree, on one thread."""
    from scree._dask import FAN_IN, merge

    with scree.thread_limit(1):
        start = time.perf_counter()
        merge(cols, [summary] * FAN_IN)
        return time.perf_counter() - start


def race(tables, workers, rounds):
    import dask.array as da
    from dask_ml.decomposition import PCA
    from distributed import Client, LocalCluster, wait
    from scree._dask import summarize

    cluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    print(f"\nf64, {workers} workers of one thread; times in seconds\n")
    print("| Table | Partitions | Scree | dask-ml | Ratio | Bytes a partition | One merge |")
    print("|---" * 7 + "|")
    with cluster, Client(cluster):
        for rows, cols, parts in tables:
            x = da.empty((rows, cols), chunks=(-(-rows // parts), cols))
            x = x.map_blocks(block, meta=x._meta).persist()
            wait(x)
            solvers = [PCA(10, svd_solver=name, random_state=0) for name in ("full", "randomized")]
            estimators = [scree.PCA(10), *solvers]
            times = [[seconds(each, x) for each in estimators] for _ in range(rounds)]
            variances = [each.explained_variance_ for each in estimators]
            np.testing.assert_allclose(variances[0], variances[1], rtol=1e-8)
            ours, *others = np.min(times, axis=0)
            summary = summarize(x.blocks[0].compute(), None)
            print(
                f"| {rows}×{cols} | {parts} | {ours:.3f} | {others[0]:.3f} full, "
                f"{others[1]:.3f} randomized | {min(others) / ours:.1f} | {len(summary)} "
                f"| {merge_seconds(summary, cols):.4f} |"
            )
