#include "numerics/lbfgs.h"

#include <lbfgs.h>
#include <math.h>
#include <string.h>

#define UNUSED __attribute__((unused))

enum { CONVERGENCE_WINDOW = 3 }; /* in iterations */

typedef struct {
    lw_objective_function objective;
    void *user_data;
    double *best_parameters;
    double best_value;
    double tolerance;
    double recent_values[CONVERGENCE_WINDOW];
} minimizer_state;

/* A failed line search may end at any point, so the best point is recorded here. */
static double evaluate_objective(void *instance, const double *parameters, double *gradient,
                                 int parameter_count, UNUSED double step_size) {
    minimizer_state *state = instance;
    double value = state->objective(state->user_data, parameters, gradient);
    if (value < state->best_value) {
        state->best_value = value;
        memcpy(state->best_parameters, parameters, (size_t)parameter_count * sizeof *parameters);
    }
    return value;
}

/* Returns nonzero to stop the minimization. */
static int check_convergence(void *instance, UNUSED const double *parameters,
                             UNUSED const double *gradient, double value,
                             UNUSED double parameter_norm, UNUSED double gradient_norm,
                             UNUSED double step_size, UNUSED int parameter_count, int iteration,
                             UNUSED int evaluation_count) {
    minimizer_state *state = instance;
    double *oldest_value = &state->recent_values[iteration % CONVERGENCE_WINDOW];
    bool has_converged = iteration > CONVERGENCE_WINDOW && *oldest_value - value < state->tolerance;
    *oldest_value = value;
    return has_converged;
}

bool lw_minimize_objective(lw_objective_function objective, void *user_data, size_t parameter_count,
                           double *parameters, int max_iterations, double tolerance) {
    if (!parameter_count)
        return true;
    double *point = lbfgs_malloc((int)parameter_count);
    if (!point)
        return false;
    memcpy(point, parameters, parameter_count * sizeof *parameters);
    lbfgs_parameter_t settings;
    lbfgs_parameter_init(&settings);
    settings.max_iterations = max_iterations;
    settings.max_linesearch = 8;
    settings.epsilon = 1e-9;
    minimizer_state state = {.objective = objective,
                             .user_data = user_data,
                             .best_parameters = parameters,
                             .best_value = INFINITY,
                             .tolerance = tolerance};
    int return_code = lbfgs((int)parameter_count, point, NULL, evaluate_objective,
                            check_convergence, &state, &settings);
    lbfgs_free(point);
    return return_code != LBFGSERR_OUTOFMEMORY;
}
