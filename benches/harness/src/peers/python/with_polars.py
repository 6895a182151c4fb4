"""`scree pca FILE` by polars and scikit-learn."""

import polars
import sklearn
from sklearn.decomposition import PCA

VERSION = f"{polars.__version__}, with scikit-learn {sklearn.__version__}; imports are not timed"


def read_csv_pca(p):
    table = polars.read_csv(p.file).to_numpy()
    return [PCA().fit(table).explained_variance_[: len(table) - 1]]
