/* Ranking the columns of a table by grey relational grade and by permutation importance. */
#pragma once

#include "features/grey_relational.h"
#include "training/train_config.h"

/* Ranks the inputs of the table at `path`. `train_config` is for a job with rows and a numeric
 * target that has the method `trees`. Sets `*document`, which the caller releases, to the ranking,
 * or to NULL if memory ran out while it was built. */
lw_status lw_rank_features(const char *path, const lw_train_config *train_config,
                           const lw_grey_config *grey_config, json_t **document, lw_error *error);
