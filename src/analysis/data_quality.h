/* Data quality warnings: properties of a dataset that could mislead a model. */
#pragma once

#include "base/json.h"
#include "data/grouping.h"
#include "data/role_config.h"

/* Returns a new array of warning sentences, or NULL if out of memory. `target` may be NULL. */
json_t *lw_find_data_quality_warnings(const lw_grouping *grouping, const lw_column *target,
                                      const lw_role_config *roles);
