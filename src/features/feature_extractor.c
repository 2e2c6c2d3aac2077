#include "features/feature_extractor.h"

#include "features/lag_features.h"
#include "features/table_features.h"

static lw_status add_series_nodes(const lw_training_set *set,
                                  const lw_preprocessing_config *preprocessing, lw_graph *graph,
                                  lw_error *error) {
    (void)preprocessing;
    return lw_add_series_features(set, graph, error);
}

static lw_status add_table_nodes(const lw_training_set *set,
                                 const lw_preprocessing_config *preprocessing, lw_graph *graph,
                                 lw_error *error) {
    (void)preprocessing;
    return lw_add_table_features(set, graph, error);
}

const lw_feature_extractor lw_curve_feature_extractor = {.add_nodes = lw_add_resample_node};
const lw_feature_extractor lw_series_feature_extractor = {.add_nodes = add_series_nodes};
const lw_feature_extractor lw_table_feature_extractor = {.add_nodes = add_table_nodes};
