/* Wide format: one curve per row. Columns named by one stem and increasing numbers (torque_1,
 * torque_2, ...; 0, 1, ...) form one channel. Without a header, as in the UCR archive, the first
 * column is the label. */
#pragma once

#include "readers/read_request.h"

/* If `table` is in wide format, replaces it by the long format, which has one row per sample. */
lw_status lw_convert_wide_to_long(lw_table *table, const lw_schema *roles,
                                  const lw_read_request *request, const lw_context *context,
                                  lw_error *error);
