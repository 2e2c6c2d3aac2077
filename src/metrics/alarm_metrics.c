#include "metrics/alarm_metrics.h"

#include "base/memory.h"

/* The study counts a forecast in the alarm zone as correct within this fraction of the target. */
static const double relative_tolerance = 0.04;

typedef struct {
    bool is_alarm_predicted;
    bool has_alarm;
    bool has_alarm_at_first_step;
} window_outcome;

static bool raises_alarm(lw_decision_limits limits, double previous_value, double value) {
    return *lw_get_alarm_cause(limits, previous_value, value) != '\0';
}

/* Also adds the window's steps to the step counts of `metrics`. */
static window_outcome evaluate_window(const lw_inference_model *model, lw_evaluation_set set,
                                      size_t row, lw_decision_limits limits,
                                      lw_alarm_metrics *metrics) {
    double last_value =
        lw_inference_get_output_offset(model, lw_evaluation_set_get_curve(set, row));
    lw_value_pair previous = {.target = last_value, .predicted = last_value};
    window_outcome outcome = {0};
    for (size_t step = 0; step < metrics->horizon; step++) {
        lw_value_pair pair = lw_get_value_pair(model, set, row, step);
        if (isnan(pair.target))
            continue;
        outcome.is_alarm_predicted |= raises_alarm(limits, previous.predicted, pair.predicted);
        if (raises_alarm(limits, previous.target, pair.target)) {
            double side =
                isnan(limits.level) ? copysign(1, pair.target - previous.target) : limits.side;
            double excess = side * (pair.predicted - pair.target);
            metrics->alarm_step_count++;
            metrics->overestimate_count += excess > relative_tolerance * fabs(pair.target);
            metrics->underestimate_count += excess < -relative_tolerance * fabs(pair.target);
            outcome.has_alarm_at_first_step |= !step;
            outcome.has_alarm = true;
        }
        previous = pair;
    }
    return outcome;
}

lw_alarm_metrics lw_compute_alarm_metrics(const lw_inference_model *model, lw_evaluation_set set,
                                          lw_decision_limits limits, size_t horizon) {
    lw_alarm_metrics metrics = {.horizon = horizon};
    size_t lead_time = 0; /* the consecutive windows, up to this one, that predict an alarm */
    const double *next_window_end = NULL;
    for (size_t row = 0; row < set.example_indices.count; row++) {
        const lw_curve *window = lw_evaluation_set_get_curve(set, row);
        if (window->samples + window->step_count != next_window_end)
            lead_time = 0;
        next_window_end = window->samples + window->step_count + 1;
        window_outcome outcome = evaluate_window(model, set, row, limits, &metrics);
        bool is_alarm_active = raises_alarm(limits, lw_get_previous_value(window),
                                            lw_inference_get_output_offset(model, window));
        lead_time = outcome.is_alarm_predicted && !is_alarm_active ? lead_time + 1 : 0;
        if (is_alarm_active)
            continue;
        metrics.true_positive_count += outcome.has_alarm && outcome.is_alarm_predicted;
        metrics.false_positive_count += !outcome.has_alarm && outcome.is_alarm_predicted;
        metrics.false_negative_count += outcome.has_alarm && !outcome.is_alarm_predicted;
        metrics.onset_count += outcome.has_alarm_at_first_step;
        metrics.lead_time_sum += outcome.has_alarm_at_first_step ? lw_min(lead_time, horizon) : 0;
    }
    return metrics;
}

json_t *lw_serialize_alarm_metrics(lw_alarm_metrics metrics) {
    size_t correct_count =
        metrics.alarm_step_count - metrics.overestimate_count - metrics.underestimate_count;
    json_t *object = json_pack("{so}", "horizon", lw_json_create_size(metrics.horizon));
    lw_json_set(&object, "zone", lw_json_create_size(metrics.alarm_step_count));
    lw_json_set(&object, "accuracy",
                lw_json_create_number((double)correct_count / (double)metrics.alarm_step_count));
    lw_json_set(&object, "overstated", lw_json_create_size(metrics.overestimate_count));
    lw_json_set(&object, "understated", lw_json_create_size(metrics.underestimate_count));
    lw_json_set(&object, "caught", lw_json_create_size(metrics.true_positive_count));
    lw_json_set(&object, "false", lw_json_create_size(metrics.false_positive_count));
    lw_json_set(&object, "missed", lw_json_create_size(metrics.false_negative_count));
    lw_json_set(&object, "crossings", lw_json_create_size(metrics.onset_count));
    lw_json_set(&object, "warning",
                lw_json_create_number((double)metrics.lead_time_sum / (double)metrics.onset_count));
    return object;
}
