/* Layers that several networks use. Each function appends nodes after the node at `input_node`, and
 * returns the index of the last one. */
#pragma once

#include "config/option.h"
#include "graph/graph.h"

/* Adds a dense layer of `unit_count` units, and a ReLU. */
size_t lw_add_hidden_layer(lw_graph *graph, size_t input_node, size_t unit_count);
/* Adds one such layer for each of `unit_counts` or, if that is empty, layers of 128 and 64 units.
 */
size_t lw_add_mlp(lw_graph *graph, size_t input_node, const lw_integer_list *unit_counts);
/* Adds dropout at `rate` or, if that is NAN, at `default_rate`. At the rate 0 it adds nothing, and
 * returns `input_node`. */
size_t lw_add_dropout_layer(lw_graph *graph, size_t input_node, double rate, double default_rate);
/* Adds a node that selects the last of the input's `step_count` steps. */
size_t lw_add_last_step(lw_graph *graph, size_t input_node, size_t step_count);
