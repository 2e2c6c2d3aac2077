/* The evaluation of one trial of a hyperparameter search on one fold. */
#pragma once

#include "training/job.h"

/* All are doubles, so that a process group can reduce an array of scores as one. */
typedef struct {
    double error;              /* as in lw_metric_summary; infinite if the trial cannot be fitted */
    double mean_squared_error; /* of the raw outputs; it breaks ties */
    double fold_count;         /* of the inner folds */
} lw_trial_score;

/* Evaluates `candidates` on the inner fold `fold_index` of `request`. Outer fold 0 is excluded: it
 * is the test set of the best trial. With several candidates, scores the ensemble that training
 * would select, which it fits into `model`. Returns LW_BAD_DATA if the data is unsuitable. */
lw_status lw_evaluate_trial(const lw_train_config *config, const lw_candidate_list *candidates,
                            const lw_fit_request *request, size_t fold_index, lw_model *model,
                            lw_trial_score *score, lw_error *error);
