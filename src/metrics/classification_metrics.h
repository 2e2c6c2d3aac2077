/* The confusion matrix, and the metrics that derive from it. */
#pragma once

#include "metrics/verdict_metrics.h"

/* Zero-initialize it. */
typedef struct {
    const lw_string_set *labels; /* borrowed: the model's classes, then any others in the data */
    size_t class_count;          /* of the model */
    size_t ok_class;             /* the conforming class, or LW_NONE */
    size_t *confusion_matrix;    /* owned; [label][predicted class] */
    lw_proportion errors;        /* misclassified examples */
    bool has_verdicts;
    lw_verdict_metrics verdicts;
} lw_classification_metrics;

/* Counts the examples whose most probable of `class_count` classes is not their label. */
lw_proportion lw_count_misclassifications(lw_evaluation_set set, size_t class_count);
/* Fills `metrics`, which the caller frees. It has verdicts if `set` does and the model has a
 * conforming class; the caller then sets their `threshold` and `max_escape_rate`. */
lw_status lw_compute_classification_metrics(const lw_inference_model *model, lw_evaluation_set set,
                                            lw_classification_metrics *metrics, lw_error *error);
/* Returns a new object; NULL if out of memory. */
json_t *lw_serialize_classification_metrics(const lw_classification_metrics *metrics);
/* Frees the confusion matrix. */
void lw_classification_metrics_free(lw_classification_metrics *metrics);
