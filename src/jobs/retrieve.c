/* The retrieve job: builds a case base, in which a query finds the most similar past designs. */
#include "jobs/case_base/case_reader.h"
#include "jobs/case_base/case_review.h"
#include "jobs/case_base/retrieve_config.h"
#include "jobs/case_base/search_selection.h"
#include "training/targets/class_target.h"

enum { LEARNED = LW_CASE_CLASSIFIER_COUNT };

static const lw_candidate job_candidates[] = {
    {&lw_case_search_methods[LW_CASE_CLASSIFIER_TWO_STAGE], LW_CANDIDATE_DEFAULT},
    {&lw_case_search_methods[LW_CASE_CLASSIFIER_PNN], LW_CANDIDATE_DEFAULT},
    {&lw_case_search_methods[LW_CASE_CLASSIFIER_SIMILARITY], LW_CANDIDATE_DEFAULT},
    {&lw_case_search_methods[LEARNED + LW_CASE_CLASSIFIER_PNN], LW_CANDIDATE_DEFAULT},
    {&lw_case_search_methods[LEARNED + LW_CASE_CLASSIFIER_SIMILARITY], LW_CANDIDATE_DEFAULT},
    {&lw_case_search_methods[LEARNED + LW_CASE_CLASSIFIER_TWO_STAGE], LW_CANDIDATE_DEFAULT},
    {0}};

static lw_status build_case_base(const lw_train_config *config, const lw_candidate_list *candidates,
                                 const char *path, lw_model *model, lw_error *error) {
    const lw_retrieve_config *job_config = config->job_config;
    const char *score_path = job_config->expert_scores.path;
    lw_inference_model *inference = &model->inference;
    lw_schema *schema = &inference->schema;
    schema->is_case_base = true;
    schema->min_length = schema->max_length = 1;
    model->metadata.is_clustered = !config->read.roles.target;
    model->metadata.has_expert_scores = score_path;
    inference->case_base = lw_alloc_zeroed(1, sizeof *inference->case_base);
    if (!inference->case_base)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_read_case_base(config, path, inference, error));
    LW_TRY(lw_review_case_base(config, model, error));
    model->metadata.example_count = inference->case_base->case_count;
    LW_OWNED double *expert_weights = NULL;
    if (score_path) {
        expert_weights = lw_alloc_zeroed(schema->input_count, sizeof *expert_weights);
        if (!expert_weights)
            return lw_fail_out_of_memory(error);
        LW_TRY(lw_read_expert_scores(score_path, schema, &config->read, config->context,
                                     expert_weights, error));
    }
    LW_OWNED size_t *groups = NULL;
    LW_TRY(lw_find_case_groups(inference, &groups, error));
    return lw_fit_case_search(config, candidates, expert_weights, groups, model, error);
}

const lw_job lw_job_retrieve = {
    .name = "retrieve",
    .input_kind = LW_INPUT_ROWS,
    .target_type = &lw_class_target,
    .capabilities = LW_JOB_RETRIEVES_CASES,
    .option_group = &lw_retrieve_options,
    .candidates = job_candidates,
    .serialize_metrics = lw_serialize_class_target_metrics,
    .train_model = build_case_base,
};
