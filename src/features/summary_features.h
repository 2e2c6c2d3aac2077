/* Summary statistics of each curve, as features. */
#pragma once

#include "features/training_set.h"

/* Adds a summary node to the empty `graph`, standardized on `set`. */
lw_status lw_add_summary_features(const lw_training_set *set, lw_graph *graph, lw_error *error);
/* Concatenates the output of `graph`, a row of features, with the summary features, so that a
 * curve's level and length can affect the prediction. */
lw_status lw_concatenate_summary_features(const lw_training_set *set, lw_graph *graph,
                                          lw_error *error);
