#include "jobs/case_base/search_selection.h"

#include "base/parallel.h"
#include "base/statistics.h"
#include "cases/case_search.h"
#include "jobs/case_base/retrieve_config.h"
#include "methods/neighbors/pnn.h"
#include "training/targets/class_target.h"
#include "validation/cross_validation.h"

const lw_method lw_case_search_methods[] = {
    {.name = "pnn"},         {.name = "similarity"},         {.name = "two-stage"},
    {.name = "learned-pnn"}, {.name = "learned-similarity"}, {.name = "learned-two-stage"}};

enum {
    METHOD_COUNT = LW_COUNT(lw_case_search_methods),
    SHARD_COUNT = 8,
    MIN_QUERY_COUNT = 300,
    MAX_QUERY_COUNT = 1000
};

/* How many cells of the case base the queries beyond MIN_QUERY_COUNT may read in total */
static const double cell_budget = 1.2e9;
static const double default_expert_fraction = 0.5;

typedef struct {
    const lw_train_config *config;
    lw_model *model;
    const double *expert_weights;
    const size_t *groups;
    size_t variant_count; /* of the PNN, that are validated */
    size_t max_query_count;
    lw_case_weights weights[LW_PNN_VARIANT_COUNT]; /* of the current fold */
    lw_examples one_hot_examples;                  /* only scaled_targets: each case's class */
    lw_out_of_fold_predictions predictions;        /* a row is a query */
    float *outputs;            /* [method, and last the nested selection][query][class] */
    double *best_similarities; /* [variant][query] */
    size_t first_query;        /* of the current fold */
    _Atomic bool allocation_failed;
} search_validation;

static void free_validation(search_validation *validation) {
    for (size_t variant = 0; variant < LW_PNN_VARIANT_COUNT; variant++)
        lw_case_weights_free(&validation->weights[variant]);
    lw_out_of_fold_predictions_free(&validation->predictions);
    free(validation->one_hot_examples.scaled_targets);
    free(validation->outputs);
    free(validation->best_similarities);
}

static lw_status allocate_buffers(search_validation *validation, lw_error *error) {
    const lw_inference_model *model = &validation->model->inference;
    size_t case_count = model->case_base->case_count;
    size_t class_count = model->schema.classes.count;
    size_t query_count = validation->max_query_count;
    float *one_hot_targets = lw_alloc_zeroed(case_count, class_count * sizeof(float));
    validation->one_hot_examples.scaled_targets = one_hot_targets;
    validation->predictions = (lw_out_of_fold_predictions){
        .examples = &validation->one_hot_examples,
        .validation_indices = {.indices = lw_alloc_zeroed(query_count, sizeof(size_t))},
        .fold_indices = lw_alloc_zeroed(query_count, sizeof(size_t)),
        .output_count = class_count,
        .has_one_hot_targets = true};
    validation->outputs =
        lw_alloc_zeroed((METHOD_COUNT + 1) * query_count, class_count * sizeof(float));
    validation->best_similarities =
        lw_alloc_zeroed(LW_PNN_VARIANT_COUNT * query_count, sizeof(double));
    if (!one_hot_targets || !validation->predictions.validation_indices.indices ||
        !validation->predictions.fold_indices || !validation->outputs ||
        !validation->best_similarities)
        return lw_fail_out_of_memory(error);
    for (size_t variant = 0; variant < LW_PNN_VARIANT_COUNT; variant++) {
        validation->weights[variant].is_learned = variant > 0;
        LW_TRY(
            lw_case_weights_init(&validation->weights[variant], model->schema.input_count, error));
    }
    return LW_OK;
}

static lw_status fit_case_weights(const search_validation *validation, lw_indices case_indices,
                                  lw_case_weights *weights, lw_error *error) {
    const lw_inference_model *model = &validation->model->inference;
    const lw_retrieve_config *config = validation->config->job_config;
    LW_TRY(lw_fit_pnn_bandwidths(model->case_base, &model->schema, case_indices, validation->groups,
                                 validation->config->context, weights, error));
    double sum = 0;
    for (size_t i = 0; i < model->schema.input_count; i++) {
        double default_weight = weights->is_learned ? weights->inverse_bandwidths[i] : 1;
        weights->expert_weights[i] =
            validation->expert_weights ? validation->expert_weights[i] : default_weight;
        sum += weights->expert_weights[i];
    }
    for (size_t i = 0; i < model->schema.input_count; i++)
        weights->expert_weights[i] /= sum;
    double fraction = config->weighting.expert_fraction;
    weights->expert_fraction = isnan(fraction) ? default_expert_fraction : fraction;
    return LW_OK;
}

static float *get_outputs(const search_validation *validation, size_t method_index, size_t query) {
    return validation->outputs + (method_index * validation->max_query_count + query) *
                                     validation->predictions.output_count;
}

/* Makes the attributes of a case the query, and excludes the case from the search. */
static void set_query(lw_case_search *search, size_t case_index) {
    const lw_case_base *case_base = search->case_base;
    search->excluded_case = case_index;
    for (size_t i = 0; i < search->schema->input_count; i++) {
        const lw_input *input = &search->schema->inputs[i];
        if (input->categories.count)
            search->query[i] = case_base->values[i * case_base->case_count + case_index];
        else
            search->query[i] = lw_table_find_column(&case_base->table, input->name)
                                   ->cells[case_base->row_indices[case_index]];
    }
}

static void predict_query(const search_validation *validation, lw_case_search *search,
                          size_t query) {
    set_query(search, validation->predictions.validation_indices.indices[query]);
    for (size_t variant = 0; variant < validation->variant_count; variant++) {
        size_t first_method = variant * LW_CASE_CLASSIFIER_COUNT;
        search->case_weights = &validation->weights[variant];
        lw_case_search_classify(search);
        memcpy(get_outputs(validation, first_method, query), search->probabilities,
               validation->predictions.output_count * sizeof(float));
        for (size_t classifier = LW_CASE_CLASSIFIER_SIMILARITY;
             classifier <= LW_CASE_CLASSIFIER_TWO_STAGE; classifier++) {
            lw_case_search_score_cases(search, classifier == LW_CASE_CLASSIFIER_SIMILARITY);
            size_t best_case = lw_case_search_find_next(search, LW_NONE);
            size_t label = best_case == LW_NONE ? search->predicted_class
                                                : search->case_base->class_indices[best_case];
            get_outputs(validation, first_method + classifier, query)[label] = 1;
            validation->best_similarities[variant * validation->max_query_count + query] =
                best_case == LW_NONE ? 0 : 1 - (double)search->dissimilarities[best_case];
        }
    }
}

static void predict_shard(void *user_data, size_t shard_index, size_t worker_index) {
    (void)worker_index;
    search_validation *validation = user_data;
    const lw_inference_model *model = &validation->model->inference;
    LW_AUTO(lw_case_search_free) lw_case_search search = {0};
    if (lw_case_search_init(&search, model->case_base, &model->schema, NULL) != LW_OK) {
        validation->allocation_failed = true;
        return;
    }
    search.groups = validation->groups;
    for (size_t query = validation->first_query + shard_index;
         query < validation->predictions.validation_indices.count; query += SHARD_COUNT)
        predict_query(validation, &search, query);
}

/* The queries are the fold's cases or, in a large case base, evenly spaced ones. */
static lw_status validate_fold(const lw_fold *fold, void *user_data, lw_error *error) {
    search_validation *validation = user_data;
    lw_out_of_fold_predictions *predictions = &validation->predictions;
    const lw_case_base *case_base = validation->model->inference.case_base;
    for (size_t variant = 0; variant < validation->variant_count; variant++)
        LW_TRY(fit_case_weights(validation, fold->training_indices, &validation->weights[variant],
                                error));
    lw_indices cases = fold->validation_indices;
    size_t query_count = validation->max_query_count == case_base->case_count
                             ? cases.count
                             : lw_min(cases.count, validation->max_query_count / fold->fold_count);
    validation->first_query = predictions->validation_indices.count;
    for (size_t i = 0; i < query_count; i++) {
        size_t case_index = cases.indices[i * cases.count / query_count];
        size_t query = predictions->validation_indices.count++;
        predictions->validation_indices.indices[query] = case_index;
        predictions->fold_indices[query] = fold->fold_index;
        validation->one_hot_examples.scaled_targets[case_index * predictions->output_count +
                                                    case_base->class_indices[case_index]] = 1;
    }
    predictions->fold_count++;
    lw_run_parallel(lw_get_thread_count(validation->config->context), SHARD_COUNT, predict_shard,
                    validation);
    return validation->allocation_failed ? lw_fail_out_of_memory(error) : LW_OK;
}

static size_t get_method_index(const lw_candidate *candidate) {
    return (size_t)(candidate->method - lw_case_search_methods);
}

/* Selects by the squared error of the probabilities, which has less variance than the error rate.
 * A lower method index breaks a tie. */
static lw_status select_method(search_validation *validation, const lw_candidate_list *candidates,
                               size_t *selected_method, lw_error *error) {
    lw_out_of_fold_predictions *predictions = &validation->predictions;
    size_t method_indices[METHOD_COUNT] = {0};
    for (size_t i = 0; i < candidates->count; i++) {
        size_t method_index = get_method_index(candidates->items[i]);
        if (method_index >= validation->variant_count * LW_CASE_CLASSIFIER_COUNT)
            continue;
        method_indices[predictions->candidate_count] = method_index;
        predictions->outputs[predictions->candidate_count] =
            get_outputs(validation, method_index, 0);
        predictions->parameter_counts[predictions->candidate_count++] = method_index;
    }
    double weights[LW_MAX_CANDIDATES];
    LW_TRY(lw_fit_ensemble_weights(predictions, weights, error));
    for (size_t i = 0; i < predictions->candidate_count; i++)
        if (weights[i] > 0)
            *selected_method = method_indices[i];
    return LW_OK;
}

static json_t *describe_split(const search_validation *validation) {
    return json_sprintf("each case predicted from %s%s",
                        validation->model->inference.schema.group ? "the other groups"
                        : validation->groups ? "all the others but its duplicates"
                                             : "all the others",
                        validation->model->metadata.is_clustered
                            ? "; the metrics show agreement with the clusters, not accuracy"
                            : "");
}

static void record_validation(search_validation *validation, size_t selected_method) {
    lw_model *model = validation->model;
    lw_training_metadata *metadata = &model->metadata;
    const lw_examples labeled_examples = {.classes = model->inference.schema.classes,
                                          .labels = model->inference.case_base->class_indices};
    lw_evaluation_set set = {.examples = &labeled_examples,
                             .example_indices = validation->predictions.validation_indices};
    json_t *candidates = json_array();
    for (size_t i = 0; i < validation->variant_count * LW_CASE_CLASSIFIER_COUNT; i++) {
        set.outputs = get_outputs(validation, i, 0);
        double error_rate = lw_class_target.summarize_metrics(&model->inference, set).error;
        lw_json_append(&candidates,
                       json_pack("{ss so sf}", "method", lw_case_search_methods[i].name, "error",
                                 lw_json_create_number(error_rate), "share",
                                 (double)(i == selected_method)));
    }
    float *nested_outputs = get_outputs(validation, METHOD_COUNT, 0);
    lw_predict_nested_ensemble(&validation->predictions, nested_outputs);
    set.outputs = nested_outputs;
    lw_json_set(&metadata->report, "candidates", candidates);
    lw_json_set(&metadata->report, "split", describe_split(validation));
    lw_json_set(&metadata->report, "validation",
                lw_serialize_class_target_metrics(model, set, &validation->config->evaluation));
    size_t variant = selected_method / LW_CASE_CLASSIFIER_COUNT;
    metadata->has_near_similarity = true;
    metadata->near_similarity =
        lw_compute_quantile(validation->best_similarities + variant * validation->max_query_count,
                            set.example_indices.count, 0.02);
}

lw_status lw_fit_case_search(const lw_train_config *config, const lw_candidate_list *candidates,
                             const double *expert_weights, const size_t *groups, lw_model *model,
                             lw_error *error) {
    lw_case_base *case_base = model->inference.case_base;
    size_t attribute_count = model->inference.schema.input_count;
    size_t selected_method = get_method_index(candidates->items[0]);
    bool skips_learned = model->metadata.is_clustered && selected_method < LW_CASE_CLASSIFIER_COUNT;
    size_t affordable_count =
        MIN_QUERY_COUNT + (size_t)(cell_budget / (double)(case_base->case_count * attribute_count));
    LW_AUTO(free_validation)
    search_validation validation = {
        .config = config,
        .model = model,
        .expert_weights = expert_weights,
        .groups = groups,
        .variant_count = skips_learned ? 1 : LW_PNN_VARIANT_COUNT,
        .max_query_count =
            lw_min(lw_min(case_base->case_count, MAX_QUERY_COUNT), affordable_count)};
    LW_TRY(allocate_buffers(&validation, error));
    LW_AUTO(lw_indices_free) lw_indices case_indices = {0};
    LW_AUTO(lw_folds_free) lw_folds folds = {0};
    LW_TRY(lw_indices_init_range(&case_indices, case_base->case_count, error));
    LW_TRY(lw_assign_folds(&folds, case_indices, (lw_split_constraints){.groups = groups},
                           config->validation_fraction,
                           lw_create_random(config->context, LW_STREAM_FOLDS), error));
    LW_TRY(lw_run_cross_validation(&folds, (lw_fold_limits){.stage_name = "leave-one-out"},
                                   validate_fold, &validation, config->context, error));
    if (folds.fold_count) {
        LW_TRY(select_method(&validation, candidates, &selected_method, error));
        record_validation(&validation, selected_method);
    }
    if (!model->metadata.report ||
        !lw_set_string(&model->metadata.method, lw_case_search_methods[selected_method].name))
        return lw_fail_out_of_memory(error);
    case_base->weights = (lw_case_weights){
        .is_learned = selected_method >= LW_CASE_CLASSIFIER_COUNT,
        .classifier = (lw_case_classifier)(selected_method % LW_CASE_CLASSIFIER_COUNT)};
    LW_TRY(lw_case_weights_init(&case_base->weights, attribute_count, error));
    return fit_case_weights(&validation, case_indices, &case_base->weights, error);
}
