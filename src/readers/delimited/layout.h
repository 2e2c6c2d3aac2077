/* The layout of a delimited text file: its separator, header and decimal marks. */
#pragma once

#include "readers/delimited/record_parser.h"

#include <stdlib.h>

/* The start of a record. */
typedef struct {
    const char *cursor;
    size_t line; /* 1-based */
} lw_text_position;

/* It borrows the path and the text, and owns its two arrays. */
typedef struct {
    const char *path;
    const char *end; /* of the text */
    char separator;
    size_t column_count;
    bool *is_numeric;        /* one per column */
    char *decimal_marks;     /* one per column, and then one for any further columns */
    lw_text_position header; /* `cursor` is NULL if there is no header */
    lw_text_position units;  /* `cursor` is NULL if there is no row of units */
    lw_text_position body;
    bool is_out_of_memory; /* set while sampling the first records */
} lw_layout;

/* Frees the arrays of `layout`. */
static inline void lw_layout_free(lw_layout *layout) {
    free(layout->is_numeric);
    free(layout->decimal_marks);
}

/* Returns a parser that starts at `position`. The caller frees it. */
static inline lw_record_parser lw_create_record_parser(const lw_layout *layout,
                                                       lw_text_position position) {
    return (lw_record_parser){.cursor = position.cursor,
                              .end = layout->end,
                              .next_line = position.line,
                              .separator = layout->separator,
                              .path = layout->path};
}
