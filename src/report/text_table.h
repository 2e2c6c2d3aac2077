/* Aligned tables and lines of text for the terminal. Control characters in the arguments are
 * sanitized, so data cannot inject terminal escape sequences. */
#pragma once

#include "base/json.h"

/* A zeroed table is empty. Its first column is left-aligned; by default the others are not. */
typedef struct {
    lw_buffer cells;           /* each cell ends in a tab, and each row in a newline */
    size_t left_aligned_count; /* the number of left-aligned columns after the first */
    bool is_last_column_left_aligned;
} lw_text_table;

typedef enum {
    LW_FORMAT_TEXT,
    LW_FORMAT_INTEGER,
    LW_FORMAT_FOUR_DIGITS,    /* significant digits */
    LW_FORMAT_FULL_PRECISION, /* 10 significant digits */
    LW_FORMAT_TWO_DECIMALS,
    LW_FORMAT_GRADE,  /* 4 decimals */
    LW_FORMAT_PERCENT /* a fraction, as a percentage with 1 decimal */
} lw_cell_format;

/* Adds a printf-formatted cell to the current row. */
void lw_text_table_add_cell(lw_text_table *table, const char *format, ...) LW_PRINTF(2, 3);
/* Adds one cell per item of `list`, such as "a|b|c". */
void lw_text_table_add_cells(lw_text_table *table, const char *list);
/* Adds a JSON string as it is, a number in `format`, or "-" for a missing number. */
void lw_text_table_add_value(lw_text_table *table, lw_cell_format format, const json_t *value);
/* Ends the current row. */
void lw_text_table_end_row(lw_text_table *table);
/* Appends the indented table to `text`, and frees the table's cells. */
void lw_text_table_render(lw_text_table *table, lw_buffer *text);

/* A column of lw_render_object_table. */
typedef struct {
    const char *header;
    const char *key; /* of the member that holds the cell's value */
    lw_cell_format format;
} lw_text_column;

/* Appends a blank line and a table with one row per object of the array `objects`, unless it is
 * empty. Omits the columns that the first object lacks. `columns` ends with a NULL header. */
void lw_render_object_table(const json_t *objects, const lw_text_column *columns, lw_buffer *text);

/* Appends a printf-formatted line and a newline. */
void lw_append_line(lw_buffer *text, const char *format, ...) LW_PRINTF(2, 3);
