/* Additive attention scores and softmax. */
#pragma once

#include "kernels/vector/activations.h"

static void run_attention_forward(const lw_attention *attention) {
    const lw_attention a = *attention;
    for (size_t j = 0; j < a.key_count; j++) {
        vec sum = broadcast_scalar(0);
        for (size_t i = 0; i < a.key_size; i += LANES) {
            size_t remaining = a.key_size - i;
            sum += load_lanes(a.v + i, remaining) *
                   compute_tanh(load_lanes(a.keys + j * a.key_size + i, remaining) +
                                load_lanes(a.query + i, remaining));
        }
        a.scores[j] = sum_lanes(sum);
    }
}

/* Recomputing each tanh is faster than loading it from memory. */
static void run_attention_backward(const lw_attention *attention) {
    const lw_attention a = *attention;
    for (size_t i = 0; i < a.key_size; i += LANES) {
        size_t remaining = a.key_size - i;
        vec v = load_lanes(a.v + i, remaining);
        vec query = load_lanes(a.query + i, remaining);
        vec d_v = load_lanes(a.d_v + i, remaining);
        vec d_query = broadcast_scalar(0);
        for (size_t j = 0, offset = i; j < a.key_count; j++, offset += a.key_size) {
            vec hidden = compute_tanh(load_lanes(a.keys + offset, remaining) + query);
            vec d_sum = v * a.scores[j] * (1.0F - hidden * hidden);
            d_v += hidden * a.scores[j];
            d_query += d_sum;
            store_lanes(a.d_keys + offset, remaining,
                        load_lanes(a.d_keys + offset, remaining) + d_sum);
        }
        store_lanes(a.d_v + i, remaining, d_v);
        store_lanes(a.d_query + i, remaining, d_query);
    }
}

static void compute_dot_products(size_t row_count, size_t column_count, const float *rows,
                                 const float *vector, float *out) {
    for (size_t j = 0; j < row_count; j++) {
        vec sum = broadcast_scalar(0);
        for (size_t i = 0; i < column_count; i += LANES)
            sum += load_lanes(rows + j * column_count + i, column_count - i) *
                   load_lanes(vector + i, column_count - i);
        out[j] = sum_lanes(sum);
    }
}

static void run_softmax_forward(size_t count, const float *scores, float *probabilities) {
    vec lane_max = broadcast_scalar(-INFINITY);
    for (size_t i = 0; i < count; i += LANES)
        lane_max = select_max(
            lane_max, select_first_lanes(count - i, load_lanes(scores + i, count - i), lane_max));
    float max_score = find_max_lane(lane_max);
    vec sum = broadcast_scalar(0);
    for (size_t i = 0; i < count; i += LANES) {
        vec exponential = compute_exp(
            select_min(broadcast_scalar(0), load_lanes(scores + i, count - i) - max_score));
        store_lanes(probabilities + i, count - i, exponential);
        sum += select_first_lanes(count - i, exponential, broadcast_scalar(0));
    }
    float total = sum_lanes(sum);
    for (size_t i = 0; i < count; i += LANES)
        store_lanes(probabilities + i, count - i, load_lanes(probabilities + i, count - i) / total);
}

static void run_softmax_backward(size_t count, const float *probabilities, float *gradient) {
    vec sum = broadcast_scalar(0);
    for (size_t i = 0; i < count; i += LANES)
        sum += load_lanes(probabilities + i, count - i) * load_lanes(gradient + i, count - i);
    float mean = sum_lanes(sum);
    for (size_t i = 0; i < count; i += LANES)
        store_lanes(gradient + i, count - i,
                    load_lanes(probabilities + i, count - i) *
                        (load_lanes(gradient + i, count - i) - mean));
}
