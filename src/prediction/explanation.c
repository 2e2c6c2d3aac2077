/* A network with attention is explained by its attention weights, any other model by perturbation.
 */
#include "prediction/explanation.h"

#include "base/memory.h"
#include "graph/operators.h"
#include "inference/pass_score.h"
#include "jobs/registry.h"
#include "prediction/perturbation.h"

enum { ATTENTION_BATCH_SIZE = 64 };

lw_status lw_extract_attention_graph(const lw_model *model, lw_attention_type type, lw_graph *graph,
                                     lw_error *error) {
    /* In an ensemble, one member's attention does not explain the prediction. */
    const lw_method *method = lw_find_model_method(model);
    if (!method || !method->has_attention)
        return LW_OK;
    const lw_schema *schema = &model->inference.schema;
    const lw_graph *model_graph = &model->inference.graph;
    const lw_operator *attention_operator =
        type == LW_INPUT_ATTENTION ? &lw_op_encoder : &lw_op_decoder;
    size_t node_index = 0;
    while (node_index < model_graph->node_count &&
           model_graph->nodes[node_index].op != attention_operator)
        node_index++;
    if (node_index == model_graph->node_count)
        return LW_OK;
    lw_node node = model_graph->nodes[node_index];
    lw_shape input_shape = node.input_shapes[0];
    if (input_shape.step_count != schema->window ||
        (type == LW_INPUT_ATTENTION &&
         input_shape.feature_count != lw_max(schema->input_count - 1, 1)))
        return LW_OK;
    node.settings[LW_ATTENTION_OUTPUTS_WEIGHTS] = true;
    lw_graph_append_nodes(graph, model_graph, node_index);
    lw_graph_copy_node(graph, &node, 0);
    return lw_graph_pack_weights(graph, false, error);
}

/* Input attention is summed over the window; temporal attention is that of the last decoder step.
 * Sets `*has_attention` if the model has attention of `type`. */
static lw_status read_attention_weights(lw_explanations *explanations, lw_attention_type type,
                                        const lw_context *context, bool *has_attention,
                                        lw_error *error) {
    LW_AUTO(lw_graph_free) lw_graph graph = {0};
    LW_TRY(lw_extract_attention_graph(explanations->model, type, &graph, error));
    if (!graph.node_count)
        return LW_OK;
    *has_attention = true;
    lw_curve_selection selection = explanations->selection;
    lw_shape shape = lw_graph_get_output_shape(&graph);
    size_t output_size = lw_shape_get_size(shape);
    size_t input_count = explanations->model->inference.schema.input_count;
    LW_OWNED float *attention =
        lw_alloc_zeroed(ATTENTION_BATCH_SIZE, output_size * sizeof *attention);
    if (!attention)
        return lw_fail_out_of_memory(error);
    for (size_t first_index = 0; first_index < selection.count;
         first_index += ATTENTION_BATCH_SIZE) {
        lw_curve_selection batch = {
            .curves = selection.curves,
            .indices = selection.indices + first_index,
            .count = lw_min(ATTENTION_BATCH_SIZE, selection.count - first_index)};
        LW_TRY(lw_graph_predict(&graph, batch, context, "explaining", attention, error));
        for (size_t i = 0; i < batch.count * output_size; i++) {
            float *weights =
                lw_explanations_get_weights(explanations, first_index + i / output_size);
            size_t column = i % shape.feature_count;
            if (type == LW_INPUT_ATTENTION)
                weights[input_count - shape.feature_count + column] += attention[i];
            else
                weights[explanations->weight_count - 1 - column] = attention[i];
        }
    }
    return LW_OK;
}

static void normalize_weights(float *weights, size_t weight_count) {
    float sum = 0;
    for (size_t i = 0; i < weight_count; i++)
        sum += weights[i];
    for (size_t i = 0; sum > 0 && i < weight_count; i++)
        weights[i] /= sum;
}

lw_status lw_compute_explanations(const lw_model *model, lw_curve_selection selection,
                                  const lw_context *context, lw_explanations *explanations,
                                  lw_error *error) {
    if (model->inference.case_base) /* a station's --explain may be meant for its other models */
        return LW_OK;
    size_t input_count = model->inference.schema.input_count;
    size_t position_count = lw_count_explanation_positions(&model->inference.schema);
    size_t weight_count = input_count + position_count;
    *explanations = (lw_explanations){
        .model = model,
        .selection = selection,
        .position_count = position_count,
        .weight_count = weight_count,
        .weights = lw_alloc_zeroed(selection.count, weight_count * sizeof(float))};
    if (!explanations->weights)
        return lw_fail_out_of_memory(error);
    bool has_attention = false;
    LW_TRY(
        read_attention_weights(explanations, LW_INPUT_ATTENTION, context, &has_attention, error));
    LW_TRY(read_attention_weights(explanations, LW_TEMPORAL_ATTENTION, context, &has_attention,
                                  error));
    if (!has_attention)
        LW_TRY(lw_compute_perturbation_weights(model, selection, context, explanations->weights,
                                               error));
    for (size_t i = 0; i < selection.count; i++) {
        float *weights = lw_explanations_get_weights(explanations, i);
        normalize_weights(weights, input_count);
        normalize_weights(weights + input_count, position_count);
    }
    return LW_OK;
}

static void write_input_weights(lw_table_writer *writer, const lw_schema *schema,
                                const float *weights) {
    for (size_t i = 0; i < schema->input_count; i++)
        lw_table_writer_add_number(writer, "w_", schema->inputs[i].name, weights ? weights[i] : NAN,
                                   100);
}

/* Writes the most important channel, the samples (from 1) of its most important segment, and the
 * weight of each input. */
static void write_segment_columns(lw_table_writer *writer, const lw_explanations *explanations,
                                  size_t selection_index, const float *weights) {
    const lw_schema *schema = &explanations->model->inference.schema;
    size_t segment_count = explanations->position_count;
    size_t channel = weights ? lw_find_most_probable_class(schema->input_count, weights) : 0;
    bool has_effect = weights && weights[channel] > 0;
    size_t segment =
        has_effect ? lw_find_most_probable_class(segment_count, weights + schema->input_count) : 0;
    size_t step_count =
        has_effect ? lw_explanations_get_curve(explanations, selection_index)->step_count : 0;
    size_t first_sample = segment * step_count / segment_count + 1;
    size_t last_sample = (segment + 1) * step_count / segment_count;
    lw_table_writer_add_string(writer, "channel", has_effect ? schema->inputs[channel].name : NULL);
    lw_table_writer_add_number(writer, "", "from_sample", has_effect ? (double)first_sample : NAN,
                               1);
    lw_table_writer_add_number(writer, "", "to_sample", has_effect ? (double)last_sample : NAN, 1);
    write_input_weights(writer, schema, weights);
}

/* Writes the weight of each input, and of each past step if the model has a window. */
static void write_lag_columns(lw_table_writer *writer, const lw_explanations *explanations,
                              size_t selection_index, const float *weights) {
    (void)selection_index;
    const lw_schema *schema = &explanations->model->inference.schema;
    write_input_weights(writer, schema, weights);
    for (size_t lag = 0; lag < explanations->position_count; lag++) {
        char lag_name[24] = "";
        if (writer->table->row_count == 1) /* only the first row names the columns */
            lw_format_string(lag_name, sizeof lag_name, "%zu", lag + 1);
        lw_table_writer_add_number(writer, "past_", lag_name,
                                   weights ? weights[schema->input_count + lag] : NAN, 100);
    }
}

/* Writes the explanation of the curve at `selection_index`; empty cells if `weights` is NULL. */
typedef void (*column_writer)(lw_table_writer *writer, const lw_explanations *explanations,
                              size_t selection_index, const float *weights);

static const column_writer column_writers[] = {
    [LW_INPUT_CURVES] = write_segment_columns,
    [LW_INPUT_SERIES] = write_lag_columns,
    [LW_INPUT_ROWS] = write_lag_columns,
};

void lw_write_explanation(lw_table_writer *writer, const lw_explanations *explanations,
                          size_t selection_index) {
    const lw_schema *schema = &explanations->model->inference.schema;
    const float *weights = selection_index == LW_NONE
                               ? NULL
                               : lw_explanations_get_weights(explanations, selection_index);
    column_writers[schema->kind](writer, explanations, selection_index, weights);
}

void lw_explanations_free(lw_explanations *explanations) {
    lw_free_pointer(&explanations->weights);
}
