/* Selection of the test records that neither of two model versions was trained on. */
#pragma once

#include "model/model.h"

/* Whether `model` lists its training examples. */
bool lw_has_training_fingerprints(const lw_model *model);

/* Removes from `test_table` each example that one of `models` lists as a training example, with the
 * rest of its group or, of a forecast, of its machine; and each example whose group is among
 * `training_groups`. May leave the table with no rows. */
lw_status lw_remove_learned_examples(lw_table *test_table, const lw_schema *roles,
                                     const lw_model *const models[2],
                                     const lw_string_set *training_groups, lw_error *error);
