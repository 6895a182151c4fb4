"""`svds` and `eigsh`: SciPy's arguments and order of results, over the truncated solvers."""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, Rows, compressed_rows, inexact

Product = Callable[[Array], Array]
# The values that a search is for: those at one end, or those nearest to a number.
Target = str | float


class Products(NamedTuple):
    """A `LinearOperator`, as the native solvers take one."""

    shape: tuple[int, int]
    plain: Product
    adjoint: Product


class Search(NamedTuple):
    """The settings that both solvers have."""

    k: int
    target: Target
    tolerance: float | None
    max_iterations: int | None
    seed: int | None


def _accepted(a: Any) -> Any:
    """An array, a sparse matrix or a `LinearOperator`."""
    if hasattr(a, "tocsr"):
        return a
    if hasattr(a, "matvec"):
        from scipy.sparse.linalg import aslinearoperator

        return aslinearoperator(a)
    return np.asarray(a)


def _native_form(a: Any, dtype: np.dtype[Any], hermitian: bool) -> Array | Rows | Products:
    if len(a.shape) != 2:
        raise ValueError(f"a matrix must have two dimensions, and this one has the shape {a.shape}")
    if isinstance(a, np.ndarray):
        return a.astype(dtype, copy=False)
    if hasattr(a, "tocsr"):
        return compressed_rows(a, dtype)

    def product(method: Product) -> Product:
        return lambda x: np.asarray(method(x)).astype(dtype, casting="same_kind", copy=False)

    return Products(a.shape, product(a.matmat), product(a.matmat if hermitian else a.rmatmat))


def _search(k: int, ncv: int | None, tol: float, maxiter: int | None, rng: Any) -> Search:
    if not 0 <= tol < 1:
        raise ValueError(f"`tol` must be from 0 to under 1, not {tol}")
    if maxiter is not None and maxiter < 1:
        raise ValueError(f"`maxiter` must be positive, not {maxiter}")
    # ARPACK counts restarts, each of which takes some `ncv` products.
    products = maxiter and maxiter * (ncv or max(2 * k + 1, 20))
    seed = None if rng is None else int(np.random.default_rng(rng).integers(2**63))
    return Search(k, "largest", tol or None, products, seed)


def _count(k: int, most: int) -> int:
    if not 0 < (k := operator.index(k)) <= most:
        raise ValueError(f"`k` must be from 1 to {most}, not {k}")
    return k


def _column(v0: ArrayLike | None, length: int, dtype: np.dtype[Any]) -> Array:
    if v0 is None:
        return np.empty((length, 0), dtype)
    column = np.asarray(v0, dtype).reshape(-1, 1)
    if len(column) != length:
        raise ValueError(f"`v0` must have {length} entries, not {len(column)}")
    return column


def _not_converged(values: Array, vectors: Array, residuals: Array, tol: float) -> Exception:
    """SciPy's exception, with the pairs that did converge."""
    message = "the iteration did not reach its tolerance: raise `maxiter`, or loosen `tol`"
    try:
        from scipy.sparse.linalg import ArpackNoConvergence
    except ImportError:
        return LinAlgError(message)
    good = residuals <= (tol or 1e-12) * abs(values).max()
    error: Exception = ArpackNoConvergence(message, values[good], vectors[:, good])
    return error


def svds(
    A: Any,
    k: int = 6,
    ncv: int | None = None,
    tol: float = 0,
    which: str = "LM",
    v0: ArrayLike | None = None,
    maxiter: int | None = None,
    return_singular_vectors: bool | str = True,
    solver: str = "arpack",
    rng: Any = None,
    options: dict[str, Any] | None = None,
    *,
    random_state: Any = None,
) -> Any:
    """`(u, s, vh)` for the `k` largest ("LM") or smallest ("SM") singular values, ascending.

    `A` is an array, a sparse matrix or a `LinearOperator`. `tol` bounds each residual, as a share
    of the largest singular value. `solver` and `options` change nothing.
    """
    a = _accepted(A)
    dtype = inexact(np.dtype(a.dtype))
    native = _native_form(a, dtype, hermitian=False)
    if which not in ("LM", "SM"):
        raise ValueError(f"`which` must be 'LM' or 'SM', not {which!r}")
    if solver not in ("arpack", "lobpcg", "propack"):
        raise ValueError(f"`solver` must be 'arpack', 'lobpcg' or 'propack', not {solver!r}")
    if return_singular_vectors not in (True, False, "u", "vh"):
        raise ValueError("`return_singular_vectors` must be True, False, 'u' or 'vh'")
    m, n = a.shape
    if v0 is not None and (solver == "propack" or m < n):
        # SciPy's start is then a left vector.
        left = _column(v0, m, dtype)
        start = native.adjoint(left) if isinstance(native, Products) else a.T.conj() @ left
    else:
        start = _column(v0, n, dtype)
    search = _search(_count(k, min(m, n)), ncv, tol, maxiter, random_state if rng is None else rng)
    search = search._replace(target="largest" if which == "LM" else "smallest")
    u, s, v, residuals, converged = _native.svds(start, native, search)
    if not converged:
        raise _not_converged(s, v, residuals, tol)
    u, s, vh = u[:, ::-1], s[::-1].copy(), v[:, ::-1].T.conj()
    if not return_singular_vectors:
        return s
    return (
        None if return_singular_vectors == "vh" else u.copy("F"),
        s,
        None if return_singular_vectors == "u" else vh.copy("C"),
    )


def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: float | None = None,
    which: str = "LM",
    v0: ArrayLike | None = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Any = None,
    OPinv: Any = None,
    mode: str = "normal",
    rng: Any = None,
) -> Any:
    """`(w, v)` for `k` eigenpairs of `A @ x = w * M @ x`, ascending. Both must be Hermitian.

    `which` is "LM", "SM", "LA", "SA" or "BE". With `sigma` it refers to the shifted values, such as
    1/(w - sigma). `tol` bounds each residual, as a share of the norm of `A`. `Minv` is not needed.
    """
    given = [None if a is None else _accepted(a) for a in (A, M, OPinv)]
    dtype = np.result_type(*(inexact(np.dtype(a.dtype)) for a in given if a is not None))
    a, mass, inverse = (None if a is None else _native_form(a, dtype, True) for a in given)
    shapes = [a.shape for a in given if a is not None]
    n = shapes[0][0]
    if a is None or set(shapes) != {(n, n)}:
        raise ValueError(f"the matrices must be square and of one order, not {shapes}")
    if which not in ("LM", "SM", "LA", "SA", "BE"):
        raise ValueError(f"`which` must be 'LM', 'SM', 'LA', 'SA' or 'BE', not {which!r}")
    if sigma is None and OPinv is not None:
        raise ValueError("`OPinv` needs `sigma`")
    k = _count(k, n)
    search = _search(k, ncv, tol, maxiter, rng)
    start = _column(v0, n, dtype)

    def find(target: Target, count: int) -> tuple[Array, Array]:
        asked = search._replace(target=target, k=count)
        found = _native.eigsh(start, a, asked, mass, inverse)
        values, vectors, residuals, converged = found
        if not converged:
            raise _not_converged(values, vectors, residuals, tol)
        return values, vectors

    if sigma is not None:
        values, vectors = _near(find, float(sigma), which, mode, k, n)
    elif which == "BE" and 1 < k < n:
        low, high = find("smallest", k // 2), find("largest", k - k // 2)
        values, vectors = np.concatenate([low[0], high[0]]), np.hstack([low[1], high[1]])
    else:
        targets: dict[str, Target] = {"LM": "magnitude", "SM": 0.0, "SA": "smallest"}
        values, vectors = find(targets.get(which, "largest"), k)
    order = np.argsort(values, kind="stable")
    if return_eigenvectors:
        return values[order], vectors[:, order]
    if sigma is None and which in ("LM", "SM"):
        order = np.argsort(abs(values) if which == "LM" else -abs(values), kind="stable")
    elif sigma is None and which == "SA":
        order = order[::-1]
    return values[order]


def _near(
    find: Callable[[Target, int], tuple[Array, Array]],
    sigma: float,
    which: str,
    mode: str,
    k: int,
    n: int,
) -> tuple[Array, Array]:
    """The pairs that `which` picks by their shifted values, c + d/(w - sigma).

    It takes more and more of the pairs nearest to `sigma`, until none farther off could be picked.
    """
    shifts = {"normal": (0, 1.0), "buckling": (1, sigma), "cayley": (1, 2 * sigma)}
    if mode not in shifts:
        raise ValueError(f"`mode` must be 'normal', 'buckling' or 'cayley', not {mode!r}")
    if which == "SM":
        raise ValueError("with `sigma`, 'SM' means the values farthest from it: leave `sigma` out")
    if (which, mode) == ("LM", "normal"):
        return find(sigma, k)
    c, d = shifts[mode]
    ends: dict[str, list[tuple[Any, int]]] = {
        "LM": [(np.abs, k)],
        "LA": [(np.positive, k)],
        "SA": [(np.negative, k)],
        "BE": [(np.positive, k - k // 2), (np.negative, k // 2)],
    }
    count = k
    while True:
        count = min(2 * count + 2, n)
        values, vectors = find(sigma, count)
        with np.errstate(divide="ignore", invalid="ignore"):
            shifted = c + d / (values - sigma)
        reach = abs(shifted - c).min()
        picked: list[int] = []
        is_settled = True
        for merit, wanted in ends[which]:
            best = np.argsort(-merit(shifted), kind="stable")[:wanted]
            least = merit(shifted[best]).min(initial=math.inf)
            is_settled &= least >= max(merit(c - reach), merit(c + reach))
            picked.extend(best)
        if is_settled or count == n:
            return values[picked], vectors[:, picked]
