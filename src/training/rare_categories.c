#include "training/rare_categories.h"

#include "base/statistics.h"
#include "features/table_features.h"
#include "training/input_checks/input_ranges.h"

static double *get_cell(const lw_examples *examples, size_t example, size_t column) {
    return (double *)lw_curve_get_channel(&examples->curves[example], column);
}

/* Marks the most frequent of the `category_count` categories in `is_frequent`. A lower index breaks
 * a tie. */
static lw_status find_frequent_categories(const lw_examples *examples, lw_indices indices,
                                          size_t column, size_t category_count, bool *is_frequent,
                                          lw_error *error) {
    LW_OWNED double *negated_counts = lw_alloc_zeroed(category_count, sizeof *negated_counts);
    if (!negated_counts)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < indices.count; i++) {
        double category = *get_cell(examples, indices.indices[i], column);
        if (category >= 0)
            negated_counts[(size_t)category]--;
    }
    LW_OWNED size_t *order = lw_argsort_values(negated_counts, category_count);
    if (!order)
        return lw_fail_out_of_memory(error);
    for (size_t rank = 0; rank < LW_MAX_ENCODED_CATEGORIES; rank++)
        is_frequent[order[rank]] = true;
    return LW_OK;
}

/* The remaining categories keep their order. */
static lw_status filter_categories(lw_input *input, lw_examples *examples, lw_indices indices,
                                   size_t column, lw_error *error) {
    size_t category_count = input->categories.count;
    LW_OWNED bool *is_frequent = lw_alloc_zeroed(category_count, sizeof *is_frequent);
    LW_OWNED double *new_values = lw_alloc_zeroed(category_count, sizeof *new_values);
    if (!is_frequent || !new_values)
        return lw_fail_out_of_memory(error);
    LW_TRY(find_frequent_categories(examples, indices, column, category_count, is_frequent, error));
    LW_AUTO(lw_string_set_free) lw_string_set old_categories = input->categories;
    input->categories = (lw_string_set){0};
    for (size_t i = 0; i < category_count; i++) {
        new_values[i] = is_frequent[i] ? (double)input->categories.count : -1;
        if (is_frequent[i] &&
            lw_string_set_add(&input->categories, lw_string_set_get(&old_categories, i)) == LW_NONE)
            return lw_fail_out_of_memory(error);
    }
    for (size_t example = 0; example < examples->count; example++) {
        double *cell = get_cell(examples, example, column);
        if (*cell >= 0)
            *cell = new_values[(size_t)*cell];
    }
    return LW_OK;
}

lw_status lw_remove_rare_categories(lw_schema *schema, lw_examples *examples, lw_indices indices,
                                    const lw_context *context, lw_error *error) {
    bool has_changed = false;
    for (size_t column = 0; column < schema->input_count; column++) {
        lw_input *input = &schema->inputs[column];
        if (input->categories.count <= LW_MAX_ENCODED_CATEGORIES)
            continue;
        lw_log_note(context,
                    "the column '%s' has %zu categories, of which the model uses the %d most "
                    "frequent; a row with any other is predicted as unsure",
                    input->name, input->categories.count, LW_MAX_ENCODED_CATEGORIES);
        LW_TRY(filter_categories(input, examples, indices, column, error));
        has_changed = true;
    }
    return has_changed ? lw_fit_input_ranges(schema, examples, indices, error) : LW_OK;
}
