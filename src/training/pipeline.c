#include "training/pipeline.h"

#include "graph/operators.h"
#include "training/candidates.h"
#include "training/fingerprints.h"
#include "training/option_validation.h"
#include "training/prototypes.h"
#include "training/training_data.h"

void lw_training_result_free(lw_training_result *result) {
    lw_model_free(result->model);
    lw_examples_free(&result->examples);
    lw_validation_predictions_free(&result->validation_predictions);
}

lw_status lw_create_job_model(const lw_train_config *config, lw_model **model, lw_error *error) {
    const lw_job *job = config->job;
    *model = lw_alloc_zeroed(1, sizeof **model);
    if (!*model || !lw_set_string(&(*model)->job, job->name))
        return lw_fail_out_of_memory(error);
    (*model)->inference.schema =
        (lw_schema){.kind = job->input_kind, .has_classes = job->target_type->has_classes};
    (*model)->inference.ok_class = LW_NONE;
    LW_TRY(lw_training_metadata_init(&(*model)->metadata, error));
    return lw_train_config_save_options(config, *model, error);
}

/* Sets `*was_trained_on`, by example, which the caller frees, also after a failure. */
static lw_status find_previous_examples(const lw_model *initial_model, const lw_training_set *set,
                                        bool **was_trained_on, lw_error *error) {
    *was_trained_on = lw_alloc_zeroed(set->examples->count, sizeof **was_trained_on);
    if (!*was_trained_on)
        return lw_fail_out_of_memory(error);
    size_t match_count;
    LW_TRY(lw_find_fingerprinted_examples(initial_model->metadata.fingerprints, set->examples,
                                          *was_trained_on, &match_count, error));
    if (match_count)
        lw_log_note(set->context,
                    "the initial network was already trained on %zu of these %zu examples, so they "
                    "are excluded from validation",
                    match_count, set->examples->count);
    return LW_OK;
}

lw_status lw_fit_model(const lw_train_config *config, const lw_training_plan *plan,
                       lw_training_result *result, lw_error *error) {
    const lw_job *job = config->job;
    const lw_model *initial_model = plan->initial_model;
    lw_model *model = result->model;
    lw_training_metadata *metadata = &model->metadata;
    LW_AUTO(lw_indices_free) lw_indices indices = {0};
    LW_TRY(job->prepare_examples(config, model, &result->examples, &indices, error));
    metadata->example_count = indices.count;
    lw_fit_request request = lw_create_fit_request(config, model, &result->examples, indices);
    const lw_training_set *set = &request.training_set;
    if (lw_get_input_type(job->input_kind)->has_signals)
        LW_TRY(lw_compute_prototypes(set, &metadata->prototypes, error));
    LW_OWNED bool *was_trained_on = NULL;
    if (initial_model) {
        metadata->previous_example_count = initial_model->metadata.example_count;
        LW_TRY(find_previous_examples(initial_model, set, &was_trained_on, error));
        request.was_trained_on = was_trained_on;
    }
    const lw_target_type *target_type = lw_get_target_type(job, &model->inference.schema);
    if (target_type->fit_model)
        LW_TRY(target_type->fit_model(config, &request, model, error));
    else
        LW_TRY(
            lw_select_model(config, plan, &request, model, &result->validation_predictions, error));
    if (!metadata->report)
        return lw_fail_out_of_memory(error);
    if (!plan->skips_validation)
        LW_TRY(lw_validate_max_escape(model, config->evaluation.decision.max_escape, error));
    if (job->finalize_model)
        LW_TRY(job->finalize_model(model, set, error));
    if (indices.count > LW_MAX_FINGERPRINTS && !metadata->head_index)
        return LW_OK;
    return lw_compute_fingerprints(initial_model ? initial_model->metadata.fingerprints : NULL, set,
                                   &metadata->fingerprints, error);
}

/* A warm start keeps the columns, the classes and the target scale of the initial model. */
static lw_status inherit_schema(const lw_train_config *config, const lw_inference_model *initial,
                                lw_inference_model *model, lw_error *error) {
    model->scale =
        (lw_target_scale){.offset = initial->scale.offset, .factor = initial->scale.factor};
    LW_TRY(lw_schema_set_roles(&model->schema, &config->read.roles, &initial->schema, error));
    return lw_schema_copy_structure(&model->schema, &initial->schema, error);
}

static lw_status run_training_stage(const lw_train_config *config, const lw_training_plan *plan,
                                    const char *path, lw_training_result *result, lw_error *error) {
    LW_TRY(lw_create_job_model(config, &result->model, error));
    lw_inference_model *model = &result->model->inference;
    if (config->job->train_model)
        return config->job->train_model(config, &plan->candidates, path, result->model, error);
    if (plan->initial_model)
        LW_TRY(inherit_schema(config, &plan->initial_model->inference, model, error));
    LW_TRY(lw_read_training_examples(config, path, &model->schema, &result->examples, error));
    if (lw_get_target_type(config->job, &model->schema)->fit_model) /* no method option applies */
        LW_TRY(lw_check_training_options(config, &(lw_candidate_list){0}, error));
    return lw_fit_model(config, plan, result, error);
}

static bool has_trainable_network(const lw_model *model) {
    const lw_graph *graph = &model->inference.graph;
    size_t head = model->metadata.head_index;
    if (!head || head >= graph->node_count || graph->nodes[head].op != &lw_op_dense ||
        graph->nodes[head].output_shape.feature_count !=
            lw_schema_get_output_count(&model->inference.schema))
        return false;
    for (size_t i = 0; i <= head; i++)
        if (graph->nodes[i].needs_gradient && !graph->nodes[i].op->backward)
            return false;
    return true;
}

static lw_status load_warm_start_model(const lw_job *job, const char *path, lw_model **model,
                                       lw_error *error) {
    LW_TRY(lw_model_load(path, model, error));
    if (has_trainable_network(*model) && lw_is_model_of_job(*model, job))
        return LW_OK;
    return lw_fail(error, LW_BAD_DATA,
                   "--from needs a network for the job %s, but %s has the method %s for the job %s",
                   job->name, path, (*model)->metadata.method, (*model)->job);
}

/* Adds to `network` the first neural network in `candidates` named `method_name`; NULL matches any
 * network. */
static lw_status find_warm_start_candidate(const lw_train_config *config,
                                           const lw_candidate_list *candidates,
                                           const char *method_name, lw_candidate_list *network,
                                           lw_error *error) {
    for (size_t i = 0; i < candidates->count; i++) {
        const lw_method *method = candidates->items[i]->method;
        if (lw_method_is_network(method) &&
            (!method_name || strcmp(method_name, method->name) == 0)) {
            lw_add_candidate(network, candidates->items[i]);
            return LW_OK;
        }
    }
    return lw_fail(error, LW_BAD_CALL,
                   "--from and --pretrain require --method to include %s; got '%s'",
                   method_name ? method_name : "a neural network",
                   config->method_names ? config->method_names : "auto");
}

/* Replaces `*model`, which is the plan's initial model or NULL, with the pretrained one. */
static lw_status pretrain_network(const lw_train_config *config, const lw_candidate_list *network,
                                  lw_model **model, lw_error *error) {
    LW_AUTO(lw_training_result_free) lw_training_result result = {0};
    lw_training_plan plan = {
        .candidates = *network, .initial_model = *model, .skips_validation = true};
    LW_TRY(run_training_stage(config, &plan, config->pretraining_path, &result, error));
    lw_model_free(*model);
    *model = lw_move_pointer(&result.model);
    return LW_OK;
}

lw_status lw_train_model(const lw_train_config *config, const char *path,
                         lw_training_result *result, lw_error *error) {
    const lw_job *job = config->job;
    LW_TRY(lw_check_job_options(config->specified_options, LW_FOR_TRAIN, job->name, error));
    LW_AUTO(lw_model_release) lw_model *initial_model = NULL;
    if (config->warm_start_path)
        LW_TRY(load_warm_start_model(job, config->warm_start_path, &initial_model, error));
    const char *network_name = initial_model ? initial_model->metadata.method : NULL;
    const char *default_name =
        config->pretraining_path && !initial_model ? job->candidates->method->name : network_name;
    lw_training_plan plan = {0};
    lw_candidate_list network = {0};
    LW_TRY(lw_resolve_candidates(config, default_name, &plan.candidates, error));
    if (initial_model || config->pretraining_path)
        LW_TRY(find_warm_start_candidate(config, &plan.candidates, network_name, &network, error));
    LW_TRY(lw_check_training_options(config, &plan.candidates, error));
    if (config->pretraining_path)
        LW_TRY(pretrain_network(config, &network, &initial_model, error));
    plan.initial_model = initial_model;
    return run_training_stage(config, &plan, path, result, error);
}
