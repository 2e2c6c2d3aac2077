/* The interface of a file format. To add one, define an lw_reader in a file under formats/, and add
 * its line to registry.c. */
#pragma once

#include "readers/read_request.h"

typedef struct {
    lw_table *table;      /* borrowed; initially it has only files[0], the path for messages */
    bool is_single_curve; /* set by a format that stores exactly one curve per file */
} lw_read_result;

/* Both functions must be thread-safe. `content` is decompressed and NUL-terminated. */
typedef struct {
    const char *name;
    /* The extensions by which a directory scan selects its files, as ".a|.b"; may be NULL. */
    const char *extensions;
    /* If set, `content` is decoded to UTF-8, with no byte-order mark and no embedded NUL. */
    bool requires_utf8;
    /* Tests whether `content` is in this format. */
    bool (*matches_content)(const lw_buffer *content);
    /* Adds columns and rows to result->table, and records at least the source line of row 0 with
     * lw_table_set_row_line. May modify `content`. The caller infers the column types. */
    lw_status (*read_table)(lw_buffer *content, const lw_read_request *request,
                            lw_read_result *result, lw_error *error);
} lw_reader;
