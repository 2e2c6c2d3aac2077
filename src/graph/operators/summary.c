/* Raw curves to one row of standardized statistics: the logarithm of the length; then each
 * channel's last, maximum, minimum and mean sample; then each channel's standard deviation, mean
 * absolute difference, relative position of the maximum, and means of eight equal segments. */
#include "graph/operators.h"

#include <math.h>

enum { CHANNELS };
enum { SEGMENT_COUNT = 8, DETAIL_STATISTIC_COUNT = 3 + SEGMENT_COUNT };

static const char *infer_shape(lw_node *node) {
    node->output_shape = (lw_shape){
        .step_count = 1,
        .feature_count = 1 + lw_node_get_setting(node, CHANNELS) *
                                 (LW_SUMMARY_BASIC_STATISTIC_COUNT + DETAIL_STATISTIC_COUNT)};
    lw_node_declare_tensor(node, (lw_tensor){.name = "centre",
                                             .row_count = 1,
                                             .column_count = node->output_shape.feature_count,
                                             .type = LW_F64});
    lw_node_declare_tensor(node, (lw_tensor){.name = "scale",
                                             .row_count = 1,
                                             .column_count = node->output_shape.feature_count,
                                             .type = LW_F64});
    return NULL;
}

static void write_statistic(const lw_node *node, size_t index, double value, float *out) {
    double scaled = (value - ((const double *)node->tensors[LW_SUMMARY_CENTER].data)[index]) *
                    ((const double *)node->tensors[LW_SUMMARY_SCALE].data)[index];
    out[index] = (float)fmax(-1e12, fmin(1e12, scaled));
}

static void summarize_channel(const lw_node *node, const lw_curve *curve, size_t channel,
                              float *out) {
    const double *samples = lw_curve_get_channel(curve, channel);
    size_t step_count = curve->step_count;
    size_t basic_offset = 1 + channel * LW_SUMMARY_BASIC_STATISTIC_COUNT;
    size_t detail_offset = 1 +
                           lw_node_get_setting(node, CHANNELS) * LW_SUMMARY_BASIC_STATISTIC_COUNT +
                           channel * DETAIL_STATISTIC_COUNT;
    double first = lw_get_sample(samples, step_count, 0);
    double last = first;
    double minimum = first;
    double maximum = first;
    double sum = 0;
    double square_sum = 0;
    double total_variation = 0;
    size_t peak_index = 0;
    for (size_t segment = 0, t = 0; segment < SEGMENT_COUNT; segment++) {
        double previous_sum = sum;
        size_t start = t;
        for (; t < (segment + 1) * step_count / SEGMENT_COUNT; t++) {
            double value = lw_get_sample(samples, step_count, t);
            sum += value - first;
            square_sum += (value - first) * (value - first);
            total_variation += fabs(value - last);
            peak_index = value > maximum ? t : peak_index;
            maximum = value > maximum ? value : maximum;
            minimum = value < minimum ? value : minimum;
            last = value;
        }
        write_statistic(node, detail_offset + 3 + segment,
                        t > start ? first + (sum - previous_sum) / (double)(t - start) : last, out);
    }
    double n = (double)step_count;
    write_statistic(node, basic_offset, last, out);
    write_statistic(node, basic_offset + 1, maximum, out);
    write_statistic(node, basic_offset + 2, minimum, out);
    write_statistic(node, basic_offset + 3, first + sum / n, out);
    write_statistic(node, detail_offset, sqrt(fmax(0, square_sum / n - sum * sum / (n * n))), out);
    write_statistic(node, detail_offset + 1, total_variation / n, out);
    write_statistic(node, detail_offset + 2, (double)peak_index / n, out);
}

static void run_forward(lw_operator_context *context) {
    for (size_t row = 0; row < context->batch_size; row++) {
        float *out = context->out + row * context->node->output_shape.feature_count;
        write_statistic(context->node, 0, log((double)context->curves[row].step_count), out);
        for (size_t channel = 0; channel < lw_node_get_setting(context->node, CHANNELS); channel++)
            summarize_channel(context->node, &context->curves[row], channel, out);
    }
}

const lw_operator lw_op_summary = {
    .name = "summary",
    .settings = {{.name = "channels", .min_value = 1, .max_value = 1e5}},
    .infer_shape = infer_shape,
    .forward = run_forward};
