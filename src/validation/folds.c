#include "validation/folds.h"

#include "base/memory.h"
#include "base/statistics.h"

/* One example, with the keys that order the assignment of its group. */
typedef struct {
    size_t row;
    size_t stratum;
    uint64_t random_key; /* equal within a group */
    size_t group;
    double weight; /* the sum over its group's examples of 1 / stratum size */
} sort_entry;

/* The index `fold_count` is a pseudo-fold for the examples that are in no validation set. */
typedef struct {
    sort_entry *entries;
    size_t entry_count;
    size_t fold_count;
    double target_fractions[LW_MAX_FOLDS + 1];
    size_t fold_sizes[LW_MAX_FOLDS + 1];
    size_t *stratum_sizes;   /* [stratum] */
    size_t *assigned_counts; /* [stratum][LW_MAX_FOLDS + 1] */
} fold_assignment;

static int compare_entries(const void *first, const void *second) {
    const sort_entry *a = first;
    const sort_entry *b = second;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    if (a->random_key != b->random_key)
        return a->random_key < b->random_key ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static size_t find_group_end(const fold_assignment *assignment, size_t start) {
    const sort_entry *entries = assignment->entries;
    size_t end = start;
    while (end < assignment->entry_count && entries[end].group == entries[start].group)
        end++;
    return end;
}

/* The groups with the largest weight are the hardest to balance, so they are assigned first. */
static void sort_groups(fold_assignment *assignment) {
    sort_entry *entries = assignment->entries;
    qsort(entries, assignment->entry_count, sizeof *entries, compare_entries);
    for (size_t start = 0, end; start < assignment->entry_count; start = end) {
        end = find_group_end(assignment, start);
        double weight = 0;
        for (size_t i = start; i < end; i++)
            weight += 1.0 / (double)assignment->stratum_sizes[entries[i].stratum];
        for (size_t i = start; i < end; i++)
            entries[i].weight = weight;
    }
    qsort(entries, assignment->entry_count, sizeof *entries, compare_entries);
}

/* Returns the counter of the examples in `fold` that have the stratum of entry `index`. */
static size_t *get_assigned_count(const fold_assignment *assignment, size_t index, size_t fold) {
    return &assignment
                ->assigned_counts[assignment->entries[index].stratum * (LW_MAX_FOLDS + 1) + fold];
}

static size_t get_stratum_size(const fold_assignment *assignment, size_t index) {
    return assignment->stratum_sizes[assignment->entries[index].stratum];
}

/* Returns the fold that is furthest below its target fraction of the strata of the entries from
 * `start` to `end`. The fold's total size breaks ties. */
static size_t find_least_loaded_fold(const fold_assignment *assignment, size_t start, size_t end) {
    size_t best_fold = assignment->fold_count;
    double min_load = INFINITY;
    for (size_t fold = 0; fold <= assignment->fold_count; fold++) {
        double load = 1e-9 * (double)assignment->fold_sizes[fold] / (double)assignment->entry_count;
        for (size_t i = start; i < end; i++) {
            double size = (double)get_stratum_size(assignment, i);
            load += ((double)*get_assigned_count(assignment, i, fold) + 0.5) / (size * size);
        }
        double target_fraction = assignment->target_fractions[fold];
        if (target_fraction > 1e-9 && load / target_fraction < min_load) {
            min_load = load / target_fraction;
            best_fold = fold;
        }
    }
    return best_fold;
}

/* `increment` is 1, or (size_t)-1 to undo. */
static void update_counts(fold_assignment *assignment, size_t start, size_t end, size_t fold,
                          size_t increment) {
    for (size_t i = start; i < end; i++)
        *get_assigned_count(assignment, i, fold) += increment;
    assignment->fold_sizes[fold] += increment * (end - start);
}

static void assign_groups(fold_assignment *assignment, size_t *fold_indices) {
    for (size_t start = 0, end; start < assignment->entry_count; start = end) {
        end = find_group_end(assignment, start);
        size_t fold = find_least_loaded_fold(assignment, start, end);
        update_counts(assignment, start, end, fold, 1);
        bool has_whole_stratum = false;
        for (size_t i = start; i < end; i++)
            has_whole_stratum |=
                *get_assigned_count(assignment, i, fold) == get_stratum_size(assignment, i);
        if (has_whole_stratum) {
            update_counts(assignment, start, end, fold, (size_t)-1);
            fold = assignment->fold_count;
        }
        for (size_t i = start; i < end; i++)
            fold_indices[assignment->entries[i].row] = fold;
    }
}

/* Returns how many folds of `validation_fraction` fit in `total_fraction` of the examples. */
static size_t compute_max_fold_count(double total_fraction, double validation_fraction) {
    return validation_fraction > 0
               ? (size_t)fmin(LW_MAX_FOLDS, total_fraction / validation_fraction + 1e-9)
               : 0;
}

lw_status lw_assign_folds(lw_folds *folds, lw_indices example_indices,
                          lw_split_constraints constraints, double validation_fraction,
                          lw_random random, lw_error *error) {
    size_t row_count = example_indices.count;
    size_t stratum_count = constraints.strata ? constraints.stratum_count : 1;
    LW_OWNED sort_entry *entries = lw_alloc_zeroed(row_count, sizeof *entries);
    LW_OWNED size_t *stratum_sizes = lw_alloc_zeroed(stratum_count, sizeof *stratum_sizes);
    LW_OWNED size_t *assigned_counts =
        lw_alloc_zeroed(stratum_count * (LW_MAX_FOLDS + 1), sizeof *assigned_counts);
    *folds = (lw_folds){.example_indices = example_indices,
                        .fold_indices = lw_alloc_zeroed(row_count, sizeof(size_t))};
    if (!entries || !stratum_sizes || !assigned_counts || !folds->fold_indices)
        return lw_fail_out_of_memory(error);
    size_t fold_count = compute_max_fold_count(1, validation_fraction);
    fold_assignment assignment = {.entries = entries,
                                  .entry_count = row_count,
                                  .fold_count = fold_count,
                                  .stratum_sizes = stratum_sizes,
                                  .assigned_counts = assigned_counts};
    for (size_t fold = 0; fold < fold_count; fold++)
        assignment.target_fractions[fold] = validation_fraction;
    assignment.target_fractions[fold_count] = 1 - validation_fraction * (double)fold_count;
    for (size_t row = 0; row < row_count; row++) {
        size_t example = example_indices.indices[row];
        size_t group = constraints.groups ? constraints.groups[example] : row;
        entries[row] =
            (sort_entry){.row = row,
                         .stratum = constraints.strata ? constraints.strata[example] : 0,
                         .random_key = lw_random_create_stream(random.state, group).state,
                         .group = group};
        stratum_sizes[entries[row].stratum]++;
    }
    sort_groups(&assignment);
    assign_groups(&assignment, folds->fold_indices);
    size_t new_indices[LW_MAX_FOLDS + 1];
    for (size_t fold = 0; fold <= fold_count; fold++)
        new_indices[fold] =
            fold < fold_count && assignment.fold_sizes[fold] ? folds->fold_count++ : LW_NONE;
    for (size_t row = 0; row < row_count; row++)
        folds->fold_indices[row] = new_indices[folds->fold_indices[row]];
    return LW_OK;
}

static bool is_within_period(const double time_span[2], double start_time, double end_time) {
    return time_span[0] >= start_time && time_span[1] <= end_time;
}

lw_status lw_assign_folds_by_time(lw_folds *folds, lw_indices example_indices,
                                  double (*time_spans)[2], double validation_fraction,
                                  lw_error *error) {
    enum { MIN_TRAINING_COUNT = 4 };
    size_t row_count = example_indices.count;
    const size_t *examples = example_indices.indices;
    LW_OWNED double *forecast_times = lw_alloc_zeroed(row_count, sizeof *forecast_times);
    *folds =
        (lw_folds){.example_indices = example_indices,
                   .fold_indices = lw_alloc_zeroed(row_count, sizeof(size_t)),
                   .description = "in chronological order (each fold follows its training set)",
                   .time_spans = time_spans};
    if (!forecast_times || !folds->fold_indices)
        return lw_fail_out_of_memory(error);
    for (size_t row = 0; row < row_count; row++) {
        forecast_times[row] = time_spans[examples[row]][0];
        folds->fold_indices[row] = LW_NONE;
    }
    size_t max_fold_count = compute_max_fold_count(0.7, validation_fraction);
    for (double end_time = INFINITY; folds->fold_count < max_fold_count; folds->fold_count++) {
        double start_time = lw_compute_quantile(
            forecast_times, row_count,
            1 - validation_fraction * (double)(folds->fold_count + 1) + 0.5 / (double)row_count);
        size_t training_count = 0;
        size_t validation_count = 0;
        for (size_t row = 0; row < row_count; row++) {
            training_count += time_spans[examples[row]][1] <= start_time;
            validation_count += is_within_period(time_spans[examples[row]], start_time, end_time);
        }
        if (training_count < MIN_TRAINING_COUNT || !validation_count)
            break;
        for (size_t row = 0; row < row_count; row++)
            if (is_within_period(time_spans[examples[row]], start_time, end_time))
                folds->fold_indices[row] = folds->fold_count;
        folds->start_times[folds->fold_count] = end_time = start_time;
    }
    return LW_OK;
}

void lw_folds_exclude_examples(lw_folds *folds, const bool *is_excluded) {
    for (size_t row = 0; is_excluded && row < folds->example_indices.count; row++)
        if (is_excluded[folds->example_indices.indices[row]])
            folds->fold_indices[row] = LW_NONE;
    size_t new_indices[LW_MAX_FOLDS] = {0};
    size_t fold_count = 0;
    for (size_t fold = 0; fold < folds->fold_count; fold++) {
        folds->start_times[fold_count] = folds->start_times[fold];
        new_indices[fold] = fold_count;
        fold_count += lw_folds_count_examples(folds, fold) > 0;
    }
    folds->fold_count = fold_count;
    for (size_t row = 0; row < folds->example_indices.count; row++)
        if (folds->fold_indices[row] != LW_NONE)
            folds->fold_indices[row] = new_indices[folds->fold_indices[row]];
}

size_t lw_folds_count_examples(const lw_folds *folds, size_t fold_index) {
    size_t example_count = 0;
    for (size_t row = 0; row < folds->example_indices.count; row++)
        example_count += folds->fold_indices[row] == fold_index;
    return example_count;
}

lw_status lw_folds_split_rows(const lw_folds *folds, size_t fold_index, lw_indices *training_rows,
                              lw_indices *validation_rows, lw_error *error) {
    size_t row_count = folds->example_indices.count;
    *training_rows = (lw_indices){.indices = lw_alloc_zeroed(row_count, sizeof(size_t))};
    *validation_rows = (lw_indices){.indices = lw_alloc_zeroed(row_count, sizeof(size_t))};
    if (!training_rows->indices || !validation_rows->indices)
        return lw_fail_out_of_memory(error);
    for (size_t row = 0; row < row_count; row++) {
        size_t example = folds->example_indices.indices[row];
        if (folds->fold_indices[row] == fold_index)
            validation_rows->indices[validation_rows->count++] = row;
        else if (!folds->time_spans ||
                 folds->time_spans[example][1] <= folds->start_times[fold_index])
            training_rows->indices[training_rows->count++] = row;
    }
    return LW_OK;
}

static void convert_rows_to_examples(const lw_folds *folds, lw_indices rows) {
    for (size_t i = 0; i < rows.count; i++)
        rows.indices[i] = folds->example_indices.indices[rows.indices[i]];
}

lw_status lw_folds_split_examples(const lw_folds *folds, size_t fold_index,
                                  lw_indices *training_indices, lw_indices *validation_indices,
                                  lw_error *error) {
    LW_TRY(lw_folds_split_rows(folds, fold_index, training_indices, validation_indices, error));
    convert_rows_to_examples(folds, *training_indices);
    convert_rows_to_examples(folds, *validation_indices);
    return LW_OK;
}

void lw_folds_free(lw_folds *folds) {
    lw_free_pointer(&folds->fold_indices);
}
