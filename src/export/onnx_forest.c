/* The ONNX translation of a forest, as a TreeEnsembleRegressor. */
#include "export/onnx_operators.h"

enum {
    TREE,
    NODE,
    FEATURE,
    TRUE_CHILD,
    FALSE_CHILD,
    LEAF_TREE,
    LEAF_NODE,
    LEAF_OUTPUT,
    LIST_COUNT
};

typedef struct {
    int64_t *lists[LIST_COUNT];
    float *thresholds;
    float *weights;
    ProtobufCBinaryData *modes;
    int32_t *child_indices; /* for each node: the child index in the forest that it stands for */
    size_t node_count;
    size_t max_node_count;
    size_t leaf_count;
    size_t max_leaf_count;
} tree_ensemble;

/* Appends a tree's nodes in breadth-first order. Returns false if they exceed the sizes of the
 * tensors, as they would if trees shared nodes. */
static bool append_tree(const lw_node *node, size_t tree, tree_ensemble *ensemble) {
    const int32_t *splits = node->tensors[LW_FOREST_SPLITS].data;
    const float *leaf_values = node->tensors[LW_FOREST_LEAVES].data;
    size_t root = ensemble->node_count;
    size_t output_count = node->output_shape.feature_count;
    if (ensemble->node_count == ensemble->max_node_count)
        return false;
    ensemble->child_indices[ensemble->node_count++] =
        ((const int32_t *)node->tensors[LW_FOREST_ROOTS].data)[tree];
    for (size_t index = root; index < ensemble->node_count; index++) {
        int32_t child_index = ensemble->child_indices[index];
        ensemble->lists[TREE][index] = (int64_t)tree;
        ensemble->lists[NODE][index] = (int64_t)(index - root);
        ensemble->modes[index] = lw_onnx_wrap_string(child_index < 0 ? "LEAF" : "BRANCH_LEQ");
        if (child_index < 0 ? ensemble->leaf_count + output_count > ensemble->max_leaf_count
                            : ensemble->node_count + 2 > ensemble->max_node_count)
            return false;
        for (size_t output = 0; child_index < 0 && output < output_count; output++) {
            ensemble->weights[ensemble->leaf_count] =
                leaf_values[(size_t)(-1 - child_index) * output_count + output];
            ensemble->lists[LEAF_TREE][ensemble->leaf_count] = (int64_t)tree;
            ensemble->lists[LEAF_NODE][ensemble->leaf_count] = (int64_t)(index - root);
            ensemble->lists[LEAF_OUTPUT][ensemble->leaf_count] = (int64_t)output;
            ensemble->leaf_count += !output || ensemble->weights[ensemble->leaf_count] != 0;
        }
        if (child_index < 0)
            continue;
        ensemble->lists[FEATURE][index] = splits[3 * (size_t)child_index];
        ensemble->thresholds[index] =
            ((const float *)node->tensors[LW_FOREST_THRESHOLDS].data)[child_index];
        for (size_t side = 0; side < 2; side++) {
            ensemble->lists[TRUE_CHILD + side][index] = (int64_t)(ensemble->node_count - root);
            ensemble->child_indices[ensemble->node_count++] =
                splits[3 * (size_t)child_index + 1 + side];
        }
    }
    return true;
}

static void add_attributes(lw_onnx_builder *builder, const tree_ensemble *ensemble) {
    static const char *const names[LIST_COUNT] = {
        "nodes_treeids",      "nodes_nodeids",  "nodes_featureids", "nodes_truenodeids",
        "nodes_falsenodeids", "target_treeids", "target_nodeids",   "target_ids"};
    Onnx__AttributeProto *attribute;
    for (size_t index = 0;
         index < LIST_COUNT &&
         (attribute = lw_onnx_add_attribute(builder, names[index],
                                            ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS));
         index++) {
        attribute->ints = ensemble->lists[index];
        attribute->n_ints = index < LEAF_TREE ? ensemble->node_count : ensemble->leaf_count;
    }
    for (size_t index = 0;
         index < 2 &&
         (attribute = lw_onnx_add_attribute(builder, index ? "target_weights" : "nodes_values",
                                            ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOATS));
         index++) {
        attribute->floats = index ? ensemble->weights : ensemble->thresholds;
        attribute->n_floats = index ? ensemble->leaf_count : ensemble->node_count;
    }
    attribute = lw_onnx_add_attribute(builder, "nodes_modes",
                                      ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRINGS);
    if (!attribute)
        return;
    attribute->strings = ensemble->modes;
    attribute->n_strings = ensemble->node_count;
    builder->graph.node[builder->graph.n_node - 1]->domain = "ai.onnx.ml";
}

void lw_translate_forest(lw_onnx_builder *builder) {
    const lw_tensor *tensors = builder->node->tensors;
    tree_ensemble ensemble = {
        .max_node_count = tensors[LW_FOREST_SPLITS].row_count + tensors[LW_FOREST_LEAVES].row_count,
        .max_leaf_count = lw_tensor_count_elements(&tensors[LW_FOREST_LEAVES])};
    for (size_t index = 0; index < LIST_COUNT; index++)
        ensemble.lists[index] = lw_onnx_allocate(
            builder, index < LEAF_TREE ? ensemble.max_node_count : ensemble.max_leaf_count,
            sizeof(int64_t));
    ensemble.thresholds =
        lw_onnx_allocate(builder, ensemble.max_node_count, sizeof *ensemble.thresholds);
    ensemble.weights = lw_onnx_allocate(builder, ensemble.max_leaf_count, sizeof *ensemble.weights);
    ensemble.modes = lw_onnx_allocate(builder, ensemble.max_node_count, sizeof *ensemble.modes);
    ensemble.child_indices =
        lw_onnx_allocate(builder, ensemble.max_node_count, sizeof *ensemble.child_indices);
    for (size_t tree = 0; builder->status == LW_OK && tree < tensors[LW_FOREST_ROOTS].column_count;
         tree++)
        if (!append_tree(builder->node, tree, &ensemble))
            builder->status = lw_fail(
                &builder->error, LW_BAD_DATA,
                "ONNX cannot express tree %zu of the forest, which shares nodes with another",
                tree);
    lw_onnx_add_formulas(builder, "y = TreeEnsembleRegressor<n_targets=$outputs>(Flatten(x));");
    add_attributes(builder, &ensemble);
    lw_onnx_add_formulas(builder, "y = Unsqueeze(y, [1]);");
}
