/* Parsing of one cell. `text` has `length` bytes and need not be NUL-terminated; `decimal_mark` is
 * '.' or ','. */
#pragma once

#include "data/missing_values.h"
#include "data/table.h"

/* Parses all of `text` as a number, which may have correctly positioned thousands separators. */
bool lw_parse_cell_number(const char *text, size_t length, char decimal_mark, double *value);
/* Tests whether `text` is a digit string that does not round-trip through a double: it has a
 * leading zero, or more than 15 digits. */
bool lw_cell_is_code(const char *text, size_t length);
/* Stores `text` in `row` of `column`: as a number if it parses and the column is not string-typed,
 * otherwise as a string. An empty text changes nothing. Returns false if out of memory. */
bool lw_store_cell(lw_column *column, size_t row, const char *text, size_t length,
                   char decimal_mark);
