/* Evaluating a model on a labeled test set. */
#pragma once

#include "prediction/batch_prediction.h"
#include "training/train_config.h"

/* Zero-initialize it, and free it even after a failure. */
typedef struct {
    lw_prediction_batch batch;
    lw_evaluation_set set; /* a view of `batch` */
    json_t *document;      /* the job's metrics; NULL if memory ran out while it was built */
} lw_evaluation_result;

/* Predicts the examples at `path` that have a target, and computes the metrics of the model's job.
 */
lw_status lw_evaluate_model(const lw_model *model, const char *path,
                            const lw_read_config *read_config, const lw_evaluation_config *config,
                            const lw_context *context, lw_evaluation_result *result,
                            lw_error *error);
/* Frees what `result` owns. */
void lw_evaluation_result_free(lw_evaluation_result *result);
