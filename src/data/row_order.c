#include "data/row_order.h"

#include "data/input_selection.h"

static const double day = LW_SECONDS_PER_DAY;
enum { MIN_DECREASE_COUNT = 5 };

/* How often a column increases and decreases between consecutive rows of a series. */
typedef struct {
    size_t increase_count;
    size_t decrease_count;
} change_counts;

static change_counts count_changes(const lw_grouping *grouping, const lw_column *column) {
    change_counts counts = {0};
    for (size_t series = 0; series < grouping->example_count; series++) {
        const size_t *rows = lw_grouping_get_rows(grouping, series);
        for (size_t i = 1; i < lw_grouping_get_row_count(grouping, series); i++) {
            counts.increase_count += column->cells[rows[i]] > column->cells[rows[i - 1]];
            counts.decrease_count += column->cells[rows[i]] < column->cells[rows[i - 1]];
        }
    }
    return counts;
}

static bool are_date_and_time(size_t row_count, const lw_column *date, const lw_column *time) {
    for (size_t row = 0; row < row_count; row++)
        if (fmod(date->cells[row], day) > 0)
            return false;
    return lw_is_named_like_time(time->name) && fabs(time->cells[0]) < 2 * day &&
           date->cells[0] > 2 * day;
}

static void add_time_of_day(size_t row_count, const lw_column *date, const lw_column *time) {
    for (size_t row = 0; row < row_count; row++)
        if (isfinite(time->cells[row]))
            date->cells[row] += time->cells[row] - day * floor(time->cells[row] / day);
}

/* Without a unique timestamp column, the file order is kept unless a time-like column decreases. */
static lw_status check_file_order(const lw_grouping *grouping, bool has_timestamps,
                                  const lw_column **time, lw_error *error) {
    const lw_table *table = grouping->table;
    for (const lw_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (column->type != (has_timestamps ? LW_COLUMN_TIMESTAMP : LW_COLUMN_NUMERIC) ||
            !(has_timestamps || lw_is_named_like_time(column->name)))
            continue;
        change_counts counts = count_changes(grouping, column);
        if (has_timestamps && counts.decrease_count)
            return lw_fail(error, LW_BAD_DATA,
                           "%s has several timestamp columns and is not sorted by '%s'; specify "
                           "the column to sort by with --time",
                           table->files[0].path, column->name);
        /* A few decreasing values may be a duration instead of a time. */
        if (counts.decrease_count >= MIN_DECREASE_COUNT && !counts.increase_count)
            *time = column;
    }
    return LW_OK;
}

lw_status lw_find_order_column(const lw_grouping *grouping, const lw_context *context,
                               const lw_column **time, lw_error *error) {
    const lw_table *table = grouping->table;
    const lw_column *timestamps[2] = {0};
    size_t timestamp_column_count = 0;
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].type == LW_COLUMN_TIMESTAMP)
            timestamps[timestamp_column_count++ % 2] = &table->columns[i];
    *time = timestamp_column_count == 1 ? timestamps[0] : NULL;
    for (size_t i = 0; timestamp_column_count == 2 && !*time && i < 2; i++) {
        if (!are_date_and_time(table->row_count, timestamps[i], timestamps[1 - i]))
            continue;
        add_time_of_day(table->row_count, timestamps[i], timestamps[1 - i]);
        lw_log_note(context, "using column '%s' as the time of day of '%s'",
                    timestamps[1 - i]->name, timestamps[i]->name);
        *time = timestamps[i];
    }
    if (!*time)
        LW_TRY(check_file_order(grouping, timestamp_column_count > 0, time, error));
    if (*time)
        lw_log_note(context, "sorting the rows by column '%s'", (*time)->name);
    return LW_OK;
}
