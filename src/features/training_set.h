/* The examples that a feature extractor or a method is fitted to, and their matrices. */
#pragma once

#include "base/context.h"
#include "data/examples.h"
#include "graph/batch.h"
#include "numerics/matrix.h"

/* A view of some examples. It owns nothing, so it may be copied and changed by value. */
typedef struct {
    const lw_examples *examples;
    lw_indices indices; /* the only examples that fitting may read */
    const lw_schema *schema;
    size_t output_count;       /* the number of classes, or of values to predict */
    double target_scale;       /* a scaled target of 1, in the unit of the target */
    const lw_context *context; /* may be NULL */
    const char *stage_name;    /* for progress reports; NULL for none */
} lw_training_set;

/* Returns the curves of the examples at `indices`, borrowed from both arguments. */
static inline lw_curve_selection lw_select_curves(const lw_examples *examples, lw_indices indices) {
    return (lw_curve_selection){
        .curves = examples->curves, .indices = indices.indices, .count = indices.count};
}

/* Returns the curve of the example at position `row` of set->indices, borrowed. */
static inline const lw_curve *lw_training_set_get_curve(const lw_training_set *set, size_t row) {
    return &set->examples->curves[set->indices.indices[row]];
}

/* Returns the class index of the example at position `row` of set->indices. */
static inline size_t lw_training_set_get_label(const lw_training_set *set, size_t row) {
    return set->examples->labels[set->indices.indices[row]];
}

/* Draws at most `max_count` of the set's examples without replacement, and writes their indices in
 * their original order to `sample`, which the caller frees. */
lw_status lw_subsample_examples(const lw_training_set *set, size_t max_count, lw_indices *sample,
                                lw_error *error);
/* Copies the scaled targets to `targets`, one row per example. The caller frees it. */
lw_status lw_gather_scaled_targets(const lw_training_set *set, lw_matrix *targets, lw_error *error);
/* Packs the weights of `graph` and writes its output to `features`, one row per example. The caller
 * frees the matrix. */
lw_status lw_compute_features(const lw_training_set *set, lw_graph *graph, lw_matrix *features,
                              lw_error *error);
/* Subtracts the predictions of the fitted `graph` from `targets`, which leaves the residuals. */
lw_status lw_subtract_predictions(const lw_training_set *set, lw_graph *graph, lw_matrix *targets,
                                  lw_error *error);
