#include "readers/xlsx/workbook.h"

#include "base/memory.h"
#include "readers/xlsx/xml_parser.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SHEETS = 1000, MAX_PADDED_DIGITS = 30 };

/* Serial date 0 of the two date systems, in days since the Unix epoch. */
enum { EPOCH_1900_DAYS = -25569, EPOCH_1904_DAYS = -24107 };

typedef struct {
    lw_workbook *workbook;
    json_t *custom_formats; /* an object: numFmtId to number format */
    lw_buffer string;       /* the current shared string */
    bool is_in_cell_styles;
    bool is_in_phonetic_run;
} metadata_parser;

static void free_metadata_parser(metadata_parser *parser) {
    json_decref(parser->custom_formats);
    lw_buffer_free(&parser->string);
}

/* Returns the number format of a format code such as "0000" or "yyyy-mm-dd". */
static char classify_format_code(const char *code) {
    if (*code && strspn(code, "0") == strlen(code))
        return (char)lw_min(strlen(code), MAX_PADDED_DIGITS);
    for (; *code; code++) {
        const char *literal_end = *code == '"'   ? strchr(code + 1, '"')
                                  : *code == '[' ? strchr(code, ']')
                                                 : NULL;
        if (literal_end || (strchr("\\_*", *code) && code[1]))
            code = literal_end ? literal_end : code + 1;
        else if (strchr("ymdhsYMDHS", *code))
            return LW_XLSX_DATE_FORMAT;
    }
    return 0;
}

static bool is_builtin_date_format(unsigned long id) {
    return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 45 && id <= 47) ||
           (id >= 50 && id <= 58);
}

static void handle_start_element(void *user_data, const char *name, const char **attributes) {
    metadata_parser *parser = user_data;
    lw_workbook *workbook = parser->workbook;
    const char *format_id = lw_get_xml_attribute(attributes, "numFmtId");
    if (strcmp(name, "sheet") == 0) {
        bool is_hidden =
            strstr(lw_get_xml_attribute(attributes, "state"), "idden"); /* or veryHidden */
        if (!is_hidden && json_object_size(workbook->sheets) < MAX_SHEETS)
            lw_json_set(&workbook->sheets, lw_get_xml_attribute(attributes, "name"),
                        json_string(lw_get_xml_attribute(attributes, "id")));
    } else if (strcmp(name, "Relationship") == 0) {
        const char *target = lw_get_xml_attribute(attributes, "Target");
        lw_json_set(&workbook->parts, lw_get_xml_attribute(attributes, "Id"),
                    *target == '/' ? json_string(target + 1) : json_sprintf("xl/%s", target));
    } else if (strcmp(name, "workbookPr") == 0 &&
               strpbrk(lw_get_xml_attribute(attributes, "date1904"), "1t")) {
        workbook->epoch_days = EPOCH_1904_DAYS;
    } else if (strcmp(name, "numFmt") == 0) {
        lw_json_set(
            &parser->custom_formats, format_id,
            json_integer(classify_format_code(lw_get_xml_attribute(attributes, "formatCode"))));
    } else if (strcmp(name, "xf") == 0 && parser->is_in_cell_styles) {
        char format = (char)(is_builtin_date_format(strtoul(format_id, NULL, 10))
                                 ? LW_XLSX_DATE_FORMAT
                                 : lw_json_get_size(parser->custom_formats, format_id));
        lw_buffer_append_bytes(&workbook->style_formats, &format, 1);
    }
    parser->is_in_cell_styles = strcmp(name, "cellXfs") == 0 ||
                                (parser->is_in_cell_styles && strcmp(name, "cellStyles") != 0);
    parser->is_in_phonetic_run |= strcmp(name, "rPh") == 0;
}

static void handle_end_element(void *user_data, const char *name, const char *text) {
    metadata_parser *parser = user_data;
    lw_workbook *workbook = parser->workbook;
    if (strcmp(name, "t") == 0 && !parser->is_in_phonetic_run)
        lw_buffer_append_string(&parser->string, text);
    parser->is_in_phonetic_run &= strcmp(name, "rPh") != 0;
    if (strcmp(name, "si") != 0)
        return;
    lw_buffer *strings = &workbook->shared_strings;
    strings->failed |=
        parser->string.failed ||
        !lw_reserve_capacity(&workbook->string_offsets, &workbook->string_capacity,
                             workbook->string_count + 1, sizeof *workbook->string_offsets);
    if (!strings->failed)
        workbook->string_offsets[workbook->string_count++] = strings->length;
    lw_buffer_append_bytes(strings, lw_buffer_get_string(&parser->string),
                           parser->string.length + 1);
    lw_buffer_clear(&parser->string);
}

lw_status lw_workbook_open(lw_workbook *workbook, const lw_buffer *content, const char *path,
                           lw_error *error) {
    static const char *const part_names[] = {"xl/workbook.xml", "xl/_rels/workbook.xml.rels",
                                             "xl/styles.xml", "xl/sharedStrings.xml"};
    *workbook = (lw_workbook){.path = path,
                              .file_size = content->length,
                              .sheets = json_object(),
                              .parts = json_object(),
                              .epoch_days = EPOCH_1900_DAYS};
    zip_source_t *source = zip_source_buffer_create(content->bytes, content->length, 0, NULL);
    workbook->archive = source ? zip_open_from_source(source, ZIP_RDONLY, NULL) : NULL;
    if (!workbook->archive)
        zip_source_free(source);
    LW_AUTO(free_metadata_parser)
    metadata_parser parser = {.workbook = workbook, .custom_formats = json_object()};
    const lw_status status = LW_OK;
    lw_xml_handler handler = {.start_element = handle_start_element,
                              .end_element = handle_end_element,
                              .user_data = &parser,
                              .status = &status};
    for (size_t i = 0; workbook->archive && i < LW_COUNT(part_names); i++)
        LW_TRY(lw_parse_xml_part(workbook->archive, part_names[i], handler, path, error));
    if (!workbook->sheets || !workbook->parts || !parser.custom_formats ||
        workbook->style_formats.failed || workbook->shared_strings.failed)
        return lw_fail_out_of_memory(error);
    if (!json_object_size(workbook->sheets))
        return lw_fail(
            error, LW_BAD_DATA,
            "%s: expected a workbook with a visible sheet, got a zip archive or a corrupt "
            "workbook; "
            "extract an archive and specify its directory, or save a workbook as XLSX or CSV",
            path);
    return LW_OK;
}

void lw_workbook_free(lw_workbook *workbook) {
    if (workbook->archive)
        zip_discard(workbook->archive);
    json_decref(workbook->sheets);
    json_decref(workbook->parts);
    lw_buffer_free(&workbook->style_formats);
    lw_buffer_free(&workbook->shared_strings);
    free(workbook->string_offsets);
}
