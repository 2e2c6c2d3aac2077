/* Predicting all the examples of a dataset. */
#pragma once

#include "inference/postprocessing.h"
#include "metrics/evaluation_set.h"
#include "model/decision_config.h"
#include "readers/read_config.h"

typedef struct {
    lw_decision_config decision;
    bool adds_explanations; /* to the result table */
} lw_prediction_config;

/* --explain and the decision limits, which resolve to an lw_prediction_config. */
extern const lw_option_group lw_prediction_options;

/* How a prediction treats the target column. Unless it is ignored, a series is backtested: every
 * window is predicted, instead of only the last. */
typedef enum {
    LW_TARGETS_IGNORED,
    LW_TARGETS_OPTIONAL, /* read if the dataset has the column */
    LW_TARGETS_REQUIRED  /* examples with no target are skipped */
} lw_target_policy;

/* A dataset to predict. Every pointer is borrowed. */
typedef struct {
    const char *path;
    lw_read_config read_config;
    lw_target_policy target_policy;
    const char *conforming_label; /* for a one-class model; NULL for the model's own */
} lw_prediction_source;

/* Examples and a model's outputs for them. Zero-initialize it, and free it even after a failure.
 * A prediction index is a position in `predicted_indices`. */
typedef struct {
    lw_examples examples;
    lw_indices predicted_indices; /* the examples that were predicted, ascending */
    lw_decision_limits limits;
    float *outputs; /* [prediction index][output_width] */
    size_t output_width;
    bool *passed;        /* by prediction index; NULL in a backtest */
    double *pass_scores; /* likewise; see lw_evaluation_set */
    /* Labeled examples that are invalid, and so cannot be predicted */
    size_t invalid_conforming_count;
    size_t invalid_nonconforming_count;
    size_t unpredicted_count; /* invalid examples, with or without a label */
    size_t uncertain_count;   /* predictions with the verdict `unsure` */
} lw_prediction_batch;

/* Fills `roles`, which the caller frees, with the column roles of data for `model`: those that
 * `config` specifies, or else the model's. */
lw_status lw_resolve_column_roles(const lw_model *model, const lw_role_config *config,
                                  lw_schema *roles, lw_error *error);
/* Predicts batch->examples, which the caller has built, and fills in the rest of `batch`. Logs a
 * note for the first few examples that are invalid or uncertain. */
lw_status lw_predict_examples(const lw_model *model, const lw_prediction_config *config,
                              lw_target_policy target_policy, const lw_context *context,
                              lw_prediction_batch *batch, lw_error *error);
/* Reads `source` into batch->examples, and calls lw_predict_examples. */
lw_status lw_predict_dataset(const lw_model *model, const lw_prediction_source *source,
                             const lw_prediction_config *config, const lw_context *context,
                             lw_prediction_batch *batch, lw_error *error);

/* Overwrites `diagnostics` with the result of input validation for one example. They may borrow
 * from `examples`. */
void lw_validate_example(const lw_model *model, const lw_examples *examples, size_t example_index,
                         lw_diagnostics *diagnostics);

/* Returns the raw output of one prediction: batch->output_width floats, borrowed. */
static inline const float *lw_prediction_batch_get_output(const lw_prediction_batch *batch,
                                                          size_t prediction_index) {
    return batch->outputs + prediction_index * batch->output_width;
}

/* Returns the postprocessed prediction of an example, and overwrites `diagnostics` with all its
 * findings. For an invalid example, the result has no values and the verdict `unsure`; otherwise
 * `prediction_index` must be the example's. The result points into `values`, which holds
 * LW_VALUES_PER_OUTPUT doubles per output. Its note is unset: see lw_format_note. */
lw_answer lw_prediction_batch_postprocess(const lw_model *model, const lw_prediction_batch *batch,
                                          size_t example_index, size_t prediction_index,
                                          lw_diagnostics *diagnostics, double *values);
/* Returns a view of `batch` for metrics and charts. Removes the novelty scores from its outputs, so
 * the batch cannot be postprocessed afterwards. */
lw_evaluation_set lw_prediction_batch_to_evaluation_set(const lw_model *model,
                                                        lw_prediction_batch *batch);
/* Frees what `batch` owns, including its examples. */
void lw_prediction_batch_free(lw_prediction_batch *batch);
