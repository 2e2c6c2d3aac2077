/* k-means clustering, with k-means++ initialization (Arthur and Vassilvitskii, 2007). */
#pragma once

#include "base/context.h"
#include "numerics/matrix.h"

enum { LW_MAX_CLUSTERS = 64 };

/* Writes the cluster index of each row of `x` to `cluster_indices`; cluster 0 is the largest.
 * `requested_count` is at most LW_MAX_CLUSTERS; with 0, the count from 2 to 8 that has the highest
 * silhouette score is selected. */
lw_status lw_assign_clusters(const lw_matrix *x, size_t requested_count, const lw_context *context,
                             size_t *cluster_indices, lw_error *error);
