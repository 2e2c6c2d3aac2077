/* Order statistics and correlation of arrays of doubles. */
#pragma once

#include <stddef.h>

/* Returns the smallest value that at least the fraction `probability` of `values` do not exceed.
 * Sorts `values` in place. `value_count` must be positive. */
double lw_compute_quantile(double *values, size_t value_count, double probability);
/* Returns the indices that sort `values` in ascending order, ties by index. The caller frees them.
 * Returns NULL if out of memory. */
size_t *lw_argsort_values(const double *values, size_t value_count);
/* Sorts `indices` in place by ascending values[index], ties by index. */
void lw_sort_indices_by_value(size_t *indices, size_t index_count, const double *values);
/* Returns the Pearson correlation of the pairs in which both values are finite, or NAN if either
 * variable is constant. */
double lw_compute_correlation(const double *x, const double *y, size_t pair_count);
