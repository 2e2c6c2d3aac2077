/* The entry points that describe models and datasets: `inspect`, `rank` and `audit`. */
#include "analysis/feature_ranking.h"
#include "analysis/inspection.h"
#include "analysis/label_audit.h"
#include "api/predictions.h"
#include "api/reporting.h"
#include "base/memory.h"
#include "jobs/registry.h"

lw_status lw_model_describe(const lw_model *model, lw_report **report, lw_error *error) {
    return lw_report_create(lw_describe_model(model), lw_render_model_summary, report, error);
}

lw_status lw_model_report(const lw_model *model, const lw_options *options, lw_error *error) {
    json_auto_t *document = lw_describe_model(model);
    json_auto_t *charts = json_incref(model->charts);
    if (!charts)
        LW_TRY(lw_build_report_charts(model, (lw_evaluation_set){0}, options, &charts, error));
    return lw_write_requested_page("train", document, charts, options, error);
}

lw_status lw_inspect(const char *path, const lw_options *options, lw_report **report,
                     lw_error *error) {
    *report = NULL;
    if (!lw_options_find_attachment(options, path) && lw_is_model_file(path)) {
        LW_AUTO(lw_model_release) lw_model *model = NULL;
        LW_TRY(lw_model_load(path, &model, error));
        return lw_model_describe(model, report, error);
    }
    lw_inspection_config config;
    lw_resolve_config(&lw_inspection_options, NULL, options, &config);
    config.read_config = lw_resolve_read_config(options);
    json_auto_t *document = NULL;
    LW_TRY(lw_describe_dataset(path, &config, lw_options_get_context(options), &document, error));
    return lw_report_create(lw_move_pointer(&document), lw_render_data_summary, report, error);
}

lw_status lw_read(const char *data, const lw_options *options, lw_predictions **rows,
                  lw_error *error) {
    *rows = NULL;
    lw_read_config config = lw_resolve_read_config(options);
    LW_AUTO(lw_table_free) lw_table table = {0};
    LW_TRY(lw_read_plain_table(data, &config, lw_options_get_context(options), &table, error));
    return lw_predictions_create(&table, 0, rows, error);
}

lw_status lw_rank(const char *data, const lw_options *options, lw_report **report,
                  lw_error *error) {
    *report = NULL;
    LW_AUTO(lw_train_config_free) lw_train_config train_config = {0};
    LW_TRY(lw_train_config_init(&train_config, &lw_job_match, options, error));
    lw_grey_config grey_config;
    lw_resolve_config(&lw_grey_options, NULL, options, &grey_config);
    json_auto_t *document = NULL;
    LW_TRY(lw_rank_features(data, &train_config, &grey_config, &document, error));
    return lw_publish_report("rank", document, lw_render_ranking_summary, options, report, error);
}

lw_status lw_audit(const char *data, const lw_options *options, lw_predictions **rows,
                   lw_error *error) {
    *rows = NULL;
    LW_AUTO(lw_train_config_free) lw_train_config config = {0};
    LW_AUTO(lw_table_free) lw_table table = {0};
    LW_TRY(lw_train_config_init(&config, &lw_job_classify, options, error));
    LW_TRY(lw_audit_labels(data, &config, &table, error));
    return lw_predictions_create(&table, 0, rows, error);
}
