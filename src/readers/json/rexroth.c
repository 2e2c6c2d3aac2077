#include "readers/json/rexroth.h"

#include "store/extract.h"

static const char steps_key[] = "tightening steps";
static const char *const channel_names[] = {"torque", "angle", "gradient", "time"};

/* Stores the array `values` in the column `name`, from `first_row` on. Returns false if out of
 * memory. */
static bool store_channel(const lw_token *values, const char *name, size_t first_row,
                          const lw_read_request *request, lw_table *table) {
    lw_column *column = lw_table_find_column(table, name);
    column = column ? column : lw_table_add_column(table, name);
    if (!column)
        return false;
    const lw_token *value = values + 1;
    for (size_t i = 0; i < values->length; i++, value = lw_token_skip_subtree(value))
        if (!lw_store_token(value, request, column, first_row + i))
            return false;
    return true;
}

static lw_status read_step(const lw_token *graph, size_t step_number,
                           const lw_read_request *request, lw_table *table, lw_error *error) {
    size_t first_row = table->row_count;
    const char *previous_channel = NULL;
    for (size_t i = 0; i < LW_COUNT(channel_names); i++) {
        char key[32];
        lw_format_string(key, sizeof key, "%s values", channel_names[i]);
        const lw_token *values = lw_token_find_member(graph, key);
        if (!values || values->kind != LW_JSON_ARRAY)
            continue;
        if (previous_channel && values->length != table->row_count - first_row)
            return lw_fail(error, LW_BAD_DATA,
                           "%s, tightening step %zu: expected %zu %s, as for %s, got %u",
                           table->files[0].path, step_number, table->row_count - first_row, key,
                           previous_channel, values->length);
        if ((!previous_channel && !lw_table_add_rows(table, values->length)) ||
            !store_channel(values, channel_names[i], first_row, request, table))
            return lw_fail_out_of_memory(error);
        previous_channel = channel_names[i];
    }
    return LW_OK;
}

/* Adds the scalar member `name` of `run`, if any, as a string column. Returns false if out of
 * memory. */
static bool add_metadata_column(const lw_token *run, const char *name,
                                const lw_read_request *request, lw_table *table) {
    const lw_token *value =
        name && !lw_table_find_column(table, name) ? lw_token_find_member(run, name) : NULL;
    if (!value || value->kind >= LW_JSON_ARRAY)
        return true;
    lw_column *column = lw_table_add_column(table, name);
    if (!column)
        return false;
    column->is_string_typed = true;
    for (size_t row = 0; row < table->row_count; row++)
        if (!lw_store_token(value, request, column, row))
            return false;
    return true;
}

bool lw_is_rexroth_run(const lw_token *value) {
    const lw_token *steps = lw_token_find_member(value, steps_key);
    return steps && steps->kind == LW_JSON_ARRAY;
}

lw_status lw_read_rexroth(const lw_token *run, const lw_read_request *request, lw_table *table,
                          lw_error *error) {
    const lw_token *steps = lw_token_find_member(run, steps_key);
    size_t step_number = 1;
    for (const lw_token *step = steps + 1; step < lw_token_skip_subtree(steps);
         step = lw_token_skip_subtree(step))
        LW_TRY(
            read_step(lw_token_find_member(step, "graph"), step_number++, request, table, error));
    const lw_token *unit = lw_token_find_member(run, "torque unit");
    lw_column *torque = lw_table_find_column(table, "torque");
    if (unit && unit->kind == LW_JSON_STRING && unit->length && torque &&
        !lw_set_string(&torque->unit, unit->text))
        return lw_fail_out_of_memory(error);
    const char *metadata_names[] = {request->string_columns[0], request->string_columns[1],
                                    request->needs_workpiece ? LW_WORKPIECE_COLUMN : NULL,
                                    request->extra_string_column};
    for (size_t i = 0; i < LW_COUNT(metadata_names); i++)
        if (!add_metadata_column(run, metadata_names[i], request, table))
            return lw_fail_out_of_memory(error);
    return lw_table_set_row_line(table, 0, 0) ? LW_OK : lw_fail_out_of_memory(error);
}
