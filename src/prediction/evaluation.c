#include "prediction/evaluation.h"

#include "data/classes.h"
#include "jobs/registry.h"

/* The pass threshold was fitted for one conforming class, so --ok cannot change it. */
static lw_status validate_conforming_class(const lw_model *model, const char *class_name,
                                           lw_error *error) {
    const lw_inference_model *inference = &model->inference;
    bool has_conforming_class = inference->ok_class != LW_NONE;
    if (!class_name || inference->schema.is_one_class ||
        (has_conforming_class &&
         lw_find_class(&inference->schema.classes, class_name) == inference->ok_class))
        return LW_OK;
    return lw_fail(
        error, LW_BAD_CALL,
        "--ok names '%s', but the model's conforming class is %s; to change it, train with --ok",
        class_name,
        has_conforming_class ? lw_model_class_at(model, inference->ok_class) : "not set");
}

lw_status lw_evaluate_model(const lw_model *model, const char *path,
                            const lw_read_config *read_config, const lw_evaluation_config *config,
                            const lw_context *context, lw_evaluation_result *result,
                            lw_error *error) {
    const lw_job *job;
    if (lw_find_job(model->job, &job, NULL) != LW_OK || !lw_is_model_of_job(model, job))
        return lw_fail(error, LW_BAD_DATA, "linewise %s cannot evaluate a model of the job '%s'",
                       lw_version(), model->job);
    LW_TRY(validate_conforming_class(model, config->ok_class_name, error));
    lw_prediction_source source = {.path = path,
                                   .read_config = *read_config,
                                   .target_policy = LW_TARGETS_REQUIRED,
                                   .conforming_label = config->ok_class_name};
    lw_prediction_config prediction_config = {.decision = config->decision};
    lw_prediction_batch *batch = &result->batch;
    LW_TRY(lw_predict_dataset(model, &source, &prediction_config, context, batch, error));
    if (!batch->predicted_indices.count)
        return lw_fail(
            error, LW_BAD_DATA,
            "%s has no example that has a target and can be predicted; expected at least 1", path);
    result->set = lw_prediction_batch_to_evaluation_set(model, batch);
    result->document = job->serialize_metrics(model, result->set, config);
    lw_json_set(&result->document, "job", json_string(model->job));
    lw_json_set(&result->document, "method", json_string(model->metadata.method));
    lw_json_set(&result->document, "unjudged", lw_json_create_size(batch->unpredicted_count));
    lw_json_set(&result->document, "unsure", lw_json_create_size(batch->uncertain_count));
    return LW_OK;
}

void lw_evaluation_result_free(lw_evaluation_result *result) {
    lw_prediction_batch_free(&result->batch);
    json_decref(result->document);
}
