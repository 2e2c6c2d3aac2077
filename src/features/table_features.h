/* Features of the columns of a table. */
#pragma once

#include "features/feature_list.h"

/* Only this many of the most frequent categories of a column get an indicator feature. */
enum { LW_MAX_ENCODED_CATEGORIES = 40 };

/* Appends the features of the column at index `column`. A numeric column has one, the logarithm if
 * that is much less skewed. A categorical column has an indicator for each frequent category. */
void lw_append_column_features(const lw_training_set *set, size_t column,
                               lw_feature_list *features);
/* Adds a node to the empty `graph` that outputs the standardized features of every column. */
lw_status lw_add_table_features(const lw_training_set *set, lw_graph *graph, lw_error *error);
