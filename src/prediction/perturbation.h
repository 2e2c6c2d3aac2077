/* Model-agnostic importance: an example is predicted again with one part replaced, and that part's
 * weight is the resulting change in the output. */
#pragma once

#include "base/context.h"
#include "graph/batch.h"
#include "model/model.h"

/* Returns the number of positions that get a weight: a curve's segments, or a window's steps. */
size_t lw_count_explanation_positions(const lw_schema *schema);

/* Writes to the zeroed `weights`, for each curve of `selection`, the unnormalized weight of each
 * input and then of each position. */
lw_status lw_compute_perturbation_weights(const lw_model *model, lw_curve_selection selection,
                                          const lw_context *context, float *weights,
                                          lw_error *error);
