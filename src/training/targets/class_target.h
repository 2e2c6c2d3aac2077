/* The target type of the jobs that predict a class. */
#pragma once

#include "training/job.h"

/* Its sufficient_validation_count; nonconforming parts are a small fraction of the examples. */
enum { LW_SUFFICIENT_CLASS_VALIDATION_COUNT = 20000 };

extern const lw_target_type lw_class_target;

/* An lw_job.serialize_metrics: the confusion matrix and, if `set` has verdicts, their metrics. */
json_t *lw_serialize_class_target_metrics(const lw_model *model, lw_evaluation_set set,
                                          const lw_evaluation_config *config);
