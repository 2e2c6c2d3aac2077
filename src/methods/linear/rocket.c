/* MiniRocket, and MultiRocket with Hydra: ridge regression on the pooled outputs of many fixed
 * convolution kernels. The kernels and their biases are drawn independently of the targets. */
#include "base/statistics.h"
#include "features/summary_features.h"
#include "graph/executor.h"
#include "graph/operators.h"
#include "methods/linear/wide_ridge.h"

#include <math.h>

/* A bank holds the 84 ways to choose three of nine taps, and the first few again. */
enum {
    MAX_MINIROCKET_BANKS = 26,
    MAX_MULTIROCKET_BANKS = 24,
    MAX_HYDRA_BANKS = 16,
    MAX_BANK_CHANNELS = 9,
    MIN_STEP_COUNT = 4
};

/* In the dual form, the limit on examples times features; in the primal form, that on features. */
static const double max_matrix_size = 1.3e8;
static const double max_primal_feature_count = 6000;

static const double minirocket_bank_features = LW_BANK_WIDTH * LW_BANK_BIASES;
static const double hydra_bank_features = 2 * LW_HYDRA_GROUP_SIZE * LW_HYDRA_GROUPS;

/* Returns the dilation at which a kernel spans `step_count` steps. */
static double compute_max_dilation(size_t step_count) {
    return fmax(1, (double)(step_count - 1) / (LW_ROCKET_TAP_COUNT - 1));
}

/* Sets a bank's dilation, differencing, padding and channels. The dilations are spaced
 * logarithmically, up to the one that spans the longest curve. Shuffles `channels`. */
static void configure_bank(const lw_node *node, size_t bank, lw_rocket_variant variant,
                           size_t *channels, lw_random *random) {
    const lw_tensor *banks = &node->tensors[LW_ROCKET_BANKS];
    int32_t *settings = (int32_t *)banks->data + bank * banks->column_count;
    size_t view_count = variant == LW_MINIROCKET ? 1 : 2; /* the curve and its first difference */
    size_t view = bank % view_count;
    size_t level = bank / view_count;
    size_t level_count = lw_divide_round_up(banks->row_count, view_count);
    double exponent = level_count > 1 ? (double)level / (double)(level_count - 1) : 0.4;
    settings[LW_BANK_DILATION] =
        (int32_t)(pow(compute_max_dilation(node->input_shapes[0].step_count), exponent) + 0.3);
    settings[LW_BANK_DIFFERENCE] = (int32_t)view;
    settings[LW_BANK_PADDED] = variant == LW_HYDRA || (level + view) % 2 == (level_count - 1) % 2;
    lw_shuffle_indices(random, channels, node->input_shapes[0].feature_count);
    for (size_t index = LW_BANK_CHANNELS; index < banks->column_count; index++)
        settings[index] = (int32_t)channels[index - LW_BANK_CHANNELS];
}

/* Writes `taps` for a random subset of the bank's channels, whose size is log-uniform. Consecutive
 * weights of the kernel are `stride` apart. */
static void write_kernel(float *weights, size_t stride, size_t channel_count, const float *taps,
                         lw_random *random) {
    size_t order[MAX_BANK_CHANNELS];
    for (size_t channel = 0; channel < channel_count; channel++)
        order[channel] = channel;
    lw_shuffle_indices(random, order, channel_count);
    double exponent = lw_random_draw_uniform(random, 0, log2((double)channel_count + 1));
    size_t subset_size = lw_min(channel_count, (size_t)exp2(exponent));
    for (size_t index = 0; index < subset_size; index++)
        for (size_t tap = 0; tap < LW_ROCKET_TAP_COUNT; tap++)
            weights[(order[index] * LW_ROCKET_TAP_COUNT + tap) * stride] = taps[tap];
}

/* Divides the taps by `norm` and rounds them to multiples of 1/64. Each rounding error is carried
 * to the next tap, so that they still sum to 0. */
static void quantize_taps(float *taps, float norm) {
    float rounding_error = 0;
    for (size_t tap = 0; tap < LW_ROCKET_TAP_COUNT; tap++) {
        float exact = taps[tap] / norm + rounding_error;
        taps[tap] = roundf(64 * exact) / 64;
        rounding_error = exact - taps[tap];
    }
}

/* Writes taps with mean 0: Gaussian for Hydra, and otherwise 2 at each set bit of `pattern` and -1
 * elsewhere. */
static void generate_taps(lw_rocket_variant variant, size_t pattern, lw_random *random,
                          float *taps) {
    float sum = 0;
    for (size_t tap = 0; tap < LW_ROCKET_TAP_COUNT; tap++) {
        if (variant == LW_HYDRA)
            taps[tap] = (float)lw_random_draw_normal(random, 0, 1);
        else
            taps[tap] = pattern >> tap & 1 ? 2 : -1;
        sum += taps[tap];
    }
    float norm = 0;
    for (size_t tap = 0; tap < LW_ROCKET_TAP_COUNT; tap++) {
        taps[tap] -= sum / LW_ROCKET_TAP_COUNT;
        norm += fabsf(taps[tap]);
    }
    if (variant == LW_HYDRA)
        quantize_taps(taps, norm);
}

static void generate_kernels(const lw_tensor *kernels, size_t bank, lw_rocket_variant variant,
                             lw_random *random) {
    float *weights = (float *)kernels->data + bank * kernels->row_count * kernels->column_count;
    uint64_t channel_seed = lw_random_draw_bits(random);
    for (size_t kernel = 0, pattern = 0; kernel < kernels->column_count; kernel++) {
        do
            pattern = (pattern + 1) % (1U << LW_ROCKET_TAP_COUNT);
        while (__builtin_popcountl(pattern) != 3);
        float taps[LW_ROCKET_TAP_COUNT];
        generate_taps(variant, pattern, random, taps);
        /* The kernels of a Hydra group read the same channels. */
        lw_random channel_random = lw_random_create_stream(
            channel_seed, variant == LW_HYDRA ? kernel % LW_HYDRA_GROUPS : kernel);
        write_kernel(weights + kernel, kernels->column_count,
                     kernels->row_count / LW_ROCKET_TAP_COUNT, taps, &channel_random);
    }
}

static double interpolate_quantile(const double *sorted_values, size_t value_count,
                                   double probability) {
    double position = probability * (double)(value_count - 1);
    double lower = sorted_values[(size_t)position];
    return lower + (sorted_values[(size_t)ceil(position)] - lower) * (position - floor(position));
}

/* A bias is a quantile of its kernel's outputs on a random training curve; the probabilities follow
 * the golden ratio sequence. It is offset by 1e-4, since on a flat segment the output would equal
 * it up to rounding. */
static lw_status fit_biases(const lw_training_set *set, lw_graph *graph, size_t node_index,
                            lw_random *random, lw_error *error) {
    enum { CURVES_PER_BANK = 16 };
    const lw_node *node = &graph->nodes[node_index];
    LW_AUTO(lw_executor_free) lw_executor executor = {0};
    LW_TRY(lw_graph_pack_weights(graph, false, error));
    LW_TRY(lw_executor_init(&executor, graph, 1, false, error));
    LW_OWNED double *values = lw_alloc_zeroed(node->input_shapes[0].step_count, sizeof *values);
    if (!values)
        return lw_fail_out_of_memory(error);
    float *biases = node->tensors[LW_ROCKET_BIASES].data;
    double probability = 0;
    for (size_t i = 0; i < node->tensors[LW_ROCKET_BANKS].row_count * CURVES_PER_BANK; i++) {
        size_t bank = i / CURVES_PER_BANK;
        const lw_curve *curve =
            lw_training_set_get_curve(set, lw_random_draw_index(random, set->indices.count));
        lw_operator_context operator_context =
            lw_executor_run_to_node(&executor, curve, node_index);
        size_t step_count;
        const float *outputs = lw_rocket_convolve_bank(&operator_context, 0, bank, &step_count);
        for (size_t kernel = i % CURVES_PER_BANK; kernel < LW_BANK_WIDTH;
             kernel += CURVES_PER_BANK) {
            for (size_t step = 0; step < step_count; step++)
                values[step] = outputs[step * LW_BANK_WIDTH + kernel];
            lw_compute_quantile(values, step_count, 1); /* sorts them */
            for (size_t bias = 0; bias < LW_BANK_BIASES; bias++) {
                probability = fmod(probability + 0.6180339887498949, 1);
                biases[(bank * LW_BANK_BIASES + bias) * LW_BANK_WIDTH + kernel] =
                    (float)(interpolate_quantile(values, step_count, probability) +
                            (bias % 2 ? 1e-4 : -1e-4));
            }
        }
    }
    return LW_OK;
}

/* Adds a node that reads node 0. `bank_count` is rounded down, to at least 1. */
static lw_status add_rocket_node(const lw_training_set *set, lw_rocket_variant variant,
                                 double bank_count, lw_graph *graph, lw_random *random,
                                 lw_error *error) {
    lw_shape input_shape = graph->nodes[0].output_shape;
    /* Short curves leave time for more channels per kernel. */
    size_t bank_channel_count = lw_min(input_shape.feature_count,
                                       lw_min(MAX_BANK_CHANNELS, 3 + 600 / input_shape.step_count));
    size_t node_index =
        lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_rocket,
                                                .inputs = {0},
                                                .settings = {fmax(1, floor(bank_count)),
                                                             (double)bank_channel_count, variant}});
    LW_TRY(lw_graph_check_status(graph, error));
    LW_AUTO(lw_indices_free) lw_indices channels = {0};
    LW_TRY(lw_indices_init_range(&channels, input_shape.feature_count, error));
    const lw_node *node = &graph->nodes[node_index];
    for (size_t bank = 0; bank < node->tensors[LW_ROCKET_BANKS].row_count; bank++) {
        configure_bank(node, bank, variant, channels.indices, random);
        generate_kernels(&node->tensors[LW_ROCKET_KERNELS], bank, variant, random);
    }
    return variant == LW_HYDRA ? LW_OK : fit_biases(set, graph, node_index, random, error);
}

static double compute_feature_budget(const lw_training_set *set) {
    double example_count = (double)set->indices.count;
    return set->indices.count > LW_MAX_DUAL_EXAMPLES
               ? fmin(max_primal_feature_count, 3000 + example_count / 20)
               : max_matrix_size / example_count;
}

static lw_status add_minirocket_features(const lw_training_set *set, lw_graph *graph,
                                         lw_random *random, lw_error *error) {
    double bank_count =
        fmin(MAX_MINIROCKET_BANKS, compute_feature_budget(set) / minirocket_bank_features);
    return add_rocket_node(set, LW_MINIROCKET, bank_count, graph, random, error);
}

static lw_status add_multirocket_hydra_features(const lw_training_set *set, lw_graph *graph,
                                                lw_random *random, lw_error *error) {
    double budget = compute_feature_budget(set);
    double level_count =
        1 + floor(log2(compute_max_dilation(lw_graph_get_output_shape(graph).step_count)));
    double hydra_bank_count =
        fmin(fmin(MAX_HYDRA_BANKS, 2 * level_count), floor(budget / 3 / hydra_bank_features));
    budget -= hydra_bank_count * hydra_bank_features;
    /* With few features, more dilations are worth more than MultiRocket's four pooling operators.
     */
    bool is_primal = set->indices.count > LW_MAX_DUAL_EXAMPLES;
    double bank_count = is_primal
                            ? budget / minirocket_bank_features
                            : fmin(MAX_MULTIROCKET_BANKS, budget / (4 * minirocket_bank_features));
    LW_TRY(add_rocket_node(set, is_primal ? LW_MINIROCKET : LW_MULTIROCKET, bank_count, graph,
                           random, error));
    LW_TRY(add_rocket_node(set, LW_HYDRA, hydra_bank_count, graph, random, error));
    lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_join, .inputs = {1, 2}});
    return LW_OK;
}

/* `folds` may be NULL. */
static lw_status fit_variant(const lw_fit_request *request, lw_rocket_variant variant,
                             const lw_folds *folds, lw_fit_result *result, lw_error *error) {
    const lw_training_set *set = &request->training_set;
    lw_graph *graph = &result->graph;
    LW_TRY(lw_add_constrained_resample_node(set, &request->preprocessing,
                                            (lw_resample_constraints){.can_skip_padding = true},
                                            graph, error));
    size_t step_count = lw_graph_get_output_shape(graph).step_count;
    if (step_count < MIN_STEP_COUNT)
        return lw_fail(error, LW_BAD_DATA,
                       "the curves have %zu step%s after downsampling, too few for the convolution "
                       "kernels: expected at least %d",
                       step_count, lw_get_plural_suffix(step_count), MIN_STEP_COUNT);
    lw_random random = lw_create_random(set->context, LW_STREAM_WEIGHTS);
    LW_TRY(variant == LW_MINIROCKET ? add_minirocket_features(set, graph, &random, error)
                                    : add_multirocket_hydra_features(set, graph, &random, error));
    LW_TRY(lw_concatenate_summary_features(set, graph, error));
    return lw_fit_wide_ridge(request, folds, result, error);
}

static lw_status fit_minirocket_out_of_fold(const lw_fit_request *request, const void *config,
                                            const lw_folds *folds, lw_fit_result *result,
                                            lw_error *error) {
    (void)config;
    return fit_variant(request, LW_MINIROCKET, folds, result, error);
}

static lw_status fit_minirocket(const lw_fit_request *request, const void *config,
                                lw_fit_result *result, lw_error *error) {
    return fit_minirocket_out_of_fold(request, config, NULL, result, error);
}

static lw_status fit_rocket_out_of_fold(const lw_fit_request *request, const void *config,
                                        const lw_folds *folds, lw_fit_result *result,
                                        lw_error *error) {
    (void)config;
    return fit_variant(request, LW_MULTIROCKET, folds, result, error);
}

static lw_status fit_rocket(const lw_fit_request *request, const void *config,
                            lw_fit_result *result, lw_error *error) {
    return fit_rocket_out_of_fold(request, config, NULL, result, error);
}

const lw_method lw_method_minirocket = {.name = "minirocket",
                                        .fit_graph = fit_minirocket,
                                        .fit_out_of_fold = fit_minirocket_out_of_fold};
const lw_method lw_method_rocket = {
    .name = "rocket", .fit_graph = fit_rocket, .fit_out_of_fold = fit_rocket_out_of_fold};
