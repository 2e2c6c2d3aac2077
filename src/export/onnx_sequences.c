/* The ONNX translations of the network layers, on ONNX's RNN, GRU, LSTM and Conv. */
#include "export/onnx_operators.h"
#include "graph/gru_stack.h"
#include "graph/recurrent_layer.h"

/* Sets W, R and B, each suffixed with the layer's number, in ONNX's gate order. */
static void reorder_gate_weights(lw_onnx_builder *builder, lw_cell_type cell, size_t layer,
                                 size_t unit_count) {
    static const char *const gate_orders[LW_CELL_TYPE_COUNT] = {
        [LW_CELL_RNN] = "[0]", [LW_CELL_GRU] = "[1, 0, 2]", [LW_CELL_LSTM] = "[0, 3, 1, 2]"};
    lw_onnx_set_number(builder, "layer", (double)layer);
    lw_onnx_add_formulas(
        builder,
        "i = Reshape(Unsqueeze(%s, [1]) * %zu + Range(0, %zu, 1), [-1]);"
        "W%zu = Unsqueeze(Transpose(Gather<axis=1>(input_weights, i)), [0]);"
        "R%zu = Unsqueeze(Transpose(Gather<axis=1>(state_weights, i)), [0]);"
        "B%zu = Concat<axis=1>(Gather<axis=1>(input_bias, i), Gather<axis=1>(%s, i));",
        gate_orders[cell], unit_count, unit_count, layer, layer, layer,
        cell == LW_CELL_GRU ? "state_bias" : "input_bias * 0.f");
}

void lw_translate_recurrent(lw_onnx_builder *builder) {
    static const char *const call_prefixes[LW_CELL_TYPE_COUNT] = {[LW_CELL_RNN] = "RNN<",
                                                                  [LW_CELL_GRU] =
                                                                      "GRU<linear_before_reset=1,",
                                                                  [LW_CELL_LSTM] = "LSTM<"};
    lw_cell_type cell = (lw_cell_type)lw_node_get_setting(builder->node, 0);
    reorder_gate_weights(builder, cell, 1, builder->node->output_shape.feature_count);
    lw_onnx_add_formulas(
        builder,
        "v = Transpose<perm=[1, 0, 2]>(Slice(x, padding_steps, [$end], [1]));"
        "v = Squeeze(%s hidden_size=$units, direction=%s>(v, W1, R1, B1), [1]);"
        "y = Pad(Transpose<perm=[1, 0, 2]>(v), Concat<axis=0>([0], padding_steps, [0, 0, 0, 0]));",
        call_prefixes[cell], lw_node_get_setting(builder->node, 2) ? "reverse" : "forward");
}

void lw_translate_convolution(lw_onnx_builder *builder) {
    size_t kernel_width = lw_node_get_setting(builder->node, 2);
    lw_onnx_add_formulas(
        builder,
        "w = Transpose<perm=[0, 3, 2, 1]>(Reshape(weights, [$groups, $width, -1, $filters]));"
        "v = Conv<group=$groups, strides=[$stride], pads=[%zu, %zu]>("
        "Transpose<perm=[0, 2, 1]>(x), Reshape(w, [$out_width, -1, $width]), Reshape(bias, [-1]));"
        "y = Transpose<perm=[0, 2, 1]>(v);",
        (kernel_width - 1) / 2, kernel_width / 2);
}

static size_t get_unit_count(const lw_node *node, size_t layer) {
    return node->tensors[(layer - 1) * LW_GRU_TENSOR_COUNT + LW_STATE_WEIGHTS].row_count;
}

/* Attention makes each step's input depend on the previous state, so a GRU stack is unrolled. Its
 * values are [1][batch][units], and `top_state` is the state of its last layer. */
static void init_stack_state(lw_onnx_builder *builder) {
    for (size_t layer = 1; layer <= lw_node_get_setting(builder->node, LW_ATTENTION_LAYERS);
         layer++) {
        reorder_gate_weights(builder, LW_CELL_GRU, layer, get_unit_count(builder->node, layer));
        lw_onnx_add_formulas(builder,
                             "top_state = ConstantOfShape(Concat<axis=0>([1], batch_size, [%zu])); "
                             "h%zu = top_state;",
                             get_unit_count(builder->node, layer), layer);
    }
}

/* Advances the stack by one step, from the step's inputs v. */
static void advance_stack(lw_onnx_builder *builder) {
    for (size_t layer = 1; layer <= lw_node_get_setting(builder->node, LW_ATTENTION_LAYERS);
         layer++)
        lw_onnx_add_formulas(
            builder,
            "v = GRU<linear_before_reset=1, hidden_size=%zu>(v, W%zu, R%zu, B%zu, _, h%zu);"
            "v = Squeeze(v, [1]); h%zu = v; top_state = v;",
            get_unit_count(builder->node, layer), layer, layer, layer, layer, layer);
}

void lw_translate_encoder(lw_onnx_builder *builder) {
    init_stack_state(builder);
    lw_onnx_add_formulas(builder, "signals = Transpose<perm=[1, 0, 2]>(x);");
    for (size_t step = 0; step < builder->node->input_shapes[0].step_count; step++) {
        lw_onnx_add_formulas(
            builder,
            "step_input = Gather(signals, [%zu]);"
            "v = Tanh(MatMul(step_input, signal_weights) + signal_bias + MatMul(top_state, "
            "query_weights));"
            "v = Softmax(MatMul(v, score_weights) + score_bias) * step_input * $in_width.f;",
            step);
        advance_stack(builder);
        lw_onnx_add_formulas(builder,
                             step ? "y = Concat<axis=0>(y, top_state);" : "y = top_state;");
    }
    lw_onnx_add_formulas(builder, "y = Transpose<perm=[1, 0, 2]>(y);");
}

void lw_translate_decoder(lw_onnx_builder *builder) {
    init_stack_state(builder);
    lw_onnx_add_formulas(
        builder,
        "encoded = Transpose<perm=[1, 0, 2]>(x); targets = Transpose<perm=[1, 0, 2]>(x2);"
        "keys = MatMul(encoded, key_weights) + key_bias; score_vector = Transpose(score_weights);");
    for (size_t step = 0; step < builder->node->input_shapes[0].step_count; step++) {
        lw_onnx_add_formulas(
            builder,
            "v = MatMul(Tanh(keys + MatMul(top_state, query_weights)), score_vector);"
            "context = ReduceSum(Softmax<axis=0>(v) * encoded, [0]);"
            "v = Concat<axis=2>(context, Gather(targets, [%zu]));",
            step);
        advance_stack(builder);
    }
    lw_onnx_add_formulas(builder,
                         "y = Transpose<perm=[1, 0, 2]>(Concat<axis=2>(top_state, context));");
}
