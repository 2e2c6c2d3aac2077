/* Fits the acceptance limits of a model, and measures out of fold which examples its input checks
 * reject. `novelty_fraction` is the value of --unusual. */
#pragma once

#include "features/training_set.h"
#include "metrics/evaluation_set.h"
#include "validation/folds.h"

/* Sets the acceptance limits of `schema` from `set`. `schema` is that of `model`, or a copy with
 * the ranges of those examples. Does nothing for a table, or if `novelty_fraction` is 0. */
lw_status lw_fit_acceptance_limits(const lw_inference_model *model, const lw_training_set *set,
                                   double novelty_fraction, lw_schema *schema, lw_error *error);
/* Writes to `passed`, for the validation examples of the first `fold_count` (>= 1) folds in order,
 * whether each passes the input checks that were fitted without its fold. */
lw_status lw_validate_input_checks(const lw_inference_model *model, const lw_training_set *set,
                                   double novelty_fraction, const lw_folds *folds,
                                   size_t fold_count, bool *passed, lw_error *error);
/* Sets the invalid counts of `evaluation_set`: the labeled examples outside `training_set` that the
 * model would reject, scaled by the fraction of the training set that `evaluation_set` covers. */
void lw_count_dropped_examples(const lw_inference_model *model, const lw_training_set *training_set,
                               lw_evaluation_set *evaluation_set);
