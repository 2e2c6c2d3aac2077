#include "report/report.h"

#include "base/memory.h"
#include "report/text_table.h"

#include <stdlib.h>

struct lw_report {
    lw_buffer text;
    lw_buffer json;
};

lw_status lw_report_create(json_t *document, lw_summary_renderer render_summary, lw_report **report,
                           lw_error *error) {
    json_auto_t *owned_document = document;
    *report = owned_document ? lw_alloc_zeroed(1, sizeof **report) : NULL;
    if (!*report)
        return lw_fail_out_of_memory(error);
    render_summary(owned_document, &(*report)->text);
    /* 15 significant digits reproduce any decimal input without binary rounding artifacts. */
    lw_json_dump(owned_document, JSON_INDENT(2) | JSON_REAL_PRECISION(15), &(*report)->json);
    lw_buffer_append_string(&(*report)->json, "\n");
    if (!(*report)->text.failed && !(*report)->json.failed)
        return LW_OK;
    lw_report_free(lw_move_pointer(report));
    return lw_fail_out_of_memory(error);
}

const char *lw_report_text(const lw_report *report) {
    return lw_buffer_get_string(&report->text);
}

const char *lw_report_json(const lw_report *report) {
    return lw_buffer_get_string(&report->json);
}

void lw_report_free(lw_report *report) {
    if (!report)
        return;
    lw_buffer_free(&report->text);
    lw_buffer_free(&report->json);
    free(report);
}

lw_length_range lw_format_length_range(const json_t *object) {
    size_t min_length = lw_json_get_size(object, "shortest");
    size_t max_length = lw_json_get_size(object, "longest");
    lw_length_range range;
    lw_format_string(range.text, sizeof range.text, min_length == max_length ? "%zu" : "%zu to %zu",
                     min_length, max_length);
    return range;
}

void lw_render_warnings(const json_t *warnings, lw_buffer *text) {
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        lw_buffer_append_string(text, i ? "" : "\n");
        lw_append_line(text, "%s", json_string_value(json_array_get(warnings, i)));
    }
}
