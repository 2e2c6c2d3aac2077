/* Kernels for evaluating a candidate split of a decision tree node. */
#pragma once

#include "kernels/vector/simd.h"

/* Scalar loads are as fast as the gather instructions, which are very slow on some CPUs. */
static void gather_values(size_t count, const float *column, const uint32_t *indices, float *values,
                          float range[2]) {
    vec lane_min = broadcast_scalar(column[indices[0]]);
    vec lane_max = lane_min;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        float lanes[LANES];
        UNROLL
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] = column[indices[i + lane]];
        vec value = load_vector(lanes);
        store_vector(values + i, value);
        lane_min = select_min(lane_min, value);
        lane_max = select_max(lane_max, value);
    }
    float minimum = i ? -find_max_lane(-lane_min) : column[indices[0]];
    float maximum = i ? find_max_lane(lane_max) : minimum;
    for (; i < count; i++) {
        float value = column[indices[i]];
        values[i] = value;
        minimum = value < minimum ? value : minimum;
        maximum = value > maximum ? value : maximum;
    }
    range[0] = minimum;
    range[1] = maximum;
}

static float sum_weights_below(size_t count, const float *values, float threshold,
                               const float *weights) {
    vec sum = broadcast_scalar(0);
    for (size_t i = 0; i < count; i += LANES) {
        size_t remaining = count - i;
        vec weight = weights
                         ? load_lanes(weights + i, remaining)
                         : select_first_lanes(remaining, broadcast_scalar(1), broadcast_scalar(0));
        sum += select_if_greater(load_lanes(values + i, remaining), broadcast_scalar(threshold),
                                 broadcast_scalar(0), weight);
    }
    return sum_lanes(sum);
}
