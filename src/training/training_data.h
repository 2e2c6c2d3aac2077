/* Reads a dataset for training: resolves its column roles and inputs, and extracts the examples. */
#pragma once

#include "readers/dataset.h"
#include "training/job.h"

/* Reads the data at `path` into the zeroed `dataset`, which the caller frees, also after a failure.
 * Sets the roles and the inputs of `schema`, unless it has inputs from a warm start. */
lw_status lw_read_training_dataset(const lw_train_config *config, const char *path,
                                   lw_schema *schema, lw_dataset *dataset, lw_error *error);
/* Extracts the examples of `grouping`, which is the dataset's or a subset of it, with their targets
 * and groups. Sets schema->interval. The caller frees `examples`, also after a failure. */
lw_status lw_build_training_examples(lw_dataset *dataset, const lw_grouping *grouping,
                                     lw_schema *schema, lw_examples *examples, lw_error *error);
/* Calls both, and frees the dataset before training needs the memory. */
lw_status lw_read_training_examples(const lw_train_config *config, const char *path,
                                    lw_schema *schema, lw_examples *examples, lw_error *error);
