/* Helpers that the readers share. */
#pragma once

#include "readers/read_request.h"

/* Tests whether `content` has the bytes of `signature`, without its NUL, at byte `offset`. */
bool lw_has_signature(const lw_buffer *content, size_t offset, const char *signature);
/* Returns the 1-based line of byte `offset` in `text`. Unless `column` is NULL, writes the 1-based
 * byte position within that line. */
size_t lw_find_line_number(const char *text, size_t offset, size_t *column);

/* Tests whether `request` reads the column `name` as strings. */
bool lw_is_string_column(const lw_read_request *request, const char *name);
/* Tests whether a case base stores a cell as a string although it parses as a number: the code
 * "007", or the revision "1.10" in a column that is not an attribute. `length` is in bytes. */
bool lw_should_preserve_spelling(const lw_read_request *request, const lw_column *column,
                                 const char *text, size_t length);
/* Sets is_string_typed for each column of `table` as `request` specifies, and converts the numbers
 * in the string-typed columns to strings. */
lw_status lw_convert_string_columns(lw_table *table, const lw_read_request *request,
                                    lw_error *error);
/* Fails if `table` has far more cells than request->file_size bytes can hold. This keeps a small,
 * sparse file from exhausting memory, so call it whenever the table grows. */
lw_status lw_check_cell_count(const lw_table *table, const lw_read_request *request,
                              lw_error *error);
/* Adds a string-typed column that the file has no cells for, such as an id or a label derived from
 * its path. Returns NULL if out of memory. */
lw_column *lw_add_implicit_column(lw_table *table, const char *name, lw_column_source source);

/* Returns the length of the file name or path `name` without a final ".gz". */
size_t lw_get_length_without_gzip_suffix(const char *name);
/* Returns the length of the file name or path `name` without its extension and a final ".gz". */
size_t lw_get_stem_length(const char *name);
