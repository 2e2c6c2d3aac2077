/* Tables from memory: the caller's arrays, or a table that was read earlier. */
#pragma once

#include "readers/read_request.h"

/* Copies the arrays or the table of `attachment` into `table`, which has only files[0]. */
lw_status lw_read_attachment(const lw_attachment *attachment, const lw_read_request *request,
                             lw_table *table, lw_error *error);
