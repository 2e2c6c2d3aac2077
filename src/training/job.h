/* The job descriptor: how a job prepares its examples, which methods it compares, how it splits the
 * examples and which metrics it reports. jobs/registry.c lists the jobs. */
#pragma once

#include "methods/method.h"
#include "training/input_type.h"
#include "training/targets/target_type.h"
#include "training/train_config.h"
#include "validation/splitter.h"

/* When a method is a candidate if --method is `auto`, in ascending order of preference. */
typedef enum {
    LW_CANDIDATE_ON_REQUEST, /* only if --method names it */
    LW_CANDIDATE_THOROUGH,   /* with --thorough */
    LW_CANDIDATE_DEFAULT,
    LW_CANDIDATE_BASELINE /* by default too, but its prior weight in an ensemble is 0 */
} lw_candidate_role;

typedef struct {
    const lw_method *method;
    lw_candidate_role role;
} lw_candidate;

/* Defines the static array `array_name` for lw_job.candidates. `LIST(X)` must expand to one
 * X(NAME, ROLE) for each method lw_method_NAME, with the role LW_CANDIDATE_ROLE. That one line
 * declares the method, and registers it and its options. */
#define LW_DEFINE_CANDIDATES(array_name, LIST)                                                     \
    LIST(LW_DECLARE_METHOD)                                                                        \
    static const lw_candidate array_name[] = {LIST(LW_INIT_CANDIDATE){0}};                         \
    _Static_assert(LW_COUNT(array_name) <= LW_MAX_CANDIDATES + 1, "exceeds LW_MAX_CANDIDATES")
#define LW_DECLARE_METHOD(name, role) extern const lw_method lw_method_##name;
#define LW_INIT_CANDIDATE(name, role) {&lw_method_##name, LW_CANDIDATE_##role},

/* Some of a job's candidates, without duplicates. */
typedef struct {
    const lw_candidate *items[LW_MAX_CANDIDATES];
    size_t count;
    bool allows_ensemble; /* otherwise the best one is selected */
} lw_candidate_list;

struct lw_job {
    const char *name;
    lw_input_kind input_kind;
    const lw_target_type *target_type;
    unsigned capabilities;               /* LW_JOB_*; `input_kind` implies LW_JOB_TAKES_ROWS */
    const lw_option_group *option_group; /* describes lw_train_config.job_config; may be NULL */
    /* The reference method first, which is used with --validation 0. Ends with a zeroed entry. */
    const lw_candidate *candidates;
    /* Returns a new JSON object with the metrics of `set`, which has at least "examples" and
     * "error"; NULL if out of memory. */
    json_t *(*serialize_metrics)(const lw_model *model, lw_evaluation_set set,
                                 const lw_evaluation_config *config);

    /* Optional: replaces the standard pipeline, and all the members below. Fills `model`, which is
     * from lw_create_job_model, from the data at `path`. */
    lw_status (*train_model)(const lw_train_config *config, const lw_candidate_list *candidates,
                             const char *path, lw_model *model, lw_error *error);

    const lw_splitter *splitter;
    const lw_feature_extractor *feature_extractor;
    bool uses_ensemble;           /* with --method auto, instead of selecting the best candidate */
    bool saves_validated_network; /* its networks are too slow to refit on all the examples */
    /* Cleans and transforms `examples`, and fits the schema and the target scale of `model` to
     * them. Writes those to train on to `indices`, which the caller frees, also after a failure. */
    lw_status (*prepare_examples)(const lw_train_config *config, lw_model *model,
                                  lw_examples *examples, lw_indices *indices, lw_error *error);
    /* Optional: adds to `model` what depends on its fitted graph. */
    lw_status (*finalize_model)(lw_model *model, const lw_training_set *set, lw_error *error);
};

/* Returns whether `model` has the name, the input kind and the target type of `job`. */
static inline bool lw_is_model_of_job(const lw_model *model, const lw_job *job) {
    const lw_schema *schema = &model->inference.schema;
    return strcmp(model->job, job->name) == 0 && schema->kind == job->input_kind &&
           schema->has_classes == job->target_type->has_classes;
}
