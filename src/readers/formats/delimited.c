#include "readers/formats/delimited.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "readers/cell.h"
#include "readers/common.h"
#include "readers/delimited/layout_detection.h"

enum { BYTES_PER_THREAD = 1 << 20, MAX_SUMMARY_ROWS = 12 };

/* A range of the body, which one thread reads into its own table. */
typedef struct {
    const lw_layout *layout;
    const lw_read_request *request;
    lw_text_position start;
    const char *end;
    size_t estimated_row_count;
    lw_table table;
    size_t last_row_line;
    lw_status status;
    lw_error error;
} body_chunk;

/* Sets the unit, without enclosing brackets. Returns false if out of memory. */
static bool set_unit(lw_column *column, const char *unit, size_t length) {
    if (length >= 2 && strchr("[(", unit[0]) && strchr("])", unit[length - 1])) {
        unit++;
        length -= 2;
    }
    if (lw_is_missing_number(unit, length))
        return true;
    column->unit = lw_copy_prefix(unit, length);
    return column->unit != NULL;
}

static lw_status add_columns(body_chunk *chunk, const lw_record_parser *header) {
    const lw_layout *layout = chunk->layout;
    LW_AUTO(lw_record_parser_free)
    lw_record_parser units = lw_create_record_parser(layout, layout->units);
    if (layout->units.cursor)
        LW_TRY(lw_record_parser_read_next(&units, &chunk->error));
    /* The header "# a b c" has one field more than its table. */
    size_t first_field = layout->separator == ' ' &&
                         strcmp(lw_get_field_text(header, 0), "#") == 0 &&
                         header->field_count > layout->column_count;
    for (size_t i = 0; i < lw_max(layout->column_count, header->filled_count - first_field); i++) {
        const char *name = lw_get_field_text(header, first_field + i);
        name += i == 0 && name[strspn(name, "# ")] ? strspn(name, "# ") : 0;
        char default_name[32];
        lw_format_string(default_name, sizeof default_name, "column%zu", i + 1);
        const lw_column *existing = lw_table_find_column(&chunk->table, name);
        if (*name && existing && strcmp(existing->name, name) == 0)
            return lw_fail(
                &chunk->error, LW_BAD_DATA,
                "%s, line %zu, column %zu: duplicate column name '%s'; expected unique names",
                layout->path, header->line, i + 1, name);
        lw_column *column = lw_table_add_column(&chunk->table, *name ? name : default_name);
        if (!column ||
            !set_unit(column, lw_get_field_text(&units, i), lw_get_field_length(&units, i)))
            return lw_fail_out_of_memory(&chunk->error);
        column->is_string_typed = lw_is_string_column(chunk->request, column->name);
    }
    return LW_OK;
}

static bool is_repeated_header(const lw_record_parser *record, const lw_record_parser *header) {
    if (record->filled_count != header->filled_count)
        return false;
    for (size_t i = 0; i < record->filled_count; i++)
        if (lw_get_field_length(record, i) != lw_get_field_length(header, i) ||
            strcmp(lw_get_field_text(record, i), lw_get_field_text(header, i)) != 0)
            return false;
    return true;
}

/* Tests whether `record` is a total or another statistic that a spreadsheet puts below a table. */
static bool is_summary_row(const body_chunk *chunk, const lw_record_parser *record) {
    const char *caption = lw_get_field_text(record, 0);
    return chunk->layout->end - record->cursor <
               MAX_SUMMARY_ROWS * (record->cursor - record->start) &&
           lw_matches_keyword(
               caption, strcspn(caption, ":"),
               "total|totals|grand total|sum|count|min|max|minimum|maximum|mean|average|"
               "avg|median|std|stdev|summe|gesamt|mittelwert|合计|平均") &&
           lw_string_set_find(&chunk->table.columns[0].strings, caption) == LW_NONE;
}

static lw_status reject_second_table(body_chunk *chunk, const lw_record_parser *record) {
    return lw_fail(&chunk->error, LW_BAD_DATA,
                   "%s, line %zu: a second table or free text starts with '%.60s'; expected one "
                   "table per file",
                   chunk->layout->path, record->line, lw_get_field_text(record, 0));
}

static lw_status check_field_count(body_chunk *chunk, const lw_record_parser *record) {
    const lw_layout *layout = chunk->layout;
    const lw_table *table = &chunk->table;
    if (record->filled_count <= table->column_count &&
        record->field_count >= lw_min(layout->column_count, table->column_count))
        return LW_OK;
    double value;
    bool has_number = false;
    for (size_t i = 0; i < record->field_count; i++)
        has_number |=
            lw_parse_cell_number(lw_get_field_text(record, i), lw_get_field_length(record, i),
                                 layout->decimal_marks[layout->column_count], &value);
    bool follows_gap = record->line > 1 && table->row_count &&
                       lw_table_get_location(table, table->row_count - 1).line + 1 < record->line;
    if (follows_gap || !has_number)
        return reject_second_table(chunk, record);
    return lw_fail(&chunk->error, LW_BAD_DATA, "%s, line %zu: expected %zu cells, got %zu",
                   layout->path, record->line, table->column_count, record->field_count);
}

static lw_status add_row(body_chunk *chunk, const lw_record_parser *record) {
    const lw_layout *layout = chunk->layout;
    lw_table *table = &chunk->table;
    LW_TRY(check_field_count(chunk, record));
    size_t row = table->row_count;
    bool is_consecutive = row && record->line == chunk->last_row_line + 1;
    chunk->last_row_line = record->line;
    if (!lw_table_add_rows(table, 1) ||
        (!is_consecutive && !lw_table_set_row_line(table, row, record->line)))
        return lw_fail_out_of_memory(&chunk->error);
    LW_TRY(lw_check_cell_count(table, chunk->request, &chunk->error));
    /* Both count cells in the numeric columns only. */
    size_t text_count = 0;
    size_t number_count = 0;
    for (size_t i = 0; i < record->filled_count; i++) {
        lw_column *column = &table->columns[i];
        const char *text = lw_get_field_text(record, i);
        size_t length = lw_get_field_length(record, i);
        bool is_code = chunk->request->preserves_codes &&
                       lw_should_preserve_spelling(chunk->request, column, text, length);
        if (is_code ? !lw_column_set_string(column, row, text, length)
                    : !lw_store_cell(column, row, text, length,
                                     layout->decimal_marks[lw_min(i, layout->column_count)]))
            return lw_fail_out_of_memory(&chunk->error);
        if (is_code || i >= layout->column_count || !layout->is_numeric[i] ||
            column->is_string_typed)
            continue;
        number_count += !isnan(column->cells[row]);
        text_count += isnan(column->cells[row]) && !lw_is_missing_number(text, length);
    }
    bool follows_gap = row && !is_consecutive;
    return follows_gap && text_count && !number_count ? reject_second_table(chunk, record) : LW_OK;
}

static lw_status read_rows(body_chunk *chunk) {
    const lw_layout *layout = chunk->layout;
    LW_AUTO(lw_record_parser_free)
    lw_record_parser header = lw_create_record_parser(layout, layout->header);
    LW_AUTO(lw_record_parser_free)
    lw_record_parser record = lw_create_record_parser(layout, chunk->start);
    record.end = chunk->end;
    if (!lw_table_add_file(&chunk->table, layout->path))
        return lw_fail_out_of_memory(&chunk->error);
    if (layout->header.cursor)
        LW_TRY(lw_record_parser_read_next(&header, &chunk->error));
    LW_TRY(add_columns(chunk, &header));
    /* Reserving all rows avoids reallocation. Unused capacity is never paged in. */
    size_t max_row_count = layout->column_count
                               ? (size_t)(layout->end - chunk->start.cursor) / layout->column_count
                               : 0;
    if (!lw_table_reserve_rows(&chunk->table, lw_min(chunk->estimated_row_count, max_row_count)))
        return lw_fail_out_of_memory(&chunk->error);
    for (;;) {
        LW_TRY(lw_record_parser_read_next(&record, &chunk->error));
        if (!record.field_count)
            return LW_OK;
        if (!lw_is_comment_or_rule(layout, &record) && !is_repeated_header(&record, &header) &&
            !is_summary_row(chunk, &record))
            LW_TRY(add_row(chunk, &record));
    }
}

static void read_chunk(void *chunks, size_t index, size_t worker_index) {
    (void)worker_index;
    body_chunk *chunk = (body_chunk *)chunks + index;
    chunk->status = read_rows(chunk);
}

static size_t count_lines(const char *cursor, const char *end) {
    size_t line_count = 0;
    while (cursor < end) {
        unsigned char block_line_count = 0; /* 8 bits, so that the loop vectorizes over bytes */
        for (const char *block_end = end - cursor > 240 ? cursor + 240 : end; cursor < block_end;
             cursor++)
            block_line_count +=
                (unsigned char)((cursor[0] == '\n') | ((cursor[0] == '\r') & (cursor[1] != '\n')));
        line_count += block_line_count;
    }
    return line_count;
}

/* Splits the body at line ends, and returns the chunk count: 1 if a quoted cell could span lines.
 */
static size_t split_body(const lw_layout *layout, const lw_read_request *request,
                         body_chunk *chunks) {
    size_t body_size = (size_t)(layout->end - layout->body.cursor);
    size_t chunk_count = strchr(layout->body.cursor, '"')
                             ? 1
                             : lw_min(request->thread_count, body_size / BYTES_PER_THREAD + 1);
    lw_text_position start = layout->body;
    for (size_t i = 0; i < chunk_count; i++) {
        size_t min_size = lw_min(body_size / chunk_count, (size_t)(layout->end - start.cursor));
        const char *newline = i + 1 < chunk_count ? strchr(start.cursor + min_size, '\n') : NULL;
        const char *end = newline ? newline + 1 : layout->end;
        size_t line_count = newline ? count_lines(start.cursor, end)
                            : i     ? chunks[i - 1].estimated_row_count * 9 / 8
                                    : 0;
        chunks[i] = (body_chunk){.layout = layout,
                                 .request = request,
                                 .start = start,
                                 .end = end,
                                 .estimated_row_count = line_count};
        start = (lw_text_position){.cursor = end, .line = start.line + line_count};
    }
    chunks[0].estimated_row_count = start.line; /* the other chunks are appended to it */
    return chunk_count;
}

static lw_status read_delimited_table(lw_buffer *content, const lw_read_request *request,
                                      lw_read_result *result, lw_error *error) {
    lw_table *table = result->table;
    LW_AUTO(lw_layout_free) lw_layout layout = {0};
    LW_TRY(lw_detect_delimited_layout(content, table->files[0].path, request, &layout, error));
    LW_OWNED body_chunk *chunks = lw_alloc_zeroed(request->thread_count, sizeof *chunks);
    if (!chunks)
        return lw_fail_out_of_memory(error);
    size_t chunk_count = split_body(&layout, request, chunks);
    lw_run_parallel(chunk_count, chunk_count, read_chunk, chunks);
    lw_status status = LW_OK;
    for (body_chunk *chunk = chunks; chunk < chunks + chunk_count; chunk++) {
        if (status == LW_OK && chunk->status != LW_OK)
            status = lw_fail(error, chunk->status, "%s", chunk->error.message);
        if (status == LW_OK && chunk == chunks)
            lw_table_swap(table, &chunk->table);
        else if (status == LW_OK)
            status = lw_table_append(table, &chunk->table, error);
        lw_table_free(&chunk->table);
    }
    return status;
}

static bool matches_any_text(const lw_buffer *content) {
    (void)content;
    return true;
}

const lw_reader lw_delimited_reader = {.name = "delimited text",
                                       .extensions = ".csv|.tsv|.txt|.dat",
                                       .requires_utf8 = true,
                                       .matches_content = matches_any_text,
                                       .read_table = read_delimited_table};
