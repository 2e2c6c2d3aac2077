/* The steps of training that depend on what a model predicts: a class, numeric values, or whether
 * an example is unlike the unlabeled training data. */
#pragma once

#include "base/json.h"
#include "metrics/evaluation_set.h"
#include "training/train_config.h"

typedef struct lw_validation_run lw_validation_run;

/* The nested out-of-fold predictions of the selected model. Zero-initialize it. */
typedef struct {
    lw_indices example_indices; /* empty if the model is not validated */
    float *outputs;             /* [row][output] */
    double *pass_scores;        /* as in lw_evaluation_set; NULL without a conforming class */
} lw_validation_predictions;

/* Frees all three arrays. */
static inline void lw_validation_predictions_free(lw_validation_predictions *predictions) {
    lw_indices_free(&predictions->example_indices);
    free(predictions->outputs);
    free(predictions->pass_scores);
}

typedef struct {
    bool has_classes;
    /* Cross-validation starts no further fold after this many examples were validated. */
    size_t sufficient_validation_count;
    /* Optional, for data without a target column: generates the targets of `examples`. */
    lw_status (*generate_targets)(const lw_train_config *config, lw_schema *schema,
                                  lw_examples *examples, lw_error *error);
    /* Optional: fits `model` without any method. Replaces model selection, and the members below.
     */
    lw_status (*fit_model)(const lw_train_config *config, const lw_fit_request *request,
                           lw_model *model, lw_error *error);

    /* Returns the metrics by which predictions are compared. */
    lw_metric_summary (*summarize_metrics)(const lw_inference_model *model, lw_evaluation_set set);
    /* Fits the uncertainty of run->model (temperature and pass threshold, or prediction intervals)
     * to `predictions`, and updates those to match. Writes the validation metrics to `metrics`, for
     * the caller to release; NULL if out of memory. */
    lw_status (*calibrate_model)(lw_validation_run *run, lw_validation_predictions *predictions,
                                 json_t **metrics, lw_error *error);
} lw_target_type;

/* Returns the static target type for training `job` on data with `schema`: the job's own, or the
 * one-class type if the data has no labels. */
const lw_target_type *lw_get_target_type(const lw_job *job, const lw_schema *schema);
