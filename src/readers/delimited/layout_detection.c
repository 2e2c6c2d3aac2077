#include "readers/delimited/layout_detection.h"

#include "base/memory.h"
#include "readers/cell.h"
#include "readers/delimited/decimal_marks.h"

/* Indexed by lw_separator. A tie goes to the earlier one, which is rarer inside a cell. */
static const char separators[] = "\t;|, ";

enum { MIN_SAMPLE_RECORDS = 8, MAX_SAMPLE_RECORDS = 400, MAX_SAMPLE_BYTES = 1 << 18 };

static bool is_numeric_field(const lw_record_parser *parser, size_t index) {
    double value;
    const char *text = lw_get_field_text(parser, index);
    size_t length = lw_get_field_length(parser, index);
    return lw_parse_cell_number(text, length, '.', &value) ||
           lw_parse_cell_number(text, length, ',', &value);
}

static bool is_text_field(const lw_record_parser *parser, size_t index) {
    return !is_numeric_field(parser, index) &&
           !lw_is_missing_number(lw_get_field_text(parser, index),
                                 lw_get_field_length(parser, index));
}

/* Reads record `record_index` of the sample that begins at `start`; returns false at its end. A
 * syntax error also ends the sample, and is reported later, when the rows are read. */
static bool read_sample_record(lw_layout *layout, lw_record_parser *parser, lw_text_position start,
                               size_t record_index) {
    if (record_index >= MAX_SAMPLE_RECORDS ||
        (record_index >= MIN_SAMPLE_RECORDS && parser->cursor - start.cursor > MAX_SAMPLE_BYTES))
        return false;
    lw_status status = lw_record_parser_read_next(parser, NULL);
    layout->is_out_of_memory |= status == LW_NO_MEMORY;
    return status == LW_OK && parser->field_count;
}

/* How well a separator splits the sample. */
typedef struct {
    size_t field_count;  /* the best-scoring number of fields per record */
    size_t score;        /* the records with that many fields, plus their numeric fields */
    size_t record_count; /* of the sample */
} separator_fit;

static separator_fit evaluate_separator(lw_layout *layout, lw_text_position start) {
    LW_AUTO(lw_record_parser_free) lw_record_parser parser = lw_create_record_parser(layout, start);
    separator_fit fits[MAX_SAMPLE_RECORDS]; /* one per distinct field count */
    size_t fit_count = 0;
    size_t record_count = 0;
    separator_fit best = {0};
    for (; read_sample_record(layout, &parser, start, record_count); record_count++) {
        size_t index = 0;
        while (index < fit_count && fits[index].field_count != parser.field_count)
            index++;
        if (index == fit_count)
            fits[fit_count++] = (separator_fit){.field_count = parser.field_count};
        size_t number_count = 0;
        for (size_t i = 0; i < parser.field_count; i++)
            number_count += is_numeric_field(&parser, i);
        /* A single field does not count, since any absent separator gives one. */
        if (parser.start[0] != '#' || number_count)
            fits[index].score += number_count + (parser.field_count > 1);
        if (fits[index].score >= best.score)
            best = fits[index];
    }
    if (parser.field_count > LW_MAX_COLUMNS) /* select it, so that reading reports the limit */
        best = (separator_fit){.field_count = 1, .score = SIZE_MAX / 4};
    best.record_count = record_count;
    return best;
}

/* "1,5" under a one-field header is one column with a decimal comma, not two under a title. */
static bool is_decimal_comma_column(lw_layout *layout, lw_text_position start) {
    LW_AUTO(lw_record_parser_free) lw_record_parser parser = lw_create_record_parser(layout, start);
    if (!read_sample_record(layout, &parser, start, 0) || parser.field_count > 1)
        return false;
    size_t record_count = 1;
    for (; read_sample_record(layout, &parser, start, record_count); record_count++) {
        const char *fraction = lw_get_field_text(&parser, 1);
        if (!is_numeric_field(&parser, 0) || strchr(lw_get_field_text(&parser, 0), '.') ||
            parser.field_count > 2 || fraction[strspn(fraction, "0123456789")])
            return false;
    }
    return record_count > 1;
}

/* Returns the separator that is not to be detected, or NUL. Advances `start` past Excel's "sep=X".
 */
static char get_specified_separator(const lw_read_request *request, lw_text_position *start) {
    const char *text = start->cursor;
    if (strncmp(text, "sep=", 4) == 0 && text[4] && strchr(separators, text[4]) &&
        strchr("\r\n", text[5])) {
        start->cursor += 5;
        return text[4];
    }
    lw_separator separator =
        request->is_generated_tsv ? LW_SEPARATOR_TAB : request->config->separator;
    if (separator == LW_SEPARATOR_AUTO)
        return '\0';
    return separators[separator];
}

/* Sets layout->separator, and returns its fit. */
static separator_fit detect_separator(lw_layout *layout, const lw_read_request *request,
                                      lw_text_position *start) {
    layout->separator = get_specified_separator(request, start);
    if (layout->separator)
        return evaluate_separator(layout, *start);
    separator_fit best = {0};
    char best_separator = '\0';
    for (const char *separator = separators; *separator; separator++) {
        layout->separator = *separator;
        if (*separator == ',' && is_decimal_comma_column(layout, *start))
            continue;
        separator_fit fit = evaluate_separator(layout, *start);
        /* Spaces are common inside cells, so they must score more than twice as high. */
        if (*separator == ' ' && best.field_count > 1 && fit.score <= 2 * best.score)
            continue;
        if (!best_separator || fit.score > best.score) {
            best = fit;
            best_separator = *separator;
        }
    }
    layout->separator = best_separator;
    return best;
}

/* Uses the second half of the sample's `record_count` records, which is past any preamble. */
static lw_status detect_numeric_columns(lw_layout *layout, lw_text_position start,
                                        size_t record_count, lw_error *error) {
    LW_OWNED long *votes = lw_alloc_zeroed(layout->column_count, sizeof *votes);
    layout->is_numeric = lw_alloc_zeroed(layout->column_count, sizeof *layout->is_numeric);
    if (!votes || !layout->is_numeric)
        return lw_fail_out_of_memory(error);
    LW_AUTO(lw_record_parser_free) lw_record_parser parser = lw_create_record_parser(layout, start);
    for (size_t index = 0; read_sample_record(layout, &parser, start, index); index++) {
        if (index < record_count / 2 || parser.field_count != layout->column_count)
            continue;
        for (size_t i = 0; i < layout->column_count; i++)
            votes[i] += 2L * is_numeric_field(&parser, i) - is_text_field(&parser, i);
    }
    for (size_t i = 0; i < layout->column_count; i++)
        layout->is_numeric[i] = votes[i] > 0;
    return LW_OK;
}

static bool is_unit(const char *text, size_t length) {
    return strchr("[(", text[0]) || strstr(text, "°") || (length <= 8 && strpbrk(text, "/%")) ||
           lw_matches_keyword(
               text, length,
               "-|s|sec|ms|us|µs|min|h|m|mm|um|µm|cm|in|n|kn|nm|ncm|n.m|n·m|g|kg|mg|t|lbf|"
               "v|mv|a|ma|w|kw|hz|khz|"
               "pa|kpa|mpa|bar|mbar|psi|k|c|degc|deg|grad|rad|rpm|db|l|ml|pcs|count|"
               "cycles|segments|unit|units");
}

typedef struct {
    size_t number_count;   /* in the numeric columns */
    size_t text_count;     /* in the numeric columns */
    size_t nonempty_count; /* in all columns */
    size_t unit_count;     /* in all columns */
} field_counts;

static field_counts count_fields(const lw_layout *layout, const lw_record_parser *parser) {
    field_counts counts = {0};
    for (size_t i = 0; i < lw_min(parser->field_count, layout->column_count); i++) {
        size_t length = lw_get_field_length(parser, i);
        counts.number_count += layout->is_numeric[i] && is_numeric_field(parser, i);
        counts.text_count += layout->is_numeric[i] && is_text_field(parser, i);
        counts.nonempty_count += length > 0;
        counts.unit_count += length && is_unit(lw_get_field_text(parser, i), length);
    }
    return counts;
}

bool lw_is_comment_or_rule(const lw_layout *layout, const lw_record_parser *parser) {
    const char *line = parser->start;
    /* "#12" can be an id, and "#NAME?" a cell. */
    if (line[0] == '#')
        return parser->field_count != layout->column_count || line[1] == ' ';
    if (line[0] != '-' && line[0] != '=' && line[0] != '_' && line[0] != '*')
        return false;
    if (line[1] >= '0' && line[1] <= '9')
        return false;
    size_t rule_length = strspn(line, "-=_*+|,;: \t");
    return strchr("\r\n", line[rule_length]) && strspn(line, "-=_*") >= 3;
}

static bool is_data_row(const lw_layout *layout, const lw_record_parser *parser,
                        field_counts counts) {
    return parser->field_count >= layout->column_count &&
           parser->filled_count <= layout->column_count && counts.number_count &&
           (!counts.text_count ||
            (layout->header.cursor && counts.number_count > counts.text_count));
}

static bool is_unit_row(field_counts counts) {
    return counts.unit_count && 2 * counts.unit_count >= counts.nonempty_count &&
           !counts.number_count;
}

/* Tests whether the record fills most columns, as a header does. */
static bool spans_table(const lw_layout *layout, const lw_record_parser *parser,
                        field_counts counts) {
    return parser->filled_count <= layout->column_count + 1 &&
           2 * counts.nonempty_count > layout->column_count;
}

/* Ignores the first field: "Result,OK" above a table is metadata. */
static bool has_expected_column(const lw_record_parser *parser, const lw_read_request *request) {
    for (size_t role = 0; role < LW_MAX_ROLES; role++)
        for (size_t i = 1; request->expected_columns[role] && i < parser->field_count; i++)
            if (lw_is_same_name(request->expected_columns[role], lw_get_field_text(parser, i)))
                return true;
    return false;
}

/* The header is the first full row of text that has an expected column, or else the last one before
 * the numbers start. A row of units may follow it. */
static void detect_header(lw_layout *layout, const lw_read_request *request,
                          lw_text_position start) {
    LW_AUTO(lw_record_parser_free) lw_record_parser parser = lw_create_record_parser(layout, start);
    bool has_numeric_columns = memchr(layout->is_numeric, true, layout->column_count) != NULL;
    bool is_confirmed = false;
    layout->body = start;
    for (size_t index = 0; read_sample_record(layout, &parser, start, index); index++) {
        lw_text_position position = {.cursor = parser.start, .line = parser.line};
        field_counts counts = count_fields(layout, &parser);
        bool is_comment = lw_is_comment_or_rule(layout, &parser);
        if (!is_comment && is_data_row(layout, &parser, counts)) {
            layout->body = layout->header.cursor ? layout->body : position;
            return;
        }
        if (layout->header.cursor && !layout->units.cursor && !is_comment && is_unit_row(counts)) {
            layout->units = position;
        } else if (is_confirmed && !is_comment) {
            return;
        } else if (!is_confirmed && spans_table(layout, &parser, counts) &&
                   (counts.text_count > counts.number_count || !has_numeric_columns) &&
                   (!is_comment || (parser.start[0] == '#' && !layout->header.cursor))) {
            layout->header = position;
            is_confirmed = has_expected_column(&parser, request);
            layout->units.cursor = NULL;
        } else {
            continue;
        }
        layout->body = (lw_text_position){.cursor = parser.cursor, .line = parser.next_line};
        if (!has_numeric_columns)
            return;
    }
}

lw_status lw_detect_delimited_layout(const lw_buffer *content, const char *path,
                                     const lw_read_request *request, lw_layout *layout,
                                     lw_error *error) {
    lw_text_position start = {.cursor = content->bytes, .line = 1};
    *layout = (lw_layout){.path = path, .end = content->bytes + content->length};
    separator_fit fit = detect_separator(layout, request, &start);
    if (!fit.record_count) {
        LW_AUTO(lw_record_parser_free)
        lw_record_parser parser = lw_create_record_parser(layout, start);
        LW_TRY(lw_record_parser_read_next(&parser, error));
        return lw_fail(error, LW_BAD_DATA, "%s is empty; expected at least 1 row of data", path);
    }
    layout->column_count = fit.field_count;
    LW_TRY(detect_numeric_columns(layout, start, fit.record_count, error));
    detect_header(layout, request, start);
    if (layout->is_out_of_memory)
        return lw_fail_out_of_memory(error);
    return lw_detect_decimal_marks(layout, request->config->decimal_mark, error);
}
