/* The raw samples of one example, and the interpolation of missing samples. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* A borrowed view of `step_count` samples per channel. */
typedef struct {
    const double *samples;
    size_t step_count;
    size_t channel_stride; /* in samples */
} lw_curve;

/* Returns the samples of the channel at `channel_index`, borrowed from `curve`. */
static inline const double *lw_curve_get_channel(const lw_curve *curve, size_t channel_index) {
    return curve->samples + channel_index * curve->channel_stride;
}

/* Returns false for a missing value (NaN) and for an over-range code. */
static inline bool lw_is_valid_sample(double value) {
    return fabs(value) < 1e30;
}

/* Returns true for infinity and for an instrument's over-range code, such as 9.9e37. */
static inline bool lw_is_over_range(double value) {
    return fabs(value) >= 1e30;
}

/* A gap is a run of invalid samples. `min`, `max` and `mean` cover the valid samples. */
typedef struct {
    size_t missing_count; /* invalid samples, including those over range */
    size_t over_range_count;
    size_t max_gap_length;
    size_t max_gap_start; /* the index of the first sample of the longest gap */
    double min;
    double max;
    double mean;
} lw_channel_summary;

/* Returns the summary of one channel. */
lw_channel_summary lw_summarize_channel(const double *samples, size_t sample_count);
/* Returns the number of samples equal to the minimum or to the maximum, whichever is larger. */
size_t lw_count_saturated_samples(const lw_channel_summary *summary, const double *samples,
                                  size_t sample_count);

enum { LW_SHORT_GAP_LENGTH = 5, LW_GAP_LENGTH_DIVISOR = 50, LW_MISSING_COUNT_DIVISOR = 4 };

/* Returns whether no gap exceeds max(LW_SHORT_GAP_LENGTH, sample_count / LW_GAP_LENGTH_DIVISOR)
 * samples, and at most sample_count / LW_MISSING_COUNT_DIVISOR samples are missing. */
bool lw_can_interpolate_gaps(const lw_channel_summary *summary, size_t sample_count);
/* Returns the linear interpolation of the missing sample at `index`, or the nearest valid sample if
 * its gap is at an end of the channel. Returns NAN if no sample is valid. */
double lw_interpolate_sample(const double *samples, size_t sample_count, size_t index);

/* Returns the sample at `index`, interpolated if it is missing. */
static inline double lw_get_sample(const double *samples, size_t sample_count, size_t index) {
    return lw_is_valid_sample(samples[index]) ? samples[index]
                                              : lw_interpolate_sample(samples, sample_count, index);
}
