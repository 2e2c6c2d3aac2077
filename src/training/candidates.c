#include "training/candidates.h"

void lw_add_candidate(lw_candidate_list *list, const lw_candidate *candidate) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == candidate)
            return;
    list->items[list->count++] = candidate;
}

/* `name` has `length` bytes, and is a method's name or "auto". */
static lw_status add_named_candidates(const lw_train_config *config, const char *name,
                                      size_t length, lw_candidate_list *list, lw_error *error) {
    lw_candidate_role min_role = config->is_thorough ? LW_CANDIDATE_THOROUGH : LW_CANDIDATE_DEFAULT;
    bool is_auto = lw_matches_keyword(name, length, "auto");
    bool is_known = is_auto;
    LW_AUTO(lw_buffer_free) lw_buffer known_names = {0};
    for (const lw_candidate *candidate = config->job->candidates; candidate->method; candidate++) {
        lw_buffer_append_list_item(&known_names, candidate->method->name);
        if (is_auto ? candidate->role < min_role
                    : !lw_matches_keyword(name, length, candidate->method->name))
            continue;
        is_known = true;
        lw_add_candidate(list, candidate);
    }
    if (is_known)
        return LW_OK;
    return lw_fail(error, LW_BAD_CALL,
                   "invalid --method: the job %s has no method '%.*s'; expected one of: auto, %s",
                   config->job->name, (int)length, name, lw_buffer_get_string(&known_names));
}

lw_status lw_resolve_candidates(const lw_train_config *config, const char *default_names,
                                lw_candidate_list *list, lw_error *error) {
    const char *names = config->method_names ? config->method_names
                        : default_names      ? default_names
                                             : "auto";
    bool is_auto = lw_matches_keyword(names, strlen(names), "auto");
    bool has_validation = config->validation_fraction > 0;
    *list = (lw_candidate_list){.allows_ensemble =
                                    config->job->uses_ensemble && is_auto && has_validation};
    if (is_auto && !has_validation) {
        lw_add_candidate(list, config->job->candidates); /* the reference method */
        return LW_OK;
    }
    do {
        names += strspn(names, ", ");
        size_t length = strcspn(names, ", ");
        LW_TRY(add_named_candidates(config, names, length, list, error));
        names += length;
    } while (*names);
    if (!has_validation && list->count > 1)
        return lw_fail(error, LW_BAD_CALL,
                       "several methods cannot be compared with --validation 0: expected 1 name in "
                       "--method, got %zu",
                       list->count);
    return LW_OK;
}

lw_fit_request lw_create_fit_request(const lw_train_config *config, const lw_model *model,
                                     const lw_examples *examples, lw_indices indices) {
    double fraction = config->validation_fraction;
    return (lw_fit_request){
        .training_set = {.examples = examples,
                         .indices = indices,
                         .schema = &model->inference.schema,
                         .output_count = lw_schema_get_output_count(&model->inference.schema),
                         .target_scale = model->inference.scale.factor,
                         .context = config->context},
        .splitter = config->job->splitter,
        .feature_extractor = config->job->feature_extractor,
        .preprocessing = config->preprocessing,
        .grey = config->grey,
        /* As many examples as in a validation fold, out of those that remain */
        .early_stopping_fraction = fmin(0.5, fraction / (1 - fraction))};
}

static lw_status call_method(lw_candidate_fit fit, const lw_fit_request *request,
                             lw_fit_result *result, lw_error *error) {
    const lw_method *method = fit.method;
    const void *config = lw_train_config_get_method_config(fit.config, method);
    if (fit.folds)
        return method->fit_out_of_fold(request, config, fit.folds, result, error);
    const lw_model *initial = fit.initial_model;
    if (!initial || !method->resume_fit || strcmp(initial->metadata.method, method->name) != 0)
        return method->fit_graph(request, config, result, error);
    lw_warm_start warm_start = {.graph = &initial->inference.graph,
                                .head_node = initial->metadata.head_index,
                                .fits_residual = initial->metadata.fits_ridge_residual};
    return method->resume_fit(request, config, &warm_start, result, error);
}

lw_status lw_fit_candidate(lw_candidate_fit fit, const lw_fit_request *request,
                           lw_fit_result *result, lw_error *error) {
    lw_fit_result_free(result);
    LW_TRY(lw_report_progress(fit.config->context, request->training_set.stage_name, 0, "", error));
    LW_TRY(call_method(fit, request, result, error));
    LW_TRY(lw_graph_pack_weights(&result->graph, false, error));
    return result->details ? LW_OK : lw_fail_out_of_memory(error);
}
