/* Dynamic time warping in a Sakoe-Chiba band, on squared distances summed over the channels. */
#pragma once

#include "kernels/vector/simd.h"

/* Returns the squared distance to the envelope, which contains every query point in the band. */
INLINE vec compute_envelope_excess(vec value, vec upper, vec lower) {
    vec excess = select_max(select_max(value - upper, lower - value), broadcast_scalar(0));
    return excess * excess;
}

static float compute_dtw_lower_bound(const lw_dtw_query *dtw, const float *reference) {
    size_t count = dtw->step_count * dtw->channel_count;
    vec sum = broadcast_scalar(0);
    for (size_t i = 0; i < count; i += LANES)
        sum += compute_envelope_excess(load_lanes(reference + i, count - i),
                                       load_lanes(dtw->upper_envelope + i, count - i),
                                       load_lanes(dtw->lower_envelope + i, count - i));
    return sum_lanes(sum);
}

/* Copies each reference to one lane of `points`, and sets `remaining_bounds` to a lower bound on
 * the cost after each step. */
INLINE void interleave_references(const lw_dtw_query *dtw, const float *const *references,
                                  float *points, float *remaining_bounds) {
    size_t count = dtw->step_count * dtw->channel_count;
    for (size_t lane = 0; lane < LANES; lane++)
        for (size_t i = 0; i < count; i++)
            points[i * LANES + lane] = references[lane][i];
    vec sum = broadcast_scalar(0);
    for (size_t step = dtw->step_count; step--;) {
        store_vector(remaining_bounds + step * LANES, sum);
        for (size_t i = step * dtw->channel_count; i < (step + 1) * dtw->channel_count; i++)
            sum += compute_envelope_excess(load_vector(points + i * LANES),
                                           broadcast_scalar(dtw->upper_envelope[i]),
                                           broadcast_scalar(dtw->lower_envelope[i]));
    }
}

/* Advances `costs` by one step of the references, and returns the minimum path cost so far. costs[j
 * + 1] is the minimum cost of a path that ends at step j of the query. */
INLINE vec update_cost_row(const lw_dtw_query *dtw, size_t step, const float *point, float *costs) {
    size_t channel_count = dtw->channel_count;
    size_t band_start = step > dtw->band_radius ? step - dtw->band_radius : 0;
    size_t band_end = get_min_size(step + dtw->band_radius + 1, dtw->step_count);
    const float *query = dtw->query;
    vec diagonal = load_vector(costs + band_start * LANES);
    vec left = broadcast_scalar(INFINITY);
    vec min_cost = left;
    store_vector(costs + band_start * LANES, left);
    for (size_t j = band_start; j < band_end; j++) {
        vec cost = broadcast_scalar(0);
        for (size_t channel = 0; channel < channel_count; channel++) {
            vec difference =
                load_vector(point + channel * LANES) - query[j * channel_count + channel];
            cost += difference * difference;
        }
        vec above = load_vector(costs + (j + 1) * LANES);
        left = cost + select_min(select_min(diagonal, above), left);
        store_vector(costs + (j + 1) * LANES, left);
        min_cost = select_min(min_cost, left);
        diagonal = above;
    }
    return min_cost;
}

static void compute_dtw_distances(const lw_dtw_query *dtw, const float *const *references,
                                  float limit, float *distances) {
    float *points = dtw->scratch;
    float *remaining_bounds = points + dtw->step_count * dtw->channel_count * LANES;
    float *costs = remaining_bounds + dtw->step_count * LANES;
    interleave_references(dtw, references, points, remaining_bounds);
    for (size_t j = 0; j <= dtw->step_count; j++)
        store_vector(costs + j * LANES, broadcast_scalar(j ? INFINITY : 0));
    for (size_t step = 0; step < dtw->step_count; step++) {
        const float *point = points + step * dtw->channel_count * LANES;
        vec min_cost = update_cost_row(dtw, step, point, costs);
        vec exceeds_limit =
            select_if_greater(min_cost + load_vector(remaining_bounds + step * LANES),
                              broadcast_scalar(limit), broadcast_scalar(1), broadcast_scalar(0));
        if (sum_lanes(exceeds_limit) == LANES) {
            store_vector(distances, broadcast_scalar(INFINITY));
            return;
        }
    }
    store_vector(distances, load_vector(costs + dtw->step_count * LANES));
}
