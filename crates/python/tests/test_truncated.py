"""`svds` and `eigsh`, against SciPy's."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse import linalg as theirs
from scree import linalg

FORMS = [sparse.csr_array, sparse.coo_matrix, theirs.aslinearoperator, lambda a: a.toarray()]


def chain(n, dtype="d"):
    """A Hermitian matrix whose values are distinct, and of both signs."""
    off = np.full(n - 1, 0.3 + 0.4j if dtype in "FD" else 0.5)
    diagonal = np.linspace(-3, 3.4, n) ** 3 + np.linspace(-9, 9, n)
    return sparse.diags_array([off, diagonal, off.conj()], offsets=[-1, 0, 1]).tocsr().astype(dtype)


@pytest.mark.parametrize("name", ["svds", "eigsh"])
def test_the_parameters_are_scipys(name):
    ours, expected = (inspect.signature(getattr(m, name)).parameters for m in (linalg, theirs))
    for (found, default), (wanted, other) in zip(ours.items(), expected.items(), strict=False):
        assert (found, default.default) == (wanted, other.default)


@pytest.mark.parametrize("dtype", "fdFD")
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shape", [(400, 300), (300, 400)])
def test_svds(rng, shape, form, dtype):
    a = sparse.random_array(shape, density=0.03, dtype=dtype, rng=rng).tocsr()
    tolerance = 1e4 * np.finfo(dtype).eps
    u, s, vh = linalg.svds(form(a), 4, v0=np.ones(300), rng=3)
    assert (u.dtype, u.shape, vh.shape) == (dtype, (shape[0], 4), (4, shape[1]))
    assert_allclose(s, np.linalg.svdvals(a.toarray())[3::-1], rtol=tolerance, strict=True)
    assert_allclose(a @ vh.T.conj(), u * s, atol=10 * tolerance)


@pytest.mark.parametrize("wanted", [True, False, "u", "vh"])
@pytest.mark.parametrize("shape", [(40, 30), (30, 40)])
def test_the_smallest_triplets_and_which_are_returned(rng, shape, wanted):
    a = sparse.csr_array(rng.normal(size=shape))
    ours, expected = (
        m.svds(a, 3, which="SM", return_singular_vectors=wanted) for m in (linalg, theirs)
    )
    for found, other in zip(ours, expected, strict=True):
        assert (found is None) == (other is None)
        if found is not None:
            assert_allclose(abs(found), abs(other), atol=1e-7)


@pytest.mark.parametrize("dtype", "fdFD")
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("which", ["LM", "LA", "SA", "SM"])
def test_eigsh(form, which, dtype):
    a, tolerance = chain(300, dtype), 1e5 * np.finfo(dtype).eps
    every = np.linalg.eigvalsh(a.toarray())
    merit = {"LM": -abs(every), "SM": abs(every), "LA": -every, "SA": every}[which]
    w, v = linalg.eigsh(form(a), 5, which=which)
    assert_allclose(w, np.sort(every[merit.argsort()[:5]]), atol=tolerance / 100, strict=True)
    assert v.dtype == dtype
    assert_allclose(a @ v, v * w, atol=10 * tolerance)


CASES = [{"which": which} for which in ("LM", "SM", "LA", "SA", "BE")]
CASES += [{"sigma": 1.3, "which": which} for which in ("LM", "LA", "SA", "BE")]
CASES += [{"sigma": 1.3, "mode": "cayley"}]


@pytest.mark.parametrize("has_mass", [False, True])
@pytest.mark.parametrize("case", CASES, ids=str)
def test_eigsh_picks_and_orders_as_scipy_does(case, has_mass):
    a, mass = chain(60), sparse.diags_array(np.linspace(1, 1.2, 60)).tocsc() if has_mass else None
    w, v = linalg.eigsh(a, 5, mass, **case)
    assert_allclose(w, theirs.eigsh(a, 5, mass, ncv=59, **case)[0], atol=1e-9)
    assert_allclose(v.T @ (mass @ v if has_mass else v), np.eye(5), atol=1e-10)
    alone = [
        m.eigsh(a, 5, mass, ncv=59, return_eigenvectors=False, **case) for m in (linalg, theirs)
    ]
    # SciPy gives no order for the values near a shift.
    assert_allclose(*(np.sort(alone) if "sigma" in case else alone), atol=1e-9)


def test_an_operator_with_its_own_inverse():
    a = chain(2000)
    factors = theirs.splu((a - 1.3 * sparse.eye_array(2000)).tocsc())
    inverse = theirs.LinearOperator(a.shape, factors.solve, dtype=float)
    w, _ = linalg.eigsh(theirs.aslinearoperator(a), 4, sigma=1.3, OPinv=inverse)
    assert_allclose(w, theirs.eigsh(a, 4, sigma=1.3)[0])


def test_duplicate_entries_are_added_and_the_input_is_kept():
    a = sparse.csr_array(([1.0, 2, 3, 1], [1, 0, 0, 1], [0, 3, 4]), shape=(2, 2))
    assert_allclose(linalg.svds(a, 1)[1], np.linalg.svdvals([[5, 1], [0, 1]])[:1])
    assert_array_equal(a.indices, [1, 0, 0, 1])


def test_an_operators_exception_comes_through():
    calls = []

    def product(x):
        calls.append(x)
        return chain(500) @ x if len(calls) < 9 else 1 / 0

    with pytest.raises(ZeroDivisionError):
        linalg.eigsh(theirs.LinearOperator((500, 500), product, dtype=float))
    assert len(calls) == 9


def test_failures_are_scipys():
    with pytest.raises(theirs.ArpackNoConvergence):
        linalg.eigsh(chain(5000), maxiter=1)
    with pytest.raises(ValueError, match="`k` must be"):
        linalg.svds(chain(5))
    with pytest.raises(ValueError, match="square"):
        linalg.eigsh(np.ones((9, 8)))
    with pytest.raises(np.linalg.LinAlgError, match="not symmetric"):
        linalg.eigsh(sparse.triu(chain(50)))
