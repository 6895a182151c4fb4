"""What scikit-learn enters. Every setting that is not named is its default."""

import os
import warnings

import sklearn
import threadpoolctl
from sklearn.decomposition import PCA, LatentDirichletAllocation, TruncatedSVD
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LinearRegression

warnings.simplefilter("ignore", ConvergenceWarning)

BLAS = [i for i in threadpoolctl.threadpool_info() if i["user_api"] == "blas"]
KERNELS = sorted({f"{i['internal_api']} {i['version']} {i.get('architecture', '')}" for i in BLAS})
VERSION = f"{sklearn.__version__}, default solvers, on {', '.join(KERNELS)}"


def pca(p, solver="auto"):
    # Centring leaves no variance for a component beyond the number of rows less one.
    return [PCA(p.k, svd_solver=solver).fit(p.a).explained_variance_[: p.shape[0] - 1]]


def covariance_pca(p):
    return pca(p, "covariance_eigh")


def transform(p):
    model, row = PCA(p.k, svd_solver="full").fit(p.a), p.a[:1]
    return lambda _: [model.transform(row)]


def numpy_transform(p):
    model, row = PCA(p.k, svd_solver="full").fit(p.a), p.a[0]
    axes, mean = model.components_, model.mean_
    return lambda _: [axes @ (row - mean)]


def iterative_imputer(p):
    return [], IterativeImputer().fit_transform(p.a)


def pca_regression(p):
    model = PCA(p.k)
    line = LinearRegression().fit(model.fit_transform(p.a), p.b)
    slopes = line.coef_ @ model.components_
    return [[*slopes, line.intercept_ - slopes @ model.mean_]]


def lsa(p, algorithm):
    weighted = TfidfVectorizer(dtype=p.a.dtype.type).fit_transform(p.documents)
    return [TruncatedSVD(p.k, algorithm=algorithm, random_state=0).fit(weighted).singular_values_]


def randomized_lsa(p):
    return lsa(p, "randomized")


def arpack_lsa(p):
    return lsa(p, "arpack")


def lda(p, jobs=None):
    counts = CountVectorizer(dtype=p.a.dtype.type).fit_transform(p.documents)
    model = LatentDirichletAllocation(p.k, max_iter=10, n_jobs=jobs, random_state=0)
    return [], model.fit(counts).components_.T


def parallel_lda(p):
    return lda(p, int(os.environ["OMP_NUM_THREADS"]))
