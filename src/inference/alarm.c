#include "inference/alarm.h"

double lw_get_previous_value(const lw_curve *curve) {
    return curve->samples && curve->step_count > 1
               ? lw_get_sample(curve->samples, curve->step_count, curve->step_count - 2)
               : NAN;
}

const char *lw_get_alarm_cause(lw_decision_limits limits, double previous, double value) {
    bool exceeds_rate = lw_exceeds_rate(limits, previous, value);
    if (lw_exceeds_level(limits, value))
        return exceeds_rate ? "limit and rate" : "limit";
    return exceeds_rate ? "rate" : "";
}

double lw_count_steps_to_limit(lw_decision_limits limits, double current, const double *forecast,
                               size_t step_count) {
    if (lw_exceeds_level(limits, current))
        return 0;
    for (size_t step = 0; forecast && step < step_count; step++)
        if (lw_exceeds_level(limits, forecast[step]))
            return (double)step + 1;
    return NAN;
}
