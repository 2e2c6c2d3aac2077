#include "training/targets/value_target.h"

#include "metrics/regression_metrics.h"
#include "training/validation_run.h"
#include "validation/cross_validation.h"

/* Every method is invariant to a shift and to scaling by a power of two, so the offset and the
 * factor leak nothing about the validation examples. */
lw_status lw_fit_target_scale(lw_inference_model *model, lw_examples *examples, lw_indices indices,
                              lw_error *error) {
    lw_target_scale *scale = &model->scale;
    size_t output_count = examples->output_count;
    size_t value_count = indices.count * output_count;
    examples->scaled_targets = lw_alloc_zeroed(examples->count, output_count * sizeof(float));
    if (!examples->scaled_targets)
        return lw_fail_out_of_memory(error);
    bool is_inherited = scale->factor > 0;
    if (!is_inherited && !lw_get_input_type(model->schema.kind)->is_windowed)
        scale->offset = examples->targets[indices.indices[0] * output_count];
    scale->min = INFINITY;
    scale->max = -INFINITY;
    double squared_sum = 0;
    for (size_t i = 0; i < value_count; i++) {
        size_t example = indices.indices[i / output_count];
        double target = examples->targets[example * output_count + i % output_count];
        scale->min = fmin(scale->min, target);
        scale->max = fmax(scale->max, target);
        squared_sum +=
            pow(target - lw_inference_get_output_offset(model, &examples->curves[example]), 2);
    }
    if (squared_sum == 0 || scale->min == scale->max)
        return lw_fail(error, LW_BAD_DATA,
                       "the target '%s' is always %.10g; expected at least 2 distinct values",
                       model->schema.target, scale->min);
    if (!is_inherited)
        scale->factor = exp2(round(log2(squared_sum / (double)value_count) / 2));
    for (size_t i = 0; i < value_count; i++) {
        size_t example = indices.indices[i / output_count];
        size_t index = example * output_count + i % output_count;
        double offset = lw_inference_get_output_offset(model, &examples->curves[example]);
        examples->scaled_targets[index] =
            (float)((examples->targets[index] - offset) / scale->factor);
    }
    return LW_OK;
}

static lw_metric_summary summarize_metrics(const lw_inference_model *model, lw_evaluation_set set) {
    lw_regression_metrics metrics =
        lw_compute_regression_metrics(model, set, 0, set.examples->output_count);
    return (lw_metric_summary){.error = metrics.root_mean_squared_error,
                               .has_residuals = true,
                               .mean_absolute_error = metrics.mean_absolute_error,
                               .max_absolute_error = metrics.max_absolute_error};
}

/* Returns the conformal half-width from the rows that may calibrate `test_fold`; NAN if there are
 * none. `buffer` has one element for each row. */
static double compute_half_width(const lw_out_of_fold_predictions *predictions, size_t test_fold,
                                 const double *absolute_errors, double coverage, double *buffer) {
    size_t error_count = 0;
    for (size_t row = 0; row < predictions->validation_indices.count; row++)
        if (lw_can_calibrate_fold(predictions, row, test_fold))
            buffer[error_count++] = absolute_errors[row];
    return lw_compute_conformal_quantile(buffer, error_count, coverage);
}

/* Writes to `observed_coverage` how often an interval that was fitted without an example's fold
 * contains its target. */
static lw_status fit_prediction_intervals(lw_validation_run *run, lw_evaluation_set set,
                                          double *observed_coverage, lw_error *error) {
    const lw_out_of_fold_predictions *predictions = &run->predictions;
    lw_target_scale *scale = &run->model->inference.scale;
    size_t row_count = set.example_indices.count;
    LW_OWNED double *errors = lw_alloc_zeroed(row_count, sizeof *errors);
    LW_OWNED double *buffer = lw_alloc_zeroed(row_count, sizeof *buffer);
    scale->half_widths = lw_alloc_zeroed(predictions->output_count, sizeof *scale->half_widths);
    if (!errors || !buffer || !scale->half_widths)
        return lw_fail_out_of_memory(error);
    scale->coverage = run->config->coverage;
    double tested_count = 0;
    double covered_count = 0;
    for (size_t output = 0; output < predictions->output_count; output++) {
        for (size_t row = 0; row < row_count; row++) {
            lw_value_pair pair = lw_get_value_pair(&run->model->inference, set, row, output);
            errors[row] = fabs(pair.predicted - pair.target);
        }
        scale->half_widths[output] =
            compute_half_width(predictions, LW_NONE, errors, scale->coverage, buffer);
        for (size_t fold = 0; fold < predictions->fold_count; fold++) {
            double half_width =
                compute_half_width(predictions, fold, errors, scale->coverage, buffer);
            for (size_t row = 0; !isnan(half_width) && row < row_count; row++) {
                tested_count += predictions->fold_indices[row] == fold;
                covered_count +=
                    predictions->fold_indices[row] == fold && errors[row] <= half_width;
            }
        }
    }
    *observed_coverage = covered_count / tested_count;
    return LW_OK;
}

static lw_status calibrate_model(lw_validation_run *run, lw_validation_predictions *predictions,
                                 json_t **metrics, lw_error *error) {
    lw_evaluation_set set = lw_validation_run_get_evaluation_set(run, predictions->outputs);
    run->model->metadata.validation_rmse = summarize_metrics(&run->model->inference, set).error;
    /* Before the intervals exist, whose coverage of these same examples would be optimistic */
    *metrics = run->config->job->serialize_metrics(run->model, set, &run->config->evaluation);
    double observed_coverage;
    LW_TRY(fit_prediction_intervals(run, set, &observed_coverage, error));
    lw_json_set(metrics, "coverage", lw_json_create_number(observed_coverage));
    return LW_OK;
}

const lw_target_type lw_value_target = {
    .sufficient_validation_count = 6000,
    .summarize_metrics = summarize_metrics,
    .calibrate_model = calibrate_model,
};
