/* Fits the coefficients that inference/channel_consistency.h applies. */
#pragma once

#include "data/examples.h"

/* Sets the consistency coefficients of each input of `schema` that varies, from the curves at
 * `indices`. Does nothing with fewer than 5 curves a channel, or unless there are 2 to
 * LW_MAX_CONSISTENCY_CHANNELS channels. */
lw_status lw_fit_channel_consistency(lw_schema *schema, const lw_examples *examples,
                                     lw_indices indices, lw_error *error);
