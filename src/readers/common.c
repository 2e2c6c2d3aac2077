#include "readers/common.h"

#include "readers/cell.h"

bool lw_has_signature(const lw_buffer *content, size_t offset, const char *signature) {
    size_t length = strlen(signature);
    return content->length >= offset + length &&
           memcmp(content->bytes + offset, signature, length) == 0;
}

size_t lw_find_line_number(const char *text, size_t offset, size_t *column) {
    size_t line = 1;
    size_t line_start = 0;
    for (size_t i = 0; i < offset; i++) {
        if (text[i] == '\n') {
            line++;
            line_start = i + 1;
        }
    }
    if (column)
        *column = offset - line_start + 1;
    return line;
}

static bool is_categorical_input(const lw_schema *schema, const char *name) {
    if (!schema || schema->kind != LW_INPUT_ROWS)
        return false;
    size_t index = lw_schema_find_input(schema, name);
    return index != LW_NONE && schema->inputs[index].categories.count;
}

bool lw_is_string_column(const lw_read_request *request, const char *name) {
    for (size_t i = 0; i < LW_MAX_ROLES; i++)
        if (request->string_columns[i] && lw_is_same_name(request->string_columns[i], name))
            return true;
    return request->all_strings ||
           (request->extra_string_column && lw_is_same_name(request->extra_string_column, name)) ||
           is_categorical_input(request->model_schema, name);
}

static bool is_attribute(const lw_read_request *request, const char *name) {
    if (request->model_schema)
        return lw_schema_find_input(request->model_schema, name) != LW_NONE;
    const char *inputs = request->config->roles.inputs;
    return inputs ? lw_list_contains_name(inputs, name) : !lw_is_same_name(name, "code");
}

bool lw_should_preserve_spelling(const lw_read_request *request, const lw_column *column,
                                 const char *text, size_t length) {
    return lw_cell_is_code(text, length) ||
           (length && text[length - 1] == '0' && memchr(text, '.', length) &&
            !is_attribute(request, column->name));
}

lw_status lw_convert_string_columns(lw_table *table, const lw_read_request *request,
                                    lw_error *error) {
    for (size_t i = 0; i < table->column_count; i++) {
        lw_column *column = &table->columns[i];
        column->is_string_typed =
            column->source == LW_SOURCE_IMPLICIT_ID || lw_is_string_column(request, column->name);
        if (column->is_string_typed && !lw_column_convert_to_strings(column, table->row_count))
            return lw_fail_out_of_memory(error);
    }
    return LW_OK;
}

lw_status lw_check_cell_count(const lw_table *table, const lw_read_request *request,
                              lw_error *error) {
    const double max_cells_per_byte = 16;
    if ((double)table->row_count * (double)table->column_count <=
        1e6 + max_cells_per_byte * (double)request->file_size)
        return LW_OK;
    return lw_fail(error, LW_BAD_DATA,
                   "%s: the table is too sparse: %zu rows and %zu columns from %zu bytes exceed "
                   "the limit of %g cells per byte",
                   table->files[0].path, table->row_count, table->column_count, request->file_size,
                   max_cells_per_byte);
}

lw_column *lw_add_implicit_column(lw_table *table, const char *name, lw_column_source source) {
    lw_column *column = lw_table_add_column(table, name);
    if (column) {
        column->source = source;
        column->is_string_typed = true;
    }
    return column;
}

size_t lw_get_length_without_gzip_suffix(const char *name) {
    size_t length = strlen(name);
    return length > 3 && lw_matches_keyword(name + length - 3, 3, ".gz") ? length - 3 : length;
}

size_t lw_get_stem_length(const char *name) {
    size_t length = lw_get_length_without_gzip_suffix(name);
    for (size_t end = length; end > 1 && name[end - 1] != '/'; end--)
        if (name[end - 1] == '.')
            return end - 1;
    return length;
}
