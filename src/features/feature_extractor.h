/* A feature extractor is the start of a graph: from raw samples to standardized features. */
#pragma once

#include "features/preprocessing.h"

typedef struct {
    /* Adds its nodes to the empty `graph`, with their scaling fitted to `set`. Only the extractor
     * of curves reads `preprocessing`. */
    lw_status (*add_nodes)(const lw_training_set *set, const lw_preprocessing_config *preprocessing,
                           lw_graph *graph, lw_error *error);
} lw_feature_extractor;

/* The resampled curve: see lw_add_resample_node. */
extern const lw_feature_extractor lw_curve_feature_extractor;
/* The lag features of a window: see lw_add_series_features. */
extern const lw_feature_extractor lw_series_feature_extractor;
/* The column features of a row: see lw_add_table_features. */
extern const lw_feature_extractor lw_table_feature_extractor;
