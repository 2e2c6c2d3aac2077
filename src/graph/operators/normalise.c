/* Local response normalization within each group of filters, as in PyTorch with k = 1 and beta =
 * 0.75: out = in * (1 + alpha * mean square of `span` neighboring filters)^-0.75 */
#include "graph/operators.h"

enum { GROUPS, SPAN, ALPHA };

/* Floats per block, so that the passes over a block stay in the L1 cache. */
enum { BLOCK_SIZE = 1024 };

typedef struct {
    const lw_kernels *kernels;
    size_t filter_count;
    size_t block_size;
    float factor;
    float *neighbor_mask; /* [filter][filter]: 1 where two filters are neighbors */
    float *terms;
    float *sums;
    float *scales;
    float *reciprocals;
} lrn_state;

static const char *infer_shape(lw_node *node) {
    node->output_shape = node->input_shapes[0];
    size_t group_count = lw_node_get_setting(node, GROUPS);
    bool is_valid = node->output_shape.feature_count % group_count == 0 &&
                    node->output_shape.feature_count / group_count <= 4096 &&
                    lw_node_get_setting(node, SPAN) % 2;
    return is_valid ? NULL
                    : "expected an odd 'span', and 'groups' equal groups of at most 4096 features";
}

static lrn_state allocate_buffers(lw_operator_context *context) {
    const lw_node *node = context->node;
    size_t filter_count = node->output_shape.feature_count / lw_node_get_setting(node, GROUPS);
    lrn_state state = {.kernels = context->kernels,
                       .filter_count = filter_count,
                       .block_size = lw_round_up(BLOCK_SIZE, filter_count),
                       .factor = (float)(node->settings[ALPHA] / node->settings[SPAN])};
    state.neighbor_mask =
        lw_arena_allocate(&context->scratch, filter_count * filter_count, sizeof(float));
    state.terms = lw_arena_allocate(&context->scratch, state.block_size, sizeof(float));
    state.sums = lw_arena_allocate(&context->scratch, state.block_size, sizeof(float));
    state.scales = lw_arena_allocate(&context->scratch, state.block_size, sizeof(float));
    state.reciprocals = lw_arena_allocate(&context->scratch, state.block_size, sizeof(float));
    return state;
}

static void reserve_buffers(lw_operator_context *context) {
    allocate_buffers(context);
}

static lrn_state init_state(lw_operator_context *context) {
    lrn_state state = allocate_buffers(context);
    int radius = (int)lw_node_get_setting(context->node, SPAN) / 2;
    int filter_count = (int)state.filter_count;
    for (int i = 0; i < filter_count; i++)
        for (int j = 0; j < filter_count; j++)
            state.neighbor_mask[i * filter_count + j] =
                (float)((i - j <= radius) & (j - i <= radius));
    return state;
}

static void sum_neighbors(const lrn_state *state, size_t count) {
    state->kernels->multiply_matrices(&(lw_gemm){.row_count = count / state->filter_count,
                                                 .column_count = state->filter_count,
                                                 .depth = state->filter_count,
                                                 .a = state->terms,
                                                 .a_row_stride = state->filter_count,
                                                 .a_column_stride = 1,
                                                 .b = state->neighbor_mask,
                                                 .b_row_stride = state->filter_count,
                                                 .b_panel_stride = state->kernels->panel_width,
                                                 .c = {state->sums, state->filter_count}});
}

static void compute_scales(const lrn_state *state, size_t count, const float *in) {
    state->kernels->multiply_elements(count, in, in, state->terms);
    sum_neighbors(state, count);
    state->kernels->compute_lrn_scales(count, state->factor, state->sums, state->scales,
                                       state->reciprocals);
}

static void run_forward(lw_operator_context *context) {
    lrn_state state = init_state(context);
    for (size_t offset = 0; offset < lw_count_output_elements(context);
         offset += state.block_size) {
        size_t count = lw_min(state.block_size, lw_count_output_elements(context) - offset);
        compute_scales(&state, count, context->in[0] + offset);
        state.kernels->multiply_elements(count, context->in[0] + offset, state.scales,
                                         context->out + offset);
    }
}

/* d_in = d_out * scale - 1.5 * factor * in * sum over neighbors of (d_out * scale * in *
 * reciprocal) */
static void run_backward(lw_operator_context *context) {
    lrn_state state = init_state(context);
    for (size_t offset = 0; offset < lw_count_output_elements(context);
         offset += state.block_size) {
        size_t count = lw_min(state.block_size, lw_count_output_elements(context) - offset);
        const float *in = context->in[0] + offset;
        compute_scales(&state, count, in);
        state.kernels->multiply_elements(count, context->d_out + offset, state.scales,
                                         state.scales);
        state.kernels->multiply_elements(count, state.scales, in, state.terms);
        state.kernels->multiply_elements(count, state.terms, state.reciprocals, state.terms);
        sum_neighbors(&state, count);
        state.kernels->multiply_elements(count, state.sums, in, state.sums);
        state.kernels->add_scaled(count, 1, state.scales, -1.5F * state.factor, state.sums,
                                  context->d_in[0] + offset);
    }
}

const lw_operator lw_op_normalise = {
    .name = "normalise",
    .input_count = 1,
    .settings = {{.name = "groups", .min_value = 1, .max_value = 1e5},
                 {.name = "span", .min_value = 1, .max_value = 999},
                 {.name = "alpha", .min_value = 0, .max_value = 100, .is_real = true}},
    .infer_shape = infer_shape,
    .reserve_buffers = reserve_buffers,
    .forward = run_forward,
    .backward = run_backward,
};
