/* Queries of a case base. */
#pragma once

#include "base/json.h"
#include "model/model.h"
#include "readers/read_config.h"

enum { LW_DEFAULT_CASE_COUNT = 5 };

typedef struct {
    size_t max_case_count;         /* the number of cases to return */
    const char *expert_score_path; /* borrowed; NULL for the model's expert weights */
    double expert_fraction;        /* of the combined weights; NAN for the model's */
    lw_read_config read_config;    /* for the expert scores */
} lw_case_query_config;

/* Returns LW_BAD_DATA unless `model` is a case base. */
lw_status lw_require_case_base(const lw_model *model, lw_error *error);
/* Parses the NULL-terminated `terms`, such as "mass=30000", into one row of the empty `table`,
 * which the caller frees. */
lw_status lw_parse_case_query(const lw_model *model, const char *const *terms, lw_table *table,
                              lw_error *error);
/* Finds the cases most similar to the query `terms`. Sets `*document`, which the caller releases,
 * to the result, or to NULL if memory ran out while it was built. */
lw_status lw_query_case_base(const lw_model *model, const char *const *terms,
                             const lw_case_query_config *config, const lw_context *context,
                             json_t **document, lw_error *error);
