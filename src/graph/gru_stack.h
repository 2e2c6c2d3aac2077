/* Stacked GRU layers that all advance one step at a time. Attention requires this order, since the
 * bottom layer's input depends on the top layer's previous state. Weight gradients are still
 * computed for several steps at once. */
#pragma once

#include "graph/recurrent_layer.h"

enum { LW_MAX_STACK_LAYERS = 8, LW_GRU_TENSOR_COUNT = 4 };

/* The lw_operator.settings of the encoder and the decoder, in the order of LW_ATTENTION_*. */
#define LW_ATTENTION_SETTINGS                                                                      \
    {                                                                                              \
        {.name = "layers", .min_value = 1, .max_value = LW_MAX_STACK_LAYERS},                      \
            {.name = "units", .min_value = 1, .max_value = 4096},                                  \
            {.name = "scoring", .min_value = 1, .max_value = 4096},                                \
            {.name = "shows", .min_value = 0, .max_value = 1},                                     \
    }

typedef struct {
    size_t layer_count;
    size_t step_count;
    size_t input_size;
    size_t first_unit_count; /* of the bottom layer */
    size_t unit_count;       /* of the other layers */
} lw_stack_shape;

/* A ring buffer that holds `row_count` rows for each of the latest `capacity` steps. */
typedef struct {
    lw_rows rows;
    size_t row_count;
    size_t capacity;
} lw_step_ring;

/* Allocates a ring from `arena`, with rows of `width` floats that start on cache lines. */
lw_step_ring lw_step_ring_allocate(lw_arena *arena, size_t capacity, size_t row_count,
                                   size_t width);

/* Returns the rows of `step`. */
static inline lw_rows lw_step_ring_get_rows(lw_step_ring ring, size_t step) {
    size_t slot =
        step < ring.capacity || !ring.capacity ? step : (uint32_t)step % (uint32_t)ring.capacity;
    return (lw_rows){ring.rows.data + slot * ring.row_count * ring.rows.stride, ring.rows.stride};
}

/* The buffers of one pass, which belong to the context's arenas. */
typedef struct {
    lw_operator_context *context;
    lw_stack_shape shape;
    lw_step_ring inputs; /* the caller writes each step's inputs here */
    struct {
        size_t unit_count;
        lw_step_ring states; /* before each step, and after the last */
        lw_step_ring gates;  /* the backward pass overwrites them with their gradient */
        lw_step_ring memory;
        lw_step_ring projected;
        lw_rows d_h;
    } layers[LW_MAX_STACK_LAYERS];
    lw_rows d_inputs;
} lw_stack;

/* Declares the stack's tensors, which must be the first of `node`. */
void lw_stack_declare_tensors(lw_node *node, lw_stack_shape shape);
/* Sets the initial weights of every layer. */
void lw_stack_init_weights(lw_node *node, lw_stack_shape shape, lw_random *random);
/* Returns the unit count of the top layer. */
size_t lw_stack_get_output_size(lw_stack_shape shape);

/* Initializes `stack` with buffers from the arenas of `context`. */
void lw_stack_allocate_buffers(lw_stack *stack, lw_operator_context *context, lw_stack_shape shape);
/* Returns the top layer's state before `step`. */
lw_rows lw_stack_get_state(const lw_stack *stack, size_t step);
/* Returns the gradient accumulator of the top layer's state before the step that
 * lw_stack_step_backward ran last; initially, of its final state. */
lw_rows lw_stack_get_state_gradient(const lw_stack *stack);

/* Zeroes the initial states or, if `is_backward`, the gradients of the final states. */
void lw_stack_reset_states(const lw_stack *stack, bool is_backward);
/* Runs every layer on the inputs of `step`. */
void lw_stack_step_forward(const lw_stack *stack, size_t step);
/* Backpropagates `step` and returns the gradient of its inputs. Call it for the steps in descending
 * order. */
lw_rows lw_stack_step_backward(const lw_stack *stack, size_t step);
