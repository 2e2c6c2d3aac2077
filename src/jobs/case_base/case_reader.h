/* Reads a table of past designs into a case base. */
#pragma once

#include "training/train_config.h"

/* Fills the schema and the empty case base of `model` from the table at `path`, and builds its
 * index. Without --target, the classes are clusters of the cases. */
lw_status lw_read_case_base(const lw_train_config *config, const char *path,
                            lw_inference_model *model, lw_error *error);
