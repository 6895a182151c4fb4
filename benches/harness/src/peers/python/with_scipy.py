"""What NumPy and SciPy enter."""

import numpy
import scipy
import scipy.linalg
import scipy.sparse.linalg

VERSION = f"{scipy.__version__} with NumPy {numpy.__version__}, each on the OpenBLAS that it ships"


def svds(p, solver, **options):
    # svds squares its tolerance before it hands it to either solver.
    tol = p.accuracy["relative"] ** 0.5
    # PROPACK does not restart, and its default of 10·k steps is too few for a flat spectrum.
    steps = max(10 * p.k, 600) if solver == "propack" else None
    return scipy.sparse.linalg.svds(p.a, p.k, tol=tol, maxiter=steps, solver=solver, rng=0, **options)


def arpack(p):
    u, s, vt = svds(p, "arpack")
    return s, u, vt.T


def propack(p):
    u, s, vt = svds(p, "propack")
    return s, u, vt.T


def arpack_norm(p):
    return [svds(p, "arpack", return_singular_vectors=False)]


def propack_norm(p):
    return [svds(p, "propack", return_singular_vectors=False)]


def eigsh(p):
    return scipy.sparse.linalg.eigsh(p.a, p.k, which="LA", tol=p.accuracy["relative"])


def eigsh_near_zero(p):
    return scipy.sparse.linalg.eigsh(p.a, p.k, sigma=0)


def eigh_subset(p):
    n = p.shape[0]
    return scipy.linalg.eigh(p.a, subset_by_index=[n - p.k, n - 1], check_finite=False)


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


def normal_equations(p):
    gram = p.a.T @ p.a
    gram.flat[:: len(gram) + 1] += 1
    factor = scipy.linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)
    return [], scipy.linalg.cho_solve(factor, p.a.T @ p.b, check_finite=False)


def qr(p):
    return [], *scipy.linalg.qr(p.a, mode="economic", check_finite=False)


def add(p):
    return [], p.a + p.b.reshape(p.shape, order=p.order)


def double(p):
    return [], 2 * p.a


def copy(p):
    return [], p.a.copy("K")


def frobenius_norm(p):
    return [numpy.linalg.norm(p.a)]


def one_norm(p):
    return [numpy.linalg.norm(p.a, 1)]


def compressed(a):
    return a.data, a.indices, numpy.diff(a.indptr)


def transpose(p):
    return compressed(p.a.T.tocsr())


def from_triplets(p):
    # The order is that of `shuffled` on Scree's side.
    entries = p.a.tocoo()
    order = numpy.argsort(numpy.arange(p.a.nnz, dtype="u4") * numpy.uint32(0x9E3779B9))
    triplets = entries.data[order], (entries.row[order], entries.col[order])
    return lambda _: compressed(scipy.sparse.csr_array(triplets, p.shape))
