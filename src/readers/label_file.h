/* Joins a file of labels to the curves, on their ids or their files' stems. */
#pragma once

#include "readers/read_request.h"

/* Adds to `table` the columns of the file `path`, which has one row per value of the table's column
 * `id_name`. They replace columns of the same name. Invalidates pointers to columns. */
lw_status lw_join_labels(const char *path, const lw_read_request *request, const char *id_name,
                         lw_table *table, lw_error *error);
