/* How well a forecast model predicts the alarms that its limits raise. */
#pragma once

#include "base/json.h"
#include "inference/alarm.h"
#include "metrics/evaluation_set.h"

typedef struct {
    size_t horizon; /* in steps */
    /* The forecast steps whose target raises an alarm, and those among them that were predicted
     * more than 4% of the target too far into the alarm zone, or too far out of it */
    size_t alarm_step_count;
    size_t overestimate_count;
    size_t underestimate_count;
    /* The windows that end without an alarm, by whether one follows and whether one is predicted */
    size_t true_positive_count;
    size_t false_positive_count;
    size_t false_negative_count;
    size_t onset_count;   /* the windows after which an alarm begins with the next step */
    size_t lead_time_sum; /* over the onsets, in steps; each at most `horizon` */
} lw_alarm_metrics;

/* Evaluates the first `horizon` steps of each forecast. The rows of `set` must list the windows of
 * each series in chronological order. */
lw_alarm_metrics lw_compute_alarm_metrics(const lw_inference_model *model, lw_evaluation_set set,
                                          lw_decision_limits limits, size_t horizon);
/* Returns a new object; NULL if out of memory. */
json_t *lw_serialize_alarm_metrics(lw_alarm_metrics metrics);
