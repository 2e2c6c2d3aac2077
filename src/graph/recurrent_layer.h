/* The forward and backward passes of one layer of RNN, GRU or LSTM cells.
 *
 * Only the multiplication by the recurrent weights is inside the time loop. Input projections and
 * weight gradients are computed for a chunk of steps at a time. Masked steps are skipped. */
#pragma once

#include "graph/operator.h"

/* The indices of a layer's tensors. Only a GRU has LW_STATE_BIAS. */
enum { LW_INPUT_WEIGHTS, LW_INPUT_BIAS, LW_STATE_WEIGHTS, LW_STATE_BIAS };

typedef struct {
    lw_cell_type cell_type;
    size_t unit_count;
    bool is_reversed; /* it processes the steps from last to first */
    lw_shape input_shape;
} lw_recurrent_layer;

/* Appends the layer's tensors to `node`. */
void lw_layer_declare_tensors(lw_node *node, lw_recurrent_layer layer);
/* Sets the initial weights. `tensors` points at the layer's first tensor. */
void lw_layer_init_weights(lw_tensor *tensors, lw_recurrent_layer layer, lw_random *random);
/* Makes the arena allocations of a pass: see lw_operator. */
void lw_layer_reserve_buffers(lw_operator_context *context, lw_recurrent_layer layer);
/* Maps in[0], [example][step][input], to out, [example][step][unit]. */
void lw_layer_run_forward(lw_operator_context *context, lw_recurrent_layer layer);
/* Backpropagates through time: adds to the weight gradients, and writes d_in[0] unless NULL. */
void lw_layer_run_backward(lw_operator_context *context, lw_recurrent_layer layer);
