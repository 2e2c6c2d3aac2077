/* Gradient boosting on squared error: shallow randomized trees, each fitted to the residuals of the
 * earlier ones. The depth and the number of rounds are tuned, and two runs are averaged. */
#include "base/parallel.h"
#include "methods/grid_search.h"
#include "methods/trees/forest.h"

#include <math.h>

/* The validation error is recorded at checkpoints: the last is the maximum round count, and each
 * earlier one is two thirds of the next. */
enum {
    CHECKPOINT_COUNT = 10,
    RUN_COUNT = 2,
    MIN_ROUND_LIMIT = 150,
    MAX_ROUND_LIMIT = 2000,
    MAX_EXAMPLE_COUNT = 200000,
    MAX_SAMPLE_SIZE = 10000 /* expected, per tree */
};

/* In the search, each run tries one of these. */
static const size_t candidate_depths[RUN_COUNT] = {3, 6};
/* The budget for rounds times examples. */
static const double max_operation_count = 2e7;

typedef struct {
    const lw_context *context;
    size_t max_round_count;
    size_t round_count;
    size_t depths[RUN_COUNT];
    /* Borrowed, with both x transposed. The validation matrices are empty in the final fit. */
    lw_fold_matrices data;
    lw_forest *forest;      /* [run][round] */
    double *squared_errors; /* [run][checkpoint]; NULL in the final fit */
} boosting_task;

static size_t get_checkpoint_round(const boosting_task *task, size_t checkpoint) {
    return (size_t)ceil((double)task->max_round_count *
                        pow(2.0 / 3, (double)(CHECKPOINT_COUNT - 1 - checkpoint)));
}

/* Subtracts the tree's predictions from `residuals`, and returns the sum of their squares. */
static double update_residuals(const lw_tree *tree, const lw_matrix *x, float *residuals) {
    double sum_of_squares = 0;
    for (size_t example = 0; example < x->column_count; example++) {
        residuals[example] -= tree->means[lw_tree_find_leaf(tree, x, example, 0)];
        sum_of_squares += (double)(residuals[example] * residuals[example]);
    }
    return sum_of_squares;
}

static void fit_run(void *user_data, size_t run, size_t worker) {
    (void)worker;
    const boosting_task *task = user_data;
    const lw_fold_matrices *data = &task->data;
    size_t example_count = data->training_x.column_count;
    size_t total_count = example_count + data->validation_x.column_count;
    LW_OWNED float *residuals = lw_alloc_zeroed(total_count, sizeof *residuals);
    LW_OWNED uint32_t *sample = lw_alloc_zeroed(example_count, sizeof *sample);
    lw_tree *trees = task->forest->trees + run * task->round_count;
    if (!residuals || !sample) {
        trees->allocation_failed = true;
        return;
    }
    for (size_t i = 0; i < total_count; i++)
        residuals[i] = i < example_count ? data->training_y.data[i]
                                         : data->validation_y.data[i - example_count];
    lw_random random = lw_create_random(task->context, LW_STREAM_TREES + run);
    size_t feature_count = data->training_x.row_count;
    lw_matrix targets = {.data = residuals, .row_count = 1, .column_count = example_count};
    lw_tree_request request = {.x = &data->training_x,
                               .y = &targets,
                               .output_count = 1,
                               .candidate_feature_count =
                                   lw_min(feature_count, 20 + feature_count / 3),
                               .min_split_size = 8};
    float learning_rate = fminf(0.3F, 80 / (float)task->max_round_count);
    uint64_t sampling_threshold =
        (uint64_t)(0x1p32 * fmin(0.7, MAX_SAMPLE_SIZE / (double)example_count));
    for (size_t round = 0, checkpoint = 0; round < task->round_count; round++) {
        /* The first tree is a single leaf: the mean of all the targets. */
        size_t sample_size = 0;
        for (size_t example = 0; example < example_count; example++) {
            sample[sample_size] = (uint32_t)example;
            sample_size += !round || lw_random_draw_bits(&random) >> 32 < sampling_threshold;
        }
        lw_tree *tree = &trees[round];
        request.max_depth = round ? task->depths[run] : 0;
        lw_tree_fit(tree, &request, sample, lw_max(sample_size, 1), &random);
        if (tree->allocation_failed)
            return;
        for (size_t node = 0; round && node < tree->node_count; node++)
            tree->means[node] *= learning_rate;
        update_residuals(tree, &data->training_x, residuals);
        double squared_error =
            update_residuals(tree, &data->validation_x, residuals + example_count);
        while (task->squared_errors && checkpoint < CHECKPOINT_COUNT &&
               get_checkpoint_round(task, checkpoint) == round + 1)
            task->squared_errors[run * CHECKPOINT_COUNT + checkpoint++] += squared_error;
    }
}

/* The caller frees `forest`, also after a failure. */
static lw_status fit_runs(boosting_task task, lw_forest *forest, lw_error *error) {
    LW_TRY(lw_forest_init(forest, RUN_COUNT * task.round_count, error));
    task.forest = forest;
    lw_run_parallel(lw_get_thread_count(task.context), RUN_COUNT, fit_run, &task);
    return lw_forest_check_allocation(forest, error);
}

static lw_status evaluate_depths(const void *user_data, lw_fold_matrices *fold,
                                 double *squared_errors, lw_error *error) {
    LW_TRY(lw_matrix_transpose(&fold->training_x, error));
    LW_TRY(lw_matrix_transpose(&fold->validation_x, error));
    boosting_task task = *(const boosting_task *)user_data;
    task.data = *fold;
    task.squared_errors = squared_errors;
    LW_AUTO(lw_forest_free) lw_forest forest = {0};
    return fit_runs(task, &forest, error);
}

static lw_status fit_boost(const lw_fit_request *request, const void *config, lw_fit_result *result,
                           lw_error *error) {
    (void)config;
    LW_AUTO(lw_indices_free) lw_indices sample = {0};
    LW_AUTO(lw_matrix_free) lw_matrix x = {0};
    LW_AUTO(lw_matrix_free) lw_matrix y = {0};
    LW_TRY(lw_subsample_examples(&request->training_set, MAX_EXAMPLE_COUNT, &sample, error));
    lw_fit_request sample_request = *request;
    sample_request.training_set.indices = sample;
    LW_TRY(lw_extract_features_and_targets(&sample_request, &result->graph, &x, &y, error));
    size_t max_round_count = (size_t)fmax(
        MIN_ROUND_LIMIT, fmin(MAX_ROUND_LIMIT, max_operation_count / (double)x.row_count));
    boosting_task task = {.context = request->training_set.context,
                          .max_round_count = max_round_count,
                          .round_count = max_round_count,
                          .depths = {candidate_depths[0], candidate_depths[1]}};
    lw_grid_search search = {.evaluate_fold = evaluate_depths,
                             .user_data = &task,
                             .candidate_count = (size_t)RUN_COUNT * CHECKPOINT_COUNT,
                             .max_fold_count = x.row_count < 2000 ? 4 : 2,
                             .best_index = CHECKPOINT_COUNT / 2};
    LW_TRY(lw_run_grid_search(&sample_request, &x, &y, &search, error));
    LW_TRY(lw_matrix_transpose(&x, error));
    size_t depth = candidate_depths[search.best_index / CHECKPOINT_COUNT];
    for (size_t run = 0; run < RUN_COUNT; run++)
        task.depths[run] = depth;
    task.round_count = get_checkpoint_round(&task, search.best_index % CHECKPOINT_COUNT);
    task.data = (lw_fold_matrices){.training_x = x, .training_y = y};
    LW_AUTO(lw_forest_free) lw_forest forest = {0};
    LW_TRY(fit_runs(task, &forest, error));
    result->details = json_pack("{so so}", "depth", lw_json_create_size(depth), "rounds",
                                lw_json_create_size(task.round_count));
    return lw_add_forest(&result->graph, &forest, 1, 0, 1.0 / RUN_COUNT, error);
}

const lw_method lw_method_boost = {.name = "boost", .fit_graph = fit_boost};
