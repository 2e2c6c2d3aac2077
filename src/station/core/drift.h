/* Detection of drift in a recipe's inputs. */
#pragma once

#include "station/core/deployment.h"

/* Returns a new array with one sentence for each sign of drift in the records that `version` has
 * predicted; NULL if out of memory. Requires a transaction of `store`. */
json_t *lw_detect_drift(lw_store *store, const lw_model_version *version);
