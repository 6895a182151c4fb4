"""PCA on a cluster of two worker processes, which listen on the loopback address."""

import os
import signal
import sys
from pathlib import Path

import cloudpickle
import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scree import PCA, PCR, _dask

# The workers cannot import this module, so its functions are sent whole.
cloudpickle.register_pickle_by_value(sys.modules[__name__])

MEMORY_LIMIT = 700_000_000


@pytest.fixture(scope="module")
def client():
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit=MEMORY_LIMIT,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def on_cluster(client):
    with client.as_current(), dask.config.set(scheduler="distributed"):
        yield


def assert_same_fit(found, expected, tolerance=1e-9):
    assert found.n_samples_ == expected.n_samples_
    assert_allclose(found.mean_, expected.mean_, rtol=1e-12, atol=1e-12)
    assert_allclose(found.explained_variance_, expected.explained_variance_, rtol=tolerance)
    assert_allclose(found.explained_variance_ratio_, expected.explained_variance_ratio_, tolerance)
    assert_allclose(found.components_, expected.components_, atol=tolerance)


UNEVEN = (0, 1, 150, 0, 2, 7, 40, 0, 30, 30, 40, 0)


@pytest.mark.parametrize("solver", ["exact", "truncated"])
def test_empty_and_uneven_partitions(on_cluster, table, rng, solver):
    x, weights = da.from_array(table, (UNEVEN, (4, 2))), rng.integers(0, 3, len(table))
    found = PCA(3, scale=True, dask_solver=solver).fit(x, sample_weight=weights)
    expected = PCA(3, scale=True).fit(table, sample_weight=weights)
    assert_same_fit(found, expected)
    scores = found.transform(x)
    assert isinstance(scores, da.Array) and scores.chunks == (UNEVEN, (3,))
    assert_allclose(scores.compute(), expected.transform(table), atol=1e-8)
    assert_allclose(found.q_residuals(x).compute(), expected.q_residuals(table), atol=1e-8)


def test_a_dataframe_keeps_its_names_and_may_carry_the_weights(on_cluster, table):
    frame = pd.DataFrame(table, columns=list("abcdef")).assign(w=np.arange(300) % 3)
    frame = frame.sort_values("a", ignore_index=True)
    frame["b"] = frame["b"].round().astype("Int64")
    lazy = dd.from_pandas(frame, npartitions=5)
    lazy, frame = lazy[lazy["a"] > 100], frame[frame["a"] > 100]
    found = PCA(2).fit(lazy.drop(columns="w"), sample_weight=lazy["w"])
    expected = PCA(2).fit(frame.drop(columns="w"), sample_weight=frame["w"])
    assert_same_fit(found, expected)
    scores = found.transform(lazy.drop(columns="w")).compute()
    assert_allclose(scores, expected.transform(frame.drop(columns="w")), atol=1e-8)
    with pytest.raises(ValueError, match="feature names should match"):
        found.transform(lazy[list("bacdef")])


def block(seed, rows, cols):
    """Rows with a few strong directions, which are the same for every seed."""
    axes = np.random.default_rng(0).normal(size=(4, cols)) * [[16], [8], [4], [2]]
    rng = np.random.default_rng(seed + 1)
    return rng.normal(size=(rows, 4)) @ axes + rng.random((rows, cols)) + 50


def test_a_parquet_data_set_larger_than_the_workers_memory(client, on_cluster, tmp_path):
    # Each file is there 30 times, so the result is that of a weighted fit.
    blocks, copies = [block(seed, 25_000, 50) for seed in range(5)], 30
    for k, rows in enumerate(blocks):
        first = tmp_path / f"{k}-0.parquet"
        frame = pd.DataFrame(rows).rename(columns=str)
        frame.to_parquet(first, compression=None, use_dictionary=False)
        for copy in range(1, copies):
            os.link(first, tmp_path / f"{k}-{copy}.parquet")
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) > 2 * MEMORY_LIMIT
    workers = client.run(os.getpid)
    found = PCA(4).fit(dd.read_parquet(tmp_path))
    assert client.run(os.getpid) == workers
    assert found.n_samples_ == 3_750_000
    expected = PCA(4).fit(np.vstack(blocks), sample_weight=copies)
    assert_allclose(found.explained_variance_, expected.explained_variance_, rtol=1e-9)
    assert_allclose(found.components_, expected.components_, atol=1e-9)


def noted(rows, directory, fatal, block_id=None):
    """Notes each reading of a partition. The first worker to read the `fatal` one kills itself."""
    path = Path(directory, str(block_id[0]))
    is_first = not path.exists()
    with path.open("a") as file:
        file.write(".")
    if is_first and block_id[0] == fatal:
        os.kill(os.getpid(), signal.SIGKILL)
    return rows


def test_one_pass_and_the_same_bits_if_a_worker_is_killed(client, on_cluster, tmp_path):
    def fit(name, fatal):
        (tmp_path / name).mkdir()
        x = da.from_array(block(0, 4000, 12), (200, 12))
        pca = PCA().fit(x.map_blocks(noted, str(tmp_path / name), fatal, meta=x._meta))
        return pca, [len(path.read_text()) for path in (tmp_path / name).iterdir()]

    workers = set(client.run(os.getpid).values())
    calm, readings = fit("calm", None)
    assert readings == [1] * 20
    troubled, readings = fit("troubled", 11)
    client.wait_for_workers(2, timeout=120)
    assert max(readings) > 1 and set(client.run(os.getpid).values()) != workers
    with dask.config.set(scheduler="synchronous"):
        alone, _ = fit("alone", None)
    for other in (troubled, alone):
        assert other._saved() == calm._saved()


@pytest.mark.parametrize("solver", ["exact", "truncated"])
def test_a_nan_is_reported_with_its_partition_and_row(on_cluster, table, solver):
    pca = PCA(2, dask_solver=solver).fit(table)
    table[207, 4] = np.nan
    x, place = da.from_array(table, (50, 6)), "partition 4, the entry at row 7, column 4"
    with pytest.raises(ValueError, match=place):
        pca.transform(x).compute()
    with pytest.raises(ValueError, match=place):
        pca.fit(x)


def test_thirty_thousand_columns_are_fitted_by_products(on_cluster):
    parts = [dask.delayed(block)(seed, 40, 30_000) for seed in range(3)]
    x = da.vstack([da.from_delayed(part, (40, 30_000), float) for part in parts]).persist()
    found = PCA(3).fit(x)
    rows = x.compute()
    _, s, vh = np.linalg.svd(rows - rows.mean(0), full_matrices=False)
    assert_allclose(found.singular_values_, s[:3], rtol=1e-10)
    assert_allclose(abs(found.components_ @ vh[:3].T), np.eye(3), atol=1e-9)
    assert_allclose(found.explained_variance_ratio_, s[:3] ** 2 / (s**2).sum(), rtol=1e-10)
    with pytest.raises(ValueError, match="30000 columns need a count"):
        PCA(0.9).fit(x)


@pytest.mark.parametrize("settings", [{}, {"center": False}, {"whiten": True, "ddof": 0}])
def test_products_keep_the_digits_that_a_large_mean_leaves(settings):
    rows = block(0, 500, 40) + (1e9 if settings.get("center", True) else 0)
    rows[:, 5] = 3
    found = PCA(3, dask_solver="truncated", **settings).fit(da.from_array(rows, (70, 40)))
    assert_same_fit(found, PCA(3, **settings).fit(rows))


def test_products_refuse_a_component_that_they_cannot_resolve():
    rows = block(0, 100, 40) * np.r_[1e9, np.ones(39)]
    with pytest.raises(ValueError, match="too small beside the first"):
        PCA(3, dask_solver="truncated").fit(da.from_array(rows, (50, 40)))


def test_partial_fit_joins_collections_and_arrays(table):
    lazy = da.from_array(table[:200], (64, 6)).map_blocks(sparse.csr_array)
    assert_same_fit(PCA(3).partial_fit(lazy).partial_fit(table[200:]), PCA(3).fit(table))


def test_single_precision_scores_stay_single(table):
    x = da.from_array(table.astype("f"), (64, 6))
    scores = PCA(2).fit_transform(x)
    assert scores.dtype == scores.compute().dtype == np.float32


def test_what_a_partition_sends_does_not_grow_with_its_rows():
    sizes = [len(_dask.summarize(block(0, rows, 100), None)) for rows in (200, 10_000)]
    assert_array_equal(sizes, sizes[0])
    assert 0 < sizes[0] - 8 * (100 * 101 // 2 + 2 * 100) < 200


def test_no_rows_and_other_estimators_are_refused(table):
    with pytest.raises(ValueError, match="at least 2 rows"):
        PCA().fit(da.zeros((0, 3)))
    with pytest.raises(TypeError, match="compute it first"):
        PCR().fit(da.from_array(table), table[:, 0])
