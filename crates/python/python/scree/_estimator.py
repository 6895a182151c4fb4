"""What the estimators share: their input, their pickles and their files."""

import inspect
import json
import os
from numbers import Integral, Real
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from ._tables import is_dask

E = TypeVar("E", bound="Estimator")

# Fields of the program's files that say how to find the table in a file, and change no number.
_HARMLESS = ("na", "names_from", "pivot", "response", "transpose")


def components(n_components: Any) -> int | float | str | None:
    """`n_components`, checked, as the native fits take it."""
    if n_components is None or (isinstance(n_components, str) and n_components == "gavish-donoho"):
        return n_components
    if isinstance(n_components, Integral):
        if int(n_components) >= 0 and not isinstance(n_components, bool):
            return int(n_components)
    elif isinstance(n_components, Real) and 0 < float(n_components) <= 1:
        return float(n_components)
    raise ValueError(
        "n_components must be a count, a share of the variance, 'gavish-donoho' or None, "
        f"not {n_components!r}"
    )


def _unnamed(width: int) -> list[str]:
    """What the program calls columns that have no names."""
    return [f"V{j + 1}" for j in range(width)]


class Estimator(BaseEstimator):
    """An estimator whose fitted state is one of the library's models.

    Pickles and files hold that model in its versioned saved format, and name only the public class.
    """

    # The name of the model in the program's file.
    _KEY: ClassVar[str]
    _fitted: Any

    def _saved(self) -> str:
        """The model, in the saved format."""
        return self._model_json()

    def _restore(self, saved: str) -> None:
        """Becomes fitted, with this model."""
        raise NotImplementedError

    @classmethod
    def _parameters_of(cls, model: dict[str, Any]) -> dict[str, Any]:
        """The parameters that a saved model shows."""
        return {}

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in self.__dict__

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _forget(self) -> None:
        """Drops the model, so that a fit that fails leaves none of other columns behind."""
        self.__dict__.pop("_fitted", None)

    def _validated(self, X: Any, *, reset: bool, **checks: Any) -> Any:
        """An array or a sparse matrix. The library looks for NaN as it reads, and says where."""
        if not reset and self._is_plain(X):
            return X
        if is_dask(X):
            raise TypeError(
                f"{type(self).__name__} takes no Dask collection here: compute it first"
            )
        checks = {"dtype": [np.float64, np.float32], "ensure_all_finite": False} | checks
        return validate_data(self, X, reset=reset, accept_sparse="csr", **checks)

    def _is_plain(self, X: Any) -> bool:
        """Whether scikit-learn's checks, which are slow, would leave `X` as it is."""
        return (
            type(X) is np.ndarray
            and X.shape[1:] == (self.n_features_in_,)
            and len(X) > 0
            and X.dtype in (np.float64, np.float32)
            and not hasattr(self, "feature_names_in_")
        )

    def __getstate__(self) -> dict[str, Any]:
        state = dict(self.__dict__)
        if state.pop("_fitted", None) is not None:
            state["_saved_model"] = self._saved()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A parameter that is newer than the pickle gets its default.
        for name, parameter in inspect.signature(type(self)).parameters.items():
            if parameter.default is not parameter.empty:
                self.__dict__[name] = parameter.default
        self.__dict__.update(state)
        if (saved := self.__dict__.pop("_saved_model", None)) is not None:
            self._restore(saved)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model as JSON, which `load` and the `scree` program read."""
        check_is_fitted(self)
        names = json.dumps(list(getattr(self, "feature_names_in_", _unnamed(self.n_features_in_))))
        model = self._model_json()
        Path(path).write_text(f'{{"columns":{names},"na":[],"{self._KEY}":{model}}}\n', "utf-8")

    def _model_json(self) -> str:
        saved: str = self._fitted.to_json()
        return saved

    @classmethod
    def load(cls: type[E], path: str | os.PathLike[str]) -> E:
        """Reads a model from `save`, from the program's `--save`, or from Rust as JSON."""
        file = json.loads(Path(path).read_text("utf-8"))
        if isinstance(file, dict) and "format" in file:
            file = {cls._KEY: file}
        if not isinstance(file, dict) or not isinstance(file.get(cls._KEY), dict):
            raise ValueError(f"{path} holds no model for {cls.__name__}")
        model, names = file.pop(cls._KEY), file.pop("columns", None)
        if steps := [name for name, value in file.items() if value and name not in _HARMLESS]:
            raise ValueError(f"{path} has steps that only the program takes: {steps}")
        estimator = cls()
        estimator._restore(json.dumps(model))
        estimator.set_params(**cls._parameters_of(model))
        width = estimator.n_features_in_
        if names is not None and names != _unnamed(width):
            if len(names) != width:
                raise ValueError(f"{path} has not one name for each column")
            estimator.feature_names_in_ = np.array(names, object)
        return estimator
