/* The limits that decide a verdict, and the alarm that a forecast raises by exceeding them. */
#pragma once

#include "signal/curve.h"

typedef struct {
    double level;           /* in the target's units; NAN if there is none */
    double side;            /* 1 if `level` is an upper limit, -1 if it is a lower one */
    double max_step_change; /* the limit on the absolute change per step; NAN if there is none */
    double pass_threshold;  /* of a classifier: a pass requires a pass score above it */
} lw_decision_limits;

/* Returns whether a forecast has a level or a rate limit. */
static inline bool lw_has_alarm_limits(lw_decision_limits limits) {
    return !isnan(limits.level) || !isnan(limits.max_step_change);
}

/* Returns whether `value` is strictly beyond the level; false if either is NAN. */
static inline bool lw_exceeds_level(lw_decision_limits limits, double value) {
    return limits.side * (value - limits.level) > 0;
}

/* Returns whether one step from `previous` to `value` exceeds the rate limit. */
static inline bool lw_exceeds_rate(lw_decision_limits limits, double previous, double value) {
    return fabs(value - previous) > limits.max_step_change;
}

/* Returns the second-to-last target value of the series `curve`; NAN if it has none. */
double lw_get_previous_value(const lw_curve *curve);
/* Returns "limit", "rate", "limit and rate" or "", for `value` after `previous`. It is static. */
const char *lw_get_alarm_cause(lw_decision_limits limits, double previous, double value);
/* Returns the number of steps until `forecast` first exceeds the level: 0 if `current` does
 * already, and NAN if none of its `step_count` values does or it is NULL. */
double lw_count_steps_to_limit(lw_decision_limits limits, double current, const double *forecast,
                               size_t step_count);
