#include "api/reporting.h"

#include "analysis/chart_data.h"
#include "report/html_page.h"

bool lw_is_page_requested(const lw_options *options) {
    lw_report_config config;
    lw_resolve_config(&lw_report_options, NULL, options, &config);
    return config.path != NULL;
}

lw_status lw_build_report_charts(const lw_model *model, lw_evaluation_set set,
                                 const lw_options *options, json_t **charts, lw_error *error) {
    if (!lw_is_page_requested(options))
        return LW_OK;
    lw_chart_config config = {.decision = lw_resolve_decision_config(options)};
    lw_resolve_config(&lw_grey_options, NULL, options, &config.grey);
    return lw_build_chart_data(model, set, &config, lw_options_get_context(options), charts, error);
}

lw_status lw_write_requested_page(const char *command_name, const json_t *document,
                                  const json_t *charts, const lw_options *options,
                                  lw_error *error) {
    lw_report_config config;
    lw_resolve_config(&lw_report_options, NULL, options, &config);
    return lw_write_html_report(command_name, document, charts, &config, error);
}

lw_status lw_publish_report(const char *command_name, json_t *document,
                            lw_summary_renderer render_summary, const lw_options *options,
                            lw_report **report, lw_error *error) {
    LW_TRY(lw_write_requested_page(command_name, document, json_null(), options, error));
    return lw_report_create(json_incref(document), render_summary, report, error);
}
