#include "features/summary_features.h"

#include "graph/operators.h"

#include <math.h>

enum { MAX_SAMPLE_SIZE = 5000 };
/* The index of the relative position of the maximum among a channel's detailed statistics */
enum { PEAK_POSITION_INDEX = 2 };

/* The columns of `features` are the log length, each channel's basic statistics, and each channel's
 * detailed statistics. The standard deviation has a floor, which for a feature in the unit of its
 * channel is a fraction of the channel's range. */
static double compute_feature_scale(const lw_training_set *set, const lw_matrix *features,
                                    size_t column) {
    double mean = lw_matrix_compute_column_mean(features, column);
    double sum_of_squares = 0;
    for (size_t row = 0; row < features->row_count; row++)
        sum_of_squares += pow(features->data[row * features->column_count + column] - mean, 2);
    double deviation = sqrt(sum_of_squares / (double)features->row_count);
    if (column == 0)
        return 1 / fmax(deviation, 0.02);
    size_t channel_count = set->examples->channel_count;
    size_t first_detailed = 1 + channel_count * LW_SUMMARY_BASIC_STATISTIC_COUNT;
    size_t detailed_count = (features->column_count - first_detailed) / channel_count;
    bool is_detailed = column >= first_detailed;
    size_t channel = is_detailed ? (column - first_detailed) / detailed_count
                                 : (column - 1) / LW_SUMMARY_BASIC_STATISTIC_COUNT;
    double range = set->schema->inputs[channel].max - set->schema->inputs[channel].min;
    bool is_position =
        is_detailed && (column - first_detailed) % detailed_count == PEAK_POSITION_INDEX;
    return range == 0 ? 0 : 1 / fmax(deviation, is_position ? 0.05 : 1e-3 * range);
}

/* Writes the output of the summary node to `features`, and adds its means to the node's centers. */
static lw_status center_features(const lw_training_set *set, lw_graph *graph, lw_matrix *features,
                                 lw_error *error) {
    LW_TRY(lw_compute_features(set, graph, features, error));
    double *centers = lw_graph_get_tensor_data(graph, 0, LW_SUMMARY_CENTER);
    for (size_t column = 0; column < features->column_count; column++)
        centers[column] += lw_matrix_compute_column_mean(features, column);
    return LW_OK;
}

lw_status lw_add_summary_features(const lw_training_set *set, lw_graph *graph, lw_error *error) {
    LW_AUTO(lw_indices_free) lw_indices sample_indices = {0};
    LW_TRY(lw_subsample_examples(set, MAX_SAMPLE_SIZE, &sample_indices, error));
    lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_summary,
                                            .inputs = {0},
                                            .settings = {(double)set->examples->channel_count}});
    LW_TRY(lw_graph_check_status(graph, error));
    double *scales = lw_graph_get_tensor_data(graph, 0, LW_SUMMARY_SCALE);
    size_t feature_count = lw_graph_get_output_shape(graph).feature_count;
    for (size_t column = 0; column < feature_count; column++)
        scales[column] = 1;
    /* A float may not resolve a feature's variation on top of its offset, so the features are first
     * centered on one example. */
    LW_AUTO(lw_matrix_free) lw_matrix first_features = {0};
    LW_AUTO(lw_matrix_free) lw_matrix features = {0};
    lw_training_set sample = *set;
    sample.indices = (lw_indices){.indices = sample_indices.indices, .count = 1};
    LW_TRY(center_features(&sample, graph, &first_features, error));
    sample.indices = sample_indices;
    LW_TRY(center_features(&sample, graph, &features, error));
    for (size_t column = 0; column < feature_count; column++)
        scales[column] = compute_feature_scale(set, &features, column);
    return LW_OK;
}

lw_status lw_concatenate_summary_features(const lw_training_set *set, lw_graph *graph,
                                          lw_error *error) {
    LW_AUTO(lw_graph_free) lw_graph summary = {0};
    LW_TRY(lw_add_summary_features(set, &summary, error));
    size_t output_node = graph->node_count - 1;
    size_t summary_node = lw_graph_append_nodes(graph, &summary, 1);
    lw_graph_add_node(graph,
                      (lw_node_spec){.op = &lw_op_join, .inputs = {output_node, summary_node}});
    return lw_graph_check_status(graph, error);
}
