"""The limit on the threads of one call. It holds for the whole process."""

import operator
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from . import _native

_limit: int | None = None


def set_threads(count: int | None) -> None:
    """Lets each call use at most `count` threads, or with None all. Results keep their bits."""
    global _limit
    if count is not None and operator.index(count) < 1:
        raise ValueError(f"the number of threads must be at least 1, not {count}")
    _native.limit_threads(sys.maxsize if count is None else count)
    _limit = count


def get_threads() -> int:
    """The number of threads that a large call would use now."""
    return _native.thread_count()


@contextmanager
def thread_limit(count: int | None) -> Iterator[None]:
    """`set_threads` for the length of a `with` block."""
    before = _limit
    set_threads(count)
    try:
        yield
    finally:
        set_threads(before)


# joblib and Dask tell their workers how many threads to use in this way.
_asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
if _asked.isdecimal() and int(_asked) > 0 and "RAYON_NUM_THREADS" not in os.environ:
    set_threads(min(int(_asked), sys.maxsize))
