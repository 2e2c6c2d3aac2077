/* Serializes tables as CSV and JSON, and builds result tables. Functions that append to an
 * lw_buffer report running out of memory through it. */
#pragma once

#include "base/json.h"
#include "data/table.h"

/* Appends a header and the rows. Numbers and strings round-trip exactly. */
void lw_table_write_csv(const lw_table *table, lw_buffer *output);
/* Appends CSV for Excel: with a byte-order mark and CR LF, and escaped against formula injection.
 */
void lw_table_write_excel_csv(const lw_table *table, lw_buffer *output);
/* Appends one JSON object per line and row. A missing value is null. */
void lw_table_write_json_lines(const lw_table *table, lw_buffer *output);
/* Returns a new reference to a number, a string or null; NULL if out of memory. */
json_t *lw_cell_to_json(const lw_column *column, size_t row);
/* Returns a new object, keyed by column name; NULL if out of memory. */
json_t *lw_row_to_json(const lw_table *table, size_t row);
/* Returns a new array with one object per row; NULL if out of memory. */
json_t *lw_table_to_json(const lw_table *table);

/* Fills a table cell by cell. The first row creates the columns. Set `table` and zero the rest. */
typedef struct {
    lw_table *table;     /* borrowed */
    size_t column_index; /* of the next cell */
    bool failed;         /* out of memory; check it once, at the end */
} lw_table_writer;

/* Appends a row, and moves to its first cell. */
void lw_table_writer_begin_row(lw_table_writer *writer);
/* Writes the next cell, in the column `name`. A NULL or empty `text` is a missing value. */
void lw_table_writer_add_string(lw_table_writer *writer, const char *name, const char *text);
/* Writes the next cell, in the column named `prefix` + `name`, rounded by lw_round_to_scale. */
void lw_table_writer_add_number(lw_table_writer *writer, const char *prefix, const char *name,
                                double value, double scale);
/* Rounds `value` to about a millionth of `scale` > 0, since further digits are numerical noise. */
double lw_round_to_scale(double value, double scale);
