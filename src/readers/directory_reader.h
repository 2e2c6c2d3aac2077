/* Reads many files into one table, with ids and labels derived from their paths. */
#pragma once

#include "readers/read_request.h"

/* Fills the zeroed `table` from every data file in and below `path`: a directory, or several paths
 * separated by newlines. Adds columns for each file's name and subdirectories. An unreadable file
 * becomes one row of missing values, and keeps its read_error. */
lw_status lw_read_directory(const char *path, const lw_read_request *request,
                            const lw_context *context, lw_table *table, lw_error *error);
/* Adds an id column that names each row's file by its stem or, if the stems are not unique, by its
 * path relative to `root`, which is a prefix of every path. */
lw_status lw_add_file_name_column(lw_table *table, const char *root, lw_error *error);
