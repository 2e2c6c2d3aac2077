/* The Euclidean distance to the nearest stored point p, times `factor`: [steps][width] to [1][1].
 * The squared distance is |x|^2 + x . (-2 p) + |p|^2, and the tensors hold -2 p and |p|^2. */
#include "graph/operators.h"

#include <math.h>

enum { POINTS, FACTOR };

static const char *infer_shape(lw_node *node) {
    node->output_shape = (lw_shape){.step_count = 1, .feature_count = 1};
    lw_node_declare_tensor(node, (lw_tensor){.name = "points",
                                             .row_count = lw_shape_get_size(node->input_shapes[0]),
                                             .column_count = lw_node_get_setting(node, POINTS),
                                             .flags = LW_TENSOR_MATRIX});
    lw_node_declare_tensor(node, (lw_tensor){.name = "sizes",
                                             .row_count = 1,
                                             .column_count = lw_node_get_setting(node, POINTS)});
    return NULL;
}

static float *allocate_distances(lw_operator_context *context) {
    return lw_arena_allocate(&context->scratch,
                             context->batch_size * lw_node_get_setting(context->node, POINTS),
                             sizeof(float));
}

static void reserve_buffers(lw_operator_context *context) {
    allocate_distances(context);
}

static void run_forward(lw_operator_context *context) {
    size_t point_count = lw_node_get_setting(context->node, POINTS);
    size_t feature_count = lw_shape_get_size(context->node->input_shapes[0]);
    float *distances = allocate_distances(context);
    lw_project_rows(context, context->batch_size, (lw_rows){context->in[0], feature_count},
                    LW_NEAREST_POINTS, false, lw_get_bias_rows(context, LW_NEAREST_SQUARED_NORMS),
                    (lw_rows){distances, point_count});
    for (size_t row = 0; row < context->batch_size; row++) {
        float minimum = INFINITY;
        for (const float *distance = distances + row * point_count;
             distance < distances + (row + 1) * point_count; distance++)
            minimum = *distance < minimum ? *distance : minimum;
        float squared_distance = minimum + context->kernels->sum_squares(
                                               feature_count, context->in[0] + row * feature_count);
        context->out[row] = (float)context->node->settings[FACTOR] *
                            sqrtf(fmaxf(0, fminf(squared_distance, 1e30F)));
    }
}

const lw_operator lw_op_nearest = {
    .name = "nearest",
    .input_count = 1,
    .settings = {{.name = "points", .min_value = 1, .max_value = 1e7},
                 {.name = "factor", .min_value = 0, .max_value = 1e30, .is_real = true}},
    .infer_shape = infer_shape,
    .reserve_buffers = reserve_buffers,
    .forward = run_forward,
};
