/* The data quality review of a new case base. */
#pragma once

#include "training/train_config.h"

/* Adds the attributes' effect sizes and the near-duplicate cases to the report of `model`, and logs
 * notes on constant attributes and single-case classes. With --merge, removes the duplicates that
 * have the same design. */
lw_status lw_review_case_base(const lw_train_config *config, lw_model *model, lw_error *error);
/* Sets `*groups` to each case's validation group, from the group column and the exact duplicates;
 * NULL if there are neither. The caller frees it, also after a failure. */
lw_status lw_find_case_groups(const lw_inference_model *model, size_t **groups, lw_error *error);
