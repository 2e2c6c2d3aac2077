/* Calibration of class probabilities by temperature scaling (Guo et al., 2017). */
#pragma once

#include "data/examples.h"

/* Returns the factor on `logits` that maximizes the likelihood of `labels`, which is indexed by
 * example. `logits` has `class_count` values for each of `indices`; a row of equal values has no
 * effect. */
double lw_fit_inverse_temperature(const float *logits, size_t class_count, const size_t *labels,
                                  lw_indices indices);
