"""`numpy.linalg`'s decompositions and solvers, and SciPy's `svds` and `eigsh`.

Each function has the signature, the results and the errors of its namesake. The dense ones take one
matrix or a stack of them, with any strides. NaN or infinity in a matrix raises `LinAlgError`.
"""

import warnings
from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, doubled, like, operand
from ._truncated import eigsh, svds

__all__ = [
    "LinAlgError",
    "cholesky",
    "cond",
    "det",
    "eig",
    "eigh",
    "eigsh",
    "eigvals",
    "eigvalsh",
    "inv",
    "lstsq",
    "matrix_rank",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svds",
    "svdvals",
]

_LARGEST_SINGLE = float(np.finfo(np.float32).max)
_NOT_GIVEN: Any = object()
_IS_UPPER = {"L": False, "l": False, "U": True, "u": True}
# A named tuple's own constructor takes as long as a small solve.
_named = tuple.__new__


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    sign: Any
    logabsdet: Any


@overload
def svd(
    a: ArrayLike, full_matrices: bool = ..., compute_uv: Literal[True] = ..., hermitian: bool = ...
) -> SVDResult: ...
@overload
def svd(
    a: ArrayLike, full_matrices: bool = ..., *, compute_uv: Literal[False], hermitian: bool = ...
) -> Array: ...
@overload
def svd(
    a: ArrayLike, full_matrices: bool = ..., compute_uv: bool = ..., hermitian: bool = ...
) -> SVDResult | Array: ...
def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> SVDResult | Array:
    """`a = U @ diag(S) @ Vh`, with S descending. With `hermitian`, the lower triangle is read."""
    if not compute_uv:
        return np.sort(abs(eigvalsh(a)))[..., ::-1] if hermitian else _native.svdvals(a)
    if hermitian:
        u, s, v = _svd_of_hermitian(operand(a))
        return SVDResult(like(a, u), s, like(a, v.mT))
    return _named(SVDResult, _native.svd(a, bool(full_matrices)))


def _svd_of_hermitian(a: Array) -> tuple[Array, Array, Array]:
    """The eigenpairs in order of magnitude, with their signs moved into the right vectors."""
    values, vectors = _native.eigh(a, False)
    order = np.argsort(-abs(values), kind="stable")
    values = np.take_along_axis(values, order, -1)
    u = np.take_along_axis(vectors, order[..., None, :], -1)
    return u, abs(values), u.conj() * np.copysign(1, values)[..., None, :]


def svdvals(x: ArrayLike, /) -> Array:
    """The singular values, in descending order."""
    return _native.svdvals(x)


def _is_upper(UPLO: str) -> bool:
    if UPLO not in _IS_UPPER:
        raise ValueError("UPLO argument must be 'L' or 'U'")
    return _IS_UPPER[UPLO]


def eigh(a: ArrayLike, UPLO: str = "L") -> EighResult:
    """The ascending eigenvalues and the eigenvectors of a Hermitian matrix, from one triangle."""
    return _named(EighResult, _native.eigh(a, _is_upper(UPLO)))


def eigvalsh(a: ArrayLike, UPLO: str = "L") -> Array:
    """The ascending eigenvalues of a Hermitian matrix, from one triangle."""
    return _native.eigvalsh(a, _is_upper(UPLO))


def eig(a: ArrayLike) -> EigResult:
    """The eigenvalues, by descending modulus, and the right eigenvectors, of length 1.

    They have a real type if `a` does and every eigenvalue is real.
    """
    return _named(EigResult, _native.eig(a))


def eigvals(a: ArrayLike) -> Array:
    """The eigenvalues, as in `eig`."""
    return _native.eigvals(a)


@overload
def qr(a: ArrayLike, mode: Literal["reduced", "complete"] = ...) -> QRResult: ...
@overload
def qr(a: ArrayLike, mode: Literal["r"]) -> Array: ...
@overload
def qr(a: ArrayLike, mode: Literal["raw"]) -> tuple[Array, Array]: ...
def qr(a: ArrayLike, mode: str = "reduced") -> QRResult | Array | tuple[Array, Array]:
    """`a = Q @ R`. The mode "r" gives R alone, and "raw" gives LAPACK's reflectors."""
    if mode in ("reduced", "complete"):
        return _named(QRResult, _native.qr(a, mode == "complete"))
    if mode in ("f", "full", "e", "economic"):
        message = f"the mode {mode!r} is deprecated: use 'reduced' or 'raw'"
        warnings.warn(message, DeprecationWarning, stacklevel=2)
        return qr(a) if mode[0] == "f" else like(a, qr(operand(a), "raw")[0].mT)
    if mode == "r":
        return _native.qr_triangle(a)
    if mode != "raw":
        raise ValueError(f"Unrecognized mode {mode!r}")
    return _native.qr_raw(a)


def cholesky(a: ArrayLike, /, *, upper: bool = False) -> Array:
    """The L for which `a = L @ Lᴴ`, from the lower triangle; or Lᴴ, from the upper."""
    return _native.cholesky(a, bool(upper))


def _common(a: ArrayLike, b: ArrayLike) -> tuple[Array, Array]:
    a, b = operand(a), operand(b)
    if a.dtype == b.dtype:
        return a, b
    dtype = np.promote_types(a.dtype, b.dtype)
    return a.astype(dtype, copy=False), b.astype(dtype, copy=False)


def solve(a: ArrayLike, b: ArrayLike) -> Array:
    """The x for which `a @ x = b`. A `b` of one dimension is a vector; stacks are broadcast."""
    if (x := _native.solve(a, b)) is not None:
        return x
    left, right = _common(a, b)
    if left.ndim >= 2 and right.ndim > 2:
        lengths = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
        left = np.broadcast_to(left, lengths + left.shape[-2:])
        right = np.broadcast_to(right, lengths + right.shape[-2:])
    return like(b, solve(left, right))


def inv(a: ArrayLike) -> Array:
    """The inverse. As in NumPy, only a pivot that is exactly zero raises `LinAlgError`."""
    return _native.inv(a, False)


def det(a: ArrayLike) -> Any:
    """The determinant."""
    return _native.det(a)


def slogdet(a: ArrayLike) -> SlogdetResult:
    """The determinant's sign, and the natural logarithm of its magnitude."""
    return _named(SlogdetResult, _native.slogdet(a))


def lstsq(
    a: ArrayLike, b: ArrayLike, rcond: float | None = None
) -> tuple[Array, Array, np.int32, Array]:
    """The shortest x that makes `‖a @ x - b‖` least, the squared residuals, the rank, and S.

    Singular values up to `rcond` times the largest count as zero. It works in double precision.
    """
    if (found := _native.lstsq(a, b, rcond)) is not None:
        return found
    left, right = _common(a, b)
    x, squares, rank, s = lstsq(doubled(left), doubled(right), rcond)
    if x.dtype != left.dtype:
        x, squares, s = x.astype(left.dtype), squares.astype(np.float32), s.astype(np.float32)
    return like(b, x), like(b, squares), rank, s


def pinv(
    a: ArrayLike,
    rcond: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = _NOT_GIVEN,
) -> Array:
    """The pseudo-inverse. It works in double precision.

    Singular values up to `rcond` or `rtol` times the largest count as zero. That is 1e-15 by
    default, and with `rtol=None` it is max(m, n)·ε.
    """
    array = operand(a)
    if rcond is not None and rtol is not _NOT_GIVEN:
        raise ValueError("`rtol` and `rcond` can't be both set.")
    if rcond is None and rtol is _NOT_GIVEN:
        cutoffs = [1e-15]
    else:
        given = rtol if rcond is None else rcond
        if given is None:
            given = max(array.shape[-2:], default=0) * np.finfo(array.dtype).eps
        cutoffs = np.broadcast_to(np.maximum(given, 0.0), array.shape[:-2]).ravel().tolist()
    if hermitian and array.ndim >= 2:
        if array.shape[-1] != array.shape[-2]:
            raise LinAlgError("Last 2 dimensions of the array must be square")
        below = np.tril(array, -1)
        array = below + below.mT.conj() + np.triu(np.tril(array.real))
    return like(a, _native.pinv(doubled(array), cutoffs).astype(array.dtype, copy=False))


def matrix_rank(
    A: ArrayLike,
    tol: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> Any:
    """The count of singular values over `tol`, or over `rtol` (max(m, n)·ε) times the largest."""
    if tol is not None and rtol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    array = np.asarray(A)
    if array.ndim < 2:
        return int(array.any())
    if array.ndim == 2 and tol is None and rtol is None and not hermitian:
        return _native.rank(array)
    s = svd(array, compute_uv=False, hermitian=hermitian)
    if tol is not None:
        bound = np.asarray(tol)[..., None]
    elif rtol is not None:
        bound = s[..., :1] * np.asarray(rtol)[..., None]
    else:
        bound = s[..., :1] * (max(array.shape[-2:]) * np.finfo(s.dtype).eps)
    above = s > bound
    return np.intp(np.count_nonzero(above)) if above.ndim == 1 else above.sum(-1)


def cond(x: ArrayLike, p: float | Literal["fro", "nuc"] | None = None) -> Any:
    """The condition number in the norm `p`, by default 2. It works in double precision."""
    array = operand(x)
    if 0 in array.shape[-2:]:
        raise LinAlgError("cond is not defined on empty arrays")
    precise, real = doubled(array), np.float32 if array.dtype.char in "fF" else np.float64
    if p is None or p in (2, -2):
        s = _native.svdvals(precise)
        over, under = (-1, 0) if p == -2 else (0, -1)
        if s.ndim == 1 and s.item(over) / _LARGEST_SINGLE < s.item(under):
            return real(s.item(over) / s.item(under))
        with np.errstate(all="ignore"):
            ratio = s[..., over] / s[..., under]
    else:
        inverse = _native.inv(precise, True)
        is_singular = np.isinf(inverse[..., 0, 0])
        inverse[is_singular] = 0
        with np.errstate(all="ignore"):
            ratio = np.where(is_singular, np.inf, _norm(precise, p) * _norm(inverse, p))
    with np.errstate(over="ignore"):
        return np.where(np.isnan(ratio), np.inf, ratio).astype(real)[()]


def _norm(a: Array, p: Any) -> Any:
    return svdvals(a).sum(-1) if p == "nuc" else np.linalg.norm(a, p, axis=(-2, -1))
