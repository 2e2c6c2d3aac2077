/* Grid search for a method's hyperparameters, by cross-validation within its training set. */
#pragma once

#include "methods/method.h"

/* The features (x) and scaled targets (y) of one fold, one row per example. */
typedef struct {
    lw_matrix training_x;
    lw_matrix training_y;
    lw_matrix validation_x;
    lw_matrix validation_y;
} lw_fold_matrices;

/* Adds each candidate's squared validation error to `squared_errors`, [candidate]. It may change or
 * transpose the matrices of `fold`, which the search frees. */
typedef lw_status (*lw_grid_evaluator)(const void *user_data, lw_fold_matrices *fold,
                                       double *squared_errors, lw_error *error);

typedef struct {
    lw_grid_evaluator evaluate_fold;
    const void *user_data;
    size_t candidate_count;
    size_t max_fold_count; /* 0 for no limit */
    /* On input, the candidate that wins a tie or if there is no fold; on output, the best one */
    size_t best_index;
    double best_squared_error; /* output: summed over the folds */
} lw_grid_search;

/* Sets the outputs of `search`. `x` and `y` have one row per training example of `request`. */
lw_status lw_run_grid_search(const lw_fit_request *request, const lw_matrix *x, const lw_matrix *y,
                             lw_grid_search *search, lw_error *error);
