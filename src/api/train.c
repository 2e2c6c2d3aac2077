/* The entry points that train a model. */
#include "api/reporting.h"
#include "jobs/registry.h"
#include "training/search/hyperparameter_search.h"

static lw_status resolve_train_config(const char *job_name, const lw_options *options,
                                      lw_train_config *config, lw_error *error) {
    const lw_job *job;
    LW_TRY(lw_find_job(job_name, &job, error));
    return lw_train_config_init(config, job, options, error);
}

/* Adds the charts for --report, and moves the model, if there is one, to `model`. */
static lw_status return_model(lw_training_result *result, const lw_options *options,
                              lw_model **model, lw_error *error) {
    const lw_validation_predictions *predictions = &result->validation_predictions;
    lw_evaluation_set set = {.examples = &result->examples,
                             .example_indices = predictions->example_indices,
                             .outputs = predictions->outputs,
                             .pass_scores = predictions->pass_scores};
    if (result->examples.count)
        LW_TRY(lw_build_report_charts(result->model, set, options, &result->model->charts, error));
    *model = lw_move_pointer(&result->model);
    return LW_OK;
}

lw_status lw_train(const char *job, const char *data, const lw_options *options, lw_model **model,
                   lw_error *error) {
    *model = NULL;
    LW_AUTO(lw_train_config_free) lw_train_config config = {0};
    LW_AUTO(lw_training_result_free) lw_training_result result = {0};
    LW_TRY(resolve_train_config(job, options, &config, error));
    LW_TRY(lw_train_model(&config, data, &result, error));
    return return_model(&result, options, model, error);
}

lw_status lw_tune(const char *job, const char *data, const lw_options *options, const lw_team *team,
                  lw_model **model, lw_error *error) {
    *model = NULL;
    LW_AUTO(lw_train_config_free) lw_train_config config = {0};
    LW_AUTO(lw_training_result_free) lw_training_result result = {0};
    LW_TRY(resolve_train_config(job, options, &config, error));
    LW_TRY(lw_search_hyperparameters(&config, data, team, &result, error));
    return return_model(&result, options, model, error);
}
