#include "training/outliers.h"

#include "base/memory.h"
#include "base/statistics.h"
#include "training/input_type.h"

enum {
    MAX_SAMPLE_SIZE = 2000,
    MIN_VALUES_FOR_SENTINELS = 8,
    MIN_VALUES_FOR_ENTRY_ERRORS = 20,
    MAX_NOTE_COUNT = 3
};

/* How far outside the range of the other values each must lie, in multiples of that range. */
static const double sentinel_margin = 3;
static const double entry_error_margin = 10;

typedef struct {
    lw_examples *examples;
    const lw_context *context;
    const char *name;
    size_t channel; /* LW_NONE for the target */
} column_view;

typedef struct {
    double *values;
    size_t count;
} cell_span;

typedef struct {
    double min;
    double max;
} value_range;

static cell_span get_cells(const column_view *column, size_t example) {
    if (column->channel == LW_NONE)
        return (cell_span){.values = column->examples->targets + example, .count = 1};
    const lw_curve *curve = &column->examples->curves[example];
    return (cell_span){.values = (double *)lw_curve_get_channel(curve, column->channel),
                       .count = curve->step_count};
}

static value_range widen_range(value_range range, double margin) {
    return (value_range){.min = range.min - margin * (range.max - range.min),
                         .max = range.max + margin * (range.max - range.min)};
}

static bool is_outside_range(double value, value_range range) {
    return lw_is_valid_sample(value) && (value < range.min || value > range.max);
}

static bool is_sentinel_value(double value) {
    double size = fabs(value);
    return size >= 999 &&
           (size == 999 || size == 9999 || size == 99999 || size == 999999 || size == 999.9 ||
            size == 9999.9 || size == 32767 || size == 32768 || size == 65535);
}

/* Writes every `stride`-th cell to `sample`, unless it is missing or a sentinel value, and returns
 * the number written. */
static size_t subsample_cells(const column_view *column, size_t stride, double *sample) {
    size_t sample_size = 0;
    for (size_t example = 0, step = 0; example < column->examples->count; example++) {
        cell_span cells = get_cells(column, example);
        for (; step < cells.count; step += stride)
            if (lw_is_valid_sample(cells.values[step]) && !is_sentinel_value(cells.values[step]))
                sample[sample_size++] = cells.values[step];
        step -= cells.count;
    }
    return sample_size;
}

static void remove_sentinel_values(const column_view *column, value_range plausible) {
    size_t removed_count = 0;
    for (size_t example = 0; example < column->examples->count; example++) {
        cell_span cells = get_cells(column, example);
        for (double *cell = cells.values; cell < cells.values + cells.count; cell++) {
            if (!is_sentinel_value(*cell) || !is_outside_range(*cell, plausible))
                continue;
            if (!removed_count++)
                lw_log_note(column->context,
                            "%g in the column '%s' is treated as a sentinel for a missing value",
                            *cell, column->name);
            *cell = NAN;
        }
    }
}

/* Counts the values outside `range`, and writes the range of the others to `inlier_range`. */
static size_t count_outliers(const column_view *column, value_range range,
                             value_range *inlier_range) {
    size_t outlier_count = 0;
    *inlier_range = (value_range){.min = INFINITY, .max = -INFINITY};
    for (size_t example = 0; example < column->examples->count; example++) {
        cell_span cells = get_cells(column, example);
        for (const double *cell = cells.values; cell < cells.values + cells.count; cell++) {
            if (is_outside_range(*cell, range)) {
                outlier_count++;
            } else if (lw_is_valid_sample(*cell)) {
                inlier_range->min = *cell < inlier_range->min ? *cell : inlier_range->min;
                inlier_range->max = *cell > inlier_range->max ? *cell : inlier_range->max;
            }
        }
    }
    return outlier_count;
}

/* A data entry error is isolated: a long tail has values that lead up to its extremes, and a rare
 * part type has more than `max_outlier_count` of them. */
static void remove_entry_errors(const column_view *column, value_range central_range,
                                size_t max_outlier_count) {
    value_range inlier_range;
    size_t outlier_count =
        count_outliers(column, widen_range(central_range, entry_error_margin), &inlier_range);
    if (!outlier_count || outlier_count > max_outlier_count)
        return;
    value_range plausible = widen_range(inlier_range, entry_error_margin);
    for (size_t example = 0, removed_count = 0; example < column->examples->count; example++) {
        cell_span cells = get_cells(column, example);
        for (size_t step = 0; step < cells.count; step++) {
            if (!is_outside_range(cells.values[step], plausible))
                continue;
            lw_short_string location = {""};
            if (cells.count > 1)
                lw_format_string(location.text, sizeof location.text, "step %zu of ", step + 1);
            if (removed_count++ < MAX_NOTE_COUNT)
                lw_log_note(column->context,
                            "'%s' is %g for %s'%s', but otherwise from %g to %g, so this outlier "
                            "is treated as a missing value",
                            column->name, cells.values[step], location.text,
                            lw_string_set_get(&column->examples->ids, example), inlier_range.min,
                            inlier_range.max);
            cells.values[step] = NAN;
        }
    }
}

static lw_status clean_column(const column_view *column, lw_error *error) {
    size_t cell_count = 0;
    for (size_t example = 0; example < column->examples->count; example++)
        cell_count += get_cells(column, example).count;
    size_t stride = cell_count / MAX_SAMPLE_SIZE + 1;
    LW_OWNED double *sample = lw_alloc_zeroed(cell_count / stride + 1, sizeof *sample);
    if (!sample)
        return lw_fail_out_of_memory(error);
    size_t sample_size = subsample_cells(column, stride, sample);
    if (sample_size < MIN_VALUES_FOR_SENTINELS)
        return LW_OK;
    double min = lw_compute_quantile(sample, sample_size, 0); /* which sorts the sample */
    value_range full_range = {.min = min, .max = sample[sample_size - 1]};
    remove_sentinel_values(column, widen_range(full_range, sentinel_margin));
    size_t tail_size = lw_max(2, sample_size / 50);
    value_range central_range = {.min = sample[tail_size],
                                 .max = sample[sample_size - 1 - tail_size]};
    if (sample_size >= MIN_VALUES_FOR_ENTRY_ERRORS && central_range.min < central_range.max)
        remove_entry_errors(column, central_range, lw_max(2, cell_count / 1000));
    return LW_OK;
}

lw_status lw_remove_outlier_cells(lw_examples *examples, const lw_schema *schema,
                                  const lw_context *context, lw_error *error) {
    column_view column = {.examples = examples, .context = context};
    bool has_signals = lw_get_input_type(schema->kind)->has_signals;
    for (; !has_signals && column.channel < schema->input_count; column.channel++) {
        column.name = schema->inputs[column.channel].name;
        if (!schema->inputs[column.channel].categories.count)
            LW_TRY(clean_column(&column, error));
    }
    column.name = schema->target;
    column.channel = LW_NONE;
    return examples->targets ? clean_column(&column, error) : LW_OK;
}
