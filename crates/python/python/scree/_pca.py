"""`PCA` and `TruncatedSVD`: one model, with and without centring."""

import json
import warnings
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.sparsefuncs import mean_variance_axis
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from . import _native, _tables
from ._arrays import Array
from ._estimator import Estimator, components
from ._tables import Settings, is_dask, is_sparse

C = TypeVar("C", bound="Components")

# On Dask, a count of components of a wider table comes from products. At this width each partition
# of an exact fit sends 17 MB.
WIDEST_EXACT = 2048
# The square factor of a wider table takes over 2 GB, so it is made only on request.
WIDEST_BY_DEFAULT = 16384


class Fitted:
    """A model; or the rows so far, which are fitted when a result is first needed."""

    def __init__(
        self, model: _native.Pca | None, rows: tuple[_native.Accumulator, Settings] | None = None
    ) -> None:
        self.rows = rows
        if model is not None:
            self.model = model

    @cached_property
    def model(self) -> _native.Pca:
        assert self.rows is not None
        return self.rows[0].fit(self.rows[1])

    @cached_property
    def numbers(self) -> dict[str, Any]:
        return self.model.numbers()

    @cached_property
    def centred(self) -> dict[str, Any]:
        """The numbers of a plain PCA of the rows, with every component."""
        assert self.rows is not None
        return self.rows[0].fit(Settings(None, True, False, False, 0)).numbers()


def _number(name: str, doc: str) -> Any:
    """A fitted attribute that the model has under this name."""

    def get(self: "Components") -> Any:
        check_is_fitted(self)
        return self._fitted.numbers[name]

    return property(get, doc=doc)


class Components(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """What follows from a set of axes."""

    _KEY = "pca"
    _fitted: Fitted

    singular_values_: Array = _number("singular_values", "The singular value of each component.")
    n_samples_seen_: int = _number("rows", "The rows that were fitted, but for any of weight 0.")

    def _settings(self) -> Settings:
        raise NotImplementedError

    @property
    def components_(self) -> Array:
        """The axes, as orthonormal rows. The largest entry of each is positive."""
        check_is_fitted(self)
        loadings: Array = self._fitted.numbers["loadings"]
        return loadings.T

    @property
    def n_components_(self) -> int:
        """The number of components that are kept."""
        return len(self.components_)

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _fit(self, X: Any, sample_weight: Any) -> tuple[Any, Array | None]:
        self._forget()
        x = self._validated(X, reset=True, ensure_min_samples=2)
        weights = _tables.row_weights(sample_weight, x.shape[0])
        if weights is not None and not weights.any():
            raise ValueError("every weight is zero")
        table = _tables.native_table(x, x.dtype)
        model = _native.Pca.fit(table, x.dtype == np.float32, weights, self._settings())
        self._fitted = Fitted(model)
        return x, weights

    def _on_dask(self, X: Any, *, reset: bool) -> Any:
        """Checks the columns of a Dask collection, and makes it an array. Nothing is computed."""
        from . import _dask

        x = _dask.table(X)
        header = X._meta if hasattr(X, "columns") else np.empty((0, x.shape[1]))
        validate_data(self, header, reset=reset, skip_check_array=True)
        return x

    def partial_fit(self: C, X: Any, y: Any = None, sample_weight: Any = None) -> C:
        """Takes in more rows, which may be on Dask. The result is that of one fit of them all.

        The axes are found when they are next used, so a batch may be as small as one row.
        """
        settings = self._settings()
        is_fitted = self.__sklearn_is_fitted__()
        prepare = self._on_dask if is_dask(X) else self._validated
        x = prepare(X, reset=not is_fitted)
        if is_fitted and self._fitted.rows is not None:
            rows = self._fitted.rows[0]
        else:
            rows = _native.Accumulator(self.n_features_in_)
            if is_fitted:
                message = "`fit` kept no summary of its rows, so `partial_fit` starts without them"
                warnings.warn(message, stacklevel=2)
        if is_dask(x):
            from . import _dask

            rows.merge(_dask.accumulate(x, _dask.aligned_weights(sample_weight, x)))
        else:
            _tables.push(rows, x, sample_weight)
        self._fitted = Fitted(None, (rows, settings))
        return self

    def _applied(self, method: str, x: Any, width: int) -> Any:
        if is_dask(x):
            from . import _dask

            return _dask.apply(self._fitted.model, method, x, width)
        return _tables.applied(self._fitted.model, method, x).astype(x.dtype, copy=False)

    def _rows(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._on_dask(X, reset=False) if is_dask(X) else self._validated(X, reset=False)

    def transform(self, X: Any) -> Any:
        """The scores of the rows. Those of a Dask collection are a lazy Dask array."""
        return self._applied("transform", self._rows(X), self.n_components_)

    def inverse_transform(self, X: Any) -> Any:
        """The rows, in their original units, that have these scores."""
        check_is_fitted(self)
        if is_dask(X):
            from . import _dask

            scores = _dask.table(X)
        else:
            types = [np.float64, np.float32]
            scores = check_array(X, dtype=types, ensure_all_finite=False, ensure_min_features=0)
        return self._applied("inverse_transform", scores, self.n_features_in_)

    def t_squared(self, X: Any) -> Any:
        """Hotelling's T² of each row: the sum of its squared scores, each over its variance."""
        return self._applied("t_squared", self._rows(X), 1)[:, 0]

    def q_residuals(self, X: Any) -> Any:
        """Q of each row: its squared distance from its reconstruction, after any scaling."""
        return self._applied("q_residuals", self._rows(X), 1)[:, 0]

    def t_squared_limit(self, confidence: float = 0.95, formula: str = "new-row") -> float:
        """The T² that this share of ordinary rows stay under.

        The formula is "new-row", "fitted-row", "simple-f" or "chi-squared".
        """
        check_is_fitted(self)
        return self._fitted.model.t_squared_limit(formula, confidence)

    def q_limit(
        self, confidence: float = 0.95, formula: str = "exact", observed: ArrayLike | None = None
    ) -> float:
        """The Q that this share of ordinary rows stay under.

        The formula is "exact", "jackson-mudholkar" or "box". They need the discarded variances,
        which a fit of a few components of a large table does not find. Then give the `observed`
        Q of ordinary rows.
        """
        check_is_fitted(self)
        values = None if observed is None else np.asarray(observed, float).tolist()
        return self._fitted.model.q_limit(formula, confidence, values)

    def _model_json(self) -> str:
        return self._fitted.model.to_json()

    def _saved(self) -> str:
        if self._fitted.rows is None:
            return self._model_json()
        rows, settings = self._fitted.rows
        return f'{{"settings":{json.dumps(settings._asdict())},"rows":{rows.to_json()}}}'

    def _restore(self, saved: str) -> None:
        fields = json.loads(saved)
        if "settings" in fields:
            rows = _native.Accumulator.from_json(json.dumps(fields["rows"]))
            self._fitted = Fitted(None, (rows, Settings(**fields["settings"])))
        else:
            self._fitted = Fitted(_native.Pca(saved, fields.get("precision") == "f32"))
            self.n_features_in_ = self.components_.shape[1]


class PCA(Components):
    """Principal component analysis of an array, a frame, a sparse matrix or a Dask collection.

    Parameters
    ----------
    n_components : int, float, "gavish-donoho" or None
        A count; a share of the variance; those that stand above the noise; or, by default, every
        component that has any variance.
    center : bool
        Whether to subtract each column's mean. A sparse matrix stays sparse.
    scale : bool
        Whether to divide each column by its standard deviation.
    whiten : bool
        Whether to give the scores unit variance.
    ddof : 0 or 1
        Variances are divided by n - ddof, where n is the sum of the weights.
    dask_solver : "auto", "exact" or "truncated"
        On Dask: one pass that merges square factors, or many that find only a count of components.
        "auto" takes the second for a count of over 2048 columns.
    """

    __module__ = "scree"

    explained_variance_: Array = _number("variance", "The variance along each component.")
    explained_variance_ratio_: Array = _number("variance_ratio", "Its share of all the variance.")
    mean_: Array = _number("mean", "What is subtracted from each column.")
    scale_: Array | None = _number("scale", "What each column is divided by, or None.")
    n_samples_: int = _number("rows", "The same as `n_samples_seen_`.")

    def __init__(
        self,
        n_components: int | float | str | None = None,
        *,
        center: bool = True,
        scale: bool = False,
        whiten: bool = False,
        ddof: int = 1,
        dask_solver: str = "auto",
    ) -> None:
        self.n_components = n_components
        self.center = center
        self.scale = scale
        self.whiten = whiten
        self.ddof = ddof
        self.dask_solver = dask_solver

    def _settings(self) -> Settings:
        if self.ddof not in (0, 1):
            raise ValueError(f"ddof must be 0 or 1, not {self.ddof!r}")
        if self.dask_solver not in ("auto", "exact", "truncated"):
            raise ValueError("dask_solver must be 'auto', 'exact' or 'truncated'")
        flags = bool(self.center), bool(self.scale), bool(self.whiten)
        return Settings(components(self.n_components), *flags, int(self.ddof))

    @classmethod
    def _parameters_of(cls, model: dict[str, Any]) -> dict[str, Any]:
        return {
            "n_components": len(model["axes"]),
            "center": model["centered"],
            "scale": model.get("scale") is not None,
            "whiten": model["whitened"],
            "ddof": int(model["divisor"] != "n"),
        }

    @property
    def noise_variance_(self) -> float:
        """The mean variance along the directions that are not kept."""
        (k, p), numbers = self.components_.shape, self._fitted.numbers
        rest = numbers["discarded_variance"]
        left = numbers["total_variance"] - numbers["variance"].sum() if rest is None else rest.sum()
        return max(float(left), 0.0) / max(min(numbers["rows"], p) - k, 1)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "PCA":
        """Finds the components. A row of weight 3 counts as three rows."""
        if not is_dask(X):
            self._fit(X, sample_weight)
            return self
        from . import _dask

        self._forget()
        settings, x = self._settings(), self._on_dask(X, reset=True)
        weights, cols = _dask.aligned_weights(sample_weight, x), x.shape[1]
        is_count = isinstance(settings.components, int) and settings.components > 0
        solver = self.dask_solver
        if solver == "auto":
            solver = "exact" if cols <= (WIDEST_EXACT if is_count else WIDEST_BY_DEFAULT) else ""
        if solver == "exact":
            rows = _native.Accumulator(cols)
            rows.merge(_dask.accumulate(x, weights))
            self._fitted = Fitted(rows.fit(settings))
        elif is_count:
            self._fitted = Fitted(_dask.fit_by_products(x, weights, settings))
        else:
            raise ValueError(
                f"on Dask, {cols} columns need a count as n_components, or dask_solver='exact'"
            )
        return self


class TruncatedSVD(Components):
    """The leading singular vectors of a table, which is not centred.

    Parameters
    ----------
    n_components : int, float, "gavish-donoho" or None
        As for `PCA`. A share is one of the sum of squares.
    """

    __module__ = "scree"

    def __init__(self, n_components: int | float | str | None = 2) -> None:
        self.n_components = n_components

    def _settings(self) -> Settings:
        return Settings(components(self.n_components), False, False, False, 0)

    @classmethod
    def _parameters_of(cls, model: dict[str, Any]) -> dict[str, Any]:
        if model["centered"] or model["whitened"] or model.get("scale") is not None:
            raise ValueError("the model centres, scales or whitens, so load it as a PCA")
        return {"n_components": len(model["axes"])}

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "TruncatedSVD":
        """Finds the components. A row of weight 3 counts as three rows."""
        self.fit_transform(X, y, sample_weight)
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Fits the rows, and returns their scores."""
        x, weights = self._fit(X, sample_weight)
        scores = self._applied("transform", x, self.n_components_)
        self._spread = _variances(scores, weights), _variances(x, weights).sum()
        return scores

    def _explained(self) -> tuple[Array, float]:
        """The variance of each score, and that of all the columns. Both are about their means."""
        axes = self.components_
        if self._fitted.rows is not None:
            centred = self._fitted.centred
            shares = (axes @ centred["loadings"]) ** 2
            return shares @ centred["variance"], centred["total_variance"]
        if not hasattr(self, "_spread"):
            raise AttributeError("a model's file does not hold the variances of its scores")
        return self._spread

    @property
    def explained_variance_(self) -> Array:
        """The variance of each component's scores."""
        return self._explained()[0]

    @property
    def explained_variance_ratio_(self) -> Array:
        """Its share of the variance of all the columns."""
        variances, total = self._explained()
        return variances / total


def _variances(x: Any, weights: Array | None) -> Any:
    if is_sparse(x):
        return mean_variance_axis(x, axis=0, weights=weights)[1]
    mean, squares = np.average(x, 0, weights), np.zeros(x.shape[1])
    # Some rows at a time, so that the table is not copied.
    height = max(2**18 // max(x.shape[1], 1), 1)
    for top in range(0, len(x), height):
        block = (x[top : top + height] - mean) ** 2
        squares += block.sum(0) if weights is None else weights[top : top + height] @ block
    return (squares / (len(x) if weights is None else weights.sum())).astype(x.dtype)
