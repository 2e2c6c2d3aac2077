#include "training/target_leakage.h"

#include "base/memory.h"
#include "base/statistics.h"
#include "data/classes.h"
#include "signal/curve.h"

enum { MIN_EXAMPLE_COUNT = 12, MAX_SAMPLED_ROWS = 1000 };

typedef struct {
    double min;
    double max;
} value_range;

/* Returns false if either range is empty, which is represented by NAN. */
static bool do_ranges_overlap(value_range a, value_range b) {
    return a.min <= b.max && b.min <= a.max;
}

/* Returns whether no two classes have overlapping ranges in `column`. */
static bool separates_classes(const lw_table *table, const lw_column *column,
                              const lw_column *target, const size_t *class_indices,
                              size_t class_count) {
    value_range ranges[LW_MAX_CLASSES];
    for (size_t label = 0; label < class_count; label++)
        ranges[label] = (value_range){.min = NAN, .max = NAN};
    for (size_t row = 0; row < table->row_count; row++) {
        size_t string_index = lw_cell_get_string_index(target->cells[row]);
        double value = column->cells[row];
        if (string_index == LW_NONE || class_indices[string_index] == LW_NONE ||
            !lw_is_valid_sample(value))
            continue;
        value_range *range = &ranges[class_indices[string_index]];
        range->min = fmin(range->min, value);
        range->max = fmax(range->max, value);
        if (do_ranges_overlap(ranges[0], ranges[1]))
            return false; /* most columns are ruled out within a few curves */
    }
    for (size_t first = 0; first < class_count; first++)
        for (size_t second = first + 1; second < class_count; second++)
            if (do_ranges_overlap(ranges[first], ranges[second]))
                return false;
    return true;
}

static bool is_collinear_with_target(size_t row_count, const lw_column *column,
                                     const lw_column *target) {
    double sampled_values[MAX_SAMPLED_ROWS];
    double sampled_targets[MAX_SAMPLED_ROWS];
    size_t stride = row_count / MAX_SAMPLED_ROWS + 1;
    size_t sample_count = 0;
    for (size_t row = 0; row < row_count; row += stride, sample_count++) {
        sampled_values[sample_count] = column->cells[row];
        sampled_targets[sample_count] = target->cells[row];
    }
    /* The subsample rules out most columns without a pass over all rows. */
    return !(fabs(lw_compute_correlation(sampled_values, sampled_targets, sample_count)) < 0.9) &&
           fabs(lw_compute_correlation(column->cells, target->cells, row_count)) > 0.998;
}

bool lw_column_determines_target(const lw_grouping *grouping, const lw_column *column,
                                 const lw_column *target, const size_t *class_indices,
                                 size_t class_count) {
    if (!target || column->type != LW_COLUMN_NUMERIC || grouping->example_count < MIN_EXAMPLE_COUNT)
        return false;
    if (target->type != LW_COLUMN_STRING)
        return is_collinear_with_target(grouping->table->row_count, column, target);
    return class_count > 1 && class_count <= LW_MAX_CLASSES &&
           4 * class_count <= grouping->example_count &&
           separates_classes(grouping->table, column, target, class_indices, class_count);
}

lw_status lw_warn_target_leakage(const lw_grouping *grouping, const lw_schema *schema,
                                 const lw_column *target, const lw_context *context,
                                 lw_error *error) {
    LW_AUTO(lw_string_set_free) lw_string_set classes = {0};
    LW_OWNED size_t *class_indices = lw_alloc_zeroed(target->strings.count, sizeof *class_indices);
    if (!class_indices)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_assign_classes(grouping->table, target, &classes, class_indices, error));
    for (size_t i = 0; i < schema->input_count; i++) {
        const lw_column *column = lw_table_find_column(grouping->table, schema->inputs[i].name);
        if (lw_column_determines_target(grouping, column, target, class_indices, classes.count))
            lw_log_note(context, LW_TARGET_LEAKAGE_WARNING, column->name);
    }
    return LW_OK;
}
