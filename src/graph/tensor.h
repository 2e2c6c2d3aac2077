/* The constants and weights of a node, and matrix multiplications with them. */
#pragma once

#include "base/random.h"
#include "kernels/kernels.h"

/* float, int32_t and double */
typedef enum { LW_F32 = 0, LW_I32 = 1, LW_F64 = 2 } lw_element_type;

/* The flags of a tensor. */
enum {
    LW_TENSOR_TRAINABLE = 1,
    LW_TENSOR_MATRIX = 2,   /* rows are inputs and columns outputs; packed for lw_make_gemm */
    LW_TENSOR_RECURRENT = 4 /* read at every step, so cache bandwidth limits a single prediction */
};

/* An array [matrix_count][row_count][column_count]. It owns `data` and the packed forms. */
typedef struct {
    const char *name; /* static; stored in model files */
    size_t row_count;
    size_t column_count;
    unsigned flags; /* LW_TENSOR_* */
    lw_element_type type;
    size_t matrix_count; /* 0 for a single matrix without this dimension */
    size_t layer_number; /* from 1 if the node has several tensors of this name, otherwise 0 */
    void *data;
    size_t parameter_offset; /* in the graph's trainable parameters, which are contiguous */
    float *packed;           /* only with LW_TENSOR_MATRIX */
    float *transposed;       /* the packed transpose; only in training */
    float *paired;           /* the packed even rows, if the matrix is paired: see lw_pair_rows */
    size_t packed_size;      /* floats per matrix in `packed` */
    size_t transposed_size;  /* floats per matrix in `transposed` */
} lw_tensor;

/* Returns the number of elements in `data`. */
size_t lw_tensor_count_elements(const lw_tensor *tensor);
/* Returns the size of `data` in bytes. */
size_t lw_tensor_count_bytes(const lw_tensor *tensor);
/* Frees `data` and the packed forms. */
void lw_tensor_free(lw_tensor *tensor);
/* Fills a float tensor with uniform random values between -`bound` and `bound`. */
void lw_tensor_init_uniform(lw_tensor *tensor, lw_random *random, double bound);

/* Allocates and fills the packed forms of a matrix. Returns false if out of memory. */
bool lw_tensor_pack(lw_tensor *tensor, const lw_kernels *kernels, bool is_training);
/* Updates `packed` or `transposed` from `data`. The two can be updated concurrently. */
void lw_tensor_repack(lw_tensor *tensor, const lw_kernels *kernels, bool is_transposed);
/* Returns whether lw_pair_rows on this tensor would speed up a single prediction. */
bool lw_tensor_should_pair_rows(const lw_tensor *tensor);

/* Describes c = a W for the packed matrix at `matrix_index` of `weights`. The caller may set the
 * other members before running it. */
static inline lw_gemm lw_make_gemm(const lw_kernels *kernels, size_t row_count, lw_rows a,
                                   const lw_tensor *weights, size_t matrix_index, lw_rows c) {
    return (lw_gemm){.row_count = row_count,
                     .column_count = weights->column_count,
                     .depth = weights->row_count,
                     .a = a.data,
                     .a_row_stride = a.stride,
                     .a_column_stride = 1,
                     .b = weights->packed + matrix_index * weights->packed_size,
                     .b_row_stride = kernels->panel_width,
                     .b_panel_stride = weights->row_count * kernels->panel_width,
                     .b_paired = weights->paired,
                     .c = c};
}

/* Like lw_make_gemm, but c = a W^T, which backpropagates a gradient. */
static inline lw_gemm lw_make_transposed_gemm(const lw_kernels *kernels, size_t row_count,
                                              lw_rows a, const lw_tensor *weights,
                                              size_t matrix_index, lw_rows c) {
    return (lw_gemm){.row_count = row_count,
                     .column_count = weights->row_count,
                     .depth = weights->column_count,
                     .a = a.data,
                     .a_row_stride = a.stride,
                     .a_column_stride = 1,
                     .b = weights->transposed + matrix_index * weights->transposed_size,
                     .b_row_stride = kernels->panel_width,
                     .b_panel_stride = weights->column_count * kernels->panel_width,
                     .c = c};
}

/* gradient[input_size][output_size] += in^T d_out, over `row_count` rows of both. */
void lw_add_weight_gradient(const lw_kernels *kernels, size_t row_count, lw_rows in,
                            size_t input_size, lw_rows d_out, size_t output_size, float *gradient);
/* gradient[output_size] += the sum of `row_count` rows of `d_out`. */
void lw_add_bias_gradient(const lw_kernels *kernels, size_t row_count, lw_rows d_out,
                          size_t output_size, float *gradient);
