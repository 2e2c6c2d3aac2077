/* Infers the column that orders the rows of a series when --time is not specified. */
#pragma once

#include "base/context.h"
#include "data/grouping.h"

/* Writes that column to `time`, or NULL to keep the order of the file. Fails if the order is
 * ambiguous. A separate time-of-day column is added to the cells of the date column. */
lw_status lw_find_order_column(const lw_grouping *grouping, const lw_context *context,
                               const lw_column **time, lw_error *error);
