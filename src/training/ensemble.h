/* Selects one candidate, or the weights of an ensemble, from out-of-fold predictions. */
#pragma once

#include "data/examples.h"

enum { LW_MAX_CANDIDATES = 24 };

/* The predictions of each candidate. A "row" is an index into `validation_indices`. */
typedef struct {
    const lw_examples *examples;
    lw_indices validation_indices; /* ordered by fold */
    size_t *fold_indices;          /* by row; with one fold, the two halves count as folds */
    size_t fold_count;
    bool is_reverse_chronological; /* fold i + 1 precedes fold i in time */
    size_t output_count;           /* of one example */
    size_t candidate_count;
    const float *outputs[LW_MAX_CANDIDATES]; /* borrowed; each is [row][output] */
    size_t parameter_counts[LW_MAX_CANDIDATES];
    bool is_baseline[LW_MAX_CANDIDATES]; /* see LW_CANDIDATE_BASELINE */
    bool allows_ensemble;                /* otherwise one candidate gets the weight 1 */
    bool has_one_hot_targets; /* the examples have no labels, but scaled_targets encode classes */
    /* Set by lw_fit_ensemble_weights: the weight moved to the candidate with the lowest error */
    double fallback_weight;
    size_t fallback_index;
} lw_out_of_fold_predictions;

/* Frees `validation_indices` and `fold_indices`, and leaves no rows. */
void lw_out_of_fold_predictions_free(lw_out_of_fold_predictions *predictions);
/* Returns whether row `row` may be used to fit a parameter that is evaluated on fold `test_fold`.
 * With LW_NONE, every row may. */
bool lw_can_calibrate_fold(const lw_out_of_fold_predictions *predictions, size_t row,
                           size_t test_fold);
/* Fits the candidates' `weights`, which sum to 1, on every fold. If the nested ensemble is
 * significantly worse than one candidate, moves weight to that candidate until it is no worse. */
lw_status lw_fit_ensemble_weights(lw_out_of_fold_predictions *predictions,
                                  double weights[LW_MAX_CANDIDATES], lw_error *error);
/* Writes `outputs`, [row][output], for each fold from the weights fitted without that fold, and
 * the fallback weight. */
void lw_predict_nested_ensemble(const lw_out_of_fold_predictions *predictions, float *outputs);
/* Returns the value that output `output_index` of a graph should have for `example`: an element of
 * its one-hot label, or its scaled target. */
static inline float lw_get_expected_output(const lw_examples *examples, size_t output_count,
                                           size_t example, size_t output_index) {
    return examples->labels ? (float)(output_index == examples->labels[example])
                            : examples->scaled_targets[example * output_count + output_index];
}
