/* Reports. Each is a JSON document whose text summary is rendered from that document alone, so the
 * two always agree. Every lw_render_* function appends to `text` and borrows its JSON argument. */
#pragma once

#include "base/json.h"

/* Appends the text summary of `document` to `text`. */
typedef void (*lw_summary_renderer)(const json_t *document, lw_buffer *text);

/* Creates a report, which the caller frees with lw_report_free. Takes ownership of `document`,
 * which is NULL if memory ran out while it was built. */
lw_status lw_report_create(json_t *document, lw_summary_renderer render_summary, lw_report **report,
                           lw_error *error);

/* Renders the document of `inspect DATA`. */
void lw_render_data_summary(const json_t *document, lw_buffer *text);
/* Renders the document of `train`, `tune` and `inspect MODEL`. */
void lw_render_model_summary(const json_t *document, lw_buffer *text);
/* Renders the document of `evaluate`. */
void lw_render_evaluation_summary(const json_t *document, lw_buffer *text);
/* Renders the document of `rank`. */
void lw_render_ranking_summary(const json_t *document, lw_buffer *text);
/* Renders the document of `match`. */
void lw_render_assembly_summary(const json_t *document, lw_buffer *text);
/* Renders the document of `retrieve`. */
void lw_render_retrieval_summary(const json_t *document, lw_buffer *text);

/* Renders a job's metrics, from either validation or evaluation. */
void lw_render_metrics(const json_t *metrics, lw_buffer *text);
/* Renders the attribute effect sizes and near-duplicate cases of a model, if it is a case base. */
void lw_render_case_base_summary(const json_t *document, lw_buffer *text);
/* Renders "LABEL: 3 of 200 PART_KIND parts" with the confidence interval, from a `proportion` with
 * the members "count", "of", "share" and "range". Renders nothing if "of" is 0. */
void lw_render_proportion(const char *label, const json_t *proportion, const char *part_kind,
                          lw_buffer *text);
/* Renders a blank line and one line per string of the array `warnings`, unless it is empty. */
void lw_render_warnings(const json_t *warnings, lw_buffer *text);

/* A formatted range of curve lengths, returned by value. */
typedef struct {
    char text[64];
} lw_length_range;

/* Returns "N" or "N to M", from the members "shortest" and "longest" of `object`. */
lw_length_range lw_format_length_range(const json_t *object);
