/* Hyperparameter search by successive halving: every trial is evaluated on one fold, the better
 * half on the next, and so on. A round is ranked only when it has all its scores, so the result
 * does not depend on which process fitted which trial. The job's default candidates are one more
 * trial, which is evaluated on every fold. */
#pragma once

#include "training/pipeline.h"

/* --trials and --journal. */
extern const lw_option_group lw_search_options;

/* Searches the options that have several values in config->specified_options, and trains the best
 * trial on the data at `path`. `team` may be NULL; only its rank 0 gets a model. The caller frees
 * `result`, also after a failure. */
lw_status lw_search_hyperparameters(const lw_train_config *config, const char *path,
                                    const lw_team *team, lw_training_result *result,
                                    lw_error *error);
