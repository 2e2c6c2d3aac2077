/* Reads one file into a table, with the reader that matches its content. */
#pragma once

#include "readers/read_request.h"

/* Fills the zeroed `table`, which the caller frees even on failure. `path` names an attachment, a
 * file, or standard input as "-". Unless `is_single_curve` is NULL, writes whether the format
 * stores exactly one curve. Thread-safe. Call lw_infer_column_types afterwards. */
lw_status lw_read_file(const char *path, const lw_read_request *request, lw_table *table,
                       bool *is_single_curve, lw_error *error);
