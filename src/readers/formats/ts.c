/* The .ts format of the time series archives. After "@data", each line is one curve: its channels,
 * separated by colons, and then its label if the header declares labels. */
#include "readers/cell.h"
#include "readers/common.h"
#include "readers/reader.h"

enum { ID_COLUMN, LABEL_COLUMN, FIRST_CHANNEL_COLUMN };

/* The header consists of lines that start with '@', after any comments. */
static bool matches_ts(const lw_buffer *content) {
    const char *text = content->bytes;
    while (*text && strchr("#% \t\r\n", *text))
        text += strchr("#%", *text) ? strcspn(text, "\r\n") : 1;
    return *text == '@' && strcasestr(text, "\n@data");
}

static bool is_tag_true(const char *header, const char *header_end, const char *tag) {
    const char *match = strcasestr(header, tag);
    if (!match || match >= header_end)
        return false;
    const char *value = match + strlen(tag);
    return strncasecmp(value + strspn(value, " \t"), "true", 4) == 0;
}

static lw_status read_channel(const char *cursor, const char *end, size_t first_row,
                              size_t column_index, lw_table *table, lw_error *error) {
    char name[32];
    lw_format_string(name, sizeof name, "channel%zu", column_index - FIRST_CHANNEL_COLUMN + 1);
    if (column_index == table->column_count &&
        (column_index == LW_MAX_COLUMNS || !lw_table_add_column(table, name)))
        return lw_fail_out_of_memory(error);
    for (size_t row = first_row; cursor < end; row++) {
        size_t length = strcspn(cursor, ",:\r\n");
        if ((row == table->row_count && !lw_table_add_rows(table, 1)) ||
            !lw_store_cell(&table->columns[column_index], row, cursor, length, '.'))
            return lw_fail_out_of_memory(error);
        cursor += length + 1;
    }
    return LW_OK;
}

/* The archives pad the end of a short curve with missing values. */
static void remove_padding(lw_table *table, size_t first_row) {
    for (; table->row_count > first_row + 1; table->row_count--)
        for (size_t i = FIRST_CHANNEL_COLUMN; i < table->column_count; i++)
            if (!lw_cell_is_missing(table->columns[i].cells[table->row_count - 1]))
                return;
}

/* Sets the id and the label in the rows from `first_row` on. Returns false if out of memory. */
static bool set_id_and_label(lw_table *table, size_t first_row, const char *label,
                             size_t label_length) {
    lw_column *ids = &table->columns[ID_COLUMN];
    lw_column *labels = &table->columns[LABEL_COLUMN];
    lw_short_string id = lw_format_short_number((double)ids->strings.count + 1);
    while (label_length && label[label_length - 1] == ' ')
        label_length--;
    if (!lw_column_set_string(ids, first_row, id.text, strlen(id.text)) ||
        (label_length && !lw_column_set_string(labels, first_row, label, label_length)))
        return false;
    for (size_t row = first_row; row < table->row_count; row++) {
        ids->cells[row] = ids->cells[first_row];
        labels->cells[row] = labels->cells[first_row];
    }
    return true;
}

static lw_status read_curve(const char *cursor, const char *end, bool has_label, size_t line,
                            const lw_read_request *request, lw_table *table, lw_error *error) {
    const char *path = table->files[0].path;
    if (*cursor == '(')
        return lw_fail(error, LW_BAD_DATA,
                       "%s, line %zu: expected plain samples, got (timestamp,value) pairs; save "
                       "the curves as CSV",
                       path, line);
    const char *samples_end = has_label ? memrchr(cursor, ':', (size_t)(end - cursor)) : end;
    if (!samples_end || samples_end == cursor)
        return lw_fail(error, LW_BAD_DATA, "%s, line %zu: expected SAMPLES:LABEL, got no %s", path,
                       line, samples_end ? "samples" : "label");
    size_t first_row = table->row_count;
    if (!lw_table_add_rows(table, 1))
        return lw_fail_out_of_memory(error);
    for (size_t column_index = FIRST_CHANNEL_COLUMN; cursor < samples_end; column_index++) {
        const char *channel_end = cursor + strcspn(cursor, ":\r\n");
        LW_TRY(read_channel(cursor, channel_end, first_row, column_index, table, error));
        LW_TRY(lw_check_cell_count(table, request, error));
        cursor = channel_end + 1;
    }
    remove_padding(table, first_row);
    const char *label = has_label ? samples_end + 1 : end;
    if (!set_id_and_label(table, first_row, label, (size_t)(end - label)) ||
        !lw_table_set_shared_line(table, first_row, line))
        return lw_fail_out_of_memory(error);
    return LW_OK;
}

static lw_status read_ts_table(lw_buffer *content, const lw_read_request *request,
                               lw_read_result *result, lw_error *error) {
    lw_table *table = result->table;
    const char *header_end = strcasestr(content->bytes, "\n@data");
    bool has_label = is_tag_true(content->bytes, header_end, "@classlabel") ||
                     is_tag_true(content->bytes, header_end, "@targetlabel");
    if (!lw_add_implicit_column(table, "id", LW_SOURCE_IMPLICIT_ID) ||
        !lw_add_implicit_column(table, "label", LW_SOURCE_IMPLICIT_LABEL))
        return lw_fail_out_of_memory(error);
    size_t line = 1;
    for (const char *cursor = content->bytes; *cursor; line += *cursor++ == '\n') {
        const char *end = cursor + strcspn(cursor, "\r\n");
        if (cursor > header_end + 1 && cursor + strspn(cursor, " \t") < end && *cursor != '#')
            LW_TRY(read_curve(cursor, end, has_label, line, request, table, error));
        cursor = *end ? end : end - 1;
    }
    return LW_OK;
}

/* It has no extensions: a .ts file is a whole dataset, so a directory scan skips it. */
const lw_reader lw_ts_reader = {.name = "ts",
                                .requires_utf8 = true,
                                .matches_content = matches_ts,
                                .read_table = read_ts_table};
