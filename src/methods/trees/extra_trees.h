/* Extremely randomized trees on the job's features, for a numeric target. */
#pragma once

#include "methods/method.h"
#include "methods/trees/forest.h"

/* Its config is an lw_forest_config. The minimum split size is tuned. */
extern const lw_method lw_method_trees;
