/* Data cleaning: selects the examples to train on. */
#pragma once

#include "training/train_config.h"

/* Writes the examples to train on to `indices`, which the caller frees, also after a failure. A
 * read error in any example fails. An example with no target, long gaps or a sensor fault is
 * excluded, with a note. Fits the ranges in `schema` to the others, and adjusts the groups as
 * data/groups.h describes. */
lw_status lw_filter_examples(const lw_train_config *config, lw_examples *examples,
                             lw_schema *schema, lw_indices *indices, lw_error *error);
