/* The options of training and of evaluation, resolved once into typed structs. */
#pragma once

#include "features/preprocessing.h"
#include "methods/method.h"
#include "model/decision_config.h"
#include "model/model.h"
#include "readers/read_config.h"
#include "training/ensemble.h"

typedef struct lw_job lw_job;

/* What the metrics depend on. Resolve it without a model's saved options: the functions that take
 * it fall back on those where that is appropriate. */
typedef struct {
    const char *ok_class_name; /* --ok; NULL if it is not specified */
    double tolerance;          /* --tolerance: the full width in the target's units, or NAN */
    lw_decision_config decision;
} lw_evaluation_config;

/* Describes lw_evaluation_config. */
extern const lw_option_group lw_evaluation_options;

/* Returns config->tolerance or, if that is NAN or `config` is NULL, the --tolerance of the model's
 * training; NAN if there is neither. */
double lw_get_tolerance(const lw_model *model, const lw_evaluation_config *config);

/* Strings are borrowed from the options, and are NULL if not specified. */
typedef struct {
    const lw_job *job;
    const lw_context *context;
    const char *method_names;     /* --method: comma-separated */
    bool is_thorough;             /* --thorough */
    bool has_learning_curve;      /* --learning-curve */
    double validation_fraction;   /* --validation: of the examples, in each fold */
    double novelty_fraction;      /* --unusual: of normal examples, that a check may reject */
    double coverage;              /* --coverage: of the prediction intervals */
    const char *warm_start_path;  /* --from */
    const char *pretraining_path; /* --pretrain */
    lw_read_config read;
    lw_preprocessing_config preprocessing;
    lw_grey_config grey;
    lw_evaluation_config evaluation;
    void *job_config;                        /* owned; see lw_job.option_group */
    void *method_configs[LW_MAX_CANDIDATES]; /* owned; for each of job->candidates */
    /* Borrowed; only to reject the options that have no effect, and to save them in the model */
    const lw_options *specified_options;
} lw_train_config;

/* The default of --unusual. */
#define LW_DEFAULT_NOVELTY_FRACTION 0.005

/* Describes the members of lw_train_config that all jobs share, except `read`. */
extern const lw_option_group lw_train_options;

/* Returns whether an option affects a trained model, which therefore stores its value. */
static inline bool lw_is_saved_option(const lw_option_spec *spec) {
    return (spec->info.uses & LW_FOR_TRAIN) && !(spec->flags & LW_OPTION_NOT_SAVED);
}

/* Resolves `options` (NULL for the defaults), which must outlive `config`, for `job`. The caller
 * frees `config`, also after a failure. */
lw_status lw_train_config_init(lw_train_config *config, const lw_job *job,
                               const lw_options *options, lw_error *error);
/* Returns the config of `method`, one of the job's candidates, borrowed from `config`. */
const void *lw_train_config_get_method_config(const lw_train_config *config,
                                              const lw_method *method);
/* Copies the specified options for which lw_is_saved_option holds to the metadata of `model`. */
lw_status lw_train_config_save_options(const lw_train_config *config, lw_model *model,
                                       lw_error *error);
/* Frees the job's and the methods' configs. `config` may be zeroed. */
void lw_train_config_free(lw_train_config *config);
/* Returns the --unusual with which `model` was trained. */
double lw_get_novelty_fraction(const lw_model *model);
