#include "methods/trees/extra_trees.h"

#include "graph/operators.h"
#include "methods/grid_search.h"
#include "methods/linear/ridge.h"

#include <math.h>

static const size_t min_split_sizes[] = {2, 5, 12, 30, 80};

/* Each tree is fitted to a subsample of a large table, which bounds its time and its size. */
enum { TUNING_TREE_COUNT = 24, MAX_SAMPLE_SIZE = 50000, MAX_LEAF_COUNT = 10000, MAX_KNOTS = 6 };

static void fit_tree(const void *user_data, size_t tree_index, lw_tree *tree, lw_random *random) {
    (void)tree_index;
    const lw_tree_request *request = user_data;
    size_t example_count = request->x->column_count;
    LW_OWNED uint32_t *sample =
        lw_alloc_zeroed(lw_min(example_count, MAX_SAMPLE_SIZE), sizeof *sample);
    if (!sample) {
        tree->allocation_failed = true;
        return;
    }
    size_t sample_size = 0;
    for (size_t example = 0; example < example_count; example++)
        if (example_count <= MAX_SAMPLE_SIZE ||
            lw_random_draw_index(random, example_count - example) < MAX_SAMPLE_SIZE - sample_size)
            sample[sample_size++] = (uint32_t)example;
    lw_tree_fit(tree, request, sample, sample_size, random);
}

/* Transposes `x` and `y`, which have one row per example. */
static lw_status fit_forest(const lw_training_set *set, lw_matrix *x, lw_matrix *y,
                            size_t tree_count, size_t min_split_size, lw_forest *forest,
                            lw_error *error) {
    size_t feature_count = x->column_count;
    size_t sample_size = lw_min(x->row_count, MAX_SAMPLE_SIZE);
    lw_tree_request tree_request = {
        .x = x,
        .y = y,
        .output_count = y->column_count,
        .candidate_feature_count = feature_count <= 30 ? feature_count : 20 + feature_count / 3,
        .min_split_size = lw_max(min_split_size, 2 * sample_size / MAX_LEAF_COUNT),
        .max_depth = SIZE_MAX};
    LW_TRY(lw_matrix_transpose(x, error));
    LW_TRY(lw_matrix_transpose(y, error));
    lw_forest_request request = {.fit_tree = fit_tree,
                                 .user_data = &tree_request,
                                 .tree_count = tree_count,
                                 .trees_per_report = 20};
    return lw_forest_fit(forest, &request, set, error);
}

/* Returns the sum of the products of two different trees' residuals for one validation example,
 * which is proportional to the squared error of an infinite forest. */
static double sum_residual_products(const lw_forest *forest, const lw_fold_matrices *fold,
                                    size_t example, size_t min_split_size) {
    size_t output_count = fold->validation_y.column_count;
    const float *targets = fold->validation_y.data + example * output_count;
    double residual_sums[MAX_KNOTS] = {0};
    double negated_products = 0;
    for (const lw_tree *tree = forest->trees; tree < forest->trees + forest->tree_count; tree++) {
        size_t leaf = lw_tree_find_leaf(tree, &fold->validation_x, example, min_split_size);
        for (size_t output = 0; output < output_count; output++) {
            double residual = tree->means[leaf * output_count + output] - targets[output];
            residual_sums[output] += residual;
            negated_products += residual * residual;
        }
    }
    for (size_t output = 0; output < output_count; output++)
        negated_products -= residual_sums[output] * residual_sums[output];
    return -negated_products;
}

static lw_status evaluate_split_sizes(const void *user_data, lw_fold_matrices *fold,
                                      double *squared_errors, lw_error *error) {
    const lw_training_set *set = user_data;
    LW_AUTO(lw_forest_free) lw_forest forest = {0};
    LW_TRY(fit_forest(set, &fold->training_x, &fold->training_y, TUNING_TREE_COUNT,
                      min_split_sizes[0], &forest, error));
    LW_TRY(lw_matrix_transpose(&fold->validation_x, error));
    for (size_t example = 0; example < fold->validation_y.row_count; example++)
        for (size_t index = 0; index < LW_COUNT(min_split_sizes); index++)
            squared_errors[index] +=
                sum_residual_products(&forest, fold, example, min_split_sizes[index]);
    return LW_OK;
}

/* A long horizon is fitted at a few steps, the knots, which are denser at its start. Writes them to
 * `knots`, and reduces `y` to their columns. */
static void select_knots(lw_matrix *y, size_t knots[MAX_KNOTS]) {
    size_t output_count = y->column_count;
    size_t knot_count = lw_min(output_count, MAX_KNOTS);
    knots[0] = 0;
    for (size_t index = 1; index < knot_count; index++) {
        double fraction = pow((double)index / (double)(knot_count - 1), 1.5);
        knots[index] =
            lw_max(knots[index - 1] + 1, (size_t)lround((double)(output_count - 1) * fraction));
    }
    for (size_t row = 0; row < y->row_count; row++)
        for (size_t index = 0; index < knot_count; index++)
            y->data[row * knot_count + index] = y->data[row * output_count + knots[index]];
    y->column_count = knot_count;
}

/* Appends a dense layer that interpolates linearly between the knots. */
static lw_status add_interpolation_layer(lw_graph *graph, size_t output_count, const size_t *knots,
                                         size_t knot_count, lw_error *error) {
    size_t node = lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_dense,
                                                          .inputs = {graph->node_count - 1},
                                                          .settings = {(double)output_count}});
    LW_TRY(lw_graph_check_status(graph, error));
    float *weights = lw_graph_get_tensor_data(graph, node, LW_DENSE_WEIGHTS);
    for (size_t index = 1; index < knot_count; index++) {
        size_t start = knots[index - 1];
        for (size_t step = start; step <= knots[index]; step++) {
            float weight = (float)(step - start) / (float)(knots[index] - start);
            weights[index * output_count + step] = weight;
            weights[(index - 1) * output_count + step] = 1 - weight;
        }
    }
    return LW_OK;
}

/* Fits a forest to the targets or, unless `baseline` is NULL, to the residuals of that graph. */
static lw_status fit_tuned_forest(const lw_fit_request *request, const lw_forest_config *config,
                                  lw_graph *baseline, lw_fit_result *result, lw_error *error) {
    const lw_training_set *set = &request->training_set;
    lw_graph *graph = &result->graph;
    LW_AUTO(lw_matrix_free) lw_matrix x = {0};
    LW_AUTO(lw_matrix_free) lw_matrix y = {0};
    LW_TRY(lw_extract_features_and_targets(request, graph, &x, &y, error));
    if (baseline)
        LW_TRY(lw_subtract_predictions(set, baseline, &y, error));
    size_t knots[MAX_KNOTS] = {0};
    select_knots(&y, knots);
    size_t knot_count = y.column_count;
    lw_grid_search search = {.evaluate_fold = evaluate_split_sizes,
                             .user_data = set,
                             .candidate_count = LW_COUNT(min_split_sizes),
                             .max_fold_count = 4};
    if (request->early_stopping_fraction > 0) /* --validation 0 excludes auxiliary fits */
        LW_TRY(lw_run_grid_search(request, &x, &y, &search, error));
    size_t min_split_size = min_split_sizes[search.best_index];
    LW_AUTO(lw_forest_free) lw_forest forest = {0};
    LW_TRY(fit_forest(set, &x, &y, config->tree_count, min_split_size, &forest, error));
    LW_TRY(lw_add_forest(graph, &forest, knot_count, 0, 1 / (double)config->tree_count, error));
    if (knot_count < set->output_count)
        LW_TRY(add_interpolation_layer(graph, set->output_count, knots, knot_count, error));
    if (baseline)
        lw_add_graph_sum(graph, baseline);
    result->details = json_pack("{so}", "least_split", lw_json_create_size(min_split_size));
    return LW_OK;
}

static lw_status fit_trees(const lw_fit_request *request, const void *config, lw_fit_result *result,
                           lw_error *error) {
    return fit_tuned_forest(request, config, NULL, result, error);
}

static lw_status fit_arx_trees(const lw_fit_request *request, const void *config,
                               lw_fit_result *result, lw_error *error) {
    LW_AUTO(lw_fit_result_free) lw_fit_result arx = {0};
    LW_TRY(lw_method_arx.fit_graph(request, NULL, &arx, error));
    return fit_tuned_forest(request, config, &arx.graph, result, error);
}

const lw_method lw_method_trees = {
    .name = "trees", .option_group = &lw_forest_options, .fit_graph = fit_trees};
const lw_method lw_method_arx_trees = {
    .name = "arx-trees", .option_group = &lw_forest_options, .fit_graph = fit_arx_trees};
