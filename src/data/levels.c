#include "data/levels.h"

#include "base/memory.h"
#include "data/classes.h"

typedef struct {
    const lw_grouping *grouping;
    const lw_column *column;
    const double *canonical_cells; /* one per string of the column; NULL keeps the cells */
} cell_source;

static double get_cell(const cell_source *source, size_t example, size_t step) {
    double cell = source->column->cells[lw_grouping_get_rows(source->grouping, example)[step]];
    size_t string_index = lw_cell_get_string_index(cell);
    if (string_index != LW_NONE)
        return source->canonical_cells ? source->canonical_cells[string_index] : cell;
    return cell == 0 ? 0 : cell; /* -0 and 0 are one level */
}

static bool are_equal_cells(double a, double b) {
    return isnan(a) ? isnan(b) && lw_cell_get_string_index(a) == lw_cell_get_string_index(b)
                    : a == b;
}

/* Returns the first or last non-missing cell of an example, after skipping `skip_count` of them. */
static double get_end_cell(const cell_source *source, size_t example, bool from_end,
                           size_t skip_count) {
    size_t step_count = lw_grouping_get_row_count(source->grouping, example);
    for (size_t i = 0; i < step_count; i++) {
        double cell = get_cell(source, example, from_end ? step_count - 1 - i : i);
        if (!lw_cell_is_missing(cell) && !skip_count--)
            return cell;
    }
    return NAN;
}

/* Returns false if `reduction` is LW_REDUCE_CONSTANT and the example has several values. */
static bool reduce_example(const cell_source *source, size_t example, lw_reduction reduction,
                           double *value) {
    bool from_end = reduction == LW_REDUCE_LAST || reduction == LW_REDUCE_SECOND_LAST;
    *value = get_end_cell(source, example, from_end,
                          reduction == LW_REDUCE_SECOND || reduction == LW_REDUCE_SECOND_LAST);
    if (from_end || reduction == LW_REDUCE_FIRST || reduction == LW_REDUCE_SECOND)
        return true;
    double previous = *value;
    for (size_t step = 1; step < lw_grouping_get_row_count(source->grouping, example); step++) {
        double cell = get_cell(source, example, step);
        if (lw_cell_is_missing(cell) || are_equal_cells(cell, previous))
            continue;
        if (reduction == LW_REDUCE_CONSTANT)
            return false;
        *value = reduction == LW_REDUCE_MAX ? fmax(*value, cell) : *value + cell;
        previous = cell;
    }
    return true;
}

/* Maps each string to the first string of its class, and a missing label to NAN. */
static lw_status find_canonical_cells(const lw_table *table, const lw_column *column, double *cells,
                                      lw_error *error) {
    size_t string_count = column->strings.count;
    LW_AUTO(lw_string_set_free) lw_string_set classes = {0};
    LW_OWNED size_t *class_indices = lw_alloc_zeroed(string_count, 2 * sizeof *class_indices);
    if (!class_indices)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_assign_classes(table, column, &classes, class_indices, error));
    size_t *first_strings = class_indices + string_count;
    for (size_t i = string_count; i--;)
        if (class_indices[i] != LW_NONE)
            first_strings[class_indices[i]] = i;
    for (size_t i = 0; i < string_count; i++)
        cells[i] = class_indices[i] == LW_NONE
                       ? NAN
                       : lw_encode_string_cell(first_strings[class_indices[i]]);
    return LW_OK;
}

lw_status lw_levels_find(lw_levels *levels, const lw_grouping *grouping, const lw_column *column,
                         lw_reduction reduction, size_t max_level_count, lw_error *error) {
    LW_AUTO(lw_string_set_free) lw_string_set values = {0};
    LW_OWNED double *canonical_cells = lw_alloc_zeroed(
        column->is_string_typed ? column->strings.count : 0, sizeof *canonical_cells);
    lw_levels_free(levels);
    levels->levels =
        lw_alloc_zeroed(lw_min(max_level_count, grouping->example_count), sizeof *levels->levels);
    levels->level_indices = lw_alloc_zeroed(grouping->example_count, sizeof *levels->level_indices);
    if (!canonical_cells || !levels->levels || !levels->level_indices)
        return lw_fail_out_of_memory(error);
    if (column->is_string_typed)
        LW_TRY(find_canonical_cells(grouping->table, column, canonical_cells, error));
    cell_source source = {.grouping = grouping,
                          .column = column,
                          .canonical_cells = column->is_string_typed ? canonical_cells : NULL};
    for (size_t i = 0; i < grouping->example_count; i++) {
        double value;
        if (!reduce_example(&source, i, reduction, &value))
            return LW_OK;
        levels->level_indices[i] = LW_NONE;
        if (lw_cell_is_missing(value))
            continue;
        size_t index = lw_string_set_add_bytes(&values, (const char *)&value, sizeof value);
        if (index == LW_NONE)
            return lw_fail_out_of_memory(error);
        if (index == max_level_count)
            return LW_OK;
        levels->level_indices[i] = index;
        levels->levels[index] =
            (lw_level){.value = value, .example_count = levels->levels[index].example_count + 1};
        levels->example_count++;
        levels->has_fractions |= !isnan(value) && value != floor(value);
    }
    levels->level_count = values.count;
    return LW_OK;
}

lw_status lw_levels_find_conforming(const lw_levels *levels, const lw_column *column,
                                    const char *name, size_t *level_index, lw_error *error) {
    LW_AUTO(lw_string_set_free) lw_string_set names = {0};
    for (size_t i = 0; i < levels->level_count; i++) {
        lw_column one_cell = *column;
        one_cell.cells = &levels->levels[i].value;
        lw_short_string level_name = lw_format_cell(&one_cell, 0);
        if (!lw_string_set_append(&names, level_name.text, strlen(level_name.text)))
            return lw_fail_out_of_memory(error);
    }
    *level_index = lw_find_conforming_class(&names, name);
    return LW_OK;
}

size_t lw_levels_get_max_size(const lw_levels *levels) {
    size_t max_size = 0;
    for (size_t i = 0; i < levels->level_count; i++)
        max_size = lw_max(max_size, levels->levels[i].example_count);
    return max_size;
}

void lw_levels_free(lw_levels *levels) {
    lw_free_pointer(&levels->levels);
    lw_free_pointer(&levels->level_indices);
    *levels = (lw_levels){0};
}
