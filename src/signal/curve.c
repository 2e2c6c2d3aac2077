#include "signal/curve.h"

static lw_channel_summary summarize_with_gaps(const double *samples, size_t sample_count) {
    lw_channel_summary summary = {.min = INFINITY, .max = -INFINITY};
    size_t gap_length = 0;
    for (size_t index = 0; index < sample_count; index++) {
        double value = samples[index];
        if (lw_is_valid_sample(value)) {
            summary.min = fmin(value, summary.min);
            summary.max = fmax(value, summary.max);
            summary.mean += value;
            gap_length = 0;
            continue;
        }
        summary.missing_count++;
        summary.over_range_count += lw_is_over_range(value);
        if (++gap_length > summary.max_gap_length) {
            summary.max_gap_length = gap_length;
            summary.max_gap_start = index + 1 - gap_length;
        }
    }
    if (summary.missing_count < sample_count)
        summary.mean /= (double)(sample_count - summary.missing_count);
    return summary;
}

/* Most channels have no missing samples, and a pass that assumes so can be vectorized. */
lw_channel_summary lw_summarize_channel(const double *samples, size_t sample_count) {
    double minimum = INFINITY;
    double maximum = -INFINITY;
    double sum = 0;
#pragma omp simd reduction(min : minimum) reduction(max : maximum) reduction(+ : sum)
    for (size_t index = 0; index < sample_count; index++) {
        minimum = samples[index] < minimum ? samples[index] : minimum;
        maximum = samples[index] > maximum ? samples[index] : maximum;
        sum += samples[index];
    }
    if (isnan(sum) || !lw_is_valid_sample(minimum) || !lw_is_valid_sample(maximum))
        return summarize_with_gaps(samples, sample_count);
    return (lw_channel_summary){.min = minimum, .max = maximum, .mean = sum / (double)sample_count};
}

size_t lw_count_saturated_samples(const lw_channel_summary *summary, const double *samples,
                                  size_t sample_count) {
    double minimum_count = 0;
    double maximum_count = 0;
#pragma omp simd reduction(+ : minimum_count, maximum_count)
    for (size_t index = 0; index < sample_count; index++) {
        minimum_count += samples[index] == summary->min ? 1 : 0;
        maximum_count += samples[index] == summary->max ? 1 : 0;
    }
    return (size_t)(minimum_count > maximum_count ? minimum_count : maximum_count);
}

bool lw_can_interpolate_gaps(const lw_channel_summary *summary, size_t sample_count) {
    return (summary->max_gap_length <= LW_SHORT_GAP_LENGTH ||
            summary->max_gap_length <= sample_count / LW_GAP_LENGTH_DIVISOR) &&
           LW_MISSING_COUNT_DIVISOR * summary->missing_count <= sample_count;
}

double lw_interpolate_sample(const double *samples, size_t sample_count, size_t index) {
    size_t gap_start = index;
    size_t gap_end = index;
    while (gap_start && !lw_is_valid_sample(samples[gap_start - 1]))
        gap_start--;
    while (gap_end < sample_count && !lw_is_valid_sample(samples[gap_end]))
        gap_end++;
    if (!gap_start)
        return gap_end < sample_count ? samples[gap_end] : NAN;
    double previous = samples[gap_start - 1];
    if (gap_end == sample_count)
        return previous;
    return previous + (samples[gap_end] - previous) * (double)(index + 1 - gap_start) /
                          (double)(gap_end + 1 - gap_start);
}
