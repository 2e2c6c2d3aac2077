#include "graph/recurrent_layer.h"

#include <string.h>

/* Rows per chunk. In the forward pass, a chunk's projections should stay in the cache with the
 * recurrent weights. In the backward pass, a chunk must amortize reading and writing the weight
 * gradients. */
enum { FORWARD_CHUNK_ROWS = 64, BACKWARD_CHUNK_ROWS = 256 };

/* The state of one pass. Iterations number the steps in processing order, which may be reversed. */
typedef struct {
    lw_operator_context *context;
    const lw_kernels *kernels;
    const lw_tensor *tensors;
    lw_recurrent_layer layer;
    size_t step_count;
    size_t gate_width;
    size_t first_iteration; /* the range in which any row is active */
    size_t end_iteration;
    float *zeros;
    float *tape; /* [iteration, or 1 in inference]: all rows' gates, then their memory */
    /* A chunk: the active rows of consecutive iterations */
    lw_rows inputs;    /* in training, each row is [input, 1, previous state, 1] */
    lw_rows projected; /* or its gradient */
    lw_rows d_gates;
    /* Carried between iterations */
    lw_rows d_h;
    lw_rows d_memory;
} layer_state;

static size_t count_gates(lw_cell_type cell_type) {
    static const size_t gate_counts[LW_CELL_TYPE_COUNT] = {
        [LW_CELL_RNN] = 1, [LW_CELL_GRU] = 3, [LW_CELL_LSTM] = 4};
    return gate_counts[cell_type];
}

void lw_layer_declare_tensors(lw_node *node, lw_recurrent_layer layer) {
    size_t width = count_gates(layer.cell_type) * layer.unit_count;
    lw_node_declare_tensor(node, (lw_tensor){.name = "input_weights",
                                             .row_count = layer.input_shape.feature_count,
                                             .column_count = width,
                                             .flags = LW_TENSOR_TRAINABLE | LW_TENSOR_MATRIX});
    lw_node_declare_tensor(node, (lw_tensor){.name = "input_bias",
                                             .row_count = 1,
                                             .column_count = width,
                                             .flags = LW_TENSOR_TRAINABLE});
    lw_node_declare_tensor(
        node, (lw_tensor){.name = "state_weights",
                          .row_count = layer.unit_count,
                          .column_count = width,
                          .flags = LW_TENSOR_TRAINABLE | LW_TENSOR_MATRIX | LW_TENSOR_RECURRENT});
    if (layer.cell_type == LW_CELL_GRU)
        lw_node_declare_tensor(node, (lw_tensor){.name = "state_bias",
                                                 .row_count = 1,
                                                 .column_count = width,
                                                 .flags = LW_TENSOR_TRAINABLE});
}

void lw_layer_init_weights(lw_tensor *tensors, lw_recurrent_layer layer, lw_random *random) {
    lw_tensor_init_uniform(&tensors[LW_INPUT_WEIGHTS], random,
                           1 / sqrt((double)layer.input_shape.feature_count));
    lw_tensor_init_uniform(&tensors[LW_STATE_WEIGHTS], random, 1 / sqrt((double)layer.unit_count));
    /* Chrono initialization (Tallec and Ollivier, 2018): the units' initial time constants span the
     * sequence length. In both the GRU and the LSTM, the second gate retains the previous state. */
    float *bias = tensors[LW_INPUT_BIAS].data;
    for (size_t unit = 0; layer.cell_type != LW_CELL_RNN && unit < layer.unit_count; unit++) {
        float forget_bias =
            (float)lw_random_draw_uniform(random, 0, log((double)layer.input_shape.step_count));
        bias[layer.unit_count + unit] = forget_bias;
        bias[unit] = layer.cell_type == LW_CELL_LSTM ? -forget_bias : 0;
    }
}

/* A stride of an odd number of cache lines avoids cache set conflicts. */
static lw_rows allocate_rows(lw_arena *arena, size_t row_count, size_t width) {
    size_t floats_per_line = LW_CACHE_LINE_SIZE / sizeof(float);
    size_t stride = (lw_divide_round_up(width, floats_per_line) | 1) * floats_per_line;
    return (lw_rows){lw_arena_allocate(arena, row_count * stride, sizeof(float)), stride};
}

static layer_state allocate_buffers(lw_operator_context *context, lw_recurrent_layer layer) {
    size_t row_count = context->batch_size;
    size_t iteration_count = context->is_training ? layer.input_shape.step_count : 1;
    size_t chunk_rows = lw_min(row_count * layer.input_shape.step_count,
                               context->is_training ? BACKWARD_CHUNK_ROWS : FORWARD_CHUNK_ROWS);
    layer_state state = {.context = context,
                         .kernels = context->kernels,
                         .tensors = context->node->tensors,
                         .layer = layer,
                         .step_count = layer.input_shape.step_count,
                         .gate_width = count_gates(layer.cell_type) * layer.unit_count};
    state.tape = lw_arena_allocate(
        &context->tape, iteration_count * row_count * (state.gate_width + layer.unit_count),
        sizeof(float));
    state.zeros = lw_arena_allocate(&context->scratch, layer.unit_count, sizeof(float));
    state.inputs = allocate_rows(&context->scratch, chunk_rows,
                                 layer.input_shape.feature_count +
                                     (context->is_training ? layer.unit_count + 2 : 0));
    state.projected = allocate_rows(&context->scratch, chunk_rows, state.gate_width);
    if (context->is_training) {
        state.d_gates = layer.cell_type == LW_CELL_GRU
                            ? allocate_rows(&context->scratch, chunk_rows, state.gate_width)
                            : state.projected;
        state.d_h = allocate_rows(&context->scratch, row_count, layer.unit_count);
        state.d_memory = allocate_rows(&context->scratch, row_count, layer.unit_count);
    }
    return state;
}

void lw_layer_reserve_buffers(lw_operator_context *context, lw_recurrent_layer layer) {
    allocate_buffers(context, layer);
}

static layer_state init_state(lw_operator_context *context, lw_recurrent_layer layer) {
    layer_state state = allocate_buffers(context, layer);
    size_t max_valid_steps = lw_count_valid_steps(layer.input_shape, &context->curves[0]);
    state.first_iteration = layer.is_reversed ? 0 : state.step_count - max_valid_steps;
    state.end_iteration = state.first_iteration + max_valid_steps;
    memset(state.zeros, 0, layer.unit_count * sizeof(float));
    return state;
}

static size_t get_step_index(const layer_state *state, size_t iteration) {
    return state->layer.is_reversed ? state->step_count - 1 - iteration : iteration;
}

/* The curves are sorted by descending length, so the active rows are a prefix of the batch. */
static size_t count_active_rows(const layer_state *state, size_t iteration) {
    size_t row_count = state->context->batch_size;
    size_t later_sample_count = (state->step_count - 1 - get_step_index(state, iteration)) *
                                state->layer.input_shape.downsampling_factor;
    while (state->layer.input_shape.downsampling_factor && row_count &&
           state->context->curves[row_count - 1].step_count <= later_sample_count)
        row_count--;
    return row_count;
}

/* Returns the rows of `value` for one iteration. */
static lw_rows get_iteration_rows(const layer_state *state, float *value, size_t width,
                                  size_t iteration) {
    return (lw_rows){value + get_step_index(state, iteration) * width, state->step_count * width};
}

/* Returns the region of `value` for the iterations in [`first`, `end`) that exist. They are
 * contiguous within each example. */
static lw_prefetch_region get_iteration_region(const layer_state *state, float *value, size_t width,
                                               size_t first, size_t end) {
    end = lw_min(end, state->end_iteration);
    if (first >= end)
        return (lw_prefetch_region){0};
    return (lw_prefetch_region){
        .rows = get_iteration_rows(state, value, width, state->layer.is_reversed ? end - 1 : first),
        .row_count = state->context->batch_size,
        .column_count = (end - first) * width};
}

static lw_rows skip_rows(lw_rows rows, size_t row) {
    return (lw_rows){rows.data + row * rows.stride, rows.stride};
}

static lw_rows get_gates(const layer_state *state, size_t iteration) {
    size_t slot = state->context->is_training ? iteration * state->context->batch_size : 0;
    return (lw_rows){state->tape + slot * (state->gate_width + state->layer.unit_count),
                     state->gate_width};
}

static lw_rows get_memory(const layer_state *state, size_t iteration) {
    return (lw_rows){skip_rows(get_gates(state, iteration), state->context->batch_size).data,
                     state->layer.unit_count};
}

static lw_rows skip_columns(lw_rows rows, size_t column) {
    return (lw_rows){rows.data + column, rows.stride};
}

static void zero_masked_steps(const layer_state *state, float *value, size_t width) {
    for (size_t row = 0;
         state->layer.input_shape.downsampling_factor && row < state->context->batch_size; row++) {
        size_t masked_count =
            state->step_count -
            lw_count_valid_steps(state->layer.input_shape, &state->context->curves[row]);
        memset(value + row * state->step_count * width, 0, masked_count * width * sizeof *value);
    }
}

/* Fills the members that the forward and backward passes share. */
static lw_cell_step make_cell_step(const layer_state *state, size_t iteration) {
    size_t unit_count = state->layer.unit_count;
    bool is_first = iteration == state->first_iteration;
    lw_rows zeros = {state->zeros, 0};
    return (lw_cell_step){
        .row_count = count_active_rows(state, iteration),
        .unit_count = unit_count,
        .gates = get_gates(state, iteration),
        .h_previous =
            is_first ? zeros
                     : get_iteration_rows(state, state->context->out, unit_count, iteration - 1),
        .h = get_iteration_rows(state, state->context->out, unit_count, iteration),
        .memory_previous = is_first ? zeros : get_memory(state, iteration - 1),
        .memory = get_memory(state, iteration)};
}

/* Projects the inputs of the chunk that starts at `iteration`, and returns the iteration after it.
 */
static size_t project_chunk(const layer_state *state, size_t iteration) {
    size_t row_count = 0;
    for (; iteration < state->end_iteration &&
           row_count + state->context->batch_size <= FORWARD_CHUNK_ROWS;
         iteration++) {
        size_t active_count = count_active_rows(state, iteration);
        lw_rows inputs = get_iteration_rows(state, state->context->in[0],
                                            state->layer.input_shape.feature_count, iteration);
        state->kernels->copy_rows(active_count, state->layer.input_shape.feature_count, inputs,
                                  skip_rows(state->inputs, row_count));
        row_count += active_count;
    }
    lw_gemm gemm = lw_make_gemm(state->kernels, row_count, state->inputs,
                                &state->tensors[LW_INPUT_WEIGHTS], 0, state->projected);
    gemm.addend.data = state->tensors[LW_INPUT_BIAS].data;
    lw_prefetch_region prefetch_regions =
        get_iteration_region(state, state->context->in[0], state->layer.input_shape.feature_count,
                             iteration, iteration + row_count / state->context->batch_size);
    gemm.prefetch_regions = &prefetch_regions;
    gemm.prefetch_region_count = 1;
    state->kernels->multiply_matrices(&gemm);
    return iteration;
}

/* Returns the number of chunk rows that it consumed. */
static size_t run_forward_iteration(const layer_state *state, size_t iteration, size_t chunk_row) {
    lw_cell_step step = make_cell_step(state, iteration);
    step.projected = skip_rows(state->projected, chunk_row);
    if (state->layer.input_shape.downsampling_factor && iteration > state->first_iteration) {
        size_t previous_active_count =
            lw_min(count_active_rows(state, iteration - 1), step.row_count);
        state->kernels->copy_rows(step.row_count - previous_active_count, step.unit_count,
                                  (lw_rows){state->zeros, 0},
                                  skip_rows(step.memory_previous, previous_active_count));
    }
    lw_gemm gemm = lw_make_gemm(state->kernels, step.row_count, step.h_previous,
                                &state->tensors[LW_STATE_WEIGHTS], 0, step.gates);
    gemm.addend.data =
        state->layer.cell_type == LW_CELL_GRU ? state->tensors[LW_STATE_BIAS].data : NULL;
    gemm.last_panel_first = iteration % 2;
    lw_prefetch_region prefetch_regions[] = {
        {.rows = step.h, .row_count = step.row_count, .column_count = step.unit_count},
        {.rows = step.memory, .row_count = step.row_count, .column_count = step.unit_count}};
    gemm.prefetch_regions = prefetch_regions;
    gemm.prefetch_region_count = LW_COUNT(prefetch_regions);
    state->kernels->multiply_matrices(&gemm);
    state->kernels->cell_forward[state->layer.cell_type](&step);
    return step.row_count;
}

void lw_layer_run_forward(lw_operator_context *context, lw_recurrent_layer layer) {
    layer_state state = init_state(context, layer);
    zero_masked_steps(&state, context->out, layer.unit_count);
    for (size_t iteration = state.first_iteration; iteration < state.end_iteration;) {
        size_t end = project_chunk(&state, iteration);
        for (size_t row = 0; iteration < end; iteration++)
            row += run_forward_iteration(&state, iteration, row);
    }
}

/* Returns the number of rows that it appended to the chunk. */
static size_t run_backward_iteration(const layer_state *state, size_t iteration, size_t chunk_row) {
    lw_cell_step step = make_cell_step(state, iteration);
    step.d_out = get_iteration_rows(state, state->context->d_out, step.unit_count, iteration);
    step.d_h = state->d_h;
    step.d_memory = state->d_memory;
    step.d_projected = skip_rows(state->projected, chunk_row);
    step.d_gates = skip_rows(state->d_gates, chunk_row);
    state->kernels->cell_backward[state->layer.cell_type](&step);
    if (iteration > state->first_iteration) {
        lw_gemm gemm = lw_make_transposed_gemm(state->kernels, step.row_count, step.d_gates,
                                               &state->tensors[LW_STATE_WEIGHTS], 0, state->d_h);
        gemm.addend = state->d_h;
        gemm.last_panel_first = iteration % 2;
        size_t prefetched_iteration = lw_max(iteration, state->first_iteration + 2) - 2;
        lw_prefetch_region prefetch_regions[] = {
            {.rows = step.h_previous, .row_count = step.row_count, .column_count = step.unit_count},
            {.rows =
                 get_iteration_rows(state, state->context->d_out, step.unit_count, iteration - 1),
             .row_count = step.row_count,
             .column_count = step.unit_count},
            {.rows = get_gates(state, iteration - 1),
             .row_count = step.row_count,
             .column_count = state->gate_width},
            {.rows = get_memory(state, prefetched_iteration),
             .row_count = step.row_count,
             .column_count = step.unit_count}};
        gemm.prefetch_regions = prefetch_regions;
        gemm.prefetch_region_count = LW_COUNT(prefetch_regions);
        state->kernels->multiply_matrices(&gemm);
    }
    lw_rows inputs = get_iteration_rows(state, state->context->in[0],
                                        state->layer.input_shape.feature_count, iteration);
    state->kernels->copy_rows(step.row_count, state->layer.input_shape.feature_count, inputs,
                              skip_rows(state->inputs, chunk_row));
    state->kernels->copy_rows(step.row_count, step.unit_count, step.h_previous,
                              skip_columns(skip_rows(state->inputs, chunk_row),
                                           state->layer.input_shape.feature_count + 1));
    return step.row_count;
}

/* The chunk has `row_count` rows, which hold the iterations from `end` - 1 down to `first`. */
static void accumulate_chunk_gradients(const layer_state *state, size_t row_count, size_t first,
                                       size_t end) {
    const lw_operator_context *context = state->context;
    size_t input_size = state->layer.input_shape.feature_count;
    size_t unit_count = state->layer.unit_count;
    for (size_t row = 0; row < row_count; row++) {
        skip_rows(state->inputs, row).data[input_size] = 1;
        skip_rows(state->inputs, row).data[input_size + 1 + unit_count] = 1;
    }
    /* The tensors' gradients are contiguous, so one GEMM computes several of them. */
    size_t fused_row_count =
        input_size + 1 + (state->layer.cell_type == LW_CELL_GRU ? 0 : unit_count);
    lw_add_weight_gradient(state->kernels, row_count, state->inputs, fused_row_count,
                           state->projected, state->gate_width,
                           lw_get_tensor_gradient(context, LW_INPUT_WEIGHTS));
    if (state->layer.cell_type == LW_CELL_GRU)
        lw_add_weight_gradient(
            state->kernels, row_count, skip_columns(state->inputs, fused_row_count), unit_count + 1,
            state->d_gates, state->gate_width, lw_get_tensor_gradient(context, LW_STATE_WEIGHTS));
    if (!context->d_in[0])
        return;
    lw_gemm gemm = lw_make_transposed_gemm(state->kernels, row_count, state->projected,
                                           &state->tensors[LW_INPUT_WEIGHTS], 0, state->inputs);
    lw_prefetch_region prefetch_regions[] = {
        get_iteration_region(state, context->d_in[0], input_size, first, end),
        get_iteration_region(state, context->in[0], input_size, first - lw_min(first, end - first),
                             first)};
    gemm.prefetch_regions = prefetch_regions;
    gemm.prefetch_region_count = LW_COUNT(prefetch_regions);
    state->kernels->multiply_matrices(&gemm);
    for (size_t iteration = end, row = 0; iteration-- > first;) {
        size_t active_count = count_active_rows(state, iteration);
        state->kernels->copy_rows(
            active_count, input_size, skip_rows(state->inputs, row),
            get_iteration_rows(state, context->d_in[0], input_size, iteration));
        row += active_count;
    }
}

void lw_layer_run_backward(lw_operator_context *context, lw_recurrent_layer layer) {
    layer_state state = init_state(context, layer);
    state.kernels->copy_rows(context->batch_size, layer.unit_count, (lw_rows){state.zeros, 0},
                             state.d_h);
    state.kernels->copy_rows(context->batch_size, layer.unit_count, (lw_rows){state.zeros, 0},
                             state.d_memory);
    if (context->d_in[0])
        zero_masked_steps(&state, context->d_in[0], layer.input_shape.feature_count);
    for (size_t iteration = state.end_iteration; iteration > state.first_iteration;) {
        size_t end = iteration;
        size_t row_count = 0;
        while (iteration > state.first_iteration &&
               row_count + context->batch_size <= BACKWARD_CHUNK_ROWS)
            row_count += run_backward_iteration(&state, --iteration, row_count);
        accumulate_chunk_gradients(&state, row_count, iteration, end);
    }
}
