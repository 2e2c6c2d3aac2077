/* The training pipeline: read the data, prepare the examples, select a model and finalize it. */
#pragma once

#include "training/model_selection.h"

/* A trained model, with the data for reports on it. Zero-initialize it. */
typedef struct {
    lw_model *model;
    lw_examples examples; /* as the job prepared them; empty if the job has its own pipeline */
    lw_validation_predictions validation_predictions;
} lw_training_result;

/* Frees all three members. */
void lw_training_result_free(lw_training_result *result);

/* Creates an unfitted model of config->job with the options to save. The caller frees `*model`,
 * also after a failure. */
lw_status lw_create_job_model(const lw_train_config *config, lw_model **model, lw_error *error);
/* Fits result->model, whose schema names its columns, to result->examples. */
lw_status lw_fit_model(const lw_train_config *config, const lw_training_plan *plan,
                       lw_training_result *result, lw_error *error);
/* Validates the options, and trains a model on the data at `path`, after a warm start or
 * pretraining if `config` has them. The caller frees `result`, also after a failure. */
lw_status lw_train_model(const lw_train_config *config, const char *path,
                         lw_training_result *result, lw_error *error);
