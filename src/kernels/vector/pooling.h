/* The pooling of ROCKET and Hydra. Each lane is one convolution kernel, so time is a scalar loop.
 */
#pragma once

#include "kernels/vector/simd.h"

INLINE void pool_rocket_lanes(size_t step_count, size_t kernel_count, const float *values,
                              const float *biases, const bool has_all_statistics, float *out) {
    vec bias[2] = {load_vector(biases), load_vector(biases + kernel_count)};
    vec count[2] = {broadcast_scalar(0), broadcast_scalar(0)};
    vec sum[2] = {broadcast_scalar(0), broadcast_scalar(0)};
    vec position_sum[2] = {broadcast_scalar(0), broadcast_scalar(0)};
    vec run_length[2] = {broadcast_scalar(0), broadcast_scalar(0)};
    vec max_run_length[2] = {broadcast_scalar(0), broadcast_scalar(0)};
    for (size_t step = 0; step < step_count; step++) {
        vec value = load_vector(values + step * kernel_count);
        UNROLL
        for (size_t k = 0; k < 2; k++) {
            vec is_above =
                select_if_greater(value, bias[k], broadcast_scalar(1), broadcast_scalar(0));
            count[k] += is_above;
            if (!has_all_statistics)
                continue;
            sum[k] += is_above * value;
            position_sum[k] += count[k]; /* finally the sum of distances to the last step */
            run_length[k] = run_length[k] * is_above + is_above;
            max_run_length[k] = select_max(max_run_length[k], run_length[k]);
        }
    }
    float inverse_step_count = 1 / (float)step_count;
    UNROLL
    for (size_t k = 0; k < 2; k++) {
        float *bias_out = out + k * (has_all_statistics ? 4 : 1) * kernel_count;
        store_vector(bias_out, count[k] * inverse_step_count);
        if (!has_all_statistics)
            continue;
        vec inverse_count = 1.0F / select_max(count[k], broadcast_scalar(1));
        store_vector(bias_out + kernel_count, (sum[k] - count[k] * bias[k]) * inverse_count);
        store_vector(bias_out + 2 * kernel_count,
                     position_sum[k] * inverse_count * inverse_step_count);
        store_vector(bias_out + 3 * kernel_count, max_run_length[k] * inverse_step_count);
    }
}

static void pool_rocket_features(size_t step_count, size_t kernel_count, const float *values,
                                 const float *biases, size_t statistic_count, float *out) {
    for (size_t i = 0; i < kernel_count; i += LANES) {
        if (statistic_count == 1)
            pool_rocket_lanes(step_count, kernel_count, values + i, biases + i, false, out + i);
        else
            pool_rocket_lanes(step_count, kernel_count, values + i, biases + i, true, out + i);
    }
}

/* On a constant segment every kernel's response is 0 up to rounding, so a minimum counts only below
 * -1e-4. */
static void pool_hydra_features(size_t step_count, size_t group_count, const float *values,
                                float *out) {
    for (size_t i = 0; i < group_count; i += LANES) {
        vec sums[LW_HYDRA_GROUP_SIZE];
        vec counts[LW_HYDRA_GROUP_SIZE];
        UNROLL
        for (size_t k = 0; k < LW_HYDRA_GROUP_SIZE; k++)
            sums[k] = counts[k] = broadcast_scalar(0);
        for (const float *row = values + i;
             row < values + step_count * LW_HYDRA_GROUP_SIZE * group_count;
             row += LW_HYDRA_GROUP_SIZE * group_count) {
            vec maximum = load_vector(row);
            vec minimum = broadcast_scalar(-1e-4F);
            UNROLL
            for (size_t k = 0; k < LW_HYDRA_GROUP_SIZE; k++) {
                maximum = select_max(maximum, load_vector(row + k * group_count));
                minimum = select_min(minimum, load_vector(row + k * group_count));
            }
            UNROLL
            for (size_t k = 0; k < LW_HYDRA_GROUP_SIZE; k++) {
                vec value = load_vector(row + k * group_count);
                sums[k] = select_if_greater(maximum, value, sums[k], sums[k] + value);
                counts[k] = select_if_greater(value, minimum, counts[k], counts[k] + 1.0F);
            }
        }
        UNROLL
        for (size_t k = 0; k < LW_HYDRA_GROUP_SIZE; k++) {
            store_vector(out + k * group_count + i,
                         compute_sqrt(select_max(sums[k], broadcast_scalar(0))));
            store_vector(out + (LW_HYDRA_GROUP_SIZE + k) * group_count + i,
                         compute_sqrt(counts[k]));
        }
    }
}
