/* LAPACK's drivers on a Cortex-M4F, with no allocator. Define SVD, EIGEN, LU or CHOLESKY to call that
 * one. Each checks its answer in single precision, and with DOUBLE defined, in double. */
#include <scree_lapack.h>

#ifdef DOUBLE
typedef double real;
#define F(name) d##name##_
#define TOLERANCE 1e-13
#else
typedef float real;
#define F(name) s##name##_
#define TOLERANCE 1e-4f
#endif

#define EACH(i, n) for (int i = 0; i < (n); i++)

enum { N = 6, WORK = 2048 };
static const int n = N, one = 1, query = -1;

/* A positive definite matrix. */
static real entry(int i, int j) { return (real)1 / (1 + i + j) + (i == j ? i + 1 : 0); }

static int is_near(real x, real y) { return x - y <= TOLERANCE && y - x <= TOLERANCE; }

/* Whether A is X·diag(values)·Y, where entry (k, j) of Y is y[k·down + j·across]. */
static inline int rebuilds(const real *x, const real *values, const real *y, int down, int across) {
    EACH(j, N) EACH(i, N) {
        real sum = 0;
        EACH(k, N) sum += x[i + k * N] * values[k] * y[k * down + j * across];
        if (!is_near(sum, entry(i, j))) return 0;
    }
    return 1;
}

/* The right-hand sides are sums of rows, so the solutions are ones. */
static inline int is_ones(const real *x) {
    EACH(i, N) if (!is_near(x[i], 1)) return 0;
    return 1;
}

static real a[N * N], b[N], work[WORK];

static void load(void) {
    EACH(i, N) {
        b[i] = 0;
        EACH(j, N) b[i] += a[i + j * N] = entry(i, j);
    }
}

/* Takes the answer to a query, and marks the end of that much workspace. */
static inline int workspace(void) {
    int lwork = work[0] < WORK ? (int)work[0] : 0;
    work[lwork] = 7;
    return lwork;
}

int main(void) {
    int info, is_right = 1;
    (void)one, (void)query, (void)n, (void)info;
#ifdef SVD
    {
        real s[N], u[N * N], vt[N * N];
        int iwork[8 * N];
        load();
        F(gesdd)("A", &n, &n, a, &n, s, u, &n, vt, &n, work, &query, iwork, &info);
        int lwork = workspace();
        F(gesdd)("A", &n, &n, a, &n, s, u, &n, vt, &n, work, &lwork, iwork, &info);
        is_right &= info == 0 && work[lwork] == 7 && rebuilds(u, s, vt, 1, N);
    }
#endif
#ifdef EIGEN
    {
        real w[N];
        load();
        F(syev)("V", "U", &n, a, &n, w, work, &query, &info);
        int lwork = workspace();
        F(syev)("V", "U", &n, a, &n, w, work, &lwork, &info);
        is_right &= info == 0 && work[lwork] == 7 && w[0] < w[1] && rebuilds(a, w, a, N, 1);
    }
#endif
#ifdef LU
    {
        int pivots[N];
        load();
        F(gesv)(&n, &one, a, &n, pivots, b, &n, &info);
        is_right &= info == 0 && is_ones(b);
        F(gesv)(&n, &one, a, &one, pivots, b, &n, &info);
        is_right &= info == -4;
    }
#endif
#ifdef CHOLESKY
    load();
    F(posv)("L", &n, &one, a, &n, b, &n, &info);
    is_right &= info == 0 && is_ones(b);
#endif
    load();
    return !is_right;
}
