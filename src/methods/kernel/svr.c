/* Support vector regression with a Gaussian kernel, trained by libsvm. The cost C and the kernel's
 * gamma are selected by grid search. */
#include "base/parallel.h"
#include "graph/operators.h"
#include "methods/grid_search.h"

#include <libsvm/svm.h>
#include <math.h>

static const double costs[] = {1, 8, 64};              /* times the targets' standard deviation */
static const double gammas[] = {0.03, 0.1, 0.3, 1, 3}; /* divided by the feature count */

/* The training time is at least quadratic in the row count. */
enum {
    MAX_ROW_COUNT = 4000,
    MAX_TUNING_ROW_COUNT = 1000,
    CANDIDATE_COUNT = LW_COUNT(costs) * LW_COUNT(gammas),
    DEFAULT_CANDIDATE = 7
};

/* Rows in the format of libsvm. */
typedef struct {
    struct svm_problem problem;
    struct svm_node *nodes;
    size_t feature_count;
    double target_deviation;
} svm_dataset;

static void free_dataset(svm_dataset *dataset) {
    free(dataset->problem.x);
    free(dataset->problem.y);
    free(dataset->nodes);
}

/* Copies at most `max_row_count` evenly spaced rows. */
static lw_status init_dataset(svm_dataset *dataset, const lw_matrix *x, const lw_matrix *y,
                              size_t max_row_count, lw_error *error) {
    size_t row_count = lw_min(max_row_count, x->row_count);
    size_t feature_count = x->column_count;
    *dataset = (svm_dataset){
        .problem = {.l = (int)row_count,
                    .y = lw_alloc_zeroed(row_count, sizeof(double)),
                    .x = lw_alloc_zeroed(row_count, sizeof(struct svm_node *))},
        .nodes = lw_alloc_zeroed(row_count, (feature_count + 1) * sizeof(struct svm_node)),
        .feature_count = feature_count};
    if (!dataset->problem.y || !dataset->problem.x || !dataset->nodes)
        return lw_fail_out_of_memory(error);
    double mean = lw_matrix_compute_column_mean(y, 0);
    double variance = 0;
    for (size_t i = 0; i < row_count; i++) {
        size_t row = i * x->row_count / row_count;
        struct svm_node *nodes = dataset->nodes + i * (feature_count + 1);
        for (size_t j = 0; j < feature_count; j++)
            nodes[j] =
                (struct svm_node){.index = (int)j + 1, .value = x->data[row * feature_count + j]};
        nodes[feature_count].index = -1;
        dataset->problem.x[i] = nodes;
        dataset->problem.y[i] = y->data[row];
        variance += pow(y->data[row] - mean, 2) / (double)row_count;
    }
    dataset->target_deviation = sqrt(variance) + 1e-9;
    return LW_OK;
}

static void discard_message(const char *message) {
    (void)message;
}

/* The model borrows the rows of `dataset`. Release it with svm_free_and_destroy_model. */
static struct svm_model *train_candidate(const svm_dataset *dataset, size_t candidate) {
    const struct svm_parameter parameters = {
        .svm_type = EPSILON_SVR,
        .kernel_type = RBF,
        .gamma = gammas[candidate % LW_COUNT(gammas)] / (double)dataset->feature_count,
        .cache_size = 100,
        .eps = 1e-3 * dataset->target_deviation,
        .C = costs[candidate / LW_COUNT(gammas)] * dataset->target_deviation,
        .p = 0.05 * dataset->target_deviation,
        .shrinking = 1};
    return svm_train(&dataset->problem, &parameters);
}

typedef struct {
    const svm_dataset *training;
    const struct svm_problem *validation;
    double *squared_errors;
} candidate_task;

static void evaluate_candidate(void *user_data, size_t candidate, size_t worker) {
    (void)worker;
    const candidate_task *task = user_data;
    LW_AUTO(svm_free_and_destroy_model)
    struct svm_model *model = train_candidate(task->training, candidate);
    for (int row = 0; row < task->validation->l; row++)
        task->squared_errors[candidate] +=
            pow(svm_predict(model, task->validation->x[row]) - task->validation->y[row], 2);
}

static lw_status evaluate_candidates(const void *user_data, lw_fold_matrices *fold,
                                     double *squared_errors, lw_error *error) {
    const lw_context *context = user_data;
    LW_AUTO(free_dataset) svm_dataset training = {0};
    LW_AUTO(free_dataset) svm_dataset validation = {0};
    LW_TRY(
        init_dataset(&training, &fold->training_x, &fold->training_y, MAX_TUNING_ROW_COUNT, error));
    LW_TRY(
        init_dataset(&validation, &fold->validation_x, &fold->validation_y, MAX_ROW_COUNT, error));
    candidate_task task = {
        .training = &training, .validation = &validation.problem, .squared_errors = squared_errors};
    lw_run_parallel(lw_get_thread_count(context), CANDIDATE_COUNT, evaluate_candidate, &task);
    return LW_OK;
}

static lw_status add_support_vectors(const struct svm_model *model, size_t feature_count,
                                     lw_graph *graph, lw_error *error) {
    size_t vector_count = (size_t)model->l;
    size_t node = lw_graph_add_node(
        graph, (lw_node_spec){.op = &lw_op_likeness,
                              .inputs = {graph->node_count - 1},
                              .settings = {(double)vector_count, LW_KERNEL_GAUSSIAN, 1}});
    LW_TRY(lw_graph_check_status(graph, error));
    float *points = lw_graph_get_tensor_data(graph, node, LW_LIKENESS_POINTS);
    double *scales = lw_graph_get_tensor_data(graph, node, LW_LIKENESS_SCALES);
    double *weights = lw_graph_get_tensor_data(graph, node, LW_LIKENESS_WEIGHTS);
    for (size_t feature = 0; feature < feature_count; feature++) {
        scales[feature] = sqrt(model->param.gamma);
        for (size_t vector = 0; vector < vector_count; vector++)
            points[feature * vector_count + vector] = (float)model->SV[vector][feature].value;
    }
    for (size_t vector = 0; vector < vector_count; vector++)
        weights[vector] = model->sv_coef[0][vector];
    weights[vector_count] = -model->rho[0];
    return LW_OK;
}

static lw_status fit_svr(const lw_fit_request *request, const void *config, lw_fit_result *result,
                         lw_error *error) {
    (void)config;
    LW_AUTO(lw_matrix_free) lw_matrix x = {0};
    LW_AUTO(lw_matrix_free) lw_matrix y = {0};
    LW_AUTO(free_dataset) svm_dataset dataset = {0};
    svm_set_print_string_function(discard_message);
    LW_TRY(lw_extract_features_and_targets(request, &result->graph, &x, &y, error));
    lw_grid_search search = {.evaluate_fold = evaluate_candidates,
                             .user_data = request->training_set.context,
                             .candidate_count = CANDIDATE_COUNT,
                             .max_fold_count = 3,
                             .best_index = DEFAULT_CANDIDATE};
    LW_TRY(lw_run_grid_search(request, &x, &y, &search, error));
    LW_TRY(init_dataset(&dataset, &x, &y, MAX_ROW_COUNT, error));
    LW_AUTO(svm_free_and_destroy_model)
    struct svm_model *model = train_candidate(&dataset, search.best_index);
    result->details =
        json_pack("{sf sf so}", "cost", costs[search.best_index / LW_COUNT(gammas)], "gamma",
                  model->param.gamma, "points", lw_json_create_size((size_t)model->l));
    return add_support_vectors(model, x.column_count, &result->graph, error);
}

const lw_method lw_method_svr = {.name = "svr", .fit_graph = fit_svr};
