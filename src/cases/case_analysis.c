#include "cases/case_analysis.h"

#include "base/memory.h"
#include "base/statistics.h"

/* A case is compared with at most this many that precede it in the projection. */
enum { MAX_COMPARISON_COUNT = 2000 };

/* Returns 2% of the interquartile range, which is robust to outliers, in normalized units. */
static float compute_duplicate_tolerance(const lw_case_base *cases, const lw_schema *schema,
                                         size_t attribute) {
    const lw_input *input = &schema->inputs[attribute];
    const double *quantiles = cases->quantiles + attribute * LW_RANK_QUANTILE_COUNT;
    return input->categories.count
               ? 0
               : 0.02F *
                     (lw_normalize_case_value(input, quantiles[LW_RANK_QUANTILE_COUNT * 3 / 4]) -
                      lw_normalize_case_value(input, quantiles[LW_RANK_QUANTILE_COUNT / 4]));
}

static double compute_omega(const float *values, size_t case_count, const size_t *design_indices,
                            size_t design_count, double *sums) {
    double *sizes = sums + design_count;
    double valid_count = 0;
    double total = 0;
    double total_squares = 0;
    for (size_t index = 0; index < case_count; index++) {
        if (isnan(values[index]))
            continue;
        sums[design_indices[index]] += values[index];
        sizes[design_indices[index]]++;
        valid_count++;
        total += values[index];
        total_squares += (double)values[index] * values[index];
    }
    double between_squares = -total * total / valid_count;
    double group_count = 0;
    for (size_t design = 0; design < design_count; design++) {
        between_squares += sizes[design] > 0 ? sums[design] * sums[design] / sizes[design] : 0;
        group_count += sizes[design] > 0;
    }
    total_squares -= total * total / valid_count;
    double within_mean_square = (total_squares - between_squares) / (valid_count - group_count);
    return sqrt(fmax(0, (between_squares - (group_count - 1) * within_mean_square) /
                            (total_squares + within_mean_square)));
}

/* With Bergsma's bias correction. `keys` has an element for each case, and the zeroed `sizes` one
 * for each design and category. */
static double compute_cramers_v(const float *values, size_t case_count,
                                const size_t *design_indices, size_t design_count, double *keys,
                                double *sizes) {
    size_t valid_count = 0;
    double level_counts[2] = {0};
    for (size_t index = 0; index < case_count; index++) {
        if (isnan(values[index]))
            continue;
        level_counts[0] += sizes[design_indices[index]]++ == 0;
        level_counts[1] += sizes[design_count + (size_t)values[index]]++ == 0;
        keys[valid_count++] =
            (double)((size_t)values[index] * design_count + design_indices[index]);
    }
    if (valid_count < 2 || fmin(level_counts[0], level_counts[1]) < 2)
        return 0;
    lw_compute_quantile(keys, valid_count, 1);
    double phi_squared =
        -1 - (level_counts[0] - 1) * (level_counts[1] - 1) / (double)(valid_count - 1);
    for (size_t first = 0, end = 0; first < valid_count; first = end) {
        while (end < valid_count && keys[end] == keys[first])
            end++;
        phi_squared += pow((double)(end - first), 2) / sizes[(size_t)keys[first] % design_count] /
                       sizes[design_count + (size_t)keys[first] / design_count];
    }
    return sqrt(fmax(0, phi_squared / (fmin(level_counts[0], level_counts[1]) - 1)));
}

double lw_compute_attribute_effect_size(const lw_case_base *cases, const lw_schema *schema,
                                        size_t attribute, const size_t *design_indices,
                                        size_t design_count) {
    size_t category_count = schema->inputs[attribute].categories.count;
    const float *values = cases->values + attribute * cases->case_count;
    LW_OWNED double *scratch =
        lw_alloc_zeroed(cases->case_count + 2 * design_count + category_count, sizeof *scratch);
    if (!scratch)
        return NAN;
    return fmin(
        1, category_count
               ? compute_cramers_v(values, cases->case_count, design_indices, design_count, scratch,
                                   scratch + cases->case_count)
               : compute_omega(values, cases->case_count, design_indices, design_count, scratch));
}

static bool is_duplicate(const lw_case_base *cases, size_t attribute_count, const float *tolerances,
                         size_t first_case, size_t second_case) {
    for (const float *values = cases->values; attribute_count--; values += cases->case_count)
        if (!(fabsf(values[first_case] - values[second_case]) <= *tolerances++) &&
            !(isnan(values[first_case]) && isnan(values[second_case])))
            return false;
    return true;
}

lw_status lw_find_duplicate_cases(const lw_case_base *cases, const lw_schema *schema,
                                  size_t *original_indices, lw_error *error) {
    LW_OWNED double *keys = lw_alloc_zeroed(cases->case_count, sizeof *keys);
    LW_OWNED size_t *originals = lw_alloc_zeroed(cases->case_count, sizeof *originals);
    LW_OWNED float *tolerances = lw_alloc_zeroed(schema->input_count, sizeof *tolerances);
    if (!keys || !originals || !tolerances)
        return lw_fail_out_of_memory(error);
    /* Projects the cases on a direction in which different categories are far apart. */
    double max_key_distance = 0;
    for (size_t attribute = 0, numeric_count = 0; attribute < schema->input_count; attribute++) {
        const lw_input *input = &schema->inputs[attribute];
        bool is_projected =
            input->categories.count || (input->min < input->max && numeric_count++ < 3);
        double factor =
            is_projected * (input->categories.count ? 10 : 1) * sqrt((double)attribute + 2);
        tolerances[attribute] = compute_duplicate_tolerance(cases, schema, attribute);
        max_key_distance += tolerances[attribute] * factor;
        for (size_t index = 0; is_projected && index < cases->case_count; index++)
            keys[index] += factor * (isnan(cases->values[attribute * cases->case_count + index])
                                         ? -1
                                         : cases->values[attribute * cases->case_count + index]);
    }
    LW_OWNED size_t *order = lw_argsort_values(keys, cases->case_count);
    if (!order)
        return lw_fail_out_of_memory(error);
    for (size_t index = 0, original_count = 0; index < cases->case_count; index++) {
        size_t case_index = order[index];
        original_indices[case_index] = LW_NONE;
        for (size_t candidate = original_count;
             candidate-- && candidate + MAX_COMPARISON_COUNT >= original_count &&
             keys[case_index] - keys[originals[candidate]] <= max_key_distance &&
             original_indices[case_index] == LW_NONE;)
            if (cases->class_indices[case_index] == cases->class_indices[originals[candidate]] &&
                is_duplicate(cases, schema->input_count, tolerances, case_index,
                             originals[candidate]))
                original_indices[case_index] = originals[candidate];
        if (original_indices[case_index] == LW_NONE)
            originals[original_count++] = case_index;
    }
    return LW_OK;
}

bool lw_is_same_design(const lw_case_base *cases, const lw_schema *schema, size_t first_case,
                       size_t second_case) {
    for (const lw_column *column = cases->table.columns + 1;
         column < cases->table.columns + cases->table.column_count; column++) {
        double first = column->cells[cases->row_indices[first_case]];
        double second = column->cells[cases->row_indices[second_case]];
        bool is_equal = first == second ||
                        (isnan(first) && isnan(second) &&
                         lw_cell_get_string_index(first) == lw_cell_get_string_index(second));
        if (!is_equal && lw_schema_find_input(schema, column->name) == LW_NONE)
            return false;
    }
    return true;
}
