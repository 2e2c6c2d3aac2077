#include "validation/splitter.h"

#include "base/memory.h"
#include "data/target_values.h"

/* A target is a set of reference values if it has so many values, with this mean repeat count. A
 * linear fit needs two values in the training set. */
enum { MIN_REFERENCE_VALUES = 3, MAX_REFERENCE_VALUES = 20, MIN_REPEAT_COUNT = 3 };

static lw_status assign_constrained_folds(const lw_split_request *request,
                                          lw_split_constraints constraints, lw_folds *folds,
                                          lw_error *error) {
    return lw_assign_folds(folds, request->indices, constraints, request->validation_fraction,
                           request->random, error);
}

static lw_status assign_class_folds(const lw_split_request *request, lw_folds *folds,
                                    lw_error *error) {
    const lw_examples *examples = request->examples;
    lw_split_constraints constraints = {.groups = examples->groups,
                                        .strata = examples->labels,
                                        .stratum_count = request->schema->classes.count};
    LW_TRY(assign_constrained_folds(request, constraints, folds, error));
    if (examples->has_split_groups)
        folds->description =
            "grouped, but split within the group for a class that has only one group";
    return LW_OK;
}

static lw_status assign_quantile_folds(const lw_split_request *request, lw_folds *folds,
                                       lw_error *error) {
    const lw_examples *examples = request->examples;
    size_t example_count = request->indices.count;
    size_t bin_count = request->schema->group ? 1 : lw_min(10, example_count / 20 + 1);
    LW_OWNED size_t *order = lw_argsort_by_target(examples, request->indices);
    LW_OWNED size_t *bins = lw_alloc_zeroed(examples->count, sizeof *bins);
    if (!order || !bins)
        return lw_fail_out_of_memory(error);
    for (size_t rank = 0; rank < example_count; rank++)
        bins[request->indices.indices[order[rank]]] = rank * bin_count / example_count;
    lw_split_constraints constraints = {
        .groups = examples->groups, .strata = bins, .stratum_count = bin_count};
    return assign_constrained_folds(request, constraints, folds, error);
}

/* Where only fold 0 is used, it must test interpolation, so it gets neither extreme value. */
static void move_interior_fold_first(lw_folds *folds, const size_t *value_ranks,
                                     size_t value_count) {
    size_t *fold_indices = folds->fold_indices;
    bool has_extreme_value[LW_MAX_FOLDS] = {0};
    for (size_t row = 0; row < folds->example_indices.count; row++)
        if (fold_indices[row] != LW_NONE)
            has_extreme_value[fold_indices[row]] |=
                value_ranks[folds->example_indices.indices[row]] % (value_count - 1) == 0;
    size_t interior_fold = 0;
    while (interior_fold < folds->fold_count && has_extreme_value[interior_fold])
        interior_fold++;
    if (interior_fold == folds->fold_count)
        return;
    for (size_t row = 0; row < folds->example_indices.count; row++)
        if (fold_indices[row] == interior_fold || fold_indices[row] == 0)
            fold_indices[row] = interior_fold - fold_indices[row];
}

static lw_status assign_reference_value_folds(const lw_split_request *request, lw_folds *folds,
                                              lw_error *error) {
    LW_OWNED size_t *value_ranks = NULL;
    size_t value_count;
    LW_TRY(lw_rank_target_values(request->examples, request->indices, &value_ranks, &value_count,
                                 error));
    if (request->schema->group || value_count < MIN_REFERENCE_VALUES ||
        value_count > MAX_REFERENCE_VALUES ||
        request->indices.count < MIN_REPEAT_COUNT * value_count)
        return assign_quantile_folds(request, folds, error);
    LW_TRY(lw_assign_folds(folds, request->indices, (lw_split_constraints){.groups = value_ranks},
                           fmin(request->validation_fraction, 1.0 / 3), request->random, error));
    move_interior_fold_first(folds, value_ranks, value_count);
    folds->description = "grouped by target value";
    return LW_OK;
}

static lw_status assign_series_folds(const lw_split_request *request, lw_folds *folds,
                                     lw_error *error) {
    const lw_examples *examples = request->examples;
    if (examples->time_spans)
        return lw_assign_folds_by_time(folds, request->indices, examples->time_spans,
                                       request->validation_fraction, error);
    LW_TRY(assign_constrained_folds(request, (lw_split_constraints){.groups = examples->groups},
                                    folds, error));
    folds->description = request->schema->group ? NULL : "grouped by series";
    return LW_OK;
}

const lw_splitter lw_class_splitter = {.assign_folds = assign_class_folds};
const lw_splitter lw_quantile_splitter = {.assign_folds = assign_quantile_folds};
const lw_splitter lw_reference_value_splitter = {.assign_folds = assign_reference_value_folds};
const lw_splitter lw_series_splitter = {.assign_folds = assign_series_folds};
