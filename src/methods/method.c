#include "methods/method.h"

#include "graph/operators.h"

void lw_fit_result_free(lw_fit_result *result) {
    lw_graph_free(&result->graph);
    json_decref(result->details);
    free(result->out_of_fold_outputs);
    *result = (lw_fit_result){0};
}

lw_status lw_fit_result_allocate_outputs(lw_fit_result *result, const lw_training_set *set,
                                         lw_error *error) {
    result->out_of_fold_outputs =
        lw_alloc_zeroed(set->indices.count, set->output_count * sizeof(float));
    return result->out_of_fold_outputs ? LW_OK : lw_fail_out_of_memory(error);
}

lw_status lw_add_feature_extractor(const lw_fit_request *request, lw_graph *graph,
                                   lw_error *error) {
    return request->feature_extractor->add_nodes(&request->training_set, &request->preprocessing,
                                                 graph, error);
}

lw_status lw_extract_features_and_targets(const lw_fit_request *request, lw_graph *graph,
                                          lw_matrix *features, lw_matrix *targets,
                                          lw_error *error) {
    LW_TRY(lw_add_feature_extractor(request, graph, error));
    LW_TRY(lw_compute_features(&request->training_set, graph, features, error));
    return lw_gather_scaled_targets(&request->training_set, targets, error);
}

void lw_add_graph_sum(lw_graph *graph, const lw_graph *addend) {
    size_t output_node = graph->node_count - 1;
    size_t addend_node = lw_graph_append_nodes(graph, addend, addend->node_count);
    lw_graph_add_node(
        graph,
        (lw_node_spec){.op = &lw_op_mix, .inputs = {output_node, addend_node}, .settings = {1, 1}});
}

lw_status lw_split_training_set(const lw_fit_request *request, double validation_fraction,
                                lw_folds *folds, lw_error *error) {
    const lw_training_set *set = &request->training_set;
    lw_split_request split = {.examples = set->examples,
                              .indices = set->indices,
                              .schema = set->schema,
                              .validation_fraction = validation_fraction,
                              .random = lw_create_random(set->context, LW_STREAM_FOLDS)};
    return request->splitter->assign_folds(&split, folds, error);
}

lw_status lw_add_linear_head(lw_graph *graph, size_t output_count, const double *weights,
                             const double *bias, lw_error *error) {
    size_t feature_count = lw_shape_get_size(lw_graph_get_output_shape(graph));
    size_t node = lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_dense,
                                                          .inputs = {graph->node_count - 1},
                                                          .settings = {(double)output_count}});
    LW_TRY(lw_graph_check_status(graph, error));
    float *node_weights = lw_graph_get_tensor_data(graph, node, LW_DENSE_WEIGHTS);
    float *node_bias = lw_graph_get_tensor_data(graph, node, LW_DENSE_BIAS);
    for (size_t output = 0; output < output_count; output++) {
        node_bias[output] = (float)bias[output];
        for (size_t feature = 0; feature < feature_count; feature++)
            node_weights[feature * output_count + output] =
                (float)weights[output * feature_count + feature];
    }
    return LW_OK;
}
