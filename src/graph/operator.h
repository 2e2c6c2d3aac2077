/* The operator interface. Each operator is defined in one file under operators/. */
#pragma once

#include "base/memory.h"
#include "base/random.h"
#include "base/status.h"
#include "graph/tensor.h"
#include "signal/curve.h"

enum { LW_MAX_NODE_INPUTS = 2, LW_MAX_NODE_SETTINGS = 6, LW_MAX_NODE_TENSORS = 40 };

/* The shape of a node's output for one example. A batch is [example][step][feature] floats. */
typedef struct {
    size_t step_count;
    size_t feature_count;
    /* Raw samples per step, if a short example is left-padded with masked steps, which are zero and
     * are skipped. 0 if no step is masked. */
    size_t downsampling_factor;
} lw_shape;

/* Returns the number of floats per example. */
static inline size_t lw_shape_get_size(lw_shape shape) {
    return shape.step_count * shape.feature_count;
}

/* Returns the number of trailing steps that are not masked for `curve`. */
static inline size_t lw_count_valid_steps(lw_shape shape, const lw_curve *curve) {
    return shape.downsampling_factor
               ? lw_min(shape.step_count,
                        lw_divide_round_up(curve->step_count, shape.downsampling_factor))
               : shape.step_count;
}

typedef struct lw_operator lw_operator;

/* An instance of an operator in a graph. It owns its tensors. */
typedef struct {
    const lw_operator *op;
    size_t inputs[LW_MAX_NODE_INPUTS]; /* indices of earlier nodes */
    double settings[LW_MAX_NODE_SETTINGS];
    lw_shape input_shapes[LW_MAX_NODE_INPUTS];
    lw_shape output_shape;
    lw_tensor tensors[LW_MAX_NODE_TENSORS];
    size_t tensor_count;
    bool is_trainable;   /* it has a trainable tensor */
    bool needs_gradient; /* it or a node that it depends on is trainable */
} lw_node;

/* The arguments of one pass of one node over a batch. All pointers are borrowed. */
typedef struct {
    const lw_node *node;
    const lw_kernels *kernels;
    size_t batch_size;
    const lw_curve *curves; /* sorted by descending length */
    bool is_training;
    uint32_t seed; /* equal in a forward pass and its backward pass */
    float *in[LW_MAX_NODE_INPUTS];
    float *out;
    lw_arena scratch; /* valid during the call */
    lw_arena tape;    /* valid from the forward pass to the backward pass */
    /* Backward pass only */
    float *d_out;
    float *d_in[LW_MAX_NODE_INPUTS]; /* to overwrite; NULL if the input needs no gradient */
    float *gradient;                 /* to accumulate into: see lw_get_tensor_gradient */
} lw_operator_context;

/* The name and inclusive range of a node's setting. */
typedef struct {
    const char *name;
    double min_value;
    double max_value;
    bool is_real; /* otherwise it must be an integer */
} lw_setting_spec;

struct lw_operator {
    const char *name; /* stored in model files, like the names of its settings and tensors */
    size_t input_count;
    lw_setting_spec settings[LW_MAX_NODE_SETTINGS];
    /* Sets `output_shape` and declares the tensors. Returns NULL or, if the inputs are invalid, a
     * static string "expected ...", to which the graph appends the actual shapes and settings. */
    const char *(*infer_shape)(lw_node *node);
    /* Required with trainable tensors: sets their initial values. */
    void (*init_weights)(lw_node *node, lw_random *random);
    /* Optional: returns whether the indices in tensors loaded from a file are in range. */
    bool (*validate_tensors)(const lw_node *node);
    /* Optional: makes every arena allocation that a pass makes, so that the arenas can be sized. */
    void (*reserve_buffers)(lw_operator_context *context);
    /* Writes `out`. The C export includes it, so it must be C99 and must not use the heap. */
    void (*forward)(lw_operator_context *context);
    /* Required if gradients pass through the operator: writes `d_in` and adds to `gradient`. */
    void (*backward)(lw_operator_context *context);
};

/* Returns the integer setting at `setting_index`. */
static inline size_t lw_node_get_setting(const lw_node *node, size_t setting_index) {
    return (size_t)node->settings[setting_index];
}

/* The `infer_shape` of an operator whose output has the shape of its input. */
static inline const char *lw_infer_elementwise_shape(lw_node *node) {
    node->output_shape = node->input_shapes[0];
    return NULL;
}

/* Returns the number of floats in `context->out`. */
static inline size_t lw_count_output_elements(const lw_operator_context *context) {
    return context->batch_size * lw_shape_get_size(context->node->output_shape);
}

/* Appends `tensor` to the node, from `infer_shape`. The graph allocates its data. */
static inline void lw_node_declare_tensor(lw_node *node, lw_tensor tensor) {
    node->tensors[node->tensor_count++] = tensor;
}

/* Returns the gradient accumulator of the node's trainable tensor at `tensor_index`. */
static inline float *lw_get_tensor_gradient(const lw_operator_context *context,
                                            size_t tensor_index) {
    return context->gradient + context->node->tensors[tensor_index].parameter_offset;
}

/* Computes c = addend + a W, or a W^T if `is_transposed`, where W is the node's matrix at
 * `tensor_index`. `addend.data` may be NULL. */
static inline void lw_project_rows(const lw_operator_context *context, size_t row_count, lw_rows a,
                                   size_t tensor_index, bool is_transposed, lw_rows addend,
                                   lw_rows c) {
    lw_gemm gemm = (is_transposed ? lw_make_transposed_gemm : lw_make_gemm)(
        context->kernels, row_count, a, &context->node->tensors[tensor_index], 0, c);
    gemm.addend = addend;
    context->kernels->multiply_matrices(&gemm);
}

/* Returns the bias at `tensor_index` as an addend that is broadcast to every row. */
static inline lw_rows lw_get_bias_rows(const lw_operator_context *context, size_t tensor_index) {
    return (lw_rows){context->node->tensors[tensor_index].data, 0};
}

/* Adds to the gradient of the matrix at `tensor_index` and, if `has_bias`, to that of the bias at
 * the next index. */
static inline void lw_accumulate_gradients(const lw_operator_context *context, size_t row_count,
                                           lw_rows in, size_t tensor_index, bool has_bias,
                                           lw_rows d_out) {
    const lw_tensor *weights = &context->node->tensors[tensor_index];
    lw_add_weight_gradient(context->kernels, row_count, in, weights->row_count, d_out,
                           weights->column_count, lw_get_tensor_gradient(context, tensor_index));
    if (has_bias)
        lw_add_bias_gradient(context->kernels, row_count, d_out, weights->column_count,
                             lw_get_tensor_gradient(context, tensor_index + 1));
}
