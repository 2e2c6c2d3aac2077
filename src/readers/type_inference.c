#include "readers/type_inference.h"

#include "base/memory.h"
#include "data/input_selection.h"
#include "readers/cell.h"
#include "readers/dates.h"

/* Replaces each cell that holds string i by replacements[i]. */
static void replace_strings(lw_column *column, size_t row_count, const double *replacements) {
    bool has_changes = false;
    for (size_t i = 0; i < column->strings.count; i++)
        has_changes |= lw_cell_get_string_index(replacements[i]) != i;
    for (size_t row = 0; has_changes && row < row_count; row++) {
        size_t string_index = lw_cell_get_string_index(column->cells[row]);
        if (string_index != LW_NONE)
            column->cells[row] = replacements[string_index];
    }
}

/* For times without a date: a step of more than 12 hours between rows has crossed midnight. */
static void unwrap_times_of_day(double *seconds, size_t row_count) {
    const double day = LW_SECONDS_PER_DAY;
    for (size_t row = 0; row < row_count; row++)
        if (seconds[row] >= 2 * day || seconds[row] < -day)
            return;
    double previous = NAN;
    for (size_t row = 0; row < row_count; row++) {
        if (isnan(seconds[row]))
            continue;
        seconds[row] += isnan(previous) ? 0 : day * round((previous - seconds[row]) / day);
        previous = seconds[row];
    }
}

/* Infers the type of a column that has some strings. */
static lw_status infer_mixed_column_type(lw_column *column, size_t row_count,
                                         const lw_read_request *request, lw_error *error) {
    LW_OWNED double *replacements = lw_alloc_zeroed(column->strings.count, sizeof *replacements);
    if (!replacements)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < column->strings.count; i++) {
        const char *text = lw_string_set_get(&column->strings, i);
        replacements[i] = lw_is_missing_number(text, strlen(text)) ? NAN : lw_encode_string_cell(i);
        if (lw_cell_is_code(text, strlen(text)))
            column->type = LW_COLUMN_STRING;
    }
    size_t number_count = 0;
    size_t string_count = 0;
    for (size_t row = 0; row < row_count; row++) {
        size_t string_index = lw_cell_get_string_index(column->cells[row]);
        number_count += !isnan(column->cells[row]);
        string_count += string_index != LW_NONE && !lw_cell_is_missing(replacements[string_index]);
    }
    if (string_count > number_count) {
        bool has_dates = !request->preserves_codes && !number_count &&
                         lw_parse_dates(&column->strings, request->config->date_order, replacements,
                                        &column->has_ambiguous_dates);
        column->type = has_dates ? LW_COLUMN_TIMESTAMP : LW_COLUMN_STRING;
    }
    /* In a string column, "none" and "-" are categories, not missing values. */
    for (size_t i = 0; column->type == LW_COLUMN_STRING && i < column->strings.count; i++) {
        const char *text = lw_string_set_get(&column->strings, i);
        if (!lw_is_missing_label(text, strlen(text)))
            replacements[i] = lw_encode_string_cell(i);
    }
    replace_strings(column, row_count, replacements);
    return LW_OK;
}

lw_status lw_infer_column_types(lw_table *table, const lw_read_request *request, lw_error *error) {
    for (size_t i = 0; i < table->column_count; i++) {
        lw_column *column = &table->columns[i];
        if (column->is_string_typed) {
            column->type = LW_COLUMN_STRING;
        } else if (column->type != LW_COLUMN_TIMESTAMP) { /* a station's store sets that type */
            column->type = LW_COLUMN_NUMERIC;
            if (column->strings.count)
                LW_TRY(infer_mixed_column_type(column, table->row_count, request, error));
        }
        if (column->type == LW_COLUMN_TIMESTAMP)
            unwrap_times_of_day(column->cells, table->row_count);
        else if (column->type == LW_COLUMN_NUMERIC && !request->preserves_codes &&
                 lw_is_named_like_time(column->name) &&
                 lw_convert_numeric_dates(column->cells, table->row_count))
            column->type = LW_COLUMN_TIMESTAMP;
    }
    return LW_OK;
}
