#include "cases/case_base.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/statistics.h"
#include "data/categories.h"
#include "data/classes.h"
#include "signal/curve.h"

#include <stdlib.h>

static void free_index(lw_case_base *cases) {
    lw_free_pointer(&cases->row_indices);
    lw_free_pointer(&cases->class_offsets);
    lw_free_pointer(&cases->class_indices);
    lw_free_pointer(&cases->values);
    lw_free_pointer(&cases->quantiles);
}

float lw_normalize_case_value(const lw_input *input, double raw_value) {
    if (!lw_is_valid_sample(raw_value))
        return NAN;
    if (input->categories.count)
        return (float)raw_value;
    double range = input->max - input->min;
    /* Any other value of a constant attribute has the maximum distance. */
    return (float)fmax(
        -1e6, fmin(1e6, range > 0 ? (raw_value - input->min) / range : raw_value != input->min));
}

/* Returns the rank from 0 to 1. Tied values get the mean of their ranks. */
static double compute_normalized_rank(const double *quantiles, double raw_value) {
    size_t lower_count = 0;
    while (lower_count < LW_RANK_QUANTILE_COUNT && quantiles[lower_count] < raw_value)
        lower_count++;
    size_t end = lower_count;
    while (end < LW_RANK_QUANTILE_COUNT && quantiles[end] == raw_value)
        end++;
    if (end > lower_count)
        return (double)(lower_count + end - 1) / 2 / (LW_RANK_QUANTILE_COUNT - 1);
    if (!lower_count || lower_count == LW_RANK_QUANTILE_COUNT)
        return lower_count > 0;
    return ((double)lower_count - (quantiles[lower_count] - raw_value) /
                                      (quantiles[lower_count] - quantiles[lower_count - 1])) /
           (LW_RANK_QUANTILE_COUNT - 1);
}

float lw_compute_case_coordinate(const lw_case_base *cases, const lw_schema *schema,
                                 size_t attribute, bool is_learned, double raw_value) {
    const lw_input *input = &schema->inputs[attribute];
    const double *quantiles = cases->quantiles + attribute * LW_RANK_QUANTILE_COUNT;
    if (input->categories.count)
        return (float)raw_value;
    raw_value = lw_is_valid_sample(raw_value) ? raw_value : quantiles[LW_RANK_QUANTILE_COUNT / 2];
    return is_learned ? (float)compute_normalized_rank(quantiles, raw_value)
                      : lw_normalize_case_value(input, raw_value);
}

static lw_status sort_cases_by_class(lw_case_base *cases, lw_schema *schema, lw_error *error) {
    const lw_table *table = &cases->table;
    const lw_column *target;
    LW_TRY(lw_table_require_column(table, schema->target, &target, error));
    LW_OWNED size_t *string_classes =
        lw_alloc_zeroed(target->strings.count, sizeof *string_classes);
    if (!string_classes)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_assign_classes(table, target, &schema->classes, string_classes, error));
    if (schema->classes.count > LW_MAX_CLASSES)
        return lw_fail(error, LW_BAD_DATA,
                       "the target column '%s' has %zu classes; expected at most %d", target->name,
                       schema->classes.count, LW_MAX_CLASSES);
    cases->class_offsets = lw_alloc_zeroed(schema->classes.count + 2, sizeof(size_t));
    if (!cases->class_offsets)
        return lw_fail_out_of_memory(error);
    size_t *next_positions = cases->class_offsets + 1;
    for (size_t row = 0; row < table->row_count; row++) {
        size_t string_index = lw_cell_get_string_index(target->cells[row]);
        if (string_index == LW_NONE || string_classes[string_index] == LW_NONE)
            return lw_fail(error, LW_BAD_DATA,
                           "the case '%s' has a missing value in the target column '%s'",
                           lw_format_cell(table->columns, row).text, target->name);
        next_positions[string_classes[string_index] + 1]++;
    }
    for (size_t class_index = 0; class_index < schema->classes.count; class_index++)
        next_positions[class_index + 1] += next_positions[class_index];
    for (size_t row = 0; row < table->row_count; row++) {
        size_t class_index = string_classes[lw_cell_get_string_index(target->cells[row])];
        cases->class_indices[next_positions[class_index]] = class_index;
        cases->row_indices[next_positions[class_index]++] = row;
    }
    return LW_OK;
}

/* `raw_values` has a value for each row, followed by as much scratch space. */
static lw_status index_attribute(lw_case_base *cases, lw_schema *schema, size_t attribute,
                                 double *raw_values, lw_error *error) {
    lw_input *input = &schema->inputs[attribute];
    size_t case_count = cases->case_count;
    double *keys = raw_values + case_count;
    size_t valid_count = 0;
    for (size_t index = 0; index < case_count; index++) {
        keys[index] = lw_is_valid_sample(raw_values[cases->row_indices[index]])
                          ? raw_values[cases->row_indices[index]]
                          : INFINITY;
        valid_count += keys[index] < INFINITY;
    }
    LW_OWNED size_t *order = lw_argsort_values(keys, case_count);
    if (!order)
        return lw_fail_out_of_memory(error);
    double *quantiles = cases->quantiles + attribute * LW_RANK_QUANTILE_COUNT;
    for (size_t quantile = 0; valid_count && quantile < LW_RANK_QUANTILE_COUNT; quantile++)
        quantiles[quantile] =
            keys[order[quantile * (valid_count - 1) / (LW_RANK_QUANTILE_COUNT - 1)]];
    input->min = quantiles[0];
    input->max = quantiles[LW_RANK_QUANTILE_COUNT - 1];
    float *values = cases->values + attribute * case_count;
    for (size_t index = 0; index < case_count; index++) {
        values[index] = lw_normalize_case_value(input, raw_values[cases->row_indices[index]]);
        for (size_t is_learned = 0; is_learned < 2; is_learned++)
            cases->coordinates[is_learned][attribute * case_count + index] =
                lw_compute_case_coordinate(cases, schema, attribute, is_learned,
                                           raw_values[cases->row_indices[index]]);
    }
    size_t next_positions[LW_MAX_CLASSES];
    memcpy(next_positions, cases->class_offsets, schema->classes.count * sizeof *next_positions);
    float *sorted = cases->sorted_values + 2 * attribute * case_count;
    for (size_t index = 0; index < case_count; index++)
        sorted[case_count + index] = sorted[next_positions[cases->class_indices[order[index]]]++] =
            values[order[index]];
    return LW_OK;
}

lw_status lw_case_base_build_index(lw_case_base *cases, lw_schema *schema, lw_error *error) {
    const lw_table *table = &cases->table;
    size_t case_count = cases->case_count = table->row_count;
    size_t cell_count = case_count * schema->input_count;
    free_index(cases);
    cases->row_indices = lw_alloc_zeroed(case_count, sizeof(size_t));
    cases->class_indices = lw_alloc_zeroed(case_count, sizeof(size_t));
    cases->values = lw_alloc_aligned(cell_count, 5 * sizeof(float));
    cases->quantiles =
        lw_alloc_zeroed(schema->input_count, LW_RANK_QUANTILE_COUNT * sizeof(double));
    LW_OWNED double *raw_values = lw_alloc_zeroed(case_count, 2 * sizeof *raw_values);
    if (!cases->row_indices || !cases->class_indices || !cases->values || !cases->quantiles ||
        !raw_values)
        return lw_fail_out_of_memory(error);
    cases->coordinates[0] = cases->values + cell_count;
    cases->coordinates[1] = cases->values + 2 * cell_count;
    cases->sorted_values = cases->values + 3 * cell_count;
    LW_TRY(sort_cases_by_class(cases, schema, error));
    for (size_t attribute = 0; attribute < schema->input_count; attribute++) {
        lw_input *input = &schema->inputs[attribute];
        const lw_column *column;
        LW_TRY(lw_table_require_column(table, input->name, &column, error));
        if (input->categories.count)
            LW_TRY(
                lw_encode_categories(table, column, &input->categories, true, raw_values, error));
        for (size_t row = 0; !input->categories.count && row < case_count; row++) {
            raw_values[row] = column->cells[row];
            if (lw_cell_get_string_index(raw_values[row]) != LW_NONE)
                return lw_fail(error, LW_BAD_DATA,
                               "the case '%s' has '%s' in the column '%s'; expected a number",
                               lw_format_cell(table->columns, row).text,
                               lw_format_cell(column, row).text, column->name);
        }
        LW_TRY(index_attribute(cases, schema, attribute, raw_values, error));
    }
    return LW_OK;
}

lw_status lw_case_weights_init(lw_case_weights *weights, size_t attribute_count, lw_error *error) {
    weights->inverse_bandwidths = lw_alloc_zeroed(attribute_count, sizeof(double));
    weights->expert_weights = lw_alloc_zeroed(attribute_count, sizeof(double));
    return weights->inverse_bandwidths && weights->expert_weights ? LW_OK
                                                                  : lw_fail_out_of_memory(error);
}

void lw_case_weights_free(lw_case_weights *weights) {
    lw_free_pointer(&weights->inverse_bandwidths);
    lw_free_pointer(&weights->expert_weights);
}

void lw_case_base_free(lw_case_base *cases) {
    free_index(cases);
    lw_table_free(&cases->table);
    lw_case_weights_free(&cases->weights);
    json_decref(cases->codebook);
}
