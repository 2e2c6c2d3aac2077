/* The entry points of `retrieve` and `cases`. */
#include "api/predictions.h"
#include "api/reporting.h"
#include "base/memory.h"
#include "jobs/case_base/retrieve_config.h"
#include "methods/top_option.h"
#include "prediction/case_editing.h"
#include "prediction/case_query.h"
#include "readers/expert_scores.h"

static lw_case_query_config resolve_query_config(const lw_options *options) {
    lw_integer_list case_counts;
    lw_expert_score_config expert_scores;
    lw_expert_fraction_config weighting;
    lw_resolve_config(&lw_top_options, NULL, options, &case_counts);
    lw_resolve_config(&lw_expert_score_options, NULL, options, &expert_scores);
    lw_resolve_config(&lw_expert_fraction_options, NULL, options, &weighting);
    return (lw_case_query_config){
        .max_case_count = lw_integer_list_get_value(&case_counts, 0, LW_DEFAULT_CASE_COUNT),
        .expert_score_path = expert_scores.path,
        .expert_fraction = weighting.expert_fraction,
        .read_config = lw_resolve_read_config(options)};
}

lw_status lw_retrieve(const lw_model *model, const char *const *request, const lw_options *options,
                      lw_report **report, lw_error *error) {
    *report = NULL;
    lw_case_query_config config = resolve_query_config(options);
    json_auto_t *document = NULL;
    LW_TRY(lw_query_case_base(model, request, &config, lw_options_get_context(options), &document,
                              error));
    return lw_publish_report("retrieve", document, lw_render_retrieval_summary, options, report,
                             error);
}

lw_status lw_cases_list(const lw_model *model, lw_predictions **cases, lw_error *error) {
    *cases = NULL;
    LW_AUTO(lw_table_free) lw_table table = {0};
    LW_TRY(lw_list_cases(model, &table, error));
    return lw_predictions_create(&table, 0, cases, error);
}

lw_status lw_cases_add(const char *path, const char *const *cases, const lw_options *options,
                       lw_error *error) {
    lw_read_config config = lw_resolve_read_config(options);
    return lw_add_cases(path, cases, &config, lw_options_get_context(options), error);
}

lw_status lw_cases_remove(const char *path, const char *const *ids, const lw_options *options,
                          lw_error *error) {
    return lw_remove_cases(path, ids, lw_options_get_context(options), error);
}
