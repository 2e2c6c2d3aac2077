/* What the entry points share to render their reports. */
#pragma once

#include "metrics/evaluation_set.h"
#include "model/model.h"
#include "report/report.h"

/* Returns whether `options` specifies --report. */
bool lw_is_page_requested(const lw_options *options);
/* Sets `*charts`, which the caller releases even after a failure, to the chart data of `set`. Does
 * nothing without --report. */
lw_status lw_build_report_charts(const lw_model *model, lw_evaluation_set set,
                                 const lw_options *options, json_t **charts, lw_error *error);
/* As lw_write_html_report, with the configuration that `options` specifies. */
lw_status lw_write_requested_page(const char *command_name, const json_t *document,
                                  const json_t *charts, const lw_options *options, lw_error *error);
/* Writes the requested page of a command that has no chart data, and creates `*report`. `document`
 * is borrowed, and is NULL if memory ran out while it was built. */
lw_status lw_publish_report(const char *command_name, json_t *document,
                            lw_summary_renderer render_summary, const lw_options *options,
                            lw_report **report, lw_error *error);
