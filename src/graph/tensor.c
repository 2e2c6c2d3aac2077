#include "graph/tensor.h"

#include "base/memory.h"

#include <stdlib.h>

/* Smaller matrices fit in the L1 cache without pairing. */
static const size_t min_paired_element_count = 6000;

static size_t count_matrices(const lw_tensor *tensor) {
    return lw_max(tensor->matrix_count, 1);
}

size_t lw_tensor_count_elements(const lw_tensor *tensor) {
    return count_matrices(tensor) * tensor->row_count * tensor->column_count;
}

size_t lw_tensor_count_bytes(const lw_tensor *tensor) {
    return lw_tensor_count_elements(tensor) *
           (tensor->type == LW_F64 ? sizeof(double) : sizeof(float));
}

static void free_packed_forms(lw_tensor *tensor) {
    lw_free_pointer(&tensor->packed);
    lw_free_pointer(&tensor->transposed);
    lw_free_pointer(&tensor->paired);
}

void lw_tensor_free(lw_tensor *tensor) {
    free_packed_forms(tensor);
    lw_free_pointer(&tensor->data);
}

void lw_tensor_init_uniform(lw_tensor *tensor, lw_random *random, double bound) {
    float *values = tensor->data;
    for (size_t i = 0; i < lw_tensor_count_elements(tensor); i++)
        values[i] = (float)lw_random_draw_uniform(random, -bound, bound);
}

static size_t get_packed_size(const lw_tensor *tensor, const lw_kernels *kernels,
                              bool is_transposed) {
    return is_transposed
               ? lw_get_packed_size(kernels->panel_width, tensor->column_count, tensor->row_count)
               : lw_get_packed_size(kernels->panel_width, tensor->row_count, tensor->column_count);
}

void lw_tensor_repack(lw_tensor *tensor, const lw_kernels *kernels, bool is_transposed) {
    size_t size = get_packed_size(tensor, kernels, is_transposed);
    for (size_t i = 0; i < count_matrices(tensor); i++) {
        const float *source = (float *)tensor->data + i * tensor->row_count * tensor->column_count;
        if (is_transposed)
            lw_pack_matrix(kernels->panel_width, tensor->column_count, tensor->row_count, source, 1,
                           tensor->column_count, tensor->transposed + i * size);
        else
            lw_pack_matrix(kernels->panel_width, tensor->row_count, tensor->column_count, source,
                           tensor->column_count, 1, tensor->packed + i * size);
    }
}

bool lw_tensor_should_pair_rows(const lw_tensor *tensor) {
    return (tensor->flags & LW_TENSOR_RECURRENT) && !tensor->matrix_count &&
           tensor->row_count % 2 == 0 &&
           lw_tensor_count_elements(tensor) >= min_paired_element_count;
}

static bool pack_paired_rows(lw_tensor *tensor, const lw_kernels *kernels) {
    if (!lw_tensor_should_pair_rows(tensor) ||
        !lw_rows_are_paired(tensor->row_count, tensor->column_count, tensor->data))
        return true;
    tensor->paired = lw_alloc_aligned(get_packed_size(tensor, kernels, false) / 2, sizeof(float));
    if (tensor->paired)
        lw_pack_matrix(kernels->panel_width, tensor->row_count / 2, tensor->column_count,
                       tensor->data, 2 * tensor->column_count, 1, tensor->paired);
    return tensor->paired != NULL;
}

bool lw_tensor_pack(lw_tensor *tensor, const lw_kernels *kernels, bool is_training) {
    if (!(tensor->flags & LW_TENSOR_MATRIX))
        return true;
    tensor->packed_size = get_packed_size(tensor, kernels, false);
    tensor->transposed_size = get_packed_size(tensor, kernels, true);
    free_packed_forms(tensor);
    size_t float_count = count_matrices(tensor) * tensor->packed_size;
    tensor->packed = lw_alloc_aligned(float_count, sizeof(float));
    if (!tensor->packed)
        return false;
    lw_tensor_repack(tensor, kernels, false);
    if (!is_training)
        return pack_paired_rows(tensor, kernels);
    tensor->transposed =
        lw_alloc_aligned(count_matrices(tensor) * tensor->transposed_size, sizeof(float));
    if (!tensor->transposed)
        return false;
    lw_tensor_repack(tensor, kernels, true);
    return true;
}

static void add_outer_products(const lw_kernels *kernels, size_t row_count, const float *in,
                               size_t in_stride, size_t input_size, lw_rows d_out,
                               size_t output_size, float *gradient) {
    kernels->multiply_matrices(&(lw_gemm){.row_count = input_size,
                                          .column_count = output_size,
                                          .depth = row_count,
                                          .a = in,
                                          .a_row_stride = 1,
                                          .a_column_stride = in_stride,
                                          .b = d_out.data,
                                          .b_row_stride = d_out.stride,
                                          .b_panel_stride = kernels->panel_width,
                                          .addend = {gradient, output_size},
                                          .c = {gradient, output_size}});
}

void lw_add_weight_gradient(const lw_kernels *kernels, size_t row_count, lw_rows in,
                            size_t input_size, lw_rows d_out, size_t output_size, float *gradient) {
    add_outer_products(kernels, row_count, in.data, in.stride, input_size, d_out, output_size,
                       gradient);
}

void lw_add_bias_gradient(const lw_kernels *kernels, size_t row_count, lw_rows d_out,
                          size_t output_size, float *gradient) {
    const float one = 1;
    add_outer_products(kernels, row_count, &one, 0, 1, d_out, output_size, gradient);
}
