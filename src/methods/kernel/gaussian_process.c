/* Gaussian process regression with a Matern 5/2 kernel and one length scale per feature. The length
 * scales and the noise maximize the marginal likelihood on two samples of the rows, and the model
 * keeps a bounded number of rows, so the cost stops growing with the table. A positive target with
 * a wide range is fitted as its square or fourth root if that has a higher likelihood. */
#include "base/parallel.h"
#include "graph/operators.h"
#include "methods/method.h"
#include "numerics/lbfgs.h"
#include "numerics/linear_algebra.h"

#include <math.h>
#include <string.h>

enum {
    MAX_BLOCK_COUNT = 2,
    MAX_BLOCK_SIZE = 600, /* in rows */
    MAX_POINT_COUNT = 2500,
    MAX_FEATURE_COUNT = 500,
    MAX_ITERATIONS = 30
};

static const double min_noise = 1e-6;
/* The standard deviation of the hyperparameters' Gaussian prior, centered on their initial values.
 */
static const double prior_deviation = 2.5;

/* Throughout, `hyperparameters` are the logarithm of each feature's inverse length scale, and then
 * that of the noise-to-signal variance ratio. The signal variance has a closed form. */

/* Some rows and their kernel matrix K. All the arrays are in one allocation, `x`. */
typedef struct {
    size_t row_count;
    size_t feature_count;
    double *x; /* [feature][row] */
    double *y; /* centered */
    double *matrix;
    double *derivatives; /* of K by the squared distance; NULL if no gradient is needed */
    double *weights;     /* K^-1 y */
    double *gradient;
    double negative_log_likelihood;
} kernel_block;

typedef struct {
    size_t feature_count;
    size_t block_count;
    size_t thread_count;
    kernel_block blocks[MAX_BLOCK_COUNT];
    const double *hyperparameters;
} likelihood_task;

/* The transformed target is (scaled target + shift)^(1 / power). */
typedef struct {
    double power;
    double shift;
} target_transform;

typedef struct {
    const lw_training_set *set;
    lw_matrix x;
    lw_matrix y; /* transformed */
    lw_indices shuffled_rows;
} regression_data;

static void free_block(kernel_block *block) {
    lw_free_pointer(&block->x);
}

static void free_likelihood_task(likelihood_task *task) {
    for (size_t index = 0; index < MAX_BLOCK_COUNT; index++)
        free_block(&task->blocks[index]);
}

static void free_regression_data(regression_data *data) {
    lw_matrix_free(&data->x);
    lw_matrix_free(&data->y);
    lw_indices_free(&data->shuffled_rows);
}

static lw_status init_block(kernel_block *block, const regression_data *data, const size_t *rows,
                            size_t row_count, bool needs_gradient, lw_error *error) {
    size_t feature_count = data->x.column_count;
    size_t values_per_row = feature_count + 2 + (needs_gradient ? 2 : 1) * row_count;
    *block = (kernel_block){
        .row_count = row_count,
        .feature_count = feature_count,
        .x = lw_alloc_zeroed(values_per_row * row_count + feature_count + 1, sizeof(double))};
    if (!block->x)
        return lw_fail_out_of_memory(error);
    block->y = block->x + feature_count * row_count;
    block->weights = block->y + row_count;
    block->gradient = block->weights + row_count;
    block->matrix = block->gradient + feature_count + 1;
    block->derivatives = needs_gradient ? block->matrix + row_count * row_count : NULL;
    double mean = lw_matrix_compute_column_mean(&data->y, 0);
    for (size_t i = 0; i < row_count; i++) {
        block->y[i] = data->y.data[rows[i]] - mean;
        for (size_t feature = 0; feature < feature_count; feature++)
            block->x[feature * row_count + i] = data->x.data[rows[i] * feature_count + feature];
    }
    return LW_OK;
}

static double compute_clamped_exp(double hyperparameter) {
    return exp(fmax(-20, fmin(hyperparameter, 8)));
}

static double compute_noise(const double *hyperparameters, size_t feature_count) {
    return min_noise + compute_clamped_exp(hyperparameters[feature_count]);
}

/* Writes the upper triangles of block->matrix and block->derivatives. */
static void compute_kernel_matrix(const kernel_block *block, const double *hyperparameters) {
    size_t size = block->row_count;
    memset(block->matrix, 0, size * size * sizeof *block->matrix);
    for (size_t i = 0; i < size; i++) {
        double *restrict row = block->matrix + i * size;
        for (size_t feature = 0; feature < block->feature_count; feature++) {
            const double *x = block->x + feature * size;
            double inverse_length = compute_clamped_exp(hyperparameters[feature]);
            for (size_t j = i; j < size; j++)
                row[j] += inverse_length * inverse_length * (x[i] - x[j]) * (x[i] - x[j]);
        }
        for (size_t j = i; j < size; j++) {
            double distance = sqrt(5 * row[j]);
            row[j] = lw_evaluate_kernel_function(LW_KERNEL_MATERN, row[j]);
            if (block->derivatives)
                block->derivatives[i * size + j] =
                    -5.0 / 6 * row[j] * (1 + distance) / (1 + distance + distance * distance / 3);
        }
        row[i] += compute_noise(hyperparameters, block->feature_count);
    }
}

/* With n rows and a = K^-1 y, the gradient is half the sum of the elementwise product of
 * K^-1 - n a a' / y'a and the gradient of K. block->matrix holds K^-1, and is overwritten. */
static void compute_block_gradient(const kernel_block *block, const double *hyperparameters,
                                   double quadratic_form) {
    size_t size = block->row_count;
    size_t feature_count = block->feature_count;
    for (size_t i = 0; i < size; i++) {
        double *restrict row = block->matrix + i * size;
        for (size_t j = i; j < size; j++)
            row[j] -= (double)size / quadratic_form * block->weights[i] * block->weights[j];
        block->gradient[feature_count] += 0.5 * row[i];
        for (size_t j = i; j < size; j++)
            row[j] *= block->derivatives[i * size + j];
        for (size_t feature = 0; feature < feature_count; feature++) {
            const double *x = block->x + feature * size;
            double sum = 0;
#pragma omp simd reduction(+ : sum)
            for (size_t j = i; j < size; j++)
                sum += row[j] * (x[i] - x[j]) * (x[i] - x[j]);
            block->gradient[feature] += 2 * sum;
        }
    }
    for (size_t i = 0; i <= feature_count; i++)
        block->gradient[i] *=
            pow(compute_clamped_exp(hyperparameters[i]), i < feature_count ? 2 : 1);
}

/* The negative log likelihood is (n log(y' K^-1 y) + log det K) / 2, or 1e30 if K is singular. */
static void compute_block_likelihood(void *user_data, size_t block_index, size_t worker) {
    (void)worker;
    likelihood_task *task = user_data;
    kernel_block *block = &task->blocks[block_index];
    size_t size = block->row_count;
    compute_kernel_matrix(block, task->hyperparameters);
    memcpy(block->weights, block->y, size * sizeof *block->y);
    memset(block->gradient, 0, (block->feature_count + 1) * sizeof *block->gradient);
    block->negative_log_likelihood = 1e30;
    if (lw_cholesky_solve(size, block->matrix, 1, block->weights, NULL) != LW_OK)
        return;
    double quadratic_form = 1e-30;
    for (size_t i = 0; i < size; i++)
        quadratic_form += block->y[i] * block->weights[i];
    block->negative_log_likelihood = 0.5 * (double)size * log(quadratic_form);
    for (size_t i = 0; i < size; i++)
        block->negative_log_likelihood += log(block->matrix[i * size + i]);
    lw_cholesky_invert(size, block->matrix);
    compute_block_gradient(block, task->hyperparameters, quadratic_form);
}

static double get_initial_hyperparameter(size_t feature_count, size_t index) {
    return index < feature_count ? -0.3 - 0.5 * log((double)feature_count) : -3.5;
}

/* The loss is the negative log posterior. */
static double compute_loss(void *user_data, const double *hyperparameters, double *gradient) {
    likelihood_task *task = user_data;
    task->hyperparameters = hyperparameters;
    lw_run_parallel(task->thread_count, task->block_count, compute_block_likelihood, task);
    double loss = 0;
    for (size_t i = 0; i <= task->feature_count; i++) {
        double z_score = (hyperparameters[i] - get_initial_hyperparameter(task->feature_count, i)) /
                         prior_deviation;
        loss += z_score * z_score / 2;
        gradient[i] = z_score / prior_deviation;
        for (size_t block = 0; block < task->block_count; block++)
            gradient[i] += task->blocks[block].gradient[i];
    }
    for (size_t block = 0; block < task->block_count; block++)
        loss += task->blocks[block].negative_log_likelihood;
    return loss;
}

static void transform_targets(const regression_data *data, target_transform transform) {
    const lw_training_set *set = data->set;
    for (size_t row = 0; row < data->y.row_count; row++)
        data->y.data[row] =
            (float)pow(set->examples->scaled_targets[set->indices.indices[row]] + transform.shift,
                       1 / transform.power);
}

/* Optimizes `hyperparameters`, which are followed by room for a gradient. `loss` includes the
 * Jacobian of the root `power`, so that different transforms can be compared. */
static lw_status optimize_hyperparameters(const regression_data *data, double power,
                                          double *hyperparameters, double *loss, lw_error *error) {
    size_t row_count = data->x.row_count;
    size_t parameter_count = data->x.column_count + 1;
    LW_AUTO(free_likelihood_task)
    likelihood_task task = {.feature_count = data->x.column_count,
                            .block_count = row_count > MAX_BLOCK_SIZE ? MAX_BLOCK_COUNT : 1,
                            .thread_count = lw_get_thread_count(data->set->context)};
    /* The second block has the last rows, and overlaps the first in a small table. */
    size_t block_size = lw_min(MAX_BLOCK_SIZE, row_count);
    *loss = 0;
    for (size_t block = 0; block < task.block_count; block++) {
        const size_t *rows = data->shuffled_rows.indices + block * (row_count - block_size);
        LW_TRY(init_block(&task.blocks[block], data, rows, block_size, true, error));
        for (size_t i = 0; power > 1 && i < block_size; i++)
            *loss += log(power) + (power - 1) * logf(data->y.data[rows[i]]);
    }
    if (!lw_minimize_objective(compute_loss, &task, parameter_count, hyperparameters,
                               MAX_ITERATIONS, 0.5))
        return lw_fail_out_of_memory(error);
    *loss += compute_loss(&task, hyperparameters, hyperparameters + parameter_count);
    return LW_OK;
}

/* Roots are tried if the targets are positive and their maximum is 5 to 1e5 times their minimum. */
static int compute_max_power(const lw_training_set *set) {
    double min_target = INFINITY;
    double max_target = -INFINITY;
    for (size_t row = 0; row < set->indices.count; row++) {
        min_target = fmin(min_target, set->examples->targets[set->indices.indices[row]]);
        max_target = fmax(max_target, set->examples->targets[set->indices.indices[row]]);
    }
    return min_target > 1e-5 * max_target && max_target > 5 * min_target ? 4 : 1;
}

/* Writes the best transform and its hyperparameters, and leaves data->y transformed by it. */
static lw_status select_transform(const regression_data *data, double *hyperparameters,
                                  target_transform *best_transform, lw_error *error) {
    const lw_training_set *set = data->set;
    size_t parameter_count = data->x.column_count + 1;
    LW_OWNED double *trial = lw_alloc_zeroed(2 * parameter_count, sizeof *trial);
    if (!trial)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < parameter_count; i++)
        trial[i] = get_initial_hyperparameter(data->x.column_count, i);
    size_t first_example = set->indices.indices[0];
    double shift = set->examples->targets[first_example] / set->target_scale -
                   set->examples->scaled_targets[first_example];
    int max_power = compute_max_power(set);
    double min_loss = INFINITY;
    for (int power = 1; power <= max_power; power *= 2) {
        target_transform transform = {.power = power, .shift = power > 1 ? shift : 0};
        double loss;
        transform_targets(data, transform);
        LW_TRY(optimize_hyperparameters(data, power, trial, &loss, error));
        if (power > 1 && !(loss < min_loss))
            break;
        min_loss = loss;
        *best_transform = transform;
        memcpy(hyperparameters, trial, parameter_count * sizeof *trial);
    }
    transform_targets(data, *best_transform);
    return LW_OK;
}

/* Appends the node that computes the posterior mean given all the rows. */
static lw_status add_posterior_mean(const regression_data *data, const double *hyperparameters,
                                    target_transform transform, lw_graph *graph, lw_error *error) {
    size_t row_count = data->x.row_count;
    size_t feature_count = data->x.column_count;
    LW_AUTO(free_block) kernel_block block = {0};
    LW_TRY(init_block(&block, data, data->shuffled_rows.indices, row_count, false, error));
    compute_kernel_matrix(&block, hyperparameters);
    LW_TRY(lw_cholesky_solve(row_count, block.matrix, 1, block.y, error));
    size_t node =
        lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_likeness,
                                                .inputs = {graph->node_count - 1},
                                                .settings = {(double)row_count, LW_KERNEL_MATERN,
                                                             transform.power, transform.shift}});
    LW_TRY(lw_graph_check_status(graph, error));
    float *points = lw_graph_get_tensor_data(graph, node, LW_LIKENESS_POINTS);
    double *scales = lw_graph_get_tensor_data(graph, node, LW_LIKENESS_SCALES);
    double *weights = lw_graph_get_tensor_data(graph, node, LW_LIKENESS_WEIGHTS);
    for (size_t i = 0; i < feature_count * row_count; i++)
        points[i] = (float)block.x[i];
    for (size_t feature = 0; feature < feature_count; feature++)
        scales[feature] = compute_clamped_exp(hyperparameters[feature]);
    memcpy(weights, block.y, row_count * sizeof *weights);
    weights[row_count] = lw_matrix_compute_column_mean(&data->y, 0);
    return LW_OK;
}

static lw_status fit_gaussian_process(const lw_fit_request *request, const void *config,
                                      lw_fit_result *result, lw_error *error) {
    (void)config;
    LW_AUTO(lw_indices_free) lw_indices sample = {0};
    LW_TRY(lw_subsample_examples(&request->training_set, MAX_POINT_COUNT, &sample, error));
    lw_fit_request sample_request = *request;
    sample_request.training_set.indices = sample;
    LW_AUTO(free_regression_data) regression_data data = {.set = &sample_request.training_set};
    LW_TRY(
        lw_extract_features_and_targets(&sample_request, &result->graph, &data.x, &data.y, error));
    size_t feature_count = data.x.column_count;
    if (feature_count > MAX_FEATURE_COUNT)
        return lw_fail(error, LW_BAD_DATA,
                       "too many features (numeric columns and one-hot categories): expected at "
                       "most %d, got %zu",
                       MAX_FEATURE_COUNT, feature_count);
    LW_OWNED double *hyperparameters = lw_alloc_zeroed(feature_count + 1, sizeof *hyperparameters);
    if (!hyperparameters)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_indices_init_range(&data.shuffled_rows, data.x.row_count, error));
    lw_random random = lw_create_random(data.set->context, LW_STREAM_BATCH_ORDER);
    lw_shuffle_indices(&random, data.shuffled_rows.indices, data.shuffled_rows.count);
    target_transform transform = {.power = 1};
    LW_TRY(select_transform(&data, hyperparameters, &transform, error));
    result->details = json_pack("{sf so sf}", "root", transform.power, "points",
                                lw_json_create_size(data.x.row_count), "noise",
                                compute_noise(hyperparameters, feature_count));
    return add_posterior_mean(&data, hyperparameters, transform, &result->graph, error);
}

const lw_method lw_method_gp = {.name = "gp", .fit_graph = fit_gaussian_process};
