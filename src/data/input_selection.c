#include "data/input_selection.h"

#include "base/memory.h"
#include "base/statistics.h"
#include "data/categories.h"
#include "data/classes.h"
#include "data/column_roles.h"
#include "data/levels.h"

#include <stdlib.h>
#include <xxhash.h>

enum { MAX_TARGET_CODES = 20, MIN_LEAD_MATCHES = 8 };

/* Tests whether `column` increases by 1 between the rows of every curve, or of the table if each
 * row is an example. */
static bool is_row_counter(const lw_grouping *grouping, const lw_column *column) {
    size_t pair_count = 0;
    for (size_t example = 0; example < grouping->example_count; example++) {
        size_t first = grouping->offsets[example] + (grouping->id || !example);
        for (size_t i = first; i < grouping->offsets[example + 1]; i++, pair_count++)
            if (column->cells[grouping->rows[i]] - column->cells[grouping->rows[i - 1]] != 1)
                return false;
    }
    return pair_count >= 3;
}

/* Tests whether `column` is one integer per curve and increases from curve to curve, as a serial
 * number does. */
static bool is_curve_counter(const lw_grouping *grouping, const lw_column *column) {
    double previous = -INFINITY;
    for (size_t example = 0; example < grouping->example_count; example++) {
        const size_t *rows = lw_grouping_get_rows(grouping, example);
        double number = column->cells[rows[0]];
        if (!(number > previous && number == floor(number)))
            return false;
        for (size_t i = 1; i < lw_grouping_get_row_count(grouping, example); i++)
            if (column->cells[rows[i]] != number)
                return false;
        previous = number;
    }
    return grouping->example_count >= 12 && grouping->example_count < grouping->table->row_count;
}

bool lw_is_named_like_time(const char *name) {
    size_t word_length = strcspn(name, " _-([/");
    return lw_matches_keyword(name, word_length,
                              "time|timestamp|zeit|zeitstempel|uhrzeit|elapsed|date|datum|datetime|"
                              "epoch|时间|日期") ||
           lw_matches_keyword(name, strlen(name),
                              "t|ts|t_s|t_ms|t [s]|t (s)|t [ms]|t (ms)|seconds|ms");
}

static bool is_time_axis(const lw_grouping *grouping, const lw_column *column) {
    if (column->type == LW_COLUMN_TIMESTAMP)
        return true;
    if (!lw_is_named_like_time(column->name))
        return false;
    size_t increase_count = 0;
    for (size_t example = 0; example < grouping->example_count; example++) {
        size_t first = grouping->offsets[example] + (grouping->id || !example);
        for (size_t i = first; i < grouping->offsets[example + 1]; i++) {
            double change = column->cells[grouping->rows[i]] - column->cells[grouping->rows[i - 1]];
            if (change < 0)
                return false;
            increase_count += change > 0;
        }
    }
    /* If each row is an example, a "time" that is often unchanged is a machine setting. */
    return grouping->example_count < grouping->table->row_count
               ? increase_count > 0
               : 2 * increase_count > grouping->example_count;
}

const lw_column *lw_find_time_column(const lw_grouping *grouping) {
    const lw_table *table = grouping->table;
    for (const lw_column *column = table->columns;
         !grouping->time && column < table->columns + table->column_count; column++)
        if (column->type != LW_COLUMN_STRING && is_time_axis(grouping, column))
            return column;
    return grouping->time;
}

static size_t intern_cell(lw_string_set *cells, double cell) {
    return lw_string_set_add_bytes(cells, (const char *)&cell, sizeof cell);
}

/* Tests whether most rows have a distinct string, as with serial numbers and comments. */
static bool has_high_cardinality(const lw_table *table, const lw_column *column) {
    size_t string_count = column->strings.count;
    return string_count > LW_MAX_CLASSES ||
           (string_count > 12 && 2 * string_count > table->row_count);
}

/* Tests whether `column` has an identifier's name, and a distinct integer for most examples. */
static lw_status test_identifier(const lw_grouping *grouping, const lw_column *column,
                                 bool *is_identifier, lw_error *error) {
    LW_AUTO(lw_levels_free) lw_levels levels = {0};
    if (column->type == LW_COLUMN_NUMERIC && lw_is_named_like_identifier(column->name))
        LW_TRY(lw_levels_find(&levels, grouping, column, LW_REDUCE_CONSTANT,
                              grouping->example_count, error));
    *is_identifier = !levels.has_fractions && levels.level_count > 2 &&
                     2 * levels.level_count > grouping->example_count;
    return LW_OK;
}

lw_status lw_hash_signals(const lw_grouping *grouping, const lw_column *target, uint64_t *hashes,
                          lw_error *error) {
    const lw_table *table = grouping->table;
    for (const lw_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        bool is_identifier;
        LW_TRY(test_identifier(grouping, column, &is_identifier, error));
        if (is_identifier || column == target || column->is_string_typed ||
            is_time_axis(grouping, column) || is_row_counter(grouping, column) ||
            is_curve_counter(grouping, column) ||
            (column->type == LW_COLUMN_STRING &&
             (grouping->example_count < table->row_count || has_high_cardinality(table, column))))
            continue;
        for (size_t i = 0; i < grouping->example_count; i++)
            for (size_t step = 0; step < lw_grouping_get_row_count(grouping, i); step++)
                hashes[i] =
                    XXH3_64bits_withSeed(&column->cells[lw_grouping_get_rows(grouping, i)[step]],
                                         sizeof(double), hashes[i]);
    }
    return LW_OK;
}

static lw_status count_distinct_examples(const lw_grouping *grouping, size_t *count,
                                         lw_error *error) {
    LW_AUTO(lw_string_set_free) lw_string_set distinct_hashes = {0};
    LW_OWNED uint64_t *hashes = lw_alloc_zeroed(grouping->example_count, sizeof *hashes);
    LW_TRY(hashes ? lw_hash_signals(grouping, NULL, hashes, error) : lw_fail_out_of_memory(error));
    for (size_t i = 0; i < grouping->example_count; i++)
        if (lw_string_set_add_bytes(&distinct_hashes, (const char *)&hashes[i], sizeof *hashes) ==
            LW_NONE)
            return lw_fail_out_of_memory(error);
    *count = distinct_hashes.count;
    return LW_OK;
}

static double get_interned_cell(const lw_string_set *cells, size_t index) {
    double cell;
    memcpy(&cell, lw_string_set_get(cells, index), sizeof cell);
    return cell;
}

/* Tests whether numbers that map one-to-one to a numeric target are a few integer codes or a
 * monotonic function of it. Any continuous input maps one-to-one if parts are measured repeatedly.
 */
static lw_status test_numeric_codes(const lw_string_set *values, const lw_string_set *targets,
                                    bool *are_codes, lw_error *error) {
    LW_OWNED double *target_values = lw_alloc_zeroed(targets->count, sizeof *target_values);
    bool are_integers = values->count <= MAX_TARGET_CODES;
    for (size_t i = 0; target_values && i < targets->count; i++) {
        target_values[i] = get_interned_cell(targets, i);
        are_integers &= get_interned_cell(values, i) == floor(get_interned_cell(values, i));
    }
    LW_OWNED size_t *order =
        target_values ? lw_argsort_values(target_values, targets->count) : NULL;
    if (!order)
        return lw_fail_out_of_memory(error);
    size_t increase_count = 0;
    for (size_t i = 1; i < values->count; i++)
        increase_count +=
            get_interned_cell(values, order[i]) > get_interned_cell(values, order[i - 1]);
    *are_codes = are_integers || increase_count == 0 || increase_count + 1 == values->count;
    return LW_OK;
}

/* Tests whether the values of `column` and `target` map one-to-one. That is no evidence if the
 * values rarely repeat, or repeat only in duplicate examples. */
static lw_status test_recoding(const lw_grouping *grouping, const lw_column *column,
                               const lw_column *target, const size_t *class_indices, bool is_series,
                               bool *is_recoding, lw_error *error) {
    const lw_table *table = grouping->table;
    LW_AUTO(lw_string_set_free) lw_string_set values = {0};
    LW_AUTO(lw_string_set_free) lw_string_set targets = {0};
    size_t compared_count = 0;
    *is_recoding = false;
    for (size_t row = 0; row < table->row_count; row++) {
        double target_cell = target->cells[row];
        size_t string_index = lw_cell_get_string_index(target_cell);
        if (lw_cell_is_missing(column->cells[row]) || lw_cell_is_missing(target_cell) ||
            (string_index != LW_NONE && class_indices[string_index] == LW_NONE))
            continue;
        size_t value_index = intern_cell(&values, column->cells[row]);
        size_t target_index = intern_cell(
            &targets, string_index == LW_NONE ? target_cell
                                              : lw_encode_string_cell(class_indices[string_index]));
        if (value_index == LW_NONE || target_index == LW_NONE)
            return lw_fail_out_of_memory(error);
        if (value_index != target_index || values.count > 10 * (size_t)LW_MAX_CLASSES)
            return LW_OK;
        compared_count++;
    }
    bool are_codes = values.count > 1 && 2 * values.count <= compared_count;
    if (are_codes && column->type != LW_COLUMN_STRING && target->type != LW_COLUMN_STRING)
        LW_TRY(test_numeric_codes(&values, &targets, &are_codes, error));
    size_t example_count = table->row_count;
    if (are_codes && !is_series)
        LW_TRY(count_distinct_examples(grouping, &example_count, error));
    *is_recoding = are_codes && 2 * values.count <= example_count;
    return LW_OK;
}

/* Tests whether `column` is the target in other units: an affine function of it, up to rounding. */
static bool is_affine_in_target(const lw_table *table, const lw_column *column,
                                const lw_column *target) {
    const double *x = column->cells;
    const double *y = target->cells;
    size_t min_row = LW_NONE;
    size_t max_row = LW_NONE;
    /* Two distant points determine the line, and the first 5000 rows usually contain them. */
    for (size_t row = 0; row < table->row_count && (row < 5000 || min_row == max_row); row++) {
        if (!isfinite(x[row]) || !isfinite(y[row]))
            continue;
        min_row = min_row == LW_NONE || y[row] < y[min_row] ? row : min_row;
        max_row = max_row == LW_NONE || y[row] > y[max_row] ? row : max_row;
    }
    if (min_row == max_row || x[min_row] == x[max_row])
        return false;
    size_t interior_count = 0;
    for (size_t row = 0; row < table->row_count; row++) {
        if (!isfinite(x[row]) || !isfinite(y[row]))
            continue;
        if (!(fabs((x[row] - x[min_row]) / (x[max_row] - x[min_row]) -
                   (y[row] - y[min_row]) / (y[max_row] - y[min_row])) < 1e-9))
            return false;
        interior_count += y[row] != y[min_row] && y[row] != y[max_row];
    }
    return interior_count > 0;
}

/* Tests whether `column` is a series' target shifted up by some rows, which leaves its last rows
 * missing. A column without missing values at its end is known in advance, as a set point is. */
static bool leads_target(const lw_grouping *grouping, const lw_column *column,
                         const lw_column *target) {
    size_t match_count = 0;
    for (size_t series = 0; series < grouping->example_count; series++) {
        const size_t *rows = lw_grouping_get_rows(grouping, series);
        size_t row_count = lw_grouping_get_row_count(grouping, series);
        size_t shift = 0;
        while (shift < row_count && isnan(column->cells[rows[row_count - 1 - shift]]))
            shift++;
        for (size_t i = 0; i + shift < row_count; i++) {
            double difference = column->cells[rows[i]] - target->cells[rows[i + shift]];
            if (!shift || fabs(difference) > 0)
                return false;
            match_count += difference == 0;
        }
    }
    return match_count >= MIN_LEAD_MATCHES;
}

static bool is_all_missing(const lw_table *table, const lw_column *column) {
    for (size_t row = 0; row < table->row_count; row++)
        if (!lw_cell_is_missing(column->cells[row]))
            return false;
    return true;
}

lw_status lw_find_exclusion_reason(const lw_schema *schema, const lw_grouping *grouping,
                                   const lw_column *column, const lw_column *target,
                                   const size_t *class_indices, const char **reason,
                                   lw_error *error) {
    *reason = is_all_missing(grouping->table, column) ? "has only missing values"
              : is_time_axis(grouping, column)        ? "is a time axis"
              : is_row_counter(grouping, column)      ? "counts rows"
              : schema->kind == LW_INPUT_CURVES && is_curve_counter(grouping, column)
                  ? "is a serial number of the curves"
                  : NULL;
    if (*reason)
        return LW_OK;
    bool is_identifier;
    bool restates_target = target && is_affine_in_target(grouping->table, column, target);
    LW_TRY(test_identifier(grouping, column, &is_identifier, error));
    if (target && !restates_target)
        LW_TRY(test_recoding(grouping, column, target, class_indices,
                             schema->kind == LW_INPUT_SERIES, &restates_target, error));
    if (is_identifier)
        *reason = "is an identifier";
    else if (restates_target)
        *reason = "restates the target";
    else if (target && schema->kind == LW_INPUT_SERIES && leads_target(grouping, column, target))
        *reason = "contains future values of the target";
    else if (column->type == LW_COLUMN_STRING && schema->kind != LW_INPUT_ROWS)
        *reason = "contains strings";
    else if (column->type == LW_COLUMN_STRING && has_high_cardinality(grouping->table, column))
        *reason = "has too many distinct strings to be categorical";
    return LW_OK;
}

static lw_status add_input(lw_schema *schema, const lw_table *table, const lw_column *column,
                           const lw_role_config *config, lw_error *error) {
    lw_input *input = &schema->inputs[schema->input_count++];
    if (!lw_set_string(&input->name, column->name) || !lw_set_string(&input->unit, column->unit))
        return lw_fail_out_of_memory(error);
    bool is_listed = config->categories && lw_list_contains_name(config->categories, column->name);
    if (schema->kind != LW_INPUT_ROWS || (column->type != LW_COLUMN_STRING && !is_listed))
        return LW_OK;
    LW_OWNED double *codes = lw_alloc_zeroed(table->row_count, sizeof *codes);
    return codes ? lw_encode_categories(table, column, &input->categories, true, codes, error)
                 : lw_fail_out_of_memory(error);
}

static const lw_column *find_role_column(const lw_table *table, const char *role) {
    return role ? lw_table_find_column(table, role) : NULL;
}

/* Splits the next name from the comma-separated `*list`, as strsep does; returns NULL at its end. A
 * column name may itself contain commas, so the longest run of items that names a column is one
 * name. */
static char *split_column_name(const lw_table *table, char **list) {
    char *name = *list + strspn(*list, ",");
    char *name_end = name + strcspn(name, ",");
    for (char *end = name_end; *end;) {
        end += 1 + strcspn(end + 1, ",");
        char separator = *end;
        *end = '\0';
        name_end = lw_table_find_column(table, name) ? end : name_end;
        *end = separator;
        if (end - name > (ptrdiff_t)sizeof(lw_short_string))
            break;
    }
    *list = name_end + (*name_end == ',');
    *name_end = '\0';
    return *name ? name : NULL;
}

static lw_status add_specified_inputs(lw_schema *schema, const lw_table *table,
                                      const lw_role_config *config, lw_error *error) {
    LW_OWNED char *names = lw_copy_string(config->inputs);
    LW_OWNED bool *is_selected = lw_alloc_zeroed(table->column_count, sizeof *is_selected);
    if (!names || !is_selected)
        return lw_fail_out_of_memory(error);
    for (char *remainder = names, *name; (name = split_column_name(table, &remainder));) {
        const lw_column *column;
        LW_TRY(lw_table_require_column(table, name, &column, error));
        if (schema->kind == LW_INPUT_SERIES && column == find_role_column(table, schema->target))
            continue; /* it is always the first input */
        if (column->is_string_typed || column == find_role_column(table, schema->target))
            return lw_fail(error, LW_BAD_CALL,
                           "invalid --inputs: column '%s' is the target, id or group, so it cannot "
                           "be an input",
                           column->name);
        if (is_selected[column - table->columns])
            return lw_fail(error, LW_BAD_CALL,
                           "invalid --inputs: duplicate column '%s'; expected each column once",
                           column->name);
        is_selected[column - table->columns] = true;
        LW_TRY(add_input(schema, table, column, config, error));
    }
    return LW_OK;
}

static lw_status add_default_inputs(lw_schema *schema, const lw_grouping *grouping,
                                    const lw_role_config *config, const lw_context *context,
                                    lw_error *error) {
    const lw_table *table = grouping->table;
    const lw_column *target = find_role_column(table, schema->target);
    LW_AUTO(lw_string_set_free) lw_string_set classes = {0};
    LW_OWNED size_t *class_indices =
        lw_alloc_zeroed(target ? target->strings.count : 0, sizeof *class_indices);
    if (!class_indices)
        return lw_fail_out_of_memory(error);
    if (target)
        LW_TRY(lw_assign_classes(table, target, &classes, class_indices, error));
    for (const lw_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (column->is_string_typed && column != grouping->id && !schema->id &&
            !schema->is_case_base && lw_is_same_name(column->name, "id"))
            lw_log_note(context, "excluded the column '%s', which identifies rows", column->name);
        if (column == target || column == grouping->time || column->is_string_typed ||
            column->source != LW_SOURCE_CELLS)
            continue;
        const char *reason;
        LW_TRY(lw_find_exclusion_reason(schema, grouping, column, target, class_indices, &reason,
                                        error));
        if (reason)
            lw_log_note(context, "excluded the column '%s', which %s", column->name, reason);
        else
            LW_TRY(add_input(schema, table, column, config, error));
    }
    return LW_OK;
}

static lw_status check_category_columns(const lw_table *table, const char *list, lw_error *error) {
    LW_OWNED char *names = lw_copy_string(list);
    if (!names)
        return lw_fail_out_of_memory(error);
    const lw_column *column;
    for (char *remainder = names, *name; (name = split_column_name(table, &remainder));)
        LW_TRY(lw_table_require_column(table, name, &column, error));
    return LW_OK;
}

lw_status lw_select_inputs(lw_schema *schema, const lw_grouping *grouping,
                           const lw_role_config *config, const lw_context *context,
                           lw_error *error) {
    const lw_table *table = grouping->table;
    const lw_role_config unspecified = {0};
    config = config ? config : &unspecified;
    schema->inputs = lw_alloc_zeroed(table->column_count, sizeof *schema->inputs);
    if (!schema->inputs)
        return lw_fail_out_of_memory(error);
    if (schema->kind == LW_INPUT_SERIES && find_role_column(table, schema->target))
        LW_TRY(add_input(schema, table, find_role_column(table, schema->target), config, error));
    LW_TRY(config->inputs ? add_specified_inputs(schema, table, config, error)
                          : add_default_inputs(schema, grouping, config, context, error));
    if (!schema->input_count)
        return lw_fail(error, LW_BAD_DATA,
                       "%s has no usable input column; expected at least 1 numeric column without "
                       "another role",
                       table->files[0].path);
    return config->categories ? check_category_columns(table, config->categories, error) : LW_OK;
}
