/* Fits the acceptance limits of a model for curves. docs/verdicts.md gives the method. */
#pragma once

#include "features/training_set.h"
#include "inference/inference_model.h"

/* An lw_input_type.fit_acceptance_limits. The reference examples are those of `set` in the
 * conforming class of `model`, or all if it has none. About 2 * `novelty_fraction` of new curves
 * like them will be outside at least one limit. */
lw_status lw_fit_curve_limits(const lw_inference_model *model, const lw_training_set *set,
                              double novelty_fraction, lw_schema *schema, lw_error *error);
