/* Raw curves to [steps][channels]: interpolates missing samples, averages each `factor` samples,
 * standardizes and pads. A curve with too many samples is truncated at its start. */
#include "graph/operators.h"

/* In standard deviations from the center. No plausible value exceeds it, and later sums stay
 * finite. */
static const double max_scaled_magnitude = 1e4;

static const char *infer_shape(lw_node *node) {
    size_t channel_count = lw_node_get_setting(node, LW_RESAMPLE_CHANNELS);
    bool is_masked = lw_node_get_setting(node, LW_RESAMPLE_PADDING) == LW_PAD_MASKED;
    node->output_shape = (lw_shape){
        .step_count = lw_node_get_setting(node, LW_RESAMPLE_STEPS),
        .feature_count = channel_count,
        .downsampling_factor = is_masked ? lw_node_get_setting(node, LW_RESAMPLE_FACTOR) : 0};
    lw_node_declare_tensor(
        node, (lw_tensor){
                  .name = "centre", .row_count = 1, .column_count = channel_count, .type = LW_F64});
    lw_node_declare_tensor(
        node, (lw_tensor){
                  .name = "scale", .row_count = 1, .column_count = channel_count, .type = LW_F64});
    return NULL;
}

/* Uses double precision, since a significant change can be a millionth of the value. */
static float scale_sample(double value, double center, double scale) {
    double result = (value - center) * scale;
    result = result < max_scaled_magnitude ? result : max_scaled_magnitude;
    return (float)(result > -max_scaled_magnitude ? result : -max_scaled_magnitude);
}

static void resample_channel(const lw_node *node, const lw_curve *curve, size_t channel,
                             float *out) {
    const double *samples = lw_curve_get_channel(curve, channel);
    double center = ((const double *)node->tensors[LW_RESAMPLE_CENTER].data)[channel];
    double scale = ((const double *)node->tensors[LW_RESAMPLE_SCALE].data)[channel];
    lw_padding padding = (lw_padding)lw_node_get_setting(node, LW_RESAMPLE_PADDING);
    size_t factor = lw_node_get_setting(node, LW_RESAMPLE_FACTOR);
    size_t step_count = node->output_shape.step_count;
    size_t channel_count = node->output_shape.feature_count;
    size_t valid_step_count = lw_min(step_count, lw_divide_round_up(curve->step_count, factor));
    bool pads_front = padding == LW_PAD_MASKED || padding == LW_PAD_FIRST_SAMPLE;

    double edge = lw_get_sample(samples, curve->step_count, pads_front ? 0 : curve->step_count - 1);
    float padding_value = padding == LW_PAD_MASKED
                              ? 0
                              : scale_sample(padding == LW_PAD_ZEROS ? 0 : edge, center, scale);
    for (size_t step = pads_front ? 0 : valid_step_count, remaining = step_count - valid_step_count;
         remaining; remaining--)
        out[step++ * channel_count] = padding_value;

    /* Averaging windows are aligned to the end, so only the first can be incomplete. */
    size_t step = pads_front ? step_count : valid_step_count;
    for (size_t end = curve->step_count, remaining = valid_step_count; remaining; remaining--) {
        size_t sample_count = lw_min(factor, end);
        double sum = lw_get_sample(samples, curve->step_count, --end);
        for (size_t i = 1; i < sample_count; i++)
            sum += lw_get_sample(samples, curve->step_count, --end);
        out[--step * channel_count] =
            scale_sample(sample_count > 1 ? sum / (double)sample_count : sum, center, scale);
    }
}

static void run_forward(lw_operator_context *context) {
    lw_shape out = context->node->output_shape;
    for (size_t row = 0; row < context->batch_size; row++)
        for (size_t channel = 0; channel < out.feature_count; channel++)
            resample_channel(context->node, &context->curves[row], channel,
                             context->out + row * lw_shape_get_size(out) + channel);
}

const lw_operator lw_op_resample = {
    .name = "resample",
    .settings = {{.name = "channels", .min_value = 1, .max_value = 1e5},
                 {.name = "steps", .min_value = 1, .max_value = 1e8},
                 {.name = "factor", .min_value = 1, .max_value = 1e8},
                 {.name = "padding", .min_value = 0, .max_value = LW_PAD_ZEROS}},
    .infer_shape = infer_shape,
    .forward = run_forward,
};
