#include "data/grouping.h"

#include "base/memory.h"
#include "base/statistics.h"

#include <stdlib.h>

static void group_without_id(lw_grouping *grouping) {
    for (size_t row = 0; row < grouping->table->row_count; row++)
        grouping->rows[row] = row;
    for (size_t i = 0; i < grouping->example_count; i++)
        grouping->offsets[i] = i;
    grouping->offsets[grouping->example_count] = grouping->table->row_count;
}

const char *lw_grouping_get_id(const lw_grouping *grouping, size_t example, lw_id_buffer buffer) {
    if (grouping->id)
        return lw_string_set_get(&grouping->id->strings, example);
    char *digit = buffer + sizeof(lw_id_buffer) - 1;
    *digit = '\0';
    for (size_t number = example + 1; number; number /= 10)
        *--digit = (char)('0' + number % 10);
    return digit;
}

/* A counting sort, since a column's strings are indexed in order of first appearance. */
static lw_status group_by_id(lw_grouping *grouping, lw_error *error) {
    const lw_table *table = grouping->table;
    const lw_column *id = grouping->id;
    size_t *next_offsets = grouping->offsets + 1;
    for (size_t row = 0; row < table->row_count; row++) {
        size_t example = lw_cell_get_string_index(id->cells[row]);
        if (example == LW_NONE)
            return lw_fail(error, LW_BAD_DATA, "%s: the id is missing; expected an id in every row",
                           lw_table_format_location(table, row, id).text);
        next_offsets[example + 1]++;
    }
    for (size_t i = 0; i < grouping->example_count; i++)
        next_offsets[i + 1] += next_offsets[i];
    for (size_t row = 0; row < table->row_count; row++)
        grouping->rows[next_offsets[lw_cell_get_string_index(id->cells[row])]++] = row;
    return LW_OK;
}

static lw_status sort_example_by_time(lw_grouping *grouping, size_t example, lw_error *error) {
    const lw_column *time = grouping->time;
    size_t *rows = grouping->rows + grouping->offsets[example];
    size_t row_count = lw_grouping_get_row_count(grouping, example);
    bool is_sorted = true;
    for (size_t i = 0; i < row_count; i++) {
        if (!isfinite(time->cells[rows[i]])) {
            lw_error reason;
            lw_error_set_message(
                &reason,
                "%s: expected a number or a date in the format of the other rows, got '%s'",
                lw_table_format_location(grouping->table, rows[i], time).text,
                lw_format_cell(time, rows[i]).text);
            return lw_set_string(&grouping->time_errors[example], reason.message)
                       ? LW_OK
                       : lw_fail_out_of_memory(error);
        }
        is_sorted &= !i || time->cells[rows[i - 1]] <= time->cells[rows[i]];
    }
    if (!is_sorted)
        lw_sort_indices_by_value(rows, row_count, time->cells);
    return LW_OK;
}

lw_status lw_grouping_init(lw_grouping *grouping, const lw_table *table, const lw_column *id,
                           bool is_single_example, lw_error *error) {
    *grouping = (lw_grouping){.table = table,
                              .id = id,
                              .example_count = id                  ? id->strings.count
                                               : is_single_example ? 1
                                                                   : table->row_count};
    grouping->rows = lw_alloc_zeroed(table->row_count, sizeof(size_t));
    grouping->offsets = lw_alloc_zeroed(grouping->example_count + 2, sizeof(size_t));

    if (!grouping->rows || !grouping->offsets)
        return lw_fail_out_of_memory(error);
    if (!id)
        group_without_id(grouping);
    return id ? group_by_id(grouping, error) : LW_OK;
}

lw_status lw_grouping_sort_by_time(lw_grouping *grouping, const lw_column *time, lw_error *error) {
    const lw_table *table = grouping->table;
    grouping->time_errors = lw_alloc_zeroed(grouping->example_count, sizeof(char *));
    if (!grouping->time_errors)
        return lw_fail_out_of_memory(error);
    grouping->time = time;
    if (time->has_ambiguous_dates)
        return lw_fail(error, LW_BAD_DATA,
                       "%s: dates such as %s are ambiguous, since day and month could be swapped; "
                       "specify --dates day-first or --dates month-first",
                       lw_table_format_location(table, 0, time).text, lw_format_cell(time, 0).text);
    for (size_t i = 0; i < grouping->example_count; i++)
        if (!lw_grouping_get_read_error(grouping, i))
            LW_TRY(sort_example_by_time(grouping, i, error));
    return LW_OK;
}

const char *lw_grouping_get_read_error(const lw_grouping *grouping, size_t example) {
    const lw_table *table = grouping->table;
    if (grouping->time && grouping->time_errors[example])
        return grouping->time_errors[example];
    size_t first_row = lw_grouping_get_rows(grouping, example)[0];
    return table->files[lw_table_get_location(table, first_row).file_index].read_error;
}

void lw_grouping_free(lw_grouping *grouping) {
    for (size_t i = 0; grouping->time && grouping->time_errors && i < grouping->example_count; i++)
        free(grouping->time_errors[i]);
    free(grouping->time_errors);
    free(grouping->rows);
    free(grouping->offsets);
    *grouping = (lw_grouping){0};
}
