#include "readers/attachment.h"

#include "base/number.h"
#include "readers/common.h"

static lw_status store_text(lw_column *column, size_t row, const char *text, lw_error *error) {
    if (!text || !*text)
        return LW_OK;
    size_t length = strlen(text);
    if (!lw_is_utf8(text, length))
        return lw_fail(error, LW_BAD_DATA, "row %zu, column '%s': the string is not valid UTF-8",
                       row + 1, column->name);
    double number;
    if (!column->is_string_typed && lw_number_parse(text, length, '.', &number)) {
        column->cells[row] = isnan(number) ? NAN : number;
        return LW_OK;
    }
    return lw_column_set_string(column, row, text, length) ? LW_OK : lw_fail_out_of_memory(error);
}

static lw_status copy_array_cell(const lw_array *array, size_t row, lw_column *column,
                                 lw_error *error) {
    if (!array->numbers)
        return store_text(column, row, array->texts ? array->texts[row] : NULL, error);
    double number = array->numbers[row];
    if (isnan(number))
        return LW_OK;
    if (row && number == array->numbers[row - 1]) {
        column->cells[row] = column->cells[row - 1];
        return LW_OK;
    }
    if (!array->texts)
        return store_text(column, row, lw_format_short_number(number).text, error);
    if (!(number >= 0 && number < (double)array->text_count))
        return lw_fail(
            error, LW_BAD_CALL,
            "row %zu, column '%s': expected an index from 0 to below text_count (%zu), got %g",
            row + 1, column->name, array->text_count, number);
    return store_text(column, row, array->texts[(size_t)number], error);
}

static lw_status copy_array(const lw_array *array, const lw_read_request *request, lw_table *table,
                            lw_error *error) {
    if (!array->name || !lw_is_utf8(array->name, strlen(array->name)))
        return lw_fail(error, LW_BAD_CALL, "column %zu: expected a name in UTF-8, got %s",
                       table->column_count + 1, array->name ? "invalid UTF-8" : "NULL");
    const lw_column *existing = lw_table_find_column(table, array->name);
    if (existing && strcmp(existing->name, array->name) == 0)
        return lw_fail(error, LW_BAD_DATA,
                       "column %zu: duplicate column name '%s'; expected unique names",
                       table->column_count + 1, array->name);
    lw_column *column = lw_table_add_column(table, array->name);
    if (!column)
        return lw_fail_out_of_memory(error);
    column->is_string_typed = lw_is_string_column(request, array->name);
    bool is_numeric = array->numbers && !array->texts && !column->is_string_typed;
    /* Canonicalize NaNs, since a payload would be read as a string index. */
    for (size_t row = 0; is_numeric && row < table->row_count; row++)
        column->cells[row] = isnan(array->numbers[row]) ? NAN : array->numbers[row];
    for (size_t row = 0; !is_numeric && row < table->row_count; row++)
        LW_TRY(copy_array_cell(array, row, column, error));
    return LW_OK;
}

static lw_status copy_table(const lw_table *source, const lw_read_request *request, lw_table *table,
                            lw_error *error) {
    LW_TRY(lw_table_append(table, source, error));
    for (size_t i = 0; i < table->column_count; i++) {
        table->columns[i].type = source->columns[i].type;
        table->columns[i].source = source->columns[i].source;
    }
    return lw_convert_string_columns(table, request, error);
}

lw_status lw_read_attachment(const lw_attachment *attachment, const lw_read_request *request,
                             lw_table *table, lw_error *error) {
    if (attachment->column_count > LW_MAX_COLUMNS)
        return lw_fail(error, LW_BAD_DATA, "%s: %zu columns exceed the limit of %d columns",
                       attachment->name, attachment->column_count, LW_MAX_COLUMNS);
    if (attachment->table)
        return copy_table(attachment->table, request, table, error);
    if (!lw_table_add_rows(table, attachment->row_count) || !lw_table_set_row_line(table, 0, 1))
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < attachment->column_count; i++)
        LW_TRY(copy_array(&attachment->arrays[i], request, table, error));
    return LW_OK;
}
