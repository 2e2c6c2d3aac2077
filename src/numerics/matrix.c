#include "numerics/matrix.h"

#include <string.h>

lw_status lw_matrix_init(lw_matrix *matrix, size_t row_count, size_t column_count,
                         lw_error *error) {
    *matrix = (lw_matrix){.data = lw_alloc_aligned(row_count, column_count * sizeof(float)),
                          .row_count = row_count,
                          .column_count = column_count};
    return matrix->data ? LW_OK : lw_fail_out_of_memory(error);
}

double lw_matrix_compute_column_mean(const lw_matrix *matrix, size_t column) {
    double sum = 0;
    for (size_t row = 0; row < matrix->row_count; row++)
        sum += (double)matrix->data[row * matrix->column_count + column];
    return sum / (double)matrix->row_count;
}

lw_status lw_matrix_gather_rows(const lw_matrix *matrix, const size_t *row_indices,
                                size_t row_count, lw_matrix *result, lw_error *error) {
    size_t column_count = matrix->column_count;
    LW_TRY(lw_matrix_init(result, row_count, column_count, error));
    for (size_t row = 0; row < row_count; row++)
        memcpy(result->data + row * column_count, matrix->data + row_indices[row] * column_count,
               column_count * sizeof(float));
    return LW_OK;
}

void lw_matrix_write_transposed(lw_matrix *destination, size_t first_column,
                                const lw_matrix *source) {
    enum { BLOCK_ROW_COUNT = 16 };
    for (size_t first_row = 0; first_row < source->row_count; first_row += BLOCK_ROW_COUNT) {
        size_t end_row = lw_min(first_row + BLOCK_ROW_COUNT, source->row_count);
        for (size_t column = 0; column < source->column_count; column++)
            for (size_t row = first_row; row < end_row; row++)
                destination->data[column * destination->column_count + first_column + row] =
                    source->data[row * source->column_count + column];
    }
}

lw_status lw_matrix_transpose(lw_matrix *matrix, lw_error *error) {
    lw_matrix transposed;
    /* NOLINTNEXTLINE(readability-suspicious-call-argument): the dimensions are exchanged */
    LW_TRY(lw_matrix_init(&transposed, matrix->column_count, matrix->row_count, error));
    lw_matrix_write_transposed(&transposed, 0, matrix);
    lw_matrix_free(matrix);
    *matrix = transposed;
    return LW_OK;
}

void lw_matrix_sum_weighted_rows(const lw_matrix *matrix, size_t output_count,
                                 const double *weights, double *sums) {
    enum { BLOCK_COLUMN_COUNT = 1024 }; /* so that the sums stay in the cache */
    size_t column_count = matrix->column_count;
    memset(sums, 0, output_count * column_count * sizeof *sums);
    for (size_t first_column = 0; first_column < column_count; first_column += BLOCK_COLUMN_COUNT) {
        size_t end_column = lw_min(first_column + BLOCK_COLUMN_COUNT, column_count);
        for (size_t row = 0; row < matrix->row_count; row++) {
            const float *values = matrix->data + row * column_count;
            for (size_t output = 0; output < output_count; output++) {
                double weight = weights[output * matrix->row_count + row];
                double *output_sums = sums + output * column_count;
                for (size_t column = first_column; column < end_column; column++)
                    output_sums[column] += weight * (double)values[column];
            }
        }
    }
}
