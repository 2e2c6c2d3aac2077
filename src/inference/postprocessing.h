/* From a model's raw output to a prediction, with its interval and verdict. */
#pragma once

#include "inference/alarm.h"
#include "inference/input_validation.h"
#include "inference/pass_score.h"

/* A prediction, and the lower and upper bound of its interval. */
enum { LW_VALUES_PER_OUTPUT = 3 };

/* How far outside the target's training range a prediction may lie, as a fraction of that range. */
#define LW_MAX_EXTRAPOLATION 0.25
/* Below this probability of the conforming class, a suspect input keeps the verdict `fail`. */
#define LW_CLEAR_FAIL_PROBABILITY 0.1F
/* The largest plausible forecast change per step, as a multiple of the largest observed one. */
#define LW_MAX_FORECAST_STEP_RATIO 2.0

/* Converts the raw `output` for `curve` to a prediction, and adds its findings to `diagnostics`,
 * which must hold those of lw_validate_input and not be LW_INVALID. The result points into
 * `values`, which has LW_VALUES_PER_OUTPUT doubles for each of the schema's outputs. Its note is
 * empty: see lw_format_note. */
lw_answer lw_postprocess_output(const lw_inference_model *model, lw_decision_limits limits,
                                const lw_curve *curve, lw_diagnostics *diagnostics,
                                const float *output, double *values);

/* Returns the uncertainty of the forecast at index `step`, in the target's units: the interval's
 * half-width or, for a model that was not validated, the largest change that training allows. */
static inline double lw_get_forecast_margin(const lw_inference_model *model, size_t step) {
    return model->scale.half_widths ? model->scale.half_widths[step]
                                    : model->schema.inputs[0].max_step_change * (double)(step + 1);
}

/* Returns what `variance` adds to an interval's squared half-width, assuming normal errors. */
static inline double lw_compute_interval_inflation(const lw_target_scale *scale, double variance) {
    return -1.2 * log1p(-scale->coverage) * variance;
}

/* Returns the steepest recent slope of the target in training, toward a limit on `side` (1 or -1),
 * in its units per step. INFINITY if the model has no acceptance limits. */
static inline double lw_get_max_training_slope(const lw_inference_model *model, double side) {
    const lw_acceptance_limit *limits = model->schema.inputs[0].limits;
    if (!limits)
        return INFINITY;
    return side > 0 ? limits[LW_STATISTIC_RECENT_SLOPE].max
                    : -limits[LW_STATISTIC_RECENT_SLOPE].min;
}
