#include "methods/time_series/drift.h"

#include "features/lag_features.h"

enum { MAX_SPAN = 10 }; /* in steps */

static int32_t get_span(const lw_schema *schema) {
    return (int32_t)lw_min(MAX_SPAN, schema->window - 1);
}

double lw_compute_drift_slope(const lw_schema *schema, const lw_curve *window) {
    int32_t span = get_span(schema);
    return lw_evaluate_term(lw_make_difference_feature(0, 0, span), window, schema->window) / span;
}

static lw_status fit_drift(const lw_fit_request *request, const void *config, lw_fit_result *result,
                           lw_error *error) {
    (void)config;
    const lw_training_set *set = &request->training_set;
    lw_graph *graph = &result->graph;
    int32_t span = get_span(set->schema);
    lw_term difference = lw_make_difference_feature(0, 0, span);
    lw_feature_list features = {.items = &difference, .count = 1};
    LW_TRY(lw_add_target_scaled_features(set, &features, graph, error));
    size_t node = lw_graph_add_node(
        graph,
        (lw_node_spec){.op = &lw_op_dense, .inputs = {0}, .settings = {(double)set->output_count}});
    LW_TRY(lw_graph_check_status(graph, error));
    float *weights = lw_graph_get_tensor_data(graph, node, LW_DENSE_WEIGHTS);
    for (size_t step = 0; step < set->output_count; step++)
        weights[step] = (float)(step + 1) / (float)span;
    result->details = json_pack("{si}", "span", span);
    return LW_OK;
}

const lw_method lw_method_drift = {.name = "drift", .fit_graph = fit_drift};
