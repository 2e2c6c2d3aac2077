#include "inference/input_validation.h"

#include "base/memory.h"
#include "data/series.h"
#include "inference/channel_consistency.h"

/* The model ignores an input that was constant in training. */
static bool is_ignored_input(const lw_input *input) {
    return input->min == input->max;
}

static bool is_outside_limit(double value, const lw_acceptance_limit *limit) {
    return value < limit->lower || value > limit->upper;
}

bool lw_is_channel_stuck(const lw_schema *schema, const lw_input *input, size_t saturated_count,
                         size_t step_count) {
    if (step_count < LW_MIN_FLAT_LENGTH)
        return false;
    if (saturated_count == step_count)
        return input->saturated_fraction < 1;
    /* How long a process dwells at one value depends on its class, so a classifier skips this. */
    return !schema->has_classes && saturated_count >= LW_MIN_SATURATED_COUNT &&
           (double)saturated_count >
               LW_SATURATION_RATIO * input->saturated_fraction * (double)step_count;
}

lw_acceptance_limit lw_compute_plausible_range(const lw_schema *schema, const lw_input *input) {
    /* Degradation leaves the training range, so a series has the widest margin. */
    double ratio = schema->kind == LW_INPUT_SERIES ? 10 : schema->kind == LW_INPUT_ROWS ? 0.5 : 1;
    double range = input->max - input->min;
    double margin = range > 0 && !input->categories.count ? ratio * range : INFINITY;
    return (lw_acceptance_limit){.lower = input->min - margin,
                                 .min = input->min,
                                 .max = input->max,
                                 .upper = input->max + margin};
}

lw_acceptance_limit lw_compute_sign_limit(const lw_input *input) {
    double range = input->max - input->min;
    lw_acceptance_limit limit = {
        .lower = -INFINITY, .min = input->min, .max = input->max, .upper = INFINITY};
    if (input->min >= -range / 20)
        limit.lower = input->min > range / 20 ? input->min / 10 : input->min - range / 10;
    if (input->max <= range / 20)
        limit.upper = input->max < -range / 20 ? input->max / 10 : input->max + range / 10;
    return limit;
}

size_t lw_get_min_length(const lw_schema *schema) {
    if (schema->kind == LW_INPUT_SERIES)
        return lw_divide_round_up(schema->window, 4);
    /* A model that was trained on one window length reads each sample by its index. */
    bool is_fixed = !schema->has_classes && schema->min_length == schema->max_length;
    return is_fixed ? schema->min_length : lw_divide_round_up(schema->min_length, 2);
}

static void check_plausible_range(const lw_schema *schema, size_t channel, double min, double max,
                                  lw_diagnostics *diagnostics) {
    lw_acceptance_limit range = lw_compute_plausible_range(schema, &schema->inputs[channel]);
    if (min < range.lower || max > range.upper)
        lw_diagnostics_add(
            diagnostics, LW_SUSPECT,
            LW_FINDING(LW_DIAGNOSTIC_IMPLAUSIBLE_VALUE, channel, min < range.lower ? min : max));
}

/* Training passes `is_trained` = false and drops an over-range example; prediction holds it. */
static void check_missing_values(const lw_schema *schema, size_t channel,
                                 const lw_channel_summary *summary, bool is_trained,
                                 lw_diagnostics *diagnostics) {
    const lw_input *input = &schema->inputs[channel];
    if (is_trained && is_ignored_input(input))
        return;
    if (summary->over_range_count)
        lw_diagnostics_add(diagnostics, is_trained ? LW_SUSPECT : LW_INVALID,
                           LW_FINDING(LW_DIAGNOSTIC_OVER_RANGE_SAMPLES, channel,
                                      (double)summary->over_range_count));
    else if (is_trained && (double)summary->max_gap_length > input->max_gap)
        lw_diagnostics_add(diagnostics, LW_SUSPECT,
                           LW_FINDING(LW_DIAGNOSTIC_LONG_GAP, channel,
                                      (double)summary->max_gap_length,
                                      (double)summary->max_gap_start));
}

static void check_interpolation(size_t channel, const lw_channel_summary *summary,
                                size_t step_count, lw_diagnostics *diagnostics) {
    if (summary->missing_count == step_count)
        lw_diagnostics_add(diagnostics, LW_INVALID,
                           LW_FINDING(LW_DIAGNOSTIC_NO_SAMPLES, channel, 0));
    else if (!lw_can_interpolate_gaps(summary, step_count))
        lw_diagnostics_add(diagnostics, LW_INVALID,
                           LW_FINDING(LW_DIAGNOSTIC_TOO_MANY_MISSING, channel,
                                      (double)summary->missing_count, (double)step_count,
                                      (double)summary->max_gap_length,
                                      (double)summary->max_gap_start));
    else
        diagnostics->interpolated_count += summary->missing_count;
}

static void check_channel_values(const lw_schema *schema, const lw_curve *curve, size_t channel,
                                 const lw_channel_summary *summary, lw_diagnostics *diagnostics) {
    const lw_input *input = &schema->inputs[channel];
    if (is_ignored_input(input))
        return;
    size_t saturated_count = lw_count_saturated_samples(
        summary, lw_curve_get_channel(curve, channel), curve->step_count);
    if (!lw_is_channel_stuck(schema, input, saturated_count, curve->step_count))
        check_plausible_range(schema, channel, summary->min, summary->max, diagnostics);
    else if (saturated_count == curve->step_count)
        lw_diagnostics_add(diagnostics, LW_SUSPECT,
                           LW_FINDING(LW_DIAGNOSTIC_STUCK_CHANNEL, channel, summary->min));
    else
        lw_diagnostics_add(
            diagnostics, LW_SUSPECT,
            LW_FINDING(LW_DIAGNOSTIC_SATURATED_CHANNEL, channel, (double)saturated_count));
}

static void check_channel_consistency(const lw_schema *schema, const double *means,
                                      lw_diagnostics *diagnostics) {
    size_t worst_channel = 0;
    double max_ratio = 0;
    for (size_t channel = 0; channel < schema->input_count; channel++) {
        double ratio = lw_compute_consistency_ratio(schema, channel, means);
        worst_channel = ratio > max_ratio ? channel : worst_channel;
        max_ratio = fmax(max_ratio, ratio);
    }
    if (max_ratio > 1)
        lw_diagnostics_add(
            diagnostics, LW_SUSPECT,
            LW_FINDING(LW_DIAGNOSTIC_INCONSISTENT_CHANNELS, worst_channel, max_ratio));
}

static void validate_curve(const lw_schema *schema, const lw_curve *curve, bool is_trained,
                           lw_diagnostics *diagnostics) {
    double means[LW_MAX_CONSISTENCY_CHANNELS];
    for (size_t channel = 0; channel < schema->input_count; channel++) {
        lw_channel_summary summary =
            lw_summarize_channel(lw_curve_get_channel(curve, channel), curve->step_count);
        check_interpolation(channel, &summary, curve->step_count, diagnostics);
        if (diagnostics->validity != LW_INVALID)
            check_missing_values(schema, channel, &summary, is_trained, diagnostics);
        if (is_trained)
            check_channel_values(schema, curve, channel, &summary, diagnostics);
        means[channel % LW_MAX_CONSISTENCY_CHANNELS] = summary.mean;
    }
    if (is_trained && diagnostics->validity == LW_VALID)
        check_channel_consistency(schema, means, diagnostics);
    if (diagnostics->interpolated_count)
        lw_diagnostics_add(diagnostics, LW_VALID,
                           LW_FINDING(LW_DIAGNOSTIC_INTERPOLATED_SAMPLES, 0,
                                      (double)diagnostics->interpolated_count));
}

static void check_curve_length(const lw_schema *schema, size_t step_count,
                               lw_diagnostics *diagnostics) {
    if (step_count < schema->min_length)
        lw_diagnostics_add(diagnostics,
                           step_count < lw_get_min_length(schema) ? LW_SUSPECT : LW_VALID,
                           LW_FINDING(LW_DIAGNOSTIC_SHORT_CURVE, 0, (double)step_count));
    if (step_count > schema->max_length)
        lw_diagnostics_add(diagnostics, LW_SUSPECT,
                           LW_FINDING(LW_DIAGNOSTIC_LONG_CURVE, 0, (double)step_count));
}

/* The model imputes a missing cell with the input's typical value. */
static void check_cell(const lw_schema *schema, size_t input_index, double value,
                       lw_diagnostics *diagnostics) {
    const lw_input *input = &schema->inputs[input_index];
    bool is_missing = !lw_is_valid_sample(value);
    bool is_unknown_category = input->categories.count && value < 0;
    if (is_missing || is_unknown_category)
        diagnostics->added_variance +=
            input->missing_value_sensitivity * input->missing_value_sensitivity;
    if (lw_is_over_range(value))
        lw_diagnostics_add(diagnostics, LW_SUSPECT,
                           LW_FINDING(LW_DIAGNOSTIC_OVER_RANGE_CELL, input_index, 0));
    else if (is_missing && input->max_gap == 0 && input->max > input->min && !schema->is_case_base)
        lw_diagnostics_add(diagnostics, LW_SUSPECT,
                           LW_FINDING(LW_DIAGNOSTIC_UNEXPECTED_MISSING_CELL, input_index, 0));
    else if (is_missing)
        lw_diagnostics_add(diagnostics, LW_VALID,
                           LW_FINDING(LW_DIAGNOSTIC_MISSING_CELL, input_index, 0));
    else if (is_unknown_category)
        lw_diagnostics_add(diagnostics, LW_SUSPECT,
                           LW_FINDING(LW_DIAGNOSTIC_UNKNOWN_CATEGORY, input_index, 0));
    else
        check_plausible_range(schema, input_index, value, value, diagnostics);
}

static void validate_row(const lw_schema *schema, const lw_curve *row, bool is_trained,
                         lw_diagnostics *diagnostics) {
    size_t missing_count = 0;
    for (size_t input_index = 0; input_index < schema->input_count; input_index++) {
        double value = *lw_curve_get_channel(row, input_index);
        missing_count += !lw_is_valid_sample(value);
        if (is_trained)
            check_cell(schema, input_index, value, diagnostics);
    }
    bool is_empty = missing_count == schema->input_count;
    if (is_empty ||
        (is_trained && 2 * missing_count >= schema->input_count && !schema->is_case_base))
        lw_diagnostics_add(diagnostics, is_empty ? LW_INVALID : LW_SUSPECT,
                           LW_FINDING(LW_DIAGNOSTIC_MISSING_CELLS, 0, (double)missing_count));
}

/* Channel 0 is the target. */
static void check_history_channel(const lw_schema *schema, const lw_curve *window, size_t channel,
                                  lw_diagnostics *diagnostics) {
    const lw_input *input = &schema->inputs[channel];
    size_t step_count = window->step_count;
    lw_channel_summary summary =
        lw_summarize_channel(lw_curve_get_channel(window, channel), step_count);
    bool can_interpolate = lw_can_interpolate_gaps(&summary, step_count);
    if (!channel && step_count - summary.missing_count < 2)
        lw_diagnostics_add(diagnostics, LW_INVALID,
                           LW_FINDING(LW_DIAGNOSTIC_TOO_FEW_TARGET_VALUES, channel,
                                      (double)(step_count - summary.missing_count)));
    else if (input->min < input->max && !can_interpolate &&
             (!channel || 2 * summary.missing_count > step_count))
        lw_diagnostics_add(diagnostics, LW_SUSPECT,
                           LW_FINDING(LW_DIAGNOSTIC_SPARSE_HISTORY, channel,
                                      (double)summary.missing_count, (double)step_count));
    else
        check_missing_values(schema, channel, &summary, true, diagnostics);
    check_plausible_range(schema, channel, summary.min, summary.max, diagnostics);
    diagnostics->interpolated_count += can_interpolate ? summary.missing_count : 0;
}

static void check_target_history(const lw_input *target, const lw_curve *window,
                                 lw_diagnostics *diagnostics) {
    size_t last_step = window->step_count - 1;
    double current = lw_get_sample(window->samples, window->step_count, last_step);
    lw_acceptance_limit sign_limit = lw_compute_sign_limit(target);
    if (is_outside_limit(current, &sign_limit))
        lw_diagnostics_add(diagnostics, LW_SUSPECT,
                           LW_FINDING(LW_DIAGNOSTIC_IMPLAUSIBLE_TARGET, 0, current));
    if (!lw_is_valid_sample(window->samples[last_step]))
        lw_diagnostics_add(diagnostics, LW_SUSPECT,
                           LW_FINDING(LW_DIAGNOSTIC_MISSING_LAST_VALUE, 0, 0));
    for (size_t step = 1; step <= last_step; step++) {
        double change = fabs(window->samples[step] - window->samples[step - 1]);
        if (lw_is_valid_sample(change) && change > LW_MAX_JUMP_RATIO * target->max_step_change) {
            lw_diagnostics_add(diagnostics, LW_SUSPECT,
                               LW_FINDING(LW_DIAGNOSTIC_STEP_CHANGE, 0, change));
            return;
        }
    }
}

static void check_frozen_target(const lw_schema *schema, const lw_curve *window,
                                lw_diagnostics *diagnostics) {
    double max_flat_run = lw_get_default_max_flat_run(schema);
    double statistics[LW_STATISTIC_COUNT];
    if ((double)window->step_count <= max_flat_run)
        return;
    lw_compute_statistics(window->samples, window->step_count, statistics);
    if (statistics[LW_STATISTIC_FLAT_RUN] > max_flat_run)
        lw_diagnostics_add(
            diagnostics, LW_SUSPECT,
            LW_FINDING(LW_DIAGNOSTIC_FROZEN_TARGET, 0, statistics[LW_STATISTIC_FLAT_RUN]));
}

static void validate_history(const lw_schema *schema, const lw_curve *history,
                             lw_diagnostics *diagnostics) {
    lw_curve window = lw_get_last_window(schema, *history);
    for (size_t channel = 0; channel < schema->input_count; channel++)
        check_history_channel(schema, &window, channel, diagnostics);
    check_target_history(&schema->inputs[0], &window, diagnostics);
    check_frozen_target(schema, &window, diagnostics);
    if (window.step_count < schema->window)
        lw_diagnostics_add(diagnostics,
                           window.step_count < lw_get_min_length(schema) ? LW_SUSPECT : LW_VALID,
                           LW_FINDING(LW_DIAGNOSTIC_SHORT_HISTORY, 0, (double)window.step_count));
}

void lw_check_missing_samples(const lw_schema *schema, const lw_curve *curve,
                              lw_diagnostics *diagnostics) {
    if (schema->kind == LW_INPUT_ROWS)
        validate_row(schema, curve, false, diagnostics);
    else
        validate_curve(schema, curve, false, diagnostics);
}

void lw_validate_input(const lw_schema *schema, const lw_curve *curve,
                       lw_diagnostics *diagnostics) {
    if (!curve->step_count || (schema->kind == LW_INPUT_ROWS && curve->step_count > 1)) {
        lw_diagnostics_add(diagnostics, LW_INVALID,
                           LW_FINDING(LW_DIAGNOSTIC_INVALID_LENGTH, 0, (double)curve->step_count));
    } else if (schema->kind == LW_INPUT_SERIES) {
        validate_history(schema, curve, diagnostics);
    } else if (schema->kind == LW_INPUT_ROWS) {
        validate_row(schema, curve, true, diagnostics);
    } else {
        validate_curve(schema, curve, true, diagnostics);
        check_curve_length(schema, curve->step_count, diagnostics);
    }
}

void lw_check_acceptance_limits(const lw_schema *schema, const lw_curve *curve,
                                const char *reference, lw_diagnostics *diagnostics) {
    lw_curve window = schema->kind == LW_INPUT_SERIES ? lw_get_last_window(schema, *curve) : *curve;
    for (size_t channel = 0; channel < schema->input_count; channel++) {
        const lw_acceptance_limit *limits = schema->inputs[channel].limits;
        double values[LW_STATISTIC_COUNT];
        if (!limits)
            continue;
        lw_compute_statistics(lw_curve_get_channel(&window, channel), window.step_count, values);
        /* Over fewer rows than in training, noise alone could put the slope out of limits. */
        if (window.step_count < schema->window)
            values[LW_STATISTIC_SLOPE] = NAN;
        size_t statistic = 0;
        while (statistic < LW_STATISTIC_COUNT &&
               !is_outside_limit(values[statistic], &limits[statistic]))
            statistic++;
        if (statistic == LW_STATISTIC_COUNT)
            continue;
        lw_diagnostic finding =
            LW_FINDING(LW_DIAGNOSTIC_ACCEPTANCE_LIMIT, channel, values[statistic],
                       (double)statistic, (double)window.step_count);
        finding.text = reference;
        lw_diagnostics_add(diagnostics, LW_SUSPECT, finding);
    }
}
