/* The entry points of `predict`, `evaluate` and `match`. */
#include "api/predictions.h"
#include "api/reporting.h"
#include "assembly/selective_assembly.h"
#include "base/memory.h"
#include "prediction/evaluation.h"
#include "prediction/result_table.h"
#include "training/option_validation.h"

lw_status lw_predict_data(const lw_model *model, const char *data, const lw_options *options,
                          lw_predictions **predictions, lw_error *error) {
    *predictions = NULL;
    LW_TRY(lw_check_job_options(options, LW_FOR_PREDICT, model->job, error));
    const lw_context *context = lw_options_get_context(options);
    lw_prediction_source source = {.path = data, .read_config = lw_resolve_read_config(options)};
    lw_prediction_config config;
    lw_resolve_config(&lw_prediction_options, NULL, options, &config);
    LW_AUTO(lw_prediction_batch_free) lw_prediction_batch batch = {0};
    LW_AUTO(lw_table_free) lw_table table = {0};
    LW_TRY(lw_predict_dataset(model, &source, &config, context, &batch, error));
    LW_TRY(lw_build_prediction_table(model, &batch, &config, context, &table, error));
    if (lw_is_page_requested(options)) {
        json_auto_t *document = lw_summarize_prediction_table(model, &table, batch.examples.count);
        json_auto_t *charts = NULL;
        LW_TRY(lw_build_report_charts(model, lw_prediction_batch_to_evaluation_set(model, &batch),
                                      options, &charts, error));
        LW_TRY(lw_write_requested_page("predict", document, charts, options, error));
    }
    return lw_predictions_create(&table, batch.unpredicted_count, predictions, error);
}

lw_status lw_evaluate(const lw_model *model, const char *data, const lw_options *options,
                      lw_report **report, lw_error *error) {
    *report = NULL;
    LW_TRY(lw_check_job_options(options, LW_FOR_EVALUATE, model->job, error));
    lw_read_config read_config = lw_resolve_read_config(options);
    lw_evaluation_config config;
    lw_resolve_config(&lw_evaluation_options, NULL, options, &config);
    LW_AUTO(lw_evaluation_result_free) lw_evaluation_result result = {0};
    json_auto_t *charts = NULL;
    LW_TRY(lw_evaluate_model(model, data, &read_config, &config, lw_options_get_context(options),
                             &result, error));
    LW_TRY(lw_build_report_charts(model, result.set, options, &charts, error));
    LW_TRY(lw_write_requested_page("evaluate", result.document, charts, options, error));
    return lw_report_create(lw_move_pointer(&result.document), lw_render_evaluation_summary, report,
                            error);
}

lw_status lw_match(const lw_model *model, const char *assemblies, const lw_options *options,
                   lw_report **report, lw_predictions **picks, lw_error *error) {
    *report = NULL;
    *picks = NULL;
    LW_TRY(lw_check_job_options(options, LW_FOR_MATCH, model->job, error));
    lw_evaluation_config evaluation_config;
    lw_resolve_config(&lw_evaluation_options, NULL, options, &evaluation_config);
    lw_assembly_config config;
    lw_resolve_config(&lw_assembly_options, NULL, options, &config);
    config.tolerance = lw_get_tolerance(model, &evaluation_config);
    config.read_config = lw_resolve_read_config(options);
    LW_AUTO(lw_assembly_result_free) lw_assembly_result result = {0};
    LW_AUTO(lw_predictions_release) lw_predictions *rows = NULL;
    LW_TRY(lw_assign_parts(model, assemblies, &config, lw_options_get_context(options), &result,
                           error));
    LW_TRY(lw_predictions_create(&result.picks, result.unpredicted_count, &rows, error));
    LW_TRY(lw_publish_report("match", result.document, lw_render_assembly_summary, options, report,
                             error));
    *picks = lw_move_pointer(&rows);
    return LW_OK;
}
