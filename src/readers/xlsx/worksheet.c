#include "readers/xlsx/worksheet.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/number.h"
#include "data/table.h"
#include "readers/xlsx/xml_parser.h"

#include <stdlib.h>

/* The limits of Excel. */
enum { MAX_ROWS = 1 << 20, MAX_COLUMNS = 1 << 14 };

typedef struct {
    const lw_workbook *workbook;
    lw_worksheet *sheet;
    lw_status status;
    lw_error *error;
    size_t column_index; /* of the next cell */
    lw_buffer cell_text;
    char cell_type;   /* the initial of its type attribute: 'n', 's', 'b', or 'i' for a literal */
    char cell_format; /* see LW_XLSX_DATE_FORMAT */
} sheet_parser;

static void free_sheet_parser(sheet_parser *parser) {
    lw_buffer_free(&parser->cell_text);
}

/* Returns the 1-based column of a cell reference such as "AB7", or 0 if it has no letters. */
static size_t parse_column_number(const char *reference) {
    size_t number = 0;
    for (; *reference >= 'A' && *reference <= 'Z' && number <= MAX_COLUMNS; reference++)
        number = 26 * number + (size_t)(*reference - 'A' + 1);
    return number;
}

static void handle_start_element(void *user_data, const char *name, const char **attributes) {
    sheet_parser *parser = user_data;
    lw_worksheet *sheet = parser->sheet;
    const char *reference = lw_get_xml_attribute(attributes, "r");
    bool is_cell = strcmp(name, "c") == 0;
    size_t row_number = strcmp(name, "row") == 0
                            ? lw_max(sheet->row_count + 1, strtoul(reference, NULL, 10))
                            : sheet->row_count;
    size_t column_number = is_cell ? parse_column_number(reference) : 0;
    if (row_number > MAX_ROWS || column_number > MAX_COLUMNS) {
        parser->status =
            lw_fail(parser->error, LW_BAD_DATA,
                    "%s: the reference '%.20s' exceeds the limit of %d rows and %d columns",
                    parser->workbook->path, reference, MAX_ROWS, MAX_COLUMNS);
        return;
    }
    for (; sheet->row_count < row_number; sheet->row_count++, parser->column_index = 0)
        lw_buffer_append_string(&sheet->text, sheet->row_count ? "\n" : "");
    if (!is_cell)
        return;
    for (; parser->column_index + 1 < column_number; parser->column_index++)
        lw_buffer_append_string(&sheet->text, "\t");
    const lw_buffer *formats = &parser->workbook->style_formats;
    size_t style_index = strtoul(lw_get_xml_attribute(attributes, "s"), NULL, 10);
    const char *type = lw_get_xml_attribute(attributes, "t");
    parser->cell_format = (char)(style_index < formats->length ? formats->bytes[style_index] : 0);
    parser->cell_type = (char)(strcmp(type, "str") == 0 ? 'i' : *type ? *type : 'n');
    lw_buffer_clear(&parser->cell_text);
}

/* Formats `value` as Excel displays it in full, with 15 significant digits. */
static lw_short_string format_number(const sheet_parser *parser, double value) {
    if (parser->cell_format == LW_XLSX_DATE_FORMAT) {
        double days = value + (value < 1 ? 0 : parser->workbook->epoch_days);
        double seconds = round(days * (LW_SECONDS_PER_DAY * 1e3)) / 1e3;
        return lw_format_cell(&(lw_column){.cells = &seconds, .type = LW_COLUMN_TIMESTAMP}, 0);
    }
    lw_short_string number;
    bool is_padded = parser->cell_format && value == floor(value) && fabs(value) < 1e15;
    lw_format_string(number.text, sizeof number.text, is_padded ? "%0*.0f" : "%.*g",
                     is_padded ? parser->cell_format : 15, value);
    return number;
}

/* Returns the displayed text of the current cell, which may be in `number_buffer`. */
static const char *get_cell_text(const sheet_parser *parser, lw_short_string *number_buffer) {
    const lw_workbook *workbook = parser->workbook;
    const char *text = lw_buffer_get_string(&parser->cell_text);
    if (*text && parser->cell_type == 's') {
        size_t index = strtoul(text, NULL, 10);
        return index < workbook->string_count
                   ? workbook->shared_strings.bytes + workbook->string_offsets[index]
                   : "";
    }
    if (*text && parser->cell_type == 'b')
        return strtoul(text, NULL, 10) ? "TRUE" : "FALSE";
    double value;
    if (parser->cell_type != 'n' || !lw_number_parse(text, strlen(text), '.', &value))
        return text;
    *number_buffer = format_number(parser, value);
    return number_buffer->text;
}

/* Appends `text` and a tab. Tabs and line breaks inside it become spaces. */
static void append_field(lw_buffer *output, const char *text) {
    bool needs_quotes = strchr(text, '"') || *text == '#';
    lw_buffer_append_string(output, needs_quotes ? "\"" : "");
    while (*text) {
        size_t length = strcspn(text, "\"\t\r\n");
        lw_buffer_append_bytes(output, text, length);
        text += length;
        if (*text)
            lw_buffer_append_string(output, *text++ == '"' ? "\"\"" : " ");
    }
    lw_buffer_append_string(output, needs_quotes ? "\"\t" : "\t");
}

static void handle_end_element(void *user_data, const char *name, const char *text) {
    sheet_parser *parser = user_data;
    lw_worksheet *sheet = parser->sheet;
    if (strcmp(name, "v") == 0 || strcmp(name, "t") == 0)
        lw_buffer_append_string(&parser->cell_text, text);
    if (strcmp(name, "c") != 0)
        return;
    lw_short_string number_buffer;
    const char *cell_text = get_cell_text(parser, &number_buffer);
    append_field(&sheet->text, cell_text);
    parser->status = lw_check_decompressed_size(parser->workbook->path, parser->workbook->file_size,
                                                sheet->text.length, parser->error);
    parser->column_index++;
    if (*cell_text)
        sheet->column_count = lw_max(sheet->column_count, parser->column_index);
}

lw_status lw_worksheet_read(lw_worksheet *sheet, const lw_workbook *workbook,
                            const char *sheet_name, lw_error *error) {
    LW_AUTO(free_sheet_parser)
    sheet_parser parser = {.workbook = workbook, .sheet = sheet, .error = error};
    lw_xml_handler handler = {.start_element = handle_start_element,
                              .end_element = handle_end_element,
                              .user_data = &parser,
                              .status = &parser.status};
    const char *part_name =
        lw_json_get_string(workbook->parts, lw_json_get_string(workbook->sheets, sheet_name));
    LW_TRY(lw_parse_xml_part(workbook->archive, part_name, handler, workbook->path, error));
    return sheet->text.failed || parser.cell_text.failed ? lw_fail_out_of_memory(error) : LW_OK;
}

lw_status lw_worksheet_write_tsv(const lw_worksheet *sheet, const lw_workbook *workbook,
                                 lw_buffer *tsv, lw_error *error) {
    for (const char *cursor = lw_buffer_get_string(&sheet->text); *cursor;
         cursor += *cursor == '\n') {
        bool is_blank = strchr("\n", cursor[strspn(cursor, "\t")]);
        for (size_t i = 0; !is_blank && i < sheet->column_count; i++) {
            size_t length = strcspn(cursor, "\t\n");
            lw_buffer_append_string(tsv, i ? "\t" : "");
            lw_buffer_append_bytes(tsv, cursor, length);
            cursor += length + (cursor[length] == '\t');
        }
        lw_buffer_append_string(tsv, "\n");
        cursor += strcspn(cursor, "\n");
        LW_TRY(lw_check_decompressed_size(workbook->path, workbook->file_size, tsv->length, error));
    }
    lw_buffer_append_string(tsv, ""); /* allocates the NUL of an empty sheet */
    return lw_buffer_check_allocation(tsv, error);
}

void lw_worksheet_free(lw_worksheet *sheet) {
    lw_buffer_free(&sheet->text);
}
