/* Infers the type of each column from all of its cells. */
#pragma once

#include "readers/read_request.h"

/* Sets each column's type, replaces missing-value markers by NAN, and converts dates to seconds
 * since the Unix epoch. Call it once all rows of `table` are read. */
lw_status lw_infer_column_types(lw_table *table, const lw_read_request *request, lw_error *error);
