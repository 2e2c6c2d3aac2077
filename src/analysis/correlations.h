/* Correlations of the channels with a numeric target and with each other. */
#pragma once

#include "base/json.h"
#include "data/examples.h"

/* Adds the member "correlations" to `*document`: Pearson's correlations, over `examples`, between
 * the target and the mean of each channel. Unless `magnitude_columns` is NULL, the mean Euclidean
 * norm of those comma-separated inputs is included as one more channel. */
lw_status lw_describe_correlations(const lw_schema *schema, const lw_examples *examples,
                                   const char *magnitude_columns, json_t **document,
                                   lw_error *error);
