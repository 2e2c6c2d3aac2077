#include "methods/neural/layers.h"

#include "graph/operators.h"

#include <math.h>

size_t lw_add_hidden_layer(lw_graph *graph, size_t input_node, size_t unit_count) {
    size_t dense_node = lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_dense,
                                                                .inputs = {input_node},
                                                                .settings = {(double)unit_count}});
    return lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_relu, .inputs = {dense_node}});
}

size_t lw_add_mlp(lw_graph *graph, size_t input_node, const lw_integer_list *unit_counts) {
    static const lw_integer_list default_unit_counts = {.values = {128, 64}, .value_count = 2};
    if (!unit_counts->value_count)
        unit_counts = &default_unit_counts;
    size_t node = input_node;
    for (size_t layer = 0; layer < unit_counts->value_count; layer++)
        node = lw_add_hidden_layer(graph, node, unit_counts->values[layer]);
    return node;
}

size_t lw_add_dropout_layer(lw_graph *graph, size_t input_node, double rate, double default_rate) {
    rate = isnan(rate) ? default_rate : rate;
    return rate > 0 ? lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_dropout,
                                                              .inputs = {input_node},
                                                              .settings = {rate}})
                    : input_node;
}

size_t lw_add_last_step(lw_graph *graph, size_t input_node, size_t step_count) {
    return lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_step,
                                                   .inputs = {input_node},
                                                   .settings = {(double)step_count - 1}});
}
