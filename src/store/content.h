/* The lossless binary encoding of a record's rows. docs/store.md describes the format. */
#pragma once

#include "base/text.h"
#include "data/table.h"

/* Appends the encoding of the `rows` of `table` to `content`. Omits implicit ids, and the columns
 * `id` and `target`, which the record holds itself and which may be NULL. */
void lw_content_pack(const lw_table *table, const size_t *rows, size_t row_count,
                     const lw_column *id, const lw_column *target, lw_buffer *content);
/* Appends the rows in `content` to a `table` that has a file, and matches columns by name.
 * `source_name` is for error messages. */
lw_status lw_content_unpack(lw_buffer content, const char *source_name, lw_table *table,
                            lw_error *error);
