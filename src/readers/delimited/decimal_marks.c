#include "readers/delimited/decimal_marks.h"

#include "base/memory.h"
#include "readers/cell.h"

/* Beyond this many records, the scan continues only until the marks are determined. */
enum { SAMPLE_RECORD_COUNT = 1000 };

typedef struct {
    char mark;             /* from the first cell that parses with only one mark; otherwise NUL */
    size_t ambiguous_line; /* of the first cell that parses with both; otherwise 0 */
    char ambiguous_text[16];
} column_evidence;

/* Returns the change in the number of ambiguous columns. */
static int update_evidence(const lw_record_parser *parser, size_t index,
                           column_evidence *evidence) {
    const char *text = lw_get_field_text(parser, index);
    if (evidence->mark || !strpbrk(text, ".,"))
        return 0;
    double value;
    bool parses_with_point =
        lw_parse_cell_number(text, lw_get_field_length(parser, index), '.', &value);
    bool parses_with_comma =
        lw_parse_cell_number(text, lw_get_field_length(parser, index), ',', &value);
    if (parses_with_point != parses_with_comma) {
        evidence->mark = parses_with_point ? '.' : ',';
        return evidence->ambiguous_line ? -1 : 0;
    }
    if (!parses_with_point || evidence->ambiguous_line)
        return 0;
    evidence->ambiguous_line = parser->line;
    lw_format_string(evidence->ambiguous_text, sizeof evidence->ambiguous_text, "%s", text);
    return 1;
}

static void collect_evidence(const lw_layout *layout, column_evidence *columns) {
    LW_AUTO(lw_record_parser_free)
    lw_record_parser parser = lw_create_record_parser(layout, layout->body);
    int ambiguous_count = 0;
    bool has_mark = false;
    for (size_t record_count = 0;
         record_count < SAMPLE_RECORD_COUNT || ambiguous_count || !has_mark; record_count++) {
        if (lw_record_parser_read_next(&parser, NULL) != LW_OK || !parser.field_count)
            return;
        for (size_t i = 0; i < layout->column_count; i++) {
            ambiguous_count += layout->is_numeric[i] ? update_evidence(&parser, i, &columns[i]) : 0;
            has_mark |= columns[i].mark != 0;
        }
    }
}

/* A column uses the mark of its own cells, or else that of the other columns. Points are common in
 * ids and codes, so they make "1,234" an integer only in a comma-separated file. */
lw_status lw_detect_decimal_marks(lw_layout *layout, lw_decimal_mark specified_mark,
                                  lw_error *error) {
    LW_OWNED column_evidence *columns = lw_alloc_zeroed(layout->column_count + 1, sizeof *columns);
    layout->decimal_marks = lw_alloc_zeroed(layout->column_count + 1, 1);
    if (!columns || !layout->decimal_marks)
        return lw_fail_out_of_memory(error);
    /* In a comma-separated file, only a quoted cell can contain a comma. */
    if (specified_mark == LW_DECIMAL_AUTO &&
        strchr(layout->body.cursor, layout->separator == ',' ? '"' : ','))
        collect_evidence(layout, columns);
    bool has_commas = specified_mark == LW_DECIMAL_COMMA;
    bool has_points = false;
    for (size_t i = 0; i < layout->column_count; i++) {
        has_commas |= columns[i].mark == ',';
        has_points |= columns[i].mark == '.';
    }
    for (size_t i = 0; i <= layout->column_count; i++) {
        const column_evidence *evidence = &columns[i];
        layout->decimal_marks[i] = (char)(evidence->mark ? evidence->mark : has_commas ? ',' : '.');
        bool is_ambiguous = strchr(evidence->ambiguous_text, ',')
                                ? !has_commas && !(has_points && layout->separator == ',')
                                : evidence->ambiguous_line && has_commas && has_points;
        if (!evidence->mark && is_ambiguous)
            return lw_fail(error, LW_BAD_DATA,
                           "%s, line %zu, column %zu: ambiguous number '%s': it has either a "
                           "decimal mark or a "
                           "thousands separator; specify --decimal comma or --decimal point",
                           layout->path, evidence->ambiguous_line, i + 1, evidence->ambiguous_text);
    }
    return LW_OK;
}
