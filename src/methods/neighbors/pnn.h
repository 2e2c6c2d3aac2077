/* Kernel bandwidths for the probabilistic neural network (PNN), the first stage of case retrieval.
 */
#pragma once

#include "base/context.h"
#include "cases/case_base.h"
#include "data/examples.h"

/* Sets weights->inverse_bandwidths by leave-one-out on the cases at `training_indices`: with one
 * factor for all the attributes or, if weights->is_learned, one for each. `groups` is indexed by
 * case, and may be NULL; a case is left out together with its group. */
lw_status lw_fit_pnn_bandwidths(const lw_case_base *cases, const lw_schema *schema,
                                lw_indices training_indices, const size_t *groups,
                                const lw_context *context, lw_case_weights *weights,
                                lw_error *error);
