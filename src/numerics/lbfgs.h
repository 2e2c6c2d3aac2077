/* Minimization of a smooth function by L-BFGS, with libLBFGS. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Returns the value at `parameters`, and writes the gradient there to `gradient`. */
typedef double (*lw_objective_function)(void *user_data, const double *parameters,
                                        double *gradient);

/* Starts from `parameters`, and overwrites them with the best point found in at most
 * `max_iterations`. Stops early once the value has fallen by less than `tolerance` over the last
 * 3 iterations. Returns false if out of memory. */
bool lw_minimize_objective(lw_objective_function objective, void *user_data, size_t parameter_count,
                           double *parameters, int max_iterations, double tolerance);
