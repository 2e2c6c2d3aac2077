/* The statistics of a channel, against their definitions. */
#include "support.h"

#include "signal/channel_statistics.h"
#include "signal/curve.h"

enum { MAX_SAMPLE_COUNT = 40 };

static void compute_expected_statistics(const double *x, size_t count, double *expected) {
    size_t third = count / 3;
    size_t span = lw_min(count - 1, LW_RECENT_STEP_COUNT);
    expected[LW_STATISTIC_PEAK] = expected[LW_STATISTIC_MINIMUM] = x[0];
    expected[LW_STATISTIC_LENGTH] = (double)count;
    expected[LW_STATISTIC_INTERIOR_FLAT_RUN] = 1;
    expected[LW_STATISTIC_FINAL] = x[count - 1];
    expected[LW_STATISTIC_RECENT_SLOPE] =
        span ? (x[count - 1] - x[count - 1 - span]) / (double)span : 0;
    for (size_t i = 0; i < count; i++) {
        double step = i ? x[i] - x[i - 1] : 0;
        double next_step = i + 1 < count ? x[i + 1] - x[i] : 0;
        size_t run = 1;
        while (i + run < count && x[i + run] == x[i])
            run++;
        double candidates[LW_STATISTIC_COUNT] = {
            [LW_STATISTIC_FLAT_RUN] = (double)run,
            [LW_STATISTIC_INTERIOR_FLAT_RUN] =
                x[i] != x[0] && x[i] != x[count - 1] ? (double)run : 0,
            [LW_STATISTIC_SPIKE] = step * next_step < 0 ? fmin(fabs(step), fabs(next_step)) : 0,
            [LW_STATISTIC_RISE] = step,
            [LW_STATISTIC_FALL] = -step};
        for (size_t statistic = 0; statistic < LW_STATISTIC_COUNT; statistic++)
            if (candidates[statistic] > 0)
                expected[statistic] = fmax(expected[statistic], candidates[statistic]);
        expected[LW_STATISTIC_PEAK] = fmax(expected[LW_STATISTIC_PEAK], x[i]);
        expected[LW_STATISTIC_MINIMUM] = fmin(expected[LW_STATISTIC_MINIMUM], x[i]);
        expected[LW_STATISTIC_MEAN] += x[i] / (double)count;
        expected[LW_STATISTIC_ROUGHNESS] += i ? fabs(step) / (double)(count - 1) : 0;
        if (i >= count - third)
            expected[LW_STATISTIC_SLOPE] += (x[i] - x[i - third]) / (double)(third * third);
    }
    double variance = 0;
    for (size_t i = 0; i < count; i++)
        variance += pow(x[i] - expected[LW_STATISTIC_MEAN], 2) / (double)count;
    expected[LW_STATISTIC_DEVIATION] = sqrt(variance);
}

TEST(statistics_match_their_definitions_at_every_length) {
    lw_random random = lw_random_create_stream(1, 0);
    for (size_t trial = 0; trial < (size_t)20 * MAX_SAMPLE_COUNT; trial++) {
        size_t count = trial % MAX_SAMPLE_COUNT + 1;
        double samples[MAX_SAMPLE_COUNT] = {0};
        double interpolated[MAX_SAMPLE_COUNT] = {0};
        for (size_t i = 0; i < count; i++)
            samples[i] = (double)lw_random_draw_index(&random, trial % 3 ? 3 : 1000) - 1;
        if (count > 1 && trial % 7 < 3)
            samples[lw_random_draw_index(&random, count)] = trial % 7 ? NAN : 9.9e37;
        for (size_t i = 0; i < count; i++)
            interpolated[i] = lw_get_sample(samples, count, i);
        double expected[LW_STATISTIC_COUNT] = {0};
        double actual[LW_STATISTIC_COUNT];
        compute_expected_statistics(interpolated, count, expected);
        lw_compute_statistics(samples, count, actual);
        for (size_t statistic = 0; statistic < LW_STATISTIC_COUNT; statistic++)
            assert_near(actual[statistic], expected[statistic], 1e-6);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statistics_match_their_definitions_at_every_length)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
