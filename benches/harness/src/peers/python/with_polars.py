"""`scree pca FILE` by polars and scikit-learn."""

import polars
import sklearn
from sklearn.decomposition import PCA

VERSION = f"{polars.__version__}, with scikit-learn {sklearn.__version__}; imports are not timed"


def fitted(table):
    return [PCA().fit(table.to_numpy()).explained_variance_[: len(table) - 1]]


def read_csv_pca(p):
    return fitted(polars.read_csv(p.file))


def read_parquet_pca(p):
    return fitted(polars.read_parquet(p.file))
