/* The labels, numeric targets and groups of examples; declared in data/examples.h. */
#include "base/memory.h"
#include "data/classes.h"
#include "data/examples.h"

/* Writes the value that all non-missing cells of an example must share: the entry of
 * `class_indices` for their string. Writes LW_NONE if all are missing. */
static lw_status read_constant_label(const lw_grouping *grouping, size_t example,
                                     const lw_column *column, const size_t *class_indices,
                                     size_t *result, lw_error *error) {
    const size_t *rows = lw_grouping_get_rows(grouping, example);
    size_t previous_row = 0;
    *result = LW_NONE;
    for (size_t i = 0; i < lw_grouping_get_row_count(grouping, example); i++) {
        size_t string_index = lw_cell_get_string_index(column->cells[rows[i]]);
        size_t value = string_index == LW_NONE ? LW_NONE : class_indices[string_index];
        if (value == LW_NONE || value == *result)
            continue;
        if (*result != LW_NONE)
            return lw_fail(error, LW_BAD_DATA,
                           "%s: the value changes from '%s' to '%s' within the curve '%s'; "
                           "expected one value per curve",
                           lw_table_format_location(grouping->table, rows[i], column).text,
                           lw_format_cell(column, previous_row).text,
                           lw_format_cell(column, rows[i]).text,
                           lw_grouping_get_id(grouping, example, (lw_id_buffer){0}));
        *result = value;
        previous_row = rows[i];
    }
    return LW_OK;
}

static lw_status read_labels(lw_examples *examples, const lw_grouping *grouping,
                             const lw_schema *schema, const lw_column *target, lw_error *error) {
    LW_OWNED size_t *class_indices = lw_alloc_zeroed(target->strings.count, sizeof *class_indices);
    examples->labels = lw_alloc_zeroed(examples->count, sizeof *examples->labels);
    if (!class_indices || !examples->labels ||
        !lw_string_set_add_all(&examples->classes, &schema->classes))
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_assign_classes(grouping->table, target, &examples->classes, class_indices, error));
    if (examples->classes.count > LW_MAX_CLASSES)
        return lw_fail(
            error, LW_BAD_DATA,
            "the target '%s' has %zu distinct labels, which exceeds the limit of %d classes",
            target->name, examples->classes.count, LW_MAX_CLASSES);
    for (size_t i = 0; i < examples->count; i++)
        LW_TRY(
            read_constant_label(grouping, i, target, class_indices, &examples->labels[i], error));
    return LW_OK;
}

static lw_status read_numeric_target(const lw_grouping *grouping, size_t example,
                                     const lw_column *target, double *value, lw_error *error) {
    const size_t *rows = lw_grouping_get_rows(grouping, example);
    *value = NAN;
    for (size_t i = 0; i < lw_grouping_get_row_count(grouping, example); i++) {
        double cell = target->cells[rows[i]];
        if (lw_cell_get_string_index(cell) != LW_NONE)
            return lw_fail(error, LW_BAD_DATA, "%s: '%s' is not a number%s",
                           lw_table_format_location(grouping->table, rows[i], target).text,
                           lw_format_cell(target, rows[i]).text,
                           target->type == LW_COLUMN_STRING ? "; for classes, use the job classify"
                                                            : "");
        if (!lw_is_valid_sample(cell))
            continue;
        if (!isnan(*value) && cell != *value)
            return lw_fail(error, LW_BAD_DATA,
                           "%s: the target changes from %.10g to %.10g within the curve '%s'; "
                           "expected one value per curve",
                           lw_table_format_location(grouping->table, rows[i], target).text, *value,
                           cell, lw_grouping_get_id(grouping, example, (lw_id_buffer){0}));
        *value = cell;
    }
    return LW_OK;
}

static lw_status read_numeric_targets(lw_examples *examples, const lw_grouping *grouping,
                                      const lw_column *target, lw_error *error) {
    examples->output_count = 1;
    examples->targets = lw_alloc_zeroed(examples->count, sizeof *examples->targets);
    if (!examples->targets)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < examples->count; i++)
        LW_TRY(read_numeric_target(grouping, i, target, &examples->targets[i], error));
    return LW_OK;
}

/* Group names are compared as class labels are. An example without a group forms its own. */
static lw_status read_groups(lw_examples *examples, const lw_grouping *grouping,
                             const lw_column *group, lw_error *error) {
    LW_AUTO(lw_string_set_free) lw_string_set names = {0};
    LW_OWNED size_t *group_indices = lw_alloc_zeroed(group->strings.count, sizeof *group_indices);
    examples->groups = lw_alloc_zeroed(examples->count, sizeof *examples->groups);
    if (!group_indices || !examples->groups)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_assign_classes(grouping->table, group, &names, group_indices, error));
    for (size_t i = 0; i < examples->count; i++) {
        LW_TRY(read_constant_label(grouping, i, group, group_indices, &examples->groups[i], error));
        if (examples->groups[i] == LW_NONE)
            examples->groups[i] = names.count + i;
    }
    return LW_OK;
}

lw_status lw_examples_read_targets(lw_examples *examples, const lw_grouping *grouping,
                                   const lw_schema *schema, const lw_column *target,
                                   const lw_column *group, lw_error *error) {
    for (size_t i = 0; schema->kind == LW_INPUT_ROWS && i < examples->count; i++)
        if (examples->curves[i].step_count > 1)
            return lw_fail(error, LW_BAD_DATA, "%s", examples->read_errors[i]);
    if (target && schema->has_classes)
        LW_TRY(read_labels(examples, grouping, schema, target, error));
    else if (target && schema->kind != LW_INPUT_SERIES)
        LW_TRY(read_numeric_targets(examples, grouping, target, error));
    return group ? read_groups(examples, grouping, group, error) : LW_OK;
}

lw_status lw_examples_map_to_one_class(lw_examples *examples, const lw_schema *schema,
                                       const char *conforming_label, lw_error *error) {
    bool is_used[LW_MAX_CLASSES] = {0};
    for (size_t i = 0; i < examples->count; i++)
        if (examples->labels[i] != LW_NONE)
            is_used[examples->labels[i]] = true;
    LW_AUTO(lw_string_set_free) lw_string_set used_labels = {0};
    LW_AUTO(lw_buffer_free) lw_buffer names = {0};
    for (size_t i = 0; i < examples->classes.count; i++) {
        if (is_used[i] &&
            lw_string_set_add(&used_labels, lw_string_set_get(&examples->classes, i)) == LW_NONE)
            return lw_fail_out_of_memory(error);
        if (is_used[i])
            lw_buffer_append_list_item(&names, lw_string_set_get(&examples->classes, i));
    }
    size_t used_index = is_used[0] && !conforming_label
                            ? 0
                            : lw_find_conforming_class(&used_labels, conforming_label);
    bool may_lack_label =
        conforming_label && lw_find_class(&schema->classes, conforming_label) == 0;
    if (used_index == LW_NONE && used_labels.count && !may_lack_label)
        return lw_fail(error, LW_BAD_CALL,
                       "no example has the conforming label '%s'; specify it with --ok, or specify "
                       "--ok %s if all parts are nonconforming. The labels are: %s",
                       conforming_label ? conforming_label : lw_string_set_get(&schema->classes, 0),
                       lw_string_set_get(&schema->classes, 0), lw_buffer_get_string(&names));
    size_t conforming_class =
        used_index == LW_NONE
            ? LW_NONE
            : lw_string_set_find(&examples->classes, lw_string_set_get(&used_labels, used_index));
    for (size_t i = 0; i < examples->count; i++)
        if (examples->labels[i] != LW_NONE)
            examples->labels[i] = examples->labels[i] != conforming_class;
    lw_string_set_free(&examples->classes);
    return lw_string_set_add_all(&examples->classes, &schema->classes)
               ? LW_OK
               : lw_fail_out_of_memory(error);
}
