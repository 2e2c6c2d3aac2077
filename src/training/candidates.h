/* Resolves --method to a job's candidates, and fits one of them. */
#pragma once

#include "training/job.h"

/* Appends `candidate` to `list`, unless the list contains it. */
void lw_add_candidate(lw_candidate_list *list, const lw_candidate *candidate);
/* Writes to `list` the candidates that --method names, or else `default_names`, or if that is NULL
 * the job's default candidates. Returns LW_BAD_CALL for an unknown name. */
lw_status lw_resolve_candidates(const lw_train_config *config, const char *default_names,
                                lw_candidate_list *list, lw_error *error);

/* Returns the request to fit the job's methods to the examples at `indices`. It borrows from every
 * argument; `model` must have its schema and its target scale. */
lw_fit_request lw_create_fit_request(const lw_train_config *config, const lw_model *model,
                                     const lw_examples *examples, lw_indices indices);

/* How lw_fit_candidate fits a method. Only `config` and `method` are required. */
typedef struct {
    const lw_train_config *config;
    const lw_method *method;       /* one of the job's candidates */
    const lw_model *initial_model; /* a warm start, if this model holds `method` */
    const lw_folds *folds;         /* to call method->fit_out_of_fold with */
} lw_candidate_fit;

/* Fits a method and packs its graph for prediction. Replaces the content of `result`, which the
 * caller frees, also after a failure. */
lw_status lw_fit_candidate(lw_candidate_fit fit, const lw_fit_request *request,
                           lw_fit_result *result, lw_error *error);
