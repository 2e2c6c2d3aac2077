/* QUANT: extremely randomized trees on quantiles of intervals. With k folds, tree i is fitted
 * without fold i mod k and predicts that fold; the model keeps all the trees. */
#include "features/summary_features.h"
#include "graph/operators.h"
#include "methods/method.h"
#include "methods/trees/forest.h"

#include <math.h>

enum {
    DEFAULT_INTERVAL_DEPTH = 6,
    DEFAULT_QUANTILE_DIVISOR = 4,
    MAX_SAMPLE_SIZE = 10000, /* expected, per tree */
    MAX_CANDIDATE_FEATURES = 1200,
    FEATURE_BATCH_SIZE = 256 /* in examples */
};

/* The limit on examples times features, unless that leaves fewer than min_feature_budget. */
static const double max_matrix_size = 1.2e8;
static const double min_feature_budget = 1500;
/* The fraction of the stage that computing the features takes. */
static const double feature_progress = 0.2;

typedef struct {
    lw_tree_request request;
    const uint32_t *sorted_rows; /* by label */
    const lw_folds *folds;       /* may be NULL */
} tree_task;

/* Pure leaves give many examples the same probability, so that no threshold can separate the
 * nonconforming parts among them. Each node is shrunk toward its parent with the weight of one
 * example. */
static void shrink_node_means(lw_tree *tree, size_t output_count) {
    for (size_t parent = 0; parent < tree->node_count; parent++) {
        size_t left_child = tree->nodes[parent].left_child;
        for (size_t child = left_child; left_child && child < left_child + 2; child++) {
            float weight = 1 / (1 + (float)tree->nodes[child].example_count);
            float *means = tree->means + child * output_count;
            for (size_t output = 0; output < output_count; output++)
                means[output] +=
                    weight * (tree->means[parent * output_count + output] - means[output]);
        }
    }
}

static void fit_tree(const void *user_data, size_t tree_index, lw_tree *tree, lw_random *random) {
    const tree_task *task = user_data;
    const lw_folds *folds = task->folds;
    size_t example_count = task->request.x->column_count;
    LW_OWNED uint32_t *sample = lw_alloc_zeroed(example_count, sizeof *sample);
    if (!sample) {
        tree->allocation_failed = true;
        return;
    }
    size_t sample_size = 0;
    for (size_t index = 0; index < example_count; index++) {
        uint32_t row = task->sorted_rows[index];
        if (folds && folds->fold_indices[row] == tree_index % folds->fold_count)
            continue;
        if (!sample_size || lw_random_draw_index(random, example_count) < MAX_SAMPLE_SIZE)
            sample[sample_size++] = row;
    }
    lw_tree_fit(tree, &task->request, sample, sample_size, random);
    if (!tree->allocation_failed && !task->request.y)
        shrink_node_means(tree, task->request.output_count);
}

static lw_status add_quantile_features(const lw_fit_request *request, lw_graph *graph,
                                       lw_error *error) {
    const lw_training_set *set = &request->training_set;
    LW_TRY(lw_add_resample_node(set, &request->preprocessing, graph, error));
    /* The four views have 3.5 times the curve's samples, and each level of intervals covers them
     * twice. */
    double sample_count = 3.5 * (double)lw_shape_get_size(lw_graph_get_output_shape(graph));
    double budget = fmax(min_feature_budget, max_matrix_size / (double)set->indices.count);
    double depth = DEFAULT_INTERVAL_DEPTH;
    while (depth > 2 && 8 * (double)set->examples->channel_count * exp2(depth) > budget)
        depth--;
    double divisor = fmax(DEFAULT_QUANTILE_DIVISOR, ceil(2 * depth * sample_count / budget));
    lw_graph_add_node(
        graph, (lw_node_spec){.op = &lw_op_quantiles, .inputs = {0}, .settings = {depth, divisor}});
    return lw_concatenate_summary_features(set, graph, error);
}

/* Writes one column of `x` per example, in batches, so that the matrix is never in memory twice. */
static lw_status compute_transposed_features(const lw_training_set *set, lw_graph *graph,
                                             lw_matrix *x, lw_error *error) {
    LW_TRY(lw_graph_pack_weights(graph, false, error));
    size_t feature_count = lw_graph_get_output_shape(graph).feature_count;
    size_t example_count = set->indices.count;
    LW_AUTO(lw_matrix_free) lw_matrix batch = {0};
    LW_TRY(lw_matrix_init(x, feature_count, example_count, error));
    LW_TRY(lw_matrix_init(&batch, lw_min(FEATURE_BATCH_SIZE, example_count), feature_count, error));
    for (size_t start = 0; start < example_count; start += FEATURE_BATCH_SIZE) {
        LW_TRY(lw_report_progress(set->context, set->stage_name,
                                  feature_progress * (double)start / (double)example_count, "",
                                  error));
        batch.row_count = lw_min(FEATURE_BATCH_SIZE, example_count - start);
        lw_indices indices = {.indices = set->indices.indices + start, .count = batch.row_count};
        LW_TRY(lw_graph_predict(graph, lw_select_curves(set->examples, indices), set->context, NULL,
                                batch.data, error));
        lw_matrix_write_transposed(x, start, &batch);
    }
    return LW_OK;
}

/* Adds to the zeroed `outputs` the mean prediction of the trees that exclude each row's fold. */
static void predict_out_of_fold(const lw_forest *forest, const tree_task *task, float *outputs) {
    const lw_folds *folds = task->folds;
    const lw_matrix *x = task->request.x;
    size_t output_count = task->request.output_count;
    for (size_t tree_index = 0; tree_index < forest->tree_count; tree_index++) {
        const lw_tree *tree = &forest->trees[tree_index];
        size_t fold = tree_index % folds->fold_count;
        float weight = 1 / (float)lw_divide_round_up(forest->tree_count - fold, folds->fold_count);
        for (size_t row = 0; row < x->column_count; row++) {
            if (folds->fold_indices[row] != fold)
                continue;
            const float *means = tree->means + output_count * lw_tree_find_leaf(tree, x, row, 0);
            for (size_t output = 0; output < output_count; output++)
                outputs[row * output_count + output] += weight * means[output];
        }
    }
}

/* `folds` may be NULL. */
static lw_status fit_quant_out_of_fold(const lw_fit_request *request, const void *config,
                                       const lw_folds *folds, lw_fit_result *result,
                                       lw_error *error) {
    const lw_training_set *set = &request->training_set;
    bool has_classes = set->examples->labels;
    LW_AUTO(lw_matrix_free) lw_matrix x = {0};
    LW_AUTO(lw_matrix_free) lw_matrix y = {0};
    LW_AUTO(lw_label_order_free) lw_label_order label_order = {0};
    LW_TRY(add_quantile_features(request, &result->graph, error));
    LW_TRY(compute_transposed_features(set, &result->graph, &x, error));
    if (!has_classes) {
        LW_TRY(lw_gather_scaled_targets(set, &y, error));
        LW_TRY(lw_matrix_transpose(&y, error));
    }
    LW_TRY(lw_label_order_init(&label_order, set, error));
    size_t feature_count = x.row_count;
    size_t candidate_count = lw_max(feature_count / 10, lw_min(feature_count / 2 + 1, 30));
    size_t sample_size = lw_min(set->indices.count, MAX_SAMPLE_SIZE);
    tree_task task = {
        .request = {.x = &x,
                    .y = has_classes ? NULL : &y,
                    .labels = label_order.labels,
                    .output_count = set->output_count,
                    .candidate_feature_count = lw_min(MAX_CANDIDATE_FEATURES, candidate_count),
                    .min_split_size = has_classes ? 2 : 2 + sample_size / 300,
                    .max_depth = SIZE_MAX},
        .sorted_rows = label_order.order,
        .folds = folds};
    size_t tree_count =
        lw_max(((const lw_forest_config *)config)->tree_count, folds ? folds->fold_count : 1);
    lw_forest_request forest_request = {.fit_tree = fit_tree,
                                        .user_data = &task,
                                        .tree_count = tree_count,
                                        .trees_per_report = 10,
                                        .initial_progress = feature_progress};
    LW_AUTO(lw_forest_free) lw_forest forest = {0};
    LW_TRY(lw_forest_fit(&forest, &forest_request, set, error));
    if (folds) {
        LW_TRY(lw_fit_result_allocate_outputs(result, set, error));
        predict_out_of_fold(&forest, &task, result->out_of_fold_outputs);
    }
    result->details = json_pack("{so}", "features", lw_json_create_size(feature_count));
    return lw_add_forest(&result->graph, &forest, set->output_count, 0, 1 / (double)tree_count,
                         error);
}

static lw_status fit_quant(const lw_fit_request *request, const void *config, lw_fit_result *result,
                           lw_error *error) {
    return fit_quant_out_of_fold(request, config, NULL, result, error);
}

const lw_method lw_method_quant = {.name = "quant",
                                   .option_group = &lw_forest_options,
                                   .fit_graph = fit_quant,
                                   .fit_out_of_fold = fit_quant_out_of_fold};
