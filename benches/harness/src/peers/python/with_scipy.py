"""What NumPy and SciPy enter."""

import numpy
import scipy
import scipy.linalg
import scipy.sparse.linalg

VERSION = f"{scipy.__version__} with NumPy {numpy.__version__}, each on the OpenBLAS that it ships"


def svds(p, solver, **options):
    # svds squares its tolerance before it hands it to either solver.
    tol = p.accuracy["relative"] ** 0.5
    u, s, vt = scipy.sparse.linalg.svds(p.a, p.k, tol=tol, solver=solver, rng=0, **options)
    return s, u, vt.T


def arpack(p):
    return svds(p, "arpack")


def propack(p):
    # It does not restart, and its default of 10·k steps is too few for a flat spectrum.
    return svds(p, "propack", maxiter=max(10 * p.k, 600))


def eigsh(p):
    return scipy.sparse.linalg.eigsh(p.a, p.k, which="LA", tol=p.accuracy["relative"])


def svd(p):
    u, s, vt = numpy.linalg.svd(p.a, full_matrices=False)
    return s[: p.k], u[:, : p.k], vt[: p.k].T


def matrix_rank(p):
    return [numpy.linalg.matrix_rank(p.a)]


def cond(p):
    return [numpy.linalg.cond(p.a)]


def spectral_norm(p):
    return [numpy.linalg.norm(p.a, 2)]


def nuclear_norm(p):
    return [numpy.linalg.norm(p.a, "nuc")]


def null_space(p):
    return [], scipy.linalg.null_space(p.a, check_finite=False)


def orth(p):
    return [], scipy.linalg.orth(p.a)


def pinv(p):
    return [], scipy.linalg.pinv(p.a, check_finite=False)


def polar(p):
    return [], *scipy.linalg.polar(p.a)


def kabsch(p):
    u, _, vt = numpy.linalg.svd(p.a)
    rotation = u @ vt
    if numpy.linalg.det(rotation) < 0:
        rotation -= 2 * numpy.outer(u[:, -1], vt[-1])
    return [], rotation


def eigh(p):
    return scipy.linalg.eigh(p.a, p.b.reshape(p.shape, order=p.order), check_finite=False)


def svd_loop(p):
    gaps = numpy.isnan(p.a)
    filled = numpy.where(gaps, numpy.nanmean(p.a, axis=0), p.a)
    for _ in range(1000):
        u, s, vt = numpy.linalg.svd(filled, full_matrices=False)
        fills = ((u[:, : p.k] * s[: p.k]) @ vt[: p.k])[gaps]
        change = abs(fills - filled[gaps]).max()
        filled[gaps] = fills
        if change <= p.accuracy["absolute"]:
            break
    return [], filled


