/* A model's outputs for examples with known targets: the input of every metric. */
#pragma once

#include "data/examples.h"
#include "inference/inference_model.h"

/* Row i of each array belongs to the example example_indices.indices[i]. Everything is borrowed. */
typedef struct {
    const lw_examples *examples;
    lw_indices example_indices;
    const float *outputs; /* [row][output]: class probabilities, or scaled targets */
    const bool *passed;   /* whether each verdict is `pass`; may be NULL */
    /* Each pass score, or 0 if an input check rejects it at any threshold; may be NULL */
    const double *pass_scores;
    /* Labeled examples outside `example_indices` that cannot be predicted, and so never pass */
    size_t invalid_conforming_count;
    size_t invalid_nonconforming_count;
} lw_evaluation_set;

/* One output of one example, in the target's units. */
typedef struct {
    double target; /* NAN if it is unknown */
    double predicted;
} lw_value_pair;

/* The metrics by which candidates and trials are compared. */
typedef struct {
    double error;       /* the misclassification rate, or the RMSE in the target's units */
    bool has_residuals; /* the target is numeric, and the next two are set */
    double mean_absolute_error;
    double max_absolute_error;
} lw_metric_summary;

/* Returns the curve of the example in row `row`. */
static inline const lw_curve *lw_evaluation_set_get_curve(lw_evaluation_set set, size_t row) {
    return &set.examples->curves[set.example_indices.indices[row]];
}

/* Returns the true class of the example in row `row`. */
static inline size_t lw_evaluation_set_get_label(lw_evaluation_set set, size_t row) {
    return set.examples->labels[set.example_indices.indices[row]];
}

/* Returns output `output_index` of row `row` of a regression model, with its target. */
lw_value_pair lw_get_value_pair(const lw_inference_model *model, lw_evaluation_set set, size_t row,
                                size_t output_index);
