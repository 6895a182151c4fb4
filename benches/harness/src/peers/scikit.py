"""Fits scikit-learn's default PCA for the benchmark.

With no arguments, prints the versions. With ROWS COLUMNS TYPE ORDER KEEP, reads the matrix from
standard input as raw bytes, then fits it once for each line that follows and prints a line of JSON.
"""

import json
import sys
import time

import numpy
import sklearn
import threadpoolctl
from sklearn.decomposition import PCA


def describe():
    libraries = [i for i in threadpoolctl.threadpool_info() if i["user_api"] == "blas"]
    names = {f"{i['internal_api']} {i['version']} {i.get('architecture', '')}" for i in libraries}
    print(f"{sklearn.__version__}, default solver, on {', '.join(sorted(names))}")


def serve(rows, columns, dtype, order, keep):
    data = numpy.empty(int(rows) * int(columns), dtype)
    sys.stdin.buffer.readinto(data)
    x = data.reshape((int(rows), int(columns)), order=order)
    for _ in sys.stdin.buffer:
        start = time.perf_counter()
        pca = PCA(n_components=json.loads(keep)).fit(x)
        seconds = time.perf_counter() - start
        # Centring leaves no variance for a component beyond the number of rows less one.
        variance = pca.explained_variance_[: len(x) - 1].tolist()
        print(json.dumps({"seconds": seconds, "variance": variance}), flush=True)


if len(sys.argv) == 1:
    describe()
else:
    serve(*sys.argv[1:])
