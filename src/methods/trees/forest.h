/* Ensembles of trees: fitting them in parallel, and converting them to a graph node. */
#pragma once

#include "config/option.h"
#include "methods/trees/decision_tree.h"

enum { LW_DEFAULT_TREE_COUNT = 200 };

typedef struct {
    size_t tree_count;
} lw_forest_config;

/* --trees, for an lw_forest_config. */
extern const lw_option_group lw_forest_options;

/* Zero it before use. */
typedef struct {
    lw_tree *trees;
    size_t tree_count;
} lw_forest;

/* How to fit independent trees. */
typedef struct {
    /* Fits `tree`, which has the index `tree_index`, with its own random stream. It runs on worker
     * threads, and reports a failure in tree->allocation_failed. */
    void (*fit_tree)(const void *user_data, size_t tree_index, lw_tree *tree, lw_random *random);
    const void *user_data;
    size_t tree_count;
    size_t trees_per_report; /* per thread, between two progress reports */
    double initial_progress; /* the completed fraction of the stage before the first tree */
} lw_forest_request;

/* Allocates `tree_count` empty trees. */
lw_status lw_forest_init(lw_forest *forest, size_t tree_count, lw_error *error);
/* Allocates the trees of `forest` and fits them, with the context and the stage name of `set`. The
 * result does not depend on the thread count. The caller frees `forest`, also after a failure. */
lw_status lw_forest_fit(lw_forest *forest, const lw_forest_request *request,
                        const lw_training_set *set, lw_error *error);
/* Returns LW_NO_MEMORY if an allocation failed in any tree. */
lw_status lw_forest_check_allocation(const lw_forest *forest, lw_error *error);
/* Frees the trees, and zeroes `forest`. */
void lw_forest_free(lw_forest *forest);
/* Appends a node to `graph` that outputs the sum of the trees' predictions times `tree_weight`.
 * Tree nodes with fewer than `min_split_size` examples become leaves. */
lw_status lw_add_forest(lw_graph *graph, const lw_forest *forest, size_t output_count,
                        size_t min_split_size, double tree_weight, lw_error *error);
