#include "analysis/data_quality.h"

#include "base/memory.h"
#include "data/classes.h"
#include "data/column_roles.h"
#include "data/input_selection.h"
#include "data/leakage.h"
#include "signal/curve.h"
#include "training/target_leakage.h"

enum { MAX_WARNING_COUNT = 40 };

/* The check_* functions return a warning, JSON null if there is none, or NULL if out of memory. */

static json_t *check_column(const lw_grouping *grouping, const lw_column *column,
                            const lw_column *target, const size_t *class_indices,
                            size_t class_count) {
    const lw_schema schema = {.kind = grouping->id ? LW_INPUT_CURVES : LW_INPUT_ROWS};
    const char *reason;
    if (lw_find_exclusion_reason(&schema, grouping, column, target, class_indices, &reason, NULL) !=
        LW_OK)
        return NULL;
    if (reason)
        return json_sprintf("'%s' %s, so training excludes it unless --inputs names it.",
                            column->name, reason);
    bool is_string = column->type == LW_COLUMN_STRING;
    lw_channel_summary summary =
        lw_summarize_channel(column->cells, is_string ? 0 : grouping->table->row_count);
    if (is_string ? column->strings.count == 1 : summary.min == summary.max)
        return json_sprintf("'%s' is constant, so it carries no information.", column->name);
    return lw_column_determines_target(grouping, column, target, class_indices, class_count)
               ? json_sprintf(LW_TARGET_LEAKAGE_WARNING, column->name)
               : json_null();
}

static json_t *check_duplicates(const lw_grouping *grouping, const lw_column *target) {
    size_t example_count = grouping->example_count;
    LW_AUTO(lw_string_set_free) lw_string_set distinct_hashes = {0};
    LW_OWNED size_t *first_examples = lw_alloc_zeroed(example_count, sizeof *first_examples);
    LW_OWNED uint64_t *hashes = lw_alloc_zeroed(example_count, sizeof *hashes);
    if (!first_examples || !hashes || lw_hash_signals(grouping, target, hashes, NULL) != LW_OK)
        return NULL;
    size_t duplicate_count = 0;
    size_t duplicate_index = 0;
    size_t original_index = 0;
    for (size_t i = 0; i < example_count; i++) {
        size_t previous_count = distinct_hashes.count;
        size_t hash_index =
            lw_string_set_add_bytes(&distinct_hashes, (const char *)&hashes[i], sizeof *hashes);
        if (hash_index == LW_NONE)
            return NULL;
        if (hash_index == previous_count) {
            first_examples[hash_index] = i;
        } else if (hashes[i] && !duplicate_count++) {
            duplicate_index = i;
            original_index = first_examples[hash_index];
        }
    }
    if (!duplicate_count)
        return json_null();
    return json_sprintf("Duplicate %s: %zu; for example, '%s' is a copy of '%s'.",
                        example_count < grouping->table->row_count ? "curves" : "rows",
                        duplicate_count,
                        lw_grouping_get_id(grouping, duplicate_index, (lw_id_buffer){0}),
                        lw_grouping_get_id(grouping, original_index, (lw_id_buffer){0}));
}

static void append_warning(json_t **warnings, json_t *warning) {
    if (!json_is_null(warning))
        lw_json_append(warnings, warning);
}

/* Warns that training would select a default group column, or reject inputs that leak the target.
 */
static lw_status add_role_warnings(const lw_grouping *grouping, const lw_column *target,
                                   const lw_role_config *roles, json_t **warnings) {
    bool has_curves = grouping->example_count < grouping->table->row_count;
    LW_AUTO(lw_schema_free)
    lw_schema schema = {.kind = has_curves ? LW_INPUT_CURVES : LW_INPUT_ROWS,
                        .has_classes = target->type == LW_COLUMN_STRING};
    const lw_column *group = NULL;
    if (!roles->group)
        LW_TRY(lw_find_group_column(grouping, &schema, target, roles, &group, NULL));
    if (group)
        lw_json_append(warnings,
                       json_sprintf("'%s' looks like a workpiece or batch, so training uses "
                                    "it as the group unless --group is specified.",
                                    group->name));
    if (!lw_set_string(&schema.target, target->name))
        return LW_NO_MEMORY;
    lw_status status = lw_select_inputs(&schema, grouping, NULL, NULL, NULL);
    if (status != LW_OK)
        return status == LW_BAD_DATA ? LW_OK : status; /* LW_BAD_DATA: there is no input */
    LW_OWNED bool *is_leaking = lw_alloc_zeroed(schema.input_count, sizeof *is_leaking);
    if (!is_leaking)
        return LW_NO_MEMORY;
    LW_TRY(lw_find_leaking_inputs(grouping, &schema, target, NULL, is_leaking, NULL));
    for (size_t i = 0; i < schema.input_count && json_array_size(*warnings) < MAX_WARNING_COUNT;
         i++)
        if (is_leaking[i] && lw_table_find_column(grouping->table, schema.inputs[i].name) != group)
            lw_json_append(warnings,
                           json_sprintf("'%s' has a flag or code that reveals the target, so "
                                        "training fails unless --inputs is specified.",
                                        schema.inputs[i].name));
    return LW_OK;
}

json_t *lw_find_data_quality_warnings(const lw_grouping *grouping, const lw_column *target,
                                      const lw_role_config *roles) {
    const lw_table *table = grouping->table;
    LW_AUTO(lw_string_set_free) lw_string_set classes = {0};
    LW_OWNED size_t *class_indices =
        lw_alloc_zeroed(target ? target->strings.count : 0, sizeof *class_indices);
    if (!class_indices ||
        (target && lw_assign_classes(table, target, &classes, class_indices, NULL) != LW_OK))
        return NULL;
    json_t *warnings = json_array();
    for (size_t i = 0; i < table->column_count && json_array_size(warnings) < MAX_WARNING_COUNT;
         i++) {
        const lw_column *column = &table->columns[i];
        if (column != target && column != grouping->time && !column->is_string_typed &&
            table->row_count > 1)
            append_warning(&warnings,
                           check_column(grouping, column, target, class_indices, classes.count));
    }
    if (grouping->id || target)
        append_warning(&warnings, check_duplicates(grouping, target));
    if (target && add_role_warnings(grouping, target, roles, &warnings) != LW_OK) {
        json_decref(warnings);
        return NULL;
    }
    return warnings;
}
