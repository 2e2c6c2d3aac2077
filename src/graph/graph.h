/* A static computation graph. Its nodes are in execution order; the first reads raw curves, and the
 * last produces the output. */
#pragma once

#include "graph/operators.h"

enum { LW_MAX_NODES = 1024 };

/* A zeroed graph is empty. It owns its nodes. */
typedef struct {
    lw_node *nodes;
    size_t node_count;
    size_t node_capacity;
    size_t parameter_count;    /* the elements of all trainable tensors */
    const lw_kernels *kernels; /* if NULL, adding a node selects the fastest set */
    /* The first failure to add a node; later additions do nothing. See lw_graph_check_status. */
    lw_status status;
    lw_error error;
} lw_graph;

/* The specification of a node to add. */
typedef struct {
    const lw_operator *op;
    size_t inputs[LW_MAX_NODE_INPUTS]; /* indices of existing nodes */
    double settings[LW_MAX_NODE_SETTINGS];
} lw_node_spec;

/* Appends a node with zeroed tensors and returns its index, or 0 after a failure. */
size_t lw_graph_add_node(lw_graph *graph, lw_node_spec spec);
/* Appends a copy of another graph's `node`, with `input_offset` added to its input indices, and
 * returns its index. */
size_t lw_graph_copy_node(lw_graph *graph, const lw_node *node, size_t input_offset);
/* Appends copies of the first `node_count` nodes of `source`, and returns the index of the last. */
size_t lw_graph_append_nodes(lw_graph *graph, const lw_graph *source, size_t node_count);
/* Returns the status of the first failed addition, or LW_OK. Call it when the graph is complete. */
lw_status lw_graph_check_status(const lw_graph *graph, lw_error *error);
/* Returns the data of one tensor, borrowed from the graph. */
void *lw_graph_get_tensor_data(const lw_graph *graph, size_t node_index, size_t tensor_index);
/* Returns the output shape of the last node. The graph must not be empty. */
lw_shape lw_graph_get_output_shape(const lw_graph *graph);
/* Sets the trainable tensors to their random initial values. */
void lw_graph_init_weights(lw_graph *graph, lw_random *random);
/* Packs the matrices for the graph's kernels, and their transposes if `is_training`. Call it after
 * changing the weights and before running the graph. */
lw_status lw_graph_pack_weights(lw_graph *graph, bool is_training, lw_error *error);
/* Copies the trainable tensors to `weights`: `parameter_count` floats, laid out like a gradient. */
void lw_graph_get_weights(const lw_graph *graph, float *weights);
/* The inverse of lw_graph_get_weights. It does not pack the weights. */
void lw_graph_set_weights(lw_graph *graph, const float *weights);
/* Returns the number of elements in all tensors. */
size_t lw_graph_count_elements(const lw_graph *graph);
/* Frees the nodes and zeroes `graph`. */
void lw_graph_free(lw_graph *graph);

/* Iterates over every tensor of a graph. Set `graph` and zero the other members. */
typedef struct {
    const lw_graph *graph;
    size_t node_index;
    size_t next_tensor_index;
    lw_tensor *tensor; /* the current tensor */
} lw_tensor_iterator;

/* Moves `iterator` to the next tensor. Returns false past the last. */
bool lw_tensor_iterator_advance(lw_tensor_iterator *iterator);
