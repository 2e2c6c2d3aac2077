/* The cross-validation loop, and the conformal quantile of its out-of-fold scores. */
#pragma once

#include "base/context.h"
#include "validation/folds.h"

/* One iteration. The index lists are valid only during the callback. */
typedef struct {
    size_t fold_index;
    size_t fold_count;             /* the number of folds that this run visits */
    size_t output_offset;          /* the number of validation examples in the earlier folds */
    lw_indices training_indices;   /* example indices */
    lw_indices validation_indices; /* example indices */
    lw_indices training_rows;      /* the same examples, as indices into folds->example_indices */
    lw_indices validation_rows;
} lw_fold;

/* When a run stops, and how it reports progress. A zeroed one visits every fold silently. */
typedef struct {
    size_t max_fold_count;           /* 0 for no limit */
    size_t sufficient_example_count; /* no fold starts after so many were validated; 0: no limit */
    const char *stage_name;          /* reported before each fold; NULL for no report */
    const char *stage_detail;        /* may be NULL */
} lw_fold_limits;

/* Processes one fold. Any status but LW_OK stops the run. */
typedef lw_status (*lw_fold_callback)(const lw_fold *fold, void *user_data, lw_error *error);

/* Returns the number of folds that a run with `limits` visits. */
size_t lw_count_visited_folds(const lw_folds *folds, lw_fold_limits limits);
/* Calls `callback` with `user_data` for each fold within `limits`, in order. */
lw_status lw_run_cross_validation(const lw_folds *folds, lw_fold_limits limits,
                                  lw_fold_callback callback, void *user_data,
                                  const lw_context *context, lw_error *error);

/* Returns the split-conformal bound, which a new score exceeds with a probability of at most
 * 1 - `coverage`: the score of rank ceil(coverage * (score_count + 1)), or the maximum if there are
 * too few scores. Sorts `scores`. Returns NAN if `score_count` is 0. */
double lw_compute_conformal_quantile(double *scores, size_t score_count, double coverage);
