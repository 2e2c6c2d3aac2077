/* Conventional limit checks, as a baseline: thresholds on a curve's length and on each channel's
 * last, maximum, minimum and mean sample. The model is one decision tree, so a prediction applies
 * at most MAX_DEPTH of them in sequence. It is the best of many random trees. */
#include "features/summary_features.h"
#include "graph/operators.h"
#include "methods/method.h"
#include "methods/trees/forest.h"

#include <string.h>

enum { TRIAL_COUNT = 300, MAX_DEPTH = 3, MAX_EXAMPLE_COUNT = 5000 };

/* Returns the sum over the leaves of example count * the sum of squared class frequencies. */
static double compute_purity(const lw_tree *tree, size_t class_count) {
    double purity = 0;
    for (size_t i = 0; i < tree->node_count * class_count; i++) {
        const lw_tree_node *node = &tree->nodes[i / class_count];
        if (!node->left_child)
            purity += node->example_count * (double)(tree->means[i] * tree->means[i]);
    }
    return purity;
}

/* `x` has one column per example of `set`. */
static lw_status find_purest_tree(const lw_training_set *set, const lw_matrix *x,
                                  lw_tree *best_tree, lw_error *error) {
    LW_AUTO(lw_tree_free) lw_tree tree = {0};
    LW_AUTO(lw_label_order_free) lw_label_order label_order = {0};
    LW_TRY(lw_label_order_init(&label_order, set, error));
    LW_OWNED uint32_t *examples = lw_alloc_zeroed(x->column_count, sizeof *examples);
    if (!examples)
        return lw_fail_out_of_memory(error);
    lw_tree_request request = {.x = x,
                               .labels = label_order.labels,
                               .output_count = set->output_count,
                               .candidate_feature_count = lw_min(x->row_count, 100),
                               .min_split_size = 4,
                               .max_depth = MAX_DEPTH};
    lw_random random = lw_create_random(set->context, LW_STREAM_TREES);
    for (size_t trial = 0; trial < TRIAL_COUNT; trial++) {
        memcpy(examples, label_order.order, x->column_count * sizeof *examples);
        lw_tree_fit(&tree, &request, examples, x->column_count, &random);
        if (tree.allocation_failed)
            return lw_fail_out_of_memory(error);
        if (compute_purity(&tree, set->output_count) <=
            compute_purity(best_tree, set->output_count))
            continue;
        lw_tree previous_best = *best_tree;
        *best_tree = tree;
        tree = previous_best;
    }
    return LW_OK;
}

static lw_status fit_limits(const lw_fit_request *request, const void *config,
                            lw_fit_result *result, lw_error *error) {
    (void)config;
    LW_AUTO(lw_indices_free) lw_indices sample = {0};
    LW_AUTO(lw_matrix_free) lw_matrix x = {0};
    LW_AUTO(lw_forest_free) lw_forest forest = {0};
    lw_training_set set = request->training_set;
    LW_TRY(lw_subsample_examples(&set, MAX_EXAMPLE_COUNT, &sample, error));
    set.indices = sample;
    LW_TRY(lw_add_summary_features(&set, &result->graph, error));
    LW_TRY(lw_compute_features(&set, &result->graph, &x, error));
    LW_TRY(lw_matrix_transpose(&x, error));
    /* Only the length and the basic statistics, which come first */
    x.row_count = 1 + set.examples->channel_count * LW_SUMMARY_BASIC_STATISTIC_COUNT;
    LW_TRY(lw_forest_init(&forest, 1, error));
    LW_TRY(find_purest_tree(&set, &x, forest.trees, error));
    result->details = json_object();
    return lw_add_forest(&result->graph, &forest, set.output_count, 0, 1, error);
}

const lw_method lw_method_limits = {
    .name = "limits", .reads_raw_curves = true, .fit_graph = fit_limits};
