"""What NumPy's tests leave out: larger matrices, batches, strides, and the places in errors."""

import inspect
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scree import linalg

TYPES = "fdFD"
DENSE = sorted(set(linalg.__all__) - {"LinAlgError", "svds", "eigsh"})


def random(rng, shape, dtype):
    a = rng.normal(size=shape)
    return (a + 1j * rng.normal(size=shape) if dtype in "FD" else a).astype(dtype)


def adjoint(a):
    return a.mT.conj()


def assert_close(found, expected, condition=1):
    """Equal to some n·ε·condition of the largest entry, and of one type and shape."""
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    bound = 30 * condition * max(found.shape[-2:], default=1) * np.finfo(found.dtype).eps
    assert_allclose(found, expected, rtol=0, atol=bound * abs(expected).max(initial=0))


@pytest.mark.parametrize("name", DENSE)
def test_the_parameters_are_numpys(name):
    ours, theirs = (inspect.signature(getattr(m, name)).parameters for m in (linalg, np.linalg))
    assert [(p.name, p.kind) for p in ours.values()] == [(p.name, p.kind) for p in theirs.values()]


# Orders 2 to 4 have closed forms, and 1100 matrices make more than one run. A few matrices are
# solved in turn, and from 32 on they fill the lanes.
SHAPES = [
    (70, 70),
    (1100, 2, 2),
    (5, 7, 3, 3),
    (37, 4, 4),
    (3, 5, 5),
    (35, 1, 1),
    (33, 5, 5),
    (41, 8, 8),
    (19, 17, 17),
    (3, 33, 33),
    (1, 1),
]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", SHAPES)
def test_square_matrices_agree_with_numpy(rng, shape, dtype):
    a, n = random(rng, shape, dtype), shape[-1]
    u, s, vh = linalg.svd(a)
    assert_close(s, np.linalg.svdvals(a))
    assert_close(linalg.svdvals(a), s)
    assert_close(u * s[..., None, :] @ vh, a)

    w, v = linalg.eig(a)
    assert w.dtype == np.linalg.eigvals(a).dtype
    assert_close(a @ v, v * w[..., None, :])
    assert_close(linalg.eigvals(a), w)

    for part in "LU":
        w, v = linalg.eigh(a, part)
        assert_close(w, np.linalg.eigvalsh(a, part))
        assert_close(linalg.eigvalsh(a, part), w)
        half = np.tril(a, -1) if part == "L" else np.triu(a, 1)
        whole = half + adjoint(half) + a.real * np.eye(n, dtype=dtype)
        assert_close(v * w[..., None, :] @ adjoint(v), whole)

    a = (a / (4 * np.sqrt(n)) + 1.5 * np.eye(n)).astype(dtype)
    for b in (random(rng, n, dtype), random(rng, (*shape[:-1], 3), dtype)):
        assert_close(linalg.solve(a, b), np.linalg.solve(a, b))
    for name in ("inv", "pinv", "cond"):
        assert_close(getattr(linalg, name)(a), getattr(np.linalg, name)(a))
    tolerance = 30 * n * np.finfo(dtype).eps
    assert_allclose(linalg.det(a), np.linalg.det(a), rtol=tolerance)
    for ours, theirs in zip(linalg.slogdet(-a), np.linalg.slogdet(-a), strict=True):
        assert_allclose(ours, theirs, atol=tolerance, strict=True)

    positive = a @ adjoint(a)
    junk = np.triu(np.full((n, n), np.nan, dtype), 1)
    assert_close(linalg.cholesky(positive + junk), np.linalg.cholesky(positive))
    upper = linalg.cholesky(positive + junk.T, upper=True)
    assert_close(upper, np.linalg.cholesky(positive, upper=True))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    "shape", [(90, 20), (20, 90), (4, 6, 3), (4, 3, 6), (35, 6, 3), (35, 3, 6)]
)
def test_rectangular_matrices(rng, shape, dtype):
    a, (m, n), k = random(rng, shape, dtype), shape[-2:], min(shape[-2:])
    u, s, vh = linalg.svd(a)
    assert (u.shape[-2:], vh.shape[-2:]) == ((m, m), (n, n))
    assert_close(u[..., :k] * s[..., None, :] @ vh[..., :k, :], a)
    u, s, vh = linalg.svd(a, full_matrices=False)
    assert_close(u * s[..., None, :] @ vh, a)
    assert_close(linalg.pinv(a), np.linalg.pinv(a))
    for mode in ("reduced", "complete"):
        q, r = linalg.qr(a, mode)
        assert_close(q @ r, a)
        assert_close(abs(r), abs(np.linalg.qr(a, mode).R))
    assert_close(abs(linalg.qr(a, "r")), abs(np.linalg.qr(a, "r")))


@pytest.mark.parametrize("dtype", "dD")
@pytest.mark.parametrize("shape", [(7, 4), (150, 90), (9, 7, 4)])
def test_lapack_can_apply_the_raw_reflectors(rng, shape, dtype):
    from scipy.linalg import lapack

    a = random(rng, shape, dtype)
    h, tau = linalg.qr(a, "raw")
    if a.ndim == 3:
        a, h, tau, shape = a[-1], h[-1], tau[-1], shape[1:]
    q = (lapack.dorgqr if dtype == "d" else lapack.zungqr)(h.T, tau)[0]
    assert_close(q @ np.triu(h.T[: shape[1]]), a)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(("m", "n", "rank"), [(40, 7, 7), (7, 40, 7), (30, 20, 5)])
def test_least_squares_agrees_with_numpy(rng, m, n, rank, dtype):
    # Whole numbers, so that the rank is exact in either precision.
    a = (3 * random(rng, (m, rank), dtype)).round() @ (3 * random(rng, (rank, n), dtype)).round()
    b = random(rng, (m, 2), dtype)
    ours, theirs = linalg.lstsq(a, b), np.linalg.lstsq(a, b)
    assert ours[2] == theirs[2] == rank == linalg.matrix_rank(a)
    # Both solve in double precision, where x errs in proportion to the condition number.
    s = theirs[3]
    assert_close(ours[0], theirs[0], s[0] / s[rank - 1] if dtype in "dD" else 1)
    assert_close(ours[1], theirs[1])
    assert_close(ours[3], s)


def test_each_matrix_may_have_its_own_cutoff():
    a = np.broadcast_to(np.diag([1.0, 0.1]), (2, 2, 2))
    assert_allclose(linalg.pinv(a, [0.5, 0.01])[:, 1, 1], [0, 10])
    many = np.resize([0.5, 0.01, 0.01], 1000)
    found = linalg.pinv(np.broadcast_to(a[0], (1000, 2, 2)), many)
    assert_allclose(found[:, 1, 1], np.where(many < 0.1, 10, 0))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("n", [2, 3, 4, 9])
def test_a_matrix_is_singular_in_a_stack_just_when_it_is_alone(rng, n, dtype):
    a = random(rng, (64, n, n), dtype)
    a[::2, -1] = a[::2, 0]
    assert_array_equal(linalg.det(a) == 0, [linalg.det(each) == 0 for each in a])
    assert_array_equal(linalg.slogdet(a).sign == 0, linalg.det(a) == 0)
    assert_array_equal(linalg.matrix_rank(a), [linalg.matrix_rank(each) for each in a])


def test_one_side_is_broadcast_over_the_other(rng):
    a, b = rng.normal(size=(40, 5, 5)) + 9 * np.eye(5), rng.normal(size=(40, 5, 2))
    for left, right in [(a, b[0]), (a[0], b), (a[:, None], b), (a.astype("f"), b[0, :, 0])]:
        assert_close(linalg.solve(left, right), np.linalg.solve(left, right))


def layouts(a):
    spaced = np.zeros((len(a), 2 * a.shape[1], 3 * a.shape[2]), a.dtype)[:, ::-2, ::3]
    spaced[...] = a
    packed = np.zeros(a.shape, [("pad", "u1"), ("x", a.dtype)])["x"]
    packed[...] = a
    return spaced, packed, np.asfortranarray(a), a.astype(a.dtype.newbyteorder())


@pytest.mark.parametrize("dtype", "dF")
@pytest.mark.parametrize("n", [3, 19])
@pytest.mark.parametrize("name", ["svdvals", "eigvalsh", "eigvals", "inv"])
def test_the_layout_changes_nothing(rng, name, n, dtype):
    a, function = random(rng, (35, n, n), dtype) + 9 * np.eye(n, dtype=dtype), getattr(linalg, name)
    for other in layouts(a):
        assert_close(function(other), function(a))
        assert_close(function(other[2]), function(a[2]))
        assert_array_equal(other, a)


def test_a_strided_matrix_is_not_copied(rng):
    a = rng.normal(size=(40000, 20))[::-2, ::2]
    tracemalloc.start()
    linalg.svdvals(a)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < a.nbytes / 100


@pytest.mark.parametrize("n", [3, 6])
def test_an_error_names_the_matrix_and_the_entry(n):
    a = np.tile(np.eye(n), (4, 9, 1, 1))
    a[2, 3, 2, 1] = np.nan
    for name in set(DENSE) - {"solve", "lstsq"}:
        with pytest.raises(np.linalg.LinAlgError, match=r"\[2, 3\].*row 2, column 1"):
            getattr(linalg, name)(a)
    a[2, 3] = 0
    with pytest.raises(np.linalg.LinAlgError, match=r"Singular matrix.*\[2, 3\]"):
        linalg.solve(a, np.ones(n))
    with pytest.raises(np.linalg.LinAlgError, match=r"not positive definite.*\[2, 3\]"):
        linalg.cholesky(a)
    assert linalg.det(a)[2, 3] == 0
    assert linalg.slogdet(a).logabsdet[2, 3] == -np.inf


def test_the_raw_factorization_refuses_nan_too():
    with pytest.raises(np.linalg.LinAlgError, match="row 1, column 0"):
        linalg.qr([[1.0], [np.nan]], "r")


def test_a_nearly_singular_system_is_solved_as_numpy_solves_it():
    a = np.array([[1, 1], [1, 1 + 2**-52]])
    assert_allclose(linalg.inv(a), np.linalg.inv(a))
    assert_allclose(linalg.inv([a, a]), np.linalg.inv([a, a]))


def test_a_determinant_may_overflow():
    assert linalg.det(np.eye(3) * 1e200) == np.inf
    assert_array_equal(linalg.det([np.eye(3) * -1e200] * 2), -np.inf)


def test_a_result_that_cannot_be_held_is_a_memory_error():
    with pytest.raises(MemoryError):
        linalg.svd(np.broadcast_to(1.0, (2**28, 1)))
    with pytest.raises(MemoryError):
        linalg.inv(np.broadcast_to(np.eye(2), (2**52, 2, 2)))
