/* The scaled lag and column features of series and tables: values, differences and category
 * indicators. */
#include "graph/operators.h"

#include <math.h>

enum { CHANNELS, STEPS, WIDTH, WINDOW };

static const char *infer_shape(lw_node *node) {
    node->output_shape = (lw_shape){.step_count = lw_node_get_setting(node, STEPS),
                                    .feature_count = lw_node_get_setting(node, WIDTH)};
    lw_node_declare_tensor(node, (lw_tensor){.name = "sources",
                                             .row_count = lw_shape_get_size(node->output_shape),
                                             .column_count = 4,
                                             .type = LW_I32});
    lw_node_declare_tensor(node, (lw_tensor){.name = "scales",
                                             .row_count = lw_shape_get_size(node->output_shape),
                                             .column_count = 4,
                                             .type = LW_F64});
    return NULL;
}

static bool validate_tensors(const lw_node *node) {
    const lw_term *terms = node->tensors[LW_TERM_SOURCES].data;
    for (size_t i = 0; i < lw_shape_get_size(node->output_shape); i++)
        if ((size_t)terms[i].channel >= lw_node_get_setting(node, CHANNELS) || terms[i].lag < 0 ||
            terms[i].operand < 0)
            return false;
    return true;
}

/* A lag beyond the history gives the first sample or, if `extrapolates`, extends the mean slope. */
static inline double get_lagged_sample(const double *samples, size_t step_count, size_t lag,
                                       bool extrapolates) {
    if (lag < step_count)
        return lw_get_sample(samples, step_count, step_count - 1 - lag);
    double first = lw_get_sample(samples, step_count, 0);
    if (!extrapolates || step_count < 2)
        return first;
    return first - (lw_get_sample(samples, step_count, step_count - 1) - first) *
                       (double)(lag + 1 - step_count) / (double)(step_count - 1);
}

static inline double compute_term_value(lw_term term, const lw_curve *curve, size_t window) {
    size_t step_count = lw_min(curve->step_count, window);
    const double *samples =
        lw_curve_get_channel(curve, (size_t)term.channel) + curve->step_count - step_count;
    double value =
        get_lagged_sample(samples, step_count, (size_t)term.lag, term.type == LW_TERM_DIFFERENCE);
    if (term.type == LW_TERM_DIFFERENCE)
        return value - get_lagged_sample(samples, step_count, (size_t)term.operand, true);
    if (term.type == LW_TERM_INDICATOR)
        return value >= 0 ? (double)(value == term.operand) : NAN;
    return term.type == LW_TERM_LOGARITHM ? log(value < 1e-300 ? 1e-300 : value) : value;
}

double lw_evaluate_term(lw_term term, const lw_curve *curve, size_t window) {
    return compute_term_value(term, curve, window);
}

static void run_forward(lw_operator_context *context) {
    const lw_term *terms = context->node->tensors[LW_TERM_SOURCES].data;
    const lw_term_scale *scales = context->node->tensors[LW_TERM_SCALES].data;
    size_t term_count = lw_shape_get_size(context->node->output_shape);
    size_t window = lw_node_get_setting(context->node, WINDOW);
    for (size_t row = 0; row < context->batch_size; row++) {
        for (size_t i = 0; i < term_count; i++) {
            double value = compute_term_value(terms[i], &context->curves[row], window);
            value = value < scales[i].min ? scales[i].min : value;
            value = value > scales[i].max ? scales[i].max : value;
            context->out[row * term_count + i] =
                isnan(value) ? 0 : (float)((value - scales[i].center) * scales[i].scale);
        }
    }
}

const lw_operator lw_op_terms = {
    .name = "terms",
    .settings = {{.name = "channels", .min_value = 1, .max_value = 1e5},
                 {.name = "steps", .min_value = 1, .max_value = 1e6},
                 {.name = "width", .min_value = 1, .max_value = 1e6},
                 {.name = "window", .min_value = 1, .max_value = 1e6}},
    .infer_shape = infer_shape,
    .validate_tensors = validate_tensors,
    .forward = run_forward,
};
