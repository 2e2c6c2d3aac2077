/* Dense row-major matrices of floats. */
#pragma once

#include "base/memory.h"
#include "base/status.h"

#include <stdlib.h>

/* Memory from lw_matrix_init is aligned and padded, so a GEMM may read it as its operand b. */
typedef struct {
    float *data; /* [row_count][column_count] */
    size_t row_count;
    size_t column_count;
} lw_matrix;

/* Allocates `matrix` with uninitialized elements. Release it with lw_matrix_free. */
lw_status lw_matrix_init(lw_matrix *matrix, size_t row_count, size_t column_count, lw_error *error);

/* Frees the elements of `matrix`, which may be zeroed. */
static inline void lw_matrix_free(lw_matrix *matrix) {
    free(matrix->data);
}

/* Returns the mean of the column at index `column`. */
double lw_matrix_compute_column_mean(const lw_matrix *matrix, size_t column);
/* Copies the `row_count` rows at `row_indices` to the new matrix `result`, which the caller frees.
 */
lw_status lw_matrix_gather_rows(const lw_matrix *matrix, const size_t *row_indices,
                                size_t row_count, lw_matrix *result, lw_error *error);
/* Replaces `matrix`, which must own its elements, by its transpose. */
lw_status lw_matrix_transpose(lw_matrix *matrix, lw_error *error);
/* Writes the rows of `source` as the columns of `destination`, from index `first_column` on. */
void lw_matrix_write_transposed(lw_matrix *destination, size_t first_column,
                                const lw_matrix *source);
/* sums[output][column] = the sum over rows of weights[output][row] * matrix[row][column]. */
void lw_matrix_sum_weighted_rows(const lw_matrix *matrix, size_t output_count,
                                 const double *weights, double *sums);
