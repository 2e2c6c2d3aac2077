#include "station/core/readings.h"

#include "base/memory.h"
#include "data/input_selection.h"

#include <string.h>

static const lw_column *find_sequence_column(const lw_table *table) {
    const lw_column *time = NULL;
    for (const lw_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (lw_matches_keyword(column->name, strlen(column->name),
                               "sequence|sequence_number|seq|step|cycle"))
            return column;
        if (!time && (column->type == LW_COLUMN_TIMESTAMP || lw_is_named_like_time(column->name)))
            time = column;
    }
    return time;
}

bool lw_are_readings_identified(const lw_grouping *grouping, size_t series_index) {
    const lw_column *sequence = find_sequence_column(grouping->table);
    const size_t *rows = lw_grouping_get_rows(grouping, series_index);
    for (size_t i = 0; sequence && i < lw_grouping_get_row_count(grouping, series_index); i++)
        if (lw_cell_is_missing(sequence->cells[rows[i]]))
            return false;
    return sequence != NULL;
}

bool lw_add_reading_keys(const lw_table *table, size_t first_row, const lw_schema *schema,
                         lw_string_set *keys) {
    const lw_column *target = lw_table_find_column(table, schema->target);
    const lw_column *sequence = schema->time ? lw_table_find_column(table, schema->time) : NULL;
    sequence = sequence ? sequence : find_sequence_column(table);
    for (size_t row = first_row; target && row < table->row_count; row++) {
        bool is_numbered = sequence && !lw_cell_is_missing(sequence->cells[row]);
        double key[] = {is_numbered, is_numbered ? sequence->cells[row] : (double)row,
                        target->cells[row]};
        if (!lw_cell_is_missing(target->cells[row]) &&
            lw_string_set_add_bytes(keys, (const char *)key, sizeof key) == LW_NONE)
            return false;
    }
    return true;
}

lw_status lw_drop_duplicate_readings(lw_table *table, const lw_schema *roles, lw_error *error) {
    const lw_column *sequence = find_sequence_column(table);
    const lw_column *machine = lw_table_find_column(table, roles->id ? roles->id : "id");
    const lw_column *target = lw_table_find_column(table, roles->target);
    if (!sequence || !machine || !target || sequence == target)
        return LW_OK;
    LW_AUTO(lw_string_set_free) lw_string_set keys = {0};
    LW_OWNED bool *is_kept = lw_alloc_zeroed(table->row_count, sizeof *is_kept);
    if (!is_kept)
        return lw_fail_out_of_memory(error);
    for (size_t row = 0; row < table->row_count; row++) {
        double key[] = {machine->cells[row], sequence->cells[row], target->cells[row]};
        size_t key_count = keys.count;
        size_t key_index = lw_string_set_add_bytes(&keys, (const char *)key, sizeof key);
        if (key_index == LW_NONE)
            return lw_fail_out_of_memory(error);
        is_kept[row] = key_index == key_count || lw_cell_is_missing(sequence->cells[row]);
    }
    return keys.count == table->row_count || lw_table_filter_rows(table, is_kept)
               ? LW_OK
               : lw_fail_out_of_memory(error);
}
