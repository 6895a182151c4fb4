"""Scree: linear algebra for NumPy, and PCA for scikit-learn and Dask.

`scree.linalg` needs only NumPy. The estimators `PCA`, `TruncatedSVD`, `Imputer` and `PCR` need
scikit-learn, which is imported when one is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from . import linalg
from ._native import VERSION
from ._threads import get_threads, set_threads, thread_limit

__version__: str = VERSION
__all__ = ["get_threads", "linalg", "set_threads", "thread_limit"]

_ESTIMATORS = {"PCA": "_pca", "TruncatedSVD": "_pca", "Imputer": "_imputer", "PCR": "_pcr"}

if TYPE_CHECKING:
    from ._imputer import Imputer as Imputer
    from ._pca import PCA as PCA
    from ._pca import TruncatedSVD as TruncatedSVD
    from ._pcr import PCR as PCR
else:

    def __getattr__(name):
        if name not in _ESTIMATORS:
            raise AttributeError(f"module 'scree' has no attribute {name!r}")
        try:
            import_module("sklearn")
        except ImportError as error:
            message = f"scree.{name} needs scikit-learn: install scree-linalg[sklearn]"
            raise ImportError(message) from error
        return getattr(import_module(f".{_ESTIMATORS[name]}", __name__), name)
