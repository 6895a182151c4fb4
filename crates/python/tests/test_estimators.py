"""The estimators, against scikit-learn's checks and its own results."""

import json
import os
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scree import PCA, PCR, Imputer, TruncatedSVD
from sklearn import decomposition
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

NAMES = list("abcdef")
TRANSFORMERS = [PCA(), TruncatedSVD(), Imputer()]


@estimator_checks.parametrize_with_checks([*TRANSFORMERS, PCR()])
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", TRANSFORMERS, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
    ],
)
@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
def test_the_checks_of_frames(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("kept", [3, 0.99])
def test_pca_is_scikit_learns(table, kept, whiten):
    ours = PCA(kept, whiten=whiten).fit(table)
    theirs = decomposition.PCA(kept, whiten=whiten, svd_solver="full").fit(table)
    for name in ["components", "explained_variance", "explained_variance_ratio", "singular_values"]:
        assert_allclose(getattr(ours, f"{name}_"), getattr(theirs, f"{name}_"), atol=1e-9)
    assert_allclose(ours.noise_variance_, theirs.noise_variance_)
    scores = theirs.transform(table)
    assert_allclose(ours.transform(table), scores, atol=1e-9)
    assert_allclose(ours.inverse_transform(scores), theirs.inverse_transform(scores))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_truncated_svd_is_scikit_learns(table, form):
    theirs = decomposition.TruncatedSVD(3, algorithm="arpack").fit(table)
    streamed = TruncatedSVD(3).partial_fit(form(table[:50])).partial_fit(form(table[50:]))
    for ours in (TruncatedSVD(3).fit(form(table)), streamed):
        assert_allclose(ours.components_, theirs.components_, atol=1e-9)
        assert_allclose(ours.explained_variance_, theirs.explained_variance_)
        assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_)


def test_scaling_and_weights(table, rng):
    weights = rng.integers(0, 4, len(table))
    ours = PCA(3, scale=True, ddof=0).fit(table, sample_weight=weights)
    theirs = make_pipeline(StandardScaler(), decomposition.PCA(3)).fit(table.repeat(weights, 0))
    assert_allclose(ours.transform(table), theirs.transform(table), atol=1e-9)


@pytest.mark.parametrize("whiten", [False, True])
def test_by_default_a_component_without_variance_is_dropped(table, whiten):
    assert PCA(whiten=whiten).fit(np.c_[table, table[:, 0] - table[:, 1]]).n_components_ == 6


def test_t_squared_and_q(table):
    pca, (n, k) = PCA(2).fit(table), (len(table), 2)
    scores = pca.transform(table)
    assert_allclose(pca.t_squared(table), (scores**2 / scores.var(0, ddof=1)).sum(1))
    q = pca.q_residuals(table)
    assert_allclose(q, ((table - pca.inverse_transform(scores)) ** 2).sum(1))
    limit = k * (n - 1) * (n + 1) / (n * (n - k)) * stats.f.ppf(0.99, k, n - k)
    assert_allclose(pca.t_squared_limit(0.99), limit)
    for limit in (pca.q_limit(0.9), pca.q_limit(0.9, "box"), pca.q_limit(0.9, observed=q)):
        assert 0.85 < (q < limit).mean() < 0.95


def test_partial_fit_is_exact_and_survives_a_pickle(table):
    streamed = PCA(4, scale=True)
    for batch in np.split(table + 1e6, [1, 2, 40, 41]):
        streamed = pickle.loads(pickle.dumps(streamed.partial_fit(batch)))
    with pytest.raises(ValueError, match="row 1, column 0"):
        streamed.partial_fit(table[:2] * [[1], [np.nan]])
    whole = PCA(4, scale=True).fit(table + 1e6)
    assert_allclose(streamed.components_, whole.components_, atol=1e-10)
    assert_allclose(streamed.explained_variance_, whole.explained_variance_, rtol=1e-10)
    assert streamed.n_samples_seen_ == len(table)
    with pytest.warns(UserWarning, match="starts without them"):
        whole.partial_fit(table)


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_sparse_input_gives_the_dense_results(rng, form):
    x, y = rng.normal(size=(200, 30)) * (rng.random((200, 30)) < 0.2), rng.normal(size=200)
    ours, dense = PCA(4, scale=True).fit(form(x)), PCA(4, scale=True).fit(x)
    for method in ("transform", "t_squared", "q_residuals"):
        assert_allclose(getattr(ours, method)(form(x)), getattr(dense, method)(x), atol=1e-8)
    assert_allclose(PCR(4).fit(form(x), y).predict(form(x)), PCR(4).fit(x, y).predict(x), atol=1e-8)


def test_pcr_is_a_regression_on_the_scores(table, rng):
    y = table @ rng.normal(size=6) + rng.normal(size=len(table))
    theirs = make_pipeline(decomposition.PCA(3), LinearRegression()).fit(table, y)
    assert_allclose(PCR(3).fit(table, y).predict(table), theirs.predict(table))
    assert_allclose(PCR().fit(table, y).coef_, LinearRegression().fit(table, y).coef_)
    chosen = PCR(cv=5).fit(table, y)
    assert chosen.n_components_ == chosen.cv_errors_.argmin()


def with_gaps(table, rng):
    return np.where(rng.random(table.shape) < 0.1, np.nan, table)


@pytest.mark.parametrize(
    "imputer",
    [Imputer(), Imputer("gaussian", shrinkage=0.01), Imputer("regularized", rank=3)],
    ids=repr,
)
def test_fills_beat_the_means(table, rng, imputer):
    x = with_gaps(table, rng)
    filled = np.r_[imputer.fit_transform(x[:200]), imputer.transform(x[200:])]
    assert_array_equal(filled[~np.isnan(x)], x[~np.isnan(x)])
    errors = ((filled - table) / table.std(0))[np.isnan(x)]
    assert np.sqrt(np.mean(errors**2)) < 0.5


@pytest.mark.parametrize(("frame", "output"), [(pd.DataFrame, "pandas"), (pl.DataFrame, "polars")])
def test_a_grid_search_over_a_pipeline_of_frames(table, rng, frame, output):
    x = frame(dict(zip(NAMES, with_gaps(table, rng).T, strict=True)))
    steps = make_pipeline(Imputer("gaussian", shrinkage=0.01), PCA(scale=True), PCR())
    search = GridSearchCV(steps.set_output(transform=output), {"pca__n_components": [1, 5]}, cv=3)
    best = search.fit(x, table[:, 2]).best_estimator_
    assert search.best_params_ == {"pca__n_components": 5}
    assert list(best[1].feature_names_in_) == NAMES
    assert list(best[:2].transform(x).columns) == [f"pca{k}" for k in range(5)]


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (PCA(7), "7 components were asked for"),
        (PCA(-1), "n_components must be"),
        (PCA("mle"), "n_components must be"),
        (PCA(ddof=2), "ddof must be"),
        (PCR(cv=1), "cv must be"),
        (Imputer("knn"), "method cannot be"),
        (Imputer(rank=2), "`rank` goes with"),
    ],
    ids=repr,
)
def test_a_bad_setting_is_named(table, estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(table, table[:, 0])


def results(estimator, x):
    return estimator.predict(x) if isinstance(estimator, PCR) else estimator.transform(x)


@pytest.mark.parametrize("dtype", "fd")
@pytest.mark.parametrize("estimator", [PCA(3, whiten=True), TruncatedSVD(), PCR(3), Imputer()])
def test_pickles_and_files_keep_every_bit(table, rng, tmp_path, estimator, dtype):
    x = with_gaps(table, rng) if isinstance(estimator, Imputer) else table
    x = pd.DataFrame(x.astype(dtype), columns=NAMES)
    expected = results(estimator.fit(x, table[:, 0]), x)
    pickled = pickle.dumps(estimator)
    assert b'"format":"scree-' in pickled and b"_native" not in pickled
    estimator.save(tmp_path / "model.json")
    for copy in (pickle.loads(pickled), type(estimator).load(tmp_path / "model.json")):
        assert_array_equal(results(copy, x), expected, strict=True)
        assert list(copy.feature_names_in_) == NAMES


def test_a_damaged_model_is_refused(table, tmp_path):
    path = tmp_path / "model.json"
    PCA(2).fit(table).save(path)
    file = json.loads(path.read_text())
    with pytest.raises(ValueError, match="no model for PCR"):
        PCR.load(path)
    path.write_text(json.dumps(file | {"log": True}))
    with pytest.raises(ValueError, match="only the program"):
        PCA.load(path)
    file["pca"]["axes"][0][0] += 1
    path.write_text(json.dumps(file))
    with pytest.raises(ValueError, match="not orthonormal"):
        PCA.load(path)


def test_the_first_releases_pickle_opens():
    pca = pickle.loads((Path(__file__).parent / "pca-0.1.pickle").read_bytes())
    assert_allclose(pca.transform([[3.0, 30.0]]), [[101**0.5]])


@pytest.fixture
def run(tmp_path):
    """Runs the program in the test's directory."""
    if "SCREE_PROGRAM" not in os.environ:
        pytest.skip("SCREE_PROGRAM names no program")

    def run(*arguments):
        command = [os.environ["SCREE_PROGRAM"], *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.mark.parametrize("has_names", [True, False])
def test_a_pca_moves_to_and_from_the_program(table, tmp_path, run, has_names):
    x = pd.DataFrame(table, columns=NAMES) if has_names else table
    pd.DataFrame(x).to_csv(tmp_path / "x.csv", index=False, header=has_names)
    pca = PCA(2, scale=True).fit(x)
    pca.save(tmp_path / "ours.json")
    scores = json.loads(run("project", "ours.json", "x.csv", "--json"))["scores"]
    assert_allclose(scores, pca.transform(x), atol=1e-12)
    run("pca", "x.csv", "--scale", "--components", "2", "--save", "theirs.json")
    assert_allclose(PCA.load(tmp_path / "theirs.json").transform(x), scores, atol=1e-8)


def test_a_regression_moves_to_and_from_the_program(table, rng, tmp_path, run):
    x, y = pd.DataFrame(table, columns=NAMES), table.sum(1) + rng.normal(size=len(table))
    x.assign(y=y).to_csv(tmp_path / "x.csv", index=False)
    pcr = PCR().fit(x, y)
    pcr.save(tmp_path / "ours.json")
    predictions = json.loads(run("predict", "ours.json", "x.csv", "--json"))["predictions"]
    assert_allclose(predictions, pcr.predict(x))
    run("regress", "x.csv", "--response", "y", "--save", "theirs.json")
    assert_allclose(PCR.load(tmp_path / "theirs.json").predict(x), predictions)


def test_an_imputer_moves_to_and_from_the_program(table, rng, tmp_path, run):
    x = pd.DataFrame(with_gaps(table, rng), columns=NAMES)
    x.to_csv(tmp_path / "x.csv", index=False)
    Imputer("regularized", rank=3).fit(x).save(tmp_path / "ours.json")
    run("impute", "x.csv", "--save", "theirs.json", "-o", "first.csv")
    for model in ("ours.json", "theirs.json"):
        run("impute", "x.csv", "--model", model, "-o", f"{model}.csv")
        filled = pd.read_csv(tmp_path / f"{model}.csv")
        assert_allclose(filled, Imputer.load(tmp_path / model).transform(x), rtol=1e-9)
