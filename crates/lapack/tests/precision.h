/* The checks of `drivers.c` for the scalar T, whose real type is R. F(name) has that type's prefix. */
#if COMPLEX
#define RWORK (R[4096]){0},
#define HE(name) F(he##name)
#else
#define RWORK
#define HE(name) F(sy##name)
#endif
#define NEAR(x, y) (fabs((x) - (y)) <= (sizeof(R) == 4 ? 1e-4 : 1e-12) * (1 + fabs(y)))

/* The rows between m and `ld` hold NaN, which spoils any result that reads them. */
static T *F(noise)(int m, int n, int ld, unsigned *seed) {
    T *a = malloc(ld * n * sizeof *a);
    EACH(j, n) EACH(i, ld) {
        double re = uniform(seed), im = uniform(seed);
        a[i + j * ld] = i < m ? (T)(re + I * im) : NAN;
    }
    return a;
}

static T *F(copied)(const T *a, int count) { return memcpy(malloc(count * sizeof *a), a, count * sizeof *a); }

static int F(is_padded)(const T *a, int m, int n, int ld) {
    EACH(j, n) EACH(i, ld) if ((i >= m) != !!isnan(creal(a[i + j * ld]))) return 0;
    return 1;
}

/* A dominant Hermitian matrix, and in `stored` one triangle of it, with NaN in the other and noise in the
 * imaginary parts of the diagonal. */
static T *F(definite)(int n, int ld, char uplo, T **stored, unsigned *seed) {
    T *a = F(noise)(n, n, ld, seed);
    *stored = F(copied)(a, ld * n);
    EACH(j, n) EACH(i, j + 1) {
        a[i + j * ld] = i < j ? conj(a[j + i * ld]) : creal(a[i + j * ld]) + n + 1;
        (*stored)[i + j * ld] = i == j ? (*stored)[i + j * ld] + (n + 1) : uplo == 'u' ? a[i + j * ld] : NAN;
        if (i < j && uplo == 'u') (*stored)[j + i * ld] = NAN;
    }
    return a;
}

static void F(svd)(int m, int n) {
    unsigned seed = 1;
    int k = m < n ? m : n, ld = m + n + 1, info;
    T *a = F(noise)(m, n, ld, &seed), *over = F(copied)(a, ld * n), length;
    T *other = F(noise)(k, k, ld, &seed), *u = m < n ? other : NULL, *vt = m < n ? NULL : other;
    R s[k];
    F(gesdd_)("o", &m, &n, NULL, &ld, NULL, NULL, &ld, NULL, &ld, &length, INT(-1), RWORK NULL, &info);
    int lwork = creal(length);
    T *work = malloc(lwork * sizeof *work);
    F(gesdd_)("o", &m, &n, over, &ld, s, u, &ld, vt, &ld, work, &lwork, RWORK NULL, &info);
    CHECK(info == 0 && work[0] == length && F(is_padded)(over, m, n, ld) && F(is_padded)(other, k, k, ld));
    u = u ? u : over, vt = vt ? vt : over;
    EACH(j, n) EACH(i, m) {
        T sum = 0;
        EACH(l, k) sum += u[i + l * ld] * s[l] * vt[l + j * ld];
        CHECK(NEAR(sum, a[i + j * ld]));
    }

    a[m - 1] = NAN;
    F(gesdd_)("n", &m, &n, a, &ld, s, NULL, INT(1), NULL, INT(1), work, &lwork, RWORK NULL, &info);
    CHECK(info == -4 && isnan(s[0]) && blamed_position == 0);
    F(gesvd_)("n", "n", &m, &n, a, &ld, s, NULL, INT(1), NULL, INT(1), work, &lwork, RWORK &info);
    CHECK(info > 0);
    free(a), free(over), free(other), free(work);
}

static void F(symmetric)(int n, char uplo) {
    unsigned seed = 2;
    int ld = n + 2, lwork = 26 * n, found, info, iwork[10 * n];
    T *stored, *a = F(definite)(n, ld, uplo, &stored, &seed), *z = F(copied)(stored, ld * n), work[lwork];
    R w[n], some[n];
    HE(ev_)("v", &uplo, &n, z, &ld, w, work, &lwork, RWORK &info);
    CHECK(info == 0 && F(is_padded)(z, n, n, ld));
    EACH(j, n) EACH(i, n) {
        T sum = 0;
        EACH(l, n) sum += a[i + l * ld] * z[l + j * ld];
        CHECK(NEAR(sum / w[j], z[i + j * ld]) && (j == 0 || w[j - 1] <= w[j]));
    }

#if COMPLEX
#define SIZED_WORK work, &lwork, RWORK INT(4096), iwork, INT(10 * n)
#else
#define SIZED_WORK work, &lwork, iwork, INT(10 * n)
#endif
    /* Two vectors, into an array that has room for no more. */
    T *two = F(noise)(n, 2, ld, &seed);
    HE(evr_)("v", "i", &uplo, &n, stored, &ld, NULL, NULL, INT(2), INT(3), &(R){0}, &found, some, two, &ld,
             (int[4]){0}, SIZED_WORK, &info);
    CHECK(info == 0 && found == 2 && F(is_padded)(two, n, 2, ld));
    EACH(j, 2) {
        T cosine = 0;
        EACH(i, n) cosine += conj(two[i + j * ld]) * z[i + (j + 1) * ld];
        CHECK(NEAR(some[j], w[j + 1]) && NEAR(fabs(cosine), 1.0));
    }

    /* An interval has its upper end, and not its lower one. */
    EACH(j, n) EACH(i, n) a[i + j * ld] = i == j ? j : 0;
    HE(evr_)("n", "v", &uplo, &n, a, &ld, &(R){0}, &(R){2}, NULL, NULL, &(R){0}, &found, some, NULL, INT(1),
             NULL, SIZED_WORK, &info);
    CHECK(info == 0 && found == 2 && some[0] == 1 && some[1] == 2);
#undef SIZED_WORK

    a[0] = NAN;
    HE(ev_)("n", &uplo, &n, a, &ld, w, work, &lwork, RWORK &info);
    CHECK(info > 0 && isnan(w[0]));
    free(a), free(stored), free(z), free(two);
}

/* Every entry of every eigenvector of a cyclic shift has the same size. */
static void F(general)(int n) {
    unsigned seed = 3;
    int ld = n + 1, lwork = 4 * n, info;
    T *a = F(noise)(n, n, ld, &seed), *v = F(noise)(n, n, ld, &seed), work[lwork], w[2 * n];
    EACH(j, n) EACH(i, n) a[i + j * ld] = i == (j + 1) % n;
#if COMPLEX
#define VALUES w
#else
#define VALUES w, w + n
#endif
    F(geev_)("n", "v", &n, a, &ld, VALUES, NULL, INT(1), v, &ld, work, &lwork, RWORK &info);
    CHECK(info == 0 && F(is_padded)(v, n, n, ld));
    EACH(j, n) {
        R im = COMPLEX ? 0 : creal(w[n + j]), largest = 0, largest_real = 0;
        if (im < 0) continue;
        double _Complex x[n], value = w[j] + I * im;
        EACH(i, n) x[i] = v[i + j * ld] + (im > 0 ? I * v[i + (j + 1) * ld] : 0);
        EACH(i, n) {
            CHECK(NEAR(value * x[(i + 1) % n], x[i]));
            largest = fmax(largest, fabs(x[i]));
            if (cimag(x[i]) == 0) largest_real = fmax(largest_real, fabs(x[i]));
        }
        CHECK(largest_real >= largest * (1 - (sizeof(R) == 4 ? 2.4e-7 : 4.5e-16)));
    }
    a[1] = NAN;
    F(geev_)("n", "n", &n, a, &ld, VALUES, NULL, INT(1), NULL, INT(1), work, &lwork, RWORK &info);
    CHECK(info > 0);
#undef VALUES
    free(a), free(v);
}

/* The singular values are 2, 1 and 1/1000, and the residual of the full fit has length 5. */
static void F(fit)(R rcond, int expected_rank) {
    T a[15] = {[1] = 1, [5] = 2, [12] = 1e-3}, b[5] = {2, 7, 1e-3, 3, 4}, work[2000];
    R s[3];
    int rank, info, iwork[100];
    F(gelsd_)(INT(5), INT(3), INT(1), a, INT(5), b, INT(5), s, &rcond, &rank, work, INT(2000), RWORK iwork, &info);
    CHECK(info == 0 && rank == expected_rank && NEAR(s[0], 2.0) && NEAR(s[2], 1e-3) && iwork[0] >= 33);
    CHECK(NEAR(b[0], 7.0) && NEAR(b[1], 1.0) && NEAR(b[2], rank == 3 ? 1.0 : 0.0));
    CHECK(rank < 3 || NEAR(hypot(fabs(b[3]), fabs(b[4])), 5.0));
}

static void F(check_solution)(int n, int ld, const T *a, const T *x, const T *b) {
    EACH(i, n) {
        T sum = 0;
        EACH(l, n) sum += a[i + l * ld] * x[l];
        CHECK(NEAR(sum, b[i]));
    }
}

static void F(systems)(int n, char uplo) {
    unsigned seed = 4;
    int ld = n + 3, pivots[n], info, last = n - 1;
    T *stored, *a = F(definite)(n, ld, uplo, &stored, &seed), *b = F(noise)(n, 2, ld, &seed);
    T *factor = F(copied)(stored, ld * n), *x = F(copied)(b, 2 * ld);
    F(posv_)(&uplo, &n, INT(2), factor, &ld, x, &ld, &info);
    CHECK(info == 0 && F(is_padded)(x, n, 2, ld));
    EACH(k, ld * n) CHECK(isnan(creal(factor[k])) == isnan(creal(stored[k])));
    F(check_solution)(n, ld, a, x + ld, b + ld);

    /* The first leading block that is not definite may be one that holds a NaN. */
    stored[uplo == 'u' ? last * ld : last] = NAN;
    memcpy(factor, stored, ld * n * sizeof *a);
    F(potrf_)(&uplo, &n, factor, &ld, &info);
    CHECK(info == n);
    stored[1 + ld] = -1;
    F(potrf_)(&uplo, &n, stored, &ld, &info);
    CHECK(info == 2);

    /* A NaN in one right-hand side stays there. */
    memcpy(factor, a, ld * n * sizeof *a), memcpy(x, b, 2 * ld * sizeof *x);
    x[0] = NAN;
    F(gesv_)(&n, INT(2), factor, &ld, pivots, x, &ld, &info);
    CHECK(info == 0 && isnan(creal(x[0])) && F(is_padded)(factor, n, n, ld));
    F(check_solution)(n, ld, a, x + ld, b + ld);
    memcpy(x, b, ld * sizeof *x);
    F(getrs_)("c", &n, INT(1), factor, &ld, pivots, x, &ld, &info);
    F(check_solution)(n, ld, a, x, b);

    /* NaN and infinity reach U, wherever they are. */
    EACH(place, 4) {
        memcpy(factor, a, ld * n * sizeof *a);
        if (place == 3) EACH(i, n) factor[i + ld] = NAN;
        else factor[place * last / 2] = place == 0 ? INFINITY : NAN;
        F(getrf_)(&n, &n, factor, &ld, pivots, &info);
        CHECK(info >= 0);
        T product = 1;
        EACH(k, n) {
            CHECK(k < pivots[k] && pivots[k] <= n);
            product *= 0 * factor[k + k * ld];
        }
        CHECK(isnan(creal(product)));
    }

    pivots[0] = n + 1;
    F(getrs_)("n", &n, INT(1), a, &ld, pivots, x, &ld, &info);
    CHECK(info == -6 && blamed_position == 6);
    F(gesv_)(&n, INT(1), a, &last, pivots, x, &ld, &info);
    CHECK(info == -4 && blamed_position == 4 && strcmp(blamed + 1, "GESV ") == 0);
    blamed_position = 0;
    free(a), free(b), free(stored), free(factor), free(x);
}

static void F(all)(void) {
    F(svd)(7, 4), F(svd)(4, 7), F(svd)(150, 20), F(svd)(20, 150), F(svd)(40, 40);
    F(symmetric)(4, 'u'), F(symmetric)(4, 'l'), F(symmetric)(45, 'u'), F(symmetric)(45, 'l');
    F(general)(5), F(general)(12), F(general)(90);
    F(fit)(-1, 3), F(fit)(4e-4, 3), F(fit)(6e-4, 2);
    F(systems)(3, 'u'), F(systems)(8, 'l'), F(systems)(37, 'u'), F(systems)(430, 'l'), F(systems)(430, 'u');
}

#undef T
#undef R
#undef F
#undef HE
#undef RWORK
#undef NEAR
