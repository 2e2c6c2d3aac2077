/* Elementwise kernels. An output may alias an input. */
#pragma once

#include "kernels/vector/simd.h"

static void add_scaled(size_t count, float scale_a, const float *a, float scale_b, const float *b,
                       float *out) {
    for (size_t i = 0; i < count; i += LANES)
        store_lanes(out + i, count - i,
                    load_lanes(a + i, count - i) * scale_a +
                        load_lanes(b + i, count - i) * scale_b);
}

static void multiply_elements(size_t count, const float *a, const float *b, float *out) {
    for (size_t i = 0; i < count; i += LANES)
        store_lanes(out + i, count - i,
                    load_lanes(a + i, count - i) * load_lanes(b + i, count - i));
}

INLINE void transfer_lanes(const float *source, float *destination, size_t remaining,
                           const bool accumulates) {
    vec value = load_lanes(source, remaining);
    store_lanes(destination, remaining,
                accumulates ? value + load_lanes(destination, remaining) : value);
}

INLINE void transfer_rows(size_t row_count, size_t column_count, lw_rows source,
                          lw_rows destination, const bool accumulates) {
    size_t full_vector_end = column_count / LANES * LANES;
    for (size_t row = 0; full_vector_end && row < row_count; row++)
        for (size_t i = 0; i < full_vector_end; i += LANES)
            transfer_lanes(get_row(source, row) + i, get_row(destination, row) + i, LANES,
                           accumulates);
    for (size_t row = 0; column_count - full_vector_end == 1 && row < row_count; row++)
        get_row(destination, row)[full_vector_end] =
            accumulates
                ? get_row(destination, row)[full_vector_end] + get_row(source, row)[full_vector_end]
                : get_row(source, row)[full_vector_end];
    for (size_t row = 0; column_count - full_vector_end > 1 && row < row_count; row++)
        transfer_lanes(get_row(source, row) + full_vector_end,
                       get_row(destination, row) + full_vector_end, column_count % LANES,
                       accumulates);
}

static void copy_rows(size_t row_count, size_t column_count, lw_rows source, lw_rows destination) {
    transfer_rows(row_count, column_count, source, destination, false);
}

static void add_rows(size_t row_count, size_t column_count, lw_rows source, lw_rows destination) {
    transfer_rows(row_count, column_count, source, destination, true);
}

static void run_max_pool_forward(size_t row_count, size_t window_size, size_t column_count,
                                 const float *in, float *out) {
    for (size_t row = 0; row < row_count;
         row++, in += window_size * column_count, out += column_count) {
        for (size_t i = 0; i < column_count; i += LANES) {
            vec maximum = load_lanes(in + i, column_count - i);
            for (size_t k = 1; k < window_size; k++)
                maximum =
                    select_max(maximum, load_lanes(in + k * column_count + i, column_count - i));
            store_lanes(out + i, column_count - i, maximum);
        }
    }
}

static void run_max_pool_backward(size_t row_count, size_t window_size, size_t column_count,
                                  const float *in, const float *out, const float *d_out,
                                  float *d_in) {
    for (size_t row = 0; row < row_count; row++) {
        for (size_t i = 0; i < column_count; i += LANES) {
            vec maximum = load_lanes(out + row * column_count + i, column_count - i);
            vec unassigned = load_lanes(d_out + row * column_count + i, column_count - i);
            for (size_t offset = row * window_size * column_count + i, k = 0; k < window_size;
                 k++, offset += column_count) {
                vec assigned = select_if_greater(maximum, load_lanes(in + offset, column_count - i),
                                                 broadcast_scalar(0), unassigned);
                store_lanes(d_in + offset, column_count - i, assigned);
                unassigned -= assigned;
            }
        }
    }
}

static void compute_lrn_scales(size_t count, float factor, const float *sums, float *scales,
                               float *reciprocals) {
    for (size_t i = 0; i < count; i += LANES) {
        vec rsqrt = compute_rsqrt(load_lanes(sums + i, count - i) * factor + 1.0F);
        store_lanes(reciprocals + i, count - i, rsqrt * rsqrt);
        store_lanes(scales + i, count - i, rsqrt * rsqrt * compute_rsqrt(rsqrt));
    }
}

static void mask_by_sign(size_t count, const float *condition, const float *in, float *out) {
    for (size_t i = 0; i < count; i += LANES) {
        vec sign_source = load_lanes(condition + i, count - i);
        store_lanes(out + i, count - i,
                    select_if_greater(sign_source, broadcast_scalar(0),
                                      load_lanes(in + i, count - i), broadcast_scalar(0)));
    }
}

/* The mask is a hash of the seed and the index, so the backward pass does not need to store it. */
static void apply_dropout(size_t count, uint32_t seed, float rate, const float *in, float *out) {
    float scale = 1 / (1 - rate);
    for (size_t i = 0; i < count; i += LANES) {
        vec_bits hash = get_lane_indices() + (seed + (uint32_t)i);
        hash = (hash ^ (hash >> 16)) * 0x85ebca6bU;
        hash = (hash ^ (hash >> 13)) * 0xc2b2ae35U;
        vec uniform = cast_from_bits((hash >> 9) | 0x3f800000U); /* in [1, 2) */
        vec scaled = load_lanes(in + i, count - i) * scale;
        store_lanes(
            out + i, count - i,
            select_if_greater(broadcast_scalar(1 + rate), uniform, broadcast_scalar(0), scaled));
    }
}

static float sum_squares(size_t count, const float *values) {
    vec sum = broadcast_scalar(0);
    for (size_t i = 0; i < count; i += LANES) {
        vec value = load_lanes(values + i, count - i);
        sum += value * value;
    }
    return sum_lanes(sum);
}

static void apply_adam(size_t count, const lw_adam_step *adam, const float *gradient,
                       float *first_moment, float *second_moment, float *weights) {
    const lw_adam_step step = *adam;
    for (size_t i = 0; i < count; i += LANES) {
        size_t remaining = count - i;
        vec g = load_lanes(gradient + i, remaining) * step.gradient_scale;
        vec m = load_lanes(first_moment + i, remaining) * step.beta1 + g * (1 - step.beta1);
        vec v = load_lanes(second_moment + i, remaining) * step.beta2 + g * g * (1 - step.beta2);
        store_lanes(first_moment + i, remaining, m);
        store_lanes(second_moment + i, remaining, v);
        store_lanes(weights + i, remaining,
                    load_lanes(weights + i, remaining) -
                        m * step.learning_rate / (compute_sqrt(v) + step.epsilon));
    }
}

static void compute_clamped_distances(size_t count, const float *values, float origin, float scale,
                                      bool is_squared, float *out) {
    for (size_t i = 0; i < count; i += LANES) {
        vec distance = (load_lanes(values + i, count - i) - origin) * scale;
        distance = select_max(distance, -distance);
        distance = select_if_greater(broadcast_scalar(1), distance, distance, broadcast_scalar(1));
        store_lanes(out + i, count - i, is_squared ? distance * distance : distance);
    }
}
