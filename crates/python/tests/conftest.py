"""Seeded data that several modules use."""

import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def table(rng):
    """300 rows of 6 correlated columns, in different units and far from zero."""
    mixed = rng.normal(size=(300, 6)) * [8, 4, 2, 1, 0.5, 0.2] @ rng.normal(size=(6, 6))
    return mixed * [1, 10, 0.1, 1, 3, 1] + [100, -5, 0, 7, 1e3, 2]
