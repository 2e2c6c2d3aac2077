#include "inference/postprocessing.h"

#include "data/series.h"

/* A suspect input turns every verdict but VERDICT_CLEAR_FAIL into VERDICT_UNSURE. */
typedef enum {
    VERDICT_NONE,
    VERDICT_PASS,
    VERDICT_UNSURE,
    VERDICT_FAIL,
    VERDICT_CLEAR_FAIL
} verdict_code;

static const char *const verdict_names[] = {[VERDICT_NONE] = "",
                                            [VERDICT_PASS] = "pass",
                                            [VERDICT_UNSURE] = "unsure",
                                            [VERDICT_FAIL] = "fail",
                                            [VERDICT_CLEAR_FAIL] = "fail"};

/* Records a finding that explains the verdict without changing the validity. */
static void add_explanation(lw_diagnostics *diagnostics, lw_diagnostic finding) {
    lw_diagnostics_add(diagnostics, diagnostics->validity, finding);
}

static verdict_code decide_class_verdict(const lw_inference_model *model, double threshold,
                                         const lw_curve *curve, const float *output,
                                         size_t predicted_class, lw_diagnostics *diagnostics) {
    if (model->ok_class == LW_NONE) {
        lw_check_acceptance_limits(&model->schema, curve, "training", diagnostics);
        return VERDICT_NONE;
    }
    if (predicted_class != model->ok_class)
        return output[model->ok_class] < LW_CLEAR_FAIL_PROBABILITY ? VERDICT_CLEAR_FAIL
                                                                   : VERDICT_FAIL;
    lw_check_acceptance_limits(&model->schema, curve, "good parts", diagnostics);
    double score = lw_compute_pass_score(model, output, lw_get_novelty_score(model, output));
    if (score > threshold)
        return VERDICT_PASS;
    add_explanation(diagnostics, LW_FINDING(LW_DIAGNOSTIC_LOW_PASS_SCORE, 0, score, threshold));
    return VERDICT_UNSURE;
}

/* A model that extrapolates from inputs unlike its training set can predict an impossible change.
 */
static void check_forecast_change(const lw_schema *schema, const lw_curve *curve,
                                  const double *forecast, lw_diagnostics *diagnostics) {
    lw_curve window = lw_get_last_window(schema, *curve);
    double statistics[LW_STATISTIC_COUNT];
    lw_compute_statistics(window.samples, window.step_count, statistics);
    double max_step_change =
        fmax(schema->inputs[0].max_step_change,
             fmax(statistics[LW_STATISTIC_RISE], statistics[LW_STATISTIC_FALL]));
    for (size_t step = 0; step < schema->horizon; step++) {
        double change = forecast[step] - statistics[LW_STATISTIC_FINAL];
        if (fabs(change) <= LW_MAX_FORECAST_STEP_RATIO * max_step_change * (double)(step + 1))
            continue;
        lw_diagnostics_add(diagnostics, LW_SUSPECT,
                           LW_FINDING(LW_DIAGNOSTIC_IMPLAUSIBLE_FORECAST, 0, change, (double)step,
                                      max_step_change));
        return;
    }
}

static void check_extrapolation(const lw_target_scale *scale, double prediction,
                                lw_diagnostics *diagnostics) {
    double margin = LW_MAX_EXTRAPOLATION * (scale->max - scale->min);
    if (prediction < scale->min - margin || prediction > scale->max + margin)
        lw_diagnostics_add(
            diagnostics, LW_SUSPECT,
            LW_FINDING(LW_DIAGNOSTIC_EXTRAPOLATION, 0, prediction, scale->min, scale->max));
}

/* Writes the predictions, the lower bounds and the upper bounds to `values`. */
static void compute_intervals(const lw_inference_model *model, const lw_curve *curve,
                              const float *output, double *values, lw_diagnostics *diagnostics) {
    const lw_target_scale *scale = &model->scale;
    const double *half_widths = scale->half_widths;
    size_t output_count = lw_schema_get_output_count(&model->schema);
    double offset = lw_inference_get_output_offset(model, curve);
    double added_width = sqrt(lw_compute_interval_inflation(scale, diagnostics->added_variance));
    for (size_t index = 0; index < output_count; index++) {
        double half_width =
            half_widths ? sqrt(half_widths[index] * half_widths[index] + added_width * added_width)
                        : 0;
        values[index] = offset + scale->factor * (double)output[index];
        values[output_count + index] = values[index] - half_width;
        values[2 * output_count + index] = values[index] + half_width;
        if (half_widths && added_width > half_widths[index])
            lw_diagnostics_add(diagnostics, LW_SUSPECT,
                               LW_FINDING(LW_DIAGNOSTIC_WIDE_INTERVAL, 0, 0));
    }
}

/* A forecast passes only if its whole interval is inside the limits. */
static void check_alarm_margin(const lw_inference_model *model, lw_decision_limits limits,
                               double current, const double *forecast,
                               lw_diagnostics *diagnostics) {
    for (size_t step = 0; step < model->schema.horizon; step++) {
        double bound = forecast[step] + limits.side * lw_get_forecast_margin(model, step);
        double max_change = fabs(forecast[step] - (step ? forecast[step - 1] : current)) +
                            lw_get_forecast_margin(model, 0);
        if (lw_exceeds_level(limits, bound)) {
            lw_diagnostics_add(diagnostics, LW_SUSPECT,
                               LW_FINDING(LW_DIAGNOSTIC_INTERVAL_EXCEEDS_LIMIT, 0, bound,
                                          (double)step, limits.level));
            return;
        }
        if (max_change > limits.max_step_change) {
            lw_diagnostics_add(diagnostics, LW_SUSPECT,
                               LW_FINDING(LW_DIAGNOSTIC_INTERVAL_EXCEEDS_RATE, 0, max_change,
                                          (double)step, limits.max_step_change));
            return;
        }
    }
}

/* A model underestimates a degradation that is faster than any in its training set. */
static void check_acceleration(const lw_inference_model *model, lw_decision_limits limits,
                               const lw_curve *curve, double current, lw_diagnostics *diagnostics) {
    lw_curve window = lw_get_last_window(&model->schema, *curve);
    double statistics[LW_STATISTIC_COUNT];
    lw_compute_statistics(window.samples, window.step_count, statistics);
    double slope = statistics[LW_STATISTIC_RECENT_SLOPE];
    if (limits.side * slope > lw_get_max_training_slope(model, limits.side) &&
        lw_exceeds_level(limits, current + slope * (double)model->schema.horizon))
        lw_diagnostics_add(diagnostics, LW_SUSPECT,
                           LW_FINDING(LW_DIAGNOSTIC_ACCELERATION, 0, slope, limits.level));
}

/* An alarm that the measured values raise is a clear fail. */
static verdict_code decide_forecast_verdict(const lw_inference_model *model,
                                            lw_decision_limits limits, const lw_curve *curve,
                                            const double *forecast, lw_diagnostics *diagnostics) {
    size_t horizon = model->schema.horizon;
    double current = lw_inference_get_output_offset(model, curve);
    double steps_to_limit = lw_count_steps_to_limit(limits, current, forecast, horizon);
    bool has_measured_rate_alarm = lw_exceeds_rate(limits, lw_get_previous_value(curve), current);
    size_t rate_alarm_step = 0;
    for (double previous = current; rate_alarm_step < horizon &&
                                    !lw_exceeds_rate(limits, previous, forecast[rate_alarm_step]);)
        previous = forecast[rate_alarm_step++];
    if (steps_to_limit >= 0)
        add_explanation(diagnostics, LW_FINDING(LW_DIAGNOSTIC_LIMIT_EXCEEDED, 0, limits.level,
                                                limits.side, steps_to_limit));
    if (has_measured_rate_alarm)
        add_explanation(diagnostics,
                        LW_FINDING(LW_DIAGNOSTIC_MEASURED_RATE, 0, limits.max_step_change));
    else if (rate_alarm_step < horizon)
        add_explanation(diagnostics, LW_FINDING(LW_DIAGNOSTIC_PREDICTED_RATE, 0,
                                                limits.max_step_change, (double)rate_alarm_step));
    if (steps_to_limit == 0 || has_measured_rate_alarm)
        return VERDICT_CLEAR_FAIL;
    if (steps_to_limit > 0 || rate_alarm_step < horizon)
        return VERDICT_FAIL;
    check_alarm_margin(model, limits, current, forecast, diagnostics);
    check_acceleration(model, limits, curve, current, diagnostics);
    return VERDICT_PASS;
}

lw_answer lw_postprocess_output(const lw_inference_model *model, lw_decision_limits limits,
                                const lw_curve *curve, lw_diagnostics *diagnostics,
                                const float *output, double *values) {
    const lw_schema *schema = &model->schema;
    lw_answer answer = {.values = values, .count = lw_schema_get_output_count(schema), .note = ""};
    verdict_code verdict = VERDICT_NONE;
    if (schema->has_classes) {
        size_t predicted_class = lw_find_most_probable_class(answer.count, output);
        for (size_t index = 0; index < answer.count; index++)
            values[index] = (double)output[index];
        answer.label = lw_string_set_get(&schema->classes, predicted_class);
        verdict = decide_class_verdict(model, limits.pass_threshold, curve, output, predicted_class,
                                       diagnostics);
    } else {
        lw_check_acceptance_limits(schema, curve, "training", diagnostics);
        compute_intervals(model, curve, output, values, diagnostics);
        if (schema->kind == LW_INPUT_SERIES)
            check_forecast_change(schema, curve, values, diagnostics);
        else
            check_extrapolation(&model->scale, values[0], diagnostics);
        /* A suspect curve may come from a failed sensor, for which no interval holds. */
        if (model->scale.half_widths &&
            (diagnostics->validity == LW_VALID || schema->kind != LW_INPUT_CURVES)) {
            answer.lower = values + answer.count;
            answer.upper = values + 2 * answer.count;
        }
        if (schema->kind == LW_INPUT_SERIES && lw_has_alarm_limits(limits))
            verdict = decide_forecast_verdict(model, limits, curve, values, diagnostics);
    }
    double novelty_score = lw_get_novelty_score(model, output);
    if (novelty_score > 1)
        lw_diagnostics_add(diagnostics, LW_SUSPECT,
                           LW_FINDING(LW_DIAGNOSTIC_OUT_OF_DISTRIBUTION, 0, novelty_score));
    if (diagnostics->validity != LW_VALID && verdict != VERDICT_CLEAR_FAIL)
        verdict = VERDICT_UNSURE;
    answer.verdict = verdict_names[verdict];
    return answer;
}
