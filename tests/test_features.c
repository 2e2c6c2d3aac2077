/* The features of QUANT, MultiRocket and Hydra, and softmax, against reference implementations. */
#include "graph_support.h"

#include "base/statistics.h"

enum { MAX_STEP_COUNT = 70 };

/* Returns a graph that applies `spec`, as node 1, to the unscaled samples. `kernels` may be NULL.
 */
static lw_graph create_graph(size_t step_count, size_t channel_count, lw_node_spec spec,
                             const lw_kernels *kernels) {
    lw_graph graph = {.kernels = kernels};
    add_unscaled_resample_node(&graph, channel_count, step_count, 1, LW_PAD_MASKED);
    lw_graph_add_node(&graph, spec);
    assert_ok(lw_graph_check_status(&graph, NULL));
    return graph;
}

static double compute_mean(const double *values, size_t value_count) {
    double mean = 0;
    for (size_t i = 0; i < value_count; i++)
        mean += values[i] / (double)value_count;
    return mean;
}

/* The mean of the first differences within two steps of `index`. */
static double compute_smoothed_difference(const double *x, size_t step_count, size_t index) {
    double sum = 0;
    double term_count = 0;
    for (size_t t = index - lw_min(index, 2); t <= index + 2 && t + 1 < step_count; t++) {
        sum += x[t + 1] - x[t];
        term_count++;
    }
    return sum / term_count;
}

/* Of the DFT with zero padding to `fft_size`. The mean is subtracted, except in bin 0. */
static double compute_dft_magnitude(const double *x, size_t step_count, size_t fft_size,
                                    size_t bin) {
    double offset = bin ? compute_mean(x, step_count) : 0;
    double real = 0;
    double imaginary = 0;
    for (size_t t = 0; t < step_count; t++) {
        double angle = 2 * M_PI * (double)(bin * t) / (double)fft_size;
        real += (x[t] - offset) * cos(angle);
        imaginary += (x[t] - offset) * sin(angle);
    }
    return hypot(real, imaginary);
}

/* Writes the LW_VIEW_* `view` of `x` to `values`, and returns its length. */
static size_t compute_view(const double *x, size_t step_count, size_t view, double *values) {
    if (view == LW_VIEW_SPECTRUM) {
        size_t fft_size = 2;
        while (fft_size < step_count)
            fft_size *= 2;
        size_t bin_count = step_count > 2 ? fft_size / 2 + 1 : 0;
        for (size_t bin = 0; bin < bin_count; bin++)
            values[bin] = compute_dft_magnitude(x, step_count, fft_size, bin);
        return bin_count;
    }
    size_t length = step_count - lw_min(step_count, view);
    for (size_t i = 0; i < length; i++)
        values[i] = view == LW_VIEW_RAW ? x[i]
                    : view == LW_VIEW_FIRST_DIFFERENCE
                        ? compute_smoothed_difference(x, step_count, i)
                        : x[i + 2] - 2 * x[i + 1] + x[i];
    return length;
}

/* Compares the quantiles of one interval with `actual`, and returns their count. */
static size_t assert_interval_quantiles(const double *values, size_t length, const float *actual) {
    double sorted[2 * MAX_STEP_COUNT];
    memcpy(sorted, values, length * sizeof *values);
    lw_compute_quantile(sorted, length, 1);
    size_t quantile_count = 1 + (length - 1) / 4;
    for (size_t k = 0; k < quantile_count; k++) {
        double probability = quantile_count > 1 ? (double)k / (double)(quantile_count - 1) : 0.5;
        double position = (double)(length - 1) * probability;
        double lower = sorted[(size_t)position];
        double quantile =
            lower + (sorted[(size_t)ceil(position)] - lower) * (position - floor(position));
        assert_near(actual[k], quantile - (k % 2 ? compute_mean(values, length) : 0), 1e-4);
    }
    return quantile_count;
}

/* The same for the dyadic intervals of a view and those shifted by half, at depth 4. */
static size_t assert_view_quantiles(const double *values, size_t length, const float *actual) {
    size_t quantile_count = 0;
    for (size_t half_count = 16; length && half_count >= 2; half_count /= 2) {
        for (size_t shift = 2; (half_count / 2 < length || half_count == 2) && shift--;) {
            for (size_t half = shift; half + 2 <= half_count; half += 2) {
                size_t start = half * length / half_count;
                size_t end = (half + 2) * length / half_count;
                if (end > start)
                    quantile_count += assert_interval_quantiles(values + start, end - start,
                                                                actual + quantile_count);
            }
        }
    }
    return quantile_count;
}

TEST(quantiles_match_separately_sorted_intervals) {
    lw_random random = {5};
    for (size_t step_count = 1; step_count <= MAX_STEP_COUNT; step_count++) {
        LW_AUTO(lw_graph_free)
        lw_graph graph = create_graph(
            step_count, 1, (lw_node_spec){.op = &lw_op_quantiles, .settings = {4, 4}}, NULL);
        LW_OWNED double *samples = generate_random_samples(&random, step_count);
        for (size_t t = 0; step_count % 2 && t < step_count; t++)
            samples[t] = round(2 * samples[t]); /* creates ties */
        LW_OWNED float *actual = predict_curve(&graph, samples, step_count);
        size_t feature_count = 0;
        for (size_t view = 0; view < LW_VIEW_COUNT; view++) {
            double values[2 * MAX_STEP_COUNT];
            size_t length = compute_view(samples, step_count, view, values);
            feature_count += assert_view_quantiles(values, length, actual + feature_count);
        }
        assert_int_equal(feature_count, lw_graph_get_output_shape(&graph).feature_count);
    }
}

enum { PADDED_LENGTH = 40, CURVE_LENGTH = 33, DILATION = 3 };

/* Returns a graph with one random bank, which reads the first difference of the second channel. */
static lw_graph create_bank_graph(lw_rocket_variant variant, bool is_padded,
                                  const lw_kernels *kernels, lw_random *random) {
    lw_graph graph =
        create_graph(PADDED_LENGTH, 2,
                     (lw_node_spec){.op = &lw_op_rocket, .settings = {1, 1, variant}}, kernels);
    int32_t *settings = lw_graph_get_tensor_data(&graph, 1, LW_ROCKET_BANKS);
    settings[LW_BANK_DILATION] = DILATION;
    settings[LW_BANK_DIFFERENCE] = true;
    settings[LW_BANK_PADDED] = is_padded;
    settings[LW_BANK_CHANNELS] = 1;
    for (size_t tensor = LW_ROCKET_KERNELS; tensor < graph.nodes[1].tensor_count; tensor++)
        lw_tensor_init_uniform(&graph.nodes[1].tensors[tensor], random, 1);
    return graph;
}

/* The output of one kernel of that bank at `step`. Its input is rounded to multiples of 2^-15. */
static double compute_convolution(const lw_graph *graph, size_t kernel, const double *samples,
                                  long step) {
    const lw_tensor *kernels = &graph->nodes[1].tensors[LW_ROCKET_KERNELS];
    const float *weights = kernels->data;
    const double *channel = samples + CURVE_LENGTH;
    double sum = 0;
    for (long tap = 0; tap < LW_ROCKET_TAP_COUNT; tap++) {
        long index = step + (tap - 4) * DILATION;
        if (index < 0 || index + 1 >= CURVE_LENGTH)
            continue;
        float difference = (float)channel[index + 1] - (float)channel[index];
        sum += weights[(size_t)tap * kernels->column_count + kernel] *
               ldexp(rint(ldexp(difference, 15)), -15);
    }
    return sum;
}

TEST(multirocket_pooling_matches_published_definition) {
    for (size_t trial = 0; lw_get_kernels(trial / 2); trial++) {
        bool is_padded = trial % 2;
        lw_random random = {trial};
        LW_AUTO(lw_graph_free)
        lw_graph graph =
            create_bank_graph(LW_MULTIROCKET, is_padded, lw_get_kernels(trial / 2), &random);
        LW_OWNED double *samples = generate_random_samples(&random, (size_t)2 * CURVE_LENGTH);
        LW_OWNED float *actual = predict_curve(&graph, samples, CURVE_LENGTH);
        const float *biases = lw_graph_get_tensor_data(&graph, 1, LW_ROCKET_BIASES);
        long start = is_padded ? 0 : 4 * DILATION;
        long end = CURVE_LENGTH - 1 - start;
        for (size_t i = 0; i < (size_t)LW_BANK_BIASES * LW_BANK_WIDTH; i++) {
            size_t kernel = i % LW_BANK_WIDTH;
            double positive_count = 0;
            double positive_sum = 0;
            double index_sum = 0;
            double run_length = 0;
            double max_run_length = 0;
            for (long step = start; step < end; step++) {
                double value = compute_convolution(&graph, kernel, samples, step) - biases[i];
                positive_count += value > 0;
                positive_sum += fmax(value, 0);
                index_sum += value > 0 ? (double)(end - step) : 0;
                run_length = value > 0 ? run_length + 1 : 0;
                max_run_length = fmax(max_run_length, run_length);
            }
            double step_count = (double)(end - start);
            /* PPV, MPV, MIPV and LSPV */
            const double expected[] = {
                positive_count / step_count, positive_sum / fmax(positive_count, 1),
                index_sum / fmax(positive_count, 1) / step_count, max_run_length / step_count};
            for (size_t k = 0; k < LW_COUNT(expected); k++)
                assert_near(actual[(i / LW_BANK_WIDTH * 4 + k) * LW_BANK_WIDTH + kernel],
                            expected[k], 1e-5);
        }
    }
}

TEST(hydra_pools_maximum_and_minimum_kernel_of_each_group) {
    for (size_t kernel_set = 0; lw_get_kernels(kernel_set); kernel_set++) {
        lw_random random = {kernel_set};
        LW_AUTO(lw_graph_free)
        lw_graph graph = create_bank_graph(LW_HYDRA, true, lw_get_kernels(kernel_set), &random);
        LW_OWNED double *samples = generate_random_samples(&random, (size_t)2 * CURVE_LENGTH);
        LW_OWNED float *actual = predict_curve(&graph, samples, CURVE_LENGTH);
        for (size_t group = 0; group < LW_HYDRA_GROUPS; group++) {
            double expected[2 * LW_HYDRA_GROUP_SIZE] = {0};
            for (long step = 0; step + 1 < CURVE_LENGTH; step++) {
                double values[LW_HYDRA_GROUP_SIZE];
                for (size_t k = 0; k < LW_HYDRA_GROUP_SIZE; k++)
                    values[k] =
                        compute_convolution(&graph, k * LW_HYDRA_GROUPS + group, samples, step);
                LW_OWNED size_t *order = lw_argsort_values(values, LW_HYDRA_GROUP_SIZE);
                size_t argmax = order[LW_HYDRA_GROUP_SIZE - 1];
                expected[argmax] += values[argmax];
                expected[LW_HYDRA_GROUP_SIZE + order[0]] += values[order[0]] < -1e-4;
            }
            for (size_t k = 0; k < LW_COUNT(expected); k++)
                assert_near(actual[k * LW_HYDRA_GROUPS + group], sqrt(fmax(0, expected[k])), 1e-4);
        }
    }
}

TEST(softmax_matches_double_precision) {
    enum { MAX_CLASS_COUNT = 40 };
    lw_random random = {2};
    for (size_t trial = 0; lw_get_kernels(trial / MAX_CLASS_COUNT); trial++) {
        size_t class_count = 1 + trial % MAX_CLASS_COUNT;
        float logits[MAX_CLASS_COUNT];
        float probabilities[MAX_CLASS_COUNT];
        double sum = 0;
        for (size_t i = 0; i < class_count; i++) {
            logits[i] = (float)lw_random_draw_normal(&random, -50, 8);
            sum += exp((double)logits[i]);
        }
        lw_get_kernels(trial / MAX_CLASS_COUNT)
            ->softmax_forward(class_count, logits, probabilities);
        for (size_t i = 0; i < class_count; i++)
            assert_near(probabilities[i] / (exp((double)logits[i]) / sum), 1, 1e-5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_match_separately_sorted_intervals),
        cmocka_unit_test(multirocket_pooling_matches_published_definition),
        cmocka_unit_test(hydra_pools_maximum_and_minimum_kernel_of_each_group),
        cmocka_unit_test(softmax_matches_double_precision),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
