"""`scree.linalg` beside `numpy.linalg`, and beside the same call made from Rust.

Rounds are interleaved, and each contender's best counts. NumPy gets the better of one thread and
all. Small sizes rotate through several inputs. Results are compared before they are timed.
"""

import time
from statistics import geometric_mean

import numpy as np
import scree
from scree import _native
from threadpoolctl import ThreadpoolController

SHAPES = ["12", "50", "200", "600", "10000x3", "2000x8", "200x24"]


def product(found):
    return found[0] @ found[1]


# Whether each function takes a positive definite matrix, and a unique form of its result.
CALLS = {
    "svd": (False, lambda f: f.U * f.S[..., None, :] @ f.Vh),
    "svdvals": (False, np.asarray),
    "eigh": (True, lambda e: e[1] * e[0][..., None, :] @ e[1].mT),
    "eigvalsh": (True, np.asarray),
    "eig": (False, lambda e: e[1] * e[0][..., None, :] @ np.linalg.inv(e[1])),
    "eigvals": (False, lambda w: np.sort(abs(w))),
    "qr": (False, product),
    "cholesky": (True, np.asarray),
    "solve": (False, np.asarray),
    "inv": (False, np.asarray),
    "det": (False, np.asarray),
    "slogdet": (False, np.asarray),
    "lstsq": (False, lambda fit: fit[0]),
    "pinv": (False, np.asarray),
    "matrix_rank": (False, np.asarray),
    "cond": (False, np.asarray),
}
WITH_A_RUST_CALL = set(CALLS) - {"lstsq", "cond"}


def inputs(name, shape):
    *count, n = shape
    rng = np.random.default_rng(n)
    for _ in range(8 if not count and n < 100 else 1):
        # This scale keeps the determinant in range.
        a = rng.normal(size=(*count, n, n)) * np.sqrt(np.e / n)
        a = a @ a.mT + np.eye(n) if CALLS[name][0] else a
        yield (a, rng.normal(size=(*count, n, 1))) if name in ("solve", "lstsq") else (a,)


def timed(function, cases, repeats):
    start = time.perf_counter()
    for _ in range(repeats):
        for case in cases:
            function(*case)
    return (time.perf_counter() - start) / (repeats * len(cases))


def overhead(name, cases, repeats, rounds):
    """The time of the Rust call, and what Python adds to it.

    That is small beside a machine's drift, so it is the median of differences between neighbours.
    """
    ours, pairs = getattr(scree.linalg, name), [(case[0], case[name == "solve"]) for case in cases]
    python, rust = np.transpose(
        [
            (timed(ours, cases, repeats), _native.seconds_in_rust(name, pairs, repeats))
            for _ in range(rounds)
        ]
    )
    return np.median(rust), np.median(python - rust)


def row(name, shape, rounds, blas):
    """The seconds of Scree and of NumPy; then those of `overhead`, if the Rust call is timed."""
    cases, unique = list(inputs(name, shape)), CALLS[name][1]
    ours, theirs = getattr(scree.linalg, name), getattr(np.linalg, name)
    extra = (False,) if name == "svd" else ()
    cases = [case + extra for case in cases]
    with blas.limit(limits=1):
        found, expected = unique(ours(*cases[0])), unique(theirs(*cases[0]))
    np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-8 * np.max(abs(expected)))
    repeats = max(int(0.003 / (timed(ours, cases, 1) * len(cases))), 1)
    best, pair = np.full(2, np.nan), (np.nan, np.nan)
    if name in WITH_A_RUST_CALL and len(shape) == 1:
        pair = overhead(name, cases, repeats, 3 * rounds)
    for _ in range(rounds):
        timed(ours, cases, repeats)  # This wakes the threads, and warms the caches.
        times = [timed(ours, cases, repeats), np.nan]
        with blas.limit(limits=1):
            times[1] = timed(theirs, cases, repeats)
        if shape[-1] >= 100:
            times[1] = min(times[1], timed(theirs, cases, repeats))
            time.sleep(0.12)  # Its threads spin for this long.
        best = np.fmin(best, times)
    return np.array([*best, *pair])


def race(names, shapes, rounds):
    blas, ratios, late = ThreadpoolController(), {}, []
    print(f"f64 in C order, {scree.get_threads()} threads, NumPy {np.__version__}; times in µs\n")
    print("| Function | Shape | Scree | NumPy | Ratio | From Rust | Added |")
    print("|---" * 7 + "|")
    for name in names:
        for shape in shapes:
            if name == "lstsq" and len(shape) > 1:
                continue
            ours, theirs, rust, more = 1e6 * row(name, shape, rounds, blas)
            label = "×".join(map(str, (*shape, shape[-1])))
            ratios[name, label, len(shape) > 1] = theirs / ours
            added = " | " if np.isnan(rust) else f"{rust:.1f} | {more:+.1f}"
            print(
                f"| {name} | {label} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.2f} | {added} |"
            )
            if more > 0.05 * rust + 2:
                late.append(f"{name} {label}")
    print()
    for title, kinds in (("Single", [False]), ("Stacks", [True]), ("All", [False, True])):
        if part := {key: ratio for key, ratio in ratios.items() if key[2] in kinds}:
            worst, mean = min(part, key=part.get), geometric_mean(part.values())
            print(f"{title}: geometric mean {mean:.2f}, least {part[worst]:.2f}", *worst[:2])
    print("Over 5% and 2 µs behind the Rust call:", ", ".join(late) or "none")
