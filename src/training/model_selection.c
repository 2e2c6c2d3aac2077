#include "training/model_selection.h"

#include "graph/operators.h"
#include "platform/clock.h"
#include "training/candidates.h"
#include "training/validation_run.h"

typedef struct {
    const lw_method *method;
    lw_fit_result result; /* from validation, if it needs no refit */
    float *outputs;       /* [validation row][output] */
    double seconds;       /* for one fit */
} candidate_state;

typedef struct {
    const lw_training_plan *plan;
    lw_validation_run run;
    candidate_state candidates[LW_MAX_CANDIDATES]; /* as in run.predictions */
    double weights[LW_MAX_CANDIDATES];
} model_selection;

static void free_candidate(candidate_state *candidate) {
    lw_fit_result_free(&candidate->result);
    lw_free_pointer(&candidate->outputs);
}

static void free_selection(model_selection *selection) {
    for (size_t i = 0; i < LW_MAX_CANDIDATES; i++)
        free_candidate(&selection->candidates[i]);
    lw_validation_run_free(&selection->run);
}

/* Replaces candidate->result with a fit to `indices`. `folds` is as in lw_candidate_fit. */
static lw_status fit_candidate(const model_selection *selection, candidate_state *candidate,
                               lw_indices indices, const char *stage_name, const lw_folds *folds,
                               lw_error *error) {
    lw_fit_request request = selection->run.request;
    request.training_set.indices = indices;
    request.training_set.stage_name = stage_name;
    lw_candidate_fit fit = {.config = selection->run.config,
                            .method = candidate->method,
                            .initial_model = selection->plan->initial_model,
                            .folds = folds};
    return lw_fit_candidate(fit, &request, &candidate->result, error);
}

static lw_status predict_fold(const model_selection *selection, candidate_state *candidate,
                              const lw_fold *fold, const char *stage_name, lw_error *error) {
    const lw_training_set *set = &selection->run.request.training_set;
    return lw_graph_predict(&candidate->result.graph,
                            lw_select_curves(set->examples, fold->validation_indices), set->context,
                            stage_name,
                            candidate->outputs + fold->output_offset * set->output_count, error);
}

static candidate_state *get_current_candidate(model_selection *selection) {
    return &selection->candidates[selection->run.predictions.candidate_count];
}

static lw_status fit_and_predict_fold(const lw_fold *fold, void *user_data, lw_error *error) {
    model_selection *selection = user_data;
    candidate_state *candidate = get_current_candidate(selection);
    char stage_name[64];
    lw_format_string(stage_name, sizeof stage_name, "%s, fold %zu/%zu", candidate->method->name,
                     fold->fold_index + 1, fold->fold_count);
    LW_TRY(fit_candidate(selection, candidate, fold->training_indices, stage_name, NULL, error));
    size_t length = strlen(stage_name);
    lw_format_string(stage_name + length, sizeof stage_name - length, ", validating");
    return predict_fold(selection, candidate, fold, stage_name, error);
}

static lw_status copy_fold_outputs(const lw_fold *fold, void *user_data, lw_error *error) {
    (void)error;
    model_selection *selection = user_data;
    candidate_state *candidate = get_current_candidate(selection);
    size_t output_count = selection->run.predictions.output_count;
    for (size_t i = 0; i < fold->validation_rows.count; i++)
        memcpy(candidate->outputs + (fold->output_offset + i) * output_count,
               candidate->result.out_of_fold_outputs +
                   fold->validation_rows.indices[i] * output_count,
               output_count * sizeof *candidate->outputs);
    return LW_OK;
}

/* Adds the current candidate's out-of-fold outputs to the run. */
static lw_status validate_candidate(model_selection *selection, lw_error *error) {
    lw_validation_run *run = &selection->run;
    lw_out_of_fold_predictions *predictions = &run->predictions;
    candidate_state *candidate = get_current_candidate(selection);
    const lw_method *method = candidate->method;
    candidate->outputs = lw_alloc_zeroed(predictions->validation_indices.count,
                                         predictions->output_count * sizeof(float));
    if (!candidate->outputs)
        return lw_fail_out_of_memory(error);
    double start_seconds = lw_get_monotonic_seconds();
    bool is_fitted_once = method->fit_out_of_fold;
    if (is_fitted_once)
        LW_TRY(fit_candidate(selection, candidate, run->request.training_set.indices, method->name,
                             &run->folds, error));
    LW_TRY(lw_run_cross_validation(&run->folds,
                                   (lw_fold_limits){.max_fold_count = run->used_fold_count},
                                   is_fitted_once ? copy_fold_outputs : fit_and_predict_fold,
                                   selection, run->config->context, error));
    candidate->seconds = (lw_get_monotonic_seconds() - start_seconds) /
                         (double)(is_fitted_once ? 1 : run->used_fold_count);
    predictions->outputs[predictions->candidate_count] = candidate->outputs;
    predictions->parameter_counts[predictions->candidate_count++] =
        lw_graph_count_elements(&candidate->result.graph);
    if (!is_fitted_once &&
        !(lw_method_is_network(method) && run->config->job->saves_validated_network))
        lw_fit_result_free(&candidate->result);
    return LW_OK;
}

static lw_fold_limits get_fold_limits(const model_selection *selection) {
    const lw_training_plan *plan = selection->plan;
    lw_fold_limits limits = {0};
    if (!plan->validates_all_folds)
        limits.sufficient_example_count =
            selection->run.config->job->target_type->sufficient_validation_count;
    if (plan->reports_first_fold_only && plan->candidates.count == 1)
        limits.max_fold_count = 1;
    for (size_t i = 0; i < plan->candidates.count; i++)
        if (lw_method_is_network(plan->candidates.items[i]->method))
            limits.max_fold_count = 1;
    return limits;
}

/* A method that is unsuitable for the data is skipped, unless no candidate would remain. */
static lw_status validate_candidates(model_selection *selection, lw_error *error) {
    const lw_candidate_list *list = &selection->plan->candidates;
    lw_out_of_fold_predictions *predictions = &selection->run.predictions;
    predictions->allows_ensemble = list->allows_ensemble;
    LW_TRY(lw_validation_run_select_folds(&selection->run, get_fold_limits(selection), error));
    for (size_t i = 0; i < list->count; i++) {
        candidate_state *candidate = get_current_candidate(selection);
        candidate->method = list->items[i]->method;
        predictions->is_baseline[predictions->candidate_count] =
            list->items[i]->role == LW_CANDIDATE_BASELINE;
        lw_error cause;
        lw_status status = validate_candidate(selection, &cause);
        if (status == LW_OK)
            continue;
        if (status != LW_BAD_DATA || (!predictions->candidate_count && i + 1 == list->count))
            return lw_fail(error, status, "%s: %s", candidate->method->name, cause.message);
        lw_log_note(selection->run.config->context, "skipped the method %s: %s",
                    candidate->method->name, cause.message);
        free_candidate(candidate);
    }
    return LW_OK;
}

static lw_metric_summary summarize_outputs(const lw_validation_run *run, lw_indices indices,
                                           const float *outputs) {
    lw_evaluation_set set = {
        .examples = run->predictions.examples, .example_indices = indices, .outputs = outputs};
    return run->config->job->target_type->summarize_metrics(&run->model->inference, set);
}

static json_t *serialize_candidate(const model_selection *selection, size_t index) {
    const lw_out_of_fold_predictions *predictions = &selection->run.predictions;
    lw_metric_summary summary = summarize_outputs(&selection->run, predictions->validation_indices,
                                                  predictions->outputs[index]);
    json_t *object = json_pack("{ss so}", "method", selection->candidates[index].method->name,
                               "error", lw_json_create_number(summary.error));
    if (summary.has_residuals) {
        lw_json_set(&object, "mae", lw_json_create_number(summary.mean_absolute_error));
        lw_json_set(&object, "largest", lw_json_create_number(summary.max_absolute_error));
    }
    lw_json_set(&object, "size", lw_json_create_size(predictions->parameter_counts[index]));
    lw_json_set(&object, "share", json_real(selection->weights[index]));
    return object;
}

/* The durations are reported but not saved, so that a seed always gives the same model file. */
static void record_candidates(const model_selection *selection) {
    const lw_validation_run *run = &selection->run;
    lw_model *model = run->model;
    json_t *candidates = json_array();
    model->seconds = json_object();
    for (size_t i = 0; i < run->predictions.candidate_count; i++) {
        const candidate_state *candidate = &selection->candidates[i];
        lw_json_append(&candidates, serialize_candidate(selection, i));
        lw_json_set(&model->seconds, candidate->method->name, json_real(candidate->seconds));
    }
    json_t **report = &model->metadata.report;
    lw_json_set(report, "candidates", candidates);
    if (run->predictions.fallback_weight > 0)
        lw_json_set(
            report, "fallback",
            json_string(selection->candidates[run->predictions.fallback_index].method->name));
    lw_json_set(report, "folds", lw_json_create_size(run->used_fold_count));
    lw_json_set(report, "split", json_string(run->folds.description ? run->folds.description : ""));
}

/* The array is empty if only one fold was used. */
static json_t *serialize_fold_errors(const lw_validation_run *run, const float *outputs) {
    json_t *errors = json_array();
    for (size_t fold = 0, start = 0; run->used_fold_count > 1 && fold < run->used_fold_count;
         fold++) {
        lw_indices indices = {.indices = run->predictions.validation_indices.indices + start,
                              .count = lw_folds_count_examples(&run->folds, fold)};
        lw_metric_summary summary =
            summarize_outputs(run, indices, outputs + start * run->predictions.output_count);
        lw_json_append(&errors, lw_json_create_number(summary.error));
        start += indices.count;
    }
    return errors;
}

static lw_status calibrate_and_record(lw_validation_run *run,
                                      lw_validation_predictions *predictions, lw_error *error) {
    lw_indices indices = run->predictions.validation_indices;
    *predictions = (lw_validation_predictions){
        .example_indices = {.indices = lw_alloc_zeroed(indices.count, sizeof(size_t)),
                            .count = indices.count},
        .outputs = lw_alloc_zeroed(indices.count, run->predictions.output_count * sizeof(float))};
    if (!predictions->example_indices.indices || !predictions->outputs)
        return lw_fail_out_of_memory(error);
    memcpy(predictions->example_indices.indices, indices.indices, indices.count * sizeof(size_t));
    lw_predict_nested_ensemble(&run->predictions, predictions->outputs);
    json_auto_t *metrics = NULL;
    LW_TRY(run->config->job->target_type->calibrate_model(run, predictions, &metrics, error));
    lw_json_set(&metrics, "parts", serialize_fold_errors(run, predictions->outputs));
    lw_json_set(&run->model->metadata.report, "validation", json_incref(metrics));
    return LW_OK;
}

/* Fits the method with the largest weight to 1/8, 1/4, 1/2 and all of the fold's training set. */
static lw_status record_learning_curve(const lw_fold *fold, void *user_data, lw_error *error) {
    enum { MIN_EXAMPLE_COUNT = 4 };
    const model_selection *selection = user_data;
    const lw_validation_run *run = &selection->run;
    size_t best = 0;
    for (size_t i = 0; i < run->predictions.candidate_count; i++)
        best = selection->weights[i] > selection->weights[best] ? i : best;
    lw_training_set set = run->request.training_set;
    set.indices = fold->training_indices;
    LW_AUTO(free_candidate)
    candidate_state candidate = {.method = selection->candidates[best].method,
                                 .outputs = lw_alloc_zeroed(fold->validation_indices.count,
                                                            set.output_count * sizeof(float))};
    if (!candidate.outputs)
        return lw_fail_out_of_memory(error);
    json_auto_t *points = json_array();
    for (size_t divisor = 8; divisor; divisor /= 2) {
        if (set.indices.count / divisor < MIN_EXAMPLE_COUNT)
            continue;
        LW_AUTO(lw_indices_free) lw_indices sample = {0};
        LW_TRY(lw_subsample_examples(&set, set.indices.count / divisor, &sample, error));
        LW_TRY(fit_candidate(selection, &candidate, sample, "learning curve", NULL, error));
        LW_TRY(predict_fold(selection, &candidate, fold, "learning curve", error));
        lw_metric_summary summary =
            summarize_outputs(run, fold->validation_indices, candidate.outputs);
        lw_json_append(&points, json_pack("{so so}", "examples", lw_json_create_size(sample.count),
                                          "error", lw_json_create_number(summary.error)));
    }
    lw_json_set(&run->model->metadata.report, "learning_curve", json_incref(points));
    return LW_OK;
}

static lw_status select_by_validation(model_selection *selection,
                                      lw_validation_predictions *predictions, lw_error *error) {
    const lw_fold_limits first_fold = {.max_fold_count = 1};
    lw_validation_run *run = &selection->run;
    LW_TRY(validate_candidates(selection, error));
    LW_TRY(lw_fit_ensemble_weights(&run->predictions, selection->weights, error));
    /* After a search, every fold may fit the weights, but only the first gives unbiased metrics.
     * The candidates' outputs start with that fold's. */
    if (selection->plan->reports_first_fold_only && run->used_fold_count > 1) {
        run->predictions.fallback_weight = 0;
        LW_TRY(lw_validation_run_select_folds(run, first_fold, error));
    }
    record_candidates(selection);
    LW_TRY(calibrate_and_record(run, predictions, error));
    if (!run->config->has_learning_curve)
        return LW_OK;
    return lw_run_cross_validation(&run->folds, first_fold, record_learning_curve, selection,
                                   run->config->context, error);
}

/* Data that is too small to split is too small for a network, if there is another candidate. */
static void select_without_validation(model_selection *selection) {
    const lw_candidate_list *list = &selection->plan->candidates;
    bool skips_network = list->count > 1 && lw_method_is_network(list->items[0]->method);
    selection->candidates[0].method = list->items[skips_network]->method;
    selection->weights[0] = 1;
    selection->run.predictions.candidate_count = 1;
}

/* Appends each candidate with a weight to the model's graph, as a running weighted mean. */
static lw_status fit_members(model_selection *selection, lw_error *error) {
    lw_validation_run *run = &selection->run;
    lw_graph *graph = &run->model->inference.graph;
    lw_training_metadata *metadata = &run->model->metadata;
    size_t member_count = 0;
    for (size_t i = 0; i < run->predictions.candidate_count; i++)
        member_count += selection->weights[i] != 0;
    json_auto_t *members = json_object();
    const char *method_name = "blend";
    json_auto_t *details = member_count == 1 ? NULL : json_object();
    double weight_sum = 0;
    for (size_t i = 0; i < run->predictions.candidate_count; i++) {
        candidate_state *candidate = &selection->candidates[i];
        const lw_fit_result *result = &candidate->result;
        double weight = selection->weights[i];
        if (weight == 0)
            continue;
        if (!result->graph.node_count)
            LW_TRY(fit_candidate(selection, candidate, run->request.training_set.indices,
                                 candidate->method->name, NULL, error));
        size_t previous_node_count = graph->node_count;
        size_t member_node = lw_graph_append_nodes(graph, &result->graph, result->graph.node_count);
        weight_sum += weight;
        if (previous_node_count)
            lw_graph_add_node(graph,
                              (lw_node_spec){&lw_op_mix,
                                             {previous_node_count - 1, member_node},
                                             {1 - weight / weight_sum, weight / weight_sum}});
        if (member_count == 1) {
            method_name = candidate->method->name;
            details = json_incref(result->details);
            metadata->head_index = result->head_node;
            metadata->fits_ridge_residual = result->fits_residual;
        }
        lw_json_set(&members, candidate->method->name, json_incref(result->details));
        lw_fit_result_free(&candidate->result);
    }
    lw_json_set(&metadata->report, "details", json_incref(details));
    if (member_count > 1)
        lw_json_set(&metadata->report, "members", json_incref(members));
    return lw_set_string(&metadata->method, method_name) ? LW_OK : lw_fail_out_of_memory(error);
}

/* Appends temperature scaling and, as a last output, the novelty score. */
static void add_output_nodes(const lw_validation_run *run, lw_graph *graph) {
    if (run->inverse_temperature > 0)
        lw_graph_add_node(
            graph,
            (lw_node_spec){&lw_op_temper, {graph->node_count - 1}, {run->inverse_temperature}});
    const lw_graph *detector = &run->novelty_detector;
    if (!detector->node_count)
        return;
    size_t prediction_node = graph->node_count - 1;
    size_t novelty_node = lw_graph_append_nodes(graph, detector, detector->node_count);
    lw_graph_add_node(graph, (lw_node_spec){&lw_op_join, {prediction_node, novelty_node}});
}

lw_status lw_select_model(const lw_train_config *config, const lw_training_plan *plan,
                          const lw_fit_request *request, lw_model *model,
                          lw_validation_predictions *predictions, lw_error *error) {
    LW_AUTO(free_selection) model_selection selection = {.plan = plan};
    double fraction = plan->skips_validation ? 0 : config->validation_fraction;
    LW_TRY(lw_validation_run_init(&selection.run, config, request, fraction, model, error));
    if (selection.run.folds.fold_count) {
        LW_TRY(select_by_validation(&selection, predictions, error));
    } else {
        if (fraction > 0)
            lw_log_note(config->context,
                        "the model is not validated: %zu examples have too few independent groups "
                        "for a fold with --validation %g",
                        request->training_set.indices.count, fraction);
        select_without_validation(&selection);
    }
    LW_TRY(fit_members(&selection, error));
    add_output_nodes(&selection.run, &model->inference.graph);
    return lw_graph_pack_weights(&model->inference.graph, false, error);
}
