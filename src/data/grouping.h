/* The rows of a table that form each example, and their order. */
#pragma once

#include "data/table.h"

/* Zero-initialize it. It borrows the table and the columns, and owns its arrays. */
typedef struct {
    const lw_table *table;
    const lw_column *id;   /* NULL if each row is an example, or all rows form one */
    const lw_column *time; /* NULL unless the rows are sorted by it */
    size_t example_count;
    size_t *rows; /* example i has rows[offsets[i]] to rows[offsets[i + 1] - 1] */
    size_t *offsets;
    char **time_errors; /* if `time` is set: per example, why it cannot be sorted, or NULL */
} lw_grouping;

/* Holds a row number as text. */
typedef char lw_id_buffer[24];

/* Groups the rows by the string-typed column `id`, in order of first appearance. If `id` is NULL,
 * each row is an example or, with `is_single_example`, all rows form one. */
lw_status lw_grouping_init(lw_grouping *grouping, const lw_table *table, const lw_column *id,
                           bool is_single_example, lw_error *error);
/* Sorts each example's rows by `time`. An example with an invalid time gets a read error instead.
 */
lw_status lw_grouping_sort_by_time(lw_grouping *grouping, const lw_column *time, lw_error *error);
/* Frees the arrays of `grouping`, and zeroes it. */
void lw_grouping_free(lw_grouping *grouping);

/* Returns the number of rows of an example. */
static inline size_t lw_grouping_get_row_count(const lw_grouping *grouping, size_t example) {
    return grouping->offsets[example + 1] - grouping->offsets[example];
}

/* Returns the row indices of an example, borrowed. */
static inline const size_t *lw_grouping_get_rows(const lw_grouping *grouping, size_t example) {
    return grouping->rows + grouping->offsets[example];
}

/* Returns an example's id, borrowed; without an id column, its 1-based number within `buffer`. */
const char *lw_grouping_get_id(const lw_grouping *grouping, size_t example, lw_id_buffer buffer);
/* Returns why an example could not be read, borrowed; NULL if it was read. */
const char *lw_grouping_get_read_error(const lw_grouping *grouping, size_t example);
