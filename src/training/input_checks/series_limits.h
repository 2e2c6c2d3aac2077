/* Fits the acceptance limits of a forecast model. docs/verdicts.md lists them. */
#pragma once

#include "features/training_set.h"
#include "inference/inference_model.h"

/* Returns the direction in which the target of the whole `series` moves: 1 if most of its changes
 * are increases, -1 if they are decreases, and 0 if neither holds at any lag. */
double lw_compute_trend(const lw_examples *series);
/* An lw_input_type.fit_acceptance_limits for the windows in `set`. The trend of `model` must be the
 * result of lw_compute_trend. The margins do not depend on `novelty_fraction`. */
lw_status lw_fit_series_limits(const lw_inference_model *model, const lw_training_set *set,
                               double novelty_fraction, lw_schema *schema, lw_error *error);
