/* LAPACK's drivers, computed by Scree.
 *
 * These are the Fortran symbols: matrices are column-major, every argument is a pointer, and integers
 * have 32 bits. The arguments mean what LAPACK's reference documentation says. The lengths that Fortran
 * passes after them for each letter are not read, so they are not declared.
 *
 * An illegal argument is reported to `void xerbla_(const char *name, const int *position, size_t length)`
 * if the program has one.
 */
#ifndef SCREE_LAPACK_H
#define SCREE_LAPACK_H

/* `info` when memory runs out, and after a bug in Scree. */
#define SCREE_LAPACK_OUT_OF_MEMORY (-1010)
#define SCREE_LAPACK_INTERNAL_ERROR (-1000)

#ifdef __cplusplus
#include <complex>
typedef std::complex<float> scree_complex_float;
typedef std::complex<double> scree_complex_double;
extern "C" {
#elif defined(_MSC_VER) || defined(__STDC_NO_COMPLEX__)
typedef struct { float re, im; } scree_complex_float;
typedef struct { double re, im; } scree_complex_double;
#else
typedef float _Complex scree_complex_float;
typedef double _Complex scree_complex_double;
#endif

/* The singular value decomposition. */
void sgesdd_(const char *jobz, const int *m, const int *n, float *a, const int *lda, float *s,
    float *u, const int *ldu, float *vt, const int *ldvt, float *work, const int *lwork, int *iwork,
    int *info);
void dgesdd_(const char *jobz, const int *m, const int *n, double *a, const int *lda, double *s,
    double *u, const int *ldu, double *vt, const int *ldvt, double *work, const int *lwork,
    int *iwork, int *info);
void cgesdd_(const char *jobz, const int *m, const int *n, scree_complex_float *a, const int *lda,
    float *s, scree_complex_float *u, const int *ldu, scree_complex_float *vt, const int *ldvt,
    scree_complex_float *work, const int *lwork, float *rwork, int *iwork, int *info);
void zgesdd_(const char *jobz, const int *m, const int *n, scree_complex_double *a, const int *lda,
    double *s, scree_complex_double *u, const int *ldu, scree_complex_double *vt, const int *ldvt,
    scree_complex_double *work, const int *lwork, double *rwork, int *iwork, int *info);

/* The same, with a job for each side. */
void sgesvd_(const char *jobu, const char *jobvt, const int *m, const int *n, float *a,
    const int *lda, float *s, float *u, const int *ldu, float *vt, const int *ldvt, float *work,
    const int *lwork, int *info);
void dgesvd_(const char *jobu, const char *jobvt, const int *m, const int *n, double *a,
    const int *lda, double *s, double *u, const int *ldu, double *vt, const int *ldvt, double *work,
    const int *lwork, int *info);
void cgesvd_(const char *jobu, const char *jobvt, const int *m, const int *n,
    scree_complex_float *a, const int *lda, float *s, scree_complex_float *u, const int *ldu,
    scree_complex_float *vt, const int *ldvt, scree_complex_float *work, const int *lwork,
    float *rwork, int *info);
void zgesvd_(const char *jobu, const char *jobvt, const int *m, const int *n,
    scree_complex_double *a, const int *lda, double *s, scree_complex_double *u, const int *ldu,
    scree_complex_double *vt, const int *ldvt, scree_complex_double *work, const int *lwork,
    double *rwork, int *info);

/* Eigenvalues and vectors of a symmetric or Hermitian matrix. */
void ssyev_(const char *jobz, const char *uplo, const int *n, float *a, const int *lda, float *w,
    float *work, const int *lwork, int *info);
void dsyev_(const char *jobz, const char *uplo, const int *n, double *a, const int *lda, double *w,
    double *work, const int *lwork, int *info);
void cheev_(const char *jobz, const char *uplo, const int *n, scree_complex_float *a,
    const int *lda, float *w, scree_complex_float *work, const int *lwork, float *rwork, int *info);
void zheev_(const char *jobz, const char *uplo, const int *n, scree_complex_double *a,
    const int *lda, double *w, scree_complex_double *work, const int *lwork, double *rwork,
    int *info);

/* The same, with other workspaces. */
void ssyevd_(const char *jobz, const char *uplo, const int *n, float *a, const int *lda, float *w,
    float *work, const int *lwork, int *iwork, const int *liwork, int *info);
void dsyevd_(const char *jobz, const char *uplo, const int *n, double *a, const int *lda, double *w,
    double *work, const int *lwork, int *iwork, const int *liwork, int *info);
void cheevd_(const char *jobz, const char *uplo, const int *n, scree_complex_float *a,
    const int *lda, float *w, scree_complex_float *work, const int *lwork, float *rwork,
    const int *lrwork, int *iwork, const int *liwork, int *info);
void zheevd_(const char *jobz, const char *uplo, const int *n, scree_complex_double *a,
    const int *lda, double *w, scree_complex_double *work, const int *lwork, double *rwork,
    const int *lrwork, int *iwork, const int *liwork, int *info);

/* The same, for a part of the spectrum. */
void ssyevr_(const char *jobz, const char *range, const char *uplo, const int *n, float *a,
    const int *lda, const float *vl, const float *vu, const int *il, const int *iu,
    const float *abstol, int *m, float *w, float *z, const int *ldz, int *isuppz, float *work,
    const int *lwork, int *iwork, const int *liwork, int *info);
void dsyevr_(const char *jobz, const char *range, const char *uplo, const int *n, double *a,
    const int *lda, const double *vl, const double *vu, const int *il, const int *iu,
    const double *abstol, int *m, double *w, double *z, const int *ldz, int *isuppz, double *work,
    const int *lwork, int *iwork, const int *liwork, int *info);
void cheevr_(const char *jobz, const char *range, const char *uplo, const int *n,
    scree_complex_float *a, const int *lda, const float *vl, const float *vu, const int *il,
    const int *iu, const float *abstol, int *m, float *w, scree_complex_float *z, const int *ldz,
    int *isuppz, scree_complex_float *work, const int *lwork, float *rwork, const int *lrwork,
    int *iwork, const int *liwork, int *info);
void zheevr_(const char *jobz, const char *range, const char *uplo, const int *n,
    scree_complex_double *a, const int *lda, const double *vl, const double *vu, const int *il,
    const int *iu, const double *abstol, int *m, double *w, scree_complex_double *z, const int *ldz,
    int *isuppz, scree_complex_double *work, const int *lwork, double *rwork, const int *lrwork,
    int *iwork, const int *liwork, int *info);

/* Eigenvalues and vectors of any square matrix. */
void sgeev_(const char *jobvl, const char *jobvr, const int *n, float *a, const int *lda, float *wr,
    float *wi, float *vl, const int *ldvl, float *vr, const int *ldvr, float *work,
    const int *lwork, int *info);
void dgeev_(const char *jobvl, const char *jobvr, const int *n, double *a, const int *lda,
    double *wr, double *wi, double *vl, const int *ldvl, double *vr, const int *ldvr, double *work,
    const int *lwork, int *info);
void cgeev_(const char *jobvl, const char *jobvr, const int *n, scree_complex_float *a,
    const int *lda, scree_complex_float *w, scree_complex_float *vl, const int *ldvl,
    scree_complex_float *vr, const int *ldvr, scree_complex_float *work, const int *lwork,
    float *rwork, int *info);
void zgeev_(const char *jobvl, const char *jobvr, const int *n, scree_complex_double *a,
    const int *lda, scree_complex_double *w, scree_complex_double *vl, const int *ldvl,
    scree_complex_double *vr, const int *ldvr, scree_complex_double *work, const int *lwork,
    double *rwork, int *info);

/* The shortest least-squares solution. */
void sgelsd_(const int *m, const int *n, const int *nrhs, float *a, const int *lda, float *b,
    const int *ldb, float *s, const float *rcond, int *rank, float *work, const int *lwork,
    int *iwork, int *info);
void dgelsd_(const int *m, const int *n, const int *nrhs, double *a, const int *lda, double *b,
    const int *ldb, double *s, const double *rcond, int *rank, double *work, const int *lwork,
    int *iwork, int *info);
void cgelsd_(const int *m, const int *n, const int *nrhs, scree_complex_float *a, const int *lda,
    scree_complex_float *b, const int *ldb, float *s, const float *rcond, int *rank,
    scree_complex_float *work, const int *lwork, float *rwork, int *iwork, int *info);
void zgelsd_(const int *m, const int *n, const int *nrhs, scree_complex_double *a, const int *lda,
    scree_complex_double *b, const int *ldb, double *s, const double *rcond, int *rank,
    scree_complex_double *work, const int *lwork, double *rwork, int *iwork, int *info);

/* A square system, by LU. */
void sgesv_(const int *n, const int *nrhs, float *a, const int *lda, int *ipiv, float *b,
    const int *ldb, int *info);
void dgesv_(const int *n, const int *nrhs, double *a, const int *lda, int *ipiv, double *b,
    const int *ldb, int *info);
void cgesv_(const int *n, const int *nrhs, scree_complex_float *a, const int *lda, int *ipiv,
    scree_complex_float *b, const int *ldb, int *info);
void zgesv_(const int *n, const int *nrhs, scree_complex_double *a, const int *lda, int *ipiv,
    scree_complex_double *b, const int *ldb, int *info);

/* LU with partial pivoting. */
void sgetrf_(const int *m, const int *n, float *a, const int *lda, int *ipiv, int *info);
void dgetrf_(const int *m, const int *n, double *a, const int *lda, int *ipiv, int *info);
void cgetrf_(const int *m, const int *n, scree_complex_float *a, const int *lda, int *ipiv,
    int *info);
void zgetrf_(const int *m, const int *n, scree_complex_double *a, const int *lda, int *ipiv,
    int *info);

/* A system, given its LU. */
void sgetrs_(const char *trans, const int *n, const int *nrhs, const float *a, const int *lda,
    const int *ipiv, float *b, const int *ldb, int *info);
void dgetrs_(const char *trans, const int *n, const int *nrhs, const double *a, const int *lda,
    const int *ipiv, double *b, const int *ldb, int *info);
void cgetrs_(const char *trans, const int *n, const int *nrhs, const scree_complex_float *a,
    const int *lda, const int *ipiv, scree_complex_float *b, const int *ldb, int *info);
void zgetrs_(const char *trans, const int *n, const int *nrhs, const scree_complex_double *a,
    const int *lda, const int *ipiv, scree_complex_double *b, const int *ldb, int *info);

/* A positive definite system, by Cholesky's factorization. */
void sposv_(const char *uplo, const int *n, const int *nrhs, float *a, const int *lda, float *b,
    const int *ldb, int *info);
void dposv_(const char *uplo, const int *n, const int *nrhs, double *a, const int *lda, double *b,
    const int *ldb, int *info);
void cposv_(const char *uplo, const int *n, const int *nrhs, scree_complex_float *a, const int *lda,
    scree_complex_float *b, const int *ldb, int *info);
void zposv_(const char *uplo, const int *n, const int *nrhs, scree_complex_double *a,
    const int *lda, scree_complex_double *b, const int *ldb, int *info);

/* Cholesky's factorization. */
void spotrf_(const char *uplo, const int *n, float *a, const int *lda, int *info);
void dpotrf_(const char *uplo, const int *n, double *a, const int *lda, int *info);
void cpotrf_(const char *uplo, const int *n, scree_complex_float *a, const int *lda, int *info);
void zpotrf_(const char *uplo, const int *n, scree_complex_double *a, const int *lda, int *info);

/* A system, given its Cholesky factor. */
void spotrs_(const char *uplo, const int *n, const int *nrhs, const float *a, const int *lda,
    float *b, const int *ldb, int *info);
void dpotrs_(const char *uplo, const int *n, const int *nrhs, const double *a, const int *lda,
    double *b, const int *ldb, int *info);
void cpotrs_(const char *uplo, const int *n, const int *nrhs, const scree_complex_float *a,
    const int *lda, scree_complex_float *b, const int *ldb, int *info);
void zpotrs_(const char *uplo, const int *n, const int *nrhs, const scree_complex_double *a,
    const int *lda, scree_complex_double *b, const int *ldb, int *info);

#ifdef __cplusplus
}
#endif

#endif
