/* The table that `predict` prints: one row per example or, for a forecast, per step. */
#pragma once

#include "base/json.h"
#include "prediction/batch_prediction.h"

/* Fills the empty `table`, which the caller frees. `batch` must have been predicted with
 * LW_TARGETS_IGNORED. */
lw_status lw_build_prediction_table(const lw_model *model, const lw_prediction_batch *batch,
                                    const lw_prediction_config *config, const lw_context *context,
                                    lw_table *table, lw_error *error);
/* Returns the document of the HTML report on such a `table` of `example_count` examples: the count
 * of each verdict and the first rows, flagged ones first. NULL if out of memory. */
json_t *lw_summarize_prediction_table(const lw_model *model, const lw_table *table,
                                      size_t example_count);
