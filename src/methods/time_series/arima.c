/* ARIMA(p, d, q) on the target alone. The KPSS test selects d, and AICc selects p and q. The
 * forecast is linear in the window, so the model is one dense layer. */
#include "base/parallel.h"
#include "features/lag_features.h"
#include "methods/method.h"
#include "methods/time_series/arma.h"

#include <math.h>

enum {
    MAX_AUTO_AR_ORDER = 5,
    MAX_AUTO_MA_ORDER = 3,
    MAX_DIFFERENCE_ORDER = 2,
    MAX_CANDIDATE_COUNT = (MAX_AUTO_AR_ORDER + 1) * (MAX_AUTO_MA_ORDER + 1),
    MAX_VALUE_COUNT = 10000
};

/* The indices of p, d and q in --order */
enum { ORDER_AR, ORDER_DIFFERENCE, ORDER_MA, ORDER_LENGTH };

typedef struct {
    lw_integer_list order; /* empty to select it from the data */
} arima_config;

static const lw_option_spec specs[] = {
    {.info = {"order", "P,D,Q",
              "arima: the model order, with D at most 2 (default: selected from the data)",
              LW_FOR_TRAIN},
     .type = LW_OPTION_INTEGER_LIST,
     .min_value = 0,
     .max_value = LW_ARMA_MAX_ORDER,
     .field_offset = offsetof(arima_config, order)}};

static const lw_option_group arima_options = {.config_size = sizeof(arima_config), LW_SPECS(specs)};

static lw_status validate_order(const lw_integer_list *order, lw_error *error) {
    if (!order->value_count)
        return LW_OK;
    if (order->value_count != ORDER_LENGTH)
        return lw_fail(error, LW_BAD_CALL, "--order takes P,D,Q: expected %d integers, got %zu",
                       ORDER_LENGTH, order->value_count);
    if (order->values[ORDER_DIFFERENCE] > MAX_DIFFERENCE_ORDER)
        return lw_fail(error, LW_BAD_CALL, "--order takes P,D,Q: expected D at most %d, got %zu",
                       MAX_DIFFERENCE_ORDER, order->values[ORDER_DIFFERENCE]);
    return LW_OK;
}

static void free_segments(lw_series_segments *series) {
    free(series->values);
    free(series->end_offsets);
}

/* Merges overlapping windows into segments of the scaled target, from the last window backward,
 * until there are MAX_VALUE_COUNT values. */
static lw_status merge_windows(const lw_training_set *set, lw_series_segments *series,
                               lw_error *error) {
    size_t capacity = MAX_VALUE_COUNT + set->schema->window;
    series->values = lw_alloc_zeroed(capacity, sizeof(double));
    series->end_offsets = lw_alloc_zeroed(capacity, sizeof(size_t));
    if (!series->values || !series->end_offsets)
        return lw_fail_out_of_memory(error);
    size_t value_count = 0;
    for (size_t row = set->indices.count; row && value_count < MAX_VALUE_COUNT;) {
        const lw_curve *last = lw_training_set_get_curve(set, --row);
        const double *start = last->samples;
        const double *end = last->samples + last->step_count;
        for (; row; row--) {
            const lw_curve *previous = lw_training_set_get_curve(set, row - 1);
            if (previous->samples > start || previous->samples + previous->step_count <= start ||
                value_count + (size_t)(end - previous->samples) > capacity)
                break;
            start = previous->samples;
        }
        size_t length = (size_t)(end - start);
        for (size_t step = 0; step < length; step++)
            series->values[value_count++] = lw_get_sample(start, length, step) / set->target_scale;
        series->end_offsets[series->segment_count++] = value_count;
    }
    return LW_OK;
}

static void difference_segments(lw_series_segments *series) {
    size_t value_count = 0;
    for (size_t segment = 0, t = 0; segment < series->segment_count; segment++) {
        for (; t + 1 < series->end_offsets[segment]; t++)
            series->values[value_count++] = series->values[t + 1] - series->values[t];
        t = series->end_offsets[segment];
        series->end_offsets[segment] = value_count;
    }
}

/* `series` has been differenced `difference_order` times. */
static bool needs_differencing(const lw_series_segments *series, size_t difference_order,
                               const lw_integer_list *order) {
    if (order->value_count)
        return difference_order < order->values[ORDER_DIFFERENCE];
    /* Machines settle at different levels, so several series have no common mean. */
    if (difference_order == 0 && series->segment_count > 1)
        return true;
    return difference_order < MAX_DIFFERENCE_ORDER &&
           lw_kpss_rejects_stationarity(series, difference_order > 0);
}

typedef struct {
    const lw_series_segments *series;
    size_t burn_in_count;
    lw_arma candidates[MAX_CANDIDATE_COUNT];
} order_search;

static void fit_candidate(void *user_data, size_t index, size_t worker) {
    (void)worker;
    order_search *search = user_data;
    lw_arma_fit(&search->candidates[index], search->series, search->burn_in_count);
}

/* Fits the specified `order` or, if that is empty, selects the one with the lowest AICc. */
static lw_status select_arma_model(const lw_series_segments *series, const lw_integer_list *order,
                                   bool has_mean, const lw_context *context, lw_arma *best_model,
                                   lw_error *error) {
    order_search search = {.series = series};
    size_t candidate_count = 0;
    if (order->value_count) {
        search.candidates[candidate_count++] = (lw_arma){.ar_order = order->values[ORDER_AR],
                                                         .ma_order = order->values[ORDER_MA],
                                                         .has_mean = has_mean};
    } else {
        size_t mean_length =
            lw_series_segments_count_values(series) / lw_max(series->segment_count, 1);
        size_t max_ar_order = lw_min(MAX_AUTO_AR_ORDER, mean_length / 4);
        search.burn_in_count = max_ar_order;
        for (size_t ar_order = 0; ar_order <= max_ar_order; ar_order++)
            for (size_t ma_order = 0; ma_order <= MAX_AUTO_MA_ORDER; ma_order++)
                search.candidates[candidate_count++] =
                    (lw_arma){.ar_order = ar_order, .ma_order = ma_order, .has_mean = has_mean};
    }
    lw_run_parallel(lw_get_thread_count(context), candidate_count, fit_candidate, &search);
    *best_model = search.candidates[0];
    for (size_t index = 0; index < candidate_count; index++) {
        if (isnan(search.candidates[index].aicc))
            return lw_fail_out_of_memory(error);
        if (search.candidates[index].aicc < best_model->aicc)
            *best_model = search.candidates[index];
    }
    return LW_OK;
}

/* Converts one step's `predictor`, on the centered differences of `difference_order`, to `weights`
 * on the window's first differences (the latest first) and then on its centered last value. Returns
 * the bias. `weights` starts zeroed. */
static double convert_predictor(const lw_arma *model, size_t difference_order, size_t window,
                                const double *predictor, double *weights) {
    double sum = 0;
    for (size_t i = window - difference_order; i--;) {
        sum += predictor[i];
        if (difference_order == 0 && i)
            weights[i - 1] = -sum;
        if (difference_order > 0)
            weights[i] += predictor[i];
        if (difference_order == 2)
            weights[i + 1] -= predictor[i];
    }
    weights[window - 1] = difference_order == 0 ? sum - 1 : 0;
    return difference_order == 0 ? 0 : model->mean * (1 - sum);
}

/* Adds the features that convert_predictor expects. `mean` is in the unit of the target. */
static lw_status add_window_features(const lw_training_set *set, double mean, lw_graph *graph,
                                     lw_error *error) {
    size_t window = set->schema->window;
    LW_AUTO(lw_feature_list_free) lw_feature_list features = {0};
    for (int32_t lag = 0; lag + 1 < (int32_t)window; lag++)
        lw_feature_list_append(&features, lw_make_difference_feature(0, lag, lag + 1));
    lw_feature_list_append(&features, (lw_term){.type = LW_TERM_VALUE});
    LW_TRY(lw_add_target_scaled_features(set, &features, graph, error));
    lw_term_scale *scales = lw_graph_get_tensor_data(graph, 0, LW_TERM_SCALES);
    scales[window - 1].center = mean;
    return LW_OK;
}

static lw_status add_forecast_nodes(const lw_training_set *set, const lw_arma *model,
                                    size_t difference_order, lw_graph *graph, lw_error *error) {
    size_t window = set->schema->window;
    size_t horizon = set->output_count;
    size_t lag_count = window - difference_order;
    LW_OWNED double *predictors = lw_alloc_zeroed(horizon, window * sizeof *predictors);
    LW_OWNED double *weights = lw_alloc_zeroed(horizon, (window + 1) * sizeof *weights);
    if (!predictors || !weights)
        return lw_fail_out_of_memory(error);
    double *bias = weights + horizon * window;
    LW_TRY(lw_arma_compute_predictor(model, lag_count, horizon, predictors, error));
    for (size_t step = 0; step < horizon; step++)
        bias[step] = convert_predictor(model, difference_order, window,
                                       predictors + step * lag_count, weights + step * window);
    /* Each cumulative sum along the horizon inverts one differencing. The sum of second differences
     * starts from the last first difference. */
    weights[0] += difference_order == 2;
    for (size_t pass = 0; pass < difference_order; pass++) {
        for (size_t i = window; i < horizon * window; i++)
            weights[i] += weights[i - window];
        for (size_t step = 1; step < horizon; step++)
            bias[step] += bias[step - 1];
    }
    LW_TRY(add_window_features(set, difference_order ? 0 : model->mean * set->target_scale, graph,
                               error));
    return lw_add_linear_head(graph, horizon, weights, bias, error);
}

static lw_status fit_arima(const lw_fit_request *request, const void *config, lw_fit_result *result,
                           lw_error *error) {
    const lw_training_set *set = &request->training_set;
    const lw_integer_list *order = &((const arima_config *)config)->order;
    LW_TRY(validate_order(order, error));
    LW_AUTO(free_segments) lw_series_segments series = {0};
    LW_TRY(merge_windows(set, &series, error));
    size_t difference_order = 0;
    for (; needs_differencing(&series, difference_order, order); difference_order++)
        difference_segments(&series);
    lw_arma model;
    LW_TRY(select_arma_model(&series, order, difference_order < 2, set->context, &model, error));
    result->details =
        json_pack("{s[iii] so so sf}", "order", (int)model.ar_order, (int)difference_order,
                  (int)model.ma_order, "ar", lw_json_create_number_array(model.ar, model.ar_order),
                  "ma", lw_json_create_number_array(model.ma, model.ma_order), "mean",
                  model.mean * set->target_scale);
    return add_forecast_nodes(set, &model, difference_order, &result->graph, error);
}

const lw_method lw_method_arima = {
    .name = "arima", .option_group = &arima_options, .fit_graph = fit_arima};
