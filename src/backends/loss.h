/* The loss functions of neural network training. */
#pragma once

#include "data/examples.h"
#include "graph/batch.h"

/* The weight of a class with n training examples, in the order of --class-weights. */
typedef enum {
    LW_CLASS_WEIGHTING_ROOT,     /* 1 / sqrt(n) */
    LW_CLASS_WEIGHTING_BALANCED, /* 1 / n */
    LW_CLASS_WEIGHTING_NONE
} lw_class_weighting;

/* Class-weighted softmax cross-entropy if `labels` is set, otherwise the mean squared error of
 * standardized targets. Zero-initialize it. */
typedef struct {
    size_t output_count;
    const size_t *labels; /* borrowed; indexed by example */
    float *class_weights; /* owned; their mean over the training examples is 1 */
    float *targets;       /* owned; [example][output]: (target - mean) / target_deviation */
    float *target_means;  /* owned; [output] */
    float target_deviation;
} lw_loss;

/* Initializes a cross-entropy loss with class weights from the examples `training_indices`. Borrows
 * `labels`, which is indexed by example. Free `loss` even on failure. */
lw_status lw_loss_init_cross_entropy(lw_loss *loss, const size_t *labels,
                                     lw_indices training_indices, size_t class_count,
                                     lw_class_weighting weighting, lw_error *error);
/* Initializes a squared-error loss from a copy of `targets`, which has one row of `output_count`
 * values for each of `training_indices`. Every index is below `example_count`. Free `loss` even on
 * failure. */
lw_status lw_loss_init_squared_error(lw_loss *loss, const float *targets,
                                     lw_indices training_indices, size_t output_count,
                                     size_t example_count, lw_error *error);
/* Frees the arrays that `loss` owns. */
void lw_loss_free(lw_loss *loss);

/* Converts the dense output layer `head` from training outputs (class-weighted logits or
 * standardized targets) to prediction outputs if `to_prediction` is true, otherwise back. */
void lw_loss_convert_head(const lw_loss *loss, lw_node *head, bool to_prediction);
/* Returns the loss of one example, and writes its gradient with respect to `outputs`, multiplied by
 * `gradient_scale`, to `gradient`. Both arrays have `output_count` elements. */
float lw_loss_evaluate_example(const lw_loss *loss, size_t example_index, const float *outputs,
                               float gradient_scale, float *gradient);
/* Runs `graph`, whose weights must be packed, on the CPU and writes the mean loss of `examples`,
 * which are indices into `curves`. */
lw_status lw_loss_compute_mean(const lw_loss *loss, const lw_graph *graph, const lw_curve *curves,
                               lw_indices examples, const lw_context *context, double *mean_loss,
                               lw_error *error);
