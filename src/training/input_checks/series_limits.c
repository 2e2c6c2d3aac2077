/* Windows overlap and a degrading machine leaves its training range, so no reject rate can be
 * calibrated. The margins are fixed multiples that only a gross change exceeds. */
#include "training/input_checks/series_limits.h"

#include "base/statistics.h"

/* The fraction of the training windows in which the target's sensor may itself have been frozen. */
static const double max_frozen_fraction = 0.1;

double lw_compute_trend(const lw_examples *series) {
    /* Noise hides the trend at a short lag, and repairs hide it at a long one. */
    for (size_t lag = 1;; lag *= 2) {
        double change_count = 0;
        double sign_sum = 0;
        for (const lw_curve *curve = series->curves; curve < series->curves + series->count;
             curve++) {
            for (size_t step = lag; 4 * lag <= curve->step_count && step < curve->step_count;
                 step++) {
                double change = curve->samples[step] - curve->samples[step - lag];
                change_count += lw_is_valid_sample(change);
                sign_sum += lw_is_valid_sample(change) ? (change > 0) - (change < 0) : 0;
            }
        }
        if (change_count == 0)
            return 0;
        if (fabs(sign_sum) > change_count / 2)
            return copysign(1, sign_sum);
    }
}

static void fit_statistic_ranges(const lw_training_set *set, size_t channel,
                                 lw_acceptance_limit *limits) {
    for (size_t statistic = 0; statistic < LW_STATISTIC_COUNT; statistic++) {
        limits[statistic].min = INFINITY;
        limits[statistic].max = -INFINITY;
    }
    for (size_t index = 0; index < set->indices.count; index++) {
        const lw_curve *window = &set->examples->curves[set->indices.indices[index]];
        double statistics[LW_STATISTIC_COUNT];
        lw_compute_statistics(lw_curve_get_channel(window, channel), window->step_count,
                              statistics);
        if (window->step_count < set->schema->window) /* as in prediction */
            statistics[LW_STATISTIC_SLOPE] = NAN;
        for (size_t statistic = 0; statistic < LW_STATISTIC_COUNT; statistic++) {
            limits[statistic].min = fmin(limits[statistic].min, statistics[statistic]);
            limits[statistic].max = fmax(limits[statistic].max, statistics[statistic]);
        }
    }
}

/* A few frozen windows in training must not make every frozen target acceptable. */
static lw_status exclude_frozen_windows(const lw_training_set *set, lw_acceptance_limit *limits,
                                        lw_error *error) {
    size_t window_count = set->indices.count;
    LW_OWNED double *flat_runs = lw_alloc_zeroed(window_count, 2 * sizeof *flat_runs);
    if (!flat_runs)
        return lw_fail_out_of_memory(error);
    double *roughnesses = flat_runs + window_count;
    for (size_t index = 0; index < window_count; index++) {
        const lw_curve *window = &set->examples->curves[set->indices.indices[index]];
        double statistics[LW_STATISTIC_COUNT];
        lw_compute_statistics(window->samples, window->step_count, statistics);
        flat_runs[index] = statistics[LW_STATISTIC_FLAT_RUN];
        roughnesses[index] = statistics[LW_STATISTIC_ROUGHNESS];
    }
    limits[LW_STATISTIC_FLAT_RUN].max =
        lw_compute_quantile(flat_runs, window_count, 1 - max_frozen_fraction);
    limits[LW_STATISTIC_ROUGHNESS].min =
        lw_compute_quantile(roughnesses, window_count, max_frozen_fraction);
    return LW_OK;
}

/* Extends the range by `trend_margin` in the direction of the trend, and else by `margin`. */
static void set_margins(lw_acceptance_limit *limit, double trend, double margin,
                        double trend_margin) {
    limit->lower = limit->min - (trend < 0 ? trend_margin : margin);
    limit->upper = limit->max + (trend > 0 ? trend_margin : margin);
}

static void set_slope_limit(lw_acceptance_limit *limit, double trend) {
    if (limit->min > limit->max)
        return; /* no window is full */
    double size = fmax(fabs(limit->min), fabs(limit->max));
    double margin = fmax(limit->max - limit->min, size / 4);
    set_margins(limit, trend, trend == 0 ? margin : margin / 2, 3 * margin);
}

lw_status lw_fit_series_limits(const lw_inference_model *model, const lw_training_set *set,
                               double novelty_fraction, lw_schema *schema, lw_error *error) {
    (void)novelty_fraction;
    double trend = model->scale.trend;
    for (size_t channel = 0; channel < schema->input_count; channel++) {
        lw_input *input = &schema->inputs[channel];
        if (input->min == input->max)
            continue;
        lw_acceptance_limit *limits = input->limits = lw_acceptance_limits_create();
        if (!limits)
            return lw_fail_out_of_memory(error);
        fit_statistic_ranges(set, channel, limits);
        if (limits[LW_STATISTIC_FINAL].min > limits[LW_STATISTIC_FINAL].max)
            continue; /* no window has a sample of this channel */
        if (!channel)
            LW_TRY(exclude_frozen_windows(set, limits, error));
        limits[LW_STATISTIC_FLAT_RUN].upper = 2 * limits[LW_STATISTIC_FLAT_RUN].max + 3;
        limits[LW_STATISTIC_ROUGHNESS].lower = limits[LW_STATISTIC_ROUGHNESS].min / 10;
        if (channel)
            continue;
        limits[LW_STATISTIC_FINAL].min = input->min;
        limits[LW_STATISTIC_FINAL].max = input->max;
        set_margins(&limits[LW_STATISTIC_FINAL], trend, input->max - input->min, INFINITY);
        set_slope_limit(&limits[LW_STATISTIC_SLOPE], trend);
        set_slope_limit(&limits[LW_STATISTIC_RECENT_SLOPE], trend);
    }
    return LW_OK;
}
