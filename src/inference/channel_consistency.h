/* Cross-channel consistency: the linear relation between the channels' means in training. The load
 * cells under one platform agree closely, so this detects a failed cell that still outputs noise,
 * although each of its samples is in range.
 *
 * An input's `consistency_coefficients` are a weight for each channel's mean, an intercept, and a
 * limit on the absolute residual |weights . means + intercept|. */
#pragma once

#include "data/schema.h"

enum { LW_MAX_CONSISTENCY_CHANNELS = 64 };

/* Returns the absolute residual of the `channel_count` channel `means` under `coefficients`. */
double lw_compute_consistency_residual(const double *coefficients, size_t channel_count,
                                       const double *means);
/* Returns the residual of one input as a multiple of its limit; 0 if it has no coefficients. */
double lw_compute_consistency_ratio(const lw_schema *schema, size_t input_index,
                                    const double *means);
