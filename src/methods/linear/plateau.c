/* The conventional checkweigher algorithm, as a baseline: a low-pass filter, the mean of the end of
 * its output, and a linear calibration of the channels' means. The filter and the averaging window
 * are tuned. Every stage is linear in the samples, so the model is one dense layer. */
#include "methods/linear/ridge.h"

#include <math.h>

static const double time_constants[] = {0, 0.01, 0.02, 0.035, 0.05, 0.07, 0.1, 0.14};
static const double window_fractions[] = {1, 0.85, 0.7, 0.5, 0.3, 0.15, 0.05};

enum { FILTER_ORDER = 4 }; /* equal first-order stages */

/* Both are fractions of the curve's length. */
typedef struct {
    double time_constant;
    double window_fraction;
} filter_parameters;

/* Writes the weight of each sample in the mean of the filtered window, which is the filter run
 * backward over the window's indicator. The filter's initial state is 0. The weights sum to 1. */
static void compute_sample_weights(filter_parameters filter, size_t step_count, double *weights) {
    size_t window_length = lw_max(1, (size_t)lround(filter.window_fraction * (double)step_count));
    double decay =
        filter.time_constant > 0 ? exp(-1 / (filter.time_constant * (double)step_count)) : 0;
    for (size_t step = 0; step < step_count; step++)
        weights[step] = step + window_length >= step_count;
    for (size_t stage = 0; stage < FILTER_ORDER; stage++)
        for (size_t step = step_count - 1; step--;)
            weights[step] += decay * weights[step + 1];
    double sum = 0;
    for (size_t step = 0; step < step_count; step++)
        sum += weights[step];
    for (size_t step = 0; step < step_count; step++)
        weights[step] /= sum;
}

/* Regresses the target on each channel's weighted mean. */
static lw_status fit_calibration(const lw_fit_request *request, const lw_matrix *x,
                                 const double *sample_weights, lw_ridge *calibration,
                                 lw_error *error) {
    size_t channel_count = request->training_set.examples->channel_count;
    LW_AUTO(lw_matrix_free) lw_matrix means = {0};
    LW_AUTO(lw_matrix_free) lw_matrix y = {0};
    LW_TRY(lw_matrix_init(&means, x->row_count, channel_count, error));
    for (size_t i = 0; i < x->row_count * channel_count; i++) {
        const float *samples = x->data + i / channel_count * x->column_count + i % channel_count;
        double mean = 0;
        for (size_t step = 0; step < x->column_count / channel_count; step++)
            mean += sample_weights[step] * (double)samples[step * channel_count];
        means.data[i] = (float)mean;
    }
    LW_TRY(lw_gather_scaled_targets(&request->training_set, &y, error));
    return lw_ridge_fit(request, &means, &y, calibration, error);
}

static lw_status fit_plateau(const lw_fit_request *request, const void *config,
                             lw_fit_result *result, lw_error *error) {
    (void)config;
    const lw_training_set *set = &request->training_set;
    LW_AUTO(lw_matrix_free) lw_matrix x = {0};
    LW_TRY(lw_add_resample_node(set, &request->preprocessing, &result->graph, error));
    LW_TRY(lw_compute_features(set, &result->graph, &x, error));
    lw_shape shape = lw_graph_get_output_shape(&result->graph);
    LW_OWNED double *sample_weights = lw_alloc_zeroed(shape.step_count, sizeof *sample_weights);
    LW_OWNED double *weights = lw_alloc_zeroed(x.column_count, sizeof *weights);
    if (!sample_weights || !weights)
        return lw_fail_out_of_memory(error);
    filter_parameters best_filter = {0};
    double min_squared_error = INFINITY;
    double bias = 0;
    for (size_t trial = 0; trial < LW_COUNT(time_constants) * LW_COUNT(window_fractions); trial++) {
        filter_parameters filter = {
            .time_constant = time_constants[trial / LW_COUNT(window_fractions)],
            .window_fraction = window_fractions[trial % LW_COUNT(window_fractions)]};
        LW_AUTO(lw_ridge_free) lw_ridge calibration = {0};
        compute_sample_weights(filter, shape.step_count, sample_weights);
        LW_TRY(fit_calibration(request, &x, sample_weights, &calibration, error));
        if (trial && calibration.validation_squared_error >= min_squared_error)
            continue;
        min_squared_error = calibration.validation_squared_error;
        best_filter = filter;
        bias = calibration.bias[0];
        for (size_t column = 0; column < x.column_count; column++)
            weights[column] = sample_weights[column / shape.feature_count] *
                              calibration.weights[column % shape.feature_count];
    }
    result->details = json_pack("{sf sf}", "time_constant", best_filter.time_constant, "stretch",
                                best_filter.window_fraction);
    return lw_add_linear_head(&result->graph, 1, weights, &bias, error);
}

const lw_method lw_method_plateau = {.name = "plateau", .fit_graph = fit_plateau};
