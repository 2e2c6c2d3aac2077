/* Ordering of examples by their target, which must be one number. */
#pragma once

#include "data/examples.h"

/* Returns the indices into `indices` by ascending target, for the caller to free; NULL if out of
 * memory. */
size_t *lw_argsort_by_target(const lw_examples *examples, lw_indices indices);
/* Writes the number of distinct targets among `indices` to `value_count`, and to `value_ranks` an
 * array, indexed by example, of their ranks in ascending order. The caller frees the array, also
 * after a failure. */
lw_status lw_rank_target_values(const lw_examples *examples, lw_indices indices,
                                size_t **value_ranks, size_t *value_count, lw_error *error);
