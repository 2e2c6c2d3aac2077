#include "data/table_writer.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/number.h"

#include <csv.h>

static void append_csv_string(lw_buffer *output, const char *string) {
    size_t length = strlen(string);
    if (!strpbrk(string, ",;\"\r\n\t") && string[0] != ' ' && string[0] != '#' &&
        (!length || string[length - 1] != ' ')) {
        lw_buffer_append_bytes(output, string, length);
        return;
    }
    size_t capacity = 2 * length + 2;
    LW_OWNED char *quoted = lw_alloc_zeroed(capacity, 1);
    output->failed |= !quoted;
    if (quoted)
        lw_buffer_append_bytes(output, quoted, csv_write(quoted, capacity, string, length));
}

/* A spreadsheet evaluates a cell that starts with one of "=+-@" as a formula, even if it is quoted.
 * A leading apostrophe prevents that. */
static void append_excel_string(lw_buffer *output, const char *string) {
    const char *first = string + strspn(string, " \t\r\n");
    double number;
    bool is_formula = (*first && strchr("=+-@", *first) &&
                       !lw_number_parse(string, strlen(string), '.', &number)) ||
                      *string == '\t' || *string == '\r';
    LW_AUTO(lw_buffer_free) lw_buffer escaped = {0};
    if (is_formula)
        lw_buffer_append_format(&escaped, "'%s", string);
    output->failed |= escaped.failed;
    append_csv_string(output, is_formula ? lw_buffer_get_string(&escaped) : string);
}

static void append_json_string(lw_buffer *output, const char *string) {
    json_auto_t *value = json_string(string);
    lw_json_dump(value, 0, output);
}

static void append_cell(lw_buffer *output, const lw_column *column, size_t row,
                        void (*append_string)(lw_buffer *, const char *),
                        const char *missing_text) {
    double cell = column->cells[row];
    char number[LW_NUMBER_BUFFER_SIZE];
    if (isfinite(cell))
        lw_buffer_append_bytes(output, number, lw_number_format(cell, number));
    else if (lw_cell_get_string_index(cell) != LW_NONE)
        append_string(output, lw_string_set_get(&column->strings, lw_cell_get_string_index(cell)));
    else
        lw_buffer_append_string(output, missing_text);
}

static void append_csv(const lw_table *table, void (*append_string)(lw_buffer *, const char *),
                       const char *line_end, lw_buffer *output) {
    for (size_t i = 0; i < table->column_count; i++) {
        append_string(output, table->columns[i].name);
        lw_buffer_append_string(output, i + 1 < table->column_count ? "," : line_end);
    }
    for (size_t row = 0; row < table->row_count; row++) {
        for (size_t i = 0; i < table->column_count; i++) {
            append_cell(output, &table->columns[i], row, append_string, "");
            lw_buffer_append_string(output, i + 1 < table->column_count ? "," : line_end);
        }
    }
}

void lw_table_write_csv(const lw_table *table, lw_buffer *output) {
    append_csv(table, append_csv_string, "\n", output);
}

void lw_table_write_excel_csv(const lw_table *table, lw_buffer *output) {
    lw_buffer_append_string(output, "\ufeff");
    append_csv(table, append_excel_string, "\r\n", output);
}

json_t *lw_cell_to_json(const lw_column *column, size_t row) {
    size_t string_index = lw_cell_get_string_index(column->cells[row]);
    return string_index == LW_NONE ? lw_json_create_number(column->cells[row])
                                   : json_string(lw_string_set_get(&column->strings, string_index));
}

json_t *lw_row_to_json(const lw_table *table, size_t row) {
    json_t *object = json_object();
    for (size_t i = 0; i < table->column_count; i++)
        lw_json_set(&object, table->columns[i].name, lw_cell_to_json(&table->columns[i], row));
    return object;
}

json_t *lw_table_to_json(const lw_table *table) {
    json_t *rows = json_array();
    for (size_t row = 0; row < table->row_count; row++)
        lw_json_append(&rows, lw_row_to_json(table, row));
    return rows;
}

void lw_table_write_json_lines(const lw_table *table, lw_buffer *output) {
    for (size_t row = 0; row < table->row_count; row++) {
        for (size_t i = 0; i < table->column_count; i++) {
            lw_buffer_append_string(output, i ? ", " : "{");
            append_json_string(output, table->columns[i].name);
            lw_buffer_append_string(output, ": ");
            append_cell(output, &table->columns[i], row, append_json_string, "null");
        }
        lw_buffer_append_string(output, "}\n");
    }
}

void lw_table_writer_begin_row(lw_table_writer *writer) {
    writer->failed |= !lw_table_add_rows(writer->table, 1);
    writer->column_index = 0;
}

static lw_column *advance_column(lw_table_writer *writer, const char *prefix, const char *name) {
    if (!writer->failed && writer->column_index == writer->table->column_count) {
        LW_AUTO(lw_buffer_free) lw_buffer full_name = {0};
        lw_buffer_append_format(&full_name, "%s%s", prefix, name);
        writer->failed = full_name.failed || !lw_table_add_column(writer->table, full_name.bytes);
    }
    return writer->failed ? NULL : &writer->table->columns[writer->column_index++];
}

void lw_table_writer_add_string(lw_table_writer *writer, const char *name, const char *text) {
    lw_column *column = advance_column(writer, "", name);
    if (column && text && *text)
        writer->failed =
            !lw_column_set_string(column, writer->table->row_count - 1, text, strlen(text));
}

double lw_round_to_scale(double value, double scale) {
    double decimal_count = 6 - floor(log10(scale));
    double power = pow(10, fabs(decimal_count));
    return decimal_count > 0 ? round(value * power) / power : round(value / power) * power;
}

void lw_table_writer_add_number(lw_table_writer *writer, const char *prefix, const char *name,
                                double value, double scale) {
    lw_column *column = advance_column(writer, prefix, name);
    if (column && !isnan(value))
        column->cells[writer->table->row_count - 1] = lw_round_to_scale(value, scale);
}
