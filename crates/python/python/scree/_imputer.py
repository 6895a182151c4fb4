"""`Imputer`: filling the gaps of a table from its other cells."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._arrays import Array
from ._estimator import Estimator
from ._tables import is_sparse


class Settings(NamedTuple):
    """The settings of an imputation."""

    method: str
    rank: int | None
    threshold: float | None
    shrinkage: float | None
    center: bool
    scale: bool
    tol: float | None
    max_iter: int
    seed: int


class Imputer(OneToOneFeatureMixin, TransformerMixin, Estimator):
    """Fills each NaN. By default the method is the one that best guesses cells hidden from it.

    Parameters
    ----------
    method : "auto", "means", "low-rank", "regularized", "soft-threshold", "gaussian" or "blend"
        A method whose parameter is not given searches for it.
    rank : int or None
        The parameter of "low-rank" and "regularized", and a limit for "soft-threshold".
    threshold : float or None
        The parameter of "soft-threshold".
    shrinkage : float or None
        The parameter of "gaussian", from 0 to 1.
    center, scale : bool
        Whether to subtract each column's mean, and to divide by its standard deviation.
    tol : float or None
        The iteration stops once no fill moves by more than this many standard deviations.
    max_iter : int
        The most iterations.
    random_state : int, RandomState or None
        Picks the hidden cells. None is the same as 0.

    Attributes
    ----------
    method_ : the method that was used, in words.
    held_out_error_ : its error on hidden cells, in standard deviations; None without a search.
    converged_, n_iter_ : whether the fills stopped moving, and after how many iterations.
    """

    __module__ = "scree"
    _KEY = "imputer"
    _fitted: _native.Imputer
    method_: str
    held_out_error_: float | None
    converged_: bool
    n_iter_: int

    def __init__(
        self,
        method: str = "auto",
        *,
        rank: int | None = None,
        threshold: float | None = None,
        shrinkage: float | None = None,
        center: bool = True,
        scale: bool = True,
        tol: float | None = None,
        max_iter: int = 2000,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.method = method
        self.rank = rank
        self.threshold = threshold
        self.shrinkage = shrinkage
        self.center = center
        self.scale = scale
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _table(self, X: Any, *, reset: bool) -> tuple[Array, Any]:
        """The cells in double precision, and their own type. Absent sparse entries are zeros."""
        x = self._validated(X, reset=reset)
        return np.asarray(x.toarray() if is_sparse(x) else x, np.float64), x.dtype

    def _settings(self) -> Settings:
        state = self.random_state
        seed = state.randint(2**31 - 1) if isinstance(state, np.random.RandomState) else state or 0
        counts = {"rank": self.rank or 0, "max_iter": self.max_iter, "random_state": seed}
        for name, count in counts.items():
            if not isinstance(count, int | np.integer) or count < 0:
                raise ValueError(f"{name} must be a whole number from 0, not {count!r}")
        method = self.method, self.rank, self.threshold, self.shrinkage
        return Settings(*method, bool(self.center), bool(self.scale), self.tol, self.max_iter, seed)

    def fit(self, X: Any, y: Any = None) -> "Imputer":
        """Fits a model of the rows, which `transform` fills other rows from."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fits the model, and returns the table with its gaps filled."""
        self._forget()
        x, dtype = self._table(X, reset=True)
        self._fitted, filled, report = _native.Imputer.fit(x, self._settings())
        self.__dict__.update(report)
        if not self.converged_:
            message = f"the fills were still moving after {self.n_iter_} iterations"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return filled.astype(dtype, copy=False)

    def transform(self, X: Any) -> Any:
        """The rows with their gaps filled, each from its own other cells."""
        check_is_fitted(self)
        x, dtype = self._table(X, reset=False)
        return self._fitted.fill(x).astype(dtype, copy=False)

    def _restore(self, saved: str) -> None:
        self._fitted = _native.Imputer(saved)
        self.n_features_in_ = self._fitted.ncols
