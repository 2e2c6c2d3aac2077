#include "training/targets/class_target.h"

#include "graph/operators.h"
#include "metrics/classification_metrics.h"
#include "training/targets/pass_threshold.h"
#include "validation/temperature_scaling.h"

static lw_metric_summary summarize_metrics(const lw_inference_model *model, lw_evaluation_set set) {
    return (lw_metric_summary){.error = lw_proportion_get_fraction(
                                   lw_count_misclassifications(set, model->schema.classes.count))};
}

json_t *lw_serialize_class_target_metrics(const lw_model *model, lw_evaluation_set set,
                                          const lw_evaluation_config *config) {
    LW_AUTO(lw_classification_metrics_free) lw_classification_metrics metrics = {0};
    if (lw_compute_classification_metrics(&model->inference, set, &metrics, NULL) != LW_OK)
        return NULL;
    if (metrics.has_verdicts) {
        metrics.verdicts.max_escape_rate = lw_get_max_escape(model, &config->decision);
        metrics.verdicts.threshold =
            lw_resolve_decision_limits(model, &config->decision).pass_threshold;
    }
    return lw_serialize_classification_metrics(&metrics);
}

/* Applies temperature scaling to `predictions`, and returns the inverse temperature. */
static double calibrate_probabilities(const lw_training_set *set,
                                      lw_validation_predictions *predictions) {
    size_t class_count = set->output_count;
    size_t value_count = predictions->example_indices.count * class_count;
    float *values = predictions->outputs;
    for (size_t i = 0; i < value_count; i++)
        values[i] = lw_probability_to_logit(values[i]);
    double inverse_temperature = lw_fit_inverse_temperature(
        values, class_count, set->examples->labels, predictions->example_indices);
    for (size_t i = 0; i < value_count; i++)
        values[i] *= (float)inverse_temperature;
    for (size_t i = 0; i < value_count; i += class_count)
        lw_get_kernels(0)->softmax_forward(class_count, values + i, values + i);
    return inverse_temperature;
}

static lw_status calibrate_model(lw_validation_run *run, lw_validation_predictions *predictions,
                                 json_t **metrics, lw_error *error) {
    const lw_train_config *config = run->config;
    size_t row_count = predictions->example_indices.count;
    run->inverse_temperature = calibrate_probabilities(&run->request.training_set, predictions);
    lw_evaluation_set set = lw_validation_run_get_evaluation_set(run, predictions->outputs);
    if (run->model->inference.ok_class == LW_NONE) {
        *metrics = config->job->serialize_metrics(run->model, set, &config->evaluation);
        return LW_OK;
    }
    LW_OWNED bool *passed = lw_alloc_zeroed(row_count, sizeof *passed);
    predictions->pass_scores = lw_alloc_zeroed(row_count, sizeof *predictions->pass_scores);
    if (!passed || !predictions->pass_scores)
        return lw_fail_out_of_memory(error);
    lw_threshold_trade_off trade_off;
    LW_TRY(lw_fit_pass_threshold(run, &set, predictions->pass_scores, passed, &trade_off, error));
    *metrics = config->job->serialize_metrics(run->model, set, &config->evaluation);
    json_t *points = json_array();
    for (size_t i = 0; i < LW_COUNT(trade_off.points); i++)
        lw_json_append(&points, lw_serialize_verdict_metrics(&trade_off.points[i]));
    lw_json_set(metrics, "trade_off", points);
    return LW_OK;
}

const lw_target_type lw_class_target = {
    .has_classes = true,
    .sufficient_validation_count = LW_SUFFICIENT_CLASS_VALIDATION_COUNT,
    .summarize_metrics = summarize_metrics,
    .calibrate_model = calibrate_model,
};
