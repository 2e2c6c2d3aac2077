#include "methods/linear/wide_ridge.h"

#include "base/parallel.h"
#include "graph/operators.h"
#include "methods/linear/ridge.h"
#include "numerics/linear_algebra.h"
#include "validation/cross_validation.h"
#include "validation/temperature_scaling.h"

#include <math.h>
#include <string.h>

/* Multiplied by the feature count, which is the squared norm of a standardized example. */
static const double penalties[] = {3e-4, 5e-3, 0.04, 0.2, 1, 5};
/* For class scores, if there is no fold to fit it on. */
static const double default_inverse_temperature = 5;

enum { PENALTY_COUNT = LW_COUNT(penalties), DEFAULT_PENALTY_INDEX = 1, BLOCK_COLUMN_COUNT = 512 };

/* What all the folds share. */
typedef struct {
    const lw_training_set *set;
    lw_matrix x; /* standardized */
    double *y;   /* [output][row]: one-hot labels or scaled targets */
    double *centers;
    float *scales;
    lw_gram gram;
    double *scratch;
    size_t scratch_size; /* in doubles, per worker */
    float *predictions;  /* out of fold: [penalty][row][output] */
} regression_data;

/* The normal equations of one fold. */
typedef struct {
    const regression_data *data;
    lw_indices training_rows; /* not owned */
    lw_indices validation_rows;
    size_t size;
    double *target_means;     /* [output], over the training rows */
    double *right_hand_sides; /* [output][size] */
    /* Only in the primal form: */
    double *feature_means; /* over the training rows; they are 0 only over all the rows */
    lw_gram validation_gram;
} fold_system;

/* Class labels are never so noisy as to need the two largest penalties. */
static size_t get_penalty_count(const regression_data *data) {
    return data->set->examples->labels ? PENALTY_COUNT - 2 : PENALTY_COUNT;
}

static void free_regression_data(regression_data *data) {
    lw_matrix_free(&data->x);
    lw_gram_free(&data->gram);
    free(data->y);
    free(data->centers);
    free(data->scales);
    free(data->scratch);
    free(data->predictions);
}

static void free_fold_system(fold_system *system) {
    free(system->target_means);
    free(system->right_hand_sides);
    free(system->feature_means);
    lw_gram_free(&system->validation_gram);
}

/* A sparse feature would be amplified by its small standard deviation, so its divisor grows with
 * its fraction of zeros, as in Hydra. */
static void standardize_block(void *user_data, size_t block, size_t worker) {
    (void)worker;
    const regression_data *data = user_data;
    const lw_matrix *x = &data->x;
    size_t first_column = block * BLOCK_COLUMN_COUNT;
    size_t column_count = lw_min(BLOCK_COLUMN_COUNT, x->column_count - first_column);
    double sums[BLOCK_COLUMN_COUNT] = {0};
    double sums_of_squares[BLOCK_COLUMN_COUNT] = {0};
    float zero_counts[BLOCK_COLUMN_COUNT] = {0};
    float centers[BLOCK_COLUMN_COUNT];
    for (size_t row = 0; row < x->row_count; row++) {
        const float *values = x->data + row * x->column_count + first_column;
        for (size_t j = 0; j < column_count; j++) {
            sums[j] += (double)values[j];
            sums_of_squares[j] += (double)values[j] * (double)values[j];
            zero_counts[j] += values[j] == 0 ? 1.0F : 0.0F;
        }
    }
    double row_count = (double)x->row_count;
    for (size_t j = 0; j < column_count; j++) {
        double mean = sums[j] / row_count;
        double deviation = sqrt(fmax(0, sums_of_squares[j] / row_count - pow(mean, 2)));
        double nonzero_rms = sqrt(sums_of_squares[j] / fmax(1, row_count - zero_counts[j]));
        double divisor = deviation + 0.5 * nonzero_rms * pow(zero_counts[j] / row_count, 4);
        data->centers[first_column + j] = mean;
        centers[j] = (float)mean;
        data->scales[first_column + j] =
            deviation > 1e-4 * nonzero_rms + 1e-6 ? (float)(1 / divisor) : 0;
    }
    for (size_t row = 0; row < x->row_count; row++) {
        float *restrict values = x->data + row * x->column_count + first_column;
        for (size_t j = 0; j < column_count; j++)
            values[j] = (values[j] - centers[j]) * data->scales[first_column + j];
    }
}

static lw_status init_regression_data(regression_data *data, lw_graph *graph, lw_error *error) {
    const lw_training_set *set = data->set;
    const lw_examples *examples = set->examples;
    size_t row_count = set->indices.count;
    size_t output_count = set->output_count;
    size_t thread_count = lw_get_thread_count(set->context);
    LW_TRY(lw_compute_features(set, graph, &data->x, error));
    size_t feature_count = data->x.column_count;
    size_t size = lw_min(row_count, feature_count);
    data->scratch_size = size * (size + output_count);
    data->y = lw_alloc_zeroed(output_count, row_count * sizeof(double));
    data->centers = lw_alloc_zeroed(feature_count, sizeof(double));
    data->scales = lw_alloc_zeroed(feature_count, sizeof(float));
    data->scratch =
        lw_alloc_aligned(lw_min(thread_count, PENALTY_COUNT), data->scratch_size * sizeof(double));
    data->predictions = lw_alloc_zeroed(PENALTY_COUNT * row_count, output_count * sizeof(float));
    if (!data->y || !data->centers || !data->scales || !data->scratch || !data->predictions)
        return lw_fail_out_of_memory(error);
    for (size_t output = 0; output < output_count; output++) {
        for (size_t row = 0; row < row_count; row++) {
            size_t example = set->indices.indices[row];
            data->y[output * row_count + row] =
                examples->labels ? (double)(examples->labels[example] == output)
                                 : examples->scaled_targets[example * output_count + output];
        }
    }
    lw_run_parallel(thread_count, lw_divide_round_up(feature_count, BLOCK_COLUMN_COUNT),
                    standardize_block, data);
    LW_TRY(lw_report_progress(set->context, set->stage_name, 1, "Gram matrix", error));
    return lw_gram_init(&data->gram, &data->x, thread_count, error);
}

static void compute_right_hand_side(const fold_system *system, size_t output) {
    const regression_data *data = system->data;
    lw_indices rows = system->training_rows;
    size_t size = system->size;
    const double *y = data->y + output * data->x.row_count;
    double *right_hand_side = system->right_hand_sides + output * size;
    for (size_t i = 0; i < rows.count; i++)
        system->target_means[output] += y[rows.indices[i]] / (double)rows.count;
    for (size_t i = 0; i < rows.count; i++) {
        double centered_target = y[rows.indices[i]] - system->target_means[output];
        if (data->gram.is_dual) {
            right_hand_side[i] = centered_target;
            continue;
        }
        const float *features = data->x.data + rows.indices[i] * size;
        for (size_t j = 0; j < size; j++)
            right_hand_side[j] += centered_target * (double)features[j];
    }
}

/* `system` has its data and its rows, and is otherwise zeroed. */
static lw_status init_fold_system(fold_system *system, lw_error *error) {
    const regression_data *data = system->data;
    size_t output_count = data->set->output_count;
    size_t size = data->gram.is_dual ? system->training_rows.count : data->x.column_count;
    system->size = size;
    system->target_means = lw_alloc_zeroed(output_count, sizeof(double));
    system->right_hand_sides = lw_alloc_zeroed(output_count, size * sizeof(double));
    system->feature_means = lw_alloc_zeroed(data->x.column_count, sizeof(double));
    if (!system->target_means || !system->right_hand_sides || !system->feature_means)
        return lw_fail_out_of_memory(error);
    for (size_t output = 0; output < output_count; output++)
        compute_right_hand_side(system, output);
    lw_indices rows = system->validation_rows;
    if (data->gram.is_dual || !rows.count)
        return LW_OK;
    LW_AUTO(lw_matrix_free) lw_matrix validation_x = {0};
    LW_TRY(lw_matrix_gather_rows(&data->x, rows.indices, rows.count, &validation_x, error));
    for (size_t i = 0; i < rows.count; i++)
        for (size_t j = 0; j < size; j++)
            system->feature_means[j] -=
                (double)validation_x.data[i * size + j] / (double)system->training_rows.count;
    return lw_gram_init_form(&system->validation_gram, &validation_x, false,
                             lw_get_thread_count(data->set->context), error);
}

/* Writes row `i` of the fold's Gram matrix from the diagonal on. In the dual form, a constant is
 * added to every product: it stands for the intercept, which would otherwise require centering on
 * the fold's mean. In the primal form, the contribution of the validation rows is subtracted. */
static void compute_system_row(const fold_system *system, size_t i, double *values) {
    const lw_gram *gram = &system->data->gram;
    const size_t *rows = system->training_rows.indices;
    size_t size = system->size;
    const double *products = gram->data + (gram->is_dual ? rows[i] : i) * gram->size;
    if (gram->is_dual) {
        for (size_t j = i; j < size; j++)
            values[j] = products[rows[j]] + (double)system->data->x.column_count;
    } else if (system->validation_gram.data) {
        double feature_sum = (double)system->training_rows.count * system->feature_means[i];
        for (size_t j = i; j < size; j++)
            values[j] = products[j] - (system->validation_gram.data[i * size + j] +
                                       feature_sum * system->feature_means[j]);
    } else {
        memcpy(values + i, products + i, (size - i) * sizeof *values);
    }
}

/* Returns the solution, [output][size] in the worker's scratch; NULL if the system is singular. */
static const double *solve_system(const fold_system *system, size_t penalty_index, size_t worker) {
    const regression_data *data = system->data;
    size_t size = system->size;
    size_t output_count = data->set->output_count;
    double *matrix = data->scratch + worker * data->scratch_size;
    double *solution = matrix + size * size;
    for (size_t i = 0; i < size; i++) {
        compute_system_row(system, i, matrix + i * size);
        matrix[i * size + i] += penalties[penalty_index] * (double)data->x.column_count;
    }
    memcpy(solution, system->right_hand_sides, output_count * size * sizeof *solution);
    return lw_cholesky_solve(size, matrix, output_count, solution, NULL) == LW_OK ? solution : NULL;
}

/* Predicts the target means if the system is singular. */
static void predict_validation_rows(void *user_data, size_t penalty_index, size_t worker) {
    const fold_system *system = user_data;
    const regression_data *data = system->data;
    const lw_matrix *x = &data->x;
    size_t output_count = data->set->output_count;
    size_t size = system->size;
    const double *solution = solve_system(system, penalty_index, worker);
    for (size_t i = 0; i < system->validation_rows.count * output_count; i++) {
        size_t row = system->validation_rows.indices[i / output_count];
        size_t output = i % output_count;
        double prediction = system->target_means[output];
        for (size_t j = 0; solution && j < size; j++)
            prediction +=
                solution[output * size + j] *
                (data->gram.is_dual
                     ? data->gram.data[row * x->row_count + system->training_rows.indices[j]] +
                           (double)x->column_count
                     : (double)x->data[row * size + j] - system->feature_means[j]);
        data->predictions[(penalty_index * x->row_count + row) * output_count + output] =
            (float)prediction;
    }
}

static lw_status predict_fold(const lw_fold *fold, void *user_data, lw_error *error) {
    const regression_data *data = user_data;
    LW_AUTO(free_fold_system)
    fold_system system = {.data = data,
                          .training_rows = fold->training_rows,
                          .validation_rows = fold->validation_rows};
    LW_TRY(init_fold_system(&system, error));
    lw_run_parallel(lw_min(lw_get_thread_count(data->set->context), PENALTY_COUNT),
                    get_penalty_count(data), predict_validation_rows, &system);
    return LW_OK;
}

/* Returns the index of the penalty with the lowest squared error on the folds other than
 * `excluded_fold`, which may be LW_NONE. */
static size_t select_penalty(const regression_data *data, const lw_folds *folds,
                             size_t excluded_fold) {
    size_t output_count = data->set->output_count;
    size_t row_count = data->x.row_count;
    double squared_errors[PENALTY_COUNT] = {0};
    for (size_t index = 0; index < get_penalty_count(data); index++) {
        const float *predictions = data->predictions + index * row_count * output_count;
        for (size_t row = 0; row < row_count; row++) {
            if (folds->fold_indices[row] == LW_NONE || folds->fold_indices[row] == excluded_fold)
                continue;
            for (size_t output = 0; output < output_count; output++)
                squared_errors[index] += pow(predictions[row * output_count + output] -
                                                 data->y[output * row_count + row],
                                             2);
        }
    }
    size_t best_index = DEFAULT_PENALTY_INDEX;
    for (size_t index = 0; index < get_penalty_count(data); index++)
        best_index = squared_errors[index] < squared_errors[best_index] ? index : best_index;
    return best_index;
}

/* Overwrites the predictions of the first penalty with those of the penalty that is best on the
 * other folds, and with 0 for a row that is in no fold. */
static void select_nested_predictions(const regression_data *data, const lw_folds *folds) {
    size_t output_count = data->set->output_count;
    size_t value_count = data->x.row_count * output_count;
    size_t penalty_indices[LW_MAX_FOLDS];
    for (size_t fold = 0; fold < folds->fold_count; fold++)
        penalty_indices[fold] = select_penalty(data, folds, fold);
    for (size_t i = 0; i < value_count; i++) {
        size_t fold = folds->fold_indices[i / output_count];
        data->predictions[i] =
            fold == LW_NONE ? 0 : data->predictions[penalty_indices[fold] * value_count + i];
    }
}

/* Returns 1 for a numeric target. */
static double fit_inverse_temperature(const regression_data *data, const lw_folds *folds) {
    const lw_training_set *set = data->set;
    if (!set->examples->labels)
        return 1;
    if (!folds->fold_count)
        return default_inverse_temperature;
    return lw_fit_inverse_temperature(data->predictions, set->output_count, set->examples->labels,
                                      set->indices);
}

static lw_status write_out_of_fold_outputs(const regression_data *data, double inverse_temperature,
                                           lw_fit_result *result, lw_error *error) {
    size_t output_count = data->set->output_count;
    size_t value_count = data->x.row_count * output_count;
    LW_TRY(lw_fit_result_allocate_outputs(result, data->set, error));
    float *outputs = result->out_of_fold_outputs;
    for (size_t i = 0; i < value_count; i++)
        outputs[i] = (float)inverse_temperature * data->predictions[i];
    for (size_t i = 0; data->set->examples->labels && i < value_count; i += output_count)
        lw_get_kernels(0)->softmax_forward(output_count, outputs + i, outputs + i);
    return LW_OK;
}

/* Fits to all the rows, and appends the output nodes to `graph`. */
static lw_status fit_output_layer(const regression_data *data, size_t penalty_index,
                                  double inverse_temperature, lw_graph *graph, lw_error *error) {
    size_t output_count = data->set->output_count;
    size_t feature_count = data->x.column_count;
    LW_AUTO(lw_indices_free) lw_indices all_rows = {0};
    LW_TRY(lw_indices_init_range(&all_rows, data->x.row_count, error));
    LW_AUTO(free_fold_system) fold_system system = {.data = data, .training_rows = all_rows};
    LW_TRY(init_fold_system(&system, error));
    const double *solution = solve_system(&system, penalty_index, 0);
    if (!solution)
        return lw_fail_singular_ridge(feature_count, penalties[penalty_index], error);
    LW_OWNED double *weights = lw_alloc_zeroed(output_count, (feature_count + 1) * sizeof *weights);
    if (!weights)
        return lw_fail_out_of_memory(error);
    double *bias = weights + output_count * feature_count;
    if (data->gram.is_dual)
        lw_matrix_sum_weighted_rows(&data->x, output_count, solution, weights);
    else
        memcpy(weights, solution, output_count * feature_count * sizeof *weights);
    for (size_t output = 0; output < output_count; output++) {
        double *output_weights = weights + output * feature_count;
        bias[output] = inverse_temperature * system.target_means[output];
        for (size_t feature = 0; feature < feature_count; feature++) {
            output_weights[feature] *= inverse_temperature * (double)data->scales[feature];
            bias[output] -= output_weights[feature] * data->centers[feature];
        }
    }
    LW_TRY(lw_add_linear_head(graph, output_count, weights, bias, error));
    if (data->set->examples->labels)
        lw_graph_add_node(graph,
                          (lw_node_spec){.op = &lw_op_softmax, .inputs = {graph->node_count - 1}});
    return LW_OK;
}

lw_status lw_fit_wide_ridge(const lw_fit_request *request, const lw_folds *folds,
                            lw_fit_result *result, lw_error *error) {
    LW_AUTO(free_regression_data) regression_data data = {.set = &request->training_set};
    LW_AUTO(lw_folds_free) lw_folds inner_folds = {0};
    if (!folds)
        LW_TRY(lw_split_training_set(request, LW_INNER_VALIDATION_FRACTION, &inner_folds, error));
    const lw_folds *tuning_folds = folds ? folds : &inner_folds;
    LW_TRY(init_regression_data(&data, &result->graph, error));
    LW_TRY(lw_run_cross_validation(tuning_folds, (lw_fold_limits){.stage_name = "ridge"},
                                   predict_fold, &data, data.set->context, error));
    size_t penalty_index = select_penalty(&data, tuning_folds, LW_NONE);
    select_nested_predictions(&data, tuning_folds);
    double inverse_temperature = fit_inverse_temperature(&data, tuning_folds);
    if (folds)
        LW_TRY(write_out_of_fold_outputs(&data, inverse_temperature, result, error));
    result->details = json_pack("{so sf}", "features", lw_json_create_size(data.x.column_count),
                                "penalty", penalties[penalty_index]);
    return fit_output_layer(&data, penalty_index, inverse_temperature, &result->graph, error);
}
