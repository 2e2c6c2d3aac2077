#include "data/series.h"

#include "base/memory.h"
#include "base/statistics.h"
#include "data/groups.h"

enum { MAX_NOTES_PER_KIND = 3, MAX_TRAINING_WINDOWS = 40000, MIN_SERIES_FOR_GROUP_SPLIT = 4 };

/* In median sampling intervals: a gap that is reported, and one that no target may lie beyond. */
static const double reported_gap_factor = 1.75;
static const double max_gap_factor = 10;

void lw_series_drop_rows(lw_grouping *grouping, const lw_column *target, const lw_column *time,
                         const lw_context *context) {
    const lw_table *table = grouping->table;
    size_t target_count = 0;
    for (size_t row = 0; target && row < table->row_count; row++)
        target_count += !lw_cell_is_missing(target->cells[row]);
    bool is_sparse = target_count && 5 * target_count < 3 * table->row_count;
    if (is_sparse)
        lw_log_note(context,
                    "the target '%s' has a value in only %zu of %zu rows, so only those rows count "
                    "as steps",
                    target->name, target_count, table->row_count);
    size_t kept_count = 0;
    size_t missing_time_count = 0;
    for (size_t series = 0, index = 0; series < grouping->example_count; series++) {
        for (size_t end = grouping->offsets[series + 1]; index < end; index++) {
            size_t row = grouping->rows[index];
            bool has_time = !time || !lw_cell_is_missing(time->cells[row]);
            if (!has_time && missing_time_count++ < MAX_NOTES_PER_KIND)
                lw_log_note(context, "%s: the time is missing, so the row is excluded",
                            lw_table_format_location(table, row, time).text);
            /* A series that would become empty keeps its last row, so that it still gets a result.
             */
            if ((has_time && !(is_sparse && lw_cell_is_missing(target->cells[row]))) ||
                (index + 1 == end && kept_count == grouping->offsets[series]))
                grouping->rows[kept_count++] = row;
        }
        grouping->offsets[series + 1] = kept_count;
    }
}

static void drop_duplicate_times(lw_grouping *grouping, const lw_column *target,
                                 const lw_context *context) {
    const lw_column *time = grouping->time;
    size_t *rows = grouping->rows;
    size_t kept_count = 0;
    size_t duplicate_count = 0;
    for (size_t series = 0, index = 0; series < grouping->example_count; series++) {
        for (size_t end = grouping->offsets[series + 1]; index < end; index++) {
            size_t row = rows[index];
            bool is_duplicate = index + 1 < end && time->cells[row] == time->cells[rows[index + 1]];
            if (is_duplicate && target && lw_cell_is_missing(target->cells[rows[index + 1]]))
                rows[index + 1] = row;
            if (!is_duplicate)
                rows[kept_count++] = row;
            else if (duplicate_count++ < MAX_NOTES_PER_KIND)
                lw_log_note(context, "%s: duplicate time %s; using the last row that has a target",
                            lw_table_format_location(grouping->table, row, time).text,
                            lw_format_cell(time, row).text);
        }
        grouping->offsets[series + 1] = kept_count;
    }
    if (duplicate_count > MAX_NOTES_PER_KIND)
        lw_log_note(
            context, "%zu rows in total have a duplicate time in column '%s'%s", duplicate_count,
            time->name,
            grouping->id
                ? ""
                : "; if they come from several machines, specify the machine column with --id");
}

static lw_status report_time_gaps(const lw_grouping *grouping, const lw_context *context,
                                  lw_error *error) {
    const lw_column *time = grouping->time;
    LW_OWNED double *intervals = lw_alloc_zeroed(grouping->table->row_count, sizeof *intervals);
    if (!intervals)
        return lw_fail_out_of_memory(error);
    size_t gap_count = 0;
    for (size_t series = 0; series < grouping->example_count; series++) {
        const size_t *rows = lw_grouping_get_rows(grouping, series);
        size_t interval_count = lw_grouping_get_row_count(grouping, series) - 1;
        if (!interval_count || lw_grouping_get_read_error(grouping, series))
            continue;
        for (size_t i = 0; i < interval_count; i++)
            intervals[i] = time->cells[rows[i + 1]] - time->cells[rows[i]];
        double median_interval = lw_compute_quantile(intervals, interval_count, 0.5);
        for (size_t i = 0; i < interval_count; i++)
            if (time->cells[rows[i + 1]] - time->cells[rows[i]] >
                    reported_gap_factor * median_interval &&
                gap_count++ < MAX_NOTES_PER_KIND)
                lw_log_note(
                    context, "%s: time gap from %s to %s; each row still counts as one step",
                    lw_table_format_location(grouping->table, rows[i + 1], time).text,
                    lw_format_cell(time, rows[i]).text, lw_format_cell(time, rows[i + 1]).text);
    }
    if (gap_count > MAX_NOTES_PER_KIND)
        lw_log_note(context, "column '%s' has %zu time gaps in total", time->name, gap_count);
    return LW_OK;
}

lw_status lw_series_check_times(lw_grouping *grouping, const lw_column *target,
                                const lw_context *context, lw_error *error) {
    size_t row_count = grouping->offsets[grouping->example_count];
    drop_duplicate_times(grouping, target, context);
    size_t distinct_count = grouping->offsets[grouping->example_count];
    if (!grouping->id && 3 * distinct_count < 2 * row_count)
        return lw_fail(error, LW_BAD_DATA,
                       "column '%s' has %zu distinct times in %zu rows; expected one per row. If "
                       "the rows come "
                       "from several machines, specify the machine column with --id. If the time "
                       "is too coarse, "
                       "specify a finer one with --time, or keep the file order with --time none",
                       grouping->time->name, distinct_count, row_count);
    return report_time_gaps(grouping, context, error);
}

typedef struct {
    const lw_examples *series;
    const lw_schema *schema;
    bool is_training;
    size_t stride;      /* in steps, between the ends of consecutive windows */
    size_t first_block; /* the group of the current series' first block of windows */
    lw_examples windows;
} window_extractor;

/* Writes the targets of the window that ends before step `end`, and returns whether it is usable.
 * In training, a short run of missing targets is interpolated. `times` may be NULL. */
static bool read_window_targets(const window_extractor *extractor, const lw_curve *series,
                                const double *times, size_t end, double *targets) {
    size_t horizon = extractor->schema->horizon;
    double interval = extractor->series->interval;
    size_t valid_count = 0;
    for (size_t i = 0; i < horizon; i++) {
        size_t step = end + i;
        if (step >= series->step_count ||
            (times && interval > 0 && times[step] - times[step - 1] > max_gap_factor * interval)) {
            for (; i < horizon; i++)
                targets[i] = NAN;
            break;
        }
        bool is_valid = lw_is_valid_sample(series->samples[step]);
        valid_count += is_valid;
        targets[i] = is_valid ? series->samples[step] : NAN;
    }
    if (!extractor->is_training)
        return valid_count > 0;
    if (4 * valid_count < 3 * horizon || isnan(targets[horizon - 1]))
        return false;
    for (size_t i = 0; i < horizon; i++)
        targets[i] = lw_get_sample(series->samples + end - 1, horizon + 1, i + 1);
    return true;
}

/* Without `times`, the time of a step is its fraction of the series. */
static double get_step_time(const lw_curve *series, const double *times, size_t step) {
    return times ? times[step] : (double)step / (double)series->step_count;
}

static void append_windows(window_extractor *extractor, size_t series_index) {
    const lw_examples *all_series = extractor->series;
    const lw_curve *series = &all_series->curves[series_index];
    size_t first_sample =
        (size_t)(series->samples - all_series->samples) / all_series->channel_count;
    const double *times = all_series->times ? all_series->times + first_sample : NULL;
    size_t horizon = extractor->schema->horizon;
    size_t window = extractor->schema->window;
    size_t step_count = series->step_count;
    /* A short series also contributes its early, partial windows. */
    bool has_enough_full_windows =
        step_count >= 5 * window + horizon || (!extractor->is_training && step_count > window);
    size_t first_end =
        has_enough_full_windows ? window : lw_max(2, lw_min(window / 4, step_count / 4));
    size_t block_size = lw_max(2 * lw_max(horizon, 1), lw_min(window, step_count / 20));
    size_t series_group = all_series->groups ? all_series->groups[series_index] : series_index;
    lw_examples *windows = &extractor->windows;
    for (size_t end = first_end; end < step_count; end += extractor->stride) {
        lw_curve history = *series;
        history.step_count = end;
        lw_curve curve = lw_get_last_window(extractor->schema, history);
        lw_channel_summary summary = lw_summarize_channel(curve.samples, curve.step_count);
        if (!lw_is_valid_sample(series->samples[end - 1]) ||
            !lw_can_interpolate_gaps(&summary, curve.step_count) ||
            !read_window_targets(extractor, series, times, end,
                                 windows->targets + windows->count * horizon))
            continue;
        if (windows->time_spans) {
            windows->time_spans[windows->count][0] = get_step_time(series, times, end - 1);
            windows->time_spans[windows->count][1] =
                get_step_time(series, times, lw_min(end + horizon, step_count) - 1);
        }
        windows->groups[windows->count] =
            windows->time_spans ? extractor->first_block + end / block_size : series_group;
        windows->curves[windows->count++] = curve;
    }
    extractor->first_block += step_count / block_size + 1;
}

lw_status lw_extract_windows(lw_examples *examples, const lw_schema *schema, bool is_training,
                             lw_error *error) {
    size_t sample_count = 0;
    for (size_t i = 0; i < examples->count; i++)
        sample_count += examples->curves[i].step_count;
    size_t stride = is_training ? sample_count / MAX_TRAINING_WINDOWS + 1 : 1;
    size_t capacity = sample_count / stride + examples->count;
    /* Without times, the series cannot be ordered among themselves, so a fleet is split by series.
     */
    bool splits_by_time =
        !examples->groups && (examples->times || examples->count < MIN_SERIES_FOR_GROUP_SPLIT);
    size_t duplicate_count;
    if (is_training && !splits_by_time)
        LW_TRY(lw_group_duplicate_examples(examples, &duplicate_count, error));
    window_extractor extractor = {
        .series = examples,
        .schema = schema,
        .is_training = is_training,
        .stride = stride,
        .windows = {.channel_count = examples->channel_count,
                    .curves = lw_alloc_zeroed(capacity, sizeof(lw_curve)),
                    .targets = lw_alloc_zeroed(capacity, schema->horizon * sizeof(double)),
                    .output_count = schema->horizon,
                    .groups = lw_alloc_zeroed(capacity, sizeof(size_t)),
                    .time_spans =
                        splits_by_time ? lw_alloc_zeroed(capacity, sizeof(double[2])) : NULL}};
    lw_examples *windows = &extractor.windows;
    bool is_allocated = windows->curves && windows->targets && windows->groups &&
                        (windows->time_spans || !splits_by_time);
    for (size_t i = 0; is_allocated && i < examples->count; i++)
        if (!examples->read_errors[i])
            append_windows(&extractor, i);
    windows->samples = lw_move_pointer(&examples->samples);
    lw_examples_free(examples);
    *examples = *windows;
    return is_allocated ? LW_OK : lw_fail_out_of_memory(error);
}
