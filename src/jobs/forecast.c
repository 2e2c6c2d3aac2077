/* The forecast job: predicts the next values of a series from its history and that of its inputs.
 */
#include "base/statistics.h"
#include "data/series.h"
#include "methods/time_series/drift.h"
#include "metrics/alarm_metrics.h"
#include "metrics/regression_metrics.h"
#include "training/data_cleaning.h"
#include "training/input_checks/series_limits.h"
#include "training/targets/value_target.h"

#define CANDIDATES(X)                                                                              \
    X(attention_gru, THOROUGH)                                                                     \
    X(drift, BASELINE)                                                                             \
    X(arima, DEFAULT)                                                                              \
    X(arx, DEFAULT)                                                                                \
    X(trees, DEFAULT)                                                                              \
    X(arx_trees, DEFAULT)                                                                          \
    X(series_gru, ON_REQUEST)                                                                      \
    X(mlp, THOROUGH)
LW_DEFINE_CANDIDATES(candidates, CANDIDATES);

enum { DEFAULT_WINDOW_LENGTH = 50, MIN_WINDOW_COUNT = 3 };

/* Both are in steps, and LW_NONE if they are not specified. */
typedef struct {
    size_t horizon;
    size_t window_length;
} forecast_config;

static const lw_option_spec specs[] = {
    {.info = {"horizon", "N", "forecast: the number of steps to predict (default 1)", LW_FOR_TRAIN},
     .type = LW_OPTION_INTEGER,
     .min_value = 1,
     .max_value = LW_MAX_HORIZON,
     .jobs = "forecast",
     .flags = LW_OPTION_NOT_TUNABLE,
     .field_offset = offsetof(forecast_config, horizon)},
    {.info = {"window", "N",
              "forecast: the number of past rows to read (default 50; fewer for short series)",
              LW_FOR_TRAIN},
     .type = LW_OPTION_INTEGER,
     .min_value = 2,
     .max_value = 2000,
     .jobs = "forecast",
     .field_offset = offsetof(forecast_config, window_length)}};

static const lw_option_group option_group = {.config_size = sizeof(forecast_config),
                                             LW_SPECS(specs)};

/* Sets the offset to the median first value of the series, from which --limit-side is inferred. */
static lw_status fit_initial_value(lw_inference_model *model, const lw_examples *series,
                                   lw_error *error) {
    LW_OWNED double *values = lw_alloc_zeroed(series->count, sizeof *values);
    if (!values)
        return lw_fail_out_of_memory(error);
    size_t value_count = 0;
    for (size_t i = 0; i < series->count; i++) {
        values[value_count] =
            lw_get_sample(series->curves[i].samples, series->curves[i].step_count, 0);
        value_count += !isnan(values[value_count]);
    }
    if (!value_count)
        return lw_fail(error, LW_BAD_DATA, "the target '%s' has no values in any of the %zu series",
                       model->schema.target, series->count);
    model->scale.offset = lw_compute_quantile(values, value_count, 0.5);
    return LW_OK;
}

/* Sets the horizon and the window length of `schema`, unless it has them from a warm start. */
static lw_status select_window(const lw_train_config *train_config, const lw_examples *series,
                               lw_schema *schema, lw_error *error) {
    const forecast_config *config = train_config->job_config;
    if (schema->horizon && config->horizon != LW_NONE && config->horizon != schema->horizon)
        return lw_fail(error, LW_BAD_CALL,
                       "invalid --horizon %zu: the initial network has the horizon %zu",
                       config->horizon, schema->horizon);
    if (schema->horizon)
        return LW_OK;
    LW_OWNED double *lengths = lw_alloc_zeroed(series->count, sizeof *lengths);
    if (!lengths)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < series->count; i++)
        lengths[i] = (double)series->curves[i].step_count;
    size_t series_length = (size_t)lw_compute_quantile(lengths, series->count, 0.75);
    bool is_specified = config->window_length != LW_NONE;
    size_t requested_length = is_specified ? config->window_length : DEFAULT_WINDOW_LENGTH;
    schema->horizon = config->horizon == LW_NONE ? 1 : config->horizon;
    /* A specified window may cover a larger fraction of a series than the default. */
    size_t max_length =
        (series_length - lw_min(series_length, schema->horizon)) / (is_specified ? 2 : 3);
    schema->window = lw_max(2, lw_min(requested_length, max_length));
    if (schema->window < requested_length)
        lw_log_note(train_config->context,
                    "the window is %zu rows instead of %zu, because the series have about %zu rows",
                    schema->window, requested_length, series_length);
    return LW_OK;
}

/* Replaces the series in `examples` with their windows. */
static lw_status prepare_examples(const lw_train_config *config, lw_model *model,
                                  lw_examples *examples, lw_indices *indices, lw_error *error) {
    lw_schema *schema = &model->inference.schema;
    LW_AUTO(lw_indices_free) lw_indices series_indices = {0};
    LW_TRY(lw_filter_examples(config, examples, schema, &series_indices, error));
    LW_TRY(fit_initial_value(&model->inference, examples, error));
    LW_TRY(select_window(config, examples, schema, error));
    model->inference.scale.trend = lw_compute_trend(examples);
    LW_TRY(lw_validate_decision_limits(model, &config->evaluation.decision, error));
    LW_TRY(lw_extract_windows(examples, schema, true, error));
    if (examples->count < MIN_WINDOW_COUNT)
        return lw_fail(error, LW_BAD_DATA,
                       "too few rows with the target '%s' for --horizon %zu: a series needs at "
                       "least %zu without a long gap, which give %d windows; got %zu windows",
                       schema->target, schema->horizon, schema->horizon + MIN_WINDOW_COUNT + 1,
                       MIN_WINDOW_COUNT, examples->count);
    LW_TRY(lw_indices_init_range(indices, examples->count, error));
    return lw_fit_target_scale(&model->inference, examples, *indices, error);
}

/* Returns the RMSE of the drift baseline over the steps from `first_step` up to `end_step`. */
static double compute_drift_rmse(const lw_inference_model *model, lw_evaluation_set set,
                                 const double *slopes, size_t first_step, size_t end_step) {
    double squared_sum = 0;
    double residual_count = 0;
    for (size_t row = 0; row < set.example_indices.count; row++) {
        double last_value =
            lw_inference_get_output_offset(model, lw_evaluation_set_get_curve(set, row));
        for (size_t step = first_step; step < end_step; step++) {
            double residual = last_value + slopes[row] * (double)(step + 1) -
                              lw_get_value_pair(model, set, row, step).target;
            if (isnan(residual))
                continue;
            squared_sum += residual * residual;
            residual_count++;
        }
    }
    return sqrt(squared_sum / residual_count);
}

/* The metrics over the whole horizon, and those of each step. */
static json_t *serialize_error_metrics(const lw_inference_model *model, lw_evaluation_set set) {
    size_t horizon = model->schema.horizon;
    LW_OWNED double *slopes = lw_alloc_zeroed(set.example_indices.count, sizeof *slopes);
    if (!slopes)
        return NULL;
    for (size_t row = 0; row < set.example_indices.count; row++)
        slopes[row] = lw_compute_drift_slope(&model->schema, lw_evaluation_set_get_curve(set, row));
    json_t *steps = json_array();
    for (size_t step = 0; step < horizon; step++) {
        json_t *item = lw_serialize_regression_metrics(
            lw_compute_regression_metrics(model, set, step, step + 1));
        lw_json_set(&item, "step", lw_json_create_size(step + 1));
        lw_json_set(&item, "drift",
                    lw_json_create_number(compute_drift_rmse(model, set, slopes, step, step + 1)));
        lw_json_append(&steps, item);
    }
    json_t *object =
        lw_serialize_regression_metrics(lw_compute_regression_metrics(model, set, 0, horizon));
    lw_json_set(&object, "drift",
                lw_json_create_number(compute_drift_rmse(model, set, slopes, 0, horizon)));
    lw_json_set(&object, "steps", steps);
    return object;
}

static json_t *serialize_metrics(const lw_model *model, lw_evaluation_set set,
                                 const lw_evaluation_config *config) {
    const lw_inference_model *inference = &model->inference;
    json_t *object = serialize_error_metrics(inference, set);
    lw_decision_limits limits = lw_resolve_decision_limits(model, &config->decision);
    if (!lw_has_alarm_limits(limits))
        return object;
    size_t horizon = inference->schema.horizon;
    json_t *alarms = json_pack(
        "[o]", lw_serialize_alarm_metrics(lw_compute_alarm_metrics(inference, set, limits, 1)));
    if (horizon > 1)
        lw_json_append(&alarms, lw_serialize_alarm_metrics(
                                    lw_compute_alarm_metrics(inference, set, limits, horizon)));
    lw_json_set(&object, "alarms", alarms);
    lw_json_set(&object, "limits",
                json_pack("{so ss so}", "limit", lw_json_create_number(limits.level), "side",
                          limits.side > 0 ? "upper" : "lower", "rate",
                          lw_json_create_number(limits.max_step_change)));
    return object;
}

const lw_job lw_job_forecast = {
    .name = "forecast",
    .input_kind = LW_INPUT_SERIES,
    .target_type = &lw_value_target,
    .option_group = &option_group,
    .candidates = candidates,
    .serialize_metrics = serialize_metrics,
    .splitter = &lw_series_splitter,
    .feature_extractor = &lw_series_feature_extractor,
    .uses_ensemble = true,
    .prepare_examples = prepare_examples,
};
