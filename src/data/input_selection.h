/* Selects the input columns of a model. */
#pragma once

#include "base/context.h"
#include "data/grouping.h"
#include "data/schema.h"

/* Allocates schema->inputs, and fills it with the columns that config->inputs names. By default, or
 * if `config` is NULL, selects every column that has no other role and no exclusion reason, and
 * logs a note for each exclusion. */
lw_status lw_select_inputs(lw_schema *schema, const lw_grouping *grouping,
                           const lw_role_config *config, const lw_context *context,
                           lw_error *error);
/* Writes why `column` is not a default input, as a static predicate such as "counts rows", or NULL.
 * `target` may be NULL; `class_indices` is the result of lw_assign_classes for it. */
lw_status lw_find_exclusion_reason(const lw_schema *schema, const lw_grouping *grouping,
                                   const lw_column *column, const lw_column *target,
                                   const size_t *class_indices, const char **reason,
                                   lw_error *error);
/* Fills the zeroed `hashes` with one hash per example. It omits `target`, which may be NULL,
 * identifiers and times, so that duplicates have equal hashes. */
lw_status lw_hash_signals(const lw_grouping *grouping, const lw_column *target, uint64_t *hashes,
                          lw_error *error);
/* Tests whether `name` is a conventional name of a time column, such as "timestamp" or "t [s]". */
bool lw_is_named_like_time(const char *name);
/* Returns the column by which the rows are sorted, or else the first time axis; NULL if none. */
const lw_column *lw_find_time_column(const lw_grouping *grouping);
