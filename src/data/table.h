/* A table of named columns, as read from files or to be written.
 *
 * A cell is one double: a number, NAN for a missing value, or a NaN whose payload is an index into
 * its column's strings. A stray string in a numeric column is thus preserved for error messages. */
#pragma once

#include "base/string_set.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

enum { LW_MAX_COLUMNS = 100000, LW_SECONDS_PER_DAY = 86400 };

/* A timestamp is in seconds since the Unix epoch. */
typedef enum { LW_COLUMN_NUMERIC, LW_COLUMN_STRING, LW_COLUMN_TIMESTAMP } lw_column_type;

typedef enum {
    LW_SOURCE_CELLS,
    LW_SOURCE_IMPLICIT_ID,    /* from file names, or from a format that separates its curves */
    LW_SOURCE_IMPLICIT_LABEL, /* from subdirectory names, or from such a format */
    LW_SOURCE_LABEL_FILE      /* joined from --labels */
} lw_column_source;

/* Its table owns it and all its members. */
typedef struct {
    char *name;
    char *unit;    /* may be NULL */
    double *cells; /* one per row */
    lw_string_set strings;
    lw_column_type type;
    lw_column_source source;
    bool is_string_typed;     /* an id or a label, in which "007" remains a string */
    bool has_ambiguous_dates; /* they parse both day-first and month-first */
} lw_column;

/* From `row` on, consecutive rows come from consecutive lines of one file. */
typedef struct {
    size_t row;
    size_t line; /* 1-based; 0 in a format without lines */
    size_t file_index;
    bool is_single_line; /* instead, all those rows come from `line` */
} lw_source_location;

typedef struct {
    char *path;
    char *read_error; /* NULL, or why it is unreadable; it then has one row of missing values */
} lw_source_file;

/* Zero-initialize it. It owns all its arrays. */
typedef struct lw_table {
    lw_column *columns;
    size_t column_count;
    size_t column_capacity;
    lw_string_set folded_names;
    size_t *by_folded_name; /* the index of the first column with each folded name */
    size_t name_capacity;
    size_t row_count;
    size_t row_capacity;
    lw_source_location *locations; /* sorted by row */
    size_t location_count;
    size_t location_capacity;
    lw_source_file *files;
    size_t file_count;
    size_t file_capacity;
} lw_table;

/* A string for messages, returned by value. Longer text is truncated. */
typedef struct {
    char text[512];
} lw_short_string;

/* Returns the cell that refers to string `string_index` of its column. */
static inline double lw_encode_string_cell(size_t string_index) {
    uint64_t bits = 0x7ffc000000000000U | string_index;
    double cell;
    memcpy(&cell, &bits, sizeof cell);
    return cell;
}

/* Returns the string index of `cell`, or LW_NONE if it is a number or missing. */
static inline size_t lw_cell_get_string_index(double cell) {
    uint64_t bits;
    memcpy(&bits, &cell, sizeof bits);
    return bits >> 48 == 0x7ffc ? (size_t)(bits & 0xffffffffU) : LW_NONE;
}

/* Tests whether `cell` is neither a number nor a string. */
static inline bool lw_cell_is_missing(double cell) {
    return isnan(cell) && lw_cell_get_string_index(cell) == LW_NONE;
}

/* Each function that modifies a table or a column returns false, or NULL, if out of memory, and
 * copies its string arguments. */

/* Appends a column of missing values. Invalidates pointers to the other columns. */
lw_column *lw_table_add_column(lw_table *table, const char *name);
/* Removes a column. Invalidates pointers to the columns after it. */
bool lw_table_drop_column(lw_table *table, size_t column_index);
/* Appends a source file, to which locations that are set later refer. */
bool lw_table_add_file(lw_table *table, const char *path);
/* Appends `count` rows of missing values. */
bool lw_table_add_rows(lw_table *table, size_t count);
/* Allocates capacity for `row_count` rows in total. */
bool lw_table_reserve_rows(lw_table *table, size_t row_count);
/* Keeps the rows for which is_kept[row] is set, and discards unused strings and all line numbers.
 */
bool lw_table_filter_rows(lw_table *table, const bool *is_kept);
/* Records that `row` is on `line` of the last file, and the rows after it on the following lines.
 * `line` is 0 for a format without lines. */
bool lw_table_set_row_line(lw_table *table, size_t row, size_t line);
/* Records that `row` and all rows after it are on `line` of the last file. */
bool lw_table_set_shared_line(lw_table *table, size_t row, size_t line);
/* Sets the cell in `row` to the string of `length` bytes. */
bool lw_column_set_string(lw_column *column, size_t row, const char *bytes, size_t length);
/* Formats the numbers in the first `row_count` cells as strings. */
bool lw_column_convert_to_strings(lw_column *column, size_t row_count);

/* Appends a copy of the rows of `source`, which has one file, matching the columns by name. */
lw_status lw_table_append(lw_table *table, const lw_table *source, lw_error *error);
/* Exchanges the contents of two tables. */
void lw_table_swap(lw_table *first, lw_table *second);
/* Frees the contents of `table`, and zeroes it. */
void lw_table_free(lw_table *table);

/* Fails if `table` has the column `name` in a unit other than `unit`, which may be NULL.
 * `source_name` names the origin of `unit` in the message. */
lw_status lw_table_check_unit(const lw_table *table, const char *name, const char *unit,
                              const char *source_name, lw_error *error);
/* Returns the column with exactly this name, or else one whose name differs only in letter case or
 * spaces; NULL if there is none. */
lw_column *lw_table_find_column(const lw_table *table, const char *name);
/* As lw_table_find_column, but fails with a list of the columns if there is none. */
lw_status lw_table_require_column(const lw_table *table, const char *name, const lw_column **column,
                                  lw_error *error);
/* Returns the file and the line of `row`. */
lw_source_location lw_table_get_location(const lw_table *table, size_t row);

/* Returns "FILE, line N, column 'NAME'", without the line if it is unknown. */
lw_short_string lw_table_format_location(const lw_table *table, size_t row,
                                         const lw_column *column);
/* Returns a cell as text: a string of at most 99 bytes, a timestamp, a number, or "" if missing. */
lw_short_string lw_format_cell(const lw_column *column, size_t row);
/* Returns the shortest text that parses back to `value`. */
lw_short_string lw_format_short_number(double value);
