/* The target type of the jobs that predict numeric values. */
#pragma once

#include "training/job.h"

extern const lw_target_type lw_value_target;

/* Fits model->scale to the examples at `indices`, and allocates and sets their scaled targets. An
 * offset and a factor that a warm start has set are kept. */
lw_status lw_fit_target_scale(lw_inference_model *model, lw_examples *examples, lw_indices indices,
                              lw_error *error);
