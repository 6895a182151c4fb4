"""`scree pca FILE --json` as a Python script. With no argument it prints the versions."""

import json
import sys

import pandas
import sklearn
from sklearn.decomposition import PCA

if len(sys.argv) == 1:
    print(f"{pandas.__version__}, default reader, with scikit-learn {sklearn.__version__}")
else:
    table = pandas.read_csv(sys.argv[1])
    variance = PCA().fit(table).explained_variance_[: len(table) - 1]
    print(json.dumps({"rows": len(table), "variance": variance.tolist()}))
