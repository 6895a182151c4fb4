/* What LAPACK's own test programs do not ask: letters in lower case, memory that must be left alone,
 * queries, NaN, a handler in C, threads and fork. `precision.h` has the checks for one type. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tgmath.h>
#include <unistd.h>

#include <scree_lapack.h>

#define CHECK(holds) \
    if (!(holds)) fprintf(stderr, "%s:%d in %s: not %s\n", __FILE__, __LINE__, __func__, #holds), exit(1)
#define EACH(i, n) for (int i = 0; i < (n); i++)
#define INT(n) (&(int){n})

static char blamed[7];
static int blamed_position;

void xerbla_(const char *name, const int *position, size_t length) {
    memcpy(blamed, name, length);
    blamed_position = *position;
}

static double uniform(unsigned *seed) {
    *seed = *seed * 1664525 + 1013904223;
    return (*seed >> 8) / 8388608.0 - 1;
}

#define COMPLEX 0
#define T float
#define R float
#define F(name) s##name
#include "precision.h"
#define T double
#define R double
#define F(name) d##name
#include "precision.h"
#undef COMPLEX
#define COMPLEX 1
#define T scree_complex_float
#define R float
#define F(name) c##name
#include "precision.h"
#define T scree_complex_double
#define R double
#define F(name) z##name
#include "precision.h"

/* Large enough to use threads. */
enum { LARGE = 260 };

static void *large_values(void *values) {
    unsigned seed = 1;
    double *a = dnoise(LARGE, LARGE, LARGE, &seed), *work = malloc(8 * LARGE * sizeof *work);
    int info;
    dgesdd_("N", INT(LARGE), INT(LARGE), a, INT(LARGE), values, NULL, INT(1), NULL, INT(1), work,
            INT(8 * LARGE), NULL, &info);
    CHECK(info == 0);
    free(a), free(work);
    return NULL;
}

/* Children are forked while the other threads are at work. All must get the same bits. */
static void threads_and_forks(void) {
    static double values[5][LARGE];
    pthread_t threads[4];
    large_values(values[4]);
    EACH(k, 4) CHECK(pthread_create(&threads[k], NULL, large_values, values[k]) == 0);
    EACH(k, 4) if (fork() == 0) {
        alarm(60);
        large_values(values[0]);
        _exit(memcmp(values[0], values[4], sizeof values[0]) != 0);
    }
    EACH(k, 4) {
        int status;
        CHECK(wait(&status) > 0 && status == 0);
        CHECK(pthread_join(threads[k], NULL) == 0 && memcmp(values[k], values[4], sizeof values[0]) == 0);
    }
}

/* A float has too few digits for this length, which must be rounded up. */
static void a_long_workspace(void) {
    float length;
    int n = 3001, integers, info;
    ssyevd_("V", "L", &n, NULL, &n, NULL, &length, INT(-1), &integers, INT(1), &info);
    CHECK(info == 0 && (long)length >= 1 + 6L * n + 2L * n * n && integers == 3 + 5 * n);
}

int main(void) {
    alarm(300);
    sall(), dall(), call(), zall();
    a_long_workspace();
    threads_and_forks();
    return 0;
}
