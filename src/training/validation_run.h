/* The state that the steps of one cross-validation share: its folds, its out-of-fold predictions,
 * and the input checks, which do not depend on the method. */
#pragma once

#include "training/job.h"
#include "validation/cross_validation.h"

/* Zero-initialize it. */
struct lw_validation_run {
    const lw_train_config *config; /* borrowed */
    lw_model *model;               /* borrowed; receives what is fitted */
    lw_fit_request request;        /* for all the training examples */
    lw_folds folds;
    size_t used_fold_count; /* set by lw_validation_run_select_folds */
    lw_out_of_fold_predictions predictions;
    lw_graph novelty_detector;  /* empty if the model has none */
    double *novelty_scores;     /* out of fold, by example; 0 without a detector */
    double inverse_temperature; /* that calibrates the probabilities; 0 if there is none */
};

/* Splits the examples of `request` into folds of `validation_fraction`, and fits the acceptance
 * limits of `model` and the novelty detector. The caller frees `run`, also after a failure. */
lw_status lw_validation_run_init(lw_validation_run *run, const lw_train_config *config,
                                 const lw_fit_request *request, double validation_fraction,
                                 lw_model *model, lw_error *error);
/* Replaces the rows of run->predictions with the examples of the folds within `limits`. */
lw_status lw_validation_run_select_folds(lw_validation_run *run, lw_fold_limits limits,
                                         lw_error *error);
/* Returns the evaluation set of those rows and their `outputs`. It borrows both. */
lw_evaluation_set lw_validation_run_get_evaluation_set(const lw_validation_run *run,
                                                       const float *outputs);
/* Writes for each row whether it passes the input checks and the novelty detector that were fitted
 * without its fold. Makes `passed` the verdicts of `set`, and sets its invalid counts. */
lw_status lw_validation_run_apply_input_checks(const lw_validation_run *run, lw_evaluation_set *set,
                                               bool *passed, lw_error *error);
/* Frees what `run` owns. */
void lw_validation_run_free(lw_validation_run *run);
