/* Extremely randomized trees (Geurts, Ernst and Wehenkel, 2006). A node draws one random threshold
 * for each of some features, and takes the split with the greatest variance reduction. */
#pragma once

#include "features/training_set.h"

/* The data and the hyperparameters of one tree. Everything is borrowed. */
typedef struct {
    const lw_matrix *x;   /* [feature][example] */
    const lw_matrix *y;   /* [output][example]; NULL for classification */
    const size_t *labels; /* [example], used if `y` is NULL */
    size_t output_count;
    size_t candidate_feature_count; /* the features to try at each node */
    size_t min_split_size;          /* a node with fewer examples is a leaf */
    size_t max_depth;               /* SIZE_MAX for no limit */
} lw_tree_request;

typedef struct {
    uint32_t left_child; /* its index, or 0 in a leaf; the right child has the next index */
    uint32_t feature_index;
    uint32_t example_count;
    float threshold; /* greater values go to the right child */
} lw_tree_node;

/* Zero it before use. The nodes are in breadth-first order. */
typedef struct {
    lw_tree_node *nodes;
    float *means; /* [node][output]: the mean targets, or the class frequencies */
    size_t node_count;
    size_t node_capacity;
    size_t mean_capacity;
    bool allocation_failed;
} lw_tree;

/* The labels of a training set, and its rows in the order that lw_tree_fit requires. */
typedef struct {
    uint32_t *order; /* the rows, stably sorted by label */
    size_t *labels;  /* by row; all 0 for a numeric target */
} lw_label_order;

/* Fills `label_order` from `set`. Release it with lw_label_order_free, also after a failure. */
lw_status lw_label_order_init(lw_label_order *label_order, const lw_training_set *set,
                              lw_error *error);
/* Frees both arrays of `label_order`. */
void lw_label_order_free(lw_label_order *label_order);

/* Fits `tree`, reusing its memory, to the `example_count` columns of request->x at `examples`,
 * which it reorders. For classification they must be sorted by label. Sets tree->allocation_failed
 * if out of memory. */
void lw_tree_fit(lw_tree *tree, const lw_tree_request *request, uint32_t *examples,
                 size_t example_count, lw_random *random);
/* Frees the nodes and the means of `tree`. */
void lw_tree_free(lw_tree *tree);

/* Returns the index of the leaf that column `example` of `x` reaches, where a node with fewer than
 * `min_split_size` examples counts as a leaf. */
static inline size_t lw_tree_find_leaf(const lw_tree *tree, const lw_matrix *x, size_t example,
                                       size_t min_split_size) {
    const lw_tree_node *node = tree->nodes;
    while (node->left_child && node->example_count >= min_split_size)
        node = tree->nodes + node->left_child +
               (x->data[node->feature_index * x->column_count + example] > node->threshold);
    return (size_t)(node - tree->nodes);
}
