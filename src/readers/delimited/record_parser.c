#include "readers/delimited/record_parser.h"

#include "base/memory.h"
#include "data/table.h"

#include <stdlib.h>

/* Appends a span of parser->bytes as the next field. Returns false if out of memory. */
static inline bool add_field_span(lw_record_parser *parser, size_t offset, size_t length) {
    if (parser->field_count == parser->field_capacity &&
        !lw_reserve_capacity(&parser->fields, &parser->field_capacity, parser->field_count + 1,
                             sizeof *parser->fields))
        return false;
    parser->fields[parser->field_count++] = (lw_field_span){.offset = offset, .length = length};
    parser->filled_count = length ? parser->field_count : parser->filled_count;
    return true;
}

static void handle_field(void *field, size_t length, void *user_data) {
    lw_record_parser *parser = user_data;
    const char *text = field;
    while (length && text[length - 1] == ' ')
        length--;
    for (; length && *text == ' '; length--)
        text++;
    if ((!length && parser->separator == ' ') || parser->field_count > LW_MAX_COLUMNS)
        return;
    lw_buffer *bytes = &parser->bytes;
    if ((bytes->length + length >= bytes->capacity &&
         !lw_reserve_capacity(&bytes->bytes, &bytes->capacity, bytes->length + length + 1, 1)) ||
        !add_field_span(parser, bytes->length, length)) {
        bytes->failed = true;
        return;
    }
    if (length)
        memcpy(bytes->bytes + bytes->length, text, length);
    bytes->bytes[bytes->length + length] = '\0';
    bytes->length += length + 1;
}

static void handle_record_end(int terminator, void *user_data) {
    (void)terminator;
    ((lw_record_parser *)user_data)->is_complete = true;
}

/* Returns the position after the next LF, CR LF or CR. */
static const char *skip_line(const char *cursor, const char *end) {
    cursor += *cursor == '\n' ? 0 : strcspn(cursor, "\r\n");
    return cursor >= end ? end : cursor + 1 + (cursor[0] == '\r' && cursor[1] == '\n');
}

/* Fast path for a line without quotes: copies it once, and splits the copy in place. */
static void split_unquoted_line(lw_record_parser *parser, size_t length) {
    lw_buffer *bytes = &parser->bytes;
    lw_buffer_append_bytes(bytes, parser->cursor, length);
    if (bytes->failed)
        return;
    char *line = bytes->bytes;
    for (size_t start = 0, next; start <= length && parser->field_count <= LW_MAX_COLUMNS;
         start = next) {
        size_t end = (size_t)(strchrnul(line + start, parser->separator) - line);
        next = end + 1;
        while (start < end && (line[start] == ' ' || line[start] == '\t'))
            start++;
        while (start < end && (line[end - 1] == ' ' || line[end - 1] == '\t'))
            end--;
        line[end] = '\0';
        if (!add_field_span(parser, start, end - start)) {
            bytes->failed = true;
            return;
        }
    }
}

/* Passes lines to libcsv until the record is complete. */
static lw_status parse_with_libcsv(lw_record_parser *parser, lw_error *error) {
    bool is_comment = parser->cursor[0] == '#' && parser->cursor[1] == ' ';
    csv_set_quote(&parser->csv, is_comment ? '\0' : '"');
    parser->is_complete = false;
    for (; !parser->is_complete && parser->cursor < parser->end; parser->next_line++) {
        const char *line_end = skip_line(parser->cursor, parser->end);
        if ((size_t)(line_end - parser->start) > LW_MAX_RECORD_SIZE)
            return lw_fail(
                error, LW_BAD_DATA,
                "%s, line %zu: the row exceeds the limit of %zu MiB, or has an unterminated quote",
                parser->path, parser->line, LW_MAX_RECORD_SIZE >> 20);
        size_t length = (size_t)(line_end - parser->cursor);
        if (csv_parse(&parser->csv, parser->cursor, length, handle_field, handle_record_end,
                      parser) != length)
            return lw_fail_out_of_memory(error);
        parser->cursor = line_end;
    }
    if (parser->is_complete)
        return LW_OK;
    csv_set_opts(&parser->csv, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(&parser->csv, handle_field, handle_record_end, parser) != 0)
        return lw_fail(error, LW_BAD_DATA,
                       "%s, line %zu: expected a closing quote, got the end of the file",
                       parser->path, parser->line);
    return LW_OK;
}

static lw_status read_record(lw_record_parser *parser, lw_error *error) {
    parser->line = parser->next_line;
    parser->start = parser->cursor;
    size_t unquoted_length = strcspn(parser->cursor, "\"\r\n");
    if (parser->cursor[unquoted_length] != '"' && parser->separator != ' ' &&
        unquoted_length <= LW_MAX_RECORD_SIZE) {
        split_unquoted_line(parser, unquoted_length);
        parser->cursor = skip_line(parser->cursor + unquoted_length, parser->end);
        parser->next_line++;
    } else {
        LW_TRY(parse_with_libcsv(parser, error));
    }
    if (parser->field_count > LW_MAX_COLUMNS)
        return lw_fail(error, LW_BAD_DATA, "%s, line %zu: the row exceeds the limit of %d columns",
                       parser->path, parser->line, LW_MAX_COLUMNS);
    return parser->bytes.failed ? lw_fail_out_of_memory(error) : LW_OK;
}

lw_status lw_record_parser_read_next(lw_record_parser *parser, lw_error *error) {
    if (!parser->is_initialized) {
        csv_init(&parser->csv, 0);
        csv_set_delim(&parser->csv, (unsigned char)parser->separator);
        csv_set_blk_size(&parser->csv, 1 << 16);
        parser->is_initialized = true;
    }
    do {
        parser->field_count = 0;
        parser->filled_count = 0;
        parser->bytes.length = 0;
        /* libcsv would skip blank lines too, but without counting them. */
        while (parser->cursor < parser->end && (unsigned char)*parser->cursor <= ' ' &&
               strchr("\r\n", parser->cursor[strspn(parser->cursor, " \t")])) {
            parser->cursor = skip_line(parser->cursor, parser->end);
            parser->next_line++;
        }
        if (parser->cursor >= parser->end)
            return LW_OK;
        LW_TRY(read_record(parser, error));
    } while (!parser->filled_count);
    return LW_OK;
}

void lw_record_parser_free(lw_record_parser *parser) {
    if (parser->is_initialized)
        csv_free(&parser->csv);
    lw_buffer_free(&parser->bytes);
    free(parser->fields);
}
