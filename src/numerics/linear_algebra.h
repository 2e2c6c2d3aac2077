/* Regularized least squares on a feature matrix X, and Cholesky factorization. The cost of least
 * squares is quadratic in the smaller dimension of X, and linear in the larger. */
#pragma once

#include "numerics/matrix.h"

/* A Gram matrix: X^T X in the primal form, X X^T in the dual form. Zero it before use. */
typedef struct {
    const lw_matrix *x; /* not owned */
    bool is_dual;
    size_t size;
    double *data; /* [size][size] */
} lw_gram;

/* Computes the Gram matrix of `x`, which it borrows, in the smaller of the two forms. */
lw_status lw_gram_init(lw_gram *gram, const lw_matrix *x, size_t thread_count, lw_error *error);
/* The same in the form that `is_dual` selects. */
lw_status lw_gram_init_form(lw_gram *gram, const lw_matrix *x, bool is_dual, size_t thread_count,
                            lw_error *error);
/* Frees the elements of `gram` and sets gram->data to NULL. */
void lw_gram_free(lw_gram *gram);
/* Replaces each v of `vectors`, [vector_count][x->column_count], by (X^T X + penalty I)^-1 v.
 * Overwrites gram->data. */
lw_status lw_gram_solve(lw_gram *gram, double penalty, size_t vector_count, double *vectors,
                        lw_error *error);
/* For each column of `y`, writes the w that minimizes |X w - y|^2 + penalty |w|^2 to `weights`,
 * [y->column_count][x->column_count]. `scratch` has room for gram->size squared doubles, plus one
 * per element of `y`. Returns false if the system is singular. */
bool lw_gram_solve_ridge(const lw_gram *gram, const lw_matrix *y, double penalty, double *scratch,
                         double *weights);

/* Solves A x = b in place for each b of `vectors`, [vector_count][size]. `matrix` is the symmetric
 * A, [size][size], of which only the upper triangle is read; it is overwritten by the Cholesky
 * factor. Returns LW_BAD_DATA if A is not positive definite. */
lw_status lw_cholesky_solve(size_t size, double *matrix, size_t vector_count, double *vectors,
                            lw_error *error);
/* Replaces the `factor` that lw_cholesky_solve left by the upper triangle of the inverse of A. */
void lw_cholesky_invert(size_t size, double *factor);
/* Replaces it instead by the upper triangular W for which x W has the covariance I if x has A. */
void lw_cholesky_compute_whitening(size_t size, double *factor);
