/* The features of QUANT (Dempster, Schmidt and Webb, 2024): [steps][channels] to one row.
 *
 * Each channel has four views: the raw values, the smoothed first difference, the second difference
 * and the Fourier magnitudes. Each view is divided into dyadic intervals, which are also shifted by
 * half their length. An interval yields evenly spaced quantiles, with its mean subtracted from
 * every second one. Every interval is the union of two adjacent intervals of the next finer level,
 * so one merge sort serves all of them. */
#include "graph/operators.h"
#include "signal/fft.h"

#include <math.h>
#include <string.h>

enum { DEPTH, DIVISOR };

typedef struct {
    size_t depth;
    size_t divisor;
    float *view;
    float *sorted;
    float *merged;
    float *prefix_sums; /* of the view */
    float *out;         /* NULL to count the outputs without computing them */
    size_t output_count;
    lw_quantile_interval *intervals; /* receives the intervals; may be NULL */
    size_t interval_count;
} quantile_state;

static size_t get_view_length(size_t view, size_t step_count) {
    return view == LW_VIEW_SPECTRUM ? (step_count > 2 ? lw_get_fft_size(step_count) / 2 + 1 : 0)
                                    : step_count - lw_min(step_count, view);
}

/* Merges from both ends at once, which halves the chain of dependent loads. */
static void merge_runs(const float *values, size_t start, size_t middle, size_t end, float *out) {
    size_t a = start;
    size_t b = middle;
    size_t high_a = middle;
    size_t high_b = end;
    float *high = out + end - start;
    for (size_t remaining = lw_min(middle - start, end - middle); remaining; remaining--) {
        bool takes_low_b = values[b] < values[a];
        *out++ = values[b] < values[a] ? values[b] : values[a];
        a += !takes_low_b;
        b += takes_low_b;
        bool takes_high_a = values[high_a - 1] > values[high_b - 1];
        *--high = values[high_a - 1] > values[high_b - 1] ? values[high_a - 1] : values[high_b - 1];
        high_a -= takes_high_a;
        high_b -= !takes_high_a;
    }
    while (out < high)
        *out++ = b >= high_b || (a < high_a && values[a] <= values[b])
                     ? values[lw_min(a++, end - 1)]
                     : values[b++];
}

static void append_quantiles(quantile_state *state, const float *sorted, size_t start, size_t end) {
    size_t size = end - start;
    size_t quantile_count = 1 + (size - 1) / state->divisor;
    state->output_count += quantile_count;
    if (state->intervals)
        state->intervals[state->interval_count] =
            (lw_quantile_interval){.start = start, .end = end, .quantile_count = quantile_count};
    state->interval_count++;
    if (!state->out)
        return;
    float mean = (state->prefix_sums[end] - state->prefix_sums[start]) / (float)size;

    for (int k = 0; k < (int)quantile_count; k++) {
        float position = lw_get_quantile_position(size, quantile_count, k);
        size_t lower_index = lw_min((size_t)(int)position, size - 1);
        float value = sorted[lower_index] +
                      (position - (float)(int)lower_index) *
                          (sorted[lw_min(lower_index + 1, size - 1)] - sorted[lower_index]);
        *state->out++ = k % 2 ? value - mean : value;
    }
}

static void append_view_quantiles(quantile_state *state, size_t length) {
    size_t level_count = 0;
    while ((size_t)1 << level_count < length)
        level_count++;
    for (size_t t = 0; state->out && t < length; t++) {
        state->prefix_sums[t + 1] = state->prefix_sums[t] + state->view[t];
        state->sorted[t] = state->view[t];
    }
    for (size_t level = lw_max(level_count, 1); length && level--;) {
        bool is_output_level = level < state->depth;
        size_t half_count = (size_t)2 << level;
        /* The shifted intervals come first, since the next level reads the others from `merged`. */
        for (size_t shift = is_output_level ? 2 : 1; shift--;) {
            for (size_t i = shift; i + 2 <= half_count; i += 2) {
                size_t start = i * length >> (level + 1);
                size_t end = (i + 2) * length >> (level + 1);
                if (state->out)
                    merge_runs(state->sorted, start, (i + 1) * length >> (level + 1), end,
                               state->merged + start);
                if (is_output_level && end > start)
                    append_quantiles(state, state->out ? state->merged + start : NULL, start, end);
            }
        }
        float *previous = state->sorted;
        state->sorted = state->merged;
        state->merged = previous;
    }
}

size_t lw_list_quantile_intervals(const lw_node *node, size_t view,
                                  lw_quantile_interval *intervals) {
    quantile_state state = {.depth = lw_node_get_setting(node, DEPTH),
                            .divisor = lw_node_get_setting(node, DIVISOR),
                            .intervals = intervals};
    append_view_quantiles(&state, get_view_length(view, node->input_shapes[0].step_count));
    return state.interval_count;
}

static const char *infer_shape(lw_node *node) {
    quantile_state state = {.depth = lw_node_get_setting(node, DEPTH),
                            .divisor = lw_node_get_setting(node, DIVISOR)};
    for (size_t view = 0; view < LW_VIEW_COUNT; view++)
        append_view_quantiles(&state, get_view_length(view, node->input_shapes[0].step_count));
    node->output_shape = (lw_shape){
        .step_count = 1, .feature_count = state.output_count * node->input_shapes[0].feature_count};
    return NULL;
}

/* Writes the Fourier magnitudes of one channel. `fft_buffer` has 5 * fft_size floats: the twiddle
 * factors, then two complex arrays. */
static void compute_spectrum(const float *samples, lw_shape in, float *fft_buffer, float *out) {
    size_t length = get_view_length(LW_VIEW_SPECTRUM, in.step_count);
    if (!length)
        return;
    size_t fft_size = lw_get_fft_size(in.step_count);
    float *centered = fft_buffer + fft_size;
    memset(centered, 0, 2 * fft_size * sizeof *centered);
    /* With zero padding, the mean would leak into the other frequencies. */
    float mean = 0;
    for (size_t t = 0; t < in.step_count; t++)
        mean += samples[t * in.feature_count];
    mean /= (float)in.step_count;
    for (size_t t = 0; t < in.step_count; t++)
        centered[t] = samples[t * in.feature_count] - mean;
    const float *real = lw_compute_fft(fft_size, fft_buffer, centered, centered + 2 * fft_size);
    const float *imaginary = real + fft_size;
    out[0] = fabsf(mean) * (float)in.step_count;
    for (size_t k = 1; k < length; k++)
        out[k] = sqrtf(real[k] * real[k] + imaginary[k] * imaginary[k]);
}

static void compute_view(const float *samples, lw_shape in, size_t view, float *fft_buffer,
                         float *out) {
    if (view == LW_VIEW_SPECTRUM) {
        compute_spectrum(samples, in, fft_buffer, out);
        return;
    }
    size_t length = get_view_length(view, in.step_count);
    for (size_t t = 0; t < length; t++) {
        const float *sample = samples + t * in.feature_count;
        /* The first difference is smoothed: the mean of up to five. */
        size_t start = t - lw_min(t, 2);
        size_t end = lw_min(t + 3, in.step_count - 1);
        out[t] = view == LW_VIEW_RAW ? *sample
                 : view == LW_VIEW_FIRST_DIFFERENCE
                     ? (samples[end * in.feature_count] - samples[start * in.feature_count]) /
                           (float)(int)(end - start)
                     : sample[2 * in.feature_count] - 2 * sample[in.feature_count] + *sample;
    }
}

/* Returns the FFT buffer. */
static float *allocate_buffers(lw_operator_context *context, quantile_state *state) {
    size_t fft_size = lw_get_fft_size(context->node->input_shapes[0].step_count);
    *state = (quantile_state){.depth = lw_node_get_setting(context->node, DEPTH),
                              .divisor = lw_node_get_setting(context->node, DIVISOR),
                              .out = context->out};
    state->view = lw_arena_allocate(&context->scratch, fft_size, sizeof(float));
    state->sorted = lw_arena_allocate(&context->scratch, fft_size, sizeof(float));
    state->merged = lw_arena_allocate(&context->scratch, fft_size, sizeof(float));
    state->prefix_sums = lw_arena_allocate(&context->scratch, fft_size + 1, sizeof(float));
    return lw_arena_allocate(&context->scratch, 5 * fft_size, sizeof(float));
}

static void reserve_buffers(lw_operator_context *context) {
    allocate_buffers(context, &(quantile_state){0});
}

static void run_forward(lw_operator_context *context) {
    quantile_state state;
    float *fft_buffer = allocate_buffers(context, &state);
    lw_shape in = context->node->input_shapes[0];
    size_t fft_size = lw_get_fft_size(in.step_count);
    lw_compute_fft_twiddles(fft_size, fft_buffer);
    state.prefix_sums[0] = 0;
    for (size_t i = 0; i < context->batch_size * in.feature_count * LW_VIEW_COUNT; i++) {
        size_t row = i / LW_VIEW_COUNT / in.feature_count;
        compute_view(context->in[0] + row * lw_shape_get_size(in) +
                         i / LW_VIEW_COUNT % in.feature_count,
                     in, i % LW_VIEW_COUNT, fft_buffer, state.view);
        append_view_quantiles(&state, get_view_length(i % LW_VIEW_COUNT, in.step_count));
    }
}

const lw_operator lw_op_quantiles = {
    .name = "quantiles",
    .input_count = 1,
    .settings = {{.name = "depth", .min_value = 1, .max_value = 12},
                 {.name = "divisor", .min_value = 1, .max_value = 1e8}},
    .infer_shape = infer_shape,
    .reserve_buffers = reserve_buffers,
    .forward = run_forward,
};
