/* Lists of lag features or column features, and the `terms` node that evaluates and scales them. */
#pragma once

#include "features/training_set.h"
#include "graph/operators.h"

/* A growable list. Zero it before use. A failed allocation is reported when the node is added. */
typedef struct {
    lw_term *items;
    size_t count;
    size_t capacity;
    bool allocation_failed;
} lw_feature_list;

/* Appends `feature`, or sets list->allocation_failed. */
void lw_feature_list_append(lw_feature_list *list, lw_term feature);
/* Frees the items of `list`. */
void lw_feature_list_free(lw_feature_list *list);

typedef struct {
    double mean;
    double standard_deviation;
    double absolute_skewness;
    double min;
    double max;
} lw_feature_statistics;

/* Returns the number of steps that a feature may read: the window, or 1 for a table. */
size_t lw_get_window_length(const lw_training_set *set);
/* Returns the value of `feature` for the example at position `row` of `set`; NAN if it is missing.
 */
double lw_evaluate_feature(const lw_training_set *set, lw_term feature, size_t row);
/* Returns the statistics of `feature` over `set`, without the missing values. */
lw_feature_statistics lw_compute_feature_statistics(const lw_training_set *set, lw_term feature);

/* Adds a node that outputs `features` as `step_count` rows of equal length, standardized on `set`.
 * Differences of the target may far exceed their training range; others are clamped near theirs. */
lw_status lw_add_standardized_features(const lw_training_set *set, const lw_feature_list *features,
                                       size_t step_count, lw_graph *graph, lw_error *error);
/* Adds a node that outputs `features` of the target as one row, divided by set->target_scale. */
lw_status lw_add_target_scaled_features(const lw_training_set *set, const lw_feature_list *features,
                                        lw_graph *graph, lw_error *error);
