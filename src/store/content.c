#include "store/content.h"

#include "base/memory.h"

#include <stdlib.h>

/* The encodings of a column. DELTA_ENCODING + N has N decimal places. The values are stored. */
enum { CONSTANT_ENCODING, TAGGED_ENCODING, DELTA_ENCODING, MAX_DECIMAL_PLACES = 9 };
/* The tag that precedes each cell in the first two encodings. The values are stored. */
enum { MISSING_TAG, NUMBER_TAG, STRING_TAG };
enum { MAX_ROW_COUNT = 1 << 28 };

static const double powers_of_ten[MAX_DECIMAL_PLACES + 1] = {1,   1e1, 1e2, 1e3, 1e4,
                                                             1e5, 1e6, 1e7, 1e8, 1e9};

static char *encode_varint(char *position, uint64_t value) {
    for (; value > 0x7f; value >>= 7)
        *position++ = (char)(value | 0x80);
    *position++ = (char)value;
    return position;
}

static void append_varint(lw_buffer *content, uint64_t value) {
    char bytes[10];
    lw_buffer_append_bytes(content, bytes, (size_t)(encode_varint(bytes, value) - bytes));
}

static void append_string(lw_buffer *content, const char *text) {
    lw_buffer_append_bytes(content, text, strlen(text) + 1);
}

static void append_cell(lw_buffer *content, const lw_column *column, double cell) {
    size_t string_index = lw_cell_get_string_index(cell);
    append_varint(content, string_index != LW_NONE ? STRING_TAG
                           : isnan(cell)           ? MISSING_TAG
                                                   : NUMBER_TAG);
    if (string_index != LW_NONE)
        append_string(content, lw_string_set_get(&column->strings, string_index));
    else if (!isnan(cell))
        lw_buffer_append_bytes(content, (const char *)&cell, sizeof cell);
}

static int64_t convert_to_fixed_point(double cell, size_t decimal_places) {
    double scaled = cell * powers_of_ten[decimal_places];
    return fabs(scaled) < 1e15 ? (int64_t)(scaled + copysign(0.5, scaled)) : 0;
}

static size_t select_encoding(const double *cells, const size_t *rows, size_t row_count) {
    size_t equal_count = 1;
    while (equal_count < row_count && (cells[rows[equal_count]] == cells[rows[0]] ||
                                       (isnan(cells[rows[0]]) && isnan(cells[rows[equal_count]]) &&
                                        lw_cell_get_string_index(cells[rows[equal_count]]) ==
                                            lw_cell_get_string_index(cells[rows[0]]))))
        equal_count++;
    if (equal_count == row_count)
        return CONSTANT_ENCODING;
    for (size_t decimal_places = 0; decimal_places <= MAX_DECIMAL_PLACES; decimal_places++) {
        size_t exact_count = 0;
        while (exact_count < row_count &&
               (double)convert_to_fixed_point(cells[rows[exact_count]], decimal_places) /
                       powers_of_ten[decimal_places] ==
                   cells[rows[exact_count]])
            exact_count++;
        if (exact_count == row_count)
            return DELTA_ENCODING + decimal_places;
    }
    return TAGGED_ENCODING;
}

/* Appends the zigzag-coded differences of the fixed-point values. An instrument's samples have few
 * decimal places and change little, so most take one or two bytes. */
static void append_deltas(lw_buffer *content, const double *cells, const size_t *rows,
                          size_t row_count, size_t decimal_places) {
    enum { CHUNK_SIZE = 256 };
    char bytes[10 * CHUNK_SIZE];
    int64_t previous = 0;
    for (size_t first_row = 0; first_row < row_count; first_row += CHUNK_SIZE) {
        char *position = bytes;
        for (size_t i = first_row; i < lw_min(first_row + CHUNK_SIZE, row_count); i++) {
            int64_t delta = convert_to_fixed_point(cells[rows[i]], decimal_places) - previous;
            previous += delta;
            position = encode_varint(position, (uint64_t)(delta < 0 ? -2 * delta - 1 : 2 * delta));
        }
        lw_buffer_append_bytes(content, bytes, (size_t)(position - bytes));
    }
}

void lw_content_pack(const lw_table *table, const size_t *rows, size_t row_count,
                     const lw_column *id, const lw_column *target, lw_buffer *content) {
    append_varint(content, row_count);
    for (const lw_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (column == id || column == target || column->source == LW_SOURCE_IMPLICIT_ID)
            continue;
        size_t encoding = select_encoding(column->cells, rows, row_count);
        append_string(content, column->name);
        append_string(content, column->unit ? column->unit : "");
        append_varint(content, column->type == LW_COLUMN_TIMESTAMP);
        append_varint(content, encoding);
        for (size_t i = 0;
             encoding < DELTA_ENCODING && i < (encoding == CONSTANT_ENCODING ? 1 : row_count); i++)
            append_cell(content, column, column->cells[rows[i]]);
        if (encoding >= DELTA_ENCODING)
            append_deltas(content, column->cells, rows, row_count, encoding - DELTA_ENCODING);
    }
}

typedef struct {
    const char *position;
    const char *end;
    bool is_corrupt;
} content_decoder;

static uint64_t read_varint(content_decoder *decoder) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && decoder->position < decoder->end; shift += 7) {
        value |= (uint64_t)(*decoder->position & 0x7f) << shift;
        if (!(*decoder->position++ & 0x80))
            return value;
    }
    decoder->is_corrupt = true;
    return 0;
}

static const char *read_string(content_decoder *decoder) {
    const char *text = decoder->position;
    size_t length = strnlen(text, (size_t)(decoder->end - text));
    decoder->is_corrupt |= text + length == decoder->end || !lw_is_utf8(text, length);
    decoder->position = decoder->is_corrupt ? decoder->end : text + length + 1;
    return decoder->is_corrupt ? "" : text;
}

static bool read_cell(content_decoder *decoder, lw_column *column, size_t row) {
    uint64_t tag = read_varint(decoder);
    double number = NAN;
    if (tag == STRING_TAG) {
        const char *text = read_string(decoder);
        return lw_column_set_string(column, row, text, strlen(text));
    }
    decoder->is_corrupt |=
        tag > STRING_TAG ||
        (tag == NUMBER_TAG && (size_t)(decoder->end - decoder->position) < sizeof number);
    if (tag == NUMBER_TAG && !decoder->is_corrupt) {
        memcpy(&number, decoder->position, sizeof number);
        decoder->position += sizeof number;
    }
    column->cells[row] = isnan(number) ? NAN : number;
    return true;
}

static lw_status read_column(content_decoder *decoder, const char *source_name, size_t first_row,
                             bool is_new_table, lw_table *table, lw_error *error) {
    const char *name = read_string(decoder);
    const char *unit = read_string(decoder);
    LW_TRY(lw_table_check_unit(table, name, *unit ? unit : NULL, source_name, error));
    lw_column *column = lw_table_find_column(table, name);
    /* Two columns of one file stay distinct even if their names differ only in case. */
    if (!column || (is_new_table && strcmp(column->name, name) != 0))
        column = lw_table_add_column(table, name);
    if (!column || (*unit && !column->unit && !lw_set_string(&column->unit, unit)))
        return lw_fail_out_of_memory(error);
    column->type = read_varint(decoder) ? LW_COLUMN_TIMESTAMP : column->type;
    uint64_t encoding = read_varint(decoder);
    uint64_t fixed_point = 0;
    decoder->is_corrupt |= encoding > DELTA_ENCODING + MAX_DECIMAL_PLACES;
    for (size_t row = first_row; row < table->row_count && !decoder->is_corrupt; row++) {
        if (encoding >= DELTA_ENCODING) {
            uint64_t delta = read_varint(decoder);
            fixed_point += delta % 2 ? ~(delta / 2) : delta / 2;
            column->cells[row] =
                (double)(int64_t)fixed_point / powers_of_ten[encoding - DELTA_ENCODING];
        } else if (encoding == CONSTANT_ENCODING && row > first_row)
            column->cells[row] = column->cells[first_row];
        else if (!read_cell(decoder, column, row))
            return lw_fail_out_of_memory(error);
    }
    return LW_OK;
}

lw_status lw_content_unpack(lw_buffer content, const char *source_name, lw_table *table,
                            lw_error *error) {
    content_decoder decoder = {.position = content.bytes, .end = content.bytes + content.length};
    size_t first_row = table->row_count;
    uint64_t row_count = read_varint(&decoder);
    bool is_new_table = !table->column_count;
    decoder.is_corrupt |= !row_count || row_count > MAX_ROW_COUNT;
    if (!decoder.is_corrupt &&
        (!lw_table_add_rows(table, row_count) || !lw_table_set_row_line(table, first_row, 0)))
        return lw_fail_out_of_memory(error);
    while (!decoder.is_corrupt && decoder.position < decoder.end) {
        LW_TRY(read_column(&decoder, source_name, first_row, is_new_table, table, error));
        decoder.is_corrupt |= table->column_count > LW_MAX_COLUMNS;
    }
    return decoder.is_corrupt
               ? lw_fail(error, LW_BAD_DATA, "the stored content of %s is corrupt", source_name)
               : LW_OK;
}
