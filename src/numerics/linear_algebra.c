#include "numerics/linear_algebra.h"

#include "base/parallel.h"
#include "kernels/kernels.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

/* Products are accumulated in float over BLOCK_DEPTH terms, and the blocks in double. */
enum {
    TILE_SIZE = 192,
    BLOCK_DEPTH = 512,
    SCRATCH_SIZE = TILE_SIZE * BLOCK_DEPTH + TILE_SIZE * TILE_SIZE
};

typedef struct {
    const lw_kernels *kernels;
    lw_gram *gram;
    float *scratch; /* [worker][SCRATCH_SIZE] */
} gram_task;

/* Computes one panel of TILE_SIZE columns from the diagonal down, and its transpose. */
static void compute_gram_panel(void *user_data, size_t panel, size_t worker) {
    const gram_task *task = user_data;
    const lw_gram *gram = task->gram;
    const lw_matrix *x = gram->x;
    size_t size = gram->size;
    size_t depth = gram->is_dual ? x->column_count : x->row_count;
    size_t vector_stride = gram->is_dual ? x->column_count : 1;
    size_t element_stride = gram->is_dual ? 1 : x->column_count;
    float *packed = task->scratch + worker * SCRATCH_SIZE;
    float *tile = packed + (size_t)TILE_SIZE * BLOCK_DEPTH;
    size_t first_column = panel * TILE_SIZE;
    lw_gemm gemm = {.column_count = lw_min(TILE_SIZE, size - first_column),
                    .a_row_stride = vector_stride,
                    .a_column_stride = element_stride,
                    .b = packed,
                    .b_row_stride = task->kernels->panel_width,
                    .c = {tile, TILE_SIZE}};
    for (size_t k = 0; k < depth; k += BLOCK_DEPTH) {
        gemm.depth = lw_min(BLOCK_DEPTH, depth - k);
        gemm.b_panel_stride = gemm.depth * gemm.b_row_stride;
        lw_pack_matrix(gemm.b_row_stride, gemm.depth, gemm.column_count,
                       x->data + first_column * vector_stride + k * element_stride, element_stride,
                       vector_stride, packed);
        for (size_t first_row = first_column; first_row < size; first_row += TILE_SIZE) {
            gemm.row_count = lw_min(TILE_SIZE, size - first_row);
            gemm.a = x->data + first_row * vector_stride + k * element_stride;
            task->kernels->multiply_matrices(&gemm);
            for (size_t i = 0; i < gemm.row_count; i++)
                for (size_t j = 0; j < gemm.column_count; j++)
                    gram->data[(first_row + i) * size + first_column + j] +=
                        (double)tile[i * TILE_SIZE + j];
        }
    }
    for (size_t i = first_column + gemm.column_count; i < size; i++)
        for (size_t j = first_column; j < first_column + gemm.column_count; j++)
            gram->data[j * size + i] = gram->data[i * size + j];
}

lw_status lw_gram_init(lw_gram *gram, const lw_matrix *x, size_t thread_count, lw_error *error) {
    return lw_gram_init_form(gram, x, x->row_count < x->column_count, thread_count, error);
}

lw_status lw_gram_init_form(lw_gram *gram, const lw_matrix *x, bool is_dual, size_t thread_count,
                            lw_error *error) {
    *gram = (lw_gram){.x = x, .is_dual = is_dual, .size = is_dual ? x->row_count : x->column_count};
    gram->data = lw_alloc_zeroed(gram->size, gram->size * sizeof(double));
    LW_OWNED float *scratch = lw_alloc_aligned(thread_count, SCRATCH_SIZE * sizeof(float));
    if (!gram->data || !scratch)
        return lw_fail_out_of_memory(error);
    lw_run_parallel(thread_count, lw_divide_round_up(gram->size, TILE_SIZE), compute_gram_panel,
                    &(gram_task){.kernels = lw_get_kernels(0), .gram = gram, .scratch = scratch});
    return LW_OK;
}

void lw_gram_free(lw_gram *gram) {
    lw_free_pointer(&gram->data);
}

lw_status lw_cholesky_solve(size_t size, double *matrix, size_t vector_count, double *vectors,
                            lw_error *error) {
    /* With its own threads, OpenBLAS's result would depend on their number. */
    if (openblas_get_num_threads() > 1)
        openblas_set_num_threads(1);
    lapack_int order = (lapack_int)size;
    if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', order, (lapack_int)vector_count, matrix, order,
                           vectors, order) != 0)
        return lw_fail(error, LW_BAD_DATA,
                       "the inputs are collinear: expected a positive definite %zu x %zu system, "
                       "got a singular one",
                       size, size);
    return LW_OK;
}

void lw_cholesky_invert(size_t size, double *factor) {
    LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'L', (lapack_int)size, factor, (lapack_int)size);
}

void lw_cholesky_compute_whitening(size_t size, double *factor) {
    LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'L', 'N', (lapack_int)size, factor, (lapack_int)size);
}

bool lw_gram_solve_ridge(const lw_gram *gram, const lw_matrix *y, double penalty, double *scratch,
                         double *weights) {
    size_t size = gram->size;
    size_t output_count = y->column_count;
    double *dual = scratch + size * size;
    memcpy(scratch, gram->data, size * size * sizeof *scratch);
    for (size_t i = 0; i < size; i++)
        scratch[i * size + i] += penalty;
    for (size_t row = 0; row < y->row_count; row++)
        for (size_t output = 0; output < output_count; output++)
            dual[output * y->row_count + row] = (double)y->data[row * output_count + output];
    if (!gram->is_dual)
        lw_matrix_sum_weighted_rows(gram->x, output_count, dual, weights);
    if (lw_cholesky_solve(size, scratch, output_count, gram->is_dual ? dual : weights, NULL) !=
        LW_OK)
        return false;
    if (gram->is_dual)
        lw_matrix_sum_weighted_rows(gram->x, output_count, dual, weights);
    return true;
}

/* The Woodbury identity: (X^T X + p I)^-1 v = (v - X^T (X X^T + p I)^-1 X v) / p */
static lw_status solve_dual_form(lw_gram *gram, double penalty, size_t vector_count,
                                 double *vectors, lw_error *error) {
    const float *x = gram->x->data;
    size_t row_count = gram->x->row_count;
    size_t column_count = gram->x->column_count;
    LW_OWNED double *dual = lw_alloc_zeroed(vector_count, row_count * sizeof *dual);
    if (!dual)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < vector_count * row_count; i++)
        for (size_t j = 0; j < column_count; j++)
            dual[i] += (double)x[i % row_count * column_count + j] *
                       vectors[i / row_count * column_count + j];
    LW_TRY(lw_cholesky_solve(row_count, gram->data, vector_count, dual, error));
    for (size_t i = 0; i < vector_count * row_count; i++)
        for (size_t j = 0; j < column_count; j++)
            vectors[i / row_count * column_count + j] -=
                (double)x[i % row_count * column_count + j] * dual[i];
    for (size_t i = 0; i < vector_count * column_count; i++)
        vectors[i] /= penalty;
    return LW_OK;
}

lw_status lw_gram_solve(lw_gram *gram, double penalty, size_t vector_count, double *vectors,
                        lw_error *error) {
    for (size_t i = 0; i < gram->size; i++)
        gram->data[i * gram->size + i] += penalty;
    return gram->is_dual ? solve_dual_form(gram, penalty, vector_count, vectors, error)
                         : lw_cholesky_solve(gram->size, gram->data, vector_count, vectors, error);
}
