#include "graph/graph.h"

#include <stdlib.h>
#include <string.h>

/* In elements: of a node's output for one example, and of a tensor. */
static const double max_output_size = 1 << 28;
static const double max_tensor_size = 1 << 30;

/* Appends the node's actual input shapes and settings to `violation`, the expected condition. */
static lw_status report_shape_error(const lw_node *node, const char *violation, lw_error *error) {
    const lw_operator *op = node->op;
    lw_error_set_message(error, "invalid input of operator '%s': %s; got", op->name, violation);
    for (size_t i = 0; error && i < op->input_count; i++)
        lw_error_set_message(error, "%s%s %zu steps of %zu features", error->message,
                             i ? " and" : "", node->input_shapes[i].step_count,
                             node->input_shapes[i].feature_count);
    for (size_t i = 0; error && i < LW_MAX_NODE_SETTINGS && op->settings[i].name; i++)
        lw_error_set_message(error, "%s, %s = %.10g", error->message, op->settings[i].name,
                             node->settings[i]);
    return LW_BAD_DATA;
}

static lw_status init_node(const lw_graph *graph, lw_node_spec spec, lw_node *node,
                           lw_error *error) {
    const lw_operator *op = spec.op;
    node->op = op;
    for (size_t i = 0; i < op->input_count; i++) {
        if (spec.inputs[i] >= graph->node_count)
            return lw_fail(error, LW_BAD_DATA,
                           "invalid input of '%s' node %zu: expected an earlier node, got node %zu",
                           op->name, graph->node_count, spec.inputs[i]);
        node->inputs[i] = spec.inputs[i];
        node->input_shapes[i] = graph->nodes[spec.inputs[i]].output_shape;
        node->needs_gradient |= graph->nodes[spec.inputs[i]].needs_gradient;
    }
    for (size_t i = 0; i < LW_MAX_NODE_SETTINGS && op->settings[i].name; i++) {
        const lw_setting_spec *setting = &op->settings[i];
        double value = spec.settings[i];
        if (!(value >= setting->min_value && value <= setting->max_value) ||
            (!setting->is_real && value != floor(value)))
            return lw_fail(
                error, LW_BAD_DATA,
                "invalid setting '%s' of operator '%s': expected %s from %.10g to %.10g, got %.10g",
                setting->name, op->name, setting->is_real ? "a number" : "an integer",
                setting->min_value, setting->max_value, value);
        node->settings[i] = value;
    }
    const char *violation = op->infer_shape(node);
    if (violation)
        return report_shape_error(node, violation, error);
    double output_size =
        (double)node->output_shape.step_count * (double)node->output_shape.feature_count;
    if (output_size > max_output_size)
        return lw_fail(error, LW_BAD_DATA,
                       "output of operator '%s' is too large: expected at most %.0f values per "
                       "example, got %.0f",
                       op->name, max_output_size, output_size);
    return LW_OK;
}

static lw_status append_node(lw_graph *graph, lw_node_spec spec, lw_error *error) {
    if (graph->node_count == LW_MAX_NODES)
        return lw_fail(error, LW_BAD_DATA, "too many graph nodes: expected at most %d, got %zu",
                       LW_MAX_NODES, graph->node_count + 1);
    if (!lw_reserve_capacity(&graph->nodes, &graph->node_capacity, graph->node_count + 1,
                             sizeof *graph->nodes))
        return lw_fail_out_of_memory(error);
    lw_node *node = &graph->nodes[graph->node_count];
    *node = (lw_node){0};
    LW_TRY(init_node(graph, spec, node, error));
    graph->node_count++;
    for (lw_tensor *tensor = node->tensors; tensor < node->tensors + node->tensor_count; tensor++) {
        double element_count = (double)lw_max(tensor->matrix_count, 1) * (double)tensor->row_count *
                               (double)tensor->column_count;
        if (element_count > max_tensor_size)
            return lw_fail(error, LW_BAD_DATA,
                           "tensor '%s' of operator '%s' is too large: expected at most %.0f "
                           "elements, got %.0f",
                           tensor->name, node->op->name, max_tensor_size, element_count);
        tensor->data = lw_alloc_zeroed(lw_tensor_count_bytes(tensor), 1);
        if (!tensor->data)
            return lw_fail_out_of_memory(error);
        if (tensor->flags & LW_TENSOR_TRAINABLE) {
            tensor->parameter_offset = graph->parameter_count;
            graph->parameter_count += lw_tensor_count_elements(tensor);
            node->is_trainable = true;
            node->needs_gradient = true;
        }
    }
    return LW_OK;
}

size_t lw_graph_add_node(lw_graph *graph, lw_node_spec spec) {
    if (!graph->kernels)
        graph->kernels = lw_get_kernels(0);
    if (graph->status == LW_OK)
        graph->status = append_node(graph, spec, &graph->error);
    return graph->status == LW_OK ? graph->node_count - 1 : 0;
}

size_t lw_graph_copy_node(lw_graph *graph, const lw_node *node, size_t input_offset) {
    lw_node_spec spec = {.op = node->op};
    for (size_t i = 0; i < node->op->input_count; i++)
        spec.inputs[i] = input_offset + node->inputs[i];
    memcpy(spec.settings, node->settings, sizeof spec.settings);
    size_t node_index = lw_graph_add_node(graph, spec);
    for (size_t i = 0; graph->status == LW_OK && i < node->tensor_count; i++)
        memcpy(lw_graph_get_tensor_data(graph, node_index, i), node->tensors[i].data,
               lw_tensor_count_bytes(&node->tensors[i]));
    return node_index;
}

size_t lw_graph_append_nodes(lw_graph *graph, const lw_graph *source, size_t node_count) {
    size_t input_offset = graph->node_count;
    size_t last_index = 0;
    for (size_t i = 0; i < node_count; i++)
        last_index = lw_graph_copy_node(graph, &source->nodes[i], input_offset);
    return last_index;
}

lw_status lw_graph_check_status(const lw_graph *graph, lw_error *error) {
    return graph->status == LW_OK ? LW_OK
                                  : lw_fail(error, graph->status, "%s", graph->error.message);
}

void *lw_graph_get_tensor_data(const lw_graph *graph, size_t node_index, size_t tensor_index) {
    return graph->nodes[node_index].tensors[tensor_index].data;
}

lw_shape lw_graph_get_output_shape(const lw_graph *graph) {
    return graph->nodes[graph->node_count - 1].output_shape;
}

bool lw_tensor_iterator_advance(lw_tensor_iterator *iterator) {
    for (; iterator->node_index < iterator->graph->node_count;
         iterator->node_index++, iterator->next_tensor_index = 0) {
        lw_node *node = &iterator->graph->nodes[iterator->node_index];
        if (iterator->next_tensor_index < node->tensor_count) {
            iterator->tensor = &node->tensors[iterator->next_tensor_index++];
            return true;
        }
    }
    return false;
}

void lw_graph_init_weights(lw_graph *graph, lw_random *random) {
    for (lw_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (node->is_trainable)
            node->op->init_weights(node, random);
}

lw_status lw_graph_pack_weights(lw_graph *graph, bool is_training, lw_error *error) {
    LW_TRY(lw_graph_check_status(graph, error));
    for (lw_tensor_iterator iterator = {.graph = graph}; lw_tensor_iterator_advance(&iterator);)
        if (!lw_tensor_pack(iterator.tensor, graph->kernels, is_training))
            return lw_fail_out_of_memory(error);
    return LW_OK;
}

void lw_graph_get_weights(const lw_graph *graph, float *weights) {
    for (lw_tensor_iterator iterator = {.graph = graph}; lw_tensor_iterator_advance(&iterator);)
        if (iterator.tensor->flags & LW_TENSOR_TRAINABLE)
            memcpy(weights + iterator.tensor->parameter_offset, iterator.tensor->data,
                   lw_tensor_count_bytes(iterator.tensor));
}

void lw_graph_set_weights(lw_graph *graph, const float *weights) {
    for (lw_tensor_iterator iterator = {.graph = graph}; lw_tensor_iterator_advance(&iterator);)
        if (iterator.tensor->flags & LW_TENSOR_TRAINABLE)
            memcpy(iterator.tensor->data, weights + iterator.tensor->parameter_offset,
                   lw_tensor_count_bytes(iterator.tensor));
}

size_t lw_graph_count_elements(const lw_graph *graph) {
    size_t element_count = 0;
    for (lw_tensor_iterator iterator = {.graph = graph}; lw_tensor_iterator_advance(&iterator);)
        element_count += lw_tensor_count_elements(iterator.tensor);
    return element_count;
}

void lw_graph_free(lw_graph *graph) {
    for (lw_tensor_iterator iterator = {.graph = graph}; lw_tensor_iterator_advance(&iterator);)
        lw_tensor_free(iterator.tensor);
    free(graph->nodes);
    *graph = (lw_graph){0};
}
