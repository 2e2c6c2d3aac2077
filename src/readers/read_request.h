/* The parameters of one read: the user's options, and what the caller knows about the columns. */
#pragma once

#include "base/context.h"
#include "data/schema.h"
#include "readers/read_config.h"

enum { LW_MAX_ROLES = 3 };

/* Every pointer is borrowed. Only `config` and `thread_count` are required. */
typedef struct {
    const lw_read_config *config;
    size_t thread_count; /* at least 1 */
    /* Columns to read as strings: the id, the group and the class label. Any may be NULL. */
    const char *string_columns[LW_MAX_ROLES];
    /* Columns that identify the header: the id, the target and an input. Any may be NULL. */
    const char *expected_columns[LW_MAX_ROLES];
    bool all_strings;                /* read every column as strings */
    bool preserves_codes;            /* dates and codes such as "007" remain strings */
    bool allows_empty;               /* accept a table with no rows */
    bool needs_workpiece;            /* a format that records the workpiece adds a column for it */
    bool is_generated_tsv;           /* another reader generated the content, tab-separated */
    size_t file_size;                /* in bytes; set by lw_read_file */
    const char *extra_string_column; /* may be NULL */
    const lw_schema *model_schema;   /* may be NULL; its categorical inputs are read as strings */
} lw_read_request;
