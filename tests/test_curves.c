/* Resampling, against fixed examples, and dynamic time warping, against the unpruned algorithm. */
#include "graph_support.h"

enum { RESAMPLED_LENGTH = 4 };

static void assert_resampled_curve(const double *samples, size_t sample_count,
                                   size_t downsampling_factor, lw_padding padding,
                                   const float expected[RESAMPLED_LENGTH]) {
    LW_AUTO(lw_graph_free) lw_graph graph = {0};
    add_unscaled_resample_node(&graph, 1, RESAMPLED_LENGTH, downsampling_factor, padding);
    LW_OWNED float *actual = predict_curve(&graph, samples, sample_count);
    assert_memory_equal(actual, expected, RESAMPLED_LENGTH * sizeof *actual);
}

TEST(resample_applies_each_padding_mode) {
    const double samples[] = {1, 2, 4, 6, 10};
    assert_resampled_curve(samples, 5, 2, LW_PAD_MASKED, (float[]){0, 1, 3, 8});
    assert_resampled_curve(samples, 5, 2, LW_PAD_FIRST_SAMPLE, (float[]){1, 1, 3, 8});
    assert_resampled_curve(samples, 5, 2, LW_PAD_LAST_SAMPLE, (float[]){1, 3, 8, 10});
    assert_resampled_curve(samples, 3, 1, LW_PAD_ZEROS, (float[]){1, 2, 4, 0});
}

TEST(resample_truncates_start_of_long_curve) {
    const double samples[] = {1, 2, 3, 4, 5, 6, 7};
    for (lw_padding padding = 0; padding <= LW_PAD_ZEROS; padding++)
        assert_resampled_curve(samples, 7, 1, padding, (float[]){4, 5, 6, 7});
}

TEST(resample_interpolates_missing_samples) {
    assert_resampled_curve((double[]){1, NAN, INFINITY, 7}, 4, 1, LW_PAD_ZEROS,
                           (float[]){1, 3, 5, 7});
    assert_resampled_curve((double[]){9.9e37, 2, 3, NAN}, 4, 1, LW_PAD_ZEROS,
                           (float[]){2, 2, 3, 3});
}

TEST(resample_preserves_small_difference_on_large_offset) {
    LW_AUTO(lw_graph_free) lw_graph graph = {0};
    add_unscaled_resample_node(&graph, 1, 1, 1, LW_PAD_ZEROS);
    *(double *)lw_graph_get_tensor_data(&graph, 0, LW_RESAMPLE_CENTER) = 1e9;
    LW_OWNED float *actual = predict_curve(&graph, (double[]){1e9 + 0.015}, 1);
    assert_near(actual[0], 0.015, 1e-6);
}

enum {
    STEP_COUNT = 30,
    CHANNEL_COUNT = 2,
    CURVE_SIZE = STEP_COUNT * CHANNEL_COUNT,
    REFERENCE_COUNT = 70
};

/* `query` is [channel][step], and `reference` is [step][channel]. */
static double compute_dtw_distance(const double *query, const float *reference,
                                   size_t band_radius) {
    double costs[STEP_COUNT + 1][STEP_COUNT + 1];
    for (size_t i = 0; i <= STEP_COUNT; i++) {
        for (size_t j = 0; j <= STEP_COUNT; j++) {
            costs[i][j] = i || j ? INFINITY : 0;
            if (!i || !j || i > j + band_radius || j > i + band_radius)
                continue;
            costs[i][j] = fmin(costs[i - 1][j - 1], fmin(costs[i - 1][j], costs[i][j - 1]));
            for (size_t channel = 0; channel < CHANNEL_COUNT; channel++)
                costs[i][j] += pow(query[channel * STEP_COUNT + i - 1] -
                                       reference[(j - 1) * CHANNEL_COUNT + channel],
                                   2);
        }
    }
    return costs[STEP_COUNT][STEP_COUNT];
}

/* Each reference curve has its own class. */
static void assert_nearest_neighbors(const lw_kernels *kernels, size_t band_radius,
                                     lw_random *random) {
    LW_AUTO(lw_graph_free) lw_graph graph = {.kernels = kernels};
    add_unscaled_resample_node(&graph, CHANNEL_COUNT, STEP_COUNT, 1, LW_PAD_ZEROS);
    size_t node = lw_graph_add_node(
        &graph,
        (lw_node_spec){.op = &lw_op_nearest_warped,
                       .settings = {REFERENCE_COUNT, REFERENCE_COUNT, (double)band_radius}});
    float *references = lw_graph_get_tensor_data(&graph, node, LW_NEAREST_REFERENCES);
    int32_t *labels = lw_graph_get_tensor_data(&graph, node, LW_NEAREST_CLASSES);
    LW_OWNED double *samples =
        generate_random_samples(random, (size_t)REFERENCE_COUNT * CURVE_SIZE);
    for (size_t i = 0; i < (size_t)REFERENCE_COUNT * CURVE_SIZE; i++)
        references[i] = (float)samples[i];
    for (int32_t i = 0; i < REFERENCE_COUNT; i++)
        labels[i] = i;
    for (int trial = 0; trial < 10; trial++) {
        LW_OWNED double *query = generate_random_samples(random, CURVE_SIZE);
        size_t nearest = 0;
        for (size_t i = 1; i < REFERENCE_COUNT; i++)
            if (compute_dtw_distance(query, references + i * CURVE_SIZE, band_radius) <
                compute_dtw_distance(query, references + nearest * CURVE_SIZE, band_radius))
                nearest = i;
        LW_OWNED float *probabilities = predict_curve(&graph, query, STEP_COUNT);
        assert_true(probabilities[nearest] == 1);
    }
}

TEST(pruned_dtw_finds_exact_nearest_neighbor) {
    lw_random random = {8};
    const size_t band_radii[] = {0, 1, 4, 40};
    for (size_t kernel_set = 0; lw_get_kernels(kernel_set); kernel_set++)
        for (size_t i = 0; i < LW_COUNT(band_radii); i++)
            assert_nearest_neighbors(lw_get_kernels(kernel_set), band_radii[i], &random);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(resample_applies_each_padding_mode),
        cmocka_unit_test(resample_truncates_start_of_long_curve),
        cmocka_unit_test(resample_interpolates_missing_samples),
        cmocka_unit_test(resample_preserves_small_difference_on_large_offset),
        cmocka_unit_test(pruned_dtw_finds_exact_nearest_neighbor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
