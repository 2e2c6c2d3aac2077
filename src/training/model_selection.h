/* Model selection: cross-validates the candidates, and fits the best one or their ensemble. */
#pragma once

#include "training/job.h"

/* What to compare, and how. Only `candidates` is required. */
typedef struct {
    lw_candidate_list candidates;
    const lw_model *initial_model; /* borrowed; a network for a warm start */
    bool skips_validation;         /* for pretraining, whose model is only a warm start */
    bool validates_all_folds;      /* however many examples there are */
    bool reports_first_fold_only;  /* a hyperparameter search has used the other folds */
} lw_training_plan;

/* Fits the graph of `model`, its input checks and its calibration, and adds the results to its
 * metadata. Writes `predictions`, which the caller frees, also after a failure.
 *
 * If a candidate is a neural network, all are validated on the first fold only. The selected
 * methods are then refitted to all the examples. The metrics come from examples that had no part in
 * fitting or selecting the model that predicts them. */
lw_status lw_select_model(const lw_train_config *config, const lw_training_plan *plan,
                          const lw_fit_request *request, lw_model *model,
                          lw_validation_predictions *predictions, lw_error *error);
