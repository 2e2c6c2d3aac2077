#include "report/text_table.h"

#include "base/memory.h"

#include <string.h>
#include <utf8proc.h>

static void append_sanitized_text(lw_buffer *text, const char *format, va_list arguments) {
    char line[2048];
    lw_format_va_list(line, sizeof line, format, arguments);
    lw_sanitize_control_characters(line);
    lw_buffer_append_string(text, line);
}

void lw_append_line(lw_buffer *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_sanitized_text(text, format, arguments);
    va_end(arguments);
    lw_buffer_append_string(text, "\n");
}

void lw_text_table_add_cell(lw_text_table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_sanitized_text(&table->cells, format, arguments);
    va_end(arguments);
    lw_buffer_append_string(&table->cells, "\t");
}

void lw_text_table_add_cells(lw_text_table *table, const char *list) {
    for (; *list; list += *list == '|') {
        size_t length = strcspn(list, "|");
        lw_text_table_add_cell(table, "%.*s", (int)length, list);
        list += length;
    }
}

void lw_text_table_add_value(lw_text_table *table, lw_cell_format format, const json_t *value) {
    double number = json_number_value(value);
    if (format == LW_FORMAT_TEXT || json_is_string(value))
        lw_text_table_add_cell(table, "%s", json_is_string(value) ? json_string_value(value) : "");
    else if (!json_is_number(value))
        lw_text_table_add_cell(table, "-");
    else if (format == LW_FORMAT_PERCENT)
        lw_text_table_add_cell(table, "%.1f%%", 100 * number);
    else if (format == LW_FORMAT_GRADE)
        lw_text_table_add_cell(table, "%.4f", number);
    else if (format == LW_FORMAT_INTEGER || format == LW_FORMAT_TWO_DECIMALS)
        lw_text_table_add_cell(table, "%.*f", format == LW_FORMAT_TWO_DECIMALS ? 2 : 0, number);
    else
        lw_text_table_add_cell(table, "%.*g", format == LW_FORMAT_FOUR_DIGITS ? 4 : 10, number);
}

void lw_text_table_end_row(lw_text_table *table) {
    lw_buffer_append_string(&table->cells, "\n");
}

/* Returns the width in terminal columns of `length` bytes of UTF-8; a CJK character takes two. */
static size_t compute_display_width(const char *cell, size_t length) {
    size_t width = 0;
    for (size_t offset = 0; offset < length;) {
        utf8proc_int32_t code_point;
        utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)cell + offset,
                                                 (utf8proc_ssize_t)(length - offset), &code_point);
        width += size > 0 ? (size_t)utf8proc_charwidth(code_point) : 1;
        offset += size > 0 ? (size_t)size : 1;
    }
    return width;
}

/* Grows `column_widths` to fit the cells and, unless `text` is NULL, appends the padded cells. */
static void align_cells(const lw_text_table *table, size_t *column_widths, lw_buffer *text) {
    size_t column = 0;
    size_t pending_spaces = 0; /* written only before a cell, so no line has trailing spaces */
    for (const char *cell = lw_buffer_get_string(&table->cells); *cell; cell++) {
        if (*cell == '\n') {
            column = 0;
            pending_spaces = 0;
            if (text)
                lw_buffer_append_string(text, "\n");
            continue;
        }
        size_t length = strcspn(cell, "\t");
        size_t width = compute_display_width(cell, length);
        column_widths[column] = lw_max(column_widths[column], width);
        size_t padding = column_widths[column] - width;
        bool is_left_aligned = column++ <= table->left_aligned_count ||
                               (table->is_last_column_left_aligned && cell[length + 1] == '\n');
        pending_spaces += is_left_aligned ? 2 : 2 + padding;
        if (text && length) {
            lw_buffer_append_format(text, "%*s%.*s", (int)pending_spaces, "", (int)length, cell);
            pending_spaces = 0;
        }
        pending_spaces += is_left_aligned ? padding : 0;
        cell += length;
    }
}

void lw_text_table_render(lw_text_table *table, lw_buffer *text) {
    LW_OWNED size_t *column_widths = lw_alloc_zeroed(table->cells.length, sizeof *column_widths);
    text->failed |= !column_widths || table->cells.failed;
    if (!text->failed) {
        align_cells(table, column_widths, NULL);
        align_cells(table, column_widths, text);
    }
    lw_buffer_free(&table->cells);
}

void lw_render_object_table(const json_t *objects, const lw_text_column *columns, lw_buffer *text) {
    const json_t *first_object = json_array_get(objects, 0);
    if (!first_object)
        return;
    lw_text_table table = {0};
    for (const lw_text_column *column = columns + 1;
         column->header && column->format == LW_FORMAT_TEXT; column++)
        table.left_aligned_count++;
    for (const lw_text_column *column = columns; column->header; column++)
        table.is_last_column_left_aligned = column->format == LW_FORMAT_TEXT;
    for (size_t row = 0; row <= json_array_size(objects); row++) {
        for (const lw_text_column *column = columns; column->header; column++) {
            if (!json_object_get(first_object, column->key))
                continue;
            if (row)
                lw_text_table_add_value(
                    &table, column->format,
                    json_object_get(json_array_get(objects, row - 1), column->key));
            else
                lw_text_table_add_cell(&table, "%s", column->header);
        }
        lw_text_table_end_row(&table);
    }
    lw_buffer_append_string(text, "\n");
    lw_text_table_render(&table, text);
}
