/* lw_predictions: a result table for the caller, such as predictions, a pick list or cases. */
#pragma once

#include "data/table.h"

/* Creates `*predictions`, which the caller frees with lw_predictions_free. On success it takes over
 * the content of `table` and zeroes it. `unpredicted_count` is the number of invalid examples. */
lw_status lw_predictions_create(lw_table *table, size_t unpredicted_count,
                                lw_predictions **predictions, lw_error *error);

/* Frees `*predictions`; for LW_AUTO. */
static inline void lw_predictions_release(lw_predictions **predictions) {
    lw_predictions_free(*predictions);
}
