/* The assignment of parts to assemblies that maximizes the expected number of fits. */
#pragma once

#include "base/context.h"

/* A part is not assigned if its fit probability is lower than this. */
#define LW_MIN_FIT_PROBABILITY 0.01

/* Every array is borrowed. Sizes, deviations and the tolerance share one unit. */
typedef struct {
    size_t assembly_count;
    const double *required_sizes; /* predicted, for each assembly */
    size_t size_count;
    const double *stock_sizes;         /* distinct and ascending */
    const size_t *part_counts;         /* for each of those */
    double tolerance;                  /* the full width: a part fits within half of it */
    const double *standard_deviations; /* of each prediction's error, which is assumed normal */
} lw_assignment_problem;

/* Returns the probability that a part of `size` fits the assembly. */
double lw_compute_fit_probability(const lw_assignment_problem *problem, size_t assembly_index,
                                  double size);
/* Returns the index of the first stock size that is at least `size`; size_count if there is none.
 */
size_t lw_find_size_lower_bound(const lw_assignment_problem *problem, double size);
/* Writes the range [first_index, end_index) of the stock sizes whose fit probability in the
 * assembly is at least LW_MIN_FIT_PROBABILITY. */
void lw_find_feasible_sizes(const lw_assignment_problem *problem, size_t assembly_index,
                            size_t *first_index, size_t *end_index);
/* Writes the index of each assembly's stock size to `size_indices`, or LW_NONE for no part. */
lw_status lw_solve_assignment(const lw_assignment_problem *problem, const lw_context *context,
                              size_t *size_indices, lw_error *error);
