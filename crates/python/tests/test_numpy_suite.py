"""NumPy's own tests of these functions, from the installed package, with ours in their place."""

import numpy as np
import pytest
import scree.linalg
from numpy.linalg.tests import test_deprecations, test_linalg, test_regression

NAMES = set(scree.linalg.__all__) - {"LinAlgError", "svds", "eigsh"}
# Those whose subject is another function. Every other test in the three modules is run.
OTHERS = ("Norm", "norm", "MatrixPower", "MultiDot", "Tensor", "tensordot", "Outer", "xerbla")
OTHERS += ("sdot", "blas64", "diagonal", "trace", "cross", "matmul", "matrix_transpose", "openblas")


def is_other(name):
    return any(other in name for other in OTHERS)


for module in (test_linalg, test_regression, test_deprecations):
    for name, test in vars(module).items():
        if name.startswith(("Test", "test_")) and not is_other(name):
            globals()[name] = test
del test

# These ask for single-precision results to within an ulp or a few, which NumPy meets by widening
# to double. Scree solves in single. The manual lists them.
NEED_WIDENING = {
    ("TestCond", "test_sq_cases"),
    ("TestCond", "test_generalized_sq_cases"),
    ("TestLstsq", "test_sq_cases"),
    ("TestQR", "test_mode_all_but_economic"),
}
DOUBLE_CASES = [case for case in test_linalg.CASES if np.asarray(case.a).dtype.char not in "fF"]


class TestCondInDouble(test_linalg.CondCases):
    TEST_CASES = DOUBLE_CASES


class TestLstsqInDouble(test_linalg.LstsqCases):
    TEST_CASES = DOUBLE_CASES


@pytest.fixture(autouse=True)
def ours_in_their_place(monkeypatch, request):
    if request.cls is test_regression.TestRegression and is_other(request.node.name):
        pytest.skip("its subject is another function")
    if (getattr(request.cls, "__name__", None), request.node.name) in NEED_WIDENING:
        request.applymarker(pytest.mark.xfail(reason="single precision", raises=AssertionError))
    for name in NAMES:
        for module in (np.linalg, test_linalg, test_regression, test_deprecations):
            if hasattr(module, name):
                monkeypatch.setattr(module, name, getattr(scree.linalg, name))


def test_they_are_replaced():
    assert test_linalg.linalg.svd is scree.linalg.svd
    assert test_linalg.matrix_rank is scree.linalg.matrix_rank
