#include "export/onnx_operators.h"

static void translate_kernel_function(lw_onnx_builder *builder) {
    lw_onnx_add_formulas(builder,
                         "a = Double(Flatten(x)) * scales; p = Double(points) * Transpose(scales);"
                         "d = ReduceSum(a * a, [1]) - MatMul(a, p) * 2.d + ReduceSum(p * p, [0]);"
                         "d = Max(d, 0.d);");
    lw_onnx_add_formulas(builder,
                         lw_node_get_setting(builder->node, 1) == LW_KERNEL_GAUSSIAN
                             ? "d = Exp(Neg(d));"
                             : "r = Sqrt(d * 5.d); d = (r + r * r / 3.d + 1.d) * Exp(Neg(r));");
    lw_onnx_add_formulas(builder, "y = ReduceSum(d * Slice(weights, [0], [-1], [1]), [1]);"
                                  "y = y + Slice(weights, [-1], [$end], [1]);");
    if (lw_node_get_setting(builder->node, 2) > 1)
        lw_onnx_add_formulas(builder, "y = Pow(Max(y, 0.d), $power.d);");
    lw_onnx_add_formulas(builder, "y = Unsqueeze(Float(y - $shift.d), [1]);");
}

static void translate_response_normalization(lw_onnx_builder *builder) {
    size_t filter_count =
        builder->node->output_shape.feature_count / lw_node_get_setting(builder->node, 0);
    lw_onnx_set_number(builder, "filters", (double)filter_count);
    lw_onnx_add_formulas(
        builder, "i = Range(0, $filters, 1);"
                 "band = Float(LessOrEqual(Abs(i - Unsqueeze(i, [1])), $span / 2));"
                 "sums = Reshape(MatMul(Reshape(x * x, [0, -1, $filters]), band), Shape(x));"
                 "y = x * Pow(sums * ($alpha.f / $span.f) + 1.f, -0.75.f);");
}

static const struct {
    const lw_operator *op;
    const char *formulas;
    void (*translate)(lw_onnx_builder *builder);
} translations[] = {
    {.op = &lw_op_dense, .formulas = "y = Unsqueeze(Gemm(Flatten(x), weights, bias), [1]);"},
    {.op = &lw_op_dropout, .formulas = "y = x;"},
    {.op = &lw_op_join, .formulas = "y = Concat<axis=2>(x, x2);"},
    {.op = &lw_op_max_pool,
     .formulas = "y = ReduceMax<axes=[2], keepdims=0>(Reshape(x, [0, -1, $size, $in_width]));"},
    {.op = &lw_op_mix, .formulas = "y = x * $first.f + x2 * $second.f;"},
    {.op = &lw_op_nearest,
     .formulas = "a = Flatten(x); d = ReduceMin<axes=[1]>(Gemm(a, points, sizes));"
                 "d = Clip(d + ReduceSum(a * a, [1]), 0.f, 1e30.f);"
                 "y = Unsqueeze(Sqrt(d) * $factor.f, [1]);"},
    {.op = &lw_op_relu, .formulas = "y = Relu(x);"},
    {.op = &lw_op_softmax, .formulas = "y = Softmax(x);"},
    {.op = &lw_op_step, .formulas = "y = Gather<axis=1>(x, [$step]);"},
    {.op = &lw_op_temper, .formulas = "y = Softmax(Log(Relu(x) + 1e-3.f) * $power.f);"},
    {.op = &lw_op_window,
     .formulas = "i = Unsqueeze(Range(0, $out_steps, 1), [1]) + Range(0, $size, 1);"
                 "y = Reshape(Gather<axis=1>(x, i), [0, $out_steps, $out_width]);"},
    {.op = &lw_op_convolution, .translate = lw_translate_convolution},
    {.op = &lw_op_decoder, .translate = lw_translate_decoder},
    {.op = &lw_op_encoder, .translate = lw_translate_encoder},
    {.op = &lw_op_forest, .translate = lw_translate_forest},
    {.op = &lw_op_likeness, .translate = translate_kernel_function},
    {.op = &lw_op_normalise, .translate = translate_response_normalization},
    {.op = &lw_op_quantiles, .translate = lw_translate_quantiles},
    {.op = &lw_op_recurrent, .translate = lw_translate_recurrent},
    {.op = &lw_op_resample, .translate = lw_translate_resample},
    {.op = &lw_op_rocket, .translate = lw_translate_rocket},
    {.op = &lw_op_summary, .translate = lw_translate_summary},
    {.op = &lw_op_terms, .translate = lw_translate_terms},
};

lw_status lw_translate_node(lw_onnx_builder *builder, const lw_node *node, lw_error *error) {
    size_t index = 0;
    while (index < LW_COUNT(translations) && translations[index].op != node->op)
        index++;
    if (index == LW_COUNT(translations))
        return lw_fail(error, LW_BAD_DATA, "ONNX cannot express the operator '%s'", node->op->name);
    lw_onnx_begin_node(builder, node);
    lw_onnx_set_number(builder, "in_steps", (double)node->input_shapes[0].step_count);
    lw_onnx_set_number(builder, "in_width", (double)node->input_shapes[0].feature_count);
    lw_onnx_set_number(builder, "out_steps", (double)node->output_shape.step_count);
    lw_onnx_set_number(builder, "out_width", (double)node->output_shape.feature_count);
    lw_onnx_set_number(builder, "downsampling", (double)node->input_shapes[0].downsampling_factor);
    lw_onnx_add_formulas(
        builder,
        node->input_shapes[0].downsampling_factor
            ? "padding_steps = List(Max($in_steps - (T + $downsampling - 1) / $downsampling, 0));"
            : "padding_steps = [0];");
    if (translations[index].translate)
        translations[index].translate(builder);
    else
        lw_onnx_add_formulas(builder, "%s", translations[index].formulas);
    return LW_OK;
}
