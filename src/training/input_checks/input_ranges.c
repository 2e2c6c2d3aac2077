#include "training/input_checks/input_ranges.h"

#include "base/memory.h"
#include "base/statistics.h"
#include "training/input_type.h"

void lw_fit_length_range(lw_schema *schema, const lw_examples *examples, lw_indices indices) {
    schema->min_length = SIZE_MAX;
    schema->max_length = 0;
    for (size_t i = 0; i < indices.count; i++) {
        size_t length = examples->curves[indices.indices[i]].step_count;
        schema->min_length = lw_min(schema->min_length, length);
        schema->max_length = lw_max(schema->max_length, length);
    }
}

lw_status lw_fit_signal_ranges(lw_schema *schema, const lw_examples *examples, lw_indices indices,
                               double fraction, lw_error *error) {
    size_t curve_count = indices.count;
    LW_OWNED double *negated_minima = lw_alloc_zeroed(curve_count, sizeof(double));
    LW_OWNED double *maxima = lw_alloc_zeroed(curve_count, sizeof(double));
    LW_OWNED double *saturated_fractions = lw_alloc_zeroed(curve_count, sizeof(double));
    if (!negated_minima || !maxima || !saturated_fractions)
        return lw_fail_out_of_memory(error);
    for (size_t channel = 0; channel < schema->input_count; channel++) {
        for (size_t i = 0; i < curve_count; i++) {
            const lw_curve *curve = &examples->curves[indices.indices[i]];
            const double *samples = lw_curve_get_channel(curve, channel);
            lw_channel_summary summary = lw_summarize_channel(samples, curve->step_count);
            negated_minima[i] = -summary.min;
            maxima[i] = summary.max;
            saturated_fractions[i] =
                (double)lw_count_saturated_samples(&summary, samples, curve->step_count) /
                (double)curve->step_count;
        }
        lw_input *input = &schema->inputs[channel];
        input->min = -lw_compute_quantile(negated_minima, curve_count, fraction);
        input->max = lw_compute_quantile(maxima, curve_count, fraction);
        input->saturated_fraction = lw_compute_quantile(saturated_fractions, curve_count, fraction);
    }
    return LW_OK;
}

/* Fits the range and the maximum step change to all the samples, most of which may be missing. */
static void fit_column_range(const lw_examples *examples, lw_indices indices, size_t channel,
                             lw_input *input) {
    input->min = INFINITY;
    input->max = -INFINITY;
    for (size_t i = 0; i < indices.count; i++) {
        const lw_curve *curve = &examples->curves[indices.indices[i]];
        const double *samples = lw_curve_get_channel(curve, channel);
        for (size_t step = 0; step < curve->step_count; step++) {
            double value = samples[step];
            input->min = value < input->min && lw_is_valid_sample(value) ? value : input->min;
            input->max = value > input->max && lw_is_valid_sample(value) ? value : input->max;
            if (step && lw_is_valid_sample(value - samples[step - 1]))
                input->max_step_change =
                    fmax(input->max_step_change, fabs(value - samples[step - 1]));
        }
    }
    if (input->min > input->max)
        input->min = input->max = 0;
}

static size_t find_max_gap(const lw_examples *examples, lw_indices indices, size_t channel) {
    size_t max_gap = 0;
    for (size_t i = 0; i < indices.count; i++) {
        const lw_curve *curve = &examples->curves[indices.indices[i]];
        lw_channel_summary summary =
            lw_summarize_channel(lw_curve_get_channel(curve, channel), curve->step_count);
        max_gap = lw_max(max_gap, summary.max_gap_length);
    }
    return max_gap;
}

lw_status lw_fit_input_ranges(lw_schema *schema, const lw_examples *examples, lw_indices indices,
                              lw_error *error) {
    bool has_signals = lw_get_input_type(schema->kind)->has_signals;
    lw_fit_length_range(schema, examples, indices);
    for (size_t channel = 0; channel < schema->input_count; channel++) {
        if (!has_signals)
            fit_column_range(examples, indices, channel, &schema->inputs[channel]);
        schema->inputs[channel].max_gap = (double)find_max_gap(examples, indices, channel);
    }
    return has_signals ? lw_fit_signal_ranges(schema, examples, indices, 1, error) : LW_OK;
}
