#include "signal/channel_statistics.h"

#include "signal/curve.h"

static const lw_statistic_name names[LW_STATISTIC_COUNT] = {
    [LW_STATISTIC_PEAK] = {.key = "peak", .prefix = "peak"},
    [LW_STATISTIC_MINIMUM] = {.key = "minimum", .prefix = "minimum"},
    [LW_STATISTIC_LENGTH] = {.key = "length", .prefix = "sample count of", .is_count = true},
    [LW_STATISTIC_FLAT_RUN] = {.key = "flat_run",
                               .prefix = "longest flat run of",
                               .is_count = true},
    [LW_STATISTIC_INTERIOR_FLAT_RUN] = {.key = "interior_flat_run",
                                        .prefix = "longest interior flat run of",
                                        .is_count = true},
    [LW_STATISTIC_FINAL] = {.key = "final", .prefix = "final"},
    [LW_STATISTIC_MEAN] = {.key = "mean", .prefix = "mean"},
    [LW_STATISTIC_SPIKE] = {.key = "spike", .prefix = "largest spike of"},
    [LW_STATISTIC_RISE] = {.key = "rise", .prefix = "largest rise of"},
    [LW_STATISTIC_FALL] = {.key = "fall", .prefix = "largest fall of"},
    [LW_STATISTIC_DEVIATION] = {.key = "deviation", .prefix = "standard deviation of"},
    [LW_STATISTIC_ROUGHNESS] = {.key = "roughness", .prefix = "mean absolute step of"},
    [LW_STATISTIC_SLOPE] = {.key = "slope", .prefix = "slope of"},
    [LW_STATISTIC_RECENT_SLOPE] = {.key = "recent_slope", .prefix = "recent slope of"},
};

const lw_statistic_name *lw_get_statistic_name(size_t statistic) {
    return &names[statistic];
}

/* Unlike fmax and fmin, these compile to one instruction. */
static inline double select_max(double a, double b) {
    return a > b ? a : b;
}

static inline double select_min(double a, double b) {
    return a < b ? a : b;
}

/* Sums and extremes of the samples after the first. */
typedef struct {
    double peak;
    double minimum;
    double sum; /* of sample - first, which keeps the digits of a small variation */
    double square_sum;
    double step_sum; /* of absolute steps */
    double spike;
    double max_step;
    double min_step;
    double flat_step_count;
    /* `sum` over the last third of the samples, minus `sum` over the middle third. */
    double slope_sum;
} channel_sums;

/* Adds the samples from index `begin` >= 2 to before `end`. `first` is the channel's first one. */
static void accumulate_samples(const double *samples, size_t begin, size_t end, double first,
                               channel_sums *sums) {
    double peak = sums->peak;
    double minimum = sums->minimum;
    double spike = sums->spike;
    double max_step = sums->max_step;
    double min_step = sums->min_step;
    double sum = 0;
    double square_sum = 0;
    double step_sum = 0;
    double flat_step_count = 0;
#pragma omp simd reduction(max : peak, spike, max_step) reduction(min : minimum, min_step) reduction(+ : sum, square_sum, step_sum, flat_step_count)
    for (size_t index = begin; index < end; index++) {
        double value = samples[index];
        double step = value - samples[index - 1];
        double reversal = samples[index - 2] - samples[index - 1];
        peak = select_max(peak, value);
        minimum = select_min(minimum, value);
        sum += value - first;
        square_sum += (value - first) * (value - first);
        step_sum += fabs(step);
        spike =
            select_max(spike, select_max(select_min(reversal, step), -select_max(reversal, step)));
        max_step = select_max(max_step, step);
        min_step = select_min(min_step, step);
        flat_step_count += step == 0 ? 1 : 0;
    }
    *sums = (channel_sums){.peak = peak,
                           .minimum = minimum,
                           .sum = sums->sum + sum,
                           .square_sum = sums->square_sum + square_sum,
                           .step_sum = sums->step_sum + step_sum,
                           .spike = spike,
                           .max_step = max_step,
                           .min_step = min_step,
                           .flat_step_count = sums->flat_step_count + flat_step_count,
                           .slope_sum = sums->slope_sum};
}

/* The same for any `begin` >= 1, with missing samples interpolated. It is slower. */
static void accumulate_interpolated(const double *samples, size_t sample_count, size_t begin,
                                    size_t end, double first, channel_sums *sums) {
    for (size_t index = begin; index < end; index++) {
        double neighbors[] = {index > 1 ? lw_get_sample(samples, sample_count, index - 2) : first,
                              lw_get_sample(samples, sample_count, index - 1),
                              lw_get_sample(samples, sample_count, index)};
        accumulate_samples(neighbors, 2, 3, first, sums);
    }
}

static channel_sums sum_channel(const double *samples, size_t sample_count, bool interpolates) {
    double first = lw_get_sample(samples, sample_count, 0);
    channel_sums sums = {.peak = first, .minimum = first};
    size_t third = sample_count / 3;
    /* The first step is a segment of its own; it is in the middle third of 3 samples. */
    size_t ends[] = {2, sample_count - 2 * third, sample_count - third, sample_count};
    for (size_t segment = 0, begin = 1; segment < 4 && begin < sample_count; segment++) {
        size_t end = ends[segment] > begin ? ends[segment] : begin;
        double previous_sum = sums.sum;
        if (interpolates || begin == 1)
            accumulate_interpolated(samples, sample_count, begin, end, first, &sums);
        else
            accumulate_samples(samples, begin, end, first, &sums);
        if (begin >= ends[1])
            sums.slope_sum += (begin >= ends[2] ? 1 : -1) * (sums.sum - previous_sum);
        begin = end;
    }
    return sums;
}

/* Writes the two flat run statistics. */
static void find_flat_runs(const double *samples, size_t sample_count, double first, double last,
                           double statistics[LW_STATISTIC_COUNT]) {
    double previous = first;
    size_t run_length = 1;
    size_t max_flat_run = 1;
    size_t max_interior_flat_run = 1;
    for (size_t index = 1; index < sample_count; index++) {
        double value = lw_get_sample(samples, sample_count, index);
        run_length = run_length * (value == previous) + 1;
        max_flat_run = run_length > max_flat_run ? run_length : max_flat_run;
        if (run_length > max_interior_flat_run && value != first && value != last)
            max_interior_flat_run = run_length;
        previous = value;
    }
    statistics[LW_STATISTIC_FLAT_RUN] = (double)max_flat_run;
    statistics[LW_STATISTIC_INTERIOR_FLAT_RUN] = (double)max_interior_flat_run;
}

void lw_compute_statistics(const double *samples, size_t sample_count,
                           double statistics[LW_STATISTIC_COUNT]) {
    double first = lw_get_sample(samples, sample_count, 0);
    double last = lw_get_sample(samples, sample_count, sample_count - 1);
    channel_sums sums = sum_channel(samples, sample_count, false);
    /* The steps to a missing value or an over-range code are not valid either. */
    if (!lw_is_valid_sample(samples[0]) || !lw_is_valid_sample(sums.step_sum + fabs(sums.sum)))
        sums = sum_channel(samples, sample_count, true);
    statistics[LW_STATISTIC_FLAT_RUN] = statistics[LW_STATISTIC_INTERIOR_FLAT_RUN] = 1;
    if (sums.flat_step_count > 0)
        find_flat_runs(samples, sample_count, first, last, statistics);
    double count = (double)sample_count;
    size_t third = sample_count / 3;
    size_t recent_count =
        sample_count > LW_RECENT_STEP_COUNT ? LW_RECENT_STEP_COUNT : sample_count - 1;
    statistics[LW_STATISTIC_PEAK] = sums.peak;
    statistics[LW_STATISTIC_MINIMUM] = sums.minimum;
    statistics[LW_STATISTIC_LENGTH] = count;
    statistics[LW_STATISTIC_FINAL] = last;
    statistics[LW_STATISTIC_MEAN] = first + sums.sum / count;
    statistics[LW_STATISTIC_SPIKE] = sums.spike;
    statistics[LW_STATISTIC_RISE] = sums.max_step;
    statistics[LW_STATISTIC_FALL] = fabs(sums.min_step);
    statistics[LW_STATISTIC_DEVIATION] =
        sqrt(select_max(0, sums.square_sum / count - sums.sum * sums.sum / (count * count)));
    statistics[LW_STATISTIC_ROUGHNESS] = sums.step_sum / select_max(count - 1, 1);
    statistics[LW_STATISTIC_SLOPE] = third ? sums.slope_sum / (double)(third * third) : 0;
    statistics[LW_STATISTIC_RECENT_SLOPE] =
        (last - lw_get_sample(samples, sample_count, sample_count - 1 - recent_count)) /
        select_max((double)recent_count, 1);
}
