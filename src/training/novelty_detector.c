#include "training/novelty_detector.h"

#include "features/summary_features.h"
#include "graph/operators.h"
#include "numerics/linear_algebra.h"
#include "training/input_type.h"
#include "validation/cross_validation.h"

enum {
    MAX_STORED_EXAMPLES = 1000,
    MAX_WHITENED_FEATURES = 700,
    SUFFICIENT_VALIDATION_COUNT = 20000
};

typedef struct {
    const lw_fit_request *request;
    double *distances; /* out of fold, by example */
} detector_validation;

/* Few examples give a poor covariance estimate, so its diagonal gets more regularization. That
 * depends on `total_count`, of all folds: more in a fold would make its distances too small. */
static lw_status add_whitening(const lw_training_set *set, size_t total_count, lw_graph *graph,
                               lw_error *error) {
    LW_AUTO(lw_matrix_free) lw_matrix features = {0};
    LW_AUTO(lw_gram_free) lw_gram gram = {0};
    LW_TRY(lw_compute_features(set, graph, &features, error));
    size_t size = features.column_count;
    LW_TRY(lw_gram_init_form(&gram, &features, false, lw_get_thread_count(set->context), error));
    double regularization =
        0.01 + 0.2 * (double)size / (double)lw_min(total_count, MAX_STORED_EXAMPLES);
    for (size_t i = 0; i < size * size; i++)
        gram.data[i] =
            gram.data[i] / (double)features.row_count + (i % (size + 1) ? 0 : regularization);
    LW_TRY(lw_cholesky_solve(size, gram.data, 0, gram.data, error));
    lw_cholesky_compute_whitening(size, gram.data);
    size_t node = lw_graph_add_node(
        graph, (lw_node_spec){&lw_op_dense, {graph->node_count - 1}, {(double)size}});
    LW_TRY(lw_graph_check_status(graph, error));
    float *weights = lw_graph_get_tensor_data(graph, node, LW_DENSE_WEIGHTS);
    for (size_t i = 0; i < size * size; i++)
        weights[i] = i % size >= i / size ? (float)gram.data[i] : 0;
    return LW_OK;
}

/* Builds the detector from the examples at `indices`. Its output is `score_factor` times the
 * distance. */
static lw_status build_detector(const lw_fit_request *request, lw_indices indices,
                                double score_factor, lw_graph *graph, lw_error *error) {
    lw_training_set full_set = request->training_set;
    full_set.indices = indices;
    LW_AUTO(lw_indices_free) lw_indices sample = {0};
    LW_TRY(lw_subsample_examples(&full_set, MAX_STORED_EXAMPLES, &sample, error));
    lw_training_set set = full_set;
    set.indices = sample;
    set.stage_name = NULL;
    if (lw_get_input_type(set.schema->kind)->has_signals)
        LW_TRY(lw_add_summary_features(&set, graph, error));
    else
        LW_TRY(request->feature_extractor->add_nodes(&full_set, &request->preprocessing, graph,
                                                     error));
    if (lw_graph_get_output_shape(graph).feature_count <= MAX_WHITENED_FEATURES)
        LW_TRY(add_whitening(&set, request->training_set.indices.count, graph, error));
    LW_AUTO(lw_matrix_free) lw_matrix features = {0};
    LW_TRY(lw_compute_features(&set, graph, &features, error));
    size_t node =
        lw_graph_add_node(graph, (lw_node_spec){&lw_op_nearest,
                                                {graph->node_count - 1},
                                                {(double)features.row_count, score_factor}});
    LW_TRY(lw_graph_check_status(graph, error));
    float *points = lw_graph_get_tensor_data(graph, node, LW_NEAREST_POINTS);
    float *squared_norms = lw_graph_get_tensor_data(graph, node, LW_NEAREST_SQUARED_NORMS);
    for (size_t row = 0; row < features.row_count; row++) {
        for (size_t column = 0; column < features.column_count; column++) {
            float value = features.data[row * features.column_count + column];
            points[column * features.row_count + row] = -2 * value;
            squared_norms[row] += value * value;
        }
    }
    return lw_graph_pack_weights(graph, false, error);
}

static lw_status compute_fold_distances(const lw_fold *fold, void *user_data, lw_error *error) {
    const detector_validation *validation = user_data;
    const lw_training_set *set = &validation->request->training_set;
    lw_indices indices = fold->validation_indices;
    LW_OWNED float *distances = lw_alloc_zeroed(indices.count, sizeof *distances);
    if (!distances)
        return lw_fail_out_of_memory(error);
    LW_AUTO(lw_graph_free) lw_graph graph = {0};
    LW_TRY(build_detector(validation->request, fold->training_indices, 1, &graph, error));
    LW_TRY(lw_graph_predict(&graph, lw_select_curves(set->examples, indices), set->context, NULL,
                            distances, error));
    for (size_t i = 0; i < indices.count; i++)
        validation->distances[indices.indices[i]] = distances[i];
    return LW_OK;
}

/* Returns the distance that `novelty_fraction` of the examples exceed, among those of the first
 * `fold_count` folds but `excluded_fold`. `buffer` has one element for each row of `folds`. */
static double compute_distance_limit(const lw_folds *folds, size_t fold_count, size_t excluded_fold,
                                     const double *distances, double novelty_fraction,
                                     double *buffer) {
    size_t count = 0;
    for (size_t row = 0; row < folds->example_indices.count; row++)
        if (folds->fold_indices[row] < fold_count && folds->fold_indices[row] != excluded_fold)
            buffer[count++] = distances[folds->example_indices.indices[row]];
    /* With too few examples for that quantile, their maximum is extrapolated. */
    double required_count = 1 / novelty_fraction - 1;
    return fmax(1, lw_compute_conformal_quantile(buffer, count, 1 - novelty_fraction) *
                       fmax(1, pow(required_count / (double)count, 0.2)));
}

lw_status lw_fit_novelty_detector(const lw_fit_request *request, const lw_folds *folds,
                                  double novelty_fraction, lw_graph *graph, double *novelty_scores,
                                  lw_error *error) {
    if (novelty_fraction == 0 || !folds->fold_count)
        return LW_OK;
    lw_indices indices = folds->example_indices;
    LW_OWNED double *buffer = lw_alloc_zeroed(indices.count, sizeof *buffer);
    if (!buffer)
        return lw_fail_out_of_memory(error);
    lw_fold_limits limits = {.sufficient_example_count = SUFFICIENT_VALIDATION_COUNT,
                             .stage_name = "novelty detector"};
    detector_validation validation = {.request = request, .distances = novelty_scores};
    LW_TRY(lw_run_cross_validation(folds, limits, compute_fold_distances, &validation,
                                   request->training_set.context, error));
    size_t fold_count = lw_count_visited_folds(folds, limits);
    double limit = compute_distance_limit(folds, fold_count, LW_NONE, novelty_scores,
                                          novelty_fraction, buffer);
    double fold_limits[LW_MAX_FOLDS] = {limit};
    for (size_t fold = 0; fold_count > 1 && fold < fold_count; fold++)
        fold_limits[fold] = compute_distance_limit(folds, fold_count, fold, novelty_scores,
                                                   novelty_fraction, buffer);
    for (size_t row = 0; row < indices.count; row++)
        if (folds->fold_indices[row] < fold_count)
            novelty_scores[indices.indices[row]] /= fold_limits[folds->fold_indices[row]];
    return build_detector(request, indices, 1 / limit, graph, error);
}
