/* A decision tree ensemble: [steps][width] to [1][outputs], the sum of one leaf per tree.
 *
 * A split node is a feature index and two children; the second is for values above its threshold. A
 * child, like a root, is the index of a later split node, or -1 - the index of a leaf. */
#include "graph/operators.h"

#include <string.h>

enum { TREES, SPLITS, LEAVES, OUTPUTS };
/* Trees are traversed in an interleaved order, so that their cache misses overlap. */
enum { INTERLEAVED_TREE_COUNT = 8 };

static const char *infer_shape(lw_node *node) {
    node->output_shape =
        (lw_shape){.step_count = 1, .feature_count = lw_node_get_setting(node, OUTPUTS)};
    lw_node_declare_tensor(node, (lw_tensor){.name = "roots",
                                             .row_count = 1,
                                             .column_count = lw_node_get_setting(node, TREES),
                                             .type = LW_I32});
    lw_node_declare_tensor(node, (lw_tensor){.name = "forks",
                                             .row_count = lw_node_get_setting(node, SPLITS),
                                             .column_count = 3,
                                             .type = LW_I32});
    lw_node_declare_tensor(node, (lw_tensor){.name = "thresholds",
                                             .row_count = 1,
                                             .column_count = lw_node_get_setting(node, SPLITS)});
    lw_node_declare_tensor(node, (lw_tensor){.name = "leaves",
                                             .row_count = lw_node_get_setting(node, LEAVES),
                                             .column_count = node->output_shape.feature_count});
    return NULL;
}

static bool is_valid_child(const lw_node *node, int32_t child, size_t min_split_index) {
    return child < 0 ? (size_t)(-1 - child) < lw_node_get_setting(node, LEAVES)
                     : (size_t)child >= min_split_index &&
                           (size_t)child < lw_node_get_setting(node, SPLITS);
}

static bool validate_tensors(const lw_node *node) {
    const int32_t *roots = node->tensors[LW_FOREST_ROOTS].data;
    const int32_t *split = node->tensors[LW_FOREST_SPLITS].data;
    bool is_valid = true;
    for (size_t tree = 0; tree < lw_node_get_setting(node, TREES); tree++)
        is_valid &= is_valid_child(node, roots[tree], 0);
    for (size_t i = 0; i < lw_node_get_setting(node, SPLITS); i++, split += 3)
        is_valid &= (size_t)split[0] < lw_shape_get_size(node->input_shapes[0]) &&
                    is_valid_child(node, split[1], i + 1) && is_valid_child(node, split[2], i + 1);
    return is_valid;
}

static void traverse_trees(const lw_node *node, size_t first_tree, size_t tree_count,
                           const float *features, float *out) {
    const int32_t *splits = node->tensors[LW_FOREST_SPLITS].data;
    const float *thresholds = node->tensors[LW_FOREST_THRESHOLDS].data;
    const float *leaves = node->tensors[LW_FOREST_LEAVES].data;
    int32_t children[INTERLEAVED_TREE_COUNT];
    memcpy(children, (const int32_t *)node->tensors[LW_FOREST_ROOTS].data + first_tree,
           tree_count * sizeof *children);
    for (bool has_active_tree = true; has_active_tree;) {
        has_active_tree = false;
        for (size_t i = 0; i < tree_count; i++) {
            if (children[i] < 0)
                continue;
            const int32_t *split = splits + 3 * (size_t)children[i];
            children[i] = split[1 + (features[split[0]] > thresholds[children[i]])];
            has_active_tree = true;
        }
    }
    for (size_t i = 0; i < tree_count; i++)
        for (size_t output = 0; output < node->output_shape.feature_count; output++)
            out[output] +=
                leaves[(size_t)(-1 - children[i]) * node->output_shape.feature_count + output];
}

static void run_forward(lw_operator_context *context) {
    const lw_node *node = context->node;
    size_t tree_count = lw_node_get_setting(node, TREES);
    memset(context->out, 0, lw_count_output_elements(context) * sizeof(float));
    for (size_t first_tree = 0; first_tree < tree_count; first_tree += INTERLEAVED_TREE_COUNT)
        for (size_t row = 0; row < context->batch_size; row++)
            traverse_trees(node, first_tree,
                           lw_min(INTERLEAVED_TREE_COUNT, tree_count - first_tree),
                           context->in[0] + row * lw_shape_get_size(node->input_shapes[0]),
                           context->out + row * node->output_shape.feature_count);
}

const lw_operator lw_op_forest = {
    .name = "forest",
    .input_count = 1,
    .settings = {{.name = "trees", .min_value = 1, .max_value = 1e6},
                 {.name = "forks", .min_value = 0, .max_value = 3e8},
                 {.name = "leaves", .min_value = 1, .max_value = 3e8},
                 {.name = "outputs", .min_value = 1, .max_value = 1e5}},
    .infer_shape = infer_shape,
    .validate_tensors = validate_tensors,
    .forward = run_forward,
};
