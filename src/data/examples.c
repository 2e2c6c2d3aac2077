#include "data/examples.h"

#include "base/memory.h"
#include "base/statistics.h"
#include "data/categories.h"
#include "data/input_selection.h"

#include <xxhash.h>

static lw_status set_read_error(lw_examples *examples, size_t example, const char *reason,
                                lw_error *error) {
    return examples->read_errors[example] || lw_set_string(&examples->read_errors[example], reason)
               ? LW_OK
               : lw_fail_out_of_memory(error);
}

static lw_status extract_channel(lw_examples *examples, const lw_grouping *grouping,
                                 const lw_column *column, size_t channel, lw_error *error) {
    for (size_t i = 0; i < examples->count; i++) {
        size_t step_count = lw_grouping_get_row_count(grouping, i);
        const size_t *rows = lw_grouping_get_rows(grouping, i);
        double *samples = examples->samples + grouping->offsets[i] * examples->channel_count +
                          channel * step_count;
        for (size_t step = 0; step < step_count; step++) {
            double cell = column->cells[rows[step]];
            /* -0 must hash as 0, which is what a store returns for it. */
            samples[step] = cell == 0 ? 0 : cell;
            if (lw_cell_get_string_index(samples[step]) == LW_NONE || examples->read_errors[i])
                continue;
            lw_error reason;
            lw_error_set_message(&reason, "%s: '%s' is not a number",
                                 lw_table_format_location(grouping->table, rows[step], column).text,
                                 lw_format_cell(column, rows[step]).text);
            LW_TRY(set_read_error(examples, i, reason.message, error));
        }
    }
    return LW_OK;
}

static void fill_channel(lw_examples *examples, size_t channel, double value) {
    for (const lw_curve *curve = examples->curves; curve < examples->curves + examples->count;
         curve++)
        for (size_t step = 0; step < curve->step_count; step++)
            ((double *)lw_curve_get_channel(curve, channel))[step] = value;
}

static lw_status extract_categories(lw_examples *examples, const lw_grouping *grouping,
                                    const lw_column *column, const lw_input *input, size_t channel,
                                    lw_error *error) {
    LW_OWNED double *codes = lw_alloc_zeroed(grouping->table->row_count, sizeof *codes);
    if (!codes)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_encode_categories(grouping->table, column, (lw_string_set *)&input->categories, false,
                                codes, error));
    for (size_t i = 0; i < examples->count; i++)
        *(double *)lw_curve_get_channel(&examples->curves[i], channel) =
            codes[lw_grouping_get_rows(grouping, i)[0]];
    return LW_OK;
}

/* Returns the median interval of `time` within one example; 0 if it has too few samples. */
static double estimate_sampling_interval(const lw_grouping *grouping, const lw_column *time,
                                         size_t example) {
    enum { MIN_INTERVAL_COUNT = 7, MAX_INTERVAL_COUNT = 255 };
    double intervals[MAX_INTERVAL_COUNT];
    size_t interval_count =
        lw_min(MAX_INTERVAL_COUNT, lw_grouping_get_row_count(grouping, example) - 1);
    if (interval_count < MIN_INTERVAL_COUNT || lw_grouping_get_read_error(grouping, example))
        return 0;
    const size_t *rows = lw_grouping_get_rows(grouping, example);
    for (size_t i = 0; i < interval_count; i++)
        intervals[i] = fmax(0, time->cells[rows[i + 1]] - time->cells[rows[i]]);
    return lw_compute_quantile(intervals, interval_count, 0.5);
}

/* Sets the times and the sampling interval. A model reads samples by index, so it cannot accept
 * another sample rate. */
static lw_status read_times(lw_examples *examples, const lw_grouping *grouping,
                            const lw_column *time, const lw_schema *schema, lw_error *error) {
    const double max_ratio = 1.3;
    LW_OWNED double *intervals = lw_alloc_zeroed(examples->count, sizeof *intervals);
    size_t time_count = schema->kind == LW_INPUT_SERIES && grouping->time
                            ? grouping->offsets[grouping->example_count]
                            : 0;
    examples->times = time_count ? lw_alloc_zeroed(time_count, sizeof *examples->times) : NULL;
    if (!intervals || (time_count && !examples->times))
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < time_count; i++)
        examples->times[i] = grouping->time->cells[grouping->rows[i]];
    size_t known_count = 0;
    for (size_t i = 0; i < examples->count; i++) {
        double interval = estimate_sampling_interval(grouping, time, i);
        intervals[known_count] = interval;
        known_count += interval > 0;
        if (!(interval > 0 && schema->interval > 0) ||
            fabs(log(interval / schema->interval)) < log(max_ratio))
            continue;
        lw_error reason;
        lw_error_set_message(&reason,
                             "sample rate mismatch in column '%s': expected an interval of %g as "
                             "in training, got %g%s",
                             time->name, schema->interval, interval,
                             time->type == LW_COLUMN_TIMESTAMP ? " seconds" : "");
        LW_TRY(set_read_error(examples, i, reason.message, error));
    }
    double median = known_count ? lw_compute_quantile(intervals, known_count, 0.5) : 0;
    /* If the training data has several sample rates, the model requires none. */
    bool is_uniform = known_count &&
                      lw_compute_quantile(intervals, known_count, 0.02) * max_ratio > median &&
                      lw_compute_quantile(intervals, known_count, 0.98) < median * max_ratio;
    examples->interval = is_uniform ? median : 0;
    return LW_OK;
}

static lw_status reject_duplicate_id(lw_examples *examples, const lw_grouping *grouping,
                                     size_t example, lw_error *error) {
    lw_error reason;
    lw_error_set_message(&reason, "%s: the id '%s' is on several rows; expected one row per id",
                         lw_table_format_location(grouping->table,
                                                  lw_grouping_get_rows(grouping, example)[1],
                                                  grouping->id)
                             .text,
                         lw_grouping_get_id(grouping, example, (lw_id_buffer){0}));
    return set_read_error(examples, example, reason.message, error);
}

lw_status lw_examples_extract(lw_examples *examples, const lw_grouping *grouping,
                              const lw_schema *schema, lw_error *error) {
    const lw_table *table = grouping->table;
    examples->channel_count = schema->input_count;
    examples->curves = lw_alloc_zeroed(grouping->example_count, sizeof *examples->curves);
    examples->samples = lw_alloc_zeroed(grouping->offsets[grouping->example_count],
                                        examples->channel_count * sizeof(double));
    examples->read_errors = lw_alloc_zeroed(grouping->example_count, sizeof *examples->read_errors);
    if (!examples->curves || !examples->samples || !examples->read_errors)
        return lw_fail_out_of_memory(error);
    examples->count = grouping->example_count;
    for (size_t i = 0; i < examples->count; i++) {
        size_t step_count = lw_grouping_get_row_count(grouping, i);
        examples->curves[i] = (lw_curve){.samples = examples->samples +
                                                    grouping->offsets[i] * examples->channel_count,
                                         .step_count = step_count,
                                         .channel_stride = step_count};
        const char *id = lw_grouping_get_id(grouping, i, (lw_id_buffer){0});
        if (!lw_string_set_append(&examples->ids, id, strlen(id)))
            return lw_fail_out_of_memory(error);
        LW_TRY(set_read_error(examples, i, lw_grouping_get_read_error(grouping, i), error));
        if (schema->kind == LW_INPUT_ROWS && step_count > 1)
            LW_TRY(reject_duplicate_id(examples, grouping, i, error));
    }
    for (size_t channel = 0; channel < examples->channel_count; channel++) {
        const lw_input *input = &schema->inputs[channel];
        if (schema->max_length && input->min == input->max &&
            !lw_table_find_column(table, input->name)) {
            fill_channel(examples, channel, input->min); /* the model ignores it */
            continue;
        }
        const lw_column *column;
        LW_TRY(lw_table_require_column(table, input->name, &column, error));
        if (input->unit && column->unit && strcmp(input->unit, column->unit) != 0)
            return lw_fail(error, LW_BAD_DATA,
                           "%s, column '%s': expected the unit %s as in training, got %s",
                           table->files[0].path, column->name, input->unit, column->unit);
        LW_TRY(input->categories.count
                   ? extract_categories(examples, grouping, column, input, channel, error)
                   : extract_channel(examples, grouping, column, channel, error));
    }
    const lw_column *time = schema->kind == LW_INPUT_ROWS ? NULL : lw_find_time_column(grouping);
    return time ? read_times(examples, grouping, time, schema, error) : LW_OK;
}

lw_status lw_indices_init_range(lw_indices *indices, size_t count, lw_error *error) {
    *indices = (lw_indices){.indices = lw_alloc_zeroed(count, sizeof(size_t)), .count = count};
    for (size_t i = 0; indices->indices && i < count; i++)
        indices->indices[i] = i;
    return indices->indices ? LW_OK : lw_fail_out_of_memory(error);
}

uint64_t lw_hash_example(const lw_examples *examples, size_t example) {
    const lw_curve *curve = &examples->curves[example];
    uint64_t hash = 0;
    for (size_t channel = 0; channel < examples->channel_count; channel++)
        hash = XXH3_64bits_withSeed(lw_curve_get_channel(curve, channel),
                                    curve->step_count * sizeof(double), hash);
    return hash;
}

void lw_examples_free(lw_examples *examples) {
    for (size_t i = 0; examples->read_errors && i < examples->count; i++)
        free(examples->read_errors[i]);
    free(examples->read_errors);
    free(examples->curves);
    free(examples->samples);
    free(examples->labels);
    free(examples->targets);
    free(examples->scaled_targets);
    free(examples->groups);
    free(examples->times);
    free(examples->time_spans);
    lw_string_set_free(&examples->ids);
    lw_string_set_free(&examples->classes);
    *examples = (lw_examples){0};
}
