/* Removes the categories that get no feature, so that prediction reports them as unknown. */
#pragma once

#include "base/context.h"
#include "data/examples.h"

/* Keeps in each categorical input of `schema` the LW_MAX_ENCODED_CATEGORIES categories that are
 * most frequent among the table rows at `indices`, and logs a note if it had more. Renumbers the
 * values in `examples`, a removed category becoming -1, and updates the input ranges. */
lw_status lw_remove_rare_categories(lw_schema *schema, lw_examples *examples, lw_indices indices,
                                    const lw_context *context, lw_error *error);
