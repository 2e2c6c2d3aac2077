#include "methods/grid_search.h"

#include "validation/cross_validation.h"

/* More folds add little once this many examples have been validated. */
enum { SUFFICIENT_EXAMPLE_COUNT = 4000 };

typedef struct {
    const lw_grid_search *search;
    const lw_matrix *x;
    const lw_matrix *y;
    double *squared_errors;
} search_state;

static void free_fold_matrices(lw_fold_matrices *matrices) {
    lw_matrix_free(&matrices->training_x);
    lw_matrix_free(&matrices->training_y);
    lw_matrix_free(&matrices->validation_x);
    lw_matrix_free(&matrices->validation_y);
}

static lw_status gather_rows(const search_state *state, lw_indices rows, lw_matrix *x, lw_matrix *y,
                             lw_error *error) {
    LW_TRY(lw_matrix_gather_rows(state->x, rows.indices, rows.count, x, error));
    return lw_matrix_gather_rows(state->y, rows.indices, rows.count, y, error);
}

static lw_status evaluate_fold(const lw_fold *fold, void *user_data, lw_error *error) {
    const search_state *state = user_data;
    LW_AUTO(free_fold_matrices) lw_fold_matrices matrices = {0};
    LW_TRY(
        gather_rows(state, fold->training_rows, &matrices.training_x, &matrices.training_y, error));
    LW_TRY(gather_rows(state, fold->validation_rows, &matrices.validation_x, &matrices.validation_y,
                       error));
    return state->search->evaluate_fold(state->search->user_data, &matrices, state->squared_errors,
                                        error);
}

lw_status lw_run_grid_search(const lw_fit_request *request, const lw_matrix *x, const lw_matrix *y,
                             lw_grid_search *search, lw_error *error) {
    LW_AUTO(lw_folds_free) lw_folds folds = {0};
    LW_OWNED double *squared_errors =
        lw_alloc_zeroed(search->candidate_count, sizeof *squared_errors);
    if (!squared_errors)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_split_training_set(request, LW_INNER_VALIDATION_FRACTION, &folds, error));
    lw_fold_limits limits = {.max_fold_count = search->max_fold_count,
                             .sufficient_example_count = SUFFICIENT_EXAMPLE_COUNT,
                             .stage_name = request->training_set.stage_name,
                             .stage_detail = "tuning"};
    search_state state = {.search = search, .x = x, .y = y, .squared_errors = squared_errors};
    LW_TRY(lw_run_cross_validation(&folds, limits, evaluate_fold, &state,
                                   request->training_set.context, error));
    for (size_t index = 0; index < search->candidate_count; index++)
        if (squared_errors[index] < squared_errors[search->best_index])
            search->best_index = index;
    search->best_squared_error = squared_errors[search->best_index];
    return LW_OK;
}
