/* The drift method, the baseline of a forecast: it extrapolates the mean slope of the last steps.
 */
#pragma once

#include "methods/method.h"

/* It has no options. */
extern const lw_method lw_method_drift;

/* Returns the change per step that the method predicts from `window`, in the unit of the target. */
double lw_compute_drift_slope(const lw_schema *schema, const lw_curve *window);
