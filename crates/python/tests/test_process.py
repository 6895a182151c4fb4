"""Sharing a process: the GIL, Ctrl-C, threads, fork, and what is imported."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
import scree
from numpy.testing import assert_array_equal
from scree import linalg


def python(code, **environment):
    inherited = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, env=inherited | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_another_thread_runs_during_a_call(rng):
    a, go, seen, is_inside = rng.normal(size=(600, 600)), threading.Event(), [], False
    other = threading.Thread(target=lambda: (go.wait(), seen.append(is_inside)))
    interval = sys.getswitchinterval()
    other.start()
    # This thread now gives up the GIL only if a call releases it.
    sys.setswitchinterval(1000)
    try:
        go.set()
        is_inside = True
        for _ in range(50):
            if not seen:
                linalg.svd(a)
        is_inside = False
    finally:
        sys.setswitchinterval(interval)
    other.join()
    assert seen == [True]


def endless_imputation(rng):
    x = rng.normal(size=(2000, 60))
    x[rng.random(x.shape) < 0.6] = np.nan
    imputer = scree.Imputer("low-rank", rank=25, tol=1e-300, max_iter=10**9)
    return lambda: imputer.fit(x)


def endless_pca(rng):
    x = np.lib.stride_tricks.sliding_window_view(rng.normal(size=10**7), 600)
    pca = scree.PCA()
    return lambda: pca.fit(x)


def endless_stack(rng):
    a = np.broadcast_to(rng.normal(size=(200, 200)), (10**7, 200, 200))
    return lambda: linalg.det(a)


@pytest.mark.parametrize("prepare", [endless_imputation, endless_pca, endless_stack])
def test_ctrl_c_stops_a_long_call(rng, prepare):
    call = prepare(rng)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            call()
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)


def test_the_threads_can_be_limited_and_change_no_bit(rng):
    a, stack, all_threads = (
        rng.normal(size=(300, 300)),
        rng.normal(size=(5000, 3, 3)),
        scree.get_threads(),
    )
    with scree.thread_limit(1):
        assert scree.get_threads() == 1
        alone = linalg.svd(a).U, linalg.svd(stack).U
    assert scree.get_threads() == all_threads
    assert_array_equal(linalg.svd(a).U, alone[0])
    assert_array_equal(linalg.svd(stack).U, alone[1])
    with pytest.raises(ValueError, match="at least 1"):
        scree.set_threads(0)


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
def test_a_limit_of_one_from_the_environment_starts_no_thread():
    code = """
import os, numpy, scree
before = os.listdir("/proc/self/task")
scree.linalg.svd(numpy.random.rand(300, 300))
print(scree.get_threads(), os.listdir("/proc/self/task") == before)
"""
    assert python(code, OMP_NUM_THREADS="1") == "1 True"


@pytest.mark.skipif(sys.platform == "win32", reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_the_same_bits(rng):
    a = rng.normal(size=(300, 300))
    for _ in range(3):
        expected = linalg.svdvals(a)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            for found in pool.map_async(linalg.svdvals, [a] * 4).get(timeout=120):
                assert_array_equal(found, expected)


def test_only_numpy_is_needed():
    code = """
import sys
sys.modules.update(sklearn=None, scipy=None, dask=None)
import scree
print(scree.linalg.det([[2, 0], [0, 3]]))
try:
    scree.PCA
except ImportError as error:
    print(error)
"""
    assert python(code) == "6.0\nscree.PCA needs scikit-learn: install scree-linalg[sklearn]"
