/* The kernel expansion of a Gaussian process or a support vector machine: [steps][width] to [1][1],
 * (sum over stored points of weight * kernel)^power - shift. It uses double precision, since large
 * weights nearly cancel. */
#include "graph/operators.h"

#include <math.h>

enum { POINTS, KERNEL_FUNCTION, POWER, SHIFT };

static const char *infer_shape(lw_node *node) {
    size_t feature_count = lw_shape_get_size(node->input_shapes[0]);
    node->output_shape = (lw_shape){.step_count = 1, .feature_count = 1};
    lw_node_declare_tensor(node, (lw_tensor){.name = "points",
                                             .row_count = feature_count,
                                             .column_count = lw_node_get_setting(node, POINTS)});
    lw_node_declare_tensor(
        node, (lw_tensor){
                  .name = "scales", .row_count = 1, .column_count = feature_count, .type = LW_F64});
    /* The last weight is the intercept. */
    lw_node_declare_tensor(node, (lw_tensor){.name = "weights",
                                             .row_count = 1,
                                             .column_count = lw_node_get_setting(node, POINTS) + 1,
                                             .type = LW_F64});
    return NULL;
}

/* exp(-d^2), or Matern 5/2 */
double lw_evaluate_kernel_function(lw_kernel_function function, double squared_distance) {
    if (function == LW_KERNEL_GAUSSIAN)
        return exp(-squared_distance);
    double r = sqrt(5 * squared_distance);
    return (1 + r + r * r / 3) * exp(-r);
}

static double *allocate_distances(lw_operator_context *context) {
    return lw_arena_allocate(&context->scratch, lw_node_get_setting(context->node, POINTS),
                             sizeof(double));
}

static void reserve_buffers(lw_operator_context *context) {
    allocate_distances(context);
}

static void run_forward(lw_operator_context *context) {
    const lw_tensor *points = &context->node->tensors[LW_LIKENESS_POINTS];
    const double *scales = context->node->tensors[LW_LIKENESS_SCALES].data;
    const double *weights = context->node->tensors[LW_LIKENESS_WEIGHTS].data;
    double *restrict distances = allocate_distances(context);
    for (size_t row = 0; row < context->batch_size; row++) {
        for (size_t i = 0; i < points->column_count; i++)
            distances[i] = 0;
        for (size_t feature = 0; feature < points->row_count; feature++) {
            const float *coordinates = (const float *)points->data + feature * points->column_count;
            double value = context->in[0][row * points->row_count + feature];
            for (size_t i = 0; i < points->column_count; i++) {
                double difference = (coordinates[i] - value) * scales[feature];
                distances[i] += difference * difference;
            }
        }
        double sum = weights[points->column_count];
        for (size_t i = 0; i < points->column_count; i++)
            sum += weights[i] * lw_evaluate_kernel_function((lw_kernel_function)lw_node_get_setting(
                                                                context->node, KERNEL_FUNCTION),
                                                            distances[i]);
        double power = context->node->settings[POWER];
        context->out[row] =
            (float)((power > 1 ? pow(fmax(sum, 0), power) : sum) - context->node->settings[SHIFT]);
    }
}

const lw_operator lw_op_likeness = {
    .name = "likeness",
    .input_count = 1,
    .settings = {{.name = "points", .min_value = 0, .max_value = 1e7},
                 {.name = "kind", .min_value = 0, .max_value = LW_KERNEL_MATERN},
                 {.name = "power", .min_value = 1, .max_value = 8},
                 {.name = "shift", .min_value = -1e30, .max_value = 1e30, .is_real = true}},
    .infer_shape = infer_shape,
    .reserve_buffers = reserve_buffers,
    .forward = run_forward,
};
