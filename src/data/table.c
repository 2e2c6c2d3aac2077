#include "data/table.h"

#include "base/memory.h"
#include "base/number.h"
#include "platform/calendar.h"

#include <stdlib.h>

static void set_cells_missing(double *cells, size_t first_row, size_t end_row) {
    for (size_t row = first_row; row < end_row; row++)
        cells[row] = NAN;
}

static bool add_name_to_index(lw_table *table, const char *name) {
    LW_AUTO(lw_buffer_free) lw_buffer folded = {0};
    lw_buffer_append_folded(&folded, name);
    size_t name_count = table->folded_names.count;
    if (folded.failed || !lw_reserve_capacity(&table->by_folded_name, &table->name_capacity,
                                              name_count + 1, sizeof(size_t)))
        return false;
    table->by_folded_name[name_count] = table->column_count;
    return lw_string_set_add(&table->folded_names, folded.bytes) != LW_NONE;
}

lw_column *lw_table_add_column(lw_table *table, const char *name) {
    LW_OWNED char *copy = lw_copy_string(name);
    LW_OWNED double *cells = lw_alloc_zeroed(table->row_capacity, sizeof *cells);
    if (!copy || !cells ||
        !lw_reserve_capacity(&table->columns, &table->column_capacity, table->column_count + 1,
                             sizeof *table->columns) ||
        !add_name_to_index(table, copy))
        return NULL;
    set_cells_missing(cells, 0, table->row_count);
    table->columns[table->column_count] =
        (lw_column){.name = lw_move_pointer(&copy), .cells = lw_move_pointer(&cells)};
    return &table->columns[table->column_count++];
}

bool lw_table_add_file(lw_table *table, const char *path) {
    if (!lw_reserve_capacity(&table->files, &table->file_capacity, table->file_count + 1,
                             sizeof *table->files))
        return false;
    char *copy = lw_copy_string(path);
    table->files[table->file_count] = (lw_source_file){.path = copy};
    table->file_count += copy != NULL;
    return copy != NULL;
}

bool lw_table_reserve_rows(lw_table *table, size_t row_count) {
    if (row_count <= table->row_capacity)
        return true;
    size_t new_capacity = lw_max(row_count, 2 * table->row_capacity);
    for (size_t i = 0; i < table->column_count; i++) {
        size_t capacity = table->row_capacity;
        if (!lw_reserve_capacity(&table->columns[i].cells, &capacity, new_capacity, sizeof(double)))
            return false;
    }
    table->row_capacity = new_capacity;
    return true;
}

bool lw_table_add_rows(lw_table *table, size_t count) {
    size_t row_count = table->row_count + count;
    if (!lw_table_reserve_rows(table, row_count))
        return false;
    for (size_t i = 0; i < table->column_count; i++)
        set_cells_missing(table->columns[i].cells, table->row_count, row_count);
    table->row_count = row_count;
    return true;
}

static bool add_location(lw_table *table, lw_source_location location) {
    if (table->location_count) {
        const lw_source_location *last = &table->locations[table->location_count - 1];
        if (last->file_index == location.file_index && !last->is_single_line &&
            !location.is_single_line && last->line + location.row - last->row == location.line)
            return true;
    }
    if (!lw_reserve_capacity(&table->locations, &table->location_capacity,
                             table->location_count + 1, sizeof location))
        return false;
    table->locations[table->location_count++] = location;
    return true;
}

bool lw_table_set_row_line(lw_table *table, size_t row, size_t line) {
    return add_location(
        table, (lw_source_location){.row = row, .line = line, .file_index = table->file_count - 1});
}

bool lw_table_set_shared_line(lw_table *table, size_t row, size_t line) {
    return add_location(table, (lw_source_location){.row = row,
                                                    .line = line,
                                                    .file_index = table->file_count - 1,
                                                    .is_single_line = true});
}

bool lw_column_set_string(lw_column *column, size_t row, const char *bytes, size_t length) {
    size_t string_index = lw_string_set_add_bytes(&column->strings, bytes, length);
    if (string_index != LW_NONE)
        column->cells[row] = lw_encode_string_cell(string_index);
    return string_index != LW_NONE;
}

bool lw_column_convert_to_strings(lw_column *column, size_t row_count) {
    for (size_t row = 0; row < row_count; row++) {
        char number[LW_NUMBER_BUFFER_SIZE];
        if (!isnan(column->cells[row]) &&
            !lw_column_set_string(column, row, number,
                                  lw_number_format(column->cells[row], number)))
            return false;
    }
    return true;
}

static bool copy_cells(lw_column *destination, size_t first_row, const lw_column *source,
                       size_t row_count) {
    LW_OWNED size_t *new_indices = lw_alloc_zeroed(source->strings.count, sizeof *new_indices);
    if (!new_indices)
        return false;
    for (size_t i = 0; i < source->strings.count; i++) {
        new_indices[i] =
            lw_string_set_add(&destination->strings, lw_string_set_get(&source->strings, i));
        if (new_indices[i] == LW_NONE)
            return false;
    }
    for (size_t row = 0; row < row_count; row++) {
        size_t string_index = lw_cell_get_string_index(source->cells[row]);
        destination->cells[first_row + row] =
            string_index == LW_NONE ? source->cells[row]
                                    : lw_encode_string_cell(new_indices[string_index]);
    }
    return true;
}

static lw_status append_column(lw_table *table, size_t first_row, const lw_table *source_table,
                               const lw_column *source, lw_error *error) {
    lw_column *destination = lw_table_find_column(table, source->name);
    /* Two columns of one file remain distinct even if their names differ only in case. */
    if (!destination || lw_table_find_column(source_table, destination->name) != source)
        destination = lw_table_add_column(table, source->name);
    if (!destination)
        return lw_fail_out_of_memory(error);
    destination->is_string_typed = source->is_string_typed;
    bool is_copied = (destination->unit || lw_set_string(&destination->unit, source->unit)) &&
                     copy_cells(destination, first_row, source, source_table->row_count);
    return is_copied ? LW_OK : lw_fail_out_of_memory(error);
}

lw_status lw_table_append(lw_table *table, const lw_table *source, lw_error *error) {
    size_t first_row = table->row_count;
    const char *path = source->files[0].path;
    bool is_same_file =
        table->file_count && strcmp(table->files[table->file_count - 1].path, path) == 0;
    if ((!is_same_file && !lw_table_add_file(table, path)) ||
        !lw_table_add_rows(table, source->row_count))
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < source->location_count; i++) {
        lw_source_location location = source->locations[i];
        location.row += first_row;
        location.file_index = table->file_count - 1;
        if (!add_location(table, location))
            return lw_fail_out_of_memory(error);
    }
    for (size_t i = 0; i < source->column_count; i++)
        LW_TRY(append_column(table, first_row, source, &source->columns[i], error));
    if (table->column_count > LW_MAX_COLUMNS)
        return lw_fail(error, LW_BAD_DATA,
                       "%s: the files have %zu columns in total, which exceeds the limit of %d",
                       path, table->column_count, LW_MAX_COLUMNS);
    return LW_OK;
}

lw_status lw_table_check_unit(const lw_table *table, const char *name, const char *unit,
                              const char *source_name, lw_error *error) {
    const lw_column *column = unit ? lw_table_find_column(table, name) : NULL;
    if (column && column->unit && strcmp(column->unit, unit) != 0)
        return lw_fail(error, LW_BAD_DATA,
                       "%s, column '%s': expected the unit %s as in the preceding data, got %s",
                       source_name, name, column->unit, unit);
    return LW_OK;
}

void lw_table_swap(lw_table *first, lw_table *second) {
    lw_table temporary = *first;
    *first = *second;
    *second = temporary;
}

static void free_column(lw_column *column) {
    free(column->name);
    free(column->unit);
    free(column->cells);
    lw_string_set_free(&column->strings);
}

void lw_table_free(lw_table *table) {
    for (size_t i = 0; i < table->column_count; i++)
        free_column(&table->columns[i]);
    for (size_t i = 0; i < table->file_count; i++) {
        free(table->files[i].path);
        free(table->files[i].read_error);
    }
    lw_string_set_free(&table->folded_names);
    free(table->by_folded_name);
    free(table->columns);
    free(table->locations);
    free(table->files);
    *table = (lw_table){0};
}

lw_column *lw_table_find_column(const lw_table *table, const char *name) {
    LW_AUTO(lw_buffer_free) lw_buffer folded = {0};
    lw_buffer_append_folded(&folded, name);
    size_t name_index =
        folded.failed ? LW_NONE : lw_string_set_find(&table->folded_names, folded.bytes);
    if (!table->columns || (name_index == LW_NONE && !folded.failed))
        return NULL;
    size_t first_index = name_index == LW_NONE ? 0 : table->by_folded_name[name_index];
    bool has_name_collisions = folded.failed || table->folded_names.count < table->column_count;
    for (size_t i = first_index; has_name_collisions && i < table->column_count; i++)
        if (strcmp(table->columns[i].name, name) == 0)
            return &table->columns[i];
    return name_index == LW_NONE ? NULL : &table->columns[first_index];
}

lw_status lw_table_require_column(const lw_table *table, const char *name, const lw_column **column,
                                  lw_error *error) {
    *column = lw_table_find_column(table, name);
    if (*column)
        return LW_OK;
    LW_AUTO(lw_buffer_free) lw_buffer names = {0};
    for (size_t i = 0; i < table->column_count; i++)
        lw_buffer_append_list_item(&names, table->columns[i].name);
    return lw_fail(error, LW_BAD_DATA, "%s has no column '%s'; its columns are: %s",
                   table->files[0].path, name, lw_buffer_get_string(&names));
}

lw_source_location lw_table_get_location(const lw_table *table, size_t row) {
    size_t low = 0;
    for (size_t high = table->location_count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        if (table->locations[middle].row <= row)
            low = middle;
        else
            high = middle;
    }
    lw_source_location run = table->locations[low];
    return (lw_source_location){.row = row,
                                .line = run.line && !run.is_single_line ? run.line + row - run.row
                                                                        : run.line,
                                .file_index = run.file_index};
}

lw_short_string lw_table_format_location(const lw_table *table, size_t row,
                                         const lw_column *column) {
    lw_source_location location = lw_table_get_location(table, row);
    lw_short_string location_text;
    char line[32] = "";
    if (location.line && column->source == LW_SOURCE_CELLS)
        lw_format_string(line, sizeof line, ", line %zu", location.line);
    lw_format_string(location_text.text, sizeof location_text.text, "%s%s, column '%s'",
                     table->files[location.file_index].path, line, column->name);
    return location_text;
}

static void format_timestamp(double seconds, lw_short_string *result) {
    const time_t day = LW_SECONDS_PER_DAY;
    time_t whole_seconds = (time_t)floor(seconds);
    struct tm fields;
    const char *format = labs(whole_seconds) < 30 * day ? "%H:%M:%S"
                         : whole_seconds % day          ? "%Y-%m-%d %H:%M:%S"
                                                        : "%Y-%m-%d";
    size_t length = lw_convert_unix_to_utc(whole_seconds, &fields)
                        ? strftime(result->text, sizeof result->text, format, &fields)
                        : 0;
    int milliseconds = (int)((seconds - (double)whole_seconds) * 1000 + 0.1);
    if (milliseconds && whole_seconds % day)
        lw_format_string(result->text + length, sizeof result->text - length, ".%03d",
                         milliseconds);
}

lw_short_string lw_format_cell(const lw_column *column, size_t row) {
    lw_short_string result = {""};
    double cell = column->cells[row];
    if (lw_cell_get_string_index(cell) != LW_NONE)
        lw_format_string(result.text, 100, "%s",
                         lw_string_set_get(&column->strings, lw_cell_get_string_index(cell)));
    else if (column->type == LW_COLUMN_TIMESTAMP && fabs(cell) < 1e12)
        format_timestamp(cell, &result);
    else if (!isnan(cell))
        lw_number_format(cell, result.text);
    return result;
}

bool lw_table_filter_rows(lw_table *table, const bool *is_kept) {
    size_t kept_count = 0;
    for (lw_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        LW_AUTO(lw_string_set_free) lw_string_set old_strings = column->strings;
        column->strings = (lw_string_set){0};
        kept_count = 0;
        for (size_t row = 0; row < table->row_count; row++) {
            size_t string_index = lw_cell_get_string_index(column->cells[row]);
            if (!is_kept[row])
                continue;
            column->cells[kept_count++] = column->cells[row];
            if (string_index != LW_NONE &&
                !lw_column_set_string(column, kept_count - 1,
                                      lw_string_set_get(&old_strings, string_index),
                                      strlen(lw_string_set_get(&old_strings, string_index))))
                return false;
        }
    }
    table->row_count = kept_count;
    table->location_count = 0;
    return add_location(table, (lw_source_location){0});
}

lw_short_string lw_format_short_number(double value) {
    lw_short_string result;
    lw_number_format(value, result.text);
    return result;
}

bool lw_table_drop_column(lw_table *table, size_t column_index) {
    free_column(&table->columns[column_index]);
    size_t column_count = table->column_count - 1;
    memmove(table->columns + column_index, table->columns + column_index + 1,
            (column_count - column_index) * sizeof *table->columns);
    lw_string_set_free(&table->folded_names);
    bool is_indexed = true;
    for (table->column_count = 0; table->column_count < column_count; table->column_count++)
        is_indexed &= add_name_to_index(table, table->columns[table->column_count].name);
    return is_indexed;
}
