/* The data of a report's charts. It is a sample of bounded size, however large the dataset. */
#pragma once

#include "base/json.h"
#include "features/grey_relational.h"
#include "metrics/evaluation_set.h"
#include "model/decision_config.h"

typedef struct {
    lw_decision_config decision; /* for the limit that a forecast chart shows */
    lw_grey_config grey;
} lw_chart_config;

/* Sets `*charts`, which the caller releases even after a failure, to the chart data of `set`; it is
 * NULL if memory ran out while it was built. The set may be empty or have no targets. */
lw_status lw_build_chart_data(const lw_model *model, lw_evaluation_set set,
                              const lw_chart_config *config, const lw_context *context,
                              json_t **charts, lw_error *error);
/* Returns a new object with the grades and ranks of the column `name`; NULL if out of memory. */
json_t *lw_serialize_feature_grades(const char *name, const lw_grey_column *column);
/* Returns a new array of the first few channels of `curve`, each downsampled to at most
 * `max_point_count` values; NULL if out of memory. Each bucket keeps the sample that is farthest
 * from the previous bucket's, which preserves peaks. */
json_t *lw_build_curve_preview(const lw_schema *schema, const lw_curve *curve,
                               size_t max_point_count);
