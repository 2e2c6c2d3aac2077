/* The features of MiniRocket (Dempster, Schmidt and Webb, 2021), MultiRocket (Tan et al., 2022) and
 * Hydra (Dempster, Schmidt and Webb, 2023): [steps][channels] to one row.
 *
 * A bank is a set of nine-tap kernels that share a dilation and a few channels of the curve or of
 * its first difference, so it is one matrix multiplication. Masked padding steps are excluded. */
#include "graph/operators.h"

#include <string.h>

enum { BANKS, CHANNELS_PER_BANK, VARIANT };

static bool is_hydra(const lw_node *node) {
    return lw_node_get_setting(node, VARIANT) == LW_HYDRA;
}

static size_t count_pooled_statistics(const lw_node *node) {
    return lw_node_get_setting(node, VARIANT) == LW_MULTIROCKET ? 4 : 1;
}

static const char *infer_shape(lw_node *node) {
    size_t bank_count = lw_node_get_setting(node, BANKS);
    size_t kernel_count = is_hydra(node) ? LW_HYDRA_GROUP_SIZE * LW_HYDRA_GROUPS : LW_BANK_WIDTH;
    node->output_shape = (lw_shape){
        .step_count = 1,
        .feature_count = bank_count * kernel_count *
                         (is_hydra(node) ? 2 : LW_BANK_BIASES * count_pooled_statistics(node))};
    lw_node_declare_tensor(
        node,
        (lw_tensor){.name = "banks",
                    .row_count = bank_count,
                    .column_count = LW_BANK_CHANNELS + lw_node_get_setting(node, CHANNELS_PER_BANK),
                    .type = LW_I32});
    lw_node_declare_tensor(
        node,
        (lw_tensor){.name = "kernels",
                    .row_count = LW_ROCKET_TAP_COUNT * lw_node_get_setting(node, CHANNELS_PER_BANK),
                    .column_count = kernel_count,
                    .flags = LW_TENSOR_MATRIX,
                    .matrix_count = bank_count});
    if (!is_hydra(node))
        lw_node_declare_tensor(node, (lw_tensor){.name = "biases",
                                                 .row_count = bank_count * LW_BANK_BIASES,
                                                 .column_count = kernel_count});
    return NULL;
}

static bool validate_tensors(const lw_node *node) {
    const lw_tensor *banks = &node->tensors[LW_ROCKET_BANKS];
    for (size_t i = 0; i < lw_tensor_count_elements(banks); i++) {
        size_t value = (size_t)((const int32_t *)banks->data)[i];
        if (value >= (i % banks->column_count < LW_BANK_CHANNELS
                          ? node->input_shapes[0].step_count + 2
                          : node->input_shapes[0].feature_count))
            return false;
    }
    return true;
}

typedef struct {
    float *padded;
    float *patches;
    float *outputs;
} bank_buffers;

static bank_buffers allocate_buffers(const lw_operator_context *context, lw_arena *arena) {
    const lw_tensor *kernels = &context->node->tensors[LW_ROCKET_KERNELS];
    size_t step_count = context->node->input_shapes[0].step_count;
    bank_buffers buffers;
    buffers.padded =
        lw_arena_allocate(arena, LW_ROCKET_TAP_COUNT * (step_count + 2), sizeof(float));
    buffers.patches =
        lw_arena_allocate(arena, kernels->row_count * (step_count | 16), sizeof(float));
    buffers.outputs = lw_arena_allocate(arena, step_count * kernels->column_count, sizeof(float));
    return buffers;
}

static void reserve_buffers(lw_operator_context *context) {
    allocate_buffers(context, &context->scratch);
}

/* Rounds to a multiple of 2^-15. The taps are short binary fractions, so the sums are then exact in
 * any order, and a comparison with a bias has the same result on every CPU and in every export. */
static float quantize_sample(float value) {
    float shifted = value + LW_ROCKET_SHIFT;
    return shifted - LW_ROCKET_SHIFT;
}

const float *lw_rocket_convolve_bank(lw_operator_context *context, size_t row, size_t bank_index,
                                     size_t *step_count) {
    const lw_node *node = context->node;
    lw_arena arena = context->scratch;
    bank_buffers buffers = allocate_buffers(context, &arena);
    const int32_t *bank = (const int32_t *)node->tensors[LW_ROCKET_BANKS].data +
                          bank_index * node->tensors[LW_ROCKET_BANKS].column_count;
    lw_shape in = node->input_shapes[0];
    size_t valid_step_count = lw_count_valid_steps(in, &context->curves[row]);
    size_t difference_order = bank[LW_BANK_DIFFERENCE] && valid_step_count > 1;
    size_t length = valid_step_count - difference_order;
    size_t radius = LW_ROCKET_TAP_COUNT / 2 * (size_t)bank[LW_BANK_DILATION];
    size_t start = bank[LW_BANK_PADDED] || length <= 2 * radius ? 0 : radius;
    *step_count = length - 2 * start;
    size_t patch_stride = *step_count | 16; /* avoids cache set conflicts */
    memset(buffers.padded, 0, (length + 2 * radius) * sizeof(float));
    for (size_t k = 0; k < lw_node_get_setting(node, CHANNELS_PER_BANK); k++) {
        const float *samples = context->in[0] +
                               ((row + 1) * in.step_count - valid_step_count) * in.feature_count +
                               bank[LW_BANK_CHANNELS + k];
        for (size_t t = 0; t < length; t++)
            buffers.padded[radius + t] =
                quantize_sample(difference_order ? samples[(t + 1) * in.feature_count] -
                                                       samples[t * in.feature_count]
                                                 : samples[t * in.feature_count]);
        for (size_t tap = 0; tap < LW_ROCKET_TAP_COUNT; tap++)
            memcpy(buffers.patches + (k * LW_ROCKET_TAP_COUNT + tap) * patch_stride,
                   buffers.padded + start + tap * (size_t)bank[LW_BANK_DILATION],
                   *step_count * sizeof(float));
    }
    const lw_tensor *kernels = &node->tensors[LW_ROCKET_KERNELS];
    lw_gemm gemm =
        lw_make_gemm(context->kernels, *step_count, (lw_rows){buffers.patches, 1}, kernels,
                     bank_index, (lw_rows){buffers.outputs, kernels->column_count});
    gemm.a_column_stride = patch_stride;
    context->kernels->multiply_matrices(&gemm);
    return buffers.outputs;
}

static void run_forward(lw_operator_context *context) {
    const lw_node *node = context->node;
    size_t bank_count = lw_node_get_setting(node, BANKS);
    size_t bank_output_size = node->output_shape.feature_count / bank_count;
    for (size_t i = 0; i < context->batch_size * bank_count; i++) {
        size_t step_count;
        const float *outputs =
            lw_rocket_convolve_bank(context, i / bank_count, i % bank_count, &step_count);
        if (is_hydra(node))
            context->kernels->pool_hydra_features(step_count, LW_HYDRA_GROUPS, outputs,
                                                  context->out + i * bank_output_size);
        for (size_t k = 0; !is_hydra(node) && k < LW_BANK_BIASES; k += 2) {
            const float *biases = (const float *)node->tensors[LW_ROCKET_BIASES].data +
                                  (i % bank_count * LW_BANK_BIASES + k) * LW_BANK_WIDTH;
            context->kernels->pool_rocket_features(
                step_count, LW_BANK_WIDTH, outputs, biases, count_pooled_statistics(node),
                context->out + i * bank_output_size + k * bank_output_size / LW_BANK_BIASES);
        }
    }
}

const lw_operator lw_op_rocket = {
    .name = "rocket",
    .input_count = 1,
    .settings = {{.name = "banks", .min_value = 1, .max_value = 10000},
                 {.name = "reads", .min_value = 1, .max_value = 64},
                 {.name = "kind", .min_value = 0, .max_value = LW_HYDRA}},
    .infer_shape = infer_shape,
    .validate_tensors = validate_tensors,
    .reserve_buffers = reserve_buffers,
    .forward = run_forward,
};
