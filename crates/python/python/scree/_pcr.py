"""`PCR`: regression on principal components."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from . import _native, _tables
from ._arrays import Array
from ._estimator import Estimator, components


class PCR(RegressorMixin, Estimator):
    """Least squares on the principal components of the columns, with an intercept.

    Parameters
    ----------
    n_components : int, float, "gavish-donoho" or None
        As for `PCA`; with `cv`, the most to try. None is ordinary least squares.
    scale : bool
        Whether to divide each column by its standard deviation first.
    cv : int or None
        Chooses the number of components by cross-validation on this many interleaved folds.

    Attributes
    ----------
    coef_, intercept_ : the model, in the units of the data.
    n_components_, rank_ : the components used, and those of them that are more than rounding error.
    cv_errors_ : with `cv`, the root-mean-square error for 0, 1, 2, ... components.
    """

    __module__ = "scree"
    _KEY = "pcr"
    _fitted: _native.Pcr

    def __init__(
        self,
        n_components: int | float | str | None = None,
        *,
        scale: bool = False,
        cv: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.scale = scale
        self.cv = cv

    def fit(self, X: Any, y: Any) -> "PCR":
        """Regresses `y`, which has one number for each row, on the components of `X`."""
        self._forget()
        if self.cv is not None and not (isinstance(self.cv, int | np.integer) and self.cv >= 2):
            raise ValueError(f"cv must be None or a number of folds from 2, not {self.cv!r}")
        x, y = self._validated(X, y=y, reset=True, y_numeric=True, ensure_min_samples=2)
        model = _native.Pcr.fit(
            _tables.native_table(x, np.float64),
            np.require(y, np.float64, ["C", "A"]),
            components(self.n_components),
            bool(self.scale),
            self.cv,
            float(np.finfo(x.dtype).eps),
        )
        self._take(model)
        return self

    def _take(self, model: _native.Pcr) -> None:
        numbers = model.numbers()
        self._fitted = model
        self.coef_: Array = numbers["coefficients"]
        self.intercept_: float = numbers["intercept"]
        self.n_components_: int = numbers["components"]
        self.rank_: int = numbers["rank"]
        self.cv_errors_: Array | None = numbers["cross_validation"]
        self.n_features_in_ = len(self.coef_)

    def predict(self, X: Any) -> Array:
        """The response that the model predicts for each row."""
        check_is_fitted(self)
        x = self._validated(X, reset=False)
        return self._fitted.predict(_tables.native_table(x, np.float64))

    def _restore(self, saved: str) -> None:
        self._take(_native.Pcr(saved))

    @classmethod
    def _parameters_of(cls, model: dict[str, Any]) -> dict[str, Any]:
        pca = model["pca"]
        return {"n_components": len(pca["axes"]), "scale": pca.get("scale") is not None}
