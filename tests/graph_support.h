/* Helpers for the tests that evaluate one operator on a curve. */
#pragma once

#include "support.h"

#include "graph/batch.h"
#include "graph/operators.h"

/* Adds a resample node with center 0 and scale 1 to the empty `graph`. */
static inline void add_unscaled_resample_node(lw_graph *graph, size_t channel_count,
                                              size_t step_count, size_t downsampling_factor,
                                              lw_padding padding) {
    lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_resample,
                                            .settings = {(double)channel_count, (double)step_count,
                                                         (double)downsampling_factor, padding}});
    assert_ok(lw_graph_check_status(graph, NULL));
    double *scales = lw_graph_get_tensor_data(graph, 0, LW_RESAMPLE_SCALE);
    for (size_t channel = 0; channel < channel_count; channel++)
        scales[channel] = 1;
}

/* Returns the output of `graph` for `samples`, [channel][step_count]. The caller frees it. */
static inline float *predict_curve(lw_graph *graph, const double *samples, size_t step_count) {
    assert_ok(lw_graph_pack_weights(graph, false, NULL));
    float *outputs =
        lw_alloc_zeroed(lw_shape_get_size(lw_graph_get_output_shape(graph)), sizeof *outputs);
    lw_curve curve = {.samples = samples, .step_count = step_count, .channel_stride = step_count};
    lw_curve_selection selection = {.curves = &curve, .indices = &(size_t){0}, .count = 1};
    assert_ok(lw_graph_predict(graph, selection, NULL, NULL, outputs, NULL));
    return outputs;
}
