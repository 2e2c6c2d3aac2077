/* Detection of numeric columns that alone determine the target. */
#pragma once

#include "base/context.h"
#include "data/grouping.h"
#include "data/schema.h"

/* The printf format of the warning; its argument is the column's name. */
#define LW_TARGET_LEAKAGE_WARNING                                                                  \
    "'%s' alone determines the target (possible target leakage). If it is unknown at prediction "  \
    "time, exclude it with --inputs."

/* Returns whether the numeric `column` correlates almost perfectly with a numeric `target`, or
 * separates the `class_count` classes of a string `target`. `class_indices` maps each of the
 * target's strings to its class. Returns false if `target` is NULL. */
bool lw_column_determines_target(const lw_grouping *grouping, const lw_column *column,
                                 const lw_column *target, const size_t *class_indices,
                                 size_t class_count);
/* Logs a note for each input of `schema` that alone determines `target`. */
lw_status lw_warn_target_leakage(const lw_grouping *grouping, const lw_schema *schema,
                                 const lw_column *target, const lw_context *context,
                                 lw_error *error);
