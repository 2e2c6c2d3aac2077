/* Assignment of examples to cross-validation folds: stratified and grouped, or chronological. */
#pragma once

#include "base/random.h"
#include "data/examples.h"

enum { LW_MAX_FOLDS = 10 };

/* Both arrays are borrowed and indexed by example, and either may be NULL. */
typedef struct {
    const size_t *groups; /* the examples of one group get the same fold */
    const size_t *strata; /* each stratum is distributed evenly, as far as the groups allow */
    size_t stratum_count;
} lw_split_constraints;

/* Zero-initialize it. A "row" is an index into `example_indices`. */
typedef struct {
    lw_indices example_indices; /* borrowed */
    size_t *fold_indices;       /* owned, by row; LW_NONE if it is in no validation set */
    size_t fold_count;          /* no fold is empty; 0 if no validation set is possible */
    const char *description;    /* static, for the report; NULL for the default strategy */
    /* Only for chronological folds: the examples' time spans (borrowed), and each fold's start
     * time. A fold's training set is then the examples that end by its start time. */
    double (*time_spans)[2];
    double start_times[LW_MAX_FOLDS];
} lw_folds;

/* Assigns `example_indices` to as many folds of `validation_fraction` of them as fit. No fold
 * contains a whole stratum. The caller frees `folds`, also after a failure. */
lw_status lw_assign_folds(lw_folds *folds, lw_indices example_indices,
                          lw_split_constraints constraints, double validation_fraction,
                          lw_random random, lw_error *error);
/* As lw_assign_folds, but the folds are consecutive periods that cover the last 70% of the
 * examples, the latest first. `time_spans` is as in lw_examples. */
lw_status lw_assign_folds_by_time(lw_folds *folds, lw_indices example_indices,
                                  double (*time_spans)[2], double validation_fraction,
                                  lw_error *error);
/* Removes the examples marked in `is_excluded` (indexed by example; may be NULL) from the
 * validation sets, and then removes the empty folds. */
void lw_folds_exclude_examples(lw_folds *folds, const bool *is_excluded);
/* Returns the number of examples in the validation set of fold `fold_index`. */
size_t lw_folds_count_examples(const lw_folds *folds, size_t fold_index);
/* Writes the example indices of the training and validation sets of fold `fold_index`. The caller
 * frees both, also after a failure. */
lw_status lw_folds_split_examples(const lw_folds *folds, size_t fold_index,
                                  lw_indices *training_indices, lw_indices *validation_indices,
                                  lw_error *error);
/* As lw_folds_split_examples, but writes rows. */
lw_status lw_folds_split_rows(const lw_folds *folds, size_t fold_index, lw_indices *training_rows,
                              lw_indices *validation_rows, lw_error *error);
/* Frees the assignment; `folds` can then be assigned again. */
void lw_folds_free(lw_folds *folds);
