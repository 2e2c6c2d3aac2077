/* Single cells that would distort a model: sentinel values, such as -9999, and data entry errors.
 */
#pragma once

#include "base/context.h"
#include "data/examples.h"

/* Replaces such cells with NAN, and logs notes. It checks numeric targets, and the numeric inputs
 * of a series or a table. */
lw_status lw_remove_outlier_cells(lw_examples *examples, const lw_schema *schema,
                                  const lw_context *context, lw_error *error);
