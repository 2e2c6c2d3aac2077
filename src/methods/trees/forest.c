#include "methods/trees/forest.h"

#include "base/parallel.h"
#include "base/random_streams.h"
#include "graph/operators.h"

static const lw_option_spec specs[] = {
    {.info = {"trees", "N", "trees, quant: number of trees (default 200)", LW_FOR_TRAIN},
     .type = LW_OPTION_INTEGER,
     .min_value = 1,
     .max_value = 10000,
     .default_value = "200", /* LW_DEFAULT_TREE_COUNT */
     .field_offset = offsetof(lw_forest_config, tree_count)}};

const lw_option_group lw_forest_options = {.config_size = sizeof(lw_forest_config),
                                           LW_SPECS(specs)};

lw_status lw_forest_init(lw_forest *forest, size_t tree_count, lw_error *error) {
    forest->trees = lw_alloc_zeroed(tree_count, sizeof *forest->trees);
    forest->tree_count = forest->trees ? tree_count : 0;
    return forest->trees ? LW_OK : lw_fail_out_of_memory(error);
}

lw_status lw_forest_check_allocation(const lw_forest *forest, lw_error *error) {
    for (size_t index = 0; index < forest->tree_count; index++)
        if (forest->trees[index].allocation_failed)
            return lw_fail_out_of_memory(error);
    return LW_OK;
}

void lw_forest_free(lw_forest *forest) {
    for (size_t index = 0; index < forest->tree_count; index++)
        lw_tree_free(&forest->trees[index]);
    free(forest->trees);
    *forest = (lw_forest){0};
}

typedef struct {
    lw_forest *forest;
    const lw_forest_request *request;
    const lw_context *context;
    size_t first_tree;
} tree_batch;

static void fit_batch_tree(void *user_data, size_t index, size_t worker) {
    (void)worker;
    const tree_batch *batch = user_data;
    size_t tree_index = batch->first_tree + index;
    lw_random random = lw_create_random(batch->context, LW_STREAM_TREES + tree_index);
    batch->request->fit_tree(batch->request->user_data, tree_index,
                             &batch->forest->trees[tree_index], &random);
}

lw_status lw_forest_fit(lw_forest *forest, const lw_forest_request *request,
                        const lw_training_set *set, lw_error *error) {
    size_t tree_count = request->tree_count;
    LW_TRY(lw_forest_init(forest, tree_count, error));
    size_t thread_count = lw_get_thread_count(set->context);
    size_t batch_size = request->trees_per_report * thread_count;
    tree_batch batch = {.forest = forest, .request = request, .context = set->context};
    for (; batch.first_tree < tree_count; batch.first_tree += batch_size) {
        double progress = request->initial_progress + (1 - request->initial_progress) *
                                                          (double)batch.first_tree /
                                                          (double)tree_count;
        LW_TRY(lw_report_progress(set->context, set->stage_name, progress, "", error));
        lw_run_parallel(thread_count, lw_min(batch_size, tree_count - batch.first_tree),
                        fit_batch_tree, &batch);
    }
    return lw_forest_check_allocation(forest, error);
}

static bool is_split_node(const lw_tree_node *node, size_t min_split_size) {
    return node->left_child && node->example_count >= min_split_size;
}

/* Writes trees to the tensors of a forest node. */
typedef struct {
    const lw_node *graph_node;
    size_t min_split_size;
    float tree_weight;
    size_t split_count;    /* written so far */
    size_t reserved_count; /* of split nodes that have an index */
    size_t leaf_count;
} forest_writer;

/* Returns the child index of a tree node: the next free index for a split node, which is written
 * later, or -1 - index for a leaf, which is written now. */
static int32_t assign_child_index(forest_writer *writer, const lw_tree *tree, size_t node_index) {
    if (is_split_node(&tree->nodes[node_index], writer->min_split_size))
        return (int32_t)writer->reserved_count++;
    size_t output_count = writer->graph_node->output_shape.feature_count;
    float *leaf = (float *)writer->graph_node->tensors[LW_FOREST_LEAVES].data +
                  writer->leaf_count * output_count;
    for (size_t output = 0; output < output_count; output++)
        leaf[output] = writer->tree_weight * tree->means[node_index * output_count + output];
    return -1 - (int32_t)writer->leaf_count++;
}

/* Returns the child index of the root. The nodes are in breadth-first order, so the split nodes are
 * visited in the order in which their indices were assigned. */
static int32_t write_tree(forest_writer *writer, const lw_tree *tree) {
    const lw_tensor *tensors = writer->graph_node->tensors;
    int32_t root = assign_child_index(writer, tree, 0);
    for (const lw_tree_node *node = tree->nodes; node < tree->nodes + tree->node_count; node++) {
        if (!is_split_node(node, writer->min_split_size))
            continue;
        int32_t *split = (int32_t *)tensors[LW_FOREST_SPLITS].data + 3 * writer->split_count;
        ((float *)tensors[LW_FOREST_THRESHOLDS].data)[writer->split_count++] = node->threshold;
        split[0] = (int32_t)node->feature_index;
        split[1] = assign_child_index(writer, tree, node->left_child);
        split[2] = assign_child_index(writer, tree, node->left_child + 1);
    }
    return root;
}

lw_status lw_add_forest(lw_graph *graph, const lw_forest *forest, size_t output_count,
                        size_t min_split_size, double tree_weight, lw_error *error) {
    LW_TRY(lw_forest_check_allocation(forest, error));
    size_t split_count = 0;
    for (const lw_tree *tree = forest->trees; tree < forest->trees + forest->tree_count; tree++)
        for (size_t index = 0; index < tree->node_count; index++)
            split_count += is_split_node(&tree->nodes[index], min_split_size);
    size_t leaf_count = split_count + forest->tree_count;
    size_t node = lw_graph_add_node(
        graph, (lw_node_spec){.op = &lw_op_forest,
                              .inputs = {graph->node_count - 1},
                              .settings = {(double)forest->tree_count, (double)split_count,
                                           (double)leaf_count, (double)output_count}});
    LW_TRY(lw_graph_check_status(graph, error));
    forest_writer writer = {.graph_node = &graph->nodes[node],
                            .min_split_size = min_split_size,
                            .tree_weight = (float)tree_weight};
    int32_t *roots = lw_graph_get_tensor_data(graph, node, LW_FOREST_ROOTS);
    for (size_t index = 0; index < forest->tree_count; index++)
        roots[index] = write_tree(&writer, &forest->trees[index]);
    return LW_OK;
}
