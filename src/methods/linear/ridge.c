#include "methods/linear/ridge.h"

#include "base/parallel.h"
#include "graph/operators.h"
#include "methods/grid_search.h"
#include "numerics/linear_algebra.h"

#include <math.h>
#include <string.h>

static const double penalties[] = {1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 3e-2, 0.1, 0.3, 1, 10, 100};
static const double secondary_feature_scales[] = {1, 0.3, 0.1, 0.02};

enum { PENALTY_COUNT = LW_COUNT(penalties), DEFAULT_PENALTY_INDEX = 3 };

/* What the normal equations depend on, apart from the data and the penalty. */
typedef struct {
    size_t primary_feature_count;
    double secondary_feature_scale;
    size_t thread_count;
} system_config;

/* The normal equations, which can be solved for any penalty. */
typedef struct {
    const lw_matrix *x;
    const lw_matrix *y;
    double *means; /* of the columns of x, then of those of y */
    double *scales;
    lw_gram gram;
    size_t scratch_size; /* in doubles, per worker */
    double *scratch;     /* the weights, the bias, and the scratch of lw_gram_solve_ridge */
} linear_system;

static void free_system(linear_system *system) {
    free(system->means);
    free(system->scales);
    free(system->scratch);
    lw_gram_free(&system->gram);
}

static void center_columns(lw_matrix *matrix, double *means) {
    size_t column_count = matrix->column_count;
    for (size_t row = 0; row < matrix->row_count; row++)
        for (size_t column = 0; column < column_count; column++)
            means[column] += (double)matrix->data[row * column_count + column];
    for (size_t column = 0; column < column_count; column++)
        means[column] /= (double)matrix->row_count;
    for (size_t row = 0; row < matrix->row_count; row++)
        for (size_t column = 0; column < column_count; column++)
            matrix->data[row * column_count + column] -= (float)means[column];
}

/* The feature extractors give features of about unit variance. Each variance is increased by 1% of
 * their mean, so that a nearly constant feature, such as the padding before all but the longest
 * curve, is not amplified. */
static void scale_columns(lw_matrix *matrix, const system_config *config, double *scales) {
    size_t column_count = matrix->column_count;
    for (size_t row = 0; row < matrix->row_count; row++) {
        const float *values = matrix->data + row * column_count;
        for (size_t column = 0; column < column_count; column++)
            scales[column] += (double)(values[column] * values[column]);
    }
    double mean_sum_of_squares = 0;
    for (size_t column = 0; column < column_count; column++)
        mean_sum_of_squares += scales[column] / (double)column_count;
    for (size_t column = 0; column < column_count; column++) {
        double factor =
            column < config->primary_feature_count ? 1 : config->secondary_feature_scale;
        double variance = (scales[column] + 0.01 * mean_sum_of_squares) / (double)matrix->row_count;
        scales[column] = scales[column] > 0 ? factor / sqrt(variance) : 0;
    }
    for (size_t row = 0; row < matrix->row_count; row++)
        for (size_t column = 0; column < column_count; column++)
            matrix->data[row * column_count + column] *= (float)scales[column];
}

static lw_status init_system(linear_system *system, lw_matrix *x, lw_matrix *y,
                             const system_config *config, size_t worker_count, lw_error *error) {
    size_t size = lw_min(x->row_count, x->column_count);
    *system = (linear_system){
        .x = x,
        .y = y,
        .means = lw_alloc_zeroed(x->column_count + y->column_count, sizeof(double)),
        .scales = lw_alloc_zeroed(x->column_count, sizeof(double)),
        .scratch_size = (x->column_count + 1 + y->row_count) * y->column_count + size * size};
    system->scratch = lw_alloc_aligned(worker_count, system->scratch_size * sizeof(double));
    if (!system->means || !system->scales || !system->scratch)
        return lw_fail_out_of_memory(error);
    center_columns(x, system->means);
    center_columns(y, system->means + x->column_count);
    scale_columns(x, config, system->scales);
    return lw_gram_init(&system->gram, x, config->thread_count, error);
}

/* Returns the weights and then the bias, in the worker's scratch; NULL if the system is singular.
 */
static const double *solve_system(const linear_system *system, double penalty, size_t worker) {
    size_t feature_count = system->x->column_count;
    size_t output_count = system->y->column_count;
    double *weights = system->scratch + worker * system->scratch_size;
    double *bias = weights + feature_count * output_count;
    if (!lw_gram_solve_ridge(&system->gram, system->y, penalty * (double)system->x->row_count,
                             bias + output_count, weights))
        return NULL;
    for (size_t output = 0; output < output_count; output++) {
        bias[output] = system->means[feature_count + output];
        for (size_t feature = 0; feature < feature_count; feature++) {
            weights[output * feature_count + feature] *= system->scales[feature];
            bias[output] -= weights[output * feature_count + feature] * system->means[feature];
        }
    }
    return weights;
}

typedef struct {
    const linear_system *system;
    const lw_fold_matrices *fold;
    double *squared_errors;
} penalty_task;

static void evaluate_penalty(void *user_data, size_t penalty_index, size_t worker) {
    const penalty_task *task = user_data;
    const lw_matrix *x = &task->fold->validation_x;
    const lw_matrix *y = &task->fold->validation_y;
    const double *weights = solve_system(task->system, penalties[penalty_index], worker);
    double squared_error = weights ? 0 : INFINITY;
    for (size_t i = 0; weights && i < y->row_count * y->column_count; i++) {
        size_t output = i % y->column_count;
        const float *features = x->data + i / y->column_count * x->column_count;
        const double *output_weights = weights + output * x->column_count;
        double residual = weights[x->column_count * y->column_count + output] - (double)y->data[i];
#pragma omp simd reduction(+ : residual)
        for (size_t j = 0; j < x->column_count; j++)
            residual += output_weights[j] * (double)features[j];
        squared_error += residual * residual;
    }
    task->squared_errors[penalty_index] += squared_error;
}

static lw_status evaluate_penalties(const void *user_data, lw_fold_matrices *fold,
                                    double *squared_errors, lw_error *error) {
    const system_config *config = user_data;
    size_t worker_count = lw_min(config->thread_count, PENALTY_COUNT);
    LW_AUTO(free_system) linear_system system = {0};
    LW_TRY(init_system(&system, &fold->training_x, &fold->training_y, config, worker_count, error));
    penalty_task task = {.system = &system, .fold = fold, .squared_errors = squared_errors};
    lw_run_parallel(worker_count, PENALTY_COUNT, evaluate_penalty, &task);
    return LW_OK;
}

lw_status lw_fail_singular_ridge(size_t feature_count, double penalty, lw_error *error) {
    return lw_fail(error, LW_BAD_DATA,
                   "the %zu features are collinear: expected a positive definite ridge system, got "
                   "a singular one at penalty %g",
                   feature_count, penalty);
}

lw_status lw_ridge_fit(const lw_fit_request *request, lw_matrix *x, lw_matrix *y, lw_ridge *ridge,
                       lw_error *error) {
    system_config config = {.primary_feature_count = ridge->primary_feature_count,
                            .thread_count = lw_get_thread_count(request->training_set.context)};
    size_t scale_count = ridge->primary_feature_count ? LW_COUNT(secondary_feature_scales) : 1;
    size_t penalty_index = 0;
    for (size_t index = 0; index < scale_count; index++) {
        config.secondary_feature_scale = secondary_feature_scales[index];
        lw_grid_search search = {.evaluate_fold = evaluate_penalties,
                                 .user_data = &config,
                                 .candidate_count = PENALTY_COUNT,
                                 .best_index = DEFAULT_PENALTY_INDEX};
        LW_TRY(lw_run_grid_search(request, x, y, &search, error));
        if (index && search.best_squared_error >= ridge->validation_squared_error)
            continue;
        penalty_index = search.best_index;
        ridge->validation_squared_error = search.best_squared_error;
        ridge->secondary_feature_scale = config.secondary_feature_scale;
    }
    config.secondary_feature_scale = ridge->secondary_feature_scale;
    LW_AUTO(free_system) linear_system system = {0};
    LW_TRY(init_system(&system, x, y, &config, 1, error));
    const double *solution = NULL;
    for (; !solution && penalty_index < PENALTY_COUNT; penalty_index++) {
        ridge->penalty = penalties[penalty_index];
        solution = solve_system(&system, ridge->penalty, 0);
    }
    if (!solution)
        return lw_fail_singular_ridge(x->column_count, ridge->penalty, error);
    size_t parameter_count = (x->column_count + 1) * y->column_count;
    ridge->weights = lw_alloc_zeroed(parameter_count, sizeof(double));
    if (!ridge->weights)
        return lw_fail_out_of_memory(error);
    memcpy(ridge->weights, solution, parameter_count * sizeof(double));
    ridge->bias = ridge->weights + x->column_count * y->column_count;
    return LW_OK;
}

void lw_ridge_free(lw_ridge *ridge) {
    lw_free_pointer(&ridge->weights);
}

static lw_status fit_ridge(const lw_fit_request *request, const void *config, lw_fit_result *result,
                           lw_error *error) {
    (void)config;
    LW_AUTO(lw_matrix_free) lw_matrix x = {0};
    LW_AUTO(lw_matrix_free) lw_matrix y = {0};
    LW_AUTO(lw_ridge_free) lw_ridge ridge = {0};
    LW_TRY(lw_extract_features_and_targets(request, &result->graph, &x, &y, error));
    /* Non-stationary signals and levels correlate spuriously, so only the target's differences are
     * primary features. */
    if (request->training_set.schema->kind == LW_INPUT_SERIES) {
        const lw_term *features = lw_graph_get_tensor_data(&result->graph, 0, LW_TERM_SOURCES);
        while (features[ridge.primary_feature_count].type == LW_TERM_DIFFERENCE)
            ridge.primary_feature_count++;
    }
    LW_TRY(lw_ridge_fit(request, &x, &y, &ridge, error));
    result->details =
        json_pack("{sf sf}", "penalty", ridge.penalty, "emphasis", ridge.secondary_feature_scale);
    return lw_add_linear_head(&result->graph, y.column_count, ridge.weights, ridge.bias, error);
}

const lw_method lw_method_ridge = {.name = "ridge", .fit_graph = fit_ridge};
const lw_method lw_method_arx = {.name = "arx", .fit_graph = fit_ridge};
